"""This module reads a table of costs with one row for each cell, such as yardstick's truth, estimate and cost."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import label_key
from stakes.io.reading.headers import SEARCHED_ROWS
from stakes.io.reading.layout import titles_and_totals
from stakes.io.reading.notation import Stored
from stakes.io.tables import axes
from stakes.io.tables.grids import Grid
from stakes.io.tables.matrix import is_aside, is_number

_COSTS = {"cost", "costs", "loss", "losses", "penalty"}
_PROFITS = {"profit", "profits", "gain", "benefit", "payoff", "utility"}
# These words reverse a header's meaning, as in "profit lost".
_TURNS_THE_SIGN = {"lost", "forgone", "avoided", "saved", "saving", "savings"}

# The rows under the header, by their numbers in the sheet.
Body = dict[int, list[str]]


@dataclass(frozen=True)
class CostRows:
    """These are the costs of a table with one row for each cell, still as text.

    `cells[action, outcome]` is the cell's text, and its place for a message. `titles` is the text above the header.
    """

    cells: dict[tuple[str, str], tuple[str, str]]
    profit: bool
    titles: Sequence[str]


def find_cost_rows(grid: Grid) -> CostRows | None:
    """Return the costs of a sheet that has one row for each decision and outcome, or None if it is laid out
    otherwise.
    """
    for index, headers in enumerate(grid.rows[:SEARCHED_ROWS]):
        names = titles_and_totals.filled(headers)
        if len(names) >= 3 and not any(map(is_number, names)):
            below = grid.rows[index + 1 :]
            rows = enumerate(below[: titles_and_totals.footer_start(below)], index + 2)
            body = {number: row for number, row in rows if not titles_and_totals.is_decoration(row, headers)}
            if _lists_cells(headers, body):
                titles = titles_and_totals.filled([cell for row in grid.rows[:index] for cell in row])
                return _read_cost_rows(headers, body, titles, grid.source)
            if not all(map(axes.is_title, names)):
                break
    return None


def _words(header: str) -> set[str]:
    """Return the words of a header, in lower case."""
    return set(re.findall("[a-z]+", header.lower()))


def _money_and_other_columns(headers: list[str]) -> tuple[list[int], list[int]]:
    """Return two lists of column positions: those headed as a cost or profit, and all others but remarks and ids."""
    named = [c for c, header in enumerate(headers) if not is_aside(header, may_number_rows=True)]
    money = [c for c in named if _words(headers[c]) & (_COSTS | _PROFITS)]
    return money, [c for c in named if c not in money]


def _lists_cells(headers: list[str], body: Body) -> bool:
    """Return whether the table has one row for each decision and outcome, and is not a matrix.

    A matrix may have such headers too, as in `decision, win, loss`, but its row labels never repeat.
    """
    money, others = _money_and_other_columns(headers)
    axis_positions = axes.axis_columns(headers)
    if len(others) < 2 or not body or not (money or len(axis_positions) == 2):
        return False
    if money and (
        len(axis_positions) == len(others) == 2 or any(headers[c].lower() == "cost" for c in money if c > others[1])
    ):
        return True
    pair = list(axis_positions.values()) if len(axis_positions) == 2 else others[:2]
    if any(is_number(row[c]) for c in pair if c not in axis_positions.values() for row in body.values()):
        return False
    first, second = ({label_key(row[c]) for row in body.values()} for c in pair)
    return first == second or max(len(first), len(second)) < len(body)


def _read_cost_rows(headers: list[str], body: Body, titles: Sequence[str], source: str) -> CostRows:
    """Return the cost of each decision and outcome in the table, and raise if its columns or rows are unclear."""
    money, others = _money_and_other_columns(headers)
    axis_positions = axes.axis_columns(headers)
    if len(axis_positions) == 1 and len(others) == 2:
        [(axis, known)] = axis_positions.items()
        axis_positions[axes.OTHER[axis]] = next(c for c in others if c != known)
    words = _words(headers[money[0]]) if len(money) == 1 else set()
    if len(axis_positions) < 2 or bool(words & _COSTS) == bool(words & _PROFITS) or words & _TURNS_THE_SIGN:
        raise StakesError(
            f"{source} has one row a cell, but its columns {listing(titles_and_totals.filled(headers))} do not say "
            "which is which. Head them decision, actual, and either cost or profit."
        )
    for c in others:
        is_unused = c not in axis_positions.values() and not axes.is_title(headers[c])
        if is_unused and any(is_number(row[c]) for row in body.values()):
            raise StakesError(
                f"{source} has numbers under {quoted(headers[c])}, which would not be used. "
                f"Work them into {quoted(headers[money[0]])}, or remove that column."
            )
    cells: dict[tuple[str, str], tuple[str, str]] = {}
    actions: dict[str, str] = {}
    outcomes: dict[str, str] = {}
    for number, row in body.items():
        action, outcome = str(row[axis_positions["decisions"]]), str(row[axis_positions["outcomes"]])
        if not (action and outcome) and any(row) and titles_and_totals.looks_like_totals(row):
            continue
        if not (action and outcome):
            raise StakesError(f"{source}, row {number} has no {'actual outcome' if action else 'decision'}.")
        pair = actions.setdefault(label_key(action), action), outcomes.setdefault(label_key(outcome), outcome)
        if pair in cells:
            raise StakesError(f"{source}, row {number} repeats the cell of {quoted(action)} and {quoted(outcome)}.")
        cells[pair] = row[money[0]], f"row {number}"
    profit = bool(words & _PROFITS)
    # If only the errors are listed, as is usual for yardstick, being right costs nothing.
    right = [(actions[key], outcomes[key]) for key in actions] if actions.keys() == outcomes.keys() else []
    if not profit and not any(pair in cells for pair in right):
        cells |= dict.fromkeys(right, (Stored("0"), "a right decision"))
    return CostRows(cells, profit, titles)
