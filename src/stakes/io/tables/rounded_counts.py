"""This module finds the confusion counts of two classes that could have given a report's rounded rates.

Given each class's number of cases, the counts follow from a pair: how many of each class were predicted rightly.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Literal

Pair = tuple[int, int]
# This is so many times the first of the pair, so many times the second, and a constant.
_Linear = tuple[int, int, int]
_Box = list[range]

_MOST_TRIED = 20_000  # pairs that are checked against every rate
_MOST_ROUNDS = 50
_NOISE = Fraction(1, 10**12)  # The rates were floats before they were rounded.


@dataclass(frozen=True)
class Rate:
    """This is one figure of a report: a measure `of` the class at a position or of an average, to so many `places`."""

    measure: str
    of: int | Literal["macro", "weighted"]
    value: Fraction
    places: int

    @property
    def slack(self) -> Fraction:
        """How far the unrounded rate may be from the value."""
        return Fraction(1, 2 * 10**self.places) + _NOISE


@dataclass(frozen=True)
class Recovered:
    """These are the right predictions of each class that fit the rates `best`, and the `ranges` of all that fit."""

    best: Pair
    ranges: Sequence[range]


def recover(sizes: Pair, rates: Sequence[Rate]) -> Recovered | None:
    """Return the numbers of right predictions that fit the rates, in classes of these sizes, or None if none do.

    Where too many are left to try each, the ranges hold all that fit, and may be a little wider.
    """
    ratios = _ratios(sizes)
    box = _narrowed([range(size + 1) for size in sizes], list(_bounds(ratios, rates)))
    if not all(box):
        return None
    is_exhaustive = len(box[0]) * len(box[1]) <= _MOST_TRIED
    tried = box if is_exhaustive else [[*side[:: len(side) // math.isqrt(_MOST_TRIED) + 1], side[-1]] for side in box]
    figures = [(x.measure, _weights(x.of, sizes), float(x.value), float(x.slack)) for x in rates]

    def misses(pair: Pair) -> Iterator[float]:
        """Yield how far each rate is from what the pair gives, where 1 is as far as rounding allows.

        A rate of no cases is left out, as scikit-learn prints for it whatever it is told to.
        """
        for measure, weights, value, slack in figures:
            parts = [(weight, *(_at(x, pair) for x in ratios[measure, own])) for own, weight in weights.items()]
            if all(bottom for _, _, bottom in parts):
                yield abs(sum(weight * top / bottom for weight, top, bottom in parts) - value) / slack

    pairs = list(product(tried[0], tried[1]))
    fitting = [pair for pair in pairs if all(miss <= 1 for miss in misses(pair))]
    if is_exhaustive and not fitting:
        return None
    best = min(fitting or pairs, key=lambda pair: sum(miss**2 for miss in misses(pair)))
    if is_exhaustive:
        box = [range(min(side), max(side) + 1) for side in zip(*fitting, strict=True)]
    # A thin set of pairs can slip between those that were tried, but the nearest of them is then close to it.
    return Recovered(best, box) if max(misses(best), default=0) <= 2 else None


def _ratios(sizes: Pair) -> dict[tuple[str, int], tuple[_Linear, _Linear]]:
    """Return the top and the bottom of each measure of each class."""
    ratios = {}
    for own, (x, y) in enumerate(((1, 0), (0, 1))):
        sign, other = x - y, sizes[1 - own]
        ratios["recall", own] = (x, y, 0), (0, 0, sizes[own])
        ratios["precision", own] = (x, y, 0), (sign, -sign, other)
        ratios["f1", own] = (2 * x, 2 * y, 0), (sign, -sign, sum(sizes))
    return ratios


def _weights(of: int | str, sizes: Pair) -> dict[int, float]:
    """Return the weight of each class in a rate, which is `of` one class or of an average."""
    if isinstance(of, int):
        return {of: 1.0}
    return {own: 0.5 if of == "macro" else size / sum(sizes) for own, size in enumerate(sizes)}


def _at(linear: _Linear, pair: Pair) -> int:
    """Return the value of a linear form for this pair."""
    return linear[0] * pair[0] + linear[1] * pair[1] + linear[2]


def _bounds(
    ratios: Mapping[tuple[str, int], tuple[_Linear, _Linear]], rates: Sequence[Rate]
) -> Iterator[list[Fraction]]:
    """Yield the linear forms that the rates of single classes keep from being negative."""
    for rate in rates:
        if isinstance(rate.of, int):
            top, bottom = ratios[rate.measure, rate.of]
            for sign in (1, -1):
                yield [sign * (t - (rate.value - sign * rate.slack) * b) for t, b in zip(top, bottom, strict=True)]


def _narrowed(box: _Box, bounds: Sequence[Sequence[Fraction]]) -> _Box:
    """Return the ranges of the pair without the values that some bound rules out, whatever the other of the pair is."""
    for _ in range(_MOST_ROUNDS):
        before = list(box)
        for bound, own in product(bounds, (0, 1)):
            side, other = box[own], box[1 - own]
            if not (side and other and bound[own]):
                continue
            edge = -(max(bound[1 - own] * end for end in (other[0], other[-1])) + bound[2]) / bound[own]
            if bound[own] > 0:
                box[own] = range(max(side.start, math.ceil(edge)), side.stop)
            else:
                box[own] = range(side.start, min(side.stop, math.floor(edge) + 1))
        if box == before:
            break
    return box
