"""This module reads and checks the wanted columns of a Spark frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from pyspark.sql import Column as Expression
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from stakes.backends.spark.expressions import column_name, with_terms
from stakes.core import limits
from stakes.core.arguments import Arg, spelled
from stakes.core.errors import StakesError
from stakes.core.label_maps import map_of
from stakes.core.terms import Term
from stakes.core.truth import Reading
from stakes.io.cases.layout import NO_SCORE, Check
from stakes.io.cases.unbought_rows import is_unbought
from stakes.io.reading.options import DEFAULTS, Column, ReadOptions
from stakes.io.spark.columns import Labels, Numbers, by_position, numbers_in
from stakes.io.spark.conditions import SparkReadings

# Room for values that merge into one label, such as the days of a month.
_SPARE_VALUES = 50_000


@dataclass(frozen=True)
class Inspection:
    """An inspection is what one pass over a Spark frame found.

    `rows` have no missing value, and `counted` of those have a weight or frequency above zero. `texts` are each label
    column's distinct values, in order of first appearance.
    """

    rows: int
    counted: int
    dropped: int
    texts: Mapping[str, Sequence[str]]


def _with_readings(
    frame: DataFrame, name: str, columns: Sequence[Column], options: ReadOptions
) -> tuple[SparkReadings, list[str]]:
    """Convert the `columns` that rules' conditions read into numeric columns of the Spark frame.

    Return the `SparkReadings` that holds the new frame, and the names of its columns that flag a row to drop for a
    missing value. There are such flags only with `drop_missing`.
    """
    strict = [x for x in columns if options.drop_missing and not x.may_be_missing]
    gaps = list(dict.fromkeys(Reading(x.name, "missing") for x in strict))
    read = SparkReadings(by_position(frame), frame, name, [*(x.reading for x in columns if x.reading), *gaps], options)
    for column in {x.name: x for x in columns}.values():
        read.add(column)
    return read, [column_name(gap.term) for gap in gaps]


class SparkReader:
    """This reader types the `wanted` columns of a Spark frame, and builds the tests that each row must pass.

    `wanted` is keyed by the names that the columns get in `typed`, which keeps the user's columns by position. By the
    same keys, `excused` has the rows in which a score may be missing. `complete` is the SQL test for a row with no
    missing value.
    """

    def __init__(
        self,
        frame: DataFrame,
        name: str,
        wanted: Mapping[str, Column],
        checks: Sequence[Check],
        options: ReadOptions = DEFAULTS,
        excused: Mapping[str, Term] | None = None,
    ) -> None:
        """Find and type the wanted columns, and build a test for each check.

        The rows are tested only by `inspect` or `guarded`.
        """
        self.name = name
        self.numbers = {
            key: numbers_in(frame, x, name, options.map, is_excusable=key in (excused or {}))
            for key, x in wanted.items()
            if x.kind == "number"
        }
        self.labels = {
            key: Labels(frame, x, name, options.date_order, map_of(x.name, options.map))
            for key, x in wanted.items()
            if x.kind != "number" and not x.reading
        }
        self.columns: dict[str, Numbers | Labels] = {**self.numbers, **self.labels}
        read, gaps = _with_readings(frame, name, [x for x in wanted.values() if x.reading], options)
        self.keys = list(wanted)
        self.reads_text_dates = read.reads_text_dates or any(x.reads_text_dates for x in self.labels.values())
        typed = read.frame.select("*", *(column.value.alias(key) for key, column in self.columns.items()))
        for key, excuse in (excused or {}).items():
            typed, [is_excused] = with_terms(typed, [excuse])
            typed = typed.withColumn(key, sql.coalesce(sql.col(key), sql.when(sql.expr(is_excused), NO_SCORE)))
        self.typed, tests = with_terms(typed, [check.holds for check in checks])
        self.complete = " AND ".join(
            ["true", *(f"{key} IS NOT NULL" for key in self.columns), *(f"{gap} = 0" for gap in gaps)]
        )
        self._unbought: str | None = None
        if options.drop_missing and (lacks := is_unbought(checks)) is not None:
            self.typed, [fails] = with_terms(self.typed, [lacks])
            # Spark would copy this long formula into each filter on it, and run out of memory compiling that. It moves
            # no filter past a column that is not deterministic, as one that reads the partition's number is not.
            flag = f"spark_partition_id() >= 0 AND {self.complete} AND coalesce({fails}, false)"
            self.typed, self._unbought = self.typed.withColumn("unbought", sql.expr(flag)), "unbought"
            self.complete += f" AND NOT {self._unbought}"
        # What can be wrong with a complete row: a test, and the message.
        self.faults = [
            (f"abs({key}) > {limits.MAGNITUDE}D", f"{column.subject} is infinite or past {limits.MAGNITUDE:g}.")
            for key, column in self.numbers.items()
        ]
        self.faults += [
            (f"NOT coalesce({test}, false)", f"{name}: {check.message}")
            for test, check in zip(tests, checks, strict=True)
        ]
        for column in self.numbers.values():
            for test, message in column.faults:
                self.refuse(test, message)

    def refuse(self, test: Expression, message: str) -> None:
        """Register a row check for `inspect` and `guarded`: a row for which `test` is true is an error with this
        message.

        `test` uses the columns given_0, given_1 and so on. It is reported before any other fault, since it may cause
        them.
        """
        name = f"fault_{len(self.faults)}"
        self.typed = self.typed.withColumn(name, test)
        self.faults.insert(0, (name, message))

    def inspect(self, counted: str = "true", *, drop_missing: bool | None = None) -> Inspection:
        """Make one pass that raises on bad rows, counts the others and finds the distinct labels.

        `counted` is the SQL test for a row that counts. `drop_missing` is None where there is no such option.
        """
        of_complete = ["true", counted, *(test for test, _ in self.faults)]
        tests = [*(f"{self.complete} AND {test}" for test in of_complete), f"NOT ({self.complete})"]
        texts, counts = self._scan([*tests, *(f"{key} IS NULL" for key in self.columns)])
        rows, sized, *faulty, dropped = counts[: len(tests)]
        if dropped and not (drop_missing and rows):
            raise self._missing_values_error(counts[len(tests) :], drop_missing)
        for count, (_, message) in zip(faulty, self.faults, strict=True):
            if count:
                raise StakesError(f"{message} Rows affected: {count:,} of {rows:,}.")
        return Inspection(rows, sized, dropped, texts)

    def lacking_and_all(self, size: Term) -> tuple[float, float]:
        """Return the cases that are dropped for want of a priced score, and all of them, where a row has this size."""
        if self._unbought is None:
            return 0, 0
        typed, [cases] = with_terms(self.typed, [size])
        sums = (f"sum(IF({test}, {cases}, 0))" for test in (self._unbought, f"{self._unbought} OR {self.complete}"))
        [(lacking, everyone)] = typed.selectExpr(*sums).collect()
        return float(lacking or 0), float(everyone or 0)

    def _scan(self, tests: Sequence[str]) -> tuple[dict[str, list[str]], list[int]]:
        """Return each label column's distinct texts, and the number of rows that pass each SQL test, from one job."""
        texts = [f"IF({self.complete}, {key}, NULL)" for key in self.labels] or ["CAST(NULL AS STRING)"]
        flags = [f"{test} AS test_{position}" for position, test in enumerate(tests)]
        flagged = self.typed.selectExpr(
            "monotonically_increasing_id() AS place", f"array({', '.join(texts)}) AS texts", *flags
        )
        # The counts go with the first column's texts only.
        passed = ", ".join(f"count_if(test_{position})" for position in range(len(tests)))
        distinct = (
            flagged.selectExpr("*", "posexplode(texts) AS (owner, text)")
            .groupBy("owner", "text")
            .agg(sql.expr("min(place) AS place"), sql.expr(f"IF(owner = 0, array({passed}), NULL) AS passed"))
        )
        most = sum(column.most for column in self.labels.values()) + _SPARE_VALUES
        distinct_rows = distinct.take(most + 1)
        if len(distinct_rows) > most:
            raise self._too_many(distinct)
        by_owner: list[list[str]] = [[] for _ in texts]
        for owner, text, _, _ in sorted(distinct_rows, key=lambda row: row[2]):
            if text is not None:
                by_owner[owner].append(text)
        counts = zip([0] * len(tests), *(row[3] for row in distinct_rows if row[3]), strict=True)
        return dict(zip(self.labels, by_owner, strict=False)), [sum(each) for each in counts]

    def _too_many(self, distinct: DataFrame) -> StakesError:
        """Return the error for the label column that is furthest past its limit on distinct values."""
        columns = list(self.labels.values())
        counts = distinct.groupBy("owner").count().collect()
        column = columns[max(counts, key=lambda row: row[1] - columns[row[0]].most)[0]]
        return StakesError(f"{column.subject} has more than {column.most:,} different values, which is the limit.")

    def _missing_values_error(self, counts: Sequence[int], drop_missing: bool | None) -> StakesError:
        """Return the error that gives each column's count of missing values, and says what to do about them."""
        gaps = {column.subject: count for column, count in zip(self.columns.values(), counts, strict=True) if count}
        sentences = [
            f"{subject} has {count:,} missing {'values' if count > 1 else 'value'}." for subject, count in gaps.items()
        ]
        advice = {
            None: "Fill them in, or filter those rows out.",
            False: f"Fill them in, or leave those rows out with {Arg.DROP_MISSING}.",
            True: f"{Arg.DROP_MISSING} leaves no rows.",
        }
        return StakesError(" ".join([*sentences, advice[drop_missing]]))

    def guarded(self, value: Expression) -> Expression:
        """Return an expression that gives `value`, but fails the job that reaches a row with a missing or bad value."""
        gaps = [(f"{key} IS NULL", f"{column.subject} has a missing value.") for key, column in self.columns.items()]
        branches = sql.when(sql.lit(False), value)
        for test, message in chain(gaps, self.faults):
            branches = branches.when(sql.expr(test), sql.raise_error(sql.lit(spelled(message))))
        return branches.otherwise(value)
