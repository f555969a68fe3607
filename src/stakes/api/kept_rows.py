"""Rows that were read once are kept here, so that a later question about the same rows need not read them again."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Self

import numpy as np

from stakes.backends.numpy.store import Store
from stakes.backends.table import Query
from stakes.core import terms
from stakes.core.knock_outs import NONE
from stakes.core.terms import Term
from stakes.io.cases.layout import Cases, Check, Layout, Selection, lacks_score
from stakes.io.cases.predicted import Lookalike
from stakes.io.loading import is_spark, load_cases
from stakes.io.reading.options import ReadOptions


@dataclass(frozen=True, eq=False)
class Load:
    """A request to load cases, with everything that decides which rows are loaded and into which folds.

    `source` holds the cases, and `test` the separate test cases or None. `layout` names the columns and the checks on
    each row, `reading` says how to read a file, and `selection` filters and joins the rows.
    """

    source: Any
    test: Any
    layout: Layout
    reading: ReadOptions
    selection: Selection

    def read_into(self, store: Store, *, hashed: bool = False) -> Cases:
        """Read and check the cases, keeping their columns in `store`. With `hashed`, also hash the files."""
        if is_spark(self.source) and self.layout.events:
            from stakes.io.spark.summary_table import collected

            selection = replace(self.selection, outcomes=collected(self.selection.outcomes))
            return replace(
                self, source=collected(self.source), test=collected(self.test), selection=selection
            ).read_into(store)
        if is_spark(self.source):
            from stakes.io.spark.preparing import load_prepared_cases

            return load_prepared_cases(store, self.source, self.test, self.layout, self.reading, self.selection)
        return load_cases(store, self.source, self.test, self.layout, self.reading, self.selection, hashed=hashed)

    def has_same_rows(self, other: Self) -> bool:
        """Return whether two requests to load cases read the same inputs, columns and rows in the same way.

        They may still differ in the checks on each row, and in which missing scores they allow.
        """
        ours, theirs = self.layout.arrays, other.layout.arrays
        return (
            self.settings == other.settings
            and all(map(_is_same_input, self.inputs, other.inputs))
            and ours.keys() == theirs.keys()
            and all(np.array_equal(values, theirs[name]) for name, values in ours.items())
        )

    @property
    def inputs(self) -> tuple[object, ...]:
        """The files or frames to read: the cases, the test cases and the outcomes. The last two may be None."""
        return self.source, self.test, self.selection.outcomes

    @property
    def piped_inputs(self) -> int:
        """How many of the inputs are standard input, which can be read only once."""
        return sum(isinstance(each, str) and each == "-" for each in self.inputs)

    @property
    def settings(self) -> tuple[object, ...]:
        """The settings that must be equal for two loads to give the same rows, apart from inputs and arrays.

        The order of the numeric columns counts, since rows are sorted by them before they are dealt into folds.
        """
        layout = replace(self.layout, numbers={}, arrays={}, checks=(), knock_outs=NONE, excused=())
        selection = replace(self.selection, outcomes=None)
        return list(self.layout.numbers), layout, self.reading, selection


def _is_same_input(first: object, second: object) -> bool:
    """Return whether two inputs are one object or equal paths. Comparing frames by value would read them."""
    return first is second or (
        isinstance(first, str | PathLike) and isinstance(second, str | PathLike) and first == second
    )


class KeptRows:
    """The rows of one `Load`, which are read when this is created and held until `close`."""

    def __init__(self, load: Load, *, hashed: bool) -> None:
        """Read the rows that `load` asks for. With `hashed`, also hash the files."""
        with ExitStack() as on_failure:
            cases = load.read_into(on_failure.enter_context(Store()), hashed=hashed)
            self._cleanup = on_failure.pop_all()
        self._load, self._cases = load, replace(cases, lookalikes=None)
        self._passed = {_term_key(check.holds) for check in load.layout.checks}
        self._count_lookalikes = cases.lookalikes
        self._lookalikes: dict[Hashable, Mapping[str, Lookalike]] = {}

    def close(self) -> None:
        """Free the memory and any temporary file that hold the rows."""
        self._cleanup.close()

    def cases(self) -> Cases:
        """Return the kept cases with a fresh copy of their labels, so that one question cannot change another's."""
        labels = {name: list(each) for name, each in self._cases.labels.items()}
        return replace(self._cases, labels=labels, lookalikes=self._lookalikes_of)

    def release_readers(self) -> None:
        """Drop the open file readers, which hold much memory.

        They serve only to look for a column of predicted classes, which is done before the analysis starts.
        """
        self._count_lookalikes = None

    def can_be_reused_for(self, load: Load) -> bool:
        """Return whether the kept rows are just what `load` would read, and pass its checks.

        A row that fails a check gives False, since only reading the source again can say where that row is.
        """
        if not self._load.has_same_rows(load) or self._missing_scores_may_differ(load.layout):
            return False
        new_checks = [check for check in load.layout.checks if _term_key(check.holds) not in self._passed]
        return not new_checks or (self._holds_every_row() and self._all_pass(new_checks))

    def _missing_scores_may_differ(self, new: Layout) -> bool:
        """Return whether loading with the `new` layout could keep other rows than these, because of missing scores.

        A case may lack a score only if a knock-out (a condition that forces an action) decides it. So other knock-outs
        matter if some held row lacks a score, or if any row was dropped.
        """
        old = self._load.layout
        if (old.knock_outs, old.excused) == (new.knock_outs, new.excused):
            return False
        gaps = [terms.where(lacks_score(name), 1.0, 0.0) for name in old.excused]
        has_gaps = bool(gaps) and bool(self._cases.table.tally(Query(sums=gaps))[0].sums.any())
        return has_gaps or any(source.dropped for source in self._cases.sources)

    def _holds_every_row(self) -> bool:
        """Return whether the table is sure to hold every row that was read. Rows of weight zero are not kept."""
        layout = self._load.layout
        if layout.events or (layout.frequency is not None and layout.cross_validate):
            return False  # Rows were shared among the outcomes or the folds, so their number does not tell.
        parts = self._cases.sources[: 1 if self._load.test is None else 2]
        return self._cases.table.rows == sum(source.rows or 0 for source in parts)

    def _all_pass(self, checks: Sequence[Check]) -> bool:
        """Return whether every kept row passes all these checks."""
        [failures] = self._cases.table.tally(Query(sums=[terms.where(check.holds, 0.0, 1.0) for check in checks]))
        return not failures.sums.any()

    def _lookalikes_of(self, score: str, top: float, outcomes: Sequence[str]) -> Mapping[str, Lookalike]:
        """Return, for each other two-label column, counts that show whether it holds the class that `score` predicts.

        They are by outcome, label and bin of the score. This is `Cases.lookalikes` with a cache, so the source is read
        again only for new arguments.
        """
        key = (score, top, *outcomes)
        if key not in self._lookalikes:
            with Store() as scratch:
                count = self._count_lookalikes or self._load.read_into(scratch).lookalikes
                self._lookalikes[key] = count(score, top, outcomes) if count else {}
        return self._lookalikes[key]


def _term_key(term: Term) -> Hashable:
    """Return a hashable key that is equal for terms (per-case formulas) that are written alike."""
    return term.operation, term.value, *map(_term_key, term.operands)
