"""This module writes the Ledger sheet: count times cost, with a row for each cell of each policy."""

from collections.abc import Sequence
from functools import partial

from stakes.core import limits
from stakes.core.results import PolicyResult
from stakes.render.answer.standing import judged_cases
from stakes.render.layout.document import Voice
from stakes.render.sections.audit import is_from_rates
from stakes.render.workbook.costs import Prices
from stakes.render.workbook.sheet import UNKNOWN, Sheet, address, column_range, quantity_style

WIDTHS = (32, 18, 18, 28, 16, 16, 18)
_FIRST = 4  # the row of the first entry
_QUANTITY, _PRICE, _AMOUNT = 4, 5, 6  # columns
_MOST_ROWS = 1_000_000
_MOST_ROWS_WITH_ZEROS = 16


def write_ledger(sheet: Sheet, prices: Prices, policies: Sequence[PolicyResult]) -> dict[str, str]:
    """Write the Ledger sheet, with a row of quantity times unit cost for each action and outcome of each policy.

    Fixed costs and charges get rows too. Return, by policy name, the range of cells that add up to its cost.
    """
    voice = Voice(prices.findings.costs)
    rates = [is_from_rates(policy) for policy in policies]
    sheet.text(0, 0, f"{'Share' if all(rates) else 'Count'} x {voice.noun}", "title")
    basis = "a case" if all(rates) else f"on {judged_cases(prices.findings)}"
    note = f"The quantities come from the input. Each choice's amounts add up to its {voice.noun} {basis}."
    if any(rates) and not all(rates):
        note += " From shares of cases, that is for one case."
    sheet.text(1, 0, note, "note")
    labels = ["Choice", "Decision", "Actual outcome", "Measure"]
    sheet.headers(_FIRST - 1, labels, ["Quantity", f"Unit {voice.noun}", "Amount"])
    sheet.cells.freeze_panes(_FIRST, 0)
    sheet.cells.repeat_rows(_FIRST - 1)
    quantities = {policy.name: _quantities(prices, policy) for policy in policies}
    limits.check_limit(sum(map(len, quantities.values())), _MOST_ROWS, "cells of policies for a workbook")
    row, ranges = _FIRST, {}
    for policy in policies:
        first, per_case = row, is_from_rates(policy)
        line = partial(_write_line, sheet, per_case=per_case)
        for position, size in quantities[policy.name].items():
            labels = [policy.name, *prices.labels(prices.repricing.prices[position])]
            labels[-1] = "share of cases" if per_case else labels[-1]
            value = prices.values[position]
            line(row, labels, size, prices.price_cell(position), None if value is None else float(value))
            row += 1
        minus = voice.either("", "-")
        if (fixed := prices.fixed_cell(policy)) is not None:
            cost = float(voice.signed(policy.fixed_cost))
            part = 1 / float(prices.findings.volume or 1) if per_case else 1.0
            measure = "fixed cost, over the volume" if per_case else "fixed cost"
            line(row, [policy.name, "", "", measure], part, minus + fixed, cost)
            row += 1
        for each in policy.charges:
            if each.score is None:
                line(row, [policy.name, "", "", each.name], 1.0, None, float(voice.signed(each.cost)))
            else:
                price = float(voice.signed(prices.findings.costs.price_of(each.score)))
                source = minus + prices.score_price(each.score)
                line(row, [policy.name, "", "", each.name], float(each.cases or 0), source, price)
            row += 1
        ranges[policy.name] = "Ledger!" + column_range(_AMOUNT, first, row - 1)
    return ranges


def _quantities(prices: Prices, policy: PolicyResult) -> dict[int, float | None]:
    """Return the quantity that each unit price multiplies under this policy, as {index of the price: quantity}.

    A quantity is a count of cases, or a sum of a column such as amount. With over 16 prices, zeros are left out.
    """
    sums = prices.findings.sums[policy.name]
    sizes = {i: sums[price.action][price.outcome][price.term] for i, price in enumerate(prices.repricing.prices)}
    if len(sizes) <= _MOST_ROWS_WITH_ZEROS:
        return sizes
    return {i: size for i, size in sizes.items() if size != 0} or {0: 0.0}


def _write_line(
    sheet: Sheet,
    row: int,
    labels: Sequence[str],
    size: float | None,
    source: str | None,
    price: float | None,
    *,
    per_case: bool,
) -> None:
    """Write one row of the ledger: its labels, the quantity `size`, the unit `price`, and a formula for their product.

    `source` is the formula for the price, or None for a plain number. With `per_case`, the quantity is a share.
    """
    for column, label in enumerate(labels):
        sheet.text(row, column, label)
    sheet.number(row, _QUANTITY, size, "number" if per_case else quantity_style(size))
    if source is None:
        sheet.number(row, _PRICE, price, "number")
    else:
        sheet.formula(row, _PRICE, source, price, "number")
    quantity, unit = address(row, _QUANTITY), address(row, _PRICE)
    if size is None:
        # An unknown count does not matter while it costs nothing.
        sheet.formula(row, _AMOUNT, f'IF({unit}=0,0,"{UNKNOWN}")', 0.0 if price == 0 else None, "money")
    else:
        formula = f'IF(ISNUMBER({unit}),{quantity}*{unit},"{UNKNOWN}")'
        sheet.formula(row, _AMOUNT, formula, None if price is None else size * price, "each" if per_case else "money")
