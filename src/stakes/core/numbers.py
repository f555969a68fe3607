"""These functions read the user's numbers exactly, and format numbers for display. Only display rounds, half up."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real

from stakes.core import limits
from stakes.core.errors import StakesError, quoted

Number = Fraction | float

# The pattern of a number without a sign, as a user may type it.
DECIMAL = r"(?:[0-9]{1,400}(?:\.[0-9]{0,400})?|\.[0-9]{1,400})(?:[eE][+-]?[0-9]{1,3})?"
_LONG_DECIMAL = re.compile(r"(?<![\w.])-?(?=[0.]*[1-9](?:\.?\d){9})\d+\.\d+(?:e-\d+)?")  # of ten digits or more
_WITH_EXPONENT = re.compile(r"(?<![\w.])\d(?:\.\d+)?e-0\d\b")
_TYPED = re.compile(rf"([+-]?{DECIMAL})\s*(%?)")


def exact(value: object, what: str) -> Fraction:
    """Return the exact number that the user meant: 0.1 is one tenth, and `5%` is one twentieth.

    Raise if the value is not a finite number, or is too large. `what` names it for the message.
    """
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
    """Return a floating-point sum as a fraction of 14 digits, so that sums that are equal on paper compare equal.

    A whole number is kept as it is.
    """
    return Fraction(int(value)) if value == int(value) else Fraction(f"{value:.14g}")


def positive_number(value: object, what: str) -> Fraction:
    """Return the value as an exact number, and raise unless it is above zero. `what` names it for the message."""
    number = exact(value, what)
    if number <= 0:
        raise StakesError(f"{what} must be above zero, not {plain(number)}.")
    return number


def proportion(value: object, what: str, *, ends: bool) -> Fraction:
    """Return the value as an exact number between 0 and 1, or raise. `ends` allows 0 and 1 themselves.

    `what` names the value for the message.
    """
    number = exact(value, what)
    if not (0 <= number <= 1 if ends else 0 < number < 1):
        span = "from 0 to 1" if ends else "above 0 and below 1"
        raise StakesError(f"{what} must be {span} (or a percentage such as 5%), not {plain(number)}.")
    return number


def sum_tolerance(classes: int) -> float:
    """Return how far the sum of this many class probabilities may be from 1, if each is rounded to two decimals.

    It is 0.005 for each class, up to ten classes.
    """
    return 0.005 * min(classes, 10) + 1e-9


def ratio(top: Number | None, bottom: Number | None) -> Number | None:
    """Return `top / bottom`, or None if either is None or `bottom` is zero."""
    return None if top is None or not bottom else top / bottom


def known_sum(*parts: Number | None) -> Number | None:
    """Return the sum of the parts, or None if any part is None."""
    known = [part for part in parts if part is not None]
    return sum(filter(None, known), Fraction(0)) if len(known) == len(parts) else None


def fixed(value: Number, places: int) -> str:
    """Format a number with thousands separators and exactly `places` decimals, rounding half away from zero."""
    number = value if isinstance(value, Fraction) else Fraction(repr(float(value)))
    scaled = math.floor(abs(number) * 10**places + Fraction(1, 2))
    whole, part = divmod(scaled, 10**places)
    sign = "-" if number < 0 and scaled else ""
    return f"{sign}{whole:,}.{part:0{places}d}" if places else f"{sign}{whole:,}"


def figure(value: Number | None, digits: int = 4) -> str:
    """Format a number to `digits` significant digits, keeping every whole digit and dropping trailing zeros.

    None becomes "-". A very large or very small number gets an exponent.
    """
    if value is None:
        return "-"
    if not float(value):
        return "0"
    magnitude = math.floor(math.log10(abs(float(value))))
    if not -9 < magnitude < 18:
        return f"{float(value):.{digits}g}"
    text = fixed(value, max(0, digits - 1 - magnitude))
    return text.rstrip("0").rstrip(".") if "." in text else text


def rounded_inward(limit: Number, inside: Number, digits: int = 3) -> str:
    """Format `limit`, which is one end of a range, rounded towards a value `inside` the range.

    The range that is shown is then never wider than the true one. More than `digits` digits are used if the end would
    otherwise reach `inside`.
    """
    end = denoised(limit) if isinstance(limit, float) else limit
    if not end or end == inside or (end == round(end, 4) and end == Fraction(figure(end, 6).replace(",", ""))):
        return figure(end, 12)
    unit = min(Fraction(10) ** (math.floor(math.log10(abs(end))) + 1 - digits), Fraction(1))
    rounded = (math.ceil if end < inside else math.floor)(end / unit) * unit
    is_clear = (rounded - inside) * (end - inside) > 0
    return figure(rounded, 12) if is_clear or digits >= 12 else rounded_inward(limit, inside, digits + 1)


def amount(value: Number | None) -> str:
    """Format a sum of money: to the cent from 10 to 10,000, whole above that, and to four digits below. None is "-"."""
    if value is None or not 10 <= abs(float(value)) < 10_000:
        return figure(value)
    return fixed(value, 2).removesuffix(".00")


def in_full(value: Number) -> str:
    """Format a sum of money for checking by hand: to the cent from 1,000 up, and to six digits below that."""
    return figure(value, 6) if abs(float(value)) < 1000 else fixed(value, 2).removesuffix(".00")


def percent(share: Number | None) -> str:
    """Format a share as a percentage with one decimal, or with more if it would round to 0% or 100%. None is "-"."""
    if share is None:
        return "-"
    near_an_end = 0 < abs(float(share)) < 0.001 or 0.9995 <= share < 1
    return (figure(share * 100, 2 if share < 0.5 else 6) if near_an_end else fixed(share * 100, 1)) + "%"


def percent_beside(rate: Number, bound: Number) -> str:
    """Format a rate that misses a bound as a percentage, with just enough decimals to tell it from the bound."""
    places = next((n for n in range(1, 7) if fixed(rate * 100, n) != fixed(bound * 100, n)), 1)
    return percent(rate) if places == 1 else f"{fixed(rate * 100, places)}%"


def readable(text: str) -> str:
    """Return the text with each decimal fraction of ten digits or more shortened to six, as in "about 0.123457".

    A small number with an exponent is written out, so that 3e-05 becomes 0.00003.
    """
    text = _LONG_DECIMAL.sub(lambda found: f"about {float(found[0]):.6g}", text)
    return _WITH_EXPONENT.sub(lambda found: f"{Decimal(found[0]):f}", text)


def plain(value: Number) -> str:
    """Format a number with every digit that is needed to type it back in, as for a threshold, and no separators."""
    return repr(float(value) + 0.0).removesuffix(".0")


def as_threshold(text: str) -> float | None:
    """Return the threshold that a name such as "0.3" or "30%" stands for, or None if it is no number."""
    try:
        return float(exact(text, "threshold"))
    except StakesError:
        return None
