"""What to load from labelled cases (`Layout`), and what comes back (`Cases`), whether from files, frames or Spark."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from stakes.backends.table import Array, Table
from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.column_kinds import ColumnKind, Recorded
from stakes.core.conditions import Condition
from stakes.core.knock_outs import NONE, KnockOuts
from stakes.core.label_maps import LabelMap
from stakes.core.results import Caveat, Source
from stakes.core.rules.simple import decision_code
from stakes.core.terms import Term
from stakes.core.truth import Reading
from stakes.io.cases.predicted import Lookalike, Predicted
from stakes.io.cases.repeats import Repeats
from stakes.io.cases.split import Split
from stakes.io.cases.summary_table import Events
from stakes.io.reading.options import QUOTING_HINT, Column, as_recorded, read_by_rules

FOLDS = 5
TRAIN, TEST = 0, 1
_MOST_ROWS_LOOKED_AT, _MOST_CELLS_LOOKED_AT = 200_000, 4_000_000

# Codes index `Cases.labels[name]`, except that `part` is the fold, or TRAIN or TEST, or 0 when there is no division.
ACTUAL, PART, GROUP, SEGMENT, CLUSTER = map(terms.code, ("actual", "part", "group", "segment", "cluster"))
TUNED_BY, SPLIT, DAY = terms.code("tuned by"), terms.code("split"), terms.code("day")

# What a knocked-out case has in place of a missing score. Every formula can take it, and no model writes it.
NO_SCORE = 1.2345e-300
# What a new case has in place of a priced score that is no number, which matters only if the case needs that score.
UNREADABLE = 1.2346e-300

# If a larger share of the cases lack a priced score, to leave them out would judge the rules on a chosen few.
MOST_TO_DROP = 0.05

Lookalikes = Callable[[str, float, Sequence[str]], Mapping[str, Lookalike]]


def segment_code(position: int) -> Term:
    """Return the term for the integer code of each case's segment, in the `--by` column at this position, from 0."""
    return terms.code(f"segment {position}") if position else SEGMENT


def lacks_score(column: str) -> Term:
    """Return the per-case test that this column of scores holds NO_SCORE.

    That stands in for a missing or non-numeric score, in a case that a knock-out decides.
    """
    return terms.column(column).equals(NO_SCORE)


@dataclass(frozen=True)
class Check:
    """A condition, `holds`, that must be true of every row, and the `message` that follows the number of a row that
    fails.

    `span` is the column, low and high of a check that says no more than that. `excluded` is the column and the values
    of a check that only rules those out. `shown` are the columns whose cells help to explain a failure.

    If the check is that a row has a priced score, `lacks` is that score's column. `drop_missing` then leaves out a few
    rows that fail.
    """

    holds: Term
    message: str
    span: tuple[str, int, int] | None = None
    shown: tuple[str, ...] = ()
    excluded: tuple[str, tuple[int, ...]] | None = None
    lacks: str | None = None


@dataclass(frozen=True)
class Layout:
    """The columns to load from labelled cases, the role of each, and the checks on every row.

    `numbers` maps each numeric column to the option that asked for it, scores first.

    `readings` are what the conditions and segments of rules read. Without `actual`, every case has the outcome 0.
    The `excused` scores may be missing for a case that one of the `knock_outs` decides, and are then NO_SCORE.
    `recorded` is what saved policies know of their columns.

    `date` is the column of each case's day. The `pending` columns, which are the outcome's and those that come with
    it, may have gaps. A case then has the label NO_OUTCOME or the number NO_SCORE, even if a file of outcomes lacks it.
    A pending weight is that of an audit, and is 1 for a case that has none.

    With `events`, the source is a summary table, and each of its rows gives one of each outcome. `labelled` is a
    column whose labels are wanted by themselves.
    """

    actual: str | None
    numbers: Mapping[str, str]
    arrays: Mapping[str, Array] = field(default_factory=dict)
    decisions: Sequence[str] = ()
    split: Split | None = None
    weight: str | None = None
    frequency: str | None = None
    cluster: str | None = None
    per: str | None = None
    by: Sequence[str] = ()
    tune_by: str | None = None
    readings: Sequence[Reading] = ()
    checks: Sequence[Check] = ()
    cross_validate: bool = False
    seed: int = 0
    knock_outs: KnockOuts = NONE
    excused: Sequence[str] = ()
    recorded: Mapping[str, Recorded] = field(default_factory=dict)
    date: Column | None = None
    pending: Sequence[str] = ()
    events: Events | None = None
    labelled: str | None = None

    @property
    def size(self) -> Term:
        """The per-case formula for how many cases a row stands for, by its weight and its frequency."""
        return terms.fold("*", [1.0, *(terms.column(x) for x in (self.weight, self.frequency) if x is not None)])

    def coded(self) -> dict[str, Column]:
        """Return the columns to read as integer codes for their labels, keyed by role: "actual", "split", "cluster" and
        so on.
        """
        columns = {} if self.date is None else {DAY.value: self.date}
        if self.actual is not None:
            is_pending = self.actual in self.pending
            most = limits.CLASSES + is_pending
            columns["actual"] = Column(self.actual, "label", Arg.ACTUAL, most, may_be_missing=is_pending)
        for name in self.decisions:
            most = max(limits.ACTIONS, limits.CLASSES)
            columns[decision_code(name).value] = Column(name, "label", Arg.DECISION, most)
        if self.split is not None:
            columns["split"] = self.split.column
        if self.per is not None:
            columns["group"] = Column(self.per, "group", Arg.PER, limits.CAPACITY_GROUPS)
        if self.cluster is not None:
            columns["cluster"] = Column(self.cluster, "id", Arg.CLUSTER, limits.CLUSTERS)
        for position, name in enumerate(self.by):
            columns[segment_code(position).value] = Column(name, "group", Arg.BY, limits.SEGMENTS)
        if self.labelled is not None:
            columns["labelled"] = Column(self.labelled, "label", Arg.SCORE, limits.BANDS, may_be_missing=True)
        if self.tune_by is not None:
            columns[TUNED_BY.value] = Column(self.tune_by, "group", Arg.TUNE_BY, limits.SEGMENTS)
        return columns

    def uncoded(self) -> dict[Term, Column]:
        """Return the columns to read as floats, keyed by the term for each one's values.

        Those are the numeric columns, such as scores and amounts, and the columns that rules' conditions and segments
        read.
        """
        numbers = {
            terms.column(name): Column(
                name,
                "number",
                option,
                may_be_missing=name in self.pending,
                gap=1.0 if name == self.weight else NO_SCORE,
            )
            for name, option in self.numbers.items()
        }
        return as_recorded(numbers | read_by_rules(self.readings, "read by a rule", QUOTING_HINT), self.recorded)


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


def may_be_stacked(layout: Layout, selection: Selection, rows: int, columns: int) -> bool:
    """Whether to search a source for cases that it holds several times, as when repeated predictions are stacked.

    Only a small source with all its outcomes is searched, and only if all the run's columns are loaded. One with
    clusters or frequencies is not: clusters already allow for rows that belong together, and a row with a frequency is
    no single case.
    """
    if layout.actual is None or layout.actual in layout.pending or selection.is_partial:
        return False
    if layout.cluster is not None or layout.frequency is not None:
        return False
    return rows <= _MOST_ROWS_LOOKED_AT and rows * columns <= _MOST_CELLS_LOOKED_AT


@dataclass(frozen=True)
class Cases:
    """The loaded cases: their `table`, the `labels` that its codes stand for, and where they came from.

    Rows of weight or frequency zero are not in the table. `split` is the column that parted them, if one did.
    `decisions` are the columns of past decisions. `where_notes` are those of the `notes` that say how many rows a
    filter left out. `maps` are those that the columns were read through. `caveats` are on a summary table's
    rates, and `rounding_effect` is how many times their rounding multiplies a variance.

    `lookalikes(score, top, outcomes)` goes back to the source, for every other column that holds at most two labels.
    `top` is the end of the score's scale. `repeats` is None where the other columns were not looked at for those.
    """

    table: Table
    labels: Mapping[str, Sequence[str]]
    sources: Sequence[Source]
    notes: Sequence[str] = ()
    kinds: Mapping[str, ColumnKind] = field(default_factory=dict)
    split: Split | None = None
    lookalikes: Lookalikes | None = None
    repeats: Sequence[Repeats] | None = None
    headers: Sequence[str] = ()
    decisions: Sequence[str] = ()
    where_notes: Sequence[str] = ()
    maps: Sequence[LabelMap] = ()
    caveats: Sequence[Caveat] = ()
    rounding_effect: float = 1.0
