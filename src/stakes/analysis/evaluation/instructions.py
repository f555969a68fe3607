"""The recommended rule as someone would work it: who is served first, and from which score to act at each amount."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from stakes.analysis.capacity.cutoffs import BEYOND
from stakes.analysis.constraints.prices import with_prices
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.problem.problem import Problem
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.constraints import Constraint, Constraints, Limit
from stakes.core.numbers import figure
from stakes.core.results import NO_SCORE, CapacityUse, CutsAtAmount, Instructions, PolicyResult, Queue, SegmentCuts
from stakes.core.results.sizes import MOST_SEGMENTS
from stakes.core.rules import Score, SegmentBands
from stakes.core.terms import Term
from stakes.core.truth import label_number

_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
_ENOUGH_AMOUNTS = 4
# Scores are tried to three digits. Probabilities also to three digits of their distance from 0 or 1, this far down.
_STEPS, _DECADES = 1000, 7


def instructions_for(problem: Problem, candidate: Candidate, policy: PolicyResult) -> Instructions:
    decider, actions, limits = candidate.final, problem.costs.actions, candidate.final.limits(problem.constraints)
    score = candidate.scores[0] if len(candidate.scores) == 1 else None
    scores = {each.column for each in candidate.scores}
    amounts = tuple(name for name in decider.rule.columns if name not in scores) if decider.rule.weighs_costs else ()
    overflow = decider.overflow(limits.unlimited(len(actions)))
    left_over = overflow.constant if limits else None
    fallback = {}
    if (
        len(limits.limited) == 1
        and left_over is None
        and score
        and problem.sides
        and not (amounts or decider.rule.readings)
    ):
        tried = _round_scores(problem, score)
        fallback = _starts(problem, evaluate(overflow, {score.column: tried}), tried)
    held = {name: _round_values(problem, name, (0.5,))[0] for name in amounts[1:]}
    cuts = tuple(_cuts(problem, candidate, policy, amounts[0], held)) if score and amounts and problem.sides else ()
    by = next((reading.column for reading in decider.rule.readings), None)
    if cuts and not (held or by) and all(each.without_place == cuts[0].without_place for each in cuts):
        fallback = dict(cuts[0].without_place)
    return Instructions(
        score=score.column if score else None,
        lower_is_positive=bool(score and score.lower_is_positive),
        weighs_costs=decider.weighs_costs,
        order=_order(problem),
        queues=tuple(_queues(problem, candidate, policy, limits)),
        left_over=None if left_over is None else actions[int(left_over)],
        fallback=fallback,
        is_priced=bool(decider.pricing and decider.pricing.surcharges),
        amounts=amounts,
        held=held,
        cuts=cuts,
        same_cuts=bool(cuts) and not (held or by) and _are_same(problem, candidate, amounts[0], cuts),
        always=None if (always := decider.rule.term.constant) is None else actions[int(always)],
        knock_outs=tuple((actions[rule.action], rule.condition) for rule in decider.knock_outs),
        quotas={quota.subject: quota.bound for quota in decider.quotas},
        by=by,
        segments=tuple(_segments(problem, candidate, policy, amounts, held)) if by else (),
    )


def rule_by_amount(problem: Problem, candidate: Candidate, uses: Sequence[CapacityUse] = ()) -> str | None:
    """The rule without a score in words, as round cuts of the amount. None unless it reads just one.

    With the `uses` of its limits, it is what the rule comes to in an average batch.
    """
    rule, actions = candidate.final.pricing, problem.costs.actions
    if candidate.kind != NO_SCORE or rule is None:
        return None
    for limit, use in zip(problem.constraints.in_batch.limits, uses, strict=False):
        price = Fraction(use.cutoff or 0)
        rule = with_prices(rule, {limit: price if limit.price_cap is None else min(price, limit.price_cap)})
    if len(rule.columns) != 1:
        return None
    [column] = rule.columns
    low, high = np.quantile(problem.table.sample(terms.column(column)), [0, 1])
    sizes = np.concatenate([np.arange(_STEPS // 10, _STEPS) * 10.0**power for power in range(-6, 13)]).round(6)
    amounts = np.concatenate([-sizes[::-1], [0], sizes])
    amounts = np.append(low, amounts[(low < amounts) & (amounts <= max(high, problem.totals.largest(column)))])
    chosen = evaluate(rule.term, {column: amounts})
    tests = [
        f"{actions[chosen[at]]} when {column} is about {figure(amounts[at], 3)} or more"
        for at in np.flatnonzero(np.diff(chosen))[::-1] + 1
    ]
    return f"{', else '.join(tests)}, otherwise {actions[chosen[0]]}" if tests else f"{actions[chosen[0]]} every case"


def _queues(problem: Problem, candidate: Candidate, policy: PolicyResult, limits: Constraints) -> Iterator[Queue]:
    decider, in_results = candidate.final, problem.constraints.limits
    for limit in (each for each in limits.limits if each in in_results):
        names = tuple(problem.costs.actions[action] for action in limit.actions)
        if decider.is_bound_by(limit):
            first = _first(problem, candidate, limits, limit)
            usually = _usually_served(problem, candidate, policy, limits, limit) if first == "gain" else None
            yield Queue(names, in_results.index(limit), first, limit.price_cap, usually)
        elif decider.pays_overtime(limit) and decider.asks_for(limit):
            yield Queue(names, in_results.index(limit), None, limit.price_cap)


def _usually_served(
    problem: Problem, candidate: Candidate, policy: PolicyResult, limits: Constraints, limit: Limit
) -> tuple[float, float] | None:
    decider, usual_action = candidate.final, _usual_action(problem, candidate, policy)
    score = (
        decider.rule.banded_score if usual_action is None or not problem.sides else next(iter(candidate.scores), None)
    )
    if score is None or {*decider.columns, *limits.columns} != {score.column} or decider.rule.readings:
        return None
    scores = _round_scores(problem, score)
    if usual_action is None:
        served = scores[_get_a_place(candidate, policy, limits, {score.column: scores})]
    else:
        served = scores[evaluate(limit.asked_by(usual_action), {score.column: scores})]
    return (float(served[0]), float(served[-1])) if len(served) else None


def _usual_action(problem: Problem, candidate: Candidate, policy: PolicyResult) -> Term | None:
    """Where limits interact and bind: at the prices that would fill them on average."""
    decider, limits = candidate.final, problem.constraints.in_batch
    if not (decider.pricing and decider.needs_programme(limits)):
        return None
    uses = zip(limits.limits, policy.capacity, strict=False)
    prices: dict[Constraint, Fraction] = {limit: Fraction(use.cutoff) for limit, use in uses if use.cutoff}
    priced = with_prices(decider.pricing, prices)
    return priced.term if prices and set(priced.columns) <= set(decider.columns) else None


def _get_a_place(candidate: Candidate, policy: PolicyResult, limits: Constraints, cases: Mapping[str, Array]) -> Array:
    """The positions of those that do on average. None do where no one cutoff can tell."""
    decider = candidate.final
    is_one_ranking = len(limits) == len(limits.limited) == 1 and set(limits.columns) <= set(cases)
    if not is_one_ranking or (cutoff := policy.capacity[0].cutoff) is None:
        return np.zeros(0, np.intp)
    [action] = limits.limited
    gain = evaluate(decider.priority(action, limits), cases)
    return np.flatnonzero((evaluate(decider.rule.term, cases) == action) & (gain >= cutoff))


def _first(problem: Problem, candidate: Candidate, limits: Constraints, limit: Limit) -> str:
    decider, bands = candidate.final, candidate.fit.bands
    score = decider.rule.priority(limit.actions[0])
    if decider.pricing and (decider.columns or limits.columns):
        # With two actions at constant costs, the gain rises or falls with the score.
        is_by_score = len(problem.costs.actions) == 2 and not (decider.pricing.costs.columns or limits.columns)
        if not (bands and is_by_score and (score := bands.priority(limit.actions[0]))):
            return "together" if decider.needs_programme(limits) and not limits.are_separate else "gain"
    return "random" if score is None else "lowest" if score.lower_is_positive else "highest"


def _cuts(
    problem: Problem,
    candidate: Candidate,
    policy: PolicyResult,
    column: str | None,
    held: Mapping[str, float],
    segment: str | None = None,
) -> Iterator[CutsAtAmount]:
    """The rule itself decides each round score, so the table cannot differ from what is saved."""
    [score], decider, limits = candidate.scores, candidate.final, problem.constraints.in_batch
    scores = _round_scores(problem, score)
    usual_action = _usual_action(problem, candidate, policy)
    label = 0.0 if segment is None else label_number(segment)
    held = {**held, **{reading.term.value: label for reading in decider.rule.readings}}
    for amount in _round_values(problem, column, _QUANTILES) if column else [0.0]:
        cases = {name: np.full(len(scores), value) for name, value in {column or "": amount, **held}.items()}
        cases[score.column] = scores
        chosen = evaluate(decider.rule.term, cases)
        last_place = place_ends = None
        if len(placed := scores[_get_a_place(candidate, policy, limits, cases)]):
            last_place, last_asking = float(placed[0]), scores[chosen == limits.limited[0]][-1]
            place_ends = None if placed[-1] == last_asking else float(placed[-1])
        without_place = {}
        if len(limits.limited) == 1 and any(map(decider.is_bound_by, limits.limits)):
            overflow = decider.overflow(limits.unlimited(len(problem.costs.actions)))
            without_place = _starts(problem, evaluate(overflow, cases), scores) if overflow.constant is None else {}
        usual = {} if usual_action is None else _starts(problem, evaluate(usual_action, cases), scores)
        yield CutsAtAmount(amount, _starts(problem, chosen, scores), last_place, place_ends, without_place, usual)


def _are_same(problem: Problem, candidate: Candidate, column: str, cuts: Sequence[CutsAtAmount]) -> bool:
    """So it is where every cost is a multiple of the amount. An amount of 0 then costs nothing either way."""
    [score] = candidate.scores
    scores, amounts = _round_scores(problem, score), problem.table.sample(terms.column(column))
    starts = [each.starts for each in cuts]
    for amount in np.quantile(amounts[amounts != 0], [0, 1]) if amounts.any() else ():
        cases = {score.column: scores, column: np.full(len(scores), amount)}
        starts.append(_starts(problem, evaluate(candidate.final.rule.term, cases), scores))
    is_in_order = list(starts[0]) == [x for x in _order(problem) if x in starts[0]]
    return is_in_order and len(starts[0]) > 1 and all(each == starts[0] for each in starts)


def _order(problem: Problem) -> tuple[str, ...]:
    return tuple(problem.costs.actions[action] for action in problem.sides.order) if problem.sides else ()


def _segments(
    problem: Problem, candidate: Candidate, policy: PolicyResult, amounts: Sequence[str], held: Mapping[str, float]
) -> Iterator[SegmentCuts]:
    decider, actions = candidate.final, problem.costs.actions
    if isinstance(decider.rule, SegmentBands):
        for label, bands in decider.rule.by_segment.items():
            starts = zip(bands.actions, (None, *map(bands.score.turned, bands.cuts)), strict=True)
            yield SegmentCuts(label, (CutsAtAmount(0.0, {actions[action]: at for action, at in starts}, None),))
    elif decider.pricing and (odds := decider.pricing.probabilities.segment_odds):
        # The largest, and one more than are listed, which shows that the list is cut short.
        for label in (*odds.labels[: MOST_SEGMENTS + 1], None):
            yield SegmentCuts(label, tuple(_cuts(problem, candidate, policy, next(iter(amounts), None), held, label)))


def _starts(problem: Problem, chosen: Array, scores: Array) -> dict[str, float | None]:
    changes = np.flatnonzero(np.diff(chosen.astype(np.intp), prepend=-1))
    return {problem.costs.actions[int(chosen[at])]: float(scores[at]) if at else None for at in changes}


def _round_scores(problem: Problem, score: Score) -> Array:
    """From the least positive to the most."""
    sample = problem.table.sample(terms.column(score.column))
    low, high = float(sample.min()), float(sample.max())
    if not score.lower_is_positive and 0 <= low <= high <= 1:
        decades = [np.arange(_STEPS // 10, _STEPS) / (_STEPS * 10**power) for power in range(_DECADES)]
        near_one = [(1 - decade).round(power + 3) for power, decade in enumerate(decades) if power > 1]
        return np.unique(np.concatenate([[0.0, 1.0], *decades, *near_one]))
    decimals = -math.ceil(math.log10((high - low or 1) / _STEPS))
    # A cut may lie past the ends of the sample.
    low, high = low - (high - low), high + (high - low)
    decimals = min(decimals, 0) if (sample == sample.round()).all() else decimals
    step = 10.0**-decimals
    scores = (np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step).round(decimals)
    return scores[::-1] if score.lower_is_positive else scores


def _round_values(problem: Problem, column: str, quantiles: tuple[float, ...]) -> list[float]:
    """To one digit or, if those are too few, to two."""
    sample = problem.table.sample(terms.column(column))
    if (leave := problem.knock_outs.leave) is not None:
        left = problem.table.sample(terms.where(leave, terms.column(column), BEYOND))
        sample = left[left < BEYOND] if left.min() < BEYOND else sample
    values = np.quantile(sample, quantiles, method="nearest")
    rough, finer = (sorted({float(f"{value:.{digits}g}") for value in values}) for digits in (1, 2))
    return rough if len(rough) >= _ENOUGH_AMOUNTS else finer
