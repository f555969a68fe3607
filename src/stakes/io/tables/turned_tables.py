"""This module turns a table whose counts or rates are named down a column into one with a row for each policy."""

import re
from collections.abc import Sequence

from stakes.core.counts import CELLS
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import name_key
from stakes.io.tables.count_matrices import SAYS_SHARES
from stakes.io.tables.grids import Grid
from stakes.io.tables.headings import FIELDS, field_of, measures_in
from stakes.io.tables.matrix import is_blank, is_number
from stakes.io.tables.printed_cells import NAMES_FOR_A_COUNT
from stakes.io.tables.small import SmallTable

Rows = Sequence[Sequence[str]]

# A report often sets each count beside its share, its cost or the bounds of its interval, and those are no models.
_ASIDE = (
    r"(?:.* )?(?:%|pct|shares?|rates?|costs?|price|loss|profit|benefit|payoff|weights?|amount|change|diff(?:erence)?"
    r"|delta|lower|upper|ci|se|sd|std)(?: each| per .*| of .*)?(?: \(.*\))?"
)
_THE_FIGURE = (*NAMES_FOR_A_COUNT, "number", "number of cases", "estimate", "mean")


def turned_table(grid: Grid) -> SmallTable | None:
    """Return the table of a grid that names counts or rates down a column, with that column as its header.

    Return None if no column does. Raise if it is unclear which columns hold the figures.
    """
    columns = list(zip(*grid.rows, strict=True))
    labels = next((position for position, column in enumerate(columns) if len(measures_in(column)) > 1), None)
    if labels is None:
        return None
    named = [index for index, label in enumerate(columns[labels]) if field_of(label) in FIELDS[1:]]
    fields = [field_of(columns[labels][index]) for index in named]
    if repeated := [field for field in fields if fields.count(field) > 1]:
        raise StakesError(
            f"{grid.source} has more than one row for {quoted(repeated[0])}. Give each model a column of its own."
        )
    numeric = [c for c, column in enumerate(columns) if any(is_number(column[index]) for index in named)]
    # What stands to the left of the names is usually a numbering of the rows.
    numeric = [c for c in numeric if c > labels] or numeric
    if not numeric:
        return None
    header = _header(grid.rows, labels, numeric, named[0])
    headings = {c: "" if header is None else columns[c][header] for c in numeric}
    counted = [grid.rows[index] for index, field in zip(named, fields, strict=True) if field in CELLS]
    kept = _columns_of_policies(headings, counted, grid.source)
    body = [row for index, row in enumerate(grid.rows) if index != header and row[labels] and any(row[c] for c in kept)]
    headers = [row[labels] for row in body]
    rows = {c + 1: [row[c] for row in body] for c in kept}
    is_named = header is not None and (len(kept) > 1 or field_of(columns[labels][header]) == "model")
    if is_named and "model" not in map(field_of, headers):
        # Without a heading of its own, this column is read as the names unless it only numbers the columns.
        headers.insert(0, "" if "threshold" in fields or "support" in map(field_of, headers) else "model")
        rows = {number: [headings[number - 1], *row] for number, row in rows.items()}
    unused = [heading or f"column {c + 1}" for c, heading in headings.items() if c not in kept]
    notes = [f"Columns of {grid.source} that are not used: {listing(unused)}."] if unused else []
    return SmallTable(grid.source, headers, rows, notes, grid.usual_mark, is_turned=True)


def _header(rows: Rows, labels: int, numeric: Sequence[int], first: int) -> int | None:
    """Return the index of the row that heads the `numeric` columns, above the `first` named figure, or None.

    That is the row called model, or else the nearest one with words, or else the top one.
    """
    above = [index for index in range(first) if any(rows[index][c] for c in numeric)]
    models = [index for index in above if field_of(rows[index][labels]) == "model"]
    worded = [index for index in above if not all(is_number(x := rows[index][c]) or is_blank(x) for c in numeric)]
    return next(iter([*models, *reversed(worded), *above]), None)


def _columns_of_policies(headings: dict[int, str], counted: Rows, source: str) -> list[int]:
    """Return the positions of the columns that hold a policy each, from their headings and the rows of counts."""

    def is_aside(position: int) -> bool:
        """Return whether the column holds something else about each figure."""
        heading = name_key(headings[position][:100].replace("_", " "))
        if any("%" in row[position] for row in counted) or re.search(SAYS_SHARES, heading):
            return True
        return bool(re.fullmatch(_ASIDE, heading)) and (bool(counted) or len(headings) > 1)

    kept = [position for position in headings if not is_aside(position)]
    if not kept:
        found = listing(filter(None, headings.values())) or "shares"
        raise StakesError(
            f"{source} names its figures down a column, but what it has beside them ({found}) is not plain counts or "
            "rates. Give the numbers of cases, under the heading 'count' or the model's name."
        )
    figures = [position for position in kept if name_key(headings[position]) in _THE_FIGURE]
    return figures if len(figures) == 1 else kept
