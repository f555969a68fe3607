"""`cost_scorer` lets scikit-learn score a model by minus its cost per case."""

import inspect
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

from stakes.analysis.evaluation.preparation import match_outcomes
from stakes.api.types import Label
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, listing, renaming_arguments
from stakes.core.labels import find_label, label_key
from stakes.io.arrays import numbers, vector
from stakes.sklearn.metadata import checked_copy, cost_columns, refuse_unused_keywords

# The module and function in which scikit-learn catches the exceptions of a scorer.
_CATCHER = ("sklearn.model_selection._validation", "_score")


def cost_scorer(costs: CostTable, *, pos_label: Label | None = None) -> "CostScorer":
    """Make a scikit-learn scorer whose value is minus the mean cost of the predictions, so that higher is better.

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
    table = checked_copy(costs)
    if pos_label is not None and find_label(pos_label, table.outcomes) is None and not table.has_placeholder_outcomes:
        raise StakesError(f"pos_label is {pos_label!r}, but the outcomes are {listing(table.outcomes)}.")
    return CostScorer(table, pos_label)


@dataclass(frozen=True, repr=False, eq=False)
class CostScorer:
    """The scikit-learn scorer that `cost_scorer` returns."""

    costs: CostTable
    pos_label: object

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None, **metadata: Any) -> float:
        """Return minus the mean cost of the estimator's predictions for `X`. `metadata` has the columns that the costs
        read.
        """
        return score_or_stop(lambda: self._score_estimator(estimator, X, y, sample_weight, metadata))

    def _score_estimator(
        self, estimator: Any, X: Any, y: Any, sample_weight: Any, metadata: Mapping[str, Any]
    ) -> float:
        """Predict, passing on the metadata that the estimator asks for, and return minus the mean cost."""
        refuse_unused_keywords(self.costs, metadata)
        needed = get_routing_for_object(estimator).consumes("predict", list(metadata)) if metadata else ()
        predicted = estimator.predict(X, **{name: metadata[name] for name in needed})
        costs = self._with_outcomes([*getattr(estimator, "classes_", ()), *np.unique(vector(y, "y"))])
        return -mean_cost(costs, y, predicted, sample_weight, metadata)

    # TunedThresholdClassifierCV takes a scorer apart by these three names, to score the classes at each threshold.
    _sign: ClassVar = -1

    @property
    def _kwargs(self) -> dict[str, object]:
        """The extra keywords for `_score_func`, which `TunedThresholdClassifierCV` reads under this name."""
        return {"pos_label": self.pos_label}

    def _score_func(
        self, y: Any, predicted: Any, pos_label: object, sample_weight: Any = None, **columns: Any
    ) -> float:
        """Return the mean cost of the predictions. `TunedThresholdClassifierCV` calls this at each threshold."""
        costs = self._with_outcomes([*np.unique(predicted), *np.unique(vector(y, "y"))])
        return mean_cost(costs, y, predicted, sample_weight, columns)

    def _with_outcomes(self, classes: Sequence[object]) -> CostTable:
        """Return the costs with "positive" and "negative" replaced by these classes, unless they name their own
        outcomes.

        Callers pass more than the classes of `y`, since a small fold may hold only one.
        """
        if not self.costs.has_placeholder_outcomes:
            return self.costs
        labels = list({label_key(label): str(label) for label in classes}.values())
        with renaming_arguments({Arg.POSITIVE: Arg.POS_LABEL}):
            return match_outcomes(self.costs, labels, self.pos_label, "y")[0]

    def get_metadata_routing(self) -> Any:
        """Return the request for `sample_weight` and the costs' columns, for scikit-learn's metadata routing."""
        request = MetadataRequest(owner=self)
        for name in ("sample_weight", *self.costs.columns):
            request.score.add_request(param=name, alias=True)
        return request

    _get_metadata_request = get_metadata_routing  # Its name in earlier versions of TunedThresholdClassifierCV.

    def _accept_sample_weight(self) -> bool:
        """Say that the scorer takes weights. Without metadata routing, a search asks this before it passes them on."""
        return True

    def __repr__(self) -> str:
        return "cost_scorer(costs)"


def mean_cost(costs: CostTable, y: Any, predicted: Any, weights: Any, metadata: Mapping[str, Any]) -> float:
    """Return the weighted mean cost of the predictions, which are actions or classes, given the actual classes `y`.

    `weights` may be None, and `metadata` has the columns that the costs read.
    """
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
    """Return the index in `costs.actions` of the action that each distinct prediction in `choices` stands for.

    The predictions are all names of actions or all classes; raise otherwise. A class stands for the action that suits
    it, going by `typical[action][outcome]`, the mean cost of that pair.
    """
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


@dataclass(frozen=True)
class _Refusal:
    """A stand-in for a score, which raises its error when scikit-learn tries to print it."""

    error: StakesError

    def __str__(self) -> str:
        """Raise the held error, from a place where scikit-learn does not catch it."""
        raise self.error


def score_or_stop(score: Callable[[], float]) -> float:
    """Return `score()`, and make sure that a `StakesError` from it stops a search as it would a direct call.

    scikit-learn turns an exception from a scorer into a warning and a score of NaN, and when every score is NaN it
    picks the first candidate. It does stop at a score that is not a number, which it prints in its own error. So inside
    a search this returns a `_Refusal`.
    """
    try:
        return score()
    except StakesError as error:
        stack = traceback.walk_stack(inspect.currentframe())
        if _CATCHER not in ((frame.f_globals.get("__name__"), frame.f_code.co_name) for frame, _ in stack):
            raise
        return cast(float, _Refusal(error))
