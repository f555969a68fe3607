"""The decision for one case as it arrives."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from stakes.backends.scalar import Program
from stakes.core import limits, terms
from stakes.core.errors import StakesError
from stakes.core.policy import PolicySpec
from stakes.io.cases.checks import of_policy


def _as_written(number: np.floating[Any]) -> float:
    """As `io.widths` reads a 32-bit column."""
    return float(str(number))


_PLAIN_NUMBERS: dict[type, Callable[[Any], float]] = {
    **dict.fromkeys((float, int, np.float64, np.int64, np.int32), float),
    np.float32: _as_written,
}


class OneCase:
    """A case of plain numbers that passes every check is decided here. Any other goes the way of a whole frame, which
    reads text, finds a column under another spelling, and words the errors.
    """

    def __init__(self, spec: PolicySpec) -> None:
        decider = spec.decider
        for limit in spec.capacity.limits if spec.capacity else ():
            if decider.is_bound_by(limit):
                raise StakesError(
                    f"This policy cannot decide a case alone: it may {spec.costs.actions[limit.action]} only so many, "
                    "so it must see the whole batch to choose among them. Use decide or apply."
                )
        self._spec, self._columns, self._actions = replace(spec, capacity=None), decider.columns, spec.costs.actions
        checks = [terms.apply("abs", terms.column(name)) <= limits.MAGNITUDE for name in self._columns]
        checks += [check.holds for check in of_policy(spec)]
        is_sound = terms.fold("and", checks) if checks else terms.number(1)
        self._program = Program(self._columns, [is_sound, decider.rule.term])

    def decide(self, case: Mapping[str, Any]) -> str:
        try:
            values = [_PLAIN_NUMBERS[type(value := case[name])](value) for name in self._columns]
            is_sound, action = self._program.run(values)
        except (LookupError, ArithmeticError, ValueError, TypeError):
            is_sound = False
        return self._actions[action if is_sound else self._as_a_frame(case)]

    def _as_a_frame(self, case: Mapping[str, Any]) -> int:
        from stakes.deploy.deciding import Deciding  # Only now, as Polars is slow to import.

        if not hasattr(case, "items"):
            raise StakesError(f"decide_one takes a mapping from column to value, not a {type(case).__name__}.")
        deciding = Deciding(self._spec, {name: [value] for name, value in case.items()})
        [action] = deciding.run(lambda decided: [int(action) for each in decided for action in each.actions])
        return action
