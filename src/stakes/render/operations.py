"""Sections for those who run the rule: workload, segments, cutoffs, and whether a promise held."""

from stakes.core.numbers import amount, figure, fixed, percent
from stakes.core.results import CapacityUse, Findings, ModelResult, PolicyResult
from stakes.core.words import series
from stakes.render.document import Block, Bullets, Section, TextTable, Voice, without_empty_columns
from stakes.render.policies import ranked, threshold_text


def workload_section(findings: Findings) -> Section | None:
    policies, actions = ranked(findings), findings.costs.actions
    limited = any(policy.capacity for policy in policies)
    if findings.command != "evaluate" or not (limited or len(actions) > 2):
        return None
    rows = [
        [each.name, *(figure(each.workload[action]) for action in actions), amount(each.overtime_cost or None)]
        for each in policies
        if each.model or each.is_hindsight or limited
    ]
    blocks: list[Block] = [without_empty_columns(TextTable(["Cases that get", *actions, "Overtime cost"], rows))]
    by_gain = [each for each in policies if each.model and any(use.ranked_by == "gain" for use in each.capacity)]
    for policy in {
        each.name: each for each in [findings[findings.recommended or ""], *by_gain[:1]] if each.model
    }.values():
        if policy.capacity:
            blocks.append(Bullets([_use(findings, policy, use) for use in policy.capacity]))
    return Section("Workload", blocks)


def _use(findings: Findings, policy: PolicyResult, use: CapacityUse) -> str:
    voice = Voice(findings.costs)
    text = f"{policy.name} uses {figure(use.used)} of the {figure(use.slots)} places for {use.action}"
    text += f", and is full for {use.full_groups:,} of {use.groups:,} values of {use.per}." if use.per else "."
    if use.scaled:
        whole = (
            f"for each {use.per}" if use.per else f"in {figure(findings.volume)} cases" if findings.volume else "in all"
        )
        text += f" Those are the judged cases' proportion of {use.limit} {whole}."
    if use.slot_value:
        each = f" for each {use.per}" if use.per else ""
        text += f" One more place is worth {voice.money(use.slot_value)}{each} in expectation."
    if use.cutoff is not None:
        measure = (
            f"an expected gain of {amount(use.cutoff)}"
            if use.ranked_by == "gain"
            else f"a score of {figure(use.cutoff, 6)}"
        )
        text += f" A queue that sees one case at a time meets the capacity on average by cutting at {measure}."
    return text


def segments_section(findings: Findings) -> Section | None:
    if not findings.segments or findings.recommended is None:
        return None
    voice, policies = Voice(findings.costs), ranked(findings)
    shown = next((each for each in policies if each.model and each.shortlisted), policies[0]).name
    rows = []
    for segment in findings.segments:
        row = next(each for each in segment.policies if each.name == shown)
        m = row.metrics
        rows.append(
            [
                segment.segment,
                figure(segment.cases),
                voice.value(row.cost_per_case),
                amount(row.saving),
                percent(m.flag_rate),
                percent(None if m.sensitivity is None else 1 - m.sensitivity),
                percent(None if m.specificity is None else 1 - m.specificity),
                percent(m.accuracy if m.tp is None else None),
            ]
        )
    headers = [str(findings.by), "Cases", "Per case", voice.saving.capitalize(), "Flagged", "Miss rate", "False alarms"]
    note = f"For {shown}, with {voice.saving}s against {findings.reference}."
    return Section(f"By {findings.by}", [without_empty_columns(TextTable([*headers, "Accuracy"], rows)), note])


def drift_sections(findings: Findings) -> list[Section]:
    voice, sections = Voice(findings.costs), []
    for name in dict.fromkeys(row.policy for row in findings.drift):
        drifts = [row for row in findings.drift if row.policy == name]
        labels = [row.segment or "all" for row in drifts]
        held = [
            [
                label,
                figure(x.cases),
                voice.value(x.cost_per_case),
                voice.interval(x.low, x.high),
                "too early" if x.held is None else "yes" if x.held else "no",
            ]
            for label, x in zip(labels, drifts, strict=True)
        ]
        causes = [
            [
                label,
                *map(voice.value, (x.gap, x.prevalence, x.calibration, x.ranking)),
                amount(x.retuning_saves and max(x.retuning_saves, 0)),
            ]
            for label, x in zip(labels, drifts, strict=True)
        ]
        by = findings.by or "Cases"
        blocks: list[Block] = [
            f"It promised {voice.money(voice.signed(drifts[0].promised))} a case.",
            TextTable([by, "Cases", "Per case", "95% interval", "Held"], held),
            TextTable(
                [by, "Gap", "Prevalence", "Calibration", "Ranking", f"Retuning {voice.either('saves', 'gains')}"],
                causes,
            ),
            "Per case. The gap is split into a change in the mix of outcomes, scores that no longer mean what they "
            "did, and scores that rank differently. That split assumes that the cases of each outcome are as they "
            "were; if the applicants have changed, it shows large parts that cancel. Only the last column says "
            "whether tuning again helps. Parts smaller than the interval's margin may be chance.",
        ]
        sections.append(Section(f"Did {name} hold?", blocks))
    return sections


def cutoffs_section(findings: Findings, model: ModelResult) -> Section | None:
    if not model.cutoffs:
        return None
    voice, (low, high) = Voice(findings.costs), model.cutoff_actions
    rows = [
        [
            threshold_text(each.threshold),
            *map(percent, (each.flag_rate, each.sensitivity, each.positive_rate_passed)),
            voice.value(each.total_cost),
            voice.value(each.cost_per_case),
        ]
        for each in model.cutoffs
    ]
    headers = ["Threshold", "Flagged", "Positives caught", "Positive if passed", voice.noun.capitalize(), "Per case"]
    note = (
        f"On the judged rows: {high} {'up to' if model.lower_is_positive else 'from'} the threshold, otherwise {low}."
    )
    note += "" if model.cutoffs_obey_capacity else " The capacity is not applied."
    return Section(
        f"Cutoffs of {model.name}", [TextTable(headers, rows), note + " A cutoff picked here flatters itself."]
    )


def decision_curve_section(_: Findings, model: ModelResult) -> Section | None:
    rows = [
        [
            fixed(each.threshold, 2),
            *("-" if x is None else fixed(x, 4) for x in (each.net_benefit, each.treat_all)),
            "0",
        ]
        for each in model.decision_curve[::5]
    ]
    table = TextTable(["Threshold", model.name, "Flag all", "Flag none"], rows)
    note = "Net benefit, in true positives per case. It is undefined at threshold 1."
    return Section(f"Decision curve of {model.name}", [table, note]) if rows else None


def cost_curve_section(_: Findings, model: ModelResult) -> Section | None:
    rows = [
        [fixed(each.fp_share, 2), *(fixed(x, 4) for x in (each.tuned, each.always_flag, each.always_pass))]
        for each in model.cost_curve[::5]
    ]
    table = TextTable(["fp / (fp + fn)", f"{model.name} tuned", "Flag all", "Flag none"], rows)
    note = "Cost per case when the two error costs add up to 1, with the threshold tuned for each ratio."
    return Section(f"Cost curve of {model.name}", [table, note]) if rows else None


MODEL_TABLES = {
    "cutoffs": cutoffs_section,
    "decision-curve": decision_curve_section,
    "cost-curve": cost_curve_section,
}


def reads_section(findings: Findings) -> Section | None:
    """Where costs vary by case, a rule is only usable if its columns are known when the decision is made."""
    policy = findings[findings.recommended] if findings.recommended else None
    if policy is None or not policy.reads or not findings.costs.columns:
        return None
    text = f"{policy.name} reads {series(policy.reads)}."
    if set(policy.reads) & set(findings.costs.columns):
        text += " If one of these is known only after the outcome, name it with --known-after."
    return Section("What the rule needs", [text])
