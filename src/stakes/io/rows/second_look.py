"""This module reads the source again, for signs of trouble in the columns that nobody asked for.

One may hold the predicted class, or have every value equally often, as the ids of stacked predictions do.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial

import numpy as np
import polars as pl

from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.errors import StakesError
from stakes.core.labels import find_label, name_key
from stakes.io.cases.layout import ACTUAL, Layout
from stakes.io.cases.predicted import BINS, NO_LABEL, OTHER_LABEL, Lookalike, score_bin
from stakes.io.cases.repeats import Repeats, is_nearly_whole
from stakes.io.reading.batches import Batch
from stakes.io.reading.table import Chunk, holds_text, holds_values
from stakes.io.rows.opening import Part
from stakes.io.rows.reader import RowReader, UncheckedColumn


def count_lookalikes(
    parts: Sequence[Part], layout: Layout, score: str, top: float, outcomes: Sequence[str]
) -> dict[str, Lookalike]:
    """Read the sources again for columns of one or two labels, which may hold the predicted class.

    Return, by column name, its labels and its counts of cases by outcome, label and bin of the column `score`. `top` is
    the end of the score's scale.
    """
    lookalikes: dict[str, Lookalike] = {}
    for part in parts:
        # Both files of a join may have a name, and its rows count once.
        keys = {name: key for key, name in reversed(part.rows.add_lookalikes(lookalikes).items())}
        if names := {key: name for name, key in keys.items() if name_key(name) != name_key(layout.actual)}:
            places = np.array([find_label(label, outcomes) for label in part.rows.labels[field(ACTUAL)]])
            for key, counts in part.rows.run(
                partial(_count_by_bin, names, places, score_bin(score, top), layout.frequency)
            ).items():
                lookalikes[names[key]].counts += counts.reshape(2, 2, BINS)
    return {name: each for name, each in lookalikes.items() if each.counts.any()}


def _count_by_bin(
    names: Mapping[str, str], places: Array, bins: terms.Term, frequency: str | None, batches: Iterator[Batch]
) -> dict[str, Array]:
    """Count the cases by outcome, label and score bin, for each two-label column whose key in a batch is in `names`.

    Each result is a flattened array of the shape (2, 2, BINS), and a column that shows a third label is left out.
    `places` turns an outcome's code into its index, and `bins` is the term for the score's bin.
    """
    counts = {key: np.zeros(4 * BINS) for key in names}
    for batch in batches:
        block = Evaluator(batch.columns, batch.rows)
        cells = 2 * BINS * places.take(batch.columns[field(ACTUAL)]) + block.array(bins)
        sizes = block.array(terms.number(1.0) if frequency is None else terms.column(frequency))
        counts = {key: each for key, each in counts.items() if OTHER_LABEL not in batch.columns[key]}
        for key, each in counts.items():
            labels = batch.columns[key].astype(np.intp)
            labelled = labels != NO_LABEL
            each += np.bincount((cells + BINS * labels)[labelled], sizes[labelled], len(each))
        if not counts:
            break
    return counts


def find_repeats(part: Part) -> list[Repeats]:
    """Read a file's unused columns, and describe each one whose values nearly all occur equally often, and more than
    once.

    The ids of cases do that when several sets of predictions are stacked.
    """
    file, read = part.file, set(map(part.file.source_position, part.file.columns.values()))
    positions = _readable(file, [at for at in range(len(file.headers)) if at not in read])
    if not (added := {f"repeats {at}": at for at in positions}):
        return []
    if part.rows is file and part.where is None:
        file.choose(iter)
    file.positions |= added
    file.columns |= {key: _Hashes(at, key, None) for key, at in added.items()}
    try:
        columns = part.rows.run(lambda batches: _whole_columns(batches, [field(ACTUAL), *added]))
    except StakesError:  # A column that nobody asked for need not be fit to read.
        return []
    finally:
        for key in added:
            del file.positions[key], file.columns[key]
    found = (_repeats_in(file.headers[at].strip(), columns[key], columns[field(ACTUAL)]) for key, at in added.items())
    return [each for each in found if each]


def _readable(file: RowReader, positions: Sequence[int]) -> list[int]:
    """Return those of the positions whose columns can be read as plain values, unlike a frame's column of lists."""
    if not positions:
        return []
    try:
        with closing(file.table.chunks(positions)) as chunks:  # type: ignore[type-var]
            first = next(chunks)
    except StakesError:
        return [at for each in positions for at in _readable(file, [each])] if len(positions) > 1 else []
    return [at for at in positions if holds_values(first.cells[str(at)])]


def _whole_columns(batches: Iterator[Batch], keys: Sequence[str]) -> dict[str, Array]:
    """Return the columns with these keys, concatenated over all the batches."""
    pieces = [batch.columns for batch in batches]
    return {key: np.concatenate([piece[key] for piece in pieces]) for key in keys}


def _repeats_in(name: str, cells: Array, outcomes: Array) -> Repeats | None:
    """Describe the column `name` if nearly all its values occur equally often, and more than once, or else return None.

    `cells` are hashes of its values. If the rows of each value share one of `outcomes`, the values are counted by
    outcome too.
    """
    counts = np.unique(cells, return_counts=True)[1]
    times = int(counts.max())
    if times == 1 or not is_nearly_whole(len(cells), times * len(counts)):
        return None
    outcomes = outcomes[np.argsort(cells)]
    firsts = outcomes[np.cumsum(counts) - counts]
    has_one_outcome = (outcomes == np.repeat(firsts, counts)).all()
    by_outcome = tuple(np.bincount(firsts[counts == times]).tolist()) if has_one_outcome else ()
    return Repeats(name, len(counts), times, len(cells), by_outcome)


class _Hashes(UncheckedColumn):
    """This column gives a number that is the same for cells that are the same."""

    def convert(self, chunk: Chunk) -> Array:
        """Return a hash of each cell, with text trimmed first."""
        cells = chunk.cells[str(self.position)]
        return (cells.cast(pl.String).str.strip_chars() if holds_text(cells) else cells).hash().to_numpy()
