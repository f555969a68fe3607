"""Sections that set the policies side by side."""

import math
from collections.abc import Iterable, Iterator

from stakes.core.constraints import FLOORS
from stakes.core.numbers import Number, amount, figure, fixed, percent
from stakes.core.results import Difference, Findings, Metrics, PolicyResult, ScoreFindings
from stakes.core.words import counted, series
from stakes.render.layout.document import Block, Bullets, Section, TextTable, Voice, span, without_empty_columns
from stakes.render.wording.scale import scale_of

_MOST_SWAPS = 12
# Cases that would settle a lead are shown up to this many times those in hand. Past that, the lead is a tie.
_WITHIN_REACH = 20
_RULES = {
    "calibrated": "which corrects the scores against the outcomes, then takes the action that is best in expectation",
    "expected-cost": "which takes the scores at their word, and the action that is best in expectation",
    "tuned": "the best threshold on the tuning rows",
    "constrained": "the best rule that meets the floors and targets on the tuning rows",
    "no-score": "the best rule that reads no score, and takes every case to have the usual chance of each outcome",
    "most-likely": "a threshold of 0.5, or the likeliest class",
}


def ranked(findings: Findings) -> list[PolicyResult]:
    """Cheapest first, then any of unknown cost, then the perfect bound."""

    def place(policy: PolicyResult) -> tuple[bool, bool, Number, bool]:
        cost = getattr(policy, findings.ranked_by)
        return policy.is_hindsight, cost is None, cost or 0, policy.name != findings.recommended

    return sorted(findings.policies, key=place)


def passed_over(findings: Findings) -> PolicyResult | None:
    """The cheapest policy on the judged cases, if the recommended one is not as cheap."""
    return findings[findings.best[0]] if findings.best and findings.recommended not in findings.best else None


def tied_with_recommended(findings: Findings) -> list[str]:
    if passed_over(findings) or findings.described != findings.recommended:
        return []
    return [name for name in findings.best if name != findings.recommended]


def winners(findings: Findings) -> list[str]:
    """The recommended policy, and any other on the shortlist that is as cheap."""
    if findings.recommended is None:
        return []
    costs = {each.name: getattr(each, findings.ranked_by) for each in findings.policies if each.shortlisted}
    tied = tied_with_recommended(findings)
    return [name for name, cost in costs.items() if name in tied or cost == costs[findings.recommended]]


def threshold_text(threshold: Number | None) -> str:
    return "none flagged" if threshold is None else figure(threshold, 6)


def has_targets(findings: Findings) -> bool:
    """Beyond floors."""
    return bool(findings.floors and not all(each.name in FLOORS for each in findings.floors.targets))


def demands(findings: Findings) -> str:
    """What the answer calls the floors and targets together."""
    if not has_targets(findings):
        return "minimum"
    return "targets" if findings.floors and len(findings.floors.targets) > 1 else "target"


def limit_noun(findings: Findings) -> str:
    """What the answer calls the limits together."""
    nouns = {"budget" if use.spend else "capacity" for use in findings.policies[0].capacity}
    return nouns.pop() if len(nouns) == 1 else "capacity or budget"


def barred(policy: PolicyResult) -> str | None:
    """What keeps a policy from being recommended, whatever it costs."""
    if policy.eligible or policy.is_hindsight:
        return None
    if policy.obeys_knock_outs is False:
        return "breaks the knock-outs"
    if policy.within_capacity is False:
        return "over capacity"
    return "not assured" if policy.meets_floors else missed(policy.missed_floors)


def missed(names: Iterable[str]) -> str:
    return "misses the minimum" if set(names) <= set(FLOORS) else "misses a target"


def standing(policy: PolicyResult) -> str:
    """Its name, and any limit that it breaks."""
    fault = barred(policy) or (
        missed(policy.missed_floors) if policy.meets_floors is False and not policy.is_hindsight else None
    )
    return f"{policy.name} ({fault})" if fault else policy.name


def fold_thresholds(policy: PolicyResult) -> str | None:
    """The thresholds that cross-validation judged."""
    cuts = sorted({cut for cut in policy.fold_thresholds if cut is not None})
    if not cuts:
        return None
    span = f"a threshold of {figure(cuts[0], 6)}"
    if len(cuts) > 1:
        span = f"thresholds from {figure(cuts[0], 6)} to {figure(cuts[-1], 6)}"
    return span + " or none" * (None in policy.fold_thresholds)


def _auc(value: Number | None) -> str:
    return "-" if value is None else fixed(value, 3)


def policies_section(findings: Findings) -> Section:
    voice, policies = Voice(findings.costs), ranked(findings)
    cases_differ = len({policy.cases for policy in policies} - {None}) > 1
    baselines = [each.name for each in policies if each.is_baseline]
    against = baselines if findings.command == "compare" and len(baselines) < 4 else [findings.reference or ""]

    scale = scale_of(findings)
    refitted = [x for x in policies if findings.basis == "cross-validated" and x.tuning and x.threshold is not None]

    def threshold(policy: PolicyResult) -> str:
        return "*" * (policy in refitted) + figure(policy.threshold, 6)

    def row(policy: PolicyResult) -> list[str]:
        savings = {saving.against: scale.saving(saving) for saving in policy.savings}
        return [
            standing(policy),
            "-" if policy.threshold is None or findings.command == "compare" else threshold(policy),
            figure(policy.cases) if cases_differ else "-",
            voice.value(scale.cost(policy)),
            voice.interval(*scale.cost_limits(policy) or (None, None)),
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
    """Each policy's name in programs and, the first time that it comes, what its kind of rule does."""
    unexplained = dict(_RULES)
    for policy in policies:
        meaning = unexplained.pop(policy.rule, None)
        yield f'{policy.name}: "{policy.name_in_programs}"' + (f", {meaning}" if meaning else "")


def measures_section(findings: Findings) -> Section | None:
    def row(name: str, m: Metrics) -> list[str]:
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


def cases_within_reach(findings: Findings, lead: Difference) -> int | None:
    needed = lead.cases_needed
    return needed if needed and needed <= _WITHIN_REACH * (findings.policies[0].cases or 0) else None


def verdicts_section(findings: Findings) -> Section | None:
    if not findings.differences:
        return None
    scale, described = scale_of(findings), findings[findings.described or ""]

    def row(lead: Difference) -> list[str]:
        rival, needed = findings[lead.against], cases_within_reach(findings, lead)
        size, (low, high) = scale.lead(described, rival), scale.lead_limits(findings, lead)
        verdict = "established" if lead.established else "behind" if high < 0 else "not established"
        is_passed_over = size < 0 and rival.eligible and not rival.shortlisted and not findings.chosen
        return [
            standing(rival),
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


def auc_section(findings: Findings | ScoreFindings) -> Section | None:
    items = [
        f"{model.name}: {_auc(model.auc)}"
        + ("" if model.auc_low is None else f" (95% interval {_auc(model.auc_low)} to {_auc(model.auc_high)})")
        + (f", computed to within {model.auc_bound:.0e}" if model.auc_bound else "")
        for model in findings.models
        if model.auc is not None
    ]
    items += [
        f"{test.model} against {test.against}: +{figure(test.difference, 2)}, "
        + ("p < 0.001" if test.p < 0.001 else f"p = {figure(test.p, 2)}")
        for test in findings.auc_tests[:10]
        if test.p is not None
    ]
    return Section("Ranking, apart from cost (AUC, DeLong)", [Bullets(items)]) if items else None


def tuning_section(findings: Findings) -> Section | None:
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
    voice, scale, notes = Voice(findings.costs), scale_of(findings), []

    def money(on_judged_cases: Number) -> str:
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
    notes = []
    if policy.rule != "calibrated" and policy.rule != "expected-cost" and policy.threshold is None:
        notes.append(f"{policy.name}: {policy.description}.")
    if spread := policy.stability:
        resampled, near = (
            threshold_text(low) if low == high else f"{threshold_text(low)} to {threshold_text(high)}"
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
    """Of the policy that is described or, if that has none, of the cheapest that has."""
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
    text = (
        f'On the judged cases, from "{policy.swaps_against}" to "{policy.name}", '
        f"{counted(changed, 'decision')} "
        f"{'changes' if changed == 1 else 'change'}, {figure(right)} of them rightly, for a {outcome}."
    )
    text += f" The {_MOST_SWAPS} largest kinds:" if len(swaps) > _MOST_SWAPS else ""
    return Section("Swaps", [text, TextTable(["From", "To", "Actual", "Cases", voice.saving.capitalize()], rows, 3)])


def caveats_section(findings: Findings | ScoreFindings) -> Section | None:
    return Section("Caveats", [Bullets([caveat.message for caveat in findings.caveats])]) if findings.caveats else None
