"""This module gives the 95% intervals of the figures that follow from a rule's four confusion counts.

It imports no numeric library unless the cases have clusters, so that `compare` starts quickly.

A list by *cell* is in the order TP, FN, FP, TN. To first order, the error of any such figure is the sum over the cases
of w d, where w is a case's weight and d depends only on its cell. Its variance is the sum of (w d)^2 or, with clusters,
that of each cluster's squared total. docs/how-it-works/uncertainty.md has the formulas.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

from stakes.analysis.costing.confusion import CountTable
from stakes.core.costs import Sides
from stakes.core.intervals import CONFIDENCE, NORMAL_QUANTILE, Spread
from stakes.core.results import Metrics

if TYPE_CHECKING:
    from stakes.backends.table import Array

CELLS = TP, FN, FP, TN = 0, 1, 2, 3
_POSITIVES, _NEGATIVES = (TP, FN), (FP, TN)
_OTHER_DECISION, _OTHER_OUTCOME = (FN, TP, TN, FP), (FP, TN, TP, FN)

Share = TypeVar("Share", float, "Array")
Limits = tuple[float, float] | tuple[None, None]


@dataclass(frozen=True)
class Confusion:
    """This is a rule's confusion table, with what is needed to tell how it varies between samples.

    Attributes:
        weights: By cell, the sum of the cases' weights, in the population's mix of outcomes.
        squares: By cell, the sum of their squared weights. A frequency is not squared, so for plain counts these are
            the counts again. A cell's effective size is its weight squared over this.
        is_prevalence_stated: Whether the outcomes' shares were given, and so are not a matter of chance.
        cluster_products: For each two cells, the sum over the clusters of the product of a cluster's weights in them.
            None if the cases are independent.
    """

    weights: Sequence[float]
    squares: Sequence[float]
    is_prevalence_stated: bool = False
    cluster_products: Sequence[Sequence[float]] | None = None

    def size(self, cells: Sequence[int]) -> float:
        """Return the total weight of these cells."""
        return sum(self.weights[cell] for cell in cells)

    def typical_weight(self, cell: int) -> float:
        """Return what one more case in a cell would weigh: sum(w^2) / sum(w).

        An empty cell takes that of its outcome, and more if its decision has the heavier cases, as in an audit.
        """
        if self.weights[cell]:
            return self.squares[cell] / self.weights[cell]
        seen = [square / weight if weight else 0.0 for square, weight in zip(self.squares, self.weights, strict=True)]
        neighbour = _OTHER_DECISION[cell]
        alike, unlike = seen[_OTHER_OUTCOME[cell]], seen[_OTHER_OUTCOME[neighbour]]
        return seen[neighbour] * (max(alike / unlike, 1) if unlike else 1) or max(seen)

    def clusters(self, cells: Sequence[int]) -> float:
        """Return Kish's effective number of the clusters that hold these cells' cases. It is infinite without any."""
        if self.cluster_products is None:
            return math.inf
        products = sum(self.cluster_products[one][other] for one in cells for other in cells)
        return self.size(cells) ** 2 / max(products, sum(self.squares[cell] for cell in cells))

    def variance(self, deviations: Sequence[float], clusters: float = math.inf) -> float:
        """Return the variance of the sum of w d, given d by cell and the number of `clusters` that it rests on.

        Clusters never make it smaller than it is for independent cases.
        """
        independent = sum(square * d * d for square, d in zip(self.squares, deviations, strict=True))
        if self.cluster_products is None or math.isinf(clusters):
            return independent
        products = sum(self.cluster_products[i][j] * deviations[i] * deviations[j] for i in CELLS for j in CELLS)
        return max(independent, products * (1 + 1 / _degrees_of_freedom(clusters)))


class RateIntervals(TypedDict):
    """These are the ends of four intervals, under their names in the results. Those of an undefined rate are None."""

    sensitivity_low: float | None
    sensitivity_high: float | None
    specificity_low: float | None
    specificity_high: float | None
    precision_low: float | None
    precision_high: float | None
    npv_low: float | None
    npv_high: float | None


def rate_intervals(table: Confusion) -> RateIntervals:
    """Return the 95% intervals of a rule's sensitivity, specificity, precision and negative predictive value."""
    predictive_value = _at_stated_prevalence if table.is_prevalence_stated else _share
    sensitivity, specificity = _share(table, TP, FN), _share(table, TN, FP)
    precision, npv = predictive_value(table, TP, FP), predictive_value(table, TN, FN)
    return RateIntervals(
        sensitivity_low=sensitivity[0],
        sensitivity_high=sensitivity[1],
        specificity_low=specificity[0],
        specificity_high=specificity[1],
        precision_low=precision[0],
        precision_high=precision[1],
        npv_low=npv[0],
        npv_high=npv[1],
    )


def with_intervals_of_counts(metrics: Metrics, table: CountTable, sides: Sides | None) -> Metrics:
    """Return the metrics of a model's table of counts with an interval for each rate that is known.

    They get none unless the counts are of observed cases. Counts that are not whole were weighted by someone else, so
    how they vary is unknown.
    """
    counts = (metrics.tp, metrics.fn, metrics.fp, metrics.tn)
    is_observed = table.weights or all(count is None or count % 1 == 0 for count in counts)
    if sides is None or table.model is None or table.are_shares or not is_observed:
        return metrics
    outcomes = (sides.positive, sides.positive, sides.negative, sides.negative)
    each = [float(table.weights[y] if table.weights else 1) for y in outcomes]
    found: list[dict[str, Any]] = []
    # Where the counts are open, each limit is the furthest that any of their extremes gives.
    for caught, alarms in product(*({-table.doubts.get(y, 0), table.doubts.get(y, 0)} for y in outcomes[1:3])):
        moves = zip(counts, (caught, -caught, alarms, -alarms), each, strict=True)
        weights = [max(float(count or 0) + move * weight, 0) for count, move, weight in moves]
        squares = [x * weight for x, weight in zip(weights, each, strict=True)]
        found.append({**rate_intervals(Confusion(weights, squares, is_prevalence_stated=table.weights is not None))})
    known = {
        name: (min if name.endswith("_low") else max)(limits[name] for limits in found if name in limits)
        for name in found[0]
        if getattr(metrics, name.rpartition("_")[0]) is not None
    }
    return replace(metrics, **known)


def mean_interval(table: Confusion, values: Sequence[float]) -> tuple[float, float]:
    """Return the 95% interval of the mean of a value that a case has by its cell, such as its net benefit.

    As for a cost, it allows for skew, and for a case in a cell that the sample may lack.
    """
    strata: Sequence[Sequence[int]] = (_POSITIVES, _NEGATIVES) if table.is_prevalence_stated else (CELLS,)
    deviations, total, least, most = [0.0] * len(CELLS), 0.0, 0.0, 0.0
    for cells in strata:
        size, own = table.size(cells), sum(table.weights[cell] * values[cell] for cell in cells)
        total += own
        least += size * min(values[cell] for cell in cells)
        most += size * max(values[cell] for cell in cells)
        for cell in cells:
            deviations[cell] = values[cell] - own / size
    clusters = min(map(table.clusters, strata))
    variance, independent = table.variance(deviations, clusters), table.variance(deviations)
    # An unseen case may come as a cluster of them.
    effect = variance / independent if independent else 1.0
    steps = [effect * table.typical_weight(cell) * deviations[cell] for cell in CELLS]
    third = sum(effect * table.squares[cell] * deviations[cell] ** 2 * steps[cell] for cell in CELLS)
    down, up = Spread(variance, third, -min(steps), max(steps)).margins(_critical_value(clusters))
    cases = table.size(CELLS)
    return max(total - down, least) / cases, min(total + up, most) / cases


def wilson_limits(share: Share, cases: Share, z: float) -> tuple[Share, Share]:
    """Return the limits of Wilson's interval for a share of so many cases. Rounding may take one just past 0 or 1.

    They are (n p + z^2 / 2 -+ z sqrt(n p (1 - p) + z^2 / 4)) / (n + z^2).
    """
    middle = cases * share + z * z / 2
    margin = z * (abs(cases * share * (1 - share)) + z * z / 4) ** 0.5
    return (middle - margin) / (cases + z * z), (middle + margin) / (cases + z * z)


def _share(table: Confusion, cell: int, rest: int) -> Limits:
    """Return Wilson's interval for one cell's share of itself and the `rest`, on their effective number of cases.

    That is the number of independent cases for which the share would vary as much.
    """
    if not (size := table.size((cell, rest))):
        return None, None
    share, clusters = table.weights[cell] / size, table.clusters((cell, rest))
    if 0 < share < 1:
        deviations = [{cell: 1 - share, rest: -share}.get(each, 0.0) / size for each in CELLS]
        cases = share * (1 - share) / table.variance(deviations, clusters)
    else:  # Nothing shows how alike a cluster's cases are, so each cluster counts as one.
        cases = min(size / max(table.typical_weight(cell), table.typical_weight(rest)), clusters)
    low, high = wilson_limits(share, cases, _critical_value(clusters))
    return max(low, 0.0) if share > 0 else 0.0, min(high, 1.0) if share < 1 else 1.0


def _at_stated_prevalence(table: Confusion, right: int, wrong: int) -> Limits:
    """Return the interval of a predictive value: the share of the cell `right`, among itself and the cell `wrong`.

    It is the standard logit interval of Mercaldo, Lau and Zhou (2007). The value's odds are the known odds of the
    outcomes, times the ratio of the two cells' shares of their outcomes.
    """
    outcomes = [(cell, _OTHER_DECISION[cell]) for cell in (right, wrong)]
    sizes = list(map(table.size, outcomes))
    if not (table.size((right, wrong)) and all(sizes)):
        return None, None
    if not all(table.weights):
        # An empty cell leaves the logit without a variance, so each share is taken to the end of its own interval.
        (least_right, most_right), (least_wrong, most_wrong) = (
            [size * (end or 0) for end in _share(table, *cells)] for size, cells in zip(sizes, outcomes, strict=True)
        )
        return least_right / (least_right + most_wrong), most_right / (most_right + least_wrong)
    deviations = [0.0] * len(CELLS)
    for sign, size, (cell, rest) in zip((1, -1), sizes, outcomes, strict=True):
        deviations[cell], deviations[rest] = sign * (1 / table.weights[cell] - 1 / size), -sign / size
    clusters = min(map(table.clusters, outcomes))
    shrinkage = math.exp(-_critical_value(clusters) * math.sqrt(table.variance(deviations, clusters)))
    odds = table.weights[right] / table.weights[wrong]
    return odds * shrinkage / (odds * shrinkage + 1), odds / (odds + shrinkage)


def _degrees_of_freedom(clusters: float) -> float:
    """Return the degrees of freedom of a variance that rests on so many clusters, which are at least 1."""
    return max(clusters - 1, 1)


def _critical_value(clusters: float) -> float:
    """Return how many standard errors a 95% interval spans on each side: Student's t if there are clusters."""
    if math.isinf(clusters):
        return NORMAL_QUANTILE
    from scipy.special import stdtrit

    return float(stdtrit(_degrees_of_freedom(clusters), (1 + CONFIDENCE) / 2))
