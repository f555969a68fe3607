"""Tables over all thresholds of one score: cutoffs, ROC, decision curve, cost curve, and the threshold's spread."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import compress

import numpy as np

from stakes.analysis.fitting.calibration.reliability import corrected
from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import at_or_above, thinned
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.results import CostCurvePoint, Cutoff, NetBenefit, Stability

_TABLE_CUTOFFS, _CURVE_CUTOFFS, _SEARCHED_CUTOFFS = 20, 150, 2000
# The fewest cases behind any step of a curve that goes into a report.
HIDDEN_AMONG = 5
_RESAMPLES, _RESAMPLED_CUTOFFS = 400, 250


def _share(top: float, bottom: float) -> float | None:
    return float(top / bottom) if bottom > 0 else None


def _at_cuts(by_threshold: ThresholdCosts, parts: Parts, positions: Array) -> tuple[Array, Array]:
    """By cut: the sums for each action, outcome and term, and the overtime cost."""
    problem = by_threshold.problem
    sums, overtime = np.zeros((len(positions), *problem.coefficients.shape)), np.zeros(len(positions))
    for action, flagged in zip(problem.roles.threshold_actions, (False, True), strict=True):

        def side(values: Array, flagged: bool = flagged) -> Array:
            return (
                at_or_above(values)[..., positions] if flagged else at_or_above(values[..., ::-1])[..., -1 - positions]
            )

        taken, extra = by_threshold.outcome_of(action, parts)
        for actual, values in taken.items():
            sums[:, actual] += side(values).T
        if isinstance(extra, np.ndarray):
            overtime += side(extra)
    return sums, overtime


def cutoffs(
    by_threshold: ThresholdCosts, marked: Sequence[float], fixed_cost: float
) -> tuple[list[Cutoff], list[Cutoff]]:
    """The short table and the long one. Both hold the `marked` cuts, at which the histogram must be exact."""
    problem, histogram, (_, high) = (
        by_threshold.problem,
        by_threshold.histogram,
        by_threshold.problem.roles.threshold_actions,
    )
    weights = by_threshold.weights(problem.splits.judged)
    # Under a capacity, thresholds among cases that would get no place all give the same.
    deciding = by_threshold.deciding_weights(problem.splits.judged)
    fine, few = (np.union1d(thinned(deciding, most), thinned(weights, 1)) for most in (_CURVE_CUTOFFS, _TABLE_CUTOFFS))
    lows = np.append(histogram.lows, np.inf)
    each = problem.totals.sizes(problem.splits.judged) / problem.totals.counts(problem.splits.judged)
    each = (each * problem.population.factors(problem.splits.judged))[by_threshold.sides.negative_first, None]
    needed = [fine[0], fine[-1], *histogram.position(np.array(marked))]
    stops = _far_apart(needed, [*few, *fine], deciding / each, per_outcome=bool(problem.costs.columns))
    cuts = np.unique([*lows[fine[[0, -1]]], *lows[stops], *lows[few], *marked])
    positions = histogram.position(cuts)
    (sums, overtime), (tuning_sums, tuning_overtime) = (
        _at_cuts(by_threshold, parts, positions) for parts in (problem.splits.judged, problem.splits.tuning)
    )
    totals, tuning = (np.einsum("cayj,ayj->c", each, problem.coefficients) + fixed_cost for each in (sums, tuning_sums))
    totals, tuning = totals + overtime, (tuning + tuning_overtime) / tuning_sums[0, :, :, 0].sum()
    negatives, positives = weights.sum(axis=1)
    cases, rows = negatives + positives, []
    for i, cut in enumerate(cuts.tolist()):
        counts = sums[i, :, :, 0][:, by_threshold.sides.negative_first]
        (fp, tp), (tn, fn) = counts[high], np.delete(counts, high, axis=0).sum(axis=0)
        rows.append(
            Cutoff(
                threshold=None if cut == np.inf else by_threshold.score.turned(cut),
                flag_rate=float((tp + fp) / cases),
                sensitivity=_share(tp, positives),
                false_positive_rate=_share(fp, negatives),
                precision=_share(tp, tp + fp),
                positive_rate_passed=_share(fn, fn + tn),
                total_cost=float(totals[i]),
                cost_per_case=float(totals[i] / cases),
                tuning_cost_per_case=float(tuning[i]),
                overtime_cost=float(overtime[i]),
                sums=tuple(tuple(map(tuple, row)) for row in sums[i].tolist()),
            )
        )
    short, long = (np.isin(cuts, [*lows[fine[[0, -1]]], *lows[chosen], *marked]) for chosen in (few, stops))
    return list(compress(rows, short)), list(compress(rows, long))


def _far_apart(needed: Sequence[int], wanted: Sequence[int], cases: Array, per_outcome: bool) -> list[int]:
    """As many of the wanted cuts as leave several cases between neighbours, so that no one case can be read off."""
    before, kept, added = np.cumsum(np.pad(cases, ((0, 0), (1, 0))), axis=1).T.tolist(), sorted(set(needed)), []

    def hides(start: int, stop: int) -> bool:
        between = [round(after - until) for until, after in zip(before[start], before[stop], strict=True)]
        return sum(between) >= HIDDEN_AMONG and not (per_outcome and any(0 < count < 3 for count in between))

    for cut in wanted:
        place = bisect_left(kept, cut)
        if 0 < place < len(kept) and hides(kept[place - 1], cut) and hides(cut, kept[place]):
            kept.insert(place, cut)
            added.append(cut)
    return added


def roc(by_threshold: ThresholdCosts) -> list[tuple[float, float]]:
    weights = by_threshold.weights(by_threshold.problem.splits.judged)
    rates = at_or_above(weights)[:, thinned(weights, _CURVE_CUTOFFS)] / weights.sum(axis=1, keepdims=True)
    return [(false, true) for false, true in rates.T[::-1].tolist()]


def decision_curve(by_threshold: ThresholdCosts) -> list[NetBenefit]:
    """Net benefit, in true positives per case, of flagging from each probability."""
    weights, histogram = by_threshold.weights(by_threshold.problem.splits.judged), by_threshold.histogram
    rates, thresholds = at_or_above(weights) / weights.sum(), np.arange(100) / 100
    odds = float(by_threshold.problem.score_odds)
    cuts = thresholds if odds == 1 else corrected(thresholds, 1 / odds)
    positions, exchange = histogram.position(cuts), thresholds / (1 - thresholds)
    benefit = rates[1, positions] - rates[0, positions] * exchange
    inside = np.minimum(positions, len(histogram.lows) - 1)
    split = (histogram.lows[inside] < cuts) & (cuts <= histogram.highs[inside])
    bound = split * np.maximum(weights[1, inside], weights[0, inside] * exchange) / weights.sum()
    columns = (thresholds, benefit, rates[1, 0] - rates[0, 0] * exchange, bound)
    return [*(NetBenefit(*row) for row in np.array(columns).T.tolist()), NetBenefit(1.0, None, None, 0.0)]


def cost_curve(by_threshold: ThresholdCosts) -> list[CostCurvePoint]:
    """At each ratio of the two error costs, a threshold is tuned and judged as in the main result."""
    problem, splits = by_threshold.problem, by_threshold.problem.splits
    positions, shares = thinned(by_threshold.weights(splits.parts), _SEARCHED_CUTOFFS), np.arange(101) / 100
    turn = by_threshold.sides.negative_first
    flagged = at_or_above(np.add.reduceat(by_threshold.histogram.sums[0][:, turn], positions[:-1], axis=-1))

    def costs(parts: Parts, mix: Parts) -> Array:
        fp, tp = flagged[parts, :].sum(axis=0) * problem.population.factors(mix)[turn, None]
        return np.asarray(np.outer(shares, fp) + np.outer(1 - shares, tp[0] - tp))

    tuned = np.zeros(len(shares))
    for fit in sorted({splits.judge[part] for part in splits.judged}):
        best = len(positions) - 1 - costs(splits.fits[fit], splits.fits[fit])[:, ::-1].argmin(axis=1)
        judged = tuple(part for part in splits.judged if splits.judge[part] == fit)
        tuned += costs(judged, splits.judged)[np.arange(len(shares)), best]
    negatives, positives = by_threshold.weights(splits.judged).sum(axis=1)
    columns = np.array([tuned, shares * negatives, (1 - shares) * positives]) / (negatives + positives)
    return [CostCurvePoint(share, *row) for share, row in zip(shares.tolist(), columns.T.tolist(), strict=True)]


def stability(by_threshold: ThresholdCosts, design_effect: float) -> Stability:
    """Of a two-action tuned threshold. Each resample weighs the cases afresh, as the Bayesian bootstrap does."""
    problem, parts = by_threshold.problem, by_threshold.problem.splits.tuning
    search, base = by_threshold.search(parts, floors=False)
    [extra], [running], [best] = search.extra, search.running, by_threshold.cuts(parts, search)
    counted = np.append(by_threshold.weights(parts).sum(axis=0) > 0, True)
    near = np.flatnonzero(counted & (running - search.least <= 0.01 * abs(base + search.least) + search.tolerance))

    squares = by_threshold.sums(parts, slice(-1, None), power=2)[0].sum(axis=0) * design_effect
    # Only cuts that chance could make the cheapest need a place in the resamples.
    distance = np.abs(np.append(0, np.cumsum(squares)) - squares[:best].sum())
    reach = np.flatnonzero(running - search.least <= 5 * np.sqrt(distance) + search.tolerance)
    first, last = reach[0], reach[-1]
    starts = first + thinned(squares[None, first:last], _RESAMPLED_CUTOFFS) if first < last else np.array([first])
    [slack] = search.slack
    random, draws = np.random.default_rng(problem.seed), np.zeros((_RESAMPLES, len(starts)))
    if len(starts) > 1:
        gains, losses, variance = (np.add.reduceat(x[:last], starts[:-1]) for x in (extra - slack, -slack, squares))
        scale = variance / np.maximum(gains + losses, tolerances.TINY)
        for sign, total in ((1, gains), (-1, losses)):
            shape = np.maximum(total, 0) / np.maximum(scale, tolerances.TINY)
            draws[:, 1:] += sign * np.cumsum(random.gamma(shape, scale, (_RESAMPLES, len(scale))), axis=1)
    picks = np.sort(starts[len(starts) - 1 - draws[:, ::-1].argmin(axis=1)])
    usable = np.flatnonzero(counted)
    low, high = usable[np.searchsorted(usable, picks[[_RESAMPLES // 40, -1 - _RESAMPLES // 40]])]
    turn = -1 if by_threshold.score.lower_is_positive else 1
    return Stability(
        *(by_threshold.threshold(int(end)) for pair in ((low, high), near[[0, -1]]) for end in pair[::turn])
    )
