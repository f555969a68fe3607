"""Policies and costs under the names that text and charts call them by. Programs go on using their own names."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from stakes.core.costs import CostTable
from stakes.core.numbers import readable
from stakes.core.results import Findings, PolicyResult
from stakes.core.results.names import names_in_text

Value = TypeVar("Value")

# Labels that say nothing without their column.
_BARE_LABELS = ("1", "0", "true", "false", "yes", "no", "y", "n", "t", "f", "1.0", "0.0")
_CELLS = {"fp": "a false alarm", "fn": "a miss", "tp": "a catch", "tn": "a right pass"}


def is_bare(outcome: str) -> bool:
    """Whether the label means nothing to a reader who has not seen the file, as "1" and "yes" do not."""
    return outcome.lower() in _BARE_LABELS or outcome.isdecimal()


def cases_of(outcome: str, positive: str | None) -> str:
    """The cases that have this outcome, in words that can follow "30% of the"."""
    if not is_bare(outcome):
        return f"{outcome} cases"
    if positive is None:
        return f"cases of class {outcome}"
    return "positive cases" if outcome == positive else "negative cases"


def cost_name(costs: CostTable, name: str, positive: str | None) -> str:
    """A parameter or a cell of the costs within a sentence, such as "the cost of a miss" for `fn`."""
    parameter, noun = costs.parameters.get(name), "profit" if costs.profit else "cost"
    if parameter and parameter.label:
        has_article = parameter.label.lower().startswith(("the ", "a ", "an "))
        return parameter.label if has_article else f"the {parameter.label}"
    for action, outcome in costs.positions() if parameter is None or costs.shorthand else ():
        if costs.cell_name(action, outcome) == name:
            cell = f'"{costs.actions[action]}" on {cases_of(costs.outcomes[outcome], positive)}'
            return f"the {noun} of {_CELLS[name] if costs.shorthand else cell}"
    return f'the estimate "{name}"' if parameter else f"the {name}"


def plain_names(findings: Findings) -> dict[str, str]:
    """By name, what every output calls each policy."""
    of_counts = findings.command == "compare"
    return names_in_text(findings.policies, findings.costs, findings.reference, findings.tuned_by, of_counts=of_counts)


def in_plain_words(findings: Findings) -> Findings:
    """With none of our rules' names, also in its sentences. Findings that are so already stay as they are."""
    if findings.policies[0].name_in_programs is not None:
        return findings
    names = plain_names(findings)
    quoted: dict[str, str] = {}
    for policy in findings.policies:
        # "perfect" is also an everyday word, and may be a column.
        if (plain := names[policy.name]) != policy.name and not policy.is_hindsight:
            shown = f'"{plain}"' if policy.is_baseline or "," in plain else plain
            quoted |= dict.fromkeys([policy.name, policy.label or policy.name], shown)
    if not quoted:
        return _renamed(findings, names)
    mention = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(quoted, key=len, reverse=True)))})(?!\w)")

    def reworded(text: str) -> str:
        return re.sub("^today's", "Today's", mention.sub(lambda match: quoted[match[0]], text))

    return replace(
        _renamed(findings, names),
        caveats=tuple(replace(caveat, message=reworded(caveat.message)) for caveat in findings.caveats),
        diagnosis=tuple(map(reworded, findings.diagnosis)),
    )


def _renamed(findings: Findings, labels: Mapping[str, str]) -> Findings:
    def one(name: str) -> str:
        return labels.get(name, name)

    def optional(name: str | None) -> str | None:
        return name and one(name)

    def each(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(one, names))

    def keyed(entries: Mapping[str, Value]) -> dict[str, Value]:
        return {one(name): value for name, value in entries.items()}

    def policy(old: PolicyResult) -> PolicyResult:
        savings = tuple(replace(saving, against=one(saving.against)) for saving in old.savings)
        against = optional(old.swaps_against)
        renamed = replace(old, name=one(old.name), name_in_programs=old.name, savings=savings, swaps_against=against)
        return replace(renamed, description=old.description and readable(old.description))

    ranges, grid, regret = findings.break_even, findings.winner_map, findings.robustness
    return replace(
        findings,
        policies=tuple(map(policy, findings.policies)),
        best=each(findings.best),
        recommended=optional(findings.recommended),
        chosen=optional(findings.chosen),
        reference=optional(findings.reference),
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
