"""These functions draw the memo's charts, one each.

Each takes a result of `compare` or `evaluate`, draws on `ax` or on a new figure, and returns the axes.
It raises `StakesError` if the result has nothing for that chart to show. The charts of scores need no costs, and
the best models are then those with the highest AUC.
"""

from matplotlib.axes import Axes

from stakes.api.result import Result
from stakes.api.score_result import ScoreResult
from stakes.core.errors import StakesError
from stakes.core.results import Findings, ScoreFindings
from stakes.render.charts import bars, operations, ranking, scores, sensitivity
from stakes.render.charts.rule_map import rule_map as map_of_rule
from stakes.render.charts.style import on_axes
from stakes.render.wording.naming import in_plain_words

__all__ = [
    "break_even",
    "calibration",
    "capacity",
    "cost_curve",
    "costs",
    "decision_curve",
    "drift",
    "gains",
    "interventions_avoided",
    "lift",
    "precision_recall",
    "regret",
    "roc",
    "rule_map",
    "savings",
    "threshold_cost",
    "winner_map",
]


def _findings(result: object) -> Findings:
    """Return the result's findings, with each policy under the name that readers see.

    Raise unless `result` comes from `compare` or from `evaluate` with costs.
    """
    if isinstance(result, ScoreResult):
        raise StakesError("This chart needs costs. Give `evaluate` some, such as `costs=Costs.binary(fp=1, fn=5)`.")
    if not isinstance(result, Result):
        raise StakesError(f"A chart needs a result of `compare` or `evaluate`, not a {type(result).__name__}.")
    return in_plain_words(result.exact)


def _of_scores(result: object) -> Findings | ScoreFindings:
    """Return the findings for a chart that needs no costs. Raise unless `result` comes from `compare` or `evaluate`."""
    return result if isinstance(result, ScoreResult) else _findings(result)


def rule_map(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw the action that the rule gives at each score, by amount and segment, under the constraints.

    Args:
        result: A result of `evaluate`, whose rule reads one score for two outcomes.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import Costs, evaluate
    >>> cases = {"y": [0, 0, 1, 0, 1, 1] * 10, "s": [0.1, 0.2, 0.4, 0.6, 0.7, 0.9] * 10}
    >>> result = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s")
    >>> ax = rule_map(result)
    """
    return on_axes(map_of_rule(_findings(result)), ax)


def threshold_cost(result: Result, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the cost per case against a model's threshold, with the baselines and the chosen point.

    Args:
        result: A result of `evaluate`, with a score for two outcomes.
        model: The name of the model to draw. The default is the best one.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import Costs, evaluate
    >>> cases = {"y": [0, 0, 1, 0, 1, 1] * 10, "s": [0.1, 0.2, 0.4, 0.6, 0.7, 0.9] * 10}
    >>> result = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s")
    >>> ax = threshold_cost(result)
    """
    return on_axes(scores.threshold_cost(_findings(result), model), ax)


def costs(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw the costs of the best nine policies as bars, on the scale of the answer's headline.

    Args:
        result: A result of `compare` or `evaluate`, with a value for every cost.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import Costs, Counts, compare
    >>> counts = {"A": Counts(tp=70, fn=30, fp=90, tn=810), "B": Counts(tp=55, fn=45, fp=20, tn=880)}
    >>> result = compare(counts, Costs.binary(fp=30, fn=120))
    >>> ax = costs(result)
    """
    return on_axes(bars.costs(_findings(result)), ax)


def savings(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw what the best nine policies save against today's policy or the best baseline, with 95% intervals.

    Args:
        result: A result of `compare` or `evaluate`, whose policies saw the same cases.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import Costs, Counts, compare
    >>> counts = {"A": Counts(tp=70, fn=30, fp=90, tn=810), "B": Counts(tp=55, fn=45, fp=20, tn=880)}
    >>> result = compare(counts, Costs.binary(fp=30, fn=120))
    >>> ax = savings(result)
    """
    return on_axes(bars.savings(_findings(result)), ax)


def break_even(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw each policy's cost as the one name in `vary` moves, to show where the cheapest policy changes.

    Args:
        result: A result of `compare` or `evaluate`, with one name in `vary`.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import Costs, Counts, compare
    >>> counts = {"A": Counts(tp=70, fn=30, fp=90, tn=810), "B": Counts(tp=55, fn=45, fp=20, tn=880)}
    >>> result = compare(counts, Costs.binary(fp=30, fn=120), vary="fn")
    >>> ax = break_even(result)
    """
    return on_axes(sensitivity.break_even(_findings(result)), ax)


def winner_map(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw which policy is best over two names in `vary`, or over the two ranged parameters that matter most.

    Args:
        result: A result of `compare` or `evaluate`, with two names in `vary` or two ranged parameters.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import Costs, Counts, compare
    >>> counts = {"A": Counts(tp=70, fn=30, fp=90, tn=810), "B": Counts(tp=55, fn=45, fp=20, tn=880)}
    >>> result = compare(counts, Costs.binary(fp=30, fn=120), vary=["fp", "fn"])
    >>> ax = winner_map(result)
    """
    return on_axes(sensitivity.winner_map(_findings(result)), ax)


def regret(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw how far each policy can fall behind the best, over the stated ranges of the parameters.

    Args:
        result: A result of `compare` or `evaluate`, with a parameter that has `low` and `high`.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import Costs, Counts, compare
    >>> counts = {"A": Counts(tp=70, fn=30, fp=90, tn=810), "B": Counts(tp=55, fn=45, fp=20, tn=880)}
    >>> loss = {"value": 120, "low": 50, "high": 400}
    >>> result = compare(counts, Costs.binary(fp=30, fn="loss", parameters={"loss": loss}))
    >>> ax = regret(result)
    """
    return on_axes(bars.regret(_findings(result)), ax)


def roc(result: Result | ScoreResult, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the ROC curves of the models, with the line of equal cost where there is one.

    Args:
        result: A result of `evaluate`, with a score for two outcomes. It needs no costs.
        model: The name of one model to draw. The default is the best four.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import Costs, evaluate
    >>> cases = {"y": [0, 0, 1, 0, 1, 1] * 10, "s": [0.1, 0.2, 0.4, 0.6, 0.7, 0.9] * 10}
    >>> result = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s")
    >>> ax = roc(result)
    """
    return on_axes(scores.roc(_of_scores(result), model), ax)


def calibration(result: Result | ScoreResult, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the observed share of positives against the mean score, to show how well the models are calibrated.

    Args:
        result: A result of `evaluate`, with probabilities for two outcomes. It needs no costs.
        model: The name of one model to draw. The default is the best four.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import Costs, evaluate
    >>> cases = {"y": [0, 0, 1, 0, 1, 1] * 10, "s": [0.1, 0.2, 0.4, 0.6, 0.7, 0.9] * 10}
    >>> result = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s")
    >>> ax = calibration(result)
    """
    return on_axes(scores.calibration(_of_scores(result), model), ax)


def decision_curve(result: Result | ScoreResult, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the decision curves of the models: net benefit against threshold probability, with a 95% interval.

    Args:
        result: A result of `evaluate`, with a score for two outcomes. It needs no costs.
        model: The name of one model to draw. The default is the best four.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import evaluate
    >>> cases = {"y": [0, 0, 1, 0, 1, 1] * 10, "s": [0.1, 0.2, 0.4, 0.6, 0.7, 0.9] * 10}
    >>> result = evaluate(cases, actual="y", score="s", show="all")
    >>> ax = decision_curve(result)
    """
    return on_axes(scores.decision_curve(_of_scores(result), model), ax)


def interventions_avoided(result: Result | ScoreResult, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the net interventions that the models avoid per 100 cases, against threshold probability.

    Args:
        result: A result of `evaluate`, with a score for two outcomes. It needs no costs.
        model: The name of one model to draw. The default is the best four.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import evaluate
    >>> cases = {"y": [0, 0, 1, 0, 1, 1] * 10, "s": [0.1, 0.2, 0.4, 0.6, 0.7, 0.9] * 10}
    >>> result = evaluate(cases, actual="y", score="s", show="all")
    >>> ax = interventions_avoided(result)
    """
    return on_axes(scores.interventions_avoided(_of_scores(result), model), ax)


def gains(result: Result | ScoreResult, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the cumulative gains of the models: the share of the positives down to each tenth of the cases.

    Args:
        result: A result of `evaluate`, with a score for two outcomes. It needs no costs.
        model: The name of one model to draw. The default is the best four.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import evaluate
    >>> cases = {"y": [0, 0, 1, 0, 1, 1] * 10, "s": [0.1, 0.2, 0.4, 0.6, 0.7, 0.9] * 10}
    >>> result = evaluate(cases, actual="y", score="s", show="all")
    >>> ax = gains(result)
    """
    return on_axes(ranking.gains(_of_scores(result), model), ax)


def lift(result: Result | ScoreResult, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the lift of the models in each tenth of the cases.

    Args:
        result: A result of `evaluate`, with a score for two outcomes. It needs no costs.
        model: The name of one model to draw. The default is the best four.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import evaluate
    >>> cases = {"y": [0, 0, 1, 0, 1, 1] * 10, "s": [0.1, 0.2, 0.4, 0.6, 0.7, 0.9] * 10}
    >>> result = evaluate(cases, actual="y", score="s", show="all")
    >>> ax = lift(result)
    """
    return on_axes(ranking.lift(_of_scores(result), model), ax)


def precision_recall(result: Result | ScoreResult, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the precision of the models against their recall.

    Args:
        result: A result of `evaluate`, with a score for two outcomes. It needs no costs.
        model: The name of one model to draw. The default is the best four.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import evaluate
    >>> cases = {"y": [0, 0, 1, 0, 1, 1] * 10, "s": [0.1, 0.2, 0.4, 0.6, 0.7, 0.9] * 10}
    >>> result = evaluate(cases, actual="y", score="s", show="all")
    >>> ax = precision_recall(result)
    """
    return on_axes(ranking.precision_recall(_of_scores(result), model), ax)


def cost_curve(result: Result | ScoreResult, model: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the cost per case of the models at each ratio of the two error costs.

    Args:
        result: A result of `evaluate`, with a score for two outcomes. It needs no costs.
        model: The name of one model to draw. The default is the best four.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import evaluate
    >>> cases = {"y": [0, 0, 1, 0, 1, 1] * 10, "s": [0.1, 0.2, 0.4, 0.6, 0.7, 0.9] * 10}
    >>> result = evaluate(cases, actual="y", score="s", show="all")
    >>> ax = cost_curve(result)
    """
    return on_axes(ranking.cost_curve(_of_scores(result), model), ax)


def capacity(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw what a smaller or larger capacity would save against the stated one, in the unit that it was stated in.

    Args:
        result: A result of `evaluate`, with a limit on one action.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import Costs, evaluate
    >>> cases = {"y": [0, 0, 1, 0, 1, 1] * 10, "s": [0.1, 0.2, 0.4, 0.6, 0.7, 0.9] * 10}
    >>> result = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", capacity=15)
    >>> ax = capacity(result)
    """
    return on_axes(operations.capacity(_findings(result)), ax)


def drift(result: Result, policy: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw a saved policy's cost per case against what it promised when saved, overall and by segment.

    Args:
        result: A result of `evaluate`, with a saved policy under its own costs.
        policy: The name of the saved policy to draw. The default is the first.
        ax: The axes to draw on. The default is a new figure.

    >>> from stakes import Costs, evaluate
    >>> cases = {"y": [0, 0, 1, 0, 1, 1] * 10, "s": [0.1, 0.2, 0.4, 0.6, 0.7, 0.9] * 10}
    >>> result = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s")
    >>> result = evaluate(cases, policy=result.policy)
    >>> ax = drift(result)
    """
    return on_axes(operations.drift(_findings(result), policy), ax)
