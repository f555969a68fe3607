"""These functions say when two spellings name the same outcome, action or column."""

import re
import unicodedata
from collections.abc import Sequence

from stakes.core.errors import StakesError, listing, quoted

_SPREADSHEET_ERRORS = {"#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
# Cells that count as missing, in lower case. A numeric column has a few more.
MISSING = frozenset({"", ".", "na", "n/a", "null", "nan", "nat", "<na>", "\\n", *_SPREADSHEET_ERRORS})
MISSING_NUMBER = MISSING | {"none", "?", "n.a."}
ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
PERIODS = ("day", "week", "month")
# Dates are read by this period to keep their days, and still take a month such as 2026-01 for its first day.
DAY_OR_MONTH = "day or month"
# The label of a case whose outcome is not known, where that is allowed.
NO_OUTCOME = ""
TRUTH_WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
# Single letters are true and false only in a column that is known to hold booleans, as in PostgreSQL's exports.
BOOLEAN_WORDS = {**TRUTH_WORDS, "t": "1", "y": "1", "f": "0", "n": "0"}
_WHOLE_NUMBER = re.compile(r"([+-]?\d+)[.,]0{1,2}|([+-]?\d+)\.0+")


def name_key(name: object) -> str:
    """Return a key that is equal for names that differ only in case, spacing or Unicode composition."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split()).casefold()


def column_and_period(name: str) -> tuple[str, str | None]:
    """Split a name such as `opened:week` into its column and its period. Without a period, return (name, None)."""
    stem, _, period = name.rpartition(":")
    return (stem, name_key(period)) if stem and name_key(period) in PERIODS else (name, None)


def period_or_column(name: str) -> str:
    """Return the period in a name such as `opened:week` ("week"), or the name itself if it has no period."""
    column, period = column_and_period(name)
    return period or column


def column_key(name: object) -> str:
    """Return a key that is equal for names of one column, whatever their case, spacing or period (`opened:week`)."""
    return name_key(column_and_period(str(name))[0])


def label_key(label: object) -> str:
    """Return a key that is equal for spellings of one label, whatever their case or spacing.

    `1`, `1.0`, `TRUE` and `Yes` are one label, as are their opposites.
    """
    key = name_key(label)
    whole = _WHOLE_NUMBER.fullmatch(key)
    return (whole[1] or whole[2]) if whole else TRUTH_WORDS.get(key, key)


def find_label(label: object, labels: Sequence[str]) -> int | None:
    """Return the position of the label among `labels`, however it is spelled, or None if it is not there."""
    key = label_key(label)
    return next((index for index, known in enumerate(labels) if label_key(known) == key), None)


def require_label(label: object, labels: Sequence[str], option: str, kind: str) -> int:
    """Return the position of the label among `labels`, however it is spelled, and raise if it is not there.

    For the message, `option` is the argument that named the label, and `kind` is a plural such as "actions".
    """
    index = find_label(label, labels)
    if index is None:
        raise StakesError(f"{option} names {quoted(label)}, but the {kind} are {listing(labels)}.")
    return index


def obvious_positive(labels: Sequence[str]) -> int | None:
    """Return the position of the positive class if the labels are 0/1, true/false or yes/no, and otherwise None."""
    keys = [label_key(label) for label in labels]
    return keys.index("1") if sorted(keys) == ["0", "1"] else None


def get_decision(column: str) -> str:
    """Return the decision for a case that needs the priced score in this column, and lacks it."""
    return f"get {column}"
