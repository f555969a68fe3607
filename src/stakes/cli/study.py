"""This module defines `stakes run`, and the commands whose job `--save-study` can write."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from stakes.api.options.commands import CASES, TAKES
from stakes.api.options.common import Outputs
from stakes.api.options.costs import CostOptions
from stakes.api.stated_costs import costs_of
from stakes.cli.help import GroupedOption, HelpfulCommand
from stakes.cli.options import given, once, repeated
from stakes.cli.output import command_line, print_json, print_message
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.words import series

if TYPE_CHECKING:
    from stakes.api.study.provenance import AnyResult
    from stakes.api.study.study import Study
    from stakes.core.costs import CostTable
    from stakes.core.results import Caveat

_NOTES = "stakes.study_notes"


class _Job(NamedTuple):
    """This is the command that is running, with its inputs and options as they were given."""

    command: str
    keywords: dict[str, Any]

    def study(self, costs: "CostTable | None") -> "Study":
        """Return the job as a study, which holds the `costs` themselves and not the name of their file."""
        from stakes.api.study.study import Study

        return Study.of(self.command, given(self.keywords), costs)


class StudyCommand(HelpfulCommand):
    """A command that a study can hold. It has the option `--save-study`, which its function need not know of."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        """Take the arguments of a `HelpfulCommand`, and add the option."""
        super().__init__(*args, **settings)
        help_text = "Write this job as a study, for `stakes run`."
        once("--save-study", metavar="FILE", help=help_text, title=Outputs.title)(self)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, and then write its study if that was asked for. An alarm does not prevent it."""
        path = ctx.params.pop("save_study")
        ctx.meta[__name__] = job = _Job(self.name or "", dict(ctx.params))
        if path is None:
            return super().invoke(ctx)
        text = _checked_text(job, path)
        try:
            super().invoke(ctx)
        except SystemExit as stop:
            if stop.code == 1:
                _write(text, path)
            raise
        return _write(text, path)


def _checked_text(job: _Job, path: str) -> str:
    """Return the job's study as it is to stand at `path`. Raise if it would replace an input or another output."""
    import os

    from stakes.api.arguments import as_list
    from stakes.api.study.keys import outputs_of
    from stakes.io.writing.outputs import check_outputs

    if not path.lower().endswith(".toml"):
        raise StakesError(f"--save-study {path} must end in .toml.")
    keywords, costs = job.keywords, None
    with suppress(StakesError):  # The command itself says what is wrong with them, with its own advice.
        costs = costs_of(CostOptions.from_keywords(keywords), keywords.get("vary", ()))
    study = job.study(costs)
    check_outputs([], path, [*study.files, keywords.get("costs")])
    outputs = (each for name in outputs_of(job.command) for each in as_list(keywords.get(name)))
    if os.path.realpath(path) in map(os.path.realpath, outputs):
        raise StakesError("Two outputs have the same file name.")
    return study.written_to(path).text


def _write(text: str, path: str) -> None:
    """Write a study, and say so."""
    from stakes.io.writing.atomic import replacing

    with replacing(path) as draft:
        draft.write_bytes(text.encode())
    print_message(f"Saved the study to {path}.")


def with_provenance(result: "AnyResult", costs: "CostTable | None" = None) -> "AnyResult":
    """Return the result of the running command with its command line, its study, and any caveats of `stakes run`."""
    from stakes.api.study.provenance import recorded

    meta = click.get_current_context().meta
    notes: Sequence[Caveat] = meta.get(_NOTES, ())
    return recorded(result, command_line(), meta[__name__].study(costs), notes)


def _print_schema(ctx: click.Context, _: click.Parameter, is_given: bool) -> None:
    """Print the JSON Schema of a study and exit, if that was asked for."""
    if is_given:
        from stakes.api.study.schema import study_schema

        print_json(study_schema())
        ctx.exit()


_without = repeated("--without", metavar="KEY", help="Leave out this key of the study.")


@click.command(
    cls=HelpfulCommand,
    essentials=("without", "schema"),
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False},
)
@click.argument("study")
@click.argument("rest", metavar="[CASES] [OPTIONS OF ITS COMMAND]", nargs=-1, type=click.UNPROCESSED)
@_without
@click.option(
    "--schema",
    cls=GroupedOption,
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_schema,
    help="Print the JSON Schema of a study, for an editor.",
)
@click.pass_context
def run(ctx: click.Context, study: str, rest: tuple[str, ...], without: tuple[str, ...]) -> None:
    """Run a study: a whole job in one TOML file.

    Write STUDY by hand, or with --save-study on any command. CASES take the place of its own. So does any option of its
    command that you give after it. A study names no output, so give --report or --save here.

    \b
    Examples:
      stakes run study.toml
      stakes run study.toml march.csv --capacity 20 --report memo.html
    """
    from stakes.api.arguments import as_list
    from stakes.api.running import require_inputs
    from stakes.api.study.keys import outputs_of
    from stakes.api.study.provenance import carried_over
    from stakes.api.study.study import Study
    from stakes.cli.main import load_command
    from stakes.io.writing.outputs import check_outputs

    if study.startswith("-"):
        raise StakesError(f"Name the study first, as in: stakes run study.toml {study}")
    loaded = Study.load(study).read_from(study)
    command = load_command(loaded.command)
    defaults = _parsed(command, rest, ctx)
    typed = {name: x for name, x in given(defaults).items() if x is not False}
    dropped = [name.lstrip("-").replace("-", "_") for name in (*without, *typed.pop("without", ()))]
    for name in (each for each in dropped if each not in loaded.keywords):
        known = list(loaded.keywords)
        raise StakesError(f"The study has no key {quoted(name)}.{suggestion(name, known)} It has {listing(known, 30)}.")
    typed = dict.fromkeys(dropped) | typed
    keywords = loaded.replacing(typed)
    require_inputs(loaded.command, keywords)
    for name in outputs_of(loaded.command) - {"save_study"}:
        for path in as_list(keywords.get(name)):
            check_outputs([], path, [study])
    ctx.meta[_NOTES] = list(carried_over(loaded, typed))
    inner = click.Context(command, ctx.parent, loaded.command)
    inner.params = {each.name: keywords.get(each.name, _unset(each)) for each in command.params if each.name}
    try:
        with inner:
            command.invoke(inner)
    except StakesError as error:
        own = [name for name in dict.fromkeys(error.arguments) if name in loaded.keywords and name not in typed]
        if not (own and {*typed} - outputs_of(loaded.command) - {"as_json"}):
            raise
        raise StakesError(
            f"{error.template} The study has {series(own)}. Add --without {own[0]} to drop that."
        ) from None


def _parsed(command: click.Command, words: Sequence[str], ctx: click.Context) -> dict[str, Any]:
    """Parse what follows the study's name, as options of its command and at most the cases."""
    takes = TAKES[command.name or ""]
    cases = [click.Argument([CASES], required=False, nargs=-1 if takes.has_many_cases else 1)]
    options = [each for each in command.params if isinstance(each, click.Option)]
    parser = HelpfulCommand("run", params=[*(cases if CASES in takes.inputs else []), *options], help=command.help)
    return _without(parser).make_context("run STUDY", list(words), ctx.parent).params


def _unset(parameter: click.Parameter) -> object:
    """Return the value that a command's function gets for a parameter that was not given."""
    if isinstance(parameter, GroupedOption):
        return False if parameter.is_flag else None if parameter.callback else ()
    return ()
