"""This module counts the cases that share a capacity, and the places that they have."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stakes.backends.table import Array, Key, Query, Table
from stakes.core import terms
from stakes.core.constraints import ONE, Limit, Usage
from stakes.core.expression import Expression
from stakes.core.knock_outs import KnockOuts
from stakes.core.terms import Term


@dataclass(frozen=True)
class Pool:
    """This is the cases that share a capacity, within each group or batch.

    If `whole`, they are unweighted, so places are whole numbers. `left_by` is set on the pool that knock-outs leave,
    and has the pool of all the cases and those knock-outs.

    A capacity belongs to a batch. Where these cases are only part of it, or a sample of it, `batch` has its size for
    each group, and they get their proportion of its places. `unseen` is of the further cases of the batch that are
    not in the table: for each amount that a limit counts, its sum by group and action.
    """

    table: Table
    group: Key
    weight: Term
    where: Term | None
    whole: bool
    batch: Array | None = None
    unseen: Mapping[Expression, Array] | None = None
    left_by: "tuple[Pool, KnockOuts] | None" = None

    @property
    def groups(self) -> int:
        """The number of groups of cases, such as days, each of which has a capacity of its own."""
        return self.group.size or 1

    @cached_property
    def sizes(self) -> Array:
        """The weight of the cases in each group."""
        return self.total(terms.number(1))

    def total(self, amount: Term, among: Term | None = None) -> Array:
        """Return each group's weighted sum of an amount, over the cases that meet `among` if given. It takes a pass."""
        [tally] = self.table.tally(Query([self.group], [self.weight * amount], (), terms.all_of(self.where, among)))
        return tally.dense(self.groups)[:, 0]

    @property
    def batches(self) -> float:
        """The number of whole batches that these cases amount to: half of each of 60 days is 30."""
        return float(self.share_of_batch.sum())

    @property
    def _batch(self) -> Array:
        """The size of each group's whole batch, which is just these cases unless `batch` says otherwise."""
        return self.sizes if self.batch is None else self.batch

    @property
    def share_of_batch(self) -> Array:
        """The share of each group's whole batch that these cases are."""
        if self.left_by:
            return self.left_by[0].share_of_batch
        return np.asarray(self.sizes / np.where(self._batch > 0, self._batch, 1))

    def slots(self, limit: Limit) -> Array:
        """Return how much of the limit's capacity, in cases or money, these cases have in each group, such as a day.

        That is the whole batch's capacity, times the share of the batch that these cases are. What goes to knocked-out
        cases, or to cases that are not in the table, is taken off.
        """
        if self.left_by:
            everyone, knock_outs = self.left_by
            return np.asarray(np.maximum(everyone.slots(limit) - everyone.reserved(limit, knock_outs), 0))
        cases = self._batch + (self.unseen[ONE].sum(axis=1) if self.unseen else 0)
        if not limit.is_share:
            places = np.full(self.groups, float(limit.bound))
        elif self.whole and limit.is_rounded:
            places = np.array([int(size) * limit.bound // 1 for size in cases], float)
        elif self.unseen:
            places = cases * float(limit.bound)
        else:
            return self.sizes * float(limit.bound)
        return np.asarray(np.maximum(places - self.taken_by_unseen(limit), 0) * self.share_of_batch)

    def taken_by_unseen(self, limit: Limit) -> Array:
        """Return how much of the limit each group's whole batch spends on the cases whose outcome is unknown."""
        taken = (self.unseen[each.amount][:, each.action] for each in limit.usage) if self.unseen else ()
        return sum(taken, np.zeros(self.groups))

    def used(self, limit: Limit, actions: Term) -> Array:
        """Return how much of the limit each group's cases use, if each gets the action given by the term `actions`.

        It takes a pass over the cases.
        """
        return self.total(limit.taken_when_asked(actions), limit.asked_by(actions))

    def reserved(self, limit: Limit, knock_outs: KnockOuts) -> Array:
        """Return how much of the limit is used, in each group, by the cases whose action the knock-outs force."""
        if not any(map(knock_outs.takes, limit.actions)):
            return np.zeros(self.groups)
        if (key := (knock_outs, limit.usage)) not in self._reserved:
            self._reserved[key] = self.used(limit, knock_outs.action)
        return self._reserved[key]

    @cached_property
    def _reserved(self) -> dict[Hashable, Array]:
        """The cache of `reserved`, by knock-outs and usage, since each answer takes a pass."""
        return {}

    def after(self, knock_outs: KnockOuts) -> "Pool":
        """Return the pool of the cases that no knock-out decides, with the capacity that the others leave."""
        if not knock_outs:
            return self
        if knock_outs not in self._derived_pools:
            where = terms.all_of(self.where, knock_outs.leaves_case)
            self._derived_pools[knock_outs] = replace(self, where=where, left_by=(self, knock_outs))
        return self._derived_pools[knock_outs]

    def by_usage(self, usage: Usage) -> "Pool":
        """Return the same pool, with each weight multiplied by what the case uses of a limit, such as money."""
        if usage.amount == ONE:
            return self
        if usage.amount not in self._derived_pools:
            self._derived_pools[usage.amount] = replace(self, weight=self.weight * usage.term)
        return self._derived_pools[usage.amount]

    @cached_property
    def _derived_pools(self) -> dict[Hashable, "Pool"]:
        """The cache of the pools made by `after` and `by_usage`, since a pool takes a pass to learn its sizes."""
        return {}
