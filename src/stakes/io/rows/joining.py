"""This module carries out `--outcomes`: it matches a second file's columns to the cases, by a key or by position.

A first pass over each file keeps the keys, and what a condition reads, and decides which rows pair up. A second
converts only those rows: the outcomes into memory, and the cases as a stream.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from stakes.backends.numpy.evaluator import Evaluator
from stakes.backends.table import Array
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError
from stakes.core.truth import TRUE, Truth
from stakes.io.cases.layout import NO_SCORE
from stakes.io.cases.predicted import Lookalike
from stakes.io.reading.batches import Batch
from stakes.io.reading.headers import holds
from stakes.io.reading.options import Column
from stakes.io.reading.values.codes import LabelsWithGaps
from stakes.io.rows.agreement import require_agreement
from stakes.io.rows.choosing import consulted_columns, left_out_note, require_decided
from stakes.io.rows.keys import BY_POSITION, KEY, Side, key_column, repeated_key
from stakes.io.rows.reader import PLACE, RowReader, only_rows
from stakes.io.rows.unscored import NumbersWithGaps

T = TypeVar("T")
_PAIRS_AT_ONCE = 1 << 18


class Join:
    """A join pairs the rows of one or two readers of cases with those of `outcomes`. Its `parts` then read the pairs.

    `rows` counts the rows of the outcomes, and `dropped` those of them that have no key or no case.
    """

    def __init__(
        self,
        cases: Sequence[RowReader],
        outcomes: RowReader,
        wanted: Sequence[Column],
        on: str,
        truth: Truth | None,
        drop_missing: bool,
        may_be_absent: bool,
    ) -> None:
        """Pair the rows of each reader of `cases` with those of `outcomes`, by the key column `on` or by position.

        `truth` is the `--where` condition. Raise on a repeated key, on a needed column that differs between the files,
        and unless `drop_missing` on a missing or unmatched key. If a case's row of outcomes `may_be_absent`, such a
        case is kept, with gaps.
        """
        by_position = on == BY_POSITION
        if by_position and all(holds(each.headers, key_column(on)) for each in (*cases, outcomes)):
            raise StakesError(
                f"{Arg.ON.given('position')} joins row by row, but both files have a column of that name. To join "
                f"on that column, give {Arg.ON.given('position=position')}."
            )
        # A sheet that shows 123 as 00123 may have been exported either way, and `apply` writes it as it is shown.
        is_padded = not by_position and any(x.table.shows_zeros(x.positions[KEY]) for x in (*cases, outcomes))
        side_of = partial(Side, truth=truth, by_position=by_position, drop_missing=drop_missing, is_padded=is_padded)
        known = side_of(outcomes, f"{outcomes.name} ({Arg.OUTCOMES})")
        sides = [side_of(x, x.name) for x in cases]
        if by_position and sides[0].rows != known.rows:
            raise StakesError(
                f"{Arg.ON.given('position')} needs as many rows in both files, but {sides[0].name} has "
                f"{sides[0].rows:,} and {known.name} has {known.rows:,}."
            )
        if len(sides) > 1 and (shared := int(sides[1].live.found_in(sides[0].live).max(initial=-1))) >= 0:
            raise repeated_key(f"{sides[0].name}, with {Arg.TEST},", sides[0].keys_at([shared])[0])
        deciding = list(consulted_columns(truth).values())
        for side in sides:
            require_agreement(side, known, [*deciding, *wanted], deciding)
        self.parts = [Joined(side, known, truth, drop_missing, may_be_absent) for side in sides]
        self.outcomes, self.rows = outcomes, known.rows
        self.dropped = known.count_unmatched(sides, drop_missing)


class Joined:
    """This reads as a `Reader` of the cases would, if they held the other file's columns too."""

    def __init__(self, side: Side, known: Side, truth: Truth | None, drop_missing: bool, may_be_absent: bool) -> None:
        """Pair each row of the cases (`side`) with the row of the outcomes (`known`) that has its key.

        Only the pairs that meet the `--where` condition, `truth`, are kept. Raise if none is left. With
        `may_be_absent`, a case that has no such row is paired with one of gaps, which follows the last.
        """
        self._cases, self._outcomes, self.name = side.reader, known.reader, side.name
        self.labels: Mapping[str, list[str]] = {**self._cases.labels, **self._outcomes.labels}
        self._unpaired = side.keyless_rows if may_be_absent else side.count_unmatched([known], drop_missing)
        self._row_of_gaps = known.rows
        self.dropped = 0
        # For each row of the cases, the place of its row of outcomes, or -1 if the case is not used.
        self._partners = np.full(side.rows, -1, np.int32)
        found = side.live.found_in(known.live)
        self._partners[side.live.places] = np.where(found < 0, self._row_of_gaps, found) if may_be_absent else found
        self.where_notes: list[str] = []
        if truth and side.readings and known.readings:
            paired = np.flatnonzero(self._partners >= 0)
            for start in range(0, len(paired), _PAIRS_AT_ONCE):
                self._unpair_failing(truth, paired[start : start + _PAIRS_AT_ONCE], side, known, drop_missing)
            self.where_notes = [left_out_note(self.name, int((self._partners < 0).sum()) - self._unpaired, side.rows)]
            for readings in (side.readings, known.readings):
                self._cases.excuse(**readings.reads_text)
        if not ((self._partners >= 0) & (self._partners != self._row_of_gaps)).any():
            cause = f"that meets {Arg.WHERE} has" if truth else "has"
            raise StakesError(f"No row of {self.name} {cause} a key ({Arg.ON}) that is in {known.name}.")

    def _unpair_failing(self, truth: Truth, places: Array, side: Side, known: Side, drop_missing: bool) -> None:
        """Evaluate `--where` (`truth`) on the joined rows whose indices in the cases' file are `places`, and take those
        that do not meet it out of the join.

        `side` is the file of cases, and `known` that of outcomes.
        """
        rows = {side: places, known: self._partners.take(places)}

        def locate(index: int, column: str) -> str:
            """Return the file and row that hold a pair's cell in this column, for an error."""
            owner = side if side.readings and column in side.readings.cells else known
            return f"{owner.name}, row {owner.row_at(rows[owner][index])}"

        block = Evaluator({name: x.take(rows[each]) for each in rows for name, x in each.fields.items()}, len(places))
        require_decided(truth, block, drop_missing, locate)
        self._unpaired += int(block.array(truth.undecided).sum())
        self._partners[places[block.array(truth.term) != TRUE]] = -1

    @property
    def progress(self) -> float:
        """The share of the cases' file that has been read."""
        return self._cases.progress

    @property
    def notes(self) -> list[str]:
        """The notes from reading the cases, and on how many rows `--where` left out."""
        return [*self._cases.notes, *self.where_notes]

    def add_lookalikes(self, lookalikes: dict[str, Lookalike]) -> dict[str, str]:
        """Have later runs also read each column of either file that has one or two labels, and so may be a predicted
        class.

        Add those columns to `lookalikes`, and return their names by their keys in a batch.
        """
        return self._cases.add_lookalikes(lookalikes) | self._outcomes.add_lookalikes(lookalikes)

    def run(self, consume: Callable[[Iterator[Batch]], T]) -> T:
        """Read the needed outcomes into memory, and return what `consume` makes of the batches of cases
        joined to them.
        """
        self._outcomes.excuse(decimal=True, date_order=True)
        # With a spare entry at the end, which is false, for a partner of -1 and for any later place.
        is_wanted = np.zeros(self._partners.max() + 2, bool)
        is_wanted[self._partners[self._partners >= 0]] = True
        self._outcomes.choose(only_rows(is_wanted))
        columns, is_complete = self._outcomes.run(partial(_gather_by_place, len(is_wanted)))
        if self._partners.max() == self._row_of_gaps:
            is_complete[self._row_of_gaps] = True
            for key, values in columns.items():
                column = self._outcomes.columns[key]
                values[self._row_of_gaps] = (
                    column.gap if isinstance(column, LabelsWithGaps | NumbersWithGaps) else NO_SCORE
                )
        self._cases.excuse(**self._outcomes.reads_text)
        self._cases.choose(only_rows(is_complete.take(self._partners)))

        def joined(batch: Batch) -> Batch:
            """Return a batch of cases with the columns of their rows of outcomes added."""
            partners = self._partners.take(batch.columns.pop(PLACE))
            return replace(batch, columns=batch.columns | {key: x.take(partners) for key, x in columns.items()})

        result = self._cases.run(lambda batches: consume(map(joined, batches)))
        self.dropped = self._unpaired + self._outcomes.dropped + self._cases.dropped
        return result


def _gather_by_place(size: int, batches: Iterator[Batch]) -> tuple[dict[str, Array], Array]:
    """Scatter the batches' columns into arrays of length `size`, each row at its index in the file (the column PLACE).

    Return those arrays by key, and a mask of the indices that were filled.
    """
    columns: dict[str, Array] = {}
    is_complete = np.zeros(size, bool)
    for batch in batches:
        places = batch.columns.pop(PLACE)
        is_complete[places] = True
        for key, values in batch.columns.items():
            if key not in columns:
                columns[key] = np.zeros(size, float if values.dtype.kind == "f" else np.int32)
            columns[key][places] = values
    return columns, is_complete
