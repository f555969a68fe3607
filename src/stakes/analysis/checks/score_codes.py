"""Detects a code among the scores, such as 9999 or -1 for "no score", which a rule would rank as a score."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stakes.analysis.checks.contingency import log_likelihood_ratio
from stakes.analysis.problem.problem import Model, Problem
from stakes.backends.table import Array, Key, Query
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.expression import Name, written
from stakes.core.knock_outs import NONE
from stakes.core.numbers import figure, percent, plain
from stakes.core.rules import Score
from stakes.core.terms import Term
from stakes.core.words import series

_MOST_CODES_AT_AN_END = 9
_FEWEST_CASES_OF_A_CODE, _FEWEST_OTHER_VALUES = 5, 2
# A code lies further from the scores than their quartiles do from each other, and by this many of their usual steps.
_STEPS = 3
# The share of the other cases that are a value's neighbours in rank.
_NEIGHBOURS = 0.2
# A code's rate of positives lies at least this part of the way from its neighbours' to that of all the other cases.
_WAY_BACK = 0.5
# The log likelihood ratio that chance gives about once in four hundred.
_LEAST_EVIDENCE = math.log(50)


@dataclass(frozen=True)
class _End:
    """Holds the values that lie apart at one end of a score, all multiplied by `sign` so that this end is the top.

    The other scores end at `highest_other`, and those from `lowest_neighbour` up are the values' neighbours in rank.
    """

    sign: float
    values: Array
    highest_other: float
    lowest_neighbour: float


@dataclass(frozen=True)
class Code:
    """Holds a value that looks like a code for no score, with its number of cases.

    `rate` is the share of positives among those, and `nearby_rate` that at the nearest real scores.
    """

    value: float
    cases: float
    rate: float
    nearby_rate: float


def refuse_score_codes(problem: Problem, *, has_rules: bool) -> None:
    """Raise if some score holds a value that looks like a code for no score, in cases that no knock-out decides.

    If the run `has_rules`, the message also offers knock-outs for those cases.
    """
    scores = dict.fromkeys(score for model in problem.models for score in model.scores)
    found = {score.column: codes for score in scores if (codes := find_codes(problem.rest, score))}
    if found:
        raise StakesError(" ".join(_refusal(problem.rest, *each, has_rules) for each in found.items()))


def find_codes(problem: Problem, score: Score) -> list[Code]:
    """Return the values of a score that look like codes for a missing score, such as 9999 or -1, in rising order.

    They lie apart from the other scores, and their outcomes go against the trend. It takes a pass only if a sample has
    such outliers.
    """
    low, high = problem.totals.lows[score.column].min(), problem.totals.highs[score.column].max()
    if not problem.sides or problem.trusts(score.column) or (low >= 0 and high <= 1):
        return []
    codes = [code for end in _outlying_ends(problem, score) for code in _codes_at_end(problem, score, end)]
    if codes:  # Those at one end widen the quartiles, and so can hide one at the other.
        is_score = terms.where(has_code(score, codes), 0, 1) > 0
        codes += find_codes(replace(problem, where=terms.all_of(problem.where, is_score)), score)
    return sorted(codes, key=lambda code: code.value)


def has_any_code(problem: Problem, scores: Sequence[Score]) -> list[Term]:
    """Return per-case tests for the codes that `find_codes` would find in these scores if there were no knock-outs."""
    has_scores = terms.all_of(problem.where, terms.where(problem.lacks_scores(scores), 0, 1) > 0)
    scored = replace(problem, models=[Model("", tuple(scores))], knock_outs=NONE, where=has_scores)
    return [has_code(score, found) for score in scores if (found := find_codes(scored, score))]


def has_code(score: Score, codes: Sequence[Code]) -> Term:
    """Return a term for whether a case's score is one of these codes for a missing score, such as 9999."""
    return terms.fold("or", [terms.column(score.column).equals(code.value) for code in codes])


def _outlying_ends(problem: Problem, score: Score) -> Iterator[_End]:
    """Yield each end of the score at which a sample has a few repeated values that lie apart from all the others."""
    column = terms.column(score.column)
    # The sample is of every case, so those that are knocked out get a value above all the others, and are left out.
    mark = 2 * abs(problem.totals.largest(score.column)) + 1
    sample = problem.table.sample(column if problem.where is None else terms.where(problem.where, column, mark))
    sample = sample[sample < mark]
    for sign in (1.0, -1.0):
        turned = np.sort(sign * sample)
        values, firsts, rows = np.unique(turned, return_index=True, return_counts=True)
        for start in range(max(len(values) - _MOST_CODES_AT_AN_END, _FEWEST_OTHER_VALUES), len(values)):
            others, apart = turned[: firsts[start]], values[start:]
            if 0 <= (sign * others).min() <= (sign * others).max() <= 1 and 0 <= sign * apart[0] <= 1:
                continue  # Probabilities pile up at their ends.
            is_shared = problem.frequency_column is not None or rows[start:].max() > 1
            is_only_negative = sign < 0 and others[-1] <= 0 < apart[0]
            if is_shared and (is_only_negative or _lies_far(apart[0], others, values[:start])):
                yield _End(sign, apart, others[-1], others[int(len(others) * (1 - _NEIGHBOURS))])
                break


def _lies_far(value: float, others: Array, distinct: Array) -> bool:
    """Return whether the value lies far above the other scores. `others` are sorted, and `distinct` has each once."""
    lower, upper = np.quantile(others, [0.25, 0.75])
    return bool(value - others[-1] >= max(upper - lower, _STEPS * np.quantile(np.diff(distinct), 0.5, method="lower")))


def _codes_at_end(problem: Problem, score: Score, end: _End) -> Iterator[Code]:
    """Yield each outlying value at one end of the score that looks like a code for a missing score, such as 9999.

    Its rate of positives differs significantly from that at the nearest real scores, and lies at least halfway back to
    the overall rate.
    """
    assert problem.sides
    turned, per_case = terms.column(score.column) * end.sign, problem.per_case
    is_other = turned <= float(end.highest_other)
    groups = [is_other, is_other & (turned >= float(end.lowest_neighbour)), *map(turned.equals, end.values.tolist())]
    sums = [terms.where(group, per_case.powers[0], 0.0) for group in groups]
    [tally] = problem.table.tally(Query([per_case.outcome_key], sums, (), problem.where))
    counts = tally.dense(2)  # (outcomes, groups)
    cases, positives = counts.sum(axis=0), counts[problem.sides.positive]
    overall, nearby, *rates = positives / np.maximum(cases, 1)
    # 1 if this is the end where positives should be commonest, and -1 if rarest.
    direction = score.turned(end.sign)
    trend = direction * (nearby - overall)
    for at, (value, rate) in enumerate(zip(end.values, rates, strict=True), 2):
        is_against = cases[at] >= _FEWEST_CASES_OF_A_CODE and direction * (nearby - rate) >= _WAY_BACK * trend > 0
        evidence = log_likelihood_ratio(positives[at], cases[at], positives[1], cases[1])
        if is_against and evidence > _LEAST_EVIDENCE * problem.clustering.mean_size(problem.splits.parts):
            yield Code(float(end.sign * value) + 0.0, float(cases[at]), float(rate), float(nearby))


def _refusal(problem: Problem, column: str, codes: Sequence[Code], has_rules: bool) -> str:
    """Return the error message for a score column that holds codes for a missing score, such as 9999.

    It says how to leave those cases out and, if the run `has_rules`, how to force their action with a knock-out.
    """
    assert problem.sides
    values, is_one = [code.value for code in codes], len(codes) == 1
    # A score may be blank where it was not bought or not needed, and a condition must then say that those cases stay.
    has_blanks = replace(problem.everyone, where=None).cases_lacking(column)
    blanks = f"{written(Name(column))} == '' or " if has_blanks else ""
    where = Arg.WHERE.given(repr(blanks + _condition(column, values, "!=", "not in")))
    remedy = f"Leave those cases out with {where}."
    if (both := problem.combined) and both.second and both.second.column == column in problem.costs.prices:
        remedy += " No knock-out can read a score that has yet to be bought, so such cases must be decided by hand."
    elif has_rules:
        by_action: dict[str, list[float]] = {}
        for value, action in zip(values, _cheapest_actions(problem, column, values), strict=True):
            by_action.setdefault(problem.costs.actions[action], []).append(value)
        knock_outs = [f"{action} if {_condition(column, own, '==', 'in')}" for action, own in by_action.items()]
        remedy = (
            f"Decide those cases with {series([Arg.FORCE.given(repr(each)) for each in knock_outs])}, which costs "
            f"least on them. Or leave them out with {where}, but that does not carry into a saved policy, which would "
            "rank them by the code."
        )
    counts = series([f"{plain(code.value)} for {figure(code.cases)} cases" for code in codes])
    nearby = series([percent(rate) for rate in dict.fromkeys(code.nearby_rate for code in codes)])
    return (
        f"{quoted(column)} is {counts}, apart from the other scores. Of those, "
        f"{series([percent(code.rate) for code in codes])} have the outcome "
        f"{quoted(problem.costs.outcomes[problem.sides.positive])}, against {nearby} at the nearest scores, so "
        f"{'it' if is_one else 'each'} looks like a code for no score. {remedy} If "
        f"{'it is a real score' if is_one else 'they are real scores'}, give {Arg.TRUST.given(quoted(column))}."
    )


def _condition(column: str, values: Sequence[float], of_one: str, of_several: str) -> str:
    """Write a condition on the column's values as a user would, such as `score == -1` or `score in (-1, 9999)`.

    `of_one` is the operator for one value, and `of_several` that for a list.
    """
    name, listed = written(Name(column)), ", ".join(map(plain, values))
    return f"{name} {of_one} {listed}" if len(values) == 1 else f"{name} {of_several} ({listed})"


def _cheapest_actions(problem: Problem, column: str, values: Sequence[float]) -> list[int]:
    """Return the cheapest action for the cases with each value.

    Judged rows count only if no tuning row has the value.
    """
    per_case, splits = problem.per_case, problem.splits
    which = terms.first_that_holds([terms.column(column).equals(x) for x in values], range(len(values) + 1))
    keys = [per_case.part_key, Key(which, len(values) + 1), per_case.outcome_key]
    [tally] = problem.table.tally(Query(keys, [per_case.weight * x for x in per_case.cost_terms], (), problem.where))
    sums = tally.dense(len(splits.parts), len(values) + 1, 2)[:, :-1]  # (parts, values, outcomes, cost terms)
    tuning, everyone = (
        sums[parts, :].sum(axis=0) * problem.population.factors(parts)[:, None]
        for parts in (splits.tuning, splits.parts)
    )
    chosen = np.where(tuning.any(axis=(1, 2), keepdims=True), tuning, everyone)
    return list(np.einsum("vyt,ayt->va", chosen, problem.coefficients).argmin(axis=1))
