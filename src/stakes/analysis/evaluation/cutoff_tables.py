"""The cost and the rates at a choice of thresholds of one score."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from stakes.analysis.evaluation.disclosure import far_apart
from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import at_or_above, below, thinned
from stakes.backends.table import Array
from stakes.core.results import Cutoff

_SHORT_TABLE_CUTS, _LONG_TABLE_CUTS = 20, 150


@dataclass(frozen=True)
class _AtCuts:
    """Some rows, decided by each of several thresholds."""

    sums: Array  # (cuts, actions, outcomes, cost terms), of which the first term is the weight
    overtime: Array  # (cuts,)
    total_costs: Array  # (cuts,): the sum of prices x sums, plus the fixed cost and the overtime

    @property
    def weight(self) -> float:
        return float(self.sums[0, :, :, 0].sum())


def cutoff_tables(
    by_threshold: ThresholdCosts, marked: Sequence[float], fixed_cost: float
) -> tuple[list[Cutoff], list[Cutoff]]:
    """The short table and the long one. Both hold the `marked` cuts, at which the histogram must be exact."""
    short_cuts, long_cuts = _choose_cuts(by_threshold, marked)
    cuts = np.unique([*short_cuts, *long_cuts])
    rows = _rows(by_threshold, cuts, fixed_cost)
    return list(compress(rows, np.isin(cuts, short_cuts))), list(compress(rows, np.isin(cuts, long_cuts)))


def _choose_cuts(by_threshold: ThresholdCosts, marked: Sequence[float]) -> tuple[list[float], list[float]]:
    """The scores at which the short and the long table cut. Infinity flags nobody."""
    problem, histogram = by_threshold.problem, by_threshold.histogram
    judged = problem.splits.judged
    ends = thinned(by_threshold.weights(judged), 1)  # flagging everybody, and nobody
    # Under a capacity, thresholds among cases that would get no place all give the same.
    deciding = by_threshold.deciding_weights(judged)
    few = np.union1d(thinned(deciding, _SHORT_TABLE_CUTS), ends)
    many = np.union1d(thinned(deciding, _LONG_TABLE_CUTS), ends)

    mean_weights = problem.totals.sizes(judged) / problem.totals.counts(judged) * problem.population.factors(judged)
    cases = deciding / mean_weights[by_threshold.sides.negative_first, None]  # (2, bins)
    needed = [many[0], many[-1], *histogram.position(np.array(marked))]
    spaced = far_apart(needed, [*few, *many], cases, per_outcome=bool(problem.costs.columns))

    score_at = np.append(histogram.lows, np.inf)  # (positions,)
    in_both = [score_at[many[0]], score_at[many[-1]], *marked]
    return [*in_both, *score_at[few]], [*in_both, *score_at[spaced]]


def _rows(by_threshold: ThresholdCosts, cuts: Array, fixed_cost: float) -> list[Cutoff]:
    problem = by_threshold.problem
    positions = by_threshold.histogram.position(cuts)
    judged = _at_cuts(by_threshold, problem.splits.judged, positions, fixed_cost)
    tuning = _at_cuts(by_threshold, problem.splits.tuning, positions, fixed_cost)
    tuning_costs_per_case = tuning.total_costs / tuning.weight
    negatives, positives = by_threshold.weights(problem.splits.judged).sum(axis=1)
    cases = negatives + positives
    _, flag = problem.roles.threshold_actions

    def row(index: int, cut: float) -> Cutoff:
        counts = judged.sums[index, :, :, 0][:, by_threshold.sides.negative_first]  # (actions, 2)
        fp, tp = counts[flag]
        tn, fn = np.delete(counts, flag, axis=0).sum(axis=0)
        return Cutoff(
            threshold=None if cut == np.inf else by_threshold.score.turned(cut),
            flag_rate=float((tp + fp) / cases),
            sensitivity=_share(tp, positives),
            false_positive_rate=_share(fp, negatives),
            precision=_share(tp, tp + fp),
            positive_rate_passed=_share(fn, fn + tn),
            total_cost=float(judged.total_costs[index]),
            cost_per_case=float(judged.total_costs[index] / cases),
            tuning_cost_per_case=float(tuning_costs_per_case[index]),
            overtime_cost=float(judged.overtime[index]),
            sums=tuple(tuple(map(tuple, of_action)) for of_action in judged.sums[index].tolist()),
        )

    return [row(index, cut) for index, cut in enumerate(cuts.tolist())]


def _at_cuts(by_threshold: ThresholdCosts, parts: Parts, positions: Array, fixed_cost: float) -> _AtCuts:
    prices = by_threshold.problem.coefficients  # (actions, outcomes, cost terms)
    no_flag, flag = by_threshold.problem.roles.threshold_actions
    sums = np.zeros((len(positions), *prices.shape))
    overtime = np.zeros(len(positions))
    for asked, on_its_side in ((no_flag, below), (flag, at_or_above)):
        served = by_threshold.served(asked, parts)
        for got, by_bin in served.sums.items():
            sums[:, got] += on_its_side(by_bin)[..., positions].T
        if served.overtime is not None:
            overtime += on_its_side(served.overtime)[positions]
    return _AtCuts(sums, overtime, total_costs=np.einsum("cayj,ayj->c", sums, prices) + fixed_cost + overtime)


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None
