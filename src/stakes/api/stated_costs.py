"""This module turns the options that state the costs, on a command line or in a study, into `Costs`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from stakes.api.arguments import as_list
from stakes.api.costs import Costs
from stakes.api.options.costs import CostOptions
from stakes.core.arguments import Arg, mention
from stakes.core.cost_document import from_document
from stakes.core.errors import StakesError, renaming_arguments


def costs_of(options: CostOptions, varied: Sequence[str] = ()) -> Costs | None:
    """Return the costs that the options state, or None if they state none. A cost that is `varied` may be open."""
    cells, sheet_options = options.cells, options.sheet_options()
    reading = {keyword: value for keyword in sheet_options if (value := getattr(options, keyword)) is not None}
    if options.costs is not None and cells:
        raise StakesError(f"Give either {Arg.COSTS} or {mention(next(iter(cells)))}, not both.")
    if isinstance(options.costs, str | PathLike):
        with renaming_arguments({passed_as: Arg[name.upper()] for name, passed_as in sheet_options.items()}):
            return Costs.load(
                options.costs, unit=options.unit, **{sheet_options[x].keyword: reading[x] for x in reading}
            )
    if reading:
        raise StakesError(f"{mention(next(iter(reading)))} has no effect without a file in {Arg.COSTS}.")
    if options.costs is not None:
        return _costs_in_hand(options.costs, options.unit)
    if not options.is_stated and not {"fp", "fn"} & set(varied):
        return None
    if missing := options.missing(varied):
        raise StakesError(
            f"State {' and '.join(map(mention, missing))}, or give {Arg.COSTS.given('FILE')}. Neither error cost "
            "has a default."
        )
    return Costs.binary(fp=options.fp, fn=options.fn, tp=cells.get("tp", 0), tn=cells.get("tn", 0), unit=options.unit)


def take_costs(keywords: dict[str, Any]) -> Costs | None:
    """Remove the options that state the costs from `keywords`, and return the costs, or None if they state none."""
    stated = CostOptions(**{name: keywords.pop(name) for name in CostOptions.declared() if name in keywords})
    return costs_of(stated, as_list(keywords.get("vary")))


def _costs_in_hand(given: object, unit: str | None) -> Costs:
    """Return the costs of a study's table, or a `Costs` that was given in their place, with this unit."""
    costs = given if isinstance(given, Costs) else from_document(Costs, given if isinstance(given, Mapping) else {})
    if unit is not None and costs.unit not in (None, unit):
        raise StakesError(f"{Arg.UNIT} disagrees with the unit of the costs.")
    return replace(costs, unit=costs.unit or unit)
