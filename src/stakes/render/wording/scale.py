"""What every output states money for: a volume, a day or a month, the judged cases, or one case."""

from dataclasses import dataclass, replace
from fractions import Fraction

from stakes.core.numbers import Number, figure
from stakes.core.results import Difference, Findings, PolicyResult, Saving

# A difference this small beside the sums that it comes from is left over from floating point.
_RESIDUE = 1e-11


@dataclass(frozen=True)
class Scale:
    """Puts sums of money on the headline's scale.

    Attributes:
        words: What follows a figure, or ends a column's heading, such as "a day".
        cases: The number of cases that a figure stands for. None where totals stay as they are.
        is_projected: Whether that is a stated volume. A fixed cost is then paid once, and is not stretched.
        is_period: Whether it is the size of a day, a week or a month.
        negligible: A figure no larger than this is zero.
    """

    words: str
    cases: Number | None
    is_projected: bool = False
    is_period: bool = False
    negligible: float = 0.0

    def stretch(self, policy: PolicyResult) -> Number:
        """The factor from the cases that judged the policy to those of the scale."""
        return Fraction(1) if self.cases is None else self.cases / (policy.cases or 1)

    def of(self, total: Number, policy: PolicyResult, fixed: Number = 0) -> Number:
        """A total over the cases that judged the policy. `fixed` is the part of it that is paid once."""
        once = fixed if self.is_projected else 0
        return self._cleaned((total - once) * self.stretch(policy) + once)

    def of_ranking(self, money: Number, policy: PolicyResult) -> Number:
        """A figure of the kind that ranks the policies, as regrets are. A volume has been allowed for in those."""
        return self._cleaned(money * self.stretch(policy) if self.is_period else money)

    def cost(self, policy: PolicyResult) -> Number | None:
        """The policy's whole cost."""
        return self._pick(policy.total_cost, policy.cost_per_case, policy.projected_cost)

    def per_case(self, policy: PolicyResult) -> Number | None:
        """The cost of one of the scale's cases, which is what agrees with the headline if there is a fixed cost."""
        if self.is_projected and self.cases and policy.projected_cost is not None:
            return policy.projected_cost / self.cases
        return policy.cost_per_case

    def per_tuning_case(self, policy: PolicyResult) -> Number | None:
        """The same for the final rule on the cases that tuned it."""
        if (tuning := policy.tuning) is None:
            return None
        if not (self.is_projected and self.cases):
            return tuning.cost_per_case
        return (tuning.total_cost - policy.fixed_cost) / tuning.cases + policy.fixed_cost / self.cases

    def saving(self, saving: Saving) -> Number | None:
        """The size of the saving."""
        return self._pick(saving.total, saving.per_case, saving.projected)

    def limits(self, policy: PolicyResult, saving: Saving) -> tuple[Number, Number] | None:
        """The ends of the saving's interval."""
        return self._around(self.saving(saving), saving.total, saving.low, saving.high, policy)

    def cost_limits(self, policy: PolicyResult) -> tuple[Number, Number] | None:
        """The ends of the interval of the policy's cost."""
        return self._around(self.cost(policy), policy.total_cost, policy.low, policy.high, policy)

    def lead(self, policy: PolicyResult, rival: PolicyResult) -> Number:
        """How much less the policy costs than the rival."""
        return self._cleaned((self.cost(rival) or 0) - (self.cost(policy) or 0))

    def lead_limits(self, findings: Findings, lead: Difference) -> tuple[Number, Number]:
        """The ends of a lead's interval."""
        policy = findings[lead.policy]
        limits = self._around(self.lead(policy, findings[lead.against]), lead.total, lead.low, lead.high, policy)
        assert limits
        return limits

    def _around(
        self, middle: Number | None, total: Number | None, low: Number | None, high: Number | None, policy: PolicyResult
    ) -> tuple[Number, Number] | None:
        """A fixed cost shifts an interval, and only the margins around the total stretch with the cases."""
        if middle is None or total is None or low is None or high is None:
            return None
        stretch = self.stretch(policy)
        return self._cleaned(middle + (low - total) * stretch), self._cleaned(middle + (high - total) * stretch)

    def _pick(self, total: Number | None, per_case: Number | None, projected: Number | None) -> Number | None:
        if self.is_projected or self.cases is None:
            money = projected if self.is_projected else total
        else:
            money = None if per_case is None else per_case * self.cases
        return None if money is None else self._cleaned(money)

    def _cleaned(self, money: Number) -> Number:
        return Fraction(0) if abs(float(money)) <= self.negligible else money


def scale_of(findings: Findings) -> Scale:
    """The scale of the answer's headline."""
    scale = _exact_scale(findings)
    if findings.command == "compare":  # Counts are costed exactly.
        return scale
    largest = max(abs(float(scale.cost(policy) or 0)) for policy in findings.policies)
    return replace(scale, negligible=_RESIDUE * largest)


def _exact_scale(findings: Findings) -> Scale:
    if findings.volume:
        return Scale(f"per {figure(findings.volume)} cases", findings.volume, is_projected=True)
    policy = findings[findings.described] if findings.described else findings.policies[0]
    if findings.ranked_by == "cost_per_case" or (findings.described and policy.total_cost is None):
        return Scale("a case", Fraction(1))
    # A fixed cost is paid once, so it belongs to no one period.
    if findings.period and not any(each.fixed_cost for each in findings.policies):
        return Scale(f"a {findings.period.unit}", findings.period.cases, is_period=True)
    return Scale("on these cases" if policy.cases is None else f"on {figure(policy.cases)} cases", None)
