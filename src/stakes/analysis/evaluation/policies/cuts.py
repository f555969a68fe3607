"""Finds the bands of the score that a rule makes at a few round amounts, which is how a person looks a case up."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stakes.analysis.capacity.cutoffs import BEYOND
from stakes.analysis.problem.problem import Problem
from stakes.backends.numpy.case_grid import case_grid
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array
from stakes.core import limits, terms
from stakes.core.decider import Decider
from stakes.core.labels import get_decision
from stakes.core.results import Cuts
from stakes.core.results.sizes import MOST_SEGMENTS
from stakes.core.rules import Bands, Score, SegmentBands
from stakes.core.terms import Term
from stakes.core.truth import NUMERIC

# Cuts are listed at these quantiles of the amount, rounded to one digit if that leaves enough different amounts.
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
_ENOUGH_AMOUNTS = 4
# Scores are tried to three digits. Probabilities also to three digits of their distance from 0 or 1, this far down.
_STEPS, _DECADES = 1000, 7
# Whole scores are tried one by one over a range up to this wide.
_STEPS_IF_WHOLE = 10_000
# The bulk of the scores reaches this many interquartile ranges to each side of the median.
_REACH_OF_BULK = 4


@dataclass(frozen=True)
class CutFinder:
    """Finds a rule's cuts by letting it decide every round score, so that they cannot differ from what is saved.

    `amounts` are the columns that it reads beside the score. The first is varied, and the others are held.
    """

    problem: Problem
    decider: Decider
    score: Score
    amounts: Sequence[str]
    other_decisions: Sequence[str] = ()  # the names of any positions past those of the actions

    def cuts(self, action: Term) -> tuple[Cuts, ...]:
        """Return the score thresholds at which a rule changes its action, for each segment and a few round amounts.

        The term `action` gives each case's action. An amount is a value of a column that the rule reads beside the
        score, such as a claim's size. If it makes no difference, there is one entry for each segment.
        """
        by_segment = [self._cuts_at(action, label, self._round_amounts) for label in self._listed_segments]
        if len(self.amounts) == 1 and all(map(_are_alike, by_segment)):
            at_ends = (self._cuts_at(action, own[0].segment, self._extreme_amounts) for own in by_segment)
            if all(_are_alike([own[0], *ends]) for own, ends in zip(by_segment, at_ends, strict=True)):
                return tuple(replace(own[0], amount=None) for own in by_segment)
        return tuple(cuts for own in by_segment for cuts in own)

    def is_steady(self, action: Term) -> bool:
        """Return whether a table of thresholds at round amounts (such as claim sizes) can be read between its rows.

        It can if every score to which the term `action` gives one action at two neighbouring amounts also gets it
        halfway between them.
        """
        amounts = [amount for amount in self._round_amounts if amount is not None]
        if len(amounts) < 2:
            return True
        halfway = np.convolve(amounts, [0.5, 0.5], "valid").tolist()
        listed, between = (self._decided(action, None, each) for each in (amounts, halfway))
        return bool(((listed[:-1] != listed[1:]) | (between == listed[1:])).all())

    @cached_property
    def held(self) -> Mapping[str, float]:
        """The rounded median, by name, of each column that the rule reads beyond its score and its first amount.

        Only those two are varied to find the thresholds.
        """
        return {name: self._round_values(name, (0.5,))[0] for name in self.amounts[1:]}

    @cached_property
    def segments(self) -> Sequence[str]:
        """The labels of the segments that have a rule of their own, the largest first."""
        rule, pricing = self.decider.rule, self.decider.pricing
        if isinstance(rule, SegmentBands):
            return [label for label in rule.by_segment if label is not None]
        return odds.labels if pricing and rule.readings and (odds := pricing.probabilities.segment_odds) else ()

    @property
    def _listed_segments(self) -> list[str | None]:
        """The labels of the largest segments with thresholds of their own, followed by None for the common rule."""
        return [*self.segments[:MOST_SEGMENTS], None]

    def _cuts_at(self, action: Term, segment: str | None, amounts: Sequence[float | None]) -> list[Cuts]:
        """Return, for each amount (such as a claim size), the actions in order of score and where each starts.

        The term `action` gives each case's action. All the cases are in this `segment`, where None means the common
        rule.
        """
        names, found = (*self.problem.costs.actions, *self.other_decisions), []
        for amount, chosen in zip(amounts, self._decided(action, segment, amounts), strict=True):
            changes = np.flatnonzero(np.diff(chosen)) + 1
            actions = tuple(names[chosen[at]] for at in (0, *changes))
            found.append(Cuts(segment, amount, actions, tuple(self._scores[changes].tolist())))
        return found

    def _decided(self, action: Term, segment: str | None, amounts: Sequence[float | None]) -> Array:
        """Return the index of the action that the term `action` gives at each point of a grid of amounts and scores.

        The shape is (amounts, scores tried). All the cases are in this `segment`, where None means the common rule.
        """
        axes = {name: np.array(amounts, float) for name in self.amounts[:1]} | {self.score.column: self._scores}
        cases = case_grid(self.decider.rule, segment, self.held, axes)
        return evaluate(action, cases).astype(np.intp).reshape(len(amounts), -1)

    @cached_property
    def _scores(self) -> Array:
        """The scores to try, from the least positive to the most, including the rule's own exact thresholds."""
        rule = self.decider.rule
        bands = (
            rule.by_segment.values() if isinstance(rule, SegmentBands) else [rule] if isinstance(rule, Bands) else []
        )
        own = [each.score.turned(cut) for each in bands for cut in each.cuts if abs(cut) < limits.MAGNITUDE]
        scores = np.unique(np.concatenate([self._round_scores(), own]))
        return scores[::-1] if self.score.lower_is_positive else scores

    def _round_scores(self) -> Array:
        """Return a fine grid of round scores: over 0 to 1 for probabilities, and otherwise around the scores seen."""
        sample = self._sample_of(self.score.column)
        low, high = float(sample.min()), float(sample.max())
        if not self.score.lower_is_positive and 0 <= low <= high <= 1:
            decades = [np.arange(_STEPS // 10, _STEPS) / (_STEPS * 10**power) for power in range(_DECADES)]
            near_one = [(1 - decade).round(power + 3) for power, decade in enumerate(decades) if power > 1]
            return np.concatenate([[0.0, 1.0], *decades, *near_one])
        # A few far values, such as a code for no score, must not coarsen the steps among the rest.
        lower, median, upper = np.quantile(sample, [0.25, 0.5, 0.75])
        bulk = sample[np.abs(sample - median) <= _REACH_OF_BULK * (upper - lower)] if upper > lower else sample
        return np.concatenate([_round_steps_over(sample), _round_steps_over(bulk)])

    @cached_property
    def _round_amounts(self) -> Sequence[float | None]:
        """A few round quantiles of the first column that the rule reads beside its score, to list thresholds at.

        It is just [None] if the rule reads no such column.
        """
        return self._round_values(self.amounts[0], _QUANTILES) if self.amounts else [None]

    @cached_property
    def _extreme_amounts(self) -> Sequence[float]:
        """The least and greatest sampled values of the first column that the rule reads beside its score.

        Zeros are left out if there are other values, since costs in proportion to the column all tie there.
        """
        sample = self.problem.table.sample(terms.column(self.amounts[0]))
        return np.quantile(sample[sample != 0] if sample.any() else sample, [0, 1]).tolist()  # type: ignore[no-any-return]

    def _sample_of(self, column: str) -> Array:
        """Return a sample of the column among the cases that no knock-out decides or, if there are none, among all."""
        table, leave = self.problem.table, self.problem.knock_outs.leaves_case
        if leave is not None:
            left = table.sample(terms.where(leave, terms.column(column), BEYOND))
            if left.min() < BEYOND:
                return np.asarray(left[left < BEYOND])
        return table.sample(terms.column(column))

    def _round_values(self, column: str, quantiles: tuple[float, ...]) -> list[float]:
        """Return the column's quantiles, sorted and without repeats, rounded to one significant digit.

        If that leaves fewer than four values, they are rounded to two digits instead.
        """
        sample = self._sample_of(column)
        values = np.quantile(sample, quantiles, method="nearest")
        rough, finer = (sorted({float(f"{value:.{digits}g}") for value in values}) for digits in (1, 2))
        return rough if len(rough) >= _ENOUGH_AMOUNTS else finer


@dataclass(frozen=True)
class FirstStep:
    """This is what a rule that buys a second score does on the first alone: it takes an action, or gets the second.

    `term` gives the position of the action or, past those, of getting the score.
    """

    term: Term
    finder: CutFinder

    @classmethod
    def of(cls, problem: Problem, decider: Decider) -> "FirstStep | None":
        """Return the decider's first step, or None unless it buys a second score for only some cases."""
        pricing, second, actions = decider.pricing, decider.second, problem.costs.actions
        if not (pricing and second and problem.sides) or (is_bought := pricing.probabilities.is_bought) is None:
            return None
        [first], get = pricing.probabilities.scores, get_decision(second.score.column)
        amounts = [name for name in decider.columns if name not in (first.column, second.score.column)]
        term = terms.where(is_bought, len(actions), pricing.before_purchase.term)
        # A knock-out on these same columns narrows the band, which would otherwise be overstated.
        for rule in reversed(decider.knock_outs.rules):
            if all(x.kind in NUMERIC and x.column in (first.column, *amounts[:1]) for x in rule.truth.inputs):
                term = terms.where(rule.holds, rule.action, term)
        return cls(term, CutFinder(problem, decider, first, amounts, [get]))


def _round_steps_over(scores: Array) -> Array:
    """Return a fine, even grid of round numbers over the range of these scores, and as far again to each side of it."""
    low, high = float(scores.min()), float(scores.max())
    width, are_whole = high - low, bool((scores == scores.round()).all())
    decimals = -math.ceil(math.log10((width or 1) / (_STEPS_IF_WHOLE if are_whole else _STEPS)))
    decimals = min(decimals, 0) if are_whole else decimals
    step = 10.0**-decimals
    return (np.arange(math.floor((low - width) / step), math.ceil((high + width) / step) + 1) * step).round(decimals)


def _are_alike(cuts: Sequence[Cuts]) -> bool:
    """Return whether all these lists of thresholds have the same actions, starting at the same scores."""
    return len({(each.actions, each.starts) for each in cuts}) == 1
