"""One model's scores on the problem's cases. What takes a pass is worked out once, for all methods and folds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from stakes.analysis.costing.bayes_rule import probability_bands
from stakes.analysis.fitting.calibration.bands import calibrated_bands
from stakes.analysis.fitting.calibration.calibration import Calibration
from stakes.analysis.fitting.calibration.segment_odds import SegmentOdds
from stakes.analysis.fitting.foreseeable_costs import ForeseeableCosts
from stakes.analysis.fitting.short_cuts import ScoreGrid
from stakes.analysis.fitting.threshold_costs import ThresholdCosts, tally_threshold_costs
from stakes.analysis.problem.problem import Model, Problem
from stakes.analysis.problem.splits import Parts
from stakes.core.costs import CostTable
from stakes.core.rules import Bands, LeastCost, Probabilities


class ScoredModel:
    """`thresholds` are those that the user stated, on the scale of the score's column.

    Its `problem` has just the cases that no knock-out decides. The curves of a model that `is_reported` are
    exact at each of its rules' thresholds.
    """

    def __init__(
        self, problem: Problem, model: Model, thresholds: Sequence[float] = (), *, is_reported: bool = False
    ) -> None:
        self._is_reported = is_reported
        self.problem, self.thresholds, self._model = problem.rest, thresholds, model
        self.name, self.scores, self.score = model.name, model.scores, model.scores[0]
        self.are_probabilities = problem.totals.are_probabilities(model.scores)
        self._known_costs = ForeseeableCosts(self.problem)

    @cached_property
    def bayes_bands(self) -> Bands | None:
        """Least expected cost as bands of the score, which it is under constant costs and two outcomes."""
        problem = self.problem
        if not (problem.sides and self.are_probabilities) or problem.costs.columns:
            return None
        bands, odds = probability_bands(problem.costs, problem.sides), problem.score_odds
        cuts = tuple(float(low / (low + (1 - low) * odds)) for _, low, _ in bands[1:])
        return Bands(self.score, cuts, tuple(action for action, _, _ in bands))

    @cached_property
    def fixed_cuts(self) -> list[float]:
        """The cuts of the rules that are not found by searching the thresholds."""
        stated = [self.score.turned(threshold) for threshold in self.thresholds]
        usual = [0.5] if self.are_probabilities else []
        calibrated = calibrated_bands(self.problem, self.calibration.of(self.problem.splits.tuning), self.grid)
        return [*stated, *usual, *(cut for bands in (self.bayes_bands, calibrated) if bands for cut in bands.cuts)]

    @cached_property
    def _unsplit(self) -> ThresholdCosts | None:
        return tally_threshold_costs(self.problem, self.problem.sides, self._model) if self.problem.sides else None

    @cached_property
    def threshold_costs(self) -> ThresholdCosts | None:
        """None with more than two outcomes."""
        if self._unsplit is None:
            return None
        return self._unsplit.settled(self.fixed_cuts if self._is_reported else (), with_tables=self._is_reported)

    @cached_property
    def grid(self) -> ScoreGrid | None:
        """None with more than two outcomes."""
        return ScoreGrid.of(self._unsplit.coarse) if self._unsplit else None

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration(self.problem, self._model, self._unsplit.coarse if self._unsplit else None)

    @cached_property
    def segment_odds(self) -> SegmentOdds:
        return SegmentOdds(self.problem, self.calibration)

    @cached_property
    def as_scored(self) -> Probabilities:
        """The scores taken at their word, apart from a change of prevalence."""
        return Probabilities(self.scores, self.problem.positive, odds=float(self.problem.score_odds))

    def least_cost(self, probabilities: Probabilities, rows: Parts) -> LeastCost:
        """By these probabilities, and by the costs as far as they are known when a case is decided."""
        return LeastCost(probabilities, self._known_costs.of(rows), self.problem.roles.preference)

    def cut_at(self, cut: float) -> Bands:
        return Bands(self.score, (cut,), self.problem.roles.threshold_actions)

    def on(self, problem: Problem) -> "ScoredModel":
        """The same model in a problem with the same cases, and so the same calibration."""
        other = ScoredModel(problem, self._model, self.thresholds)
        other.calibration, other.grid, other.segment_odds = self.calibration, self.grid, self.segment_odds
        return other

    def under(self, costs: CostTable, *, exact: bool) -> "ScoredModel":
        """The same model under other costs, which do not change its calibration.

        Unless `exact`, thresholds are tuned on the sums in hand, in which very many scores may share a bin.
        """
        other = self.on(self.problem.everyone.with_costs(costs))
        is_alike = costs.cost_terms == self.problem.costs.cost_terms and other.problem.sides == self.problem.sides
        if self.threshold_costs and is_alike:
            same_sums = replace(self.threshold_costs, problem=other.problem)
            if not exact or not same_sums.histogram.divisible.any():
                other.threshold_costs = same_sums
            elif same_sums.layout.is_by_weight:
                other._unsplit = same_sums
        return other
