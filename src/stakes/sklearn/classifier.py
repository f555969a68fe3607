"""`CostDecisionClassifier` is a scikit-learn classifier whose predictions are the cheapest decisions."""

import threading
import warnings
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import cached_property, partial
from numbers import Integral
from typing import Any, ClassVar, Literal, Protocol, Self, TypeAlias, cast, get_args

import numpy as np
from scipy.sparse import sparray, spmatrix
from scipy.special import softmax
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.utils import assert_all_finite, check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, has_fit_parameter

from stakes.analysis.evaluation.preparation import match_outcomes
from stakes.api.arguments import as_list
from stakes.api.from_cases import evaluate
from stakes.api.loaded_cases import LoadedCases
from stakes.api.options.evaluation import EvaluateOptions
from stakes.api.policy import Policy, policy_of
from stakes.api.result import Result
from stakes.api.types import Frame, Label, Names, Values
from stakes.backends.table import Array
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, listing, quoted, renaming_arguments
from stakes.core.labels import column_key, find_label
from stakes.io.writing.outputs import inputs_of
from stakes.sklearn.metadata import checked_copy, cost_columns, per_case, refuse_unused_keywords
from stakes.sklearn.out_of_fold import out_of_fold
from stakes.sklearn.scorer import mean_cost, score_or_stop

RuleName = Literal["auto", "tuned", "expected-cost", "calibrated"]
RULES = get_args(RuleName)
# The names of the columns in the cases that are handed to `evaluate`.
_ACTUAL, _WEIGHT, _SCORE, _PER_CLASS = "actual outcome", "sample weight", "score", "score_{}"
# The estimator's own names for what it gives to `evaluate`.
_OWN_ARGUMENTS = {
    Arg.POSITIVE: Arg.POS_LABEL,
    Arg.WEIGHT: Arg.SAMPLE_WEIGHT,
    Arg.SEED: Arg.RANDOM_STATE,
    Arg.SCORE: Arg.ESTIMATOR,
    Arg.PROBABILITIES: Arg.ESTIMATOR,
}


class Splitter(Protocol):
    """A cross-validation splitter, such as `KFold` or `GroupKFold`."""

    def split(self, X: Any, y: Any, groups: Any) -> Iterable[tuple[Values, Values]]:
        """Yield the positions of the training rows and of the test rows, for each split."""
        ...


# A frame, a list of rows, or a dense or sparse array.
Features: TypeAlias = Frame | Values | spmatrix | sparray


class _LazyResult:
    """A result that is made when the first thread asks for it, after which the cases behind it are let go."""

    def __init__(self, make: Callable[[], Result]) -> None:
        """Hold the function that will make the result, without calling it."""
        self._held: Callable[[], Result] | Result = make
        self._lock = threading.Lock()

    def result(self) -> Result:
        """Return the result, making it on the first call."""
        with self._lock:
            if not isinstance(self._held, Result):
                self._held = self._held()
            return self._held


def _estimator_has(method: str) -> Callable[[Any], bool]:
    """Return a test, for `available_if`, of whether the wrapped estimator has this method."""
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class CostDecisionClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that wraps another, and decides by the rule that is cheapest on its out-of-fold scores.

    Args:
        estimator: A classifier with `predict_proba` or `decision_function`. It is cloned and fitted, unless it is a
            `FrozenEstimator` or `cv` is "prefit".
        costs: A `stakes.Costs`. Pass each column that they read, such as `amount`, as a keyword to `fit`, `predict`
            and `score`.
        pos_label: The positive one of two classes. It may be left out only for 0/1, true/false and yes/no.
        rule: Which rule to decide by. "auto" takes the policy that `stakes.evaluate` recommends.
        trust: Columns of the costs that seem to give the outcome away, but are known when the decision is made.
        cv: A number of stratified, shuffled folds; a splitter; an iterable of splits; or "prefit". A case that no
            split tests does not shape the rule. One that several test counts once, with one of its scores.
        n_jobs: How many folds are fitted at once.
        random_state: Seeds the folds. None draws a seed from NumPy's global generator at each fit.

    Attributes:
        estimator_: The classifier, fitted to all the cases.
        policy_: The `stakes.Policy` that decides.
        result_: The `stakes.Result` of every rule that was compared, on the out-of-fold scores.
        classes_: The labels of the classes.

    >>> from sklearn.linear_model import LogisticRegression
    >>> from stakes import Costs
    >>> X, y = [[x] for x in range(40)], [0] * 20 + [1] * 20
    >>> model = CostDecisionClassifier(LogisticRegression(), Costs.binary(fp=1, fn=5)).fit(X, y)
    >>> model.decide([[3], [35]]).tolist()
    ['pass', 'flag']
    """

    # Under metadata routing, ask for the weights by default, since they belong in a cost.
    __metadata_request__fit: ClassVar = {"sample_weight": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    def __init__(
        self,
        estimator: BaseEstimator,
        costs: CostTable,
        *,
        pos_label: Label | None = None,
        rule: RuleName = "auto",
        trust: Names | None = None,
        cv: int | Splitter | Iterable[tuple[Values, Values]] | Literal["prefit"] = 5,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.pos_label = pos_label
        self.rule = rule
        self.trust = trust
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Features, y: Values, sample_weight: Values | None = None, **params: Any) -> Self:
        """Fit the estimator, choose the rule on its out-of-fold scores, and return this classifier.

        Args:
            X: The features, in any form that the estimator takes.
            y: Each case's class.
            sample_weight: Each case's weight, for the rule and, if it takes them, for the estimator.
            **params: The columns that the costs read. `groups` goes to the splitter, and the rest to the estimator.
        """
        if self.rule not in RULES:
            raise StakesError(f"rule must be one of {listing(RULES)}, not {self.rule!r}.")
        actual = column_or_1d(y, warn=True)
        assert_all_finite(actual, input_name="y")
        if actual.dtype.kind != "U":  # Text is always classes, and slow to check.
            check_classification_targets(actual)
        X, actual = indexable(X, actual)
        self.classes_ = np.unique(actual)
        costs = checked_copy(self.costs)
        self._positive = self._positive_class(costs)
        cases = {_ACTUAL: actual, **cost_columns(costs.columns, params, len(actual))}
        if sample_weight is not None:
            cases[_WEIGHT] = per_case(sample_weight, "sample_weight", len(actual))
        seed = self._seed()
        tested, response = self._fit_and_score(X, actual, cases.get(_WEIGHT), params, costs, seed)
        cases, scores = {name: values[tested] for name, values in cases.items()}, self._score_columns(response)
        if clash := cases.keys() & scores.keys():
            raise StakesError(f"The costs may not read a column named {listing(clash)}: the scores have that name.")
        keywords = self._evaluate_keywords(costs, seed, is_weighted=_WEIGHT in cases)
        cases |= {name: np.array(values) for name, values in scores.items()}  # They may be views of `X`.
        self.policy_ = self._chosen_policy(cases, costs, keywords)
        self.__dict__.pop("result_", None)
        self._comparison = _LazyResult(partial(evaluate, cases, costs, **keywords))
        for attribute in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, attribute):
                setattr(self, attribute, getattr(self.estimator_, attribute))
        return self

    def _evaluate_keywords(self, costs: CostTable, seed: int, *, is_weighted: bool) -> dict[str, Any]:
        """Return the keywords with which `evaluate` compares rules on the out-of-fold scores.

        Raise if `trust` names a column that is neither the score nor read by the costs.
        """
        trusted: list[str] = as_list(self.trust)
        for name in trusted:
            if column_key(name) not in map(column_key, (*costs.columns, _SCORE)):
                raise StakesError(f"{Arg.TRUST.given(quoted(name))} has no effect: no cost reads that column.")
        is_binary = self._positive is not None
        return {
            "actual": _ACTUAL,
            "positive": None if self._positive is None else self.classes_[self._positive],
            "score": _SCORE if is_binary else None,
            "probabilities": None if is_binary else _PER_CLASS,
            "weight": _WEIGHT if is_weighted else None,
            "calibrate": "auto" if self.rule == "calibrated" else None,
            "trust": trusted,
            "seed": seed,
        }

    def _chosen_policy(self, cases: dict[str, Any], costs: CostTable, keywords: dict[str, Any]) -> Policy:
        """Fit the rules to the scored cases, and return the recommended policy, or the one that `rule` names."""
        with renaming_arguments(_OWN_ARGUMENTS), LoadedCases(cases) as loaded:
            evaluation = loaded.evaluation(costs, EvaluateOptions.from_keywords(keywords))
            evaluation.require_workable_ranges()
            name = evaluation.recommended_name if self.rule == "auto" else f"{_SCORE} {self.rule}"
            if name not in evaluation.deployable:
                raise StakesError(
                    f"rule={self.rule!r} does not suit these scores, which give {listing(evaluation.deployable)}."
                )
            return policy_of(evaluation.specs(_ACTUAL, [name])[name], inputs_of(getattr(costs, "inputs", ())))

    @cached_property
    def result_(self) -> Result:
        """The `stakes.Result` of every rule that was compared, on the out-of-fold scores.

        It is computed when first read, since most of that work does not bear on the rule, and a search never needs it.
        """
        check_is_fitted(self, "policy_")
        with renaming_arguments(_OWN_ARGUMENTS):
            return self._comparison.result()

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle, with `result_` computed so that the training cases are left out."""
        state = dict(super().__getstate__())
        if state.pop("_comparison", None):
            state["result_"] = self.result_
        return state

    def _positive_class(self, costs: CostTable) -> int | None:
        """Match `classes_` to the costs' outcomes, and return the positive class's position, or None for more than two.

        It also records each class's outcome in `_outcomes`.
        """
        labels = [str(label) for label in self.classes_]
        if len(labels) < 2:
            noun = "class" if labels else "classes"
            raise StakesError(f"y has {len(labels)} {noun}. A rule needs cases of both kinds.")
        if len(labels) > 2 and len(costs.outcomes) == 2:
            raise StakesError(
                f"Only binary classification is supported by costs of two outcomes; y has {listing(labels)}."
            )
        with renaming_arguments(_OWN_ARGUMENTS):
            aligned, positive = match_outcomes(costs, labels, self.pos_label, "y")
        if len(labels) != len(aligned.outcomes):
            raise StakesError(f"The costs price {listing(aligned.outcomes)}, but y holds {listing(labels)}.")
        self._outcomes = [aligned.outcomes[find_label(label, aligned.outcomes) or 0] for label in labels]
        return None if positive is None else find_label(aligned.outcomes[positive], labels)

    def _fit_and_score(
        self, X: Any, y: Array, weights: Any, params: dict[str, Any], costs: CostTable, seed: int
    ) -> tuple[Array, Array]:
        """Fit `estimator_` to all the cases, and return the indices of the tested cases and their out-of-fold scores.

        A frozen or prefit estimator is left as it is, and scores every case.
        """
        self._method = "predict_proba" if hasattr(self.estimator, "predict_proba") else "decision_function"
        if not hasattr(self.estimator, self._method):
            raise StakesError("The estimator needs predict_proba or decision_function.")
        if isinstance(self.estimator, FrozenEstimator) or (isinstance(self.cv, str) and self.cv == "prefit"):
            refuse_unused_keywords(costs, params)
            check_is_fitted(self.estimator)
            if not np.array_equal(self.estimator.classes_, self.classes_):
                raise StakesError(
                    f"y holds {listing(self.classes_)}, but the estimator has {listing(self.estimator.classes_)}."
                )
            self.estimator_ = self.estimator
            return np.arange(len(y)), np.asarray(getattr(self.estimator_, self._method)(X))
        fitting, splitting = self._routed(weights, params, costs)
        self.estimator_ = clone(self.estimator).fit(X, y, **fitting)
        splits = self._splitter(y, seed).split(X, y, **splitting)
        return out_of_fold(
            self.estimator,
            X,
            y,
            self.classes_,
            splits,
            method=self._method,
            params=fitting,
            n_jobs=self.n_jobs,
            seed=seed,
        )

    def _seed(self) -> int:
        """Return `random_state` if it is an integer, and otherwise an integer drawn from it."""
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _splitter(self, y: Array, seed: int) -> Any:
        """Return the splitter for `cv`.

        A number gives shuffled, stratified folds, no more than the rarest class has cases.
        """
        if not isinstance(self.cv, Integral):
            return check_cv(self.cv, y, classifier=True)
        rarest = int(np.unique(y, return_counts=True)[1].min())
        if rarest < 2:
            raise StakesError("A class has only 1 sample, so it cannot be both learnt from and scored.")
        return StratifiedKFold(min(int(self.cv), rarest), shuffle=True, random_state=seed)

    def _routed(self, weights: Any, params: dict[str, Any], costs: CostTable) -> tuple[dict[str, Any], dict[str, Any]]:
        """Divide the keywords of `fit` into those for the estimator's `fit` and those for the splitter's `split`."""
        weighted = {} if weights is None else {"sample_weight": weights}
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params, **weighted)
            return routed.estimator.fit, routed.splitter.split
        fitting = {name: value for name, value in params.items() if name not in (*costs.columns, "groups")}
        if "groups" in params and isinstance(self.cv, Integral):
            raise StakesError("groups has no effect with a number of folds. Give cv a splitter such as GroupKFold.")
        if has_fit_parameter(self.estimator, "sample_weight"):
            fitting |= weighted
        elif weighted:
            warnings.warn(
                "The estimator's fit takes no sample_weight, so the weights shape only the rule.", stacklevel=4
            )
        return fitting, {"groups": params.get("groups")}

    def _score_columns(self, response: Array) -> dict[str, Array]:
        """Turn the estimator's output into named columns: one score for the positive class, or a probability for each
        class.
        """
        if self._positive is None:
            chances = response if self._method == "predict_proba" else softmax(response, axis=1)
            return {_PER_CLASS.replace("{}", label): chances[:, i] for i, label in enumerate(self._outcomes)}
        if response.ndim == 2:
            return {_SCORE: response[:, self._positive]}
        return {_SCORE: response if self._positive else -response}

    def decide(self, X: Features, **columns: Values) -> Array:
        """Return the name of the action for each case, such as "flag" or "pass".

        Args:
            X: The features, in any form that the estimator takes.
            **columns: A value for each case, of each column that the costs read.
        """
        check_is_fitted(self, "policy_")
        policy = self.policy_
        refuse_unused_keywords(policy.costs, columns)
        scores = self._score_columns(np.asarray(getattr(self.estimator_, self._method)(X)))
        rows = len(next(iter(scores.values())))
        needed = cost_columns((name for name in policy.columns if name not in scores), columns, rows)
        return np.asarray(policy.decide({**scores, **needed})["decision"])

    def predict(self, X: Features, **columns: Values) -> Array:
        """Return the class that each case's decision stands for.

        Where the actions do not each stand for a class, return the actions' names, as `decide` does.

        Args:
            X: The features, in any form that the estimator takes.
            **columns: A value for each case, of each column that the costs read.
        """
        decisions, policy = self.decide(X, **columns), self.policy_
        actions = policy.costs.actions
        classes = [find_label(action, self._outcomes) for action in actions]
        if self._positive is not None and len(actions) == 2:
            classes = [self._positive if action == policy.flag else 1 - self._positive for action in range(2)]
        if None in classes:
            return decisions
        return np.asarray(self.classes_[np.select([decisions == name for name in actions], np.array(classes))])

    @available_if(_estimator_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Features) -> Array:
        """Return the wrapped estimator's probabilities for each class, unchanged by the costs.

        Args:
            X: The features, in any form that the estimator takes.
        """
        check_is_fitted(self, "policy_")
        return cast(Array, self.estimator_.predict_proba(X))

    @available_if(_estimator_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Features) -> Array:
        """Return the wrapped estimator's decision function, unchanged by the costs.

        Args:
            X: The features, in any form that the estimator takes.
        """
        check_is_fitted(self, "policy_")
        return cast(Array, self.estimator_.decision_function(X))

    def score(self, X: Features, y: Values, sample_weight: Values | None = None, **columns: Values) -> float:
        """Return minus the cost per case, not accuracy, so that a search with no `scoring` seeks the cheapest model.

        Args:
            X: The features, in any form that the estimator takes.
            y: Each case's class.
            sample_weight: Each case's weight.
            **columns: A value for each case, of each column that the costs read.
        """

        def score() -> float:
            """Predict, and return minus the mean cost of those predictions."""
            predicted = self.predict(X, **columns)
            return -mean_cost(self.policy_.costs, column_or_1d(y), predicted, sample_weight, columns)

        return score_or_stop(score)

    def get_metadata_routing(self) -> MetadataRouter:
        """Return the router that asks for `sample_weight` and the costs' columns, and sends the rest to the estimator
        and `cv`.
        """
        own = deepcopy(self._get_metadata_request())
        for method in ("fit", "predict", "score"):
            for name in checked_copy(self.costs).columns:
                getattr(own, method).add_request(param=name, alias=True)
        router = MetadataRouter(owner=self).add_self_request(own)
        router.add(estimator=self.estimator, method_mapping=_called_from_fit("fit"))
        return router.add(splitter=self.cv, method_mapping=_called_from_fit("split"))

    def __sklearn_tags__(self) -> Any:
        """Return scikit-learn's tags: multiclass unless the costs have two outcomes, and the wrapped estimator's input
        tags.
        """
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator).input_tags
        tags.classifier_tags.multi_class = len(getattr(self.costs, "outcomes", ())) != 2
        for name in ("sparse", "allow_nan", "positive_only", "pairwise"):
            setattr(tags.input_tags, name, getattr(inner, name))
        return tags


def _called_from_fit(callee: str) -> Any:
    """Return the metadata routing that says that our `fit` calls the method named `callee`."""
    return MethodMapping().add(caller="fit", callee=callee)
