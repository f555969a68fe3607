"""These charts show the models' scores: cost against threshold, ROC, calibration, and the decision curve."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import NDArray

from stakes.backends.table import Array
from stakes.core.costs import CostTable
from stakes.core.numbers import figure, fixed, percent
from stakes.core.results import Cutoff, Findings, ModelResult, PolicyResult, Reliability, ScoreFindings, ScoreSummary
from stakes.core.words import series
from stakes.render.answer.standing import choice_note, models_by_cost
from stakes.render.charts.models import MOST_MODELS, AnyModel, Entries, best_first, left_out_note, suitable
from stakes.render.charts.style import (
    BLUE,
    FAINT,
    INK,
    MUTED,
    Chart,
    dot,
    in_percent,
    in_unit,
    label_axes,
    legend,
    line_style,
    on_axes,
)
from stakes.render.layout.document import Voice
from stakes.render.sections.policies import ranked
from stakes.render.sections.score_tables import calibration_note
from stakes.render.wording.scale import scale_of


class _ErrorCosts(NamedTuple):
    """What each kind of error costs beyond the right decision."""

    false_alarm: Fraction
    miss: Fraction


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
    shown = suitable(models_by_cost(findings), model, lambda each: each.curve, "Cost against threshold needs a score")[
        0
    ]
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


def roc(findings: Findings | ScoreFindings, model: str | None = None) -> Chart:
    """Return the ROC chart of the named `model` or else the best few.

    With costs, it has the rule's point and a line of equal cost.
    """
    need = "An ROC curve needs a score"
    if isinstance(findings, Findings):
        return _roc_with_costs(findings, suitable(models_by_cost(findings), model, lambda each: each.roc, need))
    models = suitable(best_first(findings), model, lambda each: each.roc, need)

    def draw(ax: Axes) -> None:
        """Draw the ROC curves."""
        legend(ax, _draw_rocs(ax, models))
        label_axes(ax, "1 - specificity", "Sensitivity")

    note = "Each point of a curve is a threshold. A score that tells nothing follows the diagonal."
    return Chart(_roc_title(models), note + left_out_note(models), draw)


def _draw_rocs(ax: Axes, models: Sequence[AnyModel]) -> Entries:
    """Draw the diagonal and the first few models' ROC curves, and return the curves for the legend."""
    ax.plot([0, 1], [0, 1], color=FAINT, linewidth=0.8)
    ax.set(xlim=(0, 1), ylim=(0, 1.02))
    in_percent(ax.xaxis, ax.yaxis)
    return [
        (ax.plot(*np.array(each.roc).T, **line_style(i))[0], f"{each.name}, AUC {fixed(each.auc or 0, 3)}")
        for i, each in enumerate(models[:MOST_MODELS])
    ]


def _roc_title(models: Sequence[AnyModel]) -> str:
    """Return the title that names the model with the highest AUC."""
    top = max(models, key=lambda each: each.auc or 0)
    auc = fixed(top.auc or 0, 3)
    return (
        f"{top.name} ranks cases best, with an AUC of {auc}" if len(models) > 1 else f"{top.name} has an AUC of {auc}"
    )


def _roc_with_costs(findings: Findings, models: Sequence[ModelResult]) -> Chart:
    """Return the ROC chart of these models, with the point of the first one's rule and a line of equal cost."""
    policy = _lead_policy(findings, models[0])
    slope, m = _equal_cost_slope(findings, models[0], policy), policy.metrics

    def draw(ax: Axes) -> None:
        """Draw the ROC curves, the rule's point and the line of equal cost."""
        entries = _draw_rocs(ax, models)
        if has_plain_costs(findings) and m.specificity is not None and m.sensitivity is not None:
            x, y = float(1 - m.specificity), float(m.sensitivity)
            entries.append((dot(ax, x, y), policy.name))
            if slope is not None:
                line = ax.axline((x, y), slope=slope, color=INK, linewidth=0.9, linestyle=":")
                entries.append((line, f"Equal {Voice(findings.costs).noun}"))
        label_axes(ax, "Negatives flagged (false positive rate)", "Positives caught (sensitivity)")
        legend(ax, entries)

    top, title = max(models, key=lambda each: each.auc or 0), _roc_title(models)
    cheapest = findings.favoured_by["cost"]
    if top.name not in cheapest and models[0].name in cheapest and top.auc != models[0].auc:
        title += f", yet {Voice(findings.costs).noun} favours {models[0].name}"
    if slope is None:
        note = "No line of equal cost is drawn: here the cost does not follow from these two rates alone."
    else:
        note = f"Points on the dotted line do as well as {policy.name}, fixed costs apart. Above it is better."
    return Chart(title, note + left_out_note(models), draw)


def _reliability(model: AnyModel) -> Sequence[Reliability]:
    """Return the groups of a model's calibration chart, of which there are none unless its scores are probabilities."""
    if isinstance(model, ScoreSummary):
        return model.reliability
    return model.calibration.groups if model.calibration else ()


def calibration(findings: Findings | ScoreFindings, model: str | None = None) -> Chart:
    """Return the chart of the share of positives against the mean score, for the named `model` or the best few."""
    models = suitable(
        best_first(findings), model, _reliability, "A calibration chart needs scores that are probabilities"
    )
    shown = {x.name: np.array([[g.predicted, g.observed] for g in _reliability(x)]).T for x in models[:MOST_MODELS]}
    if isinstance(findings, Findings):
        labels, note = ("Mean score", "Share that were positive"), "Each point is a group of cases with similar scores."
        wrong = [
            x.name
            for x in models_by_cost(findings)
            if x.name in shown and not (x.calibration and x.calibration.trusted)
        ]
        if wrong:
            title = f"The scores of {series(wrong)} should not be read as probabilities"
        else:
            title = f"No miscalibration of {series(shown, 'or')} affects the decision"
    else:
        labels, note = ("Predicted probability", "Observed proportion"), "Each point is a tenth of the cases, by score."
        predicted, observed = map(percent, shown[models[0].name].mean(axis=1))
        title = f"{models[0].name} predicts {predicted} positive on average, against {observed} observed"

    def draw(ax: Axes) -> None:
        """Draw each model's reliability curve, and the diagonal of perfect calibration."""
        entries: Entries = [
            (ax.plot(*points, marker="osD^"[i], markersize=3.5, **line_style(i))[0], name)
            for i, (name, points) in enumerate(shown.items())
        ]
        top = max(points.max() for points in shown.values())
        entries.append((ax.plot([0, top], [0, top], color=FAINT, linewidth=1, zorder=1)[0], "Perfectly calibrated"))
        label_axes(ax, *labels)
        legend(ax, entries)

    return Chart(title, note + left_out_note(models), draw)


class _DecisionCurves:
    """The decision curves of the named model or the best few, from which two charts are drawn."""

    def __init__(self, findings: Findings | ScoreFindings, name: str | None) -> None:
        """Pick the models, and find the threshold that any stated costs stand for."""
        self.findings = findings
        self.models = suitable(best_first(findings), name, lambda x: x.decision_curve, "A decision curve needs a score")
        self.best, self.shown = self.models[0], self.models[:MOST_MODELS]
        self.errors = None
        if isinstance(findings, Findings) and isinstance(self.best, ModelResult):
            self.errors = _error_costs(findings, self.best)
        self.stated = None if self.errors is None else float(self.errors.false_alarm / sum(self.errors))

    def points(self, model: AnyModel, *fields: str) -> Array:
        """Return the thresholds at which a model's curve has these fields, and then each field's values there."""
        rows = map(attrgetter("threshold", *fields), model.decision_curve)
        return np.array([row for row in rows if None not in row], float).reshape(-1, 1 + len(fields)).T

    def flagging_all(self) -> tuple[Array, Array]:
        """Return every threshold below 1, even those that a report leaves out, and the net benefit of flagging all."""
        thresholds, positives = np.arange(100) / 100, self.best.decision_curve[0].treat_all or 0
        return thresholds, positives - (1 - positives) * thresholds / (1 - thresholds)

    def draw_models(self, ax: Axes, field: str) -> Entries:
        """Draw one field of each model's curve, and the best model's interval. Return them for the legend."""
        entries: Entries = [
            (ax.plot(*self.points(each, field), **line_style(i))[0], each.name) for i, each in enumerate(self.shown)
        ]
        band = ax.fill_between(*self.points(self.best, f"{field}_low", f"{field}_high"), color=BLUE, alpha=0.15, lw=0)
        return [entries[0], (band, "95% interval"), *entries[1:]]

    def finish(self, ax: Axes, entries: Entries, label: str) -> None:
        """Mark any stated costs, and add the legend and the axes' labels, of which `label` is the upright one."""
        if not isinstance(self.findings, Findings):
            label_axes(ax, "Threshold probability", label)
        else:
            label_axes(ax, "Break-even probability, set by the costs", label)
            if self.stated is not None:
                line = ax.axvline(self.stated, color=INK, linewidth=0.9)
                entries = [*entries, (line, f"Stated {Voice(self.findings.costs).noun}s")]
        legend(ax, entries)

    def note(self, text: str) -> str:
        """Return a chart's note: the `text`, what the band is, and any calibration or model that is left out."""
        band = f"The band is the 95% interval of {self.best.name} at each threshold."
        return " ".join(filter(None, (text, band, calibration_note(self.shown)))) + left_out_note(self.models)


def decision_curve(findings: Findings | ScoreFindings, model: str | None = None) -> Chart:
    """Return the chart of net benefit against the threshold probability, for the named `model` or the best few."""
    curves, has_costs = _DecisionCurves(findings, model), isinstance(findings, Findings)
    thresholds, benefit, treat_all, highs = curves.points(curves.best, "net_benefit", "treat_all", "net_benefit_high")

    def draw(ax: Axes) -> None:
        """Draw each model's net benefit, that of flagging all and none, and a line at the stated costs."""
        entries = curves.draw_models(ax, "net_benefit")
        entries.append((ax.plot(*curves.flagging_all(), color=MUTED, linewidth=0.9, linestyle="--")[0], "Flag all"))
        entries.append((ax.axhline(0, color=MUTED, linewidth=0.9, linestyle=":"), "Flag none"))
        top = max(treat_all[0], highs.max()) or 1
        ax.set(xlim=(0, 1), ylim=(-0.2 * top, 1.08 * top))
        curves.finish(ax, entries, "Net benefit per case" if has_costs else "Net benefit")

    if has_costs:
        note = (
            "Each point stands for different costs, and flags from the probability at which they break even. It does "
            "not show what that cutoff would cost at the stated costs. "
        )
        if curves.errors is None:
            note += "At 0.2, a miss costs 4 times as much as a false alarm. "
        else:
            at, times = figure(curves.stated, 3), figure(curves.errors.miss / curves.errors.false_alarm, 3)
            note += f"Those are at {at}, where a miss costs {times} times as much as a false alarm. "
        note += "Net benefit is the saving against flagging none, counted in misses and before any fixed cost."
    else:
        note = (
            "Net benefit is in true positives per case. A threshold probability of 0.2 says that one true positive is "
            "worth 4 false positives."
        )
    lead = _longest_run(thresholds, benefit > np.maximum(treat_all, 0) + 1e-12)
    return Chart(_decision_title(curves.best.name, lead, has_costs), curves.note(note), draw)


def _longest_run(probabilities: Iterable[float], ahead: Iterable[bool]) -> list[float]:
    """Return the longest run of the probabilities at each of which the model is `ahead`. It may be empty."""
    points = zip(probabilities, ahead, strict=True)
    runs = [[p for p, _ in run] for won, run in groupby(points, key=lambda point: point[1]) if won]
    return max(runs, key=len, default=[])


def _decision_title(name: str, lead: Sequence[float], has_costs: bool) -> str:
    """Return the decision curve's title, from the longest run of thresholds where the model beats both defaults.

    With costs, the range is given as ratios of those, since a reader takes a probability for a cutoff on the score
    under the stated costs.
    """
    if not lead:
        shown = "costs" if has_costs else "thresholds"
        return f"{name} does not beat both flagging all and flagging none at any of the {shown} shown"
    if not has_costs:
        span = " to ".join(dict.fromkeys(figure(p) for p in (lead[0], lead[-1])))
        return f"On these cases, {name} beats flagging all or none at a threshold probability of {span}"
    ratios = " to ".join(dict.fromkeys(figure((1 - p) / p, 3) for p in (lead[-1], lead[0])))
    return f"{name} beats flagging all or none if a miss costs {ratios} times as much as a false alarm"


def interventions_avoided(findings: Findings | ScoreFindings, model: str | None = None) -> Chart:
    """Return the chart of net interventions avoided against the threshold, for the named `model` or the best few."""
    curves = _DecisionCurves(findings, model)
    thresholds, treat_all = (each[1:] for each in curves.flagging_all())

    def draw(ax: Axes) -> None:
        """Draw what each model avoids, what flagging none does, and a line at the stated costs."""
        entries = curves.draw_models(ax, "interventions_avoided")
        by_none = -100 * treat_all * (1 - thresholds) / thresholds
        entries.append((ax.axhline(0, color=MUTED, linewidth=0.9, linestyle="--"), "Flag all"))
        entries.append((ax.plot(thresholds, by_none, color=MUTED, linewidth=0.9, linestyle=":")[0], "Flag none"))
        top = max(curves.points(curves.best, "interventions_avoided_high")[1].max(initial=1), by_none.max(initial=1))
        ax.set(xlim=(0, 1), ylim=(-0.2 * top, 1.08 * top))
        curves.finish(ax, entries, "Net interventions avoided per 100")

    note = (
        "Per 100 cases, this counts the negatives that are passed, less the missed positives at the rate that the "
        "threshold sets. A model is of use only where it is also above flagging none."
    )
    return Chart(f"Net interventions that {curves.best.name} avoids, against flagging all", curves.note(note), draw)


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
