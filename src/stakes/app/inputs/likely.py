"""Which columns to offer first. Nothing here is used until the user has picked it."""

import re

from stakes.core.labels import name_key
from stakes.io.reading.glance import ColumnGlance, Kind

_OUTCOME = re.compile(r"outcome|actual|target|label|class|truth|true|status|result|default|churn|fraud|bad|^y$")
_SCORE = re.compile(r"score|prob|pred|risk|point|model|propensity|^p$|^p[_\[( ]|^pd$")
_TUNING_MARKS = {"train", "training"}


def is_split(column: ColumnGlance) -> bool:
    return column.kind == Kind.TWO_VALUES and bool(_TUNING_MARKS & set(map(name_key, column.values)))


def is_outcome(column: ColumnGlance) -> bool:
    name = name_key(column.name)
    if column.kind == Kind.TWO_VALUES:
        return not is_split(column)
    return column.kind in (Kind.TEXT, Kind.NUMBERS) and bool(_OUTCOME.search(name)) and not _SCORE.search(name)


def is_score(column: ColumnGlance) -> bool:
    """One stray word makes a column text. It is offered all the same, so that the error can name that row."""
    is_named_so = bool(_SCORE.search(name_key(column.name)))
    return column.kind == Kind.SHARES or (column.kind in (Kind.NUMBERS, Kind.TEXT) and is_named_so)


def templates(columns: list[str], outcomes: list[str]) -> list[str]:
    """Each way, such as `p_{}`, in which there is a column for every outcome."""
    keys, first = set(map(name_key, columns)), re.compile(re.escape(outcomes[0]), re.IGNORECASE)
    tried = (name[: at.start()] + "{}" + name[at.end() :] for name in columns for at in first.finditer(name))
    return [each for each in dict.fromkeys(tried) if all(name_key(each.replace("{}", y)) in keys for y in outcomes)]
