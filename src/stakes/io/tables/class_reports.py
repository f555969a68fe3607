"""This module reads scikit-learn's classification report, which has a row of rates for each class of one model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Literal

from stakes.core.arguments import Arg
from stakes.core.counts import CELLS, RecoveredCounts
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import label_key, name_key
from stakes.core.numbers import figure, proportion
from stakes.core.results import Caveat, Source
from stakes.core.words import counted
from stakes.io.reading.notation import Stored
from stakes.io.reading.options import ReadOptions
from stakes.io.tables.given_counts import CountsInput
from stakes.io.tables.headings import field_of
from stakes.io.tables.rounded_counts import Rate, Recovered, recover
from stakes.io.tables.small import SmallTable, read_records

_MEASURES = ("precision", "recall", "f1")
_FIGURES = (*_MEASURES, "support")
_AVERAGE = re.compile(r"(macro|weighted|micro|samples)[ _-]?(?:avg\.?|average)|avg ?/ ?total")
_USUAL_PLACES, _MOST_PLACES = 2, 9  # scikit-learn prints the first, and a spreadsheet saves at least the second.
_MOST_CASES = 10**15
_INSTEAD = "Give the confusion matrix instead, from scikit-learn's `confusion_matrix`."


def is_report(table: SmallTable) -> bool:
    """Return whether a table's precisions and recalls are of the classes of one model, and not of several policies."""
    fields = set(map(field_of, table.headers))
    if not fields >= {"precision", "recall"} or fields & {*CELLS}:
        return False
    has_summary = any(_is_summary(cell) for row in table.rows.values() for cell in row)
    return has_summary or ("support" in fields and not fields & {"model", "threshold"})


def read_report(table: SmallTable, options: ReadOptions, model: str) -> CountsInput:
    """Return the confusion counts behind a report on two classes, named `model`, with a note on how sure they are."""
    source, labels = table.name, _labels(table)
    classes = _two_classes(list(labels.values()), table)
    # The accuracy is the weighted recall again, and every way of saving a report puts it in other columns.
    table = replace(table, rows={n: row for n, row in table.rows.items() if name_key(labels[n]) != "accuracy"})
    records = read_records(table, ["precision", "recall"], _FIGURES, [], options, _MEASURES, field_of)
    rows: dict[str, Any] = {labels[n]: row for n, row in zip(records.row_numbers, records.rows, strict=True)}
    sizes = _sizes(rows, classes, source)
    rates = _rates(rows, classes, table)
    recovered = recover(sizes, rates)
    if recovered is None:
        raise StakesError(
            f"No confusion matrix of {quoted(classes[0])} and {quoted(classes[1])} gives the rates in {source}. The "
            f"report may leave out a class, weight its cases, or have been edited. {_INSTEAD}"
            + _if_models(list(labels.values()), table)
        )
    cells = {
        predicted: {
            actual: right if actual == predicted else size - right
            for actual, size, right in zip(classes, sizes, recovered.best, strict=True)
        }
        for predicted in classes
    }
    notes = [Caveat("input", note) for note in records.notes]
    notes.append(Caveat("counts-from-rates", _how_sure(source, classes, sizes, recovered, rates)))
    doubts = {
        label: max(right - span[0], span[-1] - right)
        for label, right, span in zip(classes, recovered.best, recovered.ranges, strict=True)
    }
    return CountsInput([(model, RecoveredCounts(cells=cells, doubts=doubts))], [Source(source)], notes)


def _is_summary(label: str) -> bool:
    """Return whether a row with this label is the accuracy or an average, and so is no class."""
    return name_key(label) == "accuracy" or bool(_AVERAGE.fullmatch(name_key(label)))


def _label_position(table: SmallTable) -> int | None:
    """Return the position of the column that names the classes, or None if there is none.

    It is the one with the averages, or else the nearest before the figures, or else the first after them.
    """
    figures = [p for p, header in enumerate(table.headers) if field_of(header) in _FIGURES]
    others = [p for p in range(len(table.headers)) if p not in figures and any(table.column(p))]
    summed = [p for p in others if any(map(_is_summary, table.column(p)))]
    return next(iter([*summed, *(p for p in reversed(others) if p < figures[0]), *others]), None)


def _labels(table: SmallTable) -> dict[int, str]:
    """Return the label of each row by its number, and raise if one has none."""
    position = _label_position(table)
    if position is None or not all(table.column(position)):
        raise StakesError(f"{table.name} looks like a classification report, but does not name every class.")
    return {number: str(row[position]) for number, row in table.rows.items()}


def _if_models(labels: Sequence[str], table: SmallTable) -> str:
    """Return the advice for a table of models that passed for a report, or "" if it has a report's averages."""
    if any(map(_is_summary, labels)):
        return ""
    header = table.headers[_label_position(table) or 0].strip()
    if table.is_turned or not header:
        return f" If each {table.row_word} is a model and not a class, remove the support."
    return f" If each row is a model and not a class, give {Arg.RENAME.given(quoted(f'{header}=model'))}."


def _two_classes(labels: Sequence[str], table: SmallTable) -> list[str]:
    """Return the classes among a report's labels. Raise unless there is one report, of all of just two classes."""
    source, classes = table.name, [label for label in labels if not _is_summary(label)]
    if len(set(map(label_key, labels))) < len(labels):
        raise StakesError(f"{source} holds more than one classification report. Give each its own file.")
    if partial := [
        label for label in labels if _is_summary(label) and name_key(label).startswith(("micro", "samples"))
    ]:
        raise StakesError(
            f"The report in {source} has {quoted(partial[0])}, so it may leave out a class, or its cases may have "
            f"several. {_INSTEAD}"
        )
    if len(classes) != 2:
        found = f" ({listing(classes, 5)})" if classes else ""
        raise StakesError(
            f"{source} is a classification report, whose rates give the counts only if it has two classes, and it has "
            f"{len(classes)}{found}. {_INSTEAD}{_if_models(labels, table)}"
        )
    return classes


def _sizes(rows: Mapping[str, Any], classes: Sequence[str], source: str) -> tuple[int, int]:
    """Return the number of cases of each class. Raise unless they are whole, and add up to those of the averages."""
    sizes = [rows.get(label, {}).get("support") for label in classes]
    if any(size is None or not 0 <= size <= _MOST_CASES or size.denominator != 1 for size in sizes) or not any(sizes):
        raise StakesError(
            f"The report in {source} needs the whole number of cases of each class, as its 'support'. For weighted "
            "cases, give tp, fn, fp and tn instead."
        )
    for label, row in rows.items():
        if label not in classes and row["support"] not in (None, sum(sizes)):
            raise StakesError(
                f"In {source}, the classes have {counted(sum(sizes), 'case')}, but {quoted(label)} has "
                f"{figure(row['support'])}. {_INSTEAD}"
            )
    return int(sizes[0]), int(sizes[1])


def _rates(rows: Mapping[str, Any], classes: Sequence[str], table: SmallTable) -> list[Rate]:
    """Return every rate of the report, each taken as rounded to the most decimals that its measure shows.

    Zeros at the end count for nothing, since a spreadsheet both drops and adds them.
    """
    written = [x for p, header in enumerate(table.headers) if field_of(header) in _MEASURES for x in table.column(p)]
    has_one_digit = all(re.fullmatch(r"[01][.,]\d", cell) and not isinstance(cell, Stored) for cell in written)
    rates = []
    for measure in _MEASURES:
        values = {
            label: proportion(row[measure], f"In {table.name}, the {measure} of {quoted(label)}", ends=True)
            for label, row in rows.items()
            if row.get(measure) is not None
        }
        places = max([1 if has_one_digit else _USUAL_PLACES, *map(_places, values.values())])
        for label, value in values.items():
            average: Literal["macro", "weighted"] = "macro" if name_key(label).startswith("macro") else "weighted"
            rates.append(Rate(measure, classes.index(label) if label in classes else average, value, places))
    if lacking := [label for label in classes if rows[label]["recall"] is None and rows[label]["support"]]:
        raise StakesError(f"The report in {table.name} has no recall for {listing(lacking)}.")
    return rates


def _places(value: Fraction) -> int:
    """Return the number of decimals that a value needs, up to the most that are relied on."""
    return next((n for n in range(_MOST_PLACES) if abs(value - round(value, n)) < Fraction(1, 10**14)), _MOST_PLACES)


def _how_sure(
    source: str, classes: Sequence[str], sizes: Sequence[int], recovered: Recovered, rates: Sequence[Rate]
) -> str:
    """Return the note that gives the errors that were recovered, with their ranges if the rates leave them open."""
    errors = []
    for label, size, span in zip(classes, sizes, recovered.ranges, strict=True):
        number = f"{size - span[-1]:,}" + (f" to {size - span[0]:,}" if len(span) > 1 else "")
        errors.append(f"{number} of the {counted(size, 'case')} of {quoted(label)}")
    wrong = f"the model got wrong {errors[0]}, and {errors[1]}"
    if all(len(span) == 1 for span in recovered.ranges):
        return f"Only one confusion matrix fits the report in {source}: {wrong}."
    used = " and ".join(f"{size - right:,}" for size, right in zip(sizes, recovered.best, strict=True))
    return (
        f"The rates in {source}, taken as rounded to {counted(min(x.places for x in rates), 'decimal')}, do not fix "
        f"the counts: {wrong}. The figures here take those as {used}, so they are approximate, and the intervals "
        "are wider to allow for it. The confusion matrix would settle it."
    )
