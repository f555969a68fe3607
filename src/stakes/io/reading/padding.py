"""Whole numbers that a sheet shows with leading zeros, as the format 00000 shows the id 123."""

import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

import polars as pl

from stakes.core.records import record
from stakes.io.reading.ranges import column_number

# Zeros, perhaps in groups, as for a postcode or a social security number.
_PADDING = re.compile(r"0[0 -]*0")
# A locale, the room left for a sign, the marks around literal text, and the formats for other than positive numbers.
_NOT_SHOWN = re.compile(r'\[\$-[^\]]*\]|_.|["\\]|;.*')


@record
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
