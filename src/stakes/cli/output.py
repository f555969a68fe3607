"""What the commands print.

A command as the user's own shell would take it.
"""

import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from os import environ
from typing import TYPE_CHECKING, Any

import click

from stakes.cli.process import ReaderLeft

if TYPE_CHECKING:
    from stakes.api.result import Result
    from stakes.render.layout.document import Section

_PIPE_WIDTH, _WIDEST = 80, 100


def print_sections(sections: Sequence["Section"]) -> None:
    from stakes.render.layout.terminal import as_text

    terminal = sys.stdout.isatty()
    width = max(40, min(shutil.get_terminal_size().columns, _WIDEST)) if terminal else _PIPE_WIDTH
    click.echo(as_text(sections, width, bold=terminal and not environ.get("NO_COLOR")))


def print_json(document: dict[str, Any]) -> None:
    import json

    click.echo(json.dumps(document, indent=2, allow_nan=False))


def tell(message: str) -> None:
    """On standard error, so that standard output holds only the result."""
    from stakes.render.layout.terminal import printable

    with suppress(OSError):  # There is nowhere left to say that standard error is full.
        click.echo(printable(message), err=True)


def command_line() -> str:
    return command_text(["stakes", *click.get_current_context().obj])


def deliver(result: "Result", as_json: bool, reports: Sequence[str], save: str | None = None) -> None:
    """No file is replaced unless every output could be written. The printed one counts, unless its reader left."""
    from stakes.api.result import reproduced_by
    from stakes.io.writing.atomic import together
    from stakes.render.outline import command_hint, outline

    result, unread = reproduced_by(result, command_line()), None
    with together():
        if save is not None:
            result.policy.save(save)
        for path in reports:
            result.report(path)
        try:
            if as_json:
                print_json(result.to_dict())
            else:
                print_sections(outline(result.exact, result.shown, command_hint))
        except ReaderLeft as error:
            unread = error
    for path in reports:
        tell(f"Wrote {path}.")
    if save is not None:
        tell(f"Saved the rule that the answer describes to {save}.")
    if unread:
        raise unread


def command_text(*lines: Sequence[str]) -> str:
    """On Windows it is one line in double quotes, since cmd and PowerShell agree on no other form."""
    if sys.platform == "win32":
        return " ".join(_for_windows(word) for line in lines for word in line)
    return " \\\n    ".join(map(shlex.join, lines))


def _for_windows(word: str) -> str:
    if re.fullmatch(r"[\w.:=/\\-]+", word):
        return word
    # Backslashes are special only before a quote.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
