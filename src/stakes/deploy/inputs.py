"""Which columns a policy reads of new cases, and when a case's expected cost is unknown."""

from collections.abc import Iterator
from dataclasses import replace

from stakes.core import conditions, limits, terms
from stakes.core.policy import PolicySpec
from stakes.core.terms import Term
from stakes.core.truth import TRUE
from stakes.io.cases.checks import score_checks
from stakes.io.cases.layout import GROUP, NO_SCORE, lacks_score
from stakes.io.reading.headers import READ_BY_POLICY
from stakes.io.reading.options import Column, as_recorded, read_by_rules


def wanted_by(spec: PolicySpec) -> dict[Term, Column]:
    """Return the input columns that the policy needs, as a `Column` that says how to read each.

    The keys are the terms by which the policy's formulas refer to the columns.
    """
    wanted = {terms.column(name): Column(name, "number", READ_BY_POLICY) for name in spec.numeric_columns}
    for term in (term for term in wanted if term.value in spec.awaited):
        wanted[term] = replace(wanted[term], may_be_missing=True, may_be_absent=True, gap=NO_SCORE)
    if per := spec.batch_limits.per:
        held_dates = spec.column_kinds.get(per) == "date"
        wanted[GROUP] = Column(per, "group", "the policy's capacity", limits.CAPACITY_GROUPS, held_dates=held_dates)
    return as_recorded(wanted | read_by_rules(spec.decider.readings, READ_BY_POLICY), spec.recorded)


def waits_for(spec: PolicySpec, column: str) -> Term:
    """Return the per-case test that a case needs the priced score in this column, and lacks it."""
    return lacks_score(column) & (spec.decider.uses(column) > 0)


def decision_term(spec: PolicySpec) -> Term:
    """Return the per-case formula for the position of a case's decision among `spec.decisions`, before any limit."""
    decision = spec.decider.term
    for position, column in reversed(list(enumerate(spec.awaited, len(spec.costs.actions)))):
        decision = terms.where(waits_for(spec, column), position, decision)
    return decision


def expected_costs(spec: PolicySpec) -> list[Term]:
    """Return the per-case formula for the expected cost of each action, with the price of the scores that it took."""
    costs, decider = spec.costs, spec.decider
    paid = terms.fold("+", [0.0, *(decider.uses(column) * costs.price_of(column) for column in costs.prices)])
    return [cost + paid for cost in decider.pricing.unpriced.expected] if decider.pricing else []


def has_no_expected_cost(spec: PolicySpec) -> Term | None:
    """Return the per-case test that a decided case's expected cost is unknown, or None if that cannot happen.

    It is unknown if a knock-out (an overriding condition) decides a case that has no real score, unless the action
    costs the same under every outcome.
    """
    pricing, knock_outs = spec.decider.pricing, spec.decider.knock_outs
    if pricing is None or not knock_outs or not (signs := list(_signs_of_no_score(spec))):
        return None
    needs_score = [len(set(pricing.costs.resolved[rule.action])) > 1 for rule in knock_outs]
    return terms.fold("or", signs) & (terms.lookup(knock_outs.first, [*map(float, needs_score), 0.0]) > 0.0)


def _signs_of_no_score(spec: PolicySpec) -> Iterator[Term]:
    """Yield per-case tests, any of which shows that a case has no real score.

    They find a score that is missing, invalid or far outside the range that the policy was made on, and a code such as
    -999 that a knock-out names or took among past cases.
    """
    yield from (lacks_score(name) for name in spec.excused_scores if name in spec.rule_scores)
    if spec.decider.second:
        yield terms.number(1) > 0  # A second score is not bought, or not checked, for a case that a knock-out decides.
    yield from (terms.where(check.holds, 0.0, 1.0) > 0.0 for check in score_checks(spec, spec.rule_scores))
    points = set() if spec.probabilities else set(spec.rule_scores)
    for name, (low, high) in spec.score_ranges.items():
        if name in points and name in spec.excused_scores:
            yield (terms.column(name) < low - (high - low)) | (terms.column(name) > high + (high - low))
    for rule in spec.decider.knock_outs:
        for each in conditions.comparisons(rule.truth.condition):
            if each.operator == "==" and each.columns[0] in points:
                yield rule.holds & rule.truth.of_part(each).equals(TRUE)
        yield from rule.has_own_code(points)
