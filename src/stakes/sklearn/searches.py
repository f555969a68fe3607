"""Making a search stop at bad input.

scikit-learn turns an exception from a scorer into a warning and a score of NaN, and when every score is NaN it picks
the first candidate. It does stop at a score that is not a number, which it prints in its own error.
"""

import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from stakes.core.errors import StakesError

_CATCHER = ("sklearn.model_selection._validation", "_score")


@dataclass(frozen=True)
class _Refusal:
    error: StakesError

    def __str__(self) -> str:
        raise self.error


def score_or_stop(score: Callable[[], float]) -> float:
    """The score. A `StakesError` reaches the user, from inside a search as from a direct call."""
    try:
        return score()
    except StakesError as error:
        stack = traceback.walk_stack(inspect.currentframe())
        if _CATCHER not in ((frame.f_globals.get("__name__"), frame.f_code.co_name) for frame, _ in stack):
            raise
        return cast(float, _Refusal(error))
