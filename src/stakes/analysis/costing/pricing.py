"""This module prices a policy from its sums: count times cost for each cell, and the metrics that follow."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from fractions import Fraction
from typing import TYPE_CHECKING

from stakes.core.costs import CostTable, Sides
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Monomial
from stakes.core.labels import find_label, name_key
from stakes.core.numbers import Number, known_sum, ratio
from stakes.core.results import Caveat, Cell, Metrics, PolicyResult, Saving
from stakes.core.results.policies import Charge, total_of

if TYPE_CHECKING:
    from stakes.analysis.problem.problem import Model

# Sums of each per-case term, by action, outcome and term. The first term is 1, so its sum is the count.
Sums = Sequence[Sequence[Sequence[Fraction | None]]]


def cell_cost(
    cell: Mapping[Monomial, Fraction], sums: Sequence[Fraction | None], cost_terms: Sequence[Monomial]
) -> Fraction | None:
    """Return the total cost of the cases with one action and outcome: each coefficient times its cost term's sum.

    For the `cell` `5 + 2 * amount`, that is 5 times their count plus 2 times their total amount. `sums` is in the order
    of `cost_terms`. It is None if a sum is unknown, unless that sum costs nothing.
    """
    total = Fraction(0)
    for term, coefficient in cell.items():
        size = sums[cost_terms.index(term)]
        if coefficient and size is None:
            return None
        if coefficient and size:
            total += coefficient * size
    return total


def cells(costs: CostTable, sums: Sums) -> tuple[Cell, ...]:
    """Return the count, the unit cost and the total cost of each action and outcome."""
    return tuple(
        Cell(
            costs.actions[a],
            costs.outcomes[y],
            sums[a][y][0],
            costs.unit_cost(a, y),
            cell_cost(costs.expanded[a][y], sums[a][y], costs.cost_terms),
        )
        for a, y in costs.positions()
    )


def workload(costs: CostTable, sums: Sums) -> dict[str, Number | None]:
    """Return the number of cases that get each action, by its name. An unknown number is None."""
    return {action: known_sum(*(cell[0] for cell in row)) for action, row in zip(costs.actions, sums, strict=True)}


def metrics(costs: CostTable, sums: Sums, sides: Sides | None, cases: Number | None, auc: Number | None) -> Metrics:
    """Return the confusion counts, and the accuracy, sensitivity and other rates that follow from a policy's sums.

    Without `sides`, as with more than two outcomes, there are only the accuracy and the AUC.
    """
    if sides is None:
        named = [find_label(outcome, costs.actions) for outcome in costs.outcomes]
        right = known_sum(*(None if action is None else sums[action][y][0] for y, action in enumerate(named)))
        return Metrics(accuracy=ratio(right, cases), auc=auc)
    mildest, *others = sides.order
    fn, tn = sums[mildest][sides.positive][0], sums[mildest][sides.negative][0]
    tp, fp = (known_sum(*(sums[action][y][0] for action in others)) for y in (sides.positive, sides.negative))
    errors = ratio(known_sum(fp, fn), cases)
    return Metrics(
        tp=tp,
        fn=fn,
        fp=fp,
        tn=tn,
        accuracy=None if errors is None else 1 - errors,
        sensitivity=ratio(tp, known_sum(tp, fn)),
        specificity=ratio(tn, known_sum(tn, fp)),
        precision=ratio(tp, known_sum(tp, fp)),
        flag_rate=ratio(known_sum(tp, fp), cases),
        auc=auc,
        npv=ratio(tn, known_sum(tn, fn)),
    )


def price_policy(
    costs: CostTable,
    sums: Sums,
    sides: Sides | None,
    *,
    name: str,
    model: str | None,
    rule: str,
    basis: str,
    cases: Number | None,
    volume: Number | None,
    fixed_cost: Number = Fraction(0),
    charges: Sequence[Charge] = (),
    auc: Number | None = None,
) -> PolicyResult:
    """Return a policy's result from its sums: the cost of each cell, the totals, the metrics and the workload.

    `volume` is the number of cases that the cost is projected to. The fixed cost does not grow with it.
    """
    priced = cells(costs, sums)
    running = known_sum(*(cell.cost for cell in priced), *(charge.cost for charge in charges))
    total, each = known_sum(running, fixed_cost), ratio(running, cases)
    return PolicyResult(
        name=name,
        model=model,
        rule=rule,
        basis=basis,
        cases=cases,
        total_cost=total,
        cost_per_case=ratio(total, cases),
        projected_cost=None if each is None or volume is None else each * volume + fixed_cost,
        fixed_cost=fixed_cost,
        overtime_cost=Fraction(total_of(charges, "overtime")),
        staff_cost=Fraction(total_of(charges, "pay")),
        charges=tuple(charge for charge in charges if charge.cost or charge.cases),
        cells=priced,
        metrics=metrics(costs, sums, sides, cases, auc),
        workload=workload(costs, sums),
    )


def with_interval(policy: PolicyResult, costs: CostTable, margins: tuple[float, float] | None) -> PolicyResult:
    """Return the policy with the interval of its total cost, from the `margins` below and above it, if there are any.

    Under constant costs, the lower limit is never below what the cases would cost if each had the least cost in the
    table.
    """
    if margins is None or policy.total_cost is None or policy.cases is None:
        return policy
    down, up = margins
    low, high = float(policy.total_cost) - down, float(policy.total_cost) + up
    if not costs.columns:
        # No sample can cost less than its cheapest cell for every case.
        low = max(low, float(costs.least * policy.cases + policy.fixed_cost))
    return replace(policy, low=low, high=high)


def saving(policy: PolicyResult, other: PolicyResult, margins: tuple[float, float] | None) -> Saving:
    """Return what `policy` saves over `other`, with an interval if there are `margins` below and above the saving.

    Both must have been costed on the same cases.
    """
    if policy.total_cost is None or other.total_cost is None:
        return Saving(other.name, None, None)
    total = other.total_cost - policy.total_cost
    projections = (other.projected_cost, policy.projected_cost)
    return Saving(
        against=other.name,
        total=total,
        per_case=ratio(total, policy.cases),
        share=total / other.total_cost if other.total_cost > 0 else None,
        projected=None if projections[0] is None or projections[1] is None else projections[0] - projections[1],
        low=None if margins is None else float(total) - margins[0],
        high=None if margins is None else float(total) + margins[1],
    )


def cheapest(totals: Mapping[str, Number | None], tolerance: float = 0.0) -> tuple[str, ...]:
    """Return the names that tie for the least known total. `tolerance` is relative, for sums in floating point."""
    known = {name: total for name, total in totals.items() if total is not None}
    if not known:
        return ()
    least = min(known.values())
    enough = least + Fraction(tolerance * abs(float(least)))
    return tuple(name for name, total in known.items() if total <= enough)


def fixed_costs(
    costs: CostTable, models: Sequence[str], combined: "Model | None" = None
) -> tuple[dict[str, Fraction], list[Caveat]]:
    """Return the fixed cost of each model that has one, and a caveat about entries that name no model.

    One costs file may serve several runs, so such an entry is allowed. Raise if it is so near a model's name that it
    looks like a typing error. A `combined` model pays for both its scores, unless it has an entry of its own.
    """
    stated = {name_key(model): cost for model, cost in costs.fixed_costs.items()}
    if combined and combined.second:
        both = [score.column for score in (*combined.scores, combined.second)]
        models = [*models, *both, combined.name]
        if together := sum(stated.get(name_key(name), 0) for name in both):
            stated.setdefault(name_key(combined.name), Fraction(together))
    charged = {model: stated[name_key(model)] for model in models if name_key(model) in stated}
    unused = [name for name in costs.fixed_costs if name_key(name) not in map(name_key, models)]
    for name in unused:
        if close := get_close_matches(name, [model for model in models if model not in charged], n=1):
            raise StakesError(f"[fixed_cost] names {quoted(name)}, which is no model. Did you mean {quoted(close[0])}?")
    message = f"No model here is called {listing(unused)}, so that entry of [fixed_cost] is not charged to any."
    return charged, [Caveat("unused-fixed-cost", message)] if unused else []


def unpriced(policy: PolicyResult, costs: CostTable, unstated: Sequence[str]) -> PolicyResult:
    """Return the policy with every figure blanked that depends on the `unstated` parameters, which have no value."""
    cells = tuple(
        replace(cell, unit_cost=None, cost=None) if costs.mentions(a, y, unstated) else cell
        for (a, y), cell in zip(costs.positions(), policy.cells, strict=True)
    )
    hidden = dict.fromkeys(("total_cost", "cost_per_case", "projected_cost", "low", "high"))
    return replace(policy, cells=cells, savings=(), **hidden)  # type: ignore[arg-type]
