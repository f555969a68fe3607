"""This module ranks the policies, words what rules them out, and makes the sections that set them side by side."""

import math
from collections.abc import Iterable, Iterator

from stakes.core.constraints import FLOORS, Limit
from stakes.core.numbers import Number, amount, figure, fixed, percent
from stakes.core.results import Difference, Findings, Metrics, ModelResult, PolicyResult, ScoreFindings, ScoreSummary
from stakes.core.results.models import CutoffMeasures
from stakes.core.words import series
from stakes.render.layout.document import Block, Bullets, Section, TextTable, Voice, span, without_empty_columns
from stakes.render.wording.scale import scale_of

RATE_NAMES = ("Sensitivity", "Specificity", "Precision (PPV)", "NPV")
_MOST_SWAPS = 12
# Cases that would settle a lead are shown up to this many times those in hand. Past that, the lead is a tie.
_WITHIN_REACH = 20
# What each kind of rule does, for the glossary under the table of policies.
_RULE_MEANINGS = {
    "calibrated": "which corrects the scores against the outcomes, then takes the action that is best in expectation",
    "expected-cost": "which takes the scores at their word, and the action that is best in expectation",
    "tuned": "the best threshold on the tuning rows",
    "constrained": "the best rule that meets the floors and targets on the tuning rows",
    "no-score": "the best rule that reads no score, and takes every case to have the usual chance of each outcome",
    "most-likely": "a threshold of 0.5, or the likeliest class",
}
THRESHOLDS_ARE_BANDS = "A threshold here names a band of the table, and is no cutoff for raw scores."


def ranked(findings: Findings) -> list[PolicyResult]:
    """Return the policies from the cheapest, then any of unknown cost, then the bound that hindsight gives."""

    def sort_key(policy: PolicyResult) -> tuple[bool, bool, Number, bool]:
        """Return the key that orders a policy by cost. In a tie, the recommended one comes first."""
        cost = getattr(policy, findings.ranked_by)
        return policy.is_hindsight, cost is None, cost or 0, policy.name != findings.recommended

    return sorted(findings.policies, key=sort_key)


def passed_over(findings: Findings) -> PolicyResult | None:
    """Return the policy that cost least on the judged cases if a dearer one is recommended, and otherwise None."""
    return findings[findings.best[0]] if findings.best and findings.recommended not in findings.best else None


def tied_with_recommended(findings: Findings) -> list[str]:
    """Return the names of the policies that tie with the recommended one for cheapest, unless the user
    chose another.
    """
    if passed_over(findings) or findings.described != findings.recommended:
        return []
    return [name for name in findings.best if name != findings.recommended]


def winners(findings: Findings) -> list[str]:
    """Return the names of the recommended policy and of any other on the shortlist that is as cheap."""
    if findings.recommended is None:
        return []
    costs = {each.name: getattr(each, findings.ranked_by) for each in findings.policies if each.shortlisted}
    tied = tied_with_recommended(findings)
    return [name for name, cost in costs.items() if name in tied or cost == costs[findings.recommended]]


def _threshold_text(threshold: Number | None) -> str:
    """Return a threshold to six digits, or "none flagged" for None."""
    return "none flagged" if threshold is None else figure(threshold, 6)


def has_targets(findings: Findings) -> bool:
    """Return whether the user stated any target on a rate other than the floors, the minimums such as that on
    sensitivity.
    """
    return bool(findings.floors and not all(each.name in FLOORS for each in findings.floors.targets))


def targets_noun(findings: Findings) -> str:
    """Return what the answer calls the stated floors and targets together: "minimum" or "target", or its plural."""
    noun = "target" if has_targets(findings) else "minimum"
    return f"{noun}s" if findings.floors and len(findings.floors.targets) > 1 else noun


def stated_limits(findings: Findings) -> list[Limit]:
    """Return the capacities and budgets that the user stated, in the order of each policy's `capacity`."""
    return [each.constraint for each in findings.constraints if isinstance(each.constraint, Limit)]


def has_workload(findings: Findings) -> bool:
    """Return whether `evaluate` has a workload to show, as it does with a limit or more than two actions."""
    is_limited = any(policy.capacity for policy in findings.policies)
    return findings.command == "evaluate" and (is_limited or len(findings.costs.actions) > 2)


def limit_noun(findings: Findings) -> str:
    """Return what the answer calls the stated limits together: "capacity", "budget" or "capacity or budget"."""
    nouns = {"budget" if use.spend else "capacity" for use in findings.policies[0].capacity}
    return nouns.pop() if len(nouns) == 1 else "capacity or budget"


def ineligible_label(policy: PolicyResult) -> str | None:
    """Return a short label for the constraint that rules a policy out, such as "over capacity". None if none does."""
    if policy.eligible or policy.is_hindsight:
        return None
    if policy.obeys_knock_outs is False:
        return "breaks the knock-outs"
    if policy.within_capacity is False:
        return "over capacity"
    return "not assured" if policy.meets_floors else missed_label(policy.missed_floors)


def missed_label(names: Iterable[str]) -> str:
    """Return the label for missing the floors or targets with these names: "misses the minimum" or "misses
    a target".
    """
    return "misses the minimum" if set(names) <= set(FLOORS) else "misses a target"


def name_with_fault(policy: PolicyResult) -> str:
    """Return a policy's name, with a short label in brackets for the main constraint that it breaks, if any, such as
    "forest (over capacity)".
    """
    fault = ineligible_label(policy) or (
        missed_label(policy.missed_floors) if policy.meets_floors is False and not policy.is_hindsight else None
    )
    return f"{policy.name} ({fault})" if fault else policy.name


def _auc(value: Number | None) -> str:
    """Return an AUC to three decimals, or "-" for None."""
    return "-" if value is None else fixed(value, 3)


def policies_section(findings: Findings) -> Section:
    """Return the table of every policy's threshold, cost, interval and saving, with notes and a glossary."""
    voice, policies = Voice(findings.costs), ranked(findings)
    cases_differ = len({policy.cases for policy in policies} - {None}) > 1
    baselines = [each.name for each in policies if each.is_baseline]
    against = baselines if findings.command == "compare" and len(baselines) < 4 else [findings.reference or ""]

    scale = scale_of(findings)
    refitted = [x for x in policies if findings.basis == "cross-validated" and x.tuning and x.threshold is not None]

    def threshold(policy: PolicyResult) -> str:
        """Return the policy's threshold as text, starred if it was tuned on all the cases while its cost is
        cross-validated.
        """
        text = figure(policy.threshold, 6)
        return f"*{text}" if policy in refitted else text

    def row(policy: PolicyResult) -> list[str]:
        """Return the cells of one policy's row in the table of policies."""
        savings = {saving.against: scale.saving(saving) for saving in policy.savings}
        return [
            name_with_fault(policy),
            "-" if policy.threshold is None or findings.command == "compare" else threshold(policy),
            figure(policy.cases) if cases_differ else "-",
            voice.value(scale.cost(policy)),
            voice.interval(*scale.cost_interval(policy) or (None, None)),
            "-" if scale.cases == 1 else voice.value(scale.per_case(policy)),
            *(amount(savings.get(name)) for name in against),
        ]

    savings = [voice.saving.capitalize()] if len(against) == 1 else [f"vs {name}" for name in against]
    headers = ["Policy", "Threshold", "Cases", voice.noun.capitalize(), "95% interval", "Per case", *savings]
    chosen = [findings.chosen] if findings.chosen else winners(findings)
    marked = [i for i, policy in enumerate(policies) if policy.name in chosen]
    table = without_empty_columns(TextTable(headers, list(map(row, policies)), 1, marked))
    notes = [f"Each {voice.noun} and {voice.saving} is stated {scale.words}."]
    if any(header in table.headers for header in savings):
        other = f'"{against[0]}"' if len(against) == 1 else "each baseline"
        notes.append(f"{voice.saving.capitalize()}s are against {other}.")
    if hindsight := next((policy for policy in policies if policy.is_hindsight), None):
        within = " within the capacity" if any(use.ranked_by for use in hindsight.capacity) else ""
        within += ", after the knock-outs" if findings.knock_outs else ""
        notes.append(f'The row "{hindsight.name}" is the best that knowing every outcome could do{within}.')
    if refitted:
        notes.append(
            f"* The threshold to use, tuned on all the cases. The figures beside it come from the {findings.folds} "
            "thresholds of cross-validation."
        )
    if any(each.are_numbers for each in findings.bands):
        notes.append(THRESHOLDS_ARE_BANDS)
    blocks: list[Block] = [table, " ".join(notes)]
    if findings.command == "evaluate":
        if other_rule := passed_over(findings):
            blocks.append(
                f'"{other_rule.name}" did better on these cases than "{findings.recommended}", which is recommended. '
                "A model's rules cost nearly the same, so its usual rule gives way only to a clear and fair lead."
            )
        blocks += ["The JSON and Python have names of their own:", Bullets(list(_glossary(policies)))]
    return Section("Policies", blocks)


def _glossary(policies: Iterable[PolicyResult]) -> Iterator[str]:
    """Yield a line for each policy with its name in the JSON and, on first mention, what its kind of rule does."""
    unexplained = dict(_RULE_MEANINGS)
    for policy in policies:
        meaning = unexplained.pop(policy.rule, None)
        yield f'{policy.name}: "{policy.name_in_programs}"' + (f", {meaning}" if meaning else "")


def measures_section(findings: Findings) -> Section | None:
    """Return the table of each model's flag rate, accuracy, sensitivity and the like, or None if it would be empty."""

    def row(name: str, m: Metrics) -> list[str]:
        """Return the cells of one row: the name, five rates and the AUC."""
        return [name, *map(percent, (m.flag_rate, m.accuracy, m.sensitivity, m.specificity, m.precision)), _auc(m.auc)]

    rows: list[list[str]] = []
    refitted = False
    for policy in (policy for policy in ranked(findings) if policy.model):
        if findings.basis == "cross-validated" and policy.tuning_metrics and policy.threshold is not None:
            final = row(f"{policy.name} at {figure(policy.threshold, 6)}", policy.tuning_metrics)
            rows, refitted = [*rows, row(f"{policy.name}, by fold", policy.metrics), final], True
        else:
            rows.append(row(policy.name, policy.metrics))
    table = without_empty_columns(
        TextTable(["Policy", "Flagged", "Accuracy", "Sens.", "Spec.", "Precision", "AUC"], rows)
    )
    blocks: list[Block] = [table] if len(table.headers) > 1 else []
    if refitted:
        blocks.append(
            "By fold, each case is decided by a threshold tuned without it: expect that on new cases. The row below it "
            "is the threshold to use, on the cases that tuned it."
        )
    if findings.flag and len(findings.costs.actions) > 2 and blocks:
        blocks.append("A case counts as flagged when it gets any action but the mildest.")
    blocks += [" ".join(findings.diagnosis)] if findings.diagnosis else []
    return Section("Other measures", blocks) if blocks else None


def rates_with_intervals(x: Metrics | CutoffMeasures) -> list[tuple[str, str]]:
    """Return each of the rates in `RATE_NAMES` and its interval, as percentages. A missing interval is ""."""
    rates = (
        (x.sensitivity, x.sensitivity_low, x.sensitivity_high),
        (x.specificity, x.specificity_low, x.specificity_high),
        (x.precision, x.precision_low, x.precision_high),
        (x.npv, x.npv_low, x.npv_high),
    )
    return [(percent(rate), "" if low is None else f"{percent(low)} to {percent(high)}") for rate, low, high in rates]


def rates_note(findings: Findings | ScoreFindings) -> str:
    """Return the sentences that explain the two predictive values."""
    note = "PPV is the share of flagged cases that are positive, and NPV the share of passed cases that are negative."
    if findings.prevalence is None:
        return note
    return f"{note} Both are for {percent(findings.prevalence)} positive, which their intervals take as known."


def rate_intervals_section(findings: Findings) -> Section | None:
    """Return the section with the intervals of each policy's rates, or None if no policy has any."""
    policies = [x for x in ranked(findings) if x.model and (x.metrics.sensitivity_high or x.metrics.specificity_high)]
    if not policies:
        return None
    is_by_fold = findings.basis == "cross-validated"
    rows = []
    for policy in policies:
        labels = [f"{policy.name}, by fold" if is_by_fold and policy.tuning else policy.name, "", "", ""]
        cells = zip(labels, RATE_NAMES, rates_with_intervals(policy.metrics), strict=True)
        rows += [[label, name, *figures] for label, name, figures in cells]
    table = TextTable(["Policy", "Measure", "Value", "95% interval"], rows, labels=2)
    notes = [rates_note(findings)]
    if is_by_fold and any(x.tuning for x in policies):
        notes.append(
            "By fold, the figures are for the folds' rules together. The final rule's can lie outside them, above all "
            "for a tuned threshold. For the intervals of one fixed rule, judge it on held-out cases."
        )
    elif findings.basis == "in-sample" and any(x.tuning for x in policies):
        notes.append("The intervals do not allow for a rule having been tuned on these same cases.")
    return Section("Sensitivity, specificity and predictive values", [table, " ".join(notes)])


def cases_within_reach(findings: Findings, lead: Difference) -> int | None:
    """Return about how many judged cases it would take to show that one policy's lead over another is not luck.

    It is None if that is unknown, or over 20 times the cases in hand.
    """
    needed = lead.cases_needed
    return needed if needed and needed <= _WITHIN_REACH * (findings.policies[0].cases or 0) else None


def verdicts_section(findings: Findings) -> Section | None:
    """Return the section on how much less the chosen or recommended policy costs than each other, with a 95% interval
    and whether that lead is significant. None if there are no such comparisons.
    """
    if not findings.differences:
        return None
    scale, described = scale_of(findings), findings[findings.described or ""]

    def row(lead: Difference) -> list[str]:
        """Return the cells for one rival: its name, the lead, its interval, the verdict and the cases to settle it."""
        rival, needed = findings[lead.against], cases_within_reach(findings, lead)
        size, (low, high) = scale.lead(described, rival), scale.lead_interval(findings, lead)
        verdict = "established" if lead.established else "behind" if high < 0 else "not established"
        is_passed_over = size < 0 and rival.eligible and not rival.shortlisted and not findings.chosen
        return [
            name_with_fault(rival),
            amount(size),
            span(low, high),
            "same decisions" if lead.same_decisions else "passed over" if is_passed_over else verdict,
            f"{needed:,}" if needed else "-",
        ]

    rows = [
        row(lead)
        for lead in sorted(findings.differences, key=lambda lead: scale.lead(described, findings[lead.against]))
    ]
    table = TextTable(["Against", f"Lead {scale.words}", "95% interval", "Verdict", "Cases to settle"], rows)
    note = f'The lead of "{described.name}" on the same cases. Each interval allows for its having been picked.'
    return Section("How sure", [without_empty_columns(table), note])


def _ranking_line(model: ModelResult | ScoreSummary) -> str:
    """Return a model's AUC, Gini and KS as one item of a list, with their intervals and any error from buckets."""

    def interval(low: float | None, high: float | None) -> str:
        """Return an interval in brackets after a space, or "" if there is none."""
        return "" if low is None else f" (95% interval {_auc(low)} to {_auc(high)})"

    def within(bound: float) -> str:
        """Return the most that a figure can be off, after a comma, or "" if it is exact."""
        return f", computed to within {bound:.0e}" if bound else ""

    return (
        f"{model.name}: {_auc(model.auc)}{interval(model.auc_low, model.auc_high)}{within(model.auc_bound)}; "
        f"Gini {_auc(model.gini)}{interval(model.gini_low, model.gini_high)}{within(2 * model.auc_bound)}; "
        f"KS {_auc(model.ks)}{within(model.ks_bound)}"
    )


def auc_section(findings: Findings | ScoreFindings) -> Section | None:
    """Return the section with each model's AUC, Gini and KS, and DeLong's tests of the AUCs, or None."""
    items = [_ranking_line(model) for model in findings.models if model.auc is not None]
    items += [
        f"{test.model} against {test.against}: +{figure(test.difference, 2)}, "
        + ("p < 0.001" if test.p < 0.001 else f"p = {figure(test.p, 2)}")
        for test in findings.auc_tests[:10]
        if test.p is not None
    ]
    return Section("Ranking, apart from cost (AUC, DeLong)", [Bullets(items)]) if items else None


def tuning_section(findings: Findings) -> Section | None:
    """Return the section on how the rules were fitted: tuning against judged cost, calibration and stability.

    It is None if no rule was fitted.
    """
    voice, fitted = Voice(findings.costs), [policy for policy in findings.policies if policy.tuning]
    if not fitted:
        return None
    blocks: list[Block] = []
    if findings.basis != "in-sample":
        scale = scale_of(findings)
        rows = [[x.name, voice.value(scale.per_tuning_case(x)), voice.value(scale.per_case(x))] for x in fitted]
        blocks.append(
            TextTable([f"{voice.noun.capitalize()} per case", "On tuning rows", findings.basis.capitalize()], rows)
        )
    notes = [note for policy in fitted for note in _tuning_notes(policy)]
    if findings.models:
        names, method = [model.name for model in findings.models], findings.models[0].calibrator
        how = "a smooth curve" if method == "smooth" else f"{method} regression"
        notes.append(f"{series(names)} {'is' if len(names) == 1 else 'are'} calibrated by {how}.")
    for model in findings.models:
        if model.calibration and model.calibration.trusted:
            notes.append(f"{model.name} shows no miscalibration that affects the decision.")
    notes += _floor_notes(findings)
    return Section("Tuning", [*blocks, Bullets(notes)] if notes else blocks) if blocks or notes else None


def _floor_notes(findings: Findings) -> list[str]:
    """Return sentences on what the floors and targets cost each model, and on what would win without them."""
    voice, scale, notes = Voice(findings.costs), scale_of(findings), []

    def money(on_judged_cases: Number) -> str:
        """Return money totalled over the judged cases as text in the answer's units, such as "40 EUR a day"."""
        return f"{voice.money(scale.of(on_judged_cases, findings.policies[0]))} {scale.words}"

    these = "targets" if has_targets(findings) else "floors"
    for name, cost in findings.floors.cost.items() if findings.floors else ():
        if cost is not None and cost >= 0:
            notes.append(f"The {these} cost {name} {money(cost)} beyond the rule that it would have without them.")
        elif cost is not None:
            better = f"{money(-cost)} better than the rule without the {these}"
            notes.append(f"On the judged cases, the rule on {name} that was set to keep them did {better}.")
    free = next(policy for policy in ranked(findings) if policy.within_capacity is not False)
    if findings.floors and not free.eligible and findings.recommended:
        lead = scale.lead(free, findings[findings.recommended])
        notes.append(
            f"Without the {these} the {voice.either('cheapest', 'most profitable')} would be {free.name}, which is "
            f"{voice.money(lead)} {scale.words} better than the recommended choice."
        )
    return notes


def _tuning_notes(policy: PolicyResult) -> list[str]:
    """Return notes on one fitted policy: its rule if it is no threshold, how stable its threshold is, and any ties."""
    notes = []
    if policy.rule != "calibrated" and policy.rule != "expected-cost" and policy.threshold is None:
        notes.append(f"{policy.name}: {policy.description}.")
    if spread := policy.stability:
        resampled, near = (
            _threshold_text(low) if low == high else f"{_threshold_text(low)} to {_threshold_text(high)}"
            for low, high in (
                (spread.resampled_low, spread.resampled_high),
                (spread.near_best_low, spread.near_best_high),
            )
        )
        notes.append(f"{policy.name}: over resamples the threshold is {resampled}; within 1% of the best, {near}.")
    if ties := ["flagging nobody" if x is None else figure(x, 6) for x in policy.tied_thresholds[:5]]:
        notes.append(f"{policy.name}: just as good on the tuning rows, but flagging more: {series(ties)}.")
    return notes


def swaps_section(findings: Findings) -> Section | None:
    """Return the section that counts the cases on which a policy decides differently from today's policy or the usual
    threshold, by old action, new action and outcome, with the saving.

    It is for the chosen or recommended policy or, if that changes none, the cheapest shortlisted one that does. Without
    one it is None.
    """
    policies = sorted(ranked(findings), key=lambda each: each.name != findings.described)
    policy = next((x for x in policies if x.swaps and (x.shortlisted or x.name == findings.described)), None)
    if policy is None:
        return None
    voice, swaps = Voice(findings.costs), policy.swaps
    changed, right = sum(swap.count for swap in swaps), sum(swap.count for swap in swaps if swap.saving > 0)
    total = math.fsum(swap.saving for swap in swaps)
    outcome = f"{voice.saving if total >= 0 else 'loss'} of {voice.money(abs(total))}"
    largest = sorted(swaps, key=lambda swap: -abs(float(swap.saving)))[:_MOST_SWAPS]
    rows = [[x.from_, x.to, x.actual, figure(x.count), amount(x.saving)] for x in swaps if x in largest]
    changes = "1 decision changes" if changed == 1 else f"{figure(changed)} decisions change"
    text = (
        f'On the judged cases, from "{policy.swaps_against}" to "{policy.name}", '
        f"{changes}, {figure(right)} of them rightly, for a {outcome}."
    )
    if len(swaps) > _MOST_SWAPS:
        text += f" The {_MOST_SWAPS} largest kinds:"
    return Section("Swaps", [text, TextTable(["From", "To", "Actual", "Cases", voice.saving.capitalize()], rows, 3)])


def caveats_section(findings: Findings | ScoreFindings) -> Section | None:
    """Return the section that lists every caveat, or None if there are none."""
    return Section("Caveats", [Bullets([caveat.message for caveat in findings.caveats])]) if findings.caveats else None
