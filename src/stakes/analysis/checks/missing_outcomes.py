"""Tells whether the cases that lack an outcome are mostly those of some actions, such as those let through."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stakes.analysis.checks.contingency import log_likelihood_ratio
from stakes.backends.table import Array
from stakes.core.errors import quoted
from stakes.core.numbers import percent

# Leaving the cases out would change the mix of actions too much if one kept under this share of what another keeps.
_LEAST_PART_KEPT = 0.9
# The log likelihood ratio that chance gives about once in a thousand.
_LEAST_EVIDENCE = 5.4


class MissingByAction(NamedTuple):
    """This holds a sentence on how unevenly outcomes are missing, and the actions whose cases mostly have them."""

    finding: str
    seen: list[str]


def missing_by_action(actions: Sequence[str], cases: Array, with_outcomes: Array) -> MissingByAction | None:
    """Find whether one action's cases have their outcomes far less often than another's. Return None if not.

    `cases` and `with_outcomes` have a count for each action.
    """
    [used] = cases.nonzero()
    if not with_outcomes.any():
        return None
    shares = with_outcomes / np.where(cases > 0, cases, np.inf)
    most = used[shares[used].argmax()]
    best = np.full(len(used), most)
    evidence = log_likelihood_ratio(with_outcomes[used], cases[used], with_outcomes[best], cases[best])
    short = used[(shares[used] < _LEAST_PART_KEPT * shares[most]) & (evidence > _LEAST_EVIDENCE)]
    if not len(short):
        return None
    least = short[shares[short].argmin()]
    return MissingByAction(
        f"Outcomes are known for {percent(shares[most])} of the cases that got {quoted(actions[most])}, but for "
        f"{percent(shares[least])} of those that got {quoted(actions[least])}.",
        [actions[action] for action in used.tolist() if action not in short],
    )
