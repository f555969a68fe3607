"""These sections are for those who run the rule: its segments, the columns it needs, and whether a promise held."""

from collections.abc import Sequence

from stakes.core.constraints import PositiveRate
from stakes.core.labels import column_and_period
from stakes.core.numbers import amount, figure, fixed, percent, ratio
from stakes.core.results import Drift, Findings, SegmentPolicy
from stakes.core.words import series
from stakes.render.layout.document import Block, Section, TextTable, Voice, without_empty_columns
from stakes.render.sections.policies import ranked
from stakes.render.wording.scale import scale_of

_IMPACT = "Impact ratio"


def segments_sections(findings: Findings) -> list[Section]:
    """Return a section for each `by` column, with one policy's cost and error rates in each of its segments."""
    if findings.recommended is None:
        return []
    if findings.chosen:
        shown = findings.chosen
    elif findings[findings.recommended].model:
        shown = findings.recommended
    else:
        # A recommended baseline saves nothing in any segment, so the best model's figures say more.
        policies = ranked(findings)
        shown = next((each for each in policies if each.model and each.shortlisted), policies[0]).name
    columns = dict.fromkeys(segment.by for segment in findings.segments)
    return [_segments_section(findings, column, shown) for column in columns]


def _segments_section(findings: Findings, column: str, shown: str) -> Section:
    """Return the table of cost, saving and error rates by the values of `column`, for the policy named `shown`."""
    voice, scale, policy, rows = Voice(findings.costs), scale_of(findings), findings[shown], []
    # Periods get no impact ratio: nobody is treated unfairly by being in another week.
    is_time = bool(column_and_period(column)[1] or (findings.period and findings.period.column == column))
    has_bad_rate = any(each.kind == PositiveRate.kind for each in findings.constraints)
    for segment in (each for each in findings.segments if each.by == column):
        row = next(each for each in segment.policies if each.name == shown)
        m = row.metrics
        rows.append(
            [
                segment.segment,
                figure(segment.cases),
                voice.value(row.cost_per_case),
                amount(row.saving if is_time else scale.of(row.saving, policy)),
                percent(m.flag_rate),
                percent(None if m.fn is None or m.tn is None else ratio(m.fn, m.fn + m.tn)) if has_bad_rate else "-",
                percent(None if m.sensitivity is None else 1 - m.sensitivity),
                percent(None if m.specificity is None else 1 - m.specificity),
                percent(m.accuracy if m.tp is None else None),
                "-" if is_time else _impact(row),
            ]
        )
    headers = [
        column,
        "Cases",
        f"{voice.noun.capitalize()} a case",
        f"{voice.saving.capitalize()} {'on them' if is_time else scale.words}",
        "Flagged",
        "Positive if passed",
        "Miss rate",
        "False alarms",
    ]
    table = without_empty_columns(TextTable([*headers, "Accuracy", _IMPACT], rows))
    note = f'For "{shown}", with {voice.saving}s against "{findings.reference}". The cases are the judged ones.'
    if not is_time and scale.cases is not None:
        note += f" Each {voice.saving} is the group's part of the whole {voice.saving} {scale.words}."
    other = findings[findings.reference or shown]
    apart = {"pay": policy.staff_cost or other.staff_cost, "the fixed cost": policy.fixed_cost or other.fixed_cost}
    if left_out := [name for name, cost in apart.items() if cost]:
        note += f" The figures are before {series(left_out)}."
    if _IMPACT in table.headers and findings.instructions:
        note += (
            f' The impact ratio is the share of a group\'s cases that get "{findings.instructions.order[0]}", over '
            "that of the group where it is highest, with its likely range."
        )
        if findings.unobserved:
            note += " It alone also counts the cases without outcomes."
    return Section(f"By {column}", [table, note])


def _impact(row: SegmentPolicy) -> str:
    """Return a segment's impact ratio with its interval, such as "0.82 (0.75 to 0.90)", or "-"."""
    if row.impact_ratio is None or row.impact_low is None or row.impact_high is None:
        return "-"
    return f"{fixed(row.impact_ratio, 2)} ({fixed(row.impact_low, 2)} to {fixed(row.impact_high, 2)})"


def _drift_tables(findings: Findings) -> list[tuple[str, list[Drift]]]:
    """Group the checks of saved policies against their promised cost into a (policy name, rows) pair for each policy
    and `by` column.

    The rows are the overall one, and then each segment's.
    """
    names = dict.fromkeys(row.policy for row in findings.drift)
    columns = dict.fromkeys(row.by for row in findings.drift if row.by) or {"": None}
    return [
        (name, [row for row in findings.drift if row.policy == name and row.by in (None, column)])
        for name in names
        for column in columns
    ]


def _held_blocks(findings: Findings, drifts: Sequence[Drift]) -> list[Block]:
    """Return a sentence with a saved rule's promised cost, which is its cost when saved, and a table of its cost now in
    each of the groups in `drifts`, with whether the promise held there.
    """
    voice = Voice(findings.costs)
    rows = [
        [
            x.segment or "all",
            figure(x.cases),
            voice.value(x.cost_per_case),
            voice.interval(x.low, x.high),
            "too early" if x.held is None else "yes" if x.has_kept_promise else "no",
        ]
        for x in drifts
    ]
    headers = [drifts[-1].by or "Group", "Cases", f"{voice.noun.capitalize()} a case", "Likely range (95%)", "Held"]
    return [f"It promised {voice.money(voice.signed(drifts[0].promised))} a case.", TextTable(headers, rows)]


def promise_by_segment_sections(findings: Findings) -> list[Section]:
    """Return a section for each saved policy and `by` column, on whether the cost that it had when saved still holds in
    each segment. Without `by` the list is empty.
    """
    promises = _drift_tables(findings) if findings.by else []
    return [Section(f"Did {name} hold?", _held_blocks(findings, drifts)) for name, drifts in promises]


def drift_sections(findings: Findings) -> list[Section]:
    """Return a section for each saved policy and `by` column, which splits the change in its cost since it was saved
    into prevalence, calibration and ranking, and says what tuning again would save.
    """
    voice, sections = Voice(findings.costs), []
    retuning = f"Retuning {voice.either('saves', 'gains')}"
    for name, drifts in _drift_tables(findings):
        causes = [
            [
                x.segment or "all",
                *map(voice.value, (x.gap, x.prevalence, x.calibration, x.ranking)),
                amount(x.retuning_saves and max(x.retuning_saves, 0)),
            ]
            for x in drifts
        ]
        blocks: list[Block] = [
            *([] if findings.by else _held_blocks(findings, drifts)),
            TextTable([drifts[-1].by or "Group", "Gap", "Prevalence", "Calibration", "Ranking", retuning], causes),
            "Per case. The gap is split into a change in the mix of outcomes, scores that no longer mean what they "
            "did, and scores that rank differently. That split assumes that the cases of each outcome are as they "
            "were; if the cases themselves have changed, it shows large parts that cancel. Only the last column says "
            "whether tuning again helps. Parts smaller than the interval's margin may be chance.",
        ]
        sections.append(Section(f"{name} against its promise", blocks))
    return sections


def reads_section(findings: Findings) -> Section | None:
    """Return the section that names the columns that the rule reads, or None unless costs vary by case.

    Such a rule is only usable if its columns are known when the decision is made.
    """
    policy = findings[findings.described] if findings.described else None
    if policy is None or not policy.reads or not findings.costs.columns:
        return None
    text = f"{policy.name} reads {series(policy.reads)}."
    if set(policy.reads) & set(findings.costs.columns):
        text += " If one of these is known only after the outcome, name it with --known-after."
    return Section("What the rule needs", [text])
