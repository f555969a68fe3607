"""This module says how sure it is that the choice beats the others: the "Sure?" line, and the table of leads."""

from stakes.core.numbers import Number, figure
from stakes.core.results import Difference, Findings, PolicyResult
from stakes.core.words import series
from stakes.render.answer.caveats import voids_the_figures
from stakes.render.answer.choices import MOST_NAMED, aligned, shown_policies
from stakes.render.answer.standing import saw_same_cases
from stakes.render.answer.words import Words
from stakes.render.answer.worth import contested_leads, lead_over, runner_up, saving_of
from stakes.render.layout.document import Section, TextTable, span
from stakes.render.sections.policies import cases_within_reach, limit_noun

_CONFIDENCE = "with 95% confidence"


def sure_line(words: Words) -> str | None:
    """Return the text of the answer's "Sure?" line: whether the chosen policy's saving, and its lead over rivals, could
    be luck.

    It is None if there is nothing to compare.
    """
    if voids_the_figures(words.findings):
        return "No, not until the warning above is cleared up."
    if words.has_no_choice:
        return None
    if words.findings.command == "compare":
        return _verdict_from_counts(words)
    if words.overruled and words.chosen.within_capacity is False:
        return f"No. The figures need more room than the {limit_noun(words.findings)} gives."
    if words.chosen.is_by_eye:
        return "No. The cutoff was picked by eye on the very cases that judge it, which flatters it."
    if words.chosen.basis == "in-sample" and words.chosen.tuning:
        return "No. The rule was set on the very cases that judge it, which flatters it."
    verdict = _verdict_on_saving(words) if words.overruled else _verdict_from_cases(words)
    return (
        f"{verdict} That is if no late arrival is turned away."
        if verdict and _assumes_room_for_late_arrivals(words)
        else verdict
    )


def _assumes_room_for_late_arrivals(words: Words) -> bool:
    """Return whether the answer's claim of a significant lead relies on serving cases that arrive after the capacity is
    full.
    """
    realtime = words.findings.realtime
    if realtime is None or realtime.turned_away_cost is None or not any(x.groups_over for x in realtime.overflows):
        return False
    leads = contested_leads(words)
    of_saving = [lead for lead in leads if lead.against == words.findings.reference]
    return any(lead.established for lead in (of_saving if of_saving or words.overruled else leads))


def _verdict_on_saving(words: Words) -> str | None:
    """Return whether the saving against the reference is sure, in words, for a rule that the user chose.

    Such a rule is not claimed to be the best. None if there is no difference to judge.
    """
    lead = next((lead for lead in words.findings.differences if lead.against == words.findings.reference), None)
    if lead is None or not (size := lead_over(words, words.findings[lead.against])):
        return None
    if size < 0:
        worse = f"it does worse than {words.called(lead.against)}"
        is_surely_worse = words.scale.lead_interval(words.findings, lead)[1] < 0
        return f"Yes, {_CONFIDENCE}, that {worse}." if is_surely_worse else f"No. That {worse} could be luck."
    if lead.established:
        return f"Yes, {_CONFIDENCE}, that it {words.voice.either('saves', 'gains')}."
    return f"No. The {words.voice.saving} could be luck."


def _verdict_from_cases(words: Words) -> str | None:
    """Return whether the recommended policy surely saves and beats its rivals, in words, judged case by case."""
    findings, reference = words.findings, words.findings.reference
    leads, shown = contested_leads(words), {policy.name for policy in shown_policies(words)}
    saving = next((lead for lead in leads if lead.against == reference), None)
    doubts = [lead for lead in leads if not lead.established]
    beaten = [lead.against for lead in leads if lead.established and lead is not saving and lead.against in shown]
    # Beating the other baselines goes without saying, so they are named only if there is nothing else to claim.
    named = [name for name in beaten if findings[name].model] or ([] if saving else beaten)

    claims = [f"that it {words.voice.either('saves', 'gains')}"] if saving and saving.established else []
    claims += [f"that it beats {_first_few_names(words, named)}"] if named else []
    if not doubts and not any(findings[name].model for name in named) and words.chosen is words.reference:
        return _verdict_on_same_decisions(words) or (f"Yes, {_CONFIDENCE}, {claims[0]}." if claims else None)
    if not doubts:
        return f"Yes, {_CONFIDENCE}, {' and '.join(claims)}." if claims else _verdict_on_same_decisions(words)
    if saving in doubts:
        return f"No. The {words.voice.saving} could be luck.{_more_cases(words, saving)}"
    closest = doubts[0]
    doubt = f"too close to call against {_first_few_names(words, [lead.against for lead in doubts])}"
    opening = f"Yes, {_CONFIDENCE}, {' and '.join(claims)}. But it is {doubt}" if claims else f"No, it is {doubt}"
    if words.chosen is words.reference:
        gain = words.as_interval_end(max(-words.scale.lead_interval(findings, lead)[0] for lead in doubts))
        return f"{opening}: switching is unlikely to {words.voice.save} more than {gain}."
    loss = words.as_interval_end(words.scale.lead_interval(findings, closest)[1])
    other = words.called(closest.against) if len(doubts) > 1 else "that"
    return f"{opening}: choosing {other} instead is unlikely to lose more than {loss}."


def _more_cases(words: Words, lead: Difference) -> str:
    """Return a sentence such as " Judging about 4,000 cases would settle it.", for a lead that is not yet significant.

    It is "" if that number is unknown, or over 20 times the cases in hand.
    """
    needed = cases_within_reach(words.findings, lead)
    return f" Judging about {figure(needed)} cases would settle it." if needed else ""


def _verdict_on_same_decisions(words: Words) -> str | None:
    """Return a "Yes" for the "Sure?" line, naming the models whose best rule decides every case as the chosen policy
    does.

    It is None if there is no such model.
    """
    findings = words.findings
    alike = [x.against for x in findings.differences if x.same_decisions and findings[x.against].shortlisted]
    models = [name for name in alike if findings[name].tuning]
    if not models:
        return None
    names = _first_few_names(words, models)
    return f"Yes, as far as these cases show: the best rule on {names} decides them all the same way."


def _first_few_names(words: Words, names: list[str]) -> str:
    """Return the names of policies as a list in words. Past three, it has two of them and "N others"."""
    if len(names) <= MOST_NAMED:
        return series(map(words.called, names))
    named, others = names[: MOST_NAMED - 1], names[MOST_NAMED - 1 :]
    return series([*map(words.called, named), f"{len(others)} others"])


def _verdict_from_counts(words: Words) -> str | None:
    """Return whether the saving and the lead are sure, in words, when only confusion counts were given.

    A table of counts shows what each baseline would have done with its cases, but not what another model did.
    """
    chosen, sentences = words.chosen, []
    saving = saving_of(chosen, words.findings.reference)
    if saving and (limits := words.scale.saving_interval(chosen, saving)):
        if limits[0] > 0:
            sentences.append(f"Yes, {_CONFIDENCE}, that it {words.voice.either('saves', 'gains')}.")
        else:
            sentences.append(f"No. The {words.voice.saving} could be luck.")
    elif not chosen.is_baseline:
        if chosen.total_cost is None:
            return "That cannot be judged without the number of cases behind the rates."
        return "That cannot be judged without all four counts."
    if rival := runner_up(words, model_only=True):
        sentences.append(_verdict_against_model(words, rival))
    return " ".join(sentences) or None


def _verdict_against_model(words: Words, rival: PolicyResult) -> str:
    """Return a sentence on whether the choice surely beats a rival model, judged from confusion counts alone."""
    chosen, name = words.chosen, words.called(rival)
    if chosen.is_baseline:
        saving = saving_of(rival, chosen.name)
        if saving is None or (limits := words.scale.saving_interval(rival, saving)) is None:
            return f"Whether it really beats {name} cannot be judged from what was given."
        if limits[1] < 0:
            return f"Yes, {_CONFIDENCE}, that it beats {name}."
        gain = f"{words.voice.save} more than {words.as_interval_end(limits[1])}"
        return f"It is not sure that it beats {name}, but that is unlikely to {gain}."
    if _is_far_ahead(words, rival):
        return f"Its lead over {name} is also too large to be luck."
    return (
        f"Whether it really beats {name} cannot be judged from separate counts: that takes the cases themselves, "
        "with both models' decisions."
    )


def _is_far_ahead(words: Words, rival: PolicyResult) -> bool:
    """Return whether the choice's lead over the rival is larger than their two margins of error together.

    However the cases pair up, the error of a difference is at most the sum of the two errors.
    """
    chosen = words.chosen
    if chosen.high is None or rival.low is None or not saw_same_cases(words.findings):
        return False
    margins = (chosen.high - (chosen.total_cost or 0)) + ((rival.total_cost or 0) - rival.low)
    return lead_over(words, rival) > words.scale.of(margins, chosen)


def leads_section(findings: Findings) -> Section | None:
    """Return the table of the choice's lead over each other shown policy, with its likely range, or None.

    The findings must be `in_plain_words`.
    """
    if not findings.differences:
        return None
    words, by_rival = Words(findings), {lead.against: lead for lead in findings.differences}
    rivals = [policy for policy in shown_policies(words) if policy.name in by_rival]
    rows = []
    for rival, size in zip(rivals, aligned([lead_over(words, rival) for rival in rivals]), strict=True):
        lead = by_rival[rival.name]
        low, high = words.scale.lead_interval(findings, lead)
        rows.append([rival.name, size, span(low, high), _sure_cell(words, lead, high)])
    allowance = (
        "But its cutoff was picked by eye on these cases, which flatters it by more than the ranges allow for."
        if words.chosen.is_by_eye
        else "A range like these holds the true figure 95 times in 100, even though the best was picked. The lead is "
        "sure if its whole range is above zero."
    )
    note = f"How much better {words.called(words.chosen)} did on the same cases. {allowance}"
    ahead = f"Ahead by, {words.scale.words}"
    return Section("How sure it is", [TextTable(["Against", ahead, "Likely range", "Sure"], rows), note])


def _sure_cell(words: Words, lead: Difference, high: Number) -> str:
    """Return a lead's cell under "Sure", such as "yes" or "surely behind". `high` is the top of its interval."""
    if lead.same_decisions:
        return "same decisions"
    if high < 0:
        return "surely behind"
    return "yes" if lead.established and not words.chosen.is_by_eye else "no"
