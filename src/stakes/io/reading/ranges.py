"""Part of a sheet, as a spreadsheet names it."""

import re
from functools import reduce

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.records import record

RANGE_ADVICE = f" If the sheet holds more than one table, name the cells of one with {Arg.RANGE}, as in B2:D40."
_CORNER = r"\$?([A-Z]{1,3})(?:\$?([1-9][0-9]{0,6}))?"
_LAST_ROW = 1 << 20


@record
class CellRange:
    """Row 1 and column A are both 0."""

    rows: range
    columns: range


def parse_range(text: object) -> CellRange:
    """`B6:E206` or `$B$6:$E$206`. A corner without a row, as in `B:E` or `B6:E`, is at the sheet's edge."""
    match = re.fullmatch(rf"\s*{_CORNER}\s*:\s*{_CORNER}\s*", text.upper()) if isinstance(text, str) else None
    if not match:
        advice = f" Name the sheet with {Arg.SHEET}." if "!" in str(text) else ""
        raise StakesError(f"{Arg.RANGE} takes two corners such as B6:E206, not {quoted(text)}.{advice}")
    left, right = sorted(map(column_number, (match[1], match[3])))
    top, bottom = sorted((int(match[2] or 1), int(match[4] or _LAST_ROW)))
    return CellRange(range(top - 1, bottom), range(left - 1, right))


def column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0)
