"""Options that several commands share."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import click

from stakes.api.options.common import Outputs, Reading
from stakes.api.options.declaration import Group, Option
from stakes.cli.help import GroupedOption
from stakes.core.arguments import Arg, Mention, as_option, spelled
from stakes.core.errors import StakesError, known_as

if TYPE_CHECKING:
    from stakes.api.costs import Costs

Command = TypeVar("Command", bound=Callable[..., Any])

_CELLS = ("fp", "fn", "tp", "tn")
# Each has a twin, such as --costs-decimal, for a sheet of costs. A message names the twin when it is needed.
_SHEET_OPTIONS = {
    Arg.SHEET: Arg.COSTS_SHEET,
    Arg.RANGE: Arg.COSTS_RANGE,
    Arg.ENCODING: Arg.COSTS_ENCODING,
    Arg.SEPARATOR: Arg.COSTS_SEPARATOR,
    Arg.DECIMAL: Arg.COSTS_DECIMAL,
}


_option = partial(click.option, cls=GroupedOption)


def once(*names: str, metavar: str, help: str, **settings: Any) -> Callable[[Command], Command]:
    """An option with one value. Given twice it is an error, where Click would keep the last and ignore the rest."""

    def only_value(_: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(values) > 1:
            raise StakesError(f"{option.opts[-1]} is given {len(values)} times, but takes one value.")
        return values[0] if values else None

    return _option(*names, metavar=metavar, help=help, multiple=True, callback=only_value, **settings)


def repeated(*names: str, metavar: str, help: str, **settings: Any) -> Callable[[Command], Command]:
    return _option(*names, metavar=metavar, help=f"{help} Repeatable.", multiple=True, **settings)


def flag(*names: str, help: str, **settings: Any) -> Callable[[Command], Command]:
    return _option(*names, is_flag=True, help=help, **settings)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add_all(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add_all


def cost_options(command: Command) -> Command:
    cost = partial(once, title="The costs")
    return together(
        cost("--fp", metavar="X", help="Cost of flagging a negative. A number, or an expression such as '25 + 16'."),
        cost("--fn", metavar="X", help="Cost of passing a positive. Such as 500 or '0.6 * amount'."),
        cost("--tp", metavar="X", help="Cost of flagging a positive (default 0)."),
        cost("--tn", metavar="X", help="Cost of passing a negative (default 0)."),
        cost("--unit", metavar="U", help="The unit of the costs, such as USD."),
        cost(
            "--costs", metavar="FILE", help="A file of costs or profits, in place of --fp and --fn. TOML, CSV or xlsx."
        ),
        cost("--costs-rows", metavar="AXIS", help="What the rows of a cost sheet are: decisions or outcomes."),
        *(once(spelled(twin, as_option), metavar="TEXT", help="", hidden=True) for twin in _SHEET_OPTIONS.values()),
    )(command)


def declared(group: type[Group], *names: str) -> Callable[[Command], Command]:
    """The named options of a group, or all of them."""
    options = group.declared()
    return together(*(_from_declaration(group, name, options[name]) for name in names or options))


def _from_declaration(group: type[Group], keyword: str, option: Option) -> Callable[[Command], Command]:
    name, help = as_option(Mention(keyword)), spelled(option.help, as_option)
    if option.metavar is None:
        return flag(name, help=help, title=group.title)
    if option.is_repeatable:
        return repeated(name, metavar=option.metavar, help=help, title=group.title)
    # Other numbers stay text, so that they are read exactly and may be percentages.
    kind = int if group.__annotations__[keyword] is int else str
    return once(name, metavar=option.metavar, help=help, type=kind, title=group.title)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that were left out, so that they get their defaults."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def file_options(command: Command) -> Command:
    return declared(Reading, "sheet", "encoding", "separator", "decimal", "range")(command)


def json_option(command: Command) -> Command:
    return flag("--json", "as_json", help="Print one JSON document and nothing else.", title=Outputs.title)(command)


def missing_costs(options: Mapping[str, Any], unstated: tuple[str, ...] = ()) -> list[str]:
    """The options for the error costs that have yet to be stated."""
    lacking = [f"--{name}" for name in ("fp", "fn") if options[name] is None and name not in unstated]
    return lacking if options["costs"] is None else []


def states_costs(options: Mapping[str, Any]) -> bool:
    """Whether any cell, or a unit, is given. The rest must then be too."""
    return any(options[name] is not None for name in (*_CELLS, "unit", "costs"))


def take_costs(options: dict[str, Any], unstated: tuple[str, ...] = ()) -> "Costs | None":
    """Remove the cost options from `options` and return what they state. Costs in `unstated` may be left out."""
    from stakes.api.costs import Costs

    missing, is_stated = missing_costs(options, unstated), states_costs(options)
    cells = {name: text for name in _CELLS if (text := options.pop(name)) is not None}
    path, unit = options.pop("costs"), options.pop("unit")
    keywords = (each.name.lower() for each in (Arg.ROWS, *_SHEET_OPTIONS))
    reading = {name: x for name in keywords if (x := options.pop(f"costs_{name}")) is not None}
    if path is not None:
        if cells:
            raise StakesError(f"Give either --costs or --{next(iter(cells))}, not both.")
        with known_as({Arg.ROWS: Arg.COSTS_ROWS, **_SHEET_OPTIONS}):
            return Costs.load(path, unit=unit, **reading)
    if reading:
        raise StakesError(f"--costs-{next(iter(reading))} has no effect without --costs.")
    if not is_stated and not unstated:
        return None
    if missing:
        raise StakesError(f"State {' and '.join(missing)}, or give --costs FILE. Neither error cost has a default.")
    return Costs.binary(fp=cells.get("fp"), fn=cells.get("fn"), tp=cells.get("tp", 0), tn=cells.get("tn", 0), unit=unit)


def require_costs(options: dict[str, Any], unstated: tuple[str, ...] = ()) -> "Costs":
    if (costs := take_costs(options, unstated)) is None:
        raise StakesError("State the costs: --fp and --fn, or --costs FILE. Neither error cost has a default.")
    return costs
