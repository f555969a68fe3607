"""This module recovers the typed values of a sheet's cells, so that they can be written out unchanged.

That includes errors such as #N/A, and whole numbers shown with leading zeros, as the format 00000 shows the id 123.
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

_DAY = timedelta(days=1)
_ERROR_CELL = re.compile(
    rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>]* t="e"[^<>]*>(?:<f[^<>]*>(?:[^<]*</f>)?)?<v>(#[^<]{1,30})</v>'
)


@dataclass(frozen=True)
class Padded:
    """This is a whole number that is shown with leading zeros.

    `pattern` has a 0 for each digit that is always shown.
    """

    number: int
    pattern: str

    def __str__(self) -> str:
        """Return the number as the sheet shows it, such as 00123."""
        places = self.pattern.count("0")
        digits = str(self.number).zfill(places)
        spare = len(digits) - places
        return digits[:spare] + self.pattern.replace("0", "{}").format(*digits[spare:])


def padding_styles(archive: zipfile.ZipFile) -> dict[int, str]:
    """Return the number format, such as "00000", of each cell style of a workbook that adds leading zeros.

    They are keyed by the style's number. None of Excel's built-in formats adds any.
    """
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = styles.iterfind("{*}numFmts/{*}numFmt")
    patterns = {each.get("numFmtId"): _NOT_SHOWN.sub("", each.get("formatCode", "")) for each in formats}
    used = (patterns.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {style: pattern for style, pattern in enumerate(used) if _PADDING.fullmatch(pattern)}


def padded_cells(sheet: bytes, styles: dict[int, str]) -> Iterator[tuple[int, int, str]]:
    """Yield (row, column, number format) for each cell of a sheet's XML that is shown with leading zeros.

    Rows and columns count from 0. `styles` has such formats, as "00000", by the style's number.
    """
    numbers = "|".join(map(str, styles))
    cell = rf'<(?:\w+:)?c(?=[^<>]* s="({numbers})")[^<>]* r="([A-Z]{{1,3}})(\d{{1,7}})"'
    for style, letters, row in re.findall(cell.encode(), sheet):
        yield int(row) - 1, column_number(letters.decode()) - 1, styles[int(style)]


def without_padding(ids: pl.Series) -> pl.Series:
    """Return each id of digits without its leading zeros, spaces and dashes. Other text stays as it is."""
    numbers = ids.str.replace_all("[ -]", "").str.replace("^0+([0-9])", "${1}")
    return numbers.zip_with(ids.str.contains("^[0-9][0-9 -]*$").fill_null(False), ids)


@dataclass(frozen=True)
class SheetColumn:
    """A sheet column holds each cell as text, and again in the series for its type.

    `flags` has the booleans, and `spans` the dates and times, from Excel's day 0. `paddings` has the pattern of each
    cell whose format adds leading zeros.
    """

    text: pl.Series
    numbers: pl.Series
    flags: pl.Series
    spans: pl.Series
    paddings: pl.Series
    holds_durations: bool

    def at(self, rows: pl.Series) -> "SheetColumn":
        """Return the column with only the rows at these indices."""
        every = (self.text, self.numbers, self.flags, self.spans, self.paddings)
        text, numbers, flags, spans, paddings = (each.gather(rows) for each in every)
        return SheetColumn(text, numbers, flags, spans, paddings, self.holds_durations)

    def typed(self) -> pl.Series | None:
        """Return the cells as a series of the one type that they all have, such as numbers or dates, or None if they
        mix types.

        Numbers that are shown with leading zeros give None too, since a numeric type would lose the zeros.
        """
        if self._is_padded().any():
            return None
        kinds = [kind for kind in self._by_type() if kind.count()]
        return self.text if not kinds else kinds[0] if kinds[0].count() == self.text.count() else None

    def as_text(self) -> pl.Series:
        """Return every cell as text, with durations as clocks, dates without midnight, and any leading zeros."""
        *_, spans, times, days = self._by_type()
        shown = as_clock(spans).fill_null(as_clock(times.cast(pl.Duration)))
        shown = shown.fill_null(self.text.zip_with(days.is_null(), self.text.str.strip_suffix(" 00:00:00")))
        padded = self._padded()
        return shown.scatter(list(padded), list(map(str, padded.values()))) if padded else shown

    def values(self) -> list[object]:
        """Return every cell as a Python value of its own type, or None where it is empty."""
        cells, padded = enumerate(zip(*self._by_type(), self.text, strict=True)), self._padded()
        return [padded.get(row) or next((value for value in kinds if value is not None), None) for row, kinds in cells]

    def _is_padded(self) -> pl.Series:
        """Return which cells are ids with leading zeros. A fraction or a negative number is no id."""
        is_id = (self.numbers == self.numbers.floor()) & self.numbers.is_between(0, 2**53)
        return is_id & self.paddings.is_not_null()

    def _padded(self) -> dict[int, Padded]:
        """Return the cells that are ids with leading zeros, by row."""
        rows = self._is_padded().arg_true()
        cells = zip(rows, self.numbers.gather(rows).cast(pl.Int64), self.paddings.gather(rows), strict=True)
        return {row: Padded(number, pattern) for row, number, pattern in cells}

    def _by_type(self) -> list[pl.Series]:
        """Return five series, null where a cell has another type: numbers, booleans, durations, times and dates."""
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
    """Return the XML of the sheet with this name, for what fastexcel does not tell. It is empty if there is none."""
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
    """Yield the row and column, from 0, and the text of each cell such as #N/A, which fastexcel gives as empty."""
    for letters, row, error in _ERROR_CELL.findall(sheet) if b't="e"' in sheet else ():
        yield int(row) - 1, column_number(letters.decode()) - 1, html.unescape(error.decode(errors="replace"))
