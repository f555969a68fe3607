"""Tables and measures of scores, with no costs stated."""

import json
import re

import pytest

import stakes

ROWS = "y,s,p_0,p_1,points,g\n" + "".join(
    f"{y},{s},{1 - s:.1f},{s},{1000 * s:.0f},a\n" for y, s in [(0, 0.1), (0, 0.3), (1, 0.4), (0, 0.6), (1, 0.9)] * 10
)
BASE = "evaluate c.csv --actual y --score s"


@pytest.fixture(autouse=True)
def cases(shell):
    shell.write("c.csv", ROWS)


def test_the_tables_are_printed_with_one_line_on_getting_a_rule(shell):
    done = shell.run(f"{BASE} --show gains --show cutoffs --show measures --threshold 0.45")
    assert "Judged on all 50 cases, 40.0% of them positive (1)." in done.words
    assert "1 5 5 100.0% 2.50 25.0%" in done.words
    assert "0.45 60.0% 33.3% 40.0% 50.0% 50.0%" in done.words
    assert "s: 0.833 (95% interval" in done.words  # Five of the six kinds of pair are in order.
    body, _, last = done.words.partition("For the cheapest rule")
    assert "--fp X --fn X, or --costs FILE" in last
    assert not re.search(r"(?i)saving|recommend|cost(?!s were stated| \(AUC)|per case", body)


def test_the_json_has_no_figure_that_costs_would_change(shell):
    document = json.loads(shell.run(f"{BASE} --show gains --json").out)
    keys = set(re.findall(r'"(\w+)":', json.dumps(document)))
    assert {key for key in keys if re.search("cost|saving|recommend|polic|unit", key)} == {"cost_curve"}
    [model], [costed] = document["models"], shell.json(f"{BASE} --fp 3 --fn 70")["models"]
    for key in ("auc", "auc_low", "auc_high", "gains", "decision_curve", "cost_curve"):
        assert model[key] == costed[key]


def test_python_gives_the_same(shell):
    result = stakes.evaluate("c.csv", actual="y", score="s", show="gains")
    assert result.to_dict() == json.loads(shell.run(f"{BASE} --show gains --json").out)
    assert result.to_frame()["positives"].to_list() == [5, 5, 0, 0, 5, 5, 0, 0, 0, 0]
    assert "Gains of s" in str(result)
    assert "Costs.binary" in str(result)
    with pytest.raises(stakes.StakesError, match="no table 'policies'"):
        result.to_frame("policies")
    with pytest.raises(stakes.StakesError, match="`overtime=` needs costs"):
        stakes.evaluate("c.csv", actual="y", score="s", show="gains", overtime=0)
    with pytest.raises(stakes.StakesError, match="State the costs"):
        stakes.evaluate("c.csv", actual="y", decision="y")


def test_all_gives_a_decision_curve_for_any_score(shell):
    out = shell.run("evaluate c.csv --actual y --lower-is-positive points --probabilities p_{} --show all").out
    assert re.findall("Decision curve of (.*)", out) == ["points", "p"]
    assert re.findall(r"The scores of (\w+) are not probabilities", " ".join(out.split())) == ["points"]
    assert "points has an AUC of 0.167" in out


def test_a_cost_curve_that_was_tuned_in_sample_says_so(shell):
    assert "flatters" in shell.run(f"{BASE} --show cost-curve --in-sample").out
    assert "flatters" not in shell.run(f"{BASE} --show cost-curve").out


@pytest.mark.parametrize(
    "option",
    [
        *("--choose x", "--overtime 1", "--retune", "--by g", "--calibrate auto", "--known-after s", "--budget 5"),
        *("--staff 5:1", "--tune-by g", "--force 'pass if s < 0.2'", "--unobserved flag", "--by-eye 0.5"),
    ],
)
def test_options_that_need_costs_are_refused(shell, option):
    shell.refuses(f"{BASE} --show all {option}", f"{option.split()[0]} needs costs")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--decision y", ["--fp", "--fn"]),
        ("--score s --vary fp", ["--fn"]),
        ("--score s --show gains --fp 1", ["--fn"]),
        ("--score s --show gains --unit USD", ["--fp", "--fn"]),
        ("--score s --show gains --costs-rows outcomes", ["--costs-rows"]),
        ("--score s --show policies", ["'policies'", "'gains'", "--fp"]),
        ("--score s --show gain", ["Did you mean 'gains'"]),
        ("--score s --volume 9", ["--volume has no effect without --capacity"]),
        ("--score s --show gains --scored-at 0.5", ["--scored-at", "--show decision-curve"]),
    ],
)
def test_refusals(shell, options, words):
    shell.refuses(f"evaluate c.csv --actual y {options}", *words)


@pytest.mark.parametrize("model", ["--score s", "--probabilities p_{}"])
def test_more_than_two_outcomes_are_refused_without_talk_of_error_costs(shell, model):
    done = shell.attempt(f"evaluate c.csv --actual points {model} --show gains")
    assert (done.status, "two outcomes" in done.err, "--fp" in done.err) == (2, True, False)
