"""A column's name as it was typed into a formula or a condition.

The numbers within a typed formula or condition, read as those that stand alone in a box.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

from stakes.app.inputs.typed_numbers import Numbers, is_doubtful, is_number, is_range, unmistakable
from stakes.core.conditions import parse_condition
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import DECIMAL, plain
from stakes.io.reading.notation import NUMBER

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


_DIGITS = r"(?<![\w.])[0-9]+(?:[.,][0-9]+)*(?![\w.])"
_NUMBER = re.compile(rf"{QUOTED}|({_DIGITS})")
_DASHED = re.compile(rf"{QUOTED}|({_DIGITS})-(?=({_DIGITS}))")
# In min(0,5) and in (1,2), a comma parts two values.
_LIST = re.compile(r"(?i)\b(?:min|max|in)\s*\(")


def with_numbers_read(text: str, numbers: Numbers) -> str:
    """With each number as the command takes it."""
    has_list = bool(_LIST.search(text))

    def read(found: re.Match[str]) -> str:
        if not (digits := found[1]) or not is_number(digits):
            return found[0]
        if has_list and "," in digits:
            # Only a comma that could separate thousands leaves a doubt.
            if re.fullmatch(NUMBER["."], digits):
                one, several = digits.replace(",", ""), digits.replace(",", ", ")
                raise StakesError(f"{digits} could be one number or a list. Type {one} or {several}.")
            return digits
        is_plain = re.fullmatch(DECIMAL, digits) and not is_doubtful(digits)
        return digits if is_plain else plain(numbers.read(digits).value)

    return _NUMBER.sub(read, text)


def echo_of(typed: str, read: str) -> str | None:
    """None if the text is used just as it was typed, and none of its numbers could have meant another."""
    has_doubt = any(is_doubtful(found[1] or "") for found in _NUMBER.finditer(typed))
    return f"Read as {read}." if has_doubt or read != typed else None


def refuse_ranges(formula: str) -> None:
    """A formula would take 5-10 for a subtraction. Within a longer one, 1-0.4 can hardly be anything else."""
    if is_range(formula):
        raise StakesError(
            f"{quoted(formula)} could be a range or a subtraction. Type one number. The ends of a range have boxes of "
            "their own, under “Give ranges”."
        )
    for found in _DASHED.finditer(formula):
        if _rises(found):
            raise StakesError(
                f"{found[1]}-{found[2]} could be a range or a subtraction. To subtract, put spaces around the minus. "
                "For a range, use a named estimate."
            )


def _rises(found: re.Match[str]) -> bool:
    ends = [end.replace(",", ".") for end in found.groups("")]
    return all(re.fullmatch(r"[0-9]+(\.[0-9]+)?", end) for end in ends) and float(ends[0]) < float(ends[1])


def as_typed(formula: str) -> str:
    """A formula of a costs file, so written that the page reads it as the file means it."""
    text = re.sub(rf"{QUOTED}|(,)(?=[0-9])", lambda found: ", " if found[1] else found[0], formula)
    text = _DASHED.sub(lambda found: f"{found[1]} - " if _rises(found) else found[0], text)
    text = _NUMBER.sub(lambda found: unmistakable(found[0]) if found[1] else found[0], text)
    # Alone, (40) would be taken for an accountant's -40, and 5 - 10 for a range.
    return f"0 + {text}" if is_range(text) or (text.startswith("(") and is_number(text)) else text
