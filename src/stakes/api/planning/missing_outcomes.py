"""Refuses to judge a saved policy on just the cases that have outcomes, if those are no fair sample."""

import numpy as np

from stakes.analysis.capacity.allocation import allocate
from stakes.analysis.capacity.pool import Pool
from stakes.analysis.checks.missing_outcomes import missing_by_action, missing_by_risk, require_audit_weights
from stakes.analysis.monitoring.reference import Reference
from stakes.api.planning.plan import Plan
from stakes.api.planning.problem import MissingOutcomes
from stakes.backends.table import Key, Query
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import NO_OUTCOME
from stakes.core.terms import Term
from stakes.core.words import counted
from stakes.io.cases.layout import ACTUAL, GROUP, NO_SCORE, Cases, lacks_score

_MOST_UNWEIGHTED = 0.1


def require_even_outcomes(plan: Plan, cases: Cases) -> MissingOutcomes:
    """Raise if the cases that got one action of a saved policy, or the riskier ones, far more often lack an outcome.

    `cases` include those that have no outcome, or no weight.
    """
    labels, frequency = cases.labels["actual"], plan.options.sampling.frequency
    size = terms.number(1) if frequency is None else terms.column(frequency)
    group = Key(GROUP, len(cases.labels[GROUP.value])) if plan.per else Key(terms.number(0), 1)
    has_outcome = terms.lookup(ACTUAL, np.array([label != NO_OUTCOME for label in labels], np.intp))
    stands_for = _audit_weight(plan, cases, size, has_outcome)
    if NO_OUTCOME not in labels:
        return MissingOutcomes()
    share, scale = 0.0, 1.0
    for _, spec in plan.saved.labelled:
        pool, actions = Pool(cases.table, group, size, None, whole=True), spec.costs.actions
        allocation = allocate([spec.decider], len(actions), plan.saved_limits, pool)
        reference = Reference(spec, spec.costs)
        band = Key(reference.bands.term(spec.decider.knock_outs), reference.bands.size)
        weight = terms.number(1) if stands_for is None else stands_for
        sums = [
            size,
            *(
                size * has_outcome * each
                for each in (1, weight, weight * weight, terms.where(weight > 1.0, weight, 0.0))
            ),
        ]
        [tally] = cases.table.tally(Query([allocation.key, group, band], sums))
        shares = allocation.shares(*tally.keys[:2])
        everyone, known, audited, squares, above_one = tally.sums @ shares
        is_audited = (known < everyone / 2) & (audited > known)
        require_audit_weights(actions, everyone, audited * is_audited, squares)
        if is_audited.any() and not above_one[~is_audited].any():
            scale = max(round(1 + float((everyone - audited) @ is_audited / above_one.sum()), 12), 0)
        known[is_audited] = everyone[is_audited]
        share = max(share, 1 - float(known.sum() / everyone.sum()))
        if uneven := missing_by_action(actions, everyone, known):
            raise StakesError(
                f"{uneven.finding} The rest are no fair sample, so any verdict on them would mislead. To judge the "
                "rule where outcomes are seen, use stakes monitor with "
                f"{' '.join(f'--seen {quoted(x)}' for x in uneven.seen)}. "
                f"To look for a stricter rule, give {Arg.UNOBSERVED} and {Arg.CURRENT}."
            )
        if reference.rates is not None and spec.positive is not None:
            chances = (shares * reference.rates[:, spec.positive, tally.keys[2]].T).sum(axis=1)
            if riskier := missing_by_risk(actions, shares * ~is_audited, chances, *tally.sums[:2]):
                raise StakesError(
                    f"{riskier} To leave them out would flatter the rule. Fill them in or, if they are still to come, "
                    f"keep the cases that are old enough with {Arg.WHERE}."
                )
    return MissingOutcomes(share, scale)


def _audit_weight(plan: Plan, cases: Cases, size: Term, has_outcome: Term) -> Term | None:
    """Return the weight if it is that of an audit, by which cases with outcomes stand for those without. Else None.

    Raise if many cases that have outcomes would be left out for want of a weight.
    """
    if (name := plan.options.sampling.weight) is None:
        return None
    weight = terms.column(name)
    # No audit has a weight under 1, or one over 1 for a case without an outcome.
    is_other = ((weight > NO_SCORE) & (weight < 1.0)) | (has_outcome.equals(0) & (weight > 1.0))
    tests = [has_outcome > 0, (has_outcome > 0) & lacks_score(name), is_other]
    [tally] = cases.table.tally(Query((), [terms.where(test, size, 0.0) for test in tests]))
    known, unweighted, others = tally.sums.sum(axis=1)
    if unweighted > _MOST_UNWEIGHTED * known:
        raise StakesError(
            f"{quoted(name)} is missing for {counted(unweighted, 'case')} with an outcome, too many to leave out. If "
            "the weights are those of an audit, give those cases the weight 1."
        )
    return None if others else weight
