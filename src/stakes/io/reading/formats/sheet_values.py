"""Whole numbers that a sheet shows with leading zeros, as the format 00000 shows the id 123.

A sheet's cells as the values that they hold, so that they can be written out unchanged.
"""

import html
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from xml.etree import ElementTree

import polars as pl

from stakes.io.reading.options import column_number
from stakes.io.reading.table import as_clock, whole_as_integers

# Zeros, perhaps in groups, as for a postcode or a social security number.
_PADDING = re.compile(r"0[0 -]*0")
# A locale, the room left for a sign, the marks around literal text, and the formats for other than positive numbers.
_NOT_SHOWN = re.compile(r'\[\$-[^\]]*\]|_.|["\\]|;.*')


@dataclass(frozen=True)
class Padded:
    """`pattern` has a 0 for each digit that is always shown."""

    number: int
    pattern: str

    def __str__(self) -> str:
        places = self.pattern.count("0")
        digits = str(self.number).zfill(places)
        spare = len(digits) - places
        return digits[:spare] + self.pattern.replace("0", "{}").format(*digits[spare:])


def padding_styles(archive: zipfile.ZipFile) -> dict[int, str]:
    """The pattern of each style that pads, by the style's number. None of Excel's built-in formats does."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = styles.iterfind("{*}numFmts/{*}numFmt")
    patterns = {each.get("numFmtId"): _NOT_SHOWN.sub("", each.get("formatCode", "")) for each in formats}
    used = (patterns.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {style: pattern for style, pattern in enumerate(used) if _PADDING.fullmatch(pattern)}


def padded_cells(sheet: bytes, styles: dict[int, str]) -> Iterator[tuple[int, int, str]]:
    """The row and column, from 0, and the pattern of each cell in one of these styles."""
    numbers = "|".join(map(str, styles))
    cell = rf'<(?:\w+:)?c(?=[^<>]* s="({numbers})")[^<>]* r="([A-Z]{{1,3}})(\d{{1,7}})"'
    for style, letters, row in re.findall(cell.encode(), sheet):
        yield int(row) - 1, column_number(letters.decode()) - 1, styles[int(style)]


def without_padding(ids: pl.Series) -> pl.Series:
    """Each id that such a format could show, as its number. Other text stays as it is."""
    numbers = ids.str.replace_all("[ -]", "").str.replace("^0+([0-9])", "${1}")
    return numbers.zip_with(ids.str.contains("^[0-9][0-9 -]*$").fill_null(False), ids)


_DAY = timedelta(days=1)
_ERROR_CELL = re.compile(
    rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>]* t="e"[^<>]*>(?:<f[^<>]*>(?:[^<]*</f>)?)?<v>(#[^<]{1,30})</v>'
)


@dataclass(frozen=True)
class SheetColumn:
    """Each cell as text, and again in the series of its kind. `spans` has the dates and times, from Excel's day 0.

    `paddings` has the pattern of each cell whose format adds leading zeros.
    """

    text: pl.Series
    numbers: pl.Series
    flags: pl.Series
    spans: pl.Series
    paddings: pl.Series
    holds_durations: bool

    def at(self, rows: pl.Series) -> "SheetColumn":
        every = (self.text, self.numbers, self.flags, self.spans, self.paddings)
        text, numbers, flags, spans, paddings = (each.gather(rows) for each in every)
        return SheetColumn(text, numbers, flags, spans, paddings, self.holds_durations)

    def typed(self) -> pl.Series | None:
        """In the type that all the cells share, if they share one. No type has both a number and its leading zeros."""
        if self._is_padded().any():
            return None
        kinds = [kind for kind in self._kinds() if kind.count()]
        return self.text if not kinds else kinds[0] if kinds[0].count() == self.text.count() else None

    def as_text(self) -> pl.Series:
        *_, spans, times, days = self._kinds()
        shown = as_clock(spans).fill_null(as_clock(times.cast(pl.Duration)))
        shown = shown.fill_null(self.text.zip_with(days.is_null(), self.text.str.strip_suffix(" 00:00:00")))
        padded = self._padded()
        return shown.scatter(list(padded), list(map(str, padded.values()))) if padded else shown

    def values(self) -> list[object]:
        cells, padded = enumerate(zip(*self._kinds(), self.text, strict=True)), self._padded()
        return [padded.get(row) or next((value for value in kinds if value is not None), None) for row, kinds in cells]

    def _is_padded(self) -> pl.Series:
        """A fraction or a negative number is no id, and keeps its value."""
        is_id = (self.numbers == self.numbers.floor()) & self.numbers.is_between(0, 2**53)
        return is_id & self.paddings.is_not_null()

    def _padded(self) -> dict[int, Padded]:
        rows = self._is_padded().arg_true()
        cells = zip(rows, self.numbers.gather(rows).cast(pl.Int64), self.paddings.gather(rows), strict=True)
        return {row: Padded(number, pattern) for row, number, pattern in cells}

    def _kinds(self) -> list[pl.Series]:
        span, text = pl.col("span"), pl.col("text")
        is_time = span.is_between(timedelta(0), _DAY, closed="left")
        is_dated = span.is_not_null() & (not self.holds_durations)
        frame = pl.DataFrame({"span": self.spans, "text": self.text}).select(
            spans=pl.when(self.holds_durations).then(span),
            times=pl.when(is_dated & is_time).then(span.dt.total_nanoseconds()).cast(pl.Time),
            days=pl.when(is_dated & ~is_time).then(text).str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False),
        )
        days = frame["days"]
        days = days.dt.date() if (days == days.dt.truncate("1d")).all() else days
        return [whole_as_integers(self.numbers), self.flags, frame["spans"], frame["times"], days]


def sheet_xml(archive: zipfile.ZipFile, sheet: str) -> bytes:
    """For what fastexcel does not tell of a cell."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = [
        value for each in sheets if each.get("name") == sheet for key, value in each.items() if key.endswith("}id")
    ]
    for relation in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels")):
        if relation.get("Id") in links:
            target = relation.get("Target", "")
            return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    return b""


def error_cells(sheet: bytes) -> Iterator[tuple[int, int, str]]:
    """The row and column, from 0, and the text of each cell such as #N/A, which fastexcel gives as empty."""
    for letters, row, error in _ERROR_CELL.findall(sheet) if b't="e"' in sheet else ():
        yield int(row) - 1, column_number(letters.decode()) - 1, html.unescape(error.decode(errors="replace"))
