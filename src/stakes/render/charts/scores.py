"""These charts show the models' scores: cost against threshold, ROC, calibration, and the decision curve."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from stakes.backends.table import Array
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.numbers import figure, fixed
from stakes.core.results import Cutoff, Findings, ModelResult, PolicyResult, ScoreFindings, ScoreSummary
from stakes.core.words import series
from stakes.render.answer.standing import choice_note, models_by_cost
from stakes.render.charts.style import (
    BLUE,
    FAINT,
    INK,
    MUTED,
    Chart,
    NotApplicable,
    dot,
    in_unit,
    label_axes,
    legend,
    line_style,
    on_axes,
)
from stakes.render.layout.document import Voice
from stakes.render.sections.policies import ranked
from stakes.render.wording.scale import scale_of

_MOST_MODELS = 4

Entries = list[tuple[Artist, str]]
Model = TypeVar("Model", ModelResult, ScoreSummary)


class _ErrorCosts(NamedTuple):
    """What each kind of error costs beyond the right decision."""

    false_alarm: Fraction
    miss: Fraction


def _models(findings: Findings, name: str | None, has: Callable[[ModelResult], object], need: str) -> list[ModelResult]:
    """Return the models that pass the test `has`, the chosen policy's first and then from the cheapest.

    A `name` keeps only that model. Raise if it is unknown, or with the message `need` if no model passes.
    """
    return _suitable(models_by_cost(findings), name, has, need)


def _suitable(models: list[Model], name: str | None, has: Callable[[Model], object], need: str) -> list[Model]:
    """Return the models that pass the test `has`, or just that of this `name`.

    Raise if the name is unknown, or with the message `need` if no model passes.
    """
    if name is not None and models and name not in (names := [model.name for model in models]):
        raise StakesError(f"{quoted(name)} is not a model here. The models are {listing(names)}.")
    if not (suitable := [model for model in models if name in (None, model.name) and has(model)]):
        raise NotApplicable(f"{need}, from `evaluate` on a problem with two outcomes.")
    return suitable


def _left_out_note(models: Sequence[object]) -> str:
    """Return a sentence, after a space, saying that only the best few models are shown, or "" if all are."""
    return f" The best {_MOST_MODELS} of {len(models)} models are shown." if len(models) > _MOST_MODELS else ""


def _lead_policy(findings: Findings, model: ModelResult) -> PolicyResult:
    """Return the policy that stands for a model in a chart: the one that the answer describes if it uses this model, or
    else the model's cheapest on the shortlist.

    Its threshold is set to None if it uses other actions than the two on the model's cost curve.
    """
    own = [each for each in ranked(findings) if each.model == model.name]
    lead = min(own, key=lambda each: (each.name != findings.described, not each.shortlisted))
    # A threshold between actions other than the curve's two is not a point on that curve.
    is_on_curve = {band.action for band in lead.bands} <= set(model.cutoff_actions)
    return lead if is_on_curve else replace(lead, threshold=None)


def has_plain_costs(findings: Findings) -> bool:
    """Return whether the costs are a constant matrix with two actions, with no capacity or budget."""
    costs = findings.costs
    return len(costs.actions) == 2 and not costs.columns and not any(each.capacity for each in findings.policies)


def threshold_cost(findings: Findings, model: str | None = None) -> Chart:
    """Return the chart of cost a case against the threshold, for the named `model` or else the best one."""
    shown = _models(findings, model, lambda each: each.curve, "Cost against threshold needs a score")[0]
    voice, stops = Voice(findings.costs), [each for each in shown.curve if each.threshold is not None]
    sign, thresholds = float(voice.signed(1)), np.array([each.threshold for each in stops])
    lead, held_out, scale = _lead_policy(findings, shown), findings.basis == "held-out", scale_of(findings)
    judged, tuning = (sign * curve for curve in _costs_per_case(findings, lead, stops))
    baselines = [each for each in ranked(findings) if each.is_baseline]
    # The title compares the rule with the answer's reference policy, so that is the first of the horizontal lines.
    reference = [findings[findings.reference]] if findings.reference and findings.reference != lead.name else []
    rivals = [*reference, *(each for each in baselines if each.name != findings.reference)]

    def draw(ax: Axes) -> None:
        """Draw the cost curves, a horizontal line for each baseline, and the rule's own point."""
        entries: Entries = [
            (ax.plot(thresholds, judged, **line_style(0))[0], "Judged cases" if held_out else "All cases")
        ]
        if held_out:
            entries.append(
                (ax.plot(thresholds, tuning, **{**line_style(1), "linewidth": 1.2})[0], "Cases that set the rule")
            )
        for policy, dashes in zip(rivals, ("--", ":", "-."), strict=False):
            level = float(voice.signed(scale.per_case(policy) or 0))
            entries.append((ax.axhline(level, color=MUTED, linewidth=0.9, linestyle=dashes), policy.name))
        if lead.threshold is None and lead.cost_per_case is not None:
            entries.append((ax.axhline(float(voice.signed(scale.per_case(lead) or 0)), **line_style(2)), lead.name))
        if lead.threshold is not None:
            # A rule whose threshold is not on the curve is marked at its own cost.
            on_curve = judged[thresholds == float(lead.threshold)]
            height = on_curve[0] if len(on_curve) else sign * float(scale.per_case(lead) or 0)
            entries.append((dot(ax, float(lead.threshold), height), lead.name))
        label_axes(ax, f"Threshold on {shown.name}", in_unit(f"{voice.noun.capitalize()} a case", findings.costs))
        legend(ax, entries)

    low, high = shown.cutoff_actions
    note = f"Along the curve: {high} {'up to' if shown.lower_is_positive else 'from'} the threshold, otherwise {low}."
    if not shown.cutoffs_obey_capacity:
        note += " The capacity is not applied."
    if scale.is_projected and lead.fixed_cost:
        note += f" The fixed cost is spread over {figure(scale.cases)} cases."
    if findings.basis == "cross-validated":
        note += " The curve is not cross-validated, so it can differ a little from the answer's figures."
    if lead.name == findings.described and (choice := choice_note(findings)):
        note += f" {choice}"
    return Chart(_threshold_title(findings, shown, lead, rivals[0]), note, draw, is_threshold_cost=True)


def _costs_per_case(findings: Findings, lead: PolicyResult, stops: Sequence[Cutoff]) -> tuple[Array, Array]:
    """Return two arrays of the cost per case at each threshold in `stops`: on the judged cases, and on the tuning
    cases.

    Both include the `lead` policy's fixed cost, spread over any stated volume or else over the judged cases.
    """
    scale, fixed_cost = scale_of(findings), float(lead.fixed_cost)
    judged_cases = float(lead.cases or 1)
    tuning_cases = next((float(each.tuning.cases) for each in findings.policies if each.tuning), judged_cases)
    spread = fixed_cost / (float(scale.cases or 1) if scale.is_projected else judged_cases)
    judged, tuning = np.array([[x.cost_per_case, x.tuning_cost_per_case] for x in stops]).T
    return judged + (spread - fixed_cost / judged_cases), tuning + (spread - fixed_cost / tuning_cases)


def _threshold_title(findings: Findings, model: ModelResult, lead: PolicyResult, rival: PolicyResult) -> str:
    """Return the title of the threshold chart: the `lead` policy's cost a case, against the `rival`'s."""
    voice, scale, cost = Voice(findings.costs), scale_of(findings), float(lead.cost_per_case or 0)
    each = f"{voice.either('costs', 'earns')} {voice.money(voice.signed(scale.per_case(lead) or 0))} a case"
    least = min(stop.cost_per_case for stop in model.curve)
    if lead.threshold is None and cost < least - 1e-9 * abs(least):
        return f"{lead.name} {each}, better than any single threshold shown"
    against = f"against {voice.value(scale.per_case(rival))} for {rival.name}"
    # The names of these two kinds of rule already give their threshold.
    if lead.threshold is None or lead.rule in ("stated", "most-likely"):
        return f"{lead.name} {each}, {against}"
    return f"{lead.name}, cutting at {figure(lead.threshold, 6)}, {each}, {against}"


def _error_costs(findings: Findings, model: ModelResult) -> _ErrorCosts | None:
    """Return what a false alarm and a miss cost beyond the right decision.

    None unless both are constant and positive.
    """
    if not has_plain_costs(findings):
        return None
    costs = findings.costs
    low, high = (costs.matrix()[costs.actions.index(action)] for action in model.cutoff_actions)
    positive = costs.outcomes.index(findings.positive or "")
    errors = _ErrorCosts(false_alarm=high[1 - positive] - low[1 - positive], miss=low[positive] - high[positive])
    return errors if min(errors) > 0 else None


def _equal_cost_slope(findings: Findings, model: ModelResult, policy: PolicyResult) -> float | None:
    """Return the slope of the ROC chart's line of equal cost, or None if the two rates do not settle the cost.

    It is the sensitivity that must be won, for each unit of false positive rate, to break even.
    """
    errors, m = _error_costs(findings, model), policy.metrics
    if errors is None or m.tp is None or m.fn is None or m.fp is None or m.tn is None:
        return None
    lost, won = errors.false_alarm * (m.fp + m.tn), errors.miss * (m.tp + m.fn)
    return float(lost / won) if lost > 0 and won > 0 else None


def roc(findings: Findings, model: str | None = None) -> Chart:
    """Return the ROC chart of the named `model` or else the best few, with the rule's point and a line of
    equal cost.
    """
    models = _models(findings, model, lambda each: each.roc, "An ROC curve needs a score")
    policy = _lead_policy(findings, models[0])
    slope, m = _equal_cost_slope(findings, models[0], policy), policy.metrics

    def draw(ax: Axes) -> None:
        """Draw the ROC curves, the rule's point and the line of equal cost."""
        ax.plot([0, 1], [0, 1], color=FAINT, linewidth=0.8)
        entries: Entries = [
            (ax.plot(*np.array(each.roc).T, **line_style(i))[0], f"{each.name}, AUC {fixed(each.auc or 0, 3)}")
            for i, each in enumerate(models[:_MOST_MODELS])
        ]
        if has_plain_costs(findings) and m.specificity is not None and m.sensitivity is not None:
            x, y = float(1 - m.specificity), float(m.sensitivity)
            entries.append((dot(ax, x, y), policy.name))
            if slope is not None:
                line = ax.axline((x, y), slope=slope, color=INK, linewidth=0.9, linestyle=":")
                entries.append((line, f"Equal {Voice(findings.costs).noun}"))
        ax.set(xlim=(0, 1), ylim=(0, 1.02))
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
        label_axes(ax, "Negatives flagged (false positive rate)", "Positives caught (sensitivity)")
        legend(ax, entries)

    top = max(models, key=lambda each: each.auc or 0)
    auc = fixed(top.auc or 0, 3)
    title = (
        f"{top.name} ranks cases best, with an AUC of {auc}" if len(models) > 1 else f"{top.name} has an AUC of {auc}"
    )
    cheapest = findings.favoured_by["cost"]
    if top.name not in cheapest and models[0].name in cheapest and top.auc != models[0].auc:
        title += f", yet {Voice(findings.costs).noun} favours {models[0].name}"
    if slope is None:
        note = "No line of equal cost is drawn: here the cost does not follow from these two rates alone."
    else:
        note = f"Points on the dotted line do as well as {policy.name}, fixed costs apart. Above it is better."
    return Chart(title, note + _left_out_note(models), draw)


def calibration(findings: Findings, model: str | None = None) -> Chart:
    """Return the chart of the share of positives against the mean score, for the named `model` or the best few."""
    need = "A calibration chart needs scores that are probabilities"
    models = _models(findings, model, lambda each: each.calibration and each.calibration.groups, need)
    shown = {each.name: each.calibration for each in models[:_MOST_MODELS] if each.calibration}

    def draw(ax: Axes) -> None:
        """Draw each model's reliability curve, and the diagonal of perfect calibration."""
        entries: Entries = []
        for i, (name, reliability) in enumerate(shown.items()):
            points = np.array([[group.predicted, group.observed] for group in reliability.groups]).T
            entries.append((ax.plot(*points, marker="osD^"[i], markersize=3.5, **line_style(i))[0], name))
        top = max(
            max(group.predicted, group.observed) for reliability in shown.values() for group in reliability.groups
        )
        entries.append((ax.plot([0, top], [0, top], color=FAINT, linewidth=1, zorder=1)[0], "Perfectly calibrated"))
        label_axes(ax, "Mean score", "Share that were positive")
        legend(ax, entries)

    if wrong := [name for name, reliability in shown.items() if not reliability.trusted]:
        title = f"The scores of {series(wrong)} should not be read as probabilities"
    else:
        title = f"No miscalibration of {series(shown, 'or')} affects the decision"
    return Chart(title, "Each point is a group of cases with similar scores." + _left_out_note(models), draw)


def decision_curve(findings: Findings | ScoreFindings, model: str | None = None) -> Chart:
    """Return the chart of net benefit against the break-even probability, for the named `model` or the best few."""
    need = "A decision curve needs scores that are probabilities"
    models: list[ModelResult] | list[ScoreSummary]
    if isinstance(findings, Findings):
        models = _models(findings, model, lambda each: each.decision_curve, need)
        errors = _error_costs(findings, models[0])
    else:
        by_auc = sorted(findings.models, key=lambda each: -(each.auc or 0))
        models, errors = _suitable(by_auc, model, lambda each: each.decision_curve, need), None
    curves = [
        np.array([[x.threshold, x.net_benefit, x.treat_all] for x in each.decision_curve if x.net_benefit is not None])
        for each in models[:_MOST_MODELS]
    ]
    thresholds, benefit, treat_all = curves[0].T
    stated = None if errors is None else float(errors.false_alarm / sum(errors))

    def draw(ax: Axes) -> None:
        """Draw each model's net benefit, that of flagging all and none, and a line at the stated costs."""
        entries: Entries = [
            (ax.plot(curve[:, 0], curve[:, 1], **line_style(i))[0], models[i].name) for i, curve in enumerate(curves)
        ]
        entries.append((ax.plot(thresholds, treat_all, color=MUTED, linewidth=0.9, linestyle="--")[0], "Flag all"))
        entries.append((ax.axhline(0, color=MUTED, linewidth=0.9, linestyle=":"), "Flag none"))
        if stated is not None and isinstance(findings, Findings):
            entries.append((ax.axvline(stated, color=INK, linewidth=0.9), f"Stated {Voice(findings.costs).noun}s"))
        top = treat_all[0] or 1
        ax.set(xlim=(0, 1), ylim=(-0.2 * top, 1.08 * top))
        label_axes(ax, "Break-even probability, set by the costs", "Net benefit per case")
        legend(ax, entries)

    note = (
        "Each point stands for different costs, and flags from the probability at which they break even. It does not "
        "show what that cutoff would cost at the stated costs. "
    )
    if errors is None:
        note += "At 0.2, a miss costs 4 times as much as a false alarm. "
    else:
        times = figure(errors.miss / errors.false_alarm, 3)
        note += f"Those are at {figure(stated, 3)}, where a miss costs {times} times as much as a false alarm. "
    note += "Net benefit is the saving against flagging none, counted in misses and before any fixed cost."
    title = _decision_title(models[0].name, thresholds, benefit > np.maximum(treat_all, 0) + 1e-12)
    return Chart(title, note + _left_out_note(models), draw)


def _decision_title(name: str, probabilities: Iterable[float], ahead: Iterable[bool]) -> str:
    """Return the decision curve's title: the longest range in which the model beats flagging all and none.

    `ahead` says whether it does at each probability. The range is given as ratios of the costs, since a reader takes a
    probability for a cutoff on the score under the stated costs.
    """
    points = zip(probabilities, ahead, strict=True)
    runs = [[p for p, _ in run] for won, run in groupby(points, key=lambda point: point[1]) if won]
    if not runs:
        return f"{name} does not beat both flagging all and flagging none at any of the costs shown"
    longest = max(runs, key=len)
    ratios = " to ".join(dict.fromkeys(figure((1 - p) / p, 3) for p in (longest[-1], longest[0])))
    return f"{name} beats flagging all or none if a miss costs {ratios} times as much as a false alarm"


def sweep_chart(
    thresholds: NDArray[np.floating],
    total_costs: NDArray[np.floating],
    best_threshold: float | None,
    best_cost: float,
    costs: CostTable,
    ax: Axes | None = None,
) -> Axes:
    """Draw total cost against the threshold for a curve from `sweep`, on `ax` or a new figure, and return the axes.

    `thresholds` ascend. `total_costs` has one more entry, for flagging nobody.
    """
    voice = Voice(costs)
    values = -total_costs if costs.profit else total_costs

    def draw(ax: Axes) -> None:
        """Draw the cost curve, lines for flagging all and none, and the best threshold."""
        entries: list[tuple[Artist, str]] = [
            (ax.plot(thresholds, values[:-1], color=BLUE, linewidth=1.7)[0], "At each threshold"),
            (ax.axhline(values[0], color=MUTED, linewidth=1, linestyle="--"), "Flag all"),
            (ax.axhline(values[-1], color=MUTED, linewidth=1, linestyle=":"), "Flag none"),
        ]
        if best_threshold is not None:
            entries.append((dot(ax, best_threshold, float(voice.signed(best_cost))), "Best on these cases"))
        label_axes(ax, "Threshold", in_unit(f"Total {voice.noun}", costs))
        legend(ax, entries)

    where = "with nobody flagged" if best_threshold is None else f"at a threshold of {figure(best_threshold, 6)}"
    title = f"{voice.either('Cost is least', 'Profit is greatest')} {where}: {voice.money(voice.signed(best_cost))}"
    return on_axes(Chart(title, "", draw), ax)
