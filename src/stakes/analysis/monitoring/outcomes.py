"""Checks that the mature cases have the outcomes that they should, and finds from when those seem still to come."""

from typing import NamedTuple

import numpy as np

from stakes.analysis.checks.missing_outcomes import missing_by_action
from stakes.analysis.monitoring.calendar import Calendar
from stakes.analysis.monitoring.cells import Cells
from stakes.analysis.monitoring.signals import shortage_signals
from stakes.analysis.monitoring.watches import Looks
from stakes.backends.table import Array
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import figure
from stakes.core.results import Caveat
from stakes.core.words import counted, series


def require_outcomes(cells: Cells, calendar: Calendar, actual: str, *, drop_missing: bool) -> list[Caveat]:
    """Raise if a mature case lacks an outcome that it should have. With `drop_missing`, return a caveat instead.

    Even then, raise if leaving such cases out would mislead: if they are those of one action, or of one outcome.
    """
    is_due, counts = cells.needs_outcome & (cells.slices < calendar.mature), cells.moments.cases
    if not (is_missing := is_due & ~cells.has_outcome).any():
        return []
    costs, is_present = cells.moments.problem.costs, is_due & cells.has_outcome
    what = quoted(actual)
    if (is_missing & cells.lacks_amount).any():
        what += f" or a column of the costs ({series(map(quoted, costs.columns), 'or')})"
    finding = (
        f"{counted(float(counts @ is_missing), 'case')} in mature periods, first in "
        f"{calendar.labels[cells.slices[is_missing].min()]}, lack {what}."
    )
    outcomes = np.unique(cells.moments.outcomes[is_present])
    if len(outcomes) == 1 and outcomes[0] != cells.monitored.reference.outcome_shares.argmax():
        raise StakesError(
            f"{finding} All the others have the outcome {quoted(costs.outcomes[outcomes[0]])}, and a case without one "
            "is not assumed to have another. Give every mature case its outcome."
        )
    if uneven := missing_by_action(costs.actions, *((counts * x) @ cells.actions for x in (is_due, is_present))):
        raise StakesError(
            f"{finding} {uneven.finding} To leave the others out would mislead. If only some actions bring an outcome "
            f"to light, name them, as with {' '.join(Arg.SEEN.given(quoted(action)) for action in uneven.seen)}."
            + ("" if len(cells.moments.decisions) > 1 else f" If the real decisions differed, give {Arg.DECISION}.")
        )
    if not (drop_missing and is_present.any()):
        raise StakesError(
            f"{finding} If those are still to come, give a longer delay with {Arg.MATURES}. Otherwise fill them in, or "
            f"leave the cases out with {Arg.DROP_MISSING}."
        )
    return [Caveat("outcomes-dropped", f"{finding} They count in the scores and shares, but in no real cost.")]


def require_whole_audit(cells: Cells, is_mature: Array) -> None:
    """Raise if the cases of an audited action are all in the file, and the audit's weights do not add up to them."""
    if not cells.monitored.lists_everyone:
        return
    is_chosen = is_mature[cells.slices]
    audited, squares = ((x * (is_chosen & cells.is_audit)) @ cells.actions for x in (cells.weights, cells.squares))
    listed = (cells.promised * cells.weights * is_chosen) @ cells.actions
    # A quarter allows for rounded weights, and the rest for the luck of the draw.
    for action in np.flatnonzero((audited > 0) & (np.abs(audited - listed) > np.maximum(listed / 4, 4 * squares**0.5))):
        raise StakesError(
            f"The file has {figure(listed[action])} mature cases that got "
            f"{quoted(cells.moments.problem.costs.actions[action])}, but the weights of the audited ones add up to "
            f"{figure(audited[action])}. Give an audited row the weight 1 / (its chance of being drawn), and every "
            "other row the weight 1."
        )


class Shortage(NamedTuple):
    """This says that from the period at position `start` on, the `outcome` has only `seen` of the `due` cases.

    `action` is set if only the cases that got that action are short of it.
    """

    start: int
    outcome: str
    seen: float
    due: float
    action: str | None


def find_shortage(cells: Cells, is_mature: Array, looks: Looks) -> Shortage | None:
    """Find an outcome that is far rarer in the last mature periods than the scores predict. Return None if none is."""
    outcomes, found = cells.moments.problem.costs.outcomes, []
    for outcome, signal in shortage_signals(cells, is_mature):
        if (run := signal.watch.alarm(looks)) and run.stands:
            seen, due = signal.figures(run)
            found.append(Shortage(run.start, outcomes[outcome], seen, due or 0, signal.subject))
    if len(found) == 2 and found[1].action:
        everyone, mildest = found
        # If the other actions have nearly all of theirs, the outcomes are not late, but hidden.
        return mildest if mildest.due - mildest.seen > 0.8 * (everyone.due - everyone.seen) else everyone
    return min(found, default=None)
