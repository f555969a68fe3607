"""`--where`, `--outcomes` and `--predicted` on Spark: the frames are prepared, and then loaded like any others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from stakes.backends.numpy.store import Store
from stakes.backends.spark.expressions import stored
from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import MISSING, label_key
from stakes.core.results import Source
from stakes.core.truth import FALSE, TRUE, UNDECIDED, Truth
from stakes.core.words import counted
from stakes.io.cases.layout import Cases, Layout, Selection, may_be_stacked
from stakes.io.cases.predicted import Predicted, ScoreRange
from stakes.io.loading import is_spark
from stakes.io.reading.headers import holds, position_of
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.reading.values.vectors import split_element
from stakes.io.rows.choosing import consulted_columns, left_out_note, undecided
from stakes.io.rows.keys import BY_POSITION, KEY, KEYS_NAMED, WHOLE_KEY, key_column, repeated_key, unmatched_keys
from stakes.io.rows.opening import no_effect, uneven_needs
from stakes.io.spark.agreement import require_agreement
from stakes.io.spark.columns import Labels, Numbers, by_position
from stakes.io.spark.conditions import SparkReadings, as_text, looked_up, with_places, with_values
from stakes.io.spark.loading import NAME, TEST_NAME, load_spark_cases
from stakes.io.spark.second_look import count_lookalikes, find_repeats

_OUTCOMES = "the Spark frame of outcomes"


def load_prepared_cases(
    store: Store, frame: DataFrame, test: DataFrame | None, layout: Layout, options: ReadOptions, selection: Selection
) -> Cases:
    _require_frames(frame, test, options, selection)
    frames = {NAME: frame} if test is None else {NAME: frame, TEST_NAME: test}
    chosen = _Chosen(frames, layout, options, selection)
    frames, labels, score_ranges = dict(chosen.frames), list[str](), list[ScoreRange]()
    if selection.predicted:
        for name, each in frames.items():
            frames[name], own_labels, own_spreads = _turned(each, name, selection.predicted)
            labels, score_ranges = labels + own_labels, score_ranges + own_spreads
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
        notes=[*cases.notes, *chosen.notes],
        lookalikes=partial(count_lookalikes, frames, layout),
    )


def _require_frames(frame: DataFrame, test: object, options: ReadOptions, selection: Selection) -> None:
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
    groups = (column for column in layout.coded().values() if column.kind == "group")
    return any(Labels(frame, column, NAME, options.date_order).reads_text_dates for column in groups)


class _Side:
    """A frame by position, with its key, what the condition reads of it, and `live` as in a local join."""

    def __init__(
        self, source: DataFrame, name: str, read: Sequence[Column], truth: Truth | None, options: ReadOptions
    ) -> None:
        self.source, self.name, self.reads_text_dates = source, name, False
        self.rows = by_position(source).withColumn("live", sql.lit(True))
        if truth:
            readings = SparkReadings(by_position(source), source, name, truth.readings, options)
            for column in read:
                readings.add(column)
            absent = [stored(x.term) for x in truth.readings if stored(x.term) not in readings.frame.columns]
            padded = readings.frame.select("*", *(sql.lit(float("nan")).alias(name) for name in absent))
            self.rows = with_values(padded, {"live": truth.term > FALSE}).drop(*absent)
            self.reads_text_dates = readings.reads_text_dates

    def add_key(self, on: str, drop_missing: bool) -> None:
        text = sql.regexp_replace(as_text(self.source, key_column(on), self.name), r"(?U)^\s+|\s+$", "")
        self.rows = self.rows.withColumn(KEY, sql.when(text != "", sql.regexp_replace(text, WHOLE_KEY, "$1")))
        if not drop_missing and self.rows.where(f"live AND {KEY} IS NULL").take(1):
            raise StakesError(f"{self.name} has rows with no key ({Arg.ON}). Leave them out with {Arg.DROP_MISSING}.")
        _require_unique(self.live_keys, self.name)

    @property
    def live_keys(self) -> DataFrame:
        return self.rows.where("live").select(KEY)

    def strangers(self, others: Sequence["_Side"], drop_missing: bool, actual: Column | None = None) -> int:
        """The number of live rows whose key is in none of the others. `actual` is a column of theirs."""
        keys = self.live_keys
        for other in others:
            keys = keys.join(other.rows.select(KEY), KEY, "left_anti")
        if (count := keys.count()) and not drop_missing:
            first = [key for (key,) in keys.orderBy(KEY).take(KEYS_NAMED)]
            only = others[0].only_label(actual) if actual else None
            raise unmatched_keys(self.name, " or ".join(other.name for other in others), count, first, only)
        return count

    def only_label(self, column: Column) -> str | None:
        labels = (
            self.rows.select(as_text(self.source, column, self.name).alias("y")).where("y != ''").distinct().take(2)
        )
        return labels[0][0] if len(labels) == 1 else None

    def texts(self, column: Column, name: str) -> DataFrame:
        """The key, `live`, and the column under this name."""
        position, _ = position_of(self.source.columns, column, self.name)
        return self.rows.selectExpr(KEY, "live", f"CAST(given_{position} AS STRING) AS {name}")


def _require_unique(keys: DataFrame, name: str) -> None:
    for key, _ in keys.dropna().groupBy(KEY).count().where("count > 1").orderBy(KEY).take(1):
        raise repeated_key(name, key)


class _Chosen:
    """`frames` with only the chosen rows, and with the columns that they lacked."""

    def __init__(
        self, frames: dict[str, DataFrame], layout: Layout, options: ReadOptions, selection: Selection
    ) -> None:
        self.frames, self.dropped, self.notes = dict(frames), dict.fromkeys(frames, 0), list[str]()
        self.outcomes: list[Source] = []
        self.reads_text_dates, self._options = False, options
        self._truth = Truth(selection.where) if selection.where else None
        self._read = list(consulted_columns(self._truth).values())
        self._actual, predicted = layout.coded().get("actual"), selection.predicted
        numbers = [each for each in layout.uncoded().values() if not predicted or each.name != predicted.name]
        turned = [predicted.labels, predicted.scores] if predicted else []
        self._asked = [*layout.coded().values(), *self._read, *turned, *numbers]
        lacking = self._lacking(selection) if selection.outcomes is not None else {}
        if lacking:
            self._join(lacking, selection.outcomes, str(selection.on))
        for name in frames:
            if self._truth and name not in lacking:
                side = self._side(frames[name], name, self._read)
                self.frames[name] = _named(self._meeting(side.rows, side), frames[name].columns)

    def _lacking(self, selection: Selection) -> dict[str, list[Column]]:
        lacking = {
            name: [x for x in self._asked if not holds(frame.columns, _whole(frame, x))]
            for name, frame in self.frames.items()
        }
        lacking = {name: columns for name, columns in lacking.items() if columns}
        if not lacking and not selection.is_partial:
            raise no_effect(NAME)
        if len({tuple(columns) for columns in lacking.values()}) > 1:
            raise uneven_needs(*([column.name for column in columns] for columns in lacking.values()))
        return lacking

    def _side(self, source: DataFrame, name: str, read: Sequence[Column]) -> _Side:
        side = _Side(source, name, read, self._truth, self._options)
        self.reads_text_dates |= side.reads_text_dates
        return side

    def _join(self, lacking: dict[str, list[Column]], outcomes: DataFrame, on: str) -> None:
        taken, drop_missing = next(iter(lacking.values())), self._options.drop_missing
        positions = sorted({position_of(outcomes.columns, _whole(outcomes, column), _OUTCOMES)[0] for column in taken})
        known = self._side(outcomes, _OUTCOMES, [column for column in self._read if column in taken])
        own = [column for column in self._read if column not in taken]
        sides = [self._side(self.frames[name], name, own) for name in lacking]
        for side in (known, *sides):
            side.add_key(on, drop_missing)
        if len(sides) > 1:
            _require_unique(sides[0].live_keys.union(sides[1].live_keys), f"{NAME}, with {Arg.TEST},")
        readings = [name for name in known.rows.columns if name.startswith("column_")]
        for side in sides:
            self._require_agreement(side, known)
            actual = self._actual if self._actual in taken else None
            self.dropped[side.name] = side.strangers([known], drop_missing, actual)
            width = len(side.source.columns)
            added = [f"given_{position} AS given_{width + i}" for i, position in enumerate(positions)]
            pairs = side.rows.where("live").join(known.rows.where("live").selectExpr(KEY, *readings, *added), KEY)
            names = [*side.source.columns, *(outcomes.columns[position] for position in positions)]
            self.frames[side.name] = _named(self._meeting(pairs, side), names)
        dropped = known.strangers(sides, drop_missing)
        self.outcomes = [Source(_OUTCOMES, outcomes.count() - dropped, dropped)]

    def _require_agreement(self, side: _Side, known: _Side) -> None:
        for column in self._asked:
            if holds(side.source.columns, column) and holds(known.source.columns, column):
                cells = side.texts(column, "ours")
                used = cells.where("live")
                if column in self._read:  # It may be why a row is left out.
                    used = used.union(cells.join(side.live_keys, KEY, "left_anti"))
                pairs = used.join(known.texts(column, "theirs").where("live"), KEY)
                require_agreement(pairs, column.name, [side.name, known.name], self._options)

    def _meeting(self, rows: DataFrame, side: _Side) -> DataFrame:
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
        self.notes.append(left_out_note(side.name, total - kept - self.dropped[side.name], total))
        return rows.where(tests[0])


def _whole(frame: DataFrame, column: Column) -> Column:
    """For an element such as `probability[1]`, the column of vectors."""
    return split_element(frame.columns, column)[0]


def _named(rows: DataFrame, names: Sequence[str]) -> DataFrame:
    return rows.select(*(f"given_{position}" for position in range(len(names)))).toDF(*names)


def _turned(frame: DataFrame, name: str, predicted: Predicted) -> tuple[DataFrame, list[str], list[ScoreRange]]:
    """The frame with the probability of the positive class, the predicted labels, and the scores of each."""
    score, is_positive = terms.column(predicted.score), terms.code("is positive")
    rows = by_position(frame).withColumn(stored(score), Numbers(frame, predicted.scores, name).value)
    subject = f"{name}: column {quoted(predicted.column)} ({Arg.PREDICTED})"
    rows, texts = with_places(rows, as_text(frame, predicted.labels, name), subject, limits.SEGMENTS)
    labels = [text for text in texts if text.strip().lower() not in MISSING]
    flags = [label_key(text) == label_key(predicted.positive) if text in labels else -1 for text in texts]
    rows = with_values(looked_up(rows, {stored(is_positive): flags}), {"turned": predicted.term(is_positive > 0.0)})
    turned = sql.when(sql.col(stored(is_positive)) >= 0, sql.col("turned"))
    scores = rows.where(turned.isNotNull()).groupBy(sql.col(stored(is_positive)) > 0)
    figures = (each.format(stored(score)) for each in ("min({})", "max({})", "count_if({} < 0.5)", "count({})"))
    score_ranges = [ScoreRange(*row) for row in scores.agg(*map(sql.expr, figures)).collect() if row[-1]]
    # A column that already has the name would be found in place of the turned score.
    kept = [
        (f"given_{i}", x) for i, x in enumerate(frame.columns) if not holds([x], Column(predicted.name, "number", ""))
    ]
    return rows.select(*(x for x, _ in kept), turned).toDF(*(x for _, x in kept), predicted.name), labels, score_ranges
