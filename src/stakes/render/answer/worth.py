"""What the choice saves and costs, and the work that it makes."""

from decimal import Decimal

from stakes.core.numbers import Number, amount
from stakes.core.results import NO_SCORE, Difference, Findings, PolicyResult, Saving
from stakes.core.words import series
from stakes.render.answer.words import Words, count, share
from stakes.render.layout.document import span
from stakes.render.sections.policies import demands, has_targets, limit_noun, ranked

_MOST_ACTIONS = 6


def saving_of(policy: PolicyResult, against: str | None) -> Saving | None:
    return next((saving for saving in policy.savings if saving.against == against), None)


def faults(findings: Findings, policy: PolicyResult) -> list[str]:
    """Each constraint that the policy does not keep, as what can follow "it". A narrow miss is one too."""
    found = []
    if policy.within_capacity is False:
        found.append(f"exceeds the {limit_noun(findings)}")
    if policy.obeys_knock_outs is False:
        found.append("breaks the knock-outs")
    if policy.meets_floors is False or not (policy.eligible or found):
        found.append(misses(findings, policy))
    return found


def breach(findings: Findings, policy: PolicyResult) -> str | None:
    """Why a policy cannot be chosen, whatever it costs."""
    return None if policy.eligible else faults(findings, policy)[0]


def flaw(findings: Findings, policy: PolicyResult) -> str | None:
    """What stands beside a policy's name: its `breach`, or else a miss that was excused."""
    return breach(findings, policy) or (misses(findings, policy) if policy.meets_floors is False else None)


def with_flaw(findings: Findings, policy: PolicyResult) -> str:
    return f"{policy.name} ({why})" if (why := flaw(findings, policy)) else policy.name


def misses(findings: Findings, policy: PolicyResult) -> str:
    demand = "a target" if has_targets(findings) else "the minimum"
    if policy.meets_floors:
        return f"is not sure to meet {demand}"
    # While the floors are enforced, only a miss that chance explains leaves a policy eligible.
    is_narrow = policy.eligible and findings.floors and findings.floors.enforced
    return f"narrowly misses {demand}" if is_narrow else f"misses {demand}"


def saves(words: Words) -> str | None:
    chosen, reference, scale = words.chosen, words.reference, words.scale
    saving = saving_of(chosen, words.findings.reference)
    if reference is None or saving is None or (size := scale.saving(saving)) is None:
        return _against_runner_up(words)
    other = words.called(reference) + _role(words, reference)
    limits = scale.limits(chosen, saving)
    fixed = f", after a fixed cost of {words.money(chosen.fixed_cost)}" if chosen.fixed_cost else ""
    if size < 0:
        worse = words.voice.either("costs {} more", "earns {} less").format(words.money(-size))
        likely = f" (likely {span(-limits[1], -limits[0])} {words.voice.either('more', 'less')})" if limits else ""
        return f"nothing: it {worse} {scale.words}{likely} than {other}{fixed}"
    likely = f" (likely {span(*limits)})" if limits else ""
    pay = " after pay," if chosen.staff_cost or reference.staff_cost else ""
    return f"{words.scaled(size)}{likely}{pay} against {other}{fixed}{_over_the_next_model(words)}"


def _over_the_next_model(words: Words) -> str:
    """In a comparison of counts, one of the others is usually the model that is in use."""
    rival = runner_up(words, model_only=True) if words.findings.command == "compare" else None
    lead = lead_over(words, rival) if rival else 0
    return f". That is {words.money(lead)} more than {words.called(rival)}" if rival and lead > 0 else ""


def _role(words: Words, reference: PolicyResult) -> str:
    """Why the saving is against this policy, where the table would make one wonder."""
    if why := flaw(words.findings, reference):
        return f", which {why}"
    baselines = [policy for policy in ranked(words.findings) if policy.is_baseline]
    if reference.is_baseline and words.findings.floors and not baselines[0].eligible:
        return f", which meets the {demands(words.findings)}"
    if reference.rule == NO_SCORE:
        return ", the best choice without a model" + (" for the same team" if reference.staff_cost else "")
    return ""


def runner_up(words: Words, *, model_only: bool = False) -> PolicyResult | None:
    """The next best policy that could have been chosen."""
    rivals = (
        policy
        for policy in ranked(words.findings)
        if policy.shortlisted and policy is not words.chosen and words.scale.cost(policy) is not None
    )
    return next((policy for policy in rivals if policy.model or not model_only), None)


def contested_leads(words: Words) -> list[Difference]:
    """From the narrowest, the leads over policies that could have been chosen, and any saving that is claimed."""

    def counts(lead: Difference) -> bool:
        rival = words.findings[lead.against]
        is_claimed = rival is words.reference and lead_over(words, rival) > 0
        return not lead.same_decisions and (rival.shortlisted or is_claimed)

    leads = filter(counts, words.findings.differences)
    return sorted(leads, key=lambda lead: lead_over(words, words.findings[lead.against]))


def lead_over(words: Words, rival: PolicyResult) -> Number:
    return words.scale.lead(words.chosen, rival)


def _against_runner_up(words: Words) -> str | None:
    """Where the choice is what is done anyway, or no baseline can be costed."""
    is_reference = words.chosen is words.reference
    if words.overruled or words.has_no_choice:  # The action's own sentences have said why nothing is saved.
        return None
    if (rival := runner_up(words, model_only=words.chosen.is_baseline)) is None:
        # Without a model to fit, the advice on the saved rule has said why that is set aside.
        if not (is_reference and words.findings.models):
            return None
        other = "no rule on a model" if words.chosen.is_baseline else "no other choice"
        return f"nothing: {other} here keeps the constraints"
    lead, other = lead_over(words, rival), "using " * words.chosen.is_baseline + words.called(rival)
    if not lead:
        return f"nothing: {other} {words.voice.either('costs', 'earns')} the same"
    if is_reference and words.chosen.is_baseline and not rival.is_saved and rival.rule != "given":
        worse = words.voice.either("cost {} more", "earn {} less").format(words.money(lead))
        return f"nothing: {other} would {worse} {words.scale.words}"
    return f"{words.scaled(lead)} against {other}" + ", the next best choice" * (rival is runner_up(words))


def costs(words: Words) -> str:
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
    return text


def work(words: Words) -> str | None:
    chosen, flag, rates = words.chosen, words.findings.flag, words.chosen.metrics
    unseen = words.findings.unobserved
    if chosen.is_baseline and not chosen.label:
        return None
    text = _flagged(words, flag) if flag and len(chosen.workload) == 2 and not unseen else _each_action(words)
    if text is None:
        return None
    if rates.sensitivity is not None:
        text += f". {_of_positives(words)}"
    return text + _overtime(words)


def _of_positives(words: Words) -> str:
    """An action between the mildest and the strongest may stop little of a loss, so it is not said to catch a case."""
    findings, chosen, how = words.findings, words.chosen, words.findings.instructions
    among = f"the {words.positives} whose outcomes were seen" if findings.unobserved else f"all {words.positives}"
    if len(findings.costs.actions) == 2:
        return f"That catches {share(chosen.metrics.sensitivity)} of {among}"
    counts = {cell.action: cell.count or 0 for cell in chosen.cells if cell.actual == findings.positive}
    stronger = [action for action in how.order[1:] if counts[action]] if how else []
    if 1 < len(stronger) < _MOST_ACTIONS:
        parts = series(f'{share(counts[action] / sum(counts.values()))} get "{action}"' for action in stronger)
        return f"Of {among}, {parts}"
    return f"That acts on {share(chosen.metrics.sensitivity)} of {among}"


def _overtime(words: Words) -> str:
    """With `realtime`, the line on overflow has it."""
    if not (cost := words.chosen.overtime_cost) or words.findings.realtime:
        return ""
    return f". The figures include {words.scaled(words.scale.of(cost, words.chosen))} for overtime"


def _flagged(words: Words, flag: str) -> str | None:
    scale, rates = words.scale, words.chosen.metrics
    if rates.flag_rate is None:
        return None
    among = scale.cases or words.chosen.cases
    if among is None or among == 1:
        text = words.verb(flag, f"{share(rates.flag_rate)} of the cases")
    else:
        size = f"{count(rates.flag_rate * among)} of {count(among)} cases" + f" {scale.words}" * scale.is_period
        text = f"{words.verb(flag, size)} ({share(rates.flag_rate)})"
    if rates.precision is None:
        return text
    text += f", {share(rates.precision)} of them {words.positive}"
    if rates.fn is not None and rates.tn is not None and rates.fn + rates.tn:
        other = next(action for action in words.chosen.workload if action != flag)
        # From the first share as it is printed, so that the two add up.
        printed = share(rates.flag_rate).removesuffix("%")
        rest = words.verb(other, f"the other {100 - Decimal(printed)}%")
        text += f"; {rest}, {share(rates.fn / (rates.fn + rates.tn))} of them {words.positive}"
    return text


def _each_action(words: Words) -> str | None:
    """Any cases without outcomes are among them."""
    scale, chosen, unseen = words.scale, words.chosen, words.findings.unobserved
    judged = chosen.cases
    rates = chosen.action_shares or {action: (cases or 0) / (judged or 1) for action, cases in chosen.workload.items()}
    if not (rates := {action: rate for action, rate in rates.items() if rate}) or not judged:
        return None
    among = judged if scale.cases in (None, 1) else scale.cases or judged
    among = (unseen.volume or among / (1 - unseen.share)) if unseen else among
    largest = sorted(rates, key=lambda action: -rates[action])[:_MOST_ACTIONS]
    loads = [words.verb(action, count(rates[action] * among)) for action in largest]
    loads += ["take other actions for the rest"] * (len(rates) > len(largest))
    cases = f"{count(among)} cases {scale.words}" if scale.is_period else f"{count(among)} cases"
    if unseen is None:
        return f"of {cases}, {series(loads)}"
    shares = [f"{load} ({share(rates[action])})" for load, action in zip(loads, largest, strict=False)]
    return f"of all {cases}, seen or not, {series(shares + loads[len(shares) :])}{_rates_seen(words)}"


def _rates_seen(words: Words) -> str:
    """With two outcomes, the share of positives for each action, among the cases whose outcomes were seen."""
    chosen, positive = words.chosen, words.findings.positive
    rates = [
        f'{share((cell.count or 0) / cases)} of those that get "{cell.action}"'
        for cell in chosen.cells
        if cell.actual == positive and (cases := chosen.workload[cell.action])
    ]
    return f". Among the cases with outcomes, {series(rates)} are {words.positives}" if rates else ""
