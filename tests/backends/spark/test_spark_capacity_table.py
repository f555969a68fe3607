import numpy as np
import polars as pl
import pytest

import stakes
from stakes import Costs
from stakes.backends.spark import table


def test_each_capacity_takes_the_largest_gains_of_each_day(on_spark, monkeypatch):
    monkeypatch.setattr(table, "EXACT_ROWS", 50)  # So that the cutoffs take several rounds.
    random = np.random.default_rng(0)
    scores, amounts, days = random.beta(1, 3, 900), random.lognormal(5, 1, 900), np.arange(900) % 3
    outcomes = (random.random(900) < scores).astype(int)
    cases = pl.DataFrame({"y": outcomes, "s": scores, "amount": amounts, "day": days})
    costs = Costs.binary(tp=10, fp=10, fn="amount")
    local = stakes.evaluate(cases, costs, actual="y", score="s", capacity=40, per="day")
    rows = stakes.evaluate(on_spark(cases), policy=local.policy_named("s expected-cost")).capacity_table

    by_gain = [day[np.argsort(-(scores * amounts)[day])] for day in (np.flatnonzero(days == d) for d in range(3))]
    assert [row.capacity for row in rows] == [10, 20, 30, 40, 41, 50, 60, 70]
    for row in rows:
        passed = np.concatenate([day[int(row.capacity) :] for day in by_gain])
        assert row.total_cost == pytest.approx(10 * 3 * row.capacity + (outcomes * amounts)[passed].sum())
