"""The answer, in a few sentences."""

from collections.abc import Iterator

from stakes.core.costs import CostTable
from stakes.core.numbers import amount, figure, percent
from stakes.core.results import Difference, Drift, Findings, PolicyResult, Saving
from stakes.core.words import series
from stakes.render.document import Voice, span
from stakes.render.policies import barred, fold_thresholds, passed_over, tied_with_recommended
from stakes.render.what_if import break_even_sentence

_MOST_NAMED = 4


def headline(findings: Findings) -> list[str]:
    """Sentences: the rule; its cost and saving; how sure that is; and under what it holds."""
    if findings.recommended is None:
        unstated = [name for name, parameter in findings.costs.parameters.items() if parameter.value is None]
        if findings.break_even:
            return [break_even_sentence(findings, findings.break_even)]
        return [f"The winner depends on {series(unstated)}, as the map shows."]
    best = findings[findings.recommended]
    sentences = [
        *_doubts(findings),
        *_promises(findings),
        _choice(findings, best),
        _miss(findings, best),
        _worth(findings, best),
        _folds(findings, best),
        verdict(findings),
        _passed_over(findings, best),
        _conditions(findings, best),
    ]
    return [sentence for sentence in sentences if sentence]


def looks_too_good(findings: Findings) -> bool:
    return any(caveat.code == "too-good" for caveat in findings.caveats)


def _doubts(findings: Findings) -> Iterator[str]:
    if looks_too_good(findings):
        yield "This looks too good to be true: the outcomes are told apart perfectly. See the first caveat."


def promise_verdict(row: Drift) -> str:
    if row.held is None:
        return f"It is too early to say whether {row.policy} held"
    return f"{row.policy} {'kept' if row.held else 'missed'} its promise"


def _promises(findings: Findings) -> Iterator[str]:
    voice = Voice(findings.costs)
    for row in findings.drift:
        if row.segment is None and row.held is None:
            yield f"{promise_verdict(row)}: outcomes seem still to arrive, and if so the figures below are wrong."
        elif row.segment is None:
            outcome = promise_verdict(row) + ", within chance" * bool(row.held and row.gap > 0)
            each = voice.money(voice.signed(row.cost_per_case))
            yield f"{outcome}: {each} a case, against {voice.value(row.promised)} promised."


def _choice(findings: Findings, best: PolicyResult) -> str:
    voice, floors = Voice(findings.costs), findings.floors
    is_cheapest = passed_over(findings) is None
    cheapest = voice.either("cheapest", "most profitable") if is_cheapest else "recommended"
    ties = tied_with_recommended(findings)
    tied = f" (tied with {series(ties) if len(ties) < _MOST_NAMED else f'{len(ties)} others'})" if ties else ""
    within = " within the capacity" * any(policy.within_capacity is False for policy in findings.policies)
    if floors and not floors.enforced:
        return (
            f"No policy{within} meets the floors. Without them, {best.name} is the {cheapest} policy{tied}: "
            f"{best.description}."
        )
    if best.model is None:
        lead = f"No model{within} beats" if ties or within else "Every model is worse than"
        lead = lead if is_cheapest else f"No model{within} is shown to beat"
        return f"{lead} the baseline {best.name}{tied}{', of those that keep the floors' if floors else ''}."
    among = "" if floors is None else " that keeps the floors" if best.meets_floors else " tuned for the floors"
    if best.description:
        return f"The {cheapest} policy{within}{among} is {best.name}{tied}: {best.description}."
    how = {"cost_per_case": " per case", "projected_cost": f" at {figure(findings.volume)} cases"}
    return f"{best.name} is the {cheapest}{how.get(findings.ranked_by, '')}{tied}."


def _passed_over(findings: Findings, best: PolicyResult) -> str:
    if (other := passed_over(findings)) is None:
        return ""
    gap = amount(getattr(best, findings.ranked_by) - getattr(other, findings.ranked_by))
    scale = f"at {figure(findings.volume)} cases" if findings.volume else "on these cases"
    if findings.floors and findings.floors.enforced and other.rule != "constrained":
        why = "it is not tuned to keep the floors"
    else:
        why = "that could be luck" + ", and a calibrated rule is steadier" * (best.rule == "calibrated")
    better = Voice(findings.costs).either(f"costs {gap} less", f"earns {gap} more")
    return f"{other.name} {better} {scale}, but {why}."


def _miss(findings: Findings, best: PolicyResult) -> str:
    """Of the floors, by a rule that is recommended all the same."""
    if not findings.floors or best.meets_floors:
        return ""
    floors = findings.floors.floors
    misses = [
        f"{name} is {'undefined' if value is None else percent(value)} against a floor of {percent(floors[name])}"
        for name, value in best.missed_floors.items()
    ]
    chance = ", a miss that could be chance" * findings.floors.enforced
    return f"On the judged cases its {series(misses)}{chance}."


def _folds(findings: Findings, best: PolicyResult) -> str:
    """Under cross-validation, the rule that is stated is not the one that was judged."""
    if findings.basis != "cross-validated" or best.tuning is None:
        return ""
    cuts = fold_thresholds(best)
    return (
        f"That rule is tuned on all the cases; these figures come from {findings.folds} rules like it"
        f"{f', with {cuts}' if cuts else ''}, each judged on cases that did not tune it."
    )


def _worth_per_case(findings: Findings, best: PolicyResult) -> str:
    """Rates alone give no totals."""
    voice = Voice(findings.costs)
    text = f"It {voice.either('costs', 'earns')} {voice.money(voice.signed(best.cost_per_case or 0))} a case"
    saving = next((each for each in best.savings if each.against == findings.reference), None)
    if saving and saving.per_case is not None:
        text += f" and {voice.either('saves', 'gains')} {amount(saving.per_case)} a case against {saving.against}"
        text += ", the best baseline"
    return text + _projection(findings, best, saving) + "."


def _projection(findings: Findings, best: PolicyResult, saving: Saving | None) -> str:
    if best.projected_cost is None:
        return ""
    voice = Voice(findings.costs)
    text = f"; {figure(findings.volume)} cases would {voice.either('cost', 'earn')} {voice.value(best.projected_cost)}"
    if saving is None or saving.projected is None:
        return text
    if saving.projected < 0:
        return f"{text}, which is {amount(-saving.projected)} {voice.either('more', 'less')}"
    return f"{text}, a {voice.saving} of {amount(saving.projected)}"


def _worth(findings: Findings, best: PolicyResult) -> str:
    if best.total_cost is None:
        return _worth_per_case(findings, best)
    voice = Voice(findings.costs)
    text = f"It {voice.either('costs', 'earns')} {voice.money(voice.signed(best.total_cost))}"
    if best.cost_per_case is not None:
        text += f" ({voice.value(best.cost_per_case)} a case)"
    saving = next(
        (each for each in best.savings if each.against == findings.reference and each.total is not None), None
    )
    if saving and saving.total is not None:
        other = findings[saving.against]
        if not other.is_baseline:
            role = "today's policy"
        else:
            known = all(each.total_cost is not None for each in findings.policies)
            role = "the best baseline" if known else "the best known baseline"
        if reason := barred(other):
            role += f" (itself {reason})"
        interval = "" if saving.low is None else f" (95% interval {span(saving.low, saving.high)})"
        if saving.total < 0:
            text += f", which is {amount(-saving.total)} {voice.either('more', 'less')} than {saving.against}, {role}"
        else:
            text += f" and {voice.either('saves', 'gains')} {amount(saving.total)}{interval}"
            text += f" against {saving.against}, {role}"
    elif rivals := [
        each
        for each in findings.policies
        if each.model and each.shortlisted and each is not best and each.cases == best.cases
    ]:
        rival = min(rivals, key=lambda each: each.total_cost or 0)
        text += f", against {voice.value(rival.total_cost)} for {rival.name}"
        text += ", the best of the models" if best.model is None and len(rivals) > 1 else ""
    return text + _projection(findings, best, saving) + "."


def leads_that_count(findings: Findings) -> list[Difference]:
    """Over the policies that could have been chosen, and over the reference wherever a saving against it is claimed."""
    return [
        lead
        for lead in findings.differences
        if not lead.same_decisions
        and (findings[lead.against].shortlisted or (lead.against == findings.reference and lead.total > 0))
    ]


def lead_over_runner_up(findings: Findings) -> Difference | None:
    leads = leads_that_count(findings)
    return min(leads, key=lambda lead: getattr(findings[lead.against], findings.ranked_by), default=None)


def verdict(findings: Findings) -> str:
    """On the lead over the reference, over the runner-up, and over the same model's usual cutoff."""
    if findings.recommended is None:
        return ""
    model = findings[findings.recommended].model
    leads = {each.against: each for each in leads_that_count(findings)}
    usual = f"{model} most-likely"
    leads |= {
        x.against: x for x in findings.differences if x.against == usual and x.total > 0 and findings[usual].eligible
    }
    closest = lead_over_runner_up(findings)
    names = (findings.reference, usual, closest.against if closest else None)
    chosen = [leads[name] for name in dict.fromkeys(names) if name in leads]
    sure, unsure = ([each for each in chosen if each.established == wanted] for wanted in (True, False))

    def named(differences: list[Difference]) -> str:
        return series(f"{each.against} ({amount(each.total)})" for each in differences)

    if not unsure:
        return f"Its lead over {named(sure)} is established." if sure else ""
    text = f"Its lead over {named(unsure)} is not established"
    if sure:
        text = f"Its lead over {named(sure)} is established, but that over {named(unsure)} is not"
    most = [f"{amount(each.high)}" + f" with {each.against}" * (len(unsure) > 1) for each in unsure if each.high > 0]
    other = "the other" if len(unsure) == 1 else "another"
    return text + (f": choosing {other} instead would lose at most {series(most)}." if most else ".")


def cost_summary(costs: CostTable) -> str:
    if not costs.shorthand:
        values = [f"{name} = {figure(each.value, 12)}" for name, each in costs.parameters.items()]
        return f"the {Voice(costs).noun}s below" + (f" ({', '.join(values)})" if 0 < len(values) <= _MOST_NAMED else "")
    texts = {costs.cell_name(a, y): costs.cells[a][y] for a, y in ((0, 1), (1, 0), (0, 0), (1, 1))}
    stated = {name: " + ".join(component.text for component in cell) for name, cell in texts.items()}
    return series(
        f"{name} per case" if name in costs.arrays else f"{name} = {text}"
        for name, text in stated.items()
        if text != "0" or name in ("fp", "fn")
    )


def _conditions(findings: Findings, best: PolicyResult) -> str:
    text = f"This holds for {cost_summary(findings.costs)}"
    if best.cases is None:
        return text + f", on the {'rates' if best.total_cost is None else 'counts'} given."
    kind = {"held-out": "held-out cases", "cross-validated": "cases, cross-validated", "in-sample": "cases, in-sample"}
    text += f", on {figure(best.cases)} {kind.get(findings.basis, 'cases')}"
    if best.metrics.tp is not None and best.metrics.fn is not None:
        share = percent((best.metrics.tp + best.metrics.fn) / best.cases)
        text += (
            f", {'reweighted to ' if findings.prevalence else ''}{share} {'' if findings.prevalence else 'of them '}"
        )
        text += "positive" if findings.positive in ("1", "0") else str(findings.positive)
    if scaled := [f"{figure(use.slots)} for {use.action}" for use in best.capacity if use.scaled]:
        whole = (
            f"for {figure(findings.volume)} cases" if findings.volume and not best.capacity[0].per else "of the file"
        )
        text += f". They get their proportion of the places {whole}: {series(scaled)}"
    return text + "."
