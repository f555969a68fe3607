"""The step that asks what other costs would change, and the refitting that `retune` needs for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from stakes.analysis.evaluation.judged import JudgedEvaluation, team_to_size
from stakes.analysis.evaluation.policies.retuning import retuner
from stakes.analysis.evaluation.request import Request
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.sensitivity.what_if import with_what_if
from stakes.core.costs import CostTable, two_shares
from stakes.core.results import Findings


def add_what_if(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add what other costs would change: how far each can move before the recommendation does, and the worst regret.

    The regret is over the parameters' ranges. For what the request varies, it also adds break-even points or a map of
    winners.
    """
    problem, request, scoring = evaluation.problem, evaluation.request, evaluation.scoring
    eligibility, reference = evaluation.eligibility, findings.policies[evaluation.reference]
    repricer = scoring.repricer(eligibility.names)
    if not reference.eligible:
        repricer = replace(repricer, reference=scoring.repricer([reference.name]))
    recommended = scoring.position(evaluation.recommended_name)
    # A rule that stands despite a miss was still set to keep the targets, so its rivals must be too.
    are_sought = eligibility.is_enforced or eligibility.targets.is_set_to_keep(recommended)
    within_targets = bool(problem.constraints.targets) and are_sought
    # A model whose rule missed the targets on the judged cases would do the same if it were tuned again.
    barred = {x.model for x in evaluation.standing if x.is_set_to_keep and not x.is_saved}
    barred -= {x.model for x in evaluation.standing if x.is_set_to_keep and x.eligible}
    models = [model for model in evaluation.fitted_models if model.name not in barred]
    rival = retuner(scoring, recommended, models, evaluation.shortlist.policies, within_targets)
    pricer = RefittingPricer(problem, request, evaluation.models) if request.retune else None
    return with_what_if(findings, repricer, request.vary, pricer, rival)


@dataclass(frozen=True)
class RefittingPricer:
    """Prices the policies by fitting and judging them all again, under other costs or at another prevalence."""

    problem: Problem
    request: Request
    models: Sequence[ScoredModel]
    tunes_thresholds: bool = True  # Only then must the scores' bins be split again for other costs.

    def totals(self, costs: CostTable, prevalence: Fraction | None) -> dict[str, Fraction]:
        """Refit every rule for these costs and this prevalence, and return each eligible policy's cost by its name.

        The cost is the total, or the projection if there is a volume. A `prevalence` of None keeps the problem's own.
        """
        return self.judged(costs, prevalence).eligible_costs()

    def judged(self, costs: CostTable, prevalence: Fraction | None) -> JudgedEvaluation:
        """Return every rule fitted and judged again, without intervals, for these costs and this prevalence."""
        problem, models = self.problem.with_costs(costs), []
        if prevalence is not None:
            problem = replace(problem, shares=two_shares(prevalence, problem.positive))
        elif not team_to_size(problem):
            models = [model.under(costs, exact=self.tunes_thresholds) for model in self.models]
        return JudgedEvaluation(problem, self.request, models, is_reported=False)

    def ready_for(self, tables: Sequence[CostTable]) -> "RefittingPricer":
        """Return a pricer whose models have read the rows once for all these cost tables, to make refitting quick.

        It is this pricer, unchanged, while a team is to be sized: other costs may call for another size.
        """
        if team_to_size(self.problem) or not self.tunes_thresholds:
            return self
        return replace(self, models=[model.ready_for(tables) for model in self.models])
