"""This module tells rows of totals from cases with such a name, like a total loss, by whether their figures add up."""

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

# The kind of a column that says how many cases each row stands for.
SIZE = "size"
# Once this many rows with a name have proved to be cases, no more rows of that name are tested.
_MOST_TRIES = 1000
# How many earlier totals may stand between a total and the first row that it covers.
_MOST_NESTED = 1000
# How many different labels of a column are remembered.
_MOST_LABELS = 100
# The relative errors within which a figure counts as a rounded sum, a rounded mean or an exact sum.
_ROUNDED_SUM, _ROUNDED_MEAN, _EXACT_SUM = 1e-3, 2e-2, 1e-5
# An exact sum with this many significant digits is no coincidence.
_TELLING_DIGITS = 5


class _Evidence(Enum):
    """The evidence says how strongly a row's figures suggest that it sums other rows, from weakest to strongest."""

    NONE = auto()
    REPEATS_ONE_ROW = auto()
    ADDS_UP = auto()
    ADDS_UP_EXACTLY = auto()


@dataclass
class _Suspect:
    """A suspect is a row that is named like totals, but may be a case.

    `cells` are its wanted cells by position. `values` has a row for each decimal mark, with NaN where there is no
    number. One that `has_other_text` may be a subtotal beside its group's name, but has the very shape of a case.
    """

    row: int
    cells: Mapping[int, str]
    values: Floats
    evidence: _Evidence
    has_other_text: bool


@dataclass
class _RowsOfName:
    """This holds the suspect rows that share one name, and counts those that look like ordinary `cases`."""

    suspects: list[_Suspect] = field(default_factory=list)
    cases: int = 0


def total_names(cells: pl.DataFrame) -> pl.Series:
    """Return for each row the cell that labels it like totals, such as "North Total", or null if it has none.

    That is the row's first filled cell, or one in the first few columns, after the names of its groups.
    """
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


def is_surely_total(name: str, row: Sequence[str | None]) -> bool:
    """Return whether a row labelled `name` holds totals whatever its figures are.

    It does if the label is one such as "Grand total" or "Subtotal", and the row has no other text.
    """
    return bool(re.match(titles_and_totals.SURELY_TOTALS, name)) and not _has_other_text(name, row)


def _has_other_text(name: str, row: Sequence[str | None]) -> bool:
    """Return whether the row has any text that is no figure, besides its label `name`, such as "Total"."""
    return titles_and_totals.filled(row)[0] != name or not titles_and_totals.has_only_figures(row)


def find_totals(table: InputTable, kinds: Mapping[int, str]) -> list[int]:
    """Return the row numbers of the totals whose label, such as "Total", could also be a case's.

    They are told mainly by whether their figures add up. `kinds` maps each wanted column's position to "number",
    "label" and so on. The whole table is gone through, so that the answer does not depend on where its chunks end.
    """
    search = _TotalsSearch(table, kinds)
    for chunk in table.chunks([table.own_positions[0]]):
        assert chunk.whole is not None
        search.add(chunk.whole(), chunk.row_numbers[0] if len(chunk.row_numbers) else 0)
    return sorted(row for name in search.names for row in search.totals_named(name))


class _TotalsSearch:
    """This search keeps running sums of a table's columns, and tests each row that is named like totals
    against them.
    """

    def __init__(self, table: InputTable, kinds: Mapping[int, str]) -> None:
        """Start a search of the table for rows of totals, with each column's running sum at zero.

        `kinds` maps each wanted column's position to "number", "label" and so on.
        """
        self.names: dict[str, _RowsOfName] = {}
        self._positions, self._marks, self._kinds = table.own_positions, table.usual_mark or ".,", kinds
        self._labels: dict[int, set[str]] = {at: set() for at, kind in kinds.items() if kind == "label"}
        # The sum and the count of the numbers in the cases so far, by decimal mark and column.
        self._running: Floats = np.zeros((2, len(self._marks), len(self._positions)))
        # The running sums at each earlier total, where a group may have started.
        self._starts = deque([self._running], _MOST_NESTED)
        self._highest: Floats = np.full(self._running.shape[1:], np.nan)
        self._first_row = self._last_row = 0
        self._found: Counter[_Evidence] = Counter()

    def add(self, whole: pl.DataFrame, first_row: int) -> None:
        """Take in the next chunk: add its cases to the running sums, and test its rows that are named like totals.

        `whole` has all its columns, and `first_row` is the number of its first row.
        """
        cells = whole.select(map(str, self._positions))
        lead, names = first_filled(cells), total_names(cells)
        is_settled = names.str.to_lowercase().is_in([name for name in self.names if self._is_name_of_cases(name)])
        named = (names.is_not_null() & ~is_settled).arg_true().to_list()
        others = pl.repeat(True, cells.height, eager=True).scatter(named, False)
        for position, labels in self._labels.items():
            if len(labels) < _MOST_LABELS:
                distinct = whole[str(position)].filter(others).drop_nulls().unique(maintain_order=True)
                labels.update(map(label_key, distinct.head(_MOST_LABELS)))
        numbers = np.array([[_numbers_or_nan(column, mark) for column in cells] for mark in self._marks])
        if len(rows := np.flatnonzero(lead.is_not_null().to_numpy() & ~np.isnan(numbers).all(axis=(0, 1)))):
            self._first_row, self._last_row = self._first_row or first_row + int(rows[0]), first_row + int(rows[-1])
        highest = np.fmax.reduce(numbers, axis=-1, initial=np.nan, where=others.to_numpy())
        self._highest = np.fmax(self._highest, highest)
        start = 0
        for index in named:
            if self._is_name_of_cases(names[index]):
                continue
            self._add_to_sums(numbers[..., start:index])
            needed = {position: (whole[index, str(position)] or "").strip() for position in self._kinds}
            is_case = self._test_row(
                names[index], first_row + index, cells.row(index), needed, numbers[..., index].copy()
            )
            start = index if is_case else index + 1
        self._add_to_sums(numbers[..., start:])

    def _is_name_of_cases(self, lead: str) -> bool:
        """Return whether so many rows labelled `lead`, such as "total loss", have proved to be ordinary cases that no
        more need testing as totals.
        """
        return lead.lower() in self.names and self.names[lead.lower()].cases >= _MOST_TRIES

    def _add_to_sums(self, numbers: Floats) -> None:
        """Add some rows to each column's running sum and count, skipping NaN.

        `numbers` has the shape (decimal marks, columns, rows), since the cells are parsed under each possible mark.
        """
        self._running = self._running + np.array([np.nansum(numbers, axis=-1), (~np.isnan(numbers)).sum(axis=-1)])

    def _test_row(
        self, lead: str, row: int, cells: Sequence[str | None], needed: Mapping[int, str], values: Floats
    ) -> bool:
        """Test whether a row labelled like totals (`lead`) sums earlier rows, and record the evidence.

        Return True if it seems an ordinary case, which belongs in the running sums. `needed` are its cells in the
        wanted columns, by position, and `values` its numbers by decimal mark and column.
        """
        evidence = self._evidence(values, self._running - np.array([np.zeros_like(self._running), *self._starts]))
        is_total = is_surely_total(lead, cells)
        self._found[evidence] += 1
        if not is_total:
            name = self.names.setdefault(lead.lower(), _RowsOfName())
            name.suspects.append(_Suspect(row, needed, values, evidence, _has_other_text(lead, cells)))
            name.cases += evidence is _Evidence.NONE and all(needed.values())
        is_case = evidence is _Evidence.NONE and not is_total
        if not is_case:
            self._starts.append(self._running)
        return is_case

    def _evidence(self, values: Floats, groups: Floats) -> _Evidence:
        """Return how strongly a row's values look like the totals of one of some groups of rows.

        The totals of a summary table have weighted means and running shares, so its numbers of cases alone can tell.
        """
        for at, position in enumerate(self._positions):
            sums, counts = groups[:, 0, :, at], groups[:, 1, :, at]
            if self._kinds.get(position) == SIZE and ((sums == values[:, at]) & (counts > 1)).any():
                return _Evidence.ADDS_UP_EXACTLY
        return _evidence(values, groups)

    def totals_named(self, name: str) -> list[int]:
        """Return the row numbers of those rows labelled `name`, such as "total", that are judged to be totals and not
        cases.

        Call it once every chunk is added.
        """
        suspects = self.names[name].suspects
        first = suspects[0]
        if first.row == self._first_row:
            own = np.array([np.nan_to_num(first.values), ~np.isnan(first.values)])
            first.evidence = self._evidence(first.values, (self._running - own)[None])
        telling = {_Evidence.ADDS_UP, _Evidence.ADDS_UP_EXACTLY}
        if any(self._found[evidence] for evidence in telling):
            telling.add(_Evidence.REPEATS_ONE_ROW)
        adding_up = [each.row for each in suspects if each.evidence in telling]
        if re.match(titles_and_totals.SURELY_TOTALS, name):
            # Such subtotals may stand above their groups, or all together, where no sum can be followed.
            too_large = {each.row for each in suspects if (each.values > self._highest).any()}
            if not self._is_name_of_cases(name) and 2 * len(too_large.union(adding_up)) >= len(suspects):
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
        """Return whether a row labelled like totals cannot be an ordinary case, because it is blank in a wanted column,
        or has a label there that no case has.

        `namesakes` are all the rows that are labelled `name` as it is.
        """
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


def _numbers_or_nan(text: pl.Series, mark: str) -> Floats:
    """Return a column of text as floats under this decimal mark, with NaN for any cell that is no finite number."""
    values = text.cast(pl.Float64, strict=False)
    if mark == "," or values.count() < text.count():
        text = text.str.strip_chars()
        values = parsed(text.set(~text.str.contains(notation.NUMBER[mark]).fill_null(False), None), mark)
    numbers = values.to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _evidence(values: Floats, groups: Floats) -> _Evidence:
    """Return how strongly a row's `values` look like the sums, means or counts of some group of rows.

    `groups` has the shape (groups, 2, decimal marks, columns), and holds each group's sums and then its counts.
    """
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
