"""This module arranges one policy's confusion table by the actions and outcomes of the costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from stakes.analysis.costing.class_labels import Placement
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable, Sides
from stakes.core.counts import CELLS, Counts, RecoveredCounts, count_of, sensitivity_of
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.intervals import Spread
from stakes.core.numbers import Number, denoised, exact, figure, known_sum, percent, plain
from stakes.core.results.names import with_cut

# A precision-recall curve starts where every case is flagged. A prevalence that is rounded to three digits can put that
# point this far past all the negatives.
_ROUNDING = Fraction(5, 1000)


@dataclass(frozen=True)
class CountTable:
    """This holds one policy's `counts` by action and outcome of the costs, with None for an unknown count.

    With `are_shares`, the counts are of one case: the table came from rates, and its size is unknown. Under a stated
    prevalence, `weights` has how many cases of each outcome one observed case stands for. `doubts` has how many
    observed cases of an outcome may have had the other action, where rounded rates leave that open.
    """

    name: str
    model: str | None
    counts: list[list[Fraction | None]]
    cases: Fraction | None
    stated: Counts | None = None
    constant: int | None = None  # a baseline's action
    are_shares: bool = False
    weights: Sequence[Fraction] | None = None
    doubts: Mapping[int, int] = field(default_factory=dict)

    @property
    def sums(self) -> list[list[list[Fraction | None]]]:
        """The counts in the shape that pricing takes: by action, outcome and cost term, of which there is just one."""
        return [[[count] for count in row] for row in self.counts]

    @cached_property
    def sizes(self) -> list[Number | None]:
        """The number of cases of each outcome."""
        return [known_sum(*column) for column in zip(*self.counts, strict=True)]

    def always(self, costs: CostTable, action: int) -> "CountTable":
        """Return the table of the baseline that gives this action to all of the same cases."""
        sizes = [None if size is None else Fraction(size) for size in self.sizes]
        nobody: list[Fraction | None] = [Fraction(0)] * len(sizes)
        counts = [sizes if row == action else nobody for row in range(len(self.counts))]
        return replace(
            self,
            name=f"always {costs.actions[action]}",
            model=None,
            counts=counts,
            stated=None,
            constant=action,
            doubts={},
        )

    def reweighted(self, shares: Sequence[Fraction]) -> "CountTable":
        """Return the table of as many cases, with the outcomes in these shares and each outcome decided as before."""
        if not all(self.sizes):
            raise StakesError(
                f"{Arg.PREVALENCE} needs all four counts of {quoted(self.name)}, and cases of both outcomes."
            )
        sizes = [Fraction(size or 0) for size in self.sizes]
        weights = [share * sum(sizes) / size for share, size in zip(shares, sizes, strict=True)]
        counts: list[list[Fraction | None]] = [
            [(count or 0) * weight for count, weight in zip(row, weights, strict=True)] for row in self.counts
        ]
        return replace(self, counts=counts, weights=weights if self._is_a_sample else None)

    @cached_property
    def _is_a_sample(self) -> bool:
        """Whether the counts are of observed cases, so that their sampling error can be worked out.

        Counts that are not whole were weighted by someone else, so how they vary is unknown.
        """
        is_whole = all(count is not None and count.denominator == 1 for row in self.counts for count in row)
        return self.cases is not None and (is_whole or self.weights is not None)

    @cached_property
    def _strata(self) -> list[tuple[float, list[tuple[int, int, float]]]]:
        """The strata of the sample, whose sizes are fixed: all the cases or, under a stated prevalence, each outcome.

        Each is a pair: the weight of one of its cases, and (action, outcome, observed count) for every cell that they
        could fall in.
        """
        actions = range(len(self.counts)) if self.constant is None else [self.constant]
        weights = self.weights or [Fraction(1)] * len(self.sizes)
        by_outcome = [
            (float(weight), [(a, y, float((self.counts[a][y] or 0) / weight)) for a in actions])
            for y, weight in enumerate(weights)
        ]
        return by_outcome if self.weights else [(1.0, [cell for _, cells in by_outcome for cell in cells])]

    def spread(self, costs: Sequence[Sequence[float]], against: Sequence[float] | None = None) -> Spread | None:
        """Return the sampling variance and skew of the counts' total cost, from which its interval is made.

        `costs` is by action and outcome. Given a baseline's row of costs, they are of the saving `against` it instead.
        It is None if the counts are not a sample, and for a baseline whose outcomes have fixed shares.
        """
        if not self._is_a_sample or (self.weights and self.constant is not None):
            return None
        deviations = []
        for weight, cells in self._strata:
            values = [(n, costs[a][y] if against is None else against[y] - costs[a][y]) for a, y, n in cells]
            mean = sum(n * value for n, value in values) / sum(n for n, _ in values)
            deviations += [(n, weight * (value - mean)) for n, value in values]
        return Spread(
            variance=sum(n * deviation**2 for n, deviation in deviations),
            third=sum(n * deviation**3 for n, deviation in deviations),
            unseen_down=-min(deviation for _, deviation in deviations),
            unseen_up=max(deviation for _, deviation in deviations),
            doubt=self.doubt(costs),
        )

    def doubt(self, costs: Sequence[Sequence[float]]) -> float:
        """Return how far the total cost may be off, where rounded rates leave the counts open."""
        return sum(cases * self._swing(outcome, costs) for outcome, cases in self.doubts.items())

    def _swing(self, outcome: int, costs: Sequence[Sequence[float]]) -> float:
        """Return the most that the total cost moves if one observed case of this outcome had another action."""
        own = [row[outcome] for row in costs]
        return (max(own) - min(own)) * float(self.weights[outcome] if self.weights else 1)


def threshold_of(stated: Counts) -> Fraction | None:
    """Return the threshold of these counts, if one was stated, without the noise in one such as 0.30000000000000004.

    A threshold that is long in its own right keeps every digit, as it may be the very score of a case.
    """
    if stated.threshold is None:
        return None
    threshold = exact(stated.threshold, "threshold")
    short = Fraction(f"{float(threshold):.9g}")
    return short if short == denoised(float(threshold)) else threshold


def cut_in_name(stated: Counts) -> str | None:
    """Return the threshold of these counts as it is written in their policy's name, or None if none was stated."""
    threshold = threshold_of(stated)
    return None if threshold is None else plain(threshold)


def count_table_from(
    model: str,
    stated: Counts,
    costs: CostTable,
    sides: Sides | None,
    placement: Placement | None,
    prevalence: Fraction | None,
) -> CountTable:
    """Return the counts or rates that the user stated as a table by action and outcome of the costs.

    `placement` maps the labels of a confusion matrix to those actions and outcomes. `prevalence` is for rates that come
    without their own. Raise if the counts do not fit the costs.
    """
    name = with_cut(model, cut_in_name(stated))
    known = stated.completed()
    counts: list[list[Fraction | None]] = [[Fraction(0)] * len(costs.outcomes) for _ in costs.actions]
    if stated.cells is not None and placement is not None:
        seen = set()
        for action, row in stated.cells.items():
            for outcome, count in row.items():
                a, y = placement.actions[action], placement.outcomes[outcome]
                if (a, y) in seen:
                    raise StakesError(f"{quoted(name)} has two counts for {quoted(action)} and {quoted(outcome)}.")
                seen.add((a, y))
                counts[a][y] = count_of(count, "count")
        doubts = stated.doubts if isinstance(stated, RecoveredCounts) else {}
        by_outcome = {placement.outcomes[outcome]: cases for outcome, cases in doubts.items()}
        return CountTable(name, model, counts, known["n"], stated, doubts=by_outcome)
    has_rates = sensitivity_of(stated) is not None
    rates = "sensitivity and specificity" if stated.precision is None else "precision and recall"
    given = rates if has_rates else "tp, fn, fp and tn"
    if len(costs.actions) > 2 or len(costs.outcomes) > 2:
        raise StakesError(
            f"{quoted(name)} has {given}, but the costs are not two by two. Give a confusion matrix, or one row a "
            "cell, with the columns model, action, actual and count."
        )
    if sides is None:
        raise StakesError(
            f"To price {given}, name the positive outcome with {Arg.POSITIVE}: {listing(costs.outcomes)}."
        )
    cells = _from_rates(name, stated, prevalence, known["n"] or Fraction(1)) if has_rates else known
    for cell in CELLS:
        a, y = sides.cell(cell)
        counts[a][y] = cells[cell]
    if has_rates:
        weights = None if known["n"] is None else [Fraction(1)] * 2
        return CountTable(name, model, counts, known["n"], stated, are_shares=known["n"] is None, weights=weights)
    return CountTable(name, model, counts, known["n"], stated)


def _from_rates(name: str, stated: Counts, prevalence: Fraction | None, cases: Fraction) -> dict[str, Fraction | None]:
    """Return tp, fn, fp and tn among so many cases, from a stated sensitivity with a specificity or a precision.

    `prevalence` is used if the rates come without their own. Raise if there is neither, or if no policy has such rates.
    """
    share = prevalence if stated.prevalence is None else exact(stated.prevalence, "prevalence")
    if share is None:
        raise StakesError(
            f"To price the rates of {quoted(name)}, give the share of positives: {Arg.PREVALENCE.given('P')}."
        )
    positives, negatives = cases * share, cases * (1 - share)
    tp = positives * (sensitivity_of(stated) or 0)
    if stated.precision is None:
        fp = negatives * (1 - exact(stated.specificity, "specificity"))
    else:
        precision = exact(stated.precision, "precision")
        fp = tp / precision - tp
        if fp > negatives * (1 + _ROUNDING):
            raise StakesError(
                f"{quoted(name)} cannot have a precision of {figure(precision)} with a recall of "
                f"{figure(tp / positives)} where {percent(share)} of cases are positive: even if it flagged every "
                f"negative, its precision would be {figure(tp / (tp + negatives))}. If it was measured at another "
                "prevalence, give that as 'prevalence' beside its rates."
            )
        fp = min(fp, negatives)
    return {"tp": tp, "fn": positives - tp, "fp": fp, "tn": negatives - fp}
