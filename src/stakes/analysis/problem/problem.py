"""The cases, the costs and what the user said of them."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from stakes.analysis.capacity.pool import Pool
from stakes.analysis.problem.action_roles import ActionRoles
from stakes.analysis.problem.assurance import Evidence
from stakes.analysis.problem.case_terms import CaseTerms
from stakes.analysis.problem.clustering import Clustering
from stakes.analysis.problem.population import Population
from stakes.analysis.problem.splits import Parts, Splits
from stakes.analysis.problem.totals import Totals, tally_totals
from stakes.analysis.problem.unseen_cases import UnseenCases
from stakes.backends.table import Array, Key, Query, Table
from stakes.core import terms
from stakes.core.capacity import Capacity, Decider, Limit
from stakes.core.costs import CostTable, Sides
from stakes.core.knock_outs import NONE, KnockOuts
from stakes.core.labels import column_key
from stakes.core.records import record
from stakes.core.rules import Score
from stakes.core.staff import Staff
from stakes.core.targets import Target
from stakes.core.terms import Term
from stakes.io.cases.layout import GROUP, PART, Cases


@record
class Model:
    """One score for the positive outcome, or one for each of more than two outcomes."""

    name: str
    scores: tuple[Score, ...]


@record
class Problem:
    """`shares` are the outcomes' shares of the population, where those differ from the file's.

    `where` narrows the problem to some of the cases, such as one segment. Under `realtime`, the limits are there and
    `capacity` is None. With `staff`, their size is that of the team. `whole` is set on the problem that is a `rest`.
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
    knock_outs: KnockOuts = NONE
    realtime: Capacity | None = None
    staff: Staff | None = None
    tune_by: str | None = None
    unseen: UnseenCases | None = None
    whole: "Problem | None" = None

    @property
    def table(self) -> Table:
        return self.cases.table

    def with_costs(self, costs: CostTable) -> "Problem":
        """The same problem under other values of the costs. What took a pass over the cases is kept where it holds."""
        return (
            self._keeping_passes(costs=costs)
            if costs.cost_terms == self.costs.cost_terms
            else replace(self, costs=costs)
        )

    def with_limits(self, *, capacity: Capacity | None = None, realtime: Capacity | None = None) -> "Problem":
        """With limits, with none, or with the same ones in other sizes or met in another way."""
        return self._keeping_passes(capacity=capacity, realtime=realtime)

    def with_targets(self, targets: Sequence[Target]) -> "Problem":
        return self._keeping_passes(targets=targets)

    def _keeping_passes(self, **changes: Any) -> "Problem":
        problem = replace(self, **changes)
        vars(problem).update({name: getattr(self, name) for name in ("per_case", "totals", "clustering")})
        if self.limits and problem.limits:
            vars(problem)["_pools"] = self._pools
        if self.whole:
            vars(problem)["_knocked_out"] = self._knocked_out
        elif self.knock_outs:
            vars(problem)["rest"] = self.rest._keeping_passes(**changes, whole=problem)
        return problem

    @cached_property
    def rest(self) -> "Problem":
        """The cases that the knock-outs leave to the score, and that rules are fitted to."""
        if not self.knock_outs or self.whole:
            return self
        return replace(self, where=terms.all_of(self.where, self.knock_outs.leave), whole=self)

    def at_work(self, decider: Decider) -> Decider:
        """As it must decide new cases. Those that today's policy hides, it must leave as they are."""
        if self.unseen is None or decider.rule.is_already_made:
            return decider
        return replace(decider, knock_outs=KnockOuts.of([self.unseen.knock_out, *decider.knock_outs]))

    @property
    def everyone(self) -> "Problem":
        return self.whole or self

    def knocked_out(self, parts: Parts) -> Array:
        """Of a `rest`: the sums of the other cases, by action, outcome and cost term, in the population's mix."""
        if not self.whole:
            return np.zeros(self.coefficients.shape)
        return np.asarray(self._knocked_out[parts, :].sum(axis=0) * self.population.factors(parts)[:, None])

    @cached_property
    def _knocked_out(self) -> Array:
        per_case, knock_outs, (actions, outcomes, _) = self.per_case, self.knock_outs, self.coefficients.shape
        keys = [per_case.part_key, Key(knock_outs.before(terms.number(0)), actions), per_case.outcome_key]
        sums = [per_case.weight * term for term in per_case.cost_terms]
        [tally] = self.table.tally(Query(keys, sums, (), (knock_outs.first < len(knock_outs)) & self.everyone.where))
        return tally.dense(len(self.splits.parts), actions, outcomes)

    @property
    def limits(self) -> Capacity | None:
        """Whether they are met in a batch or on average."""
        return self.capacity or self.realtime

    def average_room(self, limit: Limit, rows: Parts) -> float:
        """The places that these rows have in all, at the rate of the tuning rows, once the knock-outs have theirs."""
        everyone, tuning = self.everyone, self.splits.tuning
        pool = everyone.pool(tuning)
        room = float((pool.slots(limit) - pool.reserved(limit, self.knock_outs)).sum())
        return max(room, 0.0) * float(everyone.totals.sizes(rows).sum() / everyone.totals.sizes(tuning).sum())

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
        totals = tally_totals(
            self.table, self.per_case, list(dict.fromkeys([*scores, *self.costs.columns])), self.where
        )
        # A score is a probability only if it is one for every case.
        return replace(totals, lows=self.whole.totals.lows, highs=self.whole.totals.highs) if self.whole else totals

    @cached_property
    def population(self) -> Population:
        if self.whole:
            return self.whole.population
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
        if self.whole:
            return self.whole.roles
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
        if sides is None or len(sides.order) == 2:
            return sides is not None
        return not self.realtime and all(target.action == sides.order[0] for target in self.targets)

    def evidence(self, parts: Parts) -> Evidence:
        if self.whole:
            return self.whole.evidence(parts)
        sizes, squares = self.totals.sizes(parts), self.totals.squares[parts, :].sum(axis=0)
        spreads = self.population.factors(parts) * squares / np.where(sizes > 0, sizes, 1)
        return Evidence(spreads * self.clustering.mean_size(parts))

    def pool(self, parts: Parts) -> Pool:
        """These rows, as they share a capacity."""
        if self.whole:
            return self.whole.pool(parts).after(self.knock_outs)
        if parts not in self._pools:
            self._pools[parts] = Pool(
                self.table,
                group=self.per_case.label_key(GROUP),
                weight=self.population.weight(parts),
                where=self.among(parts),
                whole=self.shares is None and self.weight_column is None,
                batch=self._batch(parts),
                unseen=self._unseen_in_batch(parts),
            )
        return self._pools[parts]

    @cached_property
    def _pools(self) -> dict[Parts, Pool]:
        """Kept, because a pool takes a pass to learn its sizes."""
        return {}

    def _batch(self, parts: Parts) -> Array | None:
        """By group, the cases that the capacity was stated for; None if they are just the rows of `parts`."""
        capacity, splits = self.limits, self.splits
        if capacity is None:
            return None
        if capacity.per is None and self.volume:
            return np.array([float(self.volume)])
        together = parts if splits.own_batch else splits.parts
        any_size_will_do = capacity.per is None and all(limit.is_share for limit in capacity.limits)
        if (any_size_will_do and not self.unseen) or (together == parts and self.where is None):
            return None
        weights = [self.population.weight(splits.with_part(part)) for part in splits.parts]
        group = self.per_case.label_key(GROUP)
        [tally] = self.table.tally(Query([group], [terms.select(PART, weights)], (), splits.among(together)))
        return tally.dense(group.size or 1)[:, 0]

    def _unseen_in_batch(self, parts: Parts) -> tuple[int, Array] | None:
        unseen, splits = self.unseen, self.splits
        if unseen is None or self.limits is None:
            return None
        if self.limits.per is None and self.volume:
            return unseen.action, np.array([float(self.volume) * self.unseen_per_seen])
        code = GROUP.value if self.limits.per else None
        return unseen.action, unseen.among(splits, parts if splits.own_batch else splits.parts, code)

    @property
    def unseen_per_seen(self) -> float:
        """Among the judged cases."""
        judged = self.splits.judged
        return (
            float(self.unseen.among(self.splits, judged)[0] / self.totals.sizes(judged).sum()) if self.unseen else 0.0
        )
