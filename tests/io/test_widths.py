"""Float32, float16, float64 and text copies of the same cases give the same results."""

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import stakes
from stakes import Costs
from stakes.io.widths import as_doubles

SCORES = [0.4, 0.7, 0.1, 0.35, 1e-05]


def test_any_float32_is_the_double_that_its_text_gives():
    random = np.random.default_rng(0)
    any_bits = random.integers(0, 2**32, 50_000, np.uint32).view(np.float32)
    powers_of_two = np.ldexp(np.float32(1), np.arange(-149, 128))
    singles = np.concatenate([any_bits, powers_of_two, random.random(50_000, np.float32), np.float32([0, np.inf])])
    np.testing.assert_array_equal(as_doubles(singles), [float(str(value)) for value in singles])


def test_doubles_are_not_copied():
    doubles = np.array(SCORES)
    assert as_doubles(doubles) is doubles


@pytest.mark.parametrize("width", ["f4", ">f4", "f2"])
@pytest.mark.parametrize("holder", [np.asarray, list])
def test_arrays_and_lists(read, width, holder):
    column = holder(np.array(SCORES, width))
    assert read({"s": column}, {"s": "number"}).values["s"] == SCORES
    assert read({"s": column[:2]}, {"s": "group"}).values["s"] == ["0.4", "0.7"]


@pytest.mark.parametrize("width", ["f4", "f2"])
def test_frames_and_parquet(read, tmp_path, width):
    columns = {"s": np.array(SCORES, width)}
    pl.DataFrame(columns).write_parquet(tmp_path / "cases.parquet")
    for source in (pl.DataFrame(columns), pd.DataFrame(columns), pa.table(columns), tmp_path / "cases.parquet"):
        assert read(source, {"s": "number"}).values["s"] == SCORES


def test_a_null_stays_missing(read):
    frame = pd.DataFrame({"s": pd.array([0.4, None], "Float32")})
    assert read(frame, {"s": "number"}, drop_missing=True).values["s"] == [0.4]


def test_every_copy_is_evaluated_and_decided_alike(tmp_path):
    random = np.random.default_rng(1)
    scores = random.integers(1, 10, 300) / 10
    doubles = pl.DataFrame({"y": random.random(300) < scores, "s": scores, "amount": random.integers(1, 999, 300) / 10})
    singles = doubles.cast({pl.Float64: pl.Float32})
    found = []
    for cases in (doubles, singles, singles.cast(pl.String)):
        costs = Costs.binary(fp=cases["amount"].to_numpy() if cases is singles else "amount", fn=50)
        cost = stakes.evaluate(cases, costs, actual="y", score="s", in_sample=True).policy_named("s tuned").promise
        result = stakes.evaluate(cases, Costs.binary(fp=1, fn=4), actual="y", score="s", capacity=50, in_sample=True)
        policy = result.policy_named("s tuned")
        assert policy.apply(cases, tmp_path / "out.csv").tied_cases > 1
        found.append((cost.cost_per_case, policy.threshold, policy.decide(cases)["decision"].to_list()))
    assert found[0] == found[1] == found[2]


def test_a_workbook_gets_the_decimal(tmp_path):
    cases = {"y": [1, 0], "s": np.float32([0.7, 0.1])}
    result = stakes.evaluate(cases, Costs.binary(fp=1, fn=4), actual="y", score="s", threshold=0.7, in_sample=True)
    result.policy_named("s stated @ 0.7").apply(cases, tmp_path / "out.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1] == (1, 0.7, "flag")


@pytest.mark.parametrize("width", ["f4", "f2"])
@pytest.mark.parametrize("weights", [None, [1, 1, 1, 1]])
def test_the_thresholds_of_a_sweep(width, weights):
    curve = stakes.sweep([0, 1, 0, 1], np.array([0.1, 0.4, 0.6, 0.9], width), Costs.binary(fp=1, fn=1), None, weights)
    assert (curve.best.threshold, curve.best.ties) == (0.9, (0.4,))
    assert curve.to_frame()["threshold"].to_list() == [0.1, 0.4, 0.6, 0.9, None]
