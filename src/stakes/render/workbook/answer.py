"""This module writes the Answer sheet: each policy's cost, the winner and a chart, all following the Costs sheet."""

from collections.abc import Mapping, Sequence

from stakes.core.numbers import Number
from stakes.core.results import PolicyResult
from stakes.render.answer.gate import gate_line
from stakes.render.answer.standing import choice_note, ranking_label, role, saw_same_cases, why_cannot_win, winner_label
from stakes.render.answer.words import Words
from stakes.render.answer.worth import name_with_main_fault
from stakes.render.layout.document import Voice
from stakes.render.layout.terminal import printable
from stakes.render.sections.audit import is_from_rates
from stakes.render.sections.policies import ranked, winners
from stakes.render.wording.scale import scale_of
from stakes.render.workbook.costs import Prices
from stakes.render.workbook.scaling import on_scale, scale_note
from stakes.render.workbook.sheet import ACCENT, RULE, UNKNOWN, LiveText, Sheet, address, column_range

WIDTHS = (34, 20, 18, 22, 14, 14, 18, 18)
_FIRST = 4  # the row of the first policy
_STANDING, _COST = 1, 2  # columns
_MOST_BARS = 12
_NO_WINNER = "No winner: an input or a count is missing"
_INCOMPLETE = "Enter a number in each yellow cell of the Costs sheet."
_AS_REPORTED = "As reported. To try other figures, change the yellow cells of the Costs sheet."
_CHANGED = "The same decisions, priced at inputs that are not those reported."


class Answer:
    """The Answer sheet, with a row for each policy.

    The described policy comes first and then the others that may win, so that one range holds all the `contenders`.
    """

    def __init__(self, sheet: Sheet, prices: Prices) -> None:
        """Work out the Answer sheet's columns, and a row for each policy. Nothing is written until `write`."""
        self.sheet, self.prices = sheet, prices
        self.findings = findings = prices.findings
        self.voice, self.scale = Voice(findings.costs), scale_of(findings)
        self.policies: Sequence[PolicyResult] = sorted(
            ranked(findings),
            key=lambda each: (each.name != findings.described, why_cannot_win(findings, each) is not None),
        )
        self.rows = {policy.name: row for row, policy in enumerate(self.policies, _FIRST)}
        self.contenders = [policy for policy in self.policies if not why_cannot_win(findings, policy)]
        self.winners = winners(findings)
        self.reference = findings[findings.reference] if findings.reference and saw_same_cases(findings) else None
        self.money_style = "each" if self.scale.cases == 1 else "money"
        self.headings = self._headings()
        self.columns = {key: column for column, key in enumerate(self.headings, _COST)}

    def _headings(self) -> dict[str, str]:
        """Return the headings of the Answer sheet's numeric columns, by key: "cost", "saving", "each", "cases", "total"
        and "reported".

        A column that would repeat another or be empty is left out.
        """
        noun, scale, unit = self.voice.noun.capitalize(), self.scale, self.findings.costs.unit
        headings = {"cost": ranking_label(self.findings) + (f" ({unit})" if unit else "")}
        if self.reference:
            headings["saving"] = f"{self.voice.saving.capitalize()} {scale.words} against {self.reference.name}"
        if scale.cases != 1:
            headings["each"] = f"{noun} a case"
        if not all(map(is_from_rates, self.policies)):
            headings["cases"] = "Judged cases"
            if scale.cases is not None:
                headings["total"] = f"{noun} on the judged cases"
        return headings | {"reported": f"{ranking_label(self.findings)}, as reported"}

    def cost_cell(self, policy: PolicyResult) -> str:
        """Return the address of a policy's cost, for a formula on another sheet."""
        return "Answer!" + address(self.rows[policy.name], _COST, True)

    def _contenders_range(self, column: int) -> str:
        """Return the spreadsheet range, such as "$C$5:$C$9", of this column's cells for the policies that may be
        recommended.
        """
        rows = [self.rows[policy.name] for policy in self.contenders] or [_FIRST]
        return column_range(column, rows[0], rows[-1])

    def write(self, amounts: Mapping[str, str]) -> LiveText:
        """Write the Answer sheet, with a row for each policy, and return its sentence that names the winner, for
        another sheet to repeat.

        `amounts` maps each policy's name to the range of cells on the Ledger sheet that add up to its cost.
        """
        sheet, findings = self.sheet, self.findings
        formula, sentence = self._winner()
        if choice_note(findings):
            formula = f'"Chosen: "&{address(_FIRST, 0, True)}&". "&{formula}'
            sentence = f"Chosen: {printable(self._name(self.policies[0]))}. {sentence}"
        sheet.formula(0, 0, formula, sentence, "title")
        state = f'IF(InputsComplete,IF(InputsAsReported,"{_AS_REPORTED}","{_CHANGED}"),"{_INCOMPLETE}")'
        sheet.formula(1, 0, state, _AS_REPORTED if self.prices.complete else _INCOMPLETE, "note")
        gate = f"The gate, at the reported costs. {gate_line(Words(findings))}" if findings.gate else None
        if notes := " ".join(filter(None, [gate, choice_note(findings), scale_note(self.scale, findings)])):
            sheet.paragraph(2, notes, len(WIDTHS), sum(WIDTHS))
        sheet.headers(_FIRST - 1, ["Choice", "Standing"], list(self.headings.values()), 44)
        for policy in self.policies:
            self._write_row(policy, amounts[policy.name])
        last = _FIRST + len(self.policies) - 1
        marked = f"ROW()={_FIRST + 1}" if choice_note(findings) else f'$B{_FIRST + 1}="best"'
        sheet.highlight(_FIRST, last, _COST + len(self.columns), marked)
        self._insert_chart(last + 2)
        return LiveText("Answer!$A$1", sentence)

    def _winner(self) -> LiveText:
        """Return the sentence that names the winner, as a formula and as it reads at the reported costs."""
        names, standings = self._contenders_range(0), self._contenders_range(_STANDING)
        lead = f"{winner_label(self.findings)}: "
        ties = f'COUNTIF({standings},"best")'
        formula = (
            f'IF(OR({ties}=0,COUNTIF({standings},"unpriced")>0),"{_NO_WINNER}",'
            f'"{lead}"&INDEX({names},MATCH("best",{standings},0))&IF({ties}>1,", in a tie",""))'
        )
        best = [printable(self._name(policy)) for policy in self.contenders if policy.name in self.winners]
        if not best:
            return LiveText(formula, _NO_WINNER)
        return LiveText(formula, f"{lead}{best[0]}, in a tie" if len(best) > 1 else f"{lead}{best[0]}")

    def _name(self, policy: PolicyResult) -> str:
        """Return the name for a policy's row. One that may still win has any missed target added in brackets.

        Any other policy has the reason in its Standing column instead.
        """
        return policy.name if why_cannot_win(self.findings, policy) else name_with_main_fault(self.findings, policy)

    def _signed(self, cost: Number | None) -> Number | None:
        """Return a cost with the user's sign, which is the opposite one for profits. None stays None."""
        return None if cost is None else self.voice.signed(cost)

    def _write_row(self, policy: PolicyResult, amounts: str) -> None:
        """Write a policy's row of the Answer sheet: its name, whether it wins, and formulas for its cost and saving.

        `amounts` is the range of cells on the Ledger sheet that add up to its cost.
        """
        row, scale, columns = self.rows[policy.name], self.scale, self.columns
        self.sheet.text(row, 0, self._name(policy), "wrapped")
        self._write_standing(policy)
        (self._write_cost_from_shares if is_from_rates(policy) else self._write_cost_from_counts)(policy, amounts)
        own, cost = address(row, _COST), scale.cost(policy)
        if self.reference:
            other = address(self.rows[self.reference.name], _COST, True)
            saved = None if None in (cost, scale.cost(self.reference)) else scale.lead(policy, self.reference)
            formula = self.voice.either(f"{other}-{own}", f"{own}-{other}")
            self._write_guarded(row, columns["saving"], f"COUNT({other},{own})=2", formula, saved, self.money_style)
        if "each" in columns:
            cases = address(row, columns["cases"]) if scale.cases is None else repr(float(scale.cases))
            each = self._signed(scale.per_case(policy))
            self._write_guarded(row, columns["each"], f"COUNT({own},{cases})=2", f"{own}/{cases}", each, "each")
        self.sheet.number(row, columns["reported"], self._signed(cost), self.money_style)

    def _write_guarded(
        self, row: int, column: int, needs: str, formula: str, result: Number | None, style: str
    ) -> None:
        """Write a formula that shows "unknown" unless the condition `needs` holds. `result` is its present value."""
        self.sheet.formula(row, column, f'IF({needs},{formula},"{UNKNOWN}")', result, style)

    def _write_cost_from_counts(self, policy: PolicyResult, amounts: str) -> None:
        """Write three cells of a policy's row: its number of cases, its total cost, and that cost in the answer's
        units, such as per day.

        The total is a formula that sums the Ledger range `amounts`. If it is already in those units, it is written
        once.
        """
        row, columns = self.rows[policy.name], self.columns
        self.sheet.number(row, columns["cases"], policy.cases, "count")
        column, is_priced = columns.get("total", _COST), f"COUNT({amounts})=ROWS({amounts})"
        self._write_guarded(row, column, is_priced, f"SUM({amounts})", self._signed(policy.total_cost), "money")
        if column != _COST:
            cases, total = address(row, columns["cases"]), address(row, column)
            formula = on_scale(self.scale, self.voice, total, cases, self.prices.fixed_cell(policy))
            cost = self._signed(self.scale.cost(policy))
            self._write_guarded(row, _COST, f"COUNT({cases},{total})=2", formula, cost, self.money_style)

    def _write_cost_from_shares(self, policy: PolicyResult, amounts: str) -> None:
        """Write the cost of a policy that is known only from rates, from the Ledger range `amounts`.

        Its amounts are for one case, with that case's part of any fixed cost.
        """
        row = self.rows[policy.name]
        for key in self.columns.keys() & {"cases", "total"}:
            self.sheet.number(row, self.columns[key], None, "money")
        formula, cost = f"SUM({amounts})*{float(self.scale.cases or 1)!r}", self._signed(self.scale.cost(policy))
        self._write_guarded(row, _COST, f"COUNT({amounts})=ROWS({amounts})", formula, cost, self.money_style)

    def _write_standing(self, policy: PolicyResult) -> None:
        """Write a policy's cell in the Standing column: why it cannot be recommended, or else a formula that shows
        "best" while it is the cheapest of those that can.
        """
        row = self.rows[policy.name]
        if reason := why_cannot_win(self.findings, policy):
            self.sheet.text(row, _STANDING, "; ".join(filter(None, [role(self.findings, policy), reason])), "wrapped")
            return
        own, field = address(row, _COST), self._contenders_range(_COST)
        best = f"{self.voice.either('MIN', 'MAX')}({field})"
        # A baseline may lack its counts from the start, but a model that cannot be priced leaves the winner open.
        missing = "unpriced" if policy.model else "-"
        formula = f'IF(ISNUMBER({own}),IF(ABS({own}-{best})<=1E-12*ABS({best}),"best","-"),"{missing}")'
        is_unknown = self.scale.cost(policy) is None
        result = "best" if policy.name in self.winners else missing if is_unknown else "-"
        self.sheet.formula(row, _STANDING, formula, result, "label")

    def _insert_chart(self, row: int) -> None:
        """Insert at `row` a bar chart of the costs of the described policy and those that may win."""
        shown = [
            each
            for each in self.policies
            if each.name == self.findings.described or not why_cannot_win(self.findings, each)
        ]
        bars = min(len(shown), _MOST_BARS)
        chart, last = self.sheet.book.add_chart({"type": "bar"}), _FIRST + bars - 1
        chart.add_series(
            {
                "categories": [self.sheet.name, _FIRST, 0, last, 0],
                "values": [self.sheet.name, _FIRST, _COST, last, _COST],
                "fill": {"color": ACCENT},
                "gap": 70,
            }
        )
        chart.set_y_axis({"reverse": True, "label_position": "low", "line": {"color": RULE}})
        grid = {"visible": True, "line": {"color": RULE}}
        large = any(abs(float(self.scale.cost(each) or 0)) > 1000 for each in shown)
        chart.set_x_axis(
            {"num_format": "#,##0" if large else "General", "major_gridlines": grid, "line": {"none": True}}
        )
        title = f"{ranking_label(self.findings)}: {self.voice.either('lower', 'higher')} is better"
        self.sheet.chart(row, 0, chart, title, 110 + 24 * bars)
