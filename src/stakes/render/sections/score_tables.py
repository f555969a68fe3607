"""These tables show what one model's scores can do, whichever rule uses them: cutoffs, gains and two curves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from stakes.core.costs import FLAG, PASS, POSITIVE
from stakes.core.labels import label_key
from stakes.core.named_bands import bands_of
from stakes.core.numbers import figure, fixed, percent
from stakes.core.results import CutoffRates, Findings, ModelResult, PolicyResult, ScoreFindings, ScoreSummary
from stakes.core.words import series
from stakes.render.layout.document import Section, TextTable, Voice
from stakes.render.layout.terminal import as_text
from stakes.render.sections.policies import (
    RATE_NAMES,
    THRESHOLDS_ARE_BANDS,
    limit_noun,
    rates_note,
    rates_with_intervals,
)
from stakes.render.wording.scale import scale_of

# A threshold of up to 10 digits is shown in full. A longer one is rounded to 6, or to as many as tell the rows apart.
_DIGITS_IN_FULL, _ROUNDED_DIGITS, _ALL_DIGITS = 10, 6, 17
# The position of the column "Positive if flagged".
_PRECISION_COLUMN = 4
# By a model's `decision_curve_calibration`.
_CALIBRATED_ON = {
    "cross-validated": "that was fitted, for each fold, on the other folds",
    "held-out": "that was fitted on the tuning rows",
    "in-sample": "that was fitted on these same cases, which flatters the curve",
}


@dataclass(frozen=True)
class _CutoffWords:
    """The wording of the cutoff table.

    `low` and `high` are the mild and the strong action, `headers` head the five rates in the order of `_rates`, and
    `key` is a sentence that explains them.
    """

    low: str
    high: str
    headers: Sequence[str]
    key: str = ""

    @classmethod
    def of_actions(cls, low: str, high: str, positive: str | None) -> Self:
        """Return the cutoff table's headings and key in the user's own words: the mild action `low`, the strong action
        `high`, and the `positive` outcome.
        """
        # A label such as 1 or yes is replaced, since "1 caught" and "of them yes" would say nothing.
        outcome = POSITIVE if positive is None or label_key(positive) in ("0", "1") else positive
        headers = [f"Get {low}", f"of them {outcome}", f"Get {high}", f"of them {outcome}", f"{outcome} caught"]
        return cls(low, high, headers, f"Caught is the share of all {outcome} cases that get {high}.")


_FLAG_OR_PASS = _CutoffWords(
    PASS, FLAG, ["Passed", "Positive if passed", "Flagged", "Positive if flagged", "Positives caught"]
)


def cutoffs_section(findings: Findings, model: ModelResult) -> Section | None:
    """Return the section with a model's rates and cost at round thresholds, or None if it has no such table.

    The threshold of the chosen or recommended rule is starred.
    """
    if not model.cutoffs:
        return None
    voice, (low, high) = Voice(findings.costs), model.cutoff_actions
    words = _FLAG_OR_PASS if findings.costs.shorthand else _CutoffWords.of_actions(low, high, findings.positive)
    rule = _described_cut(findings, model)
    marked = [i for i, each in enumerate(model.cutoffs) if rule and each.threshold == float(rule.threshold or 0)]
    scale, own = scale_of(findings), next(policy for policy in findings.policies if policy.model == model.name)
    rows = []
    for position, (label, each) in enumerate(zip(_threshold_labels(findings, model), model.cutoffs, strict=True)):
        cost = scale.of(each.total_cost, own, own.fixed_cost)
        per_case = cost / scale.cases if scale.cases else each.cost_per_case
        rows.append([f"{label} *" if position in marked else label, *_rates(each), *map(voice.value, (cost, per_case))])
    table = TextTable(["Threshold", *words.headers, voice.noun.capitalize(), "Per case"], rows, marked=marked)
    notes = [
        _how_to_read(findings, model, words),
        f"The {voice.noun} is stated {scale.words}.",
        _constraints_note(findings, model),
        "The rules' own thresholds stand among the round steps. A cutoff picked here flatters itself.",
    ]
    mark = [_meaning_of_mark(findings, rule)] if rule and marked else []
    return Section(f"Cutoffs of {model.name}", [_narrowed(table), *mark, " ".join(filter(None, notes))])


def cutoff_rates_section(findings: ScoreFindings, model: ScoreSummary) -> Section:
    """Return the table of a model's rates at round thresholds, for a run without costs.

    A second table has the intervals: at the stated thresholds or, without any, at all.
    """
    labelled = list(zip(_threshold_labels(findings, model), model.cutoffs, strict=True))
    table = TextTable(["Threshold", *_FLAG_OR_PASS.headers], [[label, *_rates(each)] for label, each in labelled])
    stated = [(label, each) for label, each in labelled if each.stated]
    rows = [
        [label, *(f"{rate} ({ends})" if ends else rate for rate, ends in rates_with_intervals(each))]
        for label, each in stated or labelled
        if each.threshold is not None
    ]
    intervals = TextTable(["Threshold", *RATE_NAMES], rows)
    note = (
        "In brackets are 95% intervals, which hold for a threshold that was chosen without seeing these cases. "
        f"{rates_note(findings)}"
    )
    return Section(f"Cutoffs of {model.name}", [table, _how_to_read(findings, model, _FLAG_OR_PASS), intervals, note])


def _rates(row: CutoffRates) -> list[str]:
    """Return a cutoff's five percentages: passed, positive if passed, flagged, precision and sensitivity."""
    # Rounding can leave a trace of a share where nobody is passed.
    passed = 0.0 if row.positive_rate_passed is None else 1 - row.flag_rate
    return list(map(percent, (passed, row.positive_rate_passed, row.flag_rate, row.precision, row.sensitivity)))


def _threshold_labels(findings: Findings | ScoreFindings, model: ModelResult | ScoreSummary) -> list[str]:
    """Return the thresholds of the cutoff table as text: by the names of bands, or with enough digits to differ."""
    bands = bands_of(model.name, findings.bands)
    named = dict(zip(bands.values, bands.names, strict=True)) if bands else {}

    def label(threshold: float | None, digits: int) -> str:
        """Return one threshold as text: in full if it is short, and otherwise to `digits` digits."""
        if threshold is None:
            return "none"
        if model.probabilities and round(threshold, 2) == threshold:
            return fixed(threshold, 2)
        is_short = float(f"{threshold:.{_DIGITS_IN_FULL}g}") == threshold
        return figure(threshold, _DIGITS_IN_FULL if is_short else digits)

    for digits in range(_ROUNDED_DIGITS, _ALL_DIGITS + 1):
        shown = [label(each.threshold, digits) for each in model.cutoffs if each.threshold is not None]
        if len({float(text.replace(",", "")) for text in shown}) == len(shown):
            break
    return [named.get(x) or label(x, digits) if (x := each.threshold) is not None else "none" for each in model.cutoffs]


def _how_to_read(findings: Findings | ScoreFindings, model: ModelResult | ScoreSummary, words: _CutoffWords) -> str:
    """Return the note that says which side of the threshold gets which action."""
    side = "at or below" if model.lower_is_positive else "at or above"
    of_bands = THRESHOLDS_ARE_BANDS if (bands := bands_of(model.name, findings.bands)) and bands.are_numbers else ""
    rule = f"On the judged rows: {words.high} {side} the threshold, otherwise {words.low}."
    return " ".join(filter(None, [rule, of_bands, words.key]))


def _constraints_note(findings: Findings, model: ModelResult) -> str:
    """Return the note on whether the cutoff table allows for the limits and the knock-outs, or "" without any."""
    limit = limit_noun(findings) if findings.policies[0].capacity else None
    sentences = []
    if not model.cutoffs_obey_capacity:
        sentences.append(f"The {limit} is not applied.")
    elif limit and findings.staffing:
        sentences.append(f"The figures allow for the {limit}, and include the pay.")
    elif limit:
        sentences.append(f"The figures allow for the {limit}.")
    if findings.knock_outs:
        sentences.append("Knock-outs come first, and are in the figures.")
    return " ".join(sentences)


def _described_cut(findings: Findings, model: ModelResult) -> PolicyResult | None:
    """Return the chosen or recommended policy if it is one threshold on this model's score, between the same two
    actions as the model's cutoff table. Otherwise return None.
    """
    if findings.described is None:
        return None
    rule = findings[findings.described]
    has_same_actions = {band.action for band in rule.bands} == set(model.cutoff_actions)
    return rule if rule.model == model.name and rule.threshold is not None and has_same_actions else None


def _meaning_of_mark(findings: Findings, rule: PolicyResult) -> str:
    """Return the footnote that explains the star on the rule's own row of the cutoff table."""
    which = "recommended" if rule.name == findings.recommended else "chosen"
    if findings.basis == "cross-validated" and rule.tuning:
        return (
            f"* The {which} threshold, here on the cases that tuned it. On new cases, expect the cross-validated "
            "figures of the answer."
        )
    return f"* The {which} threshold."


def _narrowed(table: TextTable) -> TextTable:
    """Return the cutoff table without its column of precision, if a terminal would otherwise break it in two."""
    if "\n\n" not in as_text([Section("", [table])]):
        return table
    headers, *rows = ([*row[:_PRECISION_COLUMN], *row[_PRECISION_COLUMN + 1 :]] for row in (table.headers, *table.rows))
    return TextTable(headers, rows, marked=table.marked)


def gains_section(findings: Findings | ScoreFindings, model: ModelResult | ScoreSummary) -> Section | None:
    """Return the gains table, with the positives and the lift in each tenth of the cases by score, or None."""
    if not model.gains:
        return None

    def counts(values: list[float]) -> list[str]:
        """Return a column of counts, one for each decile, as text.

        They all get one decimal if any is fractional and a decile has at least 10 cases.
        """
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


def calibration_note(models: Sequence[ModelResult | ScoreSummary]) -> str:
    """Return the sentence that says which models' decision curves rest on a calibration, or "" if none does."""
    if not (raw := [model for model in models if model.decision_curve_calibration]):
        return ""
    names, fitted = series(model.name for model in raw), _CALIBRATED_ON[str(raw[0].decision_curve_calibration)]
    return f"The scores of {names} are not probabilities, so they were turned into those by a calibration {fitted}."


def _is_in_table(step: float) -> bool:
    """Return whether a point of a curve, at this threshold or share of the costs, gets a row: each 0.05 does."""
    return round(step * 100) % 5 == 0


def decision_curve_section(_: Findings | ScoreFindings, model: ModelResult | ScoreSummary) -> Section | None:
    """Return the table of a model's net benefit at each ratio of the two error costs, or None if it has none."""

    def cell(value: float | None, places: int = 4) -> str:
        """Return a figure to so many decimals, or "-" for None."""
        return "-" if value is None else fixed(value, places)

    rows = [
        [
            fixed(x.threshold, 2),
            cell(x.net_benefit),
            "-" if x.net_benefit is None else f"{cell(x.net_benefit_low)} to {cell(x.net_benefit_high)}",
            cell(x.treat_all),
            "0",
            cell(x.interventions_avoided, 1),
        ]
        for x in model.decision_curve
        if _is_in_table(x.threshold)
    ]
    table = TextTable(["fp / (fp + fn)", model.name, "95% interval", "Flag all", "Flag none", "Avoided per 100"], rows)
    notes = [
        "Net benefit, in true positives per case. Each row is another ratio of the two error costs, with the "
        "probability cut at that same value, its threshold probability. It is undefined at 1.",
        "The last column is the net interventions avoided per 100 cases, against flagging all.",
        calibration_note([model]),
    ]
    return Section(f"Decision curve of {model.name}", [table, " ".join(filter(None, notes))]) if rows else None


def cost_curve_section(findings: Findings | ScoreFindings, model: ModelResult | ScoreSummary) -> Section | None:
    """Return the table of a model's least cost at each ratio of the two error costs, or None if it has none."""
    rows = [
        [fixed(each.fp_share, 2), *(fixed(x, 4) for x in (each.tuned, each.always_flag, each.always_pass))]
        for each in model.cost_curve
        if _is_in_table(each.fp_share)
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
