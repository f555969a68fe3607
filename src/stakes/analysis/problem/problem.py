"""The cases, the costs and what the user said of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from stakes.analysis.capacity.cutoffs import Pool
from stakes.analysis.problem.action_roles import ActionRoles
from stakes.analysis.problem.assurance import Evidence
from stakes.analysis.problem.case_terms import CaseTerms
from stakes.analysis.problem.clustering import Clustering
from stakes.analysis.problem.population import Population
from stakes.analysis.problem.splits import Parts, Splits
from stakes.analysis.problem.totals import Totals, tally_totals
from stakes.backends.table import Array, Query, Table
from stakes.core import terms
from stakes.core.capacity import Capacity
from stakes.core.costs import CostTable, Sides
from stakes.core.labels import column_key
from stakes.core.rules import Score
from stakes.core.targets import Target
from stakes.core.terms import Term
from stakes.io.cases.layout import GROUP, PART, Cases


@dataclass(frozen=True)
class Model:
    """One score for the positive outcome, or one for each of more than two outcomes."""

    name: str
    scores: tuple[Score, ...]


@dataclass(frozen=True)
class Problem:
    """`shares` are the outcomes' shares of the population, where those differ from the file's.

    `where` narrows the problem to some of the cases, such as one segment.
    """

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
    targets: Sequence[Target] = ()
    assure: Fraction | None = None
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
        problem = replace(self, costs=costs)
        if costs.cost_terms == self.costs.cost_terms:
            vars(problem).update(
                per_case=self.per_case, totals=self.totals, clustering=self.clustering, _pools=self._pools
            )
        return problem

    def trusts(self, column: str) -> bool:
        """Whether the user vouched for the column."""
        return column_key(column) in self.trusted

    def among(self, parts: Parts) -> Term | None:
        """Whether a case is one of the problem's, and in these parts; None if every case is."""
        return terms.all_of(self.splits.among(parts), self.where)

    @cached_property
    def coefficients(self) -> Array:
        """Shape (actions, outcomes, cost terms)."""
        return np.array(self.costs.coefficients(self.costs.cost_terms), float)

    @cached_property
    def per_case(self) -> CaseTerms:
        return CaseTerms(self.cases, self.costs, self.splits, self.weight_column, self.frequency_column)

    @cached_property
    def totals(self) -> Totals:
        scores = (score.column for model in self.models for score in model.scores)
        return tally_totals(self.table, self.per_case, list(dict.fromkeys([*scores, *self.costs.columns])), self.where)

    @cached_property
    def population(self) -> Population:
        return Population(self.shares, self.positive, self.per_case, self.totals)

    @cached_property
    def clustering(self) -> Clustering:
        return Clustering(self.cases, self.per_case, self.where)

    @cached_property
    def score_odds(self) -> Fraction:
        """What the odds of the scores, as they are, must be multiplied by to hold for the population."""
        return self.population.odds(self.scored_at, self.splits.parts)

    @cached_property
    def roles(self) -> ActionRoles:
        if not self.costs.columns:
            return ActionRoles(self.costs, self.positive, self.costs.matrix())
        sums = self.totals.sums.sum(axis=0)  # (outcomes, cost terms)
        sums = np.where(sums[:, :1] > 0, sums, sums.sum(axis=0))  # An outcome without cases takes those of all.
        return ActionRoles(self.costs, self.positive, (self.coefficients * sums / sums[:, :1]).sum(axis=2).tolist())

    @property
    def sides(self) -> Sides | None:
        return self.roles.sides

    @property
    def has_only_floors(self) -> bool:
        return all(target.is_floor for target in self.targets)

    @property
    def first_cut_decides_targets(self) -> bool:
        """Whether each depends only on who gets the mildest action."""
        sides = self.sides
        return bool(sides and (len(sides.order) == 2 or all(x.action == sides.order[0] for x in self.targets)))

    def evidence(self, parts: Parts) -> Evidence:
        sizes, squares = self.totals.sizes(parts), self.totals.squares[parts, :].sum(axis=0)
        spreads = self.population.factors(parts) * squares / np.where(sizes > 0, sizes, 1)
        return Evidence(spreads * self.clustering.mean_size(parts))

    def pool(self, parts: Parts) -> Pool:
        """These rows, as they share a capacity."""
        if parts not in self._pools:
            self._pools[parts] = Pool(
                self.table,
                group=self.per_case.label_key(GROUP),
                weight=self.population.weight(parts),
                where=self.among(parts),
                whole=self.shares is None and self.weight_column is None,
                batch=self._batch(parts),
            )
        return self._pools[parts]

    @cached_property
    def _pools(self) -> dict[Parts, Pool]:
        """Kept, because a pool takes a pass to learn its sizes."""
        return {}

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
        weights = [self.population.weight(splits.with_part(part)) for part in splits.parts]
        group = self.per_case.label_key(GROUP)
        [tally] = self.table.tally(Query([group], [terms.select(PART, weights)], (), splits.among(together)))
        return tally.dense(group.size or 1)[:, 0]
