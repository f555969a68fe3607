"""This module knows how people write numbers and missing values, and learns which style a column uses.

The style, such as the decimal mark, is settled while the column streams past. The patterns mean the same to Python and
to Polars. Small tables are read here too, as exact fractions.
"""

import re
from collections.abc import Collection, Iterable
from fractions import Fraction

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import MISSING
from stakes.core.labels import MISSING_NUMBER as MISSING_NUMBER

# Among segments, NA may be North America or Namibia.
MISSING_GROUP = MISSING - {"na"}

_CURRENCY_CODES = "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|HUF|SGD|HKD|KRW|TRY|AED"
CURRENCY = rf"(?:[A-Z]{{0,2}}\$|[€£¥￥₹₩₽₺₪₫₱₦฿]|{_CURRENCY_CODES}|kr\.?|Fr\.|Rs\.?|zł|Kč|Ft)"
_MINUS = "[\u2212\u2013-]"
_SIGN = "[+\u2212\u2013-]"
NEGATIVE = rf"(?:^|[^eE]){_MINUS}|\("
# Accounting formats show zero as a dash beside the currency.
ACCOUNTING_ZERO = rf"^(?:{CURRENCY}\s*{_MINUS}|{_MINUS}\s*{CURRENCY})$"
EXPONENT = r"[0-9.,][eE]([+-]?[0-9]+)"
DIGITS = r"[.,]?[0-9](?:[0-9.,'\u2019\s]*[0-9])?"
# A cell that is a number under both decimal marks has two different values only if it matches this, as 1,234 does.
DOUBTFUL = "[0-9][.,][0-9]"

_LONGEST_NUMBER = 400


class NotANumber(StakesError):
    """This error says that a column of numbers holds something else."""


class ReadAgain(Exception):
    """This signal restarts the reading, because later rows disprove how earlier ones were read."""


class Convention:
    """A convention tracks which way a column is written, such as with decimal points or decimal commas.

    Some cells prove one reading, and `proofs` keeps the first such cell of each. Others have a different value under
    each reading, and `doubt` is the first of those. `stated` is the reading that the user gave. In messages, `subject`
    names the column and `what` the alternatives.
    """

    def __init__(self, subject: str, stated: str | None, what: str) -> None:
        """Start to track which way a column is written, such as with decimal points or commas, with no evidence yet.

        `stated` is the way that the user gave. In an error, `subject` names the column and `what` the alternatives.
        """
        self.subject = subject
        self.stated = stated
        self.proofs: dict[str, str] = {}
        self.doubt: str | None = None
        self._what = what
        self._assumed: str | None = None

    @property
    def known(self) -> str | None:
        """The way the column is written, such as "," or "dmy", as the user stated or a cell has proved. None if neither
        has.
        """
        return self.stated or next(iter(self.proofs), None)

    def prove(self, reading: str, cell: str) -> None:
        """Record that `cell` shows the column to be written one way (`reading`), such as with "," for decimals.

        Raise if an earlier cell showed another way.
        """
        self.proofs.setdefault(reading, cell)
        if len(self.proofs) > 1:
            raise StakesError(f"{self.subject} mixes {self._what}: {' and '.join(self.proofs.values())}.")

    def choose(self, meanwhile: str) -> str:
        """Return the way to read the column, such as "," or "dmy": the stated or proved one, or else the default
        `meanwhile`.

        Raise ReadAgain if ambiguous cells have already been read another way.
        """
        reading = self.known or meanwhile
        if self.doubt:
            assumed, self._assumed = self._assumed, reading
            if assumed not in (None, reading):
                raise ReadAgain
        return reading


def _number_pattern(mark: str, thousands: str) -> str:
    """Return a regular expression for a number with this decimal mark and thousands separator.

    It allows a sign or accounting brackets, an exponent, a currency and a percent sign.
    """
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


# The pattern of a number, by its decimal mark.
NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def marks_that_fit(text: str) -> list[str]:
    """Return the decimal marks under which the text is a number: none, one or both of "." and ","."""
    if text.isascii() and text.isdigit():
        return [".", ","]
    return [mark for mark, pattern in NUMBER.items() if re.match(pattern, text)]


def exact_value(text: str, mark: str) -> Fraction:
    """Return the exact value of a text that fits NUMBER[mark], allowing for its sign, currency and percent sign."""
    digits = re.search(DIGITS, re.sub(CURRENCY, "", text))
    exponent = re.search(EXPONENT, text)
    size = Fraction(re.sub(f"[^0-9{mark}]", "", digits[0]).replace(",", ".")) if digits else Fraction(0)
    size *= Fraction(10) ** ((int(exponent[1]) if exponent else 0) - (2 if "%" in text else 0))
    return -size if re.search(NEGATIVE, text) else size


class NumberStyle(Convention):
    """A number style tracks a column's decimal mark, its currency and whether it holds percentages.

    Cells are passed as messages should show them, with their row.
    """

    def __init__(self, subject: str, stated: str | None) -> None:
        """Start to track a column's decimal mark, currency and use of percentages, with no evidence yet.

        `subject` names the column in errors, and `stated` is the user's decimal mark.
        """
        super().__init__(subject, stated, "decimal points and decimal commas")
        self.scale = Convention(subject, None, "percentages and plain numbers")
        self.currency = Convention(subject, None, "currencies")

    def not_a_number(self, cell: str) -> StakesError:
        """Return the error for a cell that is not a number."""
        under = f" with {Arg.DECIMAL.given(quoted(self.stated))}" if self.stated else ""
        advice = "" if cell.isascii() else f" If a sign there looks wrong, give {Arg.ENCODING}."
        return NotANumber(f"{self.subject} has {cell}, which is not a number{under}.{advice}")

    def too_large(self, cell: str) -> StakesError:
        """Return the error for a cell whose number is infinite or past the limit."""
        return StakesError(f"{self.subject} has {cell}. Numbers must be finite and within ±{limits.MAGNITUDE:g}.")


def shared_mark(styles: Collection[NumberStyle], usual: str | None) -> str | None:
    """Return the decimal mark for a column that proves none: the one that the other columns' `styles` agree on.

    If they prove none, return the format's `usual` mark. If they disagree, return None.
    """
    marks = {style.known for style in styles} - {None}
    return usual if not marks else marks.pop() if len(marks) == 1 else None


def require_settled(styles: Collection[NumberStyle], usual: str | None) -> None:
    """Raise if a column has an ambiguous cell such as 1,234, and neither any column nor the format settles its mark."""
    for style in styles:
        if style.doubt and not style.known and not shared_mark(styles, usual):
            raise StakesError(
                f"{style.subject} has {style.doubt}, where the mark could separate decimals or thousands. "
                f"Give the decimal mark: {Arg.DECIMAL.given('.')} or {Arg.DECIMAL.given(',')}"
            )


class Stored(str):
    """This is the text of a cell that its source stores as a number, so that no decimal mark is in question."""


def observe(style: NumberStyle, cells: Iterable[tuple[str, str]]) -> None:
    """Check that each cell is a number, and record in `style` what it shows of the decimal mark, currency and
    percentages.

    A cell is its text and the words that locate it, such as "row 3". Raise if one is no number, is too large, or
    conflicts with another. `NumberColumn.observe` does the same in bulk.
    """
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
    """Return the exact value of a cell that `observe` has checked. A `mark` of None means a decimal point."""
    return Fraction(text) if isinstance(text, Stored) or text.isdigit() else exact_value(text, mark or ".")
