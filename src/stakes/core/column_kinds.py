"""A policy records what kind of value each column held, because a database compares each kind in its own way."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal, get_args

from stakes.core.labels import BOOLEAN_WORDS, MISSING_NUMBER, label_key

ColumnKind = Literal["number", "boolean", "text", "date"]
COLUMN_KINDS: tuple[ColumnKind, ...] = get_args(ColumnKind)
_NUMERAL = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,3})?")


@dataclass(frozen=True)
class Recorded:
    """This records that a column held numbers or booleans when a rule was made, and the `labels` sought in it."""

    kind: ColumnKind
    labels: tuple[str, ...] = ()

    def respelt(self, text: str) -> str | None:
        """Return the text of a value from a numeric or boolean column, spelled as the rule spells its labels.

        Among booleans "t" becomes "1", and among numbers "01" becomes "1" if the rule has that label. Return None if
        the text cannot be of the column's type, as a word cannot be a number. A missing value is returned unchanged.
        """
        key = label_key(text)
        if key in self._label_keys or key in MISSING_NUMBER:
            return text
        if self.kind == "boolean":
            value = _as_decimal(BOOLEAN_WORDS.get(key, key))
            return "1" if value == 1 else "0" if value == 0 else None
        if (value := _as_decimal(key)) is not None:
            return self._label_by_number.get(value, text)
        return text if any(map(str.isdigit, key)) else None

    @cached_property
    def _label_keys(self) -> set[str]:
        """The labels that the rule looks for in this column, normalised so that case and spacing do not count."""
        return set(map(label_key, self.labels))

    @cached_property
    def _label_by_number(self) -> dict[Decimal, str]:
        """The rule's labels that are numerals, by their numeric value. Of two with one value, the first is kept."""
        return {value: x for x in reversed(self.labels) if (value := _as_decimal(label_key(x))) is not None}


def _as_decimal(key: str) -> Decimal | None:
    """Return the number that a normalised label spells, or None if it is no numeral.

    The number is exact, since two long identifiers could be the same double.
    """
    return Decimal(key) if _NUMERAL.fullmatch(key) else None
