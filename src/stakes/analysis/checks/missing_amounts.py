"""Finds the cases that lack a cost column which their own outcome needs. A loan that was repaid needs no loss."""

from collections.abc import Sequence

import numpy as np

from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Query
from stakes.core import terms
from stakes.core.errors import StakesError, quoted
from stakes.core.terms import Term
from stakes.core.words import counted
from stakes.io.cases.layout import lacks_score


def lacks_needed(problem: Problem, column: str) -> Term:
    """Return the test that a case lacks the column, and that some action's cost reads it under the case's outcome."""
    is_read = np.array(problem.costs.outcomes_reading(column), np.intp)
    return lacks_score(column) & (terms.lookup(problem.per_case.outcome_key.term, is_read) > 0)


def require_amounts(problem: Problem, columns: Sequence[str]) -> None:
    """Raise if any case lacks one of these columns although its outcome needs it. Only some outcomes need each."""
    for column in columns:
        lacking = terms.where(lacks_needed(problem, column), problem.per_case.powers[0], 0.0)
        [tally] = problem.table.tally(Query([problem.per_case.outcome_key], [lacking]))
        if (cases := tally.dense(len(problem.costs.outcomes))[:, 0]).any():
            raise unpriced(float(cases.max()), problem.costs.outcomes[int(cases.argmax())], quoted(column))


def unpriced(cases: float, outcome: str, columns: str, hint: str = "") -> StakesError:
    """Return the error for so many cases of one outcome that lack a column of their cost."""
    return StakesError(
        f"{columns} is missing for {counted(cases, 'case')} with the outcome {quoted(outcome)}. To leave out cases of "
        "just that outcome would mislead. Fill in the best figure that you have, or use only the periods that are old "
        f"enough to have them all.{hint}"
    )
