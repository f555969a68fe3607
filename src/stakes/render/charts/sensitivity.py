"""These charts show which policy wins as the costs move."""

from collections import Counter

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from stakes.core.numbers import figure
from stakes.core.results import Findings
from stakes.core.words import series
from stakes.render.answer.standing import ranking_label, role
from stakes.render.charts.style import (
    FAINT,
    FILLS,
    INK,
    MUTED,
    SMALL,
    Chart,
    NotApplicable,
    dot,
    in_unit,
    label_axes,
    legend,
    line_style,
)
from stakes.render.layout.document import Voice
from stakes.render.sections.what_if import break_even_sentence
from stakes.render.wording.naming import cost_label, cost_name
from stakes.render.wording.scale import scale_of

_MOST_LINES = 6
_MOST_RANGES_IN_TITLE = 3
_LETTERS = "ABCDEFGH"


def break_even(findings: Findings) -> Chart:
    """Return the line chart of each policy's cost as one cost varies, with a dot where the winner changes."""
    varied, voice = findings.break_even, Voice(findings.costs)
    if varied is None:
        raise NotApplicable("The break-even chart needs one name in `vary`.")
    winners = list(dict.fromkeys(each.best[0] for each in varied.ranges if each.best[0] in varied.costs))
    choices = {name for name in varied.costs if findings.described in (None, name) or findings[name].shortlisted}
    others = sorted(
        choices - set(winners), key=lambda name: (name != findings.described, sum(varied.costs[name]), name)
    )
    names = [*winners, *others][: max(_MOST_LINES, min(len(winners), 2 * _MOST_LINES))]
    scale, subject = scale_of(findings), cost_name(findings.costs, varied.parameter, findings.positive)
    lines = {
        name: np.array([float(voice.signed(scale.of_ranking(cost, findings[name]))) for cost in varied.costs[name]])
        for name in names
    }

    def draw(ax: Axes) -> None:
        """Draw each policy's cost as a line, a dot where the cheapest policy changes, and a vertical line at the varied
        cost's stated value.
        """
        entries: list[tuple[Artist, str]] = []
        for i, (name, values) in enumerate(lines.items()):
            thin = {} if name in winners else {"linewidth": 0.9, "zorder": 1.5}
            part = role(findings, findings[name])
            label = f"{name} ({part})" if part else name
            entries.append((ax.plot(varied.values, values, **{**line_style(i), **thin})[0], label))
        crossings = [
            dot(ax, float(each.high), float(np.interp(float(each.high), varied.values, lines[each.best[0]])))
            for each in varied.ranges[:-1]
            if each.high is not None and each.best[0] in lines
        ]
        entries += [(crossings[0], "The winner changes")] if crossings else []
        if varied.value is not None:
            entries.append((ax.axvline(float(varied.value), color=MUTED, linewidth=0.9), f"Now {figure(varied.value)}"))
        # A policy that is far behind would flatten the crossings, so its line may leave the chart.
        best = (np.max if findings.costs.profit else np.min)(list(lines.values()), axis=0)
        changes = [each for each in varied.ranges if each.best[0] in lines]
        marks = [*best, *(np.interp(float(x.high or x.low or 0), varied.values, lines[x.best[0]]) for x in changes)]
        if (room := np.ptp(marks)) and len(winners) > 1:
            low, high = ax.get_ylim()
            ax.set_ylim(max(low, min(marks) - room), min(high, max(marks) + room))
        ax.margins(x=0)
        label = cost_label(findings.costs, varied.parameter, findings.positive)
        x = f"Multiple of {subject}" if varied.multiplier else label
        label_axes(ax, x, in_unit(ranking_label(findings), findings.costs))
        legend(ax, entries)

    title = break_even_sentence(findings, varied).removesuffix(".")
    if len(varied.ranges) > _MOST_RANGES_IN_TITLE:
        title = f"The winner changes {len(varied.ranges) - 1} times as {subject} varies"
    note = f"The {voice.either('lowest', 'highest')} line wins."
    if len(names) < len(varied.costs):
        note += f" The best {len(names)} of {len(varied.costs):,} policies are shown."
    return Chart(title, note, draw)


def winner_map(findings: Findings) -> Chart:
    """Return the map of which policy wins at each pair of values of two costs."""
    grid = findings.winner_map
    if grid is None:
        raise NotApplicable("The winner map needs two names in `vary`, or two parameters with ranges in the costs.")
    # A tie on a boundary goes to whichever of its policies wins more of the map.
    wins = Counter(name for row in grid.best for best in row for name in best)
    leaders = [[max(best, key=wins.__getitem__, default="unknown") for best in row] for row in grid.best]
    names = [name for name, _ in Counter(name for row in leaders for name in row).most_common()]
    codes = np.minimum([[names.index(name) for name in row] for row in leaders], len(FILLS) - 1)
    subjects = [cost_name(findings.costs, name, findings.positive) for name in (grid.x, grid.y)]
    labels = names if len(names) <= len(FILLS) else [*names[: len(FILLS) - 1], "others"]

    def draw(ax: Axes) -> None:
        """Draw each winner's region with its letter, and a dot at the stated costs."""
        ax.grid(False)
        fills = ListedColormap(FILLS)
        ax.pcolormesh(grid.x_values, grid.y_values, codes, cmap=fills, vmin=0, vmax=len(FILLS), edgecolors="face")
        entries: list[tuple[Artist, str]] = []
        for code, label in enumerate(labels):
            places = np.argwhere(codes == code)
            row, column = places[((places - places.mean(axis=0)) ** 2).sum(axis=1).argmin()]
            x, y = grid.x_values[column], grid.y_values[row]
            ax.text(x, y, _LETTERS[code], ha="center", va="center", size=SMALL, weight="bold", color=INK, zorder=6)
            entries.append((Patch(facecolor=FILLS[code], edgecolor=FAINT), f"{_LETTERS[code]}: {label}"))
        now = [findings.costs.parameters.get(name) for name in (grid.x, grid.y)]
        if len(values := [float(each.value) for each in now if each and each.value is not None]) == 2:
            entries.append((dot(ax, *values), "As stated"))
        label_axes(ax, *(cost_label(findings.costs, name, findings.positive) for name in (grid.x, grid.y)))
        legend(ax, entries)

    both = series(subjects)
    title = f"{names[0]} wins {'over all' if len(names) == 1 else 'the largest part'} of the map of {both}"
    return Chart(title, f"The best choice at each of {codes.size} pairs of values.", draw)
