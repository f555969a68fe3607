"""An answer can be pinned. This module says how a later one differs from it, and whether that could be luck."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest
from textwrap import wrap
from typing import Self

from stakes.app.outputs.answer import Answered
from stakes.app.phrases import opening_on_page
from stakes.core.results import Difference, Findings, PolicyResult
from stakes.render.answer.caveats import voids_the_figures
from stakes.render.answer.words import Words
from stakes.render.layout.document import Section, TextTable, span

IN_MEMO = "pin-in-memo"
_BASIS = "Basis"
_LONGEST_CELL = 300  # characters
# These options add rules to a run, pick among them, or ask for more tables. None changes how any one rule is judged.
_BESIDE_THE_RULES = frozenset(
    {
        "score",
        "lower_is_positive",
        "probabilities",
        "decision",
        "threshold",
        "by_eye",
        "choose",
        "current",
        "by",
        "vary",
    }
)
_UNKNOWN = "Whether that is more than luck cannot be said"


@dataclass(frozen=True)
class Scenario:
    """One answer, with its inputs and its main lines as text by label, to be shown beside another."""

    answered: Answered
    inputs: Mapping[str, str]
    said: Mapping[str, str]

    @classmethod
    def of(cls, answered: Answered, inputs: Mapping[str, str]) -> Self:
        """Return the scenario of an answer and of the `inputs` that gave it, which map each label to its text."""
        opening = opening_on_page(answered.opening)
        said = {"Warning": " ".join(opening.warnings), "Rule": " ".join(opening.action)}
        if cuts := opening.cuts:
            # A row may be labelled by both a segment and an amount.
            said |= {", ".join(x[: cuts.labels]): " | ".join(x[cuts.labels :]) for x in (cuts.headers, *cuts.rows)}
        facts = opening.facts.items if opening.facts else ()
        said |= {line.label: line.text for line in facts if line.kind != "leeway"}
        return cls(answered, inputs, said | {_BASIS: opening.basis or ""})

    def beside(self, now: Self) -> Section:
        """Return the comparison of this pinned scenario with the present one.

        It opens with the difference and whether that is sure. In its table, the inputs that differ come first.
        """
        changed = [row for row in _side_by_side(self.inputs, now.inputs) if row[1] != row[2]]
        said = [row for row in _side_by_side(self.said, now.said) if row[0] != _BASIS or row[1] != row[2]]
        changed, said = _continued(changed), _continued(said)
        table = TextTable(["", "Pinned", "Now"], [*changed, *said], labels=3, marked=range(len(changed)))
        return Section("Against the pinned scenario", [_verdict(self.answered, now.answered), table])


def _side_by_side(old: Mapping[str, str], new: Mapping[str, str]) -> list[list[str]]:
    """Return a row of label, old text and new text for each label that has either, with "-" for a missing one."""
    labels = (label for label in {**old, **new} if old.get(label) or new.get(label))
    return [[label, old.get(label) or "-", new.get(label) or "-"] for label in labels]


def _continued(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows with any long text carried on in further rows, since a table on a page cuts a long cell short."""
    pieces = ([_in_pieces(text) for text in row] for row in rows)
    return [list(line) for row in pieces for line in zip_longest(*row, fillvalue="")]


def _in_pieces(text: str) -> list[str]:
    """Return a text in pieces that each fit a cell, parted between sentences where that is possible."""
    pieces: list[str] = []
    for part in (x for sentence in re.split(r"(?<=\.) ", text) for x in wrap(sentence, _LONGEST_CELL)):
        if pieces and len(pieces[-1]) + len(part) < _LONGEST_CELL:
            pieces[-1] += f" {part}"
        else:
            pieces.append(part)
    return pieces


def _verdict(pinned: Answered, now: Answered) -> str:
    """Return the sentences that give the difference between two answers, and say whether it is sure."""
    if not all(each.is_priced and each.plain.described for each in (pinned, now)):
        return "No difference can be given, since one of the two answers lacks a cost, and so puts no price on a rule."
    old, new = Words(pinned.plain), Words(now.plain)
    if (old.findings.costs.unit, old.voice.noun) != (new.findings.costs.unit, new.voice.noun):
        return (
            "No difference can be given, since the two are in different units, or one is of costs and one of profits."
        )
    is_one_scale = old.scale.words == new.scale.words and old.scale.cases == new.scale.cases
    is_one_scale = is_one_scale and old.chosen.cases == new.chosen.cases
    before, after = (x.scale.cost(x.chosen) if is_one_scale else x.scale.per_case(x.chosen) for x in (old, new))
    if before is None or after is None:
        return "No difference can be given, since the cost of one of the two rules is unknown."
    voice, scale = new.voice, new.scale.words if is_one_scale else "a case"
    verb, was, is_now = voice.either("costs", "earns"), voice.signed(before), voice.signed(after)
    if was == is_now:
        return f"The rule now {verb} the same as the pinned one: {new.money(is_now)} {scale}."
    size = f"{new.money(max(is_now - was, was - is_now))} {'more' if is_now > was else 'less'} {scale}"
    figures = f"{new.money(is_now)} against {new.money(was)}"
    return f"The rule now {verb} {size} than the pinned one: {figures}. {_sureness(pinned, now)}"


def _sureness(pinned: Answered, now: Answered) -> str:
    """Return whether the difference between two priced answers is sure, or why that cannot be said.

    It can be said only if one run judged both rules, case by case, just as each was judged in its own.
    """
    old, new = pinned.plain, now.plain
    rules = [each[each.described or ""] for each in (old, new)]
    if _prices(old) != _prices(new):
        return f"{_UNKNOWN}: the stakes differ, so it is no saving, and the same decisions might differ as much."
    if "compare" in (old.command, new.command):
        return f"{_UNKNOWN}: counts do not show how the two rules decide the same case."
    if [(x.sha256, x.rows) for x in old.sources] != [(x.sha256, x.rows) for x in new.sources]:
        return f"{_UNKNOWN}: the two did not read the same cases."
    if voids_the_figures(old) or voids_the_figures(new):
        return f"{_UNKNOWN} until the warning is cleared up."
    if any(rule.is_by_eye or (rule.basis == "in-sample" and rule.tuning) for rule in rules):
        return f"{_UNKNOWN}: a cutoff was set on the very cases that judge it, which flatters it."
    if any(rule.within_capacity is False for rule in rules) or old.realtime or new.realtime:
        return f"{_UNKNOWN}: a rule may need more room than the limits give."
    if _conditions(pinned) != _conditions(now):
        return f"{_UNKNOWN}: the limits or the way of judging differ, so no run compared the two rules case by case."
    for findings, other, sign in ((new, rules[0], 1), (old, rules[1], -1)):
        if lead := _lead_over(findings, other):
            return _paired_verdict(Words(findings), lead, sign)
    return f"{_UNKNOWN}: no run compared the two rules case by case. That takes both scores or cutoffs in use at once."


def _prices(findings: Findings) -> object:
    """Return all that prices a decision, without the notes and ranges that change no figure."""
    costs = findings.costs
    return costs.actions, costs.outcomes, costs.expanded, dict(costs.fixed_costs)


def _conditions(answered: Answered) -> dict[str, object]:
    """Return the options of a run that bear on how each of its rules is fitted and judged."""
    return {key: value for key, value in answered.job.keywords.items() if key not in _BESIDE_THE_RULES}


def _lead_over(findings: Findings, rule: PolicyResult) -> Difference | None:
    """Return the lead of the described policy over a `rule` of another run, if this run has that very rule.

    A name is not enough, since a score may have been turned round.
    """
    for lead in findings.differences:
        own = findings[lead.against]
        is_named_alike = (own.name_in_programs or own.name) == (rule.name_in_programs or rule.name)
        if is_named_alike and (own.description, own.cells) == (rule.description, rule.cells):
            return lead
    return None


def _paired_verdict(words: Words, lead: Difference, sign: int) -> str:
    """Return whether a paired lead is sure, with its range. `sign` is 1 if it is the present rule's, and else -1."""
    low, high = words.scale.lead_interval(words.findings, lead)
    is_sure = (lead.established and low > 0) or high < 0
    low, high = sorted((sign * low, sign * high))
    paired = "On the same cases under the same stakes"
    if is_sure:
        ends = span(*sorted((abs(low), abs(high))))
        likely = f"{words.voice.with_unit(ends)} {words.scale.words}"
        return f"That is sure, with 95% confidence. {paired}, the difference is likely {likely}."
    if not low < 0 < high:
        return f"{paired}, that could be luck."
    worse, better = words.as_interval_end(-low), words.as_interval_end(high)
    return f"That could be luck. {paired}, the rule now may do from {worse} worse to {better} better."
