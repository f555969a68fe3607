"""Which policy is recommended, and which its saving is measured against. `compare` and `evaluate` both ask here."""

from collections.abc import Sequence
from dataclasses import dataclass

from stakes.analysis.costing.pricing import cheapest
from stakes.core.results import PolicyResult


@dataclass(frozen=True)
class Recommendation:
    """The fields of `Findings` that have these names."""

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
    """The cheapest of those that are shortlisted. From counts, all are.

    Unless the choice `keeps_targets`, its baseline need not keep them either, or the saving would be what they cost.
    """
    costs = {policy.name: getattr(policy, ranked_by) for policy in policies}
    best = cheapest({policy.name: costs[policy.name] for policy in policies if policy.eligible}, tolerance)
    leaders = cheapest({policy.name: costs[policy.name] for policy in policies if policy.shortlisted}, tolerance)
    # Without any places, "always flag" comes to the same as "always pass", which is the truer name for it.
    baselines = sorted((x for x in policies if x.is_baseline), key=lambda x: x.workload.get(x.action or "") == 0)
    # Of equally cheap policies, keep today's, or else take one that needs no model.
    by_preference = (current, *(each.name for each in baselines), *leaders)
    recommended = next((name for name in by_preference if name in leaders), None)
    allowed = [each for each in baselines if each.eligible or each.is_set_to_keep] or baselines
    if not keeps_targets:
        allowed = [x for x in baselines if False not in (x.within_capacity, x.obeys_knock_outs)] or allowed
    cheapest_baseline = next(iter(cheapest({each.name: costs[each.name] for each in allowed})), None)
    return Recommendation(best, recommended, current or cheapest_baseline)
