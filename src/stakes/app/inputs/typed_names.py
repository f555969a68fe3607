"""A column's name as it was typed into a formula or a condition."""

import re
from collections.abc import Sequence
from contextlib import suppress

from stakes.core.conditions import parse_condition
from stakes.core.errors import StakesError

QUOTED = "|".join(["`[^`]*`", r"(?<!\w)'[^']*'", '"[^"]*"'])


def with_names_quoted(text: str, known: Sequence[str]) -> str:
    """Names such as `Claim amount` need backticks. One such as 2024 could be a number, and is left alone."""
    names = [x for x in known if not x.isidentifier() and "`" not in x and any(map(str.isalpha, x))]
    if not names:
        return text
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?i){QUOTED}|(?<!\w)({longest_first})(?!\w)", lambda x: f"`{x[1]}`" if x[1] else x[0], text)


def condition_text(text: str, columns: Sequence[str]) -> str:
    """As typed if that can be read."""
    with suppress(StakesError):
        parse_condition(text, "the condition")
        return text
    return with_names_quoted(text, columns)
