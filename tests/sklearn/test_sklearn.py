import pickle
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_val_score,
    validation_curve,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from stakes import Costs, StakesError, evaluate, load_policy
from stakes.sklearn import CostDecisionClassifier, cost_scorer

COSTS = Costs.binary(fp=1, fn=9)
EXEMPT = {
    "check_classifiers_classes": "It fits labels such as 'one' and 'two', and the positive class is never guessed.",
}
NOT_THE_LIKELIEST = {"check_classifiers_train": "It wants the likeliest class, which need not be the cheapest."}


@parametrize_with_checks(
    [
        CostDecisionClassifier(LogisticRegression(), Costs.binary(fp=1, fn=2), pos_label=1, cv=2),
        CostDecisionClassifier(LogisticRegression(), Costs.binary(fp=1, fn=1), pos_label=1, cv=2, rule="expected-cost"),
    ],
    expected_failed_checks=lambda estimator: EXEMPT | (NOT_THE_LIKELIEST if estimator.rule == "auto" else {}),
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


class FirstColumn(ClassifierMixin, BaseEstimator):
    """The probability of the second class is the first feature."""

    def fit(self, X, y, sample_weight=None):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]])

    def predict(self, X):
        return self.classes_[(X[:, 0] >= 0.5).astype(int)]


def simulated(rows=600):
    random = np.random.default_rng(1)
    X = random.normal(size=(rows, 3))
    y = (random.random(rows) < 1 / (1 + np.exp(1.5 - 2 * X[:, 0]))).astype(int)
    return X, y, random.lognormal(2, 1, rows)


def test_the_tuned_rule_is_the_cheapest_weighted_threshold():
    random = np.random.default_rng(0)
    s, weights = random.random(200).round(2), random.integers(1, 5, 200)
    y = (random.random(200) < s**2).astype(int)
    model = CostDecisionClassifier(FirstColumn(), COSTS, rule="tuned").fit(s[:, None], y, weights)
    least = min(weights @ np.where(s >= cut, 1 - y, 9 * y) for cut in [*s, 2])
    assert model.score(s[:, None], y, weights) == pytest.approx(-least / weights.sum())


def test_the_rule_is_chosen_on_scores_of_unseen_cases():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(400, 3)), random.integers(0, 2, 400)
    # A full tree is perfect on its own cases; on new ones it knows nothing, and flagging all is cheapest.
    model = CostDecisionClassifier(DecisionTreeClassifier(random_state=0), COSTS).fit(X, y)
    assert model.predict(X).all()


@pytest.mark.parametrize("inner", [LogisticRegression(), RidgeClassifier()])
def test_text_labels_whose_positive_sorts_first(inner):
    X, y, _ = simulated()
    words = np.where(y, "bad", "good")
    numeric = CostDecisionClassifier(inner, COSTS, rule="tuned").fit(X, y)
    model = CostDecisionClassifier(inner, COSTS, pos_label="bad", rule="tuned").fit(X, words)
    assert ((model.predict(X) == "bad") == numeric.predict(X)).mean() > 0.95
    assert (model.decide(X) == "flag").tolist() == (model.predict(X) == "bad").tolist()
    with pytest.raises(StakesError, match="pos_label"):
        CostDecisionClassifier(inner, COSTS).fit(X, words)


@pytest.mark.parametrize("frozen", [True, False])
def test_a_fitted_estimator_is_left_as_it_is(frozen, tmp_path):
    X, y, _ = simulated()
    inner = LogisticRegression().fit(X[:300], y[:300])
    before = inner.coef_.copy()
    model = CostDecisionClassifier(FrozenEstimator(inner) if frozen else inner, COSTS, rule="expected-cost")
    model.set_params(cv=5 if frozen else "prefit").fit(X[300:], y[300:])
    assert (model.estimator_.coef_ == before).all()
    assert model.predict(X).tolist() == (inner.predict_proba(X)[:, 1] >= 0.1).tolist()
    model.policy_.save(tmp_path / "p.json")
    assert load_policy(tmp_path / "p.json").threshold == 0.1


def test_three_classes_take_the_action_of_least_expected_cost():
    X, _, _ = simulated()
    y = np.array(["low", "mid", "high"])[np.digitize(X[:, 0] + np.random.default_rng(0).normal(size=600), [-1, 1])]
    matrix = {"mid": {"mid": 0, "low": 1, "high": 8}, "low": {"mid": 2, "low": 0, "high": 20}}
    matrix["high"] = {"mid": 2, "low": 4, "high": 0}
    model = CostDecisionClassifier(LogisticRegression(), Costs.table(matrix), rule="expected-cost").fit(X, y)
    expected = model.predict_proba(X) @ np.array([[matrix[a][c] for a in model.classes_] for c in model.classes_])
    assert model.predict(X).tolist() == model.classes_[expected.argmin(axis=1)].tolist()
    paid = np.mean([matrix[action][actual] for action, actual in zip(model.predict(X), y, strict=True)])
    assert cost_scorer(Costs.table(matrix))(model, X, y) == pytest.approx(-paid)


def test_more_actions_than_classes_are_predicted_by_name():
    costs = Costs.table({"pay": {0: 0, 1: 100}, "review": {0: 10, 1: 10}, "deny": {0: 50, 1: 0}})
    X, y = np.array([[0.05], [0.5], [0.9]] * 4), np.array([0, 1, 1, 0, 0, 1] * 2)
    model = CostDecisionClassifier(FirstColumn(), costs, rule="expected-cost").fit(X, y)
    assert model.predict(X[:3]).tolist() == ["pay", "review", "deny"]
    assert cost_scorer(costs)(model, X, y) == pytest.approx(-10 / 3)


def test_the_scorer_by_hand():
    X, y = np.array([[0.9], [0.9], [0.1], [0.1]]), np.array(["valid", "fraud", "valid", "fraud"])
    model = FirstColumn().fit(X, y)  # Predicts valid, valid, fraud, fraud.
    table = Costs.table({"pay": {"valid": 0, "fraud": "amount"}, "look": {"valid": 7, "fraud": 2}})
    assert cost_scorer(table)(model, X, y, amount=[10, 20, 30, 40]) == -(0 + 20 + 7 + 2) / 4
    assert cost_scorer(COSTS, pos_label="fraud")(model, X, y, sample_weight=[1, 2, 3, 4]) == -(18 + 3) / 10
    assert cost_scorer(COSTS, pos_label="fraud")(model, X[2:3], y[2:3]) == -1
    with pytest.raises(StakesError, match="pos_label"):
        cost_scorer(COSTS)(model, X, y)
    with pytest.raises(StakesError, match="amount"):
        cost_scorer(table)(model, X, y)


def test_per_case_costs_and_weights_are_routed_through_a_pipeline_and_a_search():
    X, y, amount = simulated()
    weights, costs = np.random.default_rng(0).integers(1, 4, len(y)), Costs.binary(fp=4, fn="amount")
    by_hand = []
    for train, test in KFold(2).split(X):
        plain = make_pipeline(StandardScaler(), LogisticRegression())
        plain.fit(X[train], y[train], logisticregression__sample_weight=weights[train])
        p = plain.predict_proba(X[test])[:, 1]
        paid = np.where(p * amount[test] >= (1 - p) * 4, 4 * (1 - y[test]), amount[test] * y[test])
        by_hand.append(-np.average(paid, weights=weights[test]))
    with sklearn.config_context(enable_metadata_routing=True):
        inner = LogisticRegression().set_fit_request(sample_weight=True)
        model = CostDecisionClassifier(inner, costs, rule="expected-cost", cv=GroupKFold(2))
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), model)
        metadata = {"amount": pd.Series(amount), "sample_weight": weights, "groups": np.arange(len(y)) % 7}
        routes_to_a_pipelines_score = not sklearn.__version__.startswith("1.7.")
        for scoring in [cost_scorer(costs), *[None] * routes_to_a_pipelines_score]:
            scores = cross_val_score(pipeline, X, y, cv=KFold(2), scoring=scoring, params=metadata)
            assert scores == pytest.approx(by_hand)
        # With so wide a tolerance the first model learns nothing, so the search has to pick the second.
        grid = {"costdecisionclassifier__estimator__tol": [1e6, 1e-4]}
        search = GridSearchCV(pipeline, grid, cv=KFold(2), scoring=cost_scorer(costs)).fit(X, y, **metadata)
    assert search.best_score_ == pytest.approx(np.mean(by_hand))


def test_a_search_without_routing_weighs_the_scorer():
    X, y, _ = simulated()
    weights, scorer = 1 + 5 * y, cost_scorer(COSTS)
    search = GridSearchCV(LogisticRegression(), {}, cv=KFold(2), scoring=scorer).fit(X, y, sample_weight=weights)
    flagged = LogisticRegression().fit(X[300:], y[300:], weights[300:]).predict(X[:300])
    paid = np.average(np.where(flagged, 1 - y[:300], 9 * y[:300]), weights=weights[:300])
    assert search.cv_results_["split0_test_score"][0] == pytest.approx(-paid)


@pytest.mark.parametrize(
    ("settings", "keywords", "message"),
    [
        ({"costs": [[0, 1], [5, 0]]}, {}, "which axis"),
        ({"costs": Costs.binary(fp=1, fn=np.ones(600))}, {}, "array"),
        ({"costs": Costs.binary(fp=1, fn="amount")}, {}, "amount"),
        ({"costs": Costs.binary(fp=1, fn="amount")}, {"amount": [1, 2]}, "2 values for 600"),
        ({"rule": "best"}, {}, "rule must be"),
        ({"estimator": RidgeClassifier(), "rule": "expected-cost"}, {}, "does not suit"),
        ({}, {"groups": np.arange(600)}, "no effect"),
        ({}, {"sample_weight": [1, 2]}, "2 values for 600"),
        ({"cv": []}, {}, "tests no case"),
        ({"cv": [(np.arange(1, 600), [0])]}, {}, "tests no case of the class"),
    ],
)
def test_refusals(settings, keywords, message):
    X, y, _ = simulated()
    with pytest.raises(StakesError, match=message):
        CostDecisionClassifier(**{"estimator": LogisticRegression(), "costs": COSTS, **settings}).fit(X, y, **keywords)


def calibrated(rows=300):
    random = np.random.default_rng(2)
    scores = random.random(rows).round(2)
    return scores[:, None], (random.random(rows) < scores).astype(int)


def test_a_time_series_is_tuned_on_scores_from_earlier_cases():
    X, y, amount = simulated(400)
    weights = np.arange(400) % 3 + 1.0
    fits = {stop: LogisticRegression().fit(X[:stop], y[:stop], weights[:stop]) for stop in (100, 200, 300)}
    p = np.concatenate([fit.predict_proba(X[stop : stop + 100])[:, 1] for stop, fit in fits.items()])

    def paid(cut):
        return weights[100:] @ np.where(p >= cut, 4 * (1 - y[100:]), amount[100:] * y[100:])

    costs = Costs.binary(fp=4, fn="amount")
    model = CostDecisionClassifier(LogisticRegression(), costs, rule="tuned", cv=TimeSeriesSplit(3))
    model.fit(X, y, weights, amount=amount)
    assert paid(model.policy_.threshold - 1e-12) == pytest.approx(min(map(paid, p)))
    assert model.result_["always pass"].total_cost == pytest.approx((weights * amount * y)[100:].sum())


@pytest.mark.parametrize("cv", [ShuffleSplit(4, test_size=0.3, random_state=0), RepeatedKFold(random_state=0)])
def test_a_case_that_is_tested_several_times_counts_once(cv):
    X, y = calibrated()
    tested = np.unique(np.concatenate([test for _, test in cv.split(X)]))
    found = CostDecisionClassifier(FirstColumn(), COSTS, cv=cv).fit(X, y).result_
    expected = evaluate({"y": y[tested], "score": X[tested, 0]}, COSTS, actual="y", score="score")
    assert (found.policies, found.differences, found.caveats) == (
        expected.policies,
        expected.differences,
        expected.caveats,
    )


def test_repeated_folds_give_the_mean_cost_of_single_models_and_not_that_of_their_ensemble():
    X, y, _ = simulated()
    tree = DecisionTreeClassifier(max_features=1, random_state=0)
    splits = list(RepeatedKFold(n_splits=2, n_repeats=10, random_state=0).split(X))
    votes = np.array([cross_val_predict(tree, X, y, cv=splits[i : i + 2]) for i in range(0, 20, 2)])
    single, ensemble = (votes != y).sum(axis=1).mean(), ((votes.mean(axis=0) >= 0.5) != y).sum()
    result = CostDecisionClassifier(tree, Costs.binary(fp=1, fn=1), cv=splits).fit(X, y).result_
    assert float(result["score most-likely"].total_cost) == pytest.approx(single, abs=4)
    assert ensemble < single - 12


def test_a_class_that_an_early_split_has_not_seen_gets_no_chance():
    X, y = np.arange(40.0)[:, None], np.array([1] * 20 + [0, 1] * 10)
    model = CostDecisionClassifier(DummyClassifier(), COSTS, cv=[(np.arange(20), np.arange(20, 40))]).fit(X, y)
    assert model.result_["score most-likely"].total_cost == 10  # All 20 are flagged, half of them wrongly.
    with pytest.raises(StakesError, match="trains on only '1'"):
        model.set_params(estimator=RidgeClassifier()).fit(X, y)


def test_a_kernel_is_split_by_row_and_by_column():
    X, y, _ = simulated(200)
    kernel = CostDecisionClassifier(SVC(kernel="precomputed"), COSTS, rule="tuned").fit(X @ X.T, y)
    linear = CostDecisionClassifier(SVC(kernel="linear"), COSTS, rule="tuned").fit(X, y)
    assert kernel.policy_.threshold == pytest.approx(linear.policy_.threshold, abs=0.01)


def test_random_state_follows_the_convention_of_scikit_learn():
    X, y, _ = simulated(200)

    def threshold(state):
        model = CostDecisionClassifier(LogisticRegression(), COSTS, rule="tuned", random_state=state)
        return model.fit(X, y).policy_.threshold

    np.random.seed(5)
    assert threshold(None) == threshold(np.random.RandomState(5)) != threshold(None)
    assert threshold(np.int64(3)) == threshold(3) != threshold(4)


@pytest.mark.parametrize("cv", [5, RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)])
def test_scores_in_32_bits_decide_as_their_decimals_do(cv):
    X, y = np.float32([[0.1], [0.4], [0.7], [0.9]] * 10), np.array([0, 1, 1, 1] * 10)
    tuned = CostDecisionClassifier(FirstColumn(), COSTS, rule="tuned", cv=cv).fit(X, y)
    assert tuned.predict_proba(X).dtype == np.float32
    assert tuned.policy_.threshold == 0.4
    assert (
        tuned.predict(X[:4]).tolist() == tuned.predict(np.array([[0.1], [0.4], [0.7], [0.9]])).tolist() == [0, 1, 1, 1]
    )
    # As a double, the 32-bit 0.7 is a little under the threshold of 7 / (7 + 3).
    formula = CostDecisionClassifier(FirstColumn(), Costs.binary(fp=7, fn=3), rule="expected-cost", cv=cv).fit(X, y)
    assert formula.predict(X[:4]).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("cv", [2, RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)])
def test_a_pickle_holds_no_cases(cv):
    X, y, amount = simulated(24_000)
    weights = 1 + np.random.default_rng(0).random(len(y))
    model = CostDecisionClassifier(LogisticRegression(), Costs.binary(fp=4, fn="amount"), cv=cv)
    pickled = pickle.dumps(model.fit(X, y, weights, amount=amount))
    assert len(pickled) < amount.nbytes
    for value in (*X[:50].ravel(), *amount[:50], *weights[:50]):
        assert not any(spelling in pickled for spelling in (struct.pack("<d", value), struct.pack(">d", value)))
    assert (pickle.loads(pickled).predict(X, amount=amount) == model.predict(X, amount=amount)).all()


@pytest.mark.parametrize(("labels", "pos_label"), [((0, 1), None), (("a", "b"), "b"), (("a", "b"), "a")])
def test_the_scorer_tunes_the_threshold_of_scikit_learn(labels, pos_label):
    X, second = calibrated()
    y, cuts, amount = np.array(labels)[second], np.arange(1, 20) / 20 + 0.001, np.arange(300) % 7 + 1.0
    chances, positive = (1 - X[:, 0], 1 - second) if pos_label == "a" else (X[:, 0], second)
    weights = np.arange(300) % 2 + 1
    by_hand = [np.average(np.where(chances >= cut, 1 - positive, amount * positive), weights=weights) for cut in cuts]
    scorer = cost_scorer(Costs.binary(fp=1, fn="amount"), pos_label=pos_label)
    with sklearn.config_context(enable_metadata_routing=True):
        inner = FirstColumn().set_fit_request(sample_weight=False).fit(X, y)
        tuned = TunedThresholdClassifierCV(inner, scoring=scorer, thresholds=cuts, cv="prefit", refit=False)
        tuned.fit(X, y, amount=amount, sample_weight=weights)
        with pytest.raises(StakesError, match="The costs read 'amount'"):
            TunedThresholdClassifierCV(inner, scoring=scorer).fit(X, y)
    assert (tuned.best_threshold_, tuned.best_score_) == (cuts[np.argmin(by_hand)], pytest.approx(-min(by_hand)))
    assert (tuned.predict(X) == (pos_label or 1)).tolist() == (chances >= tuned.best_threshold_).tolist()


def test_the_threshold_of_scikit_learn_needs_no_routing_for_plain_costs():
    X, y = calibrated(2000)
    tuned = TunedThresholdClassifierCV(FirstColumn(), scoring=cost_scorer(Costs.binary(fp=1, fn=3))).fit(X, y)
    assert tuned.best_threshold_ == pytest.approx(1 / (1 + 3), abs=0.06)


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_that_lacks_a_cost_column_stops(routing):
    X, y, _ = simulated(100)
    scorer, inner, grid = cost_scorer(Costs.binary(fp=4, fn="amount")), LogisticRegression(), {"tol": [1e-4, 1]}
    for search in (
        lambda: GridSearchCV(inner, grid, scoring=scorer).fit(X, y),
        lambda: GridSearchCV(inner, grid, scoring={"cost": scorer, "auc": "roc_auc"}, refit="cost").fit(X, y),
        lambda: cross_val_score(inner, X, y, scoring=scorer),
        lambda: validation_curve(inner, X, y, param_name="tol", param_range=[1], scoring=scorer),
    ):
        with sklearn.config_context(enable_metadata_routing=routing), pytest.raises(StakesError, match="read 'amount'"):
            search()


def test_other_searches_that_cannot_score_stop_too():
    X, y, amount = simulated(100)
    model = CostDecisionClassifier(LogisticRegression(), Costs.binary(fp=4, fn="amount"), cv=2)
    # Without routing, a search gives its keywords to fit and not to score.
    with pytest.raises(StakesError, match="The costs read 'amount'"):
        GridSearchCV(make_pipeline(model), {}).fit(X, y, costdecisionclassifier__amount=amount)
    with pytest.raises(StakesError, match="pos_label"):
        cross_val_score(LogisticRegression(), X, np.where(y, "bad", "good"), scoring=cost_scorer(COSTS), n_jobs=2)


def test_a_cost_column_that_gives_the_outcome_away_is_read_only_if_trusted():
    X, y, amount = simulated()
    model = CostDecisionClassifier(LogisticRegression(), Costs.binary(fp=4, fn="amount"), rule="expected-cost")
    assert "amount" not in model.fit(X, y, amount=amount * y).policy_.columns
    assert "amount" in model.set_params(trust="amount").fit(X, y, amount=amount * y).policy_.columns


@pytest.mark.parametrize("costs", [COSTS, Costs.binary(fp=1, fn="amount")], ids=["constant", "per case"])
def test_the_result_is_of_the_last_fit_whatever_changes_before_it_is_read(costs):
    random = np.random.default_rng(0)
    X, amount = random.random((400, 1)), random.lognormal(2, 1, 400)
    y, columns = (random.random(400) < X[:, 0]).astype(int), dict.fromkeys(costs.columns, amount)
    expected = evaluate({"y": y, "score": X[:, 0], "amount": amount}, costs, actual="y", score="score")
    model = CostDecisionClassifier(FirstColumn().fit(X, y), costs, cv="prefit")
    assert not hasattr(model, "result_")
    assert (
        model.fit(X[:100], y[:100], **{name: x[:100] for name, x in columns.items()}).result_.policies[0].cases == 100
    )

    model.fit(X, y, **columns)
    X[:], y[:], amount[:] = 0.5, 0, 1
    model.set_params(costs=Costs.binary(fp=9, fn=1), random_state=7)
    assert [x.total_cost for x in model.result_.policies] == [x.total_cost for x in expected.policies]
    assert model.policy_ == model.result_.policy


def test_a_range_that_cannot_be_tried_is_refused_by_fit():
    X, y = np.linspace(0, 1, 40)[:, None], np.arange(40) % 2
    costs = Costs.binary(fp=1, fn="9 / (amount - excess)", parameters={"excess": {"value": 1, "low": 0, "high": 2}})
    with pytest.raises(StakesError, match="divides by zero"):
        CostDecisionClassifier(FirstColumn(), costs).fit(X, y, amount=np.full(40, 2.0))


def test_threads_that_read_or_pickle_the_result_at_once_share_one(monkeypatch):
    """From Python 3.12, `cached_property` has no lock."""
    calls, start = [], threading.Barrier(4)

    def counted(*arguments, **keywords):
        calls.append(1)
        return evaluate(*arguments, **keywords)

    def read(pickled):
        start.wait()
        return pickle.loads(pickle.dumps(model)).result_ if pickled else model.result_

    monkeypatch.setattr("stakes.sklearn.classifier.evaluate", counted)
    model = CostDecisionClassifier(LogisticRegression(), Costs.binary(fp=1, fn=5), cv=2)
    model.fit([[x] for x in range(40)], [0] * 20 + [1] * 20)
    with ThreadPoolExecutor(4) as threads:
        first, second, third, copy = threads.map(read, [False, False, False, True])
    assert first is second is third is model.result_ and len(calls) == 1
    assert copy.to_dict() == first.to_dict()
