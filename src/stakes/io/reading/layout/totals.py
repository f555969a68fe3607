"""Telling rows of totals from cases that have such a name, as a total loss or the firm Total do."""

import re
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np
import polars as pl

from stakes.core.labels import label_key
from stakes.io.reading import notation
from stakes.io.reading.layout import titles_and_totals
from stakes.io.reading.table import InputTable, first_filled
from stakes.io.reading.values.numbers import Floats, parsed

# A name that has been a case's this often is not tested again.
_MOST_TRIES = 1000
# How many earlier totals may stand between a total and the first row that it covers.
_MOST_NESTED = 1000
_MOST_LABELS = 100
_ROUNDED_SUM, _ROUNDED_MEAN, _EXACT_SUM = 1e-3, 2e-2, 1e-5
_TELLING_DIGITS = 5


class _Evidence(Enum):
    NONE = auto()
    REPEATS_ONE_ROW = auto()
    ADDS_UP = auto()
    ADDS_UP_EXACTLY = auto()


@dataclass
class _Suspect:
    """A row that is named like totals. `values` has a row for each decimal mark, with NaN where there is no number.

    One that `has_other_text` may be a subtotal beside its group's name, but has the very shape of a case.
    """

    row: int
    cells: Mapping[int, str]
    values: Floats
    evidence: _Evidence
    has_other_text: bool


@dataclass
class _Name:
    suspects: list[_Suspect] = field(default_factory=list)
    cases: int = 0


def total_names(cells: pl.DataFrame) -> pl.Series:
    """Each row's name for totals, or null: its first filled cell, or one that follows the names of its groups."""
    names = pl.Series([None], dtype=pl.String).new_from_index(0, cells.height)
    if not cells.width:
        return names
    inner = [(column, titles_and_totals.INNER_TOTALS) for column in cells.get_columns()[1 : titles_and_totals.LEVELS]]
    for column, pattern in [(first_filled(cells), titles_and_totals.NAMED_LIKE_TOTALS), *inner]:
        if column.str.join().str.contains("|".join(titles_and_totals.TOTAL_STEMS)).any():
            distinct = column.unique()
            if matching := distinct.filter(distinct.str.strip_chars().str.contains(pattern)).to_list():
                names = names.fill_null(
                    column.str.strip_chars().zip_with(column.is_in(matching).fill_null(False), names)
                )
    return names


def is_sure(name: str, row: Sequence[str | None]) -> bool:
    """Whether the row holds totals whatever its figures are."""
    return bool(re.match(titles_and_totals.SURELY_TOTALS, name)) and not _has_other_text(name, row)


def _has_other_text(name: str, row: Sequence[str | None]) -> bool:
    return titles_and_totals.filled(row)[0] != name or not titles_and_totals.has_only_figures(row)


def find_totals(table: InputTable, kinds: Mapping[int, str]) -> list[int]:
    """The rows of totals among those whose name leaves doubt. `kinds` has the kind wanted at each position.

    The whole table is gone through, so that the answer does not depend on where its chunks end.
    """
    search = _Search(table, kinds)
    for chunk in table.chunks([table.own_positions[0]]):
        assert chunk.whole is not None
        search.add(chunk.whole(), chunk.row_numbers[0] if len(chunk.row_numbers) else 0)
    return sorted(row for name in search.names for row in search.totals_named(name))


class _Search:
    def __init__(self, table: InputTable, kinds: Mapping[int, str]) -> None:
        self.names: dict[str, _Name] = {}
        self._positions, self._marks, self._kinds = table.own_positions, table.usual_mark or ".,", kinds
        self._labels: dict[int, set[str]] = {at: set() for at, kind in kinds.items() if kind == "label"}
        # Of the cases so far, by decimal mark and column: the sum of the numbers, and how many there are.
        self._running: Floats = np.zeros((2, len(self._marks), len(self._positions)))
        self._starts = deque([self._running], _MOST_NESTED)
        self._highest: Floats = np.full(self._running.shape[1:], np.nan)
        self._first_row = self._last_row = 0
        self._found: Counter[_Evidence] = Counter()

    def add(self, whole: pl.DataFrame, first_row: int) -> None:
        cells = whole.select(map(str, self._positions))
        lead, names = first_filled(cells), total_names(cells)
        is_settled = names.str.to_lowercase().is_in([name for name in self.names if self._is_settled(name)])
        named = (names.is_not_null() & ~is_settled).arg_true().to_list()
        others = pl.repeat(True, cells.height, eager=True).scatter(named, False)
        for position, labels in self._labels.items():
            if len(labels) < _MOST_LABELS:
                distinct = whole[str(position)].filter(others).drop_nulls().unique(maintain_order=True)
                labels.update(map(label_key, distinct.head(_MOST_LABELS)))
        numbers = np.array([[_numbers(column, mark) for column in cells] for mark in self._marks])
        if len(rows := np.flatnonzero(lead.is_not_null().to_numpy() & ~np.isnan(numbers).all(axis=(0, 1)))):
            self._first_row, self._last_row = self._first_row or first_row + int(rows[0]), first_row + int(rows[-1])
        highest = np.fmax.reduce(numbers, axis=-1, initial=np.nan, where=others.to_numpy())
        self._highest, start = np.fmax(self._highest, highest), 0
        for index in named:
            if self._is_settled(names[index]):
                continue
            self._count(numbers[..., start:index])
            needed = {position: (whole[index, str(position)] or "").strip() for position in self._kinds}
            is_case = self._weigh(names[index], first_row + index, cells.row(index), needed, numbers[..., index].copy())
            start = index if is_case else index + 1
        self._count(numbers[..., start:])

    def _is_settled(self, lead: str) -> bool:
        return lead.lower() in self.names and self.names[lead.lower()].cases >= _MOST_TRIES

    def _count(self, numbers: Floats) -> None:
        self._running = self._running + np.array([np.nansum(numbers, axis=-1), (~np.isnan(numbers)).sum(axis=-1)])

    def _weigh(
        self, lead: str, row: int, cells: Sequence[str | None], needed: Mapping[int, str], values: Floats
    ) -> bool:
        """Whether the row counts as a case in the sums that follow."""
        evidence = _evidence(values, self._running - np.array([np.zeros_like(self._running), *self._starts]))
        is_total = is_sure(lead, cells)
        self._found[evidence] += 1
        if not is_total:
            name = self.names.setdefault(lead.lower(), _Name())
            name.suspects.append(_Suspect(row, needed, values, evidence, _has_other_text(lead, cells)))
            name.cases += evidence is _Evidence.NONE and all(needed.values())
        is_case = evidence is _Evidence.NONE and not is_total
        if not is_case:
            self._starts.append(self._running)
        return is_case

    def totals_named(self, name: str) -> list[int]:
        suspects = self.names[name].suspects
        first = suspects[0]
        if first.row == self._first_row:
            own = np.array([np.nan_to_num(first.values), ~np.isnan(first.values)])
            first.evidence = _evidence(first.values, (self._running - own)[None])
        telling = {_Evidence.ADDS_UP, _Evidence.ADDS_UP_EXACTLY}
        if any(self._found[evidence] for evidence in telling):
            telling.add(_Evidence.REPEATS_ONE_ROW)
        adding_up = [each.row for each in suspects if each.evidence in telling]
        if re.match(titles_and_totals.SURELY_TOTALS, name):
            # Such subtotals may stand above their groups, or all together, where no sum can be followed.
            too_large = {each.row for each in suspects if (each.values > self._highest).any()}
            if not self._is_settled(name) and 2 * len(too_large.union(adding_up)) >= len(suspects):
                return [each.row for each in suspects]
        if re.match(titles_and_totals.TOTALS, name) and all(
            each.evidence in telling or self._cannot_be_a_case(each, name, suspects) for each in suspects
        ):
            return [each.row for each in suspects]
        # Among the many rows of one customer, a few add up by chance.
        if 2 * len(adding_up) >= len(suspects):
            return adding_up
        return [each.row for each in suspects if each.evidence is _Evidence.ADDS_UP_EXACTLY]

    def _cannot_be_a_case(self, suspect: _Suspect, name: str, namesakes: Sequence[_Suspect]) -> bool:
        """It lacks a needed value, or has an outcome that no case has."""
        if suspect.has_other_text and not re.match(titles_and_totals.SURELY_TOTALS, name):
            return False
        if not all(suspect.cells.values()):
            return True
        stands_alone = len(namesakes) == 1 and suspect.row in (self._first_row, self._last_row)
        return any(
            label_key(suspect.cells[position]) not in labels
            and 2 <= len(labels) < _MOST_LABELS
            and (stands_alone or suspect.cells[position].lower() != name)
            for position, labels in self._labels.items()
        )


def _numbers(text: pl.Series, mark: str) -> Floats:
    values = text.cast(pl.Float64, strict=False)
    if mark == "," or values.count() < text.count():
        text = text.str.strip_chars()
        values = parsed(text.set(~text.str.contains(notation.NUMBER[mark]).fill_null(False), None), mark)
    numbers = values.to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _evidence(values: Floats, groups: Floats) -> _Evidence:
    """Whether the values are sums, means or counts of some group. `groups` is groups by 2 by marks by columns."""
    sums, counts = groups[:, 0], groups[:, 1]
    sizes, error = counts.max(axis=-1, keepdims=True), np.abs(sums - values)
    is_sum = (error <= _ROUNDED_SUM * np.abs(values)) & (counts > 0)
    is_mean = np.abs(sums - values * counts) <= _ROUNDED_MEAN * np.abs(values) * counts
    digits = np.reshape([len(f"{value:.9e}".partition("e")[0].strip("-0")) - 1 for value in values.flat], values.shape)
    if ((error <= _EXACT_SUM * np.abs(values)) & (digits >= _TELLING_DIGITS) & (counts > 1)).any():
        return _Evidence.ADDS_UP_EXACTLY
    is_explained = np.isnan(values) | is_sum | is_mean | (values == sizes)
    fits = is_explained.all(axis=-1) & (is_sum & (values != 0)).any(axis=-1)
    if (fits & (sizes[..., 0] > 1)).any():
        return _Evidence.ADDS_UP
    return _Evidence.REPEATS_ONE_ROW if fits.any() else _Evidence.NONE
