"""This module puts the answer together from its parts, and says which cases and costs it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from stakes.core import expression
from stakes.core.numbers import Number, figure, ratio
from stakes.core.results import NO_SCORE, Findings
from stakes.core.words import counted, series
from stakes.render.answer import caveats, strategy, worth
from stakes.render.answer.action import action_sentences
from stakes.render.answer.bands import bands_table, how_to_read
from stakes.render.answer.choices import (
    cheapest_that_meets,
    choices,
    chosen_line,
    shown_policies,
    why_not_cheapest,
)
from stakes.render.answer.constraints import constraint_lines
from stakes.render.answer.gate import gate_line
from stakes.render.answer.holding import holds_lines, pin_down_line
from stakes.render.answer.promise import outcomes_assumption, promise_sentences, saved_rule_advice
from stakes.render.answer.second_score import purchase_fact
from stakes.render.answer.sureness import sure_line
from stakes.render.answer.words import Words, share
from stakes.render.layout.document import Block, Bullets, Fact, Facts, Section, TextTable
from stakes.render.sections.policies import targets_noun
from stakes.render.wording.naming import cost_name

# A longer sentence on the assumed costs gives way to a pointer to their table.
_LONGEST_COSTS_SENTENCE = 320


@dataclass(frozen=True)
class Answer:
    """The parts of the answer, in words, for any format to lay out.

    Without a recommended policy, it has only `warnings`, `action` and `notes`.

    Attributes:
        warnings: The caveats that could change the decision.
        action: The paragraphs that say what to do.
        notes: The lesser caveats.
        cuts: The table in which to look a case up, if one sentence cannot give the rule.
        how_to_read: The note under that table.
        facts: The labelled lines, such as "Saves" and "Sure?".
        choices: The table that compares the main policies.
        basis: The paragraph on which cases were judged, and how.
    """

    warnings: Sequence[str]
    action: Sequence[str]
    notes: Sequence[str]
    cuts: TextTable | None = None
    how_to_read: str | None = None
    facts: Facts | None = None
    choices: TextTable | None = None
    basis: str | None = None

    def sections(self) -> list[Section]:
        """Return the answer as untitled sections: any warnings, then what to do, then the rest."""
        rest: list[Block | None] = [self.cuts, self.how_to_read, self.facts, self.choices, self.basis]
        rest += [Bullets(self.notes)] if self.notes else []
        warnings = [Section("", [f"Warning: {text}" for text in self.warnings])] if self.warnings else []
        return [*warnings, Section("", self.action, is_lead=True), Section("", list(filter(None, rest)))]


def answer_to_send(findings: Findings) -> Answer:
    """Return the answer with a sentence on the assumed costs, for a report whose reader did not type them."""
    whole = answer(findings)
    return replace(whole, basis=" ".join(filter(None, [whole.basis, assumed_costs(findings)])) or None)


def answer(findings: Findings) -> Answer:
    """Return the answer in words, ready for any format to lay out: warnings, what to do, savings, the table of choices
    and notes.

    The findings must be `in_plain_words`. If a cost was left unstated, it says what the best choice depends on instead.
    """
    if findings.recommended is None:
        return Answer(caveats.warnings(findings), [_it_depends(findings)], caveats.notes(findings))
    words = Words(findings)
    promise = [*promise_sentences(words), None if words.overruled else saved_rule_advice(words)]
    paragraphs = (promise, [_unmet_targets(words), *action_sentences(words)])
    return Answer(
        warnings=caveats.warnings(findings),
        action=[text for sentences in paragraphs if (text := " ".join(filter(None, sentences)))],
        cuts=bands_table(words),
        how_to_read=how_to_read(words),
        facts=_facts(words),
        choices=choices(words),
        basis=" ".join(
            filter(
                None, [_basis(words), outcomes_assumption(words), _rule_without_model(words), why_not_cheapest(words)]
            )
        ),
        notes=caveats.notes(findings),
    )


def _facts(words: Words) -> Facts:
    """Return the answer's labelled lines, such as "Saves", "Costs" and "Sure?", without those that are empty."""
    facts = [
        Fact("Gate", gate_line(words) or "", "verdict"),
        Fact("Chosen", chosen_line(words) or ""),
        Fact(words.voice.either("Saves", "Gains"), worth.saves_line(words) or "", "verdict"),
        Fact(words.voice.either("Costs", "Earns"), worth.costs_line(words) or ""),
        Fact("Work", worth.work_line(words) or ""),
        Fact(*purchase_fact(words) or ("Buys", "")),
        Fact("Staff", strategy.staff_line(words) or ""),
        *(Fact(label, text) for label, text in constraint_lines(words)),
        Fact("Overflow", strategy.overflow_line(words) or ""),
        Fact("Unseen", strategy.unseen_line(words) or ""),
        Fact("Sure?", sure_line(words) or "", "verdict"),
    ]
    lines = [replace(fact, text=fact.text.removesuffix(".")) for fact in facts if fact.text]
    lines += [Fact("" if position else "Holds", text, "leeway") for position, text in enumerate(holds_lines(words))]
    return Facts([*lines, *([Fact("Pin down", line, "leeway")] if (line := pin_down_line(words)) else [])])


def _unmet_targets(words: Words) -> str | None:
    """Return sentences saying that the floors or targets are not met, and why the choice stands all the same.

    It is None if none were stated, or if they were enforced in making the recommendation.
    """
    findings, chosen = words.findings, words.chosen
    if findings.floors is None or findings.floors.enforced:
        return None
    wanted, dearer = targets_noun(findings), cheapest_that_meets(findings)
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
    # The search for prices does not try every rule, so it cannot show that none exists.
    return f"No rule was found that meets the {wanted}. Setting that aside, the best is this."


def unstated_costs(findings: Findings) -> str:
    """Return the names of the costs that were given no value, as a list in words."""
    unstated = (name for name, parameter in findings.costs.parameters.items() if parameter.value is None)
    return series(cost_name(findings.costs, name, findings.positive) for name in unstated)


def _it_depends(findings: Findings) -> str:
    """Return the sentence that stands in for a recommendation when a cost was left unstated."""
    from stakes.render.sections.what_if import break_even_sentence

    if findings.break_even:
        if findings.by_value:
            return f"The best choice depends on {unstated_costs(findings)}, which has no value yet. Find yours below."
        return break_even_sentence(findings, findings.break_even)
    return f"The best choice depends on {unstated_costs(findings)}, as the map shows."


def _rule_without_model(words: Words) -> str | None:
    """Return a sentence that states the best rule that uses no model's score.

    It is None unless that rule is in the table of choices, and is not the chosen one.
    """
    findings = words.findings
    reference = next((policy for policy in shown_policies(words) if policy.rule == NO_SCORE), None)
    if not (findings.rule_without_score and reference) or reference is words.chosen:
        return None
    name, rule = f'"{reference.name}"', findings.rule_without_score
    if findings.realtime or not any(use.cutoff for use in reference.capacity):
        return f"The choice {name} is to {rule}."
    return f"Within the same limits, {name} would usually {rule}."


def _basis(words: Words) -> str:
    """Return the sentences on which cases judged the chosen policy, and how the test was kept fair."""
    chosen = words.chosen
    if chosen.cases is None:
        return "Judged on the rates given." if chosen.total_cost is None else "Judged on the counts given."
    sentences = [_judged_on(words, chosen.cases), _how_it_was_tested(words), _share_of_limits(words)]
    return " ".join(filter(None, sentences))


def _judged_on(words: Words, cases: Number) -> str:
    """Return a sentence such as "Judged on 500 cases over 20 days, 12% of them fraud"."""
    findings, metrics = words.findings, words.chosen.metrics
    which = counted(cases, "case")
    if findings.unobserved:
        which += " with known outcomes"
    if period := findings.period:
        which += f" over {counted(period.count, period.unit)}"
    if findings.judged_from:
        which += f" from {findings.judged_from} on"
    if metrics.tp is None or metrics.fn is None:
        return f"Judged on {which}."
    mix = f"{share(ratio(metrics.tp + metrics.fn, cases))} of them {words.positive}"
    if findings.actual and not words.outcome:
        mix += f" (that is, {findings.actual} is {findings.positive})"
    return f"Judged on {which}, weighted to make {mix}." if findings.prevalence else f"Judged on {which}, {mix}."


def _how_it_was_tested(words: Words) -> str | None:
    """Return a sentence on how the judged cases were kept from setting the rule, if they were."""
    findings = words.findings
    if not words.chosen.tuning:
        return None
    if findings.basis == "held-out":
        return "The rule was set on earlier ones." if findings.judged_from else "None of them helped to set the rule."
    if findings.basis == "cross-validated" and words.chosen.tuning.shares_a_cut:
        return (
            "The rule was set on some and tried on the others, in turn. Many cases share a score right at the cut, and "
            "their action was set on all, which can flatter it a little."
        )
    if findings.basis == "cross-validated" and words.chosen.tuning.shares_prices:
        return (
            "The rule was set on some and tried on the others, in turn. How hard it leans to keep its limits and "
            "targets was set on all, which can flatter it a little."
        )
    if findings.basis == "cross-validated":
        return "For a fair test, the rule was set on some and tried on the others, in turn."
    return None


def _share_of_limits(words: Words) -> str | None:
    """Return a sentence saying that the judged cases got only their share of a capacity or budget that was stated for
    more cases, or None if no limit was scaled so.
    """
    scaled = [use for use in words.chosen.capacity if use.scaled and use.slots]
    if not scaled:
        return None
    what = "budget" if all(use.spend for use in scaled) else "places"
    if words.scale.cases is not None:
        return f"They get just their share of the {what}."
    shares = series(f"{figure(use.slots)} to {words.verb(use.action)}" for use in scaled)
    return f"They get their share of the {what}: {shares}."


def assumed_costs(findings: Findings) -> str | None:
    """Return a sentence that lists what each action costs under each outcome, starting "Costs assumed".

    If that is too long it points to the table of costs instead. It is None if no policy is recommended or chosen.
    """
    if findings.described is None:
        return None
    words, costs = Words(findings), findings.costs
    values = {name: each.value for name, each in costs.parameters.items() if each.value is not None}
    clauses = []
    for position, name in enumerate(costs.actions):
        cells = (expression.substitute(costs.stated(position, y), values) for y in range(len(costs.outcomes)))
        priced = [
            f"{_cost_in_words(cell)} on {words.cases_of(y)}"
            for y, cell in zip(costs.outcomes, cells, strict=True)
            if cell != 0
        ]
        clauses += [f'"{name}" {words.voice.either("costs", "earns")} {series(priced)}'] if priced else []
    clauses += [f"{column} costs {figure(costs.price_of(column), 12)} each time it is used" for column in costs.prices]
    subject = f"{words.voice.noun.capitalize()}s assumed" + (f", in {costs.unit}" if costs.unit else "")
    sentence = f"{subject}: {'; '.join(clauses)}."
    return sentence if len(sentence) <= _LONGEST_COSTS_SENTENCE else f"{subject}: see the evidence."


def _cost_in_words(cell: expression.Expression) -> str:
    """Return one cell of the costs for a sentence: a number, or a formula with "times" for "*"."""
    return figure(cell, 12) if isinstance(cell, Fraction) else expression.written(cell).replace(" * ", " times ")
