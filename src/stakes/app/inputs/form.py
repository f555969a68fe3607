"""The `Form` keeps everything that was typed, as text, so that nothing is lost when it cannot be read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal

from stakes.core.costs import Component
from stakes.core.labels import label_key

Source = Literal["file", "paste", "demo"]


@dataclass
class Form:
    """The contents of the page's boxes, by name.

    One line of a list is named like `by.0`, and its part `force.0.action`.

    Attributes:
        source: Where the cases come from. None until some are brought.
        values: The text of each box that was touched.
        files: The path of the file in each file picker. Only the server puts a name here.
        actions: The numbers of the rows of costs, once they are no longer the default ones.
        outcomes: The outcomes of the costs file that was loaded.
        components: The named parts of its cells, which count while a cell still reads as their sum.
        matrices: How many boxes there are to paste one into.
        last_row: The highest number that a row of costs has had.
        offered_rows: By the name under which the page offered an action, the number of its row.
    """

    source: Source | None = None
    values: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    actions: list[int] | None = None
    outcomes: tuple[str, ...] = ()
    components: dict[str, tuple[Component, ...]] = field(default_factory=dict)
    matrices: int = 1
    last_row: int = -1
    offered_rows: dict[str, int] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        """Return the text of the named box without surrounding spaces, or "" if it was never touched."""
        return self.values.get(name, "").strip()

    def lines(self, name: str) -> list[str]:
        """Return the keys of the lines to show for a repeatable input, such as `by.0` and `by.1` for "by".

        They run up to the last line that is filled in, and then one empty line more.
        """
        filled = (key for key, text in (self.values | self.files).items() if text.strip())
        numbers = (int(match[1]) for key in filled if (match := re.match(rf"{re.escape(name)}\.(\d{{1,3}})\b", key)))
        return [f"{name}.{number}" for number in range(max(numbers, default=-1) + 2)]

    def new_row(self, rows: Iterable[int]) -> int:
        """Reserve and return a new row number for the cost table, above `rows` and every number used before.

        Numbers are never reused, so that nothing typed for a removed action comes back.
        """
        self.last_row = max(self.last_row, *rows, -1) + 1
        return self.last_row

    def row_for(self, action: str) -> int:
        """Return the cost table's row number for an action that the page suggests, reserving one on first use."""
        if (key := label_key(action)) not in self.offered_rows:
            self.offered_rows[key] = self.new_row(())
        return self.offered_rows[key]

    def clear(self, *names: str) -> None:
        """Forget what was typed under these names, and under keys that extend them: "by" also clears `by.0`."""
        self.values = {key: text for key, text in self.values.items() if key.partition(".")[0] not in names}


def tag(text: str) -> str:
    """Return a short hash of a text, which can stand for a user's label in the name of a box or a file."""
    return sha256(text.encode(errors="replace")).hexdigest()[:12]
