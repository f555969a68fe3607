"""The groups of a capacity, in everyday words."""

from stakes.core.labels import column_and_period, name_key
from stakes.core.results import Findings


def period_of(findings: Findings, per: str) -> str | None:
    """Whether the column's values are each a "day", a "week" or a "month"."""
    column, period = column_and_period(per)
    if findings.period and findings.period.column == column:
        return findings.period.unit
    return period or (name_key(column) if name_key(column) in ("day", "week", "month") else None)


def each_period(findings: Findings, per: str) -> str:
    """What follows a figure that holds for each value of the column: "a day", or "for each region"."""
    period = period_of(findings, per)
    return f"a {period}" if period else f"for each {per}"


def people(count: int) -> str:
    return f"{count:,} {'person' if count == 1 else 'people'}"
