"""The policies among which the recommendation is made: one rule for each model, and those that were not fitted here.

A model's rules cost nearly the same, so to take the cheapest on the judged cases would mostly be to pick by noise.
"""

import math
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

from stakes.analysis.evaluation.eligibility import Eligibility
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.fitting.methods.calibrated import Calibrated
from stakes.analysis.fitting.methods.constrained import Constrained
from stakes.analysis.fitting.methods.segmented import Segmented
from stakes.analysis.fitting.methods.stated import Stated
from stakes.analysis.inference.variance import Uncertainty
from stakes.core.records import record

# How far another rule must lead the calibrated one, which a true curve with a step in it lets happen.
STANDARD_ERRORS = 3


@record
class Shortlist:
    """Policies are given by their positions."""

    policies: list[int]
    of_models: list[int]  # the fitted rule that stands for each model, even where none may be recommended
    without_targets: Mapping[str, int]  # by model, the rule that would stand for it if there were no targets
    leader_without_targets: int  # the policy that would then be recommended


def shortlist(
    scoring: Scoring, uncertainty: Uncertainty, eligibility: Eligibility, current: str | None, by_eye: Container[int]
) -> Shortlist:
    """A rule that would be chosen without the targets stays, if it keeps them.

    A threshold that was picked `by_eye` has seen the cases that judge it, so it is no fair rival to the others.
    """
    candidates, targets = scoring.candidates, scoring.problem.constraints.targets
    by_model: dict[str, list[int]] = defaultdict(list)
    for position in eligibility.possible:
        if candidates[position].method and candidates[position].kind != Stated.name:
            by_model[str(candidates[position].model)].append(position)
    unfitted = [i for i in eligibility.possible if not any(i in rules for rules in (*by_model.values(), by_eye))]

    def is_free(position: int) -> bool:
        return candidates[position].kind != Constrained.name and not candidates[position].is_bound_by(targets)

    def cost(position: int) -> float:
        return float(getattr(scoring.policies[position], scoring.ranked_by))

    free_rules = {model: list(filter(is_free, rules)) for model, rules in by_model.items()}
    free = {model: _rule_of_model(scoring, uncertainty, rules) for model, rules in free_rules.items() if rules}
    of_models = []
    for model, rules in by_model.items():
        allowed = [position for position in rules if position in eligibility.eligible] or rules
        if free.get(model) in allowed and eligibility.targets.is_set_to_keep(free[model]):
            of_models.append(free[model])
        else:
            bound = [i for i in allowed if candidates[i].traits.keeps_targets and targets] or allowed
            is_only_segmented = [candidates[position].kind for position in bound] == [Segmented.name]
            of_models.append(_rule_of_model(scoring, uncertainty, allowed if is_only_segmented else bound))
    chosen = [position for position in of_models if position in eligibility.eligible]
    leader = min([*filter(is_free, unfitted), *free.values()] or unfitted, key=cost)
    if leader in eligibility.eligible and leader in (*unfitted, *chosen):
        # A rule that the targets changed can beat it only by luck.
        chosen = [position for position in chosen if position in free.values() or cost(position) >= cost(leader)]
    listed = [i for i in eligibility.eligible if i in chosen or i in unfitted or candidates[i].name == current]
    return Shortlist(listed, of_models, free, leader)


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
