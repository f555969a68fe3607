"""These patterns and tests recognise the rows that belong to a report's layout and not to its data."""

import re
from collections.abc import Sequence

from stakes.core.labels import name_key
from stakes.io.reading.notation import MISSING_NUMBER, marks_that_fit

# Names that hardly any case would have. TOTALS adds those that a case might have, such as the firm Total.
SURELY_TOTALS = r"(?i)^(?:grand ?totals?|sub-? ?totals?|gesamtergebnis|zwischensumme|total général)\s*:?$"
TOTALS = (
    rf"{SURELY_TOTALS}|^(?:totals?|totale|totaal|totalt|sum|summe|gesamt|gesamtsumme|итого|合計|合计)\s*(?:\(.*\))?:?$"
)
# This adds the subtotals that spreadsheets and reports name after their group, such as `North Total`.
NAMED_LIKE_TOTALS = (
    rf"{TOTALS}|^(?:(?:sub-?)?total|summe|zwischensumme|итого)[ :].{{1,60}}$|^.{{1,60}} (?:(?:sub-?)?total|ergebnis):?$"
)
# This is for a cell after the name of a group, where `total loss` would be an ordinary value.
INNER_TOTALS = rf"{TOTALS}|^(?:subtotal|zwischensumme)[ :].{{1,60}}$|^.{{1,60}} (?:(?:sub-?)?total|ergebnis):?$"
# How many columns of a report may name its groups.
LEVELS = 5
# Every name for totals contains one of these stems, which are much quicker to search for.
_STEMS = ("otal", "otaal", "sum", "Sum", "esamt", "rgebnis", "того", "合")
TOTAL_STEMS = sorted({spelling for stem in _STEMS for spelling in (stem, stem.upper())})
RULE = r"^[-=+ ]{3,}$"
DASHES = r"^[-=+ ]+$"
_ROW_COUNT = r"(?i)\(\d+ rows?( affected)?\)|\d+ rows? selected\.?"


def filled(row: Sequence[str | None]) -> list[str]:
    """Return the row's cells that are not blank, trimmed."""
    return [cell.strip() for cell in row if cell and cell.strip()]


def is_decoration(row: Sequence[str | None], headers: Sequence[str]) -> bool:
    """Return whether the row is blank, a line of dashes, or the header again."""
    cells = filled(row)
    # sqlcmd underlines each name with as many dashes as it has letters.
    is_long = not cells or bool(re.match(RULE, cells[0])) or len(cells) == len(filled(headers)) > 1
    is_rule = is_long and all(re.match(DASHES, cell) for cell in cells)
    return is_rule or [name_key(cell.lstrip("\ufeff")) for cell in cells] == [name_key(h) for h in filled(headers)]


def looks_like_totals(row: Sequence[str | None]) -> bool:
    """Return whether the row's first filled cell is a word such as "Total", and the rest are numbers, dashes or
    missing.
    """
    return bool(re.match(TOTALS, filled(row)[0])) and has_only_figures(row)


def has_only_figures(row: Sequence[str | None]) -> bool:
    """Return whether every filled cell after the row's first is a number, a dash or a word for a missing value."""
    return all(cell.lower() in MISSING_NUMBER or cell == "-" or marks_that_fit(cell) for cell in filled(row)[1:])


def footer_start(rows: Sequence[Sequence[str | None]]) -> int:
    """Return the index of the row where the remarks under a table begin, or the number of rows if there are none.

    Remarks are lone phrases after a blank row, a comment, or a SQL client's row count.
    """
    start = len(rows)
    for index in reversed(range(len(rows))):
        cells = filled(rows[index])
        if not cells:
            start = index
        elif len(cells) > 1 or marks_that_fit(cells[0]) or " " not in cells[0]:
            break
        elif re.fullmatch(_ROW_COUNT, cells[0]) or re.match(r"(?i)# |(?:source|notes?): ", cells[0]):
            start = index
    return start
