"""What a column holds. A file can be read without knowing, but a database compares each kind in its own way."""

from typing import Literal, get_args

ColumnKind = Literal["number", "boolean", "text", "date"]
COLUMN_KINDS: tuple[ColumnKind, ...] = get_args(ColumnKind)
