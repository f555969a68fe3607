"""The memo's charts, one function each.

Each takes a result of `compare` or `evaluate`, draws on `ax` or on a new figure, and returns the axes.
It raises `StakesError` if the result has nothing for that chart to show.
"""

from matplotlib.axes import Axes

from stakes.core.results import Findings
from stakes.render.charts import bars, operations, scores, sensitivity
from stakes.render.charts.style import on_axes
from stakes.render.naming import as_spoken

__all__ = [
    "break_even",
    "calibration",
    "capacity",
    "costs",
    "decision_curve",
    "drift",
    "regret",
    "roc",
    "savings",
    "threshold_cost",
    "winner_map",
]


def threshold_cost(result: Findings, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Cost per case against the threshold of `model`, or of the best model, with the baselines and the chosen point."""
    return on_axes(scores.threshold_cost(as_spoken(result), model), ax)


def costs(result: Findings, *, ax: Axes | None = None) -> Axes:
    """The figure that picks the winner, for the best nine policies."""
    return on_axes(bars.costs(as_spoken(result)), ax)


def savings(result: Findings, *, ax: Axes | None = None) -> Axes:
    """Savings against today's policy or the best baseline, with 95% intervals, for the best nine policies."""
    return on_axes(bars.savings(as_spoken(result)), ax)


def break_even(result: Findings, *, ax: Axes | None = None) -> Axes:
    """The policies' costs as the one name in `vary` moves."""
    return on_axes(sensitivity.break_even(as_spoken(result)), ax)


def winner_map(result: Findings, *, ax: Axes | None = None) -> Axes:
    """The best policy over two names in `vary`, or over the two ranged parameters that matter most."""
    return on_axes(sensitivity.winner_map(as_spoken(result)), ax)


def regret(result: Findings, *, ax: Axes | None = None) -> Axes:
    """How far each policy can fall behind the best, over the stated ranges of the parameters."""
    return on_axes(bars.regret(as_spoken(result)), ax)


def roc(result: Findings, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The ROC curve of `model`, or of the best four, with the line of equal cost where there is one."""
    return on_axes(scores.roc(as_spoken(result), model), ax)


def calibration(result: Findings, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The observed share of positives against the mean score, for `model` or the best four."""
    return on_axes(scores.calibration(as_spoken(result), model), ax)


def decision_curve(result: Findings, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Net benefit against threshold probability, for `model` or the best four."""
    return on_axes(scores.decision_curve(as_spoken(result), model), ax)


def capacity(result: Findings, *, ax: Axes | None = None) -> Axes:
    """The saving against the number of cases that get the limited action."""
    return on_axes(operations.capacity(as_spoken(result)), ax)


def drift(result: Findings, policy: str | None = None, *, ax: Axes | None = None) -> Axes:
    """A saved policy's cost per case against its promise, overall and by segment. The default is the first."""
    return on_axes(operations.drift(as_spoken(result), policy), ax)
