"""The page answers without costs, with one left open, on a table of bands, and through a map."""

import json
import shlex

import pytest

from stakes.app.inputs.cases import score_box

STEPS = "y,s,n\n1,0.5,500\n0,0.5,500\n1,0.25,250\n0,0.25,750\n1,0.2,200\n0,0.2,800\n1,0.05,50\n0,0.05,950\n"
BANDS = "band,accounts,bads,rate\n<600,1000,300,30%\n600-649,2000,380,19%\n650-699,3000,240,8%\n700+,4000,80,2%\n"


@pytest.fixture
def steps(empty):
    empty.bring("cases", "c.csv", STEPS)
    empty.edit({"actual": "y", "positive": "1", "frequency": "n", "in_sample": "on"})
    empty.edit({score_box(empty.session.form, "s"): "score"})
    return empty


def agrees_with_its_command(desk, shell):
    words = [word for line in desk.session.job.command_lines() for word in line]
    return json.loads(shell.run(shlex.join([*words[1:], "--json"])).out) == desk.session.current.result.to_dict()


def test_an_empty_table_gets_the_answer_without_costs(steps, shell):
    assert steps.answer().title == "The best cutoff depends on how many false alarms one miss is worth"
    assert "no rule is the best" in steps.page and 'data-download="policy.json"' not in steps.page
    steps.edit({"threshold.0": "0.25"})
    steps.edit({"current": "s stated @ 0.25"})
    assert steps.answer().title == "Today's cutoff treats a miss as worth about 3.5 false alarms"
    assert b"about 3.5 false alarms" in steps.save("memo.html")
    assert agrees_with_its_command(steps, shell)


def test_a_floor_gives_a_rule_to_take_away(steps):
    steps.edit({"min_sensitivity": "70%"})
    assert steps.answer().result.bounded.rule.threshold == 0.25
    assert b"0.25" in steps.save("policy.sql")


def test_half_a_table_or_an_option_that_prices_asks_for_the_costs(steps):
    steps.edit({"by.0": "s"})
    assert steps.session.job is None and "Fill in every cell" in steps.page
    steps.edit({"by.0": ""})
    steps.state("1", "0", 0, 1, "", 0)
    assert steps.session.job is None and "Fill in every cell" in steps.page


def test_a_cell_may_be_empty_if_it_is_varied(steps, shell):
    steps.state("1", "0", 0, 1, "", 0)
    steps.edit({"vary.0": "fn"})
    assert steps.answer().title == "The best choice depends on the cost of a miss"
    assert "The best rule at each value" in steps.page
    assert agrees_with_its_command(steps, shell)


@pytest.mark.parametrize("counted", [{"events": "bads"}, {"event_rate": "rate"}])
def test_a_table_of_bands(empty, shell, counted):
    empty.bring("cases", "bands.csv", BANDS)
    assert "Pick the column of each row&#39;s cases" in empty.page
    empty.edit({"frequency": "accounts", **counted, "positive-name": "bad", "negative-name": "good", "in_sample": "on"})
    empty.edit({score_box(empty.session.form, "band"): "lower_is_positive"})
    assert "&lt;600 or 600-649" in (empty.answer() and empty.page)
    empty.state("bad", "good", 0, 1, 5, 0)
    result = empty.answer().result
    assert result[result.recommended].total_cost == 700 + 1620 + 5 * 320
    assert agrees_with_its_command(empty, shell)


def test_maps_and_new_names_reach_the_menus(empty):
    empty.bring("cases", "c.csv", "State,grade\nfraud,high\nfraud,high\ndispute,low\nfine,low\nfine,high\nfine,low\n")
    empty.edit({"rename.0": "State=y", "map.0": "y: fraud=bad, *=good", "map.1": "grade: low=1, high=2"})
    empty.edit({"holds": "cases", "actual": "y", "in_sample": "on"})
    assert empty.session.inputs.cases.outcomes == ["bad", "good"]
    empty.edit({"positive": "bad"})
    empty.edit({score_box(empty.session.form, "grade"): "score"})
    empty.state("bad", "good", 0, 1, 5, 0)
    assert empty.answer().result["grade tuned"].total_cost == 1
