"""Who got the places, in the form that every way of filling a capacity gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.capacity import Decider, Limit
from stakes.core.terms import Term
from stakes.io.cases import PART


@dataclass(frozen=True)
class LimitUse:
    """How one limit bears on one policy. `cutoff` works out the fixed cutoff when it is asked for."""

    limit: Limit
    slots: Array
    ranked_by: str | None = None
    shared: float = 0.0
    slot_values: Array | None = None
    cutoff: Callable[[], float | None] = lambda: None


@dataclass(frozen=True)
class Allocation:
    """Each case has a code. `shares(codes, groups)` gives, for such cases, the share that gets each action."""

    key: Key
    shares: Callable[[Array, Array], Array]
    limit_uses: Sequence[LimitUse] = ()


def across(deciders: Sequence[Decider], term_of: Callable[[Decider], Term]) -> Term:
    """One term from the rule that decides each part."""
    made = {id(decider): term_of(decider) for decider in deciders}
    return terms.select(PART, [made[id(decider)] for decider in deciders])
