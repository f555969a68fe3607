"""Tests the scores of one batch against a saved policy's profile, for `apply`, as `monitor` does."""

from collections.abc import Iterator

import numpy as np

from stakes.analysis.monitoring.watches import LOOKS, MATERIAL_PSI, Shift
from stakes.core.numbers import fixed
from stakes.core.results import Caveat

# A batch may be decided every day, so it is held to the test of a daily look.
_LOOKS = LOOKS["day"]


def psi_of(shift: Shift) -> float:
    """Return the population stability index of all the periods of a watch together."""
    return float(shift.psi(np.array([0]), np.array([len(shift.sizes)]))[0])


def shift_caveats(shift: Shift | None, column: str | None) -> Iterator[Caveat]:
    """Yield a caveat if the scores of all the watch's periods together have shifted, beyond chance and materially."""
    if shift is None:
        return
    [errors], [matters] = shift.test(np.array([0]), np.array([len(shift.sizes)]))
    if matters and errors > _LOOKS.z:
        yield shift_caveat(psi_of(shift), column)


def shift_caveat(psi: float, column: str | None) -> Caveat:
    """Return the caveat that the scores of this column have shifted by this population stability index."""
    return Caveat(
        "scores-changed",
        f"The scores of {column} are spread differently from those that made the rule: their stability index "
        f"(PSI) is {fixed(psi, 2)}, where {MATERIAL_PSI} or more matters. The cases, the model or the "
        "scale of its scores may have changed.",
    )
