"""Changes to the input that must leave the result alone, or move it in a known way."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import stakes
from stakes import Costs

THREE_WAY = {
    "approve": {1: "amount", 0: 0},
    "review": {1: 4, 0: 4},
    "decline": {1: 0, 0: "10 + 0.1 * amount"},
}
PROBLEMS = {
    "constant": (Costs.binary(fp=1, fn=5), {}),
    "weighted": (Costs.binary(fp=1, fn=5), {"weight": "w", "prevalence": 0.1, "cluster": "customer"}),
    "amounts": (Costs.binary(tp=4, fp=4, fn="amount"), {"capacity": 12, "per": "day", "by": "day"}),
    "three-way": (Costs.table(THREE_WAY), {"capacity": {"review": 9, "decline": "5%"}, "per": "day"}),
}


def simulated(rows=400, seed=0):
    random = np.random.default_rng(seed)
    chance = random.beta(1, 3, rows)
    return pl.DataFrame(
        {
            "y": (random.random(rows) < chance).astype(int),
            "s": chance.round(2),
            "points": (chance + random.normal(0, 0.1, rows)) * 1000,
            "amount": random.lognormal(3, 1, rows).round(),
            "w": random.integers(1, 4, rows),
            "day": random.integers(0, 4, rows),
            "customer": random.integers(0, rows // 3, rows),
        }
    )


def run(cases, costs, **options):
    return stakes.evaluate(cases, costs, actual="y", score=["s", "points"], **options)


def figures(result, scale=1, intervals=True):
    names = ("total_cost", "low", "high") if intervals else ("total_cost",)
    found = {(p.name, name): float(getattr(p, name) or 0) * scale for p in result.policies for name in names}
    return found | {(p.name, "threshold"): p.threshold for p in result.policies}


@pytest.mark.parametrize("problem", PROBLEMS)
def test_row_order(problem):
    (costs, options), cases = PROBLEMS[problem], simulated()
    shuffled = cases.sample(fraction=1, shuffle=True, seed=1)
    assert figures(run(shuffled, costs, **options)) == pytest.approx(figures(run(cases, costs, **options)))


@pytest.mark.parametrize("problem", PROBLEMS)
def test_streaming_equals_memory(problem, monkeypatch):
    (costs, options), cases = PROBLEMS[problem], simulated(3000)
    cases = cases.with_columns(cases["points"].scatter([0, 1], [1e30, -1e12]))
    whole = run(cases, costs, **options)
    for name, value in {"EXACT_ROWS": 20, "MEMORY_BYTES": 0, "_CHUNK_ROWS": 200}.items():
        monkeypatch.setattr(f"stakes.backends.numpy.store.{name}", value)
    monkeypatch.setattr("stakes.backends.numpy.grouping._PENDING_ROWS", 100)
    streamed = run(cases, costs, **options)
    assert figures(streamed) == pytest.approx(figures(whole))
    for exact, bounded in zip(whole.models, streamed.models, strict=True):
        assert abs(bounded.auc - exact.auc) <= bounded.auc_bound + 1e-12 < 1e-3
    assert streamed.auc_tests[0].z == pytest.approx(whole.auc_tests[0].z, rel=0.02)


def test_batches_of_a_large_input_give_the_same_final_rule(monkeypatch):
    cases, costs = simulated(3000), Costs.binary(fp=1, fn=5)
    whole = run(cases, costs)
    monkeypatch.setattr("stakes.io.loading.BATCH_ROWS", 700)
    monkeypatch.setattr("stakes.io.cases.folds._SHUFFLED_ROWS", 300)
    batched = run(cases, costs)
    for name in ("s tuned", "points tuned"):
        assert (batched[name].threshold, batched[name].tuning) == (whole[name].threshold, whole[name].tuning)
        assert batched[name].total_cost == pytest.approx(whole[name].total_cost, rel=0.05)
    assert batched["s expected-cost"].cells == whole["s expected-cost"].cells


@pytest.mark.parametrize("in_sample", [False, True])
def test_frequency_equals_repetition(in_sample):
    cases, (costs, options) = simulated(), PROBLEMS["amounts"]
    repeated = cases[np.repeat(np.arange(cases.height), cases["w"])]
    counted = run(cases, costs, frequency="w", in_sample=in_sample, **options)
    plain = run(repeated, costs, in_sample=in_sample, **options)
    assert figures(counted) == pytest.approx(figures(plain))
    assert counted.auc_tests[0].z == pytest.approx(plain.auc_tests[0].z)


def test_large_frequencies_are_shared_among_the_folds():
    cases = {"y": [0, 1, 0, 1], "s": [0.1, 0.1, 0.6, 0.6], "n": [900_000, 20_000, 50_000, 30_000]}
    tuned = stakes.evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", frequency="n")["s tuned"]
    assert (tuned.basis, tuned.threshold, tuned.total_cost) == ("cross-validated", 0.6, 150_000)


def test_the_scale_of_weights_and_costs_only_scales():
    cases = simulated()
    base = figures(run(cases, Costs.binary(fp=1, fn="amount"), weight="w"), 1000)
    heavier = run(cases.with_columns(pl.col("w") * 1000), Costs.binary(fp=1, fn="amount"), weight="w")
    assert figures(heavier) == pytest.approx(base)
    assert figures(run(cases, Costs.binary(fp=1000, fn="1000 * amount"), weight="w")) == pytest.approx(base)


def test_profit_is_minus_cost_whatever_the_labels():
    cases = simulated()
    costs = run(cases, Costs.table({"act": {1: 1, 0: 2}, "wait": {1: "amount", 0: 0}}))
    renamed = cases.with_columns(pl.col("y").replace_strict({0: "zéro", 1: "ein"}))
    profits = Costs.from_profit({"wait": {"zéro": 0, "ein": "-amount"}, "act": {"ein": -1, "zéro": -2}})
    assert figures(run(renamed, profits, positive="ein"), intervals=False) == pytest.approx(
        figures(costs, intervals=False)
    )


def test_every_kind_of_frame_and_file(tmp_path):
    cases, costs = simulated(), Costs.binary(fp=1, fn="amount")
    columns = cases.to_dict(as_series=False)
    cases.write_csv(tmp_path / "c.csv")
    cases.write_parquet(tmp_path / "c.parquet")
    wanted = run(cases, costs).to_dict()
    for source in (columns, pd.DataFrame(columns), pa.table(columns), tmp_path / "c.csv", tmp_path / "c.parquet"):
        assert run(source, costs).to_dict() == wanted
    assert figures(run(cases, Costs.binary(fp=1, fn=cases["amount"]))) == figures(run(cases, costs))


def test_the_seed_changes_the_draws_and_nothing_else_does():
    cases, costs = simulated(), Costs.binary(fp=1, fn=5)
    first, again, other = (run(cases, costs, seed=seed) for seed in (0, 0, 1))
    assert first.to_dict() == again.to_dict()
    assert other["s expected-cost"].total_cost == first["s expected-cost"].total_cost
    assert other["s tuned"].fold_thresholds != first["s tuned"].fold_thresholds
