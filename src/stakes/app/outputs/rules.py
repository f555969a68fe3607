"""The menu of the rules that could be put to work, each with its cutoff and its cost."""

from stakes.app.inputs.boxes import Box, Choice
from stakes.app.inputs.choice import CHOOSE
from stakes.app.inputs.form import Form
from stakes.app.inputs.wording import label_of
from stakes.app.outputs.answer import Answered
from stakes.core.numbers import figure
from stakes.core.results import PolicyResult
from stakes.core.words import series
from stakes.render.answer.choices import row_label
from stakes.render.answer.words import Words
from stakes.render.answer.worth import with_flaw
from stakes.render.policies import ranked

_CUTOFF_DIGITS = 6


def rule_menu(answered: Answered, form: Form) -> Box | None:
    """The recommended rule comes first, and stands for no choice. Counts hold no rules, and so have no menu."""
    findings, chosen = answered.plain, form[CHOOSE]
    if not (answered.result.specs and findings.recommended):
        return None
    words, best = Words(findings), findings[findings.recommended]
    choices = [Choice("", _entry(words, best, with_flaw(findings, best)), "Recommended")]
    for policy in ranked(findings):
        name = policy.name_in_programs or policy.name
        if name == chosen or (name in answered.result.specs and policy is not best):
            choices.append(Choice(name, _entry(words, policy, row_label(findings, policy)), "In its place"))
    if chosen not in (each.value for each in choices):
        choices.append(Choice(chosen, "The rule that you chose", "In its place"))
    return Box(CHOOSE, label_of(CHOOSE), chosen, "menu", choices)


def _entry(words: Words, policy: PolicyResult, name: str) -> str:
    cost, voice = words.scale.cost(policy), words.voice
    money = None if cost is None else f"{voice.either('costs', 'earns')} {words.scaled(voice.signed(cost))}"
    return f"{name}: {', '.join(filter(None, [_cutoff(policy), money or 'cost unknown']))}"


def _cutoff(policy: PolicyResult) -> str | None:
    """None if the rule reads no score, or if its name says where it cuts."""
    if policy.is_baseline or policy.rule == "given" or ", cut at " in policy.name:
        return None
    edges = [band.low for band in policy.bands] or [policy.threshold]
    if not (cuts := [edge for edge in edges if edge is not None]):
        return "no single cutoff"
    text = f"cutoff{'s' * (len(cuts) > 1)} {series(figure(cut, _CUTOFF_DIGITS) for cut in cuts)}"
    # A case that passes the cutoff may still find no place.
    return text + " within the limits" * bool(policy.capacity)
