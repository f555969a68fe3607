"""A progress bar on standard error: on a terminal only, and only once the work proves slow."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_QUIET_SECONDS = 0.4


@contextmanager
def progress(description: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the share of the work done."""
    shown_from = time.monotonic() + _QUIET_SECONDS
    bar: Any = None

    def advance(share: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() > shown_from and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.add_task(description, total=1.0)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=share)

    with ExitStack() as stack:
        yield advance
