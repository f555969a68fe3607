"""This module applies `--where`, `--outcomes` and `--predicted` to Spark frames, which then load like any others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from stakes.backends.numpy.store import Store
from stakes.backends.spark.expressions import column_name
from stakes.backends.table import Array
from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import MISSING, label_key
from stakes.core.renaming import Renaming
from stakes.core.results import Source
from stakes.core.truth import FALSE, TRUE, UNDECIDED, Truth
from stakes.core.words import counted
from stakes.io.cases.layout import Cases, Layout, Selection, may_be_stacked
from stakes.io.cases.predicted import Predicted, ScoreRange
from stakes.io.loading import is_spark
from stakes.io.reading.headers import holds, position_of
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.reading.table import Chunk
from stakes.io.reading.values.conditions import Cells
from stakes.io.reading.values.vectors import split_element
from stakes.io.rows.agreement import SAME_NUMBER, differ, disagreement
from stakes.io.rows.choosing import consulted_columns, left_out_note, undecided
from stakes.io.rows.keys import BY_POSITION, KEY, KEYS_NAMED, WHOLE_KEY, key_column, repeated_key, unmatched_keys
from stakes.io.rows.opening import different_columns_lacking, outcomes_not_needed
from stakes.io.spark.columns import Labels, Numbers, by_position
from stakes.io.spark.conditions import SparkReadings, as_text, looked_up, with_places, with_values
from stakes.io.spark.loading import NAME, TEST_NAME, load_spark_cases
from stakes.io.spark.second_look import count_lookalikes, find_repeats

_OUTCOMES = "the Spark frame of outcomes"
# How many differently written pairs of cells are collected, to compare a column that both frames have.
_MOST_SPELLINGS = 100_000


def load_prepared_cases(
    store: Store, frame: DataFrame, test: DataFrame | None, layout: Layout, options: ReadOptions, selection: Selection
) -> Cases:
    """Filter, join and rescore Spark frames as `selection` says, then load them and return the cases."""
    _require_frames(frame, test, options, selection)
    frames = {NAME: _renamed(frame, options.rename, NAME)}
    if test is not None:
        frames[TEST_NAME] = _renamed(test, replace(options.rename, is_optional=True), TEST_NAME)
    chosen = _ChosenRows(frames, layout, options, selection)
    frames, labels, score_ranges = dict(chosen.frames), list[str](), list[ScoreRange]()
    if selection.predicted:
        for name, each in frames.items():
            frames[name], own_labels, own_ranges = _with_positive_probability(each, name, selection.predicted)
            labels, score_ranges = labels + own_labels, score_ranges + own_ranges
    if selection.is_partial or (chosen.reads_text_dates and not _has_text_dates(frames[NAME], layout, options)):
        options = replace(options, date_order=None)
    cases = load_spark_cases(store, frames[NAME], frames.get(TEST_NAME), layout, options)
    if selection.predicted:
        selection.predicted.require_plausible(score_ranges)
    sources = [
        replace(x, dropped=x.dropped + chosen.dropped[name]) for name, x in zip(frames, cases.sources, strict=True)
    ]
    headers, repeats = [name for each in frames.values() for name in each.columns], None
    if may_be_stacked(layout, selection, sum(each.rows or 0 for each in cases.sources), len(headers)):
        repeats = [each for name, own in frames.items() for each in find_repeats(own, name, layout)]
    return replace(
        cases,
        repeats=repeats,
        headers=headers,
        labels={**cases.labels, **({"predicted": labels} if selection.predicted else {})},
        sources=[*sources, *chosen.outcomes],
        notes=[*cases.notes, *chosen.where_notes],
        where_notes=chosen.where_notes,
        lookalikes=partial(count_lookalikes, frames, layout),
        maps=options.map,
    )


def _renamed(frame: DataFrame, renaming: Renaming, name: str) -> DataFrame:
    """Return the frame with its columns under the names that they are read by."""
    return frame.toDF(*renaming.applied_to(frame.columns, name)) if renaming else frame


def _require_frames(frame: DataFrame, test: object, options: ReadOptions, selection: Selection) -> None:
    """Raise unless the cases, any test rows and any outcomes are all Spark frames that are not streaming.

    Raise too on a range of cells, a test sheet or a join by position, which mean nothing on Spark.
    """
    parts = {Arg.RANGE: options.range, Arg.TEST_RANGE: selection.test_range, Arg.TEST_SHEET: selection.test_sheet}
    for option, value in parts.items():
        if value is not None:
            raise StakesError(f"{option} has no effect on {NAME}: it is for a workbook.")
    if selection.on == BY_POSITION:
        raise StakesError(
            f"{Arg.ON.given('position')} has no meaning for {NAME}, whose rows have no order. Join on a key."
        )
    for option, other in {Arg.TEST: test, Arg.OUTCOMES: selection.outcomes}.items():
        if other is not None and not is_spark(other):
            raise StakesError(f"The cases are a Spark frame, so {option} must be one too, not {type(other).__name__}.")
    if any(getattr(each, "isStreaming", False) for each in (frame, test, selection.outcomes)):
        raise StakesError("A streaming frame has no end, so it cannot be evaluated. Give a batch of its rows.")


def _has_text_dates(frame: DataFrame, layout: Layout, options: ReadOptions) -> bool:
    """Return whether any of the layout's columns of groups holds dates as text."""
    groups = (column for column in layout.coded().values() if column.kind == "group")
    return any(Labels(frame, column, NAME, options.date_order).reads_text_dates for column in groups)


class _Side:
    """A side is one frame of a join or a filter, with the values that the condition reads of it.

    `rows` is the frame by position. Its column `live` is false where the condition fails whatever the other frame
    holds.
    """

    def __init__(
        self, source: DataFrame, name: str, read: Sequence[Column], truth: Truth | None, options: ReadOptions
    ) -> None:
        """Prepare one Spark frame for a join or a filter, as `rows`, with the values that `--where` (`truth`) reads
        from the columns in `read`.

        The added column `live` is false for the rows that fail the condition whatever the other frame holds.
        """
        self.source, self.name, self.reads_text_dates = source, name, False
        self.rows = by_position(source).withColumn("live", sql.lit(True))
        self.reading_columns: list[str] = []
        if truth:
            readings = SparkReadings(by_position(source), source, name, truth.readings, options)
            for column in read:
                readings.add(column)
            absent = [column_name(x.term) for x in truth.readings if column_name(x.term) not in readings.frame.columns]
            padded = readings.frame.select("*", *(sql.lit(float("nan")).alias(name) for name in absent))
            self.rows = with_values(padded, {"live": truth.term > FALSE}).drop(*absent)
            self.reads_text_dates = readings.reads_text_dates
            names = {column_name(x.term) for x in truth.readings}
            self.reading_columns = [each for each in readings.frame.columns if each in names]

    def add_key(self, key: Column, drop_missing: bool) -> None:
        """Add the column `key` to `rows` as a join key: trimmed text, with 7.0 as 7.

        Raise if a row that may meet `--where` repeats a key, or lacks one without `drop_missing`.
        """
        text = sql.regexp_replace(as_text(self.source, key, self.name), r"(?U)^\s+|\s+$", "")
        self.rows = self.rows.withColumn(KEY, sql.when(text != "", sql.regexp_replace(text, WHOLE_KEY, "$1")))
        if not drop_missing and self.rows.where(f"live AND {KEY} IS NULL").take(1):
            raise StakesError(f"{self.name} has rows with no key ({Arg.ON}). Leave them out with {Arg.DROP_MISSING}.")
        _require_unique(self.live_keys, self.name)

    @property
    def live_keys(self) -> DataFrame:
        """The keys of the rows that may meet the condition, as a one-column frame."""
        return self.rows.where("live").select(KEY)

    def count_unmatched(self, others: Sequence["_Side"], drop_missing: bool, actual: Column | None = None) -> int:
        """Return how many rows that may meet `--where` have no join key, or one that none of the `others` has.

        Raise if there are any, unless `drop_missing`. `actual` is the others' column of outcomes, which the message may
        mention.
        """
        keys = self.live_keys
        for other in others:
            keys = keys.join(other.rows.select(KEY), KEY, "left_anti")
        if (count := keys.count()) and not drop_missing:
            first = [key for (key,) in keys.orderBy(KEY).take(KEYS_NAMED)]
            only = others[0].only_label(actual) if actual else None
            raise unmatched_keys(self.name, " or ".join(other.name for other in others), count, first, only)
        return count

    def only_label(self, column: Column) -> str | None:
        """Return the column's text if it has just one that is not empty, or else None."""
        labels = (
            self.rows.select(as_text(self.source, column, self.name).alias("y")).where("y != ''").distinct().take(2)
        )
        return labels[0][0] if len(labels) == 1 else None

    def texts(self, column: Column, name: str) -> DataFrame:
        """Return a frame of three columns: the join key, `live` (whether the row may meet `--where`), and `column` as
        text under this name.
        """
        position, _ = position_of(self.source.columns, column, self.name)
        return self.rows.selectExpr(KEY, "live", f"CAST(given_{position} AS STRING) AS {name}")


def _require_unique(keys: DataFrame, name: str) -> None:
    """Raise if a key occurs more than once. `name` is the frame's, for the message."""
    for key, _ in keys.dropna().groupBy(KEY).count().where("count > 1").orderBy(KEY).take(1):
        raise repeated_key(name, key)


class _ChosenRows:
    """This applies `--where` and `--outcomes`, leaving `frames` with only the chosen rows and the columns
    they lacked.
    """

    def __init__(
        self, frames: dict[str, DataFrame], layout: Layout, options: ReadOptions, selection: Selection
    ) -> None:
        """Join each frame to the outcomes if it lacks columns, and filter it by the condition."""
        self.frames = dict(frames)
        self.dropped = dict.fromkeys(frames, 0)
        self.where_notes: list[str] = []
        self.outcomes: list[Source] = []
        self.reads_text_dates, self._options = False, options
        self._truth = Truth(selection.where) if selection.where else None
        self._read = list(consulted_columns(self._truth).values())
        self._actual = layout.coded().get("actual")
        predicted = selection.predicted
        numbers = [each for each in layout.uncoded().values() if not predicted or each.name != predicted.name]
        turned = [predicted.labels, predicted.scores] if predicted else []
        self._asked = [*layout.coded().values(), *self._read, *turned, *numbers]
        lacking = self._lacking(selection) if selection.outcomes is not None else {}
        if lacking:
            self._join(lacking, selection.outcomes, str(selection.on))
        for name in frames:
            if self._truth and name not in lacking:
                side = self._side(frames[name], name, self._read)
                self.frames[name] = _with_user_names(self._filter(side.rows, side), frames[name].columns)

    def _lacking(self, selection: Selection) -> dict[str, list[Column]]:
        """Return, by frame, the needed columns that it lacks and must take from the outcomes.

        Raise if the frames lack different ones, or if a full run lacks none.
        """
        lacking = {
            name: [x for x in self._asked if not holds(frame.columns, _without_element(frame, x))]
            for name, frame in self.frames.items()
        }
        lacking = {name: columns for name, columns in lacking.items() if columns}
        if not lacking and not selection.is_partial:
            raise outcomes_not_needed(NAME)
        if len({tuple(columns) for columns in lacking.values()}) > 1:
            raise different_columns_lacking(*([column.name for column in columns] for columns in lacking.values()))
        return lacking

    def _side(self, source: DataFrame, name: str, read: Sequence[Column]) -> _Side:
        """Return a frame wrapped as a `_Side`, ready to be joined or filtered on the `--where` columns in `read`.

        Record too whether it reads dates from text.
        """
        side = _Side(source, name, read, self._truth, self._options)
        self.reads_text_dates |= side.reads_text_dates
        return side

    def _join(self, lacking: dict[str, list[Column]], outcomes: DataFrame, on: str) -> None:
        """Replace each frame in `lacking` with its rows joined to the outcomes on the key `on`, and filtered."""
        taken, drop_missing = next(iter(lacking.values())), self._options.drop_missing
        positions = sorted(
            {position_of(outcomes.columns, _without_element(outcomes, column), _OUTCOMES)[0] for column in taken}
        )
        known = self._side(outcomes, _OUTCOMES, [column for column in self._read if column in taken])
        own = [column for column in self._read if column not in taken]
        sides = [self._side(self.frames[name], name, own) for name in lacking]
        for side in (known, *sides):
            side.add_key(key_column(on, of_outcomes=side is known), drop_missing)
        if len(sides) > 1:
            _require_unique(sides[0].live_keys.union(sides[1].live_keys), f"{NAME}, with {Arg.TEST},")
        readings = known.reading_columns
        for side in sides:
            self._require_agreement(side, known)
            actual = self._actual if self._actual in taken else None
            live, may_be_absent = side.rows.where("live"), all(column.is_pending for column in taken)
            if may_be_absent:
                self.dropped[side.name] = live.where(f"{KEY} IS NULL").count() if drop_missing else 0
            else:
                self.dropped[side.name] = side.count_unmatched([known], drop_missing, actual)
            width = len(side.source.columns)
            added = [f"given_{position} AS given_{width + i}" for i, position in enumerate(positions)]
            partners = known.rows.where("live").selectExpr(KEY, *readings, *added)
            pairs = live.where(f"{KEY} IS NOT NULL").join(partners, KEY, "left" if may_be_absent else "inner")
            names = [*side.source.columns, *(outcomes.columns[position] for position in positions)]
            self.frames[side.name] = _with_user_names(self._filter(pairs, side), names)
        dropped = known.count_unmatched(sides, drop_missing)
        self.outcomes = [Source(_OUTCOMES, outcomes.count() - dropped, dropped)]

    def _require_agreement(self, side: _Side, known: _Side) -> None:
        """Raise if a needed column that both the cases (`side`) and the outcomes (`known`) have differs for
        some key.
        """
        for column in self._asked:
            if holds(side.source.columns, column) and holds(known.source.columns, column):
                cells = side.texts(column, "ours")
                used = cells.where("live")
                if column in self._read:  # It may be why a row is left out.
                    used = used.union(cells.join(side.live_keys, KEY, "left_anti"))
                pairs = used.join(known.texts(column, "theirs").where("live"), KEY)
                _require_equal_cells(pairs, column.name, [side.name, known.name], self._options)

    def _filter(self, rows: DataFrame, side: _Side) -> DataFrame:
        """Return those of `rows` that meet `--where`, and record how many rows of the frame `side` were left out or
        dropped.

        Raise if none does, or if some row cannot be decided and may not be dropped.
        """
        if (truth := self._truth) is None:
            return rows
        faults = {f"fault_{number}": fault for number, fault in enumerate(truth.faults)}
        rows = with_values(rows, {"truth": truth.term, **{name: fault.holds for name, fault in faults.items()}})
        tests = [f"truth = {TRUE}D", f"truth = {UNDECIDED}D", *faults]
        [(kept, dropped, *faulty)] = rows.selectExpr(*(f"count_if({test})" for test in tests)).collect()
        for count, fault in zip(faulty, truth.faults, strict=True):
            if count and not (fault.is_missing and self._options.drop_missing):
                raise undecided(f"{side.name}, in {counted(count, 'row')}", fault)
        total = side.source.count()
        if not kept:
            raise StakesError(f"{Arg.WHERE} leaves none of the {counted(total, 'row')} of {side.name}.")
        self.dropped[side.name] += dropped
        self.where_notes.append(left_out_note(side.name, total - kept - self.dropped[side.name], total))
        return rows.where(tests[0])


def _without_element(frame: DataFrame, column: Column) -> Column:
    """Return the column of vectors for an element such as `probability[1]`, and any other column as it is."""
    return split_element(frame.columns, column)[0]


def _with_user_names(rows: DataFrame, names: Sequence[str]) -> DataFrame:
    """Return only the frame's columns given_0, given_1 and so on, renamed to `names`. Working columns are dropped."""
    return rows.select(*(f"given_{position}" for position in range(len(names)))).toDF(*names)


def _with_positive_probability(
    frame: DataFrame, name: str, predicted: Predicted
) -> tuple[DataFrame, list[str], list[ScoreRange]]:
    """Return the frame with the probability of the positive class added, from that of the predicted class.

    Also return the predicted labels, and the range of the scores under each prediction.
    """
    score, is_positive = terms.column(predicted.score), terms.code("is positive")
    rows = by_position(frame).withColumn(column_name(score), Numbers(frame, predicted.scores, name).value)
    subject = f"{name}: column {quoted(predicted.column)} ({Arg.PREDICTED})"
    rows, texts = with_places(rows, as_text(frame, predicted.labels, name), subject, limits.SEGMENTS)
    labels = [text for text in texts if text.strip().lower() not in MISSING]
    flags = [label_key(text) == label_key(predicted.positive) if text in labels else -1 for text in texts]
    rows = with_values(
        looked_up(rows, {column_name(is_positive): flags}), {"turned": predicted.term(is_positive > 0.0)}
    )
    turned = sql.when(sql.col(column_name(is_positive)) >= 0, sql.col("turned"))
    scores = rows.where(turned.isNotNull()).groupBy(sql.col(column_name(is_positive)) > 0)
    figures = (each.format(column_name(score)) for each in ("min({})", "max({})", "count_if({} < 0.5)", "count({})"))
    score_ranges = [ScoreRange(*row) for row in scores.agg(*map(sql.expr, figures)).collect() if row[-1]]
    # A column that already has the name would be found in place of the new probability.
    kept = [
        (f"given_{i}", x) for i, x in enumerate(frame.columns) if not holds([x], Column(predicted.name, "number", ""))
    ]
    return rows.select(*(x for x, _ in kept), turned).toDF(*(x for _, x in kept), predicted.name), labels, score_ranges


def _require_equal_cells(pairs: DataFrame, column: str, sources: Sequence[str], options: ReadOptions) -> None:
    """Raise if a column's two copies differ for some key, as numbers, days or labels.

    `pairs` has the key, and each frame's cell as text in `ours` and `theirs`. `sources` names the two frames.
    """
    ours, theirs = (f"try_cast({name} AS DOUBLE)" for name in ("ours", "theirs"))
    is_same = f"ours <=> theirs OR coalesce(abs({ours} - {theirs}) <= {SAME_NUMBER}D * abs({theirs}), false)"
    spellings = pairs.where(f"NOT ({is_same})").groupBy("ours", "theirs").agg(sql.min(KEY).alias(KEY))
    rows = spellings.orderBy(KEY).take(_MOST_SPELLINGS + 1)
    if not rows:
        return
    cells = pl.DataFrame([row[:2] for row in rows], schema=dict.fromkeys("01", pl.String), orient="row")
    chunk = Chunk(cells, range(1, len(rows) + 1), 1.0)

    def values(position: int) -> Array:
        """Return the first or second frame's collected cells as numbers that are equal for equal values."""
        subject = f"{sources[position]}: column {quoted(column)}"
        return Cells(position, subject, options, (), lambda _: [chunk]).read(chunk, "anything")

    if (wrong := differ(values(0), values(1))).any():
        *texts, key = rows[int(wrong.argmax())]
        raise disagreement(column, f"the key {quoted(key)}", sources, texts)
    if len(rows) > _MOST_SPELLINGS:
        raise StakesError(
            f"Both frames have the column {quoted(column)}, and write more than {_MOST_SPELLINGS:,} of its values "
            "differently, which is too many to compare. Drop the one that should not be used."
        )
