"""This module defines `stakes demo`."""

from hashlib import sha256
from pathlib import Path

import click

from stakes.cli.cases import evaluate
from stakes.cli.help import HelpfulCommand
from stakes.cli.options import json_option
from stakes.cli.output import command_text, print_message
from stakes.core.errors import StakesError

_STUDY = """\
# Which simulated claims should a team investigate, with room for 15 a day? `stakes run study.toml` answers.
format = 1
command = "evaluate"
cases = "claims.csv"
costs = "costs.toml"

actual = "outcome"
positive = "fraud"
score = ["old_model", "new_model"]
split = "split"

capacity = 15
per = "day"
"""
_MODELS = "--actual outcome --positive fraud --score old_model --score new_model"
_SETTING = "--split split --capacity 15 --per day"


@click.command(cls=HelpfulCommand)
@click.argument("folder", metavar="[DIR]", default="stakes-demo", type=click.Path(path_type=Path))
@json_option
def demo(folder: Path, as_json: bool) -> None:
    """Write simulated claims, a costs file and a study to DIR, and evaluate them.

    DIR is stakes-demo unless you name another. The decision memo goes there too.

    \b
    Example:
      stakes demo
    """
    from stakes.cli.simulated import COSTS, claims
    from stakes.io.writing.atomic import replacing

    cases, costs, study, memo = (folder / name for name in ("claims.csv", "costs.toml", "study.toml", "memo.html"))
    contents = {cases: claims().write_csv().encode(), costs: COSTS.encode(), study: _STUDY.encode()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        changed = [path for path, content in contents.items() if path.exists() and path.read_bytes() != content]
        changed += [memo] if memo.exists() and not _is_sealed(memo.read_bytes()) else []
    except OSError as error:
        raise StakesError(f"Cannot use the folder {folder}: {error.strerror}.") from None
    if changed:
        raise StakesError(
            f"{changed[0]} is not as the demo left it, and would be lost. Move it, or name another folder."
        )
    for path, content in contents.items():
        with replacing(path) as draft:
            draft.write_bytes(content)
    lines = [
        ["evaluate", str(cases), "--costs", str(costs)],
        _MODELS.split(),
        [*_SETTING.split(), "--report", str(memo)],
    ]
    say = print_message if as_json else click.echo
    command = "$ stakes " + command_text(*lines)
    for line in f"Wrote simulated claims, none of them real, their costs, and this job's study.\n\n{command}\n".split(
        "\n"
    ):
        say(line)
    arguments = [word for line in lines for word in line]
    options = [*arguments[1:], "--json"] if as_json else arguments[1:]
    try:
        with evaluate.make_context("evaluate", options, obj=arguments) as context:
            evaluate.invoke(context)
    finally:
        if memo.exists() and not _is_sealed(page := memo.read_bytes()):
            with replacing(memo) as draft:
                draft.write_bytes(page + _seal(page))


def _seal(page: bytes) -> bytes:
    """Return an HTML comment with the page's SHA-256 hash, to append as the memo's last line.

    By it the demo can later tell its own memo from one that a user wrote or edited.
    """
    return f"<!-- stakes demo {sha256(page).hexdigest()} -->\n".encode()


def _is_sealed(content: bytes) -> bool:
    """Return whether a file ends with the hash of the rest of it, and so is as the demo left it."""
    return content.endswith(_seal(content[: -len(_seal(b""))]))
