"""This module rewrites a typed formula or condition as the command takes it: names quoted, and numbers plain."""

import re
from collections.abc import Sequence
from contextlib import suppress

from stakes.app.inputs.typed_numbers import Numbers, is_ambiguous, is_number, is_range, unambiguous
from stakes.core.conditions import parse_condition
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import DECIMAL, plain
from stakes.io.reading.notation import NUMBER

# Patterns match quoted text first, so that what stands in quotes or backticks is left alone.
QUOTED = "|".join(["`[^`]*`", r"(?<!\w)'[^']*'", '"[^"]*"'])

_DIGITS = r"(?<![\w.])[0-9]+(?:[.,][0-9]+)*(?![\w.])"
_NUMBER = re.compile(rf"{QUOTED}|({_DIGITS})")
_DASHED = re.compile(rf"{QUOTED}|({_DIGITS})-(?=({_DIGITS}))")
# In min(0,5) and in (1,2), a comma separates two values.
_LIST = re.compile(r"(?i)\b(?:min|max|in)\s*\(")


def with_names_quoted(text: str, known: Sequence[str]) -> str:
    """Put backticks round the `known` names in the text that need them, such as Claim amount.

    A name such as 2024 could be a number, and is left alone.
    """
    names = [x for x in known if not x.isidentifier() and "`" not in x and any(map(str.isalpha, x))]
    if not names:
        return text
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?i){QUOTED}|(?<!\w)({longest_first})(?!\w)", lambda x: f"`{x[1]}`" if x[1] else x[0], text)


def condition_text(text: str, columns: Sequence[str]) -> str:
    """Return a condition as typed if it parses, and otherwise with backticks round the columns' names that
    need them.
    """
    with suppress(StakesError):
        parse_condition(text, "the condition")
        return text
    return with_names_quoted(text, columns)


def with_numbers_read(text: str, numbers: Numbers) -> str:
    """Return a formula or condition with each number in plain notation, so that 1.200,50 becomes 1200.5.

    `numbers` settles an ambiguous decimal mark. Raise if a number could still mean two things.
    """
    has_list = bool(_LIST.search(text))

    def read(found: re.Match[str]) -> str:
        """Return one matched number in plain form, or any other match unchanged. Raise if it could mean two things."""
        if not (digits := found[1]) or not is_number(digits):
            return found[0]
        if has_list and "," in digits:
            # Only a comma that could separate thousands leaves a doubt.
            if re.fullmatch(NUMBER["."], digits):
                one, several = digits.replace(",", ""), digits.replace(",", ", ")
                raise StakesError(f"{digits} could be one number or a list. Type {one} or {several}.")
            return digits
        is_plain = re.fullmatch(DECIMAL, digits) and not is_ambiguous(digits)
        return digits if is_plain else plain(numbers.read(digits).value)

    return _NUMBER.sub(read, text)


def echo_of(typed: str, read: str) -> str | None:
    """Return the note "Read as ...", for a formula that was `typed` and then normalised to `read`.

    It is None if the two are the same and no number is ambiguous, as 1,200 is.
    """
    has_doubt = any(is_ambiguous(found[1] or "") for found in _NUMBER.finditer(typed))
    return f"Read as {read}." if has_doubt or read != typed else None


def refuse_ranges(formula: str) -> None:
    """Raise if a formula has what may be a range, such as 5-10, which it would take for a subtraction.

    Within a longer formula only a rising pair counts, since 1-0.4 can hardly be a range.
    """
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
    """Return whether the first number of a matched pair such as 5-10 is below the second."""
    ends = [end.replace(",", ".") for end in found.groups("")]
    return all(re.fullmatch(r"[0-9]+(\.[0-9]+)?", end) for end in ends) and float(ends[0]) < float(ends[1])


def as_typed(formula: str) -> str:
    """Rewrite a formula from a costs file so that it keeps its meaning in a text box, where decimal commas and ranges
    are recognised.

    For example, min(0,5) becomes min(0, 5), 5-10 gets spaces round its minus, and 1.125 becomes 1.1250.
    """
    text = re.sub(rf"{QUOTED}|(,)(?=[0-9])", lambda found: ", " if found[1] else found[0], formula)
    text = _DASHED.sub(lambda found: f"{found[1]} - " if _rises(found) else found[0], text)
    text = _NUMBER.sub(lambda found: unambiguous(found[0]) if found[1] else found[0], text)
    # Alone, (40) would be taken for an accountant's -40, and 5 - 10 for a range.
    return f"0 + {text}" if is_range(text) or (text.startswith("(") and is_number(text)) else text
