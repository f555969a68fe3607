"""This module deals rows into folds, and into blocks of one outcome and one fold for the store."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from stakes.backends.numpy.evaluator import field
from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.labels import name_key
from stakes.io.cases.layout import ACTUAL, CLUSTER, FOLDS, PART, Layout

BATCH_ROWS = 1 << 20
# Up to this many cases, the folds do not depend on the order of the rows.
SORTED_CASES = 250_000
# In a large source, an outcome with at most this many rows in a batch gets a shuffle of its own.
_SHUFFLED_ROWS = 1 << 14
# With more outcomes than this, blocks of one each would be too small to be quick.
_SEPARATE_OUTCOMES = 4

# Columns by name. Each is an array, or a single value that holds for every row.
Fields = dict[str, Any]


def deal(size: int, seed: int) -> Array:
    """Return a cross-validation fold, from 0, for each of `size` items: shuffled, and with folds as even as can be."""
    return np.random.default_rng([seed, size]).permutation(size) % FOLDS


def ranks(labels: Sequence[str]) -> Array:
    """Return each label's rank, from 0, in alphabetical order whatever the case: ["b", "c", "A"] gives [1, 2, 0]."""
    order = sorted(range(len(labels)), key=lambda code: (name_key(labels[code]), labels[code]))
    return np.argsort(order)


def _take(fields: Fields, rows: Array) -> Fields:
    """Return the named columns in `fields` with only the rows at these indices. A scalar column stays as it is."""
    return {name: values.take(rows) if np.ndim(values) else values for name, values in fields.items()}


def _by_code(fields: Fields, name: str, rows: Array | None = None) -> Iterator[tuple[int, Array]]:
    """Group rows by the integer codes in the column `fields[name]`, and yield each code with its rows' indices.

    Only the indices in `rows` are grouped, if it is given.
    """
    codes = fields[name] if rows is None else fields[name].take(rows)
    for code in range(int(codes.max()) + 1):
        matching = np.flatnonzero(codes == code)
        if len(matching):
            yield code, matching if rows is None else rows.take(matching)


class Dealer:
    """A dealer splits batches, in order, into blocks whose rows share a part and, with few outcomes, an outcome."""

    def __init__(self, layout: Layout, labels: Mapping[str, Sequence[str]]) -> None:
        """Prepare to assign the cases of `layout` to folds. `labels` has each coded column's labels, by its name."""
        self.layout, self.labels = layout, labels
        self.frequency = None if layout.frequency is None else field(terms.column(layout.frequency))
        self.random = np.random.default_rng(layout.seed)
        self.dealt: dict[int, int] = {}

    def blocks(self, fields: Fields, *, whole: bool) -> Iterator[tuple[Fields, int]]:
        """Split a batch's columns into blocks for the store, and yield each block's columns with its number of rows.

        The rows of a block share a fold or a side of the split and, if there are few outcomes, an outcome. Folds are
        assigned here. `whole` says that the batch holds all the rows there are.
        """
        if self.layout.cross_validate:
            small = whole and len(fields[field(ACTUAL)]) <= SORTED_CASES
            fields = self._with_folds(self._sorted(fields) if small else fields, small)
        values = {name: x for name, x in fields.items() if name not in (field(ACTUAL), field(PART))}
        outcomes, blocks = fields[field(ACTUAL)], defaultdict(list)
        apart = outcomes.max() < _SEPARATE_OUTCOMES
        for outcome, rows in _by_code(fields, field(ACTUAL)):
            for part, chosen in self._rows_by_part(fields, outcome, rows, whole):
                blocks[outcome if apart else 0, part].append(chosen)
        for (outcome, part), pieces in blocks.items():
            if len(chosen := pieces[0] if apart else np.concatenate(pieces)):
                actual = outcome if apart else outcomes.take(chosen)
                yield {**_take(values, chosen), field(ACTUAL): actual, field(PART): part}, len(chosen)

    def _sorted(self, fields: Fields) -> Fields:
        """Return the rows sorted by their values, so that the folds do not depend on the order of the source."""
        numbers = [fields[field(terms.column(name))] for name in self.layout.numbers]
        names = [name for name in self.layout.coded() if name != "actual"]
        codes = [ranks(self.labels[name]).take(fields[field(terms.code(name))]) for name in names]
        readings = [fields[field(reading.term)] for reading in self.layout.readings]
        return _take(fields, np.lexsort([*numbers, *codes, fields[field(ACTUAL)], *readings][::-1]))

    def _with_folds(self, fields: Fields, small: bool) -> Fields:
        """Return the fields with folds assigned where clusters or frequencies call for it, and otherwise unchanged.

        Clusters stay together, and a row that stands for several cases is shared out like those cases. If the whole
        source is `small`, such a row is repeated instead, to be dealt later.
        """
        if self.layout.cluster is not None:
            clusters = fields[field(CLUSTER)]
            folds = self._stratified_clusters(fields) if small else self._pattern
            return {**fields, field(PART): folds.take(clusters, mode="wrap")}
        if self.frequency is None:
            return fields
        counts = fields[self.frequency].astype(np.int64)
        if small and counts.sum() <= SORTED_CASES:
            return {**_take(fields, np.repeat(np.arange(len(counts)), counts)), self.frequency: 1.0}
        shares = self.random.multinomial(counts, [1 / FOLDS] * FOLDS)
        rows, folds = np.nonzero(shares)
        return {**_take(fields, rows), self.frequency: shares[rows, folds].astype(float), field(PART): folds}

    def _stratified_clusters(self, fields: Fields) -> Array:
        """Return the cross-validation fold of each cluster, indexed by its code.

        The clusters are shuffled, and those that hold the rarest outcome are dealt first, to spread them evenly.
        """
        labels, outcomes = self.labels["cluster"], fields[field(ACTUAL)]
        sizes = np.bincount(outcomes)
        rare = np.zeros(len(labels), bool)
        rare[fields[field(CLUSTER)][sizes.take(outcomes) == sizes[sizes > 0].min()]] = True
        shuffled = self.random.permutation(len(labels)).take(ranks(labels))
        return np.argsort(np.lexsort([shuffled, ~rare])) % FOLDS

    def _rows_by_part(self, fields: Fields, outcome: int, rows: Array, whole: bool) -> Iterator[tuple[int, Array]]:
        """Yield each fold, or side of the split, with the indices of those of `rows` that belong to it.

        Rows that have neither yet are dealt into folds at random. `rows` are the indices of one outcome's rows, and
        `whole` says that the batch is the whole source.
        """
        part = fields.get(field(PART))
        if part is not None:
            yield from _by_code(fields, field(PART), rows) if np.ndim(part) else [(part, rows)]
            return
        # Each batch starts where the last one stopped, so that a rare outcome is spread evenly too.
        turn = self.dealt.get(outcome, 0)
        self.dealt[outcome] = turn + len(rows)
        if len(rows) <= (SORTED_CASES if whole else _SHUFFLED_ROWS):
            folds = deal(len(rows), self.layout.seed)
            places = [np.flatnonzero(folds == fold) for fold in range(FOLDS)]
        else:
            places = [in_fold[: np.searchsorted(in_fold, len(rows))] for in_fold in self._pattern_places]
        for fold, in_fold in enumerate(places):
            yield (fold + turn) % FOLDS, rows.take(in_fold)

    @cached_property
    def _pattern(self) -> Array:
        """A long shuffled array of fold numbers, which every large batch reuses to assign its rows to folds.

        It is shuffled in stretches that each hold every fold equally often.
        """
        runs = np.tile(np.arange(FOLDS * 1024, dtype=np.intp) % FOLDS, (BATCH_ROWS // (FOLDS * 1024) + 1, 1))
        return np.random.default_rng(self.layout.seed).permuted(runs, axis=1).ravel()

    @cached_property
    def _pattern_places(self) -> list[Array]:
        """For each fold, the indices at which it occurs in `_pattern`, the shuffled fold numbers for large batches."""
        return [np.flatnonzero(self._pattern == fold) for fold in range(FOLDS)]
