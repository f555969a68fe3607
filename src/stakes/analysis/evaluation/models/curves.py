"""Works out the curves over all thresholds of one score that need no costs: ROC, decision curve and cost curve.

Each is of the judged rows. TP, FP and FN are weights, in the population's mix, and n is the weight of all the cases.
"""

from fractions import Fraction

import numpy as np

from stakes.analysis.fitting.calibration.calibration import Calibration
from stakes.analysis.fitting.calibration.reliability import with_odds_times
from stakes.analysis.fitting.search import highest_of_cheapest_by_row
from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.inference.confusions import CutsByRows, at_cuts, weights_at
from stakes.analysis.inference.rates import CELLS, Confusion, mean_interval
from stakes.analysis.problem.splits import Parts, Splits
from stakes.analysis.tallies.histogram import at_or_above, thinned
from stakes.backends.table import Array
from stakes.core.results import CostCurvePoint, NetBenefit

_ROC_POINTS = 150
# The decision curve and the cost curve go from 0 to 1 in this many steps.
_STEPS = 100
_THRESHOLDS, _FP_SHARES = np.arange(_STEPS) / _STEPS, np.arange(_STEPS + 1) / _STEPS
_CUTS_TRIED_FOR_COST_CURVE = 2000
# Interventions avoided are stated for this many cases.
_PER_CASES = 100


def roc_cuts(by_threshold: ThresholdCosts) -> Array:
    """Return the rising positions among the score's bins at which the ROC curve has its points."""
    return thinned(by_threshold.weights(by_threshold.problem.splits.judged), _ROC_POINTS)


def roc(by_threshold: ThresholdCosts, positions: Array | None = None) -> list[tuple[float, float]]:
    """Return the ROC curve as (false positive rate, sensitivity) points, from flagging nobody to flagging everybody.

    They are at these rising `positions` among the bins, or else at `roc_cuts`.
    """
    weights = by_threshold.weights(by_threshold.problem.splits.judged)  # (2, bins)
    flagged = at_or_above(weights)[:, roc_cuts(by_threshold) if positions is None else positions]  # (2, points)
    rates = flagged / weights.sum(axis=1, keepdims=True)
    false_positive_rates, sensitivities = rates[:, ::-1].tolist()
    return list(zip(false_positive_rates, sensitivities, strict=True))


def _judged_by_fit(splits: Splits) -> dict[Parts, Parts]:
    """Return the rows that tune the rule for each set of judged rows, such as the other folds for each fold."""
    fits = sorted({splits.judge[part] for part in splits.judged})
    return {tuple(part for part in splits.judged if splits.judge[part] == fit): splits.fits[fit] for fit in fits}


def _lowest_scores(by_threshold: ThresholdCosts, calibration: Calibration) -> dict[Parts, Array]:
    """Return, for each set of judged rows, the lowest score that reaches each threshold probability.

    A score that is no probability goes through the calibration that was fitted to that set's tuning rows.
    """
    problem = by_threshold.problem
    if problem.totals.are_probabilities([by_threshold.score]):
        # A threshold is a probability in the population, and the histogram is of the scores as they came.
        odds = float(problem.score_odds)
        return {problem.splits.judged: _THRESHOLDS if odds == 1 else with_odds_times(_THRESHOLDS, 1 / odds)}
    scores, thresholds = {}, [Fraction(step, _STEPS) for step in range(1, _STEPS)]
    for rows, tuning in _judged_by_fit(problem.splits).items():
        [calibrator] = calibration.of(tuning).calibrators
        scores[rows] = np.maximum.accumulate([-np.inf, *map(calibrator.lowest_score_with, thresholds)])
    return scores


def decision_cuts(by_threshold: ThresholdCosts, calibration: Calibration) -> CutsByRows:
    """Return the positions among the score's bins at which the decision curve cuts, for each threshold below 1."""
    return {rows: by_threshold.histogram.position(x) for rows, x in _lowest_scores(by_threshold, calibration).items()}


def decision_curve(by_threshold: ThresholdCosts, calibration: Calibration) -> list[NetBenefit]:
    """Return the net benefit of flagging from each probability t, in true positives per case (Vickers and Elkin, 2006).

    The `calibration` is used only if the score is no probability.
    """
    histogram, cuts, past_straddlers = by_threshold.histogram, {}, {}
    for rows, scores in _lowest_scores(by_threshold, calibration).items():
        cuts[rows] = histogram.position(scores)
        bins = np.minimum(cuts[rows], len(histogram.lows) - 1)
        past_straddlers[rows] = cuts[rows] + ((histogram.lows[bins] < scores) & (scores <= histogram.highs[bins]))
    tables = at_cuts(by_threshold, cuts)

    # A bin that straddles a cut is flagged whole. At worst, all its positives or all its negatives should not be.
    straddles = np.any([past_straddlers[rows] > cuts[rows] for rows in cuts], axis=0)
    weights = np.array([table.weights for table in tables])
    positives, _, negatives, _ = np.abs(weights - weights_at(by_threshold, past_straddlers)).T / weights[0].sum()
    bounds = straddles * np.maximum(positives, negatives * _THRESHOLDS / (1 - _THRESHOLDS))

    points = map(_net_benefit, _THRESHOLDS.tolist(), tables, bounds.tolist())
    return [*points, NetBenefit(1.0, net_benefit=None, treat_all=None, bound=0.0)]


def _net_benefit(threshold: float, table: Confusion, bound: float) -> NetBenefit:
    """Return the point of the decision curve for one threshold t, with its intervals widened by the `bound`.

    net benefit = (TP - h FP) / n,  and interventions avoided = 100 (TN - FN / h) / n,  where h = t / (1 - t)
    """
    (tp, fn, fp, tn), cases, harm = table.weights, table.size(CELLS), threshold / (1 - threshold)
    low, high = mean_interval(table, (1, 0, -harm, 0))
    treat_all = (tp + fn - harm * (fp + tn)) / cases
    point = (threshold, (tp - harm * fp) / cases, treat_all, bound, low - bound, high + bound)
    if not harm:
        return NetBenefit(*point)
    low, high = mean_interval(table, (0, -1 / harm, 0, 1))
    avoided = ((tn - fn / harm) / cases, low - bound / harm, high + bound / harm)
    return NetBenefit(*point, *(_PER_CASES * each for each in avoided))


def cheapest_cuts(by_threshold: ThresholdCosts) -> CutsByRows:
    """Return the positions among the score's bins at which the cost curve cuts, each tuned on the tuning rows."""
    problem, negative_first = by_threshold.problem, by_threshold.sides.negative_first
    positions = thinned(by_threshold.weights(problem.splits.parts), _CUTS_TRIED_FOR_COST_CURVE)
    weights = by_threshold.histogram.sums[0][:, negative_first]  # (parts, 2, bins), in the file's mix
    flagged = at_or_above(np.add.reduceat(weights, positions[:-1], axis=-1))  # (parts, 2, cuts)
    cuts = {}
    for rows, tuning in _judged_by_fit(problem.splits).items():
        fp, tp = flagged[tuning, :].sum(axis=0) * problem.population.factors(tuning)[negative_first, None]
        costs = np.outer(_FP_SHARES, fp) + np.outer(1 - _FP_SHARES, tp[0] - tp)
        cuts[rows] = positions[highest_of_cheapest_by_row(costs)]
    return cuts


def cost_curve(by_threshold: ThresholdCosts) -> list[CostCurvePoint]:
    """Return the cost per case, (r FP + (1 - r) FN) / n, for r from 0 to 1 in steps of 0.01.

    So r is a false positive's share of the two error costs. For each r, a threshold is tuned on the tuning rows and
    priced on the judged ones. Each point also has the costs of flagging everybody and nobody.
    """
    _, fn, fp, _ = weights_at(by_threshold, cheapest_cuts(by_threshold)).T
    negatives, positives = by_threshold.weights(by_threshold.problem.splits.judged).sum(axis=1)
    tuned = _FP_SHARES * fp + (1 - _FP_SHARES) * fn
    costs = np.array([tuned, _FP_SHARES * negatives, (1 - _FP_SHARES) * positives]) / (negatives + positives)
    return [CostCurvePoint(*point) for point in np.array([_FP_SHARES, *costs]).T.tolist()]
