"""A second score refines the first one's probability. If it has a price, it is bought only where that should pay.

docs/how-it-works/second-score.md states the method, and its letters are used here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations

from stakes.core import expression, terms
from stakes.core.costs import CostTable
from stakes.core.rules.rule import Score
from stakes.core.rules.surcharge import Surcharge, cell_terms, surcharged
from stakes.core.terms import Term

# The normal distribution function is within 0.00015 of the logistic of x (a + b x^2), which every database can work
# out.
_LINEAR, _CUBIC, _FARTHEST = 1.5976, 0.070566, 8.0
# Stakes are kept above this, so that the logarithm of their ratio is finite.
_NO_STAKE = 1e-60
# Each action is made dearer by another multiple of this, so that no three are ever equal at one probability.
_APART = 1e-9


@dataclass(frozen=True)
class Purchase:
    """This says what a second score costs, and by which costs its worth to a case is judged.

    The `surcharges` are near those of the rule itself, but were fixed first, so that the rule's can keep the
    constraints exactly.
    """

    price: Fraction
    costs: CostTable
    surcharges: tuple[Surcharge, ...] = ()

    @cached_property
    def deciding_costs(self) -> CostTable:
        """The costs with the surcharges."""
        return surcharged(self.costs, self.surcharges)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that those costs read."""
        cells = (cell for row in self.deciding_costs.resolved for cell in row)
        return tuple(dict.fromkeys(name for cell in cells for name in expression.names(cell)))

    def expected_saving(self, chance: Term, separation: Term, positive: int) -> Term:
        """Return the formula for how far the second score is expected to lower a case's least expected cost.

        `chance` is the probability of the outcome at `positive` by the first score alone. The least expected cost is a
        broken line in that probability, and each of its corners adds the worth of choosing between two actions.
        """
        cells = [(row[1 - positive], row[positive]) for row in cell_terms(self.deciding_costs)]
        if len(cells) > 2:
            cells = [(low + _APART * 3**a, high + _APART * 3**a) for a, (low, high) in enumerate(cells)]
        savings = []
        for pair in combinations(cells, 2):
            tests = _corner_tests(*pair, [each for each in cells if all(each is not own for own in pair)])
            if any(test.constant is not None and test.constant <= 0 for test in tests):
                continue
            on_negative, on_positive = (_size(mine - theirs) for mine, theirs in zip(*pair, strict=True))
            saving = _worth_of_a_choice(chance * on_positive, (1.0 - chance) * on_negative, separation)
            open_tests = [test > 0.0 for test in tests if test.constant is None]
            savings.append(terms.where(terms.fold("and", open_tests), saving, 0.0) if open_tests else saving)
        return terms.fold("+", savings or [0.0])


def _size(term: Term) -> Term:
    """Return the absolute value of a term, which stays a constant if it is one."""
    return terms.apply("abs", term) if term.constant is None else terms.number(abs(term.constant))


def _corner_tests(one: Sequence[Term], other: Sequence[Term], rest: Sequence[Sequence[Term]]) -> list[Term]:
    """Return terms that are all above zero where two actions are the cheapest at the probability at which they tie.

    Each action is its costs on a negative and on a positive.
    """
    on_negative, on_positive = one[0] - other[0], other[1] - one[1]
    dearer = ((each[0] - one[0]) * _size(on_positive) + (each[1] - one[1]) * _size(on_negative) for each in rest)
    return [on_negative * on_positive, *dearer]


def _worth_of_a_choice(one: Term, other: Term, separation: Term) -> Term:
    """Return what the second score should save on a choice between two actions, given the expected loss of each."""
    low, high = (terms.apply("max", terms.apply(end, one, other), _NO_STAKE) for end in ("min", "max"))
    distance, half = terms.apply("log", high / low) / separation, separation * 0.5
    return terms.apply("max", low * _normal_tail(distance - half) - high * _normal_tail(distance + half), 0.0)


def _normal_tail(x: Term) -> Term:
    """Return the formula for the chance that a standard normal is above `x`."""
    inside = terms.clip(x, -_FARTHEST, _FARTHEST)
    return 1.0 / (terms.apply("exp", inside * (inside * inside * _CUBIC + _LINEAR)) + 1.0)


@dataclass(frozen=True)
class SecondScore:
    """This gives the probability of the positive outcome from two scores: its log odds are A + B V.

    Every curve is straight between its points, and level beyond them. The scores are turned, so that higher is more
    positive.

    Attributes:
        score: The second score.
        second_scores: The points of the curve of the second score, rising.
        log_odds: V at each of those, the log odds by the second score alone.
        first_scores: The points of the curves of the first score, rising.
        intercepts: A at each of those.
        slopes: B at each of those.
        separations: d at each of those: how many standard deviations the second score still sets the outcomes apart.
        purchase: How it is decided which cases get the second score. None if all do.
    """

    score: Score
    second_scores: tuple[float, ...]
    log_odds: tuple[float, ...]
    first_scores: tuple[float, ...]
    intercepts: tuple[float, ...]
    slopes: tuple[float, ...]
    separations: tuple[float, ...]
    purchase: Purchase | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the score's column, and of those that say whether it is bought."""
        return (self.score.column, *(self.purchase.columns if self.purchase else ()))

    def chance(self, first: Term) -> Term:
        """Return the formula for the probability by both scores, given that for the first score."""
        intercept, slope = (terms.ramp(first, self.first_scores, each) for each in (self.intercepts, self.slopes))
        log_odds = intercept + slope * terms.ramp(self.score.term, self.second_scores, self.log_odds)
        return 1.0 / (terms.apply("exp", terms.clip(log_odds * -1.0, -700.0, 700.0)) + 1.0)

    def separation(self, first: Term) -> Term:
        """Return the formula for d, given that for the first score."""
        return terms.ramp(first, self.first_scores, self.separations)
