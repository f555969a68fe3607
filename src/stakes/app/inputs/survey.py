"""This module looks at what a file holds, and guesses which columns to offer first.

Each look is cached, since the whole form is built again after every keystroke. No guess is used until the user picks
it.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from stakes.api.kept_rows import Load
from stakes.app.inputs.folder import stamp
from stakes.app.inputs.typed_numbers import certain_decimal_mark, is_number
from stakes.backends.numpy.store import Store
from stakes.core.arguments import Arg
from stakes.core.conditions import parse_condition
from stakes.core.errors import StakesError
from stakes.core.labels import name_key
from stakes.io.cases.layout import Layout, Selection
from stakes.io.reading.formats.opening import open_table
from stakes.io.reading.formats.workbook import Workbook
from stakes.io.reading.glance import ColumnGlance, Glance, Kind, glance
from stakes.io.reading.layout.tidying import tidy
from stakes.io.reading.notation import MISSING_NUMBER, Stored
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.source.origin import WORKBOOK, Origin
from stakes.io.reading.table import InputTable, text_rows
from stakes.io.tables.count_matrices import MatrixOptions
from stakes.io.tables.count_tables import read_counts
from stakes.io.tables.given_counts import CountsInput
from stakes.render.layout.document import TextTable

_ROWS_SHOWN, _COLUMNS_SHOWN, _LONGEST_CELL = 10, 100, 40
_LOOKS_KEPT = 32  # results that each cached function remembers
_CELLS_READ = 2_000  # cells that are searched for a decimal mark

# Names and values that suggest a column's role. They only decide what is offered first.
_OUTCOME = re.compile(r"outcome|actual|target|label|class|truth|true|status|result|default|churn|fraud|bad|^y$")
_SCORE = re.compile(r"score|prob|pred|risk|point|model|propensity|^p$|^p[_\[( ]|^pd$")
_TUNING_MARKS = {"train", "training"}


Rest = ParamSpec("Rest")
Found = TypeVar("Found")


def _cached_until_changed(look: Callable[Concatenate[str, Rest], Found]) -> Callable[Concatenate[str, Rest], Found]:
    """Cache a function of a file's path until that file changes.

    An error is cached too, as it may have taken as long.
    """

    @lru_cache(_LOOKS_KEPT)
    def attempt(_: Hashable, path: str, *rest: Any) -> Any:
        """Return the wrapped function's result for `path`, or return the `StakesError` that it raises, so that either
        is cached.

        The first argument is the file's fingerprint, which only keys the cache.
        """
        try:
            return look(path, *rest)  # type: ignore[call-arg]
        except StakesError as error:
            return StakesError(error.template)  # Without its traceback, which holds the rows.

    @wraps(look)
    def recall(path: str, /, *rest: Any) -> Any:
        """Return the cached result for the file as it is now, or raise the cached error."""
        if isinstance(found := attempt(stamp(path), path, *rest), StakesError):
            raise StakesError(found.template)
        return found

    return cast("Callable[Concatenate[str, Rest], Found]", recall)


@dataclass(frozen=True)
class Survey:
    """A first look at a file: its columns, its first rows, and the decimal `marks` that its numbers are written with.

    Numbers that a file stores as numbers show no mark.
    """

    glance: Glance
    first_rows: TextTable
    marks: frozenset[str]


@_cached_until_changed
def survey(path: str, options: ReadOptions) -> Survey:
    """Return the columns, first rows and decimal marks of a file, and raise if it has no rows."""
    look = glance(path, options)
    if not look.columns or not look.rows:
        raise StakesError(f"{path} has no rows under a header.")
    # A header may run over several lines of a cell. Spacing does not count in a name.
    columns = tuple(replace(column, name=" ".join(column.name.split())) for column in look.columns)
    table = open_table(Origin(path, options), (), options, keep_all=True)
    rows = _first_rows(table)
    return Survey(replace(look, columns=columns), _preview(table, rows[:_ROWS_SHOWN]), _decimal_marks(rows))


def _first_rows(table: InputTable) -> list[list[str]]:
    """Return the first rows of a table as text: about 2,000 cells, or 10 rows if that is more."""
    width = len(table.headers)
    chunks = (tidy(chunk, table, {}, []).cells for chunk in table.chunks(range(width)))
    most = max(_CELLS_READ // width, _ROWS_SHOWN)
    return list(text_rows(next(cells for cells in chunks if cells.height).head(most), width))


def _decimal_marks(rows: Sequence[Sequence[str]]) -> frozenset[str]:
    """Return the decimal marks that the numbers in these rows must be using.

    Only a column of nothing but numbers counts, as a code such as 1.2 among words proves nothing.
    """
    columns = (
        {x for x in cells if x.lower() not in MISSING_NUMBER and not isinstance(x, Stored)}
        for cells in zip(*rows, strict=True)
    )
    numbers = (text for column in columns if all(map(is_number, column)) for text in column)
    return frozenset(filter(None, map(certain_decimal_mark, numbers)))


def _preview(table: InputTable, rows: Sequence[Sequence[str]]) -> TextTable:
    """Return the rows as a table for the page, with at most 100 named columns, and long cells cut short."""
    shown = [position for position, name in enumerate(table.headers) if name.strip()][:_COLUMNS_SHOWN]
    header, *body = ([_shortened(" ".join(row[at].split())) for at in shown] for row in (table.headers, *rows))
    return TextTable(header, body, labels=len(shown))


def _shortened(text: str) -> str:
    """Return a cell's text, cut short with an ellipsis if it is too long to show."""
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


@_cached_until_changed
def sheets(path: str) -> list[str]:
    """Return the names of a workbook's sheets that are visible and not empty. A file of another kind has none."""
    origin = Origin(path, ReadOptions())
    return [name for name, _ in Workbook(origin).sheets(None)] if origin.format == WORKBOOK else []


@_cached_until_changed
def outcome_labels(
    path: str, options: ReadOptions, actual: str, where: str | None, joined: tuple[str, str, Hashable] | None
) -> Sequence[str]:
    """Return the distinct labels of the outcome column `actual`, among the file's rows that pass the filter `where`.

    All rows are read, as a rare label needs costs too. `joined` is None, or the (path, join key, fingerprint) of a
    separate file of outcomes.
    """
    outcomes, on, _ = joined or (None, None, None)
    selection = Selection(None if where is None else parse_condition(where, Arg.WHERE), outcomes, on, is_partial=True)
    load = Load(path, None, Layout(actual, {}), replace(options, drop_missing=True), selection)
    with Store() as scratch:
        return list(load.read_into(scratch).labels["actual"])


@_cached_until_changed
def counts(path: str, options: ReadOptions, wanted: MatrixOptions, model: str) -> CountsInput:
    """Read a file of confusion counts, cached until it changes. `model` names a matrix that has no name of its own."""
    return read_counts(path, options, wanted, model)


def is_split(column: ColumnGlance) -> bool:
    """Return whether a column seems to mark training and test rows."""
    return column.kind == Kind.TWO_VALUES and bool(_TUNING_MARKS & set(map(name_key, column.values)))


def is_outcome(column: ColumnGlance) -> bool:
    """Return whether a column seems to be the actual outcome, by having two values or by its name."""
    name = name_key(column.name)
    if column.kind == Kind.TWO_VALUES:
        return not is_split(column)
    return column.kind in (Kind.TEXT, Kind.NUMBERS) and bool(_OUTCOME.search(name)) and not _SCORE.search(name)


def is_score(column: ColumnGlance) -> bool:
    """Return whether a column seems to be a model's score: it holds numbers from 0 to 1, or has a name like "risk".

    A text column with such a name counts, since one stray word makes a column text, and the error can then name that
    row.
    """
    is_named_so = bool(_SCORE.search(name_key(column.name)))
    return column.kind == Kind.SHARES or (column.kind in (Kind.NUMBERS, Kind.TEXT) and is_named_so)


def templates(columns: list[str], outcomes: list[str]) -> list[str]:
    """Return each pattern, such as `p_{}`, that gives the name of a column for every outcome."""
    keys, first = set(map(name_key, columns)), re.compile(re.escape(outcomes[0]), re.IGNORECASE)
    tried = (name[: at.start()] + "{}" + name[at.end() :] for name in columns for at in first.finditer(name))
    return [each for each in dict.fromkeys(tried) if all(name_key(each.replace("{}", y)) in keys for y in outcomes)]
