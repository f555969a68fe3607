"""This module adapts the memo's chart of cost against threshold, so that a cutoff can be picked on it."""

import math
from dataclasses import dataclass, replace
from typing import Self

from matplotlib.axes import Axes

from stakes.core.results import Findings
from stakes.render.answer.standing import models_by_cost
from stakes.render.charts.gallery import as_svg
from stakes.render.charts.scores import threshold_cost
from stakes.render.charts.style import Chart
from stakes.render.layout.document import Voice

_LEAST_STEPS = 50


@dataclass(frozen=True)
class Slider:
    """The range input that lies over the chart.

    `min`, `max` and `step` are round cutoffs. The rest are its distances from each edge, as shares of the picture.
    """

    min: str
    max: str
    step: str
    left: float
    right: float
    top: float
    bottom: float


@dataclass(frozen=True)
class Curve:
    """The chart of cost against threshold for `model`, the cheapest model that has such a curve."""

    findings: Findings
    chart: Chart
    model: str

    @classmethod
    def of(cls, findings: Findings) -> Self:
        """Make the chart of cost per case against cutoff for the leading model, or raise `NotApplicable` if none has a
        curve.

        The findings must be `in_plain_words`. The title gives no figure, since the table beside the curve has those.
        """
        chart, model = threshold_cost(findings), next(x.name for x in models_by_cost(findings) if x.curve)
        title = f"{Voice(findings.costs).noun.capitalize()} a case at each cutoff, on the cases at hand"
        return cls(findings, replace(chart, title=title), model)

    def drawn(self) -> tuple[str, Slider | None]:
        """Draw the cost curve, and return its SVG and the cutoff slider that lies over it.

        The slider is None if there is no range of thresholds to slide over.
        """
        axes: list[Axes] = []

        def draw(ax: Axes) -> None:
            """Draw the chart and keep its axes, whose position is known only once the picture is laid out."""
            self.chart.draw(ax)
            axes.append(ax)

        return as_svg(replace(self.chart, draw=draw)), self._slider(axes[0])

    def _slider(self, ax: Axes) -> Slider | None:
        """Return the range, step and position of a cutoff slider that lines up with these axes, or None if all
        thresholds are equal.

        The step is the largest power of ten that fits 50 times into the range of the thresholds.
        """
        model = next(each for each in self.findings.models if each.name == self.model)
        stops = [stop.threshold for stop in model.curve if stop.threshold is not None]
        if len(stops) < 2 or (span := max(stops) - min(stops)) <= 0:
            return None
        step = 10.0 ** math.floor(math.log10(span / _LEAST_STEPS))
        low, high = math.ceil(min(stops) / step) * step, math.floor(max(stops) / step) * step
        (first, last), box = ax.get_xlim(), ax.get_position()
        left, right = (float(box.x0 + box.width * (x - first) / (last - first)) for x in (low, high))
        return Slider(f"{low:.12g}", f"{high:.12g}", f"{step:.12g}", left, 1 - right, 1 - box.y1, box.y0)
