"""This module says which figure of a policy a heading names, however it is spelled."""

import re
from collections.abc import Iterable

from stakes.core.arguments import Arg
from stakes.core.counts import CELLS, RATES
from stakes.core.labels import name_key
from stakes.io.tables.given_counts import OTHER_KEYS, RATE_KEYS

FIELDS = ("model", *CELLS, *OTHER_KEYS, *RATE_KEYS)
RENAME_ADVICE = (
    f"If it has counts or rates under other headings, give {Arg.RENAME}, as in 'Hits=tp' or 'PPV=precision'."
)

_CELL_IN_WORDS = re.compile(r"(t(?=rue)|f(?=alse))(?:rue|alse)(p(?=os)|n(?=eg))(?:os|eg|ositives?|egatives?)")
_BY_LETTERS = {"fixedcost": "fixed_cost", "f1score": "f1", "f1": "f1", "support": "support"}


def without_percent(header: str) -> str:
    """Return a header such as `Sensitivity (%)` or `Sensitivity, %` without its unit."""
    return re.sub(r"[ ,_]{0,3}(?:\( ?% ?\)|\[%\]|%) *$", "", header)


def field_of(heading: str) -> str:
    """Return the name of the figure that a heading stands for, such as "tp" for `True Positives (TP)`.

    Any other heading is returned in lower case.
    """
    key = name_key(without_percent(heading[:200])).removesuffix(":")
    if (both := re.fullmatch(r"([^()]+)\(([^()]+)\)", key)) and len(names := set(map(field_of, both.groups()))) == 1:
        return names.pop()
    letters = re.sub(r"[ _.-]", "", key)
    if cell := _CELL_IN_WORDS.fullmatch(letters):
        return cell[1] + cell[2]
    return _BY_LETTERS.get(letters, key)


def measures_in(headings: Iterable[str]) -> set[str]:
    """Return the counts and rates that the headings name.

    `True positive` and `True negative` alone are none, since a confusion matrix may call its actual classes that.
    """
    named = {field: name_key(heading) for heading in headings if (field := field_of(heading)) in (*CELLS, *RATES)}
    return set() if all(heading.startswith("true") for heading in named.values()) else set(named)
