"""This module records who got the places, in the form that every way of filling a capacity gives.

Each case gets one integer, so that any table can group by it:

    code = contest x actions + action

In contest 0 the case simply gets `action`. In any other, it shares places with the cases of its group that are in the
same contest, and `action` is what it gets without one. `allocation.py` and `joint_limits.py` each number their own
contests, and `deploy/ties.py` decodes either kind to give out whole places.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stakes.backends.table import Array, Key
from stakes.core import terms, tolerances
from stakes.core.constraints import Limit
from stakes.core.decider import Decider
from stakes.core.terms import Term
from stakes.io.cases.layout import PART

NO_CONTEST = 0


def exceeds_places(used: Array, slots: Array) -> Array:
    """Return whether each amount `used` is over the capacity in `slots`, by more than rounding error."""
    return np.asarray(used > slots * (1 + tolerances.PLACES_USED))


@dataclass(frozen=True)
class LimitUse:
    """This records how one limit bears on one policy.

    `cutoff()` gives the fixed score or gain that would fill the limit on average, if there is one.
    """

    limit: Limit
    slots: Array  # (groups,): the places
    turns_away: Array | None = None  # (groups,): whether it ran out, though part of a case's worth may be left
    ranked_by: str | None = None  # "gain" or "score"
    shared: float = 0.0  # the places, in all groups, that tied cases share
    slot_values: Array | None = None  # (groups,): the gain from one more place
    cutoff: Callable[[], float | None] = lambda: None  # It may take much work, and so waits until it is needed.

    @property
    def runs_out(self) -> bool:
        """Whether the limit turns cases away in any group."""
        return self.turns_away is not None and bool(self.turns_away.any())

    def is_exceeded_by(self, workload: Array) -> Array:
        """Return whether each group's workload is over its places, by more than rounding error."""
        return exceeds_places(workload, self.slots)


@dataclass(frozen=True)
class Draw:
    """This says when to stop serving tied cases that spend different amounts, and so cannot just be counted.

    Both callables take codes and groups. `shares` is as in an `Allocation`, were there no budget. `money` gives the
    share of what all the contest's cases would `spend` that there is room for.
    """

    shares: Callable[[Array, Array], Array]
    money: Callable[[Array, Array], Array]
    spend: Term


@dataclass(frozen=True)
class Allocation:
    """This says which action each case gets under the limits. `key` is each case's code.

    `shares(codes, groups)` takes two arrays of shape (n,), and gives (n, actions): the share of the cases with that
    code, in that group, that gets each action. `uses(column)` gives the formula that is 1 for a case whose decision
    took that column.
    """

    key: Key
    shares: Callable[[Array, Array], Array]
    limit_uses: Sequence[LimitUse] = ()
    draw: Draw | None = None
    uses: Callable[[str], Term] = lambda _: terms.number(0)


def decode(codes: Array, actions: int) -> tuple[Array, Array]:
    """Split each case's code, contest x `actions` + action, into two arrays: the contests and the actions.

    A contest numbers a tie for the last of a capacity, and is 0 for no tie. `actions` is the number of actions.
    """
    contests, plain_actions = np.divmod(codes, actions)
    return contests, plain_actions


def term_by_part(deciders: Sequence[Decider], term_of: Callable[[Decider], Term]) -> Term:
    """Return one term that applies `term_of` to the decider of each case's own part of the rows, such as its fold."""
    term_by_decider = {id(decider): term_of(decider) for decider in deciders}
    return terms.select(PART, [term_by_decider[id(decider)] for decider in deciders])
