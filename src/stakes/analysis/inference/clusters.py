"""Each cluster's share of a total's error, where rows belong together."""

from collections.abc import Sequence

import numpy as np

from stakes.analysis.costing.moments import Moments
from stakes.backends.table import Array, Query
from stakes.core import terms, tolerances
from stakes.core.terms import Term
from stakes.io.cases.layout import CLUSTER


def cluster_totals(moments: Moments, deviations: Sequence[Array]) -> Array:
    """Shape (policies, clusters): the sum of w d over each cluster's cases, less the mean of those sums.

    `deviations[policy]` has shape (cells, terms), and gives d as coefficients on the cost terms. It takes a pass.
    """
    problem = moments.problem
    weight = problem.population.weight(moments.parts)
    sums = [weight * _as_term(moments, policy, each) for policy, each in enumerate(deviations)]
    [tally] = problem.table.tally(Query([problem.per_case.label_key(CLUSTER)], sums, (), problem.among(moments.parts)))
    return np.asarray(tally.sums - tally.sums.mean(axis=1, keepdims=True))


def _as_term(moments: Moments, policy: int, deviations: Array) -> Term:
    """d for each case, looked up by its decision and outcome. Shared places count at their average over the groups."""
    per_case, decisions = moments.problem.per_case, moments.decisions[policy]
    outcomes = len(moments.problem.costs.outcomes)
    codes, code_of_cell = np.unique(decisions.codes[decisions.patterns], return_inverse=True)
    entries = len(codes) * outcomes
    entry_of_cell = code_of_cell * outcomes + moments.outcomes
    code_of_case = terms.step(decisions.allocation.key.term, codes[1:], np.arange(len(codes)))
    entry_of_case = code_of_case * outcomes + per_case.outcome

    weights = np.maximum(np.bincount(entry_of_cell, moments.weights, entries), tolerances.TINY)
    coefficients = [np.bincount(entry_of_cell, column * moments.weights, entries) / weights for column in deviations.T]
    pairs = zip(coefficients, per_case.cost_terms, strict=True)
    return terms.fold("+", [terms.lookup(entry_of_case, table) * term for table, term in pairs])
