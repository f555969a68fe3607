"""Gives the caveats that a reader must know before trusting an evaluation, and the steps that add them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from stakes.analysis.checks.unobserved import dropped_decision_caveats, never_missed_caveats, require_observed
from stakes.analysis.costing.bayes_rule import cost_caveats, never_worth_taking
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.aucs import fallen_auc_caveats, no_signal_caveats
from stakes.analysis.evaluation.judging.verdicts import sampling_caveats
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Query
from stakes.core import terms
from stakes.core.errors import listing, quoted
from stakes.core.numbers import figure, percent
from stakes.core.results import Caveat, Findings, PolicyResult
from stakes.core.words import counted, series
from stakes.io.cases.layout import CLUSTER, FOLDS, TEST
from stakes.io.cases.split import MarkedSplit

# With fewer judged cases of an outcome than this, the figures are called rough.
_FEW_CASES = 30
# A perfect separation is not luck among this many cases, of which this many have the second commonest outcome.
_ENOUGH_CASES, _ENOUGH_OF_RARER_OUTCOME = 200, 10


def check_outcomes_were_seen(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Check that no past, saved or current policy hid the outcomes of the cases it acted on, as declining a loan does.

    Raise if the cases strongly suggest that one did. Otherwise return the findings, with a caveat for each in doubt.
    """
    scoring = evaluation.scoring
    caveats = (
        caveat
        for position, each in enumerate(scoring.candidates)
        if each.final.rule.is_already_made or each.saved or each.name == evaluation.current
        for caveat in require_observed(scoring.moments, scoring.candidates, position)
    )
    return replace(findings, caveats=tuple(caveats))


def warn_if_too_good(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add a caveat if a score or a policy is never wrong, which suggests that the outcome leaked into it."""
    return replace(findings, caveats=tuple(too_good_caveats(evaluation.problem, findings.policies)))


def warn_if_picked_by_eye(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add a caveat if the described policy's threshold was picked by looking at the cases that judge it."""
    if evaluation.described not in evaluation.by_eye:
        return findings
    name = findings.policies[evaluation.described].name
    message = (
        f"{name} was picked by eye on the cases that judge it. That flatters it, so expect it to do worse on new ones."
    )
    return replace(findings, caveats=(Caveat("picked-by-eye", message),))


def warn_of_weak_scores(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add caveats where a saved policy's AUC has fallen, or the described policy's score does no better than chance.

    The described policy is the chosen or recommended one. Its score is questioned only if the rule also reads a column
    such as an amount, which can make its cost look fine.
    """
    scoring, aucs = evaluation.scoring, evaluation.aucs
    caveats: list[Caveat] = []
    # Without the cases that an action hid, the scores span less, and their AUC is lower for that reason alone.
    for candidate in () if scoring.problem.unseen else scoring.candidates:
        caveats += fallen_auc_caveats(candidate, aucs.of_score(candidate), float(scoring.cases))
    described = scoring.candidates[evaluation.described]
    caveats += no_signal_caveats(described, aucs.of_score(described))
    return replace(findings, caveats=tuple(caveats))


def warn_of_ineligible_policies(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add a caveat for each saved rule or column of past decisions that breaks a limit or a knock-out."""
    return replace(findings, caveats=tuple(evaluation.eligibility.caveats))


def warn_about_cases(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add the caveats on the input: outcomes that may be missing from it, its split, its size and its costs."""
    problem, policies = evaluation.problem, findings.policies
    caveats = (
        *dropped_decision_caveats(problem, policies),
        *never_missed_caveats(problem, policies),
        *problem_caveats(problem, evaluation.request.in_sample),
    )
    return replace(findings, caveats=caveats)


def warn_about_results(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add the caveats on reading the figures: fragile intervals, actions never taken, and how a capacity was filled."""
    problem, policies = evaluation.problem, findings.policies
    caveats = (
        *sampling_caveats(evaluation.scoring, evaluation.uncertainty, evaluation.described, evaluation.reference),
        *_unused_action_caveats(problem, [policy for policy in policies if policy.name in evaluation.least_cost_names]),
        *capacity_caveats(problem, policies, evaluation.request.splits_batches),
    )
    return replace(findings, caveats=caveats)


def warn_of_unused_fixed_costs(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add a caveat if the costs give a fixed cost for a model that is not in this evaluation."""
    return replace(findings, caveats=tuple(evaluation.fixed_cost_caveats))


def problem_caveats(problem: Problem, asked_in_sample: bool) -> Iterator[Caveat]:
    """Yield the caveats that the cases, split and costs give by themselves, whichever policy is recommended.

    `asked_in_sample` tells whether judging in-sample was the user's wish, or was forced by too few cases.
    """
    if problem.splits.basis == "in-sample" and problem.models:
        why = "As asked" if asked_in_sample else f"With too few cases for {FOLDS} folds to each hold both outcomes"
        yield Caveat(
            "in-sample",
            f"{why}, fitted rules are judged on the rows that tuned them. Their costs, intervals and verdicts "
            "flatter them; expect higher costs on new cases.",
        )
    yield from _input_caveats(problem)
    if problem.known_after:
        yield Caveat(
            "known-after-outcome",
            f"{listing(problem.known_after)} is taken as known only after the outcome, because you said so or because "
            "it gives the outcome away. It prices decisions, but rules use its average for each outcome instead, or "
            "its average share of another cost column if that fits better. If it is known when the decision is "
            "made, say so with --trust.",
        )
    yield from _cheap_error_caveats(problem) if problem.costs.columns else _constant_cost_caveats(problem)
    yield from _split_cluster_caveats(problem)
    judged = problem.totals.counts(problem.splits.judged)
    if np.count_nonzero(judged) == 1:
        absent = series((quoted(problem.costs.outcomes[y]) for y in np.flatnonzero(judged == 0)), "or")
        yield Caveat(
            "one-class",
            f"Every judged case is {quoted(problem.costs.outcomes[judged.argmax()])}, and none is {absent}. The costs "
            "are right for these cases, but say nothing of how well a policy tells the outcomes apart.",
        )
    elif problem.sides and judged.min() < _FEW_CASES and judged.sum() >= _FEW_CASES:
        label = quoted(problem.costs.outcomes[judged.argmin()])
        yield Caveat(
            "few-cases", f"Only {figure(judged.min())} of the judged cases are {label}; the figures are rough."
        )


def _constant_cost_caveats(problem: Problem) -> list[Caveat]:
    """Return the caveats on costs that are the same for every case, such as an action that is never the cheapest.

    Caveats on useless actions are left out if a useful action has a limit or there are targets, since an action that is
    never the cheapest may then be needed.
    """
    caveats, costs = cost_caveats(problem.costs, problem.sides), problem.costs
    limited = {costs.actions[action] for action in problem.constraints.limited}
    if problem.constraints.targets or limited - set(never_worth_taking(costs, problem.sides)):
        return [caveat for caveat in caveats if caveat.code not in ("dominated", "never-worth-taking")]
    return caveats


def _split_cluster_caveats(problem: Problem) -> Iterator[Caveat]:
    """Yield a caveat if some clusters have rows on both sides of a held-out split."""
    if "cluster" not in problem.cases.labels or problem.splits.basis != "held-out":
        return
    [tally] = problem.table.tally(Query([problem.per_case.label_key(CLUSTER), problem.per_case.part_key]))
    clusters, parts = tally.keys
    if shared := int((np.bincount(clusters) > 1).sum()):
        yield Caveat(
            "clusters-span-split",
            f"{shared:,} of the {int((parts == TEST).sum()):,} judged clusters also have rows among those that tuned "
            "the rules, so the judged cases are not wholly new and the figures may flatter. Split by cluster, or leave "
            "out the split: cross-validation keeps each cluster together.",
        )


def too_good_caveats(problem: Problem, policies: Sequence[PolicyResult]) -> Iterator[Caveat]:
    """Yield a caveat that names the scores and decisions which are never wrong, unless the user trusts them."""
    if not _has_enough_cases(problem):
        return
    totals, names = problem.totals, []
    for model in problem.models if problem.sides else ():
        [column] = (score.column for score in model.scores)
        lows, highs = totals.lows[column].min(axis=0), totals.highs[column].max(axis=0)
        if _has_enough_cases(problem.rest) and lows.max() > highs.min() and not problem.trusts(column):
            names.append(model.name)
    for policy in policies:
        judges_alone = policy.rule in ("given", "stated") or (policy.rule == "most-likely" and not problem.sides)
        never_wrong = policy.metrics.accuracy == 1 and (policy.cases or 0) >= _ENOUGH_CASES
        if judges_alone and never_wrong and not any(map(problem.trusts, policy.reads)):
            names.append(str(policy.model))
    if names := list(dict.fromkeys(names)):
        yield Caveat(
            "too-good",
            f"{series(names)} {'tells' if len(names) == 1 else 'tell'} the outcomes apart without a single error, "
            "which real predictions almost never do. Check that --actual is what really happened, not a prediction, "
            "and that nothing was scored after its outcome was known.",
        )


def _has_enough_cases(problem: Problem) -> bool:
    """Return whether there are too many cases for a perfect separation of the outcomes to be luck.

    That takes 200 cases, of which 10 have the second commonest outcome.
    """
    cases = problem.totals.cases.sum(axis=0)
    return bool(cases.sum() >= _ENOUGH_CASES and np.sort(cases)[-2] >= _ENOUGH_OF_RARER_OUTCOME)


def _input_caveats(problem: Problem) -> Iterator[Caveat]:
    """Yield the caveats on reading the input.

    They cover dropped rows, the reader's notes, and a train/test column with more than two different values.
    """
    for source in problem.cases.sources:
        if source.dropped:
            message = f"Dropped {counted(source.dropped, 'row')} of {source.name} with a missing value."
            yield Caveat("dropped-rows", message)
    for note in problem.cases.notes:
        yield Caveat("input", note)
    yield from problem.cases.caveats
    if isinstance(split := problem.cases.split, MarkedSplit) and len(marks := problem.cases.labels["split"]) > 2:
        [train] = (marks[code] for code in split.tuning_codes(marks))
        others = [mark for mark in marks if mark != train]
        yield Caveat("several-splits", f"All rows not marked {quoted(train)} are judged together: {listing(others)}.")


def _cheap_error_caveats(problem: Problem) -> Iterator[Caveat]:
    """Yield caveats if, under per-case costs, a wrong decision costs some cases less than the right one."""
    cells = [[terms.from_expression(cell) for cell in row] for row in problem.costs.resolved]
    pays = [
        # A column known only afterwards says nothing of what the other outcome would have cost.
        (cells[wrong][outcome] < cells[right][outcome])
        & (problem.per_case.outcome.equals(outcome) if problem.known_after else None)
        for outcome, right in enumerate(problem.roles.suited_actions)
        for wrong in set(problem.roles.suited_actions) - {right}
    ]
    if not pays:
        return
    [tally] = problem.table.tally(Query((), [terms.where(terms.fold("or", pays), problem.per_case.powers[0], 0.0)]))
    count = tally.sums[0, 0]
    if count > problem.totals.cases.sum() / 2:
        yield Caveat("reversed", "For most cases an error costs less than the right decision. Check the costs' signs.")
    if count:
        yield Caveat(
            "errors-pay",
            f"For {figure(count)} of all {figure(problem.totals.cases.sum())} cases "
            f"({percent(count / problem.totals.cases.sum())}) an error costs less than the right decision, "
            "as it does where an amount is negative or too small to be worth acting on.",
        )


def _unused_action_caveats(problem: Problem, least_cost_policies: Sequence[PolicyResult]) -> Iterator[Caveat]:
    """Yield a caveat if no rule of least expected cost takes some action for any judged case.

    This is for per-case costs, where the costs alone cannot show it.
    """
    limited = [
        problem.costs.actions[x] for limit in problem.constraints.limits if not limit.bound for x in limit.actions
    ]
    never = [
        name
        for name in problem.costs.actions
        if name not in limited and not any(x.workload[name] for x in least_cost_policies)
    ]
    if problem.costs.columns and least_cost_policies and never and not problem.constraints.targets:
        yield Caveat(
            "never-worth-taking", f"For no judged case is it worth choosing {series(map(quoted, never), 'or')}."
        )


def capacity_caveats(problem: Problem, policies: Sequence[PolicyResult], splits_batches: bool) -> Iterator[Caveat]:
    """Yield the caveats on how a capacity was filled.

    They warn that rows were left out which may compete for it (`splits_batches`), that cases tie for the last of it,
    and that thresholds among three or more actions were tuned without regard to it.
    """
    constraints = problem.constraints
    if splits_batches:
        yield Caveat(
            "capacity-for-kept-rows",
            "The rows that were kept have all the places to themselves. If the rows left out compete for them too, "
            "the rule will do less than it says here: lower the limit to the kept rows' part of it, or give a "
            "capacity as a share.",
        )
    tied = [each.name for each in policies if each.model and any(use.shared_slots for use in each.capacity)]
    if tied:
        yield Caveat(
            "ties-at-capacity",
            f"Under {series(tied)}, cases tie for the last places. They share them equally, as a fair draw would "
            "on average, so counts can be fractions.",
        )
    if constraints.in_batch and problem.sides and problem.models and len(problem.costs.actions) > 2:
        yield Caveat(
            "bands-before-capacity",
            "The bands of a tuned rule are chosen without the capacity, which is then filled by the score alone.",
        )
