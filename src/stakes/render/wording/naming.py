"""This module names policies and costs for text and charts. The JSON and Python keep names of their own."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from stakes.core.costs import CostTable
from stakes.core.numbers import readable
from stakes.core.results import Findings, PolicyResult
from stakes.core.results.names import PlainName, names_in_text
from stakes.core.words import capital

Value = TypeVar("Value")

# These outcome labels mean nothing without the name of their column.
_BARE_LABELS = ("1", "0", "true", "false", "yes", "no", "y", "n", "t", "f", "1.0", "0.0")
_CELLS = {"fp": "a false alarm", "fn": "a miss", "tp": "a catch", "tn": "a right pass"}


def is_bare(outcome: str) -> bool:
    """Return whether an outcome's label means nothing to a reader who has not seen the file, such as "1" or "yes"."""
    return outcome.lower() in _BARE_LABELS or outcome.isdecimal()


def cases_of(outcome: str, positive: str | None) -> str:
    """Return words for the cases with this outcome, such as "fraud cases".

    A label such as 1 or "no" gives "positive cases" or "negative cases" or, if `positive` is None, "cases of class 1".
    """
    if not is_bare(outcome):
        return f"{outcome} cases"
    if positive is None:
        return f"cases of class {outcome}"
    return "positive cases" if outcome == positive else "negative cases"


def cost_name(costs: CostTable, name: str, positive: str | None) -> str:
    """Return what a sentence calls a parameter or a cell of the costs, such as "the cost of a miss" for `fn`."""
    noun, takes_the = _cost_noun(costs, name, positive)
    return f"the {noun}" if takes_the else noun


def cost_label(costs: CostTable, name: str, positive: str | None) -> str:
    """Return the label of a box or an axis for a parameter or a cell of the costs, such as "Cost of a miss"."""
    noun, takes_the = _cost_noun(costs, name, positive)
    return capital(noun) if takes_the else noun


def _cost_noun(costs: CostTable, name: str, positive: str | None) -> tuple[str, bool]:
    """Return the words for a parameter or a cell of the costs, and whether a sentence puts "the" before them."""
    parameter, noun = costs.parameters.get(name), "profit" if costs.profit else "cost"
    if parameter and (typed := parameter.label):
        # The user's own label may come with an article.
        if typed.startswith("the "):
            return typed.removeprefix("the "), True
        return typed, not typed.lower().startswith(("the ", "a ", "an "))
    for action, outcome in costs.positions() if parameter is None or costs.shorthand else ():
        if costs.cell_name(action, outcome) == name:
            cell = f'"{costs.actions[action]}" on {cases_of(costs.outcomes[outcome], positive)}'
            return f"{noun} of {_CELLS[name] if costs.shorthand else cell}", True
    return f'estimate "{name}"' if parameter else name, True


def plain_names(findings: Findings) -> dict[str, PlainName]:
    """Return the name that text and charts give each policy, keyed by its name in the JSON and in Python."""
    of_counts = findings.command == "compare"
    return names_in_text(findings.policies, findings.costs, findings.reference, findings.tuned_by, of_counts=of_counts)


def in_a_sentence(name: str, *, is_baseline: bool) -> str:
    """Return a policy's plain name in quotes if it would run into the sentence around it, and otherwise as it is.

    A baseline's name would, since it is a clause. So would any name with a comma, even one that the user chose.
    """
    return f'"{name}"' if is_baseline or "," in name else name


def in_plain_words(findings: Findings) -> Findings:
    """Return the findings with each policy renamed from its name in the JSON to the one that readers see.

    Mentions in the caveats and the diagnosis are renamed too. Findings that are already renamed are returned as they
    are.
    """
    if findings.policies[0].name_in_programs is not None:
        return findings
    names = plain_names(findings)
    quoted: dict[str, str] = {}
    for policy in findings.policies:
        # "perfect" is also an everyday word, and may be a column.
        if (plain := names[policy.name].text) != policy.name and not policy.is_hindsight:
            shown = in_a_sentence(plain, is_baseline=policy.is_baseline)
            quoted |= dict.fromkeys([policy.name, policy.label or policy.name], shown)
    if not quoted:
        return _renamed(findings, names)
    mention = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(quoted, key=len, reverse=True)))})(?!\w)")

    def reworded(text: str) -> str:
        """Return a sentence with each policy that it mentions under its plain name."""
        return re.sub("^today's", "Today's", mention.sub(lambda match: quoted[match[0]], text))

    return replace(
        _renamed(findings, names),
        caveats=tuple(replace(caveat, message=reworded(caveat.message)) for caveat in findings.caveats),
        diagnosis=tuple(map(reworded, findings.diagnosis)),
    )


def _renamed(findings: Findings, labels: Mapping[str, PlainName]) -> Findings:
    """Return the findings with every field that names a policy changed by `labels`, from old name to new."""

    def one(name: str) -> str:
        """Return a policy's new name, or the same name if it has no other."""
        return labels[name].text if name in labels else name

    def optional(name: str | None) -> str | None:
        """Return a policy's new name, or None for None."""
        return name and one(name)

    def each(names: Iterable[str]) -> tuple[str, ...]:
        """Return the new names of several policies."""
        return tuple(map(one, names))

    def keyed(entries: Mapping[str, Value]) -> dict[str, Value]:
        """Return a copy of a mapping from policy names, with each key replaced by that policy's new name."""
        return {one(name): value for name, value in entries.items()}

    def policy(old: PolicyResult) -> PolicyResult:
        """Return a policy's result with the new names, for itself and for those that it is compared with."""
        savings = tuple(replace(saving, against=one(saving.against)) for saving in old.savings)
        against = optional(old.swaps_against)
        renamed = replace(old, name=one(old.name), name_in_programs=old.name, savings=savings, swaps_against=against)
        description = old.description and readable(old.description)
        return replace(renamed, description=description, is_named_by_cut=labels[old.name].has_cut)

    ranges, grid, regret, gate = findings.break_even, findings.winner_map, findings.robustness, findings.gate
    return replace(
        findings,
        policies=tuple(map(policy, findings.policies)),
        best=each(findings.best),
        recommended=optional(findings.recommended),
        chosen=optional(findings.chosen),
        reference=optional(findings.reference),
        gate=gate and replace(gate, policy=one(gate.policy), against=one(gate.against)),
        differences=tuple(replace(x, policy=one(x.policy), against=one(x.against)) for x in findings.differences),
        leeway=tuple(replace(x, below=each(x.below), above=each(x.above)) for x in findings.leeway),
        segments=tuple(
            replace(segment, policies=tuple(replace(x, name=one(x.name)) for x in segment.policies))
            for segment in findings.segments
        ),
        drift=tuple(replace(row, policy=one(row.policy)) for row in findings.drift),
        capacity_table=tuple(replace(row, policy=one(row.policy)) for row in findings.capacity_table),
        knock_outs=tuple(replace(row, policy=one(row.policy)) for row in findings.knock_outs),
        sums=keyed(findings.sums),
        break_even=ranges
        and replace(
            ranges, ranges=tuple(replace(x, best=each(x.best)) for x in ranges.ranges), costs=keyed(ranges.costs)
        ),
        by_value=tuple(replace(row, policy=one(row.policy)) for row in findings.by_value),
        winner_map=grid and replace(grid, best=tuple(tuple(map(each, row)) for row in grid.best)),
        robustness=regret
        and replace(
            regret,
            worst_regret=keyed(regret.worst_regret),
            safest=one(regret.safest),
            loses_to=each(regret.loses_to),
            retuned=tuple(replace(x, policy=one(x.policy)) for x in regret.retuned),
        ),
    )
