"""This module finds a table's header, which is the row that names the wanted columns, and each column in it."""

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.labels import column_and_period, name_key
from stakes.io.reading.options import Column

SEARCHED_ROWS = 100
READ_BY_POLICY = "read by the policy"
# Matches the name of a column that probably holds a model's output.
_PREDICTION = re.compile(r"pred|prob|score|hat|est|fit|fcst|forecast|model|decision|_p$")


class MissingColumn(StakesError):
    """This error says that a source has no column of the name that was asked for."""


def find_header(rows: Iterable[Sequence[str]], columns: Collection[Column]) -> int:
    """Return the index of the row that names all the columns.

    If no row does, return the likeliest header, so that the error can list its names.
    """
    alone = len({name_key(column.name) for column in columns}) <= 1
    best, best_rank = 0, (0, 0)
    for index, row in enumerate(rows):
        held = sum(bool(_matches(row, column)[0]) for column in columns)
        if held == len(columns) and not alone:
            return index
        # A title may be the very name of a lone column, so the search goes on for a fuller row of names.
        names = sum(any(map(str.isalpha, cell)) for cell in row)
        has_values = any(cell.strip() and not any(map(str.isalpha, cell)) for cell in row)
        if (held, names) > best_rank and not (has_values and held == best_rank[0] and best_rank[1]):
            best, best_rank = index, (held, names)
    return best


def holds(headers: Sequence[str], column: Column) -> bool:
    """Return whether the headers include the column."""
    return bool(_matches(headers, column)[0])


def position_of(
    headers: Sequence[str], column: Column, source: str, advice: str = "", if_repeated: str = ""
) -> tuple[int, str | None]:
    """Return a column's position among the headers, and the period that a name such as `opened:month` asks for.

    Raise if the column is absent or repeated. `source` names the file in the message, which ends with `advice` in the
    first case and with `if_repeated` in the second.
    """
    positions, period = _matches(headers, column)
    if len(positions) == 1:
        return positions[0], period
    if positions:
        raise StakesError(
            f"{source} has {len(positions)} columns named {quoted(column.name)} ({column.option_and_hint}). "
            "Rename all but one."
            f"{if_repeated}"
        )
    names = [header.strip() for header in headers if header.strip()]
    if not names:
        raise StakesError(f"{source} is empty.")
    if (word := name_key(column.name)) in ("true", "false"):
        advice += f" To compare a column with {word}, put it in quotes, as in \"vip == '{word}'\"."
    if column.option == Arg.ON:
        advice += f" If the key has two names, give that in the cases and that in the outcomes: {Arg.ON.given('A=B')}."
    elif column.option in (Arg.POLICY, READ_BY_POLICY, "required"):
        advice += f" If it has another name here, give {Arg.RENAME.given(quoted(f'NAME={column.name}'))}."
    raise MissingColumn(
        f"{source} has no column {quoted(column.name)} ({column.option_and_hint}). "
        f"Its columns are {listing(names, 40)}.{suggestion(column.name, _names_to_suggest(column, names))}{advice}"
    )


def _names_to_suggest(column: Column, names: Sequence[str]) -> Sequence[str]:
    """Return the names that may be suggested in place of a column that was not found.

    For the outcome only a typing slip is offered: `bad_pred` is close to `bad`, but would make a model look perfect.
    """
    if column.option != Arg.ACTUAL:
        return names
    wanted = name_key(column.name)
    return [
        name
        for name in names
        if abs(len(key := name_key(name)) - len(wanted)) <= 1
        and key[:1] == wanted[:1]
        and SequenceMatcher(None, key, wanted).ratio() >= 0.8
        and not _PREDICTION.search(key)
    ]


def unique_names(headers: Sequence[str]) -> list[str]:
    """Return the headers with a number after each repeat, because a frame cannot hold a name twice."""
    taken, names = set(headers), dict[str, None]()
    for header in headers:
        name, count = header, 1
        while name in names or (count > 1 and name in taken):
            count += 1
            name = f"{header}_{count}"
        names[name] = None
    return list(names)


def _matches(headers: Sequence[str], column: Column) -> tuple[list[int], str | None]:
    """Return the positions of the headers that match a column's name, and the period by which to group its dates, or
    None.

    A column of groups named `opened:month` matches the header `opened`, with the period "month".
    """
    positions = _positions_named(headers, column.name)
    stem, period = column_and_period(column.name)
    if not positions and column.kind == "group" and period:
        return _positions_named(headers, stem), period
    return positions, column.period


def _positions_named(headers: Sequence[str], name: str) -> list[int]:
    """Return the positions of the headers that equal `name`, or else of those that do apart from case and spacing."""
    key = name_key(name)
    alike = [position for position, header in enumerate(headers) if key and name_key(header) == key]
    return [position for position in alike if headers[position] == name] or alike
