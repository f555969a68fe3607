"""This module says whether a saved rule cost what it promised when it was saved, and what to do if not."""

import math
from collections.abc import Iterator, Sequence

from stakes.core.constraints import Limit
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.labels import find_label
from stakes.core.numbers import percent
from stakes.core.results import TOLERATED_REGRET, Drift, Findings, PolicyResult
from stakes.core.results.alarms import COSTS, SHIFTS
from stakes.core.words import capital, series
from stakes.render.answer.words import Words
from stakes.render.answer.worth import disqualifying_fault, lead_over
from stakes.render.sections.policies import targets_noun
from stakes.render.wording.alarms import AlarmWords, stops_buying

# One part of the gap from the promise is named as the cause if its share of the gap lies between these.
_LEAST_CAUSE_SHARE, _GREATEST_CAUSE_SHARE = 0.7, 1.5
CHECK_THE_MODEL = "Have the model looked at, and the data that feed it."
_UNCHECKED = (
    "It was set for a minimum, a target or a limit, which is not checked here: if that still applies, state it again."
)
_MATERIAL = f"{float(TOLERATED_REGRET):.0%}"
_WAIT = "Wait for the outcomes before you change it."
# A smaller fall in the share of positives is no sign of late outcomes.
_LEAST_FALL = 0.1
_OF_THE_OTHER = "The rest of this answer, and any policy file from this run, is for the other rule."


def overall_promises(findings: Findings) -> list[Drift]:
    """Return, for each saved rule, the record that compares its cost on all the present cases with the cost that it had
    when saved, its promise. Records for single segments are left out.
    """
    return [row for row in findings.drift if row.segment is None]


def promise_verdict(row: Drift, subject: str) -> str:
    """Return a sentence such as "The saved rule kept its promise", or that it missed it, or that it is too early to
    say.

    The promise is the cost that the rule had when saved. `subject` names the rule, and there is no full stop.
    """
    if row.held is None:
        return f"It is too early to say whether {subject[0].lower()}{subject[1:]} held"
    if row.has_kept_cost and not row.has_kept_promise:
        return f"{subject} is not holding"
    return f"{subject} {'kept' if row.has_kept_promise else 'missed'} its promise"


def saved_rule_subject(findings: Findings, row: Drift) -> str:
    """Return what a sentence calls the saved rule of this row: "The saved rule", or its name if there are several."""
    return "The saved rule" if len(overall_promises(findings)) == 1 else f'The rule "{row.policy}"'


def promise_sentences(words: Words) -> Iterator[str]:
    """Yield sentences for each saved rule: whether it still costs what it did when saved, both costs, and the cause of
    any miss.
    """
    voice = words.voice
    for row in overall_promises(words.findings):
        verdict = promise_verdict(row, saved_rule_subject(words.findings, row))
        if row.held is None:
            yield f"{verdict}."
            continue
        each = f"{voice.either('costs', 'earns')} {voice.with_unit(voice.value(row.cost_per_case))} a case"
        apart = {"pay": words.findings.staffing, "the fixed cost": words.findings[row.policy].fixed_cost}
        if left_out := [name for name, is_paid in apart.items() if is_paid]:
            each += f" before {series(left_out)}"
        chance = ", which is within chance" if row.has_kept_cost and row.gap > 0 else ""
        joint = ":" if row.has_kept_promise == row.has_kept_cost else ", although"
        yield f"{verdict}{joint} it {each}, against {voice.value(row.promised)} promised{chance}."
        yield from _cause_and_alarms(words, row)


def _cause_and_alarms(words: Words, row: Drift) -> Iterator[str]:
    """Yield a sentence on why a saved rule missed its promise, if that is known, and one for each other alarm.

    A shift in the scores is left to its caveat, and so are the shifts that follow from it.
    """
    assert row.saved
    alarm_words, causes = AlarmWords(row.saved), [] if row.held else list(_cause(words, row))
    if row.has_other_limits:
        causes = ["It is held here to limits that it was not made for, which its promise did not allow for."]
    yield from causes or filter(None, map(alarm_words.cause, row.alarms))
    told = {*COSTS, *(SHIFTS if any(alarm.kind == "scores" for alarm in row.alarms) else ())}
    others = (alarm for alarm in row.alarms if alarm.kind not in told)
    for position, alarm in enumerate(others):
        opening = "But on these cases" if row.has_kept_promise else "On these cases"
        yield alarm_words.sentence(alarm, "Also," if position else opening)


def _cause(words: Words, row: Drift) -> Iterator[str]:
    """Yield a sentence on why a saved rule costs more than it did when saved, if one cause explains about the whole
    rise.

    The causes are a change in prevalence, in calibration, and in ranking. The last is what the others leave, so it is
    blamed on the model only if its AUC fell too.
    """
    findings, of_ranking = words.findings, None
    has_count = any(isinstance(x.constraint, Limit) and not x.constraint.is_share for x in findings.constraints)
    suspects = ["the number of cases"] * has_count
    suspects += [f"the values of {series(findings.costs.columns, 'or')}"] if findings.costs.columns else []
    if any(caveat.code == "ranking-fell" for caveat in findings.caveats):
        of_ranking = "That is mostly because the model tells the cases apart less well."
    elif suspects and row.advice != "check-model":
        of_ranking = f"The scores do not explain it, so look for a change in {', or in '.join(suspects)}."
    causes = [
        ("That is mostly because the share of cases with each outcome has changed.", row.prevalence),
        ("That is mostly because the scores no longer mean what they did.", row.calibration),
        (of_ranking, row.ranking),
    ]
    cause, part = max(causes, key=lambda item: item[1] or 0)
    if cause and part is not None and _LEAST_CAUSE_SHARE <= part / row.gap <= _GREATEST_CAUSE_SHARE:
        yield cause


def saved_rule_advice(words: Words) -> str | None:
    """Return sentences that advise whether to keep, update or replace the saved rule.

    It is None if there is no saved rule.
    """
    rows = overall_promises(words.findings)
    if not rows:
        return None
    if any(row.held is None for row in rows):
        is_kept = any(row.policy == words.chosen.name for row in rows)
        return _WAIT if is_kept else f"{_WAIT} What follows holds only if they have all come."
    kept = next((row for row in rows if row.policy == words.chosen.name), None)
    advice = _replacement_advice(words, rows) if kept is None else _advice_on_keeping(words, rows, kept)
    if len(rows) == 1 and rows[0].advice == "check-model":
        return f"{CHECK_THE_MODEL} {advice}"
    advice = " ".join(filter(None, [advice, _dearer_decisions(words) if kept else None]))
    if len(rows) == 1 and (fewer := fewer_positives(words, rows[0])):
        return f"{fewer} If they have all come, {advice[0].lower()}{advice[1:]}"
    return advice


def fewer_positives(words: Words, row: Drift) -> str | None:
    """Return sentences that advise waiting, if positives are clearly fewer than when the saved rule was made.

    Without dates, that cannot be told from outcomes that have yet to come.
    """
    findings, saved = words.findings, row.saved
    if findings.positive is None or findings.prevalence is not None or saved is None or row.are_outcomes_trusted:
        return None
    cases = float(row.cases)
    now = sum(float(x.count or 0) for x in findings[row.policy].cells if x.actual == findings.positive) / cases
    then = saved.promise.outcome_shares[find_label(findings.positive, saved.costs.outcomes) or 0]
    if then - now < max(_LEAST_FALL * then, NORMAL_QUANTILE * math.sqrt(then * (1 - then) / cases)):
        return None
    return (
        f"Only {percent(now)} of the cases are positive, against {percent(then)} when it was made. If some outcomes "
        "have yet to come, wait for them; stakes monitor can tell."
    )


def _follows_good_news(words: Words, row: Drift) -> bool:
    """Return whether advice to change this saved rule comes straight after the sentence that it kept its promise."""
    return bool(row.has_kept_promise) and not fewer_positives(words, row)


def _is_overruling(policy: PolicyResult, saved: PolicyResult) -> bool:
    """Return whether a policy is a column of decisions that differs from a saved rule only where people overruled it.

    One that pays for other scores would differ by their price too.
    """
    own, theirs = ({x.score for x in each.charges if x.score} for each in (policy, saved))
    return policy.rule == "given" and own == theirs


def _dearer_decisions(words: Words) -> str | None:
    """Return a sentence if a column of decisions surely costs more than the saved rule that is to be kept."""
    findings = words.findings
    sure = (findings[x.against] for x in findings.differences if x.established and x.total > 0)
    if (given := next((policy for policy in sure if _is_overruling(policy, words.chosen)), None)) is None:
        return None
    return (
        f"If the column {given.model} has what was really done, look at where people overrule it: that "
        f"{words.voice.either('cost', 'lost')} {words.scaled(lead_over(words, given))}."
    )


def outcomes_assumption(words: Words) -> str | None:
    """Return the sentence that a saved rule's verdict takes all the outcomes to have come, or None without one."""
    if not any(row.held is not None for row in overall_promises(words.findings)):
        return None
    return (
        "The verdict is of them all together, and assumes that all their outcomes have come; stakes monitor goes by "
        "period."
    )


def _advice_on_keeping(words: Words, rows: Sequence[Drift], kept: Drift) -> str:
    """Return the advice on a saved rule that no other choice here beats. `rows` are those of all the saved rules."""
    it = "it" if len(rows) == 1 else f'"{kept.policy}"'
    if (floors := words.findings.floors) and not floors.enforced:
        wanted = targets_noun(words.findings)
        miss = f"{capital(it)} {'misses' if kept.has_kept_cost else 'also misses'} the {wanted}."
        if kept.advice == "check-model" and len(rows) == 1:
            return f"{capital(it)} misses the {wanted} too."
        how = "" if words.findings.models else " by evaluating these cases with the score's column too"
        return f"{miss} Set a new rule{how}, or ask for less if none can do it."
    afresh = _refitting_remark(words, kept)
    if kept.advice == "check-model" and len(rows) == 1:
        return " ".join(filter(None, ["Until then, no other choice here is surely better.", afresh]))
    if afresh:
        opening = f"Even so, tune {it} again." if _follows_good_news(words, kept) else f"Tune {it} again."
        meanwhile = " Until then keep the old one, as no other choice here is better."
        # Not to buy a score that has gone bad is a better choice, which needs no waiting.
        return f"{opening} {afresh}{'' if kept.retuning_stops_buying else meanwhile}"
    if kept.has_kept_promise and kept.has_unknown_constraints and not words.findings.constraints:
        return f"Keep {it}. {_UNCHECKED}"
    # Going past a limit that allows paid overtime is part of the rule, and so is no miss.
    missed = [x.name for x in words.findings.constraints if not x.kept and x.constraint.price_cap is None]
    if kept.has_kept_promise and missed:
        return f"Keep {it}, but watch the {series(missed)}, which it narrowly missed on these cases."
    if kept.has_kept_promise:
        return f"Keep {it}."
    if kept.has_kept_cost:
        return f"Keep {it} for now, as no other choice here is better."
    worse = words.voice.either("higher cost", "lower profit")
    if kept.retuning_saves is None or kept.has_unknown_constraints:
        return f"Keep {it}, and expect the {worse}."
    return (
        f"Keep {it}, as tuning it again is not shown to {words.voice.save} {_MATERIAL} of its {words.voice.noun}, and "
        f"expect the {worse}."
    )


def is_outdone(words: Words) -> bool:
    """Return whether the choice is a saved rule that should not simply be kept.

    That is so if it missed its promise or its targets, or if a fresh rule would beat it, if only by ignoring the
    constraints that it was set for.
    """
    rows = (row for row in overall_promises(words.findings) if row.policy == words.chosen.name)
    misses_targets = words.findings.floors is not None and not words.findings.floors.enforced
    return any(
        misses_targets
        or row.has_kept_promise is False
        or row.advice == "check-model"
        or _refitting_remark(words, row)
        or (row.has_unknown_constraints and not words.findings.constraints)
        for row in rows
    )


def _replacement_advice(words: Words, rows: Sequence[Drift]) -> str:
    """Return advice such as "Replace it: that would save 40 EUR a day", when another policy is recommended over the
    saved rules of these `rows`.

    If the other's lead could be luck, and no new rule would surely do better, the advice is that either will do.
    """
    row, old = rows[0], words.findings[rows[0].policy]
    afresh = _refitting_remark(words, row)
    if len(rows) > 1:
        return f"Replace them. {afresh}" if afresh else "Replace them."
    lead = next((lead for lead in words.findings.differences if lead.against == old.name), None)
    if row.advice != "tune-again" and old.eligible and lead and not lead.established:
        if lead.same_decisions or not lead.total:
            return f"The best other rule does no better, so either will do. {_OF_THE_OTHER}"
        return f"Another rule did better on these cases, but that could be luck, so either will do. {_OF_THE_OTHER}"
    if _is_overruling(words.chosen, old) and old.eligible and not afresh and row.advice != "check-model":
        gain = f"{words.voice.either('saved', 'gained')} {words.scaled(lead_over(words, old))}"
        first = "Tune it again, and until then" if row.advice == "tune-again" else "Keep it, and"
        return f"{first} let people go on overruling it: their decisions {gain}."
    if row.advice == "keep" and old.eligible and lead and words.chosen.model and _is_slight(words, old):
        gain = f"{words.voice.save} {words.scaled(lead_over(words, old))}"
        return (
            f"Another rule would {gain}. That is under {_MATERIAL} of its {words.voice.noun}, so either will do. "
            f"{_OF_THE_OTHER}"
        )
    verdict = "Even so, replace it" if _follows_good_news(words, row) else "Replace it"
    if row.advice == "check-model":
        verdict = "Meanwhile, replace it"
    reason = _reason_to_replace(words, old, could_be_luck=lead is not None and not lead.established)
    sentences = [f"{verdict}: {reason}." if reason else f"{verdict}."]
    if afresh:
        sentences += [afresh, "Until then, the best choice here is the one below."]
    elif words.chosen.is_baseline and not words.findings.models:
        sentences.append(
            f"No new rule was set on {old.model}, and one may do far better; to get one, evaluate these cases with "
            "the score's column too. Until then, the best choice here is the one below."
        )
    else:
        sentences.append(f"The rule to use is {'then ' if fewer_positives(words, row) else ''}the one below.")
    if row.has_unknown_constraints and not words.findings.constraints:
        sentences.append(_UNCHECKED)
    return " ".join(sentences)


def _is_slight(words: Words, old: PolicyResult) -> bool:
    """Return whether the chosen policy's lead over the `old` rule is too small a share of its cost to act on."""
    return bool(lead_over(words, old) < TOLERATED_REGRET * abs(float(words.scale.cost(old) or 0)))


def _reason_to_replace(words: Words, old: PolicyResult, *, could_be_luck: bool) -> str | None:
    """Return why the `old` rule should go: a constraint that it breaks, or else what the change saves, if anything."""
    gain = lead_over(words, old)
    if fault := disqualifying_fault(words.findings, old):
        # A fault of capacity or of the knock-outs is named before a missed target.
        has_other_fault = old.within_capacity is False or old.obeys_knock_outs is False
        only_misses = old.meets_floors is False and not has_other_fault
        reason = f"it misses the {targets_noun(words.findings)}" if only_misses else f"it {fault}"
        if gain < 0:
            return f"{reason}, though the change would {words.voice.either('cost', 'give up')} {words.scaled(-gain)}"
        return reason
    if gain <= 0:
        return None
    subject = words.called(words.chosen) if words.chosen.is_baseline else "that"
    reason = f"{subject} would {words.voice.save} {words.scaled(gain)}"
    return f"{reason}, though that could be luck" if could_be_luck else reason


def _refitting_remark(words: Words, row: Drift) -> str | None:
    """Return a sentence on what a rule fitted afresh to these cases would cost, if clearly less than the chosen policy.

    `row` is the check of a saved rule. It is None otherwise, and if the run has fitted rules of its own to show.
    """
    if row.retuning_saves is None or row.has_unknown_constraints or words.findings.models:
        return None
    chosen, voice = words.chosen, words.voice
    chosen_cost = float(((chosen.total_cost or 0) - chosen.staff_cost - chosen.fixed_cost) / (chosen.cases or 1))
    refitted_cost = row.cost_per_case - row.retuning_saves
    is_worth_it = chosen.name == row.policy or chosen_cost - refitted_cost > TOLERATED_REGRET * abs(row.cost_per_case)
    if not (row.is_retuning_established and is_worth_it):
        return None
    each = voice.with_unit(voice.value(refitted_cost))
    has_two = row.saved and row.saved.decider.second
    step = "evaluate them with both scores, combined" if has_two else "evaluate them with the score's column too"
    return (
        f"A rule set afresh on these cases would {voice.either('cost', 'earn')} about {each} a case; to get one, "
        f"{step}.{stops_buying(row.retuning_stops_buying)}"
    )
