"""A capacity's group: the day or the value itself where the column's kind allows, and otherwise by way of text."""

from sqlglot import exp

from stakes.backends.sql.dialect import Dialect
from stakes.backends.sql.nodes import Node, all_of, any_of, call, case, integer, text
from stakes.core.labels import column_and_period

_YEAR, _MONTH, _DAY, _MARK = "[1-9][0-9][0-9][0-9]", "[01][0-9]", "[0-3][0-9]", "[-/.]"
# A number and then a time of day, but not two times such as 09:00 - 10:00.
_TIMESTAMP = "*[^:][^:][0-9][T ,]*[0-9]:[0-9][0-9]*"
_DAY_IN_TEN_CHARACTERS = "[0-9][0-9]??????[0-9][0-9][T ,]*"


class Group:
    def __init__(self, per: str, dialect: Dialect) -> None:
        self.column, self.period = column_and_period(per)
        self.dialect = dialect

    def key(self) -> Node:
        """Equal for the cases of one group. Null if the value is missing, or is a date that cannot be read here."""
        dialect, column = self.dialect, self.column
        match dialect.kind(column), self.period:
            case "date", period:
                day = dialect.day(column)
                return dialect.week(day) if period == "week" else dialect.month(day) if period == "month" else day
            case "boolean", None:
                return dialect.boolean(column)
            case "number", None:
                return case([(all_of(dialect.is_usable(column)), dialect.exactly(column))])
        return self.key_from_text()

    def key_from_text(self) -> Node:
        """As `key`, whatever the type of the column. A day is ISO text."""
        dialect = self.dialect
        if self.period is None:
            day = case([(self._matches(_DAY_IN_TEN_CHARACTERS), self._part(1, 10))])
            label = exp.Nullif(this=dialect.key(self.column), expression=text(""))
            return dialect.distinct(case([(self._matches(_TIMESTAMP), day)], label))
        return dialect.week(dialect.day_of_iso(self._date())) if self.period == "week" else self._date()

    def _date(self) -> Node:
        """2026-01-31, or 2026-01 for a month, from a value that starts with the year."""
        if self.period == "month":
            fields, compact = [_YEAR, _MONTH], [_YEAR + _MONTH, _YEAR + _MONTH + _DAY]
        else:
            fields, compact = [_YEAR, _MONTH, _DAY], [_YEAR + _MONTH + _DAY]
        marked = self._part(1, 3 * len(fields) + 1)
        for mark in "/.":
            marked = call("REPLACE", marked, text(mark), text("-"))
        pieces = [self._part(1, 4)]
        for start in (5, 7)[: len(fields) - 1]:
            pieces += [text("-"), self._part(start, 2)]
        return case(
            [
                (self._matches(_MARK.join(fields) + "*"), marked),
                (any_of(map(self._matches, compact)), self.dialect.concatenated(pieces)),
            ]
        )

    def _text(self) -> Node:
        return exp.Trim(this=self.dialect.as_text(self.column))

    def _part(self, start: int, length: int) -> Node:
        return call(self.dialect.substring_function, self._text(), integer(start), integer(length))

    def _matches(self, glob: str) -> Node:
        return self.dialect.matches(self._text(), glob)
