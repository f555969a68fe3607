"""`metrics()` gives the answer's figures as floats, under documented names that MLflow stores."""

import re
from pathlib import Path

import pytest

import stakes
from stakes import Costs, Counts
from stakes.cli.simulated import COSTS, claims

DOCS = Path(__file__).parents[2] / "docs"
# Flagging the high scores gives 400 catches, 100 false alarms and 50 misses. Flagging all costs 550.
CASES = {"y": [1, 0, 1, 0], "s": [0.8, 0.8, 0.1, 0.1], "n": [400, 100, 50, 450], "flat": [0.5] * 4}
RATES = {"sensitivity": 8 / 9, "specificity": 9 / 11, "precision": 0.8, "npv": 0.9, "flag_rate": 0.5}
AUC = (8 / 9 + 9 / 11) / 2
BY_HAND = {"cases": 1000, "total_cost": 350, "cost_per_case": 0.35, "accuracy": 0.85, **RATES}
BY_HAND |= {"saving_total": 200, "saving_per_case": 0.2, "saving_share": 200 / 550}


def checked(result):
    """Every name must be in the reference, and every value a plain float."""
    figures = result.metrics()
    section = (DOCS / "reference" / "output.md").read_text(encoding="utf-8").split("## Metrics")[1].split("\n## ")[0]
    assert figures.keys() <= set(re.findall(r"`([a-z_]+)`", section))
    assert all(type(value) is float for value in figures.values())
    return figures


def has(figures, wanted):
    return {name: figures.get(name) for name in wanted} == pytest.approx(wanted)


@pytest.mark.parametrize("command", ["evaluate", "compare"])
def test_the_figures_are_those_worked_by_hand_and_in_the_json(command):
    costs = Costs.binary(fp=1, fn=5)
    if command == "evaluate":
        result = stakes.evaluate(CASES, costs, actual="y", score="s", frequency="n")
    else:
        result = stakes.compare({"s": Counts(tp=400, fp=100, fn=50, tn=450)}, costs)
    figures, document = checked(result), result.to_dict()
    assert has(figures, BY_HAND)
    assert figures.get("auc") == (pytest.approx(AUC) if command == "evaluate" else None)
    [policy] = (each for each in document["policies"] if each["name"] == document["recommended"])
    [saving] = (each for each in policy["savings"] if each["against"] == "always flag")
    assert has(figures, {"total_cost_low": policy["low"], "total_cost_high": policy["high"]})
    assert has(figures, {"saving_low": saving["low"], "saving_high": saving["high"]})
    assert not [name for name in figures if re.search("gate|projected|period", name)]


def test_a_volume_spreads_a_fixed_cost_as_the_answer_does(shell):
    shell.write("costs.toml", 'fixed_cost.s = 100\ncost.flag = { "1" = 0, "0" = 1 }\ncost.pass = { "1" = 5, "0" = 0 }')
    result = stakes.evaluate(CASES, Costs.load("costs.toml"), actual="y", score="s", frequency="n", volume=10_000)
    wanted = {"projected_cost": 3600, "projected_cost_per_case": 0.36, "saving_projected": 1900, "cost_per_case": 0.45}
    assert has(checked(result), wanted)
    assert "0.36 cost units a case" in str(result) and "1,900 cost units" in str(result)


def test_money_for_a_period_is_that_of_the_answer():
    cases = {name: values * 4 for name, values in CASES.items()}
    cases["day"] = [f"2026-01-0{day}" for day in range(1, 5) for _ in range(4)]
    result = stakes.evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", frequency="n", by="day")
    assert has(checked(result), {"cost_per_period": 350, "saving_per_period": 200, "total_cost": 1400})
    assert "200 cost units a day" in str(result)


def test_the_figures_follow_the_chosen_policy_and_the_gate():
    options = {"score": ["s", "flat"], "frequency": "n", "threshold": 0.5, "current": "s", "choose": "flat"}
    figures = checked(stakes.evaluate(CASES, Costs.binary(fp=1, fn=5), actual="y", gate=0.01, **options))
    wanted = {"total_cost": 550, "saving_total": -200, "gate_passed": 0, "gate_excess": 200, "gate_allowed": 10}
    assert has(figures, wanted | {"gate_excess_per_case": 0.2, "gate_allowed_per_case": 0.01})
    assert "npv" not in figures  # It passes no case.


def test_an_open_cost_leaves_no_figures(shell):
    shell.write("costs.toml", 'parameters.m = {}\ncost.flag = { "1" = 0, "0" = 1 }\ncost.pass = { "1" = "m", "0" = 0 }')
    assert (
        stakes.evaluate(CASES, Costs.load("costs.toml"), actual="y", score="s", frequency="n", vary="m").metrics() == {}
    )


def test_without_costs_the_model_is_the_cutoffs_or_else_the_best_ranking():
    options = {"actual": "y", "score": ["flat", "s"], "frequency": "n"}
    figures = checked(stakes.evaluate(CASES, **options))
    assert has(figures, {"cases": 1000, "positives": 450, "auc": AUC, "gini": 2 * AUC - 1, "ks": 2 * AUC - 1})
    assert "threshold" not in figures
    assert has(checked(stakes.evaluate(CASES, **options, threshold=0.3, current="s")), {"threshold": 0.3, **RATES})
    assert has(checked(stakes.evaluate(CASES, **options, threshold=0.3, current="flat")), {"auc": 0.5, "flag_rate": 1})
    assert has(checked(stakes.evaluate(CASES, **options, min_sensitivity="80%")), RATES)


@pytest.mark.parametrize("is_useless", [False, True])
def test_the_manuals_recipe_stores_the_run_in_mlflow(shell, monkeypatch, is_useless):
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "false")  # The recipe must allow it itself.
    cases = claims()
    if is_useless:  # Today's decisions are then those of the good model.
        today = (cases["new_model"] * 0.6 * cases["amount"] > 80).replace_strict({True: "investigate", False: "pay"})
        cases = cases.with_columns(today=today, new_model=cases["new_model"].reverse())
    cases.write_csv("claims.csv")
    shell.write("costs.toml", COSTS)
    shell.write("policy.json", "an older rule")
    [recipe] = re.findall(r"```python\n(.*?)```", (DOCS / "how-to" / "ci.md").read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    if is_useless:
        with pytest.raises(SystemExit, match="dearer"):
            exec(recipe, names)
    else:
        exec(recipe, names)
    client = names["mlflow"].MlflowClient(Path("mlruns").resolve().as_uri())
    [run] = client.search_runs([client.get_experiment_by_name("claims").experiment_id])
    assert run.data.metrics == names["result"].metrics()
    assert run.data.metrics["gate_passed"] == (not is_useless)
    stored = {each.path for each in client.list_artifacts(run.info.run_id)}
    assert stored == ({"memo.html"} if is_useless else {"memo.html", "policy.json"})
