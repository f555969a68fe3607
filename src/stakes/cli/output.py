"""This module prints the commands' results and messages, and quotes a command line for the user's shell."""

import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from os import environ
from typing import TYPE_CHECKING, Any

import click

from stakes.cli.process import PipeClosed

if TYPE_CHECKING:
    from stakes.api.result import Result
    from stakes.api.score_result import ScoreResult
    from stakes.render.layout.document import Section

_PIPE_WIDTH, _WIDEST = 80, 100


def print_sections(sections: Sequence["Section"]) -> None:
    """Print sections of text and tables, fitted to the terminal's width, or to 80 columns in a pipe."""
    from stakes.render.layout.terminal import as_text

    terminal = sys.stdout.isatty()
    width = max(40, min(shutil.get_terminal_size().columns, _WIDEST)) if terminal else _PIPE_WIDTH
    click.echo(as_text(sections, width, bold=terminal and not environ.get("NO_COLOR")))


def print_json(document: dict[str, Any]) -> None:
    """Print a document as indented JSON on standard output."""
    import json

    click.echo(json.dumps(document, indent=2, allow_nan=False))


def print_message(message: str) -> None:
    """Print a message on standard error, so that standard output holds only the result."""
    from stakes.render.layout.terminal import printable

    with suppress(OSError):  # There is nowhere left to say that standard error is full.
        click.echo(printable(message), err=True)


def command_line() -> str:
    """Return the command that is running, quoted so that it can be pasted into a shell."""
    return command_text(["stakes", *click.get_current_context().obj])


def write_and_print(
    result: "Result | ScoreResult", as_json: bool, reports: Sequence[str], save: str | None = None
) -> None:
    """Save the policy to `save`, write the reports, and print the result as text or JSON.

    No file is replaced unless all could be written and the result printed. If the reader of a pipe stops early, the
    files are still written. After a failed gate, no policy is saved and the exit status is 1.
    """
    from stakes.api.result import has_failed_gate
    from stakes.io.writing.atomic import together
    from stakes.render.outline import command_hint

    pipe_closed = None
    has_failed = has_failed_gate(result)
    with together():
        if save is not None and not has_failed:
            result.policy.save(save)
        for path in reports:
            result.report(path)
        try:
            if as_json:
                print_json(result.to_dict())
            else:
                print_sections(result._outline(command_hint))
        except PipeClosed as error:
            pipe_closed = error
    for path in reports:
        print_message(f"Wrote {path}.")
    if has_failed:
        print_message("The gate failed." if save is None else f"The gate failed, so {save} was not written.")
        sys.exit(1)
    if save is not None:
        print_message(f"Saved the rule that the answer describes to {save}.")
    if pipe_closed:
        raise pipe_closed


def command_text(*lines: Sequence[str]) -> str:
    """Quote a command, given as lines of words, for the user's shell.

    On Windows it is one line with double quotes, since cmd and PowerShell agree on no other form.
    """
    if sys.platform == "win32":
        return " ".join(_for_windows(word) for line in lines for word in line)
    return " \\\n    ".join(map(shlex.join, lines))


def _for_windows(word: str) -> str:
    """Return one word of a command, in double quotes if cmd or PowerShell would need them."""
    if re.fullmatch(r"[\w.:=/\\-]+", word):
        return word
    # Backslashes are special only before a quote.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
