"""Puts intervals on costs and savings, and decides whether the described policy's leads are established."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stakes.analysis.costing import pricing
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.fitting.methods.least_cost import Calibrated
from stakes.analysis.inference.critical_values import critical_values
from stakes.analysis.inference.variance import Uncertainty
from stakes.core.numbers import percent
from stakes.core.results import Caveat, Difference, PolicyResult

# The normal quantile of 80%: the power at which the cases needed to establish a lead are estimated.
_POWER_QUANTILE = 0.8416212335729143
_FEW_CLUSTERS = 30


def uncertainty_of(scoring: Scoring) -> Uncertainty:
    """Return the sampling error of the scoring's costs, allowing for rules that differ from fold to fold."""
    finals = scoring.final_rules
    refitted = {position: finals.get(position) for position, each in enumerate(scoring.candidates) if each.by_fold}
    # What a model's last place really gains is best known from its calibrated rule.
    valued_by = {}
    for position, candidate in enumerate(scoring.candidates):
        if (
            candidate.method
            and (calibrated := scoring.positions_by_method(candidate.model).get(Calibrated.name)) is not None
        ):
            valued_by[position] = valued_by[finals.get(position, position)] = calibrated
    return Uncertainty(scoring.moments_for_intervals, refitted, valued_by)


class Verdicts:
    """Gives the intervals of costs and savings, and tests the described policy's lead over each rival.

    Policies are positions in `scoring`. `picked` is the described one, and savings are against `references`.
    """

    def __init__(
        self,
        scoring: Scoring,
        uncertainty: Uncertainty,
        picked: int,
        shortlist: Sequence[int],
        references: Sequence[int],
    ) -> None:
        """Work out how much less the policy at `picked` costs than each rival, and the critical values to test that.

        These allow for its having been picked as the best of the `shortlist`. Savings will be against the policies at
        `references`.
        """
        self._scoring, self._uncertainty, self._picked, self._references = scoring, uncertainty, picked, references
        self._leads = {rival: _lead(scoring, picked, rival) for rival in scoring.choices if rival != picked}
        self._z = critical_values(uncertainty, picked, self._leads, shortlist, references)

    def _margins(self, policy: int, other: int) -> tuple[float, float]:
        """Return how far the interval of `other`'s total cost minus `policy`'s reaches below and above its estimate.

        Both are positions of policies. A lead of the picked policy may have a wider lower margin, to allow for its
        selection.
        """
        if other == self._picked:
            return self._margins(other, policy)[::-1]
        spread, z = self._uncertainty.spread(policy, other), self._z
        for_lower = z.leads.get(other, z.usual) if policy == self._picked else z.usual
        return spread.lower_margin(for_lower), spread.upper_margin(z.usual)

    def with_intervals(self, position: int, policy: PolicyResult) -> PolicyResult:
        """Return the result of the policy at this position, with its cost's interval and its savings added."""
        others = (other for other in self._references if other != position)
        savings = [pricing.saving(policy, self._scoring.policies[x], self._margins(position, x)) for x in others]
        policy = replace(policy, savings=tuple(savings))
        if policy.is_hindsight:
            return policy
        spread, z = self._uncertainty.spread(position), self._z
        margins = spread.lower_margin(z.usual), spread.upper_margin(z.cost if position == self._picked else z.usual)
        return pricing.with_interval(policy, self._scoring.problem.costs, margins)

    def lead_over(self, rival: int) -> tuple[float, float, float]:
        """Return the picked policy's lead over a rival, and the lower and upper limits of its interval.

        With a volume, the judged cases bear only their share of a fixed cost.
        """
        lead, (down, up) = self._leads[rival], self._margins(self._picked, rival)
        return lead, lead - down, lead + up

    def cost_limits(self, position: int) -> tuple[float, float]:
        """Return the limits of the interval of a policy's cost, with a fixed cost shared out as in `lead_over`."""
        scoring = self._scoring
        policy = self.with_intervals(position, scoring.policies[position])
        assert policy.low is not None and policy.high is not None
        borne_by_others = float(policy.fixed_cost * (1 - scoring.cases / scoring.volume)) if scoring.volume else 0.0
        return policy.low - borne_by_others, policy.high - borne_by_others

    def differences(self) -> Iterator[Difference]:
        """Yield how much less the picked policy costs than each rival, with an interval and whether it is significant.

        For a lead that is not, it also gives the number of cases that would make it so.
        """
        mine = self._scoring.policies[self._picked]
        for rival, lead in self._leads.items():
            theirs = self._scoring.policies[rival]
            total = (theirs.total_cost or 0) - (mine.total_cost or 0)
            down, up = self._margins(self._picked, rival)
            yield Difference(
                policy=mine.name,
                against=theirs.name,
                total=total,
                low=total - down,
                high=total + up,
                established=lead > down,
                same_decisions=self._uncertainty.same_decisions(self._picked, rival),
                cases_needed=self._cases_needed(rival, down) if 0 < lead <= down else None,
            )

    def _cases_needed(self, rival: int, margin: float) -> int:
        """Return how many cases would make the picked policy's lead over this rival significant, with 80% power.

        The number is rounded up to two significant digits. `margin` is how far the lead's interval now reaches below
        it.
        """
        error = math.sqrt(self._uncertainty.spread(self._picked, rival).variance)
        cases = (
            float(self._scoring.moments.cases.sum()) * ((margin + _POWER_QUANTILE * error) / self._leads[rival]) ** 2
        )
        unit: int = 10 ** max(0, math.floor(math.log10(cases)) - 1)
        return math.ceil(cases / unit) * unit


def _lead(scoring: Scoring, policy: int, rival: int) -> float:
    """Return how much less the policy at position `policy` costs in total than that at `rival`, on the judged cases.

    With a volume to project to, it is the difference in projected cost, scaled back to the judged cases, so that they
    bear only their share of a fixed cost.
    """
    mine, theirs = scoring.policies[policy], scoring.policies[rival]
    if not scoring.volume:
        return float((theirs.total_cost or 0) - (mine.total_cost or 0))
    return float(((theirs.projected_cost or 0) - (mine.projected_cost or 0)) * scoring.cases / scoring.volume)


def sampling_caveats(scoring: Scoring, uncertainty: Uncertainty, best: int, reference: int) -> Iterator[Caveat]:
    """Yield caveats if one large case moves the saving by a tenth or more, or if there are under 30 clusters.

    The saving is that of the policy at position `best` against that at `reference`.
    """
    problem = scoring.problem
    saving = abs(_lead(scoring, best, reference))
    if (problem.costs.columns or problem.sampling_weight is not None) and saving:
        largest, spread = uncertainty.largest_case(best, reference), uncertainty.spread(best, reference)
        if largest >= 0.1 * saving and largest**2 >= 0.1 * spread.variance:
            yield Caveat(
                "few-large-amounts",
                "A few large amounts carry the result: one case alone moves the saving by "
                f"{percent(largest / saving) if largest < saving else 'more than its whole size'}.",
            )
    if uncertainty.clusters is not None and uncertainty.clusters < _FEW_CLUSTERS:
        yield Caveat("few-clusters", f"The intervals rest on only {uncertainty.clusters} clusters.")
