"""Where a calibrated rule cuts the score. Under constant costs, each band of probability is a band of the score."""

import math
from fractions import Fraction

from stakes.analysis.costing.bayes_rule import probability_bands
from stakes.analysis.problem.problem import Problem
from stakes.core.rules import Bands, Calibrator, Probabilities

# A threshold is shortened as far as keeps its calibrated odds within this factor of the break-even odds.
_NEAR_ENOUGH = Fraction(1005, 1000)


def calibrated_bands(problem: Problem, probabilities: Probabilities) -> Bands | None:
    """None under per-case costs, or with more than two outcomes."""
    if not problem.sides or problem.costs.columns:
        return None
    [score], [calibrator] = probabilities.scores, probabilities.calibrators
    # Under a capacity the rule goes by expected gain, and these bands only show it.
    is_shown_only = problem.capacity is not None
    cuts: list[float] = []
    actions: list[int] = []
    for action, low, _ in probability_bands(problem.costs, problem.sides):
        cut = calibrator.lowest_score_with(low) if low else -math.inf
        if cut == -math.inf:
            cuts, actions = [], [action]
        elif cut < math.inf:
            cuts.append(max([cut if is_shown_only else _shortened(cut, calibrator, low), *cuts[-1:]]))
            actions.append(action)
    return Bands(score, tuple(cuts), tuple(actions), computed=is_shown_only)


def _shortened(cut: float, calibrator: Calibrator, probability: Fraction) -> float:
    """So that the threshold that is printed is the one that is judged and saved."""
    odds = probability / (1 - probability)
    ends = (odds / _NEAR_ENOUGH, odds * _NEAR_ENOUGH)
    scores = [calibrator.lowest_score_with(end / (1 + end)) for end in ends]
    # Past an end of the curve nothing is known, so the cut does not move that way.
    low, high = (score if math.isfinite(score) else cut for score in scores)
    roundings = (float(f"{cut:.{digits}g}") for digits in range(1, 17))
    return next((rounded for rounded in roundings if low <= rounded <= high), cut)
