"""One score can arrive as two numbers, which are called twins: 0.7 stored in 32 bits is 0.699999988079071.

A database does not say which width a column has, and a 64-bit copy of a 32-bit column keeps the longer number. So a
threshold has to decide both alike.
"""

import struct

# From here on, 32 bits cannot tell one cent from the next, so ordinary amounts could pass for each other's twins.
_LARGEST = 2.0**17


def _rounded_to_32_bits(value: float) -> float:
    """Return the 32-bit float that is nearest to the value."""
    return float(struct.unpack("f", struct.pack("f", value))[0])


def twins(value: float) -> tuple[float, float]:
    """Return the 32-bit float that is nearest to the value, and the shortest decimal that rounds to that float.

    A value so large that 32 bits cannot hold its cents is returned twice, unchanged.
    """
    if not abs(value) < _LARGEST:
        return value, value
    stored = _rounded_to_32_bits(value)
    decimals = (float(f"{stored:.{digits}g}") for digits in range(1, 10))
    return stored, next(decimal for decimal in decimals if _rounded_to_32_bits(decimal) == stored)


def stray_twin(cut: float) -> tuple[float, float] | None:
    """Return (stray, meant) if the threshold `cut` separates a decimal from its 32-bit rounding, and otherwise None.

    A cut of 0.7 gives (0.699999988..., 0.7): a score equal to `stray` is on the wrong side, and should be decided as
    `meant` is. The two swap roles if the cut is itself the 32-bit number.
    """
    stored, decimal = twins(cut)
    if (stored >= cut) == (decimal >= cut):
        return None
    return (decimal, stored) if cut == stored else (stored, decimal)
