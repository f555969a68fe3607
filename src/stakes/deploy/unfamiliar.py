"""Signs that new cases are unlike those that made the rule: scores far from its range, and segments that it lacks."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from stakes.analysis.monitoring.batch import shift_caveats
from stakes.analysis.monitoring.reference import Reference
from stakes.analysis.monitoring.watches import score_shift
from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import listing, quoted
from stakes.core.policy import PolicySpec
from stakes.core.results import Caveat
from stakes.core.truth import label_number
from stakes.deploy.inputs import waits_for
from stakes.io.cases.score_scale import (
    FAR_IN_WIDTHS,
    FEWEST_WITH_A_CODE,
    BatchScale,
    ScoreCounts,
    ScoreScale,
    needs_no_score,
    scales_of,
    share_of_scored,
)
from stakes.io.reading.reader import Batch, Reader
from stakes.io.reading.table import as_text
from stakes.io.reading.zones import as_local_text

_NOTABLE_SHARE, _FEWEST_FAR = 0.01, 3
# The share of cases in unknown segments from which they are remarked on.
_MANY_UNKNOWN = 0.1
_LABELS_NAMED, _LABELS_LOOKED_AT = 5, 1000


class Unfamiliar:
    """Counts the new cases whose score or segment is unlike those that made the rule, to refuse or remark on them."""

    def __init__(self, spec: PolicySpec, reader: Reader) -> None:
        """Start empty counts of the new cases whose score or segment is unlike those that the policy was made on."""
        self._spec, self._reader = spec, reader
        self._scales = scales_of(spec)
        self._needs_no_score = {scale.column: needs_no_score(spec, scale.column) for scale in self._scales}
        self._is_far = {scale.column: scale.passes_range(FAR_IN_WIDTHS) for scale in self._scales}
        self._batch_scales = BatchScale.all_of(spec)
        self._sums = {name: np.zeros(len(each.tests), np.int64) for name, each in self._batch_scales.items()}
        self._left_to_rule = self._others = 0
        self._scored, self._far, self._other_labels = Counter[str](), Counter[str](), Counter[str]()
        self._reference = Reference(spec, spec.costs)
        self._band = self._reference.bands.term(spec.decider.knock_outs)
        self._by_band = np.zeros(self._reference.bands.size)
        self._far_values = {scale.column: Counter[float]() for scale in self._scales}

    def observe(self, batch: Batch, block: Evaluator) -> None:
        """Count a batch's scores that are far out of range or suggest another scale, and its unknown segments.

        `block` evaluates formulas on the same rows.
        """
        everyone = np.ones(batch.rows, bool)
        for name, is_far in self._is_far.items():
            excuse = self._needs_no_score[name]
            is_scored = everyone if excuse is None else ~block.array(excuse)
            self._scored[name] += int(is_scored.sum())
            far = block.array(terms.column(name))[is_scored & block.array(is_far)]
            values, counts = np.unique(far, return_counts=True)
            commonest = np.argsort(counts)[-_LABELS_NAMED:]
            self._far[name] += len(far)
            self._far_values[name].update(
                dict(zip(values[commonest].tolist(), counts[commonest].tolist(), strict=True))
            )
            if each := self._batch_scales.get(name):
                self._sums[name] += [np.count_nonzero(is_scored & block.array(test)) for test in each.tests]
        if self._reference.bands.column:
            bands = block.array(self._band).astype(np.intp)
            column, left_out = self._reference.bands.column, self._reference.is_unpromised
            if column in self._spec.awaited:
                waits = waits_for(self._spec, column)
                left_out = waits if left_out is None else left_out | waits
            if left_out is not None:
                bands = bands[~block.array(left_out)]
            self._by_band += np.bincount(bands, minlength=len(self._by_band))
        leave = self._spec.decider.knock_outs.leaves_case
        is_left = everyone if leave is None else block.array(leave)
        self._left_to_rule += int(is_left.sum())
        self._observe_segments(batch, block, is_left)

    def _observe_segments(self, batch: Batch, block: Evaluator, is_scored: Array) -> None:
        """Count the rows marked in `is_scored` whose segment the rule does not know, and note some of their labels."""
        if not (segments := self._spec.segments) or not segments.labels or batch.frame is None:
            return
        term = segments.reading.term
        rows = np.flatnonzero(is_scored & ~np.isin(block.array(term), list(map(label_number, segments.labels))))
        self._others += len(rows)
        cells = batch.frame.to_series(self._reader.source_position(self._reader.columns[field(term)])).gather(
            rows[:_LABELS_LOOKED_AT]
        )
        if len(self._other_labels) < _LABELS_LOOKED_AT:
            self._other_labels.update(as_text(as_local_text(cells)).fill_null("").str.strip_chars().to_list())

    def require_same_scale(self, cases_by_action: Sequence[int]) -> None:
        """Raise if the scores seen so far seem to be on another scale than those that the policy was made on.

        Also raise if they seem to hold a code for a missing score. `cases_by_action` counts the cases that got each
        action.
        """
        for name, each in self._batch_scales.items():
            counts = ScoreCounts(self._scored[name], *self._sums[name].tolist())
            each.require_same(counts, cases_by_action, self._reader.name)

    def caveats(self) -> Iterator[Caveat]:
        """Yield the caveats on scores far from the rule's range or spread unlike its own, and on unknown segments."""
        yield from self.score_caveats()
        shift = score_shift(self._reference, self._by_band[None], self._by_band.sum(keepdims=True))
        yield from shift_caveats(shift, self._reference.bands.column)
        if (segments := self._spec.segments) and self._others > _MANY_UNKNOWN * self._left_to_rule:
            others = [label for label, _ in self._other_labels.most_common(_LABELS_NAMED)]
            yield Caveat(
                "unknown-segments",
                f"For {share_of_scored(self._others, self._left_to_rule)}, {quoted(segments.column)} has a value that "
                f"the rule does not know, such as {listing(others)}, so the rule for any other value applied. It knows "
                f"{listing(segments.labels)}. Check that they are spelt alike.",
            )

    def score_caveats(self) -> Iterator[Caveat]:
        """Yield a warning for each score column with enough values far outside the range that the rule was made on."""
        for scale in self._scales:
            if self._far[scale.column] and (message := self._far_scores_message(scale)):
                yield Caveat("far-from-range", message)

    def _far_scores_message(self, scale: ScoreScale) -> str | None:
        """Return the warning about new scores far outside the range that the rule was made on, or None if they are few.

        If most of them are one value, it says that this may be a code for a missing score.
        """
        name, far, scored = quoted(scale.column), self._far[scale.column], self._scored[scale.column]
        outside = f"far outside the {scale.low:g} to {scale.high:g} that the rule was made on"
        [(value, cases)] = self._far_values[scale.column].most_common(1)
        if cases >= FEWEST_WITH_A_CODE and 2 * cases > far:
            return (
                f"For {share_of_scored(cases, scored)}, {name} is {value:.15g}, {outside}. "
                "That was taken for a real score. If it is a code for no score, make the rule again with a knock-out "
                f"({Arg.FORCE}) to decide such cases."
            )
        # The range of a few cases is often passed by chance.
        notable = max(_NOTABLE_SHARE, min(_FEWEST_FAR / self._spec.promise.cases, 0.5))
        if far < max(notable * scored, min(_FEWEST_FAR, scored)):
            return None
        return (
            f"For {share_of_scored(far, scored)}, {name} is {outside}, as {value:g} is. "
            "The scores may be on another scale; check before acting."
        )
