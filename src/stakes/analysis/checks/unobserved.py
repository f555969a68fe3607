"""Outcomes that a policy kept from being seen: a declined applicant is on file as one who never defaulted."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from stakes.analysis.checks.contingency import surprise
from stakes.analysis.costing.moments import Moments
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.binning import coarser, open_grid
from stakes.analysis.tallies.histogram import thinned
from stakes.backends.table import Array, Key, Query
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import figure, percent
from stakes.core.results import Caveat, PolicyResult
from stakes.core.rules import Rule, Score

_BINS = 5
_SURPRISE = math.log(1e4)
_ALMOST_NONE = 0.05
_TIMES_FEWER, _SUSPICIOUSLY_FEWER = 5, 2
_MANY_POSITIVES = 50


def require_observed(moments: Moments, candidates: Sequence[Candidate], position: int) -> list[Caveat]:
    """Refuse cases on which this policy was at work, if those it acted on lack the outcome that it feared.

    They are set against the other cases of the same rank, so what the scores claim to be plays no part.
    A smaller gap gives a caveat.
    """
    problem, candidate, sides = moments.problem, candidates[position], moments.problem.sides
    is_given = candidate.final.rule.is_already_made
    column = candidate.final.rule.columns[:1]
    if sides is None or not column or problem.trusts(column[0]):
        return []
    scores = [*candidate.scores, *(score for each in candidates for score in each.scores)]
    counts = _by_rank(moments, position, candidate.final.rule, scores[0] if scores else None)
    for feared, action in ((sides.positive, sides.order[-1]), (sides.negative, sides.order[0])):
        ranked = counts if feared == sides.positive else counts[..., ::-1]
        acted, others = ranked[action], np.delete(ranked, action, axis=0).sum(axis=0)
        if not acted.sum() or not others.sum():
            continue
        starts = np.append(0, thinned(others, _BINS + 1)[1:-1][: _BINS - 1])
        acted, others = (np.add.reduceat(each, starts, axis=1) for each in (acted, others))
        seen, cases, other_seen, other_cases = acted[feared], acted.sum(axis=0), others[feared], others.sum(axis=0)
        rates = other_seen / other_cases
        expected = float(cases @ rates)
        almost_none = seen.sum() <= min(_ALMOST_NONE * cases.sum(), expected / _TIMES_FEWER)
        evidence = surprise(seen, cases, other_seen, other_cases) @ (seen < cases * rates)
        # A rule on a score that runs backwards acts on the safest cases, whose outcomes are as they should be.
        runs_backwards = not is_given and rates[-1] < other_seen.sum() / other_cases.sum() / 2
        if seen.sum() > expected / _SUSPICIOUSLY_FEWER or evidence <= _SURPRISE or runs_backwards:
            continue
        gap = (
            f"Of the {figure(cases.sum())} cases to which {candidate.name} gave "
            f"{quoted(problem.costs.actions[action])}, "
            f"{figure(seen.sum()) if seen.sum() else 'none'} had the outcome {quoted(problem.costs.outcomes[feared])}, "
            f"against {percent(expected / cases.sum())} of the most similar other cases."
        )
        if almost_none:
            raise StakesError(
                f"{gap} Their outcomes seem never to have been seen, so any rule that let them through would look "
                f"free. Keep only the cases whose outcome is known, with {Arg.WHERE}; or, if these outcomes are real, "
                f"say so with {Arg.TRUST.given(quoted(column[0]))}."
            )
        uncertainty = "If the action hid or changed their outcomes, any rule that lets them through looks too cheap."
        return [Caveat("outcomes-unseen", f"{gap} {uncertainty}")]
    return []


def _by_rank(moments: Moments, position: int, rule: Rule, score: Score | None) -> Array:
    """Cases by action, outcome and rising score. Those that share a last place are left out."""
    problem, actions = moments.problem, len(moments.problem.costs.actions)
    rank = (
        Key(terms.number(0), 1) if score is None else coarser(open_grid(score.term, problem.table.sample(score.term)))
    )
    key, where = Key(rule.term, actions), problem.where
    if problem.capacity and not rule.is_already_made:
        key, where = moments.decisions[position].allocation.key, problem.among(problem.splits.judged)
    [tally] = problem.table.tally(
        Query([key, problem.per_case.outcome_key, rank], [problem.per_case.powers[0]], (), where)
    )
    codes, outcomes, buckets = tally.keys
    ranks, whole = np.unique(buckets, return_inverse=True)[1], codes < actions
    counts = np.zeros((actions, len(problem.costs.outcomes), ranks.max() + 1))
    counts[codes[whole], outcomes[whole], ranks[whole]] = tally.sums[0, whole]
    return counts


def never_missed(problem: Problem, policies: Sequence[PolicyResult]) -> Iterator[Caveat]:
    """The other way round, where only a flag brings a positive to light. But a very good policy looks the same."""
    for policy in policies:
        found = policy.metrics
        if policy.rule != "given" or not problem.sides or problem.trusts(str(policy.model)):
            continue
        if not found.fn and found.fp and min(found.tp or 0, found.tn or 0) >= _MANY_POSITIVES:
            mildest, positive = (
                problem.costs.actions[problem.sides.order[0]],
                problem.costs.outcomes[problem.sides.positive],
            )
            yield Caveat(
                "never-missed",
                f"Not one of the {figure(found.tn)} cases to which {policy.name} gave {quoted(mildest)} has the "
                f"outcome {quoted(positive)}. If that comes to light only when a case is acted on, the misses are not "
                "in the file, and every figure flatters today's way of deciding.",
            )
