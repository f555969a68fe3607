"""Policies under the names that text and charts call them by."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from stakes.core.results import Findings, PolicyResult

Value = TypeVar("Value")


def as_spoken(findings: Findings) -> Findings:
    """With each policy that has a label called by it throughout. Programs go on using the names."""
    labels = {policy.name: policy.label for policy in findings.policies if policy.label}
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
        sums=keyed(findings.sums),
        break_even=ranges
        and replace(
            ranges, ranges=tuple(replace(x, best=each(x.best)) for x in ranges.ranges), costs=keyed(ranges.costs)
        ),
        winner_map=grid and replace(grid, best=tuple(tuple(map(each, row)) for row in grid.best)),
        robustness=regret
        and replace(
            regret, worst_regret=keyed(regret.worst_regret), safest=one(regret.safest), loses_to=each(regret.loses_to)
        ),
    )
