"""This module shows the rule as bands of the score, in which a reader can look a case up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from stakes.core.band_labels import labelled_edge
from stakes.core.numbers import figure, plain, readable
from stakes.core.results import Cuts, Findings, Instructions
from stakes.core.results.sizes import MOST_SEGMENTS
from stakes.core.words import capital, series
from stakes.render.answer.words import Words
from stakes.render.layout.document import Block, Section, TextTable
from stakes.render.wording.periods import period_of

_MOST_ROWS, _MOST_COLUMNS = 12, 4
# A limit that is full in a smaller share of the batches than this is not worth a mention.
SELDOM = 0.05
CUTS_MOVE_NOTE = "With more or fewer cases to choose from, the cuts move: stakes apply finds them for each batch."
_NEVER, _ANY = "never", "any score"


class _ActionPair(NamedTuple):
    """The two actions on either side of a single cut."""

    mild: str
    strong: str


# Among continuous scores a few places go by lot too, which is not worth a sentence.
_SHARE_WORTH_TELLING = 0.1


def bands_sentence(words: Words, how: Instructions, cuts: Cuts) -> str:
    """Return a clause that says which action each range of the score gets under `cuts`, such as "decline when pd is 0.2
    or more; otherwise approve".
    """
    if len(cuts.actions) == 1:
        return f"{words.verb(cuts.actions[0], 'every case')}, whatever its {score_noun(how.score)}"
    if len(cuts.actions) == 2:
        mild, strong = map(words.verb, cuts.actions)
        return f"{strong} when {how.score} is {_band(how, cuts, 1)}; otherwise {mild}"
    subjects = [str(how.score), *["it"] * len(cuts.starts)]
    first, *between, last = (
        f"{words.verb(action)} when {subject} is {_band(how, cuts, position)}"
        for position, (action, subject) in enumerate(zip(cuts.actions, subjects, strict=True))
    )
    return f"{', '.join([first, *between])}, and {last}"


def bands_remark(words: Words, how: Instructions) -> str | None:
    """Return the sentence on what a rule on bands means for raw scores, or None if there is nothing to say."""
    if not how.bands or not how.cuts or not any(cuts.starts for cuts in how.cuts):
        return None
    if how.fits_raw_scores and len(how.cuts) == 1 and not how.cuts_with_room:
        raw = replace(how, bands=None, score="the score")
        return f"On raw scores, that is to {bands_sentence(words, raw, how.cuts[0])}."
    if how.bands.are_numbers:
        return "That is a rule on the table's bands, and no cutoff for raw scores."
    return None


def lots_remark(words: Words) -> str | None:
    """Return a sentence if a good share of the places go by lot, as they do when they run out inside a grade."""
    uses = (use for use in words.chosen.capacity if not use.spend and not words.chosen.is_baseline)
    if not any(use.shared_slots > _SHARE_WORTH_TELLING * use.slots for use in uses):
        return None
    return "The places run out among cases with the same score, which draw lots for the last of them."


def score_noun(column: str | None) -> str:
    """Return a score's column as a noun, such as "risk score"."""
    return str(column) if "score" in str(column).lower() else f"{column} score"


def _band(how: Instructions, cuts: Cuts, position: int) -> str:
    """Return the scores of the band at `position` in words, such as "0.1 to under 0.3".

    A band includes the score at which it starts, but not that at which the next one does.
    """
    if how.bands:
        first, after = (None, *cuts.starts, None)[position : position + 2]
        return how.bands.named(first, after, lower_is_positive=how.lower_is_positive)
    start, end = (None, *(_edge(how, cut) for cut in cuts.starts), None)[position : position + 2]
    stronger, milder = ("less", "more") if how.lower_is_positive else ("more", "less")
    past, short_of = ("under", "over") if how.lower_is_positive else ("over", "under")
    from_start = start and (f"{start.text} or {stronger}" if start.is_included else f"{past} {start.text}")
    before_end = end and (f"{short_of} {end.text}" if end.is_included else f"{end.text} or {milder}")
    if not (start and end):
        return from_start or before_end or _ANY
    if not (start.is_included and end.is_included):
        return f"{from_start}, but {before_end}"
    return f"over {end.text} up to {start.text}" if how.lower_is_positive else f"{start.text} to under {end.text}"


class _Edge(NamedTuple):
    """This is the score at which a band starts, and whether the band includes it."""

    text: str
    is_included: bool


def _edge(how: Instructions, cut: float) -> _Edge:
    """Return the start of a band. A cut just inside a range's label, such as 639.999999, is the label's own edge."""
    edge = labelled_edge(cut) if how.fits_raw_scores else cut
    return _Edge(readable(plain(edge)), edge == cut)


def _bands_of(how: Instructions, cuts: Cuts, action: str) -> str:
    """Return words for the ranges of the score that get `action` under `cuts`, such as "under 0.1", or "never"."""
    return " or ".join(_band(how, cuts, at) for at, own in enumerate(cuts.actions) if own == action) or _NEVER


def bands_table(words: Words) -> TextTable | None:
    """Return the table in which a reader looks up the rule's score thresholds by segment and amount.

    It is None unless there are at least two sets of thresholds, as a sentence can state one.
    """
    how = words.findings.instructions
    if how is None or len(how.cuts) < 2:
        return None
    return _table(words, how, _on_first_screen(how), _one_cut(how, how.cuts))


def _on_first_screen(how: Instructions) -> Sequence[Cuts]:
    """Return the rule's sets of score thresholds, one for each segment and amount, that the answer's table shows.

    That is all of them, unless the table would have over 12 rows. It then has only those for the middle amount.
    """
    amounts = _amounts(how.cuts)
    if len(how.cuts) <= _MOST_ROWS or len(amounts) < 2 or _one_cut(how, how.cuts):
        return how.cuts
    return [cuts for cuts in how.cuts if cuts.amount == amounts[len(amounts) // 2]]


def is_abridged(how: Instructions | None) -> bool:
    """Return whether the answer's table of score thresholds is cut down to one amount, as the whole is too long."""
    return how is not None and len(_on_first_screen(how)) < len(how.cuts)


def _amounts(listed: Sequence[Cuts]) -> list[float]:
    """Return the distinct amounts, such as sizes of a loan, for which `listed` gives score thresholds, in its order."""
    return list(dict.fromkeys(cuts.amount for cuts in listed if cuts.amount is not None))


def _actions(how: Instructions, listed: Sequence[Cuts]) -> list[str]:
    """Return the actions that occur in any of the `listed` sets of score bands, from the mildest to the strongest."""
    return [action for action in how.decisions if any(action in cuts.actions for cuts in listed)]


def _one_cut(how: Instructions, listed: Sequence[Cuts]) -> _ActionPair | None:
    """Return (mild action, strong action) if the `listed` rows use just those two, and so need one threshold each.

    That takes rows that are by amount, each with at most one threshold, from mild to strong. Otherwise return None.
    """
    actions = _actions(how, listed)
    if (
        how.bands
        or len(actions) != 2
        or not _amounts(listed)
        or any(list(x.actions) != actions for x in listed if x.starts)
    ):
        return None
    return _ActionPair(*actions)


def lookup_sentence(words: Words, how: Instructions) -> str:
    """Return a clause that tells the reader how to look a case up in the rule's table."""
    keys = series(filter(None, [how.by, how.amounts[0] if _amounts(how.cuts) else None, *how.held]))
    if pair := _one_cut(how, how.cuts):
        mild, strong = map(words.verb, pair)
        side = "below" if how.lower_is_positive else "above"
        return f"{strong} when {how.score} is at or {side} the cut for the case's {keys}; otherwise {mild}"
    return f"find the case's {keys} in the table, and take the action whose band holds its {score_noun(how.score)}"


def _table(words: Words, how: Instructions, listed: Sequence[Cuts], pair: _ActionPair | None) -> TextTable:
    """Return the lookup table for the `listed` score thresholds, by segment and amount.

    With a `pair` of actions it gives the one threshold between them, and otherwise each action's range of scores.
    """
    return _cut_table(words, how, listed, pair) if pair else _band_table(words, how, listed)


def _segment_label(how: Instructions, cuts: Cuts) -> str:
    """Return the label for a row of the rule's table: its segment, or "any other" or "any new one" for the fallback
    row.
    """
    return cuts.segment or ("any new one" if how.has_more_segments else "any other")


def _cut_table(words: Words, how: Instructions, listed: Sequence[Cuts], pair: _ActionPair) -> TextTable:
    """Return a table of the score threshold between two actions, with a row for each segment and a column for each
    amount.

    It needs a sentence beside it to say which actions those are.
    """
    way = "up to" if how.lower_is_positive else "from"
    rows: dict[str | None, list[str]] = {}
    for cuts in listed:
        label = _segment_label(how, cuts) if how.by else f"{capital(words.verb(pair.strong))} {way} a score of"
        cell = readable(plain(cuts.starts[0])) if cuts.starts else "any" if pair.strong in cuts.actions else _NEVER
        rows.setdefault(cuts.segment, [label]).append(cell)
    corner = f"{how.by}, if {how.amounts[0]} is" if how.by else f"If {how.amounts[0]} is"
    return TextTable([corner, *map(figure, _amounts(listed))], list(rows.values()))


def _band_table(words: Words, how: Instructions, listed: Sequence[Cuts]) -> TextTable:
    """Return a table of the scores that get each action, with a row for each segment and amount.

    With many actions and few rows it is transposed, so that it fits.
    """
    keys: list[str] = []
    labels: list[list[str]] = [[] for _ in listed]
    if how.by:
        keys.append(how.by)
        labels = [[_segment_label(how, cuts)] for cuts in listed]
    if _amounts(listed):
        keys.append(how.amounts[0])
        labels = [[*label, figure(cuts.amount)] for label, cuts in zip(labels, listed, strict=True)]
    actions = _actions(how, listed)
    cells = [[_bands_of(how, cuts, action) for action in actions] for cuts in listed]
    headings = [capital(words.verb(action)) for action in actions]
    if len(actions) > max(_MOST_COLUMNS, len(listed)):
        by_action = zip(headings, *cells, strict=True)
        return TextTable([", ".join(keys), *map(", ".join, labels)], [list(row) for row in by_action])
    return TextTable([*keys, *headings], [[*x, *y] for x, y in zip(labels, cells, strict=True)], len(keys))


def how_to_read(words: Words) -> str | None:
    """Return the note under the table of the rule's thresholds: what it assumes or leaves out, and whether one can
    interpolate between its amounts. None if there is no table, or nothing to say.
    """
    how = words.findings.instructions
    if how is None or len(how.cuts) < 2:
        return None
    notes = [held_amounts_warning(how, "table"), _limit_note(words, how)]
    if is_abridged(how):
        notes.append(f'This is for just one {how.amounts[0]}. The whole table is below, under "The rule".')
    else:
        notes.append(_between_amounts_note(how))
    if how.has_more_segments:
        notes.append(f"It has the {MOST_SEGMENTS} largest values of {how.by}, and the saved rule has all.")
    return " ".join(filter(None, notes)) or None


def held_amounts_warning(how: Instructions, shown_as: str) -> str | None:
    """Return a warning such as "This table is only for cases where term is 36", or None if none is needed.

    It is for a rule that reads several numeric columns, of which the table varies one and holds the others fixed.
    `shown_as` is "table" or "map".
    """
    if not how.held:
        return None
    held = series(f"{name} is {figure(value)}" for name, value in how.held.items())
    return f"This {shown_as} is only for cases where {held}. For any other, ask the saved rule."


def _between_amounts_note(how: Instructions) -> str | None:
    """Return a note on whether, for an amount between two that the rule's table lists, the score threshold lies between
    theirs. None if it lists fewer than two.
    """
    if len(_amounts(how.cuts)) < 2:
        return None
    if how.is_steady:
        return f"If {how.amounts[0]} is between two of these, the cut lies between their cuts."
    return (
        f"If {how.amounts[0]} is between two of these, the cut need not lie between their cuts, so ask the saved rule."
    )


def average_batch(words: Words) -> str:
    """Return words for a typical batch of the cases that share a capacity, such as "on an average day" or "in a batch
    of 500 cases".
    """
    per = next((use.per for use in words.chosen.capacity if use.per), None)
    if per is None:
        volume = words.findings.volume
        return f"in a batch of {figure(volume)} cases" if volume else "in a batch like this one"
    period = period_of(words.findings, per)
    return "on an average day" if period == "day" else f"in an average {period or per}"


def _limit_note(words: Words, how: Instructions) -> str | None:
    """Return a note that the table's score thresholds move when a capacity or budget fills up, or None if that seldom
    happens.
    """
    if how.cuts_with_room:
        return f"This is how it works out {average_batch(words)}. {CUTS_MOVE_NOTE}"
    # An average batch has room, but another may not.
    uses = (words.chosen.capacity[queue.limit] for queue in how.queues if queue.first)
    if any(use.groups > 1 and use.full_groups >= SELDOM * use.groups for use in uses):
        return "This is while there is room. In a full batch the cuts move, and stakes apply finds them."
    return None


def rule_section(findings: Findings) -> Section | None:
    """Return the section "The rule", with the score thresholds in full, or None if the answer already shows them all.

    Under a capacity it gives them for an average batch, for unlimited room, and for a case that gets no place. The
    findings must be `in_plain_words`.
    """
    how = findings.instructions
    if how is None or not how.cuts or (not how.cuts_with_room and not is_abridged(how)):
        return None
    words, blocks = Words(findings), list[Block]()
    usual = capital(average_batch(words)) if how.cuts_with_room else "For every case"
    situations = {
        usual: how.cuts,
        "If there is room for every case that is worth it": how.cuts_with_room,
        "For a case that gets no place": how.cuts_when_full if how.cuts_with_room else (),
    }
    for heading, listed in situations.items():
        if len(listed) == 1:
            blocks.append(f"{heading}, {bands_sentence(words, how, listed[0])}.")
        elif pair := _one_cut(how, listed):
            blocks += [f"{heading}, {words.verb(pair.strong)} by these cuts, and otherwise {words.verb(pair.mild)}:"]
            blocks += [_table(words, how, listed, pair)]
        elif listed:
            blocks += [f"{heading}, the bands of {how.score} are:", _table(words, how, listed, None)]
    return Section("The rule", [*blocks, *filter(None, [_between_amounts_note(how), lots_remark(words)])])
