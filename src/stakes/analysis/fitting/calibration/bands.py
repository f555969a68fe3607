"""This module writes a calibrated rule as thresholds on the raw score.

Under constant costs, each band of probability is a band of the score.
"""

import math
from fractions import Fraction
from itertools import accumulate

from stakes.analysis.costing.bayes_rule import probability_bands
from stakes.analysis.fitting.rounding import ScoreGrid
from stakes.analysis.problem.problem import Problem
from stakes.core.rules import UNREACHED, Bands, Calibrator, Probabilities, SegmentBands
from stakes.core.truth import ByLabel

# A threshold is shortened as far as keeps its calibrated odds within this factor of the break-even odds.
_NEAR_ENOUGH = Fraction(1005, 1000)


def calibrated_bands(problem: Problem, probabilities: Probabilities, grid: ScoreGrid | None) -> Bands | None:
    """Return the rule of least expected cost as thresholds on the raw score, rounded to few digits by `grid`.

    It is None under per-case costs, or with more than two outcomes.
    """
    if not problem.sides or problem.costs.columns or grid is None:
        return None
    [score], [calibrator] = probabilities.scores, probabilities.calibrators
    cuts: list[float] = []
    actions: list[int] = []
    for action, low, _ in probability_bands(problem.costs, problem.sides):
        cut = _threshold_for(calibrator, grid, low)
        if cut == -math.inf:
            cuts, actions = [], [action]
        elif cuts and cut <= cuts[-1]:  # No score is left for the band below.
            actions[-1] = action
        elif cut < math.inf:
            cuts.append(cut)
            actions.append(action)
    return Bands(score, tuple(cuts), tuple(actions))


def segment_bands(problem: Problem, probabilities: Probabilities, grid: ScoreGrid | None) -> SegmentBands | None:
    """Return the rule of least expected cost as thresholds for each segment, where the odds differ by segment.

    It is None under per-case costs, with more than two outcomes, without segment odds, or if one action is always best.
    """
    if not problem.sides or problem.costs.columns or grid is None or (odds := probabilities.segment_odds) is None:
        return None
    [score], [calibrator] = probabilities.scores, probabilities.calibrators
    actions, lows, _ = zip(*probability_bands(problem.costs, problem.sides), strict=True)

    def cuts_at(factor: float) -> list[float]:
        """Return the rising thresholds of a segment whose odds are `factor` times the common ones."""
        common = (low / (low + (1 - low) * Fraction(factor)) for low in lows[1:])
        cuts = (min(max(_threshold_for(calibrator, grid, low), -UNREACHED), UNREACHED) for low in common)
        return list(accumulate(cuts, max))

    by_cut = zip(*map(cuts_at, (odds.otherwise, *odds.values)), strict=True)
    cuts = tuple(ByLabel(odds.column, odds.labels, tuple(own), common) for common, *own in by_cut)
    return SegmentBands(score, cuts, actions) if cuts else None


def _threshold_for(calibrator: Calibrator, grid: ScoreGrid, probability: Fraction) -> float:
    """Return the lowest score that is calibrated to at least this probability, rounded to few digits.

    It is minus infinity if every score has that probability, and infinity if none has.
    """
    cut = calibrator.lowest_score_with(probability) if probability else -math.inf
    if math.isinf(cut):
        return cut
    odds = probability / (1 - probability)
    ends = (calibrator.lowest_score_with(end / (1 + end)) for end in (odds / _NEAR_ENOUGH, odds * _NEAR_ENOUGH))
    # Past an end of the curve nothing is known, so the cut does not move that way.
    return grid.near(cut, *(end if math.isfinite(end) else cut for end in ends))
