"""This module handles scores that are the probability of whichever class was predicted, as PyCaret and Weka write."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import MISSING, find_label
from stakes.core.terms import Term
from stakes.io.reading.options import Column

# In a column that may hold predictions, 0 and 1 stand for its two labels, and these for a missing or a third one.
NO_LABEL, OTHER_LABEL = -1, 2

_DIGITS = 1e15
# Scores pile up near 1, so each halving of the distance from it gets as many bins.
_BINS_PER_E, _NEAREST = 400.0, 1e-12
BINS = 11_053
# No two labels have more spellings than this, with those of a missing value.
SPELLINGS = 30
_ROUNDING = 0.01


class Lookalike:
    """A lookalike is a column with at most two labels, which may hold the predicted class.

    `counts` are its cases by outcome, by place among `labels` and by `score_bin`.
    """

    def __init__(self) -> None:
        self.labels: list[str] = []
        self.counts = np.zeros((2, 2, BINS))

    def place(self, text: str) -> int:
        """Return the index, 0 or 1, of a cell's text among the column's two labels. The first two that are met become
        those.

        A missing value gives NO_LABEL, and a third label OTHER_LABEL.
        """
        if text.strip().lower() in MISSING:
            return NO_LABEL
        place = find_label(text, self.labels)
        if place is None and len(self.labels) < 2:
            self.labels.append(text.strip())
            return len(self.labels) - 1
        return OTHER_LABEL if place is None else place


class ScoreRange(NamedTuple):
    """This sums up the scores of some rows that have one predicted class. `below_half` counts those under 0.5."""

    is_positive: bool
    low: float
    high: float
    below_half: int
    rows: int


@dataclass(frozen=True)
class Predicted:
    """This says that the column `score` is the probability of whichever class is in `column`.

    The probability of the class `positive` is worked out from it, under the name `name`. With `is_trusted`, the scores
    are not checked for being of that kind.
    """

    column: str
    score: str
    positive: str
    name: str
    is_trusted: bool = False

    @property
    def labels(self) -> Column:
        """The request to the reader for the column of predicted classes."""
        return Column(self.column, "label", Arg.PREDICTED, limits.CLASSES)

    @property
    def scores(self) -> Column:
        """The request to the reader for the column that holds the probability of the predicted class."""
        return Column(self.score, "number", Arg.SCORE)

    @property
    def note(self) -> str:
        """The note that tells the user how the probability of the positive class was worked out."""
        return (
            f"{self.name} is {quoted(self.score)} where {quoted(self.column)} is the positive outcome, and one minus "
            f"{quoted(self.score)} elsewhere. Thresholds are on {self.name}."
        )

    def term(self, is_positive: Term) -> Term:
        """Return the term for the probability of the positive class: the score where that is predicted, or else 1 -
        score.

        The difference is rounded to 15 decimals, so that 1 - 0.95 is the same double as 0.05.
        """
        score = terms.column(self.score)
        return terms.where(is_positive, score, terms.apply("whole", (1.0 - score) * _DIGITS + 0.5) / _DIGITS)

    def require_plausible(self, score_ranges: Sequence[ScoreRange]) -> None:
        """Raise if the scores look like the probability of one class throughout, and not of the predicted class.

        Only a threshold other than 0.5 can give the predicted class a probability below that.
        """
        sides = [[each for each in score_ranges if each.is_positive == side] for side in (False, True)]
        below, rows = sum(each.below_half for each in score_ranges), sum(each.rows for each in score_ranges)
        if self.is_trusted or not below or not sides[0]:
            return
        is_of_one_class = 2 * below > rows
        if sides[1]:
            lows, highs = [min(x.low for x in side) for side in sides], [max(x.high for x in side) for side in sides]
            fits_a_threshold = lows[1] >= 1 - lows[0] - _ROUNDING
            is_of_one_class = lows[1] >= highs[0] or (not fits_a_threshold and (is_of_one_class or lows[0] >= highs[1]))
        if is_of_one_class:
            raise StakesError(
                f"{quoted(self.score)} is below 0.5 in {below:,} of {rows:,} rows, and looks like the probability of "
                f"one class throughout, not of whichever class is in {quoted(self.column)}. Drop {Arg.PREDICTED}; to "
                f"price those predictions too, give {Arg.DECISION.given(quoted(self.column))}. If it is the "
                f"probability of the predicted class, give {Arg.TRUST.given(quoted(self.score))}."
            )


def score_bin(score: str, top: float) -> Term:
    """Return the term for the histogram bin, below BINS, of the column `score`, which runs from 0 to `top`.

    The bin rises with the score. It is logarithmic in the distance from `top`, so the bins are finest there.
    """
    distance = terms.clip(1.0 - terms.column(score) / top, _NEAREST, 1.0)
    return terms.apply("whole", terms.apply("log", distance) * -_BINS_PER_E)
