"""Refuses to judge a saved policy on just the cases that have outcomes, if its own actions decided which those are."""

import numpy as np

from stakes.analysis.capacity.allocation import allocate
from stakes.analysis.capacity.pool import Pool
from stakes.analysis.checks.missing_outcomes import missing_by_action
from stakes.api.planning.plan import Plan
from stakes.backends.table import Key, Query
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import NO_OUTCOME
from stakes.io.cases.layout import ACTUAL, GROUP, Cases


def require_even_outcomes(plan: Plan, cases: Cases) -> None:
    """Raise if the cases that got one action of a saved policy have their outcomes far less often than the others.

    `cases` include those that have no outcome.
    """
    labels, frequency = cases.labels["actual"], plan.options.sampling.frequency
    if NO_OUTCOME not in labels:
        return
    size = terms.number(1) if frequency is None else terms.column(frequency)
    group = Key(GROUP, len(cases.labels[GROUP.value])) if plan.per else Key(terms.number(0), 1)
    has_outcome = terms.lookup(ACTUAL, np.array([label != NO_OUTCOME for label in labels], np.intp))
    for _, spec in plan.saved.labelled:
        pool, actions = Pool(cases.table, group, size, None, whole=True), spec.costs.actions
        allocation = allocate([spec.decider], len(actions), plan.saved_limits, pool)
        [tally] = cases.table.tally(Query([allocation.key, group], [size, size * has_outcome]))
        if uneven := missing_by_action(actions, *(tally.sums @ allocation.shares(*tally.keys))):
            raise StakesError(
                f"{uneven.finding} The rest are no fair sample, so any verdict on them would mislead. To judge "
                "the rule "
                "where outcomes are seen, use stakes monitor with "
                f"{' '.join(f'--seen {quoted(x)}' for x in uneven.seen)}. "
                f"To look for a stricter rule, give {Arg.UNOBSERVED} and {Arg.CURRENT}."
            )
