"""This module has everyday words for the periods that a limit holds for, and for the size of a team."""

from stakes.core.labels import column_and_period, name_key
from stakes.core.results import Findings


def period_of(findings: Findings, per: str) -> str | None:
    """Return "day", "week" or "month" if each value of the column `per` is such a period, and otherwise None."""
    column, period = column_and_period(per)
    if findings.period and findings.period.column == column:
        return findings.period.unit
    return period or (name_key(column) if name_key(column) in ("day", "week", "month") else None)


def each_period(findings: Findings, per: str) -> str:
    """Return the words after a figure that holds for each value of `per`: "a day", or "for each region"."""
    period = period_of(findings, per)
    return f"a {period}" if period else f"for each {per}"


def people(count: int) -> str:
    """Return a number of staff in words: "1 person" or "3 people"."""
    return f"{count:,} {'person' if count == 1 else 'people'}"
