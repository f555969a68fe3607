"""The arithmetic behind one cell, with enough digits that doing it by hand gives the total that is shown."""

from collections.abc import Sequence
from fractions import Fraction

from stakes.core.numbers import Number, figure, in_full
from stakes.core.records import record

# Sums are kept to this many digits, so no more can help.
_MOST_DIGITS = 14
_FEWEST_DIGITS, _PRICE_DIGITS = 7, 12
_LARGEST_DENOMINATOR = 10_000


@record
class Product:
    """`price` times `size`, which is a count of cases or, if it has a `label`, the sum of a cost term."""

    price: Fraction
    size: Number
    label: str | None = None


def working(products: Sequence[Product], total: Number) -> str:
    """Such as "3 x 25 + 0.6 x 1,500 (amount over 3 cases) = 975"."""
    digits = next((n for n in range(_FEWEST_DIGITS, _MOST_DIGITS) if _adds_up(products, n, total)), _MOST_DIGITS)
    first, *rest = products
    text = _written(first, first.price, digits)
    for product in rest:
        text += f" {'-' if product.price < 0 else '+'} {_written(product, abs(product.price), digits)}"
    return f"{text} = {in_full(total)}"


def _written(product: Product, price: Fraction, digits: int) -> str:
    size = _size(product, digits)
    return f"{size} x {_price(price)}" if product.label is None else f"{_price(price)} x {size} ({product.label})"


def _size(product: Product, digits: int) -> str:
    """A sum keeps its cents however large it is."""
    to_the_cent = len(f"{abs(float(product.size)):.0f}") + 2
    return figure(product.size, max(digits, to_the_cent) if product.label else digits)


def _price(price: Fraction) -> str:
    """A third is 1/3, since no decimal would do for a large sum."""
    decimal = figure(price, _PRICE_DIGITS)
    return decimal if _read(decimal) == price or price.denominator > _LARGEST_DENOMINATOR else str(price)


def _adds_up(products: Sequence[Product], digits: int, total: Number) -> bool:
    by_hand = sum((_read(_price(each.price)) * _read(_size(each, digits)) for each in products), Fraction(0))
    return in_full(by_hand) == in_full(total)


def _read(text: str) -> Fraction:
    return Fraction(text.replace(",", ""))
