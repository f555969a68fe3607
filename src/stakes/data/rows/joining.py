"""`--outcomes`: columns from a second file, matched to the cases by a key or by position.

A first pass over each file keeps the keys, and what a condition reads, and decides which rows pair up. A second
converts only those rows: the outcomes into memory, and the cases as a stream.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from stakes.core import limits
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.words import counted
from stakes.data.reading.batches import Batch
from stakes.data.reading.headers import holds
from stakes.data.reading.options import Column
from stakes.data.reading.table import Chunk, as_text
from stakes.data.rows.cells import holds_values
from stakes.data.rows.choosing import Readings, left_out_note, require_decided
from stakes.data.rows.reader import PLACE, RowReader
from stakes.data.rows.truth import FALSE, TRUE, Truth
from stakes.data.table import Array
from stakes.data.vector import Evaluator

T = TypeVar("T")
KEY, BY_POSITION = "key", "position"
# For Polars and Spark: a whole number that pandas or a spreadsheet saved with decimals.
WHOLE_KEY = r"^([+-]?[0-9]+)[.,]00?$"
_KEYS_NAMED = 5
_PARTNER = f"{PLACE}_right"


def key_column(on: str) -> Column:
    return Column(on, "id", "--on")


def repeated_key(source: str, key: object, where: str = "") -> StakesError:
    return StakesError(f"{source} has the key {quoted(key)} (--on) more than once{where}. A key must name one case.")


def unmatched_keys(source: str, other: str, count: int, keys: Sequence[str]) -> StakesError:
    return StakesError(
        f"{source} has {counted(count, 'row')} whose key (--on) is not in {other}: {listing(keys[:_KEYS_NAMED])}"
        f"{' and others' * (count > _KEYS_NAMED)}. Add them there, or leave such rows out with --drop-missing."
    )


class _Side:
    """One file's keys. `rows` has `key`, its PLACE, the condition's readings, and whether the row is `live`.

    A row is not live if it fails the condition whatever the other file holds.
    """

    def __init__(self, reader: RowReader, name: str, truth: Truth | None, by_position: bool) -> None:
        self.reader, self.name, self._truth = reader, name, truth
        self.readings = Readings(truth, reader) if truth else None
        reader.give_places()
        pieces, count = [], 0
        for chunk in reader.scan():
            pieces.append(self._piece(chunk, by_position))
            count += chunk.cells.height
            if count > limits.JOINED_ROWS:
                raise StakesError(
                    f"{name} has more than {limits.JOINED_ROWS:,} rows, which is the limit with --outcomes. "
                    "Join the files first, or use Spark frames."
                )
        if not count:
            raise StakesError(f"{name} has no rows under its header.")
        self.rows = pl.concat(pieces)

    def _piece(self, chunk: Chunk, by_position: bool) -> pl.DataFrame:
        size = chunk.cells.height
        places = chunk.cells[PLACE]
        columns = {KEY: places if by_position else self._keys(chunk), PLACE: places, "live": np.ones(size, bool)}
        if self._truth and self.readings:
            fields = self.readings.of(chunk)
            columns |= {name: fields[name] for name in self.readings.fields}
            columns["live"] = Evaluator(fields, size).array(self._truth.term) != FALSE
        return pl.DataFrame(columns)

    def _keys(self, chunk: Chunk) -> pl.Series:
        cells = chunk.cells[str(self.reader.positions[KEY])]
        if not holds_values(cells):
            raise StakesError(f"{self.name}: the column of --on holds {cells.dtype} values, not keys.")
        text = as_text(cells.fill_nan(None) if cells.dtype.is_float() else cells).str.strip_chars()
        return text.str.replace(WHOLE_KEY, "${1}").replace("", None)

    def require_keys(self, drop_missing: bool) -> None:
        live = self.rows.select(KEY, PLACE, "live").filter("live")
        if live[KEY].has_nulls() and not drop_missing:
            row = self.reader.row_at(live.filter(live[KEY].is_null())[PLACE][0])
            raise StakesError(
                f"{self.name} has no key (--on) in row {row}. Fill it in, or leave such rows out with --drop-missing."
            )
        if (key := _first_repeated(live[KEY])) is not None:
            first, second = map(self.reader.row_at, live.filter(live[KEY] == key)[PLACE].head(2))
            raise repeated_key(self.name, key, f", in rows {first} and {second}")

    def strangers(self, others: Sequence["_Side"], drop_missing: bool) -> int:
        """The number of live rows whose key is in none of the others."""
        keys = self.rows.select(KEY, "live").filter("live")
        for other in others:
            keys = keys.join(other.rows.select(KEY), on=KEY, how="anti", maintain_order="left")
        if len(keys) and not drop_missing:
            where = " or ".join(other.name for other in others)
            raise unmatched_keys(self.name, where, len(keys), keys[KEY].head(_KEYS_NAMED).to_list())
        return len(keys)


def _first_repeated(keys: pl.Series) -> object:
    keys = keys.drop_nulls()
    return None if keys.n_unique() == len(keys) else keys.filter(keys.is_duplicated())[0]


class Join:
    """Pairs the rows of one or two readers of cases with those of `outcomes`. `parts` then read the pairs."""

    def __init__(
        self, cases: Sequence[RowReader], outcomes: RowReader, on: str, truth: Truth | None, drop_missing: bool
    ) -> None:
        by_position = on == BY_POSITION
        if by_position and all(holds(each.headers, key_column(on)) for each in (*cases, outcomes)):
            raise StakesError("--on position joins row by row, but both files have a column of that name. Rename it.")
        known = _Side(outcomes, f"{outcomes.name} (--outcomes)", truth, by_position)
        sides = [_Side(reader, reader.name, truth, by_position) for reader in cases]
        if by_position and len(sides[0].rows) != len(known.rows):
            raise StakesError(
                f"--on position needs as many rows in both files, but {sides[0].name} has {len(sides[0].rows):,} "
                f"and {known.name} has {len(known.rows):,}."
            )
        for side in (known, *sides):
            side.require_keys(drop_missing)
        if len(sides) > 1:
            both = pl.concat([side.rows[KEY].filter(side.rows["live"]) for side in sides])
            if (key := _first_repeated(both)) is not None:
                raise repeated_key(f"{sides[0].name}, with --test,", key)
        self.parts = [Joined(side, known, truth, drop_missing) for side in sides]
        self.outcomes, self.rows = outcomes, len(known.rows)
        self.dropped = known.strangers(sides, drop_missing)


class Joined:
    """Reads as a `Reader` of the cases would, if they held the other file's columns too."""

    def __init__(self, side: _Side, known: _Side, truth: Truth | None, drop_missing: bool) -> None:
        self._cases, self._outcomes, self.name = side.reader, known.reader, side.name
        self.labels: Mapping[str, list[str]] = {**self._cases.labels, **self._outcomes.labels}
        self._unpaired = side.strangers([known], drop_missing)
        pairs = side.rows.filter("live").join(known.rows.filter("live"), on=KEY, maintain_order="left")
        self._notes = []
        if truth and side.readings and known.readings:
            pairs = self._meeting(truth, pairs, side.readings, known.name, drop_missing)
            self._notes = [left_out_note(self.name, len(side.rows) - len(pairs) - self._unpaired, len(side.rows))]
            for readings in (side.readings, known.readings):
                self._cases.excuse(**readings.reads_text)
        if pairs.is_empty():
            cause = "that meets --where has" if truth else "has"
            raise StakesError(f"No row of {self.name} {cause} a key (--on) that is in {known.name}.")
        self._rows, self._partners = pairs[PLACE].to_numpy(), pairs[_PARTNER].to_numpy()
        self.dropped = 0

    def _meeting(self, truth: Truth, pairs: pl.DataFrame, own: Readings, other: str, drop: bool) -> pl.DataFrame:
        def locate(index: int, column: str) -> str:
            if column in own.cells:
                return f"{self.name}, row {self._cases.row_at(pairs[PLACE][index])}"
            return f"{other}, row {self._outcomes.row_at(pairs[_PARTNER][index])}"

        block = Evaluator({x.name: x.to_numpy() for x in pairs.select(pl.selectors.float())}, len(pairs))
        require_decided(truth, block, drop, locate)
        self._unpaired += int(block.array(truth.undecided).sum())
        return pairs.filter(pl.Series(block.array(truth.term) == TRUE))

    @property
    def progress(self) -> float:
        return self._cases.progress

    @property
    def notes(self) -> list[str]:
        return [*self._cases.notes, *self._notes]

    def add_lookalikes(self, outcomes: Sequence[str]) -> dict[str, str]:
        return self._cases.add_lookalikes(outcomes) | self._outcomes.add_lookalikes(outcomes)

    def run(self, consume: Callable[[Iterator[Batch]], T]) -> T:
        self._outcomes.excuse(decimal=True, date_order=True)
        self._outcomes.choose(_only(self._partners))
        batches = self._outcomes.run(list)
        self._cases.excuse(**self._outcomes.reads_text)
        columns = {key: np.concatenate([batch.columns[key] for batch in batches]) for key in batches[0].columns}
        del batches
        # By the place of a case, the index of its partner in `columns`; -1 if that was dropped for a missing value.
        indexes = _indexes(columns.pop(PLACE), self._partners.max()).take(self._partners)
        partners = np.full(self._rows[-1] + 1, -1, np.int32)
        partners[self._rows] = indexes
        self._cases.choose(_only(self._rows[indexes >= 0]))

        def joined(batch: Batch) -> Batch:
            chosen = partners.take(batch.columns.pop(PLACE))
            return replace(batch, columns=batch.columns | {key: x.take(chosen) for key, x in columns.items()})

        result = self._cases.run(lambda batches: consume(map(joined, batches)))
        self.dropped = self._unpaired + self._outcomes.dropped + self._cases.dropped
        for reader in (self._cases, self._outcomes):
            reader.require_unchanged()
        return result


def _indexes(places: Array, last: int) -> Array:
    """For each place up to `last`, its index in `places`, or -1."""
    indexes = np.full(last + 1, -1, np.int32)
    indexes[places] = np.arange(len(places))
    return indexes


def _only(places: Array) -> Callable[[Iterator[Chunk]], Iterator[Chunk]]:
    is_chosen = _indexes(places, places.max() + 1) >= 0
    return lambda chunks: (x.keeping(pl.Series(is_chosen.take(x.cells[PLACE].to_numpy(), mode="clip"))) for x in chunks)
