"""Writing cases to a file with their decisions, a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from stakes.backends.table import Array
from stakes.core.applied import Applied
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, renaming_arguments
from stakes.core.policy import PolicySpec
from stakes.deploy.applying.columns import require_free
from stakes.deploy.deciding import Decided, Deciding
from stakes.io.reading.formats.frames import unnamed_index
from stakes.io.reading.headers import unique_names
from stakes.io.reading.libraries import frame_library
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.reader import Batch, Reader
from stakes.io.writing.atomic import replacing
from stakes.io.writing.formats import Writer, writer_for
from stakes.io.writing.layout import OutputLayout
from stakes.io.writing.outputs import check_outputs

# Some rows, which of the reader's rows they are, and the columns to add to them.
_Piece = tuple[Batch, Array, Sequence[pl.Series]]
_REASON = "reason"


def apply_to_file(
    policy: PolicySpec,
    cases: Any,
    output: Path,
    names: Sequence[str],
    tie_break: str | None,
    options: ReadOptions,
    set_aside: Path | None = None,
) -> Applied:
    """Write the cases to `output` with their decisions in new columns called `names`, and return a summary.

    With `set_aside`, the rows that cannot be decided go to that file, where they would otherwise be an error.
    """
    if frame_library(cases) == "spark":
        raise StakesError("For a Spark frame, use decide, and write its result with Spark.")
    check_outputs([], output, [cases])
    write = writer_for(output, [*names, *policy.decisions])
    write_aside = None if set_aside is None else _writer_for_set_aside(set_aside, output, cases)
    options = replace(options, may_set_aside=set_aside is None)
    deciding = Deciding(policy, cases, options, tie_break=tie_break, keep_all=True, sets_aside=set_aside is not None)
    reader, labels = deciding.reader, pl.Series(policy.decisions)
    require_free(names, reader)
    copy = _Copier(reader, unnamed_index(cases), is_whole=set_aside is None)

    def decisions(decided: Iterator[Decided]) -> Iterator[_Piece]:
        """Yield (batch, mask of its rows in the input, columns to add) for each batch of decided rows.

        The columns are the actions' names, and any expected costs.
        """
        for each in decided:
            costs = [] if each.expected_costs is None else [pl.Series(each.expected_costs, nan_to_null=True)]
            yield each.batch, each.picked, [labels.gather(each.actions), *costs]

    def reasons(batches: Iterator[Batch]) -> Iterator[_Piece]:
        """Yield (rows, their mask in the batch, [column of reasons]) for each batch's undecidable rows."""
        # With nothing to set aside, the first batch is enough for the header.
        for batch, picked, why in islice(deciding.undecided(batches), None if deciding.reasons else 1):
            yield batch, picked, [why]

    with replacing(output) as draft:
        deciding.run(lambda decided: copy(write, draft, names, decisions(decided)))
        if set_aside is not None and write_aside is not None:
            name = unique_names([*reader.headers, _REASON])[-1]
            with replacing(set_aside) as aside:
                reader.run(lambda batches: copy(write_aside, aside, [name], reasons(batches)))
    return deciding.summary(str(output), None if set_aside is None else str(set_aside))


def _writer_for_set_aside(path: Path, output: Path, cases: Any) -> Writer:
    """Return the writer for the file of undecided rows. Raise if that file is the input or the output."""
    check_outputs([], path, [cases])
    if path.resolve() == output.resolve():
        raise StakesError(f"{Arg.SET_ASIDE} needs a file of its own, apart from {Arg.OUTPUT}.")
    with renaming_arguments({Arg.OUTPUT: Arg.SET_ASIDE}):
        return writer_for(path, [_REASON])


@dataclass(frozen=True)
class _Copier:
    """Writes rows of the input with columns added.

    `index` is that of a pandas frame, which goes first. `is_whole` says that no row is left out.
    """

    reader: Reader
    index: Sequence[pl.Series]
    is_whole: bool

    def __call__(self, write: Writer, path: Path, names: Sequence[str], pieces: Iterator[_Piece]) -> None:
        """Write batches of input rows to `path` with `write`, with extra columns whose headers are `names`.

        Each of `pieces` is (batch, mask of its rows in the input, extra columns).
        """
        taken, picked = [*self.reader.headers, *names], list[Array]()
        leading = unique_names([*taken, *["index"] * len(self.index)])[len(taken) :]

        def frames() -> Iterator[pl.DataFrame]:
            """Yield each output batch as one frame: any pandas index, the input's columns, and the added ones."""
            done = 0
            for batch, is_picked, added in pieces:
                assert batch.frame is not None
                levels = (level.slice(done, len(is_picked)).filter(pl.Series(is_picked)) for level in self.index)
                columns = (*map(pl.Series.alias, levels, leading), *batch.frame, *map(pl.Series.alias, added, names))
                picked.extend([] if self.is_whole else [is_picked])
                yield pl.DataFrame({column.name: column for column in columns})
                done += len(is_picked)

        write(path, frames(), OutputLayout(self.reader, names, leading, None if self.is_whole else picked))
