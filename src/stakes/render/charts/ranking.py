"""These charts show how well the scores rank the cases at any costs: gains, lift, precision and the cost curve."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes

from stakes.backends.table import Array
from stakes.core.numbers import fixed, percent
from stakes.core.results import Findings, ScoreFindings
from stakes.render.charts.models import MOST_MODELS, AnyModel, Entries, best_first, left_out_note, suitable
from stakes.render.charts.style import MUTED, Chart, in_percent, label_axes, legend, line_style

# Precision is not straight between two points of the ROC curve, so each stretch is drawn in this many pieces.
_PIECES = 8
_WIDEST_STEP = 0.05


def _draw_models(
    ax: Axes, models: Sequence[AnyModel], points: Callable[[AnyModel], Array], marker: str = ""
) -> Entries:
    """Draw a line through the `points` of each of the first few models, and return the lines for the legend."""
    return [
        (ax.plot(*points(each), marker=marker, markersize=3, **line_style(i))[0], each.name)
        for i, each in enumerate(models[:MOST_MODELS])
    ]


def _note(findings: Findings | ScoreFindings, models: Sequence[AnyModel], text: str) -> str:
    """Return a chart's note: the `text`, and which cases or models are left out."""
    if isinstance(findings, Findings) and findings.knock_outs:
        text += " This is of just the cases that no knock-out decides."
    return text + left_out_note(models)


def gains(findings: Findings | ScoreFindings, model: str | None = None) -> Chart:
    """Return the cumulative gains chart of the named `model` or the best few."""
    models = suitable(best_first(findings), model, lambda each: each.gains, "A gains chart needs a score")

    def points(each: AnyModel) -> Array:
        """Return the share of the cases down to each tenth, and the share of the positives among them."""
        return np.array([(0, 0), *((x.decile / len(each.gains), x.caught) for x in each.gains)]).T

    def draw(ax: Axes) -> None:
        """Draw each model's gains, and those of picking at random."""
        entries = _draw_models(ax, models, points, "o")
        entries.append((ax.plot([0, 1], [0, 1], color=MUTED, linewidth=0.9, linestyle=":")[0], "At random"))
        ax.set(xlim=(0, 1), ylim=(0, 1.02))
        in_percent(ax.xaxis, ax.yaxis)
        label_axes(ax, "Share of cases, likeliest positives first", "Cumulative share of positives")
        legend(ax, entries)

    title = f"The first tenth by {models[0].name} holds {percent(models[0].gains[0].caught)} of the positives"
    return Chart(title, _note(findings, models, "Each point adds a tenth of the cases, by score."), draw)


def lift(findings: Findings | ScoreFindings, model: str | None = None) -> Chart:
    """Return the chart of the lift in each tenth of the cases, for the named `model` or the best few."""
    models = suitable(best_first(findings), model, lambda each: each.gains, "A lift chart needs a score")

    def draw(ax: Axes) -> None:
        """Draw each model's lift, and that of picking at random."""
        entries = _draw_models(ax, models, lambda each: np.array([(x.decile, x.lift) for x in each.gains]).T, "o")
        entries.append((ax.axhline(1, color=MUTED, linewidth=0.9, linestyle=":"), "At random"))
        ax.set(xticks=[x.decile for x in models[0].gains], ylim=(0, None))
        label_axes(ax, "Decile, likeliest positives first", "Lift")
        legend(ax, entries)

    title = f"The first tenth by {models[0].name} has a lift of {fixed(models[0].gains[0].lift, 2)}"
    note = "Lift is a tenth's own share of positives over that of all the cases. It is not cumulative."
    return Chart(title, _note(findings, models, note), draw)


def precision_recall(findings: Findings | ScoreFindings, model: str | None = None) -> Chart:
    """Return the chart of precision against recall, for the named `model` or the best few."""
    models = suitable(best_first(findings), model, lambda each: each.roc, "A precision-recall curve needs a score")
    if isinstance(findings, Findings):
        share = float(np.mean([tenth.positive_rate for tenth in models[0].gains]))
    else:
        share = findings.positives / findings.cases

    def points(each: AnyModel) -> Array:
        """Return the recall and the precision along a model's ROC curve, from its first flagged case."""
        corners = np.arange(len(each.roc))
        along = np.arange(1, corners[-1] * _PIECES + 1) / _PIECES
        false_alarms, recall = (np.interp(along, corners, rates) for rates in np.array(each.roc).T)
        flagged = share * recall + (1 - share) * false_alarms
        return np.array([recall[flagged > 0], share * recall[flagged > 0] / flagged[flagged > 0]])

    def draw(ax: Axes) -> None:
        """Draw each model's curve, and the precision of picking at random."""
        entries = _draw_models(ax, models, points)
        entries.append((ax.axhline(share, color=MUTED, linewidth=0.9, linestyle=":"), "At random"))
        ax.set(xlim=(0, 1), ylim=(0, 1.02))
        in_percent(ax.xaxis, ax.yaxis)
        label_axes(ax, "Recall (sensitivity)", "Precision (PPV)")
        legend(ax, entries)

    note = "Each point of a curve is a threshold. With another share of positives, the precision would differ."
    title = f"Precision against recall, where {percent(share)} of the cases are positive"
    return Chart(title, _note(findings, models, note), draw)


def cost_curve(findings: Findings | ScoreFindings, model: str | None = None) -> Chart:
    """Return the chart of the cost per case at each ratio of the error costs, for the named `model` or the best few."""
    models = suitable(best_first(findings), model, lambda each: each.cost_curve, "A cost curve needs a score")
    shares, flag_all, flag_none = np.array([(x.fp_share, x.always_flag, x.always_pass) for x in models[0].cost_curve]).T
    # A report may leave long stretches out, and a straight line across one should not pass for the curve.
    is_sparse = any(np.diff([x.fp_share for x in each.cost_curve]).max(initial=0) > _WIDEST_STEP for each in models)

    def points(each: AnyModel) -> Array:
        """Return the shares at which a model's cost curve has points, and its costs there."""
        return np.array([(x.fp_share, x.tuned) for x in each.cost_curve]).T

    def draw(ax: Axes) -> None:
        """Draw each model's cost, and those of flagging all and none."""
        entries = _draw_models(ax, models, points, "o" if is_sparse else "")
        entries.append((ax.plot(shares, flag_all, color=MUTED, linewidth=0.9, linestyle="--")[0], "Flag all"))
        entries.append((ax.plot(shares, flag_none, color=MUTED, linewidth=0.9, linestyle=":")[0], "Flag none"))
        highest = max(x.tuned for each in models[:MOST_MODELS] for x in each.cost_curve)
        ax.set(xlim=(0, 1), ylim=(0, 1.2 * max(highest, np.minimum(flag_all, flag_none).max()) or 1))
        label_axes(ax, "False positive's share of the two error costs", "Expected cost per case")
        legend(ax, entries)

    note = "The two error costs add up to 1, and the threshold is tuned for each ratio. Lower is better."
    if findings.basis == "in-sample":
        note += " It is judged on the rows that tuned it, which flatters it."
    return Chart(f"What {models[0].name} costs at each ratio of the error costs", _note(findings, models, note), draw)
