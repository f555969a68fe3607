"""Which policies may be recommended."""

from stakes.analysis.evaluation.batches import batch_use
from stakes.analysis.evaluation.knock_outs import disobedience
from stakes.analysis.evaluation.periods import period_of
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.evaluation.targets import passes_targets
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Query
from stakes.core import terms, tolerances
from stakes.core.numbers import figure
from stakes.core.records import record
from stakes.core.results import Caveat

# On a large input a fitted rule's cut may fall inside a bucket, and so take a few cases more than was planned.
_ROOM_TO_SPARE = 1e-3


@record
class Eligibility:
    """Each but the last holds the names of policies."""

    names: list[str]
    over_capacity: set[str]
    disobedient: set[str]
    caveats: list[Caveat]


def eligibility(scoring: Scoring) -> Eligibility:
    """Those that fit the limits, obey the knock-outs and pass the floors.

    If none passes the floors, those that were tuned to; or else all the others.
    """
    problem, candidates = scoring.problem, scoring.candidates
    choices = [candidates[position] for position in scoring.choices]
    over = _over_on_average(problem, choices) if problem.realtime else _over_in_batches(problem, choices)
    disobedient = {each.name: caveat for each in choices if (caveat := disobedience(problem, each))}
    obedient = [position for position in scoring.choices if candidates[position].name not in disobedient]
    possible = [position for position in obedient if candidates[position].name not in over] or obedient
    passing = [position for position in possible if passes_targets(scoring, position)]
    tuned_to = [position for position in possible if candidates[position].traits.keeps_floors]
    return Eligibility(
        names=[candidates[position].name for position in passing or tuned_to or possible],
        over_capacity=set(over),
        disobedient=set(disobedient),
        caveats=[caveat for caveat in (*over.values(), *disobedient.values()) if caveat],
    )


def _has_own_team(problem: Problem, candidate: Candidate) -> bool:
    return bool(problem.staff) and candidate.final.rule.is_already_made


def _over_in_batches(problem: Problem, candidates: list[Candidate]) -> dict[str, Caveat | None]:
    """A batch turns away the cases of any rule, but cannot undo decisions that were already made."""
    capacity, over = problem.capacity, dict[str, Caveat | None]()
    for each in candidates:
        if capacity is None or not each.final.rule.is_already_made or _has_own_team(problem, each):
            continue
        for limit in capacity.limits:
            if (
                limit.overtime is None
                and (is_over := (use := batch_use(problem, each.final.term, limit)).is_over).any()
            ):
                groups = f"{period.unit}s" if (period := period_of(problem, ())) else f"values of {capacity.per}"
                where = f" for {is_over.sum():,} of {len(is_over):,} {groups}" if capacity.per else ""
                used, action = figure(use.used[is_over].sum()), problem.costs.actions[limit.action]
                took = f"{used} cases got {action}" if limit.spend is None else f"{used} went on {action}"
                over.setdefault(
                    each.name,
                    Caveat(
                        "over-capacity",
                        f"{each.name} exceeds the {'budget' if capacity.budget else 'capacity'}{where}: {took} where "
                        f"there was room for {figure(use.slots[is_over].sum())}. Its decisions are costed as they "
                        "were made, and it cannot be recommended.",
                    ),
                )
    return over


def _over_on_average(problem: Problem, candidates: list[Candidate]) -> dict[str, Caveat | None]:
    """By the final rules on the tuning rows, where those that were fitted to the room meet it."""
    assert problem.realtime
    pool, over = problem.pool(problem.splits.tuning), dict[str, Caveat | None]()
    unchecked = [each for each in candidates if not (_has_own_team(problem, each) or each.capacity_in(problem))]
    pairs = [(each, limit) for each in unchecked for limit in problem.realtime.limits]
    taken = [terms.where(each.final.term.equals(limit.action), pool.weight * limit.usage, 0.0) for each, limit in pairs]
    [tally] = problem.table.tally(Query((), taken, (), pool.where))
    for (each, limit), used in zip(pairs, tally.sums[:, 0], strict=True):
        spare = _ROOM_TO_SPARE if each.is_learnt and problem.table.rows > 1 / _ROOM_TO_SPARE else tolerances.PLACES_USED
        if used > (room := pool.slots(limit).sum()) * (1 + spare):
            message = (
                f"{each.name} needs {figure(used / pool.batches, 3)} of a limit of {figure(room / pool.batches, 3)} to "
                f"{problem.costs.actions[limit.action]} on average. It is costed as it decides, and cannot be "
                "recommended."
            )
            over[each.name] = (
                Caveat("over-capacity", message) if each.saved or each.final.rule.is_already_made else None
            )
    return over
