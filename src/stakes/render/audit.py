"""Sections that let a reader check the arithmetic."""

from collections.abc import Callable

from stakes.core.costs import CostTable
from stakes.core.numbers import figure, in_full
from stakes.core.results import Cell, Findings, PolicyResult
from stakes.render.document import Block, Bullets, Section, TextTable, Voice

ORIENTATION = "Rows are decisions and columns are actual outcomes."
_MOST_ACCOUNTS = 8


def _matrix(costs: CostTable, text: Callable[[int, int], str]) -> TextTable:
    outcomes = range(len(costs.outcomes))
    rows = [[action, *(text(a, y) for y in outcomes)] for a, action in enumerate(costs.actions)]
    return TextTable(["Decision \\ actual", *costs.outcomes], rows)


def costs_section(costs: CostTable) -> Section:
    voice = Voice(costs)

    def cell(action: int, outcome: int) -> str:
        components = costs.cells[action][outcome]
        return " + ".join(x.text if x.name in (None, x.text) else f"{x.text} ({x.name})" for x in components)

    unit = f"In {costs.unit}" if costs.unit else "No unit is stated, so these may be relative weights"
    blocks: list[Block] = [f"{ORIENTATION} {unit}{f'; {costs.scope}' if costs.scope else ''}.", _matrix(costs, cell)]
    notes = []
    for name, parameter in costs.parameters.items():
        value = "is varied" if parameter.value is None else f"= {figure(parameter.value, 12)}"
        bounds = "" if parameter.low is None else f", from {figure(parameter.low, 12)} to {figure(parameter.high, 12)}"
        notes.append(f"{name} {value}{bounds}" + (f" (source: {parameter.source})" if parameter.source else ""))
    notes += [f"Fixed cost of {model}, added once: {voice.money(cost)}" for model, cost in costs.fixed_costs.items()]
    notes += [f"Left out on purpose: {item}" for item in costs.omitted]
    return Section(f"The {voice.noun}s", [*blocks, Bullets(notes)] if notes else blocks)


def account_blocks(costs: CostTable, policy: PolicyResult) -> list[Block]:
    """Count times cost for each cell, and how they add up."""
    voice = Voice(costs)

    def product(cell: Cell) -> str:
        count = "?" if cell.count is None else figure(cell.count, 7)
        if cell.unit_cost is None:
            return f"{count} x ?" if cell.cost is None else f"{count} cases = {in_full(voice.signed(cell.cost))}"
        total = "?" if cell.cost is None else in_full(voice.signed(cell.cost))
        return f"{count} x {figure(voice.signed(cell.unit_cost), 12)} = {total}"

    blocks: list[Block] = [_matrix(costs, lambda a, y: product(policy.cells[a * len(costs.outcomes) + y]))]
    if policy.total_cost is not None:
        extras = {"fixed cost": policy.fixed_cost, "overtime": policy.overtime_cost}
        added = "".join(f", {voice.either('with', 'after')} {in_full(x)} {name}" for name, x in extras.items() if x)
        each = (
            ""
            if policy.cases is None
            else f"; over {figure(policy.cases)} cases, {voice.value(policy.cost_per_case)} each"
        )
        unit = f" {costs.unit}" if costs.unit else ""
        blocks.append(f"Total {in_full(voice.signed(policy.total_cost))}{unit}{added}{each}.")
    return blocks


def is_from_rates(policy: PolicyResult) -> bool:
    """Whether it is known only per case. Its `Findings.sums` are then shares of the cases, and not counts."""
    return all(cell.count is None for cell in policy.cells)


def _share_blocks(findings: Findings, policy: PolicyResult) -> list[Block]:
    """Share of the cases times cost for each cell, and how they add up."""
    costs, voice = findings.costs, Voice(findings.costs)

    def product(action: int, outcome: int) -> str:
        share = findings.sums[policy.name][action][outcome][0] or 0.0
        each = policy.cells[action * len(costs.outcomes) + outcome].unit_cost
        if each is None:
            return f"{figure(100 * share, 7)}% x ?"
        return f"{figure(100 * share, 7)}% x {figure(voice.signed(each), 12)} = {in_full(share * voice.signed(each))}"

    blocks: list[Block] = [_matrix(costs, product)]
    if policy.cost_per_case is not None:
        unit = f" {costs.unit}" if costs.unit else ""
        fixed = f"{in_full(policy.fixed_cost)} fixed cost spread over {figure(findings.volume)} cases"
        added = f", {voice.either('with', 'after')} {fixed}" if policy.fixed_cost else ""
        blocks.append(f"In all, {in_full(voice.signed(policy.cost_per_case))}{unit} a case{added}.")
    return blocks


def account_sections(findings: Findings) -> list[Section]:
    """Of the recommended policy or, from counts, of the cheapest few models too."""
    shown = [findings[findings.recommended]] if findings.recommended else []
    if findings.command == "compare":
        models = [each for each in findings.policies if each.model and each not in shown]
        shown += sorted(models, key=lambda each: getattr(each, findings.ranked_by) or 0)
    noun = Voice(findings.costs).noun
    return [
        Section(f"Share x {noun}: {policy.name}", [ORIENTATION, *_share_blocks(findings, policy)])
        if is_from_rates(policy)
        else Section(f"Count x {noun}: {policy.name}", [ORIENTATION, *account_blocks(findings.costs, policy)])
        for policy in shown[:_MOST_ACCOUNTS]
    ]
