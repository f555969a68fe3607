"""Tables of what one model's scores can do, whichever rule uses them."""

from collections.abc import Callable

from stakes.core.numbers import figure, fixed, percent
from stakes.core.results import Findings, ModelResult, ScoreFindings, ScoreSummary
from stakes.render.cutoffs import cutoffs_section
from stakes.render.document import Section, TextTable

__all__ = ["MODEL_TABLES", "cost_curve_section", "cutoffs_section", "decision_curve_section", "gains_section"]


def gains_section(findings: Findings | ScoreFindings, model: ModelResult | ScoreSummary) -> Section | None:
    if not model.gains:
        return None

    def counts(values: list[float]) -> list[str]:
        as_they_are = model.gains[0].cases < 10 or all(value.is_integer() for value in values)
        return [figure(value) if as_they_are else fixed(value, 1) for value in values]

    cases, positives = counts([x.cases for x in model.gains]), counts([x.positives for x in model.gains])
    rows = [
        [str(x.decile), *sizes, percent(x.positive_rate), fixed(x.lift, 2), percent(x.caught)]
        for x, *sizes in zip(model.gains, cases, positives, strict=True)
    ]
    overall = sum(each.positive_rate for each in model.gains) / len(model.gains)
    note = (
        f"Tenths of the judged cases, {'lowest' if model.lower_is_positive else 'highest'} scores first. The positive "
        f"outcome is {findings.positive}. Lift is a tenth's rate over the {percent(overall)} of all ten"
        f"{'' if findings.prevalence is None else ', to which the cases are reweighted'}. Caught is the share of all "
        "positives down to that tenth. Cases that tie on a border are shared in proportion."
    )
    table = TextTable(["Decile", "Cases", "Positives", "Positive rate", "Lift", "Caught"], rows)
    return Section(f"Gains of {model.name}", [table, note])


def decision_curve_section(_: Findings | ScoreFindings, model: ModelResult | ScoreSummary) -> Section | None:
    rows = [
        [
            fixed(each.threshold, 2),
            *("-" if x is None else fixed(x, 4) for x in (each.net_benefit, each.treat_all)),
            "0",
        ]
        for each in model.decision_curve[::5]
    ]
    table = TextTable(["fp / (fp + fn)", model.name, "Flag all", "Flag none"], rows)
    note = (
        "Net benefit, in true positives per case. Each row is another ratio of the two error costs, with the score "
        "cut at that same value, its threshold probability. It is undefined at 1."
    )
    return Section(f"Decision curve of {model.name}", [table, note]) if rows else None


def cost_curve_section(findings: Findings | ScoreFindings, model: ModelResult | ScoreSummary) -> Section | None:
    rows = [
        [fixed(each.fp_share, 2), *(fixed(x, 4) for x in (each.tuned, each.always_flag, each.always_pass))]
        for each in model.cost_curve[::5]
    ]
    table = TextTable(["fp / (fp + fn)", model.name, "Flag all", "Flag none"], rows)
    note = "Cost per case when the two error costs add up to 1, at the best threshold for each ratio."
    if findings.basis == "in-sample":
        note += " It is judged on the rows that tuned it, which flatters it."
    return Section(f"Cost curve of {model.name}", [table, note]) if rows else None


MODEL_TABLES: dict[str, Callable[[Findings, ModelResult], Section | None]] = {
    "gains": gains_section,
    "cutoffs": cutoffs_section,
    "decision-curve": decision_curve_section,
    "cost-curve": cost_curve_section,
}
