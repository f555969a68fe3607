"""Tells whether the cases that lack an outcome are mostly those of some actions, or the riskier ones."""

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
# Cases that lack an outcome are riskier if their predicted rate of positives is this many times that of the rest.
_RISKIER = 1.25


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


def missing_by_risk(chances: Array, cases: Array, with_outcomes: Array) -> str | None:
    """Return a sentence if the cases without outcomes are clearly riskier than the rest, or else None.

    The arrays have an entry for each kind of case, and `chances` is its predicted rate of positives. Positives often
    take longest to settle, and a few in a hundred cases can be half of them.
    """
    lacking = cases - with_outcomes
    if not (lacking.any() and with_outcomes.any()):
        return None
    theirs, others = (float(np.average(chances, weights=each)) for each in (lacking, with_outcomes))
    variance = np.average((chances - others) ** 2, weights=cases) * (1 / lacking.sum() + 1 / with_outcomes.sum())
    if theirs < _RISKIER * others or (theirs - others) ** 2 <= 2 * _LEAST_EVIDENCE * variance:
        return None
    return (
        f"The scores predict that {percent(theirs)} of the cases without outcomes are positive, against "
        f"{percent(others)} of the rest."
    )
