"""The team, what happens when cases are decided on arrival, and the cases whose outcomes were never seen."""

from collections.abc import Iterator

from stakes.core.numbers import Number, figure
from stakes.core.results import Overflow, Realtime
from stakes.core.words import counted, series
from stakes.render.answer.words import Words, count, share
from stakes.render.wording.periods import each_period, people


def staff(words: Words) -> str | None:
    team, volume = words.findings.staffing, words.findings.volume
    if team is None:
        return None
    per = words.chosen.capacity[0].per
    each = (
        each_period(words.findings, per)
        if per
        else f"in {figure(volume)}"
        if volume
        else "in all (for each day, give --per)"
    )
    work = words.verb(team.action, f"{counted(team.cases_each, 'case')} {each} for {words.money(team.pay_each)}")
    if not team.staff:
        return ". ".join([f"nobody, where one person can {work}", *_other_teams(words, 0)])
    text = f"{people(team.staff)}, {'each to' if team.staff > 1 else 'to'} {work}. The figures here include their pay"
    return ". ".join([text, *_other_teams(words, team.staff)])


def _other_teams(words: Words, size: int) -> Iterator[str]:
    """Nobody, one person fewer and one more, by the table of capacities."""
    findings = words.findings
    rows = {row.staff: row for row in findings.capacity_table if not row.small}
    if size not in rows or not rows[size].is_stated or findings.realtime:
        return
    if findings.floors and not rows[size].is_tuned_again:
        return
    names = {0: "having nobody", size - 1: "one fewer", size + 1: "one more" if size else "one person"}
    extras = {name: rows[n].total_cost - rows[size].total_cost for n, name in names.items() if n in rows and n != size}
    if extras:
        yield "After pay, " + series(f"{name} would {_change(words, x)}" for name, x in extras.items())
    if min(extras.values(), default=0) >= 0:
        return
    if findings.staffing and findings.staffing.is_saved:
        yield "This is the saved rule's team. To choose its size afresh, state the staff again"
    elif words.overruled:
        yield "The team was sized for the recommended rule"
    else:
        yield f"That could be luck, so keep to {size:,}: it did best on the cases that set the rule"


def _change(words: Words, on_judged_cases: Number) -> str:
    if (extra := words.scale.of(on_judged_cases, words.chosen)) > 0:
        return words.voice.either("cost {} more", "earn {} less").format(words.money(extra)) + f" {words.scale.words}"
    return f"{words.voice.save} {words.scaled(-extra)}" if extra else "change nothing"


def overflow(words: Words) -> str | None:
    realtime = words.findings.realtime
    if realtime is None or not any(each.average_use for each in realtime.overflows):
        return None
    several = len(realtime.overflows) > 1
    passed = [
        _overflows(words, flow, f" to {words.verb(flow.action)}" if several else "") for flow in realtime.overflows
    ]
    opening = [f"The rule exceeds {'; and '.join(filter(None, passed))}"] if any(passed) else []
    text = ". ".join([*opening, *_against_batch(words, realtime)])
    return text and text[0].lower() + text[1:]


def _overflows(words: Words, flow: Overflow, of_action: str) -> str | None:
    """How often a limit is passed, if it is for each of several batches."""

    def size(value: float) -> str:
        return figure(value, 3) if flow.is_budget else count(round(value, 1))

    if flow.per is None:
        return None
    period = words.findings.period
    groups = counted(flow.groups, period.unit) if period else f"{flow.groups:,} values of {flow.per}"
    where = "on" if period and period.unit == "day" else "in"
    limit = f"the {'budget' if flow.is_budget else 'capacity'}{of_action} {where}"
    if not flow.groups_over:
        return f"{limit} none of {groups}"
    most = f" on average and {size(flow.largest_excess)} at most" if flow.groups_over > 1 else ""
    return f"{limit} {flow.groups_over:,} of {groups}, by {size(flow.average_excess)}{most}"


def _against_batch(words: Words, realtime: Realtime) -> Iterator[str]:
    own, period = words.chosen.total_cost or 0, words.findings.period
    batch = f"each whole {period.unit}" if period else "all the cases"
    seeing = f"seeing {batch} first"
    others = {
        "turning late arrivals away": None if realtime.turned_away_cost == own else realtime.turned_away_cost,
        seeing if realtime.turned_away_cost is None else f"keeping to the limit by {seeing}": realtime.batch_cost,
    }
    if realtime.turned_away_cost != own:
        yield "The figures " + (
            "include the overtime" if realtime.turned_away_cost is None else "assume that all get a place"
        )
    if changes := [f"{how} would {_change(words, x - own)}" for how, x in others.items() if x is not None]:
        yield f"Against those figures, {series(changes)}"


def unseen(words: Words) -> str | None:
    cases = words.findings.unobserved
    if cases is None:
        return None
    side = " among those held out" * (words.findings.basis == "held-out")
    text = (
        f'{counted(cases.cases, "more case")}{side} ({share(cases.share)} of all) got "{cases.action}" from '
        "today's policy and have no outcome. "
    )
    if words.findings.knock_outs and words.reference and words.reference.rule != "given":
        text += "Today's policy is taken to have the same knock-outs. "
    moved = [words.verb(action, figure(x)) for action, x in cases.workload.items() if x and action != cases.action]
    text += f"The knock-outs now {series(moved)} of them, and the rest stay so. No" if moved else "They stay so, and no"
    text += " money figure covers them"
    if cases.volume:
        text += f": of {figure(cases.volume)} cases, the figures are for the other {figure(words.findings.volume)}"
    if cases.instead is None:
        return text
    change = f"To {words.verb(cases.instead, 'some of them')}"
    if cases.break_even_rate is None:
        return f"{text}. {change} would {'always' if cases.pays_below else 'never'} pay"
    amounts = words.findings.costs.columns
    alike = f", and their {' and '.join(amounts)} {'is' if len(amounts) == 1 else 'are'} like the others'" * bool(
        amounts
    )
    side = "under" if cases.pays_below else "over"
    return (
        f"{text}. {change} pays if {side} {figure(100 * cases.break_even_rate, 3)}% of those are "
        f"{words.positives}{alike}"
    )
