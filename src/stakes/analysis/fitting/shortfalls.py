"""How far each threshold falls below the floors.

shortfall = the largest of (floor - rate) over the floors, or zero if every floor is kept
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from stakes.backends.table import Array
from stakes.core import tolerances

# The precision of flagging nobody: further from a floor than any real rate.
_UNDEFINED = -1.0


@dataclass(frozen=True)
class Shortfalls:
    at_position: Array  # (positions,)
    at_best: Array  # (positions,): the least that a cut there, or inside the bin that starts there, might have


def floor_shortfalls(floors: Mapping[str, Fraction], flagged: Array, sizes: Array) -> Shortfalls:
    """`flagged` has shape (2, positions) and `sizes` (2,). Each has the negatives and then the positives."""
    fp, tp = flagged
    at_position = _shortfall(floors, tp, fp, sizes)
    # At best, a cut inside a bin flags all of the bin's positives and none of its negatives.
    fp_without_bin = np.append(fp[1:], fp[-1])
    inside_bin = _shortfall(floors, tp, fp_without_bin, sizes)
    return Shortfalls(at_position, np.minimum(at_position, inside_bin))


def _shortfall(floors: Mapping[str, Fraction], tp: Array, fp: Array, sizes: Array) -> Array:
    negatives, positives = sizes
    fractions = {
        "sensitivity": (tp, positives),
        "specificity": (negatives - fp, negatives),
        "precision": (tp, tp + fp),
    }
    worst = np.zeros(len(tp))
    for name, floor in floors.items():
        numerator, denominator = fractions[name]
        rate = np.divide(numerator, denominator, out=np.full(len(tp), _UNDEFINED), where=denominator > 0)
        worst = np.maximum(worst, float(floor) - rate)
    return np.where(worst > tolerances.RATES, worst, 0.0)
