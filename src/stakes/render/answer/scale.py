"""What the answer states money for: a volume, a day or a month, the judged cases, or one case."""

from fractions import Fraction

from stakes.core.numbers import Number, figure
from stakes.core.records import record
from stakes.core.results import Findings, PolicyResult, Saving


@record
class Scale:
    """`words` follow a figure, and `heading` ends a column's. `cases` is None where totals stay as they are."""

    words: str
    heading: str
    cases: Number | None
    is_projected: bool = False
    is_period: bool = False

    def stretch(self, policy: PolicyResult) -> Number:
        """From the cases that judged the policy to those of the scale."""
        return Fraction(1) if self.cases is None else self.cases / (policy.cases or 1)

    def cost(self, policy: PolicyResult) -> Number | None:
        return self._of(policy.total_cost, policy.cost_per_case, policy.projected_cost)

    def saving(self, saving: Saving) -> Number | None:
        return self._of(saving.total, saving.per_case, saving.projected)

    def _of(self, total: Number | None, per_case: Number | None, projected: Number | None) -> Number | None:
        if self.is_projected or self.cases is None:
            return projected if self.is_projected else total
        return None if per_case is None else per_case * self.cases

    def limits(self, policy: PolicyResult, saving: Saving) -> tuple[Number, Number] | None:
        """Of the interval. A fixed cost shifts it, and does not stretch with the cases."""
        middle, total = self.saving(saving), saving.total
        if middle is None or total is None or saving.low is None or saving.high is None:
            return None
        low, high = (middle + (end - total) * self.stretch(policy) for end in (saving.low, saving.high))
        return low, high


def scale_of(findings: Findings) -> Scale:
    if findings.volume:
        words = f"per {figure(findings.volume)} cases"
        return Scale(words, words, findings.volume, is_projected=True)
    chosen = findings[findings.recommended or ""]
    if findings.ranked_by == "cost_per_case" or chosen.total_cost is None:
        return Scale("a case", "a case", Fraction(1))
    # A fixed cost is paid once, so it belongs to no one period.
    if findings.period and not any(policy.fixed_cost for policy in findings.policies):
        words = f"a {findings.period.unit}"
        return Scale(words, words, findings.period.cases, is_period=True)
    return Scale("on these cases" if chosen.cases is None else f"on {figure(chosen.cases)} cases", "", None)
