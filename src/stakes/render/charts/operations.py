"""Charts for those who run the rule: what capacity is worth, and whether a promise held."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from stakes.core.errors import StakesError, listing, quoted
from stakes.core.numbers import figure
from stakes.core.results import Findings
from stakes.render.charts.style import (
    BLUE,
    GRID,
    INK,
    LITERAL,
    MUTED,
    RED,
    Chart,
    NotApplicable,
    in_unit,
    label_axes,
    legend,
    line_style,
    short,
)
from stakes.render.document import Voice
from stakes.render.headline import promise_verdict

_MOST_SEGMENTS = 18
_MARKS = {True: (BLUE, "o", "Held"), False: (RED, "X", "Missed"), None: (MUTED, "s", "Too early")}


def capacity(findings: Findings) -> Chart:
    curve, voice = findings.capacity_curve, Voice(findings.costs)
    if curve is None:
        raise NotApplicable("The capacity chart needs one `capacity`, and a rule that ranks cases by expected gain.")
    peak = int(np.argmax(curve.saving))

    def draw(ax: Axes) -> None:
        entries: list[tuple[Artist, str]] = [
            (ax.plot(curve.workload, curve.saving, **line_style(0))[0], curve.policy),
            (ax.axvline(curve.slots, color=MUTED, linewidth=0.9, linestyle="--"), f"Capacity, {figure(curve.slots)}"),
        ]
        ax.set_xlim(left=0)
        label_axes(ax, f"Cases that get {curve.action}", in_unit(voice.saving.capitalize(), findings.costs))
        legend(ax, entries)

    title = (
        f"The {voice.saving} from {curve.action} peaks near {figure(curve.workload[peak], 3)} cases, "
        f"against a capacity of {figure(curve.slots)}"
    )
    note = f"Cases are taken in order of expected gain. The {voice.saving} is against not using {curve.action} at all."
    if per := next((use.per for use in findings[curve.policy].capacity if use.per), None):
        note += f" Places are pooled here, while the real limit is for each {per}."
    return Chart(title, note, draw)


def drift(findings: Findings, policy: str | None = None) -> Chart:
    names = list(dict.fromkeys(row.policy for row in findings.drift))
    if not names:
        raise NotApplicable("The drift chart needs a saved `policy`, judged under the costs that it was saved with.")
    if policy is not None and policy not in names:
        raise StakesError(f"{quoted(policy)} is not a saved policy here. Those are {listing(names)}.")
    voice, rows = Voice(findings.costs), [row for row in findings.drift if row.policy == (policy or names[0])]
    whole, parts = next(row for row in rows if row.segment is None), [row for row in rows if row.segment is not None]
    shown, sign = [whole, *parts[-_MOST_SEGMENTS:]], float(voice.signed(1))

    def draw(ax: Axes) -> None:
        marks: dict[str, Artist] = {}
        for place, row in enumerate(shown):
            colour, marker, label = _MARKS[row.held]
            ax.plot([sign * row.low, sign * row.high], [place, place], color=colour, linewidth=1.2)
            marks[label] = ax.plot([sign * row.cost_per_case], [place], marker, color=colour, markersize=6)[0]
        marks["Promised"] = ax.axvline(sign * whole.promised, color=INK, linewidth=0.9, linestyle="--")
        ax.set_yticks(range(len(shown)), [short(row.segment or "all", 16) for row in shown], **LITERAL)
        ax.set_ylim(len(shown) - 0.5, -0.5)
        ax.grid(axis="x", color=GRID, linewidth=0.7)
        label_axes(ax, in_unit(f"{voice.noun.capitalize()} per case", findings.costs))
        legend(ax, [(mark, label) for label, mark in marks.items()])

    title = promise_verdict(whole)
    if whole.held is not None and (missed := sum(row.held is False for row in parts)):
        title += f" overall, and missed it for {missed:,} of {len(parts):,} values of {findings.by}"
    note = "Lines are 95% intervals."
    note += f" The last {_MOST_SEGMENTS} of {len(parts):,} are shown." if len(parts) > _MOST_SEGMENTS else ""
    return Chart(title, note, draw, 0.8 + 0.22 * len(shown))
