"""`sweep` on arrays large enough for its fast paths, and on faulty ones."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import auc, roc_curve

import stakes
from stakes import Costs, StakesError

COSTS = Costs.binary(fp=1, fn=5)
SHAPES = {
    "continuous": lambda z: z,
    "rounded": lambda z: z.round(1),
    "float32": lambda z: z.astype(np.float32),
    "outliers": lambda z: np.where(np.arange(len(z)) < 2, 1e40 * np.sign(z), z),
    "piled": lambda z: 1 / (1 + np.exp(-15 * z)),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_agrees_with_scikit_learn(shape, weighted):
    random = np.random.default_rng(0)
    y = random.random(300_000) < 0.1
    scores, weights = SHAPES[shape](random.normal(1.5 * y)), random.random(len(y)) if weighted else np.ones(len(y))
    false, true, thresholds = roc_curve(y, scores, sample_weight=weights, drop_intermediate=False)
    costs = (false * weights[~y].sum() + 5 * (1 - true) * weights[y].sum()).round(6)
    curve = stakes.sweep(y, scores, COSTS, sample_weight=weights if weighted else None)
    threshold = float(str(scores.dtype.type(thresholds[costs.argmin()])))
    assert (curve.best.threshold, curve.best.total_cost) == (threshold, pytest.approx(costs.min()))
    assert curve.auc == pytest.approx(auc(false, true), abs=1e-11)


@pytest.mark.parametrize("series", [list, np.array, pd.Series, pl.Series])
def test_labels_and_containers(series):
    labels, scores = series(["good", "Bad ", "good", "bad"]), series([0.1, 0.4, 0.6, 0.9])
    assert stakes.sweep(labels, scores, COSTS, pos_label="bad").best.threshold == 0.4
    named = Costs.table({"accept": {"good": 0, "bad": 5}, "refuse": {"good": 1, "bad": 0}})
    assert stakes.sweep(labels, scores, named, pos_label="bad").best.threshold == 0.4


def test_a_cost_for_each_case():
    curve = stakes.sweep([1, 0, 1, 0], [0.2, 0.1, 0.9, 0.6], Costs.binary(tp=25, fp=25, fn=[1000, 10, 50, 10]))
    assert (curve.best.threshold, curve.best.total_cost) == (0.2, 75)


def test_arrays_changed_afterwards_are_noticed():
    scores = np.array([0.1, 0.4, 0.6, 0.9])
    curve = stakes.sweep([0, 1, 0, 1], scores, COSTS, sample_weight=[1, 1, 1, 2])
    scores[0] = 0.2
    with pytest.raises(StakesError, match="changed"):
        curve.to_frame()


@pytest.mark.parametrize(
    ("y", "scores", "options", "message"),
    [
        (["a", "b"], [0, 1], {}, "pos_label"),
        ([1, 2], [0, 1], {}, "pos_label"),
        ([0, 1], [0, 1], {"pos_label": 2}, "pos_label"),
        ([0, 1, 2], [0, 1, 1], {"pos_label": 1}, "3 labels"),
        ([1, 1], [0, 1], {}, "one class"),
        ([0, 1, None], [0, 1, 1], {}, "missing"),
        ([0, 1, np.nan], [0, 1, 1], {}, "missing"),
        ([0, 1], [0, np.nan], {}, "NaN"),
        ([0, 1], [-np.inf, 1], {"sample_weight": [1, 1]}, "infinite"),
        ([0, 1], [0, 1, 1], {}, "3 values"),
        ([0, 1], [[0, 1], [1, 0]], {}, "shape"),
        ([0, 1], ["a", "b"], {}, "numbers"),
        ([], [], {}, "empty"),
        ([0, 1], [0, 1], {"sample_weight": [1, -1]}, "negative"),
        ([0, 1], [0, 1], {"sample_weight": [1, 0]}, "one class"),
        ([0, 1], [0, 1], {"columns": {"amount": [1, 2]}}, "no effect"),
    ],
)
def test_refusals(y, scores, options, message):
    with pytest.raises(StakesError, match=message):
        stakes.sweep(y, scores, COSTS, **options)


def test_a_bare_matrix_is_refused():
    with pytest.raises(StakesError, match="which axis"):
        stakes.sweep([0, 1], [0, 1], [[0, 1], [5, 0]])
