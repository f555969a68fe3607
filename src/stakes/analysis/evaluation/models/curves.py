"""Works out the curves over all thresholds of one score that need no costs: ROC, decision curve and cost curve.

Each is of the judged rows. TP, FP and FN are weights, in the population's mix, and n is the weight of all the cases.
"""

import numpy as np

from stakes.analysis.fitting.calibration.reliability import with_odds_times
from stakes.analysis.fitting.search import highest_of_cheapest_by_row
from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import at_or_above, thinned
from stakes.backends.table import Array
from stakes.core.results import CostCurvePoint, NetBenefit

_ROC_POINTS = 150
# The decision curve and the cost curve go from 0 to 1 in this many steps.
_STEPS = 100
_CUTS_TRIED_FOR_COST_CURVE = 2000


def roc(by_threshold: ThresholdCosts) -> list[tuple[float, float]]:
    """Return the ROC curve as (false positive rate, sensitivity) points, from flagging nobody to flagging everybody."""
    weights = by_threshold.weights(by_threshold.problem.splits.judged)  # (2, bins)
    flagged = at_or_above(weights)[:, thinned(weights, _ROC_POINTS)]  # (2, points)
    rates = flagged / weights.sum(axis=1, keepdims=True)
    false_positive_rates, sensitivities = rates[:, ::-1].tolist()
    return list(zip(false_positive_rates, sensitivities, strict=True))


def decision_curve(by_threshold: ThresholdCosts) -> list[NetBenefit]:
    """Return the net benefit of flagging from each probability t, in true positives per case (Vickers and Elkin, 2006).

    net benefit = TP / n - (FP / n) t / (1 - t)
    """
    problem, histogram = by_threshold.problem, by_threshold.histogram
    weights = by_threshold.weights(problem.splits.judged)  # (2, bins)
    cases = weights.sum()
    fp_per_case, tp_per_case = at_or_above(weights) / cases  # (positions,) each

    thresholds = np.arange(_STEPS) / _STEPS
    harm_of_fp = thresholds / (1 - thresholds)
    # A threshold is a probability in the population, and the histogram is of the scores as they came.
    odds = float(problem.score_odds)
    cuts = thresholds if odds == 1 else with_odds_times(thresholds, 1 / odds)
    positions = histogram.position(cuts)
    net_benefit = tp_per_case[positions] - fp_per_case[positions] * harm_of_fp
    treat_all = tp_per_case[0] - fp_per_case[0] * harm_of_fp

    # A bin that straddles a cut is flagged whole. At worst, all its positives or all its negatives should not be.
    bins = np.minimum(positions, len(histogram.lows) - 1)
    straddles = (histogram.lows[bins] < cuts) & (cuts <= histogram.highs[bins])
    negatives_in_bin, positives_in_bin = weights[:, bins]
    bound = straddles * np.maximum(positives_in_bin, negatives_in_bin * harm_of_fp) / cases

    points = np.array([thresholds, net_benefit, treat_all, bound]).T.tolist()
    return [*(NetBenefit(*point) for point in points), NetBenefit(1.0, net_benefit=None, treat_all=None, bound=0.0)]


def cost_curve(by_threshold: ThresholdCosts) -> list[CostCurvePoint]:
    """Return the cost per case, (r FP + (1 - r) FN) / n, for r from 0 to 1 in steps of 0.01.

    So r is a false positive's share of the two error costs. For each r, a threshold is tuned on the tuning rows and
    priced on the judged ones. Each point also has the costs of flagging everybody and nobody.
    """
    problem, splits = by_threshold.problem, by_threshold.problem.splits
    negative_first = by_threshold.sides.negative_first
    fp_shares = np.arange(_STEPS + 1) / _STEPS
    positions = thinned(by_threshold.weights(splits.parts), _CUTS_TRIED_FOR_COST_CURVE)
    weights = by_threshold.histogram.sums[0][:, negative_first]  # (parts, 2, bins), in the file's mix
    flagged = at_or_above(np.add.reduceat(weights, positions[:-1], axis=-1))  # (parts, 2, cuts)

    def costs(parts: Parts, mix_of: Parts) -> Array:
        """Return r FP + (1 - r) FN on these folds or sides of a split, with shape (values of r, thresholds).

        The outcomes are weighted by the factors that bring the rows `mix_of` to the population's prevalence.
        """
        fp, tp = flagged[parts, :].sum(axis=0) * problem.population.factors(mix_of)[negative_first, None]
        fn = tp[0] - tp
        return np.asarray(np.outer(fp_shares, fp) + np.outer(1 - fp_shares, fn))

    tuned = np.zeros(len(fp_shares))
    for fit in sorted({splits.judge[part] for part in splits.judged}):
        tuning_parts = splits.fits[fit]
        judged_parts = tuple(part for part in splits.judged if splits.judge[part] == fit)
        best_cuts = highest_of_cheapest_by_row(costs(tuning_parts, mix_of=tuning_parts))  # (shares,)
        tuned += costs(judged_parts, mix_of=splits.judged)[np.arange(len(fp_shares)), best_cuts]

    negatives, positives = by_threshold.weights(splits.judged).sum(axis=1)
    cases = negatives + positives
    always_flag = fp_shares * negatives
    always_pass = (1 - fp_shares) * positives
    points = np.array([fp_shares, tuned / cases, always_flag / cases, always_pass / cases]).T.tolist()
    return [CostCurvePoint(*point) for point in points]
