"""Cases that are in the file once for each tuning setting, and files whose values repeat for other reasons."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from stakes import Costs, StakesError, evaluate

COSTS = Costs.binary(fp=1, fn=5)
ASKED = {"actual": "y", "score": "s", "in_sample": True}


def stacked(cases=60, times=2):
    random, row = np.random.default_rng(0), np.tile(np.arange(cases), times)
    y = (row % 3 == 0) * 1
    score = 0.3 * y + 0.7 * random.random(len(row))
    return pl.DataFrame({"y": y, "s": score, "rowIndex": row, "mtry": np.repeat(np.arange(times), cases)})


@pytest.mark.parametrize("name", ["c.csv", "c.parquet"])
def test_each_case_once_for_every_tuning_setting(shell, name):
    (stacked().write_csv if name == "c.csv" else stacked().write_parquet)(name)
    line = f"evaluate {name} --actual y --score s --fp 1 --fn 5 --in-sample"
    shell.refuses(line, "60 values of 'rowIndex'", "one value of 'mtry' with --where", "--cluster 'rowIndex'")
    for remedy, cases in (("--where 'mtry == 1'", 60), ("--cluster rowIndex", 120), ("--trust rowIndex", 120)):
        assert shell.json(f"{line} {remedy}")["s tuned"]["cases"] == cases


@pytest.mark.parametrize("more", [{"where": "mtry < 2"}, {"by": "mtry"}, {"where": "rowIndex < 40"}], ids=str)
def test_other_options_do_not_hide_it(more):
    with pytest.raises(StakesError, match="values of 'rowIndex'"):
        evaluate(stacked(times=3), COSTS, **ASKED, **more)


@pytest.mark.parametrize("lacking", [[0], [0, 119]])
def test_a_few_lacking_rows_do_not_hide_it(lacking):
    with pytest.raises(StakesError, match=r"Nearly every one of the 60 values of 'rowIndex' is in 2 rows.*'mtry'"):
        evaluate(stacked().filter(~pl.int_range(120).is_in(lacking)), COSTS, **ASKED)


def test_it_is_noticed_in_the_test_rows():
    with pytest.raises(StakesError, match="values of 'rowIndex'"):
        evaluate(stacked(times=1), COSTS, actual="y", score="s", test=stacked())


@pytest.mark.parametrize(
    "cases",
    [
        stacked(cases=19),
        stacked()[3:],
        stacked().with_columns(y=pl.when(pl.int_range(120) == 1).then(1).otherwise("y")),
        stacked().with_columns(y=pl.col("mtry")),
        stacked().with_columns(y=pl.col("rowIndex") == 0),
    ],
    ids=["few values", "unequal repeats", "a panel", "matched pairs", "one pair of positives, as by chance"],
)
def test_repeats_that_are_ordinary(cases):
    assert evaluate(cases, COSTS, **ASKED)["s tuned"].cases == len(cases)


def test_a_column_with_a_role_may_repeat():
    assert evaluate(stacked(), COSTS, capacity=1, per="rowIndex", **ASKED)["s tuned"].cases == 120


def test_columns_that_cannot_be_read_neither_stop_it_nor_hide_it():
    odd = {"lists": [[1]] * 120, "objects": [object()] * 120, "gaps": [None] * 120}
    with pytest.raises(StakesError, match="values of 'rowIndex'"):
        evaluate(pd.DataFrame({**odd, **stacked().to_dict()}), COSTS, **ASKED)
    failing = stacked(times=1).lazy().with_columns(never=pl.format("x{}", "y").cast(pl.Int64))
    assert evaluate(failing, COSTS, **ASKED)["s tuned"].cases == 60


def test_a_large_file_is_read_once_and_may_still_be_vouched_for(monkeypatch):
    monkeypatch.setattr("stakes.io.cases.layout._MOST_ROWS_LOOKED_AT", 100)
    monkeypatch.delattr("stakes.io.loading.find_repeats")
    assert evaluate(stacked(), COSTS, trust="rowIndex", **ASKED)["s tuned"].cases == 120
