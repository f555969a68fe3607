"""Money is for a day, a week, a month or a volume where the input says how many cases that is."""

from datetime import date, timedelta

import pytest

import stakes
from stakes import Costs
from stakes.cli.simulated import COSTS as DEMO_COSTS
from stakes.cli.simulated import claims

COSTS = Costs.binary(fp=1, fn=10, unit="EUR")


def answer(days, costs=COSTS, **options):
    """A day has 20 cases. Passing its 2 positives costs 20, flagging its 18 negatives 18, and the rule 12."""
    cases = {
        "on": [str(day) for day in days for _ in range(20)],
        "y": [1, 1, *[0] * 18] * len(days),
        "s": [0.9, 0.1, 0.8, 0.8, *[0.1] * 16] * len(days),
        "d": ["flag", "pass", "flag", "flag", *["pass"] * 16] * len(days),
    }
    return " ".join(str(stakes.evaluate(cases, costs, actual="y", **{"decision": "d", **options})).split())


def run_of(count, apart=1, first=date(2026, 1, 1)):
    """Return `count` dates that are `apart` days apart."""
    return [first + timedelta(apart * step) for step in range(count)]


def test_without_dates_money_is_for_the_judged_cases():
    assert "Saves 60 EUR on 200 cases" in answer(run_of(10))


@pytest.mark.parametrize(("apart", "unit"), [(1, "day"), (7, "week"), (30, "month")])
def test_the_spacing_of_the_dates_names_the_period(apart, unit):
    words = answer(run_of(10, apart), by="on")
    assert f"Saves 6 EUR a {unit}" in words and f"flag 3 of 20 cases a {unit}" in words
    assert f"over 10 {unit}s" in words


def test_dates_at_no_usual_spacing_name_none():
    assert "Saves 60 EUR on 200 cases" in answer(run_of(10, 3), by="on")


def test_a_part_of_a_week_does_not_count_as_a_week():
    """Thursday to Tuesday, with three whole weeks between."""
    assert "Saves 42 EUR a week" in answer(run_of(27), by="on:week")


def test_half_of_each_day_is_scaled_up_to_the_whole():
    days = [day for day in run_of(10) for _ in range(2)]
    cases = {
        "day": [str(day) for day in days for _ in range(20)],
        "y": [1, 1, *[0] * 18] * 20,
        "d": ["flag", "pass", "flag", "flag", *["pass"] * 16] * 20,
        "s": [0.5] * 400,
        "split": (["train"] * 20 + ["test"] * 20) * 10,
    }
    result = stakes.evaluate(cases, COSTS, actual="y", decision="d", score="s", split="split", capacity=40, per="day")
    assert (result.period.count, result.period.cases) == (10, 40)
    assert "Saves 12 EUR a day" in " ".join(str(result).split())


def test_a_volume_takes_the_fixed_cost_once():
    costs = Costs.binary(fp=1, fn=10, unit="EUR", fixed_cost={"d": 50})
    assert "Saves 550 EUR per 2,000 cases" in answer(run_of(10), costs, volume=2000, by="on")
    words = answer(run_of(10), costs, by="on")
    assert "Saves 10 EUR on 200 cases" in words and "after a fixed cost of 50 EUR" in words


def test_a_reweighted_file_does_not_say_how_many_cases_a_day_has():
    assert "EUR a day" not in answer(run_of(10), by="on", prevalence=0.11)


def test_the_cost_of_a_case_spreads_a_fixed_cost_over_the_volume():
    # 2,000 cases cost 1,200 under the rule, and 50 more once. Flagging them all costs 1,800.
    words = answer(run_of(10), Costs.binary(fp=1, fn=10, unit="EUR", fixed_cost={"d": 50}), volume=2000, show="all")
    assert "Costs 0.625 EUR a case, down from 0.9; 1,250 EUR per 2,000 cases" in words
    assert "Total 120 EUR; over 200 cases, 0.6 each. Times 2,000 / 200, and with 50 fixed cost, that is 1,250" in words


def test_a_volume_scales_what_a_new_rule_would_save_once(shell):
    claims().write_csv("claims.csv")
    shell.write("costs.toml", DEMO_COSTS)
    line = "evaluate claims.csv --actual outcome --positive fraud --score new_model --costs costs.toml --split split"
    on_judged_cases = max(each["regret"] for each in shell.json(line)["robustness"]["retuned"])
    assert round(on_judged_cases * 100_000 / 6_000) == 172_776
    assert "would save a further 172,776 USD per 100,000 cases" in shell.run(f"{line} --volume 100000").words


def test_money_without_a_unit_is_not_a_bare_number():
    assert "Saves 60 cost units on 200 cases" in answer(run_of(10), Costs.binary(fp=1, fn=10))


def test_a_parameter_is_called_by_its_label():
    loss = {"value": 10, "low": 9.5, "high": 11, "label": "loss on a fraud"}
    words = answer(run_of(10), Costs.binary(fp=1, fn="loss", parameters={"loss": loss}))
    assert "while the loss on a fraud, now 10, stays between 9.5 and 11" in words
