"""This module gives the charts their common look, and keeps users' text from being read as markup."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter
from matplotlib.transforms import ScaledTranslation

from stakes.core.costs import CostTable
from stakes.core.errors import StakesError
from stakes.core.numbers import figure
from stakes.render.layout.terminal import printable

INK, MUTED, FAINT, GRID = "#1c2733", "#5a6673", "#a9b3bd", "#e6eaee"
# From the Okabe-Ito palette, which stays distinct under the common kinds of colour blindness.
COLOURS = BLUE, RED, *_ = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
# Paul Tol's light scheme, safe for colour blindness and pale enough to letter on.
FILLS = ("#77aadd", "#ee8866", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#bbcc33", "#dddddd")
DASHES = ("-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (1.2, 1.2)), (0, (8, 2)), (0, (3, 1, 1, 1, 1, 1)))
SMALL = 9.2  # the font size of all lettering but the title, in points
# A legend has two columns if they are no wider together than this.
_LEGEND_CHARACTERS = 36
# These options draw text as users typed it: no mathematics from a dollar sign, and no TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


class NotApplicable(StakesError):
    """The result has nothing for this chart to show."""


@dataclass(frozen=True)
class Chart:
    """A chart that is ready to draw, by calling `draw` on some axes.

    `note` says how to read it. `height` is in inches, at a width of about four and without the legend.
    `is_threshold_cost` marks a chart of cost against threshold.
    """

    title: str
    note: str
    draw: Callable[[Axes], None]
    height: float = 2.9
    is_threshold_cost: bool = False


def paint(chart: Chart, ax: Axes) -> None:
    """Give the axes the common style, and draw the chart on them without its title."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(color=FAINT, labelcolor=MUTED, labelsize=SMALL, length=3)
    ax.set_axisbelow(True)
    ax.grid(axis="y", color=GRID, linewidth=0.7)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))
    chart.draw(ax)


def on_axes(chart: Chart, ax: Axes | None) -> Axes:
    """Draw the chart with its title on `ax`, or on a new figure if that is None, and return the axes."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(6.4, chart.height + 2), layout="constrained")
    paint(chart, ax)
    title = textwrap.fill(printable(chart.title), max(30, int(ax.bbox.width / ax.figure.dpi * 11)))
    ax.set_title(title, loc="left", fontsize=10, fontweight="bold", color=INK, **LITERAL)
    return ax


def _tick(value: float) -> str:
    """Return a tick's value as short text, such as "2.5k" or "3M"."""
    if abs(value) >= 1e15:
        return f"{value:.4g}"
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size and (size > 1e3 or value % 500 == 0):
            return figure(value / size, 7) + suffix
    return figure(round(value, 14), 7)


def short(text: str, longest: int = 40) -> str:
    """Return the text cut to `longest` characters. The middle goes, since policies' names differ at both ends."""
    text = printable(text)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"


def in_unit(label: str, costs: CostTable) -> str:
    """Return an axis label with the unit of money in brackets, if one was stated."""
    return f"{label} ({short(costs.unit, 12)})" if costs.unit else label


def label_axes(ax: Axes, x: str, y: str = "") -> None:
    """Set the labels of the two axes, shortened to fit."""
    ax.set_xlabel(short(x, 48), fontsize=SMALL, color=MUTED, **LITERAL)
    ax.set_ylabel(short(y, 36), fontsize=SMALL, color=MUTED, **LITERAL)


def in_percent(*axes: Axis) -> None:
    """Label the ticks of each of these axes, which hold shares, as percentages."""
    for axis in axes:
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


def line_style(position: int) -> dict[str, Any]:
    """Return Matplotlib keywords for the colour, dashes and width of a chart's line number `position`, from 0.

    The dashes differ as well as the colours, for print in grey.
    """
    return {"color": COLOURS[position % len(COLOURS)], "linestyle": DASHES[position % len(DASHES)], "linewidth": 1.7}


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]]) -> None:
    """Add a legend of (artist, label) entries below the axes, where it can hide no data."""
    labels = [short(label) for _, label in entries]
    half = (len(labels) + 1) // 2
    width_in_two = sum(max(map(len, column), default=0) for column in (labels[:half], labels[half:]))
    box = ax.legend(
        [handle for handle, _ in entries],
        [""] * len(entries),  # Matplotlib may drop a label that starts with an underscore
        loc="upper left",
        borderaxespad=0,
        borderpad=0,
        ncols=2 if width_in_two <= _LEGEND_CHARACTERS else 1,
        columnspacing=1,
        handlelength=1.8,
        handletextpad=0.5,
        labelspacing=0.35,
        frameon=False,
        fontsize=SMALL,
    )
    box.set_bbox_to_anchor((0, 0), ax.transAxes + ScaledTranslation(0, -0.5, ax.figure.dpi_scale_trans))
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=label, color=INK, **LITERAL)


def dot(ax: Axes, x: float, y: float) -> Artist:
    """Draw the large dot that marks a point of interest, such as the chosen threshold, and return it for the legend."""
    return ax.plot([x], [y], "o", color=INK, markeredgecolor="white", markersize=7.5, zorder=5, clip_on=False)[0]
