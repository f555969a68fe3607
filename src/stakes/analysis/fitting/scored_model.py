"""This module holds one model's scores on the problem's cases, and all that the methods derive from them."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from stakes.analysis.constraints.bundles import Bundles, bundled_columns, tally_bundles
from stakes.analysis.constraints.prices import Prices
from stakes.analysis.costing.bayes_rule import probability_bands
from stakes.analysis.fitting.calibration.bands import calibrated_bands
from stakes.analysis.fitting.calibration.calibration import Calibration
from stakes.analysis.fitting.calibration.joint import JointCalibration
from stakes.analysis.fitting.calibration.segment_odds import SegmentOdds
from stakes.analysis.fitting.foreseeable_costs import ForeseeableCosts
from stakes.analysis.fitting.rounding import ScoreGrid
from stakes.analysis.fitting.threshold_cache import ThresholdCache
from stakes.analysis.fitting.threshold_costs import ThresholdCosts, tally_threshold_costs
from stakes.analysis.fitting.threshold_counts import is_all_cutoffs
from stakes.analysis.problem.problem import Model, Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import Histogram
from stakes.backends.table import Array
from stakes.core.constraints import Constraints
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError
from stakes.core.rules import Bands, LeastCost, Probabilities, Score

_SHARE_OF_A_CROWD, _CASES_OF_A_CROWD = 0.03, 50


class ScoredModel:
    """This is one model on a problem's cases. What takes a pass is worked out once, for all methods and folds.

    `thresholds` are those that the user stated, on the scale of the score's column. Its `problem` has just the cases
    that no knock-out decides. The curves of a model that `is_reported` are exact at each of its rules' thresholds.
    """

    def __init__(
        self, problem: Problem, model: Model, thresholds: Sequence[float] = (), *, is_reported: bool = False
    ) -> None:
        """Set up the model on the cases that no knock-out decides. Nothing is fitted until it is needed."""
        self._is_reported = is_reported
        self.problem, self.thresholds, self._model = problem.rest, thresholds, model
        self.name, self.scores, self.score = model.name, model.scores, model.scores[0]
        self.are_probabilities = problem.totals.are_probabilities(model.scores)
        self._known_costs = ForeseeableCosts(self.problem)
        self._settled: dict[bytes, ThresholdCosts] = {}  # by the coefficients of the costs that it is `ready_for`
        self._bundles: dict[tuple[object, ...], Bundles] = {}
        # The first prices that each method found, by its name. They tell later fits how the rows differ from bundles.
        self.first_prices: dict[str, Prices] = {}
        self._joints: dict[Score, JointCalibration] = {}  # by the second score
        self.is_trial = False  # whether its rules are only tried, to see what other costs would change

    @cached_property
    def bayes_bands(self) -> Bands | None:
        """The rule of least expected cost as thresholds on the uncalibrated score.

        It is None unless the scores are probabilities, the costs are constant and there are two outcomes.
        """
        problem = self.problem
        if not (problem.sides and self.are_probabilities) or problem.costs.columns:
            return None
        bands, odds = probability_bands(problem.costs, problem.sides), problem.score_odds
        cuts = tuple(float(low / (low + (1 - low) * odds)) for _, low, _ in bands[1:])
        return Bands(self.score, cuts, tuple(action for action, _, _ in bands))

    @cached_property
    def fixed_cuts(self) -> list[float]:
        """The cuts of the rules that are not found by searching: the stated ones, 0.5, and those of least expected
        cost.
        """
        stated = [self.score.turned(threshold) for threshold in self.thresholds]
        usual = [0.5] if self.are_probabilities else []
        calibrated = calibrated_bands(self.problem, self.calibration.of(self.problem.splits.tuning), self.grid)
        if self.problem.bands_of(self.scores):  # Every band has a row in the table of cutoffs.
            return []
        return [*stated, *usual, *(cut for bands in (self.bayes_bands, calibrated) if bands for cut in bands.cuts)]

    @cached_property
    def _unsplit(self) -> ThresholdCosts | None:
        """The cost of each threshold, from the score's histogram before any bin is split to make the optimum exact.

        It is None with more than two outcomes.
        """
        return tally_threshold_costs(self.problem, self.problem.sides, self._model) if self.problem.sides else None

    @cached_property
    def threshold_costs(self) -> ThresholdCosts | None:
        """The cost of every threshold, exact wherever a tuned rule could cut. None with more than two outcomes."""
        if self._unsplit is None:
            return None
        return self._unsplit.settled(self.fixed_cuts if self._is_reported else (), with_tables=self._is_reported)

    def forget_searches(self) -> None:
        """Free the cached sums and searches of each fold, which take more memory than the histogram does.

        Call it once the model's rules are fitted. Whatever is needed later is worked out again.
        """
        for name in ("_unsplit", "threshold_costs"):
            if known := vars(self).get(name):
                known.cache.clear()

    @cached_property
    def score_bins(self) -> Histogram | None:
        """The histogram of the score as first tallied, before any bin was split. None with more than two outcomes."""
        return self._unsplit.coarse if self._unsplit else None

    @cached_property
    def crowded_scores(self) -> Array:
        """The turned scores that each have a good part of the cases to themselves, as a grade or a band does."""
        if (bins := self.score_bins) is None:
            return np.zeros(0)
        weights = bins.sums[0].reshape(-1, len(bins.lows)).sum(axis=0)
        shares = weights / weights.sum()
        is_crowded = (shares >= _SHARE_OF_A_CROWD) & (shares * self.problem.totals.cases.sum() >= _CASES_OF_A_CROWD)
        return np.asarray(bins.lows[is_crowded & (bins.lows == bins.highs)])

    @property
    def has_cutoffs(self) -> bool:
        """Whether a rule can be one cutoff of its score, which takes two actions and two outcomes."""
        return self.problem.sides is not None and len(self.problem.costs.actions) == 2

    @property
    def is_all_cutoffs(self) -> bool:
        """Whether the cheapest rule within the constraints is sure to be a cutoff."""
        return is_all_cutoffs(self.problem)

    def bundles(self, rule: LeastCost) -> Bundles:
        """Return the tuning rows added up into bundles of like cases, for finding shadow prices. They are cached.

        The cases of a bundle are alike in every column that this rule or a constraint reads.
        """
        wanted = set(bundled_columns(self.problem, rule))
        for (readings, *columns), bundles in self._bundles.items():
            if readings == rule.readings and wanted <= set(columns):
                return bundles
        bundles = tally_bundles(self.problem, rule)
        self._bundles[rule.readings, *wanted] = bundles
        return bundles

    @cached_property
    def grid(self) -> ScoreGrid | None:
        """The precision with which the scores are written, for rounding thresholds.

        None with more than two outcomes.
        """
        return ScoreGrid.of(self._unsplit.coarse) if self._unsplit else None

    @cached_property
    def calibration(self) -> Calibration:
        """The model's calibration, which can be fitted to any set of rows."""
        return Calibration(self.problem, self._model, self._unsplit.coarse if self._unsplit else None)

    @cached_property
    def segment_odds(self) -> SegmentOdds:
        """The model's calibration with a factor on the odds for each segment, which can be fitted to any
        set of rows.
        """
        return SegmentOdds(self.problem, self.calibration)

    @property
    def second(self) -> Score | None:
        """The score that is calibrated together with the model's own, or None."""
        return self._model.second

    def combined(self, model: Model, others: Sequence["ScoredModel"] = ()) -> "ScoredModel":
        """Return `model`, which has this one's score and a second, sharing this one's sums and calibration.

        The second score's own calibration comes from among the `others`, if it is there.
        """
        assert model.second
        if partner := next((x for x in others if x.scores == (model.second,)), None):
            joint = JointCalibration(self.problem, self.calibration, partner.calibration, None)
            self._joints.setdefault(model.second, joint)
        both = self.on(self.problem.everyone)
        both._model, both.name, both._unsplit, both._bundles, both.first_prices = model, model.name, None, {}, {}
        return both

    @property
    def joint(self) -> JointCalibration:
        """The calibration of the model's score together with its second, on the cases that have both."""
        assert self.second
        if self.second not in self._joints:
            alone, column = Model(self.second.column, (self.second,)), self.second.column
            having = ScoredModel(self.problem.having(alone), alone)
            has_both = having.problem.where if self.problem.cases_lacking(column) else None
            self._joints[self.second] = JointCalibration(self.problem, self.calibration, having.calibration, has_both)
        return self._joints[self.second]

    @cached_property
    def as_scored(self) -> Probabilities:
        """The scores read as probabilities without calibration, apart from a change of prevalence."""
        return Probabilities(self.scores, self.problem.positive, odds=float(self.problem.score_odds))

    def least_cost(self, probabilities: Probabilities, rows: Parts) -> LeastCost:
        """Return the rule of least expected cost by these probabilities.

        Costs that are known only after the outcome count at their means in these rows.
        """
        return LeastCost(probabilities, self._known_costs.of(rows), self.problem.roles.preference)

    def cut_at(self, cut: float) -> Bands:
        """Return the rule with a single threshold at `cut`, on the score turned so that higher means positive."""
        return self.at_edges(Bands(self.score, (cut,), self.problem.roles.threshold_actions))

    def at_edges(self, rule: Bands) -> Bands:
        """Return the rule with each cut moved to the edge of a band, if the score's labels name ranges.

        Every band is decided as before, and so is every raw score in it.
        """
        bands = self.problem.bands_of(self.scores)
        if bands is None or not self.problem.are_ranges(bands.column):
            return rule
        edges = np.sort([self.score.turned(value) for value in bands.values])
        actions = np.array(rule.actions)[np.searchsorted(rule.cuts, edges, side="right")]
        starts = np.flatnonzero(np.diff(actions)) + 1
        return Bands(self.score, tuple(edges[starts].tolist()), tuple(actions[np.append(0, starts)].tolist()))

    def on(self, problem: Problem) -> "ScoredModel":
        """Return this model for another problem with the same cases, sharing its calibration and other cached work."""
        other = ScoredModel(problem, self._model, self.thresholds)
        other.calibration, other.grid, other.segment_odds = self.calibration, self.grid, self.segment_odds
        other.score_bins, other._joints = self.score_bins, self._joints
        if self.second:
            other._unsplit = None  # Its rule is never a cutoff.
        other._bundles, other.first_prices, other.is_trial = self._bundles, dict(self.first_prices), self.is_trial
        return other

    def for_trials(self) -> "ScoredModel":
        """Return a copy for trying other costs quickly, whose rules need keep the constraints only nearly."""
        trial = copy(self)
        trial.is_trial = True
        return trial

    def within(self, constraints: Constraints) -> "ScoredModel":
        """Return the same model under other constraints.

        Its sums are reused, unless the limits in a batch have changed.
        """
        other = self.on(self.problem.everyone.with_constraints(constraints))
        if constraints.in_batch.limits == self.problem.constraints.in_batch.limits:
            other._unsplit = self._unsplit and replace(self._unsplit, problem=other.problem)
        else:
            other.first_prices.clear()
        return other

    def under(self, costs: CostTable, *, exact: bool) -> "ScoredModel":
        """Return the same model under other costs, which do not change its calibration.

        Unless `exact`, thresholds are tuned on the sums in hand, in which very many scores may share a bin.
        """
        other = self.on(self.problem.everyone.with_costs(costs))
        if self.threshold_costs and self._has_sums_for(other.problem, exact=exact):
            other._unsplit = self.threshold_costs.under(other.problem)
            if not exact:
                other.threshold_costs = other._unsplit
            elif settled := self._settled.get(other.problem.coefficients.tobytes()):
                other.threshold_costs = settled
        return other

    def ready_for(self, tables: Sequence[CostTable]) -> "ScoredModel":
        """Return the same model, prepared so that repricing it with `under` is quick for each of these cost tables.

        The passes over the cases that make their thresholds exact are done together, where memory allows.
        """
        problems = []
        for costs in tables:
            with suppress(StakesError):  # `under` will say why.
                if self._has_sums_for(problem := self.problem.everyone.with_costs(costs).rest, exact=True):
                    problems.append(problem)
        if not (problems and self.threshold_costs):
            return self
        is_by_weight = self.threshold_costs.layout.is_by_weight
        if not ThresholdCache.can_hold_several_costs(self.problem.table.rows, sums_only_weights=is_by_weight):
            return self
        ready = copy(self)
        ready._settled = {x.problem.coefficients.tobytes(): x for x in self.threshold_costs.settled_under(problems)}
        return ready

    def _has_sums_for(self, other: Problem, *, exact: bool) -> bool:
        """Return whether this model's histogram can price thresholds under the other problem's costs.

        It cannot do so `exact`ly if a cost term is negative and a bin holds several scores: sums of terms that cancel
        give no bound on what a cut inside a bin could save.
        """
        own = self.problem
        if other.costs.cost_terms != own.costs.cost_terms or other.sides != own.sides or not self.threshold_costs:
            return False
        return not (exact and own.totals.has_negative_terms and self.threshold_costs.histogram.divisible.any())
