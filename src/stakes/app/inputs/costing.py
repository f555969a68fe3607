"""From the table of stakes to `Costs`, with each fault beside its own box."""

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
from stakes.app.inputs.typed_names import with_names_quoted
from stakes.app.inputs.typed_numbers import read_number
from stakes.core import expression
from stakes.core.cost_document import from_document
from stakes.core.costs import FLAG, PASS
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.labels import label_key, name_key
from stakes.core.numbers import plain

COSTS = "costs"


class Costing:
    """`columns` are those that a formula may read."""

    def __init__(self, form: Form, grid: Grid, columns: Sequence[str], remarks: Remarks) -> None:
        self._form, self._grid, self._columns, self._remarks = form, grid, columns, remarks
        self._parameters: dict[str, Any] = {}
        self._estimates = [line.boxes["name"].text for line in grid.estimates]
        self._known = [*filter(None, self._estimates), *columns]

    def costs(self) -> Costs | None:
        """None until every box can be read."""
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
                return _costs_of({key: value for key, value in document.items() if value})
        return None

    def _table(self) -> dict[str, dict[str, Any]]:
        table: dict[str, dict[str, Any]] = {}
        for row in self._grid.rows:
            if not (action := row.action.text):
                self._remarks.needs[row.action.name] = "Name every action."
            elif label_key(action) in map(label_key, table):
                self._remarks.problems[row.action.name] = f"Another action is called {quoted(action)} too."
            table[action] = {}
            for cell in row.cells:
                if not cell.value.text:
                    self._remarks.needs[COSTS] = "Fill in every cell of the stakes. Type 0 where there is nothing."
                    continue
                with self._remarks.at(cell.value.name):
                    table[action][cell.outcome] = self._entry(action, cell)
        return table

    def _entry(self, action: str, cell: Cell) -> Any:
        text, value = cell.value.text, Fraction(1)
        if cell.is_formula:
            text = self._formula(cell.value)
        elif "%" in text:
            raise StakesError(f"Say what it is {text} of, as in 0.05 * amount.")
        else:
            value = self._number(cell.value)
        if cell.has_range:
            return self._ranged(action, cell, value) + f" * ({text})" * cell.is_formula
        components = self._form.components.get(cell.value.name, ())
        if components and text == sum_text(components):
            return {part.name: part.text for part in components}
        return text if cell.is_formula else value

    def _ranged(self, action: str, cell: Cell, value: Fraction) -> str:
        """A range belongs to a parameter, so the cell gets one of its own."""
        noun = self._grid.kind.value + " factor" * cell.is_formula
        name = f"{noun} of {action} if {cell.outcome}".replace("`", "'")
        while name in (*self._parameters, *self._columns):
            name += "'"
        meaning = "The range of a formula multiplies it, so it" if cell.is_formula else "The range"
        self._parameters[name] = {"value": value, **self._range(cell.value.name, value, cell.low, cell.high, meaning)}
        return expression.written(expression.Name(name))

    def _range(self, place: str, value: Fraction, low: Box, high: Box, meaning: str) -> dict[str, Fraction]:
        if not (low.text and high.text):
            if low.text or high.text:
                self._remarks.needs[place] = "Give both ends of a range, or neither."
            return {}
        ends = {"low": self._number(low), "high": self._number(high)}
        if not ends["low"] <= value <= ends["high"]:
            raise StakesError(f"{meaning} must run from at most {plain(value)} to at least {plain(value)}.")
        return ends

    def _formula(self, box: Box) -> str:
        """As typed if that can be read, and otherwise as it would be meant in a spreadsheet."""
        with suppress(StakesError):
            self._check_formula(box.text)
            return box.text
        text = with_names_quoted(box.text.removeprefix("=").strip(), self._known)
        self._check_formula(text)
        self._remarks.readings[box.name] = f"Read as {text}."
        return text

    def _check_formula(self, text: str) -> None:
        for name in expression.names(expression.parse(text, "the formula")):
            if name in self._estimates or name_key(re.sub(r"\[\d+\]$", "", name)) in map(name_key, self._columns):
                continue
            if not self._columns:
                raise StakesError(f"{quoted(name)} is not a named estimate, and counts have no columns.")
            hint = suggestion(name, self._known) or f" There are {listing(self._known)}."
            raise StakesError(f"{quoted(name)} is neither a column nor a named estimate.{hint}")

    def _add_estimate(self, line: Line) -> None:
        name, value, low, high, source = line.boxes.values()
        if name.text and value.text:
            with self._remarks.at(line.name):
                if name.text in self._parameters:
                    raise StakesError(f"Another estimate is called {quoted(name.text)} too.")
                number = self._number(value)
                ends = self._range(line.name, number, low, high, "The range")
                self._parameters[name.text] = {"value": number, **ends, "source": source.text or None}
        elif line.is_touched:
            self._remarks.needs[line.name] = "Give each estimate a name and a value."

    def _fixed_costs(self) -> dict[str, Fraction]:
        costs: dict[str, Fraction] = {}
        for line in self._grid.fixed:
            model, amount = line.boxes.values()
            if model.text in costs:
                self._remarks.problems[line.name] = f"{quoted(model.text)} has a fixed cost already."
            elif model.text and amount.text:
                with self._remarks.at(line.name):
                    costs[model.text] = self._number(amount)
            elif line.is_touched:
                self._remarks.needs[line.name] = "Give each fixed cost a model and an amount."
        return costs

    def _number(self, box: Box) -> Fraction:
        number, reading = read_number(box.text)
        if reading:
            self._remarks.readings[box.name] = reading
        return number


def _costs_of(document: dict[str, Any]) -> Costs:
    """Plain costs of `flag` and `pass` are what --fp and --fn state, so the command then needs no file."""
    table = document.get("cost", {})
    cells = [cell for row in table.values() for cell in row.values()]
    is_plain = document.keys() <= {"cost", "unit"} and not any(isinstance(cell, dict) for cell in cells)
    if is_plain and list(table) == [FLAG, PASS] and len(cells) == 4:
        tp, fp, fn, tn = cells
        return Costs.binary(tp=tp, fp=fp, fn=fn, tn=tn, unit=document.get("unit"))
    return from_document(Costs, document)
