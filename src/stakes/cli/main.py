"""The entry point."""

import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from stakes.cli.cases import evaluate
from stakes.cli.counts import compare, rule
from stakes.cli.demo import demo
from stakes.cli.deploy import apply
from stakes.cli.output import tell
from stakes.cli.process import prepare_streams, unwinding_on_signals
from stakes.cli.sql import sql
from stakes.core.arguments import as_option
from stakes.core.errors import StakesError
from stakes.core.version import __version__


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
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


for command in (demo, compare, rule, evaluate, apply, sql):
    stakes.add_command(command)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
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
