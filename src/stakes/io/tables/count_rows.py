"""This module reads confusion counts from a table with one row for each policy, or for each cell of a matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from stakes.core.arguments import Arg
from stakes.core.counts import CELLS, RATE_PAIRS, Counts, counts_from
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.labels import name_key
from stakes.core.results import Caveat, Source
from stakes.io.reading.options import ReadOptions
from stakes.io.tables import axes
from stakes.io.tables.given_counts import OTHER_KEYS, RATE_KEYS, CountsInput
from stakes.io.tables.headings import FIELDS, field_of, measures_in
from stakes.io.tables.matrix import is_blank, is_number
from stakes.io.tables.printed_cells import NAMES_FOR_A_COUNT
from stakes.io.tables.small import Records, SmallTable, read_records

_CELL_COLUMNS = ("action", "actual", "count")
# These are measures in their own right, however like a count's name they look.
_NO_SLIPS = (*FIELDS, "tpr", "fpr", "tnr", "fnr")


def cell_columns(headers: Sequence[str]) -> list[str] | None:
    """Return the names of a table's columns for the decision, the outcome and the count, in that order.

    Return None unless the headers are those of a confusion matrix in long form, with one row for each cell.
    """
    names = [name_key(header) for header in headers]
    if {*_CELL_COLUMNS} <= set(names):
        return [*_CELL_COLUMNS]
    if measures_in(headers):
        return None
    axis_positions = axes.axis_columns(headers)
    count = next((name for name in NAMES_FOR_A_COUNT if name in names), None)
    if len(axis_positions) == 2 and count is not None:
        return [names[axis_positions["decisions"]], names[axis_positions["outcomes"]], count]
    return [*_CELL_COLUMNS] if "model" in names and len(names) > 3 and {*_CELL_COLUMNS} & set(names) else None


def heads_policies(headers: Sequence[str]) -> bool:
    """Return whether these headers are those of a table with one row for each policy, such as model, tp and fn."""
    return len(measures_in(headers)) + ("model" in map(field_of, headers)) > 1


def read_policies(table: SmallTable, options: ReadOptions, model: str) -> CountsInput:
    """Read a table with one row for each policy, which gives its counts or else its rates.

    `model` is the name to use without a column of models.
    """
    records = _needed_figures(_with_names_headed(table), options)
    _refuse_slips(records, ["fixed_cost", *_lacking_figures(records.columns)])
    if "model" not in records.columns:
        _require_told_apart(records)
    policies = []
    for index in range(len(records.rows)):
        row = _used_figures(_filled_row(records, index, ["model"] if "model" in records.columns else []))
        where = f"{table.name}, {records.locate(index)}"
        _refuse_shares(row, where, is_named="model" in row and not table.is_turned)
        policies.append((row.pop("model", model), counts_from(row, where)))
    return _with_notes(policies, records)


def read_cells(table: SmallTable, options: ReadOptions, columns: Sequence[str], model: str) -> CountsInput:
    """Read confusion counts in long form, with one row for each pair of decision and outcome.

    `columns` names the columns of the action, the outcome and the count. `model` is the name to use without a column of
    models.
    """
    action, actual, count = columns
    numbers = list(dict.fromkeys([*CELLS, *OTHER_KEYS, count]))
    records = read_records(table, columns, numbers, ["model", action, actual], options, meaning=field_of)
    _refuse_slips(records, ["fixed_cost", "model", "threshold"])
    return _with_notes(_one_row_a_cell(records, columns, model), records)


def _with_names_headed(table: SmallTable) -> SmallTable:
    """Return the table with `model` over a first column of words that has no heading, as pandas and R save names."""
    first = next((p for p, header in enumerate(table.headers) if header.strip() or any(table.column(p))), 0)
    is_unheaded = name_key(table.headers[first]) in ("", "unnamed: 0")
    if not is_unheaded or "model" in map(field_of, table.headers) or all(map(is_number, table.column(first))):
        return table
    return replace(table, headers=[*table.headers[:first], "model", *table.headers[first + 1 :]])


def _needed_figures(table: SmallTable, options: ReadOptions) -> Records:
    """Return the table's records with its counts, and with no more of its rates than the rows without counts need.

    The other rates only repeat those, and may be written in any way, such as with their intervals.
    """
    fields = list(map(field_of, table.headers))

    def rows_with(*names: str) -> set[int]:
        """Return the numbers of the rows that have a figure under any of these names."""
        positions = [position for position, field in enumerate(fields) if field in names]
        return {number for number, row in table.rows.items() if not all(is_blank(row[p]) for p in positions)}

    uncounted, rates = table.rows.keys() - rows_with(*CELLS), list[str]()
    if uncounted:
        rates.append("prevalence")
        for usual, other in RATE_PAIRS:
            rates += [usual, other] if uncounted - rows_with(usual) else [usual]
    return read_records(table, [], [*CELLS, *OTHER_KEYS, *rates], ["model"], options, rates, field_of)


def _used_figures(row: dict[str, Any]) -> dict[str, Any]:
    """Return a row without the rates that only repeat its counts, or its sensitivity and specificity."""
    spare = RATE_KEYS if row.keys() & {*CELLS} else [other for usual, other in RATE_PAIRS if usual in row]
    return {name: value for name, value in row.items() if name not in spare}


def _lacking_figures(columns: Sequence[str]) -> list[str]:
    """Return the counts or rates that a table with these columns lacks, and that would change what it costs."""
    cells = [name for name in CELLS if name not in columns]
    if len(cells) < len(CELLS):
        return [] if len(cells) == 1 and "n" in columns else cells
    return ["prevalence", *(name for pair in RATE_PAIRS if not {*pair} & {*columns} for name in pair)]


def _refuse_slips(records: Records, needed: Sequence[str]) -> None:
    """Raise if an unused column's name looks like a misspelling of a `needed` name that the table lacks."""
    table, lacking = records.table, [name for name in needed if name not in records.columns]
    for header in records.other_columns:
        if field_of(header) not in _NO_SLIPS and (hint := suggestion(field_of(header), lacking)):
            meant = next(name for name in lacking if quoted(name) in hint)
            remedy = "correct it" if table.is_turned else f"give {_renaming(header, meant)}"
            raise StakesError(
                f"{table.name} has an unknown {table.column_word} {quoted(header)}.{hint} If so, {remedy}. "
                "If not, remove it."
            )


def _renaming(header: str, name: str) -> str:
    """Return the option that reads a column under this name, for a message."""
    return Arg.RENAME.given(quoted(f"{header}={name}", 200))


def _require_told_apart(records: Records) -> None:
    """Raise if several rows have no column of models and no thresholds of their own, and say which column may serve."""
    table, count = records.table, len(records.rows)
    if count == 1:
        return
    cut_at = [row["threshold"] for row in records.rows if row.get("threshold") is not None]
    thresholds = set(cut_at)
    if len(thresholds) == len(cut_at) > 1:
        for index in range(count):
            _filled_row(records, index, ["threshold"])
        _refuse_slips(records, ["model"])
        return
    cells = {header.strip(): table.column(position) for position, header in enumerate(table.headers)}
    unused = [header for header in records.other_columns if all(cells[header]) and len(set(cells[header])) > 1]
    names = [x for x in unused if suggestion(name_key(x), ["model"])]
    names += [x for x in unused if not all(map(is_number, cells[x])) and not axes.is_title(x)]
    cuts = [x for x in unused if not thresholds and (name_key(x).startswith("cut") or "thr" in name_key(x))]
    if table.is_turned:
        advice = "Write each model's name above its column."
    elif names or cuts:
        header, name = (names[0], "model") if names else (cuts[0], "threshold")
        advice = f"If {quoted(header)} names the {name}, give {_renaming(header, name)}."
    elif unused:
        advice = f"If one of {listing(unused)} names the model, give {_renaming('NAME', 'model')}."
    else:
        advice = "Add a column 'model' with a name for each."
    if "precision" in records.columns and not cuts:
        advice += " If they are the classes of one model, give its confusion matrix, or the 'support' of each."
    raise StakesError(
        f"{table.name} has {count:,} {table.row_word}s, but no {table.column_word} 'model' and no distinct thresholds "
        f"to tell them apart. {advice}"
    )


def _refuse_shares(row: Mapping[str, Any], where: str, *, is_named: bool) -> None:
    """Raise if a row's counts look like shares or percentages.

    A model that `is_named` in the table may have weighted counts that add up to 1.
    """
    counts = [row[name] for name in CELLS if name in row]
    are_shares = any(0 < count < 1 for count in counts) and max(counts) <= 1
    if are_shares and not (is_named and abs(sum(counts) - 1) <= Fraction(1, 50)):
        raise StakesError(
            f"{where} has shares where its counts should be. Give the numbers of cases, or else the sensitivity and "
            f"specificity with {Arg.PREVALENCE}."
        )


def _with_notes(policies: list[tuple[str, Counts]], records: Records) -> CountsInput:
    """Return the policies' counts with their source, and with notes on unused columns and blank fixed costs."""
    notes, name = list(records.notes), records.table.name
    if records.other_columns:
        kind = records.table.column_word.capitalize()
        notes.append(f"{kind}s of {name} that are not used: {listing(records.other_columns)}.")
    if "fixed_cost" in records.columns and (blank := [model for model, x in policies if x.fixed_cost is None]):
        notes.append(f"{name} has no number under fixed_cost for {listing(blank)}, so it adds none.")
    return CountsInput(policies, [Source(name, len(records.rows))], [Caveat("input", note) for note in notes])


def _filled_row(records: Records, index: int, needed: Sequence[str]) -> dict[str, Any]:
    """Return the filled cells of the record at `index`, by column. Raise if it lacks one that is `needed`."""
    row = {name: value for name, value in records.rows[index].items() if value is not None}
    if missing := [name for name in needed if name not in row]:
        raise StakesError(f"{records.table.name}, {records.locate(index)} has no {listing(missing)}.")
    return row


def _one_row_a_cell(records: Records, columns: Sequence[str], only_model: str) -> list[tuple[str, Counts]]:
    """Gather records of single cells into the counts of each model and threshold.

    `columns` names those of the action, the outcome and the count. `only_model` is the name to use without a column of
    models.
    """
    tables: dict[tuple[str, Fraction | None], dict[str, Any]] = {}
    source, has_models = records.table.name, "model" in records.columns
    for index in range(len(records.rows)):
        row = _filled_row(records, index, ["model", *columns] if has_models else columns)
        where = f"{source}, {records.locate(index)}"
        table = tables.setdefault((row.pop("model", only_model), row.get("threshold")), {"cells": {}})
        action, actual, count = (row.pop(name) for name in columns)
        if actual in table["cells"].setdefault(action, {}):
            others = [] if has_models else records.other_columns
            advice = f" If {quoted(others[0])} names the model, give {_renaming(others[0], 'model')}." if others else ""
            raise StakesError(f"{where} repeats the cell of {quoted(action)} and {quoted(actual)}.{advice}")
        table["cells"][action][actual] = count
        for name, value in row.items():
            if table.setdefault(name, value) != value:
                raise StakesError(f"{where} gives its model another {name} than an earlier row does.")
    return [(model, counts_from(table, f"{source}, {quoted(model)}")) for (model, _), table in tables.items()]
