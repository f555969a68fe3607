"""Limits on several actions at once: a transportation problem for each group, solved with HiGHS.

The solution comes back as a price for each action. A case takes the action whose gain exceeds its price by most,
and cases that are indifferent share what the solution gave them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from stakes.analysis.capacity.cutoffs import Pool
from stakes.analysis.capacity.places import Allocation, LimitUse, across
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array, Key, Query
from stakes.core import limits, terms, tolerances
from stakes.core.capacity import Capacity, Decider
from stakes.core.errors import StakesError
from stakes.core.terms import Term


@dataclass(frozen=True)
class _Solution:
    taken: Array
    prices: Array
    gain: float


def transport(deciders: Sequence[Decider], actions: int, capacity: Capacity, pool: Pool) -> Allocation:
    limits.check_limit(pool.table.rows, limits.TRANSPORT_CASES, "rows for limits on several actions at once")
    limits.check_limit(len(capacity.limits), limits.CAPACITY_LIMITS, "actions with a capacity")
    unlimited = capacity.unlimited(actions)
    overflow = across(deciders, lambda decider: decider.overflow(unlimited))
    gain_terms = [
        across(deciders, partial(Decider.priority, limit=each, unlimited=unlimited)) for each in capacity.limits
    ]
    keen = terms.fold("max", gain_terms) > 0.0
    keys = [pool.group, Key(overflow, actions), *map(Key, gain_terms)]
    [tally] = pool.table.tally(Query(keys, [pool.weight], (), keen & pool.where))
    groups, gains, weights = tally.keys[0], np.array(tally.keys[2:]), tally.sums[0]
    slots = np.array([pool.slots(limit) for limit in capacity.limits])
    overtime = np.array([np.inf if limit.overtime is None else float(limit.overtime) for limit in capacity.limits])
    taken, prices, values = np.zeros(gains.shape), np.zeros(slots.shape), np.zeros(slots.shape)
    for group in np.unique(groups):
        mine = slice(*np.searchsorted(groups, [group, group + 1]))
        solution = _solve(gains[:, mine], weights[mine], slots[:, group], overtime)
        taken[:, mine], prices[:, group] = solution.taken, solution.prices
        for position in np.flatnonzero(solution.prices > 0):
            one_more = slots[:, group] + np.eye(len(slots))[position]
            values[position, group] = _solve(gains[:, mine], weights[mine], one_more, overtime).gain - solution.gain

    def code_of(group: Term, other: Term, gain: Sequence[Term]) -> Term:
        net = [
            terms.number(0.0),
            *(each - terms.lookup(group, price) for each, price in zip(gain, prices, strict=True)),
        ]
        enough = terms.fold("max", net) - terms.fold("max", gain) * tolerances.LINEAR_PROGRAMME
        bits = [terms.where(each >= enough, actions << bit, 0) for bit, each in enumerate(net)]
        return terms.where(terms.fold("max", gain) > 0.0, terms.fold("+", bits), 0) + other

    columns = [terms.column(str(position)) for position in range(len(tally.keys))]
    codes = evaluate(code_of(columns[0], columns[1], columns[2:]), {str(i): key for i, key in enumerate(tally.keys)})
    size = actions << len(slots) + 1
    kinds, kind_of = np.unique(groups * size + codes, return_inverse=True)
    totals = np.bincount(kind_of, weights)
    portions = np.array([np.bincount(kind_of, row) for row in taken]).T / totals[:, None]

    def shares(codes: Array, owners: Array) -> Array:
        result, wanted = np.zeros((len(codes), actions)), codes >= actions
        rows = np.searchsorted(kinds, (owners * size + codes)[wanted])
        result[np.ix_(wanted, np.array([limit.action for limit in capacity.limits]))] = portions[rows]
        result[np.arange(len(codes)), codes % actions] = 1 - result.sum(axis=1)
        return np.where(np.abs(result - result.round()) < tolerances.LINEAR_PROGRAMME, result.round(), result)

    @cache
    def pooled() -> Array:
        return prices[:, 0] if pool.groups == 1 else _solve(gains, weights, slots.sum(axis=1), overtime).prices

    def cutoff(position: int) -> float | None:
        return float(pooled()[position]) or None

    split = (
        (portions > tolerances.LINEAR_PROGRAMME)
        & (portions < 1 - tolerances.LINEAR_PROGRAMME)
        & (np.bincount(kind_of, tally.rows) > 1)[:, None]
    )
    limit_uses = [
        LimitUse(limit, slots[i], "gain", float(totals @ (portions * split)[:, i]), values[i], partial(cutoff, i))
        for i, limit in enumerate(capacity.limits)
    ]
    return Allocation(Key(code_of(pool.group.term, overflow, gain_terms), size), shares, limit_uses)


def _solve(gains: Array, weights: Array, slots: Array, overtime: Array) -> _Solution:
    """`gains` is by limited action and kind of case."""
    taken = (gains.argmax(axis=0) == np.arange(len(gains))[:, None]) * weights
    if (taken.sum(axis=1) <= slots).all():
        return _Solution(taken, np.zeros(len(slots)), float((taken * gains).sum()))
    action, case = np.nonzero(_contenders(gains, weights, slots, overtime))
    cases, case_row = np.unique(case, return_inverse=True)
    extra = np.flatnonzero(np.isfinite(overtime))
    pairs, scale = np.arange(len(case)), float(np.median(gains[action, case]))
    rows = np.concatenate([action, len(slots) + case_row, extra])
    columns = np.concatenate([pairs, pairs, len(case) + np.arange(len(extra))])
    signs = np.concatenate([np.ones(2 * len(case)), -np.ones(len(extra))])
    result = linprog(
        np.concatenate([-gains[action, case], overtime[extra]]) / scale,
        A_ub=sparse.csr_array((signs, (rows, columns)), shape=(len(slots) + len(cases), len(case) + len(extra))),
        b_ub=np.concatenate([slots, weights[cases]]),
        # The simplex method's time grows with the square of the cases.
        method="highs-ds" if len(cases) < 2000 else "highs-ipm",
        options={"dual_feasibility_tolerance": 1e-10, "presolve": False},
    )
    if not result.success:
        raise StakesError(f"The limits on several actions could not be solved: {result.message}")
    taken = np.zeros(gains.shape)
    taken[action, case] = result.x[: len(case)]
    return _Solution(taken, -result.ineqlin.marginals[: len(slots)] * scale, -float(result.fun) * scale)


def _contenders(gains: Array, weights: Array, slots: Array, overtime: Array) -> Array:
    """A case ranked below more idle cases than there are places can never get one."""
    contenders = gains > 0
    always_busy = (gains > overtime[:, None]).any(axis=0)
    for row, gain in zip(contenders, gains, strict=True):
        order = np.argsort(-gain)
        enough = np.searchsorted(np.cumsum((weights * ~always_busy)[order]), slots.sum(), "right")
        row[order[enough + 1 :]] = False
    return contenders
