"""Rows that were read once, and whether they can answer another question."""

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
    """Everything that decides which rows are loaded, and into which folds."""

    source: Any
    test: Any
    layout: Layout
    reading: ReadOptions
    selection: Selection

    def into(self, store: Store, *, hashed: bool = False) -> Cases:
        if is_spark(self.source):
            from stakes.io.spark.preparing import load_prepared_cases

            return load_prepared_cases(store, self.source, self.test, self.layout, self.reading, self.selection)
        return load_cases(store, self.source, self.test, self.layout, self.reading, self.selection, hashed=hashed)

    def has_same_rows(self, other: Self) -> bool:
        """Whether the two differ only in their checks, and in which missing scores they excuse."""
        ours, theirs = self.layout.arrays, other.layout.arrays
        return (
            self.settings == other.settings
            and all(map(_is_same_input, self.inputs, other.inputs))
            and ours.keys() == theirs.keys()
            and all(np.array_equal(values, theirs[name]) for name, values in ours.items())
        )

    @property
    def inputs(self) -> tuple[object, ...]:
        return self.source, self.test, self.selection.outcomes

    @property
    def settings(self) -> tuple[object, ...]:
        """The numeric columns count in order, since rows are sorted by them before they are dealt into folds."""
        layout = replace(self.layout, numbers={}, arrays={}, checks=(), knock_outs=NONE, excused=())
        selection = replace(self.selection, outcomes=None)
        return list(self.layout.numbers), layout, self.reading, selection


def _is_same_input(first: object, second: object) -> bool:
    """Frames are not compared by value, which would read them."""
    return first is second or (
        isinstance(first, str | PathLike) and isinstance(second, str | PathLike) and first == second
    )


class KeptRows:
    """The rows of one load, until `close`."""

    def __init__(self, load: Load, *, hashed: bool) -> None:
        with ExitStack() as on_failure:
            cases = load.into(on_failure.enter_context(Store()), hashed=hashed)
            self._cleanup = on_failure.pop_all()
        self._load, self._cases = load, replace(cases, lookalikes=None)
        self._passed = {_formula(check.holds) for check in load.layout.checks}
        self._count_lookalikes = cases.lookalikes
        self._lookalikes: dict[Hashable, Mapping[str, Lookalike]] = {}

    def close(self) -> None:
        self._cleanup.close()

    def cases(self) -> Cases:
        """With labels of their own, so that one question cannot change another's."""
        labels = {name: list(each) for name, each in self._cases.labels.items()}
        return replace(self._cases, labels=labels, lookalikes=self._lookalikes_of)

    def release_readers(self) -> None:
        """They hold much, and serve only to look for lookalikes, which is done before the analysis starts."""
        self._count_lookalikes = None

    def can_stand_for(self, load: Load) -> bool:
        """False also if a row fails a check, since only a reading can say where that row is."""
        if not self._load.has_same_rows(load) or self._needs_other_excuses(load.layout):
            return False
        new_checks = [check for check in load.layout.checks if _formula(check.holds) not in self._passed]
        return not new_checks or (self._holds_every_row() and self._all_pass(new_checks))

    def _needs_other_excuses(self, new: Layout) -> bool:
        """Other knock-outs may excuse a missing score for which a row was dropped, or no longer excuse one."""
        old = self._load.layout
        if (old.knock_outs, old.excused) == (new.knock_outs, new.excused):
            return False
        gaps = [terms.where(lacks_score(name), 1.0, 0.0) for name in old.excused]
        has_gaps = bool(gaps) and bool(self._cases.table.tally(Query(sums=gaps))[0].sums.any())
        return has_gaps or any(source.dropped for source in self._cases.sources)

    def _holds_every_row(self) -> bool:
        """A reading checks the rows of weight zero, but does not keep them."""
        layout = self._load.layout
        if layout.frequency is not None and layout.cross_validate:
            return False  # Rows were shared among the folds, so their number does not tell.
        parts = self._cases.sources[: 1 if self._load.test is None else 2]
        return self._cases.table.rows == sum(source.rows or 0 for source in parts)

    def _all_pass(self, checks: Sequence[Check]) -> bool:
        [failures] = self._cases.table.tally(Query(sums=[terms.where(check.holds, 0.0, 1.0) for check in checks]))
        return not failures.sums.any()

    def _lookalikes_of(self, score: str, top: float, outcomes: Sequence[str]) -> Mapping[str, Lookalike]:
        """As `Cases.lookalikes`, going back to the source only for what no earlier question asked."""
        key = (score, top, *outcomes)
        if key not in self._lookalikes:
            with Store() as scratch:
                count = self._count_lookalikes or self._load.into(scratch).lookalikes
                self._lookalikes[key] = count(score, top, outcomes) if count else {}
        return self._lookalikes[key]


def _formula(term: Term) -> Hashable:
    """Equal for terms that are written alike."""
    return term.operation, term.value, *map(_formula, term.operands)
