"""The transportation problem of one group, solved with HiGHS.

Cases with the same gains are of one kind. With x[a, k] the weight of kind k that gets the limited action a, and o[a]
the cases past that action's limit:

    maximise    sum of gains[a, k] x[a, k]  -  sum of overtime[a] o[a]
    such that   sum over k of x[a, k] - o[a] <= slots[a]      for each action
                sum over a of x[a, k]        <= weights[k]    for each kind
                x >= 0 and o >= 0, with o[a] = 0 where there is no overtime

An action's price is the dual value of its constraint.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from stakes.backends.table import Array
from stakes.core.errors import StakesError
from stakes.core.records import record

# The simplex method's time grows with the square of the kinds, so from this many the interior-point method is used.
_TOO_MANY_FOR_SIMPLEX = 2000
_HIGHS_OPTIONS = {"dual_feasibility_tolerance": 1e-10, "presolve": False}


@record
class Solution:
    taken: Array  # (limits, kinds): x
    prices: Array  # (limits,)
    gain: float  # the maximum


@record
class Programme:
    gains: Array  # (limits, kinds): what a case saves by the action, against its best unlimited one
    weights: Array  # (kinds,)
    slots: Array  # (limits,)
    overtime: Array  # (limits,): the price of a case past the limit; infinite where none is allowed

    def solve(self) -> Solution:
        """Every kind must gain by some action."""
        is_first_choice = self.gains.argmax(axis=0) == np.arange(len(self.gains))[:, None]
        taken = is_first_choice * self.weights
        if (taken.sum(axis=1) <= self.slots).all():
            return Solution(taken, np.zeros(len(self.slots)), float((taken * self.gains).sum()))
        return self._solve_with_highs()

    def _solve_with_highs(self) -> Solution:
        """The variables are x for each pair of action and kind that contends, and then o where it is allowed."""
        action, kind = np.nonzero(self._contenders())  # (pairs,) each
        kinds, kind_number = np.unique(kind, return_inverse=True)
        with_overtime = np.flatnonzero(np.isfinite(self.overtime))
        limits, pairs = len(self.slots), len(kind)

        # HiGHS minimises, and its tolerances are absolute, so a typical gain is made -1.
        pair_gains = self.gains[action, kind]
        scale = float(np.median(pair_gains))
        objective = np.concatenate([-pair_gains, self.overtime[with_overtime]]) / scale

        # The entries, in turn: each x in its action's row, each x in its kind's row, and each -o in its action's row.
        x_columns = np.arange(pairs)
        o_columns = pairs + np.arange(len(with_overtime))
        rows = np.concatenate([action, limits + kind_number, with_overtime])
        columns = np.concatenate([x_columns, x_columns, o_columns])
        signs = np.concatenate([np.ones(2 * pairs), -np.ones(len(with_overtime))])
        constraints = sparse.csr_array((signs, (rows, columns)), shape=(limits + len(kinds), len(objective)))

        result = linprog(
            objective,
            A_ub=constraints,
            b_ub=np.concatenate([self.slots, self.weights[kinds]]),
            method="highs-ds" if len(kinds) < _TOO_MANY_FOR_SIMPLEX else "highs-ipm",
            options=_HIGHS_OPTIONS,
        )
        if not result.success:
            raise StakesError(f"The limits on several actions could not be solved: {result.message}")
        taken = np.zeros(self.gains.shape)
        taken[action, kind] = result.x[:pairs]
        return Solution(taken, prices=-result.ineqlin.marginals[:limits] * scale, gain=-float(result.fun) * scale)

    def _contenders(self) -> Array:
        """(limits, kinds): which x can be above zero.

        Cases that are not worth any overtime can take no more than all the places together. So a kind that ranks
        below more of them than that can never get the action: a better case would be left without any.
        """
        contends = self.gains > 0
        is_worth_overtime = (self.gains > self.overtime[:, None]).any(axis=0)
        weights_needing_a_place = self.weights * ~is_worth_overtime
        for action, gains in enumerate(self.gains):
            best_first = np.argsort(-gains)
            weight_so_far = np.cumsum(weights_needing_a_place[best_first])
            last_with_a_chance = np.searchsorted(weight_so_far, self.slots.sum(), "right")
            contends[action, best_first[last_with_a_chance + 1 :]] = False
        return contends
