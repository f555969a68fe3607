"""The menu of the rules that could be put to work, each with its cutoff and its cost.

A cutoff that is being tried. It has a run of its own, so the answer stays as it is until the cutoff is used.

A scenario that was pinned, side by side with the present one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from stakes.app.inputs.boxes import Box, Choice
from stakes.app.inputs.choice import BY_EYE, CHOOSE, cut_at, is_among
from stakes.app.inputs.form import Form
from stakes.app.inputs.job import Job
from stakes.app.inputs.wording import label_of
from stakes.app.outputs.answer import Answered
from stakes.core.numbers import figure, plain
from stakes.core.results import Findings, PolicyResult
from stakes.core.words import series
from stakes.render.answer.choices import choices, row_label, shown_policies
from stakes.render.answer.words import Words
from stakes.render.answer.worth import with_flaw
from stakes.render.layout.document import TextTable
from stakes.render.sections.policies import ranked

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


@dataclass(frozen=True)
class Trial:
    """`job` is the answer's own, with the cutoff among those that were picked by eye."""

    job: Job
    cutoff: float

    @classmethod
    def of(cls, job: Job, cutoff: float) -> Self:
        by_eye = job.keywords.get(BY_EYE, [])
        if is_among(cutoff, [*job.keywords.get("threshold", []), *by_eye]):
            return cls(job, cutoff)
        return cls(replace(job, keywords={**job.keywords, BY_EYE: [*by_eye, plain(cutoff)]}), cutoff)

    def table(self, findings: Findings, model: str) -> TextTable:
        """Of its run's choices, in plain words: the rule in use, the recommended one, and the cutoff on the model."""
        words = Words(findings)
        table, policies = choices(words), shown_policies(words)
        tried = [i for i, x in enumerate(policies) if x.is_called(cut_at(model, self.cutoff))]
        rows = [
            i for i, x in enumerate(policies) if x.name in (findings.described, findings.recommended) and i not in tried
        ]
        return replace(table, rows=[table.rows[i] for i in (*rows, *tried)], marked=range(len(rows), len(rows + tried)))


@dataclass(frozen=True)
class Scenario:
    """Only its words are kept. No difference is worked out: two scenarios may not even have the same unit."""

    key: str
    inputs: Mapping[str, str]
    said: Mapping[str, str]

    @classmethod
    def of(cls, answered: Answered, inputs: Mapping[str, str]) -> Self:
        opening = answered.opening
        said = {"Warning": " ".join(opening.warnings), "Rule": " ".join(opening.action)}
        if cuts := opening.cuts:
            said[cuts.headers[0]] = " | ".join(cuts.headers[1:])
            said |= {label: " | ".join(cells) for label, *cells in cuts.rows}
        facts = opening.facts.items if opening.facts else ()
        said |= {label: text for label, text in facts if label and label != "Holds"}
        return cls(answered.key, inputs, said | {"Basis": opening.basis or ""})

    def beside(self, now: Self) -> TextTable:
        """The inputs that differ come first, and are marked."""
        changed = [row for row in _paired(self.inputs, now.inputs) if row[1] != row[2]]
        said = [row for row in _paired(self.said, now.said) if row[0] != "Basis" or row[1] != row[2]]
        return TextTable(["", "Pinned", "Now"], [*changed, *said], labels=3, marked=range(len(changed)))


def _paired(old: Mapping[str, str], new: Mapping[str, str]) -> list[list[str]]:
    labels = (label for label in {**old, **new} if old.get(label) or new.get(label))
    return [[label, old.get(label) or "-", new.get(label) or "-"] for label in labels]
