"""Reports on a rule that decides each case on arrival: how often it overflows, and what not seeing the batch costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.batches import batch_use
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.operations.capacity_table import capacity_table
from stakes.analysis.fitting.candidates import Candidate, fit_candidate
from stakes.analysis.fitting.method import Fit, with_fallback
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Splits
from stakes.core import terms
from stakes.core.constraints import Constraints, Limit
from stakes.core.decider import Decider
from stakes.core.results import Findings, Overflow, Realtime
from stakes.core.terms import Term


@dataclass(frozen=True)
class _FirstComeFirstServed(Decider):
    """Ranks no case above another, so all that ask share the places, as they would in a random order."""

    def priority(self, action: int, limits: Constraints) -> Term:
        """Return a priority of 0 for every case, so that none is ranked above another for a limited action."""
        return terms.number(0.0)

    def needs_programme(self, limits: Constraints) -> bool:
        """Return False: without a ranking, no linear programme is needed to share out the places."""
        return False


def add_realtime(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add how often the described rule overruns its limits when it decides each case on arrival, and what that costs.

    It also adds the cost at several capacities of the same method with each batch seen whole. Nothing is added for a
    policy that already fills its limits batch by batch.
    """
    scoring, described = evaluation.scoring, evaluation.described
    if scoring.candidates[described].final.limits(evaluation.problem.constraints):
        return findings
    batched = _scored_in_batches(scoring, described, evaluation.models)
    return replace(
        findings,
        realtime=_realtime_result(scoring, described, batched),
        capacity_table=capacity_table(batched, 0, [0]) if batched else (),
    )


def _scored_in_batches(scoring: Scoring, chosen: int, models: Sequence[ScoredModel]) -> Scoring | None:
    """Refit the policy at `chosen` to see each batch whole, not case by case, and return a scoring of that one rule.

    It is None if the policy was not fitted in this run, or if its method gives no such rule.
    """
    candidate, constraints = scoring.candidates[chosen], scoring.problem.constraints.seeing_batches
    model = next((each.within(constraints) for each in models if each.name == candidate.model), None)
    if not (model and candidate.method and (batched := fit_candidate(candidate.method, model))):
        return None
    return replace(scoring, problem=model.problem.everyone, candidates=[batched], is_reported=False)


def _realtime_result(scoring: Scoring, chosen: int, batched: Scoring | None) -> Realtime:
    """Return how the policy at `chosen`, which decides on arrival, overruns each limit, and two costs for comparison.

    One is its cost if cases past the limit were turned away, which is None if overtime is allowed. The other is that of
    `batched`, the same method with each batch seen whole, if there is one.
    """
    problem, candidate = scoring.problem, scoring.candidates[chosen]
    whole = _with_whole_batches(problem)
    limited = whole.with_constraints(problem.constraints.seeing_batches)

    def cost(under: Problem, rule: Candidate) -> Fraction:
        """Return a rule's total cost in another version of the problem, scaled to the number of judged cases."""
        trial = replace(scoring, problem=under, candidates=[rule], is_reported=False)
        return Fraction(trial.policies[0].total_cost or 0) * scoring.cases / trial.cases

    own = Fraction(scoring.policies[chosen].total_cost or 0)
    shift = Fraction(0) if whole is problem else own - cost(whole, candidate)
    turns_away = all(limit.price_cap is None for limit in problem.constraints.limits)
    batch_cost = Fraction(0)
    if batched:
        batch_cost = (
            Fraction(batched.policies[0].total_cost or 0) if whole is problem else cost(limited, batched.candidates[0])
        )
    return Realtime(
        policy=candidate.name,
        overflows=tuple(overflow(problem, candidate, limit) for limit in problem.constraints.limits),
        turned_away_cost=cost(limited, _first_come_first_served(limited, candidate)) + shift if turns_away else None,
        batch_cost=batch_cost + shift if batched else None,
    )


def _with_whole_batches(problem: Problem) -> Problem:
    """Return the problem judged on every row of the judged batches, or the same problem if those are whole already.

    Part of a day overflows its share more often than the day does, so the tuning rows of judged days count too.
    """
    splits, pool = problem.splits, problem.pool(problem.splits.judged)
    is_judged = pool.sizes > 0
    if splits.basis != "held-out" or splits.own_batch or (pool.share_of_batch[is_judged] == 1).all():
        return problem
    where = None if is_judged.all() else terms.lookup(pool.group.term, is_judged.astype(int)) > 0
    return replace(problem, splits=Splits.in_sample(len(splits.parts)), where=where)


def _first_come_first_served(problem: Problem, candidate: Candidate) -> Candidate:
    """Return the candidate changed to serve cases in a random order of arrival, and to turn away those past a limit.

    The real order is not read: all the cases that ask for a limited action share it equally.
    """

    def without_ranking(fit: Fit) -> Fit:
        """Return the same rule without a ranking, so that all cases that ask for a limited action share it equally."""
        own = fit.decider
        return Fit(
            _FirstComeFirstServed(own.rule, own.pricing, with_fallback(problem, own.rule).fallback, own.knock_outs)
        )

    return replace(candidate, fit=without_ranking(candidate.fit), by_fold=list(map(without_ranking, candidate.by_fold)))


def overflow(problem: Problem, candidate: Candidate, limit: Limit) -> Overflow:
    """Return how often and how far the candidate's final rule goes over this limit when no case is turned away."""
    use = batch_use(problem, candidate.final.term, limit)
    # Without groups, a volume is one batch, of which these cases are a sample.
    stretch = 1.0 if problem.constraints.per or not problem.volume else float(problem.volume) / _cases_in_batch(problem)
    excess = use.excess * stretch
    return Overflow(
        action=limit.subject,
        limit=str(limit),
        is_budget=limit.is_money,
        per=problem.constraints.per,
        groups=len(use.used),
        average_room=float(use.slots.mean() * stretch),
        average_use=float(use.used.mean() * stretch),
        groups_over=len(excess),
        average_excess=float(excess.mean()) if len(excess) else 0.0,
        largest_excess=float(excess.max(initial=0)),
    )


def _cases_in_batch(problem: Problem) -> float:
    """Return the total weight of the one batch that holds the judged rows, where a limit is not per day or other group.

    That is all the rows, or just the judged ones if they are a separate file.
    """
    splits = problem.splits
    return float(problem.totals.sizes(splits.judged if splits.own_batch else splits.parts).sum())
