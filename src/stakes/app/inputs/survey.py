"""What a file holds. Each look is remembered, since the whole form is made again after every keystroke.

Which columns to offer first. Nothing here is used until the user has picked it.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from stakes.api.kept_rows import Load
from stakes.app.inputs.folder import stamp
from stakes.app.inputs.typed_numbers import is_number, proved_mark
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
_LOOKS_KEPT, _CELLS_READ = 32, 2_000

Rest = ParamSpec("Rest")
Found = TypeVar("Found")


def _remembered(look: Callable[Concatenate[str, Rest], Found]) -> Callable[Concatenate[str, Rest], Found]:
    """Until the file changes. An error is remembered too, as it may have taken as long."""

    @lru_cache(_LOOKS_KEPT)
    def attempt(_: Hashable, path: str, *rest: Any) -> Any:
        try:
            return look(path, *rest)  # type: ignore[call-arg]
        except StakesError as error:
            return StakesError(error.template)  # Without its traceback, which holds the rows.

    @wraps(look)
    def recall(path: str, /, *rest: Any) -> Any:
        if isinstance(found := attempt(stamp(path), path, *rest), StakesError):
            raise StakesError(found.template)
        return found

    return cast("Callable[Concatenate[str, Rest], Found]", recall)


@dataclass(frozen=True)
class Survey:
    """`marks` are the decimal marks that its numbers show. Those that a file stores as numbers show none."""

    glance: Glance
    first_rows: TextTable
    marks: frozenset[str]


@_remembered
def survey(path: str, options: ReadOptions) -> Survey:
    look = glance(path, options)
    if not look.columns or not look.rows:
        raise StakesError(f"{path} has no rows under a header.")
    # A header may run over several lines of a cell. Spacing does not count in a name.
    columns = tuple(replace(column, name=" ".join(column.name.split())) for column in look.columns)
    table = open_table(Origin(path, options), (), options, keep_all=True)
    rows = _first_rows(table)
    return Survey(replace(look, columns=columns), _shown(table, rows[:_ROWS_SHOWN]), _marks(rows))


def _first_rows(table: InputTable) -> list[list[str]]:
    width = len(table.headers)
    chunks = (tidy(chunk, table, {}, []).cells for chunk in table.chunks(range(width)))
    most = max(_CELLS_READ // width, _ROWS_SHOWN)
    return list(text_rows(next(cells for cells in chunks if cells.height).head(most), width))


def _marks(rows: Sequence[Sequence[str]]) -> frozenset[str]:
    """Only a column of nothing but numbers counts, as a code such as 1.2 among words proves nothing."""
    columns = (
        {x for x in cells if x.lower() not in MISSING_NUMBER and not isinstance(x, Stored)}
        for cells in zip(*rows, strict=True)
    )
    numbers = (text for column in columns if all(map(is_number, column)) for text in column)
    return frozenset(filter(None, map(proved_mark, numbers)))


def _shown(table: InputTable, rows: Sequence[Sequence[str]]) -> TextTable:
    shown = [position for position, name in enumerate(table.headers) if name.strip()][:_COLUMNS_SHOWN]
    header, *body = ([_cut(" ".join(row[at].split())) for at in shown] for row in (table.headers, *rows))
    return TextTable(header, body, labels=len(shown))


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


@_remembered
def sheets(path: str) -> list[str]:
    """Those that are visible and not empty. A file of another kind has none."""
    origin = Origin(path, ReadOptions())
    return [name for name, _ in Workbook(origin).sheets(None)] if origin.format == WORKBOOK else []


@_remembered
def outcome_labels(
    path: str, options: ReadOptions, actual: str, where: str | None, joined: tuple[str, str, Hashable] | None
) -> Sequence[str]:
    """From every row, since a rare outcome needs its costs too. `joined` is a file of outcomes, its key and stamp."""
    outcomes, on, _ = joined or (None, None, None)
    selection = Selection(None if where is None else parse_condition(where, Arg.WHERE), outcomes, on, is_partial=True)
    load = Load(path, None, Layout(actual, {}), replace(options, drop_missing=True), selection)
    with Store() as scratch:
        return list(load.into(scratch).labels["actual"])


@_remembered
def counts(path: str, options: ReadOptions, wanted: MatrixOptions, model: str) -> CountsInput:
    return read_counts(path, options, wanted, model)


_OUTCOME = re.compile(r"outcome|actual|target|label|class|truth|true|status|result|default|churn|fraud|bad|^y$")
_SCORE = re.compile(r"score|prob|pred|risk|point|model|propensity|^p$|^p[_\[( ]|^pd$")
_TUNING_MARKS = {"train", "training"}


def is_split(column: ColumnGlance) -> bool:
    return column.kind == Kind.TWO_VALUES and bool(_TUNING_MARKS & set(map(name_key, column.values)))


def is_outcome(column: ColumnGlance) -> bool:
    name = name_key(column.name)
    if column.kind == Kind.TWO_VALUES:
        return not is_split(column)
    return column.kind in (Kind.TEXT, Kind.NUMBERS) and bool(_OUTCOME.search(name)) and not _SCORE.search(name)


def is_score(column: ColumnGlance) -> bool:
    """One stray word makes a column text. It is offered all the same, so that the error can name that row."""
    is_named_so = bool(_SCORE.search(name_key(column.name)))
    return column.kind == Kind.SHARES or (column.kind in (Kind.NUMBERS, Kind.TEXT) and is_named_so)


def templates(columns: list[str], outcomes: list[str]) -> list[str]:
    """Each way, such as `p_{}`, in which there is a column for every outcome."""
    keys, first = set(map(name_key, columns)), re.compile(re.escape(outcomes[0]), re.IGNORECASE)
    tried = (name[: at.start()] + "{}" + name[at.end() :] for name in columns for at in first.finditer(name))
    return [each for each in dict.fromkeys(tried) if all(name_key(each.replace("{}", y)) in keys for y in outcomes)]
