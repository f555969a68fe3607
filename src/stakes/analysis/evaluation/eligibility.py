"""Which policies may be recommended."""

from stakes.analysis.evaluation.batches import batch_use
from stakes.analysis.evaluation.compliance import Compliance
from stakes.analysis.evaluation.knock_outs import disobedience
from stakes.analysis.evaluation.periods import period_of
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.problem.problem import Problem
from stakes.core.constraints import Limit
from stakes.core.numbers import figure
from stakes.core.records import record
from stakes.core.results import Caveat


@record
class Eligibility:
    """Policies are given by their positions."""

    eligible: list[int]
    possible: list[int]  # those that would be eligible without the targets
    over_limit: set[int]
    disobedient: set[int]
    targets: Compliance
    caveats: list[Caveat]
    is_enforced: bool  # whether the targets narrowed the choice, as they do unless no model's rule passes them

    @property
    def names(self) -> list[str]:
        return [self.targets.scoring.candidates[position].name for position in self.eligible]


def eligibility(scoring: Scoring) -> Eligibility:
    """Those that fit the limits, obey the knock-outs and pass the targets.

    If none passes the targets, the models' rules that were set to; or else all the others.
    """
    problem, candidates = scoring.problem, scoring.candidates
    over = _over_limits(scoring)
    disobedient = {i: caveat for i in scoring.choices if (caveat := disobedience(problem, candidates[i]))}
    obedient = [position for position in scoring.choices if position not in disobedient]
    possible = [position for position in obedient if position not in over] or obedient
    targets = Compliance(scoring, problem.constraints.only(problem.constraints.targets))
    eligible = [position for position in possible if targets.passes(position)]
    # Where one fitted rule's miss is excused, a hair's breadth must not rule out another that may be far cheaper.
    fitted = [i for i in possible if candidates[i].traits.keeps_targets and not candidates[i].saved]
    excused = [i for i in eligible if candidates[i].model and not candidates[i].saved] if targets.constraints else []
    alike = [i for i in fitted if i not in eligible and any(targets.misses_alike(i, other) for other in excused)]
    eligible = sorted([*eligible, *alike])
    eligible = [*_standing_despite_a_miss(scoring, targets, possible, eligible), *eligible] or possible
    caveats = [caveat for caveat in (*over.values(), *disobedient.values()) if caveat]
    is_enforced = eligible[0] in alike or targets.passes(eligible[0])
    return Eligibility(eligible, possible, set(over), set(disobedient), targets, caveats, is_enforced)


def _standing_despite_a_miss(
    scoring: Scoring, targets: Compliance, possible: list[int], passing: list[int]
) -> list[int]:
    """The models' rules that stay among the choices, although the judged cases show that they miss a target.

    A lot, or a rule without a model, keeps a share whatever becomes of the scores. That it passes is no reason to drop
    a cheaper rule that was set to keep the targets, or a saved one where no new rule was fitted to its score.
    """
    candidates, costs = scoring.candidates, [getattr(policy, scoring.ranked_by) for policy in scoring.policies]
    failing = [i for i in possible if candidates[i].model and i not in passing]
    if not passing:
        return [i for i in failing if targets.is_set_to_keep(i)]
    best = min(passing, key=costs.__getitem__)
    cheaper = [i for i in failing if costs[i] < costs[best]]
    if candidates[best].traits.is_baseline and not any(each.model and each.method for each in candidates):
        return [i for i in cheaper if candidates[i].saved]
    is_without_ranking = candidates[best].traits.is_baseline or candidates[best].final.quotas
    return [i for i in cheaper if targets.is_set_to_keep(i)] if is_without_ranking else []


def _over_limits(scoring: Scoring) -> dict[int, Caveat | None]:
    """The policies that take more than a limit allows. Those that were not made here get a caveat that says so."""
    constraints, over = scoring.problem.constraints, dict[int, Caveat | None]()
    for limit in (each for each in constraints.limits if each.price_cap is None):
        on_average = Compliance(scoring, constraints.only([limit]).on_average)
        for position in scoring.choices:
            candidate = scoring.candidates[position]
            is_already_made = candidate.final.rule.is_already_made
            # Past decisions are costed with the team that they needed.
            if position in over or (is_already_made and limit == constraints.team):
                continue
            if limit in candidate.final.limits(constraints).limits:
                if is_already_made and (caveat := _over_in_batches(scoring.problem, candidate, limit)):
                    over[position] = caveat
            elif not (on_average.passes if candidate.saved else on_average.is_kept_in_tuning)(position):
                over[position] = (
                    _over_on_average(scoring, position, limit) if candidate.saved or is_already_made else None
                )
    return over


def _over_in_batches(problem: Problem, candidate: Candidate, limit: Limit) -> Caveat | None:
    """A batch turns away the cases of any rule, but cannot undo decisions that were already made."""
    use, per = batch_use(problem.decided_by(candidate.final), candidate.final.term, limit), problem.constraints.per
    if not (is_over := use.is_over).any():
        return None
    groups = f"{period.unit}s" if (period := period_of(problem, ())) else f"values of {per}"
    where = f" for {is_over.sum():,} of {len(is_over):,} {groups}" if per else ""
    took = f"{figure(use.used[is_over].sum())} {'went on' if limit.is_money else 'cases got'} {limit.subject}"
    return Caveat(
        "over-capacity",
        f"{candidate.name} exceeds the {limit.wording.noun}{where}: {took} where there was room for "
        f"{figure(use.slots[is_over].sum())}. Its decisions are costed as they were made, and it cannot be "
        "recommended.",
    )


def _over_on_average(scoring: Scoring, position: int, limit: Limit) -> Caveat:
    """A saved rule is checked on the judged rows, and any other on those that tune."""
    candidate = scoring.candidates[position]
    scoring, place = (scoring, position) if candidate.saved else scoring.final_on_tuning_rows(position)
    pool = scoring.problem.decided_by(candidate.final).pool(scoring.moments.parts)
    used, room = (
        figure(each.sum() / pool.batches, 3) for each in (scoring.moments.workload(place, limit), pool.slots(limit))
    )
    return Caveat(
        "over-capacity",
        f"{candidate.name} needs {used} on average to {limit.subject}, where the limit is {room}. It is costed as it "
        "decides, and cannot be recommended.",
    )
