"""Giving out the last places of a limit among the cases that tie for them, whatever the order of the rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b

import numpy as np
import polars as pl

from stakes.analysis.capacity.allocation import allocate
from stakes.analysis.capacity.places import Draw
from stakes.analysis.capacity.pool import Pool
from stakes.backends.numpy.evaluator import Evaluator
from stakes.backends.table import Array, Query
from stakes.core import terms, tolerances
from stakes.core.applied import batch_without_place, groups_without_place, knock_outs_past_limit
from stakes.core.arguments import Arg
from stakes.core.constraints import Constraints, Limit
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import MISSING, name_key
from stakes.core.policy import PolicySpec
from stakes.core.results import Caveat
from stakes.io.reading import notation
from stakes.io.reading.headers import position_of
from stakes.io.reading.options import Column
from stakes.io.reading.reader import Batch, Reader
from stakes.io.reading.table import holds_text, holds_values, is_among
from stakes.io.reading.values import dates
from stakes.io.reading.values.timestamps import without_time
from stakes.io.reading.zones import as_local_text
from stakes.io.widths import widened

_FEWEST_TO_SORT = 1 << 18


class TieOrder:
    """The order in which tied cases are served: lowest `column` first, and then by a digest of the row.

    Text is ordered as numbers if the whole column is numbers.
    """

    def __init__(self, reader: Reader, column: str | None, wanted: Mapping[str, Column]) -> None:
        """Find the tie-break `column`, if one is given, among the reader's headers.

        `wanted` has the columns that the reader already converts, whose numbers are reused if it is one of them.
        """
        self.column, self._reader = column, reader
        self._position: int | None = None
        self._parsed: str | None = None
        self._types: list[type[pl.DataType]] = [pl.Int128, pl.Float64, pl.String]
        if column is not None:
            self._position, _ = position_of(reader.headers, Column(column, "id", Arg.TIE_BREAK), reader.name)
            numbers = {name_key(each.name): key for key, each in wanted.items() if each.kind == "number"}
            self._parsed = numbers.get(name_key(column))

    def observe(self, batch: Batch) -> None:
        """Check a batch's values of the tie-break column, and note whether its text can still be sorted as numbers.

        Raise if a value is missing, or if the values have no order or would sort wrongly as text.
        """
        values = self._values(batch)
        if values is None:
            return
        if values.dtype.is_nested() or values.dtype == pl.Object:
            raise StakesError(
                f"{Arg.TIE_BREAK.given(quoted(self.column))} holds {values.dtype} values, which have no order."
            )
        is_text = values.dtype == pl.String
        if (missing := _is_missing(values)).any():
            raise self._fault(batch, missing.arg_true()[0], f"is missing.{self._reader.options.set_aside_advice}")
        while is_text and values.cast(self._types[0], strict=False).has_nulls():
            del self._types[0]
        if is_text and self._types[0] == pl.String and would_sort_wrongly(values):
            advice = "Write plain numbers, or dates as 2024-01-31."
            raise self._fault(batch, 0, f"holds values such as {quoted(values[0])}, which sort wrongly. {advice}")

    def gaps(self, batch: Batch) -> Array:
        """Return the mask of the rows whose tie-break value is missing. It is all false without such a column."""
        values = self._values(batch)
        return np.zeros(batch.rows, bool) if values is None else _is_missing(values).to_numpy()

    def keys(self, batch: Batch, rows: Array) -> dict[str, pl.Series]:
        """Return the sort keys that break ties among the batch's rows at the indices `rows`, in order of precedence.

        They are "value", from the tie-break column if there is one, and "digest", a hash of the whole row.
        """
        assert batch.frame is not None
        digests = {"digest": pl.Series(row_digests(batch.frame[rows]))}
        if (values := self._values(batch)) is None:
            return digests
        values = values.gather(rows)
        return {"value": values.cast(self._types[0]) if values.dtype == pl.String else values, **digests}

    def _values(self, batch: Batch) -> pl.Series | None:
        """Return the batch's values of the tie-break column, with text trimmed. None if there is no such column."""
        if self._position is None or batch.frame is None:
            return None
        values = pl.Series(batch.columns[self._parsed]) if self._parsed else batch.frame.to_series(self._position)
        return values.cast(pl.String).str.strip_chars() if holds_text(values) else values

    def _fault(self, batch: Batch, index: int, what: str) -> StakesError:
        """Return the error that names the row at `index` and the tie-break column, followed by `what` is wrong."""
        return StakesError(
            f"{self._reader.name}, {batch.locate(index)}: {quoted(self.column)} ({Arg.TIE_BREAK}) {what}"
        )


def _is_missing(values: pl.Series) -> pl.Series:
    """Return whether each value is missing: null, NaN or a word such as NA."""
    if values.dtype == pl.String:
        return is_among(values, MISSING)
    return values.is_nan().fill_null(True) if values.dtype.is_float() else values.is_null()


def would_sort_wrongly(text: pl.Series) -> bool:
    """Whether text would sort unlike its meaning, as `1,200`, `$5` and dates that do not start with the year do."""
    days = without_time(text.head(20))
    if all(dates.readings(day, None) for day in days):
        return not all(re.fullmatch(r"\d{4}\D\d\d\D\d\d", day) for day in days)
    is_formatted = any(text.str.contains(notation.NUMBER[mark]).all() for mark in ".,")
    return is_formatted and text.cast(pl.Float64, strict=False).has_nulls()


def _groups_too_small(pool: Pool, limits: Constraints) -> dict[Limit, Array]:
    """Return, for each percentage limit, the indices of the groups so small that it rounds down to zero cases there.

    Empty groups are left out. Raise if a limit rounds down to zero in every group.
    """
    too_small = {}
    for limit in limits.limits:
        if limit.can_round_to_nothing:
            has_place = pool.slots(limit) >= 1
            if not has_place.any():
                raise batch_without_place(limit, limits.per, int(pool.sizes.max()))
            too_small[limit] = np.flatnonzero(~has_place & (pool.sizes > 0))
    return too_small


def _knock_outs_past_limits(pool: Pool, spec: PolicySpec) -> list[Caveat]:
    """Return a warning for each capacity that the cases decided by knock-out rules exceed by themselves.

    Raise if they exceed a budget. Limits that allow overtime, and the rule's own quotas, are not checked.
    """
    caveats, stated = [], spec.constraints.limits
    for limit in (each for each in spec.batch_limits.limits if each.price_cap is None and each in stated):
        excess = pool.reserved(limit, spec.decider.knock_outs) - pool.slots(limit) * (1 + tolerances.FILLING_PLACES)
        if len(past := excess[excess > 0]):
            caveats.append(knock_outs_past_limit(limit, spec.batch_limits.per, len(past), past.sum()))
            if limit.is_money:
                raise StakesError(f"{caveats[-1].message} No decisions can keep to both.")
    return caveats


class Contests:
    """A policy's allocation of its limited actions, in whole cases.

    Cases of one group that the allocation cannot tell apart form a contest. Its shares, added up, are the places of
    each limited action; the first cases in the order take those, and the rest take their next best action. Under a
    budget, serving also stops at the first case whose `spend` is more than the money that is left.

    A case's `key` is its action, plus `action_count` times a number that is 0 outside any contest. For each contest,
    `names` has its number among all groups, in ascending order; `sizes` has its cases, and `asked` what they would all
    spend; `ends` has where the places of each `limited` action end; and `is_open` says whether the order matters.
    """

    def __init__(self, pool: Pool, spec: PolicySpec) -> None:
        """Allocate the policy's limited actions among the pool's cases, and find the contests: the sets of tied cases.

        It records the size of each contest, and how many cases and how much money it is allotted. If any contest can be
        served only in part, `tied` is above zero, and `draw` must be called to pick the winners.
        """
        limits, actions = spec.batch_limits, len(spec.costs.actions)
        allocation = allocate([replace(spec.decider, quotas=())], actions, limits, pool)
        draw = allocation.draw or Draw(allocation.shares, lambda codes, _: np.ones(len(codes)), terms.number(0))
        self._too_small = _groups_too_small(pool, limits)
        self._past_limits = _knock_outs_past_limits(pool, spec)
        self.key, self.group, self.action_count = allocation.key, pool.group.term, actions
        self.limited, self.spend = np.array(limits.limited), draw.spend
        query = Query([pool.group, allocation.key], [self.spend], [self.spend], allocation.key.term >= actions)
        [tally] = pool.table.tally(query)
        groups, codes = tally.keys
        self.names, firsts, contest = np.unique(self._name(groups, codes), return_index=True, return_inverse=True)
        places = np.zeros((len(self.names), len(self.limited)))
        np.add.at(places, contest, draw.shares(codes, groups)[:, self.limited] * tally.rows[:, None])
        self.ends = np.rint(places.cumsum(axis=1))
        self.sizes, self.asked = (np.bincount(contest, each, len(self.names)) for each in (tally.rows, tally.sums[0]))
        rounding = tolerances.FILLING_PLACES * max((float(x.bound) for x in limits.limits if x.is_money), default=0)
        self.money = draw.money(codes[firsts], groups[firsts]) * self.asked + rounding
        least = np.full(len(self.names), np.inf)
        np.minimum.at(least, contest, tally.lows[0])
        has_places = (self.ends[:, -1] >= 1) & (self.money >= least)
        is_divided = ((self.ends >= 1) & (self.ends < self.sizes[:, None])).any(axis=1) | (self.money < self.asked)
        self.is_open: Array = np.asarray(has_places & is_divided)
        self.tied = int(self.sizes[self.is_open].sum())
        self._winners: Array = np.zeros(0, np.int64)
        self._prizes: Array = np.zeros(0, np.intp)

    def caveats(self, policy: PolicySpec, group_labels: Sequence[str]) -> list[Caveat]:
        """Return the caveats on limits that the knock-outs exceed, and on groups that are too small for a place."""
        return self._past_limits + [
            groups_without_place(policy, limit, [group_labels[group] for group in groups])
            for limit, groups in self._too_small.items()
            if len(groups)
        ]

    def _name(self, groups: Array, codes: Array) -> Array:
        """Return, for each case, an integer id of its contest: the set of cases that it ties with for a
        limit.

        It combines the index of the case's group with the part of its allocation code that is not the action.
        """
        return np.asarray(groups.astype(np.int64) * (self.key.size or 1) + codes // self.action_count)

    def _entrants(self, block: Evaluator) -> tuple[Array, Array]:
        """Return (indices of the block's rows that are in a contest, index of each one's contest).

        A contest is a set of cases that rank equally for a limited action.
        """
        codes = block.array(self.key.term)
        rows = np.flatnonzero(codes >= self.action_count)
        return rows, np.searchsorted(self.names, self._name(block.array(self.group)[rows], codes[rows]))

    def _action_at(self, contests: Array, reached: Array) -> Array:
        """Return the index of the limited action that each tied case wins, given its turn among those it ties with.

        `contests` has the index of each case's set of tied cases, and `reached` its position in that set, from 1.
        """
        passed = sum(ends[contests] < reached for ends in self.ends.T)
        return np.asarray(self.limited.astype(np.uint8)[passed])

    def draw(self, blocks: Iterable[tuple[Batch, Evaluator]], order: TieOrder) -> None:
        """Pick and store which tied cases get a limited action, wherever there is room for only some of them.

        They are served in `order`. The blocks are streamed, and only the cases that could still win are kept in memory.
        """
        held: list[pl.DataFrame] = []
        done = 0
        for batch, block in blocks:
            rows, contests = self._entrants(block)
            rows, contests = rows[self.is_open[contests]], contests[self.is_open[contests]]
            if len(rows):
                keys = {"contest": contests.astype(np.uint32), **order.keys(batch, rows), "row": rows + done}
                held.append(pl.DataFrame({**keys, "spend": block.array(self.spend)[rows].astype(float)}))
                if sum(map(len, held[1:])) > max(_FEWEST_TO_SORT, len(held[0]) // 2):
                    held = [self._leading(held)[0]]
            done += batch.rows
        entrants, reached, spent = self._leading(held)
        contests = entrants["contest"].to_numpy()
        wins = self._fit(contests, reached, spent)
        rows = entrants["row"].to_numpy()[wins]
        by_row = np.argsort(rows)
        self._winners, self._prizes = rows[by_row], self._action_at(contests[wins], reached[wins])[by_row]

    def _fit(self, contests: Array, reached: Array, spent: Array) -> Array:
        """Return a mask of whether `reached` cases spending `spent` in all fit the allotment of a set of tied cases.

        The three arrays are parallel, and `contests` has the index of each such set.
        """
        return np.asarray((reached <= self.ends[contests, -1]) & (spent <= self.money[contests]))

    def _leading(self, held: list[pl.DataFrame]) -> tuple[pl.DataFrame, Array, Array]:
        """Sort the tied cases in `held` into serving order, and drop those that can no longer get a limited action.

        Return (remaining cases, position of each among those it ties with, running spending up to and including each).
        The first case that does not fit is kept, so that it blocks those after it.
        """
        entrants = pl.concat(held).sort(pl.all())
        running = entrants.select(
            reached=pl.col("row").cum_count().over("contest"), spent=pl.col("spend").cum_sum().over("contest")
        )
        reached, spent = running["reached"].to_numpy().astype(np.int64), running["spent"].to_numpy()
        leads = self._fit(entrants["contest"].to_numpy(), reached - 1, spent - entrants["spend"].to_numpy())
        return entrants.filter(leads), reached[leads], spent[leads]

    def actions(self, block: Evaluator, start: int) -> Array:
        """Return the index of each row's final action, with the limits applied and ties settled.

        `start` is the position of the block's first row among all the rows that are decided.
        """
        actions = block.array(self.key.term).astype(np.intp) % self.action_count
        rows, contests = self._entrants(block)
        all_served = ~self.is_open[contests] & self._fit(contests, self.sizes[contests], self.asked[contests])
        actions[rows[all_served]] = self._action_at(contests[all_served], self.sizes[contests[all_served]])
        here = slice(*np.searchsorted(self._winners, [start, start + block.rows]))
        actions[self._winners[here] - start] = self._prizes[here]
        return actions


def row_digests(frame: pl.DataFrame) -> Array:
    """Return a 64-bit digest of each row's values.

    It is the same whatever the order of the columns, and whether a number is stored as one or as text. Polars' own hash
    may change between versions, and decisions must not.
    """
    total = np.zeros(frame.height, np.uint64)
    for column in frame:
        cells = _cell_digests(widened(as_local_text(column)))
        total += _mixed(cells ^ _text_digest(name_key(column.name))) * (cells != 0)
    return total


def _cell_digests(values: pl.Series) -> Array:
    """Return a 64-bit digest of each cell, which is zero for an empty one."""
    if not holds_values(values):
        values = pl.Series([None if value is None else repr(value) for value in values.to_list()], dtype=pl.String)
    if not (values.dtype.is_integer() or values.dtype.is_float()):
        values = values.cast(pl.String).str.strip_chars().replace("", None)
    numbers = values.cast(pl.Float64, strict=False)
    # Long identifiers would lose their last digits as doubles.
    is_number = (numbers.abs() < 2.0**53).fill_null(False)
    cells = _mixed(~(numbers.fill_null(0).to_numpy() + 0.0).view(np.uint64)) * is_number.to_numpy()
    is_text = ~is_number & values.is_not_null() & ~numbers.is_nan().fill_null(False)
    if is_text.any():
        text = values.filter(is_text).cast(pl.String)
        distinct = text.unique()
        digests = pl.Series(np.fromiter(map(_text_digest, distinct.to_list()), np.uint64, len(distinct)))
        cells[is_text.to_numpy()] = text.replace_strict(distinct, digests).to_numpy()
    return np.asarray(cells)


def _text_digest(text: str) -> int:
    """Return a 64-bit BLAKE2 hash of the text, which is the same in every run."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def _mixed(bits: Array) -> Array:
    """Return the bits scrambled by the finaliser of SplitMix64, so that near values get unrelated digests."""
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    return np.asarray(bits ^ bits >> 31)
