"""Sections on what would change the conclusion."""

from collections.abc import Sequence
from string import ascii_uppercase

from stakes.core.numbers import Number, amount, figure, percent
from stakes.core.results import TOLERATED_REGRET, BreakEven, Findings, Leeway, Range, Retuned
from stakes.core.words import series
from stakes.render.document import Block, Bullets, Section, TextTable, Voice, without_empty_columns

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
    if stated := _stated_range(findings, found.parameter):
        notes.append(f"Its stated range is {stated}, and values outside that are only for reference.")
    table = TextTable(
        [found.parameter, "Best"], [[_stretch(each, found), series(each.best)] for each in found.ranges], 2
    )
    return Section(f"Who wins as {found.parameter} varies", [table, " ".join(filter(None, notes))])


def _stated_range(findings: Findings, name: str) -> str | None:
    parameter = findings.costs.parameters.get(name)
    return (
        None if parameter is None or parameter.low is None else f"{figure(parameter.low)} to {figure(parameter.high)}"
    )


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
        if findings.command == "evaluate" and found.thresholds == "fixed":
            text = f"Among the policies above: {text}"
        return Section(title, [f"{text} {_thresholds(findings, found.thresholds)}".strip()])
    letters = {best: ascii_uppercase[i % 26] * (i // 26 + 1) for i, best in enumerate(winners)}
    table = TextTable(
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
    risk = f"It can lose to {series(found.loses_to)}." if found.loses_to else "It never loses to a baseline."
    regret = found.worst_regret[found.safest]
    rivals = "the best policy" + ", or one tuned for those values" * bool(found.retuned)
    standing = f"at most {voice.money(regret)} behind {rivals}: the least worst regret" if regret else "the best"
    blocks: list[Block] = [
        f"Wherever the parameters lie in their ranges, {found.safest} is {standing}. {risk}"
        + ("" if found.exact else " Curved costs were tried at five points of each range."),
        TextTable(
            ["Policy", "Worst regret"],
            [[name, amount(regret)] for name, regret in sorted(found.worst_regret.items(), key=lambda item: item[1])],
        ),
        f"The parameters, by how much each one alone matters to {findings.recommended}:",
        TextTable(
            ["Parameter", "Range", "Worst regret", f"Swing in {voice.saving}"],
            [
                [
                    each.parameter,
                    str(_stated_range(findings, each.parameter)),
                    amount(each.worst_regret),
                    amount(each.swing),
                ]
                for each in found.influence
            ],
        ),
    ]
    return Section("Over the stated ranges", [*blocks, *_retuned(findings, found.retuned)])


def _retuned(findings: Findings, rules: Sequence[Retuned]) -> list[Block]:
    if not rules:
        return []
    rows = [
        [
            ", ".join(f"{name} = {_setting(value)}" for name, value in each.parameters.items()),
            figure(each.threshold, 6),
            amount(each.regret),
            percent(each.share),
        ]
        for each in rules
    ]
    note = (
        f"{rules[0].policy} fitted again at the ends of the ranges and judged on the same cases, and what keeping "
        f"{findings.recommended} as it is would lose:"
    )
    table = without_empty_columns(
        TextTable(["Tuned for", "Threshold", "Regret", f"As a share of the {Voice(findings.costs).noun}"], rows)
    )
    # Where there is no one threshold to show, the rule's words say how it moves.
    moved = {row[0]: each.description for row, each in zip(rows, rules, strict=True) if each.threshold is None}
    same_words = len({each.description for each in rules}) == 1
    return [note, table, *([] if same_words or not moved else [Bullets([f"{at}: {x}." for at, x in moved.items()])])]


def leeway_sentence(findings: Findings, found: Leeway) -> str:
    tolerated, stated = percent(TOLERATED_REGRET).replace(".0%", "%"), _stated_range(findings, found.parameter)
    ends = []
    for word, value, best, retune in (
        ("below", found.low, found.below, found.retune_below),
        ("above", found.high, found.above, found.retune_above),
    ):
        where = f"{word} {_setting(value, found.multiplier)}"
        if best:
            ends.append(f"{where}, {series(best)} {'takes' if len(best) == 1 else 'take'} over")
        elif value is not None:
            ends.append(f"{where}, tuning again can gain more than {tolerated}" if retune else f"{where} was not tried")
    now = "as stated" if found.multiplier else f"now {_setting(found.value)}"
    holds = "no value changes the choice" if stated is None else "the choice holds throughout"
    return f"{found.parameter} ({now}{f', range {stated}' if stated else ''}): {'; '.join(ends) or holds}."


def leeway_section(findings: Findings) -> Section | None:
    if not findings.leeway:
        return None
    fixed = ", with every policy's decisions held fixed" * (findings.command == "evaluate")
    blocks: list[Block] = [
        f"How far each {Voice(findings.costs).noun} can move alone before {findings.recommended} is overtaken"
        f"{', or is worth tuning again' if findings.leeway_retuned else fixed}:",
        Bullets([leeway_sentence(findings, each) for each in findings.leeway[:_MOST_LEEWAYS]]),
    ]
    if findings.leeway_retuned:
        blocks.append(
            "Tuning again was tried at a number of values. Between them, chance can make it gain a little more."
        )
    if (others := len(findings.leeway) - _MOST_LEEWAYS) > 0:
        blocks.append(f"The other {others} have more room; the JSON lists them.")
    return Section("What would change the choice", blocks)
