"""A profile holds the sums of the cases behind a promise, against which later cases are compared. It has no rows."""

from dataclasses import dataclass

from stakes.core import terms
from stakes.core.knock_outs import KnockOuts
from stakes.core.stand_ins import StandIns
from stakes.core.terms import Term

ByActionAndOutcome = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class ScoreBands:
    """These are bands of one score, parted at the rising `cuts`, and a last band for the knocked-out cases.

    Without a `column`, all the cases are in the first band.
    """

    column: str | None = None
    cuts: tuple[float, ...] = ()

    @property
    def size(self) -> int:
        """The number of bands, that of the knocked-out cases included."""
        return len(self.cuts) + 2

    def term(self, knock_outs: KnockOuts) -> Term:
        """Return the per-case formula for the position of a case's band."""
        if self.column is None:
            return terms.number(0)
        band = terms.step(terms.column(self.column), self.cuts, tuple(range(len(self.cuts) + 1)))
        return terms.where(knock_outs.decides_case, self.size - 1, band) if knock_outs else band


@dataclass(frozen=True)
class Profile:
    """This is what a policy's final rule does with the cases that judged it. Costs are per case.

    Attributes:
        bands: The bands of the score.
        mildest: The position of the action that does not flag a case. None unless there are just two outcomes.
        cases_per_batch: The mean weight of the cases that shared the limits. None unless those are `per` a column.
        cases: The weight of the cases, by action, outcome and band.
        weight_of_one: By outcome, the weight that one independent case stands for. It is 1 for a plain sample.
        mean_costs: What a case costs, by action and outcome.
        cost_factors: By action and outcome, the real cost over the cost that the bands' rates of outcomes predict. It
            differs from 1 where amounts go with the outcome.
        stand_ins: What stands in for each cost column that is known only after the outcome. An outcome has none if it
            does not need it, or had very few cases.
        expected_cost: The cost that those rates predict for these cases themselves, overtime included.
    """

    bands: ScoreBands
    mildest: int | None
    cases_per_batch: float | None
    cases: tuple[ByActionAndOutcome, ...]
    weight_of_one: tuple[float, ...]
    mean_costs: ByActionAndOutcome
    cost_factors: ByActionAndOutcome
    stand_ins: StandIns
    expected_cost: float
