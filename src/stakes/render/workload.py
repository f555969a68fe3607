"""How much work each policy makes, and what a capacity does to it."""

from stakes.core.numbers import amount, figure
from stakes.core.results import CapacityUse, Findings, PolicyResult
from stakes.render.document import Block, Bullets, Section, TextTable, Voice, without_empty_columns
from stakes.render.policies import ranked


def workload_section(findings: Findings) -> Section | None:
    policies, actions = ranked(findings), findings.costs.actions
    limited = any(policy.capacity for policy in policies)
    if findings.command != "evaluate" or not (limited or len(actions) > 2):
        return None
    rows = [
        [each.name, *(figure(each.workload[action]) for action in actions), amount(each.overtime_cost or None)]
        for each in policies
        if each.model or each.is_hindsight or limited
    ]
    blocks: list[Block] = [without_empty_columns(TextTable(["Cases that get", *actions, "Overtime cost"], rows))]
    by_gain = [each for each in policies if each.model and any(use.ranked_by == "gain" for use in each.capacity)]
    for policy in {
        each.name: each for each in [findings[findings.recommended or ""], *by_gain[:1]] if each.model
    }.values():
        if policy.capacity:
            blocks.append(Bullets([_use(findings, policy, use) for use in policy.capacity]))
    return Section("Workload", blocks)


def _use(findings: Findings, policy: PolicyResult, use: CapacityUse) -> str:
    voice = Voice(findings.costs)
    text = f"{policy.name} uses {figure(use.used)} of the {figure(use.slots)} places for {use.action}"
    text += f", and is full for {use.full_groups:,} of {use.groups:,} values of {use.per}." if use.per else "."
    if use.scaled:
        whole = (
            f"for each {use.per}" if use.per else f"in {figure(findings.volume)} cases" if findings.volume else "in all"
        )
        text += f" Those are the judged cases' proportion of {use.limit} {whole}."
    if use.slot_value:
        each = f" for each {use.per}" if use.per else ""
        text += f" One more place is worth {voice.money(use.slot_value)}{each} in expectation."
    if use.cutoff is not None:
        measure = (
            f"an expected gain of {amount(use.cutoff)}"
            if use.ranked_by == "gain"
            else f"a score of {figure(use.cutoff, 6)}"
        )
        text += f" A queue that sees one case at a time meets the capacity on average by cutting at {measure}."
    return text
