"""This module lays out the figures of `monitor` by period and by segment, and puts the printed answer together."""

import math
from collections.abc import Callable, Sequence

from stakes.core.constraints import Limit
from stakes.core.numbers import figure, fixed, percent
from stakes.core.results.monitoring import Measures, MonitoredPeriod, MonitoredSegment, MonitorFindings
from stakes.core.words import capital, counted
from stakes.render.layout.document import Block, Bullets, Section, TextTable, without_empty_columns
from stakes.render.monitoring.answer import MonitorAnswer, periods_in_words, shown_actions
from stakes.render.wording.alarms import limit_name

Row = MonitoredPeriod | MonitoredSegment
Columns = dict[str, Callable[[Measures], str]]

_PRINTED_PERIODS, _PRINTED_MATURE, _PRINTED_SEGMENTS = 13, 8, 20


def _decimals(value: float | None, places: int) -> str:
    """Return a figure to so many decimals, or "-" if it is unknown."""
    return "-" if value is None else fixed(value, places)


def _money(answer: MonitorAnswer, cost: float | None) -> str:
    """Return a cost per case with as many decimals as give the promise three digits, so that a column lines up."""
    size = abs(answer.findings.promise.cost_per_case) or 1
    places = min(max(2 - math.floor(math.log10(size)), 0), 12)
    return _decimals(None if cost is None else float(answer.voice.signed(cost)), places)


def _is_waiting(row: Measures) -> bool:
    """Return whether the row is of a period whose outcomes have not all come."""
    return isinstance(row, MonitoredPeriod) and not row.is_judged


def before_outcomes(answer: MonitorAnswer) -> Columns:
    """Return the columns that need no outcomes: the cases, the PSI, the shares and the predicted cost."""
    columns: Columns = {"Cases": lambda row: figure(row.cases), "PSI": lambda row: _decimals(row.psi, 3)}
    for action in shown_actions(answer.findings):
        columns[f"{capital(action)} share"] = lambda row, own=action: percent(row.action_shares[own])  # type: ignore[misc]
    columns[f"Predicted {answer.voice.noun}"] = lambda row: _money(answer, row.expected_cost_per_case)
    return columns


def with_outcomes(answer: MonitorAnswer) -> Columns:
    """Return the columns of the real cost and of the positives, which are blank for a period that is not judged."""
    if answer.findings.matures is None:
        return {}

    def count(row: Measures, value: float | None) -> str:
        return "-" if _is_waiting(row) else _decimals(value, 0)

    return {
        f"Real {answer.voice.noun}": lambda row: _money(answer, row.cost_per_case),
        capital(answer.words.positives): lambda row: count(row, row.positives),
        f"Predicted {answer.words.positives}": lambda row: count(row, row.expected_positives),
    }


def further(answer: MonitorAnswer) -> Columns:
    """Return the columns that only the page has: the interval, the ranking, the constraints and the real decisions."""
    columns: Columns = {
        f"Likely {answer.voice.noun} (95%)": lambda row: answer.voice.interval(row.low, row.high),
        f"{capital(answer.voice.noun)} of the rule alone": lambda row: _money(answer, row.policy_cost_per_case),
        "AUC": lambda row: _decimals(row.auc, 3),
        "Gini": lambda row: _decimals(row.gini, 3),
        "KS": lambda row: _decimals(row.ks, 3),
        "Not the rule's decision": lambda row: figure(row.differing_cases),
    }
    for each in answer.findings.policy.constraints:
        heading = f"{capital(limit_name(each))} used" if isinstance(each, Limit) else capital(each.name)
        columns[heading] = lambda row, name=each.name: percent(row.constraints[name])  # type: ignore[misc]
    return columns


def table_of(findings: MonitorFindings, heading: str, rows: Sequence[Row], columns: Columns) -> TextTable:
    """Return a table with a row for each period or segment. Periods that are not mature are marked with a star."""

    def label(row: Row) -> str:
        if isinstance(row, MonitoredSegment):
            return row.segment
        return f"{row.period}*" if findings.matures is not None and not row.is_mature else row.period

    cells = [[label(row), *(cell(row) for cell in columns.values())] for row in rows]
    return without_empty_columns(TextTable([heading, *columns], cells))


def segments_by_column(findings: MonitorFindings) -> dict[str, list[MonitoredSegment]]:
    """Return the segments under the name of their column."""
    columns = dict.fromkeys(each.by for each in findings.segments)
    return {column: [each for each in findings.segments if each.by == column] for column in columns}


def _printed_periods(findings: MonitorFindings) -> list[MonitoredPeriod]:
    """Return the latest periods, with some mature ones among them however many are still waiting."""
    mature = [period for period in findings.periods if period.is_mature]
    waiting = findings.periods[len(mature) :][-(_PRINTED_PERIODS - min(len(mature), _PRINTED_MATURE)) :]
    return [*mature[max(len(mature) - _PRINTED_PERIODS + len(waiting), 0) :], *waiting]


def outline(findings: MonitorFindings) -> list[Section]:
    """Return the answer as it is printed: the verdict and the advice, the figures, and the latest periods."""
    answer, periods = MonitorAnswer(findings), _printed_periods(findings)
    columns = before_outcomes(answer) | with_outcomes(answer)
    remarks = [f"{capital(answer.voice.noun)}s are per case."]
    if len(periods) < len(findings.periods):
        remarks.append(f"These are {len(periods)} of the latest of {counted(len(findings.periods), findings.every)}.")
    if (
        findings.matures is not None
        and answer.words.positives == "positive cases"
        and (policy := findings.policy).positive is not None
    ):
        remarks.append(f"A case is positive if {policy.actual} is {policy.costs.outcomes[policy.positive]}.")
    remarks.append(answer.basis)
    rest: list[Block] = [
        answer.facts,
        table_of(findings, capital(findings.every), periods, columns),
        " ".join(filter(None, remarks)),
    ]
    rest += [Bullets(answer.notes)] if answer.notes else []
    sections = [
        Section("", [f"Warning: {text}" for text in answer.warnings]),
        Section("", [f"{answer.headline}. {answer.reasons}", answer.advice], is_lead=True),
        Section("", rest),
    ]
    for column, segments in segments_by_column(findings).items():
        largest = sorted(segments, key=lambda each: -each.cases)[:_PRINTED_SEGMENTS]
        blocks: list[Block] = [table_of(findings, column, [each for each in segments if each in largest], columns)]
        if len(largest) < len(segments):
            blocks.append(f"These are the {len(largest)} largest of {len(segments):,} segments.")
        sections.append(
            Section(f"By {column}, {periods_in_words(findings.overall.first, findings.overall.last)}", blocks)
        )
    return sections
