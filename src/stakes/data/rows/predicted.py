"""Scores that are the probability of whichever class was predicted, as PyCaret and Weka write them."""

from dataclasses import dataclass

from stakes.core import limits, terms
from stakes.core.errors import quoted
from stakes.core.terms import Term
from stakes.data.reading.options import Column

# In a column that may hold predictions, beside the positions of the two outcomes.
NO_LABEL, OTHER_LABEL = -1, 2

_DIGITS = 1e15
# Scores pile up near 1, so each halving of the distance from it gets as many bins.
_BINS_PER_E, _NEAREST = 400.0, 1e-12
BINS = 11_053


@dataclass(frozen=True)
class Predicted:
    """`score` is the probability of the class in `column`. That of the class `positive` is given the name `name`."""

    column: str
    score: str
    positive: str
    name: str

    @property
    def labels(self) -> Column:
        return Column(self.column, "label", "--predicted", limits.CLASSES)

    @property
    def scores(self) -> Column:
        return Column(self.score, "number", "--score")

    @property
    def note(self) -> str:
        return (
            f"{self.name} is {quoted(self.score)} where {quoted(self.column)} is the positive outcome, and one minus "
            f"{quoted(self.score)} elsewhere. Thresholds are on {self.name}."
        )

    def term(self, is_positive: Term) -> Term:
        """Rounded to 15 decimals, so that 1 - 0.95 is the same double as 0.05."""
        score = terms.column(self.score)
        return terms.where(is_positive, score, terms.apply("whole", (1.0 - score) * _DIGITS + 0.5) / _DIGITS)


def score_bin(score: str) -> Term:
    """Rises with a score from 0 to 1, and is below BINS."""
    distance = terms.clip(1.0 - terms.column(score), _NEAREST, 1.0)
    return terms.apply("whole", terms.apply("log", distance) * -_BINS_PER_E)
