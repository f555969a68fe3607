"""The entry point."""

import errno
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import click

from stakes.cli.output import tell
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
    "apply": ("deploy", "Decide new cases with a saved policy."),
    "sql": ("sql", "A saved policy as one SQL expression."),
}


def load_command(name: str) -> click.Command:
    module, _ = COMMANDS[name]
    command: click.Command = getattr(import_module(f"stakes.cli.{module}"), name)
    return command


class _Commands(click.Group):
    """Lists stand-ins, and loads only the command that runs, so that none waits for another's options to be built."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, stand_in, rest = super().resolve_command(ctx, args)
        return name, load_command(name) if name and stand_in else None, rest

    def invoke(self, ctx: click.Context) -> Any:
        """Click would end Ctrl+C with status 1, which a script cannot tell from a crash."""
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            tell("Stopped.")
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
      stakes rule --fp 30 --fn 120
      stakes compare --counts 'A: tp=70 fn=30 fp=90 tn=810' --fp 30 --fn 120
      stakes evaluate cases.csv --actual y --score risk --fp 1 --fn 5
    """


def run() -> NoReturn:
    """As a process of its own, where most objects are modules that live to the end and are not worth collecting."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> NoReturn:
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
        tell(f"Error: {error.worded(as_option)}")
        sys.exit(2)
    except (MemoryError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENOMEM:
            raise
    # Out here the error has let go of its frames, and of the memory that they held.
    tell(f"Error: {OUT_OF_MEMORY}")
    sys.exit(2)
