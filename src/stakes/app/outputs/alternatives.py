"""The page offers two alternatives to its answer: a menu of other rules, and a cutoff to try."""

from dataclasses import dataclass, replace
from typing import Self

from stakes.api.result import Result
from stakes.app.inputs.boxes import Box, Choice
from stakes.app.inputs.choice import BY_EYE, CHOOSE, cut_at, is_among
from stakes.app.inputs.form import Form
from stakes.app.inputs.job import Job
from stakes.app.inputs.wording import label_of
from stakes.app.outputs.answer import Answered
from stakes.core.named_bands import bands_of
from stakes.core.numbers import figure, plain
from stakes.core.results import Findings, PolicyResult
from stakes.core.words import series
from stakes.render.answer.choices import choices, row_label, shown_policies
from stakes.render.answer.words import Words
from stakes.render.answer.worth import name_with_main_fault
from stakes.render.layout.document import TextTable
from stakes.render.sections.policies import ranked

_CUTOFF_DIGITS = 6


def rule_menu(answered: Answered, form: Form) -> Box | None:
    """Return the menu for choosing which rule to use, or None if no rule can decide new cases, as with confusion
    counts.

    The recommended rule comes first, with an empty value that stands for no choice.
    """
    result = answered.result
    if not (isinstance(result, Result) and result.specs and result.recommended):
        return None
    findings, chosen = answered.plain, form[CHOOSE]
    words, best = Words(findings), findings[findings.recommended or ""]
    choices = [Choice("", _menu_text(words, best, name_with_main_fault(findings, best)), "Recommended")]
    for policy in ranked(findings):
        name = policy.name_in_programs or policy.name
        if name == chosen or (name in result.specs and policy is not best):
            choices.append(Choice(name, _menu_text(words, policy, row_label(findings, policy)), "In its place"))
    if chosen not in (each.value for each in choices):
        choices.append(Choice(chosen, "The rule that you chose", "In its place"))
    return Box(CHOOSE, label_of(CHOOSE), chosen, "menu", choices)


def _menu_text(words: Words, policy: PolicyResult, name: str) -> str:
    """Return a rule's line in the menu: its name, its cutoff, and what it costs or earns."""
    cost, voice = words.scale.cost(policy), words.voice
    money = None if cost is None else f"{voice.either('costs', 'earns')} {words.scaled(voice.signed(cost))}"
    # The answer says where its own rule cuts, even one that weighs amounts and turns out to need just one cutoff.
    how = words.findings.instructions
    is_told = policy is words.chosen and how and len(how.cuts) == 1 and how.amounts
    cutoff = None if is_told or bands_of(policy.model, words.findings.bands) else _cutoff_text(policy)
    return f"{name}: {', '.join(filter(None, [cutoff, money or 'cost unknown']))}"


def _cutoff_text(policy: PolicyResult) -> str | None:
    """Return a rule's cutoffs in words, or None if it reads no score or its name already says where it cuts."""
    if policy.is_baseline or policy.rule == "given" or policy.is_named_by_cut:
        return None
    edges = [band.low for band in policy.bands] or [policy.threshold]
    if not (cuts := [edge for edge in edges if edge is not None]):
        return "no single cutoff"
    noun = "cutoffs" if len(cuts) > 1 else "cutoff"
    text = f"{noun} {series(figure(cut, _CUTOFF_DIGITS) for cut in cuts)}"
    # A case that passes the cutoff may still find no place.
    return f"{text} within the limits" if policy.capacity else text


@dataclass(frozen=True)
class Trial:
    """A cutoff that the user is trying. It has a run of its own, so the answer stays as it is until the cutoff is used.

    `job` is the answer's own job, with the cutoff added to those that were picked by eye.
    """

    job: Job
    cutoff: float

    @classmethod
    def of(cls, job: Job, cutoff: float) -> Self:
        """Return a `Trial` of this cutoff, whose job is `job` with the cutoff added to the thresholds to evaluate.

        If `job` already evaluates that cutoff, it is kept as it is, and needs no other run.
        """
        by_eye = job.keywords.get(BY_EYE, [])
        if is_among(cutoff, [*job.keywords.get("threshold", []), *by_eye]):
            return cls(job, cutoff)
        return cls(replace(job, keywords={**job.keywords, BY_EYE: [*by_eye, plain(cutoff)]}), cutoff)

    def table(self, findings: Findings, model: str) -> TextTable:
        """Return a table that compares the cutoff being tried on `model` with the rule in use and the recommended one.

        The cutoff's row is last, and is marked. `findings` are those of the trial's run, with policies under their
        display names.
        """
        words = Words(findings)
        table, policies = choices(words), shown_policies(words)
        tried = [i for i, x in enumerate(policies) if x.is_called(cut_at(model, self.cutoff))]
        rows = [
            i for i, x in enumerate(policies) if x.name in (findings.described, findings.recommended) and i not in tried
        ]
        return replace(table, rows=[table.rows[i] for i in (*rows, *tried)], marked=range(len(rows), len(rows + tried)))
