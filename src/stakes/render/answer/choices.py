"""This module makes the answer's table of choices: each model's rule, today's policy and the baselines."""

import math
from collections.abc import Sequence

from stakes.core.named_bands import bands_of
from stakes.core.numbers import Number, fixed, percent
from stakes.core.results import NO_SCORE, Findings, PolicyResult
from stakes.core.results.names import common_rule
from stakes.core.words import capital, series
from stakes.render.answer.constraints import fill_template
from stakes.render.answer.words import CENTS_BELOW, Words, share
from stakes.render.answer.worth import contested_leads, faults, main_fault, saving_of
from stakes.render.layout.document import TextTable, span, without_empty_columns
from stakes.render.sections.policies import has_targets, limit_noun, ranked, targets_noun, winners

MOST_NAMED = 3
_MOST_BASELINES = 3
_MOST_TARGETS = 3
_MOST_PLACES = 12


def shown_policies(words: Words) -> list[PolicyResult]:
    """Return the policies that get a row in the answer's table of choices: the chosen one, then the rest from the
    cheapest.

    They include the recommended policy, today's, each model's leading rule, a few baselines, and rivals that are too
    close to call.
    """
    findings, chosen = words.findings, words.chosen
    policies = [x for x in ranked(findings) if not x.is_hindsight and words.scale.cost(x) is not None]
    wanted = {
        chosen.name,
        findings.recommended,
        findings.reference,
        *(x.name for x in policies if x.rule in ("given", "stated")),
    }
    # A baseline whose action has no places decides just as another one does, so it is not shown twice.
    baselines = [x for x in policies if x.is_baseline and (x.action is None or x.cells != chosen.cells or x is chosen)]
    # Where the best rule without a model is among them, one more baseline is enough to show what it is worth.
    wanted.update(x.name for x in baselines[: 2 if any(x.rule == NO_SCORE for x in baselines) else _MOST_BASELINES])
    if findings.unobserved and words.reference:  # A baseline that passes every seen case just repeats today's policy.
        wanted -= {x.name for x in policies if x.is_baseline and x.cells == words.reference.cells and x is not chosen}
    fitted = [x for x in policies if x.model and x.rule not in ("given", "stated")]
    leading: dict[str | None, PolicyResult] = {}
    for policy in sorted(fitted, key=lambda x: (not x.shortlisted, not x.eligible)):
        leading.setdefault(policy.model, policy)
    wanted.update(policy.name for policy in leading.values())
    # A reader would ask about a cheaper rule that was set to keep the targets, so show it even if it is ruled out.
    wanted.update(
        x.name
        for x in fitted
        if x.rule == "constrained" and x.model == chosen.model and _is_cheaper_but_barred(words, x)
    )
    # If the choice misses a target, a reader would ask whether anything meets it.
    is_missed = findings.floors and (not findings.floors.enforced or chosen.missed_floors)
    if is_missed and (meeting := cheapest_that_meets(findings)):
        wanted.add(meeting.name)
    if findings.tuned_by:  # The rule for each segment stands beside the common one.
        kinds = ("segmented", common_rule(findings.policies))
        wanted.update(x.name for x in fitted if x.rule in kinds and x.model == next(iter(leading)))
    # What a cut at 0.5 would do to raw scores cannot be told from bands.
    at_half = (x for x in fitted if x.rule == "most-likely" and not bands_of(x.model, findings.bands))
    wanted.update(x.name for x in at_half if x.model == next(iter(leading)))
    # Show the policies that the "Sure?" line names as too close to call.
    doubts = [lead.against for lead in contested_leads(words) if not lead.established]
    if findings.reference not in doubts and not words.overruled:
        wanted.update(doubts[:MOST_NAMED])
    return sorted((x for x in policies if x.name in wanted), key=lambda x: x is not chosen)


def cheapest_that_meets(findings: Findings) -> PolicyResult | None:
    """Return the cheapest eligible policy that meets the floors and targets on the judged cases, or None."""
    return next((policy for policy in ranked(findings) if policy.eligible and policy.meets_floors), None)


def _is_cheaper_but_barred(words: Words, policy: PolicyResult) -> bool:
    """Return whether a policy costs less than the chosen one, but is ruled out by a constraint."""
    return not policy.eligible and words.scale.lead(policy, words.chosen) > 0


def choices(words: Words) -> TextTable:
    """Return the answer's table that compares the main policies by cost, saving and workload."""
    findings, voice, scale, policies = words.findings, words.voice, words.scale, shown_policies(words)
    columns: dict[str, list[str]] = {}
    if findings.command == "compare" and scale.cases != 1:
        columns[f"{voice.noun} {scale.words}"] = aligned([scale.cost(x) for x in policies], voice.signed(1))
    else:
        columns[f"{voice.noun} a case"] = aligned([scale.per_case(x) for x in policies], voice.signed(1))
    columns[f"{voice.saving} {scale.words}"] = aligned([_saving(words, x) for x in policies])
    columns |= _work_columns(words, policies)
    if findings.command == "compare":
        columns["accuracy"] = [percent(x.metrics.accuracy) for x in policies]
        columns["AUC"] = ["-" if x.metrics.auc is None else fixed(x.metrics.auc, 3) for x in policies]
    rows = [[row_label(findings, x), *cells] for x, *cells in zip(policies, *columns.values(), strict=True)]
    tied = [words.chosen.name] if words.overruled else winners(findings)
    marked = [i for i, policy in enumerate(policies) if policy.name in tied]
    return without_empty_columns(TextTable(["Choice", *(capital(x.strip()) for x in columns)], rows, 1, marked))


def aligned(figures: Sequence[Number | None], sign: Number = 1) -> list[str]:
    """Return a column of figures as text, each times `sign` and all to the same decimals. None gives "-".

    The size of the first figure that is not zero sets the decimals, and fewer are used if the last would all be zeros.
    """
    first = abs(float(next(filter(None, figures), 1)))
    needed = 0 if first >= CENTS_BELOW else 2 if first >= 10 else min(3 - math.floor(math.log10(first)), _MOST_PLACES)
    known = [float(x) for x in figures if x is not None]
    places = next(n for n in (0, *range(2, needed + 1)) if all(round(x, n) == round(x, needed) for x in known))
    return ["-" if x is None else fixed(x * sign, places) for x in figures]


def row_label(findings: Findings, policy: PolicyResult) -> str:
    """Return a policy's name for the table of choices, with the main constraint that it breaks, if any, in brackets.

    A recommended policy that the user did not choose is marked as such.
    """
    # A model's name is the user's own, so only the names that we made up get a capital.
    is_todays = findings.command != "compare" and policy.rule == "given" and policy.name == findings.reference
    name = capital(policy.name) if policy.is_baseline or is_todays else policy.name
    why = main_fault(findings, policy, as_label=True)
    if policy.name == findings.recommended != findings.described:
        why = ", ".join(filter(None, ["recommended", why]))
    return f"{name} ({why})" if why else name


def _saving(words: Words, policy: PolicyResult) -> Number | None:
    """Return what the policy saves against the reference policy, in the answer's units (such as per day), or None if
    unknown.
    """
    saving = saving_of(policy, words.findings.reference)
    return words.scale.saving(saving) if saving else None


def _work_columns(words: Words, policies: list[PolicyResult]) -> dict[str, list[str]]:
    """Return the columns of rates for the table of choices, as {heading: a cell for each policy}.

    They are such as the share reviewed and the share of positives caught or, if targets were stated, the rates that
    those bound.
    """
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
    reached = "caught" if len(findings.costs.actions) == 2 else "acted on"
    return columns | {f"{words.outcome or 'positives'} {reached}": [share(x.metrics.sensitivity) for x in policies]}


def _target_columns(words: Words, policies: list[PolicyResult]) -> dict[str, list[str]]:
    """Return a column for each of the last three targets, by heading, with the rate that each policy reaches."""
    targets = [each for each in words.findings.constraints if each.name in words.chosen.rates][-_MOST_TARGETS:]
    return {
        fill_template(words, each.constraint.wording.heading, each): [percent(x.rates[each.name]) for x in policies]
        for each in targets
    }


def why_not_cheapest(words: Words) -> str | None:
    """Return a sentence on why a policy that keeps the constraints and cost less was not recommended, as when its lead
    could be luck. None if the table of choices has no such policy.
    """
    findings, best = words.findings, words.overruled or words.chosen
    cheaper = (x for x in shown_policies(words) if x.eligible and words.scale.lead(x, best) > 0)
    if (other := next((x for x in cheaper if x is not words.chosen), None)) is None:
        return None
    gap = words.money(words.scale.lead(other, best))
    better = words.voice.either(f"cost {gap} less", f"earned {gap} more")
    if other.is_by_eye:
        why = "it was picked by eye on these cases, which flatters it"
    elif other.rule == "segmented":
        why = "so small a lead could be luck, and one rule is simpler"
    elif findings.floors and findings.floors.enforced and not other.is_set_to_keep:
        why = f"it is not set to keep the {targets_noun(findings)}"
    else:
        why = "so small a lead could be luck"
    than = " than the recommended one" if words.overruled else ""
    return f"The choice {words.called(other)} {better} {words.scale.words}{than}, but {why}."


def chosen_line(words: Words) -> str | None:
    """Return the answer's "Chosen" line: how the user's choice compares with the recommended rule, and its faults.

    It is None unless the user, or the gate, chose another rule than the recommended one.
    """
    findings, chosen, voice = words.findings, words.chosen, words.voice
    if (best := words.overruled) is None:
        return None
    [lead] = (each for each in findings.differences if each.against == best.name)
    size, (low, high) = words.scale.lead(chosen, best), words.scale.lead_interval(findings, lead)
    if lead.same_decisions and not size:
        gap = "The two decide these cases alike."
    elif size <= 0:
        worse = voice.either("costs {} more", "earns {} less").format(words.money(-size))
        doubt = ", which could be luck" if high >= 0 else ""
        gap = f"It {worse} {words.scale.words} than that (likely {span(-high, -low)}){doubt}."
    else:
        better = voice.either("cost {} less", "earned {} more").format(words.money(size))
        doubt = "" if lead.established or not chosen.eligible else ", which could be luck"
        if chosen.within_capacity is False:
            doubt = f", but only with room that the {limit_noun(findings)} does not give"
        gap = f"Here it {better} {words.scale.words} than that{doubt}."
    broken = faults(findings, chosen)
    sentences = [gap, f"It {series(broken)}." if broken else None, _cost_of_turning_away(words)]
    why = "for the gate, " if findings.gate else ""
    return f"{why}in place of the recommended rule, {words.called(best)}. {' '.join(filter(None, sentences))}"


def _cost_of_turning_away(words: Words) -> str | None:
    """Return a sentence on how much worse the chosen rule would do if cases that arrive once the capacity is full were
    turned away.

    It is None unless cases are decided on arrival, the rule exceeds the capacity, and it would lose by that.
    """
    realtime, chosen = words.findings.realtime, words.chosen
    if chosen.within_capacity is not False or realtime is None or realtime.turned_away_cost is None:
        return None
    saving = saving_of(chosen, words.findings.reference)
    loss = words.scale.of(realtime.turned_away_cost - (chosen.total_cost or 0), chosen)
    if loss <= 0:
        return None
    is_all = saving and 0 < (words.scale.saving(saving) or 0) < loss
    beside_saving = f", which is more than all its {words.voice.saving}" if is_all else ""
    return (
        f"Turning late arrivals away would make it {words.scaled(loss)} worse{beside_saving}, though the recommended "
        "rule may lose some that way too."
    )
