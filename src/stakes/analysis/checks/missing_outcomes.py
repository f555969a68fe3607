"""Tells whether the cases that lack an outcome are mostly those of some actions, or the riskier ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stakes.analysis.checks.contingency import log_likelihood_ratio
from stakes.backends.table import Array
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import figure, percent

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


def missing_by_risk(
    actions: Sequence[str], shares: Array, chances: Array, cases: Array, with_outcomes: Array
) -> str | None:
    """Return a sentence if, among one action's cases, those without outcomes are clearly the riskier. Otherwise None.

    The arrays have an entry for each kind of case: its `shares` of the actions, its predicted rate of positives, and
    its counts. Positives often take longest to settle, and a few cases in a hundred can be half of them.
    """
    for action, share in zip(actions, shares.T, strict=True):
        lacking, known = (cases - with_outcomes) * share, with_outcomes * share
        if not (lacking.any() and known.any()):
            continue
        theirs, others = (float(np.average(chances, weights=each)) for each in (lacking, known))
        variance = np.average((chances - others) ** 2, weights=lacking + known) * (1 / lacking.sum() + 1 / known.sum())
        if theirs >= _RISKIER * others and (theirs - others) ** 2 > 2 * _LEAST_EVIDENCE * variance:
            return (
                f"Among the cases that got {quoted(action)}, the scores predict that {percent(theirs)} of those "
                f"without outcomes are positive, against {percent(others)} of the rest."
            )
    return None


def require_audit_weights(actions: Sequence[str], listed: Array, audited: Array, squares: Array) -> None:
    """Raise if an action's `audited` weights are far from the number of its `listed` cases. Each array is by action.

    `squares` are the sums of the squared weights.
    """
    # A quarter allows for rounded weights, and the rest for the luck of the draw.
    is_far = (audited > 0) & (np.abs(audited - listed) > np.maximum(listed / 4, 4 * squares**0.5))
    for action in np.flatnonzero(is_far).tolist():
        raise StakesError(
            f"The file has {figure(listed[action])} cases to judge that got {quoted(actions[action])}, but the weights "
            f"of the audited ones add up to {figure(audited[action])}. Give an audited row the weight 1 / (its chance "
            "of being drawn), and every other row the weight 1."
        )
