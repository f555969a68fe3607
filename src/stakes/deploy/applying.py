"""Decisions joined to the cases, in a frame or in a file."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stakes.core.applied import Applied
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import name_key
from stakes.core.policy import DECISION, EXPECTED_COST, PolicySpec
from stakes.deploy.deciding import Decided, Deciding
from stakes.io.atomic import replacing
from stakes.io.loading import is_spark
from stakes.io.outputs import check_outputs
from stakes.io.reading.frames import unnamed_index
from stakes.io.reading.headers import unique_names
from stakes.io.reading.libraries import frame_library
from stakes.io.reading.options import DEFAULTS, ReadOptions
from stakes.io.reading.reader import Reader
from stakes.io.writing.formats import writer_for
from stakes.io.writing.layout import OutputLayout


def added_columns(policy: PolicySpec, decision: str, cost: str | None) -> list[str]:
    if cost is not None and policy.decider.pricing is None:
        raise StakesError(
            f"{Arg.COST_COLUMN} has no effect: this rule reads no probabilities, so it has no expected cost."
        )
    names = [decision, EXPECTED_COST if cost is None else cost] if policy.decider.pricing else [decision]
    if len({name_key(name) for name in names} - {""}) < len(names):
        raise StakesError(f"{Arg.DECISION_COLUMN} and {Arg.COST_COLUMN} need names of their own.")
    return names


def decide_frame(
    policy: PolicySpec, frame: Any, names: Sequence[str], tie_break: str | None, options: ReadOptions
) -> Any:
    if is_spark(frame):
        from stakes.deploy.spark import decide_spark

        if options != DEFAULTS or tuple(names) != (DECISION, EXPECTED_COST)[: len(names)]:
            raise StakesError("With a Spark frame, decide takes only tie_break. Rename and convert columns in Spark.")
        return decide_spark(policy, frame, tie_break)
    if isinstance(frame, str | os.PathLike):
        raise StakesError("decide takes a frame. For a file, use apply(cases, output).")
    is_lazy = isinstance(frame, pl.LazyFrame)
    frame = frame.collect() if is_lazy else frame
    deciding = Deciding(policy, frame, options, tie_break=tie_break)
    _require_free(names, deciding.reader)
    pieces = deciding.run(lambda decided: [(each.actions, each.expected_costs) for each in decided])
    actions, *costs = (np.concatenate(part) for part in list(zip(*pieces, strict=True))[: len(names)])
    if len(actions) != deciding.reader.total_rows:
        raise StakesError("The frame has rows with no values, which cannot be decided. Remove them.")
    for caveat in deciding.capacity_caveats:
        warnings.warn(caveat.message, stacklevel=3)
    decided = _with_columns(frame, names, policy.costs.actions, actions, costs)
    return decided.lazy() if is_lazy else decided


def _with_columns(frame: Any, names: Sequence[str], labels: Sequence[str], actions: Any, costs: list[Any]) -> Any:
    """Not by narwhals, which takes neither a dict, a record batch nor a frame that repeats a column's name."""
    if isinstance(frame, pl.DataFrame):
        return frame.hstack(list(map(pl.Series, names, [pl.Series(labels).gather(actions), *costs])))
    added = dict(zip(names, [np.array(labels, object)[actions], *costs], strict=True))
    if isinstance(frame, Mapping):
        return {**frame, **added}
    if frame_library(frame) == "pandas":
        frame = frame.copy(deep=False)
        for name, values in added.items():
            frame[name] = values
        return frame
    import pyarrow

    for name, values in added.items():
        frame = frame.append_column(name, pyarrow.array(values))
    return frame


def apply_to_file(
    policy: PolicySpec, cases: Any, output: Path, names: Sequence[str], tie_break: str | None, options: ReadOptions
) -> Applied:
    if is_spark(cases):
        raise StakesError("For a Spark frame, use decide, and write its result with Spark.")
    check_outputs([], output, [cases])
    write = writer_for(output, [*names, *policy.costs.actions])
    deciding = Deciding(policy, cases, options, tie_break=tie_break, keep_all=True)
    reader, labels = deciding.reader, pl.Series(policy.costs.actions)
    _require_free(names, reader)

    index = unnamed_index(cases)
    taken = [*reader.headers, *names]
    layout = OutputLayout(reader, names, unique_names([*taken, *["index"] * len(index)])[len(taken) :])

    def joined(decided: Iterator[Decided]) -> Iterator[pl.DataFrame]:
        done = 0
        for each in decided:
            assert each.batch.frame is not None
            leading = [
                level.slice(done, each.batch.rows).alias(name)
                for name, level in zip(layout.leading, index, strict=True)
            ]
            added = map(pl.Series, names, [labels.gather(each.actions), each.expected_costs])
            yield pl.DataFrame({column.name: column for column in (*leading, *each.batch.frame, *added)})
            done += each.batch.rows

    def consume(draft: Path, decided: Iterator[Decided]) -> None:
        write(draft, joined(decided), layout)

    with replacing(output) as draft:
        deciding.run(partial(consume, draft))
    return deciding.summary(str(output))


def _require_free(names: Sequence[str], reader: Reader) -> None:
    for name, option in zip(names, (Arg.DECISION_COLUMN, Arg.COST_COLUMN), strict=False):
        if name_key(name) in map(name_key, reader.headers):
            raise StakesError(f"{reader.name} already has a column {quoted(name)}. Name the new one with {option}.")
