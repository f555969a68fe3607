"""This module loads a costs file into the page's table of stakes, and writes that table as a costs file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from stakes.api.costs import Costs
from stakes.api.policy import load_policy
from stakes.app.inputs import grid
from stakes.app.inputs.counts import READING
from stakes.app.inputs.form import Form
from stakes.app.inputs.remarks import Remarks
from stakes.app.inputs.settings import Setting, Settings, values_of
from stakes.app.inputs.typed_formulas import as_typed
from stakes.app.inputs.typed_numbers import unambiguous
from stakes.app.inputs.wording import COSTS_ROWS
from stakes.core.cost_document import to_document
from stakes.core.costs import Component, CostTable
from stakes.core.errors import StakesError, listing
from stakes.core.labels import find_label, name_key
from stakes.core.numbers import plain
from stakes.io.toml_files import toml_text

COSTS_FILE, PREFIX = "costs-file", "costs-"
_OPTIONS = COSTS_ROWS | READING


def reading_settings(form: Form) -> dict[str, Setting]:
    """Return the boxes for how to read a costs file, by keyword.

    They are shown only after a file has failed to load.
    """
    return Settings(form, Remarks(), prefix=PREFIX).of(_OPTIONS)


def sum_text(components: Sequence[Component]) -> str:
    """Return the components of one cost, joined by "+", as the formula to show in its text box."""
    return as_typed(" + ".join(part.text for part in components))


def load_costs(form: Form, path: str, outcomes: Sequence[str], actions: dict[int, str]) -> None:
    """Fill the form from a costs file or a saved policy. Raise, changing nothing, if it does not price all `outcomes`.

    `actions` are those that the table has now, by row number.
    """
    options: dict[str, Any] = values_of(reading_settings(form))
    costs = load_policy(path).costs if path.lower().endswith(".json") else Costs.load(path, **options)
    if unpriced := [label for label in outcomes if find_label(label, costs.outcomes) is None]:
        raise StakesError(
            f"The cases have the outcomes {listing(unpriced)}, but {path} covers {listing(costs.outcomes)}."
        )
    fill(form, costs, actions)


def fill(form: Form, costs: CostTable, actions: dict[int, str]) -> None:
    """Overwrite the form's cost table, parameters, fixed costs and notes with `costs`.

    `actions` are the table's present actions by row number. One that is in `costs` too keeps its number, and so the
    capacity and targets that were typed for it.
    """
    numbers = {name_key(action): number for number, action in actions.items()}
    rows = [numbers.get(name_key(action)) for action in costs.actions]
    form.actions = [form.new_row(actions) if number is None else number for number in rows]
    form.outcomes, form.components = costs.outcomes, {}
    form.clear(*grid.NAMES)
    values = {"kind": "profit" if costs.profit else "cost", "unit": costs.unit, "scope": costs.scope}
    values["omitted"] = "\n".join(costs.omitted)
    for number, action, cells in zip(form.actions, costs.actions, costs.cells, strict=True):
        values[f"action.{number}"] = action
        for outcome, components in zip(costs.outcomes, cells, strict=True):
            values[box := grid.cell_box(number, outcome)] = sum_text(components)
            if components[0].name is not None:
                form.components[box] = components
    for line, (name, estimate) in enumerate(costs.parameters.items()):
        values[f"estimate.{line}.name"] = name
        for part, x in vars(estimate).items():
            values[f"estimate.{line}.{part}"] = x if x is None or isinstance(x, str) else unambiguous(plain(x))
    for line, (model, amount) in enumerate(costs.fixed_costs.items()):
        values |= {f"fixed.{line}.model": model, f"fixed.{line}.amount": unambiguous(plain(amount))}
    form.values |= {name: text for name, text in values.items() if text}


def as_toml(costs: CostTable, outcomes: Sequence[str]) -> str:
    """Return the text of a TOML costs file for `costs`, with its outcomes renamed to `outcomes`.

    The outcomes of `Costs.binary` have no names of their own.
    """
    return toml_text(to_document(replace(costs, outcomes=tuple(outcomes))))
