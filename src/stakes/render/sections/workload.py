"""These sections show how much work each policy makes, and what a capacity does to it."""

from collections.abc import Iterator

from stakes.core.numbers import amount, figure
from stakes.core.results import CapacityRow, CapacityUse, Findings, PolicyResult
from stakes.core.words import counted
from stakes.render.layout.document import Block, Bullets, Section, TextTable, Voice, without_empty_columns
from stakes.render.sections.capacity_worth import CapacityWorth, batch_words
from stakes.render.sections.policies import has_workload, ranked
from stakes.render.wording.periods import people, period_of
from stakes.render.wording.scale import scale_of


def workload_section(findings: Findings) -> Section | None:
    """Return the table of how many cases each policy gives each action.

    It is None outside `evaluate`, and with just two actions and no limit.
    """
    if not has_workload(findings):
        return None
    policies, actions, scale = ranked(findings), findings.costs.actions, scale_of(findings)
    limited = any(policy.capacity for policy in policies)

    def overtime(policy: PolicyResult) -> str:
        """Return the policy's overtime cost as text in the answer's units, such as per day, or "-" for none."""
        return amount(scale.of(policy.overtime_cost, policy) or None)

    rows = [
        [each.name, *(figure(each.workload[action]) for action in actions), overtime(each)]
        for each in policies
        if each.model or each.is_hindsight or limited
    ]
    blocks: list[Block] = [
        f"How each policy divides the {figure(policies[0].cases)} judged cases:",
        without_empty_columns(TextTable(["Policy", *actions, f"Overtime {scale.words}"], rows)),
    ]
    worth = CapacityWorth.of(findings)
    policy = findings[worth.stated.policy if worth else findings.described or ""]
    if policy.capacity and policy.rule != "always":
        facts = [fact for use in policy.capacity for fact in _limit_facts(findings, policy, use, worth)]
        blocks.append(Bullets(facts))
    return Section("Workload", blocks)


def capacity_section(findings: Findings) -> Section | None:
    """Return the section on what other sizes of the capacity, budget or team would save, or None."""
    worth = CapacityWorth.of(findings)
    if worth is None or len(worth.rows) < 2:
        return None
    title = (
        "With more or fewer people" if findings.staffing else f"With more or less {worth.noun} to {worth.use.action}"
    )
    totals = " The second column is a total over all the judged cases." if worth.use.per or findings.volume else ""
    return Section(title, [_capacity_table(worth), worth.note + totals])


def _capacity_table(worth: CapacityWorth) -> TextTable:
    """Return the table of use, cost and saving at each size of the limit, with the stated size marked."""
    voice, per = Voice(worth.findings.costs), worth.use.per
    # "a day" reads well in each row; "for each region" is said once.
    in_rows = not per or period_of(worth.findings, per)

    def size_label(row: CapacityRow) -> str:
        """Return the row's first cell, such as "20 a day (stated)" or "2 people: 20 a day"."""
        size = worth.size(row) if in_rows else row.limit
        if row.staff is None:
            return f"{size} (stated)" if row.is_stated else size
        return f"{people(row.staff)}: {size} (chosen)" if row.is_stated else f"{people(row.staff)}: {size}"

    rows = [
        [
            size_label(row),
            figure(row.used),
            voice.value(worth.cost(row)),
            "-" if row.is_stated else amount(worth.saving(row)),
        ]
        for row in worth.rows
    ]
    capacity = worth.noun.capitalize() + ("" if in_rows else f" {worth.each}")
    headers = [
        capacity,
        "Spent" if worth.use.spend else "Cases taken",
        f"{voice.noun.capitalize()} {worth.scale.words}",
        worth.heading,
    ]
    return TextTable(headers, rows, marked=[worth.rows.index(worth.stated)])


def _limit_facts(
    findings: Findings, policy: PolicyResult, use: CapacityUse, worth: CapacityWorth | None
) -> Iterator[str]:
    """Yield sentences on the policy's `use` of one capacity or budget: how much room it has, and how much it takes.

    For a capacity, others may say what room for one more case is worth, and which cutoff would fill it on average.
    """
    voice, batch = Voice(findings.costs), batch_words(findings, use)
    text = f"{policy.name} has room to {use.action} {counted(use.slots, 'case')} and takes {figure(use.used)}"
    if use.spend:
        text = f"{policy.name} has {amount(use.slots)} to {use.action} with, and spends {amount(use.used)}"
    text += f", {figure(use.overtime_cases)} of them on overtime." if use.overtime_cases else "."
    if use.scaled:
        text += f" That room is the judged cases' part of {use.limit} {batch}."
    if use.per:
        period = period_of(findings, use.per)
        groups = counted(use.groups, period) if period else f"the {counted(use.groups, 'group')} by {use.per}"
        text += f" It is full {'on' if period == 'day' else 'in'} {use.full_groups:,} of {groups}."
    yield text
    if use.spend:
        return
    # If the table of capacities has a row for one more place, a second figure for the same thing would only puzzle.
    if use.slot_value and not (worth and worth.one_more):
        each = f" {batch}" if use.per else ""
        value = f"{voice.either('save', 'earn')} about {voice.money(use.slot_value)}{each}"
        room = f"to {use.action}" if len(policy.capacity) > 1 else "for"
        yield f"Going by the scores, room {room} one more case{each} would {value}."
    if use.cutoff is not None and not use.overtime_cases:
        measure = (
            f"an expected gain of {voice.money(use.cutoff)}"
            if use.ranked_by == "gain"
            else f"a score of {figure(use.cutoff, 6)}"
        )
        room = f"the room to {use.action}" if len(policy.capacity) > 1 else "the capacity"
        yield (
            f"If cases must be decided as they arrive, a cutoff at {measure} fills {room} on average; "
            "--realtime sets such a cutoff on the tuning cases."
        )
