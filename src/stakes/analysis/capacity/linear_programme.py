"""This module solves the linear programme behind every set of constraints, for many groups of cases at once.

Cases that are alike are of one kind. With x[c, k] the weight of kind k that gets choice c, each group solves:

    minimise    sum of costs[c, k] x[c, k]  +  sum of caps[j] over[j]
    such that   sum of usage[j, c, k] x[c, k] - over[j] <= room[j]      for each constraint j
                sum over c of x[c, k] = weights[k]                      for each kind

A constraint's price is its dual value, and at those prices each kind takes a choice of least cost plus price times
usage. So once the prices are roughly known, only the few kinds that are near to changing their choice need to go to
HiGHS. The prices are kept within a box in which no other kind could change, and if they end up inside it, the solution
is exact for all.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.errors import StakesError

# Groups share a call of HiGHS, up to about this many variables. SciPy takes long to set up each call, while the
# solver's own time grows faster than the variables do.
_MOVES_AT_ONCE = 12_000
_HIGHS_OPTIONS = {"dual_feasibility_tolerance": 1e-10, "primal_feasibility_tolerance": 1e-9, "presolve": False}
# With more kinds than this in an average group, the prices are first found for every so many of them.
_FEW_KINDS, _THINNING = 60, 12
# A group with n kinds first tries 12 + 2.5 sqrt(n) moves, and each retry has four times as many.
_FEWEST_MOVES, _MOVES_FOR_A_ROOT, _MORE_MOVES = 12, 2.5, 4
# A price moves by at most this many typical costs at once. HiGHS cannot keep its tolerances over a wider range.
_LONGEST_STEP, _DOUBLINGS_BELOW_PRICE = 1e4, 10
_MOST_STEPS = 200


@dataclass(frozen=True)
class Solution:
    """This is a programme's solution: the weight of each kind that gets each choice, and each constraint's price."""

    taken: Array  # (choices, kinds): x
    prices: Array  # (constraints, groups)


@dataclass(frozen=True)
class Programme:
    """This is a linear programme that gives kinds of case their cheapest choices within each group's room.

    Each kind must have some choice of finite cost, and each group some way to keep the constraints with no cap.
    """

    groups: Array  # (kinds,), rising
    weights: Array  # (kinds,)
    costs: Array  # (choices, kinds): infinite where a choice is not open to a kind
    usage: Array  # (constraints, choices, kinds); the last axis has length 1 if all kinds use the same
    room: Array  # (constraints, groups)
    caps: Array  # (constraints,): the price of going past the room; infinite where that is not allowed

    def of(self, kinds: Array) -> "Programme":
        """Return the programme of just the kinds (sets of like cases) at these positions, with the same capacities."""
        usage = self.usage if self.usage.shape[-1] == 1 else self.usage.take(kinds, axis=-1)
        costs = self.costs.take(kinds, axis=1)
        return replace(self, groups=self.groups[kinds], weights=self.weights[kinds], costs=costs, usage=usage)

    @property
    def as_one_group(self) -> "Programme":
        """The same programme with all the groups of cases, such as days, merged and their capacities added up."""
        return replace(self, groups=np.zeros_like(self.groups), room=self.room.sum(axis=1, keepdims=True))

    @cached_property
    def units(self) -> Array:
        """A typical usage of each constraint, so that counts and money can be compared. Its shape is (constraints,)."""
        sizes = np.abs(self.usage).max(axis=1)
        return np.array([each[each > 0].mean() if each.any() else 1.0 for each in sizes])

    def net_costs(self, prices: Array) -> Array:
        """Return each choice's cost plus its usage of the constraints at these shadow prices, for each kind of case.

        `prices` has shape (constraints, groups), and the result (choices, kinds).
        """
        return np.asarray(self.costs + (prices.take(self.groups, axis=1)[:, None] * self.usage).sum(axis=0))

    def by_group(self, values: Array) -> Array:
        """Add up values by kind of case within each group, such as a day: from (rows, kinds) to (rows, groups)."""
        return np.array([np.bincount(self.groups, row, self.room.shape[1]) for row in values])

    def used(self, taken: Array) -> Array:
        """Return how much of each constraint each group uses, with shape (constraints, groups).

        `taken` has the weight of each kind of case that gets each choice, with shape (choices, kinds).
        """
        return self.by_group((self.usage * taken).sum(axis=1))

    def solve(self, near: Array | None = None) -> Solution:
        """Return the exact solution: the weight of each kind of case that gets each choice, and the shadow prices.

        `near` is a guess at the prices, which only makes it quicker. Raise if the prices do not settle.
        """
        sizes = np.bincount(self.groups, minlength=self.room.shape[1])
        prices = np.array(np.broadcast_to(self._first_guess(sizes) if near is None else near, self.room.shape))
        prices = np.minimum(prices, self.caps[:, None]) * (sizes > 0)
        taken, is_open = np.zeros(self.costs.shape), sizes > 0
        most_moves = (_FEWEST_MOVES + _MOVES_FOR_A_ROOT * np.sqrt(sizes)).astype(np.intp)
        for _ in range(_MOST_STEPS):
            if not is_open.any():
                return Solution(taken, np.where(prices * self.units[:, None] > self._rounding, prices, 0))
            [kinds] = is_open[self.groups].nonzero()
            taken[:, kinds], step, is_inside = _Box(self.of(kinds), prices, most_moves, self.units).solve()
            prices = np.clip(prices + step, 0, self.caps[:, None])
            is_open &= ~is_inside
            most_moves = np.minimum(most_moves * _MORE_MOVES, self.costs.size)
        raise StakesError("The constraints could not be solved together: their prices did not settle.")

    @cached_property
    def _rounding(self) -> float:
        """The difference in cost that is small enough to be only rounding error."""
        sizes = np.abs(self.costs[np.isfinite(self.costs) & (self.costs != 0)])
        return tolerances.EXPECTED_COSTS * float(np.median(sizes[:: len(sizes) // 1000 + 1])) if len(sizes) else 0.0

    def _first_guess(self, sizes: Array) -> Array:
        """Return shadow prices to start from: those of a smaller programme that keeps only every so many kinds of case.

        They are zero if the groups have few kinds anyway. `sizes` has the number of kinds in each group.
        """
        if len(self.groups) <= _FEW_KINDS * np.count_nonzero(sizes):
            return np.zeros((len(self.caps), 1))
        is_first_of_group = np.diff(self.groups, prepend=-1) > 0
        [kept] = (is_first_of_group | (np.arange(len(self.groups)) % _THINNING == 0)).nonzero()
        thinned = replace(self.of(kept), weights=np.add.reduceat(self.weights, kept))
        return thinned.solve().prices


class _Box:
    """This is the programme near some prices, as moves of a kind from its best choice at those prices to another.

    A move's distance is how far every price, for one unit of its usage, would have to change before it could pay.
    """

    def __init__(self, programme: Programme, prices: Array, most_moves: Array, units: Array) -> None:
        """Give each kind of case its cheapest choice at these shadow prices, and list the switches nearest to paying.

        Each group keeps about `most_moves` of those. The nearest one left out sets the box: how far the prices may
        move. `units` has each constraint's typical usage.
        """
        self._programme, self._prices, self._units = programme, prices, units[:, None]
        net, kinds = programme.net_costs(prices), np.arange(len(programme.groups))
        best = net.argmin(axis=0)
        usage = np.broadcast_to(programme.usage, (len(units), *net.shape))
        self._taken = np.zeros(net.shape)
        self._taken[best, kinds] = programme.weights
        self._spare = (programme.room - programme.by_group(usage[:, best, kinds] * programme.weights)) / self._units

        is_move = np.isfinite(net)
        is_move[best, kinds] = False
        kind, choice = is_move.T.nonzero()
        changes = (usage[:, choice, kind] - usage[:, best[kind], kind]) / self._units  # (constraints, moves)
        extras, reach = net[choice, kind] - net[best[kind], kind], np.abs(changes).sum(axis=0)
        # The prices may lie on a tie, which rounding leaves as a tiny extra cost.
        extras[extras <= tolerances.EXPECTED_COSTS * np.abs(programme.costs[choice, kind])] = 0
        distances = np.where(reach > 0, extras / np.maximum(reach, tolerances.TINY), np.inf)
        self._radius = _nth_smallest(distances, programme.groups[kind], most_moves)
        [near] = (distances < self._radius[programme.groups[kind]]).nonzero()
        self._kind, self._from, self._to = kind[near], best[kind[near]], choice[near]
        self._changes, self._extras = changes[:, near], extras[near]

    def solve(self) -> tuple[Array, Array, Array]:
        """Solve the programme with its shadow prices kept within the box, a trust region around the starting prices.

        Return the weight of each kind of case that gets each choice, how far the prices moved, and for each group
        whether they ended inside the box, which makes its solution exact.
        """
        programme, groups = self._programme, self._programme.groups[self._kind]
        is_settled = ((self._spare >= 0) & (self._prices == 0)).all(axis=0)
        is_settled |= np.bincount(programme.groups, minlength=len(is_settled)) == 0
        [unsettled] = (~is_settled).nonzero()
        moves_before = np.cumsum(np.bincount(groups, minlength=len(is_settled))[unsettled] + len(self._units))
        starts = np.flatnonzero(np.diff(moves_before // _MOVES_AT_ONCE, prepend=-1))
        step, is_inside = np.zeros(self._prices.shape), is_settled
        for start, stop in pairwise([*starts, len(unsettled)]):
            own = unsettled[start:stop]
            moves = np.arange(*np.searchsorted(groups, [own[0], own[-1] + 1]))
            moves = moves[np.isin(groups[moves], own)]
            moved, step[:, own], is_inside[own] = self._solve_at_once(own, moves)
            np.add.at(self._taken, (self._to[moves], self._kind[moves]), moved)
            np.subtract.at(self._taken, (self._from[moves], self._kind[moves]), moved)
        return self._taken, step / self._units, is_inside

    def _solve_at_once(self, groups: Array, moves: Array) -> tuple[Array, Array, Array]:
        """Solve these groups in one call of HiGHS, allowing these `moves` of a kind of case from one choice to another.

        Return the weight of each move, how far the shadow prices moved, and for each group whether they ended inside
        the box, their trust region. The variables are the moves, then the use past each capacity, and then the capacity
        that is left unused. The last two cost as much as the prices may rise and fall, which keeps the prices within
        the box.
        """
        # Only now, as SciPy is slow to import.
        from scipy import sparse
        from scipy.optimize import linprog

        programme, kinds, extras = self._programme, self._kind[moves], self._extras[moves]
        group, count = np.searchsorted(groups, programme.groups[kinds]), len(moves)
        prices, radius = self._prices[:, groups] * self._units, self._radius[groups]
        headroom = programme.caps[:, None] * self._units - prices
        rise, fall = np.minimum(headroom, radius), np.minimum(prices, radius)

        # The tolerances of HiGHS are absolute, so a typical cost and a typical weight of each group are made about 1.
        cost_unit = _typical(np.append(extras, fall), np.append(group, np.indices(fall.shape)[1]), len(groups))
        # The unit grows with the prices, so that those of a room that cannot be kept reach their caps in a few steps.
        cost_unit = np.maximum(
            cost_unit, np.exp2(np.frexp(prices.max(axis=0))[1] - _DOUBLINGS_BELOW_PRICE) * prices.any(axis=0)
        )
        is_boxed = np.isfinite(rise)
        rise, fall = (np.minimum(each, _LONGEST_STEP * cost_unit) for each in (rise, fall))
        weight_unit = _typical(programme.weights[kinds], group, len(groups))
        rows = np.arange(prices.size).reshape(prices.shape)
        constraint, move = self._changes[:, moves].nonzero()
        entries = [self._changes[constraint, moves[move]], -np.ones(rows.size), np.ones(rows.size)]
        positions = (
            np.concatenate([rows[constraint, group[move]], rows.ravel(), rows.ravel()]),
            np.concatenate([move, count + np.arange(2 * rows.size)]),
        )
        width = count + 2 * rows.size
        objective = [extras / cost_unit[group], rise / cost_unit, fall / cost_unit]
        weights = programme.weights[kinds] / weight_unit[group]
        most = np.concatenate([weights, np.where(is_boxed.ravel(), np.inf, 0), np.full(rows.size, np.inf)])
        # A kind with one move needs no row, since that move's own bound keeps it to the kind's weight.
        [rivals] = (np.bincount(kinds - kinds[:1].sum())[kinds - kinds[:1].sum()] > 1).nonzero()
        _, firsts, row_of_rival = np.unique(kinds[rivals], return_index=True, return_inverse=True)

        solve = partial(
            linprog,
            np.concatenate([each.ravel() for each in objective]),
            A_ub=sparse.csr_array((np.ones(len(rivals)), (row_of_rival, rivals)), shape=(len(firsts), width)),
            b_ub=weights[rivals[firsts]],
            A_eq=sparse.csr_array((np.concatenate(entries), positions), shape=(rows.size, width)),
            b_eq=(self._spare[:, groups] / weight_unit).ravel(),
            bounds=np.column_stack([np.zeros(width), most]),
            options=_HIGHS_OPTIONS,
        )
        # The simplex method is quicker, but among many near ties it can stall short of such tight tolerances.
        if not (result := solve(method="highs-ds")).success:
            result = solve(method="highs-ipm")
        if not result.success:
            raise StakesError(f"The constraints could not be solved together: {result.message}")
        is_past, is_unused = result.x[count:].reshape(2, *rows.shape) > tolerances.LINEAR_PROGRAMME
        is_at_edge = (is_past & (rise < headroom)) | (is_unused & (fall < prices))
        step = -result.eqlin.marginals.reshape(rows.shape) * cost_unit
        return result.x[:count] * weight_unit[group], step, ~is_at_edge.any(axis=0)


def _nth_smallest(distances: Array, groups: Array, positions: Array) -> Array:
    """Return, for each group, the n-th smallest of its finite distances above zero, or infinity if it has too few.

    `positions` has each group's n, counting from 0.
    """
    [counted] = ((distances > 0) & (distances < np.inf)).nonzero()
    order = counted[np.argsort(distances[counted])]
    order = order[np.argsort(groups[order].astype(np.min_scalar_type(len(positions))), kind="stable")]
    sizes = np.bincount(groups[counted], minlength=len(positions))
    wanted = np.append(distances[order], np.inf).take(np.cumsum(sizes) - sizes + positions, mode="clip")
    return np.where(positions < sizes, wanted, np.inf)


def _typical(values: Array, groups: Array, count: int) -> Array:
    """Return, for each of `count` groups, the power of two nearest to the geometric mean of its values above zero."""
    is_counted = values > 0
    sums, sizes = (np.bincount(groups[is_counted], each, count) for each in (np.log2(values[is_counted]), None))
    return np.asarray(np.exp2(np.round(sums / np.maximum(sizes, 1))))
