"""Every output states money on one scale: for a volume, a period such as a day, the judged cases, or one case."""

from dataclasses import dataclass, replace
from fractions import Fraction

from stakes.core.numbers import Number, figure
from stakes.core.results import Difference, Findings, PolicyResult, Saving

# A figure below this share of the largest cost is floating-point error, and is shown as zero.
_RESIDUE = 1e-11


@dataclass(frozen=True)
class Scale:
    """A scale converts sums over the judged cases to what the headline states money for, such as a day.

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
        """Return the factor that converts a total over the policy's judged cases to this scale's number of cases, such
        as a day's.

        It is 1 if totals are stated as they are.
        """
        return Fraction(1) if self.cases is None else self.cases / (policy.cases or 1)

    def of(self, total: Number, policy: PolicyResult, fixed: Number = 0) -> Number:
        """Convert a money total over the policy's judged cases to this scale's number of cases, such as a day's.

        `fixed` is the fixed cost within the total, which is not scaled when projecting to a stated volume.
        """
        once = fixed if self.is_projected else 0
        return self._zero_if_negligible((total - once) * self.stretch(policy) + once)

    def of_ranking(self, money: Number, policy: PolicyResult) -> Number:
        """Convert money from the units in which policies are ranked, as a regret is, to this scale, such as per day.

        Those units already allow for a stated volume, so only a scale that is a period changes the figure.
        """
        return self._zero_if_negligible(money * self.stretch(policy) if self.is_period else money)

    def cost(self, policy: PolicyResult) -> Number | None:
        """Return the policy's whole cost for this scale's number of cases, such as a day's, or None if unknown."""
        return self._from_matching_form(policy.total_cost, policy.cost_per_case, policy.projected_cost)

    def per_case(self, policy: PolicyResult) -> Number | None:
        """Return the policy's cost for one case. A fixed cost is spread over any stated volume, as in the headline."""
        if self.is_projected and self.cases and policy.projected_cost is not None:
            return policy.projected_cost / self.cases
        return policy.cost_per_case

    def per_tuning_case(self, policy: PolicyResult) -> Number | None:
        """Return the policy's mean cost per case on the cases that its rule was tuned on, or None if it was not tuned.

        A fixed cost is spread over any stated volume.
        """
        if (tuning := policy.tuning) is None:
            return None
        if not (self.is_projected and self.cases):
            return tuning.cost_per_case
        return (tuning.total_cost - policy.fixed_cost) / tuning.cases + policy.fixed_cost / self.cases

    def saving(self, saving: Saving) -> Number | None:
        """Return a saving as money for this scale's number of cases, such as a day's, or None if it is unknown."""
        return self._from_matching_form(saving.total, saving.per_case, saving.projected)

    def saving_interval(self, policy: PolicyResult, saving: Saving) -> tuple[Number, Number] | None:
        """Return the ends of the 95% interval of a policy's saving on this scale, or None if it has none."""
        return self._scaled_interval(self.saving(saving), saving.total, saving.low, saving.high, policy)

    def cost_interval(self, policy: PolicyResult) -> tuple[Number, Number] | None:
        """Return the ends of the 95% interval of the policy's cost on this scale, or None if it has none."""
        return self._scaled_interval(self.cost(policy), policy.total_cost, policy.low, policy.high, policy)

    def lead(self, policy: PolicyResult, rival: PolicyResult) -> Number:
        """Return how much less the policy costs than the rival, for this scale's number of cases, such as a day's."""
        return self._zero_if_negligible((self.cost(rival) or 0) - (self.cost(policy) or 0))

    def lead_interval(self, findings: Findings, lead: Difference) -> tuple[Number, Number]:
        """Return the ends of the 95% interval of one policy's lead over another, on this scale."""
        policy = findings[lead.policy]
        limits = self._scaled_interval(
            self.lead(policy, findings[lead.against]), lead.total, lead.low, lead.high, policy
        )
        assert limits
        return limits

    def _scaled_interval(
        self, middle: Number | None, total: Number | None, low: Number | None, high: Number | None, policy: PolicyResult
    ) -> tuple[Number, Number] | None:
        """Convert the interval from `low` to `high` around `total`, on the policy's judged cases, to this scale.

        `middle` is `total` already converted. Only the margins around it are scaled, since a fixed cost just shifts an
        interval. Return None if any figure is unknown.
        """
        if middle is None or total is None or low is None or high is None:
            return None
        stretch = self.stretch(policy)
        return self._zero_if_negligible(middle + (low - total) * stretch), self._zero_if_negligible(
            middle + (high - total) * stretch
        )

    def _from_matching_form(
        self, total: Number | None, per_case: Number | None, projected: Number | None
    ) -> Number | None:
        """Return one sum of money on this scale, from whichever of its three forms fits, or None if that one is
        unknown.

        That is `projected` for a stated volume, `per_case` times the scale's cases for a period or one case, and
        otherwise `total`.
        """
        if self.is_projected or self.cases is None:
            money = projected if self.is_projected else total
        else:
            money = None if per_case is None else per_case * self.cases
        return None if money is None else self._zero_if_negligible(money)

    def _zero_if_negligible(self, money: Number) -> Number:
        """Return the money, or exactly zero if it is no more than floating-point error."""
        return Fraction(0) if abs(float(money)) <= self.negligible else money


def scale_of(findings: Findings) -> Scale:
    """Return the basis on which every output states money: a stated volume, one case, a period such as a day, or the
    judged cases.

    In `evaluate`, it also treats as zero any figure that is only floating-point error.
    """
    scale = _exact_scale(findings)
    if findings.command == "compare":  # Counts are costed exactly.
        return scale
    largest = max(abs(float(scale.cost(policy) or 0)) for policy in findings.policies)
    return replace(scale, negligible=_RESIDUE * largest)


def _exact_scale(findings: Findings) -> Scale:
    """Pick the basis on which money is stated: a stated volume, one case, a period such as a day, or else the judged
    cases.

    Unlike that of `scale_of`, this scale rounds no tiny figure to zero.
    """
    if findings.volume:
        return Scale(f"per {figure(findings.volume)} cases", findings.volume, is_projected=True)
    policy = findings[findings.described] if findings.described else findings.policies[0]
    if findings.ranked_by == "cost_per_case" or (findings.described and policy.total_cost is None):
        return Scale("a case", Fraction(1))
    # A fixed cost is paid once, so it belongs to no one period.
    if findings.period and not any(each.fixed_cost for each in findings.policies):
        return Scale(f"a {findings.period.unit}", findings.period.cases, is_period=True)
    return Scale("on these cases" if policy.cases is None else f"on {figure(policy.cases)} cases", None)
