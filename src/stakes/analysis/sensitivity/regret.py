"""Each policy's worst showing over the stated ranges of the parameters."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import product

from stakes.analysis.costing.repricing import Repricer
from stakes.analysis.sensitivity.break_even import PolicyCosts
from stakes.analysis.sensitivity.retuner import Retuner
from stakes.core import expression
from stakes.core.errors import StakesError, listing
from stakes.core.results import Influence, Retuned, Robustness

_CURVED_POINTS = 5
_MOST_COMBINATIONS = 4096
# The rule is tuned again at the 16 corners of this many parameters.
_CORNERED = 4


def ranged_parameters(repricer: Repricer) -> dict[str, list[Fraction]]:
    """The values to try. A cost that is straight in a parameter is worst at an end of its range."""
    values = {}
    for name, parameter in repricer.costs.parameters.items():
        if parameter.low is not None and parameter.high is not None and (degree := repricer.costs.degree(name)):
            steps = 1 if degree == 1 else _CURVED_POINTS - 1
            values[name] = [parameter.low + (parameter.high - parameter.low) * i / steps for i in range(steps + 1)]
    return values


def robustness(
    repricer: Repricer, recommended: str, reference: str | None, retuner: Retuner | None
) -> Robustness | None:
    """A rule tuned for one setting of the parameters is a rival at that setting."""
    ranged = ranged_parameters(repricer)
    if not ranged:
        return None
    costs, stated = repricer.costs, repricer.totals(repricer.costs)
    alone = {name: [repricer.totals(costs.with_values({name: x})) for x in values] for name, values in ranged.items()}
    names = [name for name in stated if all(name in totals for tried in alone.values() for totals in tried)]
    if recommended not in names:
        return None
    # A parameter that only ever adds to the others can be set to its worst end by itself.
    tangled = [name for name in ranged if _is_tangled(repricer, name, list(ranged))]
    if math.prod(len(ranged[name]) for name in tangled) > _MOST_COMBINATIONS:
        raise StakesError(
            f"Too many ranges to combine: {listing(tangled)} multiply or bound each other, which makes more than "
            f"{_MOST_COMBINATIONS:,} combinations. Take low and high off the ones that matter least."
        )
    corners = [
        repricer.totals(costs.with_values(dict(zip(tangled, values, strict=True))))
        for values in product(*(ranged[name] for name in tangled))
    ]

    def worst_excess(policy: str, rival: str) -> Fraction:
        def worst(scenarios: Sequence[PolicyCosts]) -> Fraction:
            return max(totals[policy] - totals[rival] for totals in scenarios)

        return worst(corners) + sum(worst(alone[name]) - worst([stated]) for name in ranged if name not in tangled)

    def yardstick(parameter: str) -> list[Fraction]:
        """The reference's cost at each value; nothing if the recommended policy is the reference."""
        tried = alone[parameter]
        if repricer.reference:
            tried = [repricer.reference.totals(costs.with_values({parameter: x})) for x in ranged[parameter]]
        return [totals.get(reference or "", Fraction(0)) * (reference != recommended) for totals in tried]

    def weigh(retuned: Sequence[Retuned]) -> list[Influence]:
        found = (_influence(name, tried, names, recommended, yardstick(name), retuned) for name, tried in alone.items())
        return sorted(found, key=lambda each: (-each.worst_regret, -each.swing))

    regret = {policy: float(max(worst_excess(policy, rival) for rival in names)) for policy in names}
    retuned: list[Retuned] = []
    if retuner:
        ends = {name: list(dict.fromkeys([values[0], values[-1]])) for name, values in ranged.items()}
        retuned = retuner.under([{name: end} for name in ends for end in ends[name]])
        weightiest = {each.parameter for each in weigh(retuned)[:_CORNERED]}
        if len(cornered := [name for name in ends if name in weightiest]) > 1:
            retuned += retuner.under(
                [dict(zip(cornered, x, strict=True)) for x in product(*(ends[name] for name in cornered))]
            )
    for rival in retuned:
        totals = repricer.totals(costs.with_values({name: Fraction(x) for name, x in rival.parameters.items()}))
        regret = {policy: max(worst, float(totals[policy]) - rival.total_cost) for policy, worst in regret.items()}
    safest = min(names, key=lambda name: (regret[name], name != recommended))
    return Robustness(
        worst_regret=regret,
        safest=safest,
        loses_to=tuple(name for name in names if repricer.entries[name].baseline and worst_excess(safest, name) > 0),
        influence=tuple(weigh(retuned)),
        exact=all(len(values) == 2 for values in ranged.values()),
        retuned=tuple(retuned),
    )


def _is_tangled(repricer: Repricer, name: str, ranged: Sequence[str]) -> bool:
    trees = (repricer.costs.stated(a, y) for a, y in repricer.costs.positions())
    return any(not expression.only_adds(tree, name, frozenset(ranged)) for tree in trees)


def _influence(
    parameter: str,
    tried: Sequence[PolicyCosts],
    names: Sequence[str],
    recommended: str,
    yardstick: Sequence[Fraction],
    retuned: Sequence[Retuned],
) -> Influence:
    savings = [other - totals[recommended] for other, totals in zip(yardstick, tried, strict=True)]
    regret = max(totals[recommended] - min(totals[name] for name in names) for totals in tried)
    own = [each.regret for each in retuned if list(each.parameters) == [parameter]]
    return Influence(parameter, float(max(savings) - min(savings)), max([float(regret), *own]))
