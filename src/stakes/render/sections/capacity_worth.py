"""What more or less capacity is worth, in the words that its table and its chart share."""

from dataclasses import dataclass
from functools import cached_property

from stakes.core.numbers import Number, figure
from stakes.core.results import CapacityRow, CapacityUse, Findings
from stakes.render.layout.document import Voice
from stakes.render.sections.policies import demands
from stakes.render.wording.periods import each_period
from stakes.render.wording.scale import Scale, scale_of


def batch_words(findings: Findings, use: CapacityUse) -> str:
    """The cases that the limit was stated for, such as "a day". Empty if they are just the judged cases."""
    if use.per:
        return each_period(findings, use.per)
    if findings.volume:
        return f"in {figure(findings.volume)} cases"
    return "in the whole file" if use.scaled else ""


@dataclass(frozen=True)
class CapacityWorth:
    """`rows` are those of `capacity_table` that a report may show."""

    findings: Findings
    rows: tuple[CapacityRow, ...]
    stated: CapacityRow
    use: CapacityUse

    @classmethod
    def of(cls, findings: Findings) -> "CapacityWorth | None":
        rows = tuple(row for row in findings.capacity_table if not row.small)
        if not rows:
            return None
        [stated] = (row for row in rows if row.is_stated)
        [use] = findings[stated.policy].capacity
        return cls(findings, rows, stated, use)

    @property
    def is_share(self) -> bool:
        return self.stated.limit.endswith("%")

    @property
    def is_count(self) -> bool:
        return not (self.is_share or self.use.spend)

    @property
    def noun(self) -> str:
        return "budget" if self.use.spend else "capacity"

    @property
    def one_more(self) -> CapacityRow | None:
        return next((row for row in self.rows if self.is_count and row.capacity == self.stated.capacity + 1), None)

    @property
    def next_round(self) -> CapacityRow | None:
        """The nearest above, one more place aside, or else the nearest below."""
        above = [row for row in self.rows if row.capacity > self.stated.capacity]
        below = [row for row in reversed(self.rows) if row.capacity < self.stated.capacity]
        return next(iter([*(row for row in above if row is not self.one_more), *above, *below]), None)

    @property
    def each(self) -> str:
        """What follows the limit where it is for each group."""
        return each_period(self.findings, self.use.per) if self.use.per else ""

    def size(self, row: CapacityRow) -> str:
        """As it would be said: "20 a day", "8%" or "300 cases"."""
        unit = self.each or ("" if not self.is_count else "case" if row.capacity == 1 else "cases")
        return f"{row.limit} {unit}".strip()

    @property
    def heading(self) -> str:
        return f"{Voice(self.findings.costs).saving.capitalize()} {self.scale.words}"

    @cached_property
    def scale(self) -> Scale:
        return scale_of(self.findings)

    def cost(self, row: CapacityRow) -> Number:
        """The policy's whole cost at this size, on the headline's scale."""
        policy = self.findings[row.policy]
        return self.scale.of(row.total_cost, policy, policy.fixed_cost)

    def saving(self, row: CapacityRow) -> Number:
        """What this size saves against the stated one, on the headline's scale."""
        return self.scale.of(self.stated.total_cost - row.total_cost, self.findings[row.policy])

    @property
    def note(self) -> str:
        policy, saving = self.findings[self.stated.policy], Voice(self.findings.costs).saving
        how = "set to see each batch whole" if self.findings.realtime else "unchanged"
        how = f"set again for the {demands(self.findings)} at each size" if self.stated.is_tuned_again else how
        counts = "is after pay" if self.findings.staffing else "leaves out any cost of having the capacity"
        if self.use.spend:
            counts = f"counts the spending only as far as the {Voice(self.findings.costs).noun}s do"
        text = (
            f"This is {policy.name}, {how}, on the judged cases. Each {saving} is against "
            f"{self.size(self.stated)}, and {counts}."
        )
        if self.stated.is_tuned_again:
            return (
                f"{text} A size is left out if no rule there keeps the {demands(self.findings)} on the cases that set "
                "it, or if it changes very few cases."
            )
        if policy.rule in ("tuned", "constrained") and len(self.findings.costs.actions) == 2:
            text += " Its threshold was tuned for that capacity, so tuning again could do better at another."
        if self.findings.floors:
            text += f" Only the stated {self.noun} is checked against the {demands(self.findings)}."
        return text
