"""This module works out what more or less capacity is worth, in the words that its table and its chart share."""

from dataclasses import dataclass
from functools import cached_property

from stakes.core.numbers import Number, figure
from stakes.core.results import CapacityRow, CapacityUse, Findings
from stakes.render.layout.document import Voice
from stakes.render.sections.policies import stated_limits, targets_noun
from stakes.render.wording.periods import each_period
from stakes.render.wording.scale import Scale, scale_of


def batch_words(findings: Findings, use: CapacityUse) -> str:
    """Return the words that say which cases a capacity or budget is for: "a day", "in 5,000 cases" or "in the whole
    file".

    It is "" if the limit is for just the judged cases.
    """
    if use.per:
        return each_period(findings, use.per)
    if findings.volume:
        return f"in {figure(findings.volume)} cases"
    return "in the whole file" if use.scaled else ""


@dataclass(frozen=True)
class CapacityWorth:
    """One policy's cost at several sizes of its capacity or budget.

    `rows` are those of `capacity_table` that a report may show, `stated` is the row of the size that the user gave, and
    `use` is how the policy used that size.
    """

    findings: Findings
    rows: tuple[CapacityRow, ...]
    stated: CapacityRow
    use: CapacityUse

    @classmethod
    def of(cls, findings: Findings) -> "CapacityWorth | None":
        """Return a view of the findings' table of one policy's cost at several capacities or budgets, or None if there
        is none.

        Rows that could reveal single cases are left out.
        """
        rows = tuple(row for row in findings.capacity_table if not row.small)
        if not rows:
            return None
        [stated] = (row for row in rows if row.is_stated)
        [use] = findings[stated.policy].capacity
        return cls(findings, rows, stated, use)

    @property
    def is_share(self) -> bool:
        """Whether the limit is a share of the cases, such as 8%."""
        return stated_limits(self.findings)[0].is_share

    @property
    def is_count(self) -> bool:
        """Whether the limit is a number of cases, and not a share or a budget."""
        return not (self.is_share or self.use.spend)

    @property
    def noun(self) -> str:
        """The word for the limit: "budget" or "capacity"."""
        return "budget" if self.use.spend else "capacity"

    @property
    def one_more(self) -> CapacityRow | None:
        """The row of the capacity table that has room for exactly one more case than the user stated, or None."""
        return next((row for row in self.rows if self.is_count and row.capacity == self.stated.capacity + 1), None)

    @property
    def next_round(self) -> CapacityRow | None:
        """The row of the capacity table to quote as the alternative to the stated size, or None if there is no other.

        It is the next larger size, skipping that of just one more case unless it is the only one. Failing that, it is
        the nearest smaller size.
        """
        above = [row for row in self.rows if row.capacity > self.stated.capacity]
        below = [row for row in reversed(self.rows) if row.capacity < self.stated.capacity]
        return next(iter([*(row for row in above if row is not self.one_more), *above, *below]), None)

    @property
    def each(self) -> str:
        """The words after a limit that applies to each period or group, such as "a day" or "for each region", and
        otherwise "".
        """
        return each_period(self.findings, self.use.per) if self.use.per else ""

    def size(self, row: CapacityRow) -> str:
        """Return a row's limit as it would be said: "20 a day", "8%" or "300 cases"."""
        unit = self.each or ("" if not self.is_count else "case" if row.capacity == 1 else "cases")
        return f"{row.limit} {unit}".strip()

    @property
    def heading(self) -> str:
        """The heading of the savings, such as "Saving a day"."""
        return f"{Voice(self.findings.costs).saving.capitalize()} {self.scale.words}"

    @cached_property
    def scale(self) -> Scale:
        """The basis on which the answer states money, such as per day or per case."""
        return scale_of(self.findings)

    def cost(self, row: CapacityRow) -> Number:
        """Return the policy's whole cost with this row's capacity or budget, in the answer's units, such as per day."""
        policy = self.findings[row.policy]
        return self.scale.of(row.total_cost, policy, policy.fixed_cost)

    def saving(self, row: CapacityRow) -> Number:
        """Return what this row's capacity or budget saves against the stated one, in the answer's units, such as per
        day.
        """
        return self.scale.of(self.stated.total_cost - row.total_cost, self.findings[row.policy])

    @property
    def note(self) -> str:
        """The note under the table or chart of savings by capacity: which rule it is of, and what its savings leave
        out.
        """
        policy, voice = self.findings[self.stated.policy], Voice(self.findings.costs)
        targets = targets_noun(self.findings)
        if self.stated.is_tuned_again:
            text = f"This is {policy.name}, set again for the {targets} at each size, on the judged cases."
        elif self.findings.realtime:
            text = f"This is {policy.name}, set to see each batch whole, on the judged cases."
        else:
            text = f"This is {policy.name}, unchanged, on the judged cases."
        against = f"Each {voice.saving} is against {self.size(self.stated)}"
        if self.use.spend:
            text += f" {against}, and counts the spending only as far as the {voice.noun}s do."
        elif self.findings.staffing:
            text += f" {against}, and is after pay."
        else:
            text += f" {against}, and leaves out any cost of having the capacity."
        if self.stated.is_tuned_again:
            return (
                f"{text} A size is left out if no rule there keeps the {targets} on the cases that set it, "
                "or if it changes very few cases."
            )
        if policy.rule in ("tuned", "constrained") and len(self.findings.costs.actions) == 2:
            text += " Its threshold was tuned for that capacity, so tuning again could do better at another."
        if self.findings.floors:
            text += f" Only the stated {self.noun} is checked against the {targets}."
        return text
