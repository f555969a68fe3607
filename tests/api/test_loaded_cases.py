"""Every answer from loaded cases equals a fresh `evaluate`'s, and most need no reading."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import stakes
from stakes import Costs, StakesError
from stakes.api.loaded_cases import LoadedCases
from stakes.api.options.evaluation import EvaluateOptions

COSTS = Costs.binary(fp=1, fn=5)
BY_AMOUNT = Costs.binary(fp=10, fn="0.5 * amount")
ROWS = 200


@pytest.fixture(autouse=True)
def cases(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    y = random.integers(0, 2, ROWS)
    s, t = 1 / (1 + np.exp(0.5 - y - random.normal(size=(2, ROWS))))
    amount = np.arange(1, ROWS + 1)
    columns = {"y": y, "s": s.round(1), "t": t, "amount": amount, "day": amount % 4, "w": np.where(amount == 7, 0, 2)}
    others = {"p_0": 1 - t, "p_1": t, "high": 0.5 + t / 2, "part": np.where(amount % 3, "train", "test")}
    pl.DataFrame(columns | others).write_csv("cases.csv")


def ask(loaded, costs, **keywords):
    return loaded.evaluate(costs, EvaluateOptions.from_keywords({"actual": "y", "score": "s", **keywords}))


def fresh(costs, **keywords):
    return stakes.evaluate("cases.csv", costs, **{"actual": "y", "score": "s", **keywords})


def whole(result):
    policies = {name: str(policy) for name, policy in result.specs.items()}
    return result.to_dict(), str(result), result.sources, result.chosen, policies


@pytest.mark.parametrize(
    ("costs", "setting", "other_costs", "question"),
    [
        (COSTS, {}, Costs.binary(fp=3, fn=2, tp=1), {}),
        (COSTS, {}, Costs.table({"pass": {0: 0, 1: 9}, "review": {0: 1, 1: 2}, "stop": {0: 6, 1: 0}}), {}),
        (COSTS, {}, COSTS, {"capacity": "10%", "overtime": 1, "volume": 1000, "choose": "s tuned"}),
        (COSTS, {"split": "part"}, COSTS, {"min_sensitivity": 0.9, "threshold": 0.3, "calibrate": "sigmoid"}),
        (COSTS, {"by": "day", "where": "amount > 20"}, COSTS, {"vary": "fn", "prevalence": 0.1, "positive": 0}),
        (COSTS, {"frequency": "w"}, Costs.binary(fp=2, fn=5), {}),
        (COSTS, {"score": None, "probabilities": "p_{}"}, Costs.binary(fp=2, fn=5), {}),
        (COSTS, {"score": "high"}, Costs.binary(fp=2, fn=5), {}),
        (BY_AMOUNT, {"test": "cases.csv"}, Costs.binary(fp=10, fn="900 / amount"), {}),
        (Costs.binary(fp=9, fn=np.arange(ROWS)), {}, Costs.binary(fp=50, fn=np.arange(ROWS)), {}),
    ],
)
def test_a_second_question_reads_nothing(costs, setting, other_costs, question, tally_mode):
    first, second = whole(fresh(costs, **setting)), whole(fresh(other_costs, **setting, **question))
    assert first != second
    with LoadedCases("cases.csv") as loaded:
        assert whole(ask(loaded, costs, **setting)) == first
        Path("cases.csv").unlink()
        assert whole(ask(loaded, other_costs, **setting, **question)) == second
        assert whole(ask(loaded, costs, **setting)) == first


def test_a_question_that_needs_other_rows_or_folds_reads_again():
    questions = [
        (COSTS, {}),
        (COSTS, {"seed": 1}),
        (COSTS, {"score": ["s", "t"]}),
        (COSTS, {"score": ["t", "s"]}),
        (BY_AMOUNT, {}),
        (COSTS, {}),
        (COSTS, {"where": "amount > 20"}),
        (COSTS, {"where": "amount > 50"}),
        (COSTS, {"capacity": 5, "per": "day"}),
        (Costs.binary(fp=50, fn=np.arange(ROWS)), {}),
        (Costs.binary(fp=50, fn=np.arange(ROWS)[::-1]), {}),
        (COSTS, {"score": "high", "trust": "high"}),
        (COSTS, {"score": "high"}),
    ]
    with LoadedCases("cases.csv") as loaded:
        for costs, keywords in questions:
            assert whole(ask(loaded, costs, **keywords)) == whole(fresh(costs, **keywords)), keywords


@pytest.mark.parametrize("setting", [{}, {"weight": "w"}, {"frequency": "w"}])
def test_a_cost_that_fails_on_one_row_names_it_and_loses_nothing(setting):
    """Under `w`, that row has no weight, and so is not among those kept."""
    failing = Costs.binary(fp=10, fn="1 / (amount - 7)")
    with pytest.raises(StakesError, match=r"8: the cost 'fn' divides by zero") as expected:
        fresh(failing, **setting)
    with LoadedCases("cases.csv") as loaded:
        first = whole(ask(loaded, BY_AMOUNT, **setting))
        with pytest.raises(StakesError) as raised:
            ask(loaded, failing, **setting)
        assert str(raised.value) == str(expected.value)
        Path("cases.csv").unlink()
        assert whole(ask(loaded, BY_AMOUNT, **setting)) == first


def test_a_listener_hears_of_the_work_of_its_own_questions():
    heard = []
    with LoadedCases("cases.csv", on_progress=lambda task, share: heard.append((task, share))) as loaded:
        ask(loaded, COSTS)
        assert heard[0] == ("Reading", 1)
        heard.clear()
        fresh(COSTS)
        assert heard == []
        ask(loaded, COSTS, capacity=10)
    assert {task for task, _ in heard} == {"Analysing"}
    assert all(0 <= share <= 1 for _, share in heard)
