"""The policies among which the recommendation is made: one rule for each model, and those that were not fitted here.

A model's rules cost nearly the same, so to take the cheapest on the judged cases would mostly be to pick by noise.
"""

import math
from collections.abc import Container, Sequence

from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.evaluation.targets import passes_targets
from stakes.analysis.fitting.methods.calibrated import Calibrated
from stakes.analysis.fitting.methods.segmented import Segmented
from stakes.analysis.fitting.methods.stated import Stated
from stakes.analysis.inference.variance import Uncertainty

# How far another rule must lead the calibrated one, which a true curve with a step in it lets happen.
STANDARD_ERRORS = 3


def shortlist(scoring: Scoring, uncertainty: Uncertainty, eligible: Container[str], current: str | None) -> list[int]:
    candidates = scoring.candidates
    allowed = [position for position in scoring.choices if candidates[position].name in eligible]
    own = [position for position in allowed if candidates[position].method and candidates[position].kind != Stated.name]
    keep_floors = [i for i in own if candidates[i].traits.keeps_floors and passes_targets(scoring, i)]
    by_model: dict[str | None, list[int]] = {}
    for position in keep_floors or own:
        by_model.setdefault(candidates[position].model, []).append(position)
    chosen = [_rule_of_model(scoring, uncertainty, rules) for rules in by_model.values()]
    return [i for i in allowed if i in chosen or i not in own or candidates[i].name == current]


def _rule_of_model(scoring: Scoring, uncertainty: Uncertainty, rules: Sequence[int]) -> int:
    def cost(position: int) -> float:
        return float(scoring.policies[position].total_cost or 0)

    segmented = next((position for position in rules if scoring.candidates[position].kind == Segmented.name), None)
    if segmented is not None and (others := [position for position in rules if position != segmented]):
        # A rule for each segment is more to run and to defend, so it must be seen to earn that.
        common = _rule_of_model(scoring, uncertainty, others)
        is_worth_it = cost(common) - cost(segmented) > uncertainty.spread(segmented, common).lower_margin()
        return segmented if is_worth_it else common

    calibrated = next((position for position in rules if scoring.candidates[position].kind == Calibrated.name), None)
    if calibrated is None:
        return min(rules, key=cost)

    def leads_clearly(position: int) -> bool:
        if (lead := cost(calibrated) - cost(position)) <= 0:
            return False
        # With few positives the variance misses the dear cases that are unseen, which the interval allows for.
        spread = uncertainty.spread(position, calibrated)
        return lead > max(STANDARD_ERRORS * math.sqrt(spread.variance), spread.lower_margin())

    return min(filter(leads_clearly, rules), key=cost, default=calibrated)
