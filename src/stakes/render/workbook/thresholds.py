"""This module writes a Thresholds sheet: one model's cost at each threshold, following the Costs sheet."""

from stakes.core.numbers import figure
from stakes.core.results import Cutoff, ModelResult
from stakes.core.words import capital, series
from stakes.render.answer.standing import ranking_label, why_stop_cannot_win
from stakes.render.layout.document import Voice
from stakes.render.memo.repricing import tidied
from stakes.render.workbook.answer import Answer
from stakes.render.workbook.scaling import on_scale, scale_note
from stakes.render.workbook.sheet import ACCENT, RULE, UNKNOWN, Sheet, address, column_range, quantity_style

WIDTHS = (14, 28, 11, 17, 16, 14, 16, 12)
# The rows of the chart, of the unit prices and of the first threshold.
_CHART, _PRICES, _FIRST = 3, 18, 20
# Columns. The sums take one each, from the last of these on.
_STANDING, _TOTAL, _EACH, _SAVING, _CHARGES, _SUMS = 1, 4, 5, 6, 7, 8
_NOBODY = "none flagged"


class Thresholds:
    """The sheet of one model's thresholds, with a row for each stop of its cost curve.

    `used` has, by position, the prices that apply to a sum that is not zero at some stop.
    """

    def __init__(self, sheet: Sheet, answer: Answer, model: ModelResult) -> None:
        """Work out the layout of the sheet of one model's cost at each threshold. Nothing is written until `write`."""
        self.sheet, self.answer, self.model = sheet, answer, model
        self.prices, self.findings, self.voice = answer.prices, answer.findings, Voice(answer.findings.costs)
        self.policy = next(policy for policy in self.findings.policies if policy.model == model.name)
        self.scale = answer.scale
        self.last = _FIRST + len(model.curve) - 1
        self.least = min(stop.total_cost for stop in model.curve)
        self.used = {
            position: price
            for position, price in enumerate(self.prices.repricing.prices)
            if any(stop.sums[price.action][price.outcome][price.term] for stop in model.curve)
        }

    def write(self) -> None:
        """Write the sheet: its notes, the best threshold, a chart, and a row for each threshold."""
        sheet, model, voice, (low, high) = self.sheet, self.model, self.voice, self.model.cutoff_actions
        sheet.text(0, 0, f"{voice.noun.capitalize()} at each threshold of {model.name}", "title")
        side = "at or below" if model.lower_is_positive else "at or above"
        notes = [
            f'Each row gives "{high}" to the cases {side} its threshold, and "{low}" to the others.',
            self._described_rule(),
            "A threshold picked by looking at these cases will tend to do worse on new ones.",
            scale_note(self.scale, self.findings),
        ]
        if self.findings.basis == "cross-validated":
            notes.append("The Answer sheet is cross-validated and this one is not, so their figures differ.")
        note = " ".join(filter(None, notes))
        sheet.paragraph(1, note, len(WIDTHS), sum(WIDTHS))
        self._write_best()
        sheet.cells.repeat_rows(_FIRST - 1)
        sheet.cells.set_column(_SUMS, _SUMS + len(self.used), 16)
        sheet.text(_PRICES, _CHARGES, f"Unit {voice.noun}", "check")
        for column, position in enumerate(self.used, _SUMS):
            sheet.formula(_PRICES, column, self.prices.price_cell(position), self.prices.values[position], "check")
        against = f"{voice.saving.capitalize()} {self.scale.words} against {self.findings.reference}"
        figures = [
            "Flagged",
            "Positives caught",
            ranking_label(self.findings),
            f"{voice.noun.capitalize()} a case",
            against,
        ]
        charged = dict.fromkeys(each.name for stop in model.curve for each in stop.charges)
        figures.append(f"{capital(series(charged or ['overtime']))} on the judged cases")
        sums = ["{} when {}: {}".format(*self.prices.labels(price)) for price in self.used.values()]
        sheet.headers(_FIRST - 1, ["Threshold", "Standing"], [*figures, *sums], 57)
        for row, stop in enumerate(model.curve, _FIRST):
            self._write_row(row, stop)
        sheet.highlight(_FIRST, self.last, _SUMS + len(self.used), f'LEFT($B{_FIRST + 1},4)="best"')
        self._insert_chart()

    def _described_rule(self) -> str | None:
        """Return a sentence that gives the threshold of the memo's own rule, or says that it is not a single threshold.

        It is None if that rule does not use this sheet's model, or gives every case the same action.
        """
        policy = self.answer.policies[0]
        if policy.name != self.findings.described or policy.model != self.model.name:
            return None
        if policy.threshold is None:
            return (
                None if len(policy.bands) == 1 else "The memo's rule is not a single threshold, so it has no row here."
            )
        return f"The memo's rule cuts at {figure(policy.threshold, 6)}."

    def _write_best(self) -> None:
        """Write the formula that finds the cheapest threshold. In a tie it takes the last, which flags the fewest."""
        standings, stops = column_range(_STANDING, _FIRST, self.last), self.model.curve
        row = f'SUMPRODUCT(MAX((LEFT({standings},4)="best")*ROW({standings})))'
        best = next(stop for stop in reversed(stops) if self._is_best(stop)).threshold
        formula = f'IF(InputsComplete,INDEX($A$1:{address(self.last, 0, True)},{row}),"{UNKNOWN}")'
        self.sheet.text(2, 0, "Best of these", "heading")
        self.sheet.formula(2, 1, formula, _NOBODY if best is None else best, "heading")
        if any(why_stop_cannot_win(self.model, stop) for stop in stops):
            self.sheet.text(
                2,
                2,
                "This leaves the limits and targets aside. The Standing column says which rows break them.",
                "note",
            )

    def _is_best(self, stop: Cutoff) -> bool:
        """Return whether this threshold costs the least at the reported costs, but for floating-point error."""
        return stop.total_cost - self.least <= 1e-12 * abs(self.least)

    def _write_charges(self, row: int, stop: Cutoff) -> None:
        """Write what a threshold's charges come to. It is a formula if the score has a price, which can be edited."""
        total = float(sum(each.cost for each in stop.charges))
        if all(each.score is None for each in stop.charges):
            self.sheet.number(row, _CHARGES, total, "money")
            return
        parts = (
            repr(float(x.cost)) if x.score is None else f"{float(x.cases or 0)!r}*{self.prices.score_price(x.score)}"
            for x in stop.charges
        )
        self.sheet.formula(row, _CHARGES, "+".join(parts), total, "money")

    def _write_row(self, row: int, stop: Cutoff) -> None:
        """Write the row for the threshold `stop`: its rates, its counts and sums by action and outcome, and formulas
        for its cost, its saving and whether it is the best.
        """
        sheet, voice, total = self.sheet, self.voice, address(row, _TOTAL)
        sheet.number(row, 0, stop.threshold, "left", _NOBODY)
        sheet.number(row, 2, stop.flag_rate, "share")
        sheet.number(row, 3, stop.sensitivity, "share", "-")
        self._write_charges(row, stop)
        for column, price in enumerate(self.used.values(), _SUMS):
            size = tidied(stop.sums[price.action][price.outcome][price.term])
            sheet.number(row, column, size, quantity_style(size))

        def derived(column: int, formula: str, result: float | str, style: str) -> None:
            """Write a formula in this row that shows "unknown" unless every input on the Costs sheet is filled in.

            `result` is its present value, for a viewer that does not calculate.
            """
            sheet.formula(row, column, f'IF(InputsComplete,{formula},"{UNKNOWN}")', result, style)

        end, charge, scale = _SUMS + len(self.used) - 1, voice.either("+", "-"), self.scale
        unit_prices = f"{address(_PRICES, _SUMS, True)}:{address(_PRICES, end, True)}"
        formula = f"SUMPRODUCT({unit_prices},{address(row, _SUMS)}:{address(row, end)})"
        formula += charge + address(row, _CHARGES)
        if fixed := self.prices.fixed_cell(self.policy):
            formula += charge + fixed
        cases, cost = float(self.policy.cases or 1), scale.of(stop.total_cost, self.policy, self.policy.fixed_cost)
        derived(_TOTAL, on_scale(scale, voice, formula, repr(cases), fixed), float(voice.signed(cost)), "money")
        cases = float(scale.cases or cases)
        derived(_EACH, f"{total}/{cases!r}", float(voice.signed(cost)) / cases, "each")
        reference = self.findings[self.findings.reference or ""]
        other, extra_fixed_cost = self.answer.cost_cell(reference), reference.fixed_cost - self.policy.fixed_cost
        saved = scale.of(float(reference.total_cost or 0) - stop.total_cost, self.policy, extra_fixed_cost)
        derived(_SAVING, voice.either(f"{other}-{total}", f"{total}-{other}"), float(saved), "money")
        reason = why_stop_cannot_win(self.model, stop)
        won, lost = (f"best, but {reason}", reason) if reason else ("best of these", "-")
        best = f"{voice.either('MIN', 'MAX')}({column_range(_TOTAL, _FIRST, self.last)})"
        result = won if self._is_best(stop) else lost
        derived(_STANDING, f'IF(ABS({total}-{best})<=1E-12*ABS({best}),"{won}","{lost}")', result, "label")

    def _insert_chart(self) -> None:
        """Insert the line chart of the cost a case against the threshold."""
        chart = self.sheet.book.add_chart({"type": "scatter", "subtype": "straight"})
        last = _FIRST + sum(stop.threshold is not None for stop in self.model.curve) - 1
        chart.add_series(
            {
                "categories": [self.sheet.name, _FIRST, 0, last, 0],
                "values": [self.sheet.name, _FIRST, _EACH, last, _EACH],
                "line": {"color": ACCENT, "width": 1.75},
            }
        )
        plain = {"num_format": "General", "label_position": "low", "line": {"color": RULE}}
        chart.set_x_axis(plain)
        chart.set_y_axis({**plain, "major_gridlines": {"visible": True, "line": {"color": RULE}}})
        self.sheet.chart(_CHART, 0, chart, f"{self.voice.noun.capitalize()} a case against the threshold", 290)
