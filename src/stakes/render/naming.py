"""Policies under the names that text and charts call them by. Programs go on using the names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from stakes.core.costs import CostTable
from stakes.core.results import Findings, PolicyResult
from stakes.render.policies import common_rule

Value = TypeVar("Value")

# For a model's rules other than the one that stands for it.
_RULE_WORDS = {
    "tuned": "best cut on past cases",
    "constrained": "set to meet what was asked",
    "expected-cost": "scores as they are",
    "calibrated": "scores corrected",
}


def verb(costs: CostTable, action: str, of: str = "") -> str:
    """The action as something to do, and `of` as its object. One that is named after an outcome is a verdict."""
    words = ("treat", of, "as", action) if action in costs.outcomes else (action, of)
    return " ".join(filter(None, words))


def as_spoken(findings: Findings) -> Findings:
    """With each policy that has a label called by it throughout."""
    return _renamed(findings, {policy.name: policy.label for policy in findings.policies if policy.label})


def plain_names(findings: Findings) -> dict[str, str]:
    """By name, what the answer calls each policy. The rule that stands for a model is called by the model alone."""
    names = {policy.name: _plain_name(findings, policy) for policy in findings.policies}
    uses = Counter(names.values())
    return {name: plain if uses[plain] == 1 else name for name, plain in names.items()}


def in_plain_words(findings: Findings) -> Findings:
    """With none of our rules' names, also in its sentences."""
    names = plain_names(findings)
    quoted: dict[str, str] = {}
    for policy in findings.policies:
        # "perfect" is also an everyday word, and may be a column.
        if (plain := names[policy.name]) != policy.name and not policy.is_hindsight:
            shown = f'"{plain}"' if policy.is_baseline or "," in plain else plain
            quoted |= dict.fromkeys([policy.name, policy.label or policy.name], shown)
    if not quoted:
        return findings
    mention = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(quoted, key=len, reverse=True)))})(?!\w)")

    def reworded(text: str) -> str:
        return mention.sub(lambda match: quoted[match[0]], text)

    return replace(
        _renamed(findings, names),
        caveats=tuple(replace(caveat, message=reworded(caveat.message)) for caveat in findings.caveats),
        diagnosis=tuple(map(reworded, findings.diagnosis)),
    )


def _plain_name(findings: Findings, policy: PolicyResult) -> str:
    if policy.is_baseline:
        return policy.label or verb(findings.costs, policy.action or policy.name, "every case")
    if policy.is_hindsight:
        return "with hindsight"
    model = str(policy.model)
    rest = policy.name.removeprefix(model).replace(" @ ", ", cut at ")
    if findings.command == "compare":
        return model + rest
    if policy.rule == "given":
        return "today's policy" if policy.name == findings.reference else model
    if policy.rule == "stated":
        return model + rest.replace(" stated", " as saved" * policy.is_saved, 1)
    if policy.rule == "most-likely":
        return f"{model}, cut at 0.5" if policy.bands else f"{model}, likeliest outcome"
    if policy.rule == "segmented":
        return f"{model} by {findings.tuned_by}"
    if policy.rule == common_rule(findings) and _is_segmented(findings, model):
        return f"{model}, one rule for all"
    return model if policy.shortlisted else f"{model}, {_RULE_WORDS.get(policy.rule, policy.rule)}"


def _is_segmented(findings: Findings, model: str) -> bool:
    return any(x.model == model and x.rule == "segmented" and x.shortlisted for x in findings.policies)


def _renamed(findings: Findings, labels: Mapping[str, str]) -> Findings:
    if not labels:
        return findings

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
        return replace(old, name=one(old.name), savings=savings, swaps_against=optional(old.swaps_against))

    ranges, grid, regret = findings.break_even, findings.winner_map, findings.robustness
    return replace(
        findings,
        policies=tuple(map(policy, findings.policies)),
        best=each(findings.best),
        recommended=optional(findings.recommended),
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
