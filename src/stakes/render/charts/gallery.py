"""This module picks the charts that apply to a result, and turns them into SVG for the page."""

import io
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from stakes.core.results import Findings, ScoreFindings
from stakes.render.answer.standing import models_by_cost
from stakes.render.charts import bars, operations, ranking, rule_map, scores, sensitivity
from stakes.render.charts.style import Chart, NotApplicable, paint
from stakes.render.without_costs import for_report
from stakes.render.wording.naming import in_plain_words

Maker = Callable[[Findings], Chart]

_WIDTH = 4.1  # inches: half of the page on a desk, all of it on a phone
_MOST_THRESHOLD_CHARTS = 2
_THINNED = "Points within a few cases of another are left out to hide single cases, and lines join the rest."
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "stakes"}
# These fonts are narrower than the one that the layout was measured with, so no text comes to overlap.
_FONT = 'text{font-family:"Helvetica Neue",Arial,"Liberation Sans",sans-serif!important}'


@dataclass(frozen=True)
class Gallery:
    """The memo's charts, grouped by the chapter that shows them."""

    answer: Chart | None
    evidence: list[Chart]
    appendix: list[Chart]
    rule: Chart | None = None


def gallery(findings: Findings) -> Gallery:
    """Return the charts that apply to the findings, grouped by where they go in the memo."""
    plain = in_plain_words(findings)
    thresholds = [
        partial(scores.threshold_cost, model=x.name) for x in models_by_cost(findings)[:_MOST_THRESHOLD_CHARTS]
    ]
    winners = {best for row in findings.winner_map.best for best in row} if findings.winner_map else set()
    winner_map = [sensitivity.winner_map] if len(winners) > 1 else []
    # A single cut is no evidence for a rule that weighs each case's amount.
    first_cut = 0 if findings.instructions and findings.instructions.amounts else 1
    in_front = _applicable(plain, [bars.choices, operations.drift, *thresholds[:first_cut], operations.capacity])
    in_front += _applicable(plain, [sensitivity.break_even, *winner_map])
    others: list[Maker] = [*thresholds[first_cut:], bars.regret, scores.roc, scores.calibration]
    others += [scores.decision_curve, scores.interventions_avoided] if scores.has_plain_costs(findings) else []
    rule = rule_map.rule_map(plain) if rule_map.has_several_cuts(plain) else None
    return Gallery(next(iter(in_front), None), in_front[1:], _applicable(findings, others), rule)


def open_cost_charts(findings: Findings) -> list[Chart]:
    """Return the charts of which policy wins as a cost without a value varies."""
    return _applicable(in_plain_words(findings), [sensitivity.break_even, sensitivity.winner_map])


def score_charts(findings: ScoreFindings) -> list[Chart]:
    """Return the charts for a report on scores without costs, through only those points that reveal no single case.

    A chart is left out if there are too few cases for that.
    """
    shown, charts = for_report(findings), []
    by_tenths = (ranking.gains, ranking.lift, scores.calibration)
    curves = (scores.decision_curve, scores.interventions_avoided, ranking.cost_curve)
    for make in (scores.roc, ranking.precision_recall, *by_tenths, *curves):
        with suppress(NotApplicable):
            chart = make(shown)
            if make is scores.decision_curve:  # The range in its title must hold at the points that are left out too.
                chart = replace(chart, title=make(findings).title)
            charts.append(chart if make in by_tenths else replace(chart, note=f"{chart.note} {_THINNED}"))
    return charts


def _applicable(findings: Findings, makers: Iterable[Maker]) -> list[Chart]:
    """Return the chart of each of the `makers`, skipping those that have nothing to show."""
    charts = []
    for make in makers:
        with suppress(NotApplicable):
            charts.append(make(findings))
    return charts


def as_svg(chart: Chart) -> str:
    """Return a chart as SVG, without its title, which the page sets as text."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # The browser draws the letters, with fonts that Matplotlib may lack.
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        figure, text = Figure(figsize=(_WIDTH, chart.height)), io.StringIO()
        paint(chart, ax := figure.add_subplot())
        if key := ax.get_legend():
            figure.set_figheight(chart.height + key.get_window_extent().height / figure.dpi)
        # Laid out here, since `savefig` would first draw it all once more.
        ConstrainedLayoutEngine().execute(figure)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue().replace("</style>", _FONT + "</style>", 1)
