"""A second look at the source, for columns that nobody asked for and that may hold the predicted class."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.labels import find_label, name_key
from stakes.io.cases.layout import ACTUAL, Layout
from stakes.io.cases.predicted import BINS, NO_LABEL, OTHER_LABEL, Lookalike, score_bin
from stakes.io.reading.batches import Batch
from stakes.io.rows.opening import Part


def count_lookalikes(
    parts: Sequence[Part], layout: Layout, score: str, top: float, outcomes: Sequence[str]
) -> dict[str, Lookalike]:
    """As `Cases.lookalikes`."""
    lookalikes: dict[str, Lookalike] = {}
    for part in parts:
        # Both files of a join may have a name, and its rows count once.
        keys = {name: key for key, name in reversed(part.rows.add_lookalikes(lookalikes).items())}
        if names := {key: name for name, key in keys.items() if name_key(name) != name_key(layout.actual)}:
            places = np.array([find_label(label, outcomes) for label in part.rows.labels[field(ACTUAL)]])
            for key, counts in part.rows.run(
                partial(_count, names, places, score_bin(score, top), layout.frequency)
            ).items():
                lookalikes[names[key]].counts += counts.reshape(2, 2, BINS)
    return {name: each for name, each in lookalikes.items() if each.counts.any()}


def _count(
    names: Mapping[str, str], places: Array, bins: terms.Term, frequency: str | None, batches: Iterator[Batch]
) -> dict[str, Array]:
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
