"""These charts show each measure of `monitor` over time, beside its promise."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from stakes.core.constraints import Limit, Target
from stakes.core.numbers import figure
from stakes.core.results.alarms import COSTS, AlarmKind
from stakes.core.results.monitoring import MonitoredPeriod
from stakes.core.words import capital
from stakes.render.charts.style import BLUE, GRID, INK, LITERAL, RED, Chart, in_unit, label_axes, legend, line_style
from stakes.render.monitoring.answer import MonitorAnswer, shown_actions
from stakes.render.wording.alarms import limit_name

Values = Callable[[MonitoredPeriod], float | None]

_MOST_ACTIONS, _MOST_TICKS, _MOST_MARKERS = 6, 4, 60


@dataclass(frozen=True)
class _OverTime:
    """This is what one chart shows.

    Attributes:
        lines: Each line's values, by its label.
        levels: The height of each level line, such as the promise, by its label.
        kinds: The kinds of alarm whose periods are marked, if they are about `subject`.
        interval: The two ends of a band around the first line.
        needs_outcomes: Whether the periods that are not mature are marked.
    """

    title: str
    note: str
    axis: str
    lines: dict[str, Values]
    levels: dict[str, float | None]
    kinds: Sequence[AlarmKind] = ()
    subject: str | None = None
    interval: tuple[Values, Values] | None = None
    is_share: bool = False
    needs_outcomes: bool = False


def charts(answer: MonitorAnswer) -> list[Chart]:
    """Return a chart for each measure that some period has."""
    periods = answer.findings.periods
    known = (x for x in _measures(answer) if any(line(row) is not None for line in x.lines.values() for row in periods))
    return [Chart(each.title, each.note, _drawing(answer, each), height=2.4) for each in known]


def _measures(answer: MonitorAnswer) -> Iterator[_OverTime]:
    """Yield what each chart shows, the cost first."""
    findings, voice, promise = answer.findings, answer.voice, answer.findings.promise

    def money(name: str) -> Values:
        return lambda row: None if getattr(row, name) is None else float(voice.signed(getattr(row, name)))

    def if_mature(name: str) -> Values:
        return lambda row: getattr(row, name) if row.is_judged else None

    yield _OverTime(
        f"{capital(voice.noun)} a case",
        f"The prediction needs no outcomes. A band around the real {voice.noun} is each period's 95% interval.",
        in_unit("Per case", findings.policy.costs),
        {"Real": money("cost_per_case"), "Predicted": money("expected_cost_per_case")}
        | ({"Rule alone": money("policy_cost_per_case")} if findings.overall.differing_cases else {}),
        {"Promised": float(voice.signed(promise.cost_per_case))},
        (*COSTS, "decisions", "expected-cost"),
        interval=(money("low"), money("high")),
        needs_outcomes=True,
    )
    yield _OverTime(
        f"{capital(answer.words.positives)}, against those predicted",
        "Among the cases that have outcomes. The prediction goes by the rates that such scores had when the rule "
        "was made.",
        "Cases",
        {"Real": if_mature("positives"), "Predicted": if_mature("expected_positives")},
        {},
        ("positives", "outcomes"),
        needs_outcomes=True,
    )
    yield _OverTime(
        "Stability of the scores (PSI)",
        "At zero, the scores are spread as they were when the rule was made. A small period is above zero by chance.",
        "PSI",
        {"PSI": lambda row: row.psi},
        {"Matters from": 0.1},
        ("scores",),
    )
    for action in sorted(shown_actions(findings), key=lambda x: -promise.action_shares[x])[:_MOST_ACTIONS]:
        share: Values = lambda row, own=action: row.action_shares[own]  # type: ignore[misc]  # noqa: E731
        levels: dict[str, float | None] = {"When made": promise.action_shares[action]}
        yield _OverTime(
            f'Share that got "{action}"', "", "Share", {"Share": share}, levels, ("share",), action, is_share=True
        )
    for each in findings.policy.constraints:
        rate: Values = lambda row, name=each.name: row.constraints[name]  # type: ignore[misc]  # noqa: E731
        if isinstance(each, Limit):
            title, label, levels = f"Use of the {limit_name(each)}", "Used", {"Limit": 1.0}
        else:
            assert isinstance(each, Target)
            title, label = capital(each.name), "Rate"
            levels = {"Required": float(each.bound), "When made": promise.targets[each.name]}
        is_late = any(row.constraints[each.name] is None and not row.is_mature for row in findings.periods)
        kinds: list[AlarmKind] = ["limit", "target"]
        yield _OverTime(
            title, "", label, {label: rate}, levels, kinds, each.name, is_share=True, needs_outcomes=is_late
        )
    yield _OverTime(
        "How well the scores tell the outcomes apart",
        "An AUC of 0.5 is chance. The Gini coefficient is twice the AUC, minus one.",
        "AUC and KS",
        {"AUC": lambda row: row.auc, "KS": lambda row: row.ks},
        {"AUC when made": promise.auc},
        ("ranking",),
        needs_outcomes=True,
    )


def _drawing(answer: MonitorAnswer, shown: _OverTime) -> Callable[[Axes], None]:
    """Return the function that draws one measure over the periods. A period with very few cases is left blank."""
    findings, periods = answer.findings, answer.findings.periods
    labels, places = [row.period for row in periods], np.arange(len(periods))

    def heights(values: Values) -> list[float]:
        return [np.nan if row.small or (value := values(row)) is None else value for row in periods]

    def draw(ax: Axes) -> None:
        entries: list[tuple[Artist, str]] = []
        marker = "o" if len(periods) <= _MOST_MARKERS else ""
        for position, (label, values) in enumerate(shown.lines.items()):
            if not np.isnan(own := heights(values)).all():
                style: dict[str, Any] = line_style(position) | {
                    "color": INK if position else BLUE,
                    "linewidth": 1.2 if position else 1.7,
                }
                entries.append((ax.plot(places, own, marker=marker, markersize=2.5, **style)[0], label))
        if shown.interval:
            lows, highs = map(heights, shown.interval)
            ax.fill_between(places, lows, highs, color=BLUE, alpha=0.15, linewidth=0)
        levels = {label: level for label, level in shown.levels.items() if level is not None}
        for (label, level), dashes in zip(levels.items(), ("-", ":"), strict=False):
            entries.append((ax.axhline(level, color="#009e73", linewidth=1.1, linestyle=dashes), label))
        mature = sum(row.is_mature for row in periods)
        if shown.needs_outcomes and findings.matures is not None and mature < len(periods):
            entries.append((ax.axvspan(mature - 0.5, len(periods) - 0.5, color=GRID, zorder=0), "Not mature"))
        alarms = (x for x in (*findings.alarms, *findings.past_alarms) if x.kind in shown.kinds)
        bars = [
            ax.axvspan(labels.index(x.since) - 0.5, labels.index(x.until) + 0.5, 0.97, 1, color=RED, linewidth=0)
            for x in alarms
            if shown.subject in (None, x.subject)
        ]
        entries += [(bar, "Periods in alarm") for bar in bars[:1]]
        ticks = places[:: -(-len(places) // _MOST_TICKS)]
        ax.set_xticks(ticks, [labels[place] for place in ticks], **LITERAL)
        ax.set_xlim(-0.5, len(periods) - 0.5)
        low, high = ax.get_ylim()
        # From zero, so that ordinary noise does not fill the chart.
        ax.set_ylim(min(0, low) if min(ax.dataLim.y0, 0) < 0 else 0, max(high + (high - min(low, 0)) * 0.08, 0))
        if shown.is_share:
            ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{figure(round(100 * value, 10), 7)}%"))
        label_axes(ax, "", shown.axis)
        legend(ax, entries)

    return draw
