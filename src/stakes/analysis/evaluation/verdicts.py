"""Intervals on costs and savings, and whether the best policy's lead is established."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stakes.analysis.costing import pricing
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.inference.variance import Uncertainty
from stakes.core.costs import CostTable
from stakes.core.numbers import amount, percent
from stakes.core.results import Caveat, Difference, PolicyResult

# The normal quantile for an 80% chance of a verdict.
_POWER = 0.8416212335729143
_FEW_CLUSTERS = 30


def with_intervals(
    policies: Sequence[PolicyResult], costs: CostTable, uncertainty: Uncertainty, references: Sequence[int]
) -> list[PolicyResult]:
    """Each policy with its interval, and its savings against those at the positions `references`."""
    for_costs, for_differences = uncertainty.quantiles
    results = []
    for position, policy in enumerate(policies):
        savings = tuple(
            pricing.saving(policy, policies[other], uncertainty.spread(position, other).margins(for_differences))
            for other in references
            if other != position
        )
        spread = None if policy.is_hindsight else uncertainty.spread(position)
        results.append(pricing.with_interval(replace(policy, savings=savings), costs, spread, for_costs))
    return results


def differences(scoring: Scoring, uncertainty: Uncertainty, best: int) -> list[Difference]:
    """With a volume, the verdict is on the projection, over which fixed costs are spread."""
    leads, z, winner = [], uncertainty.quantiles[1], scoring.policies[best]
    for other in uncertainty.rivals:
        if other == best:
            continue
        rival, spread = scoring.policies[other], uncertainty.spread(best, other)
        total = (rival.total_cost or 0) - (winner.total_cost or 0)
        down, up = spread.margins(z)
        lead = float(total)
        if scoring.volume:
            lead = float(((rival.projected_cost or 0) - (winner.projected_cost or 0)) * scoring.cases / scoring.volume)
        needed = None
        if 0 < lead <= down:
            # The margin shrinks against the lead with the root of the cases.
            times = ((down + _POWER * math.sqrt(spread.variance)) / lead) ** 2
            needed = _two_digits(float(uncertainty.moments.cases.sum()) * times)
        same = uncertainty.same_decisions(best, other)
        leads.append(Difference(winner.name, rival.name, total, total - down, total + up, lead > down, same, needed))
    return leads


def _two_digits(cases: float) -> int:
    unit: int = 10 ** max(0, math.floor(math.log10(cases)) - 1)
    return math.ceil(cases / unit) * unit


def sampling_caveats(scoring: Scoring, uncertainty: Uncertainty, best: int, reference: int) -> Iterator[Caveat]:
    problem = scoring.problem
    saving = abs(float((scoring.policies[reference].total_cost or 0) - (scoring.policies[best].total_cost or 0)))
    if (problem.costs.columns or problem.weight_column) and saving:
        largest, spread = uncertainty.largest_case(best, reference), uncertainty.spread(best, reference)
        if largest >= 0.1 * saving and largest**2 >= 0.1 * spread.variance:
            yield Caveat(
                "few-large-amounts",
                f"A few large amounts carry the result: one case alone moves the saving by about {amount(largest)}, "
                f"{percent(largest / saving)} of it.",
            )
    if uncertainty.clusters is not None and uncertainty.clusters < _FEW_CLUSTERS:
        yield Caveat("few-clusters", f"The intervals rest on only {uncertainty.clusters} clusters.")
