"""The action of least expected cost, case by case."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from stakes.core import expression, terms, tolerances
from stakes.core.costs import CostTable
from stakes.core.envelope import lower_envelope
from stakes.core.float32 import stray_twin
from stakes.core.records import record
from stakes.core.rules.probabilities import Probabilities
from stakes.core.rules.rule import Rule
from stakes.core.terms import Term
from stakes.core.truth import Reading
from stakes.core.words import series


@record
class LeastCost(Rule):
    """The action of least expected cost. Of tied actions, the one that comes first in `preference`."""

    probabilities: Probabilities
    costs: CostTable
    preference: tuple[int, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        priced = (name for row in self.costs.resolved for cell in row for name in expression.names(cell))
        return tuple(dict.fromkeys([*(score.column for score in self.probabilities.scores), *priced]))

    @property
    def readings(self) -> tuple[Reading, ...]:
        return (odds.reading,) if (odds := self.probabilities.segment_odds) else ()

    @cached_property
    def term(self) -> Term:
        return self.choice(self.preference)

    @property
    def weighs_costs(self) -> bool:
        return True

    def takes(self, action: int) -> bool:
        return action in self.preference

    def words(self, actions: Sequence[str]) -> str:
        scores, best = len(self.probabilities.scores), "earn most" if self.costs.profit else "cost least"
        chances = self.columns[0] if scores == 1 else "the probabilities"
        by_segment = "".join(f" for each {reading.column}" for reading in self.readings)
        chances += f" (corrected on past cases{by_segment})" * bool(self.probabilities.calibrators)
        return f"take the action that is expected to {best}, going by {series([chances, *self.columns[scores:]])}"

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        """The file's `expected_cost` holds the rest, as it does for any rule that ranks by expected costs."""
        return {"type": "least-expected-cost"}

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
            return terms.first_that_holds([self.expected[action] <= enough for action in order[:-1]], order)
        # Pair by pair, a short list of actions reads better as SQL and repeats the probability less.
        tests = [
            terms.fold("and", [self._no_dearer(action, rival) for rival in order[position + 1 :]])
            for position, action in enumerate(order[:-1])
        ]
        return terms.first_that_holds(tests, order)

    def gain(self, action: int, others: Sequence[int]) -> Term:
        """What `action` is expected to save over the best of `others`."""
        return terms.fold("min", [self._expected_excess(other, action) for other in others])

    def _excess(self, action: int, rival: int) -> list[Term]:
        return [mine - theirs for mine, theirs in zip(self.cells[action], self.cells[rival], strict=True)]

    def _expected_excess(self, action: int, rival: int) -> Term:
        """One term for the choice and for the gain, so that it is worked out once."""
        if (action, rival) not in self._expected_excesses:
            self._expected_excesses[action, rival] = self._expectation(self._excess(action, rival))
        return self._expected_excesses[action, rival]

    @cached_property
    def _expected_excesses(self) -> dict[tuple[int, int], Term]:
        return {}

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
        return self._expected_excess(action, rival) <= terms.fold("+", sizes) * tolerances.EXPECTED_COSTS
