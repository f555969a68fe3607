"""This module tells a table of score bands from a confusion matrix, since that table is for `evaluate`."""

import re
from collections.abc import Collection, Sequence

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import label_key, name_key
from stakes.io.reading.headers import SEARCHED_ROWS
from stakes.io.tables.matrix import is_margin_name, is_number

ADVICE = f"If each row is a band of scores, use `stakes evaluate` with {Arg.EVENTS} and {Arg.FREQUENCY}."

_NUMBER_OF = r"(?:(?:n|no|num|number|count|total)(?: of)? )?(?:{})(?: count)?"
_EVENT = r"bad|event|default|positive|respon(?:der|se)|churn(?:er)?|fraud|conversion"
_EVENTS = _NUMBER_OF.format(rf"(?:{_EVENT})s?|defaulted|churned")
_RATE = rf"(?:(?:observed|actual) )?(?:(?:{_EVENT})s? ?(?:rate(?: %)?|%|pct)|(?:%|pct) (?:{_EVENT})s?)"
_CASES = _NUMBER_OF.format(
    r"n|obs|count|total|size|volume|population|freq(?:uency)?|(?:case|account|customer|loan|applica(?:nt|tion)"
    r"|observation|record|row|patient|transaction)s?"
)
_OTHER_CLASS = _NUMBER_OF.format(rf"goods?|negatives?|(?:non|not?) ?(?:{_EVENT})s?")
_BAND = r".*\b(?:band|decile|ventile|percentile|quantile|quintile|bin|bucket|grade|score)s?\b.*"


def refuse_bands(rows: Sequence[Sequence[str]], source: str, named: Collection[str]) -> None:
    """Raise if the rows are bands of cases, each with its number or rate of events, and say how to evaluate them.

    A matrix may have the columns bad and total too. Its rows are then classes, or actions that the user has `named`.
    """
    for index, headings in enumerate(rows[:SEARCHED_ROWS]):
        events, rate, cases, band = (_find(pattern, headings) for pattern in (_EVENTS, _RATE, _CASES, _BAND))
        if not (events or rate) or any(map(is_number, headings)):
            continue
        first_cells = (next(filter(None, row)) for row in rows[index + 1 :] if any(map(is_number, row)))
        labels = {label_key(cell) for cell in first_cells if not is_margin_name(cell)}
        if labels <= set(map(label_key, named)) or labels & set(map(label_key, headings)):
            return
        # A column of totals beside a column for each class is as likely a matrix's.
        has_two_classes = bool(_find(_OTHER_CLASS, headings)) or (is_margin_name(cases or "") and len(headings) > 3)
        if (band and (cases or has_two_classes)) or (cases and (rate or not has_two_classes)):
            outcome = Arg.EVENTS.given(quoted(events)) if events else Arg.EVENT_RATE.given(quoted(rate))
            size = Arg.FREQUENCY.given(quoted(cases)) if cases else f"{Arg.FREQUENCY} for a column of all its cases"
            raise StakesError(
                f"{source} looks like a table with one row for each band of scores, and not like confusion counts. "
                f"To find its cheapest cutoff, use `stakes evaluate` with {outcome} and {size}."
            )


def _find(pattern: str, headings: Sequence[str]) -> str | None:
    """Return the first heading whose words fit the pattern, or None."""
    return next((x for x in headings if re.fullmatch(pattern, name_key(re.sub(r"[_.#()-]", " ", x[:100])))), None)
