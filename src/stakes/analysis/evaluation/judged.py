"""The fitted and judged policies of one evaluation, which every step of the findings reads."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, partial

from stakes.analysis.checks.score_ranges import SeenScores, seen_scores
from stakes.analysis.costing import pricing
from stakes.analysis.costing.ranking import Recommendation, recommend
from stakes.analysis.costing.repricing import PREVALENCE
from stakes.analysis.evaluation.contenders import (
    all_candidates,
    combined_model,
    find_policy,
    saved_candidates,
    with_baseline_free_of_targets,
    without_repeated_baseline,
)
from stakes.analysis.evaluation.gate import Gate
from stakes.analysis.evaluation.judging.aucs import Aucs, measure_aucs
from stakes.analysis.evaluation.judging.refitting import Refit, are_same_costs
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.judging.verdicts import Verdicts, uncertainty_of
from stakes.analysis.evaluation.preparation import require_groups
from stakes.analysis.evaluation.recommendation import Eligibility, Shortlist, eligibility, shortlist, with_standing
from stakes.analysis.evaluation.request import Request
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.fitting.methods.thresholds import Stated
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.inference.variance import Uncertainty
from stakes.analysis.problem.problem import Model, Problem
from stakes.core import tolerances
from stakes.core.arguments import Arg
from stakes.core.constraints import Team
from stakes.core.errors import StakesError
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.results import TOLERATED_REGRET, PolicyResult, Retuning
from stakes.core.results.names import names_in_text
from stakes.core.rules import Score


class JudgedEvaluation:
    """Fits and judges every policy when created, and works out the recommendation and intervals on first use.

    A policy's position is its index in `scoring.candidates`.

    Attributes:
        problem: The problem, with any team at its chosen size.
        combined: The model of two scores together, if one was asked for. It is not among `models`.
        current: The name of today's policy, if the user gave one.
        fixed_cost_caveats: Warnings of fixed costs that no model is charged.
    """

    def __init__(
        self, problem: Problem, request: Request, models: Sequence[ScoredModel] = (), *, is_reported: bool = True
    ) -> None:
        """Size any team, fit each method of making a rule to each model, and set all the policies up for judging.

        Pass `models` to reuse those already built for this very problem. Unless `is_reported`, only costs are tallied,
        so there are no intervals or segments.
        """
        if PREVALENCE in request.vary and problem.constraints.limits and not request.retune:
            raise StakesError(
                f"A prevalence changes who fits within {Arg.CAPACITY}, so {Arg.VARY.given('prevalence')} needs "
                f"{Arg.RETUNE}."
            )
        if is_reported:
            require_groups(problem, request.by)
        if team := team_to_size(problem):
            from stakes.analysis.evaluation.team_size import with_team

            saved = saved_candidates(problem, request)
            names = [*(model.name for model in problem.models), *(str(each.model) for each in saved)]
            problem = with_team(problem, team, saved, pricing.fixed_costs(problem.costs, names, problem.combined)[0])
        self.problem, self.request = problem, request
        self.models = models or [
            ScoredModel(problem, x, request.thresholds, is_reported=is_reported) for x in problem.models
        ]
        self.combined = combined_model(problem, self.models)
        candidates = all_candidates(problem, self.models, self.combined, request, is_reported=is_reported)
        model_names = list(dict.fromkeys(candidate.model for candidate in candidates if candidate.model))
        fixed_costs, self.fixed_cost_caveats = pricing.fixed_costs(problem.costs, model_names, problem.combined)
        scoring = Scoring(problem, candidates, fixed_costs, problem.volume, is_reported=is_reported)
        self.scoring = without_repeated_baseline(scoring)
        if problem.constraints.targets and problem.costs.columns and not self.eligibility.is_enforced:
            self.scoring = without_repeated_baseline(with_baseline_free_of_targets(scoring))
            del self.eligibility
        self.current: str | None = None
        self._refits: dict[int, Refit] = {}
        if request.current is not None:
            today = find_policy(self.scoring, request, request.current, Arg.CURRENT)
            self.current = self.scoring.candidates[today].name

    @property
    def fitted_models(self) -> list[ScoredModel]:
        """Every model that a rule was fitted to, with the combined one last."""
        return [*self.models, *filter(None, [self.combined])]

    @cached_property
    def eligibility(self) -> Eligibility:
        """The policies that keep the constraints and knock-outs well enough to be recommended."""
        return eligibility(self.scoring)

    def eligible_costs(self) -> dict[str, Fraction]:
        """Return the cost that ranks each eligible policy, by its name."""
        eligible = (policy for policy in self.scoring.policies if policy.name in self.eligibility.names)
        return {policy.name: getattr(policy, self.scoring.ranked_by) for policy in eligible}

    @cached_property
    def shortlist(self) -> Shortlist:
        """The eligible policies that the recommendation is chosen from.

        A saved policy is at work already, so the newly fitted rules leave the list unless a change surely pays.
        """
        scoring = self.scoring
        listed = shortlist(scoring, self.uncertainty, self.eligibility, self.current, self.by_eye)
        if (saved := self._incumbent) is None or saved not in listed.policies:
            return listed
        costs = {at: getattr(scoring.policies[at], scoring.ranked_by) for at in listed.policies}
        rivals = [at for at in listed.of_models if at in costs and costs[at] <= costs[saved]]
        # A saved baseline is the same choice as the new one.
        rivals += [at for at in costs if at not in (saved, *rivals) and scoring.moments.are_alike(at, saved)]
        if not rivals or self.is_lead_established(min(rivals, key=costs.__getitem__), saved, listed.policies):
            return listed
        if (gain := self.gain_from_refitting(saved)) and gain.established:
            return listed
        return replace(listed, policies=[at for at in listed.policies if at not in rivals])

    @property
    def _incumbent(self) -> int | None:
        """The position of the one saved policy, if it is checked against its promise and no other is named today's."""
        saved = [(at, each, each.saved) for at, each in enumerate(self.scoring.candidates) if each.saved]
        if len(saved) != 1:
            return None
        [(position, candidate, spec)] = saved
        is_checked = not (spec.promise.unobserved_share or self.problem.unseen)
        is_todays = (
            self.current in (None, candidate.name) and spec.constraints.limits == self.problem.constraints.limits
        )
        return position if is_checked and is_todays and are_same_costs(spec.costs, self.problem.costs) else None

    def is_lead_established(self, leader: int, other: int, among: Sequence[int]) -> bool:
        """Return whether one policy costs significantly less than another, given that it was picked from `among`."""
        leads = Verdicts(self.scoring, self.uncertainty, leader, among, ()).differences()
        return any(lead.established for lead in leads if lead.against == self.scoring.candidates[other].name)

    def refit(self, position: int) -> Refit:
        """Return a new rule on the scores of the saved policy at this position. It is fitted once."""
        if position not in self._refits:
            saved = self.scoring.candidates[position].saved
            assert saved
            self._refits[position] = Refit(self.problem, saved)
        return self._refits[position]

    def gain_from_refitting(self, position: int) -> Retuning | None:
        """Return what that new rule saves against the saved policy at this position, or None if there is none."""
        least = TOLERATED_REGRET * abs(self.scoring.running_cost(position))
        return self.refit(position).gain_over(self.scoring.candidates[position].final, NORMAL_QUANTILE, least)

    @cached_property
    def standing(self) -> list[PolicyResult]:
        """Every priced policy, marked with whether it is eligible and shortlisted. None has intervals yet."""
        return with_standing(self.scoring, self.eligibility, self.shortlist.policies, self.by_eye)

    @cached_property
    def recommendation(self) -> Recommendation:
        """The names of the cheapest policies, the recommended one, and the one that its saving is against."""
        ranked_by, is_enforced = self.scoring.ranked_by, self.eligibility.is_enforced
        return recommend(self.standing, ranked_by, self.current, tolerances.POLICY_TOTALS, keeps_targets=is_enforced)

    @property
    def recommended_name(self) -> str:
        """The name of the recommended policy, even if the user chose to have another described."""
        return str(self.recommendation.recommended)

    @cached_property
    def described(self) -> int:
        """The position of the policy that the user chose, or else that clears the gate, or else is recommended.

        The described policy is the one that is saved, and after a pass that must be the one that was tested.
        """
        if self._chosen is not None:
            return self._chosen
        if self.gate and self.gate.result().passed:
            return self.gate.position
        return self.scoring.position(self.recommended_name)

    @cached_property
    def gate(self) -> Gate | None:
        """The test of a new model against today's policy, or None if none was asked for."""
        if self.request.gate is None:
            return None
        return Gate(
            self.request.gate,
            self.scoring,
            self.uncertainty,
            self.eligibility,
            self.shortlist,
            self._references,
            self.by_eye,
            today=self.reference,
            chosen=self._chosen,
        )

    @cached_property
    def _chosen(self) -> int | None:
        """The position of the policy that the user chose, or None."""
        problem, scoring, wanted = self.problem, self.scoring, self.request.choose
        if wanted is None:
            return None
        reference = self.recommendation.reference
        names = names_in_text(self.standing, problem.costs, reference, problem.tune_by, of_counts=False)
        in_text = {name: plain.text for name, plain in names.items()}
        return find_policy(scoring, self.request, wanted, Arg.CHOOSE, in_text, self.shortlist.of_models)

    @property
    def reference(self) -> int:
        """The position of the policy that savings are against: today's, or else the cheapest baseline."""
        return self.scoring.position(str(self.recommendation.reference))

    @cached_property
    def by_eye(self) -> list[int]:
        """The positions of the thresholds that were picked by looking at the judged cases."""
        methods = enumerate(candidate.method for candidate in self.scoring.candidates)
        return [at for at, method in methods if isinstance(method, Stated) and method.threshold in self.request.by_eye]

    @cached_property
    def least_cost_names(self) -> set[str]:
        """The names of the policies that give each case its action of least expected cost."""
        return {candidate.name for candidate in self.scoring.candidates if candidate.traits.weighs_each_case}

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """The sampling error of each policy's cost, and of the difference between any two."""
        return uncertainty_of(self.scoring)

    @cached_property
    def aucs(self) -> Aucs:
        """The AUC of each model and of each saved policy's score, with the tests between them."""
        return measure_aucs(self.scoring, self.models)

    @cached_property
    def verdicts(self) -> Verdicts:
        """The object that puts intervals on costs and savings, and tests if the described policy beats each rival."""
        return Verdicts(self.scoring, self.uncertainty, self.described, self.shortlist.policies, self._references)

    @property
    def _references(self) -> list[int]:
        """The positions of the policies that every saving is given against: the baselines, and today's policy."""
        baselines = [position for position, policy in enumerate(self.standing) if policy.is_baseline]
        return list(dict.fromkeys([*baselines, self.reference]))

    def with_intervals(self, position: int) -> PolicyResult:
        """Return the result of the policy at this position, with an interval on its cost, and with its savings.

        The savings are against each baseline and today's policy, and have intervals too.
        """
        return self.verdicts.with_intervals(position, self.standing[position])

    def seen_by(self, candidate: Candidate) -> SeenScores:
        """Return the range of each score that a policy was made on, and its knock-outs that are cutoffs on them.

        A saved policy keeps those that it recorded. For any other they come from these cases, or from a saved policy
        with the same knock-outs if those rank by a score that is not evaluated here.
        """
        if candidate.saved:
            return SeenScores.recorded_in(candidate.saved)
        seen = self._seen_scores(candidate.scores)
        if second := candidate.final.second:
            having = self.problem.having(Model(second.score.column, (second.score,)))
            seen = seen._replace(ranges=seen.ranges | seen_scores(having, [second.score]).ranges)
        for saved in (each.saved for each in self.scoring.candidates):
            if saved and saved.decider.knock_outs == self.problem.knock_outs:
                seen = seen.with_those_of(saved)
        return seen

    @cached_property
    def _seen_scores(self) -> Callable[[tuple[Score, ...]], SeenScores]:
        """A cached function from scores to their ranges in these cases, and the knock-outs that are cutoffs on them."""
        return cache(partial(seen_scores, self.scoring.problem))


def team_to_size(problem: Problem) -> Team | None:
    """Return the problem's team of staff if its size is still to be chosen.

    It is None if there is no team, or if a saved policy has fixed its size.
    """
    team = problem.constraints.team
    return team if team and not team.is_fixed else None
