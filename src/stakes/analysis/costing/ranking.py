"""Picks the recommended policy, and the one that its saving is measured against, from the priced policies.

`compare` and `evaluate` share this last step, so it imports no numeric library. `evaluate` first narrows the choice in
`evaluation/recommendation.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from stakes.analysis.costing.pricing import cheapest
from stakes.core.results import PolicyResult


@dataclass(frozen=True)
class Recommendation:
    """Holds the names of the policies that a comparison singles out. All are empty or None if no cost is known.

    Attributes:
        best: The eligible policies that tie for cheapest.
        recommended: The cheapest on the shortlist.
        reference: What savings are against: today's policy, or else the cheapest baseline.
    """

    best: tuple[str, ...]
    recommended: str | None
    reference: str | None


def recommend(
    policies: Sequence[PolicyResult],
    ranked_by: str,
    current: str | None = None,
    tolerance: float = 0.0,
    *,
    keeps_targets: bool = True,
) -> Recommendation:
    """Recommend the cheapest of the shortlisted policies, and pick the one that its saving is against.

    Args:
        policies: The priced policies. From counts, all are eligible and shortlisted.
        ranked_by: The name of the field that holds the cost to compare.
        current: The name of today's policy, which wins a tie and is the reference.
        tolerance: The relative difference within which costs tie.
        keeps_targets: Whether the recommendation is held to the targets. If not, neither is its baseline, or the saving
            would include what they cost.
    """
    costs = {policy.name: getattr(policy, ranked_by) for policy in policies}
    best = cheapest({policy.name: costs[policy.name] for policy in policies if policy.eligible}, tolerance)
    leaders = cheapest({policy.name: costs[policy.name] for policy in policies if policy.shortlisted}, tolerance)
    # With no capacity at all, "always flag" does the same as "always pass". The one that takes its own action is first.
    baselines = sorted((x for x in policies if x.is_baseline), key=lambda x: x.workload.get(x.action or "") == 0)
    # Of equally cheap policies, keep today's, or else take one that needs no model.
    by_preference = (current, *(each.name for each in baselines), *leaders)
    recommended = next((name for name in by_preference if name in leaders), None)
    allowed = [each for each in baselines if each.eligible or each.is_set_to_keep] or baselines
    if not keeps_targets:
        allowed = [x for x in baselines if False not in (x.within_capacity, x.obeys_knock_outs)] or allowed
    cheapest_baseline = next(iter(cheapest({each.name: costs[each.name] for each in allowed})), None)
    return Recommendation(best, recommended, current or cheapest_baseline)
