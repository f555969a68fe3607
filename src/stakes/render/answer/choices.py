"""The choices side by side: one row for each model, beside today's policy, the usual cut and the baselines."""

import math
from collections.abc import Sequence

from stakes.core.numbers import Number, figure, fixed, percent
from stakes.core.results import NO_SCORE, Findings, PolicyResult
from stakes.render.answer.constraints import filled
from stakes.render.answer.words import CENTS_BELOW, Words, capital, share
from stakes.render.answer.worth import breach, misses, saving_of
from stakes.render.document import TextTable, without_empty_columns
from stakes.render.policies import common_rule, demands, has_targets, passed_over, ranked, winners

_MOST_BASELINES = 3
_MOST_TARGETS = 3
_MOST_PLACES = 12


def shown_policies(words: Words) -> list[PolicyResult]:
    """The recommended one first, and then from the cheapest."""
    findings, chosen = words.findings, words.chosen
    policies = [x for x in ranked(findings) if not x.is_hindsight and words.scale.cost(x) is not None]
    wanted = {chosen.name, findings.reference, *(x.name for x in policies if x.rule in ("given", "stated"))}
    # Without any places, taking a limited action for all is another baseline over again.
    baselines = [x for x in policies if x.is_baseline and (x.action is None or x.cells != chosen.cells or x is chosen)]
    # Beside the best choice without a model, the next best is enough to show what that one is worth.
    wanted.update(x.name for x in baselines[: 2 if any(x.rule == NO_SCORE for x in baselines) else _MOST_BASELINES])
    if findings.unobserved and words.reference:  # To let all the seen cases through is today's policy over again.
        wanted -= {x.name for x in policies if x.is_baseline and x.cells == words.reference.cells and x is not chosen}
    fitted = [x for x in policies if x.model and x.rule not in ("given", "stated")]
    leading: dict[str | None, PolicyResult] = {}
    for policy in sorted(fitted, key=lambda x: (not x.shortlisted, not x.eligible)):
        leading.setdefault(policy.model, policy)
    wanted.update(policy.name for policy in leading.values())
    if findings.tuned_by:  # The rule for each segment stands beside the common one.
        kinds = ("segmented", common_rule(findings))
        wanted.update(x.name for x in fitted if x.rule in kinds and x.model == next(iter(leading)))
    wanted.update(x.name for x in fitted if x.rule == "most-likely" and x.model == next(iter(leading)))
    return sorted((x for x in policies if x.name in wanted), key=lambda x: x is not chosen)


def choices(words: Words) -> TextTable:
    findings, voice, scale, policies = words.findings, words.voice, words.scale, shown_policies(words)
    columns: dict[str, list[str]] = {}
    if findings.command == "compare" and scale.cases != 1:
        columns[f"{voice.noun} {scale.heading}"] = aligned([scale.cost(x) for x in policies], voice.signed(1))
    else:
        columns[f"{voice.noun} a case"] = aligned([x.cost_per_case for x in policies], voice.signed(1))
    columns[f"{voice.saving} {scale.heading}"] = aligned([_saving(words, x) for x in policies])
    columns |= _work_columns(words, policies)
    if findings.command == "compare":
        columns["accuracy"] = [percent(x.metrics.accuracy) for x in policies]
        columns["AUC"] = ["-" if x.metrics.auc is None else fixed(x.metrics.auc, 3) for x in policies]
    rows = [[row_label(findings, x), *cells] for x, *cells in zip(policies, *columns.values(), strict=True)]
    tied = winners(findings)
    marked = [i for i, policy in enumerate(policies) if policy.name in tied]
    return without_empty_columns(TextTable(["Choice", *(capital(x.strip()) for x in columns)], rows, 1, marked))


def aligned(figures: Sequence[Number | None], sign: Number = 1) -> list[str]:
    """To the decimals that the first needs, or to cents or whole numbers if those say as much of all."""
    first = abs(float(next(filter(None, figures), 1)))
    needed = 0 if first >= CENTS_BELOW else 2 if first >= 10 else min(3 - math.floor(math.log10(first)), _MOST_PLACES)
    known = [float(x) for x in figures if x is not None]
    places = next(n for n in (0, *range(2, needed + 1)) if all(round(x, n) == round(x, needed) for x in known))
    return ["-" if x is None else fixed(x * sign, places) for x in figures]


def row_label(findings: Findings, policy: PolicyResult) -> str:
    name = capital(policy.name) if policy.is_baseline or policy.name == "today's policy" else policy.name
    why = breach(findings, policy) or (misses(findings, policy) if policy.meets_floors is False else None)
    return f"{name} ({why})" if why else name


def _saving(words: Words, policy: PolicyResult) -> Number | None:
    saving = saving_of(policy, words.findings.reference)
    return words.scale.saving(saving) if saving else None


def _work_columns(words: Words, policies: list[PolicyResult]) -> dict[str, list[str]]:
    findings, how = words.findings, words.findings.instructions
    if has_targets(findings):
        return _target_columns(words, policies)
    if findings.flag is None:
        return {} if findings.command == "compare" else {"accuracy": [share(x.metrics.accuracy) for x in policies]}
    if len(findings.costs.actions) == 2:
        columns = {words.verb(findings.flag): [share(x.metrics.flag_rate) for x in policies]}
    else:
        actions = how.order[1:] if how and len(how.order) == 3 else ()
        columns = {words.verb(a): [share(x.action_shares[a]) for x in policies] for a in actions}
    return columns | {f"{words.outcome or 'positives'} caught": [share(x.metrics.sensitivity) for x in policies]}


def _target_columns(words: Words, policies: list[PolicyResult]) -> dict[str, list[str]]:
    targets = [each for each in words.findings.constraints if each.name in words.chosen.rates][-_MOST_TARGETS:]
    return {
        filled(words, each.constraint.wording.heading, each): [percent(x.rates[each.name]) for x in policies]
        for each in targets
    }


def why_not_cheapest(words: Words) -> str | None:
    """Of a rule that looks slightly better on the judged cases."""
    findings, chosen, scale = words.findings, words.chosen, words.scale
    if (other := passed_over(findings)) is None:
        return None
    gap = words.money((scale.cost(chosen) or 0) - (scale.cost(other) or 0))
    better = words.voice.either(f"cost {gap} less", f"earned {gap} more")
    rule = f"Another rule on {other.model}" if other.model == chosen.model else f"A rule on {other.model}"
    if other.threshold is not None and findings.basis != "cross-validated":
        rule = f"Cutting {other.model} at {figure(other.threshold, 6)}"
    if other.rule == "segmented":
        rule, why = f"A rule for each {findings.tuned_by}", "that could be luck, and one rule is simpler"
    elif findings.floors and findings.floors.enforced and not other.is_set_to_keep:
        why = f"it is not set to keep the {demands(findings)}"
    else:
        why = "that could be luck" + ", and this rule is steadier" * (chosen.rule == "calibrated")
    return f"{rule} {better} {scale.words}, but {why}."
