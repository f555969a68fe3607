"""The Answer sheet: each policy's total, the winner and a chart, all following the costs."""

from collections.abc import Mapping, Sequence

from stakes.core.numbers import Number
from stakes.core.results import PolicyResult
from stakes.render.audit import is_from_rates
from stakes.render.document import Voice
from stakes.render.policies import winners
from stakes.render.standing import barred, ranking_label, same_cases, winner_label
from stakes.render.terminal import printable
from stakes.render.workbook.costs import Prices
from stakes.render.workbook.sheet import ACCENT, RULE, UNKNOWN, Sheet, at, down

WIDTHS = (34, 15, 12, 16, 14, 18, 18, 18)
_FIRST = 4
_STANDING, _CASES, _TOTAL, _EACH = 1, 2, 3, 4
_MOST_BARS = 12
_NO_WINNER = "No winner: an input or a count is missing"
_INCOMPLETE = "Enter a number in each yellow cell of the Costs sheet."
_AS_REPORTED = "As reported. To try other figures, change the yellow cells of the Costs sheet."
_CHANGED = "The same decisions, priced at inputs that are not those reported."


class Answer:
    """`policies` that may win come first, so that one range holds them."""

    def __init__(self, sheet: Sheet, prices: Prices, policies: Sequence[PolicyResult]) -> None:
        self.sheet, self.prices, self.policies = sheet, prices, policies
        self.findings = findings = prices.findings
        self.voice = Voice(findings.costs)
        self.rows = {policy.name: row for row, policy in enumerate(policies, _FIRST)}
        self.contenders = [policy for policy in policies if not barred(findings, policy)]
        self.winners = winners(findings)
        self.reference = findings[findings.reference] if findings.reference and same_cases(findings) else None
        self.per_case = all(map(is_from_rates, policies))
        self.projected = _EACH + 1
        self.saving = self.projected + bool(findings.volume)
        self.reported = self.saving + bool(self.reference)
        self.ranking = {"total_cost": _TOTAL, "cost_per_case": _EACH}.get(findings.ranked_by, self.projected)

    def total_cell(self, policy: PolicyResult) -> str:
        return "Answer!" + at(self.rows[policy.name], _TOTAL, True)

    def write(self, amounts: Mapping[str, str]) -> tuple[str, str]:
        """Returns a formula for the sentence that names the winner, and its result."""
        sheet, voice, findings = self.sheet, self.voice, self.findings
        winner = self._winner()
        sheet.formula(0, 0, *winner, "title")
        state = f'IF(InputsComplete,IF(InputsAsReported,"{_AS_REPORTED}","{_CHANGED}"),"{_INCOMPLETE}")'
        sheet.formula(1, 0, state, _AS_REPORTED if self.prices.complete else _INCOMPLETE, "note")
        unit = f" ({findings.costs.unit})" if findings.costs.unit else ""
        figures = ["Cases", f"Total {voice.noun}{unit}", "Per case"]
        figures += [ranking_label(findings)] if findings.volume else []
        saving = voice.saving.capitalize() + " a case" * self.per_case
        figures += [f"{saving} against {self.reference.name}"] if self.reference else []
        figures += ["Per case as reported" if self.per_case else "Total as reported"]
        sheet.headers(_FIRST - 1, ["Policy", "Standing"], figures, 30)
        for policy in self.policies:
            self._row(policy, amounts[policy.name])
        last = _FIRST + len(self.policies) - 1
        sheet.highlight(_FIRST, last, self.reported + 1, f'$B{_FIRST + 1}="best"')
        self._chart(last + 2)
        return "Answer!$A$1", winner[1]

    def _winner(self) -> tuple[str, str]:
        findings, last = self.findings, _FIRST + len(self.contenders) - 1
        names, standings = down(0, _FIRST, last), down(_STANDING, _FIRST, last)
        lead = f"{winner_label(findings)}: "
        ties = f'COUNTIF({standings},"best")'
        formula = (
            f'IF(OR({ties}=0,COUNTIF({standings},"unpriced")>0),"{_NO_WINNER}",'
            f'"{lead}"&INDEX({names},MATCH("best",{standings},0))&IF({ties}>1,", in a tie",""))'
        )
        best = [printable(policy.name) for policy in self.contenders if policy.name in self.winners]
        return formula, lead + best[0] + ", in a tie" * (len(best) > 1) if best else _NO_WINNER

    def _signed(self, cost: Number | None) -> Number | None:
        return None if cost is None else self.voice.signed(cost)

    def _row(self, policy: PolicyResult, amounts: str) -> None:
        row = self.rows[policy.name]
        self.sheet.text(row, 0, policy.name)
        self._standing(policy)
        self.sheet.number(row, _CASES, policy.cases, "count")
        (self._from_shares if is_from_rates(policy) else self._from_counts)(policy, amounts)
        column, measure, style = (_EACH, "cost_per_case", "each") if self.per_case else (_TOTAL, "total_cost", "money")
        cost = getattr(policy, measure)
        if self.reference:
            own, other = at(row, column), at(self.rows[self.reference.name], column, True)
            theirs = getattr(self.reference, measure)
            saved = None if theirs is None or cost is None else theirs - cost
            formula = self.voice.either(f"{other}-{own}", f"{own}-{other}")
            self._derived(row, self.saving, f"COUNT({other},{own})=2", formula, saved, style)
        self.sheet.number(row, self.reported, self._signed(cost), style)

    def _derived(
        self, row: int, column: int, needs: str, formula: str, result: Number | None, style: str = "money"
    ) -> None:
        self.sheet.formula(row, column, f'IF({needs},{formula},"{UNKNOWN}")', result, style)

    def _sum(self, row: int, column: int, amounts: str, cost: Number | None, style: str) -> None:
        self._derived(row, column, f"COUNT({amounts})=ROWS({amounts})", f"SUM({amounts})", self._signed(cost), style)

    def _from_counts(self, policy: PolicyResult, amounts: str) -> None:
        row, voice = self.rows[policy.name], self.voice
        cases, total = at(row, _CASES), at(row, _TOTAL)
        self._sum(row, _TOTAL, amounts, policy.total_cost, "money")
        both = f"COUNT({cases},{total})=2"
        self._derived(row, _EACH, both, f"{total}/{cases}", self._signed(policy.cost_per_case), "each")
        if volume := self.findings.volume:
            formula = f"{total}/{cases}*{float(volume)!r}"
            if (position := self.prices.repricing.fixed_input(policy)) is not None:
                fixed, out, back = self.prices.input_cell(position), voice.either("-", "+"), voice.either("+", "-")
                formula = f"({total}{out}{fixed})/{cases}*{float(volume)!r}{back}{fixed}"
            self._derived(row, self.projected, both, formula, self._signed(policy.projected_cost))

    def _from_shares(self, policy: PolicyResult, amounts: str) -> None:
        row = self.rows[policy.name]
        self.sheet.number(row, _TOTAL, None, "money")
        self._sum(row, _EACH, amounts, policy.cost_per_case, "each")
        if volume := self.findings.volume:
            each, projected = at(row, _EACH), self._signed(policy.projected_cost)
            self._derived(row, self.projected, f"ISNUMBER({each})", f"{each}*{float(volume)!r}", projected)

    def _standing(self, policy: PolicyResult) -> None:
        row = self.rows[policy.name]
        if reason := barred(self.findings, policy):
            self.sheet.text(row, _STANDING, reason)
            return
        own, field = at(row, self.ranking), down(self.ranking, _FIRST, _FIRST + len(self.contenders) - 1)
        best = f"{self.voice.either('MIN', 'MAX')}({field})"
        # A baseline may lack its counts from the start; a model without a price leaves the winner open.
        missing = "unpriced" if policy.model else "-"
        formula = f'IF(ISNUMBER({own}),IF(ABS({own}-{best})<=1E-12*ABS({best}),"best","-"),"{missing}")'
        is_unknown = getattr(policy, self.findings.ranked_by) is None
        result = "best" if policy.name in self.winners else missing if is_unknown else "-"
        self.sheet.formula(row, _STANDING, formula, result, "label")

    def _chart(self, row: int) -> None:
        bars = min(len(self.contenders), _MOST_BARS)
        chart, last = self.sheet.book.add_chart({"type": "bar"}), _FIRST + bars - 1
        chart.add_series(
            {
                "categories": [self.sheet.name, _FIRST, 0, last, 0],
                "values": [self.sheet.name, _FIRST, self.ranking, last, self.ranking],
                "fill": {"color": ACCENT},
                "gap": 70,
            }
        )
        chart.set_y_axis({"reverse": True, "label_position": "low", "line": {"color": RULE}})
        grid = {"visible": True, "line": {"color": RULE}}
        large = any(abs(float(getattr(each, self.findings.ranked_by) or 0)) > 1000 for each in self.contenders)
        chart.set_x_axis(
            {"num_format": "#,##0" if large else "General", "major_gridlines": grid, "line": {"none": True}}
        )
        title = f"{ranking_label(self.findings)}: {self.voice.either('lower', 'higher')} is better"
        self.sheet.chart(row, 0, chart, title, 110 + 24 * bars)
