"""The lead of the choice over each of the others that the answer shows."""

from stakes.core.numbers import Number
from stakes.core.results import Difference, Findings
from stakes.render.answer.choices import aligned, shown_policies
from stakes.render.answer.words import Words
from stakes.render.answer.worth import lead_over
from stakes.render.document import Section, TextTable, span


def leads_section(findings: Findings) -> Section | None:
    """Of findings that are `in_plain_words`."""
    if not findings.differences:
        return None
    words, by_rival = Words(findings), {lead.against: lead for lead in findings.differences}
    rivals = [policy for policy in shown_policies(words) if policy.name in by_rival]
    rows = []
    for rival, size in zip(rivals, aligned([lead_over(words, rival) for rival in rivals]), strict=True):
        lead = by_rival[rival.name]
        low, high = words.scale.lead_limits(findings, lead)
        rows.append([rival.name, size, span(low, high), _verdict(words, lead, high)])
    allowance = (
        "But its cutoff was picked by eye on these cases, which flatters it by more than the ranges allow for."
        if words.chosen.is_by_eye
        else "A range like these holds the true figure 95 times in 100, even though the best was picked. The lead is "
        "sure if its whole range is above zero."
    )
    note = f"How much better {words.called(words.chosen)} did on the same cases. {allowance}"
    ahead = f"Ahead by, {words.scale.words}"
    return Section("How sure it is", [TextTable(["Against", ahead, "Likely range", "Sure"], rows), note])


def _verdict(words: Words, lead: Difference, high: Number) -> str:
    if lead.same_decisions:
        return "same decisions"
    if high < 0:
        return "surely behind"
    return "yes" if lead.established and not words.chosen.is_by_eye else "no"
