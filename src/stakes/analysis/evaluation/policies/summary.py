"""What is reported of each policy beyond its cost: its rule, its tuning, and how it differs from another."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.operations.utilisation import baseline_label, capacity_use
from stakes.analysis.evaluation.policies.instructions import rule_by_amount
from stakes.analysis.evaluation.recommendation import Eligibility
from stakes.analysis.fitting.methods.thresholds import MostLikely, Tuned
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.inference.bootstrap import stability
from stakes.analysis.inference.variance import Uncertainty
from stakes.core.costs import CostTable
from stakes.core.describe import describe
from stakes.core.results import NO_SCORE, Band, PolicyResult
from stakes.core.rules import Bands


def with_standing(
    scoring: Scoring, eligibility: Eligibility, shortlist: Container[int], by_eye: Container[int]
) -> list[PolicyResult]:
    """The scored policies, with whether each keeps the floors and the capacity, and could be recommended."""
    problem, policies = scoring.problem, []
    for position, policy in enumerate(scoring.policies):
        rates = eligibility.targets.rates(position)
        missed = {target.name: rate for target, rate in rates.items() if not target.is_kept_at(rate)}
        policies.append(
            replace(
                policy,
                threshold=scoring.candidates[position].threshold,
                is_by_eye=position in by_eye,
                basis="in-sample" if position in by_eye else policy.basis,
                is_saved=scoring.candidates[position].saved is not None,
                label=baseline_label(scoring, position),
                rates={target.name: rate for target, rate in rates.items()},
                missed_floors=missed,
                meets_floors=not missed if rates else None,
                within_capacity=position not in eligibility.over_limit if problem.constraints.limits else None,
                obeys_knock_outs=position not in eligibility.disobedient if problem.knock_outs else None,
                eligible=position in eligibility.eligible,
                shortlisted=position in shortlist,
                is_set_to_keep=bool(rates)
                and position in eligibility.possible
                and eligibility.targets.is_set_to_keep(position),
            )
        )
    return policies


class PolicySummary:
    """`current` is the position of today's policy, and `aucs` is by model."""

    def __init__(
        self,
        scoring: Scoring,
        uncertainty: Uncertainty,
        models: Sequence[ScoredModel],
        aucs: Mapping[str, float],
        current: int | None,
    ) -> None:
        self._scoring, self._uncertainty, self._aucs, self._current = scoring, uncertainty, aucs, current
        self._models = {model.name: model for model in models}
        self._tunings = scoring.tunings()

    def of(self, position: int, policy: PolicyResult) -> PolicyResult:
        scoring, problem, candidate = self._scoring, self._scoring.problem, self._scoring.candidates[position]
        tuning, tuning_metrics = self._tunings.get(candidate.name, (None, None))
        at_work, constraints = problem.at_work(candidate.final), problem.constraints
        before = self._swapped_from(position)
        has_one_tuned_cut = candidate.kind == Tuned.name and len(problem.costs.actions) == 2
        by_threshold = self._models[str(candidate.model)].threshold_costs if has_one_tuned_cut else None
        return replace(
            policy,
            metrics=replace(policy.metrics, auc=self._aucs.get(candidate.model or "") if candidate.scores else None),
            description=describe(at_work, constraints, problem.costs, rule_by_amount(problem, candidate)),
            reads=at_work.reads(constraints)
            if candidate.model or at_work.knock_outs or candidate.kind == NO_SCORE
            else (),
            bands=_bands(candidate.fit.bands, problem.costs) if candidate.fit.bands else (),
            tied_thresholds=candidate.fit.ties,
            tuning=tuning,
            tuning_metrics=tuning_metrics,
            fold_thresholds=candidate.fold_thresholds,
            stability=stability(by_threshold, self._uncertainty.design_effect(position)) if by_threshold else None,
            swaps=() if before is None else scoring.swaps(before, position),
            swaps_against=None if before is None else scoring.candidates[before].name,
            capacity=capacity_use(scoring, position),
        )

    def _swapped_from(self, position: int) -> int | None:
        """Today's policy or, without one, what the same model predicts by default."""
        candidate = self._scoring.candidates[position]
        before = (
            self._scoring.of_model(candidate.model).get(MostLikely.name) if self._current is None else self._current
        )
        return None if before == position or candidate.traits.is_hindsight else before


def _bands(rule: Bands, costs: CostTable) -> tuple[Band, ...]:
    """From the lowest score to the highest."""
    edges = [None, *map(rule.score.turned, rule.cuts), None]
    turn = -1 if rule.score.lower_is_positive else 1
    return tuple(Band(costs.actions[a], *edges[i : i + 2][::turn]) for i, a in enumerate(rule.actions))[::turn]
