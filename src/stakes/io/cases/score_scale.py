"""Whether new scores are on the scale that a policy was made on.

A new extreme must never be refused, so one score is refused only if it belongs to another usual scale, or is a usual
code for no score. A whole batch can show more, which `BatchScale` looks for.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import percent
from stakes.core.policy import PolicySpec
from stakes.core.terms import Term
from stakes.core.words import capital, counted
from stakes.io.cases.layout import Check, lacks_score

# 999 is not among them, as many scales end there.
_USUAL_CODES = (-9999, -999, 9999, 99999, 999999)
# A score is remote if it passes the range by this many of the range's widths, and far if by this many.
_REMOTE_IN_WIDTHS, FAR_IN_WIDTHS = 2, 0.25
_WIDE = 50
# The fewest cases that can show a scale, in a batch and among those that judged the rule.
_FEWEST_CASES = 30
FEWEST_WITH_A_CODE = 5
_IF_REAL = "If such scores are real, delete the range of the score from the policy file."


@dataclass(frozen=True)
class ScoreScale:
    """The least and the greatest value that a column of scores had when a policy was made.

    `is_bought` says that it is a second score, which only some cases are given, and so no knock-out may read.
    """

    column: str
    low: float
    high: float
    are_probabilities: bool
    is_bought: bool = False

    @property
    def remedy_for_a_code(self) -> str:
        """What to do about the cases that have a code for no score, as a clause."""
        if self.is_bought:
            return "leave those cases out and decide them by hand, since the rule has nothing to go by for them"
        return (
            f"leave those cases out, or make the rule again with a knock-out ({Arg.FORCE}) that names the code with =="
        )

    @property
    def width(self) -> float:
        """The distance from the least score to the greatest."""
        return self.high - self.low

    @property
    def distance_from_zero(self) -> float:
        """How far the nearer end of the range is from zero. It is negative if the range holds zero."""
        return max(self.low, -self.high)

    @property
    def in_words(self) -> str:
        """The range as a clause of a message: "the scores that made the rule ran from 300 to 850"."""
        return f"the scores that made the rule ran from {self.low:g} to {self.high:g}"

    @property
    def other_scale_top(self) -> int | None:
        """The bound, 100 or 1, such that a new score within ± it must be on another scale, such as percentages or
        probabilities.

        It is None if the policy's own scores came too near zero to tell. They must keep clear of the bound by a fixed
        margin, which spares log odds and small counts, and by a share of their range, which spares wide scales and
        amounts.
        """
        if self.distance_from_zero - 100 > max(100, self.width / 2):
            return 100
        # Past 200 the width is no excuse, or one stray 9999 among points would let probabilities through.
        return 1 if self.distance_from_zero - 1 > min(10 + self.width / 5, 200) else None

    @property
    def codes(self) -> tuple[int, ...]:
        """The usual placeholders for a missing score, such as -999 or -1, that cannot be real scores on this scale."""
        if self.are_probabilities:
            return (-1,)
        codes = tuple(filter(self.is_remote, _USUAL_CODES))
        # A sum of a few points may well fall below zero, but a wide scale that never has will not do so at just -1.
        is_wide = self.low >= 0 and self.width >= _WIDE
        return (*codes, -1) if is_wide and not self.other_scale_top else codes

    def is_remote(self, value: float) -> bool:
        """Whether the value lies outside the scores' range, `low` to `high`, by more than twice that range's width."""
        return max(self.low - value, value - self.high) > _REMOTE_IN_WIDTHS * self.width

    def passes_range(self, widths: float) -> Term:
        """Return the per-case test that the score lies outside `low` to `high` by more than `widths` times that range's
        width.
        """
        score, margin = terms.column(self.column), widths * self.width
        return (score < self.low - margin) | (score > self.high + margin)

    def checks(self) -> Iterator[Check]:
        """Yield the row checks that a new score is neither on another scale, as 0.7 is among credit points, nor a
        placeholder for a missing score, such as -999.
        """
        score, name = terms.column(self.column), quoted(self.column)
        remedy = f"{self.remedy_for_a_code}. {_IF_REAL}"
        if top := self.other_scale_top:
            example = "a probability" if top == 1 else "a probability, a percentage or log odds"
            yield Check(
                terms.apply("abs", score) > float(top),
                f"{name} is from -{top} to {top}, as {example} would be, but {self.in_words}. Give scores on that "
                f"scale. If the value is a code for no score, {remedy}",
                shown=(self.column,),
            )
        if self.codes:
            yield Check(
                terms.fold("and", [(score < float(code)) | (score > float(code)) for code in self.codes]),
                f"{name} holds a usual code for no score, and {self.in_words}. {capital(remedy)}",
                shown=(self.column,),
                excluded=(self.column, self.codes),
            )


def scales_of(spec: PolicySpec) -> list[ScoreScale]:
    """Return the range that each score of the rule or a knock-out had when the policy was made.

    Formats 1 and 2 record none.
    """
    bought = second.score.column if (second := spec.decider.second) and second.purchase else None
    return [
        ScoreScale(
            name, low, high, spec.probabilities if name in spec.rule_scores else low >= 0 and high <= 1, name == bought
        )
        for name, (low, high) in spec.score_ranges.items()
        if name in spec.all_scores or name in spec.knock_out_scores
    ]


def needs_no_score(spec: PolicySpec, column: str) -> Term | None:
    """Return the per-case test that a case can do without a real score in this column, or None if none can.

    It can if a knock-out decides it. It can also lack a priced score, or have anything in one that it does not need.
    """
    [scores] = (each for each in spec.score_sets if column in each)
    if column not in spec.awaited:
        return spec.decider.knock_outs.excuse(scores)
    # Which cases need a second score is not known while they wait for the first.
    awaited = spec.awaited[: spec.awaited.index(column) + 1]
    return terms.fold("or", [spec.decider.uses(column).equals(0), *map(lacks_score, awaited)])


class ScoreCounts(NamedTuple):
    """How many cases of a batch go by the score, and how many of those have each kind of score."""

    cases: float
    far: float
    remote: float
    whole_and_remote: float
    negative: float
    whole_and_negative: float
    up_to_100: float
    up_to_1: float
    fractions: float


class BatchScale:
    """Finds another scale, or a code for no score, that no single score of a batch would show."""

    def __init__(self, spec: PolicySpec, scale: ScoreScale) -> None:
        """Build `tests`, the per-case tests of the score whose counts over a batch fill a `ScoreCounts`."""
        self._promise, self._scale = spec.promise, scale
        score = terms.column(scale.column)
        size = terms.apply("abs", score)
        is_whole = terms.apply("whole", terms.apply("min", size, 1e15)).equals(size)
        is_remote = scale.passes_range(_REMOTE_IN_WIDTHS)
        # In the order of `ScoreCounts`, after its first field.
        self.tests = [
            scale.passes_range(FAR_IN_WIDTHS),
            is_remote,
            is_whole & is_remote,
            score < 0.0,
            is_whole & (score < 0.0),
            size <= 100.0,
            size <= 1.0,
            (score > 0.0) & (score < 1.0),
        ]

    @classmethod
    def all_of(cls, spec: PolicySpec) -> dict[str, "BatchScale"]:
        """Return, by column, a checker that a batch's scores are on the scale that the policy was made on.

        There is none for scores that are probabilities, or if the policy was judged on under 30 cases.
        """
        if spec.promise.cases < _FEWEST_CASES:
            return {}
        return {scale.column: cls(spec, scale) for scale in scales_of(spec) if not scale.are_probabilities}

    def require_same(self, counts: ScoreCounts, cases_by_action: Sequence[float], source: str) -> None:
        """Raise if a batch's scores seem to be on another scale than the policy's, or to hold a placeholder such as
        -999.

        `cases_by_action` counts the batch's decisions, and `source` names the batch in the message.
        """
        name, made_on = quoted(self._scale.column), self._scale.in_words
        if sign := self._sign_of_another_scale(counts, cases_by_action):
            raise StakesError(f"{source}: {name} {sign}, but {made_on}. Give scores on that scale. {_IF_REAL}")
        if sign := self._sign_of_a_code(counts):
            raise StakesError(
                f"{source}: {name} {sign}, but {made_on}. That looks like a code for no score. "
                f"{capital(self._scale.remedy_for_a_code)}. {_IF_REAL}"
            )

    def _sign_of_another_scale(self, counts: ScoreCounts, cases_by_action: Sequence[float]) -> str | None:
        """Return a phrase for an error, such as "is from -100 to 100 for 950 cases", if the batch's scores seem to be
        on another scale than those that made the policy.

        Return None if they do not, or if the batch has under 30 cases.
        """
        scale, nearly_all = self._scale, 0.9 * counts.cases
        if counts.cases < _FEWEST_CASES:
            return None
        if counts.remote >= nearly_all:
            return f"is far outside the rule's range for {share_of_scored(counts.remote, counts.cases)}"
        if counts.up_to_100 >= nearly_all and scale.distance_from_zero > 200:
            return f"is from -100 to 100 for {share_of_scored(counts.up_to_100, counts.cases)}"
        if counts.negative - counts.whole_and_negative > counts.cases / 2 and scale.low >= 0 and scale.high > 10:
            return f"is negative, as log odds would be, for {share_of_scored(counts.negative, counts.cases)}"
        # Scores up to 1 may lie within the range, so it also takes an action that has all but vanished.
        are_probabilities = counts.up_to_1 == counts.cases and counts.fractions > counts.cases / 2
        if are_probabilities and (scale.low < -1 or scale.high > 2) and self._lacks_an_action(cases_by_action):
            return "is never above 1, which suggests probabilities"
        return None

    def _lacks_an_action(self, cases_by_action: Sequence[float]) -> bool:
        """Whether some action has all but vanished from a batch: the share that it had when the policy was judged would
        give it 20 cases or more, and it got under a fifth of that.
        """
        promised = [share * sum(cases_by_action) for share in self._promise.action_shares]
        return any(due >= 20 and got < due / 5 for due, got in zip(promised, cases_by_action, strict=True))

    def _sign_of_a_code(self, counts: ScoreCounts) -> str | None:
        """Return a phrase for an error if some scores look like placeholders for a missing score, or else None.

        Those are whole numbers far outside the policy's range, or negative ones where it had none.
        """
        # The range of a few cases is often passed by chance.
        notable = FEWEST_WITH_A_CODE * max(1, counts.cases / self._promise.cases)
        # A long tail, or one that ends in a cap, also has scores on the way out to the remote ones.
        if counts.whole_and_remote >= max(notable, 0.9 * counts.far):
            return f"is far apart from the other scores for {share_of_scored(counts.whole_and_remote, counts.cases)}"
        if self._scale.low >= 0 and counts.whole_and_negative >= max(notable, 0.9 * counts.negative):
            return f"is a negative whole number for {share_of_scored(counts.whole_and_negative, counts.cases)}"
        return None


def share_of_scored(cases: float, scored: float) -> str:
    """Return a phrase such as "12 cases (3.0% of those that went by the score)", where the share is of `scored`."""
    return f"{counted(round(cases), 'case')} ({percent(cases / scored)} of those that went by the score)"
