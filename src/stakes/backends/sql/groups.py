"""This module writes the SQL that says which group of a capacity a row is in, such as its day or its region.

It uses the day or the value itself where the column's kind allows, and otherwise goes by way of text.
"""

from sqlglot import exp

from stakes.backends.sql.dialect import Dialect
from stakes.backends.sql.labels import mapped_group
from stakes.backends.sql.nodes import Node, all_of, any_of, call, case, integer, text
from stakes.core.labels import column_and_period

# These patterns are globs, for `Dialect.matches`.
_YEAR, _MONTH, _DAY, _MARK = "[1-9][0-9][0-9][0-9]", "[01][0-9]", "[0-3][0-9]", "[-/.]"
# A number and then a time of day, but not two times such as 09:00 - 10:00.
_TIMESTAMP = "*[^:][^:][0-9][T ,]*[0-9]:[0-9][0-9]*"
_DAY_IN_TEN_CHARACTERS = "[0-9][0-9]??????[0-9][0-9][T ,]*"


class Group:
    """This writes the SQL for the grouping that `per` names: a column, or a period of one such as `opened:week`."""

    def __init__(self, per: str, dialect: Dialect) -> None:
        """Set up the SQL for grouping rows by `per`, which is a column or a period of one, such as `opened:week`."""
        self.column, self.period = column_and_period(per)
        self.dialect = dialect

    def key(self) -> Node:
        """Return the SQL value to partition rows by: the grouping column's value, or its day, week or month.

        It is null if the value is missing, or is a date that cannot be read here.
        """
        dialect, column = self.dialect, self.column
        if mapped := mapped_group(column, dialect):
            return mapped
        match dialect.kind(column), self.period:
            case "date", period:
                day = dialect.day(column)
                return dialect.week(day) if period == "week" else dialect.month(day) if period == "month" else day
            case "boolean", None:
                return dialect.boolean(column)
            case "number", None:
                return case([(all_of(dialect.is_usable(column)), dialect.exact_number(column))])
        return self.key_from_text()

    def key_from_text(self) -> Node:
        """Return the SQL value to partition rows by, worked out from the column as text, so that any type will do.

        With a period, it is the ISO day or month, or a value for the week. Without one, it is the trimmed text in lower
        case, or just the day of a timestamp.
        """
        dialect = self.dialect
        if self.period is None:
            day = case([(self._matches(_DAY_IN_TEN_CHARACTERS), self._substring(1, 10))])
            label = exp.Nullif(this=dialect.key(self.column), expression=text(""))
            return dialect.binary_collated(case([(self._matches(_TIMESTAMP), day)], label))
        return dialect.week(dialect.day_of_iso(self._iso_date())) if self.period == "week" else self._iso_date()

    def _iso_date(self) -> Node:
        """Return the SQL for the column's day as '2026-01-31' or, if the period is a month, as '2026-01'.

        It is null unless the column's text starts with the year.
        """
        if self.period == "month":
            fields, compact = [_YEAR, _MONTH], [_YEAR + _MONTH, _YEAR + _MONTH + _DAY]
        else:
            fields, compact = [_YEAR, _MONTH, _DAY], [_YEAR + _MONTH + _DAY]
        marked = self._substring(1, 3 * len(fields) + 1)
        for mark in "/.":
            marked = call("REPLACE", marked, text(mark), text("-"))
        pieces = [self._substring(1, 4)]
        for start in (5, 7)[: len(fields) - 1]:
            pieces += [text("-"), self._substring(start, 2)]
        return case(
            [
                (self._matches(_MARK.join(fields) + "*"), marked),
                (any_of(map(self._matches, compact)), self.dialect.concatenated(pieces)),
            ]
        )

    def _trimmed_text(self) -> Node:
        """Return the SQL for the column as text, without spaces at either end."""
        return exp.Trim(this=self.dialect.as_text(self.column))

    def _substring(self, start: int, length: int) -> Node:
        """Return the SQL for `length` characters of the column's trimmed text, from `start`, which counts from 1."""
        return call(self.dialect.substring_function, self._trimmed_text(), integer(start), integer(length))

    def _matches(self, glob: str) -> Node:
        """Return the SQL test that the column's trimmed text matches the glob pattern."""
        return self.dialect.matches(self._trimmed_text(), glob)
