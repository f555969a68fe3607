"""This rule gives each case the action that has the least expected cost for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from stakes.core import expression, terms, tolerances
from stakes.core.costs import CostTable
from stakes.core.envelope import lower_envelope
from stakes.core.float32 import stray_twin
from stakes.core.rules.probabilities import Probabilities
from stakes.core.rules.rule import Rule
from stakes.core.rules.surcharge import Surcharge, cell_terms, surcharged
from stakes.core.terms import Term
from stakes.core.truth import Reading
from stakes.core.words import series


@dataclass(frozen=True)
class LeastCost(Rule):
    """This rule picks the action of least expected cost, with any surcharges. Ties go to the first in `preference`."""

    probabilities: Probabilities
    costs: CostTable
    preference: tuple[int, ...]
    surcharges: tuple[Surcharge, ...] = ()

    @cached_property
    def deciding_costs(self) -> CostTable:
        """The costs that the rule decides by: the real costs plus the surcharges (shadow prices) of constraints."""
        return surcharged(self.costs, self.surcharges)

    @cached_property
    def unpriced(self) -> "LeastCost":
        """The same rule without the surcharges (shadow prices) of constraints, so that it has only the real costs."""
        return replace(self, surcharges=()) if self.surcharges else self

    @cached_property
    def before_purchase(self) -> "LeastCost":
        """The rule for a case whose second score is not bought."""
        return replace(self, probabilities=replace(self.probabilities, second=None))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the numeric columns that the rule reads: its scores, and then those in the costs' formulas."""
        priced = (name for row in self.deciding_costs.resolved for cell in row for name in expression.names(cell))
        return tuple(dict.fromkeys([*self.probabilities.columns, *priced]))

    @property
    def is_baseline(self) -> bool:
        """Whether the rule reads no numeric column, and so treats all cases alike."""
        return not self.columns

    @property
    def readings(self) -> tuple[Reading, ...]:
        """A `Reading` of the column of segment labels if the odds are adjusted by segment, and otherwise nothing."""
        return (odds.reading,) if (odds := self.probabilities.segment_odds) else ()

    @cached_property
    def term(self) -> Term:
        """The per-case formula for the index of the action with the least expected cost, surcharges included."""
        return self.choice(self.preference)

    @property
    def weighs_costs(self) -> bool:
        """True, since this rule works out the expected cost of each action for each case."""
        return True

    def takes(self, action: int) -> bool:
        """Return whether the action with this index is among those that the rule chooses from."""
        return action in self.preference

    def words(self, actions: Sequence[str]) -> str:
        """Return the rule in words, such as "take the action that is expected to cost least, going by score".

        If all cases get one action it is "<action> every case", with the name from `actions`.
        """
        if (only := self.term.constant) is not None:
            return f"{actions[int(only)]} every case"
        scores, best = len(self.probabilities.scores), "earn most" if self.costs.profit else "cost least"
        chances = self.columns[0] if scores == 1 else "the probabilities" if scores else "the outcomes' usual shares"
        if second := self.probabilities.second:
            scores, chances = 2, f"{chances} and {second.score.column}"
        if self.probabilities.calibrators:
            by_segment = "".join(f" for each {reading.column}" for reading in self.readings)
            chances += f" (corrected on past cases{by_segment})"
        text = f"take the action that is expected to {best}, going by {series([chances, *self.columns[scores:]])}"
        if second and second.purchase:
            text = f"get {second.score.column} where that is expected to save more than its price, and then {text}"
        return text + self.surcharge_words

    @property
    def surcharge_words(self) -> str:
        """A clause on what the rule adds to costs to keep constraints, such as ", as if review were 3 dearer".

        It is empty if the rule adds nothing.
        """
        return f", as if {series(x.words(self.costs) for x in self.surcharges)}" if self.surcharges else ""

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        """Return the `rule` section of a policy file, which has only the type.

        The file's `expected_cost` holds the rest, as it does for any rule that ranks by expected costs.
        """
        return {"type": "least-expected-cost"}

    @cached_property
    def cells(self) -> list[list[Term]]:
        """The cost matrix as per-case formulas, indexed `[action][outcome]`, with any constraints' surcharges."""
        return cell_terms(self.deciding_costs)

    @cached_property
    def expected(self) -> list[Term]:
        """The per-case formula for each action's expected cost, surcharges included."""
        return [self._expectation(row) for row in self.cells]

    def choice(self, among: Sequence[int]) -> Term:
        """Return the per-case formula for the action of least expected cost `among` these actions."""
        order = [action for action in self.preference if action in among]
        if self._is_same_for_all:
            return terms.number(min(order, key=lambda action: self.expected[action].constant or 0))
        if len(order) > 3:
            least = terms.fold("min", [self.expected[action] for action in order])
            enough = least + terms.apply("abs", least) * tolerances.EXPECTED_COSTS
            return terms.first_that_holds([self.expected[action] <= enough for action in order[:-1]], order)
        # Pair by pair, a short list of actions reads better as SQL and repeats the probability less.
        tests = [
            terms.fold("and", [self._costs_no_more(action, rival) for rival in order[position + 1 :]])
            for position, action in enumerate(order[:-1])
        ]
        return terms.first_that_holds(tests, order)

    def gain(self, action: int, others: Sequence[int]) -> Term:
        """Return the per-case formula for what `action` is expected to save over the cheapest of the `others`."""
        gains = [self._expected_excess(other, action) for other in others]
        return (
            terms.number(min(x.constant or 0.0 for x in gains)) if self._is_same_for_all else terms.fold("min", gains)
        )

    @cached_property
    def _is_same_for_all(self) -> bool:
        """Whether every expected cost is a constant, so that all cases get the same action."""
        return self.is_baseline and all(cost.constant is not None for cost in self.expected)

    def _excess_by_outcome(self, action: int, rival: int) -> list[Term]:
        """Return, for each outcome, the per-case formula for the cost of `action` minus that of `rival`."""
        return [mine - theirs for mine, theirs in zip(self.cells[action], self.cells[rival], strict=True)]

    def _expected_excess(self, action: int, rival: int) -> Term:
        """Return the per-case formula for the expected cost of `action` minus that of `rival`.

        The term is cached, so that the choice and the gain share it and it is worked out once.
        """
        if (action, rival) not in self._expected_excesses:
            self._expected_excesses[action, rival] = self._expectation(self._excess_by_outcome(action, rival))
        return self._expected_excesses[action, rival]

    @cached_property
    def _expected_excesses(self) -> dict[tuple[int, int], Term]:
        """The cache of `_expected_excess`, by action and rival."""
        return {}

    @cached_property
    def _outcome_probabilities(self) -> list[Term]:
        """A per-case formula for the probability of each outcome, in the order of the outcomes.

        With constant costs and an uncalibrated score, the rule amounts to thresholds. A score that is a threshold's
        32-bit rounding is then read as the threshold itself, so that the two are decided alike.
        """
        scored, costs = self.probabilities, self.deciding_costs
        if scored.positive is None or not scored.scores or scored.calibrators or scored.odds != 1 or costs.columns:
            return scored.by_outcome
        bands = lower_envelope(costs.lines(scored.positive), Fraction(0), Fraction(1))
        strays = (stray_twin(float(band.low or 0)) for band in bands[1:])
        return replace(scored, read_as=tuple(filter(None, strays))).by_outcome

    def _expectation(self, values: Sequence[Term]) -> Term:
        """Return the per-case formula for the expected value of `values`, which has a formula for each outcome."""
        chances, positive = self._outcome_probabilities, self.probabilities.positive
        if positive is None:
            return terms.fold("+", [chance * value for chance, value in zip(chances, values, strict=True)])
        return chances[positive] * (values[positive] - values[1 - positive]) + values[1 - positive]

    def _costs_no_more(self, action: int, rival: int) -> Term:
        """Return the per-case test that `action` is expected to cost no more than `rival`, allowing for rounding."""
        excess, positive = self._excess_by_outcome(action, rival), self.probabilities.positive
        scale = excess if positive is None else [excess[1 - positive]]
        sizes = [terms.apply("abs", x) if x.constant is None else terms.number(abs(x.constant)) for x in scale]
        return self._expected_excess(action, rival) <= terms.fold("+", sizes) * tolerances.EXPECTED_COSTS
