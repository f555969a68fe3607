"""These charts have one bar for each policy: its cost, its saving, or its worst regret."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes

from stakes.core.numbers import amount
from stakes.core.results import Findings, PolicyResult
from stakes.render.answer.choices import aligned, row_label, shown_policies
from stakes.render.answer.standing import choice_note, ranking_label, role, saw_same_cases
from stakes.render.answer.words import Words
from stakes.render.answer.worth import saving_of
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
from stakes.render.layout.document import Voice, span
from stakes.render.sections.audit import is_from_rates
from stakes.render.sections.policies import ineligible_label, name_with_fault, passed_over, ranked
from stakes.render.wording.scale import scale_of

_MOST_BARS, _LONGEST_LABEL = 9, 34
# The chart beside the answer has fewer bars, so that it fits the first screen.
_MOST_CHOICES = 6


@dataclass(frozen=True)
class Bar:
    """One bar: a policy's `name`, its `value`, that value as `text`, and the ends of its interval if it has one."""

    name: str
    value: float
    text: str
    low: float | None = None
    high: float | None = None


def bar_chart(title: str, note: str, bars: Sequence[Bar], chosen: str | None, axis: str) -> Chart:
    """Return a chart of horizontal bars, with the one named `chosen` in colour. `axis` labels the values.

    Names stand above their bars, so that long ones fit on a phone.
    """
    shown = bars[:_MOST_BARS]

    def draw(ax: Axes) -> None:
        """Draw the bars, their intervals and their labels on the axes."""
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


def _priced_policies(findings: Findings) -> list[PolicyResult]:
    """Return the policies whose cost is known, from the cheapest, leaving out the bound that perfect hindsight gives.

    Raise `NotApplicable` if a cost was left unstated.
    """
    if findings.recommended is None:
        raise NotApplicable("This chart needs a value for every cost, and one is left unstated.")
    priced = [each for each in ranked(findings) if getattr(each, findings.ranked_by) is not None]
    return [each for each in priced if not each.is_hindsight]


def _label(findings: Findings, policy: PolicyResult) -> str:
    """Return a bar's label: the policy's name, with any constraint that it breaks in brackets.

    If the user overruled the recommendation, those two policies get "(chosen)" and "(recommended)" instead.
    """
    part = role(findings, policy)
    return f"{policy.name} ({part})" if part else _name_with_short_fault(policy)


def _name_with_short_fault(policy: PolicyResult) -> str:
    """Return a policy's name with any constraint that it breaks in brackets, or with "(ruled out)" if that is too long.

    A long label would lose its middle, which is where two rules of one model differ.
    """
    label = name_with_fault(policy)
    return f"{policy.name} (ruled out)" if ineligible_label(policy) and len(label) > _LONGEST_LABEL else label


def _chosen_first(findings: Findings, policies: list[PolicyResult]) -> list[PolicyResult]:
    """Return the policies with a user's own choice and the recommended one first, so that both get a bar."""
    return sorted(policies, key=lambda policy: role(findings, policy) is None)


def costs(findings: Findings) -> Chart:
    """Return the bar chart of each policy's cost."""
    voice, scale = Voice(findings.costs), scale_of(findings)
    sizes = [(policy, scale.cost(policy) or 0) for policy in _chosen_first(findings, _priced_policies(findings))]
    bars = [Bar(_label(findings, policy), float(voice.signed(size)), voice.value(size)) for policy, size in sizes]
    lead = findings[findings.described or ""]
    value = f"{voice.money(voice.signed(scale.cost(lead) or 0))} {scale.words}"
    note, verb = choice_note(findings) or "", voice.either("costs", "earns")
    if note:
        title = f"{lead.name} was chosen, and {verb} {value}"
    elif other := passed_over(findings):
        title, note = f"{lead.name} is recommended, and {verb} {value}", f"{other.name} was passed over."
    else:
        title = f"{lead.name} {voice.either('costs least', 'earns most')}"
        if any(each.within_capacity is False for each in findings.policies):
            title += " within the capacity"
        if findings.floors and findings.floors.enforced:
            title += " of those that keep the floors" if lead.meets_floors else " of those tuned for the floors"
        title += f": {value}, in a tie" if len(findings.best) > 1 else f": {value}"
    return bar_chart(title, note, bars, _label(findings, lead), in_unit(ranking_label(findings), findings.costs))


def savings(findings: Findings) -> Chart:
    """Return the bar chart of each model's saving against the reference policy, with 95% intervals."""
    voice, scale, reference = Voice(findings.costs), scale_of(findings), findings.reference
    policy_bars = [
        (
            policy,
            Bar(
                _label(findings, policy),
                float(size),
                amount(size),
                *map(float, scale.saving_interval(policy, each) or ()),
            ),
        )
        for policy in _chosen_first(findings, _priced_policies(findings))
        for each in policy.savings
        if (policy.model or role(findings, policy)) and each.against == reference and each.total is not None
        if (size := scale.saving(each)) is not None
    ]
    if not policy_bars and any(map(is_from_rates, findings.policies)):
        raise NotApplicable("Rates without n give no total saving. Plot their costs.")
    if not policy_bars:
        raise NotApplicable("The savings chart needs a model and a baseline whose costs are known.")
    if not saw_same_cases(findings):
        raise NotApplicable("The policies saw different cases, so their savings cannot be compared. Plot their costs.")
    lead, bar = min(policy_bars, key=lambda pair: (pair[0].name != findings.described, not pair[0].shortlisted))
    if bar.value <= 0 and all(other.value <= 0 for _, other in policy_bars):
        title = f"No {'other policy' if findings[reference or ''].model else 'model'} beats {reference}"
    else:
        verb = voice.either("saves", "gains") if bar.value >= 0 else "loses"
        title = f"{lead.name} {verb} {voice.money(abs(bar.value))} {scale.words} against {reference}"
        title += f" (95% interval {span(bar.low, bar.high)})" if bar.low is not None and bar.value >= 0 else ""
    note = "Lines are 95% intervals: one that crosses zero may be chance." if bar.low is not None else ""
    axis = in_unit(f"{voice.saving.capitalize()} {scale.words}", findings.costs)
    marked = _label(findings, findings[findings.described or ""])
    return bar_chart(title, note, [each for _, each in policy_bars], marked, axis)


def regret(findings: Findings) -> Chart:
    """Return the bar chart of how far each policy can fall behind the best, over the costs' stated ranges."""
    robustness, scale = findings.robustness, scale_of(findings)
    if robustness is None:
        raise NotApplicable("The regret chart needs a parameter with a low and a high value in the costs.")
    regrets = {name: scale.of_ranking(size, findings[name]) for name, size in robustness.worst_regret.items()}
    policies = _chosen_first(findings, [findings[name] for name in sorted(regrets, key=regrets.__getitem__)])
    bars = [Bar(_label(findings, each), float(regrets[each.name]), amount(regrets[each.name])) for each in policies]
    worst = regrets[robustness.safest]
    if worst:
        gap = f"{Voice(findings.costs).money(worst)} {scale.words}"
        title = f"Over the stated ranges, {robustness.safest} is at most {gap} behind the best"
    else:
        title = f"Over the stated ranges, {robustness.safest} is never beaten"
    note = "Each bar is how far a choice falls behind the best one, at the estimates that are worst for it."
    marked = _label(findings, findings[findings.described or robustness.safest])
    return bar_chart(title, note, bars, marked, in_unit(f"Furthest behind, {scale.words}", findings.costs))


def choices(findings: Findings) -> Chart:
    """Return the bar chart beside the answer: what each of the main policies saves against the reference policy.

    If the chosen policy has no such saving, the bars show costs instead. The findings must be `in_plain_words`.
    """
    if findings.recommended is None:
        raise NotApplicable("This chart needs a value for every cost, and one is left unstated.")
    words = Words(findings)
    voice, scale, policies = words.voice, words.scale, shown_policies(words)[:_MOST_CHOICES]
    savings = [(policy, saving) for policy in policies if (saving := saving_of(policy, findings.reference))]
    if words.reference and savings and savings[0][0] is words.chosen and scale.saving(savings[0][1]) is not None:
        policies = [policy for policy, _ in savings]
        sizes = [scale.saving(saving) or 0 for _, saving in savings]
        limits = [scale.saving_interval(policy, saving) for policy, saving in savings]
        noun, against = voice.saving, f" against {words.called(words.reference)}"
    else:
        sizes = [voice.signed(scale.cost(policy) or 0) for policy in policies]
        limits, noun, against = [None] * len(policies), voice.noun, ""
    bars = [
        Bar(row_label(findings, policy), float(size), text, *map(float, ends or ()))
        for policy, size, text, ends in zip(policies, sizes, aligned(sizes), limits, strict=True)
    ]
    axis = f"{noun.capitalize()} {scale.words}"
    note = "Lines show the likely range." if any(limits) else ""
    return bar_chart(axis + against, note, bars, row_label(findings, words.chosen), in_unit(axis, findings.costs))
