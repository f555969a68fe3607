"""The columns of a file of decisions."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, compress

from stakes.core.records import record
from stakes.io.reading.reader import Reader


@record
class OutputLayout:
    """The input, which says how to write its cells, and the names of the columns after and before its own."""

    reader: Reader
    added: Sequence[str]
    leading: Sequence[str] = ()
    # If only some of the input's rows are written: for each batch, which. It is whole once the last frame is made.
    picked: Sequence[Iterable[bool]] | None = None

    @property
    def rows(self) -> int | None:
        """How many there will be, if that is known at the start."""
        return self.reader.total_rows if self.picked is None else None

    def mixed_columns(self) -> Mapping[int, Sequence[object]]:
        """The reader's, for just the rows that are written."""
        columns, picked = self.reader.mixed_columns(), self.picked
        return columns if picked is None else {at: list(compress(x, chain(*picked))) for at, x in columns.items()}

    @property
    def headers(self) -> list[str]:
        """They may repeat, as a frame's names cannot."""
        return [*self.leading, *self.reader.original_headers, *self.added]
