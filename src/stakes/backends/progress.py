"""Telling of long work: to a listener if there is one, and otherwise by a bar on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from typing import Any

# Called with a task, such as "Reading", and the share of it that is done. A task may start again from 0.
Listener = Callable[[str, float], None]

_QUIET_SECONDS = 0.4
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener | None) -> Iterator[None]:
    """For the work that this thread starts meanwhile. None is the terminal's bar."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def progress(task: str) -> AbstractContextManager[Callable[[float], None]]:
    """Yields a function to call with the share of the work done."""
    listener = _listener.get()
    return _terminal_bar(task) if listener is None else nullcontext(partial(listener, task))


@contextmanager
def _terminal_bar(task: str) -> Iterator[Callable[[float], None]]:
    """On a terminal only, and only once the work proves slow."""
    shown_from = time.monotonic() + _QUIET_SECONDS
    bar: Any = None

    def advance(share: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() > shown_from and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.add_task(task, total=1.0)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=share)

    with ExitStack() as stack:
        yield advance
