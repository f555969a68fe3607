"""The columns of a file of decisions."""

from collections.abc import Sequence

from stakes.core.records import record
from stakes.io.reading.reader import Reader


@record
class OutputLayout:
    """The input, which says how to write its cells, and the names of the columns after and before its own."""

    reader: Reader
    added: Sequence[str]
    leading: Sequence[str] = ()

    @property
    def headers(self) -> list[str]:
        """They may repeat, as a frame's names cannot."""
        return [*self.leading, *self.reader.original_headers, *self.added]
