"""This module reads a table's titles, to tell whether its rows are decisions or actual outcomes."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

from stakes.core.errors import StakesError, quoted

Axis = Literal["decisions", "outcomes"]
# For each axis, the opposite one.
OTHER: dict[Axis, Axis] = {"decisions": "outcomes", "outcomes": "decisions"}

_WORDS: dict[Axis, str] = {
    "decisions": r"predicted[ _.](?:outcomes?|actions?)|decisions?|actions?|predictions?|predicted|predict|preds?"
    r"|estimated?|y_?pred|y_?hat",
    "outcomes": r"actually|actuals?|outcomes?|(?:ground[ _])?truth|observed|obs|reference|gold standard|y_?true|y_?test"
    r"|true(?![ _.](?:costs?|profits?))",
}
AXIS_WORD = "|".join(_WORDS.values())
# `response` is the prediction in mlr3 and the outcome in most of R, so only the other axis can say which it is.
_NEUTRAL = r"class(?:es)?|labels?|states?|status|values?|condition|response|target"
# Words that settle the matter even inside a longer variable name, such as glm.pred.
_IN_A_NAME: dict[Axis, str] = {"decisions": r"predictions?|predicted|preds?", "outcomes": r"actuals?|truth|true"}
_LONGEST_TITLE = 100


def _whole_word_pattern(words: str) -> str:
    """Return a regular expression that matches any of the alternatives in `words` as a whole word, in any case."""
    return rf"(?i)(?<![a-z])(?:{words})(?![a-z])"


def is_title(text: str) -> bool:
    """Return whether the text is only words that title a matrix's axis, such as `Predicted class` or `Actual`."""
    if len(text) > _LONGEST_TITLE or re.search(r"\+|[\s_]-$", text):  # `Predicted +` is a class.
        return False
    rest, title_words = re.subn(_whole_word_pattern(f"{AXIS_WORD}|{_NEUTRAL}"), "", _split_camel_case(text))
    return title_words > 0 and not any(map(str.isalnum, rest))


def _split_camel_case(text: str) -> str:
    """Return the text with an underscore between its camel-case words."""
    return re.sub("(?<=[a-z])(?=[A-Z][a-z])", "_", text)


def _axes_mentioned(text: str) -> list[Axis]:
    """Return which of "decisions" and "outcomes" a text has a word for, such as "predicted" or "actual", in order of
    mention.
    """
    words = "|".join(f"(?P<{axis}>{words})" for axis, words in _WORDS.items())
    mentions = (match.lastgroup for match in re.finditer(_whole_word_pattern(words), _split_camel_case(text)))
    return [axis for name in dict.fromkeys(mentions) for axis in _WORDS if axis == name]


def axis_of(title: str) -> Axis | None:
    """Return "decisions" for a title or name such as `Predicted` or `glm.pred`, and "outcomes" for one such as
    `Actual`.

    Return None if it does not clearly name just one of the two.
    """
    named = _axes_mentioned(title)
    if len(named) != 1:
        return None
    is_name = re.fullmatch(r"[\w.$]+", title) and re.search(
        _whole_word_pattern(_IN_A_NAME[named[0]]), _split_camel_case(title)
    )
    return named[0] if is_title(title) or is_name else None


def rows_by_row_title(title: str) -> set[Axis]:
    """Return what a matrix's rows are by their title: {"decisions"}, {"outcomes"}, or an empty set if unclear."""
    return {axis} if (axis := axis_of(title)) else set()


def rows_by_column_title(title: str) -> set[Axis]:
    """Return what a matrix's rows are by the title of its columns: "Predicted" gives {"outcomes"}, and "Actual"
    {"decisions"}.

    The set is empty if the title does not say.
    """
    return {OTHER[axis] for axis in rows_by_row_title(title)}


def corner_says(cell: str) -> set[Axis]:
    """Return what a matrix's rows are by its corner cell: {"decisions"}, {"outcomes"}, or an empty set if it does not
    say.

    The cell may name both axes, with the rows before a slash, or the rows alone. Arrows, or the words rows and columns,
    overrule the order.
    """
    axes = _axes_mentioned(cell)
    across = re.search(r"(?i)→|->|\bcolumns?\b|\bacross\b", cell)
    down = re.search(r"(?i)↓|\brows?\b|\bdown\b", cell)
    if across and (not down or across.start() < down.start()):
        return {OTHER[axes[0]]} if len(axes) == 1 or (axes and down) else set()
    if down:
        return set(axes[:1])
    parts = [part.strip() for part in re.split(r"[\\/|]+", cell)]
    if len(parts) == 2 and all(map(is_title, parts)):
        return rows_by_row_title(parts[0]) | rows_by_column_title(parts[1])
    if len(axes) == 2:
        return {axes[0]} if len(parts) > 1 else set()  # "Actual vs predicted" does not say which is which.
    # A caption such as "Cost of each outcome" does not say what the rows are either.
    return rows_by_row_title(re.sub(r"(?i)\(.*\)|(?:cost|profit)s?\W*", "", cell[:_LONGEST_TITLE]).strip())


def split_label(label: str) -> tuple[Axis | None, str]:
    """Split a label into its axis and its class: `actual good` gives ("outcomes", "good"), and `pred_1` ("decisions",
    "1").

    The word for the axis may also follow in brackets. A label without one gives None and itself.
    """
    for axis, words in _WORDS.items():
        pattern = rf"(?i)\.?(?:{words})[.\s:=_]+(.+)|(.*\S)\s?\((?:{words})\)"
        if len(label) <= 2 * _LONGEST_TITLE and (match := re.fullmatch(pattern, label)):
            return axis, match[1] or match[2]
    return None, str(label)


def without_axis_word(labels: Sequence[str]) -> tuple[Axis | None, list[str]]:
    """Strip a word such as "actual" or "predicted" from the labels, if all have one for the same axis.

    Return that axis, "outcomes" or "decisions", and the stripped labels, or else None and the labels unchanged.
    """
    parts = [split_label(label) for label in labels]
    named = {axis for axis, _ in parts}
    if len(named) == 1 and None not in named:
        return named.pop(), [label for _, label in parts]
    return None, list(map(str, labels))


def check_choice(stated: object, option: str) -> None:
    """Raise unless the value `stated` for `option` is "decisions", "outcomes" or None."""
    if stated not in (None, *OTHER):
        raise StakesError(f"Give {_both_choices(option)}, not {quoted(stated)}.")


def settle_rows(says: Collection[Axis], stated: Axis | None, option: str, source: str, advice: str) -> Axis:
    """Return whether a matrix's rows are "decisions" or "outcomes", from its titles (`says`) and what the user `stated`
    with `option`.

    Raise if they disagree, or if neither says; `advice` then ends the message.
    """
    if len(says) > 1:
        raise StakesError(
            f"The titles in {source} disagree on what its rows are. Remove them and give {_both_choices(option)}."
        )
    if stated and says and stated not in says:
        raise StakesError(f"{option} says that the rows of {source} are {stated}, but its titles say otherwise.")
    if not says and not stated:
        raise StakesError(
            f"{source} does not say whether its rows are decisions or actual outcomes. "
            f"Give {_both_choices(option)}{advice}."
        )
    return stated or next(iter(says))


def _both_choices(option: str) -> str:
    """Return the two ways to give the option, for a message: with decisions, or with outcomes."""
    return f"{option} decisions or {option} outcomes"


def axis_columns(headers: Sequence[str]) -> dict[Axis, int]:
    """Return the positions of the headers for the decision and the actual outcome, keyed by "decisions" and "outcomes".

    A key is left out unless exactly one header names it, or one neutral header such as `class` is left for it.
    """
    positions: dict[Axis, int] = {}
    for axis in OTHER:
        named = [position for position, header in enumerate(headers) if axis_of(header) == axis]
        # Beside a clearer header, "reference" is a note's source and "estimate" a figure, so neither is an axis.
        named = [position for position in named if headers[position].lower() not in ("reference", "estimate")] or named
        if len(named) == 1:
            positions[axis] = named[0]
    neutral = [position for position, header in enumerate(headers) if is_title(header) and not _axes_mentioned(header)]
    if len(positions) == len(neutral) == 1:
        positions[OTHER[next(iter(positions))]] = neutral[0]
    return positions
