"""The table of cutoffs, in the user's own words for the actions and the outcome.

Tables of what one model's scores can do, whichever rule uses them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from stakes.core.costs import FLAG, PASS, POSITIVE
from stakes.core.labels import label_key
from stakes.core.numbers import figure, fixed, percent
from stakes.core.results import CutoffRates, Findings, ModelResult, PolicyResult, ScoreFindings, ScoreSummary
from stakes.render.layout.document import Section, TextTable, Voice
from stakes.render.layout.terminal import as_text
from stakes.render.sections.policies import limit_noun
from stakes.render.wording.scale import scale_of

# A threshold with more digits than this is rounded to the fewer, or to as many as tell it from the other rows.
_DIGITS_IN_FULL, _ROUNDED_DIGITS, _ALL_DIGITS = 10, 6, 17
_AMONG_FLAGGED = 4


@dataclass(frozen=True)
class _Words:
    """`headers` are those of the five rates, in the order of `_rates`."""

    low: str
    high: str
    headers: Sequence[str]
    key: str = ""

    @classmethod
    def of_actions(cls, low: str, high: str, positive: str | None) -> Self:
        # "1 caught" and "of them yes" would say nothing.
        outcome = POSITIVE if positive is None or label_key(positive) in ("0", "1") else positive
        headers = [f"Get {low}", f"of them {outcome}", f"Get {high}", f"of them {outcome}", f"{outcome} caught"]
        return cls(low, high, headers, f"Caught is the share of all {outcome} cases that get {high}.")


_FLAG_OR_PASS = _Words(
    PASS, FLAG, ["Passed", "Positive if passed", "Flagged", "Positive if flagged", "Positives caught"]
)


def cutoffs_section(findings: Findings, model: ModelResult) -> Section | None:
    if not model.cutoffs:
        return None
    voice, (low, high) = Voice(findings.costs), model.cutoff_actions
    words = _FLAG_OR_PASS if findings.costs.shorthand else _Words.of_actions(low, high, findings.positive)
    rule = _described_cut(findings, model)
    marked = [i for i, each in enumerate(model.cutoffs) if rule and each.threshold == float(rule.threshold or 0)]
    scale, own = scale_of(findings), next(policy for policy in findings.policies if policy.model == model.name)
    rows = []
    for position, (label, each) in enumerate(zip(_labels(model), model.cutoffs, strict=True)):
        cost = scale.of(each.total_cost, own, own.fixed_cost)
        per_case = cost / scale.cases if scale.cases else each.cost_per_case
        rows.append([f"{label} *" if position in marked else label, *_rates(each), *map(voice.value, (cost, per_case))])
    table = TextTable(["Threshold", *words.headers, voice.noun.capitalize(), "Per case"], rows, marked=marked)
    notes = [
        _how_to_read(model, words),
        f"The {voice.noun} is stated {scale.words}.",
        _of_capacity(findings, model),
        "The rules' own thresholds stand among the round steps. A cutoff picked here flatters itself.",
    ]
    mark = [_meaning_of_mark(findings, rule)] if rule and marked else []
    return Section(f"Cutoffs of {model.name}", [_narrowed(table), *mark, " ".join(filter(None, notes))])


def cutoff_rates_section(model: ScoreSummary) -> Section:
    """Where no costs are stated."""
    rows = [[label, *_rates(each)] for label, each in zip(_labels(model), model.cutoffs, strict=True)]
    table = TextTable(["Threshold", *_FLAG_OR_PASS.headers], rows)
    return Section(f"Cutoffs of {model.name}", [table, _how_to_read(model, _FLAG_OR_PASS)])


def _rates(row: CutoffRates) -> list[str]:
    # Rounding can leave a trace of a share where nobody is passed.
    passed = 0.0 if row.positive_rate_passed is None else 1 - row.flag_rate
    return list(map(percent, (passed, row.positive_rate_passed, row.flag_rate, row.precision, row.sensitivity)))


def _labels(model: ModelResult | ScoreSummary) -> list[str]:
    def label(threshold: float | None, digits: int) -> str:
        if threshold is None:
            return "none"
        if model.probabilities and round(threshold, 2) == threshold:
            return fixed(threshold, 2)
        is_short = float(f"{threshold:.{_DIGITS_IN_FULL}g}") == threshold
        return figure(threshold, _DIGITS_IN_FULL if is_short else digits)

    for digits in range(_ROUNDED_DIGITS, _ALL_DIGITS + 1):
        labels = [label(each.threshold, digits) for each in model.cutoffs]
        values = {float(each.replace(",", "")) for each in labels if each != "none"}
        if len(values) == len(labels) - labels.count("none"):
            break
    return labels


def _how_to_read(model: ModelResult | ScoreSummary, words: _Words) -> str:
    side = "at or below" if model.lower_is_positive else "at or above"
    return f"On the judged rows: {words.high} {side} the threshold, otherwise {words.low}. {words.key}".rstrip()


def _of_capacity(findings: Findings, model: ModelResult) -> str:
    limit = limit_noun(findings) if findings.policies[0].capacity else None
    applied = f"The figures allow for the {limit}{', and include the pay' * bool(findings.staffing)}." * bool(limit)
    text = applied if model.cutoffs_obey_capacity else f"The {limit} is not applied."
    return f"{text} Knock-outs come first, and are in the figures.".lstrip() if findings.knock_outs else text


def _described_cut(findings: Findings, model: ModelResult) -> PolicyResult | None:
    """The policy that the answer describes, if it is one threshold on this score between the table's two actions."""
    if findings.described is None:
        return None
    rule = findings[findings.described]
    has_same_actions = {band.action for band in rule.bands} == set(model.cutoff_actions)
    return rule if rule.model == model.name and rule.threshold is not None and has_same_actions else None


def _meaning_of_mark(findings: Findings, rule: PolicyResult) -> str:
    which = "recommended" if rule.name == findings.recommended else "chosen"
    if findings.basis == "cross-validated" and rule.tuning:
        return (
            f"* The {which} threshold, here on the cases that tuned it. On new cases, expect the cross-validated "
            "figures of the answer."
        )
    return f"* The {which} threshold."


def _narrowed(table: TextTable) -> TextTable:
    """Without the rate among the flagged, if a terminal would otherwise break the table in two."""
    if "\n\n" not in as_text([Section("", [table])]):
        return table
    headers, *rows = ([*row[:_AMONG_FLAGGED], *row[_AMONG_FLAGGED + 1 :]] for row in (table.headers, *table.rows))
    return TextTable(headers, rows, marked=table.marked)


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
