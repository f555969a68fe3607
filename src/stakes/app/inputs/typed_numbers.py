"""A number as it was typed into the table of stakes. It is read as in a file, and as in the memo's what-if box."""

import re
from fractions import Fraction

from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import exact, plain
from stakes.io.reading import notation

_LONGEST = 80


def is_number(text: str) -> bool:
    return len(text) <= _LONGEST and bool(notation.marks_that_fit(text))


def read_number(text: str) -> tuple[Fraction, str | None]:
    """With how it was read, unless that is plain."""
    if not is_number(text):
        raise StakesError(f"{quoted(text)} is not a number. Type one such as 1200 or 0.5.")
    if sign := re.search(notation.CURRENCY, text):
        raise StakesError(f"Type the number alone, and put {sign[0]} under Unit.")
    readings = (exact(notation.exact_value(text, mark), "This number") for mark in notation.marks_that_fit(text))
    number, *others = dict.fromkeys(readings)
    if others and "," in text:
        raise StakesError(f"{text} could be {plain(number)} or {plain(others[0])}. Type one of those.")
    if others:
        return number, f"Read as {plain(number)}, not {plain(others[0])}."
    return number, None if re.fullmatch(r"-?\d*\.?\d*", text) else f"Read as {plain(number)}."
