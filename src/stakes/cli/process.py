"""The command as a process: its signals and standard streams."""

import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stakes.core.errors import StakesError

# A scheduler stops a job with the first, and a closed terminal with the second, which Windows lacks.
_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Stop by an exception, so that drafts and temporary copies are removed. Under `nohup`, SIGHUP stays ignored."""
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _STOPS if is_main and signal.getsignal(number) == signal.SIG_DFL]

    def stop(number: int, _: object) -> None:
        for each in taken:  # A second signal must not cut the cleaning short.
            signal.signal(each, signal.SIG_IGN)
        sys.exit(128 + number)

    for number in taken:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


class _StandardOutput(io.FileIO):
    """Fails once, with our own error. What is still buffered is then let go, or Python would try again at exit."""

    has_failed = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.has_failed else super().write(data)
        except OSError as error:
            self.has_failed = True
            raise StakesError(f"Cannot write to standard output: {error.strerror}.") from None


def prepare_streams() -> None:
    """Python has None for a stream that was closed before it started."""
    for name, mode in (("stdin", "r"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115 - for as long as the process
    if sys.stdout is None:
        raise StakesError("Cannot write to standard output: it is closed.")
    is_own = sys.stdout is sys.__stdout__  # A caller may have put another stream in its place.
    if is_own and not sys.stdout.isatty():
        sys.stdout.flush()
        guarded = _StandardOutput(sys.stdout.fileno(), "w", closefd=False)
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(guarded), sys.stdout.encoding)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
