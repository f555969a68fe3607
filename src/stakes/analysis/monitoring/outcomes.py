"""Checks that the mature cases have the outcomes that they should, and finds from when those seem still to come."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stakes.analysis.checks.missing_amounts import unpriced
from stakes.analysis.checks.missing_outcomes import missing_by_action, missing_by_risk, require_audit_weights
from stakes.analysis.monitoring.calendar import Calendar
from stakes.analysis.monitoring.cells import MOST_MISSING, Cells
from stakes.analysis.monitoring.signals import count_watch, counts, falling, loss_watch
from stakes.analysis.monitoring.watches import Looks, Rise
from stakes.backends.table import Array
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.results import Caveat
from stakes.core.words import counted, series

# Outcomes seem late if this share of the expected ones is lacking. It takes more among some of the cases, or in a loss.
_LACKING, _LACKING_IN_PART = 1 / 3, 1 / 2
# Cases that lack an amount may be left out only if no outcome loses a share that is this much more than another's.
_MOST_UNEVEN = 0.02


def require_outcomes(cells: Cells, calendar: Calendar, actual: str, *, drop_missing: bool) -> list[Caveat]:
    """Raise if a mature case lacks an outcome that it should have. With `drop_missing`, return a caveat instead.

    Even then, raise if leaving such cases out would mislead: if they are of one action or outcome, or the riskier ones.
    """
    _require_amounts(cells, cells.slices < calendar.mature)
    is_due, sizes = cells.needs_outcome & (cells.slices < calendar.mature), cells.moments.cases
    if not (is_missing := is_due & ~cells.has_outcome).any():
        return []
    costs, is_present = cells.moments.problem.costs, is_due & cells.has_outcome
    what = quoted(actual)
    if (is_missing & cells.lacks_amount).any():
        what += f" or a column of the costs ({series(map(quoted, costs.columns), 'or')})"
    finding = (
        f"{counted(float(sizes @ is_missing), 'case')} in mature periods, first in "
        f"{calendar.labels[cells.slices[is_missing].min()]}, lack {what}."
    )
    outcomes = np.unique(cells.moments.outcomes[is_present])
    if len(outcomes) == 1 and outcomes[0] != cells.monitored.reference.outcome_shares.argmax():
        raise StakesError(
            f"{finding} All the others have the outcome {quoted(costs.outcomes[outcomes[0]])}, and a case without one "
            "is not assumed to have another. Give every mature case its outcome."
        )
    overruled = "" if len(cells.moments.decisions) > 1 else f" If the real decisions differed, give {Arg.DECISION}."
    if uneven := missing_by_action(costs.actions, *((sizes * x) @ cells.actions for x in (is_due, is_present))):
        raise StakesError(
            f"{finding} {uneven.finding} To leave the others out would mislead. If only some actions bring an outcome "
            f"to light, name them, as with {' '.join(Arg.SEEN.given(quoted(action)) for action in uneven.seen)}."
            + overruled
        )
    if not (drop_missing and is_present.any()):
        raise StakesError(
            f"{finding} If those are still to come, give a longer delay with {Arg.MATURES}. Otherwise fill them in, or "
            f"leave the cases out with {Arg.DROP_MISSING}.{overruled if cells.monitored.seen else ''}"
        )
    problem, judged = cells.moments.problem, sizes * is_due * cells.is_complete[cells.slices]
    if problem.positive is not None and not problem.outcomes_complete:
        chances = cells.chances[:, problem.positive]
        if riskier := missing_by_risk(costs.actions, cells.actions, chances, judged, judged * is_present):
            raise StakesError(
                f"{finding} {riskier} To leave them out would flatter the rule. Fill them in or, if they are still to "
                f"come, give a longer delay with {Arg.MATURES}."
            )
    message = f"{finding} They count in the scores and shares, but in no real cost."
    if not problem.outcomes_complete and (unjudged := int((~cells.is_complete[: calendar.mature]).sum())):
        message += (
            f" The outcomes that do come first are no fair sample, so the {counted(unjudged, calendar.every)} in which "
            f"over {MOST_MISSING:.0%} are missing {'is' if unjudged == 1 else 'are'} not judged. If no more will "
            f"come, say so with {Arg.TRUST.given(quoted(actual))}."
        )
    return [Caveat("outcomes-dropped", message)]


def _require_amounts(cells: Cells, is_mature: Array) -> None:
    """Raise if mature cases have their outcome but lack an amount, unless that befalls all the outcomes alike."""
    problem = cells.moments.problem
    is_known = is_mature & (cells.needs_outcome | cells.is_audited) & ~cells.lacks_outcome
    lacking, known = (
        np.bincount(cells.moments.outcomes, cells.moments.cases * each, len(problem.costs.outcomes))
        for each in (is_known & cells.lacks_amount, is_known)
    )
    shares = lacking / np.maximum(known, 1)
    least, at = shares.min(where=known > 0, initial=1), int(shares.argmax())
    is_needed_by_all = all(all(problem.costs.outcomes_reading(name)) for name in problem.costs.columns)
    if shares[at] > least + _MOST_UNEVEN * (is_needed_by_all or least > 0):
        hint = (
            ""
            if cells.monitored.seen
            else f" If some actions never bring it to light, name the others with {Arg.SEEN}."
        )
        columns = series(map(quoted, problem.known_after or problem.costs.columns), "or")
        raise unpriced(float(lacking[at]), problem.costs.outcomes[at], columns, hint)


def require_whole_audit(cells: Cells, is_mature: Array) -> None:
    """Raise if the cases of an audited action are all in the file, and the audit's weights do not add up to them."""
    if not cells.monitored.lists_everyone:
        return
    is_chosen = is_mature[cells.slices]
    audited, squares = ((x * (is_chosen & cells.is_audit)) @ cells.actions for x in (cells.weights, cells.squares))
    listed = (cells.promised * cells.weights * is_chosen) @ cells.actions
    require_audit_weights(cells.moments.problem.costs.actions, listed, audited, squares)


class Shortage(NamedTuple):
    """This says that from the period at position `start` on, the `outcome` has only `seen` of the `due` cases.

    `action` is set if only the cases that got that action are short of it. With `is_of_cost`, the cases are there, and
    the two figures are what they cost.
    """

    start: int
    outcome: str
    seen: float
    due: float
    action: str | None = None
    is_of_cost: bool = False


def find_shortage(cells: Cells, is_mature: Array, looks: Looks, *, by_action: bool = True) -> Shortage | None:
    """Find an outcome that is far rarer in the last mature periods than the scores predict. Return None if none is.

    `by_action` also tests the cases that got the mildest action alone, which is fair only if the scores have not moved.
    """
    found = []
    for kind, watch in shortage_watches(cells, is_mature):
        if (by_action or kind.action is None) and (run := watch.alarm(looks)) and run.stands:
            seen, due = counts(watch, -1)(run)
            found.append(kind._replace(start=run.start, seen=seen, due=due or 0))
    of_counts = [each for each in found if not each.is_of_cost]
    if len(of_counts) == 2 and of_counts[1].action:
        everyone, mildest = of_counts
        # If the other actions have nearly all of theirs, the outcomes are not late, but hidden.
        return mildest if mildest.due - mildest.seen > 0.8 * (everyone.due - everyone.seen) else everyone
    return min(found, key=lambda each: each.start, default=None)


def shortage_watches(cells: Cells, is_mature: Array) -> Iterator[tuple[Shortage, Rise]]:
    """Yield each watch for outcomes that have yet to come, with the kind of shortage that it would show.

    The first is of all the cases whose outcomes count. Another is of just the cases that got the mildest action, whose
    outcomes may never come to light. A last one is of a loss that is booked after its outcome.
    """
    reference, problem, seen = cells.monitored.reference, cells.moments.problem, cells.monitored.seen
    costs, mildest = problem.costs, cells.monitored.mildest
    if seen and not reference.predicts:
        return
    # The commonest outcome is what a case has until another arrives.
    others = [y for y in range(len(costs.outcomes)) if y != reference.outcome_shares.argmax()]
    for outcome in others if problem.positive is None else [problem.positive]:
        kind = Shortage(0, costs.outcomes[outcome], 0, 0)
        if not seen or mildest is None:
            yield kind, _lacking(cells, list(range(len(costs.actions))), outcome, is_mature, _LACKING)
        if mildest is not None and reference.predicts:
            least = _LACKING if mildest in seen else _LACKING_IN_PART
            yield kind._replace(action=costs.actions[mildest]), _lacking(cells, [mildest], outcome, is_mature, least)
        if losses := loss_watch(cells, outcome, is_mature):
            yield kind._replace(is_of_cost=True), replace(falling(losses), least=_LACKING_IN_PART)


def _lacking(cells: Cells, actions: list[int], outcome: int, is_mature: Array, least: float) -> Rise:
    """Return the watch for this share, or more, of an outcome to be lacking among the cases of these actions.

    It must be lacking against the promise's own share too, or scores that have crept up would pass for late outcomes.
    """
    reference = cells.monitored.reference
    watch = replace(falling(count_watch(cells, actions, outcome, is_mature)), least=least)
    if reference.cases is None or cells.lacks_other_actions:
        return watch
    share = reference.cases[actions, outcome].sum() / reference.cases.sum()
    due, seen = cells.total(cells.promised * cells.weights) * (watch.sizes > 0) * share, watch.sizes - watch.excess
    return replace(watch, provided=replace(watch, sizes=due, excess=due - seen))
