"""Rules from a case to an action. Actions and outcomes are positions in a cost table."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from stakes.core import expression, limits, terms, tolerances
from stakes.core.costs import CostTable
from stakes.core.envelope import lower_envelope
from stakes.core.float32 import stray_twin
from stakes.core.terms import Term

# Keeps the log odds of scores 0 and 1 finite.
EDGE = 1e-12
# A cut above every score. It flags nobody, but still says which way to rank the cases for a limited action.
UNREACHED = limits.MAGNITUDE


@dataclass(frozen=True)
class Score:
    column: str
    lower_is_positive: bool = False

    @cached_property
    def term(self) -> Term:
        """The score turned so that higher is more positive."""
        return terms.column(self.column) * (-1.0 if self.lower_is_positive else 1)

    def turned(self, value: float) -> float:
        """Between the column's scale and the scale of `term`, in either direction."""
        return -value + 0.0 if self.lower_is_positive else value


@dataclass(frozen=True)
class Isotonic:
    """A rising curve through these points, on the turned score."""

    scores: tuple[float, ...]
    probabilities: tuple[float, ...]

    def term(self, score: Term) -> Term:
        return terms.ramp(score, self.scores, self.probabilities)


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


Calibrator = Isotonic | Sigmoid


@dataclass(frozen=True)
class Probabilities:
    """One score for the outcome at `positive`, or, where that is None, one score for each outcome.

    `odds` multiplies the odds of the positive outcome, for a population other than the scored one. Each pair of
    `read_as` is a score and the number to take it for.
    """

    scores: tuple[Score, ...]
    positive: int | None
    calibrators: tuple[Calibrator, ...] = ()
    odds: float = 1.0
    read_as: tuple[tuple[float, float], ...] = ()

    @cached_property
    def by_outcome(self) -> list[Term]:
        shares = [score.term for score in self.scores]
        for stray, meant in self.read_as:
            shares[0] = terms.where(self.scores[0].term.equals(stray), meant, shares[0])
        if self.calibrators:
            shares = [calibrator.term(share) for calibrator, share in zip(self.calibrators, shares, strict=True)]
        if self.positive is None:
            total = terms.fold("+", shares)
            return [share / total for share in shares]
        chance = shares[0] if self.odds == 1 else shares[0] * self.odds / (shares[0] * (self.odds - 1) + 1.0)
        return [1.0 - chance, chance] if self.positive else [chance, 1.0 - chance]


@dataclass(frozen=True)
class Always:
    action: int

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    @cached_property
    def term(self) -> Term:
        return terms.number(self.action)

    @property
    def actions(self) -> tuple[int, ...]:
        return (self.action,)


@dataclass(frozen=True)
class Given:
    """Decisions already made: `actions[code]` for each label code of the column."""

    column: str
    actions: tuple[int, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @cached_property
    def term(self) -> Term:
        return terms.lookup(terms.code(f"decision {self.column}"), self.actions)


@dataclass(frozen=True)
class Bands:
    """`actions[i]` from `cuts[i - 1]`, inclusive, up to `cuts[i]`. Cuts rise, on the turned score."""

    score: Score
    cuts: tuple[float, ...]
    actions: tuple[int, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.score.column,) if self.cuts else ()

    @cached_property
    def term(self) -> Term:
        action = terms.step(self.score.term, self.cuts, self.actions)
        for stray, meant in filter(None, map(stray_twin, self.cuts)):
            action = terms.where(self.score.term.equals(stray), self.actions[bisect_right(self.cuts, meant)], action)
        return action

    @property
    def reached(self) -> "Bands":
        """Without a last band that no score reaches."""
        return Bands(self.score, self.cuts[:-1], self.actions[:-1]) if UNREACHED in self.cuts else self

    @property
    def threshold(self) -> float | None:
        cuts = self.reached.cuts
        return self.score.turned(cuts[0]) if len(cuts) == 1 else None


@dataclass(frozen=True)
class Likeliest:
    """`actions[i]` where `columns[i]` is the highest; the first of equals."""

    columns: tuple[str, ...]
    actions: tuple[int, ...]

    @cached_property
    def term(self) -> Term:
        chances = [terms.column(name) for name in self.columns]
        highest = terms.fold("max", chances)
        return _first_that_holds([chance >= highest for chance in chances[:-1]], self.actions)


@dataclass(frozen=True)
class LeastCost:
    """The action of least expected cost. Of tied actions, the one that comes first in `preference`."""

    probabilities: Probabilities
    costs: CostTable
    preference: tuple[int, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        priced = (name for row in self.costs.resolved for cell in row for name in expression.names(cell))
        return tuple(dict.fromkeys([*(score.column for score in self.probabilities.scores), *priced]))

    @cached_property
    def term(self) -> Term:
        return self.choice(self.preference)

    @property
    def actions(self) -> tuple[int, ...]:
        return self.preference

    @cached_property
    def cells(self) -> list[list[Term]]:
        shared = {cell: terms.from_expression(cell) for row in self.costs.resolved for cell in row}
        return [[shared[cell] for cell in row] for row in self.costs.resolved]

    @cached_property
    def expected(self) -> list[Term]:
        """Each action's expected cost."""
        return [self._expectation(row) for row in self.cells]

    def choice(self, among: Sequence[int]) -> Term:
        """The cheapest of some of the actions."""
        order = [action for action in self.preference if action in among]
        if len(order) > 3:
            least = terms.fold("min", [self.expected[action] for action in order])
            enough = least + terms.apply("abs", least) * tolerances.EXPECTED_COSTS
            return _first_that_holds([self.expected[action] <= enough for action in order[:-1]], order)
        # Pair by pair, a short list of actions reads better as SQL and repeats the probability less.
        tests = [
            terms.fold("and", [self._no_dearer(action, rival) for rival in order[position + 1 :]])
            for position, action in enumerate(order[:-1])
        ]
        return _first_that_holds(tests, order)

    def gain(self, action: int, others: Sequence[int]) -> Term:
        """What `action` is expected to save over the best of `others`."""
        return terms.fold("min", [self._expectation(self._excess(other, action)) for other in others])

    def _excess(self, action: int, rival: int) -> list[Term]:
        return [mine - theirs for mine, theirs in zip(self.cells[action], self.cells[rival], strict=True)]

    @cached_property
    def _chances(self) -> list[Term]:
        """Constant costs make thresholds of the raw score, at which its 32-bit twin must be decided alike."""
        scored = self.probabilities
        if scored.positive is None or not scored.scores or scored.calibrators or scored.odds != 1 or self.costs.columns:
            return scored.by_outcome
        bands = lower_envelope(self.costs.lines(scored.positive), Fraction(0), Fraction(1))
        strays = (stray_twin(float(band.low or 0)) for band in bands[1:])
        return replace(scored, read_as=tuple(filter(None, strays))).by_outcome

    def _expectation(self, values: Sequence[Term]) -> Term:
        chances, positive = self._chances, self.probabilities.positive
        if positive is None:
            return terms.fold("+", [chance * value for chance, value in zip(chances, values, strict=True)])
        return chances[positive] * (values[positive] - values[1 - positive]) + values[1 - positive]

    def _no_dearer(self, action: int, rival: int) -> Term:
        excess, positive = self._excess(action, rival), self.probabilities.positive
        scale = excess if positive is None else [excess[1 - positive]]
        sizes = [terms.apply("abs", x) if x.constant is None else terms.number(abs(x.constant)) for x in scale]
        return self._expectation(excess) <= terms.fold("+", sizes) * tolerances.EXPECTED_COSTS


def _first_that_holds(tests: Sequence[Term], actions: Sequence[int]) -> Term:
    chosen = terms.number(actions[-1])
    for test, action in zip(reversed(tests), reversed(actions[:-1]), strict=True):
        chosen = terms.where(test, action, chosen)
    return chosen


# Each has `columns` that it reads, `actions` that it may take, and a `term` that gives the action.
Rule = Always | Given | Bands | Likeliest | LeastCost
