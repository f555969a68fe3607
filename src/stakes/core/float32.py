"""One score, two numbers: 0.7 stored in 32 bits is 0.699999988079071.

A database does not say which width a column has, and a 64-bit copy of a 32-bit column keeps the longer number. So a
threshold has to decide both alike.
"""

import struct

# From here on, 32 bits cannot tell one cent from the next, so ordinary amounts could pass for each other's twins.
_LARGEST = 2.0**17


def _narrowed(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])


def twins(value: float) -> tuple[float, float]:
    """The nearest 32-bit number, and the shortest decimal that stands for it."""
    if not abs(value) < _LARGEST:
        return value, value
    stored = _narrowed(value)
    decimals = (float(f"{stored:.{digits}g}") for digits in range(1, 10))
    return stored, next(decimal for decimal in decimals if _narrowed(decimal) == stored)


def stray_twin(cut: float) -> tuple[float, float] | None:
    """If the cut parts two twins: the one on the wrong side, and the one to decide it as.

    The decimal is the score that was meant, unless the cut is itself the stored number and so was taken from it.
    """
    stored, decimal = twins(cut)
    if (stored >= cut) == (decimal >= cut):
        return None
    return (decimal, stored) if cut == stored else (stored, decimal)
