"""Columns in which every value comes equally often, as a case's id does in predictions that were stacked."""

from stakes.core.records import record


@record
class Repeats:
    """Among the rows that were chosen, `column` has `values` different values, each in `times` rows.

    `values_by_outcome` is empty unless all the rows of each value have one outcome.
    """

    column: str
    values: int
    times: int
    values_by_outcome: tuple[int, ...] = ()
