"""Choices that hold for a whole column, such as its decimal mark, made while the column streams past.

How people write numbers and missing values. The patterns mean the same to Python and to Polars.

The numbers of a small table, as fractions.
"""

import re
from collections.abc import Collection, Iterable
from fractions import Fraction

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import MISSING
from stakes.core.labels import MISSING_NUMBER as MISSING_NUMBER


class ReadAgain(Exception):
    """Rows already handed out were read in a way that later rows disprove."""


class Convention:
    """One of two readings. Some cells prove one of them; others are doubtful, with a different value under each."""

    def __init__(self, subject: str, stated: str | None, what: str) -> None:
        self.subject = subject
        self.stated = stated
        self.proofs: dict[str, str] = {}
        self.doubt: str | None = None
        self._what = what
        self._assumed: str | None = None

    @property
    def known(self) -> str | None:
        return self.stated or next(iter(self.proofs), None)

    def prove(self, reading: str, cell: str) -> None:
        self.proofs.setdefault(reading, cell)
        if len(self.proofs) > 1:
            raise StakesError(f"{self.subject} mixes {self._what}: {' and '.join(self.proofs.values())}.")

    def choose(self, meanwhile: str) -> str:
        """The reading to use now. Raises ReadAgain if doubtful cells have been read the other way."""
        reading = self.known or meanwhile
        if self.doubt:
            assumed, self._assumed = self._assumed, reading
            if assumed not in (None, reading):
                raise ReadAgain
        return reading


# Among segments, NA may be North America or Namibia.
MISSING_GROUP = MISSING - {"na"}

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|HUF|SGD|HKD|KRW|TRY|AED"
CURRENCY = rf"(?:[A-Z]{{0,2}}\$|[€£¥￥₹₩₽₺₪₫₱₦฿]|{_CODES}|kr\.?|Fr\.|Rs\.?|zł|Kč|Ft)"
_MINUS = "[\u2212\u2013-]"
_SIGN = "[+\u2212\u2013-]"
NEGATIVE = rf"(?:^|[^eE]){_MINUS}|\("
# Accounting formats show zero as a dash beside the currency.
ACCOUNTING_ZERO = rf"^(?:{CURRENCY}\s*{_MINUS}|{_MINUS}\s*{CURRENCY})$"
EXPONENT = r"[0-9.,][eE]([+-]?[0-9]+)"
DIGITS = r"[.,]?[0-9](?:[0-9.,'\u2019\s]*[0-9])?"


def _number_pattern(mark: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands} '\u2019\u00a0\u202f\u2009][0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"
    bare = rf"(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]{{1,3}})?"
    number = rf"(?:{bare}|(?:{grouped}|{lakhs})(?:[{mark}][0-9]*)?)"
    unit = rf"\s*(?:%|{CURRENCY})"
    amount = rf"(?:{CURRENCY}\s*{number}|{number}(?:{unit})?)"
    forms = [
        rf"(?:{_SIGN}\s*)?{amount}",
        rf"{CURRENCY}\s*{_SIGN}\s*{number}",
        rf"{amount}{_MINUS}",
        rf"\(\s*{amount}\s*\)",
        rf"{CURRENCY}\s*\(\s*{number}\s*\)",
        rf"\(\s*{number}\s*\){unit}",
    ]
    return rf"^(?:{'|'.join(forms)})$|{ACCOUNTING_ZERO}"


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
# What a cell that fits both patterns must hold for its two values to differ.
DOUBTFUL = "[0-9][.,][0-9]"


def marks_that_fit(text: str) -> list[str]:
    if text.isascii() and text.isdigit():
        return [".", ","]
    return [mark for mark, pattern in NUMBER.items() if re.match(pattern, text)]


def exact_value(text: str, mark: str) -> Fraction:
    """The value of a cell that fits NUMBER[mark]."""
    digits = re.search(DIGITS, re.sub(CURRENCY, "", text))
    exponent = re.search(EXPONENT, text)
    size = Fraction(re.sub(f"[^0-9{mark}]", "", digits[0]).replace(",", ".")) if digits else Fraction(0)
    size *= Fraction(10) ** ((int(exponent[1]) if exponent else 0) - (2 if "%" in text else 0))
    return -size if re.search(NEGATIVE, text) else size


class NumberStyle(Convention):
    """A column's decimal mark and units. Cells are given as messages should show them, with their row."""

    def __init__(self, subject: str, stated: str | None) -> None:
        super().__init__(subject, stated, "decimal points and decimal commas")
        self.scale = Convention(subject, None, "percentages and plain numbers")
        self.currency = Convention(subject, None, "currencies")

    def not_a_number(self, cell: str) -> StakesError:
        under = f" with {Arg.DECIMAL.given(quoted(self.stated))}" if self.stated else ""
        advice = "" if cell.isascii() else f" If a sign there looks wrong, give {Arg.ENCODING}."
        return StakesError(f"{self.subject} has {cell}, which is not a number{under}.{advice}")

    def too_large(self, cell: str) -> StakesError:
        return StakesError(f"{self.subject} has {cell}. Numbers must be finite and within ±{limits.MAGNITUDE:g}.")


def shared_mark(styles: Collection[NumberStyle], usual: str | None) -> str | None:
    """The mark for a column that proves none: the one its neighbours agree on, or else the format's usual one."""
    marks = {style.known for style in styles} - {None}
    return usual if not marks else marks.pop() if len(marks) == 1 else None


def require_settled(styles: Collection[NumberStyle], usual: str | None) -> None:
    for style in styles:
        if style.doubt and not style.known and not shared_mark(styles, usual):
            raise StakesError(
                f"{style.subject} has {style.doubt}, where the mark could separate decimals or thousands. "
                f"Give the decimal mark: {Arg.DECIMAL.given('.')} or {Arg.DECIMAL.given(',')}"
            )


_LONGEST_NUMBER = 400


class Stored(str):
    """The text of a cell that its source stores as a number, so that no decimal mark is in question."""


def observe(style: NumberStyle, cells: Iterable[tuple[str, str]]) -> None:
    """Check each (text, place) and learn the column's style, as `NumberColumn.observe` does in bulk."""
    for text, place in cells:
        cell = f"{quoted(text)} in {place}"
        marks = marks_that_fit(text) if len(text) <= _LONGEST_NUMBER else []
        if not marks or (style.stated and style.stated not in marks and not isinstance(text, Stored)):
            raise style.not_a_number(cell)
        if abs(value(text, style.stated if style.stated in marks else marks[0])) > limits.MAGNITUDE:
            raise style.too_large(cell)
        if isinstance(text, Stored):
            continue
        if len(marks) == 1:
            style.prove(marks[0], cell)
        elif re.search(DOUBTFUL, text):
            style.doubt = style.doubt or cell
        if not text.isdigit() and (sign := re.search(CURRENCY, text)):
            style.currency.prove(sign[0], cell)
        if "%" in text or re.search("[1-9]", text):
            style.scale.prove("percent" if "%" in text else "plain", cell)


def value(text: str, mark: str | None) -> Fraction:
    return Fraction(text) if isinstance(text, Stored) or text.isdigit() else exact_value(text, mark or ".")
