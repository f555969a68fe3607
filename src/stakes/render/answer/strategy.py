"""This module words the answer's lines on staff, on deciding cases as they arrive, and on cases without outcomes."""

from collections.abc import Iterator

from stakes.core.numbers import Number, figure
from stakes.core.results import Overflow, Realtime, UnobservedResult
from stakes.core.words import counted, series
from stakes.render.answer.words import Words, count, share
from stakes.render.wording.periods import each_period, people


def staff_line(words: Words) -> str | None:
    """Return the "Staff" line: the size of the team, its work and pay, and other sizes. None without staffing."""
    team = words.findings.staffing
    if team is None:
        return None
    if per := words.chosen.capacity[0].per:
        scope = each_period(words.findings, per)
    elif volume := words.findings.volume:
        scope = f"in {figure(volume)}"
    else:
        scope = "in all (for each day, give --per)"
    work = words.verb(team.action, f"{counted(team.cases_each, 'case')} {scope} for {words.money(team.pay_each)}")
    if not team.staff:
        text = f"nobody, where one person can {work}"
    elif team.staff == 1:
        text = f"1 person, to {work}. The figures here include their pay"
    else:
        text = f"{people(team.staff)}, each to {work}. The figures here include their pay"
    return ". ".join([text, *_other_teams(words, team.staff)])


def _other_teams(words: Words, size: int) -> Iterator[str]:
    """Yield sentences on how the cost, after pay, would differ with no staff, one person fewer or one more than `size`.

    If one of those looks cheaper, another sentence says why the team is not that size.
    """
    findings = words.findings
    rows = {row.staff: row for row in findings.capacity_table if not row.small}
    if size not in rows or not rows[size].is_stated or findings.realtime:
        return
    if findings.floors and not rows[size].is_tuned_again:
        return
    names = {0: "having nobody", size - 1: "one fewer", size + 1: "one more" if size else "one person"}
    extras = {name: rows[n].total_cost - rows[size].total_cost for n, name in names.items() if n in rows and n != size}
    if extras:
        yield "After pay, " + series(f"{name} would {_cost_change(words, x)}" for name, x in extras.items())
    if min(extras.values(), default=0) >= 0:
        return
    if findings.staffing and findings.staffing.is_saved:
        yield "This is the saved rule's team. To choose its size afresh, state the staff again"
    elif words.overruled:
        yield "The team was sized for the recommended rule"
    else:
        yield f"That could be luck, so keep to {size:,}: it did best on the cases that set the rule"


def _cost_change(words: Words, on_judged_cases: Number) -> str:
    """Return an extra cost on the judged cases as a phrase on the answer's scale, such as "cost 40 EUR more a day"."""
    if (extra := words.scale.of(on_judged_cases, words.chosen)) > 0:
        return words.voice.either("cost {} more", "earn {} less").format(words.money(extra)) + f" {words.scale.words}"
    return f"{words.voice.save} {words.scaled(-extra)}" if extra else "change nothing"


def overflow_line(words: Words) -> str | None:
    """Return the answer's "Overflow" line, for cases that are decided one by one as they arrive, or else None.

    It says how often the rule then exceeds the limits, and what keeping to them would change in cost.
    """
    realtime = words.findings.realtime
    if realtime is None or not any(each.average_use for each in realtime.overflows):
        return None
    several = len(realtime.overflows) > 1
    passed = [
        _how_often_exceeded(words, flow, f" to {words.verb(flow.action)}" if several else "")
        for flow in realtime.overflows
    ]
    opening = [f"The rule exceeds {'; and '.join(filter(None, passed))}"] if any(passed) else []
    text = ". ".join([*opening, *_alternatives_to_overflow(words, realtime)])
    return text and text[0].lower() + text[1:]


def _how_often_exceeded(words: Words, flow: Overflow, of_action: str) -> str | None:
    """Return how often and how far a limit is exceeded, such as "the capacity on 3 of 20 days, by 2 on average and 4 at
    most".

    It is None if the limit is not for each day or other group. `of_action`, such as " to review", tells one limit from
    another.
    """

    def size(value: float) -> str:
        """Return an excess as text: money for a budget, and otherwise a number of cases."""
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


def _alternatives_to_overflow(words: Words, realtime: Realtime) -> Iterator[str]:
    """Yield sentences on what turning late arrivals away, or seeing each whole batch first, would change in cost."""
    own, period = words.chosen.total_cost or 0, words.findings.period
    batch = f"each whole {period.unit}" if period else "all the cases"
    seeing = f"seeing {batch} first"
    others = {
        "turning late arrivals away": None if realtime.turned_away_cost == own else realtime.turned_away_cost,
        seeing if realtime.turned_away_cost is None else f"keeping to the limit by {seeing}": realtime.batch_cost,
    }
    if realtime.turned_away_cost is None:
        yield "The figures include the overtime"
    elif realtime.turned_away_cost != own:
        yield "The figures assume that all get a place"
    if changes := [f"{how} would {_cost_change(words, x - own)}" for how, x in others.items() if x is not None]:
        yield f"Against those figures, {series(changes)}"


def unseen_line(words: Words) -> str | None:
    """Return the "Unseen" line, on the cases whose outcomes today's policy hid, or None if there are none."""
    findings, cases = words.findings, words.findings.unobserved
    if cases is None:
        return None
    where = " among those held out" if findings.basis == "held-out" else ""
    sentences = [
        f'{counted(cases.cases, "more case")}{where} ({share(cases.share)} of all) got "{cases.action}" from '
        "today's policy and have no outcome"
    ]
    if findings.knock_outs and words.reference and words.reference.rule != "given":
        sentences.append("Today's policy is taken to have the same knock-outs")
    if moved := [words.verb(action, figure(x)) for action, x in cases.workload.items() if x and action != cases.action]:
        fate = f"The knock-outs now {series(moved)} of them, and the rest stay so. No money figure covers them"
    else:
        fate = "They stay so, and no money figure covers them"
    if cases.volume:
        fate += f": of {figure(cases.volume)} cases, the figures are for the other {figure(findings.volume)}"
    return ". ".join(filter(None, [*sentences, fate, _when_changing_unseen_pays(words, cases)]))


def _when_changing_unseen_pays(words: Words, cases: UnobservedResult) -> str | None:
    """Return a sentence on when it would pay to give another action to the cases whose outcomes today's policy hides,
    such as "To approve some of them pays if under 8% of those are bad cases". None if there is no other action to
    suggest.
    """
    if cases.instead is None:
        return None
    change = words.verb(cases.instead, "some of them")
    if cases.break_even_rate is None:
        return f"To {change} would always pay" if cases.pays_below else f"To {change} would never pay"
    bound = f"{'under' if cases.pays_below else 'over'} {figure(100 * cases.break_even_rate, 3)}%"
    sentence = f"To {change} pays if {bound} of those are {words.positives}"
    if amounts := words.findings.costs.columns:
        return f"{sentence}, and their {' and '.join(amounts)} {'is' if len(amounts) == 1 else 'are'} like the others'"
    return sentence
