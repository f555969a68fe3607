"""This module holds the cases whose outcome today's policy hid by its action. They are counted, and never costed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from stakes.analysis.problem.splits import Parts, Splits
from stakes.backends.table import Array
from stakes.core.constraints import ONE
from stakes.core.expression import Expression
from stakes.core.knock_outs import KnockOut

EVERYONE = "all"  # in place of the name of a code, for the sums that are not by label


@dataclass(frozen=True)
class UnseenCases:
    """This holds the sums of the cases whose outcome today's policy hid, such as declined loans.

    `knock_out` keeps today's decision for them, unless one of the user's own knock-outs comes first. Sums are by side
    of the split, and all on the first side without one.
    """

    knock_out: KnockOut
    volume: Fraction | None  # as it was stated, of all cases
    # By the name of a code and by amount, its weighted sum, of shape (2, the labels of the seen cases, actions).
    sums: Mapping[str, Mapping[Expression, Array]]
    decided: Array  # (2, knock-outs): the weight of those that each of the user's knock-outs decides
    changed: Array  # (2, knock-outs): the weight of those that would get another action without it

    @property
    def action(self) -> int:
        """The action that today's policy gave these cases, and that hid their outcomes, such as declining a loan."""
        return self.knock_out.action

    @property
    def with_todays_action(self) -> "UnseenCases":
        """The same cases all with today's action, as under a policy that lacks the user's knock-outs."""
        is_todays = np.arange(self.sums[EVERYONE][ONE].shape[-1]) == self.action
        sums = {
            code: {amount: each.sum(axis=-1, keepdims=True) * is_todays for amount, each in by_amount.items()}
            for code, by_amount in self.sums.items()
        }
        return replace(self, sums=sums)

    def among(self, splits: Splits, parts: Parts, code: str = EVERYONE) -> dict[Expression, Array]:
        """Return the sums over the cases of unknown outcome that are on the same side of the split as these parts.

        There is an array of shape (labels, actions) for each amount. `code` names the column of labels, such as the
        batch's. By default there is one label for all.
        """
        return {amount: on_side(sums, splits, parts) for amount, sums in self.sums[code].items()}


def on_side(by_side: Array, splits: Splits, parts: Parts) -> Array:
    """Add up an array over its first axis, which has the training side and then the test side of the split.

    Under a held-out split only the sides in `parts` count, and otherwise both do.
    """
    return np.asarray(by_side[list(parts)].sum(axis=0) if splits.basis == "held-out" else by_side.sum(axis=0))
