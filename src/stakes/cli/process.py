"""This module handles the signals and standard streams of the command's process."""

import io
import os
import signal
import sys
import threading
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stakes.core.errors import StakesError

# Ctrl+C sends the first, a scheduler the second, and a closed terminal the third, which Windows lacks.
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_DEFAULT_HANDLERS = (signal.SIG_DFL, signal.default_int_handler)
_SECONDS_TO_LEAVE_A_FINALISER = 0.02


class PipeClosed(StakesError):
    """Raised when standard output is a pipe whose reader, such as `head`, wants no more."""


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Turn SIGINT, SIGTERM and SIGHUP into exceptions within the block, so that temporary files are removed.

    A signal that is already ignored or handled, as SIGHUP is under `nohup`, is left alone.
    """
    is_main = threading.current_thread() is threading.main_thread()
    taken = {
        each: handler for each in _STOP_SIGNALS if is_main and (handler := signal.getsignal(each)) in _DEFAULT_HANDLERS
    }
    for number in taken:
        signal.signal(number, _stop)
    try:
        with _repeating_lost_stops():
            yield
    finally:
        for number, handler in taken.items():
            signal.signal(number, handler)


@contextmanager
def _repeating_lost_stops() -> Iterator[None]:
    """Send a stop signal again if its exception was raised in a finaliser, where Python would print it and go on."""
    report, timers = sys.unraisablehook, []

    def repeat(failure: "sys.UnraisableHookArgs") -> None:
        """Schedule a swallowed stop signal to be sent again shortly, and report any other unraisable error as usual."""
        if not isinstance(stop := failure.exc_value, KeyboardInterrupt | SystemExit):
            report(failure)
            return
        number = stop.args[0] - 128 if isinstance(stop, SystemExit) else signal.SIGINT
        timers.append(threading.Timer(_SECONDS_TO_LEAVE_A_FINALISER, interrupt_main, [number]))
        timers[-1].start()

    sys.unraisablehook = repeat
    try:
        yield
    finally:
        sys.unraisablehook = report
        for timer in timers:
            timer.cancel()


def _stop(number: int, _: object) -> None:
    """Handle a stop signal by raising `KeyboardInterrupt` or `SystemExit`, unless one is already being handled.

    A second stop must not cut the cleaning short. One Ctrl+C can make two, since Polars raises its own.
    """
    if not _is_a_stop(sys.exception()):
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


def _is_a_stop(error: BaseException | None) -> bool:
    """Return whether the error is a `KeyboardInterrupt` or `SystemExit`, or was raised while cleaning up after one."""
    return error is not None and (isinstance(error, KeyboardInterrupt | SystemExit) or _is_a_stop(error.__context__))


class _StandardOutput(io.FileIO):
    """Standard output as a file that raises a `StakesError` on its first failed write."""

    has_failed = False

    def write(self, data: Any) -> int:
        """Write the bytes. After a failure, discard them, or Python would try the buffered ones again at exit."""
        try:
            return len(data) if self.has_failed else super().write(data)
        except OSError as error:
            self.has_failed = True
            kind = PipeClosed if isinstance(error, BrokenPipeError) else StakesError
            raise kind(f"Cannot write to standard output: {error.strerror}.") from None


def prepare_streams() -> None:
    """Make the standard streams safe to use.

    A closed input or error stream becomes the null device, and a closed output is an error. A failed write to a file or
    pipe raises a `StakesError`, and characters that cannot be encoded are escaped.
    """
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
