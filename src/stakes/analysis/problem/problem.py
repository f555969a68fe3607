"""This module holds the decision problem: the cases, the costs and what the user said of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from stakes.analysis.capacity.pool import Pool
from stakes.analysis.problem.action_roles import ActionRoles
from stakes.analysis.problem.case_terms import CaseTerms
from stakes.analysis.problem.clustering import Clustering
from stakes.analysis.problem.population import Population
from stakes.analysis.problem.splits import Parts, Splits
from stakes.analysis.problem.totals import Totals, tally_totals
from stakes.analysis.problem.unseen_cases import EVERYONE, UnseenCases
from stakes.backends.table import Array, Key, Query, Table
from stakes.core import terms, tolerances
from stakes.core.constraints import NO_CONSTRAINTS, ONE, Constraints, Labels
from stakes.core.costs import CostTable, Sides
from stakes.core.decider import Decider
from stakes.core.expression import Expression
from stakes.core.knock_outs import NONE, KnockOuts
from stakes.core.label_maps import map_of
from stakes.core.labels import column_key
from stakes.core.named_bands import NamedBands, bands_of
from stakes.core.rules import Score
from stakes.core.terms import Term
from stakes.io.cases.layout import FOLDS, GROUP, PART, Cases, lacks_score


@dataclass(frozen=True)
class Model:
    """This names a model's scores: one for the positive outcome, or one for each of more than two outcomes."""

    name: str
    scores: tuple[Score, ...]
    second: Score | None = None  # a score that is calibrated together with the model's one


@dataclass(frozen=True)
class Problem:
    """This is the cases, the costs and the user's settings, with the sums that every step of an evaluation shares.

    `shares` are the outcomes' shares of the population, where those differ from the file's. `scored_at` is the share of
    positives that the scores were made for. `known_after` has the cost columns that are known only after the outcome,
    and `trusted` the columns that the user vouched for. `unseen` has the cases whose outcome today's policy hid.

    `where` narrows the problem to some of the cases, such as one segment. `whole` is set on a `rest`, the problem of
    the cases that the knock-outs leave, and is the problem of all the cases.
    """

    cases: Cases
    costs: CostTable
    positive: int | None
    splits: Splits
    models: Sequence[Model]
    sampling_weight: Term | None = None
    frequency_column: str | None = None
    shares: Sequence[Fraction] | None = None
    scored_at: Fraction | None = None
    constraints: Constraints = NO_CONSTRAINTS
    calibrate: str | None = None
    known_after: Sequence[str] = ()
    trusted: frozenset[str] = frozenset()
    outcomes_lacking: float = 0.0  # the share of a saved policy's cases that were left out for want of an outcome
    outcomes_complete: bool = False  # the user vouches that none is still to arrive
    volume: Fraction | None = None
    seed: int = 0
    where: Term | None = None
    knock_outs: KnockOuts = NONE
    tune_by: str | None = None
    unseen: UnseenCases | None = None
    whole: "Problem | None" = None
    bands: Sequence[NamedBands] = ()
    combined: Model | None = None  # the model of two scores together, which has just one rule

    def bands_of(self, scores: Sequence[Score]) -> NamedBands | None:
        """Return the bands of a model's one score, or None unless it is known only by those."""
        return bands_of(scores[0].column, self.bands) if len(scores) == 1 else None

    def are_ranges(self, column: str) -> bool:
        """Return whether a column's labels named ranges, so that its numbers are only the edges of those."""
        return bool((labels := map_of(column, self.cases.maps)) and labels.edges)

    @property
    def table(self) -> Table:
        """The table of cases, which answers queries for sums."""
        return self.cases.table

    def with_costs(self, costs: CostTable) -> "Problem":
        """Return the same problem under other costs.

        The cached sums over the cases are reused if the new costs read the same products of columns.
        """
        return (
            self._replace_keeping_sums(costs=costs)
            if costs.cost_terms == self.costs.cost_terms
            else replace(self, costs=costs)
        )

    def with_constraints(self, constraints: Constraints) -> "Problem":
        """Return the same problem under other constraints, reusing what took a pass over the cases."""
        return self._replace_keeping_sums(constraints=constraints)

    def narrowed(self, where: Term, is_group_kept: Array) -> "Problem":
        """Return a copy for judging rules on just some whole batches, such as days: the cases that meet `where`.

        `is_group_kept` marks the same batches. The cases keep the weights that they have in the full problem.
        """
        problem, pool = self._replace_keeping_sums(where=terms.all_of(self.where, where)), self.pool(self.splits.judged)
        part = replace(
            pool, where=terms.all_of(where, pool.where), batch=pool.sizes if pool.batch is None else pool.batch
        )
        vars(part)["sizes"] = pool.sizes * is_group_kept
        vars(problem)["_pools"] = {self.splits.judged: part}
        return problem

    def judged_on(self, folds: Parts) -> "Problem":
        """Return the same problem with only these folds judged. It is for judging rules, and not for fitting them."""
        return self._replace_keeping_sums(splits=replace(self.splits, judged=folds))

    def _replace_keeping_sums(self, **changes: Any) -> "Problem":
        """Return a copy with these fields changed, which reuses the cached sums that took a pass over the cases."""
        problem = replace(self, **changes)
        vars(problem).update({name: getattr(self, name) for name in ("per_case", "totals", "own_totals", "clustering")})
        vars(problem)["_amounts_known"] = self._amounts_known
        # A pool depends on what a batch is, and on the places that the unseen cases take.
        if problem._batching == self._batching and problem.unseen is self.unseen:
            vars(problem)["_pools"] = self._pools
        if self.whole:
            vars(problem)["_knocked_out"] = self._knocked_out
        elif self.knock_outs:
            vars(problem)["rest"] = self.rest._replace_keeping_sums(**changes, whole=problem)
        return problem

    @cached_property
    def rest(self) -> "Problem":
        """The problem of just the cases that no knock-out decides, which are those that rules are fitted to.

        A knock-out is a condition that forces an action, whatever the score.
        """
        if not self.knock_outs or self.whole:
            return self
        return replace(self, where=terms.all_of(self.where, self.knock_outs.leaves_case), whole=self)

    def for_new_cases(self, decider: Decider) -> Decider:
        """Return the decider as it must decide new cases, including those whose outcome today's policy hides.

        A last knock-out keeps today's action for those, unless an earlier knock-out decides them.
        """
        if self.unseen is None or decider.rule.is_already_made:
            return decider
        return replace(decider, knock_outs=KnockOuts.of([*decider.knock_outs, self.unseen.knock_out]))

    def decided_by(self, decider: Decider) -> "Problem":
        """Return the problem with its cases of unknown outcome, such as declined loans, given this decider's actions.

        That is the problem itself, unless the decider's knock-outs are not the problem's. Then all those cases keep
        today's action.
        """
        if self.unseen is None or decider.knock_outs == self.knock_outs:
            return self
        return self._replace_keeping_sums(unseen=self.unseen.with_todays_action)

    @property
    def everyone(self) -> "Problem":
        """The problem of all the cases, including those that knock-outs decide."""
        return self.whole or self

    def knocked_out(self, parts: Parts) -> Array:
        """Return the weighted sums of the cost terms over the cases in these rows that knock-outs decide.

        The shape is (actions, outcomes, cost terms), in the population's mix of outcomes. The sums are zero unless this
        problem is a `rest`, which leaves those cases out.
        """
        if not self.whole:
            return np.zeros(self.coefficients.shape)
        return np.asarray(self._knocked_out[parts, :].sum(axis=0) * self.population.factors(parts)[:, None])

    @cached_property
    def _knocked_out(self) -> Array:
        """The knocked-out cases' sums of the cost terms, with shape (parts, actions, outcomes, cost terms)."""
        return self._sums_of_knocked_out(self.per_case.cost_terms)

    def _sums_of_knocked_out(self, amounts: Sequence[Term]) -> Array:
        """Add up these amounts over the knocked-out cases in one pass, to shape (parts, actions, outcomes, amounts)."""
        per_case, knock_outs, (actions, outcomes, _) = self.per_case, self.knock_outs, self.coefficients.shape
        keys = [per_case.part_key, Key(knock_outs.action_or(terms.number(0)), actions), per_case.outcome_key]
        sums = [per_case.weight * term for term in amounts]
        [tally] = self.table.tally(Query(keys, sums, (), (knock_outs.first < len(knock_outs)) & self.everyone.where))
        return tally.dense(len(self.splits.parts), actions, outcomes)

    def knocked_out_amount(self, amount: Expression, parts: Parts) -> Array:
        """Return the sum of a constraint's amount over the knocked-out cases in these rows, by action and outcome.

        As with `knocked_out`, it is zero unless this problem is a `rest`.
        """
        if amount == ONE or not self.whole:
            return self.knocked_out(parts)[..., 0]
        if (key := ("knocked out", amount)) not in self._amounts_known:
            self._amounts_known[key] = self._sums_of_knocked_out([terms.from_expression(amount)])[..., 0]
        return np.asarray(self._amounts_known[key][parts, :].sum(axis=0) * self.population.factors(parts))

    def typical_size(self, amount: Expression) -> float:
        """Return the size-weighted mean of a per-case amount a, with weights w: sum(w a^2) / sum(w |a|).

        The larger that is, the more the amount's sum varies. A constant amount is returned as it is.
        """
        if isinstance(amount, Fraction):
            return float(amount)
        if (key := ("size", amount)) not in self._amounts_known:
            size, weight = terms.apply("abs", terms.from_expression(amount)), self.per_case.weight
            [tally] = self.table.tally(Query((), [weight * size * size, weight * size], (), self.everyone.where))
            self._amounts_known[key] = tally.sums[0] / np.maximum(tally.sums[1], tolerances.TINY)
        return float(self._amounts_known[key][0])

    @cached_property
    def _amounts_known(self) -> dict[tuple[str, Expression], Array]:
        """The cache of `knocked_out_amount` and `typical_size`, each of which takes a pass for each amount."""
        return {}

    def trusts(self, column: str) -> bool:
        """Return whether the user vouched for the column."""
        return column_key(column) in self.trusted

    @property
    def may_be_thinned(self) -> bool:
        """Whether the file may be a downsample, whose batches have fewer cases than the real ones.

        That is so if a prevalence is stated and nothing tells the real size: no weights, and no volume or trusted batch
        column.
        """
        per = self.constraints.per
        is_size_known = self.sampling_weight is not None or (self.trusts(per) if per else self.volume is not None)
        return self.shares is not None and not is_size_known

    def among(self, parts: Parts) -> Term | None:
        """Return the term for whether a case is one of the problem's and in these parts, or None if every case is."""
        return terms.all_of(self.where, self.splits.among(parts))

    @cached_property
    def coefficients(self) -> Array:
        """The cost table as an array of coefficients, with shape (actions, outcomes, cost terms).

        The cost terms are the products of columns in the costs. With the terms 1 and `amount`, `5 + 2 * amount` is [5,
        2].
        """
        return np.array(self.costs.coefficients(self.costs.cost_terms), float)

    @cached_property
    def per_case(self) -> CaseTerms:
        """The terms for each case's outcome, part, weight and costs."""
        return CaseTerms(self.cases, self.costs, self.splits, self.sampling_weight, self.frequency_column)

    @cached_property
    def totals(self) -> Totals:
        """The cases' counts, weights and sums of cost terms, and the columns' ranges, by part (fold) and outcome.

        A score's range is that of the cases which no knock-out decides. A cost column's is that of all the cases.
        """
        if not self.knock_outs or not self.models:
            return self.own_totals
        everyone, rest = self.everyone.own_totals, self.rest.own_totals
        source = {name: everyone if name in self.costs.columns else rest for name in rest.lows}
        lows, highs = {x: source[x].lows[x] for x in source}, {x: source[x].highs[x] for x in source}
        return replace(self.own_totals, lows=lows, highs=highs)

    @cached_property
    def own_totals(self) -> Totals:
        """The counts, weights, sums and column ranges of just this problem's cases, from one pass over them.

        Unlike in `totals`, the ranges make no allowance for knock-outs.
        """
        scores = (score.column for model in self.models for score in model.scores)
        columns = list(dict.fromkeys([*scores, *self.costs.columns]))
        totals = tally_totals(self.table, self.per_case, columns, self.where)
        return replace(totals, edges=frozenset(filter(self.are_ranges, columns)))

    def having(self, model: Model) -> "Problem":
        """Return the problem of one model, on just the cases for which its priced score was bought."""
        has_score = terms.where(lacks_score(model.scores[0].column), 0, 1) > 0
        return replace(self.everyone, models=[model], combined=None, where=terms.all_of(self.everyone.where, has_score))

    def has_cases_to_calibrate(self, score: Score) -> bool:
        """Return whether enough tuning cases of each outcome have this priced score for every fold to calibrate it."""
        cases = self.having(Model(score.column, (score,))).rest.totals.cases
        return all(cases[rows, :].sum(axis=0).min() >= FOLDS for rows in self.splits.fits)

    def cases_lacking(self, column: str, among: Term | None = None) -> float:
        """Return the number of the problem's cases that lack a priced score and meet `among`. It takes a pass."""
        where = terms.all_of(self.where, lacks_score(column), among)
        return float(self.table.tally(Query((), [self.per_case.powers[0]], (), where))[0].sums.sum())

    def lacks_scores(self, scores: Sequence[Score]) -> Term:
        """Return the term for whether a case has no usable score, and so must be knocked out.

        That is a missing score or, among probabilities, a code outside 0 to 1.
        """
        gaps = [lacks_score(score.column) for score in scores]
        for score in scores:
            if score.column in self.totals.lows and self.totals.are_probabilities([score]):
                gaps += [score.term < 0.0, score.term > 1.0]
        return terms.fold("or", gaps)

    @cached_property
    def population(self) -> Population:
        """The reweighting from the file's mix of outcomes to the population's."""
        if self.whole:
            return self.whole.population
        return Population(self.shares, self.positive, self.per_case, self.totals)

    @cached_property
    def clustering(self) -> Clustering:
        """The source of design effects: how much clustered rows, such as one customer's, inflate a variance."""
        return Clustering(self.cases, self.per_case, self.where)

    @cached_property
    def score_odds(self) -> Fraction:
        """The factor by which the uncalibrated scores' odds must be multiplied to hold for the population."""
        return self.population.odds(self.scored_at, self.splits.parts)

    @cached_property
    def roles(self) -> ActionRoles:
        """The roles of the actions, such as which suits which outcome, judged by the mean costs of all the cases."""
        if self.whole:
            return self.whole.roles
        if not self.costs.columns:
            return ActionRoles(self.costs, self.positive, self.costs.matrix())
        sums = self.totals.sums.sum(axis=0)  # (outcomes, cost terms)
        sums = np.where(sums[:, :1] > 0, sums, sums.sum(axis=0))  # An outcome without cases takes those of all.
        return ActionRoles(self.costs, self.positive, (self.coefficients * sums / sums[:, :1]).sum(axis=2).tolist())

    @property
    def sides(self) -> Sides | None:
        """The positive outcome and the actions from mildest to strongest, or None with more than two outcomes."""
        return self.roles.sides

    @property
    def labels(self) -> Labels:
        """The names of the actions and outcomes, with the positive outcome and the mildest action, for the
        constraints.
        """
        return Labels(
            self.costs.actions, self.costs.outcomes, self.positive, self.sides.order[0] if self.sides else None
        )

    def effective_weights(self, parts: Parts) -> Array:
        """Return, by outcome, the weight that one independent case stands for in these rows.

        It is sum(w^2) / sum(w) in the population's mix of outcomes, times the effective size of a cluster.
        """
        if self.whole:
            return self.whole.effective_weights(parts)
        sizes, squares = self.totals.sizes(parts), self.totals.squares[parts, :].sum(axis=0)
        effective_weights = self.population.factors(parts) * squares / np.where(sizes > 0, sizes, 1)
        return np.asarray(effective_weights * self.clustering.mean_size(parts))

    def pool(self, parts: Parts) -> Pool:
        """Return these rows as a pool of cases that share a capacity. It is cached."""
        if self.whole:
            return self.whole.pool(parts).after(self.knock_outs)
        if parts not in self._pools:
            self._pools[parts] = Pool(
                self.table,
                group=self.per_case.label_key(GROUP),
                weight=self.population.weight(parts),
                where=self.among(parts),
                whole=self.shares is None and self.sampling_weight is None,
                batch=self._batch(parts),
                unseen=self._unseen_in_batch(parts),
            )
        return self._pools[parts]

    @cached_property
    def _pools(self) -> dict[Parts, Pool]:
        """The cache of `pool`, by set of rows, since a pool takes a pass to learn its sizes."""
        return {}

    @property
    def _batching(self) -> tuple[str | None, bool, bool]:
        """The settings that decide a batch's size, which tell whether a copy of the problem can reuse its pools.

        They are the batch's column, whether there are limits, and whether all limits are shares of the cases.
        """
        limits = self.constraints.limits
        return self.constraints.per, bool(limits), all(limit.is_share for limit in limits)

    def _batch(self, parts: Parts) -> Array | None:
        """Return the size of each whole batch that a capacity was stated for, of which these rows may be only a part.

        That is the stated volume, or the weight of each batch over all the rows that share it. It is None if these rows
        can be taken as the whole batch.
        """
        constraints, splits = self.constraints, self.splits
        if constraints.per is None and self.volume and constraints.limits:
            return np.array([float(self.volume)])
        together = splits.side_holding(parts[0]) if splits.own_batch else splits.parts
        any_size_will_do = constraints.per is None and all(limit.is_share for limit in constraints.limits)
        if (any_size_will_do and not self.unseen) or (together == parts and self.where is None):
            return None
        weights = [self.population.weight(splits.side_holding(part)) for part in splits.parts]
        group = self.per_case.label_key(GROUP)
        [tally] = self.table.tally(Query([group], [terms.select(PART, weights)], (), splits.among(together)))
        return tally.dense(group.size or 1)[:, 0]

    def _unseen_in_batch(self, parts: Parts) -> dict[Expression, Array] | None:
        """Return the sums of the cases without outcomes that share a batch with these rows, or None without such cases.

        They are by amount, each with shape (groups, actions).
        """
        unseen, splits, per = self.unseen, self.splits, self.constraints.per
        if unseen is None:
            return None
        if per is None and self.volume and self.constraints.limits:
            stretch = float(self.volume) / float(self.totals.sizes(splits.judged).sum())
            return {amount: sums * stretch for amount, sums in unseen.among(splits, splits.judged).items()}
        return unseen.among(splits, parts if splits.own_batch else splits.parts, GROUP.value if per else EVERYONE)

    def unseen_amount(self, amount: Expression, parts: Parts) -> Array:
        """Return, by action, the sum of an amount over the cases without outcomes that belong with these rows.

        The tuning rows and the judged rows each have their own. A fold has its share of them.
        """
        if self.unseen is None:
            return np.zeros(len(self.costs.actions))
        side, totals = self.splits.side_holding(parts[0]), self.everyone.totals
        share = totals.sizes(parts).sum() / totals.sizes(side).sum()
        return np.asarray(self.unseen.among(self.splits, side)[amount][0] * share)

    def action_shares(self, seen: Array, parts: Parts) -> Array:
        """Return each action's share of all the cases, including those without outcomes.

        `seen` has the weight of these rows that gets each action, with shape (..., actions).
        """
        everyone = seen + self.unseen_amount(ONE, parts)
        return np.asarray(everyone / everyone.sum(axis=-1, keepdims=True))

    @property
    def unseen_per_seen(self) -> float:
        """The number of cases without an outcome for each judged case that has one."""
        judged = self.splits.judged
        return float(self.unseen_amount(ONE, judged).sum() / self.everyone.totals.sizes(judged).sum())
