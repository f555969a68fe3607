"""This module reads counts from JSON, or from the same dicts and lists in Python, as a grid or as matrices."""

import ast
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from stakes.core import limits
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import name_key
from stakes.core.renaming import Renaming
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.source.origin import JSON_LINES, TEXT, Origin
from stakes.io.tables import grids
from stakes.io.tables.count_matrices import matrix_of_array
from stakes.io.tables.count_rows import cell_columns, heads_policies
from stakes.io.tables.given_counts import is_array, is_document
from stakes.io.tables.grids import Grid
from stakes.io.tables.matrix import Matrix

_LABELS = re.compile(r"(?:class[ _]?|display[ _]?)?labels|classes_?|(?:class|target|label)[ _]?names")


@dataclass(frozen=True)
class Document:
    """A document holds a `grid`, or else `matrices` by their keys. `unused` are the keys beside those matrices.

    The grid `has_keyed_rows` if its rows are the outer keys of a dict of dicts.
    """

    grid: Grid
    matrices: Mapping[str, Matrix] = field(default_factory=dict)
    unused: Sequence[str] = ()
    has_keyed_rows: bool = False


def read_document(origin: Origin, options: ReadOptions) -> Document | None:
    """Return what a source holds if it is one JSON value, or such a value in Python, and otherwise None."""
    content: Any = origin.source if is_document(origin.source) else _parsed(origin, options)
    if content is None:
        return None
    if not isinstance(content, Mapping):
        return Document(_of_records(content, origin.name))
    values = {str(key): value.tolist() if hasattr(value, "tolist") else value for key, value in content.items()}
    if values.keys() >= {"columns", "data"} and is_array(values["data"]) and _is_list(values["columns"]):
        return Document(_of_split_frame(values, origin.name))
    if any(map(is_array, values.values())):
        return _of_matrices(values, origin.name)
    return _of_table(values, origin.name, options.rename)


def _parsed(origin: Origin, options: ReadOptions) -> Any:
    """Return the value in a file of JSON, or of a dict as Python prints it. Return None for JSON Lines and the rest."""
    if origin.format not in (JSON_LINES, TEXT) or grids.is_too_large(origin):
        return None
    text = grids.whole_text(origin, options)
    # Lines are made blank and not removed, so that the parser's errors give the right line.
    text = re.sub(r"(?m)^[ \t]*(?:(?:```|//|# |>>> |In \[\d*\]:).*|Out ?\[\d+\]:)", "", text).rstrip()
    if start := re.match(r"\s*\[?\s*\{\s*([\"'])", text):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if start[1] == "'":
                return ast.literal_eval(re.sub(r"np\.\w{1,10}\(([^()]*)\)", r"\1", text.strip()))
        if start[1] == '"' and ((value := _json_value(text, origin.name)) is not None or origin.format != TEXT):
            return value
    # Read as a printout, the matrix would lose its labels, and with them the order of its classes.
    if re.search(rf"(?i)[\"'](?:{_LABELS.pattern})[\"']\s*:", text) and re.search(r"\[\s*\[", text):
        raise StakesError(f"{origin.name} has a matrix with labels, but is not plain JSON. Save just that, as JSON.")
    return None


def _json_value(text: str, source: str) -> Any:
    """Return the JSON value in the text, or None if more follows it, as in JSON Lines."""
    try:
        value, end = json.JSONDecoder(object_pairs_hook=_without_repeats).raw_decode(
            text, len(text) - len(text.lstrip())
        )
    except json.JSONDecodeError as error:
        raise StakesError(f"{source} is not valid JSON: {error}.") from None
    except StakesError as error:
        raise StakesError(f"{source} {error.template}") from None
    except (ValueError, RecursionError):
        raise StakesError(f"{source} has a number that is too long, or is nested too deeply.") from None
    return None if text[end:] else value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return a JSON object as a dict. Raise if it has a key twice, of which the parser would keep only the last."""
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise StakesError(f"has the key {quoted(key)} twice.")
        values[key] = value
    return values


def _is_list(value: object) -> bool:
    """Return whether the value is a list or a tuple."""
    return isinstance(value, list | tuple)


def _grid(rows: Iterable[Iterable[object]], source: str) -> Grid:
    """Return a header and rows of values as a grid, in which the first row under the header is row 1."""
    return grids.rectangle([list(map(grids.cell_text, row)) for row in rows], source, ".", first_row=0)


def _of_records(records: Sequence[Any], source: str) -> Grid:
    """Return a list of dicts as a grid, with a column for every key."""
    if not all(isinstance(record, Mapping) for record in records):
        raise StakesError(f"{source} is a list, but not every item of it is an object with named counts.")
    keys = list(dict.fromkeys(key for record in records for key in record))
    grids.check_cells(len(keys) * len(records), source)
    return _grid([keys, *([record.get(key) for key in keys] for record in records)], source)


def _of_split_frame(values: Mapping[str, Any], source: str) -> Grid:
    """Return as a grid a frame that pandas saved as its columns, its data and perhaps its index."""
    columns, data, index = values["columns"], values["data"], values.get("index")
    if any(len(row) != len(columns) for row in data) or (index and (not _is_list(index) or len(index) != len(data))):
        raise StakesError(f"In {source}, 'data' does not have one value for each of its columns and rows.")
    if not index:
        return _grid([columns, *data], source)
    return _grid([["", *columns], *([label, *row] for label, row in zip(index, data, strict=True))], source)


def _of_matrices(values: Mapping[str, Any], source: str) -> Document:
    """Return the lists of lists in a dict as matrices, with the labels that stand beside them."""
    arrays = {key: value for key, value in values.items() if is_array(value)}
    limits.check_limit(len(arrays), limits.COUNTED_POLICIES, "policies")
    lists = {key: value for key, value in values.items() if _is_list(value) and key not in arrays}
    named = [key for key in values if _LABELS.fullmatch(name_key(key)) and key not in arrays]
    matrices = {}
    for key, array in arrays.items():
        matrix = matrix_of_array(array, source if len(arrays) == 1 else f"{quoted(key)} in {source}")
        size = len(matrix.down)
        # To pass over a list that gives the classes in another order would swap the errors.
        candidates = named or [name for name, value in lists.items() if len(value) == size]
        if candidates and (len(named) != 1 or len(lists.get(named[0], ())) != size):
            raise StakesError(
                f"{source} has {listing(candidates)} beside a matrix of {size} classes. Give the classes once, in the "
                f"matrix's order, as a list of {size} under 'labels'."
            )
        if named:
            labels = [str(grids.cell_text(label)) for label in lists[named[0]]]
            matrix = replace(matrix, down=labels, across=labels, is_labelled=True)
        matrices[key] = matrix
    return Document(Grid([], source, "."), matrices, [key for key in values if key not in (*arrays, *named)])


def _of_table(values: Mapping[str, Any], source: str, renaming: Renaming) -> Document:
    """Return a dict as a grid: of one row, of columns, of named rows, or of the records that it wraps.

    A single value beside rows or columns holds for every row.
    """
    nested = {key: value for key, value in values.items() if isinstance(value, Mapping)}
    lists = {key: value for key, value in values.items() if _is_list(value)}
    single = {key: value for key, value in values.items() if key not in nested and key not in lists}

    def are_headings(keys: Iterable[str]) -> bool:
        """Return whether these keys name the columns of a table of counts."""
        headings = list(map(renaming.new_name, keys))
        return heads_policies(headings) or cell_columns(headings) is not None

    wrapped = [value for value in lists.values() if is_document(value)]
    if len(wrapped) == 1 and not nested:
        records = [single | dict(record) for record in wrapped[0]]
    elif not (nested or lists) or (are_headings(single) and not are_headings([*nested, *lists])):
        records = [dict(values)]
    elif nested and are_headings(nested):
        labels = dict.fromkeys(label for column in nested.values() for label in column)
        grids.check_cells(len(labels) * len(nested), source)
        records = [{"": x} | single | {key: column.get(x) for key, column in nested.items()} for x in labels]
    elif nested:
        rows = [{"": key} | single | dict(row) for key, row in nested.items()]
        return Document(_of_records(rows, source), has_keyed_rows=True)
    elif len(set(map(len, lists.values()))) > 1:
        lengths = ", ".join(f"{quoted(key)} has {len(value):,}" for key, value in lists.items())
        raise StakesError(f"The lists in {source} differ in length: {lengths}.")
    else:
        records = [single | dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return Document(_of_records(records, source))
