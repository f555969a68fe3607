"""This module loads labelled cases from Spark frames.

The source is read twice: to check it, and to keep the columns that are needed.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import reduce

import numpy as np
from pyspark.sql import DataFrame

from stakes.backends.numpy.store import Store
from stakes.backends.spark.expressions import column_name
from stakes.backends.spark.stable_rows import keep
from stakes.backends.spark.table import SparkTable
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.label_maps import map_of
from stakes.core.results import Source
from stakes.io.cases.column_kinds import read_by_policies
from stakes.io.cases.folds import SORTED_CASES, ranks
from stakes.io.cases.layout import PART, SPLIT, TEST, TRAIN, Cases, Layout
from stakes.io.cases.split import DateSplit
from stakes.io.cases.unbought_rows import note_on_unbought_rows
from stakes.io.loading import LABEL_KEY_BY_KIND
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.spark.columns import kinds_in, with_codes
from stakes.io.spark.folds import with_folds
from stakes.io.spark.reader import Inspection, SparkReader

NAME, TEST_NAME = "the Spark frame", "the Spark test frame"


def load_spark_cases(
    store: Store, frame: DataFrame, test: DataFrame | None, layout: Layout, options: ReadOptions
) -> Cases:
    """Check the frames, keep the columns that `layout` names on the cluster, and return the cases.

    With `test`, the rows of `frame` are the TRAIN part. What Spark keeps is released when `store` closes.
    """
    readers = _readers(frame, test, layout, options)
    sizes = [column_name(terms.column(name)) for name in (layout.weight, layout.frequency) if name is not None]
    counted = " AND ".join(["true", *(f"{size} > 0" for size in sizes)])
    inspections = [reader.inspect(counted, drop_missing=options.drop_missing) for reader in readers]
    for reader, inspection in zip(readers, inspections, strict=True):
        if not inspection.counted:
            raise StakesError(f"{reader.name} has no rows{' that count' if inspection.rows else ''}.")
    parts = [reader.typed.where(f"{reader.complete} AND {counted}").select(*reader.keys) for reader in readers]
    labels = {}
    for name, column in layout.coded().items():
        key = column_name(terms.code(name))
        labels[name], codes = _shared_codes(key, column, readers, inspections)
        parts = [
            with_codes(part, key, each.texts[key], x) for part, each, x in zip(parts, inspections, codes, strict=True)
        ]
    notes = _checked_maps(readers[0], layout, options)
    for reader in readers:
        notes += note_on_unbought_rows(reader.name, layout.checks, *reader.lacking_and_all(layout.size))
    rows = sum(inspection.counted for inspection in inspections)
    cases = _union_with_parts(parts, layout, labels.get("split", ()))
    # In one partition, few rows are tallied without a shuffle.
    cases = cases.repartition(1) if rows <= SORTED_CASES else cases
    with ExitStack() as meanwhile:
        if layout.cross_validate:
            unfolded = keep(meanwhile, cases, rows) if rows <= SORTED_CASES else SparkTable(cases, rows)
            cases = with_folds(unfolded, layout, labels)
        expands = layout.cross_validate and layout.frequency is not None
        table = keep(store.cleanup, cases, None if expands else rows)
    sources = [Source(reader.name, each.rows, each.dropped) for reader, each in zip(readers, inspections, strict=True)]
    kinds = kinds_in(frame, read_by_policies(layout).values())
    return Cases(table, labels, sources, notes, kinds=kinds, decisions=layout.decisions)


def _wanted(layout: Layout) -> dict[str, Column]:
    """Return the columns that the layout reads, by the names that they get in the typed frame."""
    wanted = {column_name(terms.code(name)): column for name, column in layout.coded().items()}
    return wanted | {column_name(term): column for term, column in layout.uncoded().items()}


def _checked_maps(reader: SparkReader, layout: Layout, options: ReadOptions) -> list[str]:
    """Return the notes on the labels that each map's `*` covered, and raise if a new map seems to have a slip."""
    notes = []
    for key, wanted in _wanted(layout).items():
        if (column := reader.columns.get(key)) and (labels := map_of(wanted.name, options.map)):
            notes += labels.notes_on_others(column.mapped_texts)
            if labels.column in options.new_maps:
                labels.refuse_slips(column.mapped_texts, column.subject)
    return list(dict.fromkeys(notes))


def _readers(frame: DataFrame, test: DataFrame | None, layout: Layout, options: ReadOptions) -> list[SparkReader]:
    """Return a reader for the frame and one for any test frame.

    Raise on an option that has no effect on them, or on a cost given as an array, since a Spark frame's rows have no
    order.
    """
    for option in ("sheet", "encoding", "separator", "decimal"):
        if getattr(options, option) is not None:
            raise StakesError(f"{Arg[option.upper()]} has no effect on {NAME}: it is for files.")
    for name in layout.arrays:
        raise StakesError(
            f"The cost {quoted(name)} is an array, but the rows of {NAME} have no order to match it. "
            "Put it in a column and name that column."
        )
    frames = {NAME: frame} if test is None else {NAME: frame, TEST_NAME: test}
    wanted = _wanted(layout)
    excused = {column_name(terms.column(name)): layout.knock_outs.decides_case for name in layout.excused}
    readers = [SparkReader(each, name, wanted, layout.checks, options, excused) for name, each in frames.items()]
    for reader in readers:
        if options.date_order and not reader.reads_text_dates:
            raise StakesError(f"{Arg.DATE_ORDER} has no effect on {reader.name}: no dates are read from text.")
    return readers


def _shared_codes(
    key: str, column: Column, readers: Sequence[SparkReader], inspections: Sequence[Inspection]
) -> tuple[list[str], list[list[int]]]:
    """Give a column's labels the same integer codes in all the frames.

    Return the labels in sorted order and, for each frame, the index among them of each of its distinct texts.
    """
    known: dict[str, tuple[int, str]] = {}
    codes = []
    for reader, inspection in zip(readers, inspections, strict=True):
        own, labels = reader.labels[key].codes(inspection.texts[key])
        shared = [known.setdefault(LABEL_KEY_BY_KIND[column.kind](label), (len(known), label))[0] for label in labels]
        codes.append(np.take(shared, own))
    labels = [label for _, label in known.values()]
    places = ranks(labels)
    return [labels[code] for code in np.argsort(places)], [places.take(each).tolist() for each in codes]


def _union_with_parts(parts: Sequence[DataFrame], layout: Layout, marks: Sequence[str]) -> DataFrame:
    """Return the frames as one, with each row's part, TRAIN or TEST, unless folds are to be dealt later.

    `marks` are the labels of the column that splits the rows, if there is one.
    """
    if layout.cross_validate:
        return parts[0]
    if layout.split is not None:
        split = column_name(SPLIT)
        layout.split.require_both_sides(marks)
        # The labels are in sorted order, so the tuning rows' codes are one run.
        codes = layout.split.tuning_codes(marks)
        part = f"IF({split} BETWEEN {min(codes)} AND {max(codes)}, {TRAIN}, {TEST}) AS {column_name(PART)}"
        parted = parts[0].selectExpr("*", part)
        return parted if isinstance(layout.split, DateSplit) else parted.drop(split)
    marked = [frame.selectExpr("*", f"{part} AS {column_name(PART)}") for part, frame in enumerate(parts)]
    return reduce(lambda first, second: first.unionByName(second), marked)
