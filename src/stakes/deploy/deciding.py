"""Deciding new cases from a file or a frame, a batch at a time."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import polars as pl

from stakes.analysis.capacity.pool import Pool
from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.backends.numpy.store import Store
from stakes.backends.progress import progress
from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.applied import Applied, SetAside, Workload, far_from_promise
from stakes.core.errors import StakesError, quoted
from stakes.core.policy import PolicySpec
from stakes.core.results import Caveat
from stakes.core.terms import Term
from stakes.deploy.inputs import decision_term, expected_costs, has_no_expected_cost, wanted_by
from stakes.deploy.setting_aside import Faults, SparingReader, faults_of, rows_of
from stakes.deploy.ties import Contests, TieOrder
from stakes.deploy.unfamiliar import Unfamiliar
from stakes.io.cases.checks import policy_checks
from stakes.io.cases.layout import GROUP, Layout
from stakes.io.loading import enforce
from stakes.io.reading.options import DEFAULTS, ReadOptions, require_maps_used
from stakes.io.reading.reader import Batch, Reader
from stakes.io.rows.unscored import await_scores, excuse_scores

T = TypeVar("T")


@dataclass(frozen=True)
class Decided:
    """One batch of decided rows, with each row's decision as a position in the policy's `decisions`.

    An expected cost is NaN where it is not known. `picked` marks these rows among all that the reader gave since the
    last batch, some of which may have been set aside.
    """

    batch: Batch
    actions: Array
    expected_costs: Array | None
    picked: Array


class Deciding:
    """One run of a policy over one source of cases.

    A capacity spans the source, so that is read once ahead of the pass that decides.

    With `sets_aside`, a row that cannot be decided is no error. It is passed over, and takes no place.
    """

    def __init__(
        self,
        spec: PolicySpec,
        source: object,
        options: ReadOptions = DEFAULTS,
        *,
        tie_break: str | None = None,
        keep_all: bool = False,
        sets_aside: bool = False,
    ) -> None:
        """Prepare to apply the policy `spec` to the cases in `source`, a file or a frame, and open a reader on it.

        `tie_break` names the column that orders cases tied at a capacity. `keep_all` keeps every column of each batch,
        for a caller that copies them out. With `sets_aside`, a row that cannot be decided is skipped, and is no error.
        """
        limits = spec.batch_limits
        spec.check_tie_break(tie_break)
        wanted = {field(term): column for term, column in wanted_by(spec).items()}
        require_maps_used(options.map, wanted.values())
        self._group: Term = GROUP if limits.per else terms.number(0)
        self.spec, self._sets_aside = spec, sets_aside
        self._checks, self._is_unpriced = list(policy_checks(spec)), has_no_expected_cost(spec)
        keep_all = keep_all or sets_aside or bool(limits) or not wanted
        # Every case needs a decision, so none may be dropped.
        self.reader = (SparingReader if sets_aside else Reader)(
            source, wanted, replace(options.with_maps(spec.maps), may_drop=False), keep_all=keep_all
        )
        excused = [name for name in spec.excused_scores if name not in spec.awaited]
        excuse_scores(self.reader, Layout(None, {}, knock_outs=spec.decider.knock_outs, excused=excused))
        await_scores(self.reader, spec.awaited)
        self._decision, self._expected_by_action = decision_term(spec), expected_costs(spec)
        self._order = TieOrder(self.reader, tie_break, wanted)
        self._contests: Contests | None = None
        self._spending = [usage for limit in limits.limits if limit.is_money for usage in limit.usage]
        self._slots: list[Array] = []
        self._counts: Array = np.zeros((1, len(spec.decisions)), np.int64)
        self._expected = self._spent = 0.0
        self._unpriced = 0
        self.unfamiliar = Unfamiliar(spec, self.reader)
        self.reasons: Counter[str] = Counter()
        self.capacity_caveats: list[Caveat] = []

    def run(self, consume: Callable[[Iterator[Decided]], T]) -> T:
        """Decide every case, and return what `consume` makes of the decided batches.

        As with `Reader.run`, `consume` may be abandoned and called again from the start.
        """
        self._allocate()
        return self.reader.run(lambda batches: consume(self._decided(batches)))

    def undecided(self, batches: Iterator[Batch]) -> Iterator[tuple[Batch, Array, pl.Series]]:
        """Yield, for each batch, (its rows that cannot be decided, their boolean mask, the reason for each)."""
        for batch in batches:
            faults = self._faults(batch)
            yield rows_of(batch, ~faults.is_sound), ~faults.is_sound, faults.reasons_by_row()

    def _faults(self, batch: Batch) -> Faults:
        """Return the first reason, if any, why each row of the batch cannot be decided."""
        faults = faults_of(batch)
        faults.check(self._checks, batch)
        faults.add(self._order.gaps(batch), f"{quoted(self._order.column)} has a missing value.")
        return faults

    def _blocks(self, batches: Iterator[Batch], task: str) -> Iterator[tuple[Batch, Evaluator, Array]]:
        """Yield, for each batch, (its rows that can be decided, an evaluator of formulas on them, their boolean mask).

        A batch with no such row is skipped, and the next mask starts with a False for each of its rows. `task` labels
        the progress bar. Raise if no row at all can be decided.
        """
        self.reasons.clear()
        passed_over, has_any = 0, False
        with progress(task) as advance:
            for batch in batches:
                is_sound = self._screen(batch)
                if is_sound.any():
                    batch = batch if is_sound.all() else rows_of(batch, is_sound)
                    yield batch, Evaluator(batch.columns, batch.rows), np.append(np.zeros(passed_over, bool), is_sound)
                    passed_over, has_any = 0, True
                else:
                    passed_over += batch.rows
                advance(self.reader.progress)
        if not has_any:
            [(reason, _)] = self.reasons.most_common(1)
            raise StakesError(f"No row of {self.reader.name} can be decided, most often because {reason}")

    def _screen(self, batch: Batch) -> Array:
        """Return the mask of the rows that can be decided.

        Any other row is an error, unless rows are being set aside.
        """
        if self._sets_aside:
            faults = self._faults(batch)
            self.reasons.update(dict(faults.reasons_by_row().alias("reason").value_counts(sort=True).rows()))
            return faults.is_sound
        try:
            enforce(self._checks, batch.columns, batch, self.reader.name)
        except StakesError as error:
            raise StakesError(error.template + self.reader.options.set_aside_advice) from None
        return np.ones(batch.rows, bool)

    def _allocate(self) -> None:
        """Read the whole source ahead of deciding, to work out which cases a capacity or a budget will serve.

        Ties for the last of it take a second pass. Nothing is done if the policy has no such limit.
        """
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
            self.reader.run(
                lambda batches: contests.draw((x[:2] for x in self._blocks(batches, "Breaking ties")), self._order)
            )

    def _load(self, store: Store, batches: Iterator[Batch]) -> None:
        """Fill the store with the columns that the policy reads, for every row that can be decided."""
        store.rewind(0)
        for batch, _, _ in self._blocks(batches, "Ranking"):
            self._order.observe(batch)
            # A copy, since a view would keep every other column of the batch in memory.
            store.append({name: values.copy() for name, values in batch.columns.items()}, batch.rows)

    def _decided(self, batches: Iterator[Batch]) -> Iterator[Decided]:
        """Yield each batch with its actions and expected costs, and keep the totals for `summary`.

        At the end, raise if the scores seem to be on another scale than those that the policy was made on.
        """
        self._counts[:], self._expected, self._spent, self._unpriced = 0, 0.0, 0.0, 0
        done, self.unfamiliar = 0, Unfamiliar(self.spec, self.reader)
        for batch, block, picked in self._blocks(batches, "Deciding"):
            actions = self._contests.actions(block, done) if self._contests else block.array(self._decision)
            done += batch.rows
            self.unfamiliar.observe(batch, block)
            cells = block.array(self._group).astype(np.intp) * self._counts.shape[1] + actions
            self._counts += np.bincount(cells, minlength=self._counts.size).reshape(self._counts.shape)
            self._spent += sum(float(block.array(x.term)[actions == x.action].sum()) for x in self._spending)
            yield Decided(batch, actions, self._expected_costs(block, actions), picked)
        self.unfamiliar.require_same_scale(self._counts.sum(axis=0).tolist()[: len(self.spec.costs.actions)])

    def _expected_costs(self, block: Evaluator, actions: Array) -> Array | None:
        """Return the expected cost of each case's action, and add them to the total. None if the rule gives none."""
        if not self._expected_by_action:
            return None
        expected = np.full(block.rows, np.nan)  # A case that waits for a score has none.
        for action, term in enumerate(self._expected_by_action):
            np.copyto(expected, block.array(term), where=actions == action)
        if self._is_unpriced is not None:
            is_unpriced = block.array(self._is_unpriced)
            self._unpriced += int(is_unpriced.sum())
            expected[is_unpriced] = np.nan
        self._expected += float(np.nansum(expected))
        return expected

    def summary(self, output: str, set_aside: str | None = None) -> Applied:
        """Return a summary of the last run: the cases by action, the expected cost, the spending and any warnings.

        `output` and `set_aside` are the names of the files that the decisions and the undecided rows went to.
        """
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
        absent = (f"{self.reader.name} has no column {quoted(x.name)} yet." for x in self.reader.absent.values())
        notes += (Caveat("input", note) for note in absent)
        waiting = dict(zip(spec.awaited, counts[len(workload) :], strict=True))
        # The cases that are decided without waiting are no fair sample.
        far = () if any(waiting.values()) else far_from_promise(spec, workload)
        return Applied(
            policy=spec,
            source=self.reader.name,
            output=output,
            cases=cases,
            workload=workload,
            expected_cost=self._expected + overtime_cost if spec.decider.pricing else None,
            tied_cases=self._contests.tied if self._contests else 0,
            tie_break=self._order.column,
            caveats=(*self.capacity_caveats, *notes, *self.unfamiliar.caveats(), *far),
            waiting=waiting,
            spent=self._spent if self._spending else None,
            unscored_cases=self._unpriced,
            set_aside=None if set_aside is None else SetAside(set_aside, dict(self.reasons.most_common())),
        )
