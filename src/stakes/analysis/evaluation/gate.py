"""Tests whether a new model surely costs at most a margin more than today's policy.

A policy's position is its index in `scoring.candidates`.
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.judging.verdicts import Verdicts
from stakes.analysis.evaluation.recommendation import Eligibility, Shortlist
from stakes.analysis.fitting.methods.thresholds import Stated
from stakes.analysis.inference.variance import Uncertainty
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import column_key
from stakes.core.results import VOIDING_CAVEATS, Caveat, GateResult, GateVerdict, Margin


@dataclass(frozen=True)
class Gate:
    """This picks the policy to test against today's, and gives the verdict on it. Policies are given by position.

    Attributes:
        references: Those that savings are stated against, of which `today` is one.
        by_eye: The thresholds that were picked by looking at the judged cases.
        chosen: The policy that the user chose, if any.
    """

    margin: Margin
    scoring: Scoring
    uncertainty: Uncertainty
    eligibility: Eligibility
    shortlist: Shortlist
    references: Sequence[int]
    by_eye: Container[int]
    today: int
    chosen: int | None

    @cached_property
    def position(self) -> int:
        """The policy to test: the chosen one, or else the cheapest challenger, of those that could pass if any can."""
        if self.chosen is not None:
            if self.chosen == self.today or not self._has_model(self.chosen):
                what = "today's policy" if self.chosen == self.today else "a baseline"
                raise StakesError(
                    f"{Arg.GATE} tests the policy that {Arg.CHOOSE} names, and "
                    f"{quoted(self.scoring.candidates[self.chosen].name)} is {what}. Choose a new model, or leave "
                    f"{Arg.CHOOSE} out."
                )
            return self.chosen
        if not self._challengers:
            raise StakesError(self._why_no_challenger())
        costs = [getattr(policy, self.scoring.ranked_by) for policy in self.scoring.policies]
        return min(self._challengers, key=lambda at: (self._breaks_constraints(at), self._is_flattered(at), costs[at]))

    def result(self, caveats: Iterable[Caveat] = ()) -> GateResult:
        """Return the verdict with its figures. Some of the evaluation's `caveats` rule out a pass."""
        scoring, codes = self.scoring, {caveat.code for caveat in caveats}
        lead, least_lead, most_lead = self._verdicts.lead_over(self.today)
        excess, low, high = -lead, -most_lead, -least_lead
        least_allowed, most_allowed = self._allowed
        verdict: GateVerdict
        if codes & VOIDING_CAVEATS:
            verdict = "figures-in-doubt"
        elif self._breaks_constraints(self.position):
            verdict = "breaks-constraints"
        elif self._is_flattered(self.position) or ("clusters-span-split" in codes and self._is_fitted(self.position)):
            verdict = "flattered"
        elif high <= least_allowed:
            verdict = "passed"
        else:
            verdict = "dearer" if low > most_allowed else "too-few-cases"
        cases = float(scoring.cases)
        return GateResult(
            passed=verdict == "passed",
            verdict=verdict,
            policy=scoring.candidates[self.position].name,
            against=scoring.candidates[self.today].name,
            margin=self.margin.size,
            is_share=self.margin.is_share,
            allowed=least_allowed,
            excess=excess,
            low=low,
            high=high,
            allowed_per_case=least_allowed / cases,
            excess_per_case=excess / cases,
            low_per_case=low / cases,
            high_per_case=high / cases,
            same_scores=self._shares_todays_scores(self.position),
        )

    @cached_property
    def _verdicts(self) -> Verdicts:
        """The intervals of the tested policy, which allow for every policy that it could have been picked over."""
        among = list(dict.fromkeys([*self.shortlist.policies, *self._challengers, self.position]))
        return Verdicts(self.scoring, self.uncertainty, self.position, among, self.references)

    @property
    def _allowed(self) -> tuple[float, float]:
        """The least and the most that the margin could come to, as a total on the judged cases.

        Today's cost is an estimate too. Were a share taken of that, a sample that overstates it would widen the margin.
        """
        size = float(self.margin.size)
        if not self.margin.is_share:
            total = size * float(self.scoring.cases)
            return total, total
        low, high = self._verdicts.cost_limits(self.today)
        return size * max(low, -high, 0.0), size * max(-low, high)

    @cached_property
    def _challengers(self) -> list[int]:
        """Each other model's own rule, and its stated thresholds, saved policies and decisions.

        A rule on today's scores is none: it could pass in the place of a new model that is dearer.
        """
        candidates, represented = self.scoring.candidates, self.shortlist.of_models
        # A model has no rule of its own if all its rules break a limit. It must then fail the gate, and not be missed.
        models = {candidates[at].model for at in represented}
        return [
            at
            for at in self.scoring.choices
            if self._has_model(at) and at != self.today and not self._shares_todays_scores(at) and at not in self.by_eye
            if at in represented or not self._is_fitted(at) or candidates[at].model not in models
        ]

    def _why_no_challenger(self) -> str:
        """Return the message for a run that has no other model than today's."""
        today = self.scoring.candidates[self.today]
        if not any(self._shares_todays_scores(at) for at in self.scoring.choices if at != self.today):
            return (
                f"{Arg.GATE} has no new model to test against {quoted(today.name)}. Name one with {Arg.SCORE}, "
                f"{Arg.PROBABILITIES}, {Arg.DECISION} or {Arg.POLICY}."
            )
        return (
            f"{Arg.GATE} has no new model to test: today's policy reads "
            f"{listing([score.column for score in today.all_scores])} "
            "too, so a worse model would make both dearer, and pass. Keep today's scores under that name, and give the "
            f"new model's another. To test just a new rule on today's scores, name the rule with {Arg.CHOOSE}."
        )

    def _has_model(self, position: int) -> bool:
        """Return whether the policy reads a score or a column of decisions, as no baseline does, saved or not."""
        candidate = self.scoring.candidates[position]
        return bool(candidate.scores) or candidate.final.rule.is_already_made

    def _shares_todays_scores(self, position: int) -> bool:
        """Return whether the policy reads any column of scores that today's policy reads."""
        mine, todays = (
            {column_key(x.column) for x in self.scoring.candidates[at].all_scores} for at in (position, self.today)
        )
        return bool(mine & todays)

    def _is_fitted(self, position: int) -> bool:
        """Return whether the policy was fitted to the tuning rows, or could be picked for how it does on them."""
        candidate = self.scoring.candidates[position]
        return candidate.method is not None and candidate.kind != Stated.name

    def _is_flattered(self, position: int) -> bool:
        """Return whether the policy was set on the very cases that judge it."""
        return position in self.by_eye or (self.scoring.basis == "in-sample" and self._is_fitted(position))

    def _breaks_constraints(self, position: int) -> bool:
        """Return whether the policy breaks a limit or a knock-out, or misses a target by more than chance explains.

        To be eligible is not enough, since some policies stay so when none keeps the constraints.
        """
        rules = self.eligibility
        return position in rules.over_limit | rules.disobedient or not rules.targets.passes(position)
