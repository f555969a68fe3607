"""This module reads confusion counts from a file or frame, in whichever layout it has."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from stakes.core.counts import CELLS, RATES, Counts, counts_from
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.labels import name_key
from stakes.core.results import Caveat, Source
from stakes.io.reading.libraries import frame_library
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.source.origin import FRAME, TEXT, Origin
from stakes.io.tables import axes
from stakes.io.tables.count_matrices import MatrixOptions, read_matrix
from stakes.io.tables.given_counts import OTHER_KEYS, RATE_KEYS, CountsInput
from stakes.io.tables.printed_cells import NAMES_FOR_A_COUNT
from stakes.io.tables.small import Records, possible_headers, read_records, without_percent
from stakes.io.tables.spaced_counts import heads_spaced_table, tabbed

_CELL_COLUMNS = ("action", "actual", "count")


def read_counts(source: Any, options: ReadOptions, wanted: MatrixOptions, model: str) -> CountsInput:
    """Return the confusion counts in a file or frame, which may have a row for each policy, a row for each pair of
    decision and outcome, or a matrix.

    `model` names the policy of a table that has no column for that.
    """
    origin = Origin(source, options)
    is_crosstab = frame_library(source) == "pandas" and source.columns.name is not None
    for headers in possible_headers(origin, options):
        if columns := _cell_columns(headers):
            return _read_cells(origin, options, columns, model)
        if _heads_policies(headers, is_crosstab or wanted.rows is not None):
            return _read_policies(origin, options, headers)
        if origin.format == TEXT and len(headers) == 1 and heads_spaced_table(headers[0]):
            table, headers = tabbed(origin, options, headers[0])
            return _read_policies(table, replace(options, separator="\t", encoding=None), headers)
    if origin.format == FRAME:
        origin.name = f"the matrix {quoted(model)}"
    counts = read_matrix(origin, options, wanted, model)
    return replace(counts, sources=[Source(origin.name, sha256=origin.fingerprint())])


def _heads_policies(headers: Sequence[str], expects_matrix: bool) -> bool:
    """Return whether these headers are those of a table with one row for each policy, such as model, tp and fn."""
    names = [name_key(without_percent(header)) for header in headers if header.strip()]
    counted = len({*CELLS, *RATES} & set(names))
    return counted > 1 or ("model" in names and (counted > 0 or (len(names) > 2 and not expects_matrix)))


def _cell_columns(headers: Sequence[str]) -> dict[str, str] | None:
    """Return the names of a table's columns for the decision, the outcome and the count, keyed by "action", "actual"
    and "count".

    Return None unless the headers are those of a confusion matrix in long form, with one row for each cell.
    """
    names = [name_key(header) for header in headers]
    usual = {name: name for name in _CELL_COLUMNS}
    if usual.keys() <= set(names):
        return usual
    if {*CELLS, *RATES} & set(names):
        return None
    axis_positions = axes.axis_columns(headers)
    count = next((name for name in NAMES_FOR_A_COUNT if name in names), None)
    if len(axis_positions) == 2 and count is not None:
        return {
            "action": names[axis_positions["decisions"]],
            "actual": names[axis_positions["outcomes"]],
            "count": count,
        }
    return usual if "model" in names and len(names) > 3 and usual.keys() & names else None


def _read_policies(origin: Origin, options: ReadOptions, headers: Sequence[str]) -> CountsInput:
    """Read a table with one row for each policy, which gives its counts or else its rates."""
    numbers = [*CELLS, *OTHER_KEYS]
    has_counts = any(name_key(header) in CELLS for header in headers)
    records = read_records(origin, ["model"], numbers, ["model"], options) if has_counts else None
    # Rates beside counts only repeat them, rounded.
    if records is None or not all(any(row.get(name) is not None for name in CELLS) for row in records.rows):
        numbers += RATE_KEYS
        records = read_records(origin, ["model"], numbers, ["model"], options, RATE_KEYS)
    _refuse_near_misses(records, numbers)
    return _with_notes(_one_row_a_policy(records), records)


def _read_cells(origin: Origin, options: ReadOptions, columns: dict[str, str], model: str) -> CountsInput:
    """Read confusion counts in long form, with one row for each pair of decision and outcome.

    `columns` names the columns of the action, the outcome and the count. `model` is the name to use without a column of
    models.
    """
    action, actual, count = columns.values()
    numbers = list(dict.fromkeys([*CELLS, *OTHER_KEYS, count]))
    records = read_records(origin, [action, actual, count], numbers, ["model", action, actual], options)
    _refuse_near_misses(records, [*numbers, "model"])
    return _with_notes(_one_row_a_cell(records, [action, actual, count], model), records)


def _refuse_near_misses(records: Records, known: Sequence[str]) -> None:
    """Raise if an unused column's name looks like a misspelling of a `known` name that the table lacks."""
    unused = [name for name in known if name not in records.columns]
    for name in records.other_columns:
        if name_key(without_percent(name)) not in RATE_KEYS and (hint := suggestion(name.lower(), unused)):
            raise StakesError(f"{records.name} has an unknown column {quoted(name)}.{hint} If not, remove it.")


def _with_notes(policies: list[tuple[str, Counts]], records: Records) -> CountsInput:
    """Return the policies' counts with their source, and with notes on unused columns and blank fixed costs."""
    notes = list(records.notes)
    if records.other_columns:
        notes.append(f"Columns of {records.name} that are not used: {listing(records.other_columns)}.")
    if "fixed_cost" in records.columns and (blank := [model for model, x in policies if x.fixed_cost is None]):
        notes.append(f"{records.name} has no number under fixed_cost for {listing(blank)}, so it adds none.")
    source = Source(records.name, len(records.rows), sha256=records.sha256)
    return CountsInput(policies, [source], [Caveat("input", note) for note in notes])


def _filled_row(records: Records, index: int, needed: Sequence[str]) -> dict[str, Any]:
    """Return the filled cells of the record at `index`, by column. Raise if it lacks one that is `needed`."""
    row = {name: value for name, value in records.rows[index].items() if value is not None}
    if missing := [name for name in needed if name not in row]:
        raise StakesError(f"{records.name}, {records.locate(index)} has no {listing(missing)}.")
    return row


def _one_row_a_policy(records: Records) -> list[tuple[str, Counts]]:
    """Return each record's model and counts. Rates are ignored where the record has counts."""
    policies = []
    for index in range(len(records.rows)):
        row = _filled_row(records, index, ["model"])
        if row.keys() & {*CELLS}:
            row = {name: value for name, value in row.items() if name not in RATE_KEYS}
        policies.append((row.pop("model"), counts_from(row, f"{records.name}, {records.locate(index)}")))
    return policies


def _one_row_a_cell(records: Records, columns: Sequence[str], only_model: str) -> list[tuple[str, Counts]]:
    """Gather records of single cells into the counts of each model and threshold.

    `columns` names those of the action, the outcome and the count. `only_model` is the name to use without a column of
    models.
    """
    tables: dict[tuple[str, Fraction | None], dict[str, Any]] = {}
    needed = ["model", *columns] if "model" in records.columns else columns
    for index in range(len(records.rows)):
        row, where = _filled_row(records, index, needed), f"{records.name}, {records.locate(index)}"
        table = tables.setdefault((row.pop("model", only_model), row.get("threshold")), {"cells": {}})
        action, actual, count = (row.pop(name) for name in columns)
        if actual in table["cells"].setdefault(action, {}):
            raise StakesError(f"{where} repeats the cell of {quoted(action)} and {quoted(actual)}.")
        table["cells"][action][actual] = count
        for name, value in row.items():
            if table.setdefault(name, value) != value:
                raise StakesError(f"{where} gives its model another {name} than an earlier row does.")
    return [(model, counts_from(table, f"{records.name}, {quoted(model)}")) for (model, _), table in tables.items()]
