"""Noticing a code among the scores, such as 9999 or -1 for "no score", which a rule would rank as a score."""

import math
from collections.abc import Iterator

import numpy as np

from stakes.analysis.checks.contingency import surprise
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Array, Query
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.expression import Name, written
from stakes.core.numbers import figure, percent, plain
from stakes.core.records import record
from stakes.core.rules import Score

_MOST_CODES_AT_AN_END = 9
_FEWEST_CASES, _FEWEST_OTHER_VALUES = 5, 2
# A code lies further from the scores than their quartiles do from each other, and by this many of their usual steps.
_STEPS = 3
# The share of the other cases that are a value's neighbours in rank.
_NEIGHBOURS = 0.2
# Its rate of positives lies at least this part of the way from its neighbours' to that of all the other cases.
_WAY_BACK = 0.5
# About one chance in four hundred.
_SURPRISE = math.log(50)


@record
class _End:
    """Values that lie apart at one end of a score, with everything turned so that this end is the top."""

    sign: float
    values: Array
    highest_other: float
    lowest_neighbour: float


def require_ranked_scores(problem: Problem, *, has_rules: bool) -> None:
    """Scores from 0 to 1 cost nothing to check. Others cost a sample, and a pass if that has values lying apart."""
    rest = problem.rest
    for score in (score for model in problem.models for score in model.scores) if problem.sides else ():
        low, high = rest.totals.lows[score.column].min(), rest.totals.highs[score.column].max()
        if problem.trusts(score.column) or (low >= 0 and high <= 1):
            continue
        for end in _ends(rest, score):
            for value, finding in _against_rank(rest, score, end):
                raise _refusal(problem, score, value, finding, has_rules)


def _ends(problem: Problem, score: Score) -> Iterator[_End]:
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
    """Above the others, which are sorted."""
    lower, upper = np.quantile(others, [0.25, 0.75])
    return bool(value - others[-1] >= max(upper - lower, _STEPS * np.quantile(np.diff(distinct), 0.5, method="lower")))


def _against_rank(problem: Problem, score: Score, end: _End) -> Iterator[tuple[float, str]]:
    """Each value whose outcomes are more like those of the scores at large than those of its neighbours."""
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
        is_against = cases[at] >= _FEWEST_CASES and direction * (nearby - rate) >= _WAY_BACK * trend > 0
        evidence = surprise(positives[at], cases[at], positives[1], cases[1])
        if is_against and evidence > _SURPRISE * problem.clustering.mean_size(problem.splits.parts):
            finding = (
                f"for {figure(cases[at])} cases, apart from the other scores. Of those, {percent(rate)} have the "
                f"outcome {quoted(problem.costs.outcomes[problem.sides.positive])}, against {percent(nearby)} at the "
                "nearest scores"
            )
            yield float(end.sign * value) + 0.0, finding


def _refusal(problem: Problem, score: Score, value: float, finding: str, has_rules: bool) -> StakesError:
    assert problem.sides
    name, code = written(Name(score.column)), plain(value)
    remedy = f"Leave those cases out with {Arg.WHERE.given(quoted(f'{name} != {code}'))}."
    if has_rules:
        knock_out = f"{problem.costs.actions[problem.sides.order[-1]]} if {name} == {code}"
        remedy = (
            f"Decide those cases by a knock-out, such as {Arg.FORCE.given(quoted(knock_out))}, or leave them out with "
            f"{Arg.WHERE}."
        )
    return StakesError(
        f"{quoted(score.column)} is {code} {finding}, so it looks like a code for no score. {remedy} If it is a real "
        f"score, give {Arg.TRUST.given(quoted(score.column))}."
    )
