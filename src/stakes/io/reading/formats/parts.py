"""This module reads a folder of text files, each with a header of its own, as one table."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from stakes.core.errors import StakesError
from stakes.core.labels import name_key
from stakes.io.reading.headers import holds, position_of, unique_names
from stakes.io.reading.options import Column, Encoding, ReadOptions
from stakes.io.reading.source.folders import partitions
from stakes.io.reading.source.origin import Origin
from stakes.io.reading.table import Chunk, InputTable


class PartsTable(InputTable):
    """This table joins a folder's text files end to end, matching their columns by name.

    A column that was not asked for may be absent from a file, and is then empty.
    """

    def __init__(
        self,
        origin: Origin,
        columns: Collection[Column],
        options: ReadOptions,
        open_part: Callable[[Origin, Collection[Column]], InputTable],
    ) -> None:
        """Open each file with `open_part`, and raise if one lacks a wanted column or has another separator."""
        assert origin.folder is not None
        self.name = origin.name
        opened = []
        for path in origin.paths:
            folders = partitions(path)
            inside = [column for column in columns if not holds(list(folders), column)]
            table = open_part(Origin(path, options, str(path.relative_to(origin.folder))), inside)
            for column in inside:
                position_of(table.headers, column, f"{table.name} in {self.name}", table.advice)
            own = _header_keys(table.headers)
            opened.append((table, {key: value for key, value in folders.items() if name_key(key) not in own}))
        named: dict[str, str] = {}
        for table, folders in opened:
            for key, header in zip(_header_keys([*table.headers, *folders]), [*table.headers, *folders], strict=True):
                named.setdefault(key, header)
        self.headers = list(named.values())
        self._parts = [
            _Part(table, folders, self, list(named), (number, len(opened)))
            for number, (table, folders) in enumerate(opened)
        ]
        tables = [table for table, _ in opened]
        if len({table.separator for table in tables}) > 1:
            other = next(table for table in tables if table.separator != tables[0].separator)
            raise StakesError(f"In {self.name}, {tables[0].name} and {other.name} separate their cells differently.")
        self.separator, self.usual_mark = tables[0].separator, tables[0].usual_mark
        self.notes = [note for table in tables for note in table.notes][:1]
        self.encoding = _shared_encoding({table.encoding for table in tables if table.encoding})

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        """Yield the chunks of each file in turn, with the columns at these positions."""
        for part in self._parts:
            yield from part.chunks(positions)


def _header_keys(headers: Sequence[str]) -> list[str]:
    """Return a unique key for each header, by which the columns of different files are matched."""
    return unique_names([name_key(header) for header in headers])


def _shared_encoding(encodings: set[Encoding]) -> Encoding | None:
    """Return the encoding to report for a folder, given those of its files: their only one, or None if there are none.

    If they differ, return UTF-8, with `guess` set to a code page that was only guessed for some file, if there is one.
    """
    if len(encodings) <= 1:
        return next(iter(encodings), None)
    return Encoding(guess=min((each.guess for each in encodings if each.guess), default=None))


class _Part(InputTable):
    """A part is one file of a folder, with its columns at the positions that they have in the whole table.

    `folders` are the values that its folders' names give, and `keys` the whole table's header keys. `place` is the
    file's index and the number of files.
    """

    def __init__(
        self,
        table: InputTable,
        folders: Mapping[str, str | None],
        whole: InputTable,
        keys: list[str],
        place: tuple[int, int],
    ) -> None:
        """Map the columns of one file of a folder, `table`, to their positions in the folder's `whole` table.

        `folders` has the values that names such as `month=3` give it, and `keys` the whole table's normalised headers.
        `place` is the file's index and the number of files.
        """
        self._table, self._whole, self._place = table, whole, place
        positions = [keys.index(key) for key in _header_keys([*table.headers, *folders])]
        self._own_position = {position: own for own, position in enumerate(positions[: len(table.headers)])}
        self._constants = dict(zip(positions[len(table.headers) :], folders.values(), strict=True))
        self.name, self.usual_mark = table.name, table.usual_mark
        self.headers = table.headers

    @property
    def own_positions(self) -> Sequence[int]:
        """The position in the whole table of each of this file's columns."""
        return list(self._own_position)

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        """Yield the file's chunks, with the columns at these positions of the whole table."""
        own, (number, count) = self._own_position, self._place
        for chunk in self._table.chunks([own[position] for position in positions if position in own] or [0]):
            yield replace(
                chunk,
                cells=self._aligned(positions, chunk.cells.clone),
                whole=chunk.whole and partial(self._aligned, range(len(self._whole.headers)), chunk.whole),
                progress=(number + chunk.progress) / count,
                part=self,
            )
            self._table.shortcuts = {own[at]: kind for at, kind in self._whole.shortcuts.items() if at in own}

    def _aligned(self, positions: Collection[int], cells: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """Return the file's cells as the whole table's columns at `positions`.

        A column that the file lacks is filled with its folder's value, or with nulls.
        """
        return cells().select(
            pl.col(str(self._own_position[position])).alias(str(position))
            if position in self._own_position
            else pl.repeat(self._constants.get(position), pl.len(), dtype=pl.String).alias(str(position))
            for position in positions
        )
