"""Narrows the judged policies down to those that the recommendation is chosen from.

1. `eligibility` keeps the policies that fit the limits, obey the knock-outs and pass the targets.
2. `shortlist` keeps one fitted rule for each model, and the policies that were not fitted here. A model's rules cost
   nearly the same, so to take the cheapest on the judged cases would mostly be to pick by noise.
3. `with_standing` marks each policy's result with both, and `costing/ranking.py` takes the cheapest on the shortlist.

A policy's position is its index in `scoring.candidates`.
"""

import math
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stakes.analysis.evaluation.contenders import baseline_label
from stakes.analysis.evaluation.judging.batches import batch_use
from stakes.analysis.evaluation.judging.compliance import Compliance
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.periods import period_of
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.fitting.methods.constrained import Constrained
from stakes.analysis.fitting.methods.least_cost import Calibrated, Segmented
from stakes.analysis.fitting.methods.thresholds import Stated
from stakes.analysis.inference.variance import Uncertainty
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Query
from stakes.core import terms
from stakes.core.constraints import ONE, Limit
from stakes.core.numbers import figure
from stakes.core.results import Caveat, PolicyResult
from stakes.core.words import counted, series

# Another rule replaces the calibrated one only if it leads by this many standard errors. That can really happen where
# the true probability jumps at some score.
_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Eligibility:
    """Says which policies may be recommended, and why the others may not. Policies are given by their positions.

    Attributes:
        eligible: Those that may be recommended.
        possible: Those that would be eligible without the targets.
        over_limit: Those that take more than a limit allows.
        disobedient: Those that go against a knock-out.
        targets: How each policy stands against the targets.
        caveats: Why a saved rule or a column of past decisions is not eligible.
        is_enforced: Whether the targets narrowed the choice, as they do unless no model's rule passes them.
    """

    eligible: list[int]
    possible: list[int]
    over_limit: set[int]
    disobedient: set[int]
    targets: Compliance
    caveats: list[Caveat]
    is_enforced: bool

    @property
    def names(self) -> list[str]:
        """The names of the eligible policies."""
        return [self.targets.scoring.candidates[position].name for position in self.eligible]


def eligibility(scoring: Scoring) -> Eligibility:
    """Find the policies that may be recommended: those that fit the limits, obey the knock-outs and pass the targets.

    If none passes the targets, the models' rules that were fitted to keep them are eligible or, without any, all that
    fit the limits and obey the knock-outs.
    """
    problem, candidates = scoring.problem, scoring.candidates
    over = _over_limits(scoring)
    disobedient = {i: caveat for i in scoring.choices if (caveat := _disobedience_caveat(problem, candidates[i]))}
    obedient = [position for position in scoring.choices if position not in disobedient]
    possible = [position for position in obedient if position not in over] or obedient
    targets = Compliance(scoring, problem.constraints.only(problem.constraints.targets))
    eligible = [position for position in possible if targets.passes(position)]
    # If one rule's miss is put down to chance, so is nearly the same miss by another, which may be far cheaper.
    fitted = [i for i in possible if candidates[i].traits.keeps_targets and not candidates[i].saved]
    excused = [i for i in eligible if candidates[i].model and not candidates[i].saved] if targets.constraints else []
    alike = [i for i in fitted if i not in eligible and any(targets.misses_alike(i, other) for other in excused)]
    eligible = sorted([*eligible, *alike])
    eligible = [*_eligible_despite_a_miss(scoring, targets, possible, eligible), *eligible] or possible
    caveats = [caveat for caveat in (*over.values(), *disobedient.values()) if caveat]
    is_enforced = eligible[0] in alike or targets.passes(eligible[0])
    return Eligibility(eligible, possible, set(over), set(disobedient), targets, caveats, is_enforced)


def _eligible_despite_a_miss(
    scoring: Scoring, targets: Compliance, possible: list[int], passing: list[int]
) -> list[int]:
    """Return the positions of the models' rules that stay eligible although they miss a target on the judged cases.

    `possible` policies keep the limits and knock-outs, and `passing` ones the targets too. If none passes, every rule
    that was fitted to keep the targets stays. If the best that passes is a baseline or a random draw, which keeps a
    share whatever the scores do, the cheaper of those rules stay; or the cheaper saved ones, if a baseline is best and
    no rule was fitted in this run.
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
    """Find the policies that take more than a limit allows, by position.

    A saved rule or a column of past decisions maps to a caveat that says so, and any other policy to None.
    """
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
    """Return a caveat if past decisions took more of the limit than some batch had, and otherwise None.

    A full batch turns away the cases of any rule, but cannot undo decisions that were already made.
    """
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
    """Return the caveat that the policy at this position uses more of the limit in an average batch than it allows.

    A saved rule's use is measured on the judged rows, and any other's on the tuning rows.
    """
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


def _disobedience_caveat(problem: Problem, candidate: Candidate) -> Caveat | None:
    """Return a caveat if the policy decides some case against the problem's knock-outs, and otherwise None.

    Only past decisions, or a rule that was saved with other knock-outs, can do so.
    """
    knock_outs = problem.knock_outs
    if not knock_outs or candidate.final.knock_outs == knock_outs:
        return None
    decided = candidate.final.term
    differs = terms.where(knock_outs.action_or(decided).equals(decided), 0.0, problem.per_case.powers[0])
    [tally] = problem.table.tally(Query((), [differs], (), problem.among(problem.splits.judged)))
    judged, unseen = float(tally.sums.sum()), 0.0
    if problem.unseen:
        unseen = np.delete(problem.unseen_amount(ONE, problem.splits.judged), problem.unseen.action).sum()
    counts = [counted(cases, noun) for cases, noun in ((judged, "judged case"), (unseen, "unseen case")) if cases]
    if not counts:
        return None
    return Caveat(
        "disobeys-knock-outs",
        f"{candidate.name} goes against the knock-outs on {series(counts)}. It is costed as it "
        "decides, and cannot be recommended.",
    )


@dataclass(frozen=True)
class Shortlist:
    """Holds the policies that the recommendation is chosen from. Policies are given by their positions.

    Attributes:
        policies: The shortlist itself.
        of_models: The fitted rule that stands for each model, even where none may be recommended.
        without_targets: By model, the rule that would stand for it if there were no targets.
        leader_without_targets: The policy that would be recommended if there were no targets.
    """

    policies: list[int]
    of_models: list[int]
    without_targets: Mapping[str, int]
    leader_without_targets: int


def shortlist(
    scoring: Scoring, uncertainty: Uncertainty, eligibility: Eligibility, current: str | None, by_eye: Container[int]
) -> Shortlist:
    """Narrow the eligible policies to those that the recommendation is chosen from.

    They are one fitted rule for each model, the policies that were not fitted in this run, and today's, named
    `current`. A model keeps the rule that it would have without the targets, if that keeps them. Thresholds at the
    positions `by_eye` were picked by looking at the judged cases, so they are left out.
    """
    candidates, targets = scoring.candidates, scoring.problem.constraints.targets
    by_model: dict[str, list[int]] = defaultdict(list)
    for position in eligibility.possible:
        if candidates[position].method and candidates[position].kind != Stated.name:
            by_model[str(candidates[position].model)].append(position)
    unfitted = [i for i in eligibility.possible if not any(i in rules for rules in (*by_model.values(), by_eye))]

    def is_unaffected_by_targets(position: int) -> bool:
        """Return whether the policy's rule is the same as it would be without the targets."""
        return candidates[position].kind != Constrained.name and not candidates[position].is_bound_by(targets)

    def cost(position: int) -> float:
        """Return the cost by which the policy at this position is ranked."""
        return float(getattr(scoring.policies[position], scoring.ranked_by))

    free_rules = {model: list(filter(is_unaffected_by_targets, rules)) for model, rules in by_model.items()}
    free = {model: _preferred_rule(scoring, uncertainty, rules) for model, rules in free_rules.items() if rules}
    of_models = []
    for model, rules in by_model.items():
        allowed = [position for position in rules if position in eligibility.eligible] or rules
        if free.get(model) in allowed and eligibility.targets.is_set_to_keep(free[model]):
            of_models.append(free[model])
        else:
            bound = [i for i in allowed if candidates[i].traits.keeps_targets and targets] or allowed
            is_only_segmented = [candidates[position].kind for position in bound] == [Segmented.name]
            of_models.append(_preferred_rule(scoring, uncertainty, allowed if is_only_segmented else bound))
    chosen = [position for position in of_models if position in eligibility.eligible]
    leader = min([*filter(is_unaffected_by_targets, unfitted), *free.values()] or unfitted, key=cost)
    if leader in eligibility.eligible and leader in (*unfitted, *chosen):
        # A rule that the targets changed can beat it only by luck.
        chosen = [position for position in chosen if position in free.values() or cost(position) >= cost(leader)]
    listed = [i for i in eligibility.eligible if i in chosen or i in unfitted or candidates[i].name == current]
    return Shortlist(listed, of_models, free, leader)


def _preferred_rule(scoring: Scoring, uncertainty: Uncertainty, rules: Sequence[int]) -> int:
    """Return the position of the one rule that represents a model on the shortlist, out of the positions `rules`.

    That is the calibrated rule unless another clearly beats it or, without a calibrated one, the cheapest. A rule with
    a threshold for each segment is preferred only if it is significantly cheaper than that choice.
    """

    def total_cost(position: int) -> float:
        """Return the cost on the judged cases of the policy at this position."""
        return float(scoring.policies[position].total_cost or 0)

    segmented = next((position for position in rules if scoring.candidates[position].kind == Segmented.name), None)
    if segmented is not None and (others := [position for position in rules if position != segmented]):
        # A rule for each segment is harder to run and to defend, so its lead must be significant.
        common = _preferred_rule(scoring, uncertainty, others)
        is_worth_it = total_cost(common) - total_cost(segmented) > uncertainty.spread(segmented, common).lower_margin()
        return segmented if is_worth_it else common

    calibrated = next((position for position in rules if scoring.candidates[position].kind == Calibrated.name), None)
    if calibrated is None:
        return min(rules, key=total_cost)

    def leads_clearly(position: int) -> bool:
        """Return whether this rule beats the calibrated one by far more than chance would."""
        if (lead := total_cost(calibrated) - total_cost(position)) <= 0:
            return False
        # With few positives the variance misses costly cases that the sample lacks. The interval allows for them.
        spread = uncertainty.spread(position, calibrated)
        return lead > max(_STANDARD_ERRORS * math.sqrt(spread.variance), spread.lower_margin())

    return min(filter(leads_clearly, rules), key=total_cost, default=calibrated)


def with_standing(
    scoring: Scoring, eligibility: Eligibility, shortlist: Container[int], by_eye: Container[int]
) -> list[PolicyResult]:
    """Return every policy's result, marked with the constraints that it keeps and whether it could be recommended.

    `shortlist` and `by_eye` hold positions. The results also get their thresholds, and the baselines their labels.
    """
    problem, policies = scoring.problem, []
    for position, policy in enumerate(scoring.policies):
        rates = eligibility.targets.rates(position)
        missed = {target.name: rate for target, rate in rates.items() if not target.is_kept_at(rate)}
        candidate, label = scoring.candidates[position], baseline_label(scoring, position)
        policies.append(
            replace(
                policy,
                threshold=candidate.threshold,
                is_by_eye=position in by_eye,
                basis="in-sample" if position in by_eye else policy.basis,
                is_saved=candidate.saved is not None,
                label=label.text,
                is_random_draw=label.is_random_draw,
                cut_in_name=candidate.cut_in_name,
                file_in_name=candidate.file_in_name,
                rates={target.name: rate for target, rate in rates.items()},
                missed_floors=missed,
                meets_floors=not missed if rates else None,
                within_capacity=position not in eligibility.over_limit if problem.constraints.limits else None,
                obeys_knock_outs=position not in eligibility.disobedient if problem.knock_outs else None,
                eligible=position in eligibility.eligible,
                shortlisted=position in shortlist,
                is_set_to_keep=bool(rates)
                and position in eligibility.possible
                and eligibility.targets.is_set_to_keep(position),
            )
        )
    return policies
