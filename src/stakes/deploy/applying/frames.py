"""Adding decisions to a frame, which comes back as the same kind of frame."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from stakes.core.errors import StakesError
from stakes.core.policy import DECISION, EXPECTED_COST, PolicySpec
from stakes.deploy.applying.columns import require_free
from stakes.deploy.deciding import Deciding
from stakes.io.reading.libraries import frame_library
from stakes.io.reading.options import DEFAULTS, ReadOptions


def decide_frame(
    policy: PolicySpec, frame: Any, names: Sequence[str], tie_break: str | None, options: ReadOptions
) -> Any:
    """Return the frame with the decisions, and any expected costs, in new columns called `names`."""
    if frame_library(frame) == "spark":
        from stakes.deploy.spark import decide_spark

        if options != DEFAULTS or tuple(names) != (DECISION, EXPECTED_COST)[: len(names)]:
            raise StakesError("With a Spark frame, decide takes only tie_break. Rename and convert columns in Spark.")
        return decide_spark(policy, frame, tie_break)
    if isinstance(frame, str | os.PathLike):
        raise StakesError("decide takes a frame. For a file, use apply(cases, output).")
    is_lazy = isinstance(frame, pl.LazyFrame)
    frame = frame.collect() if is_lazy else frame
    deciding = Deciding(policy, frame, options, tie_break=tie_break)
    require_free(names, deciding.reader)
    pieces = deciding.run(lambda decided: [(each.actions, each.expected_costs) for each in decided])
    actions, *costs = (np.concatenate(part) for part in list(zip(*pieces, strict=True))[: len(names)])
    if len(actions) != deciding.reader.total_rows:
        raise StakesError("The frame has rows with no values, which cannot be decided. Remove them.")
    # A probability is on the rule's scale however far it is from the others.
    far_scores = () if policy.probabilities else deciding.unfamiliar.score_caveats()
    for caveat in (*deciding.capacity_caveats, *far_scores):
        warnings.warn(caveat.message, stacklevel=3)
    decided = _with_columns(frame, names, policy.decisions, actions, costs)
    return decided.lazy() if is_lazy else decided


def _with_columns(frame: Any, names: Sequence[str], labels: Sequence[str], actions: Any, costs: list[Any]) -> Any:
    """Return a frame of the same kind with the actions' labels and any expected costs added under `names`.

    Narwhals would not do, as it takes neither a dict, a record batch nor a frame that repeats a column's name.
    """
    if isinstance(frame, pl.DataFrame):
        columns = [pl.Series(labels).gather(actions), *(pl.Series(each, nan_to_null=True) for each in costs)]
        return frame.hstack(list(map(pl.Series, names, columns)))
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
        frame = frame.append_column(name, pyarrow.array(values, from_pandas=True))
    return frame
