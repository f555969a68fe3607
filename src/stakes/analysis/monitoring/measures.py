"""Works out the figures that `monitor` reports for each period or segment."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stakes.analysis.costing.moments import summed_by_kind
from stakes.analysis.inference.variance import cube, typical_weights, unseen_steps
from stakes.analysis.monitoring.cells import Cells
from stakes.analysis.monitoring.ranking import Ranking
from stakes.analysis.monitoring.reference import needs_outcomes
from stakes.analysis.monitoring.signals import counted_towards, limit_use, shift_of
from stakes.backends.table import Array
from stakes.core.intervals import Spread
from stakes.core.results.sizes import HIDDEN_AMONG


def measures_by_slice(
    cells: Cells, ranking: Ranking | None, is_judged: Array, *, are_segments: bool = False
) -> Iterator[dict[str, Any]]:
    """Yield the fields of `Measures` for each slice that `is_judged` has an entry for.

    Segments differ from all the cases by nature and share their limits, so they get no PSI and no use of a limit.
    """
    problem, reference = cells.moments.problem, cells.monitored.reference
    weights, positions = cells.population * cells.weights, np.arange(cells.size)
    by_action = cells.total(cells.actions * weights[:, None])
    observed = np.where(cells.is_audit, cells.representing, cells.observed) * cells.weights
    shift = None if are_segments or cells.lacks_other_actions else shift_of(cells)
    columns: dict[str, Array | None] = {
        "psi": None if shift is None else np.where(shift.sizes > 0, shift.psi(positions, positions + 1), np.nan),
        "cases_per_batch": None,
        "differing_cases": None,
        "expected_cost_per_case": None,
        "positives": None,
        "expected_positives": None,
    }
    if problem.constraints.limits and problem.constraints.per and not (are_segments or cells.lacks_other_actions):
        groups = cells.moments.groups
        columns["cases_per_batch"] = _ratio(
            cells.total(weights), cells.total(weights / np.bincount(groups, weights)[groups])
        )
    if cells.own is not cells:
        # A case that ties for a last place may rightly have got either action.
        columns["differing_cases"] = cells.total(weights * ((cells.actions * cells.own.actions).sum(axis=1) == 0))
    if cells.expected_prices is not None and not cells.lacks_other_actions:
        columns["expected_cost_per_case"] = _mean(cells, cells.expected_prices, cells.promised)
    if problem.positive is not None:
        none = np.where(cells.total(observed) > 0, 0, np.nan)
        columns["positives"] = cells.total(observed * (cells.moments.outcomes == problem.positive)) + none
        if reference.predicts:
            columns["expected_positives"] = cells.total(observed * cells.chances[:, problem.positive]) + none
    of_judged = _real_costs(cells)
    rates, sizes, counts = _constraint_use(cells, are_segments), cells.total(observed), cells.total(cells.moments.cases)
    is_by_outcome = {target.name for target in problem.constraints.targets if needs_outcomes(target)}

    for at, judged in enumerate(is_judged):
        cases = by_action[at].sum()
        is_ranked = ranking is not None and judged and cells.is_known[at].all()
        auc, ks = (ranking.auc_and_ks(at) if ranking and is_ranked else None) or (None, None)
        yield {
            "cases": _number(cases),
            "action_shares": dict(zip(problem.costs.actions, map(_number, by_action[at] / (cases or 1)), strict=True)),
            "constraints": {
                name: _number(each[at]) if judged or name not in is_by_outcome else None for name, each in rates.items()
            },
            "cases_with_outcomes": _number(sizes[at]),
            **{name: None if each is None else _number(each[at]) for name, each in columns.items()},
            **{name: _number(each[at]) if judged else None for name, each in of_judged.items()},
            "auc": auc,
            "gini": None if auc is None else 2 * auc - 1,
            "ks": ks,
            "small": bool(counts[at] < HIDDEN_AMONG),
        }


def _number(value: float) -> float | None:
    """Return a figure without the last digits of floating-point noise, or None for NaN, which is an unknown one."""
    return None if np.isnan(value) else float(f"{value:.12g}")


def _ratio(top: Array, bottom: Array) -> Array:
    """Return `top / bottom`, with NaN where `bottom` is zero."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


def _mean(cells: Cells, prices: Array, factor: Array) -> Array:
    """Return each slice's cost per case at these prices, with NaN where `factor` leaves it no cases."""
    sizes, totals = cells.money(prices, factor)
    return _ratio(totals, sizes)


def _real_costs(cells: Cells) -> dict[str, Array]:
    """Return each slice's real cost per case with its interval, and the cost of the policy's own decisions.

    The interval is made as in `evaluate`, allowing for skew and for a costly case that the slice happens to lack.
    """
    moments, costed = cells.moments, cells.costed
    sizes, totals = cells.money(cells.prices, costed)
    means, margins = _ratio(totals, sizes), np.full((2, cells.size), np.nan)
    deviations = cells.deviations(cells.prices, np.nan_to_num(means))
    variances = cells.variances(deviations, costed)
    thirds = cells.total(cube(deviations * costed[:, None], moments.third)).clip(-(variances**1.5), variances**1.5)
    if (is_used := (costed > 0) & ~cells.lacks_amount).any():
        decisions, (examples, kinds) = moments.decisions[cells.policy], moments.kinds([cells.policy])
        prices = decisions.prices[decisions.patterns[examples]]
        prices[:, :, 0] -= totals.sum() / sizes.sum()
        cases, third = moments.cases * is_used, moments.third * is_used[:, None, None]
        steps = unseen_steps(
            prices, summed_by_kind(cases, kinds), summed_by_kind(third, kinds), typical_weights(moments)
        )
        for at in np.flatnonzero(sizes):
            margins[:, at] = np.array(Spread(variances[at], thirds[at], *steps).margins()) / sizes[at]
    has_own = cells.own is not cells and not cells.monitored.seen
    return {
        "cost_per_case": means,
        "low": means - margins[0],
        "high": means + margins[1],
        "policy_cost_per_case": _mean(cells, cells.own.prices, costed) if has_own else means * np.nan,
    }


def _constraint_use(cells: Cells, are_segments: bool) -> dict[str, Array]:
    """Return, by name and slice, the share of each limit that was used and each target's rate. Unknown ones are NaN."""
    constraints, found = cells.moments.problem.constraints, {}
    for limit in constraints.limits:
        use = None if are_segments else limit_use(cells, limit)
        found[limit.name] = np.full(cells.size, np.nan) if use is None else _ratio(*map(cells.total, use))
    for target in constraints.targets:
        used, among, factor = counted_towards(cells, target)
        found[target.name] = _ratio(*(cells.total(factor * cells.weights * each) for each in (used, among)))
    return found
