"""The columns that a policy reads of new cases."""

from stakes.core import limits, terms
from stakes.core.policy import PolicySpec
from stakes.core.terms import Term
from stakes.io.cases.layout import GROUP
from stakes.io.reading.options import Column, as_recorded, read_by_rules

_WHY = "read by the policy"


def wanted_by(spec: PolicySpec) -> dict[Term, Column]:
    """By the term that stands for each."""
    wanted = {terms.column(name): Column(name, "number", _WHY) for name in spec.numeric_columns}
    if per := spec.batch_limits.per:
        held_dates = spec.column_kinds.get(per) == "date"
        wanted[GROUP] = Column(per, "group", "the policy's capacity", limits.CAPACITY_GROUPS, held_dates=held_dates)
    return as_recorded(wanted | read_by_rules(spec.decider.readings, _WHY), spec.recorded)
