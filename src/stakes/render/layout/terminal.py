"""This module lays sections out as plain text. No figure is ever cut: a table that is too wide goes on below."""

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from stakes.render.layout.document import Block, Bullets, Facts, Section, TextTable

_GAP = 2
_NARROWEST_LABEL = 16


def printable(text: str) -> str:
    """Return the text with its control characters as escapes.

    A label then cannot move the cursor, set colours or reverse the line.
    """
    if text.isprintable():
        return text
    unsafe = ("Cc", "Cf", "Cs", "Zl", "Zp")
    # The zero-width joiners are part of ordinary spelling in several scripts.
    return "".join(ascii(x)[1:-1] if unicodedata.category(x) in unsafe and x not in "\u200c\u200d" else x for x in text)


def _width(text: str) -> int:
    """Return how many columns of a terminal the text takes: two for a wide character, none for a combining one."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(x) else 2 if unicodedata.east_asian_width(x) in "WF" else 1 for x in text)


def as_text(sections: Sequence[Section], width: int = 80, bold: bool = False) -> str:
    """Return the sections as text of `width` columns. With `bold`, titles and the lead section are in ANSI bold."""

    def strong(line: str) -> str:
        """Return the line in ANSI bold, if bold is wanted."""
        return f"\x1b[1m{line}\x1b[0m" if bold else line

    parts = []
    for section in sections:
        body = "\n\n".join("\n".join(_lines(block, width)) for block in section.blocks)
        title = "\n".join(_wrapped(section.title, width))
        rule = "-" * min(_width(title), width)
        parts.append(f"{strong(title)}\n{rule}\n{body}" if title else strong(body) if section.is_lead else body)
    return "\n\n".join(filter(None, parts))


def _wrapped(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    """Return the text as lines of at most `width`. `first` indents the first line, and `later` the others."""
    return textwrap.wrap(printable(text), width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False)


def _lines(block: Block, width: int) -> Iterator[str]:
    """Yield the lines of one paragraph, list or table, fitted to `width` columns."""
    if isinstance(block, str):
        yield from _wrapped(block, width)
    elif isinstance(block, Bullets):
        for item in block.items:
            yield from _wrapped(item, width, "- ", "  ")
    elif isinstance(block, Facts):
        indent = _GAP + max(len(line.label) for line in block.items) + _GAP
        for line in block.items:
            hanging = indent if line.label else indent + _GAP
            yield from _wrapped(line.text, width, (" " * _GAP + line.label).ljust(indent), " " * hanging)
    else:
        yield from _table(block, width)


def _table(table: TextTable, width: int) -> Iterator[str]:
    """Yield the lines of a table. Columns that do not fit `width` go on below, beside the labels again."""
    rows = [[printable(cell) for cell in row] for row in (table.headers, *table.rows)]
    widths = [min(max(map(_width, column)), width // 2) for column in zip(*rows, strict=True)]

    def excess(columns: Sequence[int]) -> int:
        """Return how many characters too wide these columns are together. It is not positive if they fit."""
        return sum(widths[column] + _GAP for column in columns) - _GAP - width

    everything = range(len(widths))
    # To fit, break the headings of figures in two, and then wrap long labels.
    for column in sorted(everything[table.labels :], key=lambda column: -len(rows[0][column])):
        if excess(everything) > 0:
            heading, *figures = (row[column] for row in rows)
            halves = [max(space, len(heading) - space - 1) for space, x in enumerate(heading) if x == " "]
            widths[column] = min(widths[column], max([min(halves, default=widths[column]), *map(_width, figures)]))
    for column in everything[: table.labels]:
        if 0 < excess(everything) <= widths[column] - _NARROWEST_LABEL:
            widths[column] -= excess(everything)
    groups = [list(everything[: table.labels])]
    for column in everything[table.labels :]:
        if len(groups[-1]) > table.labels and excess([*groups[-1], column]) > 0:
            groups.append(list(everything[: table.labels]))
        groups[-1].append(column)
    for position, columns in enumerate(groups):
        if position:
            yield ""
        for row in rows:
            cells = [_wrapped(row[column], max(widths[column], 1)) or [""] for column in columns]
            for pieces in zip_longest(*cells, fillvalue=""):
                padded = [
                    piece + " " * room if column < table.labels else " " * room + piece
                    for column, piece in zip(columns, pieces, strict=True)
                    for room in [widths[column] - _width(piece)]
                ]
                yield (" " * _GAP).join(padded).rstrip()
