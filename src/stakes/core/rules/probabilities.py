"""These classes turn a model's scores into the probability of each outcome."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from stakes.core import terms
from stakes.core.rules.rule import Score
from stakes.core.rules.second_score import Purchase, SecondScore
from stakes.core.terms import Term
from stakes.core.truth import ByLabel

# Scores are kept this far from 0 and 1, so that their log odds are finite.
EDGE = 1e-12


@dataclass(frozen=True)
class Isotonic:
    """This calibrator is a rising curve of straight lines through the points (`scores`, `probabilities`).

    The scores are turned, so that higher is more positive.
    """

    scores: tuple[float, ...]
    probabilities: tuple[float, ...]

    def term(self, score: Term) -> Term:
        """Return the per-case formula for the calibrated probability, given that for the score."""
        return terms.ramp(score, self.scores, self.probabilities)

    def lowest_score_with(self, probability: Fraction) -> float:
        """Return the lowest score whose probability is at least this: -inf if every score's is, and inf if none is."""
        chance, xs, ys = float(probability), self.scores, self.probabilities
        if not ys[0] < chance <= ys[-1]:
            return -math.inf if chance <= ys[0] else math.inf
        above = bisect_left(ys, chance)
        return (xs[above] - xs[above - 1]) / (ys[above] - ys[above - 1]) * (chance - ys[above - 1]) + xs[above - 1]


@dataclass(frozen=True)
class Sigmoid:
    """This calibrator is the logistic curve 1 / (1 + exp(-(intercept + slope x))).

    Here x is the score, turned so that higher is more positive. With `log_odds`, it is the log odds of that score.
    """

    intercept: float
    slope: float
    log_odds: bool

    def term(self, score: Term) -> Term:
        """Return the per-case formula for the calibrated probability, given that for the score."""
        if self.log_odds:
            inside = terms.clip(score, EDGE, 1 - EDGE)
            score = terms.apply("log", inside / (1.0 - inside))
        exponent = terms.clip(score * -self.slope - self.intercept, -700.0, 700.0)
        return 1.0 / (terms.apply("exp", exponent) + 1.0)

    def lowest_score_with(self, probability: Fraction) -> float:
        """Return the score at which the curve reaches this probability.

        For a flat curve it is -inf if the curve is that high, and otherwise inf.
        """
        needed = math.log(probability / (1 - probability)) - self.intercept
        if not self.slope:
            return math.inf if needed > 0 else -math.inf
        x = needed / self.slope
        return math.exp(-max(-x, 0) - math.log1p(math.exp(-abs(x)))) if self.log_odds else x


Calibrator = Isotonic | Sigmoid


@dataclass(frozen=True)
class Probabilities:
    """This gives each case's probability of each outcome, from its scores.

    Attributes:
        scores: One score for the outcome at `positive` or, if that is None, one score for each outcome.
        positive: The position of the positive outcome, if one score gives both probabilities.
        calibrators: A calibrator for each score. Empty if the scores are taken as they are.
        odds: A factor on the odds of the positive outcome, for a population other than the one that was scored.
        read_as: Pairs of a score and the number to take it for, so that a 32-bit score and its decimal agree.
        segment_odds: A further factor on the odds for each segment, if there is one.
        shares: The probabilities that every case has, if there are no scores.
        second: A second score, which refines the probability that the one in `scores` gives.
    """

    scores: tuple[Score, ...]
    positive: int | None
    calibrators: tuple[Calibrator, ...] = ()
    odds: float = 1.0
    read_as: tuple[tuple[float, float], ...] = ()
    segment_odds: ByLabel | None = None
    shares: tuple[float, ...] = ()
    second: SecondScore | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the numeric columns that the probabilities depend on, with the scores first."""
        return (*(score.column for score in self.scores), *(self.second.columns if self.second else ()))

    @cached_property
    def is_bought(self) -> Term | None:
        """The per-case test that the second score is bought. None without one, or if every case has it."""
        if self.second is None or self.positive is None or (purchase := self.second.purchase) is None:
            return None
        alone, (_, separation) = self._without_second[self.positive], self._with_second
        return purchase.expected_saving(alone, separation, self.positive) > purchase.price

    def buying(self, purchase: Purchase) -> "Probabilities":
        """Return these probabilities with the second score bought in this way.

        The copy shares the formulas of the curves, so that rules for several costs work those out only once.
        """
        assert self.second
        copy = replace(self, second=replace(self.second, purchase=purchase))
        vars(copy).update(_without_second=self._without_second, _with_second=self._with_second)
        return copy

    @cached_property
    def _with_second(self) -> tuple[Term, Term]:
        """The probability of the positive outcome by both scores, and the separation that the second adds."""
        assert self.second
        return self.second.chance(self.scores[0].term), self.second.separation(self.scores[0].term)

    @cached_property
    def by_outcome(self) -> list[Term]:
        """The per-case formula for the probability of each outcome, in the order of the outcomes."""
        if self.second is None or self.positive is None:
            return self._without_second
        chance, _ = self._with_second
        if self.is_bought is not None:
            chance = terms.where(self.is_bought, chance, self._without_second[self.positive])
        return self._of_both_outcomes(chance)

    def _of_both_outcomes(self, chance: Term) -> list[Term]:
        """Return the probabilities of two outcomes in their order, given that of the positive one."""
        return [1.0 - chance, chance] if self.positive else [chance, 1.0 - chance]

    @cached_property
    def _without_second(self) -> list[Term]:
        """The probability of each outcome by `scores` alone."""
        if not self.scores:
            return [terms.number(share) for share in self.shares]
        shares = [score.term for score in self.scores]
        for stray, meant in self.read_as:
            shares[0] = terms.where(self.scores[0].term.equals(stray), meant, shares[0])
        if self.calibrators:
            shares = [calibrator.term(share) for calibrator, share in zip(self.calibrators, shares, strict=True)]
        if self.positive is None:
            total = terms.fold("+", shares)
            return [share / total for share in shares]
        odds = self.segment_odds.term * self.odds if self.segment_odds else terms.number(self.odds)
        chance = shares[0] if odds.constant == 1 else shares[0] * odds / (shares[0] * (odds - 1) + 1.0)
        return self._of_both_outcomes(chance)
