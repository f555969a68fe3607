"""Cases written to a file with their decisions, a batch at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from stakes.core.applied import Applied
from stakes.core.errors import StakesError
from stakes.core.policy import PolicySpec
from stakes.deploy.applying.columns import require_free
from stakes.deploy.deciding import Decided, Deciding
from stakes.io.reading.frames import unnamed_index
from stakes.io.reading.headers import unique_names
from stakes.io.reading.libraries import frame_library
from stakes.io.reading.options import ReadOptions
from stakes.io.writing.atomic import replacing
from stakes.io.writing.formats import writer_for
from stakes.io.writing.layout import OutputLayout
from stakes.io.writing.outputs import check_outputs


def apply_to_file(
    policy: PolicySpec, cases: Any, output: Path, names: Sequence[str], tie_break: str | None, options: ReadOptions
) -> Applied:
    if frame_library(cases) == "spark":
        raise StakesError("For a Spark frame, use decide, and write its result with Spark.")
    check_outputs([], output, [cases])
    write = writer_for(output, [*names, *policy.costs.actions])
    deciding = Deciding(policy, cases, options, tie_break=tie_break, keep_all=True)
    reader, labels = deciding.reader, pl.Series(policy.costs.actions)
    require_free(names, reader)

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
