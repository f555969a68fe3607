"""What a case that gets no place is given, under a rule without expected costs."""

import numpy as np

from stakes.analysis.problem.problem import Problem
from stakes.core.decider import Decider
from stakes.core.rules import Rule


def with_fallback(problem: Problem, rule: Rule) -> Decider:
    """The rule's own other action or, if it has none without a limit, the cheapest there is for all cases."""
    if not (limits := Decider(rule).limits(problem.constraints)):
        return Decider(rule)
    unlimited, rows = limits.unlimited(len(problem.costs.actions)), problem.splits.tuning
    sums = problem.totals.sums[rows, :].sum(axis=0)  # (outcomes, cost terms)
    cost_for_all = np.einsum("ayj,yj,y->a", problem.coefficients, sums, problem.population.factors(rows))
    own = [action for action in unlimited if rule.takes(action)]
    return Decider(rule, fallback=min(own or unlimited, key=cost_for_all.__getitem__))
