"""Words the reasons to take care with what `monitor` found."""

from collections.abc import Iterator

from stakes.analysis.monitoring.calendar import Calendar
from stakes.analysis.monitoring.cells import Cells
from stakes.analysis.monitoring.outcomes import Shortage
from stakes.analysis.monitoring.ranking import Ranking
from stakes.analysis.monitoring.reference import Reference
from stakes.analysis.monitoring.signals import limit_use
from stakes.analysis.monitoring.watches import Run
from stakes.core.arguments import Arg
from stakes.core.errors import quoted
from stakes.core.numbers import figure, fixed, percent
from stakes.core.results import Caveat
from stakes.core.words import counted, series
from stakes.io.cases.layout import Cases


def of_shortage(short: Shortage | None, calendar: Calendar, actual: str, matures: int) -> Iterator[Caveat]:
    """Yield a caveat if mature periods have far fewer of an outcome than the scores predict, and so are not judged."""
    if short is None:
        return
    whose = f" that got {quoted(short.action)}" if short.action else ""
    finding = (
        f"From {calendar.labels[short.start]} on, {figure(round(short.seen))} of the mature cases{whose} have the "
        f"outcome {quoted(short.outcome)}, where the scores predict {figure(round(short.due))}. So those periods are "
        "not judged."
    )
    longer = f"If outcomes take longer than {counted(matures, 'day')}, raise {Arg.MATURES}."
    if short.action:
        longer += f" If that action hides them, name the actions that do not with {Arg.SEEN}."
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


def of_fallen_auc(run: Run | None, ranking: Ranking | None, calendar: Calendar, then: Reference) -> Iterator[Caveat]:
    """Yield a caveat if the scores tell the outcomes apart clearly less well in this run of periods."""
    if run and ranking and (now := ranking.merged(calendar.between(run.start, run.stop)).auc_and_ks(0)):
        yield Caveat(
            "ranking-fell",
            f"The scores tell the outcomes apart less well than when the rule was saved. Since "
            f"{calendar.labels[run.start]} their AUC is {fixed(now[0], 2)}, down from "
            f"{fixed(then.spec.promise.auc or 0, 2)}, where 0.5 is chance.",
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
