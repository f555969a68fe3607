"""This module wraps a worksheet, so that text can only be text and each formula carries its result."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from stakes.core.numbers import Number
from stakes.render.layout.terminal import printable

UNKNOWN = "unknown"
INK, MUTED, ACCENT, RULE, TINT = "#1C2733", "#5A6673", "#00609A", "#D5DBE1", "#E9F3F9"

_RULED = {"bottom": 1, "bottom_color": RULE}
_HEADER = {"bold": True, "font_color": "#FFFFFF", "bg_color": INK, "text_wrap": True, "valign": "bottom"}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 15, "font_color": ACCENT},
    "heading": {"bold": True, "font_size": 11, "align": "left"},
    "note": {"font_color": MUTED},
    "prose": {"text_wrap": True, "valign": "top"},
    "aside": {"font_color": MUTED, "indent": 1, "align": "left"},
    "check": {"font_color": MUTED, "align": "right"},
    "label header": _HEADER,
    "header": {**_HEADER, "align": "right"},
    "label": _RULED,
    "left": {**_RULED, "align": "left"},
    "wrapped": {**_RULED, "text_wrap": True},
    "wrapped figure": {**_RULED, "text_wrap": True, "align": "right"},
    "remark": {**_RULED, "font_color": MUTED, "indent": 1, "align": "left"},
    "number": {**_RULED, "align": "right"},
    "count": {**_RULED, "align": "right", "num_format": "#,##0"},
    "money": {**_RULED, "align": "right", "num_format": "#,##0.00"},
    "each": {**_RULED, "align": "right", "num_format": "#,##0.0000"},
    "share": {**_RULED, "align": "right", "num_format": "0.0%"},
    "input": {"border": 1, "border_color": MUTED, "bg_color": "#FFF8DC", "font_color": "#0000FF"},
}


class LiveText(NamedTuple):
    """A formula that gives text, and the text that it gives at the reported costs."""

    formula: str
    result: str


def address(row: int, column: int, pinned: bool = False) -> str:
    """Return a cell's address, such as "B5", or "$B$5" if it is `pinned`. Rows and columns count from zero."""
    return str(xl_rowcol_to_cell(row, column, pinned, pinned))


def column_range(column: int, first: int, last: int) -> str:
    """Return the pinned range of a column from row `first` to row `last`, such as "$B$5:$B$9"."""
    return f"{address(first, column, True)}:{address(last, column, True)}"


def quantity_style(size: float | None) -> str:
    """Return the name of the style for a count or sum: with decimals only if it is not whole."""
    return "count" if size is None or size.is_integer() else "money"


class Sheet:
    """One worksheet in the workbook's look. Rows and columns count from zero, and a `style` is a key of `_STYLES`."""

    def __init__(self, book: Workbook, name: str, widths: Sequence[float]) -> None:
        """Add a worksheet to the book, with these column widths, set to print one page wide."""
        self.book, self.name, self.cells = book, name, book.add_worksheet(name)
        base = {"font_name": "Arial", "font_size": 10, "font_color": INK, "valign": "vcenter"}
        self.style = cache(lambda style: book.add_format({**base, **_STYLES[style]}))
        self.cells.hide_gridlines(2)
        self.cells.set_landscape()
        self.cells.set_paper(9)  # A4
        self.cells.fit_to_pages(1, 0)
        self.cells.set_row(0, 24)
        for column, width in enumerate(widths):
            self.cells.set_column(column, column, width)

    def text(self, row: int, column: int, text: str, style: str = "label") -> None:
        """Write text in a cell, in such a way that it is never read as a formula or as markup."""
        # XlsxWriter copies a string that is wrapped in <r> and </r> into the file as markup.
        guard = " " if text.startswith("<r>") and text.endswith("</r>") else ""
        self.cells.write_string(row, column, printable(text)[:32_000] + guard, self.style(style))

    def number(self, row: int, column: int, value: Number | None, style: str, missing: str = UNKNOWN) -> None:
        """Write a number in a cell, or the text `missing` if it is None."""
        if value is None:
            self.text(row, column, missing, style)
        else:
            self.cells.write_number(row, column, float(value), self.style(style))

    def formula(self, row: int, column: int, formula: str, result: Number | str | None, style: str) -> None:
        """Write a formula in a cell. `result` is what a viewer shows if it does not calculate."""
        shown = UNKNOWN if result is None else float(result) if isinstance(result, Fraction) else result
        self.cells.write_formula(row, column, "=" + formula, self.style(style), shown)

    def headers(self, row: int, labels: Sequence[str], figures: Sequence[str] = (), height: int = 18) -> None:
        """Write a table's header row: the `labels` aligned left, and then the headings of `figures` aligned right."""
        self.cells.set_row(row, height)
        for column, text in enumerate([*labels, *figures]):
            self.text(row, column, text, "label header" if column < len(labels) else "header")

    def paragraph(self, row: int, text: str, columns: int, width: int, style: str = "prose") -> None:
        """Write wrapped text across `columns` merged cells, which hold about `width` characters a line.

        It sets the row's height, since merged cells do not grow by themselves.
        """
        self.cells.merge_range(row, 0, row, columns - 1, "", self.style(style))
        self.text(row, 0, text, style)
        self.cells.set_row(row, min(409, 3 + 13.5 * (1 + len(text) // width)))

    def highlight(self, first: int, last: int, columns: int, condition: str) -> None:
        """Tint each row from `first` to `last`, `columns` wide, for as long as the formula `condition` holds for it."""
        look = self.book.add_format({"bg_color": TINT, "bold": True})
        rule = {"type": "formula", "criteria": "=" + condition, "format": look}
        self.cells.conditional_format(first, 0, last, columns - 1, rule)

    def chart(self, row: int, column: int, chart: Any, title: str, height: int) -> None:
        """Give an XlsxWriter chart its title and look, and insert it at a cell. `height` is in pixels."""
        chart.set_title({"name": title, "name_font": {"name": "Arial", "size": 11, "color": INK}})
        chart.set_legend({"none": True})
        chart.set_chartarea({"border": {"none": True}})
        chart.set_size({"width": 720, "height": height})
        self.cells.insert_chart(row, column, chart, {"description": title})
