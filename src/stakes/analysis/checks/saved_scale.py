"""Refuses to judge a saved policy on scores that `apply` would refuse as a whole, for their scale or for a code."""

from collections.abc import Iterable

from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Key, Query
from stakes.core import terms
from stakes.core.labels import column_key
from stakes.core.policy import PolicySpec
from stakes.io.cases.score_scale import BatchScale, ScoreCounts, needs_no_score


def refuse_other_scales(problem: Problem, saved: Iterable[PolicySpec]) -> None:
    """Raise if the cases' scores are on another scale than a saved policy's, or hold a code for no score.

    The test is the one that `apply` makes of a whole batch. A column that the user trusts is not tested.
    """
    cases = problem.per_case.powers[0]
    for spec in saved:
        actions = len(spec.costs.actions)
        for column, scale in BatchScale.all_of(spec).items():
            if column_key(column) in problem.trusted:
                continue
            excused = needs_no_score(spec, column)
            scored = cases if excused is None else terms.where(excused, 0.0, cases)
            sums = [cases, scored, *(terms.where(test, scored, 0.0) for test in scale.tests)]
            [tally] = problem.table.tally(Query([Key(spec.decider.term, actions)], sums, (), problem.where))
            by_action = tally.dense(actions)
            counts = ScoreCounts(*by_action[:, 1:].sum(axis=0).tolist())
            scale.require_same(counts, by_action[:, 0].tolist(), problem.cases.sources[0].name)
