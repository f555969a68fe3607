"""The cases to which today's policy gave an action that hid their outcome. They are counted, and never costed."""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from stakes.analysis.problem.splits import Parts, Splits
from stakes.backends.table import Array
from stakes.core.knock_outs import KnockOut
from stakes.core.records import record


@record
class UnseenCases:
    """`knock_out` keeps today's decision for them. Weights are by side of the split, all on the first without one."""

    knock_out: KnockOut
    weights: Array  # (2,)
    volume: Fraction | None  # as it was stated, of all cases
    by_label: Mapping[str, Array]  # by the name of a code, (2, the labels of the seen cases)

    @property
    def action(self) -> int:
        return self.knock_out.action

    def among(self, splits: Splits, parts: Parts, code: str | None = None) -> Array:
        """Those that belong with the tuning rows, the judged rows or all: one weight, or one for each label."""
        weights = self.weights[:, None] if code is None else self.by_label[code]
        return np.asarray(weights[parts, :].sum(axis=0) if splits.basis == "held-out" else weights.sum(axis=0))
