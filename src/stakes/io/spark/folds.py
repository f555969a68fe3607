"""This module deals a Spark frame's rows into folds for cross-validation.

Up to `SORTED_CASES` cases, they are the very folds that a local table gets.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from pyspark.sql import DataFrame

from stakes.backends.numpy.evaluator import field
from stakes.backends.spark.expressions import column_name, with_terms
from stakes.backends.spark.stable_rows import may_cache
from stakes.backends.spark.table import SparkTable
from stakes.backends.table import Key, Query
from stakes.core import terms
from stakes.core.terms import Term
from stakes.io.cases.folds import SORTED_CASES, Dealer, deal
from stakes.io.cases.layout import ACTUAL, CLUSTER, FOLDS, PART, Layout

_PLACE = terms.code("place")
# A frequency up to here is dealt case by case. Past it, a fold's share is drawn from the normal approximation.
_DEALT_SINGLY = 50


def with_folds(table: SparkTable, layout: Layout, labels: Mapping[str, Sequence[str]]) -> DataFrame:
    """Return the table's Spark frame with each row's cross-validation fold in the column PART.

    A cluster stays in one fold, and a row with a frequency is split among folds. The table's label codes must follow
    the labels' sorted order.
    """
    frame = table.frame
    if table.rows <= SORTED_CASES:
        outcome = Key(ACTUAL, len(labels["actual"]))
        if layout.cluster is not None:
            return _with_part(frame, _folds_of_clusters(table, outcome, layout, labels))
        size = terms.number(1) if layout.frequency is None else terms.column(layout.frequency)
        [tally] = table.tally(Query([outcome], [size]))
        if tally.sums.sum() <= SORTED_CASES:
            return _dealt_in_order(frame, tally.sums[0].astype(int).tolist(), layout)
    seed = f"'{layout.seed}'"
    if layout.cluster is not None:
        # Each run of five clusters holds every fold once, so that even a few clusters fill them all.
        turn = f"pmod(xxhash64({seed}, {column_name(CLUSTER)} div {FOLDS}), {FOLDS})"
        return frame.selectExpr("*", f"({column_name(CLUSTER)} + {turn}) % {FOLDS} AS {column_name(PART)}")
    placed = _with_draw(frame, seed)
    if layout.frequency is None:
        return placed.selectExpr(*frame.columns, f"pmod(draw, {FOLDS}) AS {column_name(PART)}")
    return _shared_out(placed, column_name(terms.column(layout.frequency))).select(*frame.columns, column_name(PART))


def _with_draw(frame: DataFrame, seed: str) -> DataFrame:
    """Return the frame with a random integer in the column `draw`, which a row gets again when it is recomputed."""
    if may_cache(frame):
        # Sorted, so that a partition that is lost and made again gives its rows the same places.
        placed = frame.sortWithinPartitions(*frame.columns)
        return placed.selectExpr("*", f"xxhash64({seed}, monotonically_increasing_id()) AS draw")
    # The partitions may differ from pass to pass, so a row is known by its values and its place among its twins.
    values = ", ".join(frame.columns)
    place = f"row_number() OVER (PARTITION BY {values} ORDER BY {values})"
    return frame.selectExpr("*", f"xxhash64({seed}, {values}, {place}) AS draw")


def _with_part(frame: DataFrame, part: Term) -> DataFrame:
    """Return the frame with the column PART added, which holds each row's fold as the formula `part` gives it."""
    extended, [text] = with_terms(frame, [part])
    return extended.selectExpr(*frame.columns, f"{text} AS {column_name(PART)}")


def _folds_of_clusters(table: SparkTable, outcome: Key, layout: Layout, labels: Mapping[str, Sequence[str]]) -> Term:
    """Return a term that looks up each row's fold by its cluster, with the folds that the same data would get without
    Spark.

    Only the number of rows of each outcome in each cluster is collected.
    """
    folds = np.zeros(len(labels["cluster"]), int)
    [tally] = table.tally(Query([outcome, Key(CLUSTER, len(folds))]))
    fields = {field(x): np.repeat(key, tally.rows) for x, key in zip((ACTUAL, CLUSTER), tally.keys, strict=True)}
    bare = Layout(layout.actual, {}, cluster=layout.cluster, cross_validate=True, seed=layout.seed)
    for block, _ in Dealer(bare, labels).blocks(fields, whole=True):
        folds[block[field(CLUSTER)]] = block[field(PART)]
    return terms.lookup(CLUSTER, folds)


def _dealt_in_order(frame: DataFrame, sizes: Sequence[int], layout: Layout) -> DataFrame:
    """Return the frame with the folds that a local table gets, by sorting the rows and dealing them in that order.

    `sizes` are the numbers of cases of each outcome that occurs. A row with a frequency becomes that many rows.
    """
    if layout.frequency is not None:
        frequency = column_name(terms.column(layout.frequency))
        frame = frame.selectExpr("*", f"explode(sequence(1, CAST({frequency} AS INT))) AS copy").drop("copy")
    codes = [terms.code(name) for name in layout.coded() if name != "actual"]
    readings = [reading.term for reading in layout.readings]
    order = ", ".join(map(column_name, [ACTUAL, *map(terms.column, layout.numbers), *codes, *readings]))
    # A window without a partition logs a warning, and Spark drops a partition that is plainly constant.
    place = f"row_number() OVER (PARTITION BY {column_name(ACTUAL)} < 0 ORDER BY {order}) - 1 AS {column_name(_PLACE)}"
    folds = np.concatenate([deal(size, layout.seed) for size in sizes])
    dealt = _with_part(frame.selectExpr("*", place), terms.lookup(_PLACE, folds)).drop(column_name(_PLACE))
    return dealt if layout.frequency is None else dealt.drop(frequency).selectExpr("*", f"1D AS {frequency}")


def _shared_out(frame: DataFrame, frequency: str) -> DataFrame:
    """Return the frame with the cases of each row, counted in the column `frequency`, shared among the folds at random.

    A row becomes one row for each fold that gets any of its cases. The draw is multinomial: each fold in turn takes a
    binomial share of the cases that are left.
    """
    frame = frame.selectExpr("*", f"CAST({frequency} AS BIGINT) AS left_0").drop(frequency)
    for fold in range(FOLDS - 1):
        left, folds = f"left_{fold}", FOLDS - fold
        singly = f"size(filter(sequence(0, {left}), i -> i > 0 AND pmod(xxhash64(draw, {fold}, i), {folds}) = 0))"
        u, v = (f"((pmod(xxhash64(draw, {fold}, {salt}), {1 << 52}) + 0.5D) / {1 << 52})" for salt in (-1, -2))
        normal = f"sqrt(-2 * ln({u})) * cos(2 * pi() * {v})"
        drawn = f"least({left}, greatest(0, floor(({left} + {normal} * sqrt({left} * {folds - 1})) / {folds} + 0.5D)))"
        frame = frame.selectExpr("*", f"{left} - IF({left} <= {_DEALT_SINGLY}, {singly}, {drawn}) AS left_{fold + 1}")
    shares = [*(f"left_{fold} - left_{fold + 1}" for fold in range(FOLDS - 1)), f"left_{FOLDS - 1}"]
    rows = f"posexplode(CAST(array({', '.join(shares)}) AS ARRAY<DOUBLE>)) AS ({column_name(PART)}, {frequency})"
    return frame.selectExpr("*", rows).where(f"{frequency} > 0")
