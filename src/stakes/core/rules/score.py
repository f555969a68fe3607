"""A column of scores, and the way that it runs."""

from functools import cached_property

from stakes.core import terms
from stakes.core.records import record
from stakes.core.terms import Term


@record
class Score:
    column: str
    lower_is_positive: bool = False

    @cached_property
    def term(self) -> Term:
        """The score turned so that higher is more positive."""
        return terms.column(self.column) * (-1.0 if self.lower_is_positive else 1)

    def turned(self, value: float) -> float:
        """Between the column's scale and the scale of `term`, in either direction."""
        return -value + 0.0 if self.lower_is_positive else value

    @property
    def reversed(self) -> "Score":
        return Score(self.column, not self.lower_is_positive)
