"""The charts that apply to a result, as SVG for the page."""

import io
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import matplotlib.style
from matplotlib.figure import Figure

from stakes.core.results import Findings
from stakes.render.charts import bars, operations, scores, sensitivity
from stakes.render.charts.style import Chart, NotApplicable, paint
from stakes.render.standing import models_by_cost

_WIDTH = 4.1  # inches: half of the page on a desk, all of it on a phone
_MOST_THRESHOLD_CHARTS = 2
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "stakes"}
# Narrower than the font that the layout was measured with, so nothing comes to overlap.
_FONT = 'text{font-family:"Helvetica Neue",Arial,"Liberation Sans",sans-serif!important}'


def _savings_or_costs(findings: Findings) -> Chart:
    try:
        return bars.savings(findings)
    except NotApplicable:
        return bars.costs(findings)


def charts(findings: Findings) -> list[Chart]:
    leading = models_by_cost(findings)[:_MOST_THRESHOLD_CHARTS]
    winners = {best for row in findings.winner_map.best for best in row} if findings.winner_map else set()
    makers: list[Callable[[Findings], Chart]] = [
        operations.drift,
        *(partial(scores.threshold_cost, model=model.name) for model in leading),
        _savings_or_costs,
        operations.capacity,
        sensitivity.break_even,
        bars.regret,
        *([sensitivity.winner_map] if len(winners) > 1 else []),
        scores.roc,
        scores.calibration,
        *([scores.decision_curve] if scores.has_plain_costs(findings) else []),
    ]
    applicable = []
    for make in makers:
        with suppress(NotApplicable):
            applicable.append(make(findings))
    return applicable


def as_svg(chart: Chart) -> str:
    """Without its title, which the page sets as text."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # The browser draws the letters, with fonts that Matplotlib may lack.
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        figure, text = Figure(figsize=(_WIDTH, chart.height), layout="constrained"), io.StringIO()
        paint(chart, ax := figure.add_subplot())
        if key := ax.get_legend():
            figure.set_figheight(chart.height + key.get_window_extent().height / figure.dpi)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue().replace("</style>", _FONT + "</style>", 1)
