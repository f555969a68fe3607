"""This module reads one element of a column of vectors, such as `probability[1]` of what Spark's MLlib writes."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import polars as pl

from stakes.core.errors import StakesError, quoted
from stakes.core.labels import name_key
from stakes.io.reading.headers import holds, position_of
from stakes.io.reading.options import Column
from stakes.io.reading.table import Chunk, InputTable

MLLIB_FIELDS = ["type", "size", "indices", "values"]
_SPARSE = 0


def split_element(headers: Sequence[str], column: Column) -> tuple[Column, int | None]:
    """Split a column named like `probability[1]` into the column of vectors and the index.

    Return the column itself and None if its name has no index, or if a header has that very name.
    """
    match = re.fullmatch(r"(.+)\[(\d{1,9})\]", column.name)
    return (replace(column, name=match[1]), int(match[2])) if match and not holds(headers, column) else (column, None)


def element_not_named(subject: str, name: str) -> StakesError:
    """Return the error for a column of vectors that was asked for without an index."""
    return StakesError(
        f"{subject} holds vectors. Name the element of the positive class, counting from 0, "
        f"as in {quoted(name + '[1]')}."
    )


def with_elements(table: InputTable, columns: Collection[Column]) -> InputTable:
    """Return the table with a column added for each element of a vector that is asked for."""
    elements = {}
    for column in columns:
        vectors, index = split_element(table.headers, column)
        if index is not None and holds(table.headers, vectors):
            position, _ = position_of(table.headers, vectors, table.name)
            elements[name_key(column.name)] = (column.name, position, index)
    return _ElementsTable(table, list(elements.values())) if elements else table


class _ElementsTable(InputTable):
    """This table wraps another, and adds columns that each hold one element of a column of vectors."""

    def __init__(self, table: InputTable, elements: Sequence[tuple[str, int, int]]) -> None:
        """Wrap `table`. Each of `elements` is a new column's name, the position of its vectors, and an index."""
        self._table, self._elements = table, dict(enumerate(elements, len(table.headers)))
        self.name, self.usual_mark, self.total_rows = table.name, table.usual_mark, table.total_rows
        self.headers = [*table.headers, *(name for name, _, _ in elements)]

    @property
    def original_headers(self) -> list[str]:
        """The headers of the wrapped table, without the added elements."""
        return self._table.headers

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        """Yield the wrapped table's chunks, with a column added for each element among `positions`."""
        added = {position: self._elements[position] for position in positions if position in self._elements}
        for chunk in self._table.chunks(sorted({added[each][1] if each in added else each for each in positions})):
            self.total_rows, self.notes = self._table.total_rows, self._table.notes
            columns = {}
            for position, (_, source, index) in added.items():
                subject = f"{self.name}: column {quoted(self.headers[source])}"
                columns[str(position)] = _element(chunk, chunk.cells[str(source)], index, subject)
            yield replace(chunk, cells=chunk.cells.with_columns(**columns))

    def original(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Return a chunk's cells as the wrapped table stores them, without the added elements."""
        return self._table.original(cells)


def is_vector(kind: pl.DataType) -> bool:
    """Return whether the type is a list or array of numbers, or the struct in which MLlib stores a vector."""
    if isinstance(kind, pl.Struct):
        return [field.name for field in kind.fields] == MLLIB_FIELDS
    return isinstance(kind, pl.List | pl.Array) and kind.inner.is_numeric()


def _element(chunk: Chunk, vectors: pl.Series, index: int, subject: str) -> pl.Series:
    """Return the element at `index` of each vector. Raise if the column holds no vectors, or if one is too short.

    For the message, `subject` names the column and `chunk` gives the row.
    """
    if not is_vector(vectors.dtype):
        raise StakesError(f"{subject} holds {vectors.dtype} values, not vectors of numbers.")
    if isinstance(vectors.dtype, pl.Struct):
        sizes, values = _mllib_sizes_and_elements(vectors.struct.unnest(), index)
    else:
        lists = vectors.arr.to_list() if isinstance(vectors.dtype, pl.Array) else vectors
        sizes, values = lists.list.len(), lists.list.get(index, null_on_oob=True)
    if len(short := (sizes <= index).arg_true()):
        raise StakesError(f"{subject} has no element {index} in row {chunk.place(short[0])}. The first is 0.")
    return values


def _mllib_sizes_and_elements(fields: pl.DataFrame, index: int) -> tuple[pl.Series, pl.Series]:
    """Return the size of each MLlib vector, and its element at `index`.

    A dense vector has only `values`. A sparse one has those that are not zero, at its rising `indices`.
    """
    is_sparse, values = pl.col("type") == _SPARSE, pl.col("values")
    indices = pl.col("indices").cast(pl.List(pl.Int64))
    listed = values.list.get(indices.list.eval(pl.element() < index).list.sum(), null_on_oob=True)
    sparse = pl.when(indices.list.contains(index)).then(listed).otherwise(0.0)
    vectors = fields.select(
        sizes=pl.when(is_sparse).then("size").otherwise(values.list.len()),
        values=pl.when(is_sparse).then(sparse).otherwise(values.list.get(index, null_on_oob=True)),
    )
    return vectors["sizes"], vectors["values"]
