"""These charts are for those who run the rule: what capacity is worth, and whether a promise held."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from stakes.core.errors import StakesError, listing, quoted
from stakes.core.numbers import figure
from stakes.core.results import Findings
from stakes.render.answer.promise import promise_verdict, saved_rule_subject
from stakes.render.charts.style import (
    BLUE,
    FAINT,
    GRID,
    INK,
    LITERAL,
    MUTED,
    RED,
    Chart,
    NotApplicable,
    dot,
    in_unit,
    label_axes,
    legend,
    line_style,
    short,
)
from stakes.render.layout.document import Voice
from stakes.render.sections.capacity_worth import CapacityWorth

_MOST_DRIFT_ROWS = 18
# A point's colour, marker and label, by whether the promise held.
_MARKS = {True: (BLUE, "o", "Held"), False: (RED, "X", "Missed"), None: (MUTED, "s", "Too early")}


def capacity(findings: Findings) -> Chart:
    """Return the line chart of the saving at each size of the capacity or budget, against the stated size."""
    worth, voice = CapacityWorth.of(findings), Voice(findings.costs)
    if worth is None:
        raise NotApplicable("The capacity chart needs one `capacity`, and a model's rule that it limits.")
    scale = 100 if worth.is_share else 1
    sizes = [float(scale * row.capacity) for row in worth.rows]
    savings = [float(worth.saving(row)) for row in worth.rows]

    def draw(ax: Axes) -> None:
        """Draw the line of savings, and a dot at the stated size."""
        ax.axhline(0, color=FAINT, linewidth=0.9)
        [line] = ax.plot(sizes, savings, marker="o", markersize=3.5, **line_style(0))
        stated = dot(ax, float(scale * worth.stated.capacity), 0)
        if worth.is_share:
            ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{figure(round(value, 12), 7)}%"))
        elif worth.is_count:
            ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
        unit = f"{'share' if worth.is_share else worth.use.spend or 'cases'} {worth.each}".strip()
        label_axes(
            ax, f"{worth.noun.capitalize()} to {worth.use.action} ({unit})", in_unit(worth.heading, findings.costs)
        )
        legend(
            ax,
            [
                (line, worth.stated.policy),
                (stated, f"{'Chosen' if findings.staffing else 'Stated'}: {worth.size(worth.stated)}"),
            ],
        )

    title = f"The {worth.noun} is {worth.size(worth.stated)}"
    if other := worth.next_round:
        better, worse = voice.either("save", "earn a further"), voice.either("cost", "lose")
        saving = float(worth.saving(other))
        money = f"{voice.money(abs(saving))} {worth.scale.words}"
        change = f"{better if saving > 0 else worse} {money}" if saving else "change nothing"
        title = f"A {worth.noun} of {worth.size(other)} in place of {worth.stated.limit} would {change}"
        if findings.staffing:
            title += ", after pay"
    return Chart(title, worth.note, draw)


def drift(findings: Findings, policy: str | None = None) -> Chart:
    """Return the chart of a saved policy's cost per case on these cases, overall and by segment, against its cost when
    saved.

    `policy` is its name, and None takes the first.
    """
    names = list(dict.fromkeys(row.policy for row in findings.drift))
    if not names:
        raise NotApplicable("The drift chart needs a saved `policy`, judged under the costs that it was saved with.")
    if policy is not None and policy not in names:
        raise StakesError(f"{quoted(policy)} is not a saved policy here. Those are {listing(names)}.")
    voice, rows = Voice(findings.costs), [row for row in findings.drift if row.policy == (policy or names[0])]
    whole = next(row for row in rows if row.segment is None)
    parts = [row for row in rows if row.by and row.by == findings.by]
    shown, sign = [whole, *parts[-_MOST_DRIFT_ROWS:]], float(voice.signed(1))

    def draw(ax: Axes) -> None:
        """Draw each group's cost with its interval, and a line at the promised cost."""
        marks: dict[str, Artist] = {}
        for place, row in enumerate(shown):
            colour, marker, label = _MARKS[row.has_kept_promise]
            ax.plot([sign * row.low, sign * row.high], [place, place], color=colour, linewidth=1.2)
            marks[label] = ax.plot([sign * row.cost_per_case], [place], marker, color=colour, markersize=6)[0]
        marks["Promised"] = ax.axvline(sign * whole.promised, color=INK, linewidth=0.9, linestyle="--")
        ax.set_yticks(range(len(shown)), [short(row.segment or "all", 16) for row in shown], **LITERAL)
        ax.set_ylim(len(shown) - 0.5, -0.5)
        ax.grid(axis="x", color=GRID, linewidth=0.7)
        label_axes(ax, in_unit(f"{voice.noun.capitalize()} a case", findings.costs))
        legend(ax, [(mark, label) for label, mark in marks.items()])

    title = promise_verdict(whole, saved_rule_subject(findings, whole))
    if whole.held is not None and (missed := sum(row.held is False for row in parts)):
        title += f" overall, and missed it for {missed:,} of {len(parts):,} values of {findings.by}"
    note = "Lines are 95% intervals."
    if len(parts) > _MOST_DRIFT_ROWS:
        note += f" The last {_MOST_DRIFT_ROWS} of {len(parts):,} are shown."
    return Chart(title, note, draw, 0.8 + 0.22 * len(shown))
