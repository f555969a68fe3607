"""Minus the cost per case, as a scikit-learn scorer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

from stakes.analysis.evaluation.preparation import align
from stakes.api.types import Label
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, known_as, listing
from stakes.core.labels import find_label, label_key
from stakes.io.arrays import numbers, vector
from stakes.sklearn.metadata import cost_columns, refuse_others, usable
from stakes.sklearn.searches import score_or_stop


def cost_scorer(costs: CostTable, *, pos_label: Label | None = None) -> "CostScorer":
    """A scorer whose value is minus the mean cost of the predictions, so that higher is better.

    A prediction is the name of an action, or a class, which stands for the action that suits it.

    Args:
        costs: A `stakes.Costs`. The scorer takes each column that they read as a keyword, beside `sample_weight`.
        pos_label: The positive class, for `Costs.binary`. It may be left out only for 0/1, true/false and yes/no.

    Returns:
        A scorer, for `scoring=` or to call as `scorer(estimator, X, y)`.

    >>> from sklearn.dummy import DummyClassifier
    >>> from stakes import Costs
    >>> X, y = [[0], [0], [0], [0]], [0, 0, 0, 1]
    >>> cost_scorer(Costs.binary(fp=1, fn=5))(DummyClassifier().fit(X, y), X, y)
    -1.25
    """
    table = usable(costs)
    if pos_label is not None and find_label(pos_label, table.outcomes) is None and not table.generic:
        raise StakesError(f"pos_label is {pos_label!r}, but the outcomes are {listing(table.outcomes)}.")
    return CostScorer(table, pos_label)


@dataclass(frozen=True, repr=False, eq=False)
class CostScorer:
    costs: CostTable
    pos_label: object

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None, **metadata: Any) -> float:
        return score_or_stop(lambda: self._of_estimator(estimator, X, y, sample_weight, metadata))

    def _of_estimator(self, estimator: Any, X: Any, y: Any, sample_weight: Any, metadata: Mapping[str, Any]) -> float:
        refuse_others(self.costs, metadata)
        needed = get_routing_for_object(estimator).consumes("predict", list(metadata)) if metadata else ()
        predicted = estimator.predict(X, **{name: metadata[name] for name in needed})
        costs = self._with_outcomes([*getattr(estimator, "classes_", ()), *np.unique(vector(y, "y"))])
        return -mean_cost(costs, y, predicted, sample_weight, metadata)

    # TunedThresholdClassifierCV takes a scorer apart by these three names, to score the classes at each threshold.
    _sign: ClassVar = -1

    @property
    def _kwargs(self) -> dict[str, object]:
        return {"pos_label": self.pos_label}

    def _score_func(
        self, y: Any, predicted: Any, pos_label: object, sample_weight: Any = None, **columns: Any
    ) -> float:
        costs = self._with_outcomes([*np.unique(predicted), *np.unique(vector(y, "y"))])
        return mean_cost(costs, y, predicted, sample_weight, columns)

    def _with_outcomes(self, classes: Sequence[object]) -> CostTable:
        """The estimator's classes count too, since a small fold may hold only one."""
        if not self.costs.generic:
            return self.costs
        labels = list({label_key(label): str(label) for label in classes}.values())
        with known_as({Arg.POSITIVE: Arg.POS_LABEL}):
            return align(self.costs, labels, self.pos_label, "y")[0]

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=self)
        for name in ("sample_weight", *self.costs.columns):
            request.score.add_request(param=name, alias=True)
        return request

    _get_metadata_request = get_metadata_routing  # Its name in earlier versions of TunedThresholdClassifierCV.

    def _accept_sample_weight(self) -> bool:
        """Without metadata routing, a search asks this before it passes weights on."""
        return True

    def __repr__(self) -> str:
        return "cost_scorer(costs)"


def mean_cost(costs: CostTable, y: Any, predicted: Any, weights: Any, metadata: Mapping[str, Any]) -> float:
    labels, label_of = np.unique(vector(y, "y"), return_inverse=True)
    positions = [find_label(label, costs.outcomes) for label in labels]
    if None in positions:
        raise StakesError(f"y holds {listing(labels)}, but the costs cover only {listing(costs.outcomes)}.")
    rows = len(label_of)
    weights = np.ones(rows) if weights is None else numbers(weights, "sample_weight")
    if len(weights) != rows or weights.min() < 0 or not weights.any():
        raise StakesError("sample_weight needs a weight for each case, none negative and not all zero.")
    columns = {"": weights, **cost_columns(costs.columns, metadata, rows)}
    cells = [[evaluate(terms.from_expression(cell), columns) for cell in row] for row in costs.resolved]
    choices, choice_of = np.unique(vector(predicted, "the predictions"), return_inverse=True)
    actions = np.array(_actions(choices, costs, [[float(cell.mean()) for cell in row] for row in cells]))[choice_of]
    outcomes = np.array(positions)[label_of]
    total = sum(
        weights[chosen] @ cells[a][o][chosen]
        for a, o in costs.positions()
        for chosen in [(actions == a) & (outcomes == o)]
    )
    if not np.isfinite(total):
        raise StakesError("A cost divides by zero for some of the cases.")
    return float(total / weights.sum())


def _actions(choices: Array, costs: CostTable, typical: list[list[float]]) -> list[int]:
    named = [find_label(choice, costs.actions) for choice in choices]
    classes = [find_label(choice, costs.outcomes) for choice in choices]
    # The actions flag and pass are our own names, so a class that happens to be called pass is a class.
    if None not in named and not (costs.shorthand and None not in classes):
        return [action for action in named if action is not None]
    if None in classes:
        raise StakesError(
            f"The predictions hold {listing(choices)}. They must be either the actions ({listing(costs.actions)}) "
            f"or the outcomes ({listing(costs.outcomes)})."
        )
    if len(costs.actions) == len(costs.outcomes) == 2:
        suited = list(costs.sides(0, typical).order[::-1])
    else:
        own = [find_label(outcome, costs.actions) for outcome in costs.outcomes]
        suited = [cheapest if x is None else x for x, cheapest in zip(own, np.argmin(typical, axis=0), strict=True)]
    return [suited[outcome] for outcome in classes if outcome is not None]
