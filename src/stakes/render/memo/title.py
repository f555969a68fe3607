"""This module words the memo's title, which is the answer in one line."""

from stakes.core.results import Findings
from stakes.render.answer.caveats import voids_the_figures
from stakes.render.answer.promise import fewer_positives, overall_promises, promise_verdict, saved_rule_subject
from stakes.render.answer.whole import unstated_costs
from stakes.render.answer.words import Words
from stakes.render.answer.worth import disqualifying_fault, saving_of
from stakes.render.sections.policies import passed_over, targets_noun, tied_with_recommended
from stakes.render.wording.naming import in_plain_words


def title(findings: Findings) -> str:
    """Return the memo's title, which is the answer in one line, such as "Use forest to save 120 EUR a day".

    A finding that matters more takes its place, such as a failed gate, a missed target, a saving that could be luck, or
    a saved rule's verdict.
    """
    if findings.recommended is None:
        return f"The best choice depends on {unstated_costs(findings)}"
    words = Words(findings := in_plain_words(findings))
    chosen, rows = words.chosen, overall_promises(findings)
    if any(caveat.code == "too-good" for caveat in findings.caveats):
        return "Check the outcomes: this looks too good to be true"
    if (gate := findings.gate) and (words.overruled or not gate.passed):
        return f"{words.called(gate.policy)} {'passes' if gate.passed else 'does not pass'} the gate"
    if words.overruled:
        return f"The chosen rule: {chosen.name}"
    if findings.floors and not findings.floors.enforced:
        if chosen.is_saved:
            return f"{chosen.name if len(rows) > 1 else 'The saved rule'} misses the {targets_noun(findings)}"
        if chosen.is_set_to_keep:
            return f"The rule misses the {targets_noun(findings)} on the judged cases"
        return f"No rule was found that meets the {targets_noun(findings)}"
    if late := [row for row in rows if row.held is None]:
        return promise_verdict(late[0], saved_rule_subject(findings, late[0]))
    if len(rows) == 1 and fewer_positives(words, rows[0]):
        return f"{promise_verdict(rows[0], 'The saved rule')}, if all the outcomes have come"
    if len(rows) == 1 and not findings.models:
        [row] = rows
        verdict = promise_verdict(row, saved_rule_subject(findings, row))
        if not row.has_kept_promise:
            return verdict
        if row.policy == chosen.name:
            return f"{verdict}, but the cases or their scores have changed" if row.alarms else verdict
        if fault := disqualifying_fault(findings, findings[row.policy]):
            return f"{verdict}, but {fault}"
        return f"{verdict}, but {words.called(chosen)} did better"
    if len(rows) == 1 and rows[0].policy != chosen.name:
        # The saving against a baseline would pass for that of the change.
        return f"{promise_verdict(rows[0], 'The saved rule')}, and {words.called(chosen)} did better"
    if len(rows) == 1 and not rows[0].has_kept_promise:
        return promise_verdict(rows[0], "The saved rule")
    if words.has_no_choice and (how := findings.instructions):
        return f"There is no room left to {words.verb(how.closed[0])}"
    if chosen.is_baseline:
        beats = "is shown to beat" if passed_over(findings) else "beats"
        which = f" that meets the {targets_noun(findings)}" if findings.floors else ""
        return f"No model{which} {beats} {words.called(chosen)}"
    if chosen is words.reference:
        return f"Keep {chosen.name}"
    if ties := [name for name in tied_with_recommended(findings) if findings[name].shortlisted]:
        return f"Use {chosen.name}, which ties with {ties[0] if len(ties) == 1 else f'{len(ties)} others'}"
    saving = saving_of(chosen, findings.reference)
    # Against a policy that breaks a constraint there may be no saving at all, and so none to doubt.
    has_saving = saving and (words.scale.saving(saving) or 0) > 0
    if saving and has_saving and (limits := words.scale.saving_interval(chosen, saving)) and limits[0] <= 0:
        return f"{chosen.name} looks best, but its {words.voice.saving} could be luck"
    just_misses = f", though it just misses the {targets_noun(findings)}" if chosen.missed_floors else ""
    return f"Use {chosen.name}{_sure_saving(words)}{just_misses}"


def _sure_saving(words: Words) -> str:
    """Return the title's ending, such as " to save 120 EUR a day", if the saving's 95% interval is above zero.

    Otherwise return "", as also for an in-sample result, or one that a caveat puts in doubt.
    """
    chosen, saving = words.chosen, saving_of(words.chosen, words.findings.reference)
    limits = words.scale.saving_interval(chosen, saving) if saving else None
    if not saving or not limits or limits[0] <= 0 or voids_the_figures(words.findings) or chosen.basis == "in-sample":
        return ""
    return f" to {words.voice.save} {words.scaled(words.scale.saving(saving) or 0)}"
