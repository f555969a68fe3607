"""Each command has two helps: `-h` fits a screen, and `--help` has every option under its purpose."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import click


class GroupedOption(click.Option):
    """A Click option with a `title`, the heading that `--help` lists it under."""

    def __init__(self, *args: Any, title: str = "Options", **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.title = title


class HelpfulCommand(click.Command):
    """A Click command with a short help for `-h`, and a full one, grouped by title, for `--help`."""

    def __init__(self, *args: Any, essentials: Sequence[str] = (), **settings: Any) -> None:
        """Take Click's arguments, and `essentials`, the names of the options that `-h` lists."""
        super().__init__(*args, **settings)
        self._essentials = essentials

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        """Return the command's parameters, followed by our own `-h` and `--help`."""
        return [*self.params, *self._help_options]

    def get_help_option(self, ctx: click.Context) -> click.Option | None:
        """Return the `--help` option, which Click points to after a mistake in the usage."""
        return self._help_options[-1]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the options for `--help`, in a section for each title."""
        groups: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            if isinstance(option, GroupedOption) and (record := option.get_help_record(ctx)):
                groups.setdefault(option.title, []).append(record)
        # Padded alike, so that the descriptions of all the groups start in one column.
        width = max(len(name) for records in groups.values() for name, _ in records)
        for title, records in groups.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), text) for name, text in records])

    def _brief_help(self, ctx: click.Context) -> str:
        """Return the text of `-h`: the docstring's first line and first example, and one sentence on each essential
        option.
        """
        formatter, text = ctx.make_formatter(), inspect.cleandoc(self.help or "")
        self.format_usage(ctx, formatter)
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(text.partition("\n")[0])
        records = {each.name: record for each in self.params if (record := each.get_help_record(ctx))}
        if self._essentials:
            with formatter.section("Main options"):
                essentials = (records[name] for name in self._essentials)
                formatter.write_dl([(name, re.split(r"(?<=\.) (?=[A-Z])", help)[0]) for name, help in essentials])
        if example := re.search(r"^Examples?:\n((?:.*\\\n)*.*)", text, re.MULTILINE):
            formatter.write(f"\nExample:\n{example[1]}\n")
        formatter.write_paragraph()
        formatter.write_text(f"{ctx.command_path} --help says more, and has every option.")
        return formatter.getvalue().rstrip("\n")

    @cached_property
    def _help_options(self) -> list[click.Option]:
        """The options `-h` and `--help`, in that order."""
        return [
            _help_option("-h", self._brief_help, "Show a short help and exit."),
            _help_option("--help", self.get_help, "Show this message and exit."),
        ]


def _help_option(name: str, text: Callable[[click.Context], str], help: str) -> click.Option:
    """Return a flag called `name` that prints what `text` returns, and exits."""

    def show(ctx: click.Context, _: click.Parameter, is_given: bool) -> None:
        """Print the help and exit, if the flag was given and Click is not just completing a word."""
        if is_given and not ctx.resilient_parsing:
            click.echo(text(ctx), color=ctx.color)
            ctx.exit()

    return GroupedOption(
        [name], is_flag=True, is_eager=True, expose_value=False, callback=show, help=help, title="Help"
    )
