"""From scores to the probability of each outcome."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from stakes.core import terms
from stakes.core.rules.rule import Score
from stakes.core.terms import Term
from stakes.core.truth import ByLabel

# Keeps the log odds of scores 0 and 1 finite.
EDGE = 1e-12


@dataclass(frozen=True)
class Isotonic:
    """Any rising curve: straight lines through these points, on the turned score."""

    scores: tuple[float, ...]
    probabilities: tuple[float, ...]

    def term(self, score: Term) -> Term:
        return terms.ramp(score, self.scores, self.probabilities)

    def lowest_score_with(self, probability: Fraction) -> float:
        """The score from which the curve is at least this high. Infinite if it always is, or never."""
        chance, xs, ys = float(probability), self.scores, self.probabilities
        if not ys[0] < chance <= ys[-1]:
            return -math.inf if chance <= ys[0] else math.inf
        above = bisect_left(ys, chance)
        return (xs[above] - xs[above - 1]) / (ys[above] - ys[above - 1]) * (chance - ys[above - 1]) + xs[above - 1]


@dataclass(frozen=True)
class Sigmoid:
    """1 / (1 + exp(-(intercept + slope x))), where x is the turned score or its log odds."""

    intercept: float
    slope: float
    log_odds: bool

    def term(self, score: Term) -> Term:
        if self.log_odds:
            inside = terms.clip(score, EDGE, 1 - EDGE)
            score = terms.apply("log", inside / (1.0 - inside))
        exponent = terms.clip(score * -self.slope - self.intercept, -700.0, 700.0)
        return 1.0 / (terms.apply("exp", exponent) + 1.0)

    def lowest_score_with(self, probability: Fraction) -> float:
        """The score from which the curve is at least this high. Infinite if it always is, or never."""
        needed = math.log(probability / (1 - probability)) - self.intercept
        if not self.slope:
            return math.inf if needed > 0 else -math.inf
        x = needed / self.slope
        return math.exp(-max(-x, 0) - math.log1p(math.exp(-abs(x)))) if self.log_odds else x


Calibrator = Isotonic | Sigmoid


@dataclass(frozen=True)
class Probabilities:
    """One score for the outcome at `positive`, or, where that is None, one score for each outcome.

    `odds` multiplies the odds of the positive outcome, for a population other than the scored one. Each pair of
    `read_as` is a score and the number to take it for. `segment_odds` multiplies the odds further, by segment.
    Without any score, every case has the same probabilities, which are `shares`.
    """

    scores: tuple[Score, ...]
    positive: int | None
    calibrators: tuple[Calibrator, ...] = ()
    odds: float = 1.0
    read_as: tuple[tuple[float, float], ...] = ()
    segment_odds: ByLabel | None = None
    shares: tuple[float, ...] = ()

    @cached_property
    def by_outcome(self) -> list[Term]:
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
        return [1.0 - chance, chance] if self.positive else [chance, 1.0 - chance]
