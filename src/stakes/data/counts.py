"""Confusion counts from a file, a frame or a line of text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from stakes.core.counts import CELLS, Counts, counts_from
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.numbers import exact
from stakes.core.results import Source
from stakes.data.reading.options import ReadOptions

if TYPE_CHECKING:
    from stakes.data.reading.small import Records

_ABOUT = ("n", "threshold", "auc", "fixed_cost")
_CELL_COLUMNS = ("action", "actual", "count")


@dataclass(frozen=True)
class CountsInput:
    policies: Sequence[tuple[str, Counts]]
    sources: tuple[Source, ...] = ()
    notes: Sequence[str] = ()


def parse_counts(text: str) -> tuple[str, Counts]:
    """Reads `A: tp=70 fn=30 fp=90 tn=810`."""
    where = f"--counts {quoted(text)}"
    model, _, rest = text.rpartition(":")
    pairs = [item.split("=") for item in re.split(r"[,;]?\s+|[,;](?=[A-Za-z])", re.sub(r"\s*=\s*", "=", rest.strip()))]
    if not model.strip() or any(len(pair) != 2 for pair in pairs):
        raise StakesError(f"{where} must look like 'A: tp=70 fn=30 fp=90 tn=810'.")
    values = {key.lower(): exact(value, f"{where}: {quoted(key)}") for key, value in pairs}
    if len(values) < len(pairs) or "cells" in values:
        raise StakesError(f"{where} must give each of {listing([*CELLS, *_ABOUT])} at most once.")
    return model.strip(), counts_from(values, where)


def read_counts(source: object, options: ReadOptions) -> CountsInput:
    from stakes.data.reading.small import read_records

    numbers, texts = [*CELLS, *_ABOUT, "count"], ["model", "action", "actual"]
    records = read_records(source, ["model"], numbers, texts, options)
    unused = [name for name in (*numbers, *texts) if name not in records.columns]
    for name in records.other_columns:
        if hint := suggestion(name.lower(), unused):
            raise StakesError(f"{records.name} has an unknown column {quoted(name)}.{hint} If not, remove it.")
    by_cell = any(name in records.columns for name in _CELL_COLUMNS)
    policies, notes = _one_row_a_cell(records) if by_cell else _one_row_a_policy(records), list(records.notes)
    if records.other_columns:
        notes.append(f"Columns of {records.name} that are not used: {listing(records.other_columns)}.")
    if "fixed_cost" in records.columns and (blank := [model for model, x in policies if x.fixed_cost is None]):
        notes.append(f"{records.name} has no number under fixed_cost for {listing(blank)}, so it adds none.")
    return CountsInput(policies, (Source(records.name, len(records.rows), sha256=records.sha256),), notes)


def _filled(records: "Records", index: int, needed: Sequence[str]) -> dict[str, Any]:
    row = {name: value for name, value in records.rows[index].items() if value is not None}
    if missing := [name for name in needed if name not in row]:
        raise StakesError(f"{records.name}, {records.locate(index)} has no {listing(missing)}.")
    return row


def _one_row_a_policy(records: "Records") -> list[tuple[str, Counts]]:
    policies = []
    for index in range(len(records.rows)):
        row = _filled(records, index, ["model"])
        policies.append((row.pop("model"), counts_from(row, f"{records.name}, {records.locate(index)}")))
    return policies


def _one_row_a_cell(records: "Records") -> list[tuple[str, Counts]]:
    tables: dict[tuple[str, Fraction | None], dict[str, Any]] = {}
    for index in range(len(records.rows)):
        row, where = _filled(records, index, ["model", *_CELL_COLUMNS]), f"{records.name}, {records.locate(index)}"
        table = tables.setdefault((row.pop("model"), row.get("threshold")), {"cells": {}})
        action, actual, count = (row.pop(name) for name in _CELL_COLUMNS)
        if actual in table["cells"].setdefault(action, {}):
            raise StakesError(f"{where} repeats the cell of {quoted(action)} and {quoted(actual)}.")
        table["cells"][action][actual] = count
        for name, value in row.items():
            if table.setdefault(name, value) != value:
                raise StakesError(f"{where} gives its model another {name} than an earlier row does.")
    return [(model, counts_from(table, f"{records.name}, {quoted(model)}")) for (model, _), table in tables.items()]
