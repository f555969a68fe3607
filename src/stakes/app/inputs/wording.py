"""The label, hint and collapsible section of each option on the page, taken from its declaration in `api/options`."""

import math
import re

from stakes.api.options.common import Deciding
from stakes.api.options.costs import CostOptions
from stakes.api.options.declaration import Group, Option, PageFold
from stakes.api.options.evaluation import EvaluateOptions
from stakes.api.options.monitoring import Outcomes, Periods
from stakes.api.options.others import Database, MatrixLayout, SettingAside

# Messages from `Costs.load` call this option `rows`.
COSTS_ROWS = {"rows": CostOptions.declared()["costs_rows"]}
_GROUPS: list[type[Group]] = [*EvaluateOptions.groups(), CostOptions, MatrixLayout, Deciding, SettingAside, Database]
_OF_MONITOR = Periods.declared() | Outcomes.declared()
_DECLARED = (
    _OF_MONITOR | {keyword: option for group in _GROUPS for keyword, option in group.declared().items()} | COSTS_ROWS
)

# What a hint says in place of the capitals that stand for a value in a line of help.
_STAND_INS = {"COL": "this column", "CASES": "the file of cases", "ACTION": "this action"}

# What the page tells the user to bring, where a message offers an option that the page lacks.
IN_PLACE_OF = {"counts": "a table under the headings model, sensitivity and specificity"}


def _keywords_in(fold: PageFold) -> tuple[str, ...]:
    """Return the keywords of the options that belong in the collapsible section `fold`, in the page's order."""
    keywords = (keyword for keyword, option in _DECLARED.items() if option.page.fold is fold)
    return tuple(sorted(keywords, key=lambda keyword: _DECLARED[keyword].page.position or math.inf))


# By title, the keywords in each section of the first step (the cases) and of the second (the stakes).
CASE_FOLDS = {fold.value: _keywords_in(fold) for fold in (PageFold.FILE, PageFold.ROWS)}
STAKE_FOLDS = {fold.value: _keywords_in(fold) for fold in PageFold if fold.value not in CASE_FOLDS}


def label_of(keyword: str) -> str:
    """Return what the page calls an option: its declared label, or else its keyword in words."""
    declared = _DECLARED[keyword].page.label if keyword in _DECLARED else None
    return declared or keyword.replace("_", " ").capitalize()


def hint_of(option: Option) -> str:
    """Return the line under an option's box: its declared hint, or else its command-line help with placeholders in
    words, such as "this column" for COL.
    """
    if option.page.hint is not None:
        return option.page.hint
    return re.sub(rf"\b({'|'.join(_STAND_INS)})\b", lambda word: _STAND_INS[word[0]], option.help)
