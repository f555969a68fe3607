"""This module describes a saved policy, and what it did with new cases, in words and as data."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from stakes.core.applied import Applied, SetAside
from stakes.core.labels import get_decision, period_or_column
from stakes.core.numbers import figure, percent
from stakes.core.policy import PolicySpec
from stakes.core.words import counted, series
from stakes.render.layout.document import Block, Bullets, Section, TextTable, Voice, without_empty_columns
from stakes.render.plain_data import FORMAT


def _promised_cost(policy: PolicySpec) -> str:
    """Return words for the cost per case that the policy had when it was saved, such as "4.20 EUR a case (95% interval
    3.9 to 4.5)", with anything that this leaves out.
    """
    promise, voice = policy.promise, Voice(policy.costs)
    interval = "" if promise.low is None else f" (95% interval {voice.interval(promise.low, promise.high)})"
    seen = ", among those whose outcomes were seen" if promise.unobserved_share else ""
    pay = ", before the team's pay" if policy.constraints.team else ""
    return f"{voice.money(voice.signed(promise.cost_per_case))} a case{interval}{seen}{pay}"


def _constraints_on_average(policy: PolicySpec) -> str:
    """Return a list in words of the limits and targets that the policy keeps only on average, rather than in every
    batch.

    The description of its rule leaves these out.
    """
    constraints, per = policy.constraints.on_average, policy.constraints.per
    scope = f" for each {period_or_column(per)}" if per else ""
    limits = [f"a {limit.wording.noun} of {limit} to {limit.subject}{scope}" for limit in constraints.limits]
    return series([*limits, *(target.rate_in_words(target.wanted) for target in constraints.targets)])


def _policy_facts(policy: PolicySpec) -> dict[str, str]:
    """Return the facts that describe a saved policy, by label: its rule, columns, and promised cost and workload."""
    promise = policy.promise
    shares = zip(policy.costs.actions, promise.action_shares, strict=True)
    return {
        "Rule": policy.in_words,
        **({"Kept on average": _constraints_on_average(policy)} if policy.constraints.on_average else {}),
        "Reads": series(policy.columns) if policy.columns else "no columns",
        f"Promised {Voice(policy.costs).noun}": _promised_cost(policy),
        "Promised workload": ", ".join(f"{action} {percent(share)}" for action, share in shares),
    }


def _judged_on(policy: PolicySpec) -> str:
    """Return a sentence on which cases judged the policy, and when."""
    promise = policy.promise
    return f"Judged on {counted(promise.cases, 'case')} from {promise.source} ({promise.basis}), on {promise.date}."


def policy_outline(policy: PolicySpec) -> list[Section]:
    """Return the section that describes a saved policy, as a list for the terminal."""
    facts = [f"{name}: {fact}." for name, fact in _policy_facts(policy).items()]
    return [Section(f"Policy {policy.name}", [Bullets([*facts, _judged_on(policy)])])]


def policy_table(policy: PolicySpec) -> list[Section]:
    """Return the section that describes a saved policy, as a table for a notebook, where a long rule has room."""
    table = TextTable(["Policy", policy.name], list(_policy_facts(policy).items()), labels=2)
    return [Section("", [table, _judged_on(policy)])]


def applied_outline(applied: Applied) -> list[Section]:
    """Return the sections printed after a policy decides new cases: workload, cost, rows set aside and caveats."""
    policy = applied.policy
    rows = [
        [row.action, figure(row.cases), percent(row.share), percent(row.promised_share), figure(row.overtime_cases)]
        for row in applied.workload
    ]
    waiting = {column: cases for column, cases in applied.waiting.items() if cases}
    # The promised shares are of the final actions, so they would mislead beside those of an unfinished batch.
    rows = [[*row[:3], "-", row[4]] for row in rows] if waiting else rows
    rows += [[get_decision(x), figure(cases), percent(cases / applied.cases), "-", "-"] for x, cases in waiting.items()]
    blocks: list[Block] = [
        f"The rule is to {policy.in_words}.",
        without_empty_columns(TextTable(["Action", "Cases", "Share", "Promised", "On overtime"], rows)),
        *(_waiting_paragraphs(applied) if waiting else _cost_paragraphs(applied)),
    ]
    if applied.spent is not None:
        blocks.append(f"It spends {Voice(policy.costs).money(applied.spent)} in all.")
    if applied.tied_cases:
        order = (
            f"lowest {applied.tie_break}" if applied.tie_break else "a digest of each row; --tie-break sets an order"
        )
        blocks.append(f"{counted(applied.tied_cases, 'case')} tied for the last places, which went by {order}.")
    decided = f"{applied.cases - sum(waiting.values()):,} of " if waiting else ""
    sections = [Section(f"Decided {decided}{counted(applied.cases, 'case')} into {applied.output}", blocks)]
    if applied.set_aside:
        sections.append(_set_aside(applied.set_aside))
    if applied.caveats:
        sections.append(Section("Take care", [Bullets([caveat.message for caveat in applied.caveats])]))
    return sections


def _set_aside(aside: SetAside) -> Section:
    """Return the section on the rows that could not be decided: how many, why, and the file that holds them."""
    if not aside.cases:
        return Section("Set aside no rows", [f"Every row was decided, so {aside.output} has only its header."])
    reasons = [f"{counted(rows, 'row')}: {reason}" for reason, rows in aside.reasons.items()]
    remark = "They have no decision, and are in none of the figures above."
    return Section(f"Set aside {counted(aside.cases, 'row')} into {aside.output}", [remark, Bullets(reasons)])


def _cost_per_case(applied: Applied) -> float | None:
    """Return the mean expected cost of the cases for which it is known, or None if there are none."""
    cases = applied.cases - applied.unscored_cases - sum(applied.waiting.values())
    return applied.expected_cost / cases if applied.expected_cost is not None and cases else None


def _waiting_paragraphs(applied: Applied) -> Iterator[str]:
    """Yield a paragraph for each priced score that cases wait for: what it will cost, and what to do next."""
    costs = applied.policy.costs
    for column, cases in ((column, cases) for column, cases in applied.waiting.items() if cases):
        total = Voice(costs).money(costs.price_of(column) * cases)
        yield (
            f"Get {column} for the {counted(cases, 'case')} that {'needs' if cases == 1 else 'need'} it, at {total} in "
            "all. Then apply the policy again."
        )


def _cost_paragraphs(applied: Applied) -> Iterator[str]:
    """Yield paragraphs on what the newly decided cases are expected to cost, beside the cost that the policy had when
    saved.

    That earlier cost and its interval are of the cases that judged the policy, and not of these.
    """
    policy, voice = applied.policy, Voice(applied.policy.costs)
    promise, noun = policy.promise, voice.noun
    judged = f"On the {counted(promise.cases, 'case')} that judged the policy, the {noun} was {_promised_cost(policy)}."
    if promise.unobserved_share:
        yield f"{judged} The others have no known {noun}."
        return
    if applied.expected_cost is None:
        total = voice.money(voice.signed(promise.cost_per_case * applied.cases))
        yield f"{judged} If these cases are like those, their {noun} will be about {total} in all."
        return
    each = applied.expected_cost / applied.cases
    overtime = ", with overtime" if any(row.overtime_cases for row in applied.workload) else ""
    overtime += f", with the price of {series(policy.costs.prices)}" if policy.costs.prices else ""
    if applied.unscored_cases:
        yield f"No expected {noun} is known for {counted(applied.unscored_cases, 'knocked-out case')} without a score."
        if others := applied.cases - applied.unscored_cases:
            total = voice.money(voice.signed(applied.expected_cost))
            rest = f"the other {counted(others, 'case')}{overtime}"
            yield f"That of {rest}, going by their probabilities, is {total} in all."
        yield judged
        return
    yield (
        f"Expected {noun} of these cases{overtime}, going by their probabilities: "
        f"{voice.money(voice.signed(applied.expected_cost))} in all, or {voice.money(voice.signed(each))} a case."
    )
    if promise.low is None or promise.high is None or promise.low <= each <= promise.high:
        yield judged
        return
    side = voice.either("above", "below") if each > promise.high else voice.either("below", "above")
    yield (
        f"{judged} That interval is for the average of cases like those, from their real outcomes. The expected {noun} "
        f"is {side} it because these cases differ from those, if only by chance, or because the probabilities are off."
    )


def applied_data(applied: Applied) -> dict[str, Any]:
    """Return what a policy did with new cases, as a dictionary for JSON."""
    policy, expected, aside = applied.policy, applied.expected_cost, applied.set_aside
    promise = policy.promise
    return {
        "format": FORMAT,
        "unit": policy.costs.unit,
        "policy": policy.name,
        "description": policy.in_words,
        "source": applied.source,
        "output": applied.output,
        "cases": applied.cases,
        "workload": [asdict(row) for row in applied.workload],
        "flag_rate": applied.flag_rate,
        "expected_cost": expected,
        "expected_cost_per_case": _cost_per_case(applied),
        "unscored_cases": applied.unscored_cases,
        "waiting": dict(applied.waiting),
        "promise": {
            "flag_rate": None if policy.flag is None else promise.action_shares[policy.flag],
            "cost_per_case": promise.cost_per_case,
            "low": promise.low,
            "high": promise.high,
        },
        "spent": applied.spent,
        "tied_cases": applied.tied_cases,
        "tie_break": applied.tie_break,
        "set_aside": aside
        and {
            "output": aside.output,
            "cases": aside.cases,
            "reasons": [{"reason": reason, "cases": cases} for reason, cases in aside.reasons.items()],
        },
        "caveats": [{"code": caveat.code, "message": caveat.message} for caveat in applied.caveats],
    }
