"""The parts of the answer, put together.

The costs in a sentence, for a page that is sent to someone who did not type them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from stakes.core import expression
from stakes.core.numbers import figure, ratio
from stakes.core.results import NO_SCORE, Findings
from stakes.core.words import counted, series
from stakes.render.answer import caveats, strategy, worth
from stakes.render.answer.action import action
from stakes.render.answer.bands import bands_table, how_to_read
from stakes.render.answer.choices import (
    against_recommended,
    cheapest_that_meets,
    choices,
    shown_policies,
    why_not_cheapest,
)
from stakes.render.answer.constraints import constraint_lines
from stakes.render.answer.holding import holds
from stakes.render.answer.promise import advice, promise_sentences
from stakes.render.answer.sureness import sure
from stakes.render.answer.words import Words, share
from stakes.render.layout.document import Block, Bullets, Facts, Section, TextTable
from stakes.render.sections.policies import demands
from stakes.render.sections.what_if import break_even_sentence
from stakes.render.wording.naming import cost_name


@dataclass(frozen=True)
class Answer:
    """Without a recommended policy, it has only `warnings`, `action` and `notes`."""

    warnings: Sequence[str]
    action: Sequence[str]  # paragraphs
    notes: Sequence[str]
    cuts: TextTable | None = None
    how_to_read: str | None = None  # what stands under `cuts`
    facts: Facts | None = None
    choices: TextTable | None = None
    basis: str | None = None

    def sections(self) -> list[Section]:
        rest: list[Block | None] = [self.cuts, self.how_to_read, self.facts, self.choices, self.basis]
        rest += [Bullets(self.notes)] if self.notes else []
        warnings = [Section("", [f"Warning: {text}" for text in self.warnings])] if self.warnings else []
        return [*warnings, Section("", self.action, is_lead=True), Section("", list(filter(None, rest)))]


def answer_to_send(findings: Findings) -> Answer:
    """For a report, whose reader has not seen the costs."""
    whole = answer(findings)
    return replace(whole, basis=" ".join(filter(None, [whole.basis, assumed_costs(findings)])) or None)


def answer(findings: Findings) -> Answer:
    """Of findings that are `in_plain_words`."""
    if findings.recommended is None:
        return Answer(caveats.warnings(findings), [_it_depends(findings)], caveats.notes(findings))
    words = Words(findings)
    facts = [
        ("Chosen", against_recommended(words)),
        (words.voice.either("Saves", "Gains"), worth.saves(words)),
        (words.voice.either("Costs", "Earns"), worth.costs(words)),
        ("Work", worth.work(words)),
        ("Staff", strategy.staff(words)),
        *constraint_lines(words),
        ("Overflow", strategy.overflow(words)),
        ("Unseen", strategy.unseen(words)),
        ("Sure?", sure(words)),
    ]
    lines = [(label, text.removesuffix(".")) for label, text in facts if text]
    lines += [("" if position else "Holds", text) for position, text in enumerate(holds(words))]
    promise = [*promise_sentences(words), None if words.overruled else advice(words)]
    paragraphs = (promise, [_unmet(words), *action(words)])
    return Answer(
        warnings=caveats.warnings(findings),
        action=[text for sentences in paragraphs if (text := " ".join(filter(None, sentences)))],
        cuts=bands_table(words),
        how_to_read=how_to_read(words),
        facts=Facts(lines),
        choices=choices(words),
        basis=" ".join(filter(None, [_basis(words), _baseline(words), why_not_cheapest(words)])),
        notes=caveats.notes(findings),
    )


def _unmet(words: Words) -> str | None:
    """That no choice meets the floors and targets, and why this one is given all the same."""
    findings, chosen = words.findings, words.chosen
    if findings.floors is None or findings.floors.enforced:
        return None
    wanted, dearer = demands(findings), cheapest_that_meets(findings)
    if words.overruled:
        return f"The recommended rule misses the {wanted}." if dearer else f"No choice here meets the {wanted}."
    if dearer and (chosen.is_saved or chosen.is_set_to_keep):
        each = words.voice.with_unit(words.voice.value(words.scale.per_case(dearer) or 0))
        other = (
            f"the best of the choices compared that meets the {wanted}, {words.called(dearer)}, "
            f"{words.voice.either('costs as much as', 'earns only')} {each} a case"
        )
        if chosen.is_saved:
            return f"Until then it stands, because {other}."
        return (
            f"The rule below met the {wanted} on the cases that set it, but not on those that judged it. It stands "
            f"because {other}. A rule that is set on the latest cases, or for a stricter figure, may do it for less."
        )
    if chosen.is_saved and chosen.is_set_to_keep:
        return f"No choice here meets the {wanted}, so the saved rule stands for now."
    if chosen.is_set_to_keep:
        return f"No choice here meets the {wanted} on the judged cases. The rule below did on the cases that set it."
    return f"No choice meets the {wanted}. Setting that aside, the best is this."


def unstated_costs(findings: Findings) -> str:
    unstated = (name for name, parameter in findings.costs.parameters.items() if parameter.value is None)
    return series(cost_name(findings.costs, name, findings.positive) for name in unstated)


def _it_depends(findings: Findings) -> str:
    if findings.break_even:
        return break_even_sentence(findings, findings.break_even)
    return f"The best choice depends on {unstated_costs(findings)}, as the map shows."


def _baseline(words: Words) -> str | None:
    """What the choice without a model comes to, where the table has it and its name does not say."""
    findings = words.findings
    reference = next((policy for policy in shown_policies(words) if policy.rule == NO_SCORE), None)
    if not (findings.rule_without_score and reference) or reference is words.chosen:
        return None
    name, rule = f'"{reference.name}"', findings.rule_without_score
    if findings.realtime or not any(use.cutoff for use in reference.capacity):
        return f"The choice {name} is to {rule}."
    return f"Within the same limits, {name} would usually {rule}."


def _basis(words: Words) -> str:
    findings, chosen = words.findings, words.chosen
    if chosen.cases is None:
        return f"Judged on the {'rates' if chosen.total_cost is None else 'counts'} given."
    text = f"Judged on {counted(chosen.cases, 'case')}" + (" with known outcomes" if findings.unobserved else "")
    if period := findings.period:
        text += f" over {counted(period.count, period.unit)}"
    if findings.judged_from:
        text += f" from {findings.judged_from} on"
    tp, fn = chosen.metrics.tp, chosen.metrics.fn
    if tp is not None and fn is not None:
        rate = share(ratio(tp + fn, chosen.cases))
        text += f", {'weighted to make ' if findings.prevalence else ''}{rate} of them {words.positive}"
        if findings.actual and not words.outcome:
            text += f" (that is, {findings.actual} is {findings.positive})"
    if chosen.tuning and findings.basis == "held-out":
        text += (
            ". The rule was set on earlier ones" if findings.judged_from else ". None of them helped to set the rule"
        )
    elif chosen.tuning and findings.basis == "cross-validated":
        text += ". For a fair test, the rule was set on some and tried on the others, in turn"
    scaled = [use for use in chosen.capacity if use.scaled and use.slots]
    what = "budget" if all(use.spend for use in scaled) else "places"
    if scaled and words.scale.cases is None:
        shares = series(f"{figure(use.slots)} to {words.verb(use.action)}" for use in scaled)
        text += f". They get their share of the {what}: {shares}"
    elif scaled:
        text += f". They get just their share of the {what}"
    return text + "."


_MOST_CHARACTERS = 320


def assumed_costs(findings: Findings) -> str | None:
    if findings.described is None:
        return None
    words, costs = Words(findings), findings.costs
    values = {name: each.value for name, each in costs.parameters.items() if each.value is not None}
    clauses = []
    for position, name in enumerate(costs.actions):
        cells = (expression.substitute(costs.stated(position, y), values) for y in range(len(costs.outcomes)))
        priced = [
            f"{_spoken(cell)} on {words.cases_of(y)}"
            for y, cell in zip(costs.outcomes, cells, strict=True)
            if cell != 0
        ]
        clauses += [f'"{name}" {words.voice.either("costs", "earns")} {series(priced)}'] if priced else []
    subject = f"{words.voice.noun.capitalize()}s assumed" + (f", in {costs.unit}" if costs.unit else "")
    sentence = f"{subject}: {'; '.join(clauses)}."
    return sentence if len(sentence) <= _MOST_CHARACTERS else f"{subject}: see the evidence."


def _spoken(cell: expression.Expression) -> str:
    return figure(cell, 12) if isinstance(cell, Fraction) else expression.written(cell).replace(" * ", " times ")
