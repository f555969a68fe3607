"""This module words the answer's lines on what the choice saves, what it costs, and the work that it makes."""

from decimal import Decimal

from stakes.core.numbers import Number, amount
from stakes.core.results import NO_SCORE, Difference, Findings, PolicyResult, Saving
from stakes.core.words import series
from stakes.render.answer.second_score import prices_clause
from stakes.render.answer.words import Words, count, share
from stakes.render.layout.document import span
from stakes.render.sections.policies import has_targets, limit_noun, ranked, targets_noun

_MOST_ACTIONS = 6


def saving_of(policy: PolicyResult, against: str | None) -> Saving | None:
    """Return the policy's saving against the policy named `against`, or None if it has none."""
    return next((saving for saving in policy.savings if saving.against == against), None)


def faults(findings: Findings, policy: PolicyResult, *, as_label: bool = False) -> list[str]:
    """Return a phrase for each constraint that the policy does not keep, such as "exceeds the capacity".

    A narrow miss counts too. With `as_label`, a phrase need not follow a subject, and so does not start with "is".
    """
    found = []
    if policy.within_capacity is False:
        found.append(f"exceeds the {limit_noun(findings)}")
    if policy.obeys_knock_outs is False:
        found.append("breaks the knock-outs")
    if policy.meets_floors is False or not (policy.eligible or found):
        found.append(_miss_phrase(findings, policy, as_label=as_label))
    return found


def disqualifying_fault(findings: Findings, policy: PolicyResult) -> str | None:
    """Return the phrase for the constraint that rules a policy out whatever it costs, or None if it is eligible."""
    return None if policy.eligible else faults(findings, policy)[0]


def main_fault(findings: Findings, policy: PolicyResult, *, as_label: bool = False) -> str | None:
    """Return the phrase to show beside a policy's name: what rules it out, or a target that it misses. Else None.

    With `as_label`, the phrase need not follow a subject, and so does not start with "is".
    """
    if not policy.eligible:
        return faults(findings, policy, as_label=as_label)[0]
    return _miss_phrase(findings, policy, as_label=as_label) if policy.meets_floors is False else None


def name_with_main_fault(findings: Findings, policy: PolicyResult) -> str:
    """Return a policy's name, with the main constraint that it breaks, if any, in brackets: "forest (exceeds the
    capacity)".
    """
    return f"{policy.name} ({why})" if (why := main_fault(findings, policy)) else policy.name


def _miss_phrase(findings: Findings, policy: PolicyResult, *, as_label: bool) -> str:
    """Return a phrase for how the policy falls short of the floors or targets, such as "misses a target"."""
    demand = "a target" if has_targets(findings) else "the minimum"
    if policy.meets_floors:
        return f"not sure to meet {demand}" if as_label else f"is not sure to meet {demand}"
    # While the floors are enforced, only a miss that chance explains leaves a policy eligible.
    if policy.eligible and findings.floors and findings.floors.enforced:
        return "misses, perhaps by chance" if as_label else f"misses {demand}, perhaps by chance"
    return f"misses {demand}"


def saves_line(words: Words) -> str | None:
    """Return the "Saves" line: the saving and its likely range against the reference, or else against the runner-up."""
    chosen, reference, scale = words.chosen, words.reference, words.scale
    saving = saving_of(chosen, words.findings.reference)
    if reference is None or saving is None or (size := scale.saving(saving)) is None:
        return _against_runner_up(words)
    other = words.called(reference) + _why_this_reference(words, reference)
    limits = scale.saving_interval(chosen, saving)
    fixed = f", after a fixed cost of {words.money(chosen.fixed_cost)}" if chosen.fixed_cost else ""
    if size < 0:
        worse = words.voice.either("costs {} more", "earns {} less").format(words.money(-size))
        likely = f" (likely {span(-limits[1], -limits[0])} {words.voice.either('more', 'less')})" if limits else ""
        return f"nothing: it {worse} {scale.words}{likely} than {other}{fixed}"
    likely = f" (likely {span(*limits)})" if limits else ""
    pay = " after pay," if chosen.staff_cost or reference.staff_cost else ""
    return f"{words.scaled(size)}{likely}{pay} against {other}{fixed}{_over_the_next_model(words)}"


def _over_the_next_model(words: Words) -> str:
    """Return text such as ". That is 40 EUR more than forest", to add to the saving when `compare` has a next best
    model.

    It is "" in `evaluate`, or if the chosen policy has no lead. In `compare`, one of the other models is usually the
    one in use.
    """
    rival = runner_up(words, model_only=True) if words.findings.command == "compare" else None
    lead = lead_over(words, rival) if rival else 0
    return f". That is {words.money(lead)} more than {words.called(rival)}" if rival and lead > 0 else ""


def _why_this_reference(words: Words, reference: PolicyResult) -> str:
    """Return a clause on why the saving is against this policy, such as ", which meets the target", or else ""."""
    if why := main_fault(words.findings, reference):
        return f", which {why}"
    baselines = [policy for policy in ranked(words.findings) if policy.is_baseline]
    if reference.is_baseline and words.findings.floors and not baselines[0].eligible:
        return f", which meets the {targets_noun(words.findings)}"
    if reference.rule == NO_SCORE:
        return ", the best choice without a model" + (" for the same team" if reference.staff_cost else "")
    return ""


def runner_up(words: Words, *, model_only: bool = False) -> PolicyResult | None:
    """Return the cheapest policy, other than the chosen one, of those that could be recommended, or None.

    With `model_only`, baselines do not count.
    """
    rivals = (
        policy
        for policy in ranked(words.findings)
        if policy.shortlisted and policy is not words.chosen and words.scale.cost(policy) is not None
    )
    return next((policy for policy in rivals if policy.model or not model_only), None)


def contested_leads(words: Words) -> list[Difference]:
    """Return the chosen policy's cost differences from the rivals that matter for the "Sure?" line, smallest lead
    first.

    Those rivals are the other shortlisted policies, and the reference policy if a saving is claimed against it. Any
    that decides every case the same way is left out.
    """

    def is_contested(lead: Difference) -> bool:
        """Return whether the rival in this comparison matters: it decides some case differently from the chosen policy,
        and is either shortlisted or the reference against which a saving is claimed.
        """
        rival = words.findings[lead.against]
        is_claimed = rival is words.reference and lead_over(words, rival) > 0
        return not lead.same_decisions and (rival.shortlisted or is_claimed)

    leads = filter(is_contested, words.findings.differences)
    return sorted(leads, key=lambda lead: lead_over(words, words.findings[lead.against]))


def lead_over(words: Words, rival: PolicyResult) -> Number:
    """Return how much less the chosen policy costs than the rival, on the answer's scale."""
    return words.scale.lead(words.chosen, rival)


def _against_runner_up(words: Words) -> str | None:
    """Return the "Saves" line against the next best policy, or None if the answer says enough without it.

    It is for when the choice is itself the reference, or no baseline can be costed.
    """
    is_reference = words.chosen is words.reference
    if words.overruled or words.has_no_choice:  # The action's own sentences have said why nothing is saved.
        return None
    if (rival := runner_up(words, model_only=words.chosen.is_baseline)) is None:
        # With no model to fit, the advice on the saved rule has already said why that rule is set aside.
        if not (is_reference and words.findings.models):
            return None
        other = "no rule on a model" if words.chosen.is_baseline else "no other choice"
        return f"nothing: {other} here keeps the constraints"
    lead = lead_over(words, rival)
    other = f"using {words.called(rival)}" if words.chosen.is_baseline else words.called(rival)
    if not lead:
        return f"nothing: {other} {words.voice.either('costs', 'earns')} the same"
    if is_reference and words.chosen.is_baseline and not rival.is_saved and rival.rule != "given":
        worse = words.voice.either("cost {} more", "earn {} less").format(words.money(lead))
        return f"nothing: {other} would {worse} {words.scale.words}"
    if rival is runner_up(words):
        return f"{words.scaled(lead)} against {other}, the next best choice"
    return f"{words.scaled(lead)} against {other}"


def costs_line(words: Words) -> str:
    """Return the "Costs" line: the choice's cost for a case, what that was under the reference, and its total."""
    chosen, voice = words.chosen, words.voice
    if (per_case := words.scale.per_case(chosen)) is None:
        return words.scaled(voice.signed(chosen.total_cost or 0))
    each = voice.signed(per_case)
    text = f"{voice.with_unit(amount(each))} a case"
    saving = saving_of(chosen, words.findings.reference)
    if saving and words.reference and (size := words.scale.saving(saving)):
        before = voice.signed(per_case + size / (words.scale.cases or chosen.cases or 1))
        text += f", {'down' if each < before else 'up'} from {amount(before)}"
    if words.scale.cases != 1 and (total := words.scale.cost(chosen)) is not None:
        text += f"; {words.scaled(voice.signed(total))}"
    return text + prices_clause(words, chosen)


def work_line(words: Words) -> str | None:
    """Return the "Work" line: how many cases get each action, and how many positives are caught, or None."""
    chosen, flag, rates = words.chosen, words.findings.flag, words.chosen.metrics
    unseen = words.findings.unobserved
    if chosen.is_baseline and not chosen.label:
        return None
    text = (
        _work_with_two_actions(words, flag)
        if flag and len(chosen.workload) == 2 and not unseen
        else _work_by_action(words)
    )
    if text is None:
        return None
    if rates.sensitivity is not None:
        text += f". {_positives_reached(words)}"
    return text + _overtime(words)


def _positives_reached(words: Words) -> str:
    """Return a sentence on the share of the positive cases that the policy catches or acts on.

    An action between the mildest and the strongest may stop little of a loss, so it is not said to catch a case.
    """
    findings, chosen, how = words.findings, words.chosen, words.findings.instructions
    among = f"the {words.positives} whose outcomes were seen" if findings.unobserved else f"all {words.positives}"
    if len(findings.costs.actions) == 2:
        return f"That catches {share(chosen.metrics.sensitivity)} of {among}"
    is_contested = {cell.action: cell.count or 0 for cell in chosen.cells if cell.actual == findings.positive}
    stronger = [action for action in how.order[1:] if is_contested[action]] if how else []
    if 1 < len(stronger) < _MOST_ACTIONS:
        parts = series(
            f'{share(is_contested[action] / sum(is_contested.values()))} get "{action}"' for action in stronger
        )
        return f"Of {among}, {parts}"
    return f"That acts on {share(chosen.metrics.sensitivity)} of {among}"


def _overtime(words: Words) -> str:
    """Return text such as ". The figures include 40 EUR a day for overtime", to add to the "Work" line.

    It is "" without overtime, and when cases are decided on arrival, as the "Overflow" line then has it.
    """
    if not (cost := words.chosen.overtime_cost) or words.findings.realtime:
        return ""
    return f". The figures include {words.scaled(words.scale.of(cost, words.chosen))} for overtime"


def _cases_on_scale(words: Words, cases: Number) -> str:
    """Return "400 cases", or "400 cases a day" where money is stated for a period."""
    return f"{count(cases)} cases {words.scale.words}" if words.scale.is_period else f"{count(cases)} cases"


def _work_with_two_actions(words: Words, flag: str) -> str | None:
    """Return how many cases get the action `flag`, and the share of positives among them and the rest, in words."""
    scale, rates = words.scale, words.chosen.metrics
    if rates.flag_rate is None:
        return None
    among = scale.cases or words.chosen.cases
    if among is None or among == 1:
        text = words.verb(flag, f"{share(rates.flag_rate)} of the cases")
    else:
        size = f"{count(rates.flag_rate * among)} of {_cases_on_scale(words, among)}"
        text = f"{words.verb(flag, size)} ({share(rates.flag_rate)})"
    if rates.precision is None:
        return text
    text += f", {share(rates.precision)} of them {words.positive}"
    if rates.fn is not None and rates.tn is not None and rates.fn + rates.tn:
        other = next(action for action in words.chosen.workload if action != flag)
        # The rest is worked out from the flagged share as printed, so that the two add up to 100%.
        printed = share(rates.flag_rate).removesuffix("%")
        rest = words.verb(other, f"the other {100 - Decimal(printed)}%")
        text += f"; {rest}, {share(rates.fn / (rates.fn + rates.tn))} of them {words.positive}"
    return text


def _work_by_action(words: Words) -> str | None:
    """Return how many cases get each action under the chosen policy, such as "of 400 cases a day, pay 380 and review
    20".

    Cases whose outcomes are hidden are counted too. It is None if the counts are unknown.
    """
    scale, chosen, unseen = words.scale, words.chosen, words.findings.unobserved
    judged = chosen.cases
    rates = chosen.action_shares or {action: (cases or 0) / (judged or 1) for action, cases in chosen.workload.items()}
    if not (rates := {action: rate for action, rate in rates.items() if rate}) or not judged:
        return None
    among = judged if scale.cases in (None, 1) else scale.cases or judged
    among = (unseen.volume or among / (1 - unseen.share)) if unseen else among
    largest = sorted(rates, key=lambda action: -rates[action])[:_MOST_ACTIONS]
    loads = [words.verb(action, count(rates[action] * among)) for action in largest]
    if unseen:
        loads = [f"{load} ({share(rates[action])})" for load, action in zip(loads, largest, strict=True)]
    if len(rates) > len(largest):
        loads.append("take other actions for the rest")
    if unseen:
        return f"of all {_cases_on_scale(words, among)}, seen or not, {series(loads)}{_rates_seen(words)}"
    return f"of {_cases_on_scale(words, among)}, {series(loads)}"


def _rates_seen(words: Words) -> str:
    """Return a sentence to add on the share of positives under each action, among cases with outcomes, or ""."""
    chosen, positive = words.chosen, words.findings.positive
    rates = [
        f'{share((cell.count or 0) / cases)} of those that get "{cell.action}"'
        for cell in chosen.cells
        if cell.actual == positive and (cases := chosen.workload[cell.action])
    ]
    return f". Among the cases with outcomes, {series(rates)} are {words.positives}" if rates else ""
