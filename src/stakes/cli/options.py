"""This module builds Click options, mostly from their declarations in `api/options`, and reads the costs from them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import click

from stakes.api.options.commands import TAKES, Declared
from stakes.api.options.common import Outputs
from stakes.api.options.costs import CostOptions
from stakes.api.stated_costs import take_costs
from stakes.cli.help import GroupedOption
from stakes.core.arguments import Mention, as_option, spelled
from stakes.core.errors import StakesError

if TYPE_CHECKING:
    from stakes.api.costs import Costs

Command = TypeVar("Command", bound=Callable[..., Any])

_option = partial(click.option, cls=GroupedOption)


def once(*names: str, metavar: str, help: str, **settings: Any) -> Callable[[Command], Command]:
    """Return a decorator that adds an option with one value.

    Giving it twice is an error, where Click would keep the last.
    """

    def only_value(_: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
        """Return the option's one value, or None if it was not given. Raise if it was given more than once."""
        if len(values) > 1:
            raise StakesError(f"{option.opts[-1]} is given {len(values)} times, but takes one value.")
        return values[0] if values else None

    return _option(*names, metavar=metavar, help=help, multiple=True, callback=only_value, **settings)


def repeated(*names: str, metavar: str, help: str, **settings: Any) -> Callable[[Command], Command]:
    """Return a decorator that adds an option that may be given many times, and whose value is a tuple."""
    return _option(*names, metavar=metavar, help=f"{help} Repeatable.", multiple=True, **settings)


def flag(*names: str, help: str, **settings: Any) -> Callable[[Command], Command]:
    """Return a decorator that adds an option without a value."""
    return _option(*names, is_flag=True, help=help, **settings)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Return one decorator that adds all these options to a command, in this order."""

    def add_all(command: Command) -> Command:
        """Add the options to the command. Decorators apply from the bottom up, so the last goes first."""
        for option in reversed(options):
            command = option(command)
        return command

    return add_all


def options_of(name: str) -> Callable[[Command], Command]:
    """Return a decorator that adds all the declared options of the command with this name, and then `--json`."""
    return together(*map(_from_declaration, TAKES[name].options), json_option)


def _from_declaration(declared: Declared) -> Callable[[Command], Command]:
    """Return the decorator that adds one declared option to a command, under its group's title."""
    keyword, option, group = declared
    name, help = as_option(Mention(keyword)), spelled(option.help, as_option)
    if option.metavar is None:
        return flag(name, help=help, title=group.title)
    if option.is_repeatable:
        return repeated(name, metavar=option.metavar, help=help, title=group.title)
    kind = int if declared.is_whole_number else str
    return once(name, metavar=option.metavar, help=help, type=kind, hidden=not help, title=group.title)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options without those that are None or an empty tuple, so that they get their defaults in Python."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def json_option(command: Command) -> Command:
    """Add `--json` to a command, which receives it as `as_json`."""
    return flag("--json", "as_json", help="Print one JSON document and nothing else.", title=Outputs.title)(command)


def missing_costs(options: Mapping[str, Any], unstated: tuple[str, ...] = ()) -> list[str]:
    """Return those of "--fp" and "--fn" that have yet to be given. Costs named in `unstated` may be left out."""
    return [f"--{name}" for name in CostOptions.from_keywords(options).missing(unstated)]


def states_costs(options: Mapping[str, Any]) -> bool:
    """Return whether any of --fp, --fn, --tp, --tn, --unit and --costs is given, so that the costs must be complete."""
    return CostOptions.from_keywords(options).is_stated


def require_costs(options: dict[str, Any]) -> "Costs":
    """Remove the cost options from `options` and return the costs, as `take_costs` does, but raise if none
    are stated.
    """
    if (costs := take_costs(options)) is None:
        raise StakesError("State the costs: --fp and --fn, or --costs FILE. Neither error cost has a default.")
    return costs
