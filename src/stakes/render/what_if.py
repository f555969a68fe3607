"""Sections on what would change the conclusion."""

from string import ascii_uppercase

from stakes.core.numbers import Number, amount, figure
from stakes.core.results import BreakEven, Findings, Leeway, Range
from stakes.core.words import series
from stakes.render.document import Block, Bullets, Section, Table, Voice

_MOST_LEEWAYS = 12
_MAP_SIDE = 11


def _setting(value: Number | None, multiplier: bool = False) -> str:
    return (
        figure(value, 6 if value is not None and float(value) == round(float(value), 4) else 4) + " times" * multiplier
    )


def _stretch(found: Range, whole: BreakEven) -> str:
    low, high = (_setting(end, whole.multiplier) for end in (found.low, found.high))
    if whole.exact and found is whole.ranges[0]:
        return "at any value" if len(whole.ranges) == 1 else f"below {high}"
    return f"above {low}" if whole.exact and found is whole.ranges[-1] else f"from {low} to {high}"


def break_even_sentence(findings: Findings, found: BreakEven) -> str:
    best = Voice(findings.costs).either("cheapest", "most profitable")
    parts = [f"{series(each.best)} {_stretch(each, found)}" for each in found.ranges]
    return f"As {found.parameter} varies, the {best} policy is {series(parts)}."


def break_even_section(findings: Findings) -> Section | None:
    found = findings.break_even
    if found is None:
        return None
    notes = [] if found.value is None else [f"It is now {_setting(found.value, found.multiplier)}."]
    if found.multiplier:
        notes = [f"The values multiply {found.parameter} for every case."]
    notes.append(_thresholds(findings, found.thresholds))
    notes.append(
        "At a boundary, its two neighbours tie." if found.exact else "Boundaries come from a scan of this span."
    )
    table = Table([found.parameter, "Best"], [[_stretch(each, found), series(each.best)] for each in found.ranges], 2)
    return Section(f"Who wins as {found.parameter} varies", [table, " ".join(filter(None, notes))])


def _thresholds(findings: Findings, thresholds: str) -> str:
    if findings.command != "evaluate":
        return ""
    if thresholds == "retuned":
        return "Every rule is tuned again at each value."
    return "Thresholds and decisions stay fixed; --retune tunes them again at each value."


def winner_map_section(findings: Findings) -> Section | None:
    found = findings.winner_map
    if found is None:
        return None
    columns, rows = (range(0, len(axis), -(-len(axis) // _MAP_SIDE)) for axis in (found.x_values, found.y_values))
    winners = dict.fromkeys(found.best[row][column] for row in rows for column in columns)
    title = f"The winner over {found.x} and {found.y}"
    if len({best for row in found.best for best in row}) == 1:
        x, y = (f"{figure(axis[0], 3)} to {figure(axis[-1], 3)}" for axis in (found.x_values, found.y_values))
        text = f"{series(found.best[0][0])} throughout, for {found.x} from {x} and {found.y} from {y}."
        return Section(title, [f"{text} {_thresholds(findings, found.thresholds)}".strip()])
    letters = {best: ascii_uppercase[i % 26] * (i // 26 + 1) for i, best in enumerate(winners)}
    table = Table(
        [found.y, *(figure(found.x_values[column], 3) for column in columns)],
        [[figure(found.y_values[row], 3), *(letters[found.best[row][c]] for c in columns)] for row in rows[::-1]],
    )
    key = "; ".join(f"{letter} = {series(best)}" for best, letter in letters.items())
    note = f"Rows are {found.y} and columns are {found.x}. {key}. {_thresholds(findings, found.thresholds)}"
    return Section(title, [table, note.strip()])


def robustness_section(findings: Findings) -> Section | None:
    found, voice = findings.robustness, Voice(findings.costs)
    if found is None:
        return None
    parameters = findings.costs.parameters
    risk = f"It can lose to {series(found.loses_to)}." if found.loses_to else "It never loses to a baseline."
    regret = found.worst_regret[found.safest]
    standing = f"at most {voice.money(regret)} behind the best policy: the least worst regret" if regret else "the best"
    blocks: list[Block] = [
        f"Wherever the parameters lie in their ranges, {found.safest} is {standing}. {risk}"
        + ("" if found.exact else " Curved costs were tried at five points of each range."),
        Table(
            ["Policy", "Worst regret"],
            [[name, amount(regret)] for name, regret in sorted(found.worst_regret.items(), key=lambda item: item[1])],
        ),
        f"The parameters, by how much each one alone matters to {findings.recommended}:",
        Table(
            ["Parameter", "Range", "Worst regret", f"Swing in {voice.saving}"],
            [
                [
                    each.parameter,
                    f"{figure(parameters[each.parameter].low)} to {figure(parameters[each.parameter].high)}",
                    amount(each.worst_regret),
                    amount(each.swing),
                ]
                for each in found.influence
            ],
        ),
    ]
    return Section("Over the stated ranges", blocks)


def leeway_sentence(found: Leeway) -> str:
    ends = [
        f"{word} {_setting(value, found.multiplier)}, {series(best)} {'takes' if len(best) == 1 else 'take'} over"
        for word, value, best in (("below", found.low, found.below), ("above", found.high, found.above))
        if best
    ]
    now = "as stated" if found.multiplier else f"now {_setting(found.value)}"
    return f"{found.parameter} ({now}): {'; '.join(ends) or 'no value changes the choice'}."


def leeway_section(findings: Findings) -> Section | None:
    if not findings.leeway:
        return None
    fixed = ", with every policy's decisions held fixed" if findings.command == "evaluate" else ""
    blocks: list[Block] = [
        f"How far each {Voice(findings.costs).noun} can move alone before {findings.recommended} is overtaken{fixed}:",
        Bullets([leeway_sentence(each) for each in findings.leeway[:_MOST_LEEWAYS]]),
    ]
    if (others := len(findings.leeway) - _MOST_LEEWAYS) > 0:
        blocks.append(f"The other {others} have more room; the JSON lists them.")
    return Section("What would change the choice", blocks)
