"""Gains and cutoffs on Spark, with more rows than it tallies score by score."""

import numpy as np
import polars as pl
import pytest

import stakes


@pytest.mark.parametrize("costs", [None, stakes.Costs.binary(fp=1, fn=5)])
def test_gains_and_round_steps_are_exact(on_spark, costs):
    random = np.random.default_rng(0)
    scores = random.beta(2, 5, 20_000)
    outcomes = (random.random(len(scores)) < scores).astype(int)
    frame = on_spark(pl.DataFrame({"s": scores, "y": outcomes}))
    [model] = stakes.evaluate(frame, costs, actual="y", score="s", in_sample=True, show="gains").models
    assert [row.positives for row in model.gains] == outcomes[np.argsort(-scores)].reshape(10, -1).sum(axis=1).tolist()
    assert {0.1, 0.15, 0.2} <= {row.threshold for row in model.cutoffs}
    for row in model.cutoffs[:-1]:
        assert row.precision == pytest.approx(outcomes[scores >= row.threshold].mean())
