"""This module notices that a sheet holds several tables, so that an error about it can point to `--range`."""

from collections.abc import Iterator
from contextlib import contextmanager

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError
from stakes.io.reading.options import RANGE_ADVICE, ReadOptions
from stakes.io.reading.source.origin import WORKBOOK, Origin
from stakes.io.tables import grids
from stakes.io.tables.matrix import is_number


@contextmanager
def advising_range(origin: Origin, options: ReadOptions) -> Iterator[None]:
    """Add the advice to name one table's cells to an error in the block, if the source is a sheet with several."""
    try:
        yield
    except StakesError as error:
        may_help = origin.format == WORKBOOK and not options.range and Arg.RANGE.keyword not in error.arguments
        if may_help and _has_several_blocks(origin, options.sheet):
            raise StakesError(f"{error.template}{RANGE_ADVICE}") from None
        raise


def _has_several_blocks(origin: Origin, sheet: str | None) -> bool:
    """Return whether an empty row or column has numbers on both sides. It is False unless there is one small sheet."""
    try:
        rows = grids.workbook_grid(origin, sheet, "table").rows
    except StakesError:
        return False
    for lines in (rows, list(zip(*rows, strict=True))):
        numeric = [index for index, line in enumerate(lines) if any(map(is_number, line))]
        if numeric and not all(map(any, lines[numeric[0] : numeric[-1]])):
            return True
    return False
