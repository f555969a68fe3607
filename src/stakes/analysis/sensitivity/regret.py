"""Finds each policy's worst regret over the stated ranges of the parameters.

    excess(policy, rival) = the most, over the ranges, of cost(policy) - cost(rival)
    worst regret(policy)  = the most, over the rivals, of excess(policy, rival)

Parameters that multiply or bound each other interact, and are tried in every combination. Any other only adds to
the costs, so it can be set to its worst value by itself:

    excess = the worst over those combinations + sum over the others of (the worst alone - the stated)
"""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from typing import Protocol

from stakes.analysis.costing.repricing import Repricer
from stakes.analysis.sensitivity.break_even import PolicyCosts
from stakes.core import expression
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, listing
from stakes.core.results import Influence, Retuned, Robustness

# The number of values tried for a parameter in which some cost is not linear.
_CURVED_POINTS = 5
_MOST_COMBINATIONS = 4096
# The rule is tuned again at the 16 corners of this many parameters.
_MOST_PARAMETERS_AT_CORNERS = 4


class Retuner(Protocol):
    """Tunes the recommended rule again for other costs. A comparison of counts has no such rule."""

    @property
    def tries(self) -> int:
        """The budget for a sensitivity search: how many times it may have the rule tuned again and judged."""

    @property
    def gain_now(self) -> float:
        """The share of the total cost that tuning the recommended rule again saves, even at the stated costs."""

    def under(self, settings: Sequence[Mapping[str, Fraction]]) -> list[Retuned]:
        """Return the recommended rule tuned again for each setting of the parameters, with its cost and regret."""

    def gains(self, tables: Sequence[CostTable]) -> list[float | None]:
        """Return the share of the total cost that tuning the recommended rule again saves under each cost table.

        It is None where the costs are undefined.
        """


def _values_to_try(repricer: Repricer) -> dict[str, list[Fraction]]:
    """Return the values to try for each parameter that has a range and that some cost uses.

    A cost that is linear in a parameter is worst at an end of its range, so the two ends are then enough.
    """
    values = {}
    for name, parameter in repricer.costs.parameters.items():
        if parameter.low is not None and parameter.high is not None and (degree := repricer.costs.degree(name)):
            steps = 1 if degree == 1 else _CURVED_POINTS - 1
            values[name] = [parameter.low + (parameter.high - parameter.low) * i / steps for i in range(steps + 1)]
    return values


@dataclass(frozen=True)
class _Scenarios:
    """Holds the policies' costs at each setting of the parameters that is tried, with their decisions fixed.

    A parameter that is not varied keeps its stated value.
    """

    stated: PolicyCosts
    alone: Mapping[str, Sequence[PolicyCosts]]  # by parameter, at each of its values
    interacting: Sequence[str]
    combinations: Sequence[PolicyCosts]  # at each combination of the interacting parameters' values

    def excess(self, policy: str, rival: str) -> Fraction:
        """Return the most that the policy can cost more than the rival, anywhere in the parameters' ranges."""

        def worst(scenarios: Sequence[PolicyCosts]) -> Fraction:
            """Return the most that the policy costs more than the rival in any of these scenarios."""
            return max(totals[policy] - totals[rival] for totals in scenarios)

        as_stated = worst([self.stated])
        additions = (worst(tried) - as_stated for name, tried in self.alone.items() if name not in self.interacting)
        return worst(self.combinations) + sum(additions)


def robustness(
    repricer: Repricer, shortlist: Container[str], recommended: str, reference: str | None, retuner: Retuner | None
) -> Robustness | None:
    """Return each policy's worst regret over the parameters' ranges, the safest policy, and which parameters matter.

    The rivals are the policies named in `shortlist` and, with a `retuner`, the rule tuned for each setting. It is None
    if no parameter has a range, or if the recommended policy's cost is unknown somewhere in one.
    """
    ranged = _values_to_try(repricer)
    if not ranged:
        return None
    stated = repricer.totals(repricer.costs)
    alone = {name: _totals_along(repricer, name, values) for name, values in ranged.items()}
    # A policy whose cost is unknown at any value takes no part.
    policies = [name for name in stated if all(name in totals for tried in alone.values() for totals in tried)]
    if recommended not in policies:
        return None
    rivals = [name for name in policies if name in shortlist]
    interacting = {name: values for name, values in ranged.items() if _interacts(repricer, name, list(ranged))}
    scenarios = _Scenarios(stated, alone, list(interacting), _totals_at_combinations(repricer, interacting))

    influences = []
    for name, values in ranged.items():
        reference_totals = _totals_along(repricer.reference, name, values) if repricer.reference else alone[name]
        influences.append(_influence(name, alone[name], reference_totals, rivals, recommended, reference))
    retuned = _retuned_rivals(retuner, ranged, influences) if retuner else []

    regret = _worst_regrets(repricer, scenarios, policies, rivals, retuned)
    safest = min(rivals, key=lambda name: (regret[name], name != recommended))
    baselines = [name for name in policies if repricer.entries[name].baseline]
    return Robustness(
        worst_regret=regret,
        safest=safest,
        loses_to=tuple(name for name in baselines if scenarios.excess(safest, name) > 0),
        influence=tuple(_most_influential_first(influences, retuned)),
        exact=all(len(values) == 2 for values in ranged.values()),
        retuned=tuple(retuned),
    )


def _totals_at(repricer: Repricer, setting: Mapping[str, Fraction]) -> PolicyCosts:
    """Return each policy's cost with some parameters set to these values."""
    return repricer.totals(repricer.costs.with_values(setting))


def _totals_along(repricer: Repricer, parameter: str, values: Sequence[Fraction]) -> list[PolicyCosts]:
    """Return the policies' costs at each of these values of one parameter."""
    return [_totals_at(repricer, {parameter: value}) for value in values]


def _combinations(values: Mapping[str, Sequence[Fraction]]) -> list[dict[str, Fraction]]:
    """Return every setting that takes one of its listed values for each parameter."""
    return [dict(zip(values, combination, strict=True)) for combination in product(*values.values())]


def _totals_at_combinations(repricer: Repricer, interacting: Mapping[str, Sequence[Fraction]]) -> list[PolicyCosts]:
    """Return the policies' costs at every combination of these parameters' values. Raise if there are too many."""
    if math.prod(map(len, interacting.values())) > _MOST_COMBINATIONS:
        raise StakesError(
            f"Too many ranges to combine: {listing(list(interacting))} multiply or bound each other, which makes more "
            f"than {_MOST_COMBINATIONS:,} combinations. Take low and high off the ones that matter least."
        )
    return [_totals_at(repricer, setting) for setting in _combinations(interacting)]


def _interacts(repricer: Repricer, name: str, ranged: Sequence[str]) -> bool:
    """Return whether a cost multiplies this parameter by a `ranged` one, even itself, or puts it in a function."""
    trees = (repricer.costs.stated(a, y) for a, y in repricer.costs.positions())
    return any(not expression.only_adds(tree, name, frozenset(ranged)) for tree in trees)


def _influence(
    parameter: str,
    tried: Sequence[PolicyCosts],
    reference_totals: Sequence[PolicyCosts],
    policies: Sequence[str],
    recommended: str,
    reference: str | None,
) -> Influence:
    """Return how far the recommended policy's saving swings along one parameter, and its worst regret there.

    `tried` has the policies' costs at each value, and `reference_totals` the reference's. Without another policy to
    save against, the swing is that of its own cost.
    """
    savings = []
    for totals, theirs in zip(tried, reference_totals, strict=True):
        reference_cost = Fraction(0) if reference == recommended else theirs.get(reference or "", Fraction(0))
        savings.append(reference_cost - totals[recommended])
    regret = max(totals[recommended] - min(totals[name] for name in policies) for totals in tried)
    return Influence(parameter, swing=float(max(savings) - min(savings)), worst_regret=float(regret))


def _most_influential_first(influences: Sequence[Influence], retuned: Sequence[Retuned]) -> list[Influence]:
    """Sort the parameters' influences by worst regret and then by swing, the largest first.

    A parameter's regret is first raised to that against any rule that was tuned again for a change in it alone.
    """
    weighed = []
    for influence in influences:
        regrets = [rival.regret for rival in retuned if list(rival.parameters) == [influence.parameter]]
        weighed.append(replace(influence, worst_regret=max([influence.worst_regret, *regrets])))
    return sorted(weighed, key=lambda influence: (-influence.worst_regret, -influence.swing))


def _retuned_rivals(
    retuner: Retuner, ranged: Mapping[str, Sequence[Fraction]], influences: Sequence[Influence]
) -> list[Retuned]:
    """Return the recommended rule tuned again at both ends of each parameter's range, one parameter at a time.

    It is also tuned at every combination of the ends of up to four parameters, those that matter most.
    """
    ends = {name: list(dict.fromkeys([values[0], values[-1]])) for name, values in ranged.items()}
    alone = [{name: end} for name in ends for end in ends[name]]
    if len(ends) <= _MOST_PARAMETERS_AT_CORNERS:  # They all matter most, so ends and corners can be judged together.
        return retuner.under([*alone, *(_combinations(ends) if len(ends) > 1 else ())])
    at_ends = retuner.under(alone)
    most_influential = {
        influence.parameter for influence in _most_influential_first(influences, at_ends)[:_MOST_PARAMETERS_AT_CORNERS]
    }
    return [*at_ends, *retuner.under(_combinations({name: ends[name] for name in ends if name in most_influential}))]


def _worst_regrets(
    repricer: Repricer,
    scenarios: _Scenarios,
    policies: Sequence[str],
    rivals: Sequence[str],
    retuned: Sequence[Retuned],
) -> dict[str, float]:
    """Return the most that each policy can cost more than a rival or a retuned rule, over the parameters' ranges."""
    regrets = {policy: max(0.0, float(max(scenarios.excess(policy, rival) for rival in rivals))) for policy in policies}
    for rival in retuned:
        totals = _totals_at(repricer, {name: Fraction(value) for name, value in rival.parameters.items()})
        for policy in policies:
            regrets[policy] = max(regrets[policy], float(totals[policy]) - rival.total_cost)
    return regrets
