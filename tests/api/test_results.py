"""Results as a Python user meets them."""

import json
import pickle
from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass, replace
from fractions import Fraction

import numpy as np
import pytest

import stakes
from stakes import Costs, Counts
from stakes.cli.simulated import claims
from stakes.core.constraints import Constraint, Constraints
from stakes.core.decider import Decider
from stakes.core.terms import Term

COUNTS = {"A": Counts(tp=70, fn=30, fp=90, tn=810), "B": Counts(tp=60, fn=40, fp=40, tn=860)}
COSTS = Costs.binary(fp=30, fn=120)
CASES = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
WHOLE_COUNTS = {
    "limit",
    "mildest",
    "decile",
    "folds",
    "seed",
    "groups",
    "full_groups",
    "cases_needed",
    "rows",
    "dropped",
    "positive",
    "flag",
}


def not_floats(value, name=""):
    """The names of the fields with any other kind of number."""
    if isinstance(value, Costs | Constraint | Constraints | Decider | Term) or name in ("exact", "inputs"):
        return set()
    if is_dataclass(value):
        return {x for field in fields(value) for x in not_floats(getattr(value, field.name), field.name)}
    if isinstance(value, Mapping | tuple):
        return {x for item in (value.values() if isinstance(value, Mapping) else value) for x in not_floats(item, name)}
    return set() if value is None or type(value) in (str, bool, float) else {name}


def test_every_figure_is_a_float():
    costs = Costs.binary(fp=85, fn="loss", parameters={"loss": {"value": 500, "low": 200, "high": 900}})
    cases, outcome = claims().head(1500), {"actual": "outcome", "positive": "fraud", "by": "region"}
    models = {"score": ["old_model", "new_model"], "vary": "loss", "volume": 10_000}
    first = stakes.evaluate(cases, costs, **outcome, **models, capacity="9%", overtime=40, min_precision=0.2)
    results = [
        first,
        stakes.evaluate(cases, policy=first.policy, **outcome),
        stakes.compare(COUNTS, COSTS, vary=["fp", "fn"], prevalence="5%"),
        stakes.rule(COSTS, probability=0.1),
    ]
    assert not_floats(tuple(results)) <= WHOLE_COUNTS


def test_figures_format_and_go_into_numpy_and_json():
    policy = stakes.compare(COUNTS, COSTS)["A"]
    assert f"{policy.cost_per_case:.2f}" == "6.30"
    assert np.sqrt(policy.cells[0].unit_cost + policy.metrics.tp + 30) == 10
    assert json.loads(json.dumps(asdict(policy)))["total_cost"] == 90 * 30 + 30 * 120
    assert stakes.rule(Costs.binary(fp=1, fn=2)).threshold == 1 / 3


def test_ties_and_output_come_from_the_exact_figures():
    # The totals are one float, but differ on paper.
    close = {"A": Counts(tp=9, fn=0, fp=1, tn=9), "B": Counts(tp=8, fn=1, fp=0, tn=10)}
    result = stakes.compare(close, Costs.binary(fp=1, fn="1.00000000000000000001"))
    assert (result["A"].total_cost, result["B"].total_cost, result.best) == (1, 1, ("A",))
    assert result.exact["B"].total_cost == 1 + Fraction(1, 10**20)
    assert [repr(each["total_cost"]) for each in result.to_dict()["policies"][:2]] == ["1", "1.0"]


def test_a_result_is_a_collection_of_names():
    result = stakes.compare(COUNTS, COSTS)
    assert list(result) == result._ipython_key_completions_() == ["A", "B", "always flag", "always pass"]
    assert (len(result), "A" in result, "C" in result, 0 in result) == (4, True, False, False)
    assert {"best", "differences", "to_frame"} <= set(dir(result))
    with pytest.raises(KeyError, match="'C' is not one of"):
        result["C"]


def test_repr_is_one_line_and_print_is_the_full_text(shell):
    result = stakes.compare(COUNTS, COSTS)
    assert repr(result) == "<Result: 4 policies; 'B' is recommended, at a cost of 6 a case>"
    assert repr(result["A"]) == "<JudgedPolicy: 'A': total_cost 6,300, cost_per_case 6.3>"
    assert repr(stakes.rule(COSTS)) == "<RuleResult: 'pass', then 'flag' from 0.2>"
    assert f"{stakes.rule(COSTS)}\n" == shell.run("rule --fp 30 --fn 120").out
    counts = "--counts 'A: tp=70 fn=30 fp=90 tn=810' --counts 'B: tp=60 fn=40 fp=40 tn=860'"
    assert f"{result.showing('all')}\n" == shell.run(f"compare {counts} --fp 30 --fn 120 --show all").out
    assert "90 x 30 = 2,700" in str(result["A"])


def test_a_policy_of_a_result_can_be_copied():
    policy = stakes.compare(COUNTS, COSTS)["A"]
    assert str(pickle.loads(pickle.dumps(policy))) == str(policy)
    assert "'Z'" in str(replace(policy, name="Z"))


def test_a_notebook_gets_tables_with_the_users_text_escaped():
    costs = Costs.table({"<b>stop": {0: 1, 1: 0}, "go": {0: 0, 1: 5}}, unit="<b>")
    result = stakes.evaluate({"y": CASES["y"], "<b>": CASES["s"]}, costs, actual="y", score="<b>")
    for shown in (costs, result, result["<b> tuned"], result.policy_named("<b> tuned"), stakes.rule(costs)):
        html = shown._repr_html_()
        assert ("<table>" in html, "&lt;b&gt;stop" in html, "<b>" in html) == (True, True, False)


def test_the_call_in_a_report_gives_the_result_again(shell):
    shell.write("counts.csv", "model;tp;fn;fp;tn\nA;70;30;90;810\n")
    result = stakes.compare("counts.csv", COSTS, volume=500, separator=";")
    assert result.reproduce == "stakes.compare('counts.csv', costs, volume=500, separator=';')"
