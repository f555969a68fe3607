"""This module draws the described rule as a map: the action for each score, at each amount and in each segment."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from stakes.backends.table import Array
from stakes.core.numbers import figure
from stakes.core.results import Findings, Instructions
from stakes.core.words import series
from stakes.render.answer.bands import average_batch, held_amounts_warning
from stakes.render.answer.standing import choice_note
from stakes.render.answer.words import Words
from stakes.render.charts.rule_grid import Axis, Panel, RuleGrid
from stakes.render.charts.style import (
    FILLS,
    INK,
    LITERAL,
    MUTED,
    SMALL,
    Chart,
    NotApplicable,
    label_axes,
    legend,
    short,
)
from stakes.render.layout.terminal import printable

# Heights are in inches, and are also the units of the vertical axis.
_LONE_PANEL_HEIGHT, _PANEL_HEIGHT, _STRIP_HEIGHT = 2.5, 1.0, 0.42
_HEADING_HEIGHT, _LINE_HEIGHT = 0.26, 0.16
# About how many letters fit across the map.
_LETTERS_ACROSS = 42
_KNOCK_OUT_ALPHA = 0.5


def has_several_cuts(findings: Findings) -> bool:
    """Return whether the rule has more than one score threshold, or one that varies by segment or amount, so that it is
    worth a map.
    """
    cuts = findings.instructions.cuts if findings.instructions else ()
    return len(cuts) > 1 or any(len(each.starts) > 1 for each in cuts)


def rule_map(findings: Findings) -> Chart:
    """Return the chart that colours the rule's action at each score and amount, with a panel for each segment.

    A panel is a thin strip if no amount matters. The findings must be `in_plain_words`.
    """
    how = findings.instructions
    if how is None or how.score is None or not how.cuts:
        raise NotApplicable("The map of the rule needs a rule on one score, from `evaluate` with two outcomes.")
    words, grid = Words(findings), RuleGrid(findings, how)
    height = _STRIP_HEIGHT if grid.amounts is None else _PANEL_HEIGHT if len(grid.panels) > 1 else _LONE_PANEL_HEIGHT
    pitch = height + (_HEADING_HEIGHT if how.by else 0)

    def draw(ax: Axes) -> None:
        """Draw the panels one above another, with their headings, axes and legend."""
        ax.grid(False)
        ticks: dict[float, str] = {}
        unnamed: dict[str, Patch] = {}
        for place, panel in enumerate(reversed(grid.panels)):
            bottom = place * pitch
            unnamed |= _draw_panel(ax, words, grid, panel, np.linspace(bottom, bottom + height, len(panel.codes)))
            if how.by:
                heading = f"{how.by}: {'any other' if panel.segment is None else panel.segment or '(blank)'}"
                across = ax.get_yaxis_transform()
                ax.text(0, bottom + height + 0.05, short(heading), transform=across, size=SMALL, color=INK, **LITERAL)
            ticks |= _amount_ticks(grid, bottom, height)
        ax.set_yticks(list(ticks), list(ticks.values()))
        ax.set_ylim(0, pitch * len(grid.panels))
        ax.spines["left"].set_visible(False)
        _set_score_axis(ax, grid.scores)
        label_axes(ax, str(how.score), how.amounts[0] if grid.amounts else "")
        if unnamed:
            legend(ax, [(key, label) for label, key in unnamed.items()])

    keys = [how.score, *(how.amounts[:1] if grid.amounts else ()), *filter(None, [how.by])]
    title = f"What the rule does, by {series(keys)}"
    if how.cuts_with_room:
        title += f", {average_batch(words)}"
    return Chart(title, _note(words, how, grid), draw, 0.55 + pitch * len(grid.panels))


def _set_score_axis(ax: Axes, scores: Axis) -> None:
    """Set the range of the horizontal axis, and its ticks if it is logarithmic."""
    if scores.is_logarithmic:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3) if scores.high / scores.low < 2000 else (1,), numticks=7))
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: figure(value, 2)))
    ax.set_xlim(scores.low, scores.high)


def _amount_ticks(grid: RuleGrid, bottom: float, height: float) -> dict[float, str]:
    """Return the vertical axis's ticks as {position: label}, for the panel that starts at `bottom` and is `height`
    tall.

    They are the amounts of the answer's table, as far as they fit, so that the two can be checked against each other.
    """
    ticks: dict[float, str] = {}
    if grid.amounts is None:
        return ticks
    for amount in grid.listed_amounts:
        place = bottom + height * grid.amounts.share_of(amount)
        if not ticks or place - max(ticks) >= _LINE_HEIGHT:
            ticks[place] = figure(amount)
    return ticks


def _draw_panel(ax: Axes, words: Words, grid: RuleGrid, panel: Panel, heights: Array) -> dict[str, Patch]:
    """Draw one panel of the rule's map, with a coloured region for each action and the action's name inside it.

    Return {name: legend patch} for the regions that are too small to hold their name. `heights` has the vertical
    position of each row of the panel.
    """
    scores, unnamed = grid.scores.values(panel.codes.shape[1]), {}
    for code in np.unique(panel.codes).tolist():
        region, (action, is_knock_out) = panel.codes == code, grid.meaning(code)
        label, fill, alpha = words.verb(action), _fill(grid.how.decisions, action), 1.0
        if is_knock_out:
            label, alpha = f"{label} (knock-out)", _KNOCK_OUT_ALPHA
        ax.contourf(scores, heights, region, [0.5, 1.5], colors=[fill], alpha=alpha)
        if not region.all():
            ax.contour(scores, heights, region, [0.5], colors=[MUTED], linewidths=0.7)
        if place := _place_for_label(label, region, heights[-1] - heights[0]):
            x, y = scores[place[1]], heights[place[0]]
            ax.text(x, y, printable(label), ha="center", va="center", size=SMALL, weight="bold", color=INK, **LITERAL)
        else:
            unnamed[label] = Patch(facecolor=fill, alpha=alpha)
    return unnamed


def _fill(order: Sequence[str], action: str) -> str:
    """Return an action's colour: blue for the mildest of `order`, orange for the strongest, and others between."""
    between = FILLS[2:]
    position = order.index(action) if action in order else len(order)
    if position == 0:
        return FILLS[0]
    return FILLS[1] if position == len(order) - 1 else between[(position - 1) % len(between)]


def _place_for_label(label: str, region: Array, height: float) -> tuple[int, int] | None:
    """Return the row and column at which a label fits wholly inside a region, or None if it fits nowhere.

    `region` is a mask over the panel, and `height` is the panel's in inches.
    """
    rows, columns = region.shape
    reach = round(rows * _LINE_HEIGHT / 2 / height)  # the rows that the text covers on each side of its middle
    needed = columns * (len(label) + 1) / _LETTERS_ACROSS
    places = []
    for row in range(reach, rows - reach, max(reach // 2, 1)):
        is_clear = region[row - reach : row + reach + 1].all(axis=0)
        edges = np.flatnonzero(np.diff(is_clear, prepend=False, append=False)).tolist()
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if end - start >= needed:
                # Prefer a wider gap, up to twice what the name needs, and then a row nearer the panel's middle.
                places.append((min(end - start, 2 * needed), -abs(2 * row - rows), row, (start + end) // 2))
    return max(places)[2:] if places else None


def _note(words: Words, how: Instructions, grid: RuleGrid) -> str:
    """Return the note under the map, on its scales and on what it leaves out."""
    notes = []
    if how.lower_is_positive:
        notes.append(f"Here the {words.positives} tend to have low scores.")
    if grid.scores.is_logarithmic or (grid.amounts and grid.amounts.is_logarithmic):
        notes.append("The steps of the scale are uneven, so that small values can be told apart.")
    if len(grid.drawn_knock_outs) < len(how.decider.knock_outs) or (grid.drawn_knock_outs and not grid.shows_knock_out):
        notes.append(f"The map is for the cases that no {'other ' if grid.shows_knock_out else ''}knock-out decides.")
    if held := held_amounts_warning(how, "map"):
        notes.append(held)
    if grid.leaves_out_segments:
        notes.append(f"Only the {len(grid.panels)} largest values of {how.by} are shown.")
    if how.cuts_with_room:
        notes.append("The borders move with the number of cases that compete for a place.")
    return " ".join(filter(None, [*notes, choice_note(words.findings)]))
