"""This module tells which layout a file or frame of confusion counts has, and hands it to the reader of that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.results import Caveat, Source
from stakes.io.reading.headers import SEARCHED_ROWS
from stakes.io.reading.layout.titles_and_totals import filled
from stakes.io.reading.libraries import frame_library
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.source.origin import FRAME, TEXT, WORKBOOK, Origin
from stakes.io.tables import grids
from stakes.io.tables.blocks import advising_range
from stakes.io.tables.class_reports import is_report, read_report
from stakes.io.tables.count_matrices import MatrixOptions, counts_of_matrix, locate_matrix
from stakes.io.tables.count_rows import cell_columns, heads_policies, read_cells, read_policies
from stakes.io.tables.documents import Document, read_document
from stakes.io.tables.given_counts import CountsInput, refuse_renaming
from stakes.io.tables.grids import Grid
from stakes.io.tables.headings import RENAME_ADVICE, field_of, measures_in
from stakes.io.tables.printouts import read_printout
from stakes.io.tables.small import SmallTable, open_small, plain_grid, possible_headers, renamed_grid, table_under
from stakes.io.tables.spaced_counts import heads_spaced_table, printed_table, spaced_grid
from stakes.io.tables.turned_tables import turned_table


def read_counts(source: Any, options: ReadOptions, wanted: MatrixOptions, model: str) -> CountsInput:
    """Return the confusion counts in a file or frame, in whichever layout it has them.

    `model` names the policy of a table that has no column for that.
    """
    origin = Origin(source, options)
    with advising_range(origin, options):
        counts = _Reader(origin, options, wanted, model).read()
    [read] = counts.sources or [Source(origin.name)]
    return replace(counts, sources=[replace(read, sha256=origin.fingerprint())])


@dataclass(frozen=True)
class _Reader:
    """A reader tries the layouts on one source, from those that name their figures to the matrix, which does not."""

    origin: Origin
    options: ReadOptions
    wanted: MatrixOptions
    model: str

    def read(self) -> CountsInput:
        """Return the counts in the source."""
        origin, options = self.origin, self.options
        if document := read_document(origin, options):
            return self._from_document(document)
        is_pandas = frame_library(origin.source) == "pandas"
        # The reader of frames passes over an index without a name, which may hold the models or the classes.
        if not (is_pandas and grids.has_unnamed_labels(origin.source)) and (counts := self._from_header()):
            return counts
        if origin.format in (TEXT, WORKBOOK):
            grids.check_size(origin, "a table without columns such as 'tp' and 'fn'")
        if origin.format == TEXT:
            return self._from_text(grids.whole_text(origin, options))
        if origin.format == WORKBOOK:
            return self._from_grid(grids.workbook_grid(origin, options.sheet, "counts"))
        return self._from_grid(
            grids.pandas_grid(origin.source, origin.name) if is_pandas else plain_grid(origin, options)
        )

    def _from_header(self) -> CountsInput | None:
        """Return the counts of a table whose header names them, or None if the source has no such header."""
        origin, options = self.origin, self.options
        for written in possible_headers(origin, options):
            headers = list(map(options.rename.new_name, written))
            if columns := _telling_columns(headers):
                named = [old for old, new in zip(written, headers, strict=True) if field_of(new) in columns]
                return self._from_table(open_small(origin, named, options))
            if origin.format == TEXT and len(written) == 1 and heads_spaced_table(written[0], options.rename):
                grids.check_size(origin, "a table whose cells are parted by spaces")
                return self._from_grid(spaced_grid(grids.whole_text(origin, options), written[0], origin.name))
        return None

    def _from_table(self, table: SmallTable) -> CountsInput:
        """Return the counts of a table with a row for each cell, for each class, or for each policy."""
        if columns := cell_columns(table.headers):
            return read_cells(table, self.options, columns, self.model)
        return (read_report if is_report(table) else read_policies)(table, self.options, self.model)

    def _from_text(self, text: str) -> CountsInput:
        """Return the counts in console text or delimited text. A printed matrix comes before any rates beside it."""
        name, options = self.origin.name, self.options
        if options.separator is None:
            table = printed_table(text, name, options.rename)
            if printout := read_printout(table.rest if table else text, name):
                refuse_renaming(options, f"the printed matrix in {name}")
                counts = counts_of_matrix(
                    printout.matrix, Grid([], name, "."), options.decimal, self.wanted, self.model
                )
                return replace(counts, positives=[] if printout.positive is None else [printout.positive])
            if table:
                return self._from_grid(table.read())
        return self._from_grid(grids.text_grid(text, name, options.separator))

    def _from_document(self, document: Document) -> CountsInput:
        """Return the counts in JSON, or in the same dicts and lists in Python."""
        name, counts = self.origin.name, CountsInput()
        if not document.matrices:
            keys = f"The outer keys of {name} are taken as its rows. pandas' `to_json` puts a frame's columns there."
            return self._from_grid(document.grid, keys if document.has_keyed_rows else None)
        refuse_renaming(self.options, f"the matrix in {name}")
        for key, matrix in document.matrices.items():
            model, source = (key, f"{quoted(key)} in {name}") if len(document.matrices) > 1 else (self.model, name)
            counts += counts_of_matrix(matrix, Grid([], source, "."), self.options.decimal, self.wanted, model)
        if document.unused:
            counts += CountsInput(
                notes=[Caveat("input", f"Keys of {name} that are not used: {listing(document.unused)}.")]
            )
        return counts

    def _from_grid(self, grid: Grid, on_rows: str | None = None) -> CountsInput:
        """Return the counts in a grid. `on_rows` says what its rows are in the source, should it be a matrix."""
        grid = renamed_grid(grid, self.options.rename)
        for index, row in enumerate(grid.rows[:SEARCHED_ROWS]):
            if _telling_columns(row):
                return self._from_table(table_under(grid, index))
        if table := turned_table(grid):
            return self._from_table(table)
        self._refuse_models_without_counts(grid)
        if self.origin.format == FRAME:
            grid = replace(grid, source=f"the matrix {quoted(self.model)}")
        try:
            matrix = locate_matrix(grid, self.wanted.classes)
            counts = counts_of_matrix(matrix, grid, self.options.decimal, self.wanted, self.model)
        except StakesError as error:
            if on_rows and Arg.COUNTS_ROWS.keyword in error.arguments:
                raise StakesError(f"{error.template} {on_rows}") from None
            raise
        return counts + CountsInput(
            sources=[Source(grid.source)], notes=[Caveat("orientation", on_rows)] if on_rows else []
        )

    def _refuse_models_without_counts(self, grid: Grid) -> None:
        """Raise if the grid has a column of models but no counts or rates, unless a matrix is to be expected."""
        source: Any = self.origin.source
        if self.wanted.rows or (frame_library(source) == "pandas" and source.columns.name is not None):
            return
        for headers in map(filled, grid.rows[:SEARCHED_ROWS]):
            if len(headers) > 2 and "model" in map(field_of, headers):
                raise StakesError(
                    f"{grid.source} has the columns {listing(headers)}. Beside 'model' it needs tp, fn, fp and tn, or "
                    f"sensitivity and specificity, or precision and recall. {RENAME_ADVICE}"
                )


def _telling_columns(headers: Sequence[str]) -> list[str]:
    """Return the columns by which to find a table of counts with these headers, or [] if they head no such table.

    For a table of policies it is just one, so that a workbook with two such sheets is noticed even if they differ.
    """
    if columns := cell_columns(headers):
        return columns
    if not heads_policies(headers):
        return []
    return ["model"] if "model" in map(field_of, headers) else [min(measures_in(headers))]
