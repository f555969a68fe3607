"""From a problem to findings: fit the rules, judge them, recommend one, and say how sure that is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from stakes.analysis.checks.unobserved import dropped_decisions, never_missed, require_observed
from stakes.analysis.costing import pricing
from stakes.analysis.costing.ranking import Recommendation, recommend
from stakes.analysis.costing.repricing import PREVALENCE
from stakes.analysis.evaluation.caveats import (
    capacity_caveats,
    no_signal,
    picked_by_eye,
    problem_caveats,
    ranking_fell,
    too_good,
    unused_actions,
)
from stakes.analysis.evaluation.contenders import (
    all_candidates,
    find_policy,
    saved_candidates,
    without_repeated_baseline,
)
from stakes.analysis.evaluation.explanation import diagnose, favoured_by
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.judging.verdicts import Verdicts, sampling_caveats, uncertainty_of
from stakes.analysis.evaluation.models.summary import describe_model, rank_models
from stakes.analysis.evaluation.operations.capacity_table import capacity_table
from stakes.analysis.evaluation.operations.knock_outs import knock_out_caveats, knock_out_results
from stakes.analysis.evaluation.operations.periods import period_of
from stakes.analysis.evaluation.operations.realtime import in_batches, realtime_findings
from stakes.analysis.evaluation.operations.staffing import staffing, with_team
from stakes.analysis.evaluation.operations.unobserved import unobserved_result
from stakes.analysis.evaluation.operations.utilisation import capacity_curve
from stakes.analysis.evaluation.policies.constraint_report import ConstraintReport
from stakes.analysis.evaluation.policies.drift import promises_kept
from stakes.analysis.evaluation.policies.instructions import instructions_for, rule_by_amount
from stakes.analysis.evaluation.policies.promises import policy_spec
from stakes.analysis.evaluation.policies.retuning import retuner
from stakes.analysis.evaluation.policies.segments import Breakdown, breakdowns, segment_caveats, segments
from stakes.analysis.evaluation.policies.summary import PolicySummary, with_standing
from stakes.analysis.evaluation.preparation import require_groups
from stakes.analysis.evaluation.recommendation import Eligibility, Shortlist, eligibility, shortlist
from stakes.analysis.evaluation.request import Request
from stakes.analysis.fitting.methods.thresholds import Stated
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.inference.auc import Auc
from stakes.analysis.inference.variance import Uncertainty
from stakes.analysis.problem.problem import Problem
from stakes.analysis.sensitivity.regret import robustness
from stakes.analysis.sensitivity.what_if import with_what_if
from stakes.core import tolerances
from stakes.core.arguments import Arg
from stakes.core.constraints import Team
from stakes.core.costs import CostTable, two_shares
from stakes.core.errors import StakesError
from stakes.core.policy import PolicySpec
from stakes.core.results import AucTest, Caveat, Difference, Findings, KnockOutResult, PolicyResult
from stakes.core.results.names import names_in_text
from stakes.io.cases.layout import FOLDS
from stakes.io.cases.split import DateSplit


class Evaluation:
    """Making one fits the rules. Each later step is worked out when it is first needed."""

    def __init__(
        self, problem: Problem, request: Request, models: Sequence[ScoredModel] = (), *, is_reported: bool = True
    ) -> None:
        """`models` are those of this very problem, if they are in hand. Unless `is_reported`, it gives only costs."""
        if PREVALENCE in request.vary and problem.constraints.limits and not request.retune:
            raise StakesError(
                f"A prevalence changes who fits within {Arg.CAPACITY}, so {Arg.VARY.given('prevalence')} needs "
                f"{Arg.RETUNE}."
            )
        if is_reported:
            require_groups(problem, request.by)
        if team := _team_to_size(problem):
            saved = saved_candidates(problem, request)
            names = [*(model.name for model in problem.models), *(str(each.model) for each in saved)]
            problem = with_team(problem, team, saved, pricing.fixed_costs(problem.costs, names)[0])
        self.problem, self.request = problem, request
        self.models = models or [
            ScoredModel(problem, x, request.thresholds, is_reported=is_reported) for x in problem.models
        ]
        candidates = all_candidates(problem, self.models, request)
        model_names = list(dict.fromkeys(candidate.model for candidate in candidates if candidate.model))
        fixed_costs, self._fixed_cost_caveats = pricing.fixed_costs(problem.costs, model_names)
        scoring = Scoring(problem, candidates, fixed_costs, problem.volume, is_reported=is_reported)
        self.scoring = without_repeated_baseline(scoring)
        self._current = None
        if request.current is not None:
            today = find_policy(self.scoring, request, request.current, Arg.CURRENT)
            self._current = self.scoring.candidates[today].name

    def findings(self) -> Findings:
        unobserved = self._require_observed()  # First, since it may refuse the cases.
        findings = self._comparison()
        findings, model_caveats = self._with_models(findings)
        findings, segment_notes = self._with_segments(findings)
        report = ConstraintReport(self.scoring, self._eligibility, self._shortlist, self.models, self._described)
        constraints = report.results()
        drift, drift_caveats = promises_kept(self.scoring, self._breakdowns)
        knock_outs, unscored = self._knock_out_results()
        problem, policies = self.problem, self._policies
        # Those that could overturn the result come first.
        caveats = (
            *too_good(problem, policies),
            *unobserved,
            *([picked_by_eye(policies[self._described])] if self._described in self._by_eye else []),
            *drift_caveats,
            *self._ranking_caveats(),
            *self._eligibility.caveats,
            *knock_out_caveats(problem),
            *unscored,
            *dropped_decisions(problem, policies),
            *never_missed(problem, policies),
            *problem_caveats(problem, self.request.in_sample),
            *report.caveats(),
            *model_caveats,
            *sampling_caveats(self.scoring, self._uncertainty, self._described, self._reference),
            *unused_actions(problem, [policy for policy in policies if policy.name in self._weighing]),
            *capacity_caveats(problem, policies, self.request.splits_batches),
            *segment_notes,
            *self._fixed_cost_caveats,
        )
        findings = replace(
            findings,
            caveats=caveats,
            constraints=constraints,
            floors=report.floors(constraints),
            capacity_curve=capacity_curve(self.scoring),
            knock_outs=tuple(knock_outs),
            staffing=staffing(self.scoring, self._described, policies[self._described]),
            unobserved=unobserved_result(problem),
            drift=tuple(row for row in drift if not row.pooled),
            pooled_drift=tuple(row for row in drift if row.pooled),
        )
        return self._with_what_if(self._with_limits(findings))

    def specs(self, actual: str) -> dict[str, PolicySpec]:
        """Every policy that can decide new cases. `actual` is the outcome's column."""
        return {name: self.spec(name, actual) for name in self.deployable}

    @property
    def deployable(self) -> list[str]:
        return [x.name for x in self.scoring.candidates if not (x.final.rule.is_already_made or x.traits.is_hindsight)]

    def spec(self, name: str, actual: str) -> PolicySpec:
        """Just one, without the work that the rest of the findings take."""
        position, probabilities = self.scoring.position(name), {x.name for x in self.models if x.are_probabilities}
        policy = self._with_intervals(position)
        auc = self._ranking[0].get(policy.model or "") if self.scoring.candidates[position].scores else None
        return policy_spec(self.scoring, policy, auc.value if auc else None, actual, probabilities)

    def require_workable_ranges(self) -> None:
        """As `findings` would. A cost may divide by zero at the end of a range, or too many may be tangled."""
        names = self._eligibility.names
        robustness(self.scoring.repricer(names), names, self.recommended_name, None, None)

    def eligible_costs(self) -> dict[str, Fraction]:
        """By policy, the figure that ranks them."""
        eligible = (policy for policy in self.scoring.policies if policy.name in self._eligibility.names)
        return {policy.name: getattr(policy, self.scoring.ranked_by) for policy in eligible}

    @cached_property
    def _eligibility(self) -> Eligibility:
        return eligibility(self.scoring)

    @cached_property
    def _shortlist(self) -> Shortlist:
        return shortlist(self.scoring, self._uncertainty, self._eligibility, self._current, self._by_eye)

    @cached_property
    def _standing(self) -> list[PolicyResult]:
        return with_standing(self.scoring, self._eligibility, self._shortlist.policies, self._by_eye)

    @cached_property
    def _recommendation(self) -> Recommendation:
        ranked_by, is_enforced = self.scoring.ranked_by, self._eligibility.is_enforced
        return recommend(self._standing, ranked_by, self._current, tolerances.POLICY_TOTALS, keeps_targets=is_enforced)

    @property
    def recommended_name(self) -> str:
        return str(self._recommendation.recommended)

    @cached_property
    def _described(self) -> int:
        """The position of the policy that the user chose, or else of the recommended one."""
        problem, scoring, wanted = self.problem, self.scoring, self.request.choose
        if wanted is None:
            return scoring.position(self.recommended_name)
        reference = self._recommendation.reference
        in_text = names_in_text(self._standing, problem.costs, reference, problem.tune_by, of_counts=False)
        return find_policy(scoring, self.request, wanted, Arg.CHOOSE, in_text, self._shortlist.of_models)

    @cached_property
    def _by_eye(self) -> list[int]:
        """The positions of the thresholds that were picked by looking at the judged cases."""
        methods = enumerate(candidate.method for candidate in self.scoring.candidates)
        return [at for at, method in methods if isinstance(method, Stated) and method.threshold in self.request.by_eye]

    @property
    def _reference(self) -> int:
        return self.scoring.position(str(self._recommendation.reference))

    @cached_property
    def _weighing(self) -> set[str]:
        return {candidate.name for candidate in self.scoring.candidates if candidate.traits.weighs_each_case}

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        return uncertainty_of(self.scoring)

    @cached_property
    def _ranking(self) -> tuple[dict[str, Auc], list[AucTest]]:
        return rank_models(self.scoring, self.models)

    @cached_property
    def _breakdowns(self) -> list[Breakdown]:
        return breakdowns(self.scoring, self.request.by)

    @cached_property
    def _verdicts(self) -> Verdicts:
        baselines = [position for position, policy in enumerate(self._standing) if policy.is_baseline]
        references = list(dict.fromkeys([*baselines, self._reference]))
        return Verdicts(self.scoring, self._uncertainty, self._described, self._shortlist.policies, references)

    @cached_property
    def _policies(self) -> list[PolicyResult]:
        """With all that is reported of them."""
        current = None if self._current is None else self.scoring.position(self._current)
        aucs = {name: auc.value for name, auc in self._ranking[0].items()}
        summary = PolicySummary(self.scoring, self._uncertainty, self.models, aucs, current)
        return [summary.of(position, self._with_intervals(position)) for position in range(len(self._standing))]

    def _with_intervals(self, position: int) -> PolicyResult:
        return self._verdicts.with_intervals(position, self._standing[position])

    def recommended(self) -> tuple[PolicyResult, list[Difference]]:
        """Just that policy's cost, savings and leads, without the passes that the rest of the findings take."""
        return self._with_intervals(self._described), list(self._verdicts.differences())

    def _require_observed(self) -> list[Caveat]:
        """Of each policy that was at work when the cases arose."""
        candidates = self.scoring.candidates
        return [
            caveat
            for position, each in enumerate(candidates)
            if each.final.rule.is_already_made or each.saved or each.name == self._current
            for caveat in require_observed(self.scoring.moments, candidates, position)
        ]

    def _ranking_caveats(self) -> Iterator[Caveat]:
        aucs, candidates = self._ranking[0], self.scoring.candidates
        for candidate in candidates:
            yield from ranking_fell(candidate, aucs.get(candidate.model or ""), float(self.scoring.cases))
        yield from no_signal(chosen := candidates[self._described], aucs.get(chosen.model or ""))

    def _comparison(self) -> Findings:
        problem, scoring, policies, choice = self.problem, self.scoring, self._policies, self._recommendation
        return Findings(
            command="evaluate",
            costs=problem.costs,
            positive=None if problem.positive is None else problem.costs.outcomes[problem.positive],
            flag=problem.costs.actions[problem.sides.order[-1]] if problem.sides else None,
            basis=scoring.basis,
            policies=tuple(policies),
            best=choice.best,
            recommended=choice.recommended,
            reference=choice.reference,
            ranked_by=scoring.ranked_by,
            favoured_by=favoured_by(policies, scoring.ranked_by),
            caveats=(),
            diagnosis=tuple(diagnose(problem.costs, problem.sides, policies, scoring.ranked_by, self._weighing)),
            chosen=None if self.request.choose is None else policies[self._described].name,
            volume=problem.volume,
            judged_from=split.first_judged if isinstance(split := problem.cases.split, DateSplit) else None,
            period=period_of(problem, self.request.by),
            prevalence=problem.shares[problem.positive or 0] if problem.shares else None,
            folds=FOLDS if scoring.basis == "cross-validated" else None,
            seed=problem.seed,
            tuned_by=problem.tune_by,
            differences=tuple(self._verdicts.differences()),
            instructions=instructions_for(problem, scoring.candidates[self._described], policies[self._described]),
            rule_without_score=self._rule_without_score(),
            sources=tuple(problem.cases.sources),
            sums={
                policy.name: tuple(tuple(tuple(float(x or 0) for x in cell) for cell in row) for row in sums)
                for policy, sums in zip(policies, scoring.sums, strict=False)
            },
        )

    def _rule_without_score(self) -> str | None:
        rules = (
            rule_by_amount(self.problem, candidate, policy.capacity)
            for candidate, policy in zip(self.scoring.candidates, self._policies, strict=True)
            if not candidate.saved
        )
        return next(filter(None, rules), None)

    def _with_models(self, findings: Findings) -> tuple[Findings, list[Caveat]]:
        aucs, tests = self._ranking
        described = [describe_model(self.scoring, self._uncertainty, x, aucs.get(x.name)) for x in self.models]
        findings = replace(findings, models=tuple(model for model, _ in described), auc_tests=tuple(tests))
        return findings, [caveat for _, caveats in described for caveat in caveats]

    def _with_segments(self, findings: Findings) -> tuple[Findings, list[Caveat]]:
        by_column = [segments(self.scoring, each, self._reference) for each in self._breakdowns]
        groups, reference = [each for listed in by_column for each in listed], self._policies[self._reference]
        findings = replace(
            findings,
            by=next(iter(self.request.by), None),
            segments=tuple(each for each in groups if not each.pooled),
            pooled_segments=tuple(each for each in groups if each.pooled),
        )
        caveats = [
            replace(caveat, message=f"By {column}: {caveat.message}") if len(by_column) > 1 else caveat
            for column, listed in zip(self.request.by, by_column, strict=True)
            for caveat in segment_caveats(listed, self._described, reference.label or reference.name)
        ]
        return findings, caveats

    def _knock_out_results(self) -> tuple[list[KnockOutResult], list[Caveat]]:
        """Under the described policy or, if that does not have them, the best that does."""
        scoring, knock_outs = self.scoring, self.problem.knock_outs
        if not knock_outs:
            return [], []

        def preference(position: int) -> tuple[bool, bool, Fraction]:
            cost = getattr(scoring.policies[position], scoring.ranked_by)
            return position != self._described, position not in self._shortlist.policies, cost

        having = (
            position for position in scoring.choices if scoring.candidates[position].final.knock_outs == knock_outs
        )
        return knock_out_results(scoring, min(having, key=preference))

    def _with_limits(self, findings: Findings) -> Findings:
        scoring, chosen = self.scoring, self._described
        if not self.problem.constraints.on_arrival:
            # A rule that the user took in place of the model's own stays that rule at every size.
            models = self.models if self._eligibility.is_enforced and chosen in self._shortlist.policies else ()
            return replace(findings, capacity_table=capacity_table(scoring, chosen, self._shortlist.policies, models))
        if scoring.candidates[chosen].final.limits(self.problem.constraints):
            return findings
        batched = in_batches(scoring, chosen, self.models)
        return replace(
            findings,
            realtime=realtime_findings(scoring, chosen, batched),
            capacity_table=capacity_table(batched, 0, [0]) if batched else (),
        )

    def _with_what_if(self, findings: Findings) -> Findings:
        scoring, eligible, reference = self.scoring, self._eligibility.names, self._policies[self._reference]
        repricer = scoring.repricer(eligible)
        if not reference.eligible:
            repricer = replace(repricer, reference=scoring.repricer([reference.name]))
        recommended = scoring.position(self.recommended_name)
        # A rule that stands despite a miss was still set to keep the targets, so its rivals must be too.
        are_sought = self._eligibility.is_enforced or self._eligibility.targets.is_set_to_keep(recommended)
        within_targets = bool(self.problem.constraints.targets) and are_sought
        # A model whose rule missed the targets on the judged cases would do the same if it were tuned again.
        barred = {x.model for x in self._standing if x.is_set_to_keep and not x.is_saved}
        barred -= {x.model for x in self._standing if x.is_set_to_keep and x.eligible}
        models = [model for model in self.models if model.name not in barred]
        rival = retuner(scoring, recommended, models, self._shortlist.policies, within_targets)
        retuned = _Retuned(self.problem, self.request, self.models) if self.request.retune else None
        return with_what_if(findings, repricer, self.request.vary, retuned, rival)


def _team_to_size(problem: Problem) -> Team | None:
    """The team whose size is still to be chosen. That of a saved policy stays as it is."""
    team = problem.constraints.team
    return team if team and not team.is_fixed else None


@dataclass(frozen=True)
class _Retuned:
    """The evaluation done again under other costs, or at another prevalence."""

    problem: Problem
    request: Request
    models: Sequence[ScoredModel]

    def totals(self, costs: CostTable, prevalence: Fraction | None) -> dict[str, Fraction]:
        problem, models = self.problem.with_costs(costs), []
        if prevalence is not None:
            problem = replace(problem, shares=two_shares(prevalence, problem.positive))
        elif not _team_to_size(problem):
            models = [model.under(costs, exact=True) for model in self.models]
        return Evaluation(problem, self.request, models, is_reported=False).eligible_costs()

    def ready_for(self, tables: Sequence[CostTable]) -> "_Retuned":
        """Other costs may call for a team of another size, which changes the sums."""
        return self if _team_to_size(self.problem) else replace(self, models=[x.ready_for(tables) for x in self.models])
