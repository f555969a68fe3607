"""These classes say what a caller asks of the reader, and how a text file turned out to be written."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING, Any, Literal

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.label_maps import LabelMap, map_of, merged, parse_maps
from stakes.core.labels import name_key
from stakes.core.renaming import NO_RENAMING, Renaming
from stakes.core.terms import Term

if TYPE_CHECKING:
    from stakes.core.column_kinds import Recorded
    from stakes.core.truth import Reading

# A shell that drops the quotes in a condition makes a value look like a column.
QUOTING_HINT = "text goes in quotes"
RANGE_ADVICE = f" If the sheet holds more than one table, name the cells of one with {Arg.RANGE}, as in B2:D40."
_CORNER = r"\$?([A-Z]{1,3})(?:\$?([1-9][0-9]{0,6}))?"
_LAST_ROW = 1 << 20


@dataclass(frozen=True)
class CellRange:
    """A cell range is a rectangle of a sheet. Row 1 and column A are both 0."""

    rows: range
    columns: range


def parse_range(text: object) -> CellRange:
    """Return the cells named by a text such as `B6:E206` or `$B$6:$E$206`.

    A corner without a row, as in `B:E` or `B6:E`, is at the sheet's edge.
    """
    match = re.fullmatch(rf"\s*{_CORNER}\s*:\s*{_CORNER}\s*", text.upper()) if isinstance(text, str) else None
    if not match:
        advice = f" Name the sheet with {Arg.SHEET}." if "!" in str(text) else ""
        raise StakesError(f"{Arg.RANGE} takes two corners such as B6:E206, not {quoted(text)}.{advice}")
    left, right = sorted(map(column_number, (match[1], match[3])))
    top, bottom = sorted((int(match[2] or 1), int(match[4] or _LAST_ROW)))
    return CellRange(range(top - 1, bottom), range(left - 1, right))


def column_number(letters: str) -> int:
    """Return the number of a sheet's column from its letters: A is 1, and AA is 27."""
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0)


@dataclass(frozen=True)
class ReadOptions:
    """These are the user's options on how to read a file. None means that the reader finds out for itself."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    drop_missing: bool = False
    range: str | None = None
    rename: Renaming = NO_RENAMING
    map: tuple[LabelMap, ...] = ()
    may_drop: bool = True  # whether `drop_missing` is open to the user, and so worth advising
    may_set_aside: bool = False  # whether `set_aside` is open to the user
    # The columns whose maps were just typed for these very cases, and so may hold slips.
    new_maps: tuple[str, ...] = ()

    @classmethod
    def stated(cls, *, rename: object = None, map: object = None, **options: Any) -> "ReadOptions":
        """Return the options as a user gave them, in any of the forms that `rename` and `map` take."""
        return cls(**options, rename=Renaming.of(rename), map=parse_maps(map))

    def with_maps(self, saved: Iterable[LabelMap]) -> "ReadOptions":
        """Return the options with the maps of saved policies too, for the columns that have none stated."""
        return replace(self, map=merged(self.map, saved))

    @property
    def set_aside_advice(self) -> str:
        """The advice on setting rows aside that ends an error about a bad row, or "" if that is not on offer."""
        advice = f" To decide the other rows, give {Arg.SET_ASIDE} a file for those that cannot be decided."
        return advice if self.may_set_aside else ""

    def __post_init__(self) -> None:
        """Turn the word "tab" into that separator, and raise if any option is invalid."""
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0'):
            raise StakesError(f"{Arg.SEPARATOR} takes one character such as ';', or the word tab, not {quoted(mark)}.")
        if self.decimal not in (None, ".", ","):
            raise StakesError(f"{Arg.DECIMAL} takes '.' or ',', not {quoted(self.decimal)}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise StakesError(f"{Arg.DATE_ORDER} takes dmy or mdy, not {quoted(self.date_order)}.")
        if self.range is not None:
            parse_range(self.range)
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise StakesError(
                    f"{Arg.ENCODING} takes a name such as utf-8 or cp1252, not {quoted(self.encoding)}."
                ) from None


DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class Column:
    """A column is one that the reader is asked for.

    `option` is what asked for it, `hint` is advice that errors add to that, and `most` limits its distinct values.

    With `period`, a column of groups must hold dates, whatever it is called. With `reading`, a rule reads the
    column in that way. It `may_be_missing` if a condition says what becomes of a gap, or if it is known only once the
    outcome is. `recorded` is what a saved policy knows of it, and `held_dates` says that the policy's own groups were
    dates.
    """

    name: str
    kind: Literal["number", "label", "group", "id"]
    option: str
    most: int | None = None
    period: str | None = None
    reading: "Reading | None" = None
    may_be_missing: bool = False
    recorded: "Recorded | None" = None
    held_dates: bool = False
    hint: str | None = None
    may_be_absent: bool = False  # whether a source without this numeric column has `gap` in every row
    gap: float = 0.0  # the number that a pending column has in place of a missing one

    @property
    def is_pending(self) -> bool:
        """Whether a case may lack this value because it comes with the outcome, which has yet to arrive."""
        return self.may_be_missing and self.reading is None

    @property
    def is_mapped(self) -> bool:
        """Whether a map of the column applies. A condition, and the key of a join, go by the source's own labels."""
        return self.option not in (Arg.WHERE, Arg.ON) and (self.reading is None or self.reading.kind == "segment")

    def as_written(self, renaming: Renaming) -> "Column":
        """Return the column under the name that it has in the source."""
        return replace(self, name=renaming.old_name(self.name))

    @property
    def option_and_hint(self) -> str:
        """What an error says in brackets after the column's name, such as "--where; text goes in quotes"."""
        return f"{self.option}; {self.hint}" if self.hint else f"{self.option}"


def require_maps_used(maps: Iterable[LabelMap], read: Collection[Column]) -> None:
    """Raise if a map is of none of the columns that are `read` through one."""
    for each in maps:
        if not any(column.is_mapped and map_of(column.name, [each]) for column in read):
            names = listing(dict.fromkeys(column.name for column in read if column.is_mapped)) or "none"
            raise StakesError(
                f"{Arg.MAP} has no effect on {quoted(each.column)}. The columns that it can apply to here are {names}. "
                "A condition goes by the file's own labels."
            )


def as_recorded(wanted: Mapping[Term, Column], recorded: Mapping[str, "Recorded"]) -> dict[Term, Column]:
    """Return the wanted columns, each with its field `recorded` set from that mapping, by the column's name.

    It says what the column held, such as numbers or booleans, when a saved policy was made.
    """
    return {term: replace(column, recorded=recorded.get(column.name)) for term, column in wanted.items()}


def read_by_rules(readings: Sequence["Reading"], option: str, hint: str | None = None) -> dict[Term, Column]:
    """Return a request to the reader for each column that rules' conditions and segments use, keyed by the term for its
    values.

    Each of `readings` names a column and how to turn it into numbers, such as by day or by label. `option` and `hint`
    are for error messages.
    """
    with_gaps = {name_key(each.column) for each in readings if "" in each.texts or each.kind == "segment"}
    return {
        each.term: Column(
            each.column, "label", option, reading=each, may_be_missing=name_key(each.column) in with_gaps, hint=hint
        )
        for each in readings
    }


@dataclass(frozen=True)
class Dialect:
    """A dialect is the cell separator and the decimal mark of delimited text."""

    separator: str
    decimal: str


@dataclass(frozen=True)
class Encoding:
    """An encoding says how a text file holds its letters. `guess` is its code page, if that was only guessed."""

    name: str = "utf-8"
    has_byte_order_mark: bool = False
    guess: str | None = None
