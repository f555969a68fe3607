"""Tables of what one model's scores can do, whichever rule uses them."""

from stakes.core.numbers import fixed, percent
from stakes.core.results import Findings, ModelResult
from stakes.render.document import Section, TextTable, Voice
from stakes.render.policies import threshold_text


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
