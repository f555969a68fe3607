"""Detects outcomes that a policy hid: a declined applicant is on file as one who never defaulted."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stakes.analysis.capacity.places import NO_CONTEST, decode
from stakes.analysis.checks.contingency import log_likelihood_ratio
from stakes.analysis.costing.moments import Moments
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.binning import coarser, open_grid
from stakes.analysis.tallies.histogram import thinned
from stakes.backends.table import Array, Key, Query
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.decider import Decider
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import figure, percent
from stakes.core.results import Caveat, PolicyResult
from stakes.core.rules import Score

# Cases are compared with others of like rank, in this many bins of the score.
_BINS = 5
# The log likelihood ratio that chance gives about once in ten thousand.
_LEAST_EVIDENCE = math.log(1e4)
# Cases are refused if at most this share of those acted on have the outcome, and this many times fewer than expected.
_ALMOST_NONE, _TIMES_FEWER = 0.05, 5
# With this many times fewer, there is a caveat.
_SUSPICIOUSLY_FEWER = 2
# Never to miss a positive is suspicious with this many true positives, and as many true negatives.
_MANY_POSITIVES = 50


@dataclass(frozen=True)
class _Gap:
    """Compares the cases that got an action with others of the same rank, on the outcome that it guards against."""

    cases: float
    seen: float  # how many had the feared outcome
    expected: float  # how many would have, at the others' rate in each bin of the ranking
    evidence: float  # the log likelihood ratio, added up over the bins in which fewer were seen
    runs_backwards: bool  # among the others, the top bin has under half the average rate

    @classmethod
    def of(cls, acted: Array, others: Array, feared: int) -> "_Gap":
        """Compare the rate of the outcome `feared` among the cases `acted` on and among `others` with similar scores.

        Both count cases in shape (outcomes, score bins), with the bin that most suggests `feared` last.
        """
        starts = np.append(0, thinned(others, _BINS + 1)[1:-1][: _BINS - 1])
        acted, others = (np.add.reduceat(each, starts, axis=1) for each in (acted, others))  # (outcomes, bins)
        seen, cases = acted[feared], acted.sum(axis=0)
        other_seen, other_cases = others[feared], others.sum(axis=0)
        rates = other_seen / other_cases
        return cls(
            cases=cases.sum(),
            seen=seen.sum(),
            expected=float(cases @ rates),
            evidence=float(log_likelihood_ratio(seen, cases, other_seen, other_cases) @ (seen < cases * rates)),
            runs_backwards=rates[-1] < other_seen.sum() / other_cases.sum() / 2,
        )

    @property
    def is_suspicious(self) -> bool:
        """Whether the cases acted on have the outcome at most half as often as similar cases, far beyond chance."""
        return self.seen <= self.expected / _SUSPICIOUSLY_FEWER and self.evidence > _LEAST_EVIDENCE

    @property
    def is_almost_none(self) -> bool:
        """Whether the outcome is so nearly absent that it seems never to have been recorded for these cases."""
        return self.seen <= min(_ALMOST_NONE * self.cases, self.expected / _TIMES_FEWER)


def require_observed(moments: Moments, candidates: Sequence[Candidate], position: int) -> list[Caveat]:
    """Raise if the cases that the policy at `position` acted on almost never have the outcome that it guards against.

    That suggests that the action hid their outcomes, as declining a loan hides a default. They are set against the
    other cases with similar scores, so calibration plays no part. A smaller shortfall gives a caveat, which is
    returned.
    """
    problem, candidate, sides = moments.problem, candidates[position], moments.problem.sides
    is_given = candidate.final.rule.is_already_made
    column = candidate.final.rule.columns[:1]
    if sides is None or not column or problem.trusts(column[0]):
        return []
    scores = [*candidate.scores, *(score for each in candidates for score in each.scores)]
    counts = _counts_by_rank(moments, position, candidate.final, scores[0] if scores else None)
    for feared, action in ((sides.positive, sides.order[-1]), (sides.negative, sides.order[0])):
        ranked = counts if feared == sides.positive else counts[..., ::-1]
        acted, others = ranked[action], np.delete(ranked, action, axis=0).sum(axis=0)
        if not acted.sum() or not others.sum():
            continue
        gap = _Gap.of(acted, others, feared)
        # A rule on a score that runs backwards acts on the safest cases, whose outcomes are as they should be.
        if not gap.is_suspicious or (gap.runs_backwards and not is_given):
            continue
        finding = (
            f"Of the {figure(gap.cases)} cases to which {candidate.name} gave {quoted(problem.costs.actions[action])}, "
            f"{figure(gap.seen) if gap.seen else 'none'} had the outcome {quoted(problem.costs.outcomes[feared])}, "
            f"against {percent(gap.expected / gap.cases)} of the most similar other cases."
        )
        if gap.is_almost_none:
            raise StakesError(
                f"{finding} Their outcomes seem never to have been seen, so any rule that let them through would look "
                f"free. Say so with {Arg.UNOBSERVED.given(problem.costs.actions[action])} and {Arg.CURRENT}, "
                f"or {'watch it with stakes monitor and --seen, or ' if candidate.saved else ''}"
                f"keep only the cases whose outcome is known, with {Arg.WHERE}; or, if these outcomes are "
                f"real, say so with {Arg.TRUST.given(quoted(column[0]))}."
            )
        uncertainty = "If the action hid or changed their outcomes, any rule that lets them through looks too cheap."
        return [Caveat("outcomes-unseen", f"{finding} {uncertainty}")]
    return []


def _counts_by_rank(moments: Moments, position: int, decider: Decider, score: Score | None) -> Array:
    """Count the cases by the policy's action, outcome and rising bin of the score. Without a score there is one bin.

    Cases that share a last place under a capacity are left out.
    """
    problem, actions = moments.problem, len(moments.problem.costs.actions)
    rank = (
        Key(terms.number(0), 1) if score is None else coarser(open_grid(score.term, problem.table.sample(score.term)))
    )
    key, where = Key(decider.term, actions), problem.where
    if decider.limits(problem.constraints) and not decider.rule.is_already_made:
        key, where = moments.decisions[position].allocation.key, problem.among(problem.splits.judged)
    if score and problem.knock_outs:  # A case without a score has no rank.
        where = terms.all_of(where, terms.where(problem.lacks_scores([score]), 0, 1) > 0)
    [tally] = problem.table.tally(
        Query([key, problem.per_case.outcome_key, rank], [problem.per_case.powers[0]], (), where)
    )
    codes, outcomes, buckets = tally.keys
    _, ranks = np.unique(buckets, return_inverse=True)
    contests, taken = decode(codes, actions)
    whole = contests == NO_CONTEST
    counts = np.zeros((actions, len(problem.costs.outcomes), ranks.max() + 1))
    counts[taken[whole], outcomes[whole], ranks[whole]] = tally.sums[0, whole]
    return counts


def never_missed_caveats(problem: Problem, policies: Sequence[PolicyResult]) -> Iterator[Caveat]:
    """Yield a caveat for past decisions that never missed a positive, as if only a flag brings one to light.

    It is no error, since a very good policy looks the same.
    """
    for policy in policies:
        metrics = policy.metrics
        if policy.rule != "given" or not problem.sides or problem.trusts(str(policy.model)):
            continue
        if not metrics.fn and metrics.fp and min(metrics.tp or 0, metrics.tn or 0) >= _MANY_POSITIVES:
            mildest, positive = (
                problem.costs.actions[problem.sides.order[0]],
                problem.costs.outcomes[problem.sides.positive],
            )
            yield Caveat(
                "never-missed",
                f"Not one of the {figure(metrics.tn)} cases to which {policy.name} gave {quoted(mildest)} has the "
                f"outcome {quoted(positive)}. If that comes to light only when a case is acted on, the misses are not "
                "in the file, and every figure flatters today's way of deciding.",
            )


def dropped_decision_caveats(problem: Problem, policies: Sequence[PolicyResult]) -> Iterator[Caveat]:
    """Yield a caveat if rows were dropped and all that remain had one past decision.

    The others may have been dropped because their decision hid their outcomes.
    """
    if problem.unseen or not any(source.dropped for source in problem.cases.sources):
        return
    for policy in policies:
        taken = [action for action, cases in policy.workload.items() if cases]
        if policy.rule == "given" and len(taken) == 1:
            yield Caveat(
                "dropped-decisions",
                f"Every case that was not dropped got {quoted(taken[0])} from {policy.name}. If the others were "
                "dropped because their outcomes were never seen, this rule may undo those decisions without evidence. "
                "Name their action with --unobserved.",
            )
