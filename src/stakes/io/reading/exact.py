"""The numbers of a small table, as fractions."""

import re
from collections.abc import Iterable
from fractions import Fraction

from stakes.core import limits
from stakes.core.errors import quoted
from stakes.io.reading import notation

_LONGEST_NUMBER = 400


class Stored(str):
    """The text of a cell that its source stores as a number, so that no decimal mark is in question."""


def observe(style: notation.NumberStyle, cells: Iterable[tuple[str, str]]) -> None:
    """Check each (text, place) and learn the column's style, as `NumberColumn.observe` does in bulk."""
    for text, place in cells:
        cell = f"{quoted(text)} in {place}"
        marks = notation.marks_that_fit(text) if len(text) <= _LONGEST_NUMBER else []
        if not marks or (style.stated and style.stated not in marks and not isinstance(text, Stored)):
            raise style.not_a_number(cell)
        if abs(value(text, style.stated if style.stated in marks else marks[0])) > limits.MAGNITUDE:
            raise style.too_large(cell)
        if isinstance(text, Stored):
            continue
        if len(marks) == 1:
            style.prove(marks[0], cell)
        elif re.search(notation.DOUBTFUL, text):
            style.doubt = style.doubt or cell
        if not text.isdigit() and (sign := re.search(notation.CURRENCY, text)):
            style.currency.prove(sign[0], cell)
        if "%" in text or re.search("[1-9]", text):
            style.scale.prove("percent" if "%" in text else "plain", cell)


def value(text: str, mark: str | None) -> Fraction:
    return Fraction(text) if isinstance(text, Stored) or text.isdigit() else notation.exact_value(text, mark or ".")
