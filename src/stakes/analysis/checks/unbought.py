"""Refuses to judge a rule on cases that lack a priced score which it would have bought."""

from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Query
from stakes.core import expression, terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import figure, plain
from stakes.core.rules import Score
from stakes.core.words import counted
from stakes.io.cases.layout import MOST_TO_DROP, lacks_score


def unbought(problem: Problem, column: str, first: Score | None = None, wanting: float = 0) -> StakesError:
    """Return the error for cases that lack the priced score in `column`.

    For a combined rule, `first` is the other score, and `wanting` is how many of those cases the rule would buy it for.
    """
    lacking, cases = problem.cases_lacking(column), float(problem.totals.cases.sum())
    finding = f"{quoted(column)} is missing for {figure(lacking)} of {counted(cases, 'case')}"
    if lacking <= MOST_TO_DROP * cases:
        return StakesError(f"{finding}. Fill it in, or leave those cases out with {Arg.DROP_MISSING}.")
    finding += ", as if it had been bought only for some."
    if first is None:
        return StakesError(
            f"{finding} Those are no fair sample, so a rule on it alone cannot be judged. Give {Arg.COMBINE} with the "
            "score that chose them, or use cases that all have it."
        )
    sample = "buy it for a random sample of all cases, and use those."
    if not wanting:
        return StakesError(f"{finding} Too few of those that have it have each outcome to calibrate it. So {sample}")
    finding += f" The combined rule would buy it for {figure(wanting)} of the others, so it cannot be judged."
    if knock_outs := _knock_outs_around(problem, column, first):
        return StakesError(
            f"{finding} Keep the rule to the cases that have it, with knock-outs that decide the rest, such as "
            f"{knock_outs}. Or {sample}"
        )
    return StakesError(
        f"{finding} To make a new rule, {sample} If a saved rule chose these, {Arg.POLICY} can still judge it on "
        f"them, without {Arg.COMBINE} and the scores."
    )


def _knock_outs_around(problem: Problem, column: str, first: Score) -> str:
    """Return the options for the knock-outs that would decide the cases outside the band of those that have the score.

    It is "" if cases inside that band lack it too.
    """
    score, has_score = terms.column(first.column), terms.where(lacks_score(column), 0, 1) > 0
    [tally] = problem.table.tally(Query((), (), [score], terms.all_of(problem.where, has_score)))
    if not tally.lows.size or problem.sides is None:
        return ""
    low, high = float(tally.lows.min()), float(tally.highs.max())
    if problem.cases_lacking(column, (score >= low) & (score <= high)):
        return ""
    order, name = problem.sides.order, expression.written(expression.Name(first.column))
    below, above = (problem.costs.actions[x] for x in (order[0], order[-1])[:: -1 if first.lower_is_positive else 1])
    rules = {f"{below} if {name} < {plain(low)}": score < low, f"{above} if {name} > {plain(high)}": score > high}
    needed = (Arg.FORCE.given(quoted(text, 200)) for text, test in rules.items() if problem.cases_lacking(column, test))
    return " ".join(needed)
