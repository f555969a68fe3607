"""States a rule as someone would work it: who is served first, and what each case gets once limits are allowed for."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from stakes.analysis.constraints.prices import with_prices
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.policies.cuts import CutFinder, FirstStep
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.problem.problem import Problem
from stakes.backends.numpy.evaluator import evaluate
from stakes.core import terms
from stakes.core.constraints import Constraint, Constraints, Limit
from stakes.core.decider import Decider
from stakes.core.label_maps import map_of
from stakes.core.numbers import figure
from stakes.core.results import NO_SCORE, CapacityUse, Cuts, Findings, Instructions, PolicyResult, Queue
from stakes.core.results.sizes import MOST_SEGMENTS
from stakes.core.terms import Term


def add_instructions(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add how to apply the chosen or recommended rule by hand, and the wording of the baseline that uses no score."""
    problem, candidates, described = evaluation.problem, evaluation.scoring.candidates, evaluation.described
    without_score = (
        rule_by_amount(problem, candidate, policy.capacity)
        for candidate, policy in zip(candidates, findings.policies, strict=True)
        if not candidate.saved
    )
    return replace(
        findings,
        instructions=_instructions_for(problem, candidates[described], findings.policies[described]),
        rule_without_score=next(filter(None, without_score), None),
    )


def _instructions_for(problem: Problem, candidate: Candidate, policy: PolicyResult) -> Instructions:
    """Return what a person needs to apply a policy by hand: its knock-outs, its thresholds and who is served first.

    Under a capacity or budget, thresholds are given for an average batch, for one with room to spare, and for a full
    one.
    """
    decider, actions, limits = candidate.final, problem.costs.actions, candidate.final.limits(problem.constraints)
    score = candidate.scores[0] if len(candidate.scores) == 1 else None
    binding = [limit for limit in decider.binding(limits) if limit in problem.constraints.limits]
    uses = dict(zip(problem.constraints.limits, policy.capacity, strict=False))
    closed = {x: _level_when_full(x) for x in problem.constraints.limits if not _has_room(problem, x)}
    levels = {limit: level for limit in binding if (level := _usual_level(decider, limit, uses[limit])) is not None}
    while_empty = {limit: level for limit, level in closed.items() if limit in binding}
    levels |= while_empty
    usual, with_room = (_action_at(problem, decider, limits, each) for each in (levels, while_empty))

    ranked_by = (*decider.columns, *limits.columns) if levels else ()
    columns = dict.fromkeys([*decider.rule.columns, *ranked_by])
    amounts = tuple(name for name in columns if name not in {each.column for each in candidate.scores})
    finder = CutFinder(problem, decider, score, amounts) if score and problem.sides else None
    if first_step := FirstStep.of(problem, decider):
        finder, amounts = first_step.finder, tuple(first_step.finder.amounts)
    cuts = finder.cuts(first_step.term if first_step else usual) if finder else ()
    cuts_with_room = finder.cuts(with_room) if finder and levels != while_empty else cuts
    cuts_when_full: tuple[Cuts, ...] = ()
    if finder and binding and len(limits.limited) == 1 and {*decider.columns} <= {finder.score.column, *amounts}:
        cuts_when_full = finder.cuts(_action_at(problem, decider, limits, {x: _level_when_full(x) for x in binding}))
    full = {limit: _level_when_full(limit) for limit in decider.binding(limits)}
    left_over = decider.overflow(limits.unlimited(len(actions))).constant if limits else None
    hiding = problem.unseen.knock_out if problem.unseen else None
    bands = problem.bands_of(candidate.scores)
    labels = bands and map_of(bands.column, problem.cases.maps)
    return Instructions(
        score=score.column if score else None,
        lower_is_positive=bool(score and score.lower_is_positive),
        weighs_costs=decider.weighs_costs,
        order=tuple(actions[action] for action in problem.sides.order) if problem.sides else (),
        queues=tuple(_queues(problem, candidate, limits)),
        closed=tuple(actions[action] for limit in closed if limit.price_cap is None for action in limit.actions),
        left_over=None if left_over is None else actions[int(left_over)],
        is_priced=bool(decider.pricing and decider.pricing.surcharges),
        amounts=amounts,
        by_amount=rule_by_amount(problem, candidate),
        held=finder.held if finder else {},
        cuts=cuts,
        cuts_with_room=() if cuts_with_room == cuts else cuts_with_room,
        cuts_when_full=cuts_when_full,
        is_steady=finder is None or finder.is_steady(first_step.term if first_step else usual),
        second=decider.second.score.column if decider.second else None,
        first_step=first_step.term if first_step else None,
        always=None if (always := decider.rule.term.constant) is None else actions[int(always)],
        knock_outs=tuple((actions[rule.action], rule.condition) for rule in decider.knock_outs if rule != hiding),
        quotas={quota.subject: quota.bound for quota in decider.quotas},
        by=next((reading.column for reading in decider.rule.readings), None) if finder else None,
        has_more_segments=finder is not None and len(finder.segments) > MOST_SEGMENTS,
        bands=bands,
        fits_raw_scores=bool(labels and labels.takes_raw_scores),
        decider=problem.for_new_cases(decider),
        usual_action=usual,
        action_with_room=with_room,
        action_when_full=_action_at(problem, decider, limits, full) if full else None,
    )


def _has_room(problem: Problem, limit: Limit) -> bool:
    """Return whether any of the capacity or budget is left on the judged rows, once the knock-outs have had theirs."""
    return bool(problem.rest.pool(problem.splits.judged).slots(limit).sum() > 0)


def _level_when_full(limit: Limit) -> float:
    """Return the priority (such as an expected gain) that a case needs to get a limited action once the limit is full.

    That is the price of overtime, or infinity if none is allowed.
    """
    return math.inf if limit.price_cap is None else float(limit.price_cap)


def _usual_level(decider: Decider, limit: Limit, use: CapacityUse) -> float | None:
    """Return the least priority (a score or an expected gain) that gets a case the limited action in an average batch.

    `use` is how the policy used the limit. It is None if that batch has room to spare, or if no single cutoff decides.
    """
    if use.cutoff is None:
        return None
    if limit.price_cap is not None and use.slot_value is not None:
        # Overtime caps the price of a busy day, but not how low it falls on a quiet one, so the mean is the fair level.
        return use.slot_value
    score = None if decider.pricing else decider.score_ranked_by(limit)
    return min(score.turned(use.cutoff) if score else use.cutoff, _level_when_full(limit))


def _action_at(problem: Problem, decider: Decider, limits: Constraints, levels: Mapping[Limit, float]) -> Term:
    """Return a term for each case's action, when a limited action goes only to cases with at least a given priority.

    `levels` has that priority for each limit, where infinity admits no case. The others get their fallback action.
    """
    action = decider.rule.term
    if levels and decider.pricing and decider.needs_programme(limits):
        prices: dict[Constraint, Fraction] = {x: Fraction(level) for x, level in levels.items() if level < math.inf}
        barred = {each for limit in levels if limit not in prices for each in limit.actions}
        return with_prices(decider.pricing, prices).choice([x for x in decider.pricing.preference if x not in barred])
    for limit, level in levels.items():
        for own in limit.actions:
            is_refused = decider.rule.term.equals(own)
            if level < math.inf:
                is_refused &= decider.priority(own, limits) < level
            action = terms.where(is_refused, decider.overflow(limits.unlimited(len(problem.costs.actions))), action)
    return action


def rule_by_amount(problem: Problem, candidate: Candidate, uses: Sequence[CapacityUse] = ()) -> str | None:
    """Describe the baseline that uses no score, as in "review when amount is about 250 or more, otherwise pay".

    It is None for any other rule, and unless this one reads exactly one column. Given the `uses` of its limits, the
    thresholds are those that it comes to in an average batch.
    """
    rule, actions = candidate.final.pricing, problem.costs.actions
    if candidate.made_as != NO_SCORE or rule is None:
        return None
    for limit, use in zip(problem.constraints.in_batch.limits, uses, strict=False):
        price = Fraction(use.cutoff or 0)
        rule = with_prices(rule, {limit: price if limit.price_cap is None else min(price, limit.price_cap)})
    if len(rule.columns) != 1:
        return None
    [column] = rule.columns
    low, high = np.quantile(problem.table.sample(terms.column(column)), [0, 1])
    sizes = np.concatenate([np.arange(100, 1000) * 10.0**power for power in range(-6, 13)]).round(6)
    amounts = np.concatenate([-sizes[::-1], [0], sizes])
    amounts = np.append(low, amounts[(low < amounts) & (amounts <= max(high, problem.totals.largest(column)))])
    chosen = evaluate(rule.term, {column: amounts})
    tests = [
        f"{actions[chosen[at]]} when {column} is about {figure(amounts[at], 3)} or more"
        for at in np.flatnonzero(np.diff(chosen))[::-1] + 1
    ]
    return f"{', else '.join(tests)}, otherwise {actions[chosen[0]]}" if tests else f"{actions[chosen[0]]} every case"


def _queues(problem: Problem, candidate: Candidate, limits: Constraints) -> Iterator[Queue]:
    """Yield a `Queue` for each stated limit that can turn the rule's cases away, or that makes it pay overtime.

    Each has the limited actions, who is served first, and the price of overtime.
    """
    decider, in_results = candidate.final, problem.constraints.limits
    for limit in (each for each in limits.limits if each in in_results):
        names = tuple(problem.costs.actions[action] for action in limit.actions)
        if limit in decider.binding(limits):
            yield Queue(
                names, in_results.index(limit), _served_first(problem, candidate, limits, limit), limit.price_cap
            )
        elif decider.pays_overtime(limit) and decider.asks_for(limit):
            yield Queue(names, in_results.index(limit), None, limit.price_cap)


def _served_first(problem: Problem, candidate: Candidate, limits: Constraints, limit: Limit) -> str:
    """Return the keyword for which cases get a limited action first, when there is not room for all.

    That is "highest" or "lowest" by score, "gain" by expected gain, "together" where limits that interact are filled
    jointly, or "random".
    """
    decider, bands = candidate.final, candidate.fit.bands
    score = decider.score_ranked_by(limit)
    if decider.pricing and (decider.columns or limits.columns):
        # With two actions at constant costs, the gain rises or falls with the score.
        is_by_score = len(problem.costs.actions) == 2 and not (decider.pricing.costs.columns or limits.columns)
        if not (bands and is_by_score and (score := bands.priority(limit.actions[0]))):
            return "together" if decider.needs_programme(limits) and not limits.are_separate else "gain"
    return "random" if score is None else "lowest" if score.lower_is_positive else "highest"
