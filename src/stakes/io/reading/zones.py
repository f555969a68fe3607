"""Timestamps in a zone that Polars does not have. Arrow allows any offset, such as +05:30, and any name."""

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
_users: list[None] = []
# A reader that was abandoned leaves when it is collected, which may be while its own thread holds the lock.
_lock = threading.RLock()


@contextmanager
def allowing_any_zone() -> Iterator[None]:
    """Otherwise Polars panics on such a file, whichever columns are read.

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
    try:
        pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(zone)
    except pl.exceptions.PolarsError:
        return False
    return True


def foreign_zone(kind: Any) -> str | None:
    """The zone of a type whose values Polars can copy, but can neither print nor take the day of."""
    zone = kind.time_zone if isinstance(kind, pl.Datetime) else None
    return zone if zone and not polars_has(zone) else None


def as_local_text(column: pl.Series) -> pl.Series:
    """A column in a foreign zone as 2024-03-26 01:30:00+05:30, or in UTC if the zone is no offset. Others stay."""
    kind = column.dtype
    if not (isinstance(kind, pl.Datetime) and (zone := foreign_zone(kind))):
        return column
    sign, hours, minutes = match.groups() if (match := _OFFSET.fullmatch(zone)) else ("+", "00", "00")
    offset = timedelta(hours=int(sign + hours), minutes=int(sign + minutes))
    local = column.to_physical().cast(pl.Datetime(kind.time_unit)) + offset
    return local.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{sign}{hours}:{minutes}")


def unknown_zone(kind: Any) -> str | None:
    """A foreign zone that is no offset either."""
    zone = foreign_zone(kind)
    return zone if zone and not _OFFSET.fullmatch(zone) else None
