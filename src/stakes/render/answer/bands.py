"""The rule as bands of the score, in which a reader can look a case up."""

from collections.abc import Sequence

from stakes.core.numbers import figure, plain, readable
from stakes.core.results import Cuts, Findings, Instructions
from stakes.core.results.sizes import MOST_SEGMENTS
from stakes.core.words import series
from stakes.render.answer.words import Words, capital
from stakes.render.layout.document import Block, Section, TextTable
from stakes.render.wording.periods import period_of

_MOST_ROWS, _MOST_COLUMNS = 12, 4
SELDOM = 0.05  # a share of the batches
COMPETITION = "With more or fewer cases to choose from, the cuts move: stakes apply finds them for each batch."
_NEVER, _ANY = "never", "any score"


def bands_sentence(words: Words, how: Instructions, cuts: Cuts) -> str:
    """Bands that are the same for every case, without a capital or a full stop."""
    if len(cuts.actions) == 1:
        return f"{words.verb(cuts.actions[0], 'every case')}, whatever its {_as_score(how)}"
    if len(cuts.actions) == 2:
        mild, strong = map(words.verb, cuts.actions)
        return f"{strong} when {how.score} is {_band(how, cuts, 1)}; otherwise {mild}"
    subjects = [str(how.score), *["it"] * len(cuts.starts)]
    first, *between, last = (
        f"{words.verb(action)} when {subject} is {_band(how, cuts, position)}"
        for position, (action, subject) in enumerate(zip(cuts.actions, subjects, strict=True))
    )
    return f"{', '.join([first, *between])}, and {last}"


def _as_score(how: Instructions) -> str:
    """The score's column as a noun, such as "risk score"."""
    return str(how.score) if "score" in str(how.score).lower() else f"{how.score} score"


def _band(how: Instructions, cuts: Cuts, position: int) -> str:
    """The scores of one band. It includes the score at which it starts, and not that at which the next does."""
    start, end = (None, *(readable(plain(cut)) for cut in cuts.starts), None)[position : position + 2]
    if start is None:
        return _ANY if end is None else f"over {end}" if how.lower_is_positive else f"under {end}"
    if end is None:
        return f"{start} or less" if how.lower_is_positive else f"{start} or more"
    return f"over {end} up to {start}" if how.lower_is_positive else f"{start} to under {end}"


def _bands_of(how: Instructions, cuts: Cuts, action: str) -> str:
    return " or ".join(_band(how, cuts, at) for at, own in enumerate(cuts.actions) if own == action) or _NEVER


def bands_table(words: Words) -> TextTable | None:
    """The bands as they work out under the constraints, unless one sentence holds them."""
    how = words.findings.instructions
    if how is None or len(how.cuts) < 2:
        return None
    return _table(words, how, _on_first_screen(how), _one_cut(how, how.cuts))


def _on_first_screen(how: Instructions) -> Sequence[Cuts]:
    """Where a row for each segment and amount would be too many, those of the middle amount."""
    amounts = _amounts(how.cuts)
    if len(how.cuts) <= _MOST_ROWS or len(amounts) < 2 or _one_cut(how, how.cuts):
        return how.cuts
    return [cuts for cuts in how.cuts if cuts.amount == amounts[len(amounts) // 2]]


def is_abridged(how: Instructions | None) -> bool:
    """Whether the answer has only some of the table's rows."""
    return how is not None and len(_on_first_screen(how)) < len(how.cuts)


def _amounts(listed: Sequence[Cuts]) -> list[float]:
    return list(dict.fromkeys(cuts.amount for cuts in listed if cuts.amount is not None))


def _actions(how: Instructions, listed: Sequence[Cuts]) -> list[str]:
    return [action for action in how.order if any(action in cuts.actions for cuts in listed)]


def _one_cut(how: Instructions, listed: Sequence[Cuts]) -> tuple[str, str] | None:
    """The milder action and the stronger, if every row has just those, and in that order."""
    actions = _actions(how, listed)
    if len(actions) != 2 or not _amounts(listed) or any(list(x.actions) != actions for x in listed if x.starts):
        return None
    return actions[0], actions[1]


def lookup_sentence(words: Words, how: Instructions) -> str:
    """What to do with the table, without a capital or a full stop."""
    keys = series(filter(None, [how.by, how.amounts[0] if _amounts(how.cuts) else None, *how.held]))
    if pair := _one_cut(how, how.cuts):
        mild, strong = map(words.verb, pair)
        side = "below" if how.lower_is_positive else "above"
        return f"{strong} when {how.score} is at or {side} the cut for the case's {keys}; otherwise {mild}"
    return f"find the case's {keys} in the table, and take the action whose band holds its {_as_score(how)}"


def _table(words: Words, how: Instructions, listed: Sequence[Cuts], pair: tuple[str, str] | None) -> TextTable:
    """With a `pair` of actions it has just the cut between them, which needs a sentence to say so."""
    amounts, actions = _amounts(listed), _actions(how, listed)
    other = "any new one" if how.has_more_segments else "any other"
    if pair:
        way = "up to" if how.lower_is_positive else "from"
        rows: dict[str | None, list[str]] = {}
        for cuts in listed:
            label = (cuts.segment or other) if how.by else f"{capital(words.verb(pair[1]))} {way} a score of"
            cell = readable(plain(cuts.starts[0])) if cuts.starts else "any" if pair[1] in cuts.actions else _NEVER
            rows.setdefault(cuts.segment, [label]).append(cell)
        corner = f"{how.by}, if {how.amounts[0]} is" if how.by else f"If {how.amounts[0]} is"
        return TextTable([corner, *map(figure, amounts)], list(rows.values()))
    keys = [*([how.by] if how.by else []), *how.amounts[: bool(amounts)]]
    labels = [
        [*([cuts.segment or other] if how.by else []), *([figure(cuts.amount)] if amounts else [])] for cuts in listed
    ]
    cells = [[_bands_of(how, cuts, action) for action in actions] for cuts in listed]
    headings = [capital(words.verb(action)) for action in actions]
    if len(actions) > max(_MOST_COLUMNS, len(listed)):
        by_action = zip(headings, *cells, strict=True)
        return TextTable([", ".join(keys), *map(", ".join, labels)], [list(row) for row in by_action])
    return TextTable([*keys, *headings], [[*x, *y] for x, y in zip(labels, cells, strict=True)], len(keys))


def how_to_read(words: Words) -> str | None:
    """What stands under the table: what it assumes, and how to read between its amounts."""
    how = words.findings.instructions
    if how is None or len(how.cuts) < 2:
        return None
    notes = [_of_average_batch(words, how), _between(how)]
    if is_abridged(how):
        notes[1] = f'This is for just one {how.amounts[0]}. The whole table is below, under "The rule".'
    notes.insert(0, only_for_held(how, "table"))
    if how.has_more_segments:
        notes.append(f"It has the {MOST_SEGMENTS} largest values of {how.by}, and the saved rule has all.")
    return " ".join(filter(None, notes)) or None


def only_for_held(how: Instructions, shown_as: str) -> str | None:
    """The warning for a table or a map of a rule that reads more amounts than the one that it varies."""
    if not how.held:
        return None
    held = series(f"{name} is {figure(value)}" for name, value in how.held.items())
    return f"This {shown_as} is only for cases where {held}. For any other, ask the saved rule."


def _between(how: Instructions) -> str | None:
    if len(_amounts(how.cuts)) < 2:
        return None
    if how.is_steady:
        return f"If {how.amounts[0]} is between two of these, the cut lies between their cuts."
    return (
        f"If {how.amounts[0]} is between two of these, the cut need not lie between their cuts, so ask the saved rule."
    )


def average_batch(words: Words) -> str:
    """The batch that the usual bands are for, such as "on an average day"."""
    per = next((use.per for use in words.chosen.capacity if use.per), None)
    if per is None:
        volume = words.findings.volume
        return f"in a batch of {figure(volume)} cases" if volume else "in a batch like this one"
    period = period_of(words.findings, per)
    return "on an average day" if period == "day" else f"in an average {period or per}"


def _of_average_batch(words: Words, how: Instructions) -> str | None:
    if how.cuts_with_room:
        return f"This is how it works out {average_batch(words)}. {COMPETITION}"
    # An average batch has room, but another may not.
    uses = (words.chosen.capacity[queue.limit] for queue in how.queues if queue.first)
    if any(use.groups > 1 and use.full_groups >= SELDOM * use.groups for use in uses):
        return "This is while there is room. In a full batch the cuts move, and stakes apply finds them."
    return None


def rule_section(findings: Findings) -> Section | None:
    """Every row of the table, and the bands at the two extremes of a limit. `findings` are `in_plain_words`."""
    how = findings.instructions
    if how is None or not how.cuts or (not how.cuts_with_room and not is_abridged(how)):
        return None
    words, blocks = Words(findings), list[Block]()
    usual = f"{capital(average_batch(words))}" if how.cuts_with_room else "For every case"
    situations = {
        usual: how.cuts,
        "If there is room for every case that is worth it": how.cuts_with_room,
        "For a case that gets no place": how.cuts_when_full if how.cuts_with_room else (),
    }
    for heading, listed in situations.items():
        if len(listed) == 1:
            blocks.append(f"{heading}, {bands_sentence(words, how, listed[0])}.")
        elif pair := _one_cut(how, listed):
            blocks += [f"{heading}, {words.verb(pair[1])} by these cuts, and otherwise {words.verb(pair[0])}:"]
            blocks += [_table(words, how, listed, pair)]
        elif listed:
            blocks += [f"{heading}, the bands of {how.score} are:", _table(words, how, listed, None)]
    return Section("The rule", [*blocks, *filter(None, [_between(how)])])
