"""This module finds whether each column that a rule may read holds numbers, booleans, dates or text.

The kind is the one that a database table loaded from the same source would have.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial

import polars as pl

from stakes.backends.numpy.evaluator import field
from stakes.core.column_kinds import ColumnKind
from stakes.core.labels import column_and_period
from stakes.core.terms import Term
from stakes.io.cases.layout import GROUP, Layout
from stakes.io.reading import notation
from stakes.io.reading.reader import Reader
from stakes.io.reading.source.origin import TEXT_PARTS
from stakes.io.reading.source.signatures import JSON_LINES, TEXT, WORKBOOK
from stakes.io.reading.table import Chunk, holds_text, is_among

# These are read as text throughout, so only the cells say what a column holds.
_UNTYPED = (TEXT, TEXT_PARTS, JSON_LINES, WORKBOOK)
# A database may misread a date in any other spelling, or move one with a zone to another day. Those stay text.
_ISO_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?)?$"
_PATTERNS: dict[ColumnKind, str] = {
    "number": "|".join(notation.NUMBER.values()),
    "boolean": "(?i)^(?:true|false)$",
    "date": _ISO_DATE,
}
_PADDED_CODE = "^0[0-9]"
# To look at every cell of a large file would add a sixth to the time that it takes.
_ENOUGH_ROWS = 200_000


def read_by_policies(layout: Layout) -> dict[Term, str]:
    """Return the name of each column that a policy made from these cases may read, keyed by the term for its values.

    Those are the numeric columns, the columns of conditions and segments, and the one that `--per` groups by.
    """
    names = {term: column.name for term, column in layout.uncoded().items()}
    return names | ({} if layout.per is None else {GROUP: column_and_period(layout.per)[0]})


class KindFinder:
    """This watches the rows that some readers give, and gathers in `kinds` the kind of each column that a rule may
    read.

    A column whose cells are all missing has no kind.
    """

    def __init__(self, layout: Layout, readers: Iterable[Reader]) -> None:
        """Register with each reader to see its chunks as it runs, and so learn whether each column that a policy may
        read holds numbers, booleans, dates or text.
        """
        self.kinds: dict[str, ColumnKind] = {}
        self._numbers, self._rows_seen = set(layout.numbers), Counter[str]()
        self._recorded = {name: each.kind for name, each in layout.recorded.items()}
        names = {field(term): name for term, name in read_by_policies(layout).items()}
        for reader in readers:
            positions = {
                name: reader.source_position(reader.columns[key])
                for key, name in names.items()
                if key in reader.columns
            }
            mapped = {each.source for each in reader.mapped.values()}
            self._numbers -= {name for name, position in positions.items() if position in mapped}
            reader.watchers.append(partial(self._observe, positions, reader.origin.format not in _UNTYPED))

    def _observe(self, positions: Mapping[str, int], is_typed: bool, chunk: Chunk) -> None:
        """Update from a chunk whether each column holds numbers, booleans, dates or text.

        `positions` has the columns' positions by name. `is_typed` says that the format stores types, as Parquet does.
        """
        for name, position in positions.items():
            if name in self._numbers and not is_typed:  # The reader has checked every cell.
                first = chunk.cells[str(position)].head(1).cast(pl.String).str.strip_chars()
                is_boolean = self._recorded.get(name) == "boolean" or first.str.contains(_PATTERNS["boolean"]).any()
                self._add(name, "boolean" if is_boolean else "number")
            elif name not in self.kinds or (self.kinds[name] != "text" and self._rows_seen[name] < _ENOUGH_ROWS):
                self._rows_seen[name] += chunk.cells.height
                kind = _kind_of_cells(chunk.cells[str(position)], is_typed)
                # Cells such as t and 01 were read by a saved policy's kind, and must be so again.
                self._add(name, self._recorded.get(name, kind) if kind == "text" and not is_typed else kind)

    def _add(self, name: str, kind: ColumnKind | None) -> None:
        """Record that some cells of the column `name` are of this kind: "number", "boolean", "date" or "text".

        A column of several kinds is "text", and None is ignored.
        """
        if kind is not None:
            self.kinds[name] = kind if self.kinds.get(name, kind) == kind else "text"


def _kind_of_cells(cells: pl.Series, is_typed: bool) -> ColumnKind | None:
    """Return "number", "boolean", "date" or "text" for these cells, or None if they show no kind, as when all are
    missing.

    `is_typed` says that their format stores types, so that text is not taken for numbers or booleans.
    """
    if cells.dtype == pl.Null:
        return None
    if cells.dtype == pl.Boolean:
        return "boolean"
    if cells.dtype in (pl.Date, pl.Datetime):
        return "date"
    if not holds_text(cells):
        return "number" if cells.dtype.is_numeric() else "text"
    # Text in a typed source is text in its table too. Every database can take ISO text for a date, though.
    return _kind_of_text(cells.cast(pl.String), {"date": _ISO_DATE} if is_typed else _PATTERNS)


def _kind_of_text(text: pl.Series, patterns: Mapping[ColumnKind, str]) -> ColumnKind | None:
    """Return the first kind whose pattern fits every cell that is not missing, or else "text". None if all are missing.

    Digits with a leading zero are codes, and so text.
    """
    if "number" in patterns:
        if text.str.contains(_PADDED_CODE).any():
            return "text"
        # Plain numbers are the bulk of most columns, and parsing them is far quicker than matching them.
        is_plain = text.cast(pl.Float64, strict=False).is_finite().fill_null(False)
        if is_plain.any():
            rest = _kind_of_text(text.filter(~is_plain), patterns)
            return "number" if rest in (None, "number") else "text"
    text = text.unique()
    text = text.filter(~is_among(text, notation.MISSING_NUMBER)).str.strip_chars()
    if text.is_empty():
        return None
    return next((kind for kind, pattern in patterns.items() if text.str.contains(pattern).all()), "text")
