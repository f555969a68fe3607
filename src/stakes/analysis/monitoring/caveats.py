"""Words the reasons to take care with what `monitor` found."""

from collections.abc import Iterator, Sequence

import numpy as np

from stakes.analysis.monitoring.calendar import Calendar
from stakes.analysis.monitoring.cells import Cells
from stakes.analysis.monitoring.outcomes import Shortage
from stakes.analysis.monitoring.signals import MATERIAL, count_watch, limit_use
from stakes.analysis.monitoring.watches import LOOKS
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.arguments import Arg
from stakes.core.errors import quoted
from stakes.core.numbers import figure, percent
from stakes.core.results import Caveat
from stakes.core.results.sizes import HIDDEN_AMONG
from stakes.core.words import counted, series
from stakes.io.cases.layout import Cases

_FEW_CASES = 3


def of_shortage(
    short: Shortage | None, cells: Cells, calendar: Calendar, actual: str, matures: int
) -> Iterator[Caveat]:
    """Yield a caveat if mature periods have far fewer of an outcome than the scores predict, and so are not judged."""
    if short is None:
        return
    whose = f" that got {quoted(short.action)}" if short.action else ""
    finding = (
        f"From {calendar.labels[short.start]} on, {figure(round(short.seen))} of the mature cases{whose} have the "
        f"outcome {quoted(short.outcome)}, where the scores predict {figure(round(short.due))}. So those periods are "
        "not judged."
    )
    if short.is_of_cost:
        finding = (
            f"From {calendar.labels[short.start]} on, the mature cases with the outcome {quoted(short.outcome)} cost "
            f"{percent(short.seen / short.due)} of what was predicted for such cases, as if their losses were not yet "
            "booked. So those periods are not judged."
        )
    longer = f"If outcomes take longer than {counted(matures, 'day')}, raise {Arg.MATURES}."
    if short.action and not cells.monitored.seen:
        longer += f" If that action hides them, name the actions that do not with {Arg.SEEN}."
    if cells.own is not cells and not short.is_of_cost:
        longer += " People who overrule the rule wisely can have the same effect."
    yield Caveat(
        "outcomes-late", f"{finding} {longer} If they are all in, say so with {Arg.TRUST.given(quoted(actual))}."
    )


def of_absent_actions(cells: Cells, *, has_outcomes: bool) -> Iterator[Caveat]:
    """Yield a caveat if no case got an action that many should have, since the file may hold only the others."""
    actions = cells.moments.problem.costs.actions
    if not cells.absent_actions:
        return
    finding = f"No case got {series((quoted(actions[action]) for action in cells.absent_actions), 'or')}"
    if cells.lacks_other_actions:
        yield Caveat(
            "some-cases-only",
            f"{finding}, so the file is taken to hold only the other cases. A change in the scores, the shares or the "
            "whole cost cannot be watched. For that, give all the cases, with blanks for the unknown outcomes.",
        )
    elif has_outcomes and not cells.monitored.seen:
        yield Caveat(
            "some-cases-only",
            f"{finding}. If the file holds only the cases that have outcomes, name their actions with {Arg.SEEN}: "
            "their scores and their cost cannot be compared with those of all the cases.",
        )


def of_ignored_outcomes(cells: Cells, is_mature: Array) -> Iterator[Caveat]:
    """Yield a caveat if just some cases of the unseen actions have outcomes, which may be an audit without weights."""
    is_unseen = is_mature[cells.slices] & ~cells.needs_outcome & cells.is_promised & ~cells.is_audit
    ignored = float(cells.moments.cases @ (is_unseen & cells.has_outcome))
    if 0 < ignored < cells.moments.cases @ is_unseen / 2 and not cells.is_audit.any():
        yield Caveat(
            "outcomes-ignored",
            f"The outcomes of {counted(ignored, 'mature case')} with an unseen action are ignored. If those cases were "
            f"drawn at random, give their weights with {Arg.WEIGHT}, and the whole cost can be known.",
        )


def of_segments(cells: Cells, column: str, labels: Sequence[str]) -> Iterator[Caveat]:
    """Yield a caveat on the segment whose positives are furthest past their prediction, if it stands out from the rest.

    The slices of the cells are the `labels`, and then the cases that are in none.
    """
    problem, is_listed = cells.moments.problem, np.arange(cells.size) < len(labels)
    if problem.positive is None or not cells.monitored.reference.predicts:
        return
    watch = count_watch(cells, list(range(len(problem.costs.actions))), problem.positive, is_listed)
    seen, due = watch.sizes + watch.excess, watch.sizes
    ratios = (seen.sum() - seen) / np.maximum(due.sum() - due, tolerances.TINY)  # of the other segments
    gaps = seen - due * np.maximum(ratios, 1)
    is_material = (gaps > MATERIAL * due) & (due < due.sum()) & (cells.total(cells.moments.cases) >= HIDDEN_AMONG)
    # A few more cases are allowed for, since there may be very many segments.
    errors = np.where(is_material, gaps / np.sqrt(watch.variances * np.maximum(ratios, 1) + _FEW_CASES), 0)
    if errors[at := int(errors.argmax())] > LOOKS["day"].z:
        yield Caveat(
            "segment-stands-out",
            f"Where {column} is {quoted(labels[at])}, {figure(round(seen[at]))} cases have the outcome "
            f"{quoted(problem.costs.outcomes[problem.positive])}, and the scores predicted {figure(round(due[at]))}. "
            "They understate the risk there far more than elsewhere. A rule made with "
            f"{Arg.TUNE_BY.given(quoted(column))} would allow for that.",
        )


def of_policy(cells: Cells) -> Iterator[Caveat]:
    """Yield the caveats on what this policy, or its file, does not let `monitor` watch."""
    reference, spec = cells.monitored.reference, cells.monitored.reference.spec
    if spec.promise.profile is None:
        lacking = ["the PSI", "an alarm on the predicted cost"]
        if not reference.predicts:
            lacking = ["the PSI", "the predicted cost", "the predicted outcomes"]
        yield Caveat(
            "no-profile",
            f"The policy's file has no profile of the cases that made it, as none from before version 0.3 has. So it "
            f"goes without {series(lacking)}. To add one, run stakes evaluate on those cases with {Arg.POLICY}, "
            "--choose and --save.",
        )
    if spec.promise.unobserved_share:
        share = 1 - float(cells.promised @ cells.weights) / float(cells.population @ cells.weights)
        yield Caveat(
            "other-cases",
            f"The promise leaves out the cases whose outcomes were never seen, and so does every figure here but the "
            f"shares. They are those where {spec.decider.knock_outs.rules[-1].condition}: {percent(share)} of these.",
        )
    for limit in spec.constraints.limits:
        if limit_use(cells, limit) is None and not cells.lacks_other_actions:
            yield Caveat(
                "limit-not-watched",
                f"The {limit.name} is not watched, since the policy does not say for which cases it is. Name the "
                f"column of their batches with {Arg.PER}.",
            )


def of_input(cases: Cases) -> Iterator[Caveat]:
    """Yield the notes from reading the input, and a caveat for each source from which rows were dropped."""
    yield from (Caveat("input", note) for note in cases.notes)
    for source in cases.sources:
        if source.dropped:
            yield Caveat(
                "dropped-rows",
                f"{counted(source.dropped, 'row')} of {source.name} lacked a needed value or a match, and are "
                "left out.",
            )
