"""One bar for each policy: costs, savings, and worst regret."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from stakes.core.numbers import amount
from stakes.core.records import record
from stakes.core.results import Findings, PolicyResult
from stakes.render.audit import is_from_rates
from stakes.render.charts.style import (
    BLUE,
    FAINT,
    GRID,
    INK,
    LITERAL,
    MUTED,
    SMALL,
    Chart,
    NotApplicable,
    in_unit,
    label_axes,
    short,
)
from stakes.render.document import Voice, span
from stakes.render.policies import passed_over, ranked, standing
from stakes.render.standing import ranking_label, same_cases

_MOST_BARS = 9


@record
class Bar:
    name: str
    value: float
    text: str
    low: float | None = None
    high: float | None = None


def bar_chart(title: str, note: str, bars: Sequence[Bar], chosen: str | None, axis: str) -> Chart:
    """Names stand above their bars, so that long ones fit on a phone."""
    shown = bars[:_MOST_BARS]

    def draw(ax: Axes) -> None:
        across = ax.get_yaxis_transform()
        for row, bar in enumerate(shown):
            strong = bar.name == chosen
            ax.barh(row, bar.value, height=0.3, color=BLUE if strong else FAINT)
            if bar.low is not None and bar.high is not None:
                ax.plot([bar.low, bar.high], [row, row], color=INK, linewidth=1, marker="|", markersize=4)
            ax.plot([0, 0], [row - 0.22, row + 0.22], color=MUTED, linewidth=0.9)
            for x, side, text in ((0, "left", short(bar.name, 42 - len(bar.text))), (1, "right", bar.text)):
                weight = "bold" if strong else "normal"
                ax.text(x, row - 0.3, text, transform=across, ha=side, size=SMALL, color=INK, weight=weight, **LITERAL)
        ax.set_ylim(len(shown) - 0.55, -0.75)
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
        ax.grid(axis="x", color=GRID, linewidth=0.7)
        label_axes(ax, axis)

    more = f" The first {len(shown)} of {len(bars):,} are shown." if len(bars) > len(shown) else ""
    return Chart(title, (note + more).strip(), draw, 0.75 + 0.4 * len(shown))


def _choices(findings: Findings) -> list[PolicyResult]:
    if findings.recommended is None:
        raise NotApplicable("This chart needs a value for every cost, and one is left unstated.")
    priced = [each for each in ranked(findings) if getattr(each, findings.ranked_by) is not None]
    return [each for each in priced if not each.is_hindsight]


def costs(findings: Findings) -> Chart:
    voice = Voice(findings.costs)
    values = {standing(each): getattr(each, findings.ranked_by) for each in _choices(findings)}
    bars = [Bar(name, float(voice.signed(x)), voice.value(x)) for name, x in values.items() if x is not None]
    best = findings[findings.recommended or ""]
    value = voice.money(voice.signed(getattr(best, findings.ranked_by)))
    axis = in_unit(ranking_label(findings), findings.costs)
    if other := passed_over(findings):
        title = f"{best.name} is recommended, and {voice.either('costs', 'earns')} {value}"
        return bar_chart(title, f"{other.name} was passed over.", bars, standing(best), axis)
    title = f"{best.name} {voice.either('costs least', 'earns most')}"
    title += " within the capacity" * any(each.within_capacity is False for each in findings.policies)
    if findings.floors and findings.floors.enforced:
        title += " of those that keep the floors" if best.meets_floors else " of those tuned for the floors"
    title += f": {value}"
    title += " a case" if findings.ranked_by == "cost_per_case" else ""
    title += ", in a tie" if len(findings.best) > 1 else ""
    return bar_chart(title, "", bars, standing(best), axis)


def savings(findings: Findings) -> Chart:
    voice, reference = Voice(findings.costs), findings.reference
    policy_bars = [
        (policy, Bar(standing(policy), float(each.total), amount(each.total), each.low, each.high))
        for policy in _choices(findings)
        for each in policy.savings
        if policy.model and each.against == reference and each.total is not None
    ]
    if not policy_bars and any(map(is_from_rates, findings.policies)):
        raise NotApplicable("Rates without n give no total saving. Plot their costs.")
    if not policy_bars:
        raise NotApplicable("The savings chart needs a model and a baseline whose costs are known.")
    if not same_cases(findings):
        raise NotApplicable("The policies saw different cases, so their savings cannot be compared. Plot their costs.")
    lead, bar = min(policy_bars, key=lambda pair: (pair[0].name != findings.recommended, not pair[0].shortlisted))
    if bar.value <= 0 and all(other.value <= 0 for _, other in policy_bars):
        title = f"No {'other policy' if findings[reference or ''].model else 'model'} beats {reference}"
    else:
        verb = voice.either("saves", "gains") if bar.value >= 0 else "loses"
        title = f"{lead.name} {verb} {voice.money(abs(bar.value))} against {reference}"
        title += f" (95% interval {span(bar.low, bar.high)})" if bar.low is not None and bar.value >= 0 else ""
    note = "Lines are 95% intervals: one that crosses zero may be chance." if bar.low is not None else ""
    axis = in_unit(f"{voice.saving.capitalize()} against {short(reference or '', 22)}", findings.costs)
    return bar_chart(
        title, note, [each for _, each in policy_bars], standing(findings[findings.recommended or ""]), axis
    )


def regret(findings: Findings) -> Chart:
    robustness = findings.robustness
    if robustness is None:
        raise NotApplicable("The regret chart needs a parameter with a low and a high value in the costs.")
    bars = [Bar(name, x, amount(x)) for name, x in sorted(robustness.worst_regret.items(), key=lambda item: item[1])]
    worst = robustness.worst_regret[robustness.safest]
    title = f"Over the stated ranges, {robustness.safest} is " + (
        f"at most {Voice(findings.costs).money(worst)} behind the best" if worst else "never beaten"
    )
    note = "Regret is how far a policy falls behind the best one, at the values that are worst for it."
    return bar_chart(title, note, bars, robustness.safest, in_unit("Worst regret", findings.costs))
