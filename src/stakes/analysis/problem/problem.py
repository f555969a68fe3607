"""The cases, the costs and the division into tuning and judged rows: what every step of an evaluation shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from stakes.analysis.capacity.cutoffs import Pool
from stakes.backends.table import Array, Key, Query, Table
from stakes.core import terms
from stakes.core.capacity import Capacity
from stakes.core.costs import CostTable, Sides
from stakes.core.expression import Call, Monomial
from stakes.core.labels import column_key, find_label
from stakes.core.numbers import Number
from stakes.core.rules import Score
from stakes.core.terms import Term
from stakes.io.cases import ACTUAL, FOLDS, GROUP, PART, TEST, TRAIN, Cases

Parts = tuple[int, ...]


@dataclass(frozen=True)
class Splits:
    """Each of `fits` lists the parts that a rule is tuned on; the last gives the final rule.

    `judge[part]` is the fit whose rule decides that part's rows when they are judged.
    """

    basis: str
    judged: Parts
    fits: tuple[Parts, ...]
    judge: tuple[int, ...]
    own_batch: bool = False  # the judged rows came as a file of their own, and so have a whole capacity

    @property
    def parts(self) -> Parts:
        return tuple(range(len(self.judge)))

    def among(self, parts: Parts) -> Term | None:
        """Whether a row is in one of these parts; None if every row is."""
        return None if parts == self.parts else terms.fold("or", [PART.equals(part) for part in parts])

    def with_part(self, part: int) -> Parts:
        """The judged rows or the tuning rows, whichever hold this part."""
        return self.judged if part in self.judged else self.fits[-1]

    @classmethod
    def held_out(cls, own_batch: bool) -> "Splits":
        return cls("held-out", (TEST,), ((TRAIN,),), (0, 0), own_batch)

    @classmethod
    def in_sample(cls, parts: int) -> "Splits":
        everything = tuple(range(parts))
        return cls("in-sample", everything, (everything,), (0,) * parts)

    @classmethod
    def cross_validated(cls) -> "Splits":
        folds = tuple(range(FOLDS))
        rests = (tuple(other for other in folds if other != fold) for fold in folds)
        return cls("cross-validated", folds, (*rests, folds), folds)


@dataclass(frozen=True)
class Model:
    """One score for the positive outcome, or one for each of more than two outcomes."""

    name: str
    scores: tuple[Score, ...]


@dataclass(frozen=True)
class Totals:
    """Indexed by part and outcome. `sums` are weighted, and have an axis for the cost terms."""

    cases: Array
    squares: Array
    sums: Array
    lows: Mapping[str, Array]
    highs: Mapping[str, Array]


@dataclass(frozen=True)
class Problem:
    """`shares` are the outcomes' shares of the population, where those differ from the file's."""

    cases: Cases
    costs: CostTable
    positive: int | None
    splits: Splits
    models: Sequence[Model]
    weight_column: str | None = None
    frequency_column: str | None = None
    shares: Sequence[Fraction] | None = None
    scored_at: Fraction | None = None
    capacity: Capacity | None = None
    floors: Mapping[str, Fraction] = field(default_factory=dict)
    calibrate: str | None = None
    known_after: Sequence[str] = ()
    trusted: frozenset[str] = frozenset()
    outcomes_complete: bool = False  # the user vouches that none is still to arrive
    volume: Fraction | None = None
    seed: int = 0
    where: Term | None = None

    @property
    def table(self) -> Table:
        return self.cases.table

    def with_costs(self, costs: CostTable) -> "Problem":
        """The same problem under other values of the costs. What took a pass over the cases is kept where it holds."""
        problem, kept = replace(self, costs=costs), ("outcome", "powers", "cost_terms", "totals", "_pools")
        if costs.cost_terms == self.costs.cost_terms:
            vars(problem).update({name: getattr(self, name) for name in kept})
        return problem

    def trusts(self, column: str) -> bool:
        """Whether the user vouched for the column."""
        return column_key(column) in self.trusted

    @cached_property
    def outcome(self) -> Term:
        """Each case's outcome, as a position in the costs."""
        return terms.lookup(ACTUAL, [find_label(label, self.costs.outcomes) for label in self.cases.labels["actual"]])

    @property
    def outcome_key(self) -> Key:
        return Key(self.outcome, len(self.costs.outcomes))

    @property
    def part_key(self) -> Key:
        return Key(PART, len(self.splits.parts))

    def label_key(self, code: Term) -> Key:
        """The key of an optional column of labels, such as the segment."""
        labels = self.cases.labels.get(code.value)
        return Key(code, len(labels)) if labels else Key(terms.number(0), 1)

    @cached_property
    def powers(self) -> list[Term]:
        """For each row, the sum over the cases that it stands for of the sampling weight to the power 0, 1, 2 and 3."""
        size, weight = (
            terms.number(1) if name is None else terms.column(name)
            for name in (self.frequency_column, self.weight_column)
        )
        powers = [size]
        for _ in range(3):
            powers.append(powers[-1] * weight)
        return powers

    @property
    def weight(self) -> Term:
        return self.powers[1]

    @cached_property
    def cost_terms(self) -> list[Term]:
        return as_terms(self.costs.cost_terms)

    @cached_property
    def coefficients(self) -> Array:
        """By action, outcome and cost term."""
        return np.array(self.costs.coefficients(self.costs.cost_terms), float)

    def realised(self, coefficients: Array) -> Term:
        """Each case's value of a cost given by coefficients for each outcome and cost term."""
        cells = [
            terms.fold("+", [term * float(value) for term, value in zip(self.cost_terms, row, strict=True)])
            for row in coefficients
        ]
        return terms.select(self.outcome, cells)

    @cached_property
    def totals(self) -> Totals:
        columns = list(dict.fromkeys([*(s.column for model in self.models for s in model.scores), *self.costs.columns]))
        keys, shape = [self.part_key, self.outcome_key], (len(self.splits.parts), len(self.costs.outcomes))
        sums = [self.powers[0], self.powers[2], *(self.weight * term for term in self.cost_terms)]
        [tally] = self.table.tally(Query(keys, sums, [terms.column(name) for name in columns], self.where))
        lows, highs = np.full((len(columns), *shape), np.inf), np.full((len(columns), *shape), -np.inf)
        parts, outcomes = tally.keys
        lows[:, parts, outcomes], highs[:, parts, outcomes] = tally.lows, tally.highs
        dense = tally.dense(*shape)
        extremes = (dict(zip(columns, ends, strict=True)) for ends in (lows, highs))
        return Totals(dense[..., 0], dense[..., 1], dense[..., 2:], *extremes)

    def sizes(self, parts: Parts) -> Array:
        """The file's weight of each outcome."""
        return np.asarray(self.totals.sums[parts, :, 0].sum(axis=0))

    def factors(self, parts: Parts) -> Array:
        """What each outcome's weights are multiplied by to give the population's mix, keeping the total."""
        sizes = self.sizes(parts)
        if self.shares is None:
            return np.ones(len(sizes))
        return np.asarray(np.array(self.shares, float) * sizes.sum() / np.where(sizes > 0, sizes, np.inf))

    def among(self, parts: Parts) -> Term | None:
        return terms.all_of(self.splits.among(parts), self.where)

    def population_weight(self, parts: Parts) -> Term:
        """Each case's weight once the outcomes of these parts have the population's mix."""
        return self.weight if self.shares is None else self.weight * terms.lookup(self.outcome, self.factors(parts))

    def pool(self, parts: Parts) -> Pool:
        """The rows that share a capacity."""
        if parts not in self._pools:
            whole = self.shares is None and self.weight_column is None
            group, weight = self.label_key(GROUP), self.population_weight(parts)
            self._pools[parts] = Pool(self.table, group, weight, self.among(parts), whole, self._batch(parts))
        return self._pools[parts]

    def _batch(self, parts: Parts) -> Array | None:
        """By group, the cases that the capacity was stated for; None if they are just the rows of `parts`."""
        capacity, splits = self.capacity, self.splits
        if capacity is None:
            return None
        if capacity.per is None and self.volume:
            return np.array([float(self.volume)])
        together = parts if splits.own_batch else splits.parts
        any_size_will_do = capacity.per is None and all(limit.is_share for limit in capacity.limits)
        if any_size_will_do or (together == parts and self.where is None):
            return None
        weights = [self.population_weight(splits.with_part(part)) for part in splits.parts]
        group = self.label_key(GROUP)
        [tally] = self.table.tally(Query([group], [terms.select(PART, weights)], (), splits.among(together)))
        return tally.dense(group.size or 1)[:, 0]

    @cached_property
    def _pools(self) -> dict[Parts, Pool]:
        """Kept, because a pool takes a pass to learn its sizes."""
        return {}

    @cached_property
    def mean_costs(self) -> Sequence[Sequence[Number]]:
        """Each cell's mean cost over the cases of its outcome."""
        if not self.costs.columns:
            return self.costs.matrix()
        sums = self.totals.sums.sum(axis=0)
        sums = np.where(sums[:, :1] > 0, sums, sums.sum(axis=0))
        return [list(row) for row in (self.coefficients * sums / sums[:, :1]).sum(axis=2).tolist()]

    @cached_property
    def sides(self) -> Sides | None:
        return None if self.positive is None else self.costs.sides(self.positive, self.mean_costs)

    @cached_property
    def preference(self) -> tuple[int, ...]:
        """Which of two tied actions is taken: the one on the positive side, as at a threshold."""
        return self.sides.order[::-1] if self.sides else tuple(range(len(self.costs.actions)))

    @cached_property
    def suited_actions(self) -> tuple[int, ...]:
        """For each outcome, the action of someone who believes in that outcome."""
        sides, actions = self.sides, self.costs.actions
        named = [find_label(outcome, actions) for outcome in self.costs.outcomes]
        if sides and len(actions) == 2:
            return sides.order if sides.positive else sides.order[::-1]
        orders = [
            self.preference[::-1] if sides and y == sides.negative else self.preference for y in range(len(named))
        ]
        return tuple(
            min(order, key=[row[y] for row in self.mean_costs].__getitem__) if action is None else action
            for y, (action, order) in enumerate(zip(named, orders, strict=True))
        )

    @cached_property
    def threshold_actions(self) -> tuple[int, ...]:
        """The actions below and from a single threshold. There are none with more than two outcomes."""
        if self.sides is None:
            return ()
        low, high = self.suited_actions[self.sides.negative], self.suited_actions[self.sides.positive]
        return (low, high) if low != high else (self.sides.order[0], self.sides.order[-1])

    def are_probabilities(self, model: Model) -> bool:
        lows, highs = self.totals.lows, self.totals.highs
        return all(
            not score.lower_is_positive and lows[score.column].min() >= 0 and highs[score.column].max() <= 1
            for score in model.scores
        )

    def odds(self, believed: Fraction | None, parts: Parts) -> Fraction:
        """The factor from odds at a positive share of `believed` (None: the share in `parts`) to the population's."""
        if self.positive is None or (self.shares is None and believed is None):
            return Fraction(1)
        sizes = [Fraction(size) for size in self.sizes(parts)]
        own = sizes[self.positive] / sum(sizes)
        source, target = believed or own, self.shares[self.positive] if self.shares else own
        return target / (1 - target) * (1 - source) / source if 0 < source < 1 else Fraction(1)

    @cached_property
    def score_odds(self) -> Fraction:
        """The correction to the scores as they are."""
        return self.odds(self.scored_at, self.splits.parts)


def as_terms(cost_terms: Sequence[Monomial]) -> list[Term]:
    return [terms.from_expression(Call("*", term)) if term else terms.number(1) for term in cost_terms]
