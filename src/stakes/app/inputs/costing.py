"""This module reads the page's table of stakes as `Costs`, and puts each error beside its own box."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from stakes.api.costs import Costs
from stakes.app.inputs.boxes import Box
from stakes.app.inputs.costs_file import sum_text
from stakes.app.inputs.form import Form
from stakes.app.inputs.grid import Cell, Grid, Line
from stakes.app.inputs.remarks import Remarks
from stakes.app.inputs.typed_formulas import echo_of, refuse_ranges, with_names_quoted, with_numbers_read
from stakes.app.inputs.typed_numbers import Numbers
from stakes.core import expression
from stakes.core.cost_document import from_document
from stakes.core.costs import FLAG, PASS
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.labels import label_key, name_key
from stakes.core.numbers import figure, plain

COSTS = "costs"
_RANGE_OF_A_PROFIT = "A profit may be below zero. Under “Give ranges”, say between which values to find its break-even."


class Costing:
    """Reads the boxes of the table of costs, and records what is wrong or missing in `remarks`."""

    def __init__(self, form: Form, grid: Grid, columns: Sequence[str], numbers: Numbers, remarks: Remarks) -> None:
        """Prepare to read `grid`. `columns` are those that a formula may use, and `numbers` reads typed numbers."""
        self._numbers = numbers
        self._form, self._grid, self._columns, self._remarks = form, grid, columns, remarks
        self._parameters: dict[str, Any] = {}
        self._open: dict[str, str] = {}  # By the box of an empty cell, the parameter that stands in it.
        self._estimates = [line.boxes["name"].text for line in grid.estimates]
        self._known = [*filter(None, self._estimates), *columns]

    def costs(self) -> Costs | None:
        """Return the costs that the boxes state, or None while any box is wrong or missing."""
        grid, remarks = self._grid, self._remarks
        before = len(remarks.problems), len(remarks.needs)
        for line in grid.estimates:
            self._add_estimate(line)
        document = {
            grid.kind.value: self._table(),
            "parameters": self._parameters,
            "fixed_cost": self._fixed_costs(),
            "unit": grid.unit.text,
            "scope": grid.scope.text,
            "omitted": [line.strip() for line in grid.omitted.text.splitlines() if line.strip()],
        }
        if (len(remarks.problems), len(remarks.needs)) == before:
            with remarks.at(COSTS):
                return self._costs_of({key: value for key, value in document.items() if value})
        return None

    def _costs_of(self, document: dict[str, Any]) -> Costs:
        """Return the costs in a costs file's `document`, in which a cell that is left open holds None."""
        table = document[self._grid.kind.value]
        if _is_plain(document):
            tp, fp, fn, tn = (cell for row in table.values() for cell in row.values())
            return Costs.binary(tp=tp, fp=fp, fn=fn, tn=tn, unit=document.get("unit"))
        for row in self._grid.rows:
            for cell in row.cells:
                if table[action := row.action.text][cell.outcome] is None:
                    table[action][cell.outcome] = self._open_entry(action, cell)
        # A costs file keeps the order of its outcomes, so that the page gives the very result of the command.
        order = list(map(label_key, self._form.outcomes))
        for action, cells in table.items():
            if sorted(map(label_key, cells)) == sorted(order):
                table[action] = dict(sorted(cells.items(), key=lambda item: order.index(label_key(item[0]))))
        return from_document(Costs, document | {"parameters": self._parameters})

    def _table(self) -> dict[str, dict[str, Any]]:
        """Return the cells as `{action: {outcome: cost}}`, without those that are empty or cannot be read."""
        table: dict[str, dict[str, Any]] = {}
        varied = [self._grid.cell_called(self._form[line]) for line in self._form.lines("vary")]
        for row in self._grid.rows:
            if not (action := row.action.text):
                self._remarks.needs[row.action.name] = "Name every action."
            elif label_key(action) in map(label_key, table):
                self._remarks.problems[row.action.name] = f"Another action is called {quoted(action)} too."
            table[action] = {}
            for cell in row.cells:
                with self._remarks.at(cell.value.name):
                    if cell.value.text:
                        table[action][cell.outcome] = self._entry(action, cell)
                    elif cell not in varied:
                        self._remarks.blanks.append(cell.value.name)
                    elif self._grid.kind.value == "profit" and not cell.has_range:
                        # Without a range only values above zero are tried, and a profit is often below it.
                        self._remarks.needs[cell.value.name] = _RANGE_OF_A_PROFIT
                    else:
                        table[action][cell.outcome] = self._open_entry(action, cell) if cell.has_range else None
        if blanks := self._remarks.blanks:
            self._remarks.needs[blanks[0]] = "Fill in every cell of the stakes. Type 0 where there is nothing."
        return table

    def _open_entry(self, action: str, cell: Cell) -> str:
        """Return a new parameter without a value, to stand in an empty cell whose break-even is asked for."""
        kind, error = self._grid.kind.value, self._grid.error_in(cell)
        label = f"{kind} of {error}" if error else f"{kind} of {action} if {cell.outcome}"
        ends = self._range(cell.value.name, None, cell.low, cell.high, "The range")
        self._open[cell.value.name] = name = self._add_parameter(label, ends)
        return expression.written(expression.Name(name))

    def varied_name(self, costs: Costs, cell: Cell) -> str:
        """Return the name by which `vary` knows a cell of the `costs` that were read."""
        action, outcome = divmod(self._grid.cells.index(cell), len(self._grid.outcomes))
        outcome = outcome if costs.shorthand else costs.outcomes.index(cell.outcome)
        return self._open.get(cell.value.name) or costs.cell_name(action, outcome)

    def _entry(self, action: str, cell: Cell) -> Any:
        """Return what was typed in one cell of the cost table as a costs file would hold it: a number, a formula, or
        named components.

        A cell with a low and a high end is given a new parameter, and becomes a formula on that.
        """
        text, value = cell.value.text, Fraction(1)
        if cell.is_formula:
            text = self._formula(cell.value)
        elif "%" in text:
            raise StakesError(f"Say what it is {text} of, as in 0.05 * amount.")
        else:
            value = self._number(cell.value)
        if cell.has_range:
            parameter = self._add_range_parameter(action, cell, value)
            return f"{parameter} * ({text})" if cell.is_formula else parameter
        components = self._form.components.get(cell.value.name, ())
        if components and cell.value.text == sum_text(components):
            return {part.name: part.text for part in components}
        return text if cell.is_formula else value

    def _add_range_parameter(self, action: str, cell: Cell, value: Fraction) -> str:
        """Add a parameter with this `value` and the cost cell's low and high ends, and return its name for a formula.

        Only a parameter can have a range. If the cell holds a formula, the parameter is a multiplier of it.
        """
        kind = self._grid.kind.value
        noun = f"{kind} factor" if cell.is_formula else kind
        meaning = "The range of a formula multiplies it, so it" if cell.is_formula else "The range"
        ends = self._range(cell.value.name, value, cell.low, cell.high, meaning)
        name = self._add_parameter(f"{noun} of {action} if {cell.outcome}", {"value": value, **ends})
        return expression.written(expression.Name(name))

    def _add_parameter(self, label: str, figures: dict[str, Fraction]) -> str:
        """Add a parameter with this label and these figures, and return its name, which nothing else has."""
        name = label.replace("`", "'")
        while name in (*self._parameters, *self._columns):
            name += "'"
        self._parameters[name] = {**figures, "label": label}
        return name

    def _range(self, place: str, value: Fraction | None, low: Box, high: Box, meaning: str) -> dict[str, Fraction]:
        """Return `{"low": ..., "high": ...}` from two text boxes, or {} unless both are filled in.

        If just one is, the other is asked for beside the box named `place`. Raise if `value` is outside the range, with
        a message that starts with `meaning`.
        """
        if not (low.text and high.text):
            if low.text or high.text:
                self._remarks.needs[place] = "Give both ends of a range, or neither."
            return {}
        ends = {"low": self._number(low), "high": self._number(high)}
        if value is None and ends["low"] >= ends["high"]:
            raise StakesError(f"{meaning} must run from a lower value to a higher one.")
        if value is not None and not ends["low"] <= value <= ends["high"]:
            raise StakesError(f"{meaning} must run from at most {plain(value)} to at least {plain(value)}.")
        return ends

    def _formula(self, box: Box) -> str:
        """Check the formula typed in a box, and return it with its names and numbers as a costs file would
        write them.
        """
        text = box.text.removeprefix("=").strip()
        refuse_ranges(text)
        text = with_numbers_read(self._with_names_read(text), self._numbers)
        self._check_formula(text)
        tree = expression.parse(text, "the formula")
        self._remarks.echo(box.name, echo_of(box.text, text))
        with suppress(StakesError):  # One that divides by zero is refused with the whole table.
            if isinstance(value := expression.substitute(tree, {}), Fraction):
                self._remarks.echo(box.name, f"Read as {figure(value, 6).replace(',', '')}.")
        return text

    def _with_names_read(self, text: str) -> str:
        """Return the formula as typed if it is valid, and otherwise with backticks round known names such as Claim
        amount.
        """
        with suppress(StakesError):
            self._check_formula(text)
            return text
        return with_names_quoted(text, self._known)

    def _check_formula(self, text: str) -> None:
        """Raise unless the formula parses, and every name in it is a column or a named estimate."""
        for name in expression.names(expression.parse(text, "the formula")):
            if name in self._estimates or name_key(re.sub(r"\[\d+\]$", "", name)) in map(name_key, self._columns):
                continue
            if not self._columns:
                raise StakesError(f"{quoted(name)} is not a named estimate, and counts have no columns.")
            hint = suggestion(name, self._known) or f" There are {listing(self._known)}."
            raise StakesError(f"{quoted(name)} is neither a column nor a named estimate.{hint}")

    def _add_estimate(self, line: Line) -> None:
        """Add the cost parameter that was typed on one line (name, value, range, label and source), or record what is
        wrong with the line.
        """
        name, value, low, high, label, source = line.boxes.values()
        is_open = name.text in (self._form[each] for each in self._form.lines("vary"))
        if name.text and (value.text or is_open):
            with self._remarks.at(line.name):
                if name.text in self._parameters:
                    raise StakesError(f"Another estimate is called {quoted(name.text)} too.")
                if column := next((x for x in self._columns if name_key(x) == name_key(name.text)), None):
                    raise StakesError(
                        f"The cases have a column {quoted(column)} too, so a formula could mean either. "
                        "Give this estimate another name."
                    )
                number = self._number(value) if value.text else None
                ends = self._range(line.name, number, low, high, "The range")
                words = {"label": label.text or None, "source": source.text or None}
                self._parameters[name.text] = {**({} if number is None else {"value": number}), **ends, **words}
        elif line.is_touched:
            self._remarks.needs[line.name] = "Give each estimate a name and a value."

    def _fixed_costs(self) -> dict[str, Fraction]:
        """Return the fixed cost typed for each model, and record any line that is wrong or half filled."""
        costs: dict[str, Fraction] = {}
        for line in self._grid.fixed:
            model, amount = line.boxes.values()
            if model.text in costs:
                self._remarks.problems[line.name] = f"{quoted(model.text)} has a fixed cost already."
            elif model.text and amount.text:
                with self._remarks.at(line.name):
                    costs[model.text] = self._number(amount, may_be_share=False)
            elif line.is_touched:
                self._remarks.needs[line.name] = "Give each fixed cost a model and an amount."
        return costs

    def _number(self, box: Box, *, may_be_share: bool = True) -> Fraction:
        """Return the number typed in a box, and record how it was read if that is not obvious."""
        typed = self._numbers.read(box.text, may_be_share=may_be_share)
        self._remarks.echo(box.name, typed.echo(plain(typed.value)))
        return typed.value


def _is_plain(document: dict[str, Any]) -> bool:
    """Return whether a costs file's `document` can be stated as `Costs.binary`, so that the command needs no file."""
    table = document.get("cost", {})
    cells = [cell for row in table.values() for cell in row.values()]
    has_extras = document.keys() - {"cost", "unit"} or any(isinstance(cell, dict) for cell in cells)
    return not has_extras and list(table) == [FLAG, PASS] and len(cells) == 4
