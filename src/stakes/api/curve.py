"""`sweep` finds the cost of every threshold of one score, and the cheapest among them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from stakes.analysis.evaluation.preparation import match_outcomes
from stakes.analysis.fitting.sweep.counted import CountedSweep
from stakes.analysis.fitting.sweep.results import Steps
from stakes.analysis.fitting.sweep.weighted import WeightedSweep
from stakes.api.costs import require_costs
from stakes.api.types import Columns, Frame, Label, LazyModule, Values
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, listing, quoted, renaming_arguments
from stakes.core.labels import find_label
from stakes.core.numbers import figure
from stakes.io.arrays import floats, require_finite, two_labels, vector
from stakes.io.widths import as_doubles, is_narrow
from stakes.render.layout.document import Voice

if TYPE_CHECKING:
    import polars
    from matplotlib import axes
else:
    polars, axes = LazyModule("polars"), LazyModule("matplotlib.axes")

_MOST_TIES = 100
_DRAWN_POINTS = 2000


@dataclass(frozen=True)
class Best:
    """The cheapest threshold of a sweep. Counts are sums of weights, where there are weights.

    Attributes:
        threshold: Flag when `score >= threshold`. None flags nobody.
        total_cost: Its cost over all the cases. A profit is negative.
        cost_per_case: That cost for each case.
        tp: Positives that it flags.
        fn: Positives that it passes.
        fp: Negatives that it flags.
        tn: Negatives that it passes.
        ties: Up to 100 thresholds that are as cheap, but flag more.
    """

    threshold: float | None
    total_cost: float
    cost_per_case: float
    tp: float
    fn: float
    fp: float
    tn: float
    ties: tuple[float, ...]


class Curve:
    """The cost of every threshold of one score, as `sweep` returns it.

    Its costs are in-sample, so they flatter `best`. `evaluate` judges a threshold on other rows.

    >>> from stakes import Costs
    >>> curve = sweep([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9], Costs.binary(fp=1, fn=5))
    >>> curve.auc, curve.to_frame()["total_cost"].to_list()
    (0.75, [2.0, 1.0, 6.0, 5.0, 10.0])

    Attributes:
        best: The cheapest threshold, as a `Best`.
        costs: The costs, with the outcomes named as in `y_true`.
    """

    def __init__(self, search: CountedSweep | WeightedSweep, costs: CostTable, score_type: np.dtype[Any]) -> None:
        """Find the cheapest threshold from a prepared `search`. Users get a `Curve` from `sweep`."""
        self.costs, self._search, self._score_type = costs, search, score_type
        optimum = search.optimum()
        if not (optimum.positives and optimum.negatives):
            raise StakesError("Only one class has any weight. A threshold needs cases of both kinds.")
        threshold, *ties = self._as_written(optimum.thresholds[: _MOST_TIES + 1]).tolist()
        self.best = Best(
            threshold=None if threshold == np.inf else threshold,
            total_cost=optimum.total_cost,
            cost_per_case=optimum.total_cost / (optimum.positives + optimum.negatives),
            tp=optimum.tp,
            fn=optimum.positives - optimum.tp,
            fp=optimum.fp,
            tn=optimum.negatives - optimum.fp,
            ties=tuple(ties),
        )

    def _as_written(self, thresholds: Array) -> Array:
        """Return thresholds on 32-bit scores as the decimals that they print as, such as 0.1 for 0.10000000149.

        Other thresholds are unchanged. Such scores have the same order as their decimals, so the scores themselves need
        no converting.
        """
        return as_doubles(thresholds.astype(self._score_type)) if is_narrow(self._score_type) else thresholds

    @cached_property
    def _steps(self) -> Steps:
        """Every distinct threshold with its counts and total cost, computed on first use."""
        steps = self._search.steps()
        return replace(steps, thresholds=self._as_written(steps.thresholds))

    @property
    def auc(self) -> float:
        """The area under the ROC curve, with ties counted half."""
        return self._search.auc if isinstance(self._search, CountedSweep) else self._steps.auc

    def to_frame(self) -> "polars.DataFrame":
        """Return the whole curve as a Polars frame.

        It has a row for each distinct score, rising, and a last row with a null threshold for flagging nobody. The
        columns are `threshold`, `total_cost`, `cost_per_case`, `flag_rate`, `tp`, `fn`, `fp` and `tn`.
        """
        import polars

        steps = self._steps
        tp, fp, cases = steps.tp, steps.fp, steps.tp[0] + steps.fp[0]
        return polars.DataFrame(
            {
                "threshold": polars.Series(steps.thresholds[:-1]).extend_constant(None, 1),
                "total_cost": steps.total_costs,
                "cost_per_case": steps.total_costs / cases,
                "flag_rate": (tp + fp) / cases,
                "tp": tp,
                "fn": tp[0] - tp,
                "fp": fp,
                "tn": fp[0] - fp,
            }
        )

    def plot(self, ax: "axes.Axes | None" = None) -> "axes.Axes":
        """Draw cost against threshold, with the baselines and the best point, and return the axes.

        Args:
            ax: The Matplotlib axes to draw on. The default is a new figure.
        """
        from stakes.render.charts.scores import sweep_chart

        thresholds, costs = self._steps.thresholds, self._steps.total_costs
        spaced = np.linspace(0, len(thresholds) - 2, _DRAWN_POINTS).round().astype(int)
        even = np.searchsorted(thresholds, np.linspace(thresholds[0], thresholds[-2], _DRAWN_POINTS))
        shown = np.unique([*spaced, *even, costs.argmin(), len(thresholds) - 1])
        return sweep_chart(
            thresholds[shown[:-1]], costs[shown], self.best.threshold, self.best.total_cost, self.costs, ax
        )

    def __repr__(self) -> str:
        return f"<Curve: best threshold {self.best.threshold!r}, total_cost {figure(self.best.total_cost)}>"

    def __str__(self) -> str:
        """Return one line with the best threshold, its cost and the AUC."""
        voice, best = Voice(self.costs), self.best
        rule = "flag nobody" if best.threshold is None else f"flag when score >= {best.threshold!r}"
        return (
            f"Best in-sample: {rule}, at a {voice.noun} of {voice.money(voice.signed(best.total_cost))} "
            f"({voice.value(best.cost_per_case)} a case). AUC {figure(self.auc)}."
        )


def sweep(
    y_true: Values,
    y_score: Values,
    costs: CostTable,
    pos_label: Label | None = None,
    sample_weight: Values | None = None,
    *,
    columns: Columns | Frame | None = None,
) -> Curve:
    """Find the exact cheapest threshold of one score, with the score's AUC and the whole cost curve.

    Args:
        y_true: Each case's actual outcome, of two.
        y_score: Each case's score. Higher means more likely positive.
        costs: A `Costs` of two actions and two outcomes.
        pos_label: The outcome that the scores point to. It may be left out only for 0/1, true/false and yes/no.
        sample_weight: Each case's weight.
        columns: A dictionary of arrays or a frame, with the columns that the costs name.

    Returns:
        A `Curve`, whose `best` has the threshold.

    >>> from stakes import Costs
    >>> sweep([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9], Costs.binary(fp=1, fn=5)).best.threshold
    0.4
    """
    if len(require_costs(costs).actions) != 2 or len(costs.outcomes) != 2:
        raise StakesError("sweep is for two actions and two outcomes. `evaluate` takes any table of costs.")
    if costs.fixed_costs:
        raise StakesError("sweep has no model to charge a fixed cost to. Use `evaluate`, or leave out fixed_cost.")
    labels, first = two_labels(y_true, "y_true")
    with renaming_arguments({Arg.POSITIVE: Arg.POS_LABEL}):
        costs, outcome = match_outcomes(costs, labels, pos_label, "y_true")
    positive = first if find_label(labels[0], costs.outcomes) == outcome else ~first
    given_scores = vector(y_score, "y_score")
    scores, per_case = floats(given_scores, "y_score"), _cost_columns(costs, columns)
    weights = None if sample_weight is None else floats(sample_weight, "sample_weight")
    for name, values in {"y_score": scores, "sample_weight": weights, **per_case}.items():
        if values is not None and len(values) != len(positive):
            raise StakesError(f"{name} has {len(values):,} values, but y_true has {len(positive):,}.")
    if weights is not None and require_finite(weights, "sample_weight")[0] < 0:
        raise StakesError(f"sample_weight is negative at position {np.argmax(weights < 0)}.")
    table = [[terms.from_expression(cell) for cell in row] for row in costs.resolved]
    sample = {name: values[:: len(values) // 10_000 + 1] for name, values in {"": scores, **per_case}.items()}
    sides = costs.sides(outcome or 0, [[float(evaluate(cell, sample).mean()) for cell in row] for row in table])
    cells = [table[a][y] for a, y in map(sides.cell, ("tp", "fp", "fn", "tn"))]
    if weights is None and not per_case:
        return Curve(
            CountedSweep(scores, positive, [cell.constant or 0.0 for cell in cells]), costs, given_scores.dtype
        )
    return Curve(WeightedSweep(scores, positive, weights, cells, per_case), costs, given_scores.dtype)


def _cost_columns(costs: CostTable, columns: Any) -> dict[str, Array]:
    """Return the per-case values that the costs read, by name: their own arrays, and the named ones from `columns`.

    Raise if one is missing or not finite, or if `columns` is given although the costs name none.
    """
    named = [name for name in costs.columns if name not in costs.arrays]
    if columns is not None and not named:
        raise StakesError("columns has no effect: the costs name no column.")
    if missing := [name for name in named if columns is None or name not in getattr(columns, "column_names", columns)]:
        raise StakesError(
            f"The costs read {listing(missing)}. Pass columns={{{quoted(missing[0])}: values}}, or a frame."
        )
    given = {name: floats(columns[name], name) for name in named if columns is not None}
    for name, values in given.items():
        require_finite(values, name)
    return {**costs.arrays, **given}
