"""This module loads labelled cases from files or frames into a `Store`, in one pass."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from threading import Thread
from typing import Any

import numpy as np

from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.backends.numpy.store import Store
from stakes.backends.progress import READING, progress
from stakes.backends.table import Array
from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import find_label, label_key, name_key
from stakes.core.results import Source
from stakes.core.terms import Term
from stakes.core.words import series
from stakes.io.cases.checks import unless
from stakes.io.cases.column_kinds import KindFinder
from stakes.io.cases.folds import BATCH_ROWS, Dealer, Fields
from stakes.io.cases.layout import (
    ACTUAL,
    PART,
    SPLIT,
    TEST,
    TRAIN,
    Cases,
    Check,
    Layout,
    Selection,
    may_be_stacked,
)
from stakes.io.cases.predicted import Predicted, ScoreRange
from stakes.io.cases.split import DateSplit
from stakes.io.cases.summary_table import Events, Positives
from stakes.io.cases.unbought_rows import is_unbought, note_on_unbought_rows
from stakes.io.reading.libraries import frame_library
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.reader import Batch
from stakes.io.reading.table import as_text
from stakes.io.reading.values.codes import narrowed
from stakes.io.reading.values.numbers import NumberColumn
from stakes.io.reading.zones import as_local_text
from stakes.io.rows.opening import Part, open_parts
from stakes.io.rows.second_look import count_lookalikes, find_repeats
from stakes.io.rows.unscored import allow_gaps, excuse_scores

# By kind of column, the function whose result is equal for two spellings of one label.
LABEL_KEY_BY_KIND = {"label": label_key, "group": name_key, "id": str}
_EVERY_ROW = Selection()
_PREDICTED = "predicted"


def is_spark(source: object) -> bool:
    """Return whether the source is a Spark frame."""
    return frame_library(source) == "spark"


def load_cases(
    store: Store,
    source: Any,
    test: Any,
    layout: Layout,
    options: ReadOptions,
    selection: Selection = _EVERY_ROW,
    *,
    hashed: bool = False,
) -> Cases:
    """Read, check and store the columns that `layout` names, for the rows of `selection`, and return the cases.

    With `test`, the rows of `source` are the TRAIN part and those of `test` the TEST part. With `hashed`, each file's
    SHA-256 is recorded too.
    """
    predicted = selection.predicted
    wanted = {field(terms.code(name)): column for name, column in layout.coded().items()}
    for term, column in layout.uncoded().items():
        if term.value not in layout.arrays and not (predicted and term.value == predicted.name):
            wanted[field(term)] = column
    if predicted:
        wanted |= {_PREDICTED: predicted.labels, field(terms.column(predicted.score)): predicted.scores}
    parts, join = open_parts(source, test, wanted, options, selection)
    for part in parts:
        excuse_scores(part.file, layout)
    files = [*(part.file for part in parts), *([join.outcomes] if join else ())]
    for file in files:
        allow_gaps(file, layout)
    fingerprints = [_in_background(file.fingerprint) for file in files if hashed]
    finder = KindFinder(layout, files)
    labels: dict[str, list[str]] = {}
    sizes, unbought = [], []
    score_ranges: list[ScoreRange] = []
    summaries: list[Positives] = []
    for number, part in enumerate(parts):
        loader = _Loader(store, part, layout, labels, number, predicted)
        part.rows.run(partial(loader.load, store.mark()))
        labels = loader.labels
        score_ranges += loader.score_ranges
        summaries += loader.summaries
        unbought += note_on_unbought_rows(part.rows.name, layout.checks, *loader.lacking_and_all)
        sizes.append((loader.rows - loader.gaps, part.dropped + loader.gaps))
    if layout.events:
        labels["actual"] = list(layout.events.outcomes)
    if layout.split is not None:
        layout.split.require_both_sides(labels["split"])
    if predicted:
        predicted.require_plausible(score_ranges)
        labels["predicted"] = [label for part in parts for label in part.rows.labels[_PREDICTED]]
    notes = [*(note for part in parts for note in part.notes), *unbought]
    if join:
        sizes.append((join.rows - join.dropped, join.dropped))
        notes += join.outcomes.notes
    sources = [Source(file.name, *size) for file, size in zip(files, sizes, strict=True)]
    for position, fingerprint in enumerate(fingerprints):
        sources[position] = replace(sources[position], sha256=fingerprint.result())
    headers = [header.strip() for file in files for header in file.headers]
    rows = sum(part.where.rows if part.where else size for part, (size, _) in zip(parts, sizes, strict=False))
    repeats = None
    if may_be_stacked(layout, selection, rows, len(headers)):
        repeats = [each for part in parts for each in find_repeats(part)]
    lookalikes = None if layout.events else partial(count_lookalikes, parts, layout)
    return Cases(
        store,
        labels,
        sources,
        notes,
        finder.kinds,
        lookalikes=lookalikes,
        repeats=repeats,
        headers=headers,
        decisions=layout.decisions,
        where_notes=[note for part in parts for note in part.where_notes],
        maps=options.map,
        caveats=[caveat for each in summaries for caveat in each.caveats],
        rounding_effect=max((each.design_effect for each in summaries), default=1.0),
    )


def _in_background(work: Callable[[], str | None]) -> Future[str | None]:
    """Start `work` on a thread that nothing waits for if the reading fails or is stopped, and return its future."""
    future: Future[str | None] = Future()

    def run() -> None:
        """Do the work, and put its result or its error in the future."""
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def enforce(checks: Sequence[Check], fields: Fields, batch: Batch, source: str) -> None:
    """Raise for the first check that a row of the batch fails, naming that row. `fields` are the batch's arrays."""
    block = Evaluator(fields, batch.rows)
    for check in checks:
        holds = block.array(check.holds)
        if not holds.all():
            row = int(holds.argmin())
            raise StakesError(f"{source}, {batch.locate(row)}: {check.message}{_quote_cells(batch, row, check.shown)}")


def _keeping(fields: Fields, is_kept: Array) -> Fields:
    """Return a batch's arrays with only some of its rows."""
    return {name: values[is_kept] if np.ndim(values) else values for name, values in fields.items()}


def _quote_cells(batch: Batch, row: int, names: Sequence[str]) -> str:
    """Return a sentence that quotes a row's cells in the named columns, or "" if the batch has not kept them."""
    keys = set(map(name_key, names))
    held = [] if batch.frame is None else [x for x in batch.frame.slice(row, 1) if name_key(x.name) in keys]
    cells = [f"{quoted(text)} in {quoted(x.name)}" for x in held if (text := as_text(as_local_text(x))[0])]
    return f" The row has {series(cells)}." if cells else ""


class _Loader:
    """A loader checks the batches of one source, deals them into folds and appends them to the store.

    `part` is the source's index. `earlier` has the labels of the source before it, whose codes are kept.
    """

    def __init__(
        self,
        store: Store,
        source: Part,
        layout: Layout,
        earlier: dict[str, list[str]],
        part: int,
        predicted: Predicted | None,
    ) -> None:
        """Prepare to store the rows of `source`. Nothing is read until `load`.

        `part` is 0 for the main source and 1 for the test rows. `earlier` has the labels of the source before this one,
        by column, which keep their codes.
        """
        self.store, self.reader, self.layout, self.earlier, self.part = store, source.rows, layout, earlier, part
        self._file = source.file
        self.coded, self.predicted = layout.coded(), predicted
        self._is_unbought = is_unbought(layout.checks) if source.file.options.drop_missing else None
        self._checks = list(unless(layout.checks, self._is_unbought))

    def load(self, mark: int, batches: Iterator[Batch]) -> None:
        """Check all the batches, assign their rows to folds, and append them to the store.

        The store is first rewound to `mark`, which discards whatever an abandoned attempt stored.
        """
        # The reader starts again if it has to change its mind about how a column writes numbers.
        self.store.rewind(mark)
        self.rows, self.gaps, self.score_ranges = 0, 0, list[ScoreRange]()
        self.lacking_and_all = np.zeros(2)  # the cases that are dropped for want of a priced score, and all of them
        self.summaries: list[Positives] = []
        self.labels = {name: list(self.earlier.get(name, ())) for name in self.coded}
        self.codes = {
            name: {LABEL_KEY_BY_KIND[self.coded[name].kind](label): code for code, label in enumerate(labels)}
            for name, labels in self.earlier.items()
        }
        self.recoding: dict[str, list[int]] = {name: [] for name in self.earlier}
        dealer = Dealer(self.layout, self.labels)

        def keep(fields: Fields, whole: bool) -> None:
            """Store a batch in blocks by fold and outcome. `whole` says that it holds all the rows."""
            for block, rows in dealer.blocks(fields, whole=whole):
                self.store.append(block, rows)

        # One batch is dealt and stored while the next is read.
        with progress(READING) as advance, ThreadPoolExecutor(1) as pool:
            keeping: Future[None] | None = None
            for fields in _even_batches(map(self._checked_fields, batches)):
                whole = keeping is None and _length(fields) < BATCH_ROWS
                if keeping:
                    keeping.result()
                keeping = pool.submit(keep, fields, whole)
                advance(self.reader.progress)
            if keeping:
                keeping.result()
        for name, values in self.layout.arrays.items():
            if len(values) != self.rows or self.reader.dropped:
                raise self._misaligned(name)

    def _misaligned(self, name: str) -> StakesError:
        """Return the error for a cost given as an array whose values do not match the rows one to one."""
        return StakesError(
            f"The cost {quoted(name)} is an array of {len(self.layout.arrays[name]):,} values, which do not match the "
            f"rows of {self.reader.name} one to one. Put it in a column and name that column."
        )

    def _checked_fields(self, batch: Batch) -> Fields:
        """Run the row checks on a batch, and return its columns by name, ready to be stored.

        Labels get the codes that all the sources share, and each row is marked TRAIN or TEST unless folds are dealt
        later. Rows of weight or frequency zero are left out.
        """
        fields: Fields = dict(batch.columns)
        for name, values in self.layout.arrays.items():
            if len(values) < self.rows + batch.rows:
                raise self._misaligned(name)
            fields[field(terms.column(name))] = values[self.rows : self.rows + batch.rows]
        self.rows += batch.rows
        if self.predicted:
            self._add_positive_probability(self.predicted, fields, batch.rows)
        enforce(self._checks, fields, batch, self.reader.name)
        fields.setdefault(field(ACTUAL), np.zeros(batch.rows, np.uint8))
        for name in self.coded:
            fields[field(terms.code(name))] = self._shared_codes(name, fields[field(terms.code(name))])
        if self.layout.split is not None:
            part_of_label = np.full(len(self.labels["split"]), TEST, np.uint8)
            part_of_label[self.layout.split.tuning_codes(self.labels["split"])] = TRAIN
            fields[field(PART)] = part_of_label.take(fields[field(SPLIT)])
            if not isinstance(self.layout.split, DateSplit):  # The days show whether outcomes are late.
                del fields[field(SPLIT)]
        elif not self.layout.cross_validate:
            fields[field(PART)] = self.part
        if self.layout.events:
            fields = self._by_outcome(self.layout.events, fields, batch)
        for size in (self.layout.weight, self.layout.frequency):
            if size is not None and not (counted := fields[field(terms.column(size))] > 0).all():
                fields = _keeping(fields, counted)
        return fields if self._is_unbought is None else self._without_unbought(self._is_unbought, fields)

    def _without_unbought(self, test: Term, fields: Fields) -> Fields:
        """Return a batch's arrays without the rows that lack a score which a saved rule needs, and count those."""
        block = Evaluator(fields, _length(fields))
        is_dropped, sizes = block.array(test), block.array(self.layout.size)
        self.gaps += int(is_dropped.sum())
        self.lacking_and_all += (sizes[is_dropped].sum(), sizes.sum())
        return _keeping(fields, ~is_dropped)

    def _by_outcome(self, events: Events, fields: Fields, batch: Batch) -> Fields:
        """Return a summary table's rows twice: with the frequency of their negatives, and then of their positives."""
        if self.rows > limits.SUMMARY_ROWS:
            raise StakesError(
                f"{self.reader.name} has more than {limits.SUMMARY_ROWS:,} rows, which is the limit with "
                f"{events.option}. Give each outcome a row of its own, with {Arg.ACTUAL} and {Arg.FREQUENCY}."
            )
        key, frequency = (field(terms.column(name)) for name in (events.column, events.frequency))
        column, cases = self._file.columns.get(key), fields[frequency]
        has_signs = isinstance(column, NumberColumn) and "percent" in column.style.scale.proofs
        self.summaries.append(
            found := events.positives(fields[key], cases, batch, self.reader.name, has_signs=has_signs)
        )
        twice = {name: np.tile(values, 2) if np.ndim(values) else values for name, values in fields.items()}
        outcomes = np.repeat(np.array([0, 1], np.uint8), batch.rows)
        return twice | {field(ACTUAL): outcomes, frequency: np.concatenate([cases - found.counts, found.counts])}

    def _add_positive_probability(self, predicted: Predicted, fields: Fields, rows: int) -> None:
        """Add to `fields` the probability of the positive class, from that of whichever class was predicted.

        The range of the scores under each prediction is recorded too, for a later check.
        """
        positive = find_label(predicted.positive, self.reader.labels[_PREDICTED])
        is_positive = terms.code("predicted").equals(-1 if positive is None else positive)
        block = Evaluator({**fields, field(terms.code("predicted")): fields.pop(_PREDICTED)}, rows)
        fields[field(terms.column(predicted.name))] = block.array(predicted.term(is_positive))
        for side in (False, True):
            if len(scores := fields[field(terms.column(predicted.score))][block.array(is_positive) == side]):
                self.score_ranges.append(
                    ScoreRange(side, scores.min(), scores.max(), int((scores < 0.5).sum()), len(scores))
                )
        if predicted.score not in self.layout.numbers:
            del fields[field(terms.column(predicted.score))]

    def _shared_codes(self, name: str, codes: Any) -> Any:
        """Translate the reader's own label codes for the column `name` into indices into `self.labels[name]`.

        That list starts with the labels of any earlier file, so that the files agree. New labels are added to it.
        """
        own_labels, labels = self.reader.labels[field(terms.code(name))], self.labels[name]
        if not self.earlier:
            labels.extend(own_labels[len(labels) :])
            return narrowed(codes, labels) if np.ndim(codes) else codes
        recoding = self.recoding[name]
        for label in own_labels[len(recoding) :]:
            recoding.append(self.codes[name].setdefault(LABEL_KEY_BY_KIND[self.coded[name].kind](label), len(labels)))
            if recoding[-1] == len(labels):
                labels.append(label)
        return np.array(recoding, np.int32).take(codes)


def _length(fields: Fields) -> int:
    """Return the number of rows in a dict of columns, some of which may be scalars."""
    return next(len(values) for values in fields.values() if np.ndim(values))


def _even_batches(batches: Iterable[Fields]) -> Iterator[Fields]:
    """Yield the rows again in batches of `BATCH_ROWS`, so that the folds are the same whatever the file's format."""

    def joined() -> Fields:
        """Return the slices of batches that have gathered in `pieces`, concatenated column by column."""
        return {
            name: np.concatenate([piece[name] for piece in pieces]) if np.ndim(first) and len(pieces) > 1 else first
            for name, first in pieces[0].items()
        }

    pieces: list[Fields] = []
    held = 0
    for fields in batches:
        start, length = 0, _length(fields)
        while start < length:
            stop = min(length, start + BATCH_ROWS - held)
            pieces.append({name: values[start:stop] if np.ndim(values) else values for name, values in fields.items()})
            held, start = held + stop - start, stop
            if held == BATCH_ROWS:
                yield joined()
                pieces, held = [], 0
    if pieces:
        yield joined()
