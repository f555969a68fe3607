"""What to load from labelled cases, and what comes back. Files, frames and Spark all fill this in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from stakes.backends.table import Array, Table
from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.conditions import Condition
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import find_label
from stakes.core.results import Source
from stakes.core.terms import Term
from stakes.io.cases.predicted import Lookalike, Predicted
from stakes.io.reading.options import Column

FOLDS = 5
TRAIN, TEST = 0, 1
_USUAL_TRAIN_MARKS = ("train", "training")

# Codes index `Cases.labels[name]`, except that `part` is the fold, or TRAIN or TEST, or 0 when there is no division.
ACTUAL, PART, GROUP, SEGMENT, CLUSTER = map(terms.code, ("actual", "part", "group", "segment", "cluster"))

Lookalikes = Callable[[str, float, Sequence[str]], Mapping[str, Lookalike]]


@dataclass(frozen=True)
class Check:
    """`holds` must be true of every row. The message follows the row's place.

    `span` is the column, low and high of a check that says no more than that.
    """

    holds: Term
    message: str
    span: tuple[str, int, int] | None = None


@dataclass(frozen=True)
class Layout:
    """`numbers` maps each numeric column to the option that asked for it, scores first."""

    actual: str
    numbers: Mapping[str, str]
    arrays: Mapping[str, Array] = field(default_factory=dict)
    decisions: Sequence[str] = ()
    split: str | None = None
    weight: str | None = None
    frequency: str | None = None
    cluster: str | None = None
    per: str | None = None
    by: str | None = None
    checks: Sequence[Check] = ()
    cross_validate: bool = False
    seed: int = 0
    train: str | None = None

    def coded(self) -> dict[str, Column]:
        """The columns that become codes, by the name of the code."""
        columns = {"actual": Column(self.actual, "label", Arg.ACTUAL, limits.CLASSES)}
        for name in self.decisions:
            columns[f"decision {name}"] = Column(name, "label", Arg.DECISION, max(limits.ACTIONS, limits.CLASSES))
        if self.split is not None:
            columns["split"] = Column(self.split, "label", Arg.SPLIT, limits.SEGMENTS)
        if self.per is not None:
            columns["group"] = Column(self.per, "group", Arg.PER, limits.CAPACITY_GROUPS)
        if self.cluster is not None:
            columns["cluster"] = Column(self.cluster, "id", Arg.CLUSTER, limits.CLUSTERS)
        if self.by is not None:
            columns["segment"] = Column(self.by, "group", Arg.BY, limits.SEGMENTS)
        return columns

    def train_codes(self, labels: Sequence[str]) -> list[int]:
        """Those of the split column's labels that could mark the tuning rows."""
        marks = _USUAL_TRAIN_MARKS if self.train is None else [self.train]
        return [code for mark in marks if (code := find_label(mark, labels)) is not None]

    def train_code(self, labels: Sequence[str]) -> int:
        """The code of the tuning rows, given all the labels of the split column."""
        codes = self.train_codes(labels)
        if len(codes) == 1 < len(labels):
            return codes[0]
        advice = (
            f" Name the mark of the tuning rows with {Arg.TRAIN}." if self.train is None and len(labels) > 1 else ""
        )
        needs = "one mark for the tuning rows" if len(codes) > 1 else f"rows marked {quoted(self.train or 'train')}"
        raise StakesError(
            f"{Arg.SPLIT} needs {needs} and other rows to judge on, but {quoted(self.split)} holds "
            f"{listing(labels)}.{advice}"
        )


@dataclass(frozen=True)
class Selection:
    """Which rows are the cases, and what is added to them before they are loaded.

    `is_partial` says that only some of the run's columns are asked for, so an option need not have an effect.
    """

    where: Condition | None = None
    outcomes: Any = None
    on: str | None = None
    predicted: Predicted | None = None
    test_sheet: str | None = None
    test_range: str | None = None
    is_partial: bool = False


@dataclass(frozen=True)
class Cases:
    """Rows of weight or frequency zero are not in the table. `train` is the mark of the tuning rows under `--split`.

    `lookalikes(score, top, outcomes)` goes back to the source, for every other column that holds at most two labels.
    `top` is the end of the score's scale.
    """

    table: Table
    labels: Mapping[str, Sequence[str]]
    sources: Sequence[Source]
    notes: Sequence[str] = ()
    train: str | None = None
    lookalikes: Lookalikes | None = None
