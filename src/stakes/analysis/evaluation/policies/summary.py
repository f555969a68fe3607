"""Reports each policy beyond its cost: its rule, its tuning, and how it differs from another."""

from collections.abc import Sequence
from dataclasses import replace

from stakes.analysis.evaluation.explanation import diagnose, favoured_by
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.aucs import Aucs
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.operations.utilisation import capacity_use
from stakes.analysis.evaluation.periods import period_of
from stakes.analysis.evaluation.policies.instructions import rule_by_amount
from stakes.analysis.fitting.methods.thresholds import MostLikely, Tuned
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.inference import confusions
from stakes.analysis.inference.bootstrap import stability
from stakes.analysis.inference.rates import RateIntervals, rate_intervals
from stakes.analysis.inference.variance import Uncertainty
from stakes.core.costs import CostTable
from stakes.core.describe import describe
from stakes.core.results import NO_SCORE, Band, Findings, PolicyResult
from stakes.core.rules import Bands
from stakes.io.cases.layout import FOLDS
from stakes.io.cases.split import DateSplit


def empty_findings(evaluation: JudgedEvaluation) -> Findings:
    """Return findings that state only how the evaluation was set up, for the steps to fill in."""
    problem, scoring = evaluation.problem, evaluation.scoring
    return Findings(
        command="evaluate",
        costs=problem.costs,
        positive=None if problem.positive is None else problem.costs.outcomes[problem.positive],
        flag=problem.costs.actions[problem.sides.order[-1]] if problem.sides else None,
        basis=scoring.basis,
        policies=(),
        best=(),
        recommended=None,
        reference=None,
        ranked_by=scoring.ranked_by,
        favoured_by={},
        caveats=(),
        volume=problem.volume,
        judged_from=split.first_judged if isinstance(split := problem.cases.split, DateSplit) else None,
        prevalence=problem.shares[problem.positive or 0] if problem.shares else None,
        folds=FOLDS if scoring.basis == "cross-validated" else None,
        seed=problem.seed,
        tuned_by=problem.tune_by,
        bands=tuple(problem.bands),
        sources=tuple(problem.cases.sources),
    )


def add_policies(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add every policy's full result, the recommendation, why it wins, and the described policy's lead over each other.

    It also adds the day, week or month for which money can be stated, if there is one.
    """
    problem, scoring = evaluation.problem, evaluation.scoring
    current = None if evaluation.current is None else scoring.position(evaluation.current)
    aucs = evaluation.aucs
    summary = PolicySummary(scoring, evaluation.uncertainty, evaluation.models, aucs, current)
    policies = [
        summary.completed(position, evaluation.with_intervals(position)) for position in range(len(scoring.policies))
    ]
    described = policies[evaluation.described].name
    return replace(
        findings,
        policies=tuple(policies),
        best=evaluation.recommendation.best,
        recommended=evaluation.recommendation.recommended,
        reference=evaluation.recommendation.reference,
        favoured_by=favoured_by(policies, scoring.ranked_by),
        diagnosis=tuple(
            diagnose(problem.costs, problem.sides, policies, scoring.ranked_by, evaluation.least_cost_names)
        ),
        chosen=None if evaluation.request.choose is None and described == evaluation.recommended_name else described,
        period=period_of(problem, evaluation.request.by),
        differences=tuple(evaluation.verdicts.differences()),
        sums={
            policy.name: tuple(tuple(tuple(float(x or 0) for x in cell) for cell in row) for row in sums)
            for policy, sums in zip(policies, scoring.sums, strict=False)
        },
    )


class PolicySummary:
    """Adds to each policy's result its rule in words, tuning figures, swaps and use of capacity."""

    def __init__(
        self,
        scoring: Scoring,
        uncertainty: Uncertainty,
        models: Sequence[ScoredModel],
        aucs: Aucs,
        current: int | None,
    ) -> None:
        """Hold what is needed to describe each policy, and work out each fitted rule's cost on the rows that tuned it.

        `current` is the position of today's policy, if any.
        """
        self._scoring, self._uncertainty, self._aucs, self._current = scoring, uncertainty, aucs, current
        self._models = {model.name: model for model in models}
        self._tunings = scoring.tunings()
        self._rate_intervals = _rate_intervals(scoring, uncertainty)

    def completed(self, position: int, policy: PolicyResult) -> PolicyResult:
        """Return `policy`, the result at this position, with the details that a report adds to its cost.

        They are its AUC, the intervals of its rates, its rule in words, its thresholds and their stability, its figures
        on the tuning rows, the decisions that it changes, and its use of capacity.
        """
        scoring, problem, candidate = self._scoring, self._scoring.problem, self._scoring.candidates[position]
        tuning, tuning_metrics = self._tunings.get(candidate.name, (None, None))
        at_work, constraints = problem.for_new_cases(candidate.final), problem.constraints
        before = self._swapped_from(position)
        has_one_tuned_cut = candidate.kind == Tuned.name and len(problem.costs.actions) == 2
        by_threshold = self._models[str(candidate.model)].threshold_costs if has_one_tuned_cut else None
        metrics = replace(policy.metrics, auc=self._aucs.of_policy(candidate))
        intervals = self._rate_intervals.get(position)
        return replace(
            policy,
            metrics=replace(metrics, **intervals) if intervals else metrics,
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
        """Return the position of the policy that this one's changed decisions are counted against, or None.

        That is today's policy or, without one, what the same model predicts by default.
        """
        candidate = self._scoring.candidates[position]
        before = (
            self._scoring.positions_by_method(candidate.model).get(MostLikely.name)
            if self._current is None
            else self._current
        )
        return None if before == position or candidate.traits.is_hindsight else before


def _rate_intervals(scoring: Scoring, uncertainty: Uncertainty) -> dict[int, RateIntervals]:
    """Return the intervals of each policy's rates by its position, apart from the baselines and hindsight.

    There are none with more than two outcomes.
    """
    if scoring.problem.sides is None:
        return {}
    positions = [position for position in scoring.choices if not scoring.policies[position].is_baseline]
    tables = confusions.of_policies(uncertainty.moments, positions)
    return dict(zip(positions, map(rate_intervals, tables), strict=True))


def _bands(rule: Bands, costs: CostTable) -> tuple[Band, ...]:
    """Return a rule's bands for the results: each action with its range of the score, the lowest scores first."""
    edges = [None, *map(rule.score.turned, rule.cuts), None]
    turn = -1 if rule.score.lower_is_positive else 1
    return tuple(Band(costs.actions[a], *edges[i : i + 2][::turn]) for i, a in enumerate(rule.actions))[::turn]
