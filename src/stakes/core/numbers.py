"""Exact numbers on the way in; rounding, half up, only on the way out."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real

from stakes.core import limits
from stakes.core.errors import StakesError, quoted

Number = Fraction | float

DECIMAL = r"(?:[0-9]{1,400}(?:\.[0-9]{0,400})?|\.[0-9]{1,400})(?:[eE][+-]?[0-9]{1,3})?"
_LONG_DECIMAL = re.compile(r"(?<![\w.])-?(?=[0.]*[1-9](?:\.?\d){9})\d+\.\d+(?:e-\d+)?")  # of ten digits or more
_WITH_EXPONENT = re.compile(r"(?<![\w.])\d(?:\.\d+)?e-0\d\b")
_TYPED = re.compile(rf"([+-]?{DECIMAL})\s*(%?)")


def exact(value: object, what: str) -> Fraction:
    """The number that the user meant: 0.1 is one tenth, and `5%` is one twentieth."""
    if isinstance(value, Fraction):
        number = value
    elif isinstance(value, Integral) and not isinstance(value, bool):
        number = Fraction(int(value))
    elif isinstance(value, Real | Decimal | str) and (typed := _TYPED.fullmatch(str(value).strip())):
        number = Fraction(typed[1]) / (100 if typed[2] else 1)
    else:
        raise StakesError(f"{what} must be a finite number, not {quoted(value)}.")
    if abs(number) > limits.MAGNITUDE:
        raise StakesError(f"{what} is too large: the limit is {limits.MAGNITUDE:g}.")
    return number


def denoised(value: float) -> Fraction:
    """A floating-point sum without its last, noisy digits, so that what is equal on paper is equal here."""
    return Fraction(int(value)) if value == int(value) else Fraction(f"{value:.14g}")


def positive_number(value: object, what: str) -> Fraction:
    number = exact(value, what)
    if number <= 0:
        raise StakesError(f"{what} must be above zero, not {plain(number)}.")
    return number


def proportion(value: object, what: str, *, ends: bool) -> Fraction:
    number = exact(value, what)
    if not (0 <= number <= 1 if ends else 0 < number < 1):
        span = "from 0 to 1" if ends else "above 0 and below 1"
        raise StakesError(f"{what} must be {span} (or a percentage such as 5%), not {plain(number)}.")
    return number


def sum_tolerance(classes: int) -> float:
    """How far from 1 probabilities may add up: each may have been rounded to two decimals."""
    return 0.005 * min(classes, 10) + 1e-9


def ratio(top: Number | None, bottom: Number | None) -> Number | None:
    return None if top is None or not bottom else top / bottom


def known_sum(*parts: Number | None) -> Number | None:
    """The sum, or None if any part is unknown."""
    known = [part for part in parts if part is not None]
    return sum(filter(None, known), Fraction(0)) if len(known) == len(parts) else None


def fixed(value: Number, places: int) -> str:
    """With thousands separators and exactly `places` decimals."""
    number = value if isinstance(value, Fraction) else Fraction(repr(float(value)))
    scaled = math.floor(abs(number) * 10**places + Fraction(1, 2))
    whole, part = divmod(scaled, 10**places)
    sign = "-" if number < 0 and scaled else ""
    return f"{sign}{whole:,}.{part:0{places}d}" if places else f"{sign}{whole:,}"


def figure(value: Number | None, digits: int = 4) -> str:
    """At least `digits` significant digits and every whole digit, without trailing zeros."""
    if value is None:
        return "-"
    if not float(value):
        return "0"
    magnitude = math.floor(math.log10(abs(float(value))))
    if not -9 < magnitude < 18:
        return f"{float(value):.{digits}g}"
    text = fixed(value, max(0, digits - 1 - magnitude))
    return text.rstrip("0").rstrip(".") if "." in text else text


def inward(limit: Number, inside: Number, digits: int = 3) -> str:
    """One end of a range, rounded towards a value `inside` it, and with enough digits to stay clear of that value."""
    end = denoised(limit) if isinstance(limit, float) else limit
    if not end or end == inside or (end == round(end, 4) and end == Fraction(figure(end, 6).replace(",", ""))):
        return figure(end, 12)
    unit = min(Fraction(10) ** (math.floor(math.log10(abs(end))) + 1 - digits), Fraction(1))
    rounded = (math.ceil if end < inside else math.floor)(end / unit) * unit
    is_clear = (rounded - inside) * (end - inside) > 0
    return figure(rounded, 12) if is_clear or digits >= 12 else inward(limit, inside, digits + 1)


def amount(value: Number | None) -> str:
    """A cost: cents are kept below ten thousand, and small amounts keep four digits."""
    if value is None or not 10 <= abs(float(value)) < 10_000:
        return figure(value)
    return fixed(value, 2).removesuffix(".00")


def in_full(value: Number) -> str:
    """A cost for checking by hand: to the cent however large, and to six digits when small."""
    return figure(value, 6) if abs(float(value)) < 1000 else fixed(value, 2).removesuffix(".00")


def percent(share: Number | None) -> str:
    if share is None:
        return "-"
    near_an_end = 0 < abs(float(share)) < 0.001 or 0.9995 <= share < 1
    return (figure(share * 100, 2 if share < 0.5 else 6) if near_an_end else fixed(share * 100, 1)) + "%"


def percent_beside(rate: Number, bound: Number) -> str:
    """For a rate that misses the bound, with no more decimals than it takes to tell the two apart."""
    places = next((n for n in range(1, 7) if fixed(rate * 100, n) != fixed(bound * 100, n)), 1)
    return percent(rate) if places == 1 else f"{fixed(rate * 100, places)}%"


def readable(text: str) -> str:
    """The text with each threshold that has more digits than anyone would type as "about" its first six.

    A small one is written out, since 3e-05 is a programmer's spelling.
    """
    text = _LONG_DECIMAL.sub(lambda found: f"about {float(found[0]):.6g}", text)
    return _WITH_EXPONENT.sub(lambda found: f"{Decimal(found[0]):f}", text)


def plain(value: Number) -> str:
    """Every digit needed to type the number back in, as for a threshold."""
    return repr(float(value) + 0.0).removesuffix(".0")
