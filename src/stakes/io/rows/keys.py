"""This module is the first pass of a join, which keeps one file's keys as sorted hashes.

They take 16 bytes a row, however long the keys are. A row's place is its index in the file, from 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.backends.table import Array
from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.truth import FALSE, Truth
from stakes.core.words import counted
from stakes.io.cases.layout import ACTUAL
from stakes.io.reading.options import Column
from stakes.io.reading.table import Chunk, as_text, holds_values
from stakes.io.rows.choosing import Readings
from stakes.io.rows.reader import PLACE, RowReader

KEY, BY_POSITION = "key", "position"
# This matches, in Polars and Spark, a whole number that pandas or a spreadsheet saved with decimals.
WHOLE_KEY = r"^([+-]?[0-9]+)[.,]00?$"
# How many unmatched keys an error lists.
KEYS_NAMED = 5


def key_column(on: str, *, of_outcomes: bool = False) -> Column:
    """Return the request to the reader for the column of join keys, in the cases or in the file of outcomes.

    `on` is its name in both, or its two names, as in `case=key`.
    """
    names = [name.strip() for name in on.split("=", 1)]
    return Column(names[-1 if of_outcomes else 0], "id", Arg.ON)


def repeated_key(source: str, key: object, where: str = "") -> StakesError:
    """Return the error for a key that a source has more than once. `where` may name the rows."""
    return StakesError(
        f"{source} has the key {quoted(key)} ({Arg.ON}) more than once{where}. A key must name one case."
    )


def unmatched_keys(source: str, other: str, count: int, first: Sequence[str], only_outcome: str | None) -> StakesError:
    """Return the error for `count` rows of `source` whose keys are not in `other`, listing the `first` few.

    `only_outcome` is the outcome of every row of `other`, if they all have the same.
    """
    advice = f"Add them there, or leave such rows out with {Arg.DROP_MISSING}."
    if only_outcome is not None:
        advice = (
            f"It lists only the outcome {quoted(only_outcome)}, and a case that it lacks is not assumed to have the "
            "other. Add those cases there, each with its outcome."
        )
    return StakesError(
        f"{source} has {counted(count, 'row')} whose key ({Arg.ON}) is not in {other}: {listing(first)}"
        f"{' and others' if count > len(first) else ''}. {advice}"
    )


@dataclass(frozen=True)
class Keys:
    """This indexes some rows by key: their `places` in the file, in the order of their keys' `hashes`.

    `checks` is a second hash, and two keys are the same if both agree.
    """

    places: Array
    hashes: Array
    checks: Array

    @classmethod
    def of(cls, chosen: Array, hashes: Array, checks: Array) -> "Keys":
        """Return an index of a file's rows for looking up join keys: the rows that the mask `chosen` picks, sorted by
        hash.

        `hashes` and `checks` are two different hashes of every row's key.
        """
        places = np.flatnonzero(chosen).astype(np.int32)
        places = places.take(hashes.take(places).argsort())
        return cls(places, hashes.take(places), checks.take(places))

    def found_in(self, other: "Keys") -> Array:
        """Look up these rows' join keys in `other`, and return for each the index in `other`'s file of the row with
        that key.

        A key that `other` lacks gives -1. The result is in the order of `self.places`, which is by hash and not that of
        the file.
        """
        if not len(other.places):
            return np.full(len(self.places), -1, np.int32)
        near = np.searchsorted(other.hashes, self.hashes).clip(max=len(other.places) - 1)
        is_same = (other.hashes.take(near) == self.hashes) & (other.checks.take(near) == self.checks)
        return np.where(is_same, other.places.take(near), np.int32(-1))

    def first_repeated(self) -> list[int]:
        """Return the indices in the file of the first two rows that share a join key, or [] if every key is unique."""
        repeats = np.flatnonzero((self.hashes[1:] == self.hashes[:-1]) & (self.checks[1:] == self.checks[:-1]))
        if not len(repeats):
            return []
        earliest = repeats[np.minimum(self.places[repeats], self.places[repeats + 1]).argmin()]
        return [int(place) for place in np.sort(self.places[self.hashes == self.hashes[earliest]])[:2]]


class Side:
    """A side is one file of a join, scanned for its keys and for the values that the condition reads.

    `out` are the rows that fail the condition whatever the other file holds, and `live` the rest that have a key.
    `fields` are the condition's readings of every row, by place. With `is_padded`, the key 00123 is 123.
    """

    def __init__(
        self,
        reader: RowReader,
        name: str,
        truth: Truth | None,
        *,
        by_position: bool,
        drop_missing: bool,
        is_padded: bool,
    ) -> None:
        """Scan one file of a join, and index its rows by key, keeping apart those that already fail `--where`
        (`truth`).

        Raise if a row that may be used repeats a key, or lacks one without `drop_missing`. With `is_padded`, the key
        00123 is 123.
        """
        self._is_padded = is_padded
        self.reader, self.name, self._truth, self._by_position = reader, name, truth, by_position
        self.readings = Readings(truth, reader) if truth else None
        self.fields = self._scan()
        hashes, checks, has_key, is_live = (self.fields.pop(name) for name in ("hash", "check", "has key", "is live"))
        self.rows = len(hashes)
        self.live, self.out = (Keys.of(has_key & each, hashes, checks) for each in (is_live, ~is_live))
        self._keyless = np.flatnonzero(is_live & ~has_key)
        if len(self._keyless) and not drop_missing:
            raise StakesError(
                f"{name} has no key ({Arg.ON}) in row {self.row_at(self._keyless[0])}. "
                f"Fill it in, or leave such rows out with {Arg.DROP_MISSING}."
            )
        if twice := self.live.first_repeated():
            raise repeated_key(name, self.keys_at(twice)[0], f", in rows {' and '.join(map(self.row_at, twice))}")

    @property
    def keyless_rows(self) -> int:
        """The number of rows that may meet the condition, but have no key."""
        return len(self._keyless)

    def count_unmatched(self, others: Sequence["Side"], drop_missing: bool) -> int:
        """Return how many rows that may meet the condition have no key, or one that none of the `others` has.

        Raise if there are any, unless `drop_missing`.
        """
        is_known = np.any([self.live.found_in(keys) >= 0 for x in others for keys in (x.live, x.out)], axis=0)
        places = np.sort(self.live.places[~is_known])
        if len(places) and not drop_missing:
            where = " or ".join(other.name for other in others)
            first = self.keys_at(places[:KEYS_NAMED].tolist())
            raise unmatched_keys(self.name, where, len(places), first, others[0].reader.only_label(field(ACTUAL)))
        return len(places) + self.keyless_rows

    def keys_at(self, places: Sequence[int]) -> list[str]:
        """Return the join keys of the rows with these indices, in the file's order, for a message. It reads the file
        again.
        """
        return [key for chunk in self._chunks_at(places) for key in self._keys(chunk)]

    def case_at(self, place: int) -> str:
        """Return the words that name the row with the index `place` in a message: "the key 'A7'", or "row 12 of a.csv"
        in a join by position.
        """
        if self._by_position:
            return f"row {self.row_at(place)} of {self.name}"
        return f"the key {quoted(self.keys_at([place])[0])}"

    def row_at(self, place: int) -> str:
        """Return the row number that the user sees in the source, for the data row with the index `place`, from 0.

        This reads the file again.
        """
        return self._chunks_at([int(place)])[0].place(0)

    def _chunks_at(self, places: Sequence[int]) -> list[Chunk]:
        """Read the file again, and return chunks of just the data rows whose indices, from 0, are in `places`."""
        chunks = (chunk.keeping(chunk.cells[PLACE].is_in(places)) for chunk in self.reader.scan())
        return [chunk for chunk in chunks if chunk.cells.height]

    def _scan(self) -> dict[str, Array]:
        """Read the whole file, and return named arrays with an entry for each row: the hashes of its join key, whether
        it has one, whether it may meet `--where`, and the values that the condition reads.

        Raise if the file has no rows, or more than the limit for a join.
        """
        self.reader.give_places()
        pieces, rows = dict[str, list[Array]](), 0
        for chunk in self.reader.scan():
            rows += chunk.cells.height
            if rows > limits.JOINED_ROWS:
                raise StakesError(
                    f"{self.name} has more than {limits.JOINED_ROWS:,} rows, which is the limit with {Arg.OUTCOMES}. "
                    "Join the files first, or use Spark frames."
                )
            for name, values in self._fields(chunk).items():
                pieces.setdefault(name, []).append(values)
        if not rows:
            raise StakesError(f"{self.name} has no rows under its header.")
        return {name: np.concatenate(pieces.pop(name)) for name in list(pieces)}

    def _fields(self, chunk: Chunk) -> dict[str, Array]:
        """Return named arrays with an entry for each row of the chunk: two hashes of its join key, whether it has one,
        whether it may meet `--where`, and the values that the condition reads.
        """
        keys, size = self._keys(chunk), chunk.cells.height
        fields = {
            "hash": keys.hash(1).to_numpy(writable=True),
            "check": keys.hash(2).to_numpy().astype(np.uint32),
            "has key": keys.is_not_null().to_numpy(),
            "is live": np.ones(size, bool),
        }
        if self._truth and self.readings:
            readings = self.readings.of(chunk)
            fields |= {name: readings[name] for name in self.readings.fields}
            fields["is live"] = Evaluator(readings, size).array(self._truth.term) != FALSE
        return fields

    def _keys(self, chunk: Chunk) -> pl.Series:
        """Return each row's join key as trimmed text, with 7.0 as 7 and null for an empty one.

        In a join by position, the key is the row's index in the file.
        """
        if self._by_position:
            return chunk.cells[PLACE]
        cells = chunk.cells[str(self.reader.positions[KEY])]
        if not holds_values(cells):
            raise StakesError(f"{self.name}: the column of {Arg.ON} holds {cells.dtype} values, not keys.")
        text = as_text(cells.fill_nan(None) if cells.dtype.is_float() else cells).str.strip_chars()
        if text.str.contains("[.,]0").any():
            text = text.str.replace(WHOLE_KEY, "${1}")
        if self._is_padded:
            from stakes.io.reading.formats.sheet_values import without_padding

            text = without_padding(text)
        return text.replace("", None)
