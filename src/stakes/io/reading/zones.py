"""This module handles timestamps in a time zone that Polars lacks.

Arrow allows any offset, such as +05:30, and any name. Such a zone is called foreign here.
"""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import Any

import polars as pl

_SETTING = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(\d\d):?(\d\d)")
# One entry for each reader or writer that needs the setting now.
_users: list[None] = []
# The lock is re-entrant: an abandoned reader exits when it is collected, perhaps while its thread holds the lock.
_lock = threading.RLock()


@contextmanager
def allowing_any_zone() -> Iterator[None]:
    """Let Polars open data with any time zone inside the block. Otherwise it panics, whichever columns are read.

    The setting is the whole process's, so it lasts only until the last reader or writer is done.
    """
    with _lock:
        is_callers = not _users and _SETTING in os.environ
        if not is_callers:
            _users.append(None)
            os.environ[_SETTING] = "1"
    try:
        yield
    finally:
        with _lock:
            if not is_callers:
                _users.pop()
                if not _users:
                    os.environ.pop(_SETTING, None)


@cache
def polars_has(zone: str) -> bool:
    """Return whether Polars knows the time zone."""
    try:
        pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(zone)
    except pl.exceptions.PolarsError:
        return False
    return True


def foreign_zone(kind: Any) -> str | None:
    """Return the time zone of a Polars type if Polars does not know it, or else None.

    Polars can copy such values, but can neither print them nor take their day.
    """
    zone = kind.time_zone if isinstance(kind, pl.Datetime) else None
    return zone if zone and not polars_has(zone) else None


def as_local_text(column: pl.Series) -> pl.Series:
    """Return timestamps in a zone that Polars lacks as text, such as 2024-03-26 01:30:00+05:30.

    The text is in UTC if the zone is not an offset. Any other column is returned unchanged.
    """
    kind = column.dtype
    if not (isinstance(kind, pl.Datetime) and (zone := foreign_zone(kind))):
        return column
    sign, hours, minutes = match.groups() if (match := _OFFSET.fullmatch(zone)) else ("+", "00", "00")
    offset = timedelta(hours=int(sign + hours), minutes=int(sign + minutes))
    local = column.to_physical().cast(pl.Datetime(kind.time_unit)) + offset
    return local.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{sign}{hours}:{minutes}")


def unknown_zone(kind: Any) -> str | None:
    """Return the time zone of a Polars type if it is neither known to Polars nor an offset, or else None."""
    zone = foreign_zone(kind)
    return zone if zone and not _OFFSET.fullmatch(zone) else None
