"""Whole decisions for new cases, a batch at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from stakes.analysis.capacity.pool import Pool
from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.backends.numpy.store import Store
from stakes.backends.progress import progress
from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.applied import Applied, Workload, far_from_promise
from stakes.core.policy import PolicySpec
from stakes.core.records import record
from stakes.core.results import Caveat
from stakes.core.terms import Term
from stakes.deploy.inputs import wanted_by
from stakes.deploy.ties import Contests, TieOrder
from stakes.io.cases.checks import of_policy
from stakes.io.cases.layout import GROUP
from stakes.io.loading import enforce
from stakes.io.reading.options import DEFAULTS, ReadOptions
from stakes.io.reading.reader import Batch, Reader

T = TypeVar("T")


@record
class Decided:
    batch: Batch
    actions: Array
    expected_costs: Array | None


class Deciding:
    """One policy on one source. A capacity spans the source, so it is read ahead of the pass that decides."""

    def __init__(
        self,
        spec: PolicySpec,
        source: object,
        options: ReadOptions = DEFAULTS,
        *,
        tie_break: str | None = None,
        keep_all: bool = False,
    ) -> None:
        limits = spec.batch_limits
        spec.check_tie_break(tie_break)
        wanted = {field(term): column for term, column in wanted_by(spec).items()}
        self._group: Term = GROUP if limits.per else terms.number(0)
        self.spec, self._checks = spec, list(of_policy(spec))
        keep_all = keep_all or bool(limits) or not wanted
        # Every case needs a decision, so none may be dropped.
        self.reader = Reader(source, wanted, replace(options, may_drop=False), keep_all=keep_all)
        self._order = TieOrder(self.reader, tie_break, wanted)
        self._contests: Contests | None = None
        self._spending = [usage for limit in limits.limits if limit.is_money for usage in limit.usage]
        self._slots: list[Array] = []
        self._counts: Array = np.zeros((1, len(spec.costs.actions)), np.int64)
        self._expected = self._spent = 0.0
        self.capacity_caveats: list[Caveat] = []

    def run(self, consume: Callable[[Iterator[Decided]], T]) -> T:
        """As `Reader.run`, `consume` may be abandoned and called again."""
        self._allocate()
        return self.reader.run(lambda batches: consume(self._decided(batches)))

    def _blocks(self, batches: Iterator[Batch], task: str) -> Iterator[tuple[Batch, Evaluator]]:
        with progress(task) as advance:
            for batch in batches:
                yield batch, Evaluator(batch.columns, batch.rows)
                advance(self.reader.progress)

    def _allocate(self) -> None:
        spec, limits = self.spec, self.spec.batch_limits
        if not limits:
            return
        with Store() as store:
            self.reader.run(lambda batches: self._load(store, batches))
            groups = len(self.reader.labels[field(GROUP)]) if limits.per else 1
            pool = Pool(store, Key(self._group, groups), terms.number(1), None, whole=True)
            self._contests = contests = Contests(pool, spec)
            self._slots = [pool.slots(limit) for limit in limits.limits]
        self.capacity_caveats = contests.caveats(spec, self.reader.labels.get(field(GROUP), []))
        self._counts = np.zeros((groups, len(spec.costs.actions)), np.int64)
        if contests.tied:
            self.reader.run(lambda batches: contests.draw(self._blocks(batches, "Breaking ties"), self._order))

    def _load(self, store: Store, batches: Iterator[Batch]) -> None:
        store.rewind(0)
        for batch, _ in self._blocks(batches, "Ranking"):
            enforce(self._checks, batch.columns, batch, self.reader.name)
            self._order.observe(batch)
            # A copy, since a view would keep every other column of the batch in memory.
            store.append({name: values.copy() for name, values in batch.columns.items()}, batch.rows)

    def _decided(self, batches: Iterator[Batch]) -> Iterator[Decided]:
        self._counts[:], self._expected, self._spent = 0, 0.0, 0.0
        decider, done = self.spec.decider, 0
        for batch, block in self._blocks(batches, "Deciding"):
            enforce(self._checks, batch.columns, batch, self.reader.name)
            actions = self._contests.actions(block, done) if self._contests else block.array(decider.term)
            done += batch.rows
            cells = block.array(self._group).astype(np.intp) * self._counts.shape[1] + actions
            self._counts += np.bincount(cells, minlength=self._counts.size).reshape(self._counts.shape)
            self._spent += sum(float(block.array(x.term)[actions == x.action].sum()) for x in self._spending)
            expected = None
            if decider.pricing:
                expected = np.zeros(batch.rows)
                for action, term in enumerate(decider.pricing.unpriced.expected):
                    np.copyto(expected, block.array(term), where=actions == action)
                self._expected += float(expected.sum())
            yield Decided(batch, actions, expected)

    def summary(self, output: str) -> Applied:
        """Of the last run."""
        spec, counts = self.spec, self._counts.sum(axis=0).tolist()
        cases, overtime, overtime_cost = sum(counts), {}, 0.0
        for limit, slots in zip(spec.batch_limits.limits, self._slots, strict=True):
            if limit.price_cap is not None:
                [action] = limit.actions
                overtime[action] = int(np.maximum(self._counts[:, action] - slots, 0).sum())
                overtime_cost += overtime[action] * float(limit.price_cap)
        workload = tuple(
            Workload(name, counts[a], counts[a] / cases, spec.promise.action_shares[a], overtime.get(a))
            for a, name in enumerate(spec.costs.actions)
        )
        notes = [Caveat("input", note) for note in self.reader.notes]
        return Applied(
            policy=spec,
            source=self.reader.name,
            output=output,
            cases=cases,
            workload=workload,
            expected_cost=self._expected + overtime_cost if spec.decider.pricing else None,
            tied_cases=self._contests.tied if self._contests else 0,
            tie_break=self._order.column,
            caveats=(*self.capacity_caveats, *notes, *far_from_promise(spec, workload)),
            spent=self._spent if self._spending else None,
        )
