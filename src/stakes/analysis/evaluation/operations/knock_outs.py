"""Reports what each knock-out saves or costs. A knock-out forces an action on the cases that meet a condition."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from stakes.analysis.checks.score_codes import has_any_code
from stakes.analysis.checks.score_ranges import SeenScores
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.batches import batch_use
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.inference.variance import Uncertainty
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.unseen_cases import on_side
from stakes.backends.table import Key, Query
from stakes.core import terms
from stakes.core.applied import knock_outs_past_limit
from stakes.core.errors import quoted
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.knock_outs import KnockOut, KnockOuts
from stakes.core.numbers import denoised, figure, percent
from stakes.core.results import Caveat, Findings, KnockOutResult
from stakes.core.results.sizes import HIDDEN_AMONG
from stakes.core.rules import Score
from stakes.core.terms import Term
from stakes.core.words import counted, series
from stakes.io.cases.score_scale import ScoreScale


def add_knock_outs(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add what each knock-out, a condition that forces an action, saves, and the caveats on the knock-outs.

    Savings are under the described (chosen or recommended) policy or, if that lacks the knock-outs, the best that has
    them.
    """
    scoring, knock_outs = evaluation.scoring, evaluation.problem.knock_outs

    having = (position for position in scoring.choices if scoring.candidates[position].final.knock_outs == knock_outs)
    chosen = scoring.preferred(having, evaluation.described, evaluation.shortlist.policies)
    assert chosen is not None  # The baselines have the knock-outs.
    results, unscored = _knock_out_results(evaluation, chosen)
    return replace(findings, knock_outs=tuple(results), caveats=(*_knock_out_caveats(evaluation.problem), *unscored))


def _knock_out_results(evaluation: JudgedEvaluation, chosen: int) -> tuple[list[KnockOutResult], list[Caveat]]:
    """Return what each knock-out (a condition that forces an action) saves under the policy at `chosen`, and caveats.

    The policy must have them all. A knock-out that alone decides some cases without a score cannot be dropped for
    comparison, so it gets a caveat in place of a result.
    """
    scoring, candidate = evaluation.scoring, evaluation.scoring.candidates[chosen]
    seen = evaluation.seen_by(candidate)
    needed = _needed_for_unscored_cases(scoring.problem, candidate.scores, seen)
    if second := candidate.final.second:
        needed = _needed_for_unscored_cases(scoring.problem, [second.score], seen, second.score.column) | needed
    caveats = [
        Caveat(
            "knock-out-unscored",
            f"The knock-out {quoted(rule.condition)} decides {cases}, so no saving is given for it. "
            "Every cost includes its cases. The measures of the score, such as AUC, do not.",
        )
        for rule, cases in needed.items()
    ]
    return list(_savings(scoring, chosen, needed)), [*_cutoffs_that_take_codes(scoring.problem, seen), *caveats]


def _cutoffs_that_take_codes(problem: Problem, seen: SeenScores) -> Iterator[Caveat]:
    """Yield a caveat for each knock-out that takes both real scores and a code for no score, which may be a slip."""
    knock_outs = problem.knock_outs.with_cutoffs(seen.cutoffs)
    for position, rule in enumerate(knock_outs):
        if not (tests := rule.has_own_code(seen.ranges)):
            continue
        keys = [Key(terms.where(terms.fold("or", tests), 1, 0), 2), problem.per_case.outcome_key]
        among = terms.all_of(problem.among(problem.splits.judged), knock_outs.first.equals(position))
        sums = [problem.per_case.powers[0], problem.population.weight(problem.splits.judged)]
        [tally] = problem.table.tally(Query(keys, sums, (), among))
        cases, weights = np.moveaxis(tally.dense(2, len(problem.costs.outcomes)), -1, 0)
        if not weights.sum(axis=1).all():
            continue
        codes = series(f"{low:g}" if low == high else f"{low:g} to {high:g}" for _, low, high in rule.codes)
        rates = ""
        if problem.sides and cases.sum(axis=1).min() >= HIDDEN_AMONG:
            of_others, of_coded = (percent(rate) for rate in weights[:, problem.positive] / weights.sum(axis=1))
            outcome = quoted(problem.costs.outcomes[problem.sides.positive])
            rates = f" Of those, {of_coded} have the outcome {outcome}, against {of_others} of its other cases."
        yield Caveat(
            "knock-out-takes-code",
            # The words "no score" would be taken for the policy of that name, and reworded.
            f"The knock-out {quoted(rule.condition)} also gives {quoted(problem.costs.actions[rule.action])} to "
            f"{counted(cases[1].sum(), 'judged case')} coded {codes}, whose score seems to be missing.{rates} To "
            "decide them apart, name each code with == in an earlier knock-out.",
        )


def _needed_for_unscored_cases(
    problem: Problem, scores: Sequence[Score], seen: SeenScores, lacking: str = "a score"
) -> dict[KnockOut, str]:
    """Return the knock-outs without which some judged case could not be decided, because it lacks a real score.

    Each comes with words for the judged cases that it decides, and for how many of them lack what is called
    `lacking`.
    """
    if not scores:
        return {}
    columns = [score.column for score in scores]
    knock_outs, lacks_scores = problem.knock_outs.with_cutoffs(seen.cutoffs), _has_gap_or_code(problem, scores, seen)
    one = problem.per_case.powers[0]
    unscored = terms.where(lacks_scores, one, 0.0)
    excuses = (_without(knock_outs, rule).excuse(columns) for rule in knock_outs)
    stranded = [unscored if excuse is None else terms.where(excuse, 0.0, unscored) for excuse in excuses]
    key = Key(knock_outs.first, len(knock_outs) + 1)
    [tally] = problem.table.tally(Query([key], [*stranded, unscored, one], (), problem.among(problem.splits.judged)))
    cases = tally.dense(len(knock_outs) + 1)
    return {
        rule: _cases_in_words(cases[at, -2], cases[at, -1], lacking)
        for at, rule in enumerate(knock_outs)
        if cases[at, at]
    }


def _cases_in_words(unscored: float, decided: float, lacking: str) -> str:
    """Return words such as "40 judged cases, 12 of them without a score" for the cases that a knock-out decides."""
    part = "" if unscored == decided else f", {figure(unscored)} of them"
    return f"{counted(decided, 'judged case')}{part} without {lacking}"


def _has_gap_or_code(problem: Problem, scores: Sequence[Score], seen: SeenScores) -> Term:
    """Return a term for whether a case lacks a score, or has a placeholder code such as 9999 in its place.

    A code is a value that `evaluate`, or the saved policy, would refuse as a score if no knock-out decided its case.
    """
    gap = problem.lacks_scores(scores)
    are_tallied = all(score.column in problem.totals.lows for score in scores)
    if not problem.sides or not problem.knock_outs or (are_tallied and problem.totals.are_probabilities(scores)):
        return gap
    own = (score.column for score in scores if score.column in seen.ranges)
    ranges = {column: seen.ranges[column] for column in own if not problem.trusts(column)}
    scales = (ScoreScale(column, *ends, are_probabilities=False) for column, ends in ranges.items())
    refused = [terms.where(check.holds, 0, 1) > 0 for scale in scales for check in scale.checks()]
    caught = [test for x in problem.knock_outs.with_cutoffs(seen.cutoffs) for test in x.has_own_code(ranges)]
    return terms.fold("or", [gap, *has_any_code(problem, scores), *refused, *caught])


def _without(knock_outs: KnockOuts, dropped: KnockOut) -> KnockOuts:
    """Return the knock-outs other than the `dropped` one."""
    return KnockOuts.of(rule for rule in knock_outs if rule != dropped)


def _savings(scoring: Scoring, chosen: int, needed: Container[KnockOut]) -> Iterator[KnockOutResult]:
    """Yield what each knock-out saves, with its interval, against the policy at `chosen` without just that knock-out.

    A team's pay is left out. The knock-outs in `needed`, which decide cases without a score, are skipped, as is the one
    that keeps today's action for cases without outcomes.
    """
    problem, candidate = scoring.problem, scoring.candidates[chosen]
    knock_outs, judged = problem.knock_outs, problem.splits.judged
    without_each = [
        _with_knock_outs(candidate, knock_outs if x in needed else _without(knock_outs, x)) for x in knock_outs
    ]
    trial = replace(
        scoring,
        candidates=[_with_knock_outs(candidate, knock_outs), *without_each],
        is_reported=False,
        for_intervals=True,
    )
    uncertainty, (kept, *others) = Uncertainty(trial.moments_for_intervals, {}, {}), trial.policies

    keys = [Key(knock_outs.first, len(knock_outs) + 1), problem.per_case.outcome_key]
    [tally] = problem.table.tally(Query(keys, [problem.population.weight(judged)], (), problem.among(judged)))
    by_outcome = tally.dense(len(knock_outs) + 1, len(problem.costs.outcomes))[..., 0]
    unseen = changed = np.zeros(len(knock_outs))
    if problem.unseen:
        unseen, changed = (on_side(x, problem.splits, judged) for x in (problem.unseen.decided, problem.unseen.changed))
    for position, (rule, other, cases) in enumerate(zip(knock_outs, others, by_outcome, strict=False), 1):
        if rule in needed:
            continue
        if problem.unseen and rule == problem.unseen.knock_out:
            continue  # A saved policy keeps the unseen cases as they are with it, and the user never wrote it.
        # Pay is left out, as if the team stayed the same without the knock-out.
        saving = Fraction((other.total_cost or 0) - other.staff_cost - (kept.total_cost or 0) + kept.staff_cost)
        down, up = uncertainty.spread(0, position).margins(uncertainty.widened(NORMAL_QUANTILE))
        is_idle = uncertainty.same_decisions(0, position) and not changed[position - 1]
        yield KnockOutResult(
            action=problem.costs.actions[rule.action],
            condition=rule.condition,
            policy=candidate.name,
            cases=denoised(float(cases.sum())),
            positive_rate=float(cases[problem.positive] / cases.sum()) if problem.sides and cases.sum() else None,
            saving=saving,
            low=float(saving) - down,
            high=float(saving) + up,
            changes_nothing=is_idle,
            unseen_cases=denoised(float(unseen[position - 1])),
            unseen_changed=denoised(float(changed[position - 1])),
        )


def _with_knock_outs(candidate: Candidate, knock_outs: KnockOuts) -> Candidate:
    """Return the candidate with these knock-outs, in its final rule and in each fold's."""
    by_fold = [fit.after(knock_outs) for fit in candidate.by_fold]
    return replace(candidate, fit=candidate.fit.after(knock_outs), by_fold=by_fold)


def _knock_out_caveats(problem: Problem) -> Iterator[Caveat]:
    """Yield a caveat for each knock-out that no case meets, and each limit that the knock-outs alone overrun."""
    knock_outs = problem.knock_outs
    holding = [terms.where(rule.holds, 1.0, 0.0) for rule in knock_outs]
    [tally] = problem.table.tally(Query((), holding, (), problem.where))
    unseen = problem.unseen.decided.sum(axis=0) if problem.unseen else 0
    for rule, cases in zip(knock_outs, tally.sums[:, 0] + unseen, strict=True):
        if not cases:
            yield Caveat("knock-out-unused", f"No case meets {quoted(rule.condition)}. Check its spelling and units.")
    for limit in problem.constraints.limits:
        is_taken = limit.price_cap is None and any(map(knock_outs.takes, limit.actions))
        if is_taken and len(excess := batch_use(problem, knock_outs.action, limit).excess):
            yield knock_outs_past_limit(limit, problem.constraints.per, len(excess), float(excess.sum()))
