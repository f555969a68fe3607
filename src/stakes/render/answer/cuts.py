"""From which score to act, where that differs with an amount or a segment."""

from collections.abc import Mapping

from stakes.core.numbers import figure, plain
from stakes.core.results import CutsAtAmount, Instructions
from stakes.core.results.sizes import MOST_SEGMENTS
from stakes.render.answer.words import Words, capital
from stakes.render.document import TextTable


def cut_table(words: Words) -> TextTable | None:
    how = words.findings.instructions
    if how and how.segments:
        return _by_segment(words, how)
    if how is None or not how.cuts:
        return None
    way = "up to" if how.lower_is_positive else "from"
    rows = [
        [f"{capital(words.verb(action))} {way} a score of", *(_cut(how, x.starts, action) for x in how.cuts)]
        for action in (() if how.same_cuts else how.order[:0:-1])
    ]
    if any(cuts.last_place is not None for cuts in how.cuts) and how.queues[0].action != how.order[0]:
        places = (_last_place(cuts, how.queues[0].action) for cuts in how.cuts)
        limited = "With the limit," if len(how.order) == 2 and rows else f"Room to {words.verb(how.queues[0].action)}"
        rows.append([f"{limited} usually {way}", *places])
        if any(cuts.place_ends is not None for cuts in how.cuts):
            ends = ("-" if cuts.place_ends is None else plain(cuts.place_ends) for cuts in how.cuts)
            rows.append([f"and no {'lower' if how.lower_is_positive else 'higher'} than", *ends])
    for action in how.order[:0:-1] if how.cuts[0].with_limits else ():
        rows.append([f"When full, {words.verb(action)} usually {way}", *(_usual_cut(how, x, action) for x in how.cuts)])
    for action in () if how.fallback else unlimited_actions(how)[:0:-1]:
        label = f"With no place, {words.verb(action)} {way}"
        rows.append([label, *(_cut(how, cuts.without_place, action) for cuts in how.cuts)])
    if not rows:
        return None
    held = "".join(f"{name} is {figure(value)} and " for name, value in how.held.items())
    return TextTable([f"If {held}{how.amounts[0]} is", *(figure(cuts.amount) for cuts in how.cuts)], rows)


def _last_place(cuts: CutsAtAmount, action: str) -> str:
    """A quiet batch may have a place for any case that asks."""
    if cuts.last_place is None:
        return "rarely" if action in cuts.starts else "never"
    return plain(cuts.last_place)


def _usual_cut(how: Instructions, cuts: CutsAtAmount, action: str) -> str:
    return _last_place(cuts, action) if action not in cuts.with_limits else _cut(how, cuts.with_limits, action)


def unlimited_actions(how: Instructions) -> list[str]:
    """Those that the table gives to cases with no place, from the mildest."""
    return [action for action in how.order if any(action in cuts.without_place for cuts in how.cuts)]


def _by_segment(words: Words, how: Instructions) -> TextTable:
    """A column for each amount if there is one action to take, and otherwise for each action at a middling amount."""
    *own, common = how.segments
    way, actions = "up to" if how.lower_is_positive else "from", how.order[:0:-1]
    amounts = [cuts.amount for cuts in common.cuts]
    varies = any(cuts.starts != each.cuts[0].starts for each in how.segments for cuts in each.cuts)
    if varies and len(actions) == 1:
        corner, columns = (
            f"{how.by}, if {how.amounts[0]} is",
            [(figure(x), i, actions[0]) for i, x in enumerate(amounts)],
        )
    else:
        middle = len(amounts) // 2
        corner = f"{how.by}" + (f", if {how.amounts[0]} is {figure(amounts[middle])}" if varies else "")
        columns = [(f"{capital(words.verb(action))} {way}", middle, action) for action in actions]
    corner += "".join(f" ({name} {figure(value)})" for name, value in how.held.items())
    other = "any new one" if len(own) > MOST_SEGMENTS else "any other"
    rows = [
        [each.segment or other, *(_cut(how, each.cuts[at].starts, action) for _, at, action in columns)]
        for each in (*own[:MOST_SEGMENTS], common)
    ]
    return TextTable([corner, *(heading for heading, _, _ in columns)], rows)


def _cut(how: Instructions, starts: Mapping[str, float | None], action: str) -> str:
    if action not in starts:
        return "never"
    taken, start = list(starts), starts[action]
    following = taken[taken.index(action) + 1 :]
    if following and how.order.index(following[0]) < how.order.index(action):
        # At this amount the costs are reversed, so the action ends where a milder one starts.
        end = f"{'over' if how.lower_is_positive else 'under'} {plain(starts[following[0]] or 0)}"
        return end if start is None else f"{plain(start)}, {end}"
    return "any" if start is None else plain(start)
