"""Terms as JSON, which `assets/terms.js` works out for one case."""

import math
from collections.abc import Sequence
from typing import Any

from stakes.core.terms import AS_OPERAND, Term


class Steps:
    """Each step is an operation, its value or table, and the positions of its operands among the earlier steps.

    The value of a column's step is the position of that column in `inputs`.
    """

    def __init__(self, inputs: Sequence[str]) -> None:
        self.steps: list[list[Any]] = []
        self._inputs = list(inputs)
        self._positions: dict[Term, int] = {}

    def add(self, term: Term) -> int:
        """Returns the position of the step that gives the term's value."""
        if term.operation in AS_OPERAND:
            return self.add(term.operands[0])
        if term not in self._positions:
            operands = [self.add(operand) for operand in term.operands]
            value = self._inputs.index(term.value) if term.operation == "column" else _plain(term.value)
            self._positions[term] = len(self.steps)
            self.steps.append([term.operation, value, *operands])
        return self._positions[term]


def _plain(value: Any) -> Any:
    """A number, or a table of them. JSON has no infinity, so that is written as JavaScript spells it."""
    if value is None:
        return None
    if hasattr(value, "__len__"):
        return [_plain(each) for each in value]
    number = float(value)
    return number if math.isfinite(number) else str(number).replace("inf", "Infinity")
