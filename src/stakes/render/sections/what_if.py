"""These sections show how the conclusion would change if the costs were different."""

from collections.abc import Sequence
from string import ascii_uppercase

from stakes.core.numbers import Number, amount, figure, percent, readable, rounded_inward
from stakes.core.results import TOLERATED_REGRET, BreakEven, Findings, Leeway, Range, Retuned
from stakes.core.words import capital, series
from stakes.render.layout.document import Block, Bullets, Section, TextTable, Voice, without_empty_columns
from stakes.render.wording.naming import cost_name
from stakes.render.wording.scale import scale_of

_MOST_LEEWAYS = 12
# The most rows, and the most columns, of the winner map as a table.
_MAP_SIDE = 11


def _parameter_value(value: Number | None, multiplier: bool = False) -> str:
    """Return a cost parameter's value as text, followed by "times" if it is a `multiplier`."""
    is_round = value is not None and float(value) == round(float(value), 4)
    text = figure(value, 6 if is_round else 4)
    return f"{text} times" if multiplier else text


def _scaled(findings: Findings, money: Number) -> Number:
    """Convert money from the units in which policies are ranked, as a regret is, to the answer's units, such as per
    day.
    """
    return scale_of(findings).of_ranking(money, findings.policies[0])


def _cost_name(findings: Findings, name: str) -> str:
    """Return what a sentence calls the cost parameter or cell `name`."""
    return cost_name(findings.costs, name, findings.positive)


def _range_in_words(stretch: Range, whole: BreakEven) -> str:
    """Return one range of a break-even analysis in words, such as "below 40" or "from 40 to 90"."""
    low, high = (_parameter_value(end, whole.multiplier) for end in (stretch.low, stretch.high))
    if whole.exact and stretch is whole.ranges[0]:
        return "at any value" if len(whole.ranges) == 1 else f"below {high}"
    return f"above {low}" if whole.exact and stretch is whole.ranges[-1] else f"from {low} to {high}"


def break_even_sentence(findings: Findings, break_even: BreakEven) -> str:
    """Return a sentence that names the cheapest policy in each range of the cost that is varied."""
    best = Voice(findings.costs).either("cheapest", "most profitable")
    parts = [f"{series(each.best)} {_range_in_words(each, break_even)}" for each in break_even.ranges]
    return f"As {_cost_name(findings, break_even.parameter)} varies, the {best} policy is {series(parts)}."


def break_even_section(findings: Findings) -> Section | None:
    """Return the table of which policy wins in each range of the one varied cost, or None if there is none."""
    break_even = findings.break_even
    if break_even is None or (findings.by_value and len(break_even.ranges) == 1):
        return None
    notes = (
        [] if break_even.value is None else [f"It is now {_parameter_value(break_even.value, break_even.multiplier)}."]
    )
    if break_even.multiplier:
        notes = [f"The values multiply {_cost_name(findings, break_even.parameter)} for every case."]
    notes.append(_retuning_note(findings, break_even.thresholds))
    notes.append(
        "At a boundary, its two neighbours tie." if break_even.exact else "Boundaries come from a scan of this span."
    )
    if stated := _stated_range(findings, break_even.parameter):
        notes.append(f"Its stated range is {stated}, and values outside that are only for reference.")
    table = TextTable(
        ["Value", "Best"],
        [[_range_in_words(each, break_even), series(each.best)] for each in break_even.ranges],
        2,
    )
    return Section(
        f"Who wins as {_cost_name(findings, break_even.parameter)} varies", [table, " ".join(filter(None, notes))]
    )


def by_value_section(findings: Findings) -> Section | None:
    """Return the table of the best rule at each of some values of a cost that has none, or None if all are stated."""
    if not findings.by_value:
        return None
    voice, name = Voice(findings.costs), _cost_name(findings, findings.varied[0])
    actions = [findings.flag] if findings.flag and len(findings.costs.actions) == 2 else findings.costs.actions
    rows = [
        [
            figure(row.value, 6),
            readable(row.description).removesuffix(", otherwise pass") if row.threshold is not None else row.policy,
            *(percent(row.action_shares[action]) for action in actions),
            percent(row.sensitivity),
            voice.value(row.cost_per_case),
            voice.value(row.current_cost_per_case),
        ]
        for row in findings.by_value
    ]
    headers = [
        "Value",
        "Best rule",
        *(f"{capital(action)} share" for action in actions),
        "Positives caught",
        f"{capital(voice.noun)} a case",
    ]
    headers.append("Today's")
    choices = series(f'"{policy.name}"' for policy in findings.policies)
    note = (
        f"The choices were {choices}. Near where the winner changes, "
        "it may "
        "lead by luck. State one of these values, or any other, to get that rule in full, with how sure its saving is."
    )
    return Section(f"The best rule at each value of {name}", [without_empty_columns(TextTable(headers, rows, 2)), note])


def _stated_range(findings: Findings, name: str) -> str | None:
    """Return the range that the user gave a parameter, as "low to high", or None."""
    parameter = findings.costs.parameters.get(name)
    return (
        None if parameter is None or parameter.low is None else f"{figure(parameter.low)} to {figure(parameter.high)}"
    )


def _retuning_note(findings: Findings, thresholds: str) -> str:
    """Return a sentence on whether rules are tuned again as a cost varies, or "" outside `evaluate`.

    `thresholds` is "retuned" or "fixed".
    """
    if findings.command != "evaluate":
        return ""
    if thresholds == "retuned":
        return "Every rule is tuned again at each value."
    return "Thresholds and decisions stay fixed; --retune tunes them again at each value."


def winner_map_section(findings: Findings) -> Section | None:
    """Return a grid of letters for the winner at each pair of values of two costs, or None without such a map.

    If one policy wins throughout, a sentence says so instead.
    """
    grid = findings.winner_map
    if grid is None:
        return None
    columns, rows = (range(0, len(axis), -(-len(axis) // _MAP_SIDE)) for axis in (grid.x_values, grid.y_values))
    winners = dict.fromkeys(grid.best[row][column] for row in rows for column in columns)
    name_x, name_y = _cost_name(findings, grid.x), _cost_name(findings, grid.y)
    title = f"The winner over {name_x} and {name_y}"
    if len({best for row in grid.best for best in row}) == 1:
        x, y = (f"{figure(axis[0], 3)} to {figure(axis[-1], 3)}" for axis in (grid.x_values, grid.y_values))
        text = f"{series(grid.best[0][0])} throughout, for {name_x} from {x} and {name_y} from {y}."
        if findings.command == "evaluate" and grid.thresholds == "fixed":
            text = f"Among the policies above: {text}"
        return Section(title, [f"{text} {_retuning_note(findings, grid.thresholds)}".strip()])
    letters = {best: ascii_uppercase[i % 26] * (i // 26 + 1) for i, best in enumerate(winners)}
    table = TextTable(
        ["Value", *(figure(grid.x_values[column], 3) for column in columns)],
        [[figure(grid.y_values[row], 3), *(letters[grid.best[row][c]] for c in columns)] for row in rows[::-1]],
    )
    key = "; ".join(f"{letter} = {series(best)}" for best, letter in letters.items())
    note = f"Rows are {name_y} and columns are {name_x}. {key}. {_retuning_note(findings, grid.thresholds)}"
    return Section(title, [table, note.strip()])


def robustness_section(findings: Findings) -> Section | None:
    """Return the section on each policy's worst regret over the parameters' stated ranges, or None without ranges."""
    robustness, voice = findings.robustness, Voice(findings.costs)
    if robustness is None:
        return None
    risk = f"It can lose to {series(robustness.loses_to)}." if robustness.loses_to else "It never loses to a baseline."
    regret = _scaled(findings, robustness.worst_regret[robustness.safest])
    words = scale_of(findings).words
    rivals = "the best choice, or one tuned for those values" if robustness.retuned else "the best choice"
    standing = (
        f"at most {voice.money(regret)} {words} behind {rivals}: the least worst regret of the choices"
        if regret
        else "the best"
    )
    blocks: list[Block] = [
        f"Wherever the parameters lie in their ranges, {robustness.safest} is {standing}. {risk}"
        + ("" if robustness.exact else " Curved costs were tried at five points of each range."),
        TextTable(
            ["Policy", f"Worst regret {words}"],
            [
                [name if findings[name].shortlisted else f"{name} (passed over)", amount(_scaled(findings, regret))]
                for name, regret in sorted(robustness.worst_regret.items(), key=lambda item: item[1])
            ],
        ),
        f"The parameters, by how much each one alone matters to {findings.recommended}, {words}. The first is the most "
        "worth pinning down:",
        TextTable(
            ["Parameter", "Range", "Worst regret", f"Swing in {voice.saving}"],
            [
                [
                    _cost_name(findings, each.parameter),
                    str(_stated_range(findings, each.parameter)),
                    amount(_scaled(findings, each.worst_regret)),
                    amount(_scaled(findings, each.swing)),
                ]
                for each in robustness.influence
            ],
        ),
    ]
    return Section("Over the stated ranges", [*blocks, *_retuned_blocks(findings, robustness.retuned)])


def _retuned_blocks(findings: Findings, rules: Sequence[Retuned]) -> list[Block]:
    """Return a note and a table on the rules that were fitted again with the costs at the ends of their stated ranges.

    Each row has the new threshold, and what keeping the recommended rule would lose. The list is empty without `rules`.
    """
    if not rules:
        return []
    rows = [
        [
            ", ".join(f"{name} = {_parameter_value(value)}" for name, value in each.parameters.items()),
            figure(each.threshold, 6),
            amount(_scaled(findings, each.regret)),
            percent(each.share),
        ]
        for each in rules
    ]
    note = (
        f"{rules[0].policy} fitted again at the ends of the ranges and judged on the same cases, and what keeping "
        f"{findings.recommended} as it is would lose {scale_of(findings).words}:"
    )
    table = without_empty_columns(
        TextTable(["Tuned for", "Threshold", "Regret", f"As a share of the {Voice(findings.costs).noun}"], rows)
    )
    # Where there is no one threshold to show, the rule's words say how it moves.
    moved = {row[0]: each.description for row, each in zip(rows, rules, strict=True) if each.threshold is None}
    same_words = len({each.description for each in rules}) == 1
    return [note, table, *([] if same_words or not moved else [Bullets([f"{at}: {x}." for at, x in moved.items()])])]


def _leeway_sentence(findings: Findings, leeway: Leeway) -> str:
    """Return a sentence on how far one cost can fall or rise before another policy takes over, or tuning again pays."""
    tolerated, stated = percent(TOLERATED_REGRET).replace(".0%", "%"), _stated_range(findings, leeway.parameter)
    ends = []
    for word, value, best, retune in (
        ("below", leeway.low, leeway.below, leeway.retune_below),
        ("above", leeway.high, leeway.above, leeway.retune_above),
    ):
        if value is None:
            continue
        limit = rounded_inward(value, leeway.value) + (" times" if leeway.multiplier else "")
        where = f"{word} {limit}"
        if best:
            ends.append(f"{where}, {series(best)} {'takes' if len(best) == 1 else 'take'} over")
        elif retune:
            ends.append(f"{where}, tuning again can gain more than {tolerated}")
        else:
            ends.append(f"it still holds at {limit}")
    now = "as stated" if leeway.multiplier else f"now {_parameter_value(leeway.value)}"
    holds = "no value changes the choice" if stated is None else "the choice holds throughout"
    now += f", range {stated}" if stated else ""
    return f"For {_cost_name(findings, leeway.parameter)} ({now}): {'; '.join(ends) or holds}."


def leeway_section(findings: Findings) -> Section | None:
    """Return the section on how far each cost can move alone before the recommendation changes, or None."""
    if not findings.leeway:
        return None
    opening = f"How far each {Voice(findings.costs).noun} can move alone before {findings.recommended} is overtaken"
    if findings.leeway_retuned:
        opening += ", or is worth tuning again"
    elif findings.command == "evaluate":
        opening += ", with every policy's decisions held fixed"
    blocks: list[Block] = [
        f"{opening}:",
        Bullets([_leeway_sentence(findings, each) for each in findings.leeway[:_MOST_LEEWAYS]]),
    ]
    if findings.leeway_retuned:
        blocks.append(
            "Tuning again was tried at a number of values. Between them, chance can make it gain a little more."
        )
    if (others := len(findings.leeway) - _MOST_LEEWAYS) > 0:
        blocks.append(f"The other {others} have more room; the JSON lists them.")
    if findings.described != findings.recommended:
        blocks.append(
            f'This is about the recommended rule. It says nothing of how the chosen one, "{findings.described}", '
            "fares at other costs: try those in the memo's page or its workbook."
        )
        return Section("What would change the recommendation", blocks)
    return Section("What would change the choice", blocks)
