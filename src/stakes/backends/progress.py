"""Long work reports its progress to a listener if there is one, and otherwise as a bar on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from typing import Any

READING = "Reading"  # the task of loading the rows

# Called with a task, such as READING, and the share of it that is done. A task may start again from 0.
Listener = Callable[[str, float], None]

_QUIET_SECONDS = 0.4  # No bar is shown for work that ends sooner than this.
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener | None) -> Iterator[None]:
    """Send the progress of the work that this thread starts within the block to `listener`.

    None is the terminal's bar.
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def progress(task: str) -> AbstractContextManager[Callable[[float], None]]:
    """Return a context for a task, which yields a function to call with the share of the work that is done."""
    listener = _listener.get()
    return _terminal_bar(task) if listener is None else nullcontext(partial(listener, task))


@contextmanager
def _terminal_bar(task: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that moves a progress bar. The bar appears only on a terminal, once the work proves slow."""
    shown_from = time.monotonic() + _QUIET_SECONDS
    bar: Any = None

    def advance(share: float) -> None:
        """Show this share of the work as done, first starting the bar if it is now due."""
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
