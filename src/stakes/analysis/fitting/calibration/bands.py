"""Where a calibrated rule cuts the score. Under constant costs, each band of probability is a band of the score."""

import math
from fractions import Fraction

from stakes.analysis.costing.bayes_rule import probability_bands
from stakes.analysis.fitting.short_cuts import ScoreGrid
from stakes.analysis.problem.problem import Problem
from stakes.core.capacity import needs_expected_costs
from stakes.core.rules import Bands, Calibrator, Probabilities

# A threshold is shortened as far as keeps its calibrated odds within this factor of the break-even odds.
_NEAR_ENOUGH = Fraction(1005, 1000)


def calibrated_bands(problem: Problem, probabilities: Probabilities, grid: ScoreGrid | None) -> Bands | None:
    """None under per-case costs, or with more than two outcomes."""
    if not problem.sides or problem.costs.columns or grid is None:
        return None
    [score], [calibrator] = probabilities.scores, probabilities.calibrators
    # Bands that only show a rule of least expected cost must cut just where it does.
    is_exact = needs_expected_costs(problem.capacity)
    cuts: list[float] = []
    actions: list[int] = []
    for action, low, _ in probability_bands(problem.costs, problem.sides):
        cut = calibrator.lowest_score_with(low) if low else -math.inf
        if cut == -math.inf:
            cuts, actions = [], [action]
        elif cut < math.inf:
            cut = cut if is_exact else grid.near(cut, *_near_enough(cut, calibrator, low))
            if cuts and cut <= cuts[-1]:  # No score is left for the band below.
                actions[-1] = action
            else:
                cuts.append(cut)
                actions.append(action)
    return Bands(score, tuple(cuts), tuple(actions))


def _near_enough(cut: float, calibrator: Calibrator, probability: Fraction) -> tuple[float, float]:
    """The lowest and the highest score that the cut may move to."""
    odds = probability / (1 - probability)
    ends = (odds / _NEAR_ENOUGH, odds * _NEAR_ENOUGH)
    scores = [calibrator.lowest_score_with(end / (1 + end)) for end in ends]
    # Past an end of the curve nothing is known, so the cut does not move that way.
    low, high = (score if math.isfinite(score) else cut for score in scores)
    return low, high
