"""This module writes the Costs sheet: the input cells, and the price that they give each count and sum."""

from fractions import Fraction

from stakes.core import expression
from stakes.core.expression import Expression, Name
from stakes.core.numbers import plain
from stakes.core.results import Findings, PolicyResult
from stakes.render.layout.document import Voice
from stakes.render.memo.limitations import limitations, where_to_change_limits
from stakes.render.memo.repricing import Price, Repricing
from stakes.render.workbook.sheet import UNKNOWN, LiveText, Sheet, address, column_range

WIDTHS = (48, 18, 24, 16, 30)
_FIRST_INPUT = 4  # a row
_VALUE, _STATED, _PRICE = 1, 2, 3  # columns


class Prices:
    """The Costs sheet: where each input and price is, and what it comes to as stated, with the user's sign.

    `values` has each price at the stated inputs. They are None unless every input has a value, which `complete` tells.
    """

    def __init__(self, findings: Findings) -> None:
        """Work out the Costs sheet's layout: a row for each editable number, and one for each unit price with its
        present value.

        Nothing is written until `write`.
        """
        self.findings, self.repricing = findings, Repricing(findings)
        inputs = self.repricing.inputs
        self.last_input = _FIRST_INPUT + max(len(inputs), 1) - 1
        self.first_price = self.last_input + 7
        self.complete = all(each.value is not None for each in inputs)
        stated = {str(i): each.value for i, each in enumerate(inputs) if each.value is not None}
        formulas = [expression.substitute(price.formula, stated) for price in self.repricing.prices]
        self.values = [x if self.complete and isinstance(x, Fraction) else None for x in formulas]

    def input_cell(self, position: int) -> str:
        """Return the address, such as "Costs!$B$5", of the editable number at this index, for a formula on another
        sheet.
        """
        return "Costs!" + address(_FIRST_INPUT + position, _VALUE, True)

    def fixed_cell(self, policy: PolicyResult) -> str | None:
        """Return the address of the policy's fixed cost, or None if it has none."""
        position = self.repricing.fixed_input(policy)
        return None if position is None else self.input_cell(position)

    def price_cell(self, position: int) -> str:
        """Return the address, such as "Costs!$D$12", of the unit price at this index, for another sheet to use."""
        return "Costs!" + address(self.first_price + position, _PRICE, True)

    def score_price(self, column: str) -> str:
        """Return the formula of a score's price, as a cost, for another sheet to use."""
        return _formula(self.repricing.score_prices[column], "Costs!")

    def labels(self, price: Price) -> list[str]:
        """Return a price's three labels: its action, its outcome, and what it multiplies, such as "sum of amount"."""
        costs, unit = self.findings.costs, f"sum of {self.repricing.term_name(price.term)}" if price.term else "cases"
        return [costs.actions[price.action], costs.outcomes[price.outcome], unit]

    def write(self, sheet: Sheet, winner: LiveText) -> None:
        """Write the Costs sheet: the sentence that names the `winner`, the editable numbers, the unit prices that
        follow from them, and notes.
        """
        costs, noun = self.findings.costs, Voice(self.findings.costs).noun
        sheet.formula(0, 0, winner.formula, winner.result, "title")
        terms = "; ".join(filter(None, [costs.unit and f"In {costs.unit}", costs.scope]))
        note = "Change a yellow cell and the other sheets follow. "
        sheet.text(1, 0, f"{note}{terms}." if terms else note, "note")
        self._write_inputs(sheet)
        row = self.first_price
        sheet.text(row - 3, 0, f"What each case {'earns' if costs.profit else 'costs'}", "heading")
        sheet.headers(row - 1, ["Decision", "Actual outcome", "Applied to"], [f"Unit {noun}"])
        for position, price in enumerate(self.repricing.prices):
            for column, label in enumerate(self.labels(price)):
                sheet.text(row, column, label)
            formula = f'IF(InputsComplete,{_formula(price.formula)},"{UNKNOWN}")'
            sheet.formula(row, _PRICE, formula, self.values[position], "number")
            stated = " + ".join(self.repricing.stated_as(part) for part in costs.cells[price.action][price.outcome])
            sheet.text(row, _PRICE + 1, f"stated as {stated}", "remark")
            row += 1
        notes = [*limitations(self.findings, self.repricing), where_to_change_limits(self.findings)]
        for offset, note in enumerate(filter(None, notes), 1):
            sheet.paragraph(row + offset, note, len(WIDTHS), sum(WIDTHS))

    def _write_inputs(self, sheet: Sheet) -> None:
        """Write a cell for each cost that the reader can edit, beside its reported value.

        Also define two named checks for other formulas: InputsComplete, that all are numbers, and InputsAsReported,
        that none has been changed.
        """
        inputs, last = self.repricing.inputs, self.last_input
        sheet.headers(_FIRST_INPUT - 1, ["Input"], ["Value", "As reported"])
        for row, entry in enumerate(inputs, _FIRST_INPUT):
            sheet.text(row, 0, entry.label, "wrapped")
            if entry.value is None:
                sheet.cells.write_blank(row, _VALUE, None, sheet.style("input"))
            else:
                sheet.number(row, _VALUE, entry.value, "input")
            sheet.number(row, _STATED, entry.value, "number", "-")
            sheet.text(row, _STATED + 1, entry.note, "aside")
        rule = {"validate": "decimal", "criteria": "between", "minimum": -1e50, "maximum": 1e50}
        sheet.cells.data_validation(_FIRST_INPUT, _VALUE, last, _VALUE, {**rule, "error_message": "Enter a number."})
        # A blank cell would otherwise be priced as zero.
        values, stated = (column_range(column, _FIRST_INPUT, last) for column in (_VALUE, _STATED))
        checks = {
            "InputsComplete": ("Every input is a number", f"COUNT({values})={len(inputs)}"),
            "InputsAsReported": ("Every input is as reported", f"SUMPRODUCT(--({values}<>{stated}))=0"),
        }
        for row, (name, (label, formula)) in enumerate(checks.items(), last + 1):
            sheet.text(row, 0, label, "note")
            sheet.formula(row, _VALUE, formula, self.complete, "check")
            sheet.book.define_name(name, f"=Costs!{address(row, _VALUE, True)}")


def _formula(tree: Expression, sheet: str = "") -> str:
    """Return a price's formula in a spreadsheet's syntax.

    It has only numbers and cell addresses, so that no name of the user's is ever read as a formula. `sheet` goes
    before each address.
    """
    if isinstance(tree, Name):
        return sheet + address(_FIRST_INPUT + int(tree.text), _VALUE, True)
    if isinstance(tree, Fraction):
        return f"({plain(tree).upper()})" if tree < 0 else plain(tree).upper()
    parts = [_formula(operand, sheet) for operand in tree.operands]
    if tree.function in ("+", "*"):
        return f"({tree.function.join(parts)})"
    return f"(1/{parts[0]})" if tree.function == "inverse" else f"{tree.function.upper()}({','.join(parts)})"
