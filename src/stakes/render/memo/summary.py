"""The memo's title and its few key figures."""

from collections.abc import Iterator
from dataclasses import dataclass

from stakes.core.numbers import amount, figure, percent
from stakes.core.results import Difference, Findings, PolicyResult
from stakes.core.words import series
from stakes.render.document import Voice, span
from stakes.render.headline import lead_over_runner_up, leads_that_count, looks_too_good, promise_verdict
from stakes.render.policies import passed_over, tied_with_recommended

_MOST_ACTIONS_NAMED = 4


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    unit: str | None
    note: str


def title(findings: Findings) -> str:
    if findings.recommended is None:
        unstated = [name for name, parameter in findings.costs.parameters.items() if parameter.value is None]
        return f"The best policy depends on {series(unstated)}"
    best = findings[findings.recommended]
    if looks_too_good(findings):
        return "Check the outcomes: this looks too good to be true"
    if findings.floors and not findings.floors.enforced:
        return "No policy meets the floors"
    promises = [row for row in findings.drift if row.segment is None]
    if late := [row for row in promises if row.held is None]:
        return promise_verdict(late[0])
    if len(promises) == 1 and not findings.models:
        return promise_verdict(promises[0])
    if best.model is None:
        beats = "is shown to beat" if passed_over(findings) else "beats"
        return f"No model{' that keeps the floors' if findings.floors else ''} {beats} {best.name}"
    ties = tied_with_recommended(findings)
    tied = f", which ties with {ties[0] if len(ties) == 1 else f'{len(ties)} others'}" if ties else ""
    return f"{'Keep' if best.name == findings.reference else 'Use'} {best.name}{tied}"


def key_figures(findings: Findings) -> Iterator[KeyFigure]:
    if findings.recommended is None:
        return
    voice, best, unit = Voice(findings.costs), findings[findings.recommended], findings.costs.unit
    for saving in best.savings:
        if saving.against == findings.reference and saving.total is not None:
            note = "" if saving.low is None else f"95% interval {span(saving.low, saving.high)}"
            yield KeyFigure(f"{voice.saving.capitalize()} against {saving.against}", amount(saving.total), unit, note)
        elif saving.against == findings.reference and saving.per_case is not None:
            yield KeyFigure(
                f"{voice.saving.capitalize()} against {saving.against}", amount(saving.per_case), unit, "a case"
            )
    if best.total_cost is None:
        yield KeyFigure(f"{voice.noun.capitalize()} per case", voice.value(best.cost_per_case), unit, "")
        return
    each = "" if best.cases is None else f"{voice.value(best.cost_per_case)} a case, over {figure(best.cases)} cases"
    yield KeyFigure(f"Total {voice.noun}", voice.value(best.total_cost), unit, each)
    yield from _workload(findings, best)
    yield from _verdict(findings)


def _workload(findings: Findings, best: PolicyResult) -> Iterator[KeyFigure]:
    loads = {action: count for action, count in best.workload.items() if count is not None}
    if not best.cases or len(loads) < len(best.workload):
        return
    limited = next((use.action for use in best.capacity), None)
    action = limited or findings.flag or max(loads, key=loads.__getitem__)
    others = [f"{figure(count)} {name}" for name, count in loads.items() if name != action and count]
    note = f"{percent(loads[action] / best.cases)} of cases"
    note += f"; {series(others)}" if len(loads) > 2 and 0 < len(others) < _MOST_ACTIONS_NAMED else ""
    yield KeyFigure(f"Workload: {action}", figure(loads[action]), "cases", note)


def _verdict(findings: Findings) -> Iterator[KeyFigure]:
    def word(lead: Difference) -> str:
        return "established" if lead.established else "not established"

    if closest := lead_over_runner_up(findings):
        main = next((lead for lead in leads_that_count(findings) if lead.against == findings.reference), closest)
        note = "It is the runner-up" if main is closest else f"Over the runner-up: {word(closest)}"
        yield KeyFigure(f"Lead over {main.against}", word(main).capitalize(), None, note)
