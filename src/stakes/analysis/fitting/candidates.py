"""The policies that an evaluation sets side by side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from stakes.analysis.costing.bayes_rule import probability_bands
from stakes.analysis.fitting.calibration import calibrated
from stakes.analysis.fitting.foreseeable_costs import average_costs, foreseeable_costs
from stakes.analysis.fitting.rationed_bands import flagged_fallback, rationed_bands
from stakes.analysis.fitting.threshold_costs import ThresholdCosts, Tuned, threshold_costs
from stakes.analysis.problem.problem import Model, Problem
from stakes.analysis.problem.splits import Splits
from stakes.core import terms
from stakes.core.capacity import Decider
from stakes.core.costs import CostTable
from stakes.core.numbers import plain
from stakes.core.policy import PolicySpec
from stakes.core.rules import Always, Bands, Isotonic, LeastCost, Likeliest, Probabilities, Rule, Score
from stakes.core.terms import Term


@dataclass(frozen=True)
class Candidate:
    """`deciders` has one for each fit, or just one if nothing is fitted. `bands` shows the rule as scores.

    `tuned` is the final rule on its tuning rows, where the search has already worked that out.
    """

    name: str
    model: str | None
    kind: str
    deciders: Sequence[Decider]
    scores: tuple[Score, ...] = ()
    fitted: bool = False
    bands: Bands | None = None
    tuned: Tuned | None = None
    ties: tuple[float | None, ...] = ()
    saved: PolicySpec | None = None

    @property
    def final(self) -> Decider:
        return self.deciders[-1]

    @property
    def fold_thresholds(self) -> tuple[float | None, ...]:
        """Of the rules that cross-validation judges, where each is at most one threshold."""
        rules = [decider.rule for decider in self.deciders[:-1]]
        thresholds = [rule.threshold for rule in rules if isinstance(rule, Bands) and len(rule.cuts) < 2]
        return tuple(thresholds) if len(thresholds) == len(rules) else ()

    def when_judged(self, splits: Splits) -> list[Decider]:
        """The decider of each part of the rows, or just one for all."""
        return [self.deciders[fit] for fit in splits.judge] if len(self.deciders) > 1 else [self.final]


@dataclass(frozen=True)
class _Certainty(Probabilities):
    outcome: Term = field(kw_only=True)
    outcomes: int = field(kw_only=True)

    @cached_property
    def by_outcome(self) -> list[Term]:
        return [terms.where(self.outcome.equals(outcome), 1.0, 0.0) for outcome in range(self.outcomes)]


def unranked(problem: Problem, rule: Rule) -> Decider:
    """A rule without expected costs. Past capacity it falls back on its own other action, or the cheapest there is."""
    if problem.capacity is None:
        return Decider(rule)
    free, parts = problem.capacity.unlimited(len(problem.costs.actions)), problem.splits.tuning
    totals = np.einsum(
        "ayj,yj,y->a",
        problem.coefficients,
        problem.totals.sums[parts, :].sum(axis=0),
        problem.population.factors(parts),
    )
    own = [action for action in free if action in rule.actions]
    return Decider(rule, fallback=min(own or free, key=totals.__getitem__))


def references(problem: Problem) -> list[Candidate]:
    """The baselines, and the bound that hindsight would reach."""
    costs = problem.costs
    certain = _Certainty((), problem.positive, outcome=problem.per_case.outcome, outcomes=len(costs.outcomes))
    perfect = LeastCost(certain, costs, problem.roles.preference)
    return [
        *(
            Candidate(f"always {name}", None, "always", [unranked(problem, Always(action))])
            for action, name in enumerate(costs.actions)
        ),
        Candidate("perfect", None, "perfect", [Decider(perfect, perfect)]),
    ]


class ModelRules:
    """Every rule for one model."""

    def __init__(self, problem: Problem, model: Model, thresholds: Sequence[float] = ()) -> None:
        self.problem, self.model, self.thresholds = problem, model, thresholds
        self.score, self.probabilities = model.scores[0], problem.totals.are_probabilities(model.scores)

    @cached_property
    def formula(self) -> Bands | None:
        """Least expected cost as bands of the score, which it is under constant costs and two outcomes."""
        problem = self.problem
        if not (problem.sides and self.probabilities) or problem.costs.columns:
            return None
        bands, odds = probability_bands(problem.costs, problem.sides), problem.score_odds
        cuts = tuple(float(low / (low + (1 - low) * odds)) for _, low, _ in bands[1:])
        return Bands(self.score, cuts, tuple(action for action, _, _ in bands))

    @cached_property
    def fixed_cuts(self) -> list[float]:
        cuts = [self.score.turned(threshold) for threshold in self.thresholds]
        return [*cuts, *([0.5] if self.probabilities else []), *(self.formula.cuts if self.formula else ())]

    @cached_property
    def threshold_costs(self) -> ThresholdCosts | None:
        return (
            threshold_costs(self.problem, self.problem.sides, self.model, self.fixed_cuts)
            if self.problem.sides
            else None
        )

    @cached_property
    def _costs(self) -> list[CostTable]:
        return foreseeable_costs(self.problem)

    @cached_property
    def _as_scored(self) -> list[LeastCost]:
        chances = Probabilities(self.model.scores, self.problem.positive, odds=float(self.problem.score_odds))
        return [LeastCost(chances, costs, self.problem.roles.preference) for costs in self._costs]

    @cached_property
    def _calibrations(self) -> list[Probabilities]:
        return calibrated(self.problem, self.model, self.threshold_costs)

    @cached_property
    def _as_calibrated(self) -> list[LeastCost]:
        fits = self._calibrations
        costs = self._costs * (len(fits) // len(self._costs))
        return [
            LeastCost(chances, each, self.problem.roles.preference) for chances, each in zip(fits, costs, strict=True)
        ]

    def under(self, costs: CostTable, *, exact: bool) -> "ModelRules":
        """The same model under other costs, which do not change its calibration.

        Unless `exact`, thresholds are tuned on the sums in hand, in which very many scores may share a bucket.
        """
        rules = ModelRules(self.problem.with_costs(costs), self.model)
        vars(rules).update({name: value for name, value in vars(self).items() if name == "_calibrations"})
        if self.threshold_costs and costs.cost_terms == self.problem.costs.cost_terms:
            histogram = self.threshold_costs.histogram
            if (not exact or (histogram.lows == histogram.highs).all()) and rules.problem.sides == self.problem.sides:
                rules.threshold_costs = replace(self.threshold_costs, problem=rules.problem)
        return rules

    def fitted_as(self, kind: str) -> Candidate | None:
        """The rule of one of the kinds that depend on the costs."""
        if kind in ("tuned", "constrained"):
            return self.tuned(floors=kind == "constrained")
        return self.calibrated() if kind == "calibrated" else self._expected_cost()

    def all(self) -> Iterator[Candidate]:
        problem = self.problem
        for floors in sorted({False, bool(problem.floors)}):
            if tuned := self.tuned(floors):
                yield tuned
        if self.probabilities:
            yield self._expected_cost()
        if problem.calibrate or problem.costs.columns or problem.capacity or not problem.sides:
            yield self.calibrated()
        if self.probabilities:
            yield self._most_likely()
        for threshold in self.thresholds:
            rule = self._cut_at(self.score.turned(threshold))
            stated = self._candidate("stated", [unranked(problem, rule)], bands=rule)
            yield replace(stated, name=f"{stated.name} @ {plain(threshold)}")

    def _candidate(
        self, kind: str, deciders: Sequence[Decider], *, fitted: bool = False, bands: Bands | None = None
    ) -> Candidate:
        return Candidate(f"{self.model.name} {kind}", self.model.name, kind, deciders, self.model.scores, fitted, bands)

    def tuned(self, floors: bool = False) -> Candidate | None:
        """None with more than two outcomes, or if no threshold keeps the floors on all the tuning rows."""
        problem, found, fits = self.problem, self.threshold_costs, self.problem.splits.fits
        if found is None or (floors and not found.can_keep_floors(fits[-1])):
            return None
        if floors and (fallback := flagged_fallback(problem)) is not None:
            rules = [rationed_bands(found, parts, fallback) for parts in fits]
            deciders = [Decider(rule, fallback=fallback) for rule in rules]
            return self._candidate("constrained", deciders, fitted=True, bands=rules[-1].reached)
        final = found.tune(fits[-1], floors)
        rules = [*(found.rule(parts, floors) for parts in fits[:-1]), final.rule]
        ranked = problem.capacity is not None and found.limit is None
        if ranked:
            # At average costs, so that the rule reads nothing but the score.
            deciders = [
                Decider(rule, LeastCost(chances, average_costs(problem, parts), problem.roles.preference))
                for rule, chances, parts in zip(rules, self._calibrations, fits, strict=True)
            ]
        else:
            deciders = [unranked(problem, rule) for rule in rules]
        kind = "constrained" if floors else "tuned"
        candidate = self._candidate(kind, deciders, fitted=True, bands=final.rule.reached)
        return replace(candidate, tuned=None if ranked else final, ties=final.ties)

    def _expected_cost(self) -> Candidate:
        simple = None if self.problem.capacity else self.formula
        deciders = [Decider(simple or pricing, pricing) for pricing in self._as_scored]
        return self._candidate("expected-cost", deciders, fitted=bool(self.problem.known_after), bands=self.formula)

    def calibrated(self) -> Candidate:
        bands = [self._calibrated_bands(pricing) for pricing in self._as_calibrated]
        deciders = [
            Decider(pricing if simple is None or self.problem.capacity else simple, pricing)
            for simple, pricing in zip(bands, self._as_calibrated, strict=True)
        ]
        return self._candidate("calibrated", deciders, fitted=True, bands=bands[-1])

    def _calibrated_bands(self, pricing: LeastCost) -> Bands | None:
        problem = self.problem
        if not problem.sides or problem.costs.columns:
            return None
        cuts: list[float] = []
        actions: list[int] = []
        for action, low, _ in probability_bands(problem.costs, problem.sides):
            cut = _score_at(pricing, low) if low else -math.inf
            if cut == -math.inf:
                cuts, actions = [], [action]
            elif cut < math.inf:
                cuts, actions = [*cuts, cut], [*actions, action]
        return Bands(self.score, tuple(cuts), tuple(actions))

    def _most_likely(self) -> Candidate:
        problem, pricing = self.problem, self._as_scored[-1]
        if problem.sides is None:
            likeliest = Likeliest(tuple(score.column for score in self.model.scores), problem.roles.suited_actions)
            wanted = problem.capacity is not None or not problem.costs.columns
            return self._candidate("most-likely", [Decider(likeliest, pricing if wanted else None)])
        rule = self._cut_at(0.5)
        priced = problem.capacity is None and not problem.costs.columns
        return self._candidate(
            "most-likely", [Decider(rule, pricing) if priced else unranked(problem, rule)], bands=rule
        )

    def _cut_at(self, cut: float) -> Bands:
        return Bands(self.score, (cut,), self.problem.roles.threshold_actions)


def _score_at(pricing: LeastCost, probability: Fraction) -> float:
    """The lowest score that is calibrated to at least this probability."""
    [calibrator], chance = pricing.probabilities.calibrators, float(probability)
    if isinstance(calibrator, Isotonic):
        scores, chances = calibrator.scores, calibrator.probabilities
        return -math.inf if chance <= chances[0] else float(np.interp(chance, chances, scores, right=math.inf))
    needed = math.log(probability / (1 - probability)) - calibrator.intercept
    if not calibrator.slope:
        return math.inf if needed > 0 else -math.inf
    cut = needed / calibrator.slope
    return float(np.exp(-np.logaddexp(0, -cut))) if calibrator.log_odds else cut
