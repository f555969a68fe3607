"""This module is the command's entry point: it finds the subcommand, and turns errors into messages and statuses."""

import errno
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import click

from stakes.cli.output import print_message
from stakes.cli.process import prepare_streams, unwinding_on_signals
from stakes.core.arguments import as_option
from stakes.core.errors import OUT_OF_MEMORY, StakesError
from stakes.core.version import __version__

_OBJECTS_BETWEEN_COLLECTIONS = 500_000

# By name: the module that defines it, and its line in `stakes --help`.
COMMANDS = {
    "demo": ("demo", "See it work, on simulated claims."),
    "app": ("app", "Do the whole job on a page in your browser."),
    "compare": ("counts", "From confusion counts: which policy is cheapest, and when."),
    "rule": ("counts", "From costs alone: the probability from which to act."),
    "evaluate": ("cases", "From labelled cases: the rule to use, its saving, and how sure."),
    "run": ("study", "Run a study: a whole job in one file."),
    "apply": ("deploy", "Decide new cases with a saved policy."),
    "monitor": ("monitoring", "Is a saved policy still working?"),
    "sql": ("sql", "A saved policy as one SQL expression."),
}


def load_command(name: str) -> click.Command:
    """Import and return the subcommand of this name, which is a key of `COMMANDS`."""
    module, _ = COMMANDS[name]
    command: click.Command = getattr(import_module(f"stakes.cli.{module}"), name)
    return command


class _Commands(click.Group):
    """The group of subcommands. It lists stand-ins and imports only the one that runs, so that start-up is quick."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Find the subcommand as Click does, and put the real one in place of its stand-in."""
        name, stand_in, rest = super().resolve_command(ctx, args)
        return name, load_command(name) if name and stand_in else None, rest

    def invoke(self, ctx: click.Context) -> Any:
        """Run the subcommand, and exit with status 130 on Ctrl+C. Click's status of 1 would look like a crash to a
        script.
        """
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            print_message("Stopped.")
            sys.exit(128 + signal.SIGINT)


@click.group(
    cls=_Commands,
    commands=[click.Command(name, short_help=summary) for name, (_, summary) in COMMANDS.items()],
    epilog="After a command, -h gives a short help and --help every option.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="stakes")
def stakes() -> None:
    """Turn scores and the cost of each outcome into the cheapest decision rule.

    \b
    Examples:
      stakes demo
      stakes evaluate cases.csv --actual y --score risk --fp 1 --fn 5
    """


def run() -> NoReturn:
    """Run `main` as the entry point of the `stakes` program, with less garbage collection.

    Most objects in that process live to its end.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command with these arguments, or the process's own, and exit.

    Bad input or lack of memory gives status 2.
    """
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # Our matrices are small. On a busy machine OpenBLAS's threads spin for each other, for seconds on end.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        prepare_streams()
        with unwinding_on_signals():
            try:
                stakes.main(arguments, "stakes", obj=arguments, windows_expand_args=False)
            finally:
                sys.stdout.flush()
    except StakesError as error:
        print_message(f"Error: {error.worded(as_option)}")
        sys.exit(2)
    except (MemoryError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENOMEM:
            raise
    # Only a lack of memory gets here. Outside the `except`, its traceback and the memory that it held are freed.
    print_message(f"Error: {OUT_OF_MEMORY}")
    sys.exit(2)
