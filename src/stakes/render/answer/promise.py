"""Whether a saved rule did as it promised, and what to do if not."""

from collections.abc import Iterator

from stakes.core.numbers import Number
from stakes.core.results import TOLERATED_REGRET, Drift, Findings
from stakes.render.answer.words import Words

# A part of the gap is named as its cause if it is about the whole of it.
_MOST_OF_IT, _FAR_BEYOND = 0.7, 1.5


def promises(findings: Findings) -> list[Drift]:
    return [row for row in findings.drift if row.segment is None]


def promise_verdict(row: Drift, subject: str) -> str:
    if row.held is None:
        return f"It is too early to say whether {subject[0].lower()}{subject[1:]} held"
    return f"{subject} {'kept' if row.held else 'missed'} its promise"


def subject_of(findings: Findings, row: Drift) -> str:
    return "The saved rule" if len(promises(findings)) == 1 else f'The rule "{row.policy}"'


def promise_sentences(words: Words) -> Iterator[str]:
    voice = words.voice
    for row in promises(words.findings):
        verdict = promise_verdict(row, subject_of(words.findings, row))
        if row.held is None:
            yield f"{verdict}."
            continue
        each = f"{voice.either('costs', 'earns')} {voice.money(voice.signed(row.cost_per_case))} a case"
        chance = ", which is within chance" * (row.held and row.gap > 0)
        yield f"{verdict}: it {each}, against {voice.value(row.promised)} promised{chance}."
        if not row.held:
            yield from _cause(row)


def _cause(row: Drift) -> Iterator[str]:
    causes = {
        "the mix of outcomes has changed": row.prevalence,
        "the scores no longer mean what they did": row.calibration,
        "the model tells the cases apart less well": row.ranking,
    }
    cause, part = max(causes.items(), key=lambda item: item[1] or 0)
    if part is not None and _MOST_OF_IT <= part / row.gap <= _FAR_BEYOND:
        yield f"That is mostly because {cause}."


def advice(words: Words) -> str | None:
    """What leads into the action, where a saved rule is at work."""
    rows = promises(words.findings)
    if not rows or any(row.held is None for row in rows):
        return None
    kept = next((row for row in rows if row.policy == words.chosen.name), None)
    if kept is None and len(rows) == 1 and (excuse := _no_need_to_replace(words, rows[0])):
        return excuse
    if kept is None:
        afresh = _afresh(words, rows[0], words.chosen.cost_per_case or 0)
        return f"Replace {'it' if len(rows) == 1 else 'them'}.{afresh}"
    it = "it" if len(rows) == 1 else f'"{kept.policy}"'
    if kept.held:
        return f"Keep {it}."
    if afresh := _afresh(words, kept, kept.cost_per_case):
        return f"Update {it}.{afresh} Until then keep it, as no other choice here is better."
    helps = "" if kept.retuning_saves is None else ", as updating it would not help"
    return f"Keep {it}{helps}, and expect the {words.voice.either('higher cost', 'lower profit')}."


def _no_need_to_replace(words: Words, row: Drift) -> str | None:
    """A rule that kept its promise is not thrown out for a lead that could be luck."""
    lead = next((lead for lead in words.findings.differences if lead.against == row.policy), None)
    if not row.held or lead is None or lead.established or not words.findings[row.policy].eligible:
        return None
    if lead.same_decisions or not lead.total:
        return "Keep it: the best rule for these cases, below, does no better."
    return "There is no need to replace it: the rule below did better on these cases, but that could be luck."


def _afresh(words: Words, row: Drift, cost_per_case: Number) -> str:
    """What a rule fitted to these cases would bring, if the run has none to show."""
    if row.retuning_saves is None or words.findings.models:
        return ""
    gain = float(cost_per_case) - (row.cost_per_case - row.retuning_saves)
    if gain <= TOLERATED_REGRET * abs(row.cost_per_case):
        return ""
    return f" A rule set afresh on these cases would {words.voice.save} a further {words.voice.money(gain)} a case."
