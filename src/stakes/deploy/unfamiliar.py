"""Signs that new cases are unlike those that made the rule: scores far from its range, and segments that it lacks."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.numbers import percent
from stakes.core.policy import PolicySpec
from stakes.core.results import Caveat
from stakes.core.truth import label_number
from stakes.core.words import counted
from stakes.io.cases.checks import CODE_IN_WIDTHS
from stakes.io.reading.reader import Batch, Reader
from stakes.io.reading.table import as_text
from stakes.io.reading.zones import as_local_text

_FAR_IN_WIDTHS = 0.25
_NOTABLE_SHARE, _FEWEST = 0.01, 3
_FEWEST_WITH_A_CODE = 5
# A batch shows another scale if nearly all of its scores do, and it and the rule both have enough cases to tell.
_NEARLY_ALL, _FEWEST_TO_SHOW_A_SCALE = 0.9, 30
_MANY_OTHERS = 0.1
_NAMED, _LOOKED_AT = 5, 1000


class Unfamiliar:
    """Watches the cases that are left to the score."""

    def __init__(self, spec: PolicySpec, reader: Reader) -> None:
        self._spec, self._reader = spec, reader
        self._ranges = {name: span for name, span in spec.score_ranges.items() if name in spec.decider.columns}
        self._cases = self._others = 0
        self._far, self._other_labels = Counter[str](), Counter[str]()
        self._far_values = {name: Counter[float]() for name in self._ranges}
        self._from_0_to_1, self._fractions = Counter[str](), Counter[str]()

    def observe(self, batch: Batch, block: Evaluator) -> None:
        leave = self._spec.decider.knock_outs.leave
        is_scored = np.ones(batch.rows, bool) if leave is None else block.array(leave)
        self._cases += int(is_scored.sum())
        for name, (low, high) in self._ranges.items():
            scores, margin = block.array(terms.column(name)), _FAR_IN_WIDTHS * (high - low)
            far = scores[is_scored & ((scores < low - margin) | (scores > high + margin))]
            self._from_0_to_1[name] += int(np.count_nonzero(is_scored & (scores >= 0) & (scores <= 1)))
            self._fractions[name] += int(np.count_nonzero(is_scored & (scores > 0) & (scores < 1)))
            values, counts = np.unique(far, return_counts=True)
            commonest = np.argsort(counts)[-_NAMED:]
            self._far[name] += len(far)
            self._far_values[name].update(
                dict(zip(values[commonest].tolist(), counts[commonest].tolist(), strict=True))
            )
        self._observe_segments(batch, block, is_scored)

    def _observe_segments(self, batch: Batch, block: Evaluator, is_scored: Array) -> None:
        if not (segments := self._spec.segments) or not segments.labels or batch.frame is None:
            return
        term = segments.reading.term
        rows = np.flatnonzero(is_scored & ~np.isin(block.array(term), list(map(label_number, segments.labels))))
        self._others += len(rows)
        cells = batch.frame.to_series(self._reader.columns[field(term)].position).gather(rows[:_LOOKED_AT])
        if len(self._other_labels) < _LOOKED_AT:
            self._other_labels.update(as_text(as_local_text(cells)).fill_null("").str.strip_chars().to_list())

    def require_same_scale(self, is_far_from_promise: bool) -> None:
        """Refuses scores that could each be a new extreme, but together show another scale or a code for no score."""
        if self._spec.probabilities or self._spec.promise.cases < _FEWEST_TO_SHOW_A_SCALE:
            return
        for name, (low, high) in self._ranges.items():
            where = f"{self._reader.name}: "
            made_on = f"the scores that made the rule ran from {low:g} to {high:g}"
            for value, cases in self._far_values[name].most_common(1):
                is_shared = cases >= max(_FEWEST_WITH_A_CODE, _NOTABLE_SHARE * self._cases)
                if is_shared and max(low - value, value - high) > CODE_IN_WIDTHS * (high - low):
                    raise StakesError(
                        f"{where}{quoted(name)} is {value:.15g} for {self._share(cases)}, but {made_on}. That looks "
                        "like a code for no score. Leave those cases out, or make the rule again with a knock-out "
                        f"({Arg.FORCE}) that decides them."
                    )
            if self._cases < _FEWEST_TO_SHOW_A_SCALE:
                continue
            # Scores from 0 to 1 may lie within the range, so it takes decisions unlike the promised ones as well.
            are_probabilities = self._from_0_to_1[name] == self._cases and 2 * self._fractions[name] > self._cases
            if are_probabilities and is_far_from_promise and (low < -1 or high > 2):
                sign = f"every {quoted(name)} is from 0 to 1, as a probability is"
            elif self._far[name] >= _NEARLY_ALL * self._cases:
                sign = f"{quoted(name)} seems to be on another scale for {self._share(self._far[name])}"
            else:
                continue
            raise StakesError(
                f"{where}{sign}, but {made_on}. Give scores on that scale, or make the rule again on the new one."
            )

    def caveats(self) -> Iterator[Caveat]:
        for name in self._ranges:
            if self._far[name] and (message := self._of_score(name)):
                yield Caveat("far-from-range", message)
        if (segments := self._spec.segments) and self._others > _MANY_OTHERS * self._cases:
            others = [label for label, _ in self._other_labels.most_common(_NAMED)]
            yield Caveat(
                "unknown-segments",
                f"For {self._share(self._others)}, {quoted(segments.column)} has a value that the rule does not know, "
                f"such as {listing(others)}, so the rule for any other value applied. It knows "
                f"{listing(segments.labels)}. Check that they are spelt alike.",
            )

    def _of_score(self, name: str) -> str | None:
        (low, high), far = self._ranges[name], self._far[name]
        outside = f"far outside the {low:g} to {high:g} that the rule was made on"
        [(value, cases)] = self._far_values[name].most_common(1)
        if cases >= _FEWEST_WITH_A_CODE and 2 * cases > far:
            return (
                f"For {self._share(cases)}, {quoted(name)} is {value:.15g}, {outside}. "
                "That was taken for a real score. If it is a code for no score, make the rule again with a knock-out "
                f"({Arg.FORCE}) to decide such cases."
            )
        # The range of a few cases is often passed by chance.
        notable = max(_NOTABLE_SHARE, min(_FEWEST / self._spec.promise.cases, 0.5))
        if far < max(notable * self._cases, min(_FEWEST, self._cases)):
            return None
        return (
            f"For {self._share(far)}, {quoted(name)} is {outside}, as {value:g} is. "
            "The scores may be on another scale; check before acting."
        )

    def _share(self, cases: int) -> str:
        return f"{counted(cases, 'case')} ({percent(cases / self._cases)} of those that went by the score)"
