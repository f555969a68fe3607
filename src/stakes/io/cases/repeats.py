"""This module describes columns in which every value comes equally often, as ids do in stacked predictions."""

from dataclasses import dataclass

# The share of the rows that may be lacking, as when a fit failed on a few cases.
_MOST_LACKING = 0.02


def is_nearly_whole(rows: int, whole: int) -> bool:
    """Return whether `rows` is the expected number, `whole`, or falls short of it by at most 2%."""
    return (1 - _MOST_LACKING) * whole <= rows <= whole


@dataclass(frozen=True)
class Repeats:
    """This says that, among the chosen rows, `column` has `values` different values, each in `times` rows.

    A few may be in fewer, which `rows` shows. `values_by_outcome` counts the others, and is empty unless all the rows
    of each value have one outcome.
    """

    column: str
    values: int
    times: int
    rows: int
    values_by_outcome: tuple[int, ...] = ()
