"""Whether a saved rule did as it promised, and what to do if not."""

from collections.abc import Iterator, Sequence

from stakes.core.results import TOLERATED_REGRET, Drift, Findings
from stakes.core.words import series
from stakes.render.answer.words import Words, capital
from stakes.render.answer.worth import breach, misses
from stakes.render.sections.policies import demands

# A part of the gap is named as its cause if it is about the whole of it.
_MOST_OF_IT, _FAR_BEYOND = 0.7, 1.5
_UNCHECKED = (
    "It was set for a minimum, a target or a limit, which is not checked here: if that still applies, state it again."
)
_OF_THE_OTHER = "The rest of this answer, and any policy file from this run, is for the other rule."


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
        each = f"{voice.either('costs', 'earns')} {voice.with_unit(voice.value(row.cost_per_case))} a case"
        apart = {"pay": words.findings.staffing, "the fixed cost": words.findings[row.policy].fixed_cost}
        if left_out := [name for name, is_paid in apart.items() if is_paid]:
            each += f" before {series(left_out)}"
        chance = ", which is within chance" if row.held and row.gap > 0 else ""
        yield f"{verdict}: it {each}, against {voice.value(row.promised)} promised{chance}."
        if not row.held:
            yield from _cause(words, row)


def _cause(words: Words, row: Drift) -> Iterator[str]:
    """The part called ranking is what the others leave, so it is the model's only if its AUC has fallen too."""
    findings, of_ranking = words.findings, None
    if any(caveat.code == "ranking-fell" for caveat in findings.caveats):
        of_ranking = "That is mostly because the model tells the cases apart less well."
    elif findings.costs.columns:
        of_ranking = f"See whether {series(findings.costs.columns, 'or')} has changed: the scores do not explain it."
    causes = [
        ("That is mostly because the mix of outcomes has changed.", row.prevalence),
        ("That is mostly because the scores no longer mean what they did.", row.calibration),
        (of_ranking, row.ranking),
    ]
    cause, part = max(causes, key=lambda item: item[1] or 0)
    if cause and part is not None and _MOST_OF_IT <= part / row.gap <= _FAR_BEYOND:
        yield cause


def advice(words: Words) -> str | None:
    """What leads into the action, where a saved rule is at work."""
    rows = promises(words.findings)
    if not rows or any(row.held is None for row in rows):
        return None
    kept = next((row for row in rows if row.policy == words.chosen.name), None)
    if kept is None:
        return _on_replacing(words, rows)
    it = "it" if len(rows) == 1 else f'"{kept.policy}"'
    if (floors := words.findings.floors) and not floors.enforced:
        opening = f"But {it}" if kept.held else f"{capital(it)} also"
        how = "" if words.findings.models else " by evaluating these cases with the score's column too"
        return (
            f"{opening} misses the {demands(words.findings)}. Set a new rule{how}, or ask for less if none can do it."
        )
    if afresh := _afresh(words, kept):
        opening = f"Even so, consider updating {it}." if kept.held else f"Update {it}."
        return f"{opening}{afresh} Until then keep the old one, as no other choice here is better."
    if kept.held and kept.has_unknown_constraints and not words.findings.constraints:
        return f"Keep {it}. {_UNCHECKED}"
    # To go past a limit on paid overtime is part of the rule.
    missed = [x.name for x in words.findings.constraints if not x.kept and x.constraint.price_cap is None]
    if kept.held and missed:
        return f"Keep {it}, but watch the {series(missed)}, which it narrowly missed on these cases."
    if kept.held:
        return f"Keep {it}."
    helps = "" if kept.retuning_saves is None or kept.has_unknown_constraints else ", as updating it would not help"
    return f"Keep {it}{helps}, and expect the {words.voice.either('higher cost', 'lower profit')}."


def is_outdone(words: Words) -> bool:
    """Whether the choice is a saved rule that missed its promise or its targets, or that a fresh one would beat, if
    only by ignoring the constraints that it was set for.
    """
    rows = (row for row in promises(words.findings) if row.policy == words.chosen.name)
    misses_targets = words.findings.floors is not None and not words.findings.floors.enforced
    return any(
        misses_targets
        or row.held is False
        or _afresh(words, row)
        or (row.has_unknown_constraints and not words.findings.constraints)
        for row in rows
    )


def _on_replacing(words: Words, rows: Sequence[Drift]) -> str:
    """A rule that kept its promise is not thrown out for a lead that could be luck."""
    row, old = rows[0], words.findings[rows[0].policy]
    if len(rows) > 1:
        return f"Replace them.{_afresh(words, row)}"
    lead = next((lead for lead in words.findings.differences if lead.against == old.name), None)
    if row.held and old.eligible and lead and not lead.established:
        if lead.same_decisions or not lead.total:
            return f"The best other rule does no better, so either will do. {_OF_THE_OTHER}"
        return f"Another rule did better on these cases, but that could be luck, so either will do. {_OF_THE_OTHER}"
    gain = (words.scale.cost(old) or 0) - (words.scale.cost(words.chosen) or 0)
    why = f": that would {words.voice.save} {words.scaled(gain)}" if gain > 0 else ""
    if why and lead and not lead.established:
        why += ", though that could be luck"
    if fault := breach(words.findings, old):
        is_a_miss = old.meets_floors is False and fault == misses(words.findings, old)
        why = f": it misses the {demands(words.findings)}" if is_a_miss else f": it {fault}"
        if gain < 0:
            why += f", though the change would {words.voice.either('cost', 'give up')} {words.scaled(-gain)}"
    text = f"{'Even so, replace' if row.held else 'Replace'} it{why}."
    if afresh := _afresh(words, row):
        text += f"{afresh} Until then, the best choice here is the one below."
    elif words.chosen.is_baseline and not words.findings.models:
        text += (
            f" No new rule was set on {old.model}, and one may do far better; to get one, evaluate these cases with "
            "the score's column too. Until then, the best choice here is the one below."
        )
    else:
        text += " The rule to use is the one below."
    if row.has_unknown_constraints and not words.findings.constraints:
        return f"{text} {_UNCHECKED}"
    return text


def _afresh(words: Words, row: Drift) -> str:
    """What a rule fitted to these cases would bring beyond the choice, if the run has none to show."""
    if row.retuning_saves is None or row.has_unknown_constraints or words.findings.models:
        return ""
    chosen = words.chosen
    gain = float(((chosen.total_cost or 0) - chosen.staff_cost - chosen.fixed_cost) / (chosen.cases or 1)) - (
        row.cost_per_case - row.retuning_saves
    )
    # Where the promise held, a gain within the cost's own margin is not worth an alarm.
    if gain <= max(TOLERATED_REGRET * abs(row.cost_per_case), (row.high - row.low) / 2 if row.held else 0):
        return ""
    voice = words.voice
    each = voice.with_unit(voice.value(row.cost_per_case - row.retuning_saves))
    return (
        f" A rule set afresh on these cases would {voice.either('cost', 'earn')} about {each} a case; to get one, "
        "evaluate them with the score's column too."
    )
