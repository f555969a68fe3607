"""What a column holds. A file can be read without knowing, but a database compares each kind in its own way."""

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
    """A column that held numbers or booleans when a rule was made, and the `labels` that the rule looks for in it."""

    kind: ColumnKind
    labels: tuple[str, ...] = ()

    def respelt(self, text: str) -> str | None:
        """A cell as the rule would spell it, so that `t` is true and `01` is 1. None if it is not of this kind."""
        key = label_key(text)
        if key in self._keys or key in MISSING_NUMBER:
            return text
        if self.kind == "boolean":
            value = _value(BOOLEAN_WORDS.get(key, key))
            return "1" if value == 1 else "0" if value == 0 else None
        if (value := _value(key)) is not None:
            return self._by_value.get(value, text)
        return text if any(map(str.isdigit, key)) else None

    @cached_property
    def _keys(self) -> set[str]:
        return set(map(label_key, self.labels))

    @cached_property
    def _by_value(self) -> dict[Decimal, str]:
        return {value: x for x in reversed(self.labels) if (value := _value(label_key(x))) is not None}


def _value(key: str) -> Decimal | None:
    """Exact, since two long identifiers could be the same double."""
    return Decimal(key) if _NUMERAL.fullmatch(key) else None
