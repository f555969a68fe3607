"""The transportation problem of each group, solved with HiGHS.

Cases with the same gains are of one kind. With x[a, k] the weight of kind k that gets the limited action a, and o[a]
the cases past that action's limit:

    maximise    sum of gains[a, k] x[a, k]  -  sum of overtime[a] o[a]
    such that   sum over k of x[a, k] - o[a] <= slots[a]      for each action
                sum over a of x[a, k]        <= weights[k]    for each kind
                x >= 0 and o >= 0, with o[a] = 0 where there is no overtime

An action's price is the dual value of its constraint.
"""

from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from stakes.backends.table import Array
from stakes.core.errors import StakesError
from stakes.core.records import record

# Groups share a call of HiGHS, up to about this many kinds. Its time grows faster than they do.
_KINDS_AT_ONCE = 1000
_HIGHS_OPTIONS = {"dual_feasibility_tolerance": 1e-10, "presolve": False}


@record
class Solution:
    taken: Array  # (limits, kinds): x
    prices: Array  # (limits, groups)


@record
class Programme:
    """Every kind must gain by some action."""

    groups: Array  # (kinds,), rising
    gains: Array  # (limits, kinds): what a case saves by the action, against its best unlimited one
    weights: Array  # (kinds,)
    slots: Array  # (limits, groups)
    overtime: Array  # (limits,): the price of a case past the limit; infinite where none is allowed

    def of(self, kinds: Array) -> "Programme":
        return Programme(
            self.groups[kinds], self.gains.take(kinds, axis=1), self.weights[kinds], self.slots, self.overtime
        )

    def by_group(self, values: Array) -> Array:
        """From (rows, kinds) to (rows, groups)."""
        return np.array([np.bincount(self.groups, row, self.slots.shape[1]) for row in values])

    def gain(self, solution: Solution) -> Array:
        """(groups,): what is maximised."""
        past_limit = np.maximum(self.by_group(solution.taken) - self.slots, 0)
        overtime = np.where(np.isfinite(self.overtime), self.overtime, 0) @ past_limit
        return np.asarray(self.by_group(solution.taken * self.gains).sum(axis=0) - overtime)

    def solve(self) -> Solution:
        starts = np.unique(np.searchsorted(self.groups, self.groups[::_KINDS_AT_ONCE]))
        parts = [self.of(np.arange(*ends))._solve_at_once() for ends in pairwise([*starts, len(self.groups)])]
        return Solution(np.hstack([part.taken for part in parts]), np.sum([part.prices for part in parts], axis=0))

    def _solve_at_once(self) -> Solution:
        """The variables are x for each pair of action and kind that gains, and then o where it is allowed."""
        present, starts, group = np.unique(self.groups, return_index=True, return_inverse=True)
        action, kind = np.nonzero(self.gains > 0)  # (pairs,) each
        limit_rows = np.arange(len(self.slots) * len(present)).reshape(-1, len(present))
        has_overtime = np.isfinite(self.overtime)
        overtime_rows, pairs = limit_rows[has_overtime].ravel(), len(kind)

        # HiGHS minimises, and its tolerances are absolute, so a typical gain of each group is made -1.
        scales = np.exp(np.add.reduceat(np.log(self.gains.max(axis=0)), starts) / np.bincount(group))
        overtime = (self.overtime[has_overtime, None] / scales).ravel()
        objective = np.concatenate([-self.gains[action, kind] / scales[group[kind]], overtime])

        # The entries, in turn: each x in its action's row, each x in its kind's row, and each -o in its action's row.
        rows = np.concatenate([limit_rows[action, group[kind]], limit_rows.size + kind, overtime_rows])
        columns = np.concatenate([np.arange(pairs), np.arange(len(objective))])
        signs = np.concatenate([np.ones(2 * pairs), -np.ones(len(overtime))])
        shape = limit_rows.size + len(self.groups), len(objective)

        result = linprog(
            objective,
            A_ub=sparse.csr_array((signs, (rows, columns)), shape=shape),
            b_ub=np.concatenate([self.slots[:, present].ravel(), self.weights]),
            method="highs-ds",
            options=_HIGHS_OPTIONS,
        )
        if not result.success:
            raise StakesError(f"The limits on several actions could not be solved: {result.message}")
        taken, prices = np.zeros(self.gains.shape), np.zeros(self.slots.shape)
        taken[action, kind] = result.x[:pairs]
        prices[:, present] = -result.ineqlin.marginals[limit_rows] * scales
        return Solution(taken, prices)
