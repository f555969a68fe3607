"""A code for no score, and the cases that need no score because a knock-out decides them."""

import numpy as np
import polars as pl
import pytest
from suites import slow_except

from stakes import Costs, StakesError, evaluate
from stakes.api.loaded_cases import LoadedCases
from stakes.api.options.evaluation import EvaluateOptions
from stakes.cli.simulated import claims

COSTS = Costs.binary(fp=1, fn=5)
POINTS = "points,y,n\n500,1,60\n500,0,40\n600,1,30\n600,0,70\n700,1,20\n700,0,380\n800,1,5\n800,0,395\n"
LINE = "evaluate c.csv --actual y --lower-is-positive points --frequency n --fp 1 --fn 5 --in-sample"


def test_a_code_among_the_scores(shell):
    shell.write("c.csv", POINTS + "9999,1,50\n9999,0,50\n")
    shell.refuses(LINE, "is 9999 for 100 cases", "--force 'flag if points == 9999'", "--trust 'points'")
    # Up to 600 points there are 40 + 70 false alarms, and 25 misses above. The code adds 50 of one or the other.
    assert shell.json(f"{LINE} --force 'flag if points == 9999'")["points tuned"]["total_cost"] == 235 + 50
    assert shell.json(f"{LINE} --trust points")["points tuned"]["total_cost"] == 235 + 5 * 50
    assert shell.json(f"{LINE} --where 'points != 9999'")["points tuned"]["total_cost"] == 235
    shell.refuses(LINE.replace("--fp 1 --fn 5", "--show gains"), "--where 'points != 9999'")


def test_all_the_codes_are_named_with_the_action_that_costs_least(shell):
    shell.write("c.csv", POINTS + "9999,1,50\n9999,0,50\n9998,1,50\n9998,0,50\n0,1,10\n0,0,90\n")
    # At 0, passing costs 5 x 10 and flagging 90. At each of the others, they cost 5 x 50 and 50.
    remedies = ["--force 'pass if points == 0'", "--force 'flag if points in (9998, 9999)'"]
    where = "--where 'points not in (0, 9998, 9999)'"
    shell.refuses(
        LINE, "0 for 100 cases, 9998 for 100 cases and 9999", *remedies, where, "not carry into a saved policy"
    )
    assert shell.json(f"{LINE} {' '.join(remedies)}")["points tuned"]["total_cost"] == 235 + 50 + 2 * 50
    assert shell.json(f"{LINE} {where}")["points tuned"]["total_cost"] == 235
    # With a prevalence of a half, each of the 225 positives counts for 4.8 times as much as each of the 1,075 others.
    shell.refuses(f"{LINE} --prevalence 50%", "--force 'flag if points in (0, 9998, 9999)'")


def test_a_knock_out_on_a_code_is_not_set_against_ranking_the_code(shell):
    shell.write("c.csv", POINTS + "-1,1,10\n-1,0,90\n")
    line = f"{LINE} --force 'pass if points == -1' --force 'flag if points == 800'"
    found = shell.json(line)
    assert [(x["condition"], x["saving"]) for x in found["knock_outs"]] == [("points == 800", 5 * 5 - 395)]
    assert "knock-out-unscored" in [caveat["code"] for caveat in found["caveats"]]
    assert shell.json(f"{line} --trust points")["knock_outs"][0]["saving"] == 90 - 5 * 10


@pytest.mark.parametrize("code", ["9999,1,50\n9999,0,50\n", "9999,1,1\n9999,0,99\n"], ids=["risky", "safe"])
def test_a_later_cutoff_does_not_stand_in_for_the_knock_out_of_a_code(shell, code):
    shell.write("c.csv", POINTS + "720,0,100\n" + code)
    found = shell.json(f"{LINE} --force 'flag if points == 9999' --force 'pass if points > 710'")
    assert [each["condition"] for each in found["knock_outs"]] == ["points > 710"]
    assert any("decides 100 judged cases without a score" in caveat["message"] for caveat in found["caveats"])


def test_a_cutoff_that_also_catches_a_code_gives_both_counts(shell):
    shell.write("c.csv", POINTS + "590,1,20\n-1,1,30\n-1,0,70\n")
    found = shell.json(f"{LINE} --force 'flag if points < 595'")
    assert any("220 judged cases, 100 of them without a score" in caveat["message"] for caveat in found["caveats"])
    # Of its 120 real scores, 60 + 20 are positive.
    words = shell.run(f"{LINE} --force 'flag if points < 595'").words
    assert "gives 'flag' to 100 judged cases coded -1, whose score seems to be missing." in words
    assert "Of those, 30.0% have the outcome '1', against 66.7% of its other cases." in words
    assert "coded" not in shell.run(f"{LINE} --force 'flag if points < 0'").words


def test_unscored_cases_are_counted_even_if_a_later_knock_out_would_take_some(shell):
    shell.write("c.csv", POINTS + "-1,1,30\n-1,0,70\n")
    found = shell.json(f"{LINE} --force 'flag if points == -1' --force 'flag if n == 30'")
    assert any("decides 100 judged cases without a score" in caveat["message"] for caveat in found["caveats"])


@pytest.mark.parametrize(
    "rows",
    ["9999,1,1\n9999,0,99\n", "0,1,90\n0,0,10\n", "9999,1,2\n9999,0,1\n", "900,1,50\n900,0,50\n"],
    ids=["as safe as it ranks", "as risky as it ranks", "few share it", "the next step"],
)
def test_a_value_that_lacks_one_mark_of_a_code(shell, rows):
    shell.write("c.csv", POINTS + rows)
    assert shell.json(LINE)["points tuned"]["threshold"] is not None


@pytest.mark.parametrize("top", [1, 100])
def test_piles_at_the_ends_are_no_code_but_minus_one_is(top):
    random = np.random.default_rng(0)
    chance, pile = random.uniform(0.05, 0.6, 2000), random.random(2000)
    y = random.random(2000) < chance
    if top == 1:  # Even piles that lie apart, and say nothing of the outcome.
        piled = np.where(pile < 0.1, 0, np.where(pile > 0.9, 1, chance))
    else:
        piled = top * np.clip(4 * chance - 0.8, 0, 1).round(2)
    assert evaluate({"y": y, "s": piled}, COSTS, actual="y", score="s", in_sample=True)["s tuned"].cases == 2000
    with pytest.raises(StakesError, match="'s' is -1 for"):
        evaluate({"y": y, "s": np.where(pile < 0.1, -1, top * chance)}, COSTS, actual="y", score="s")


CLAIMS = claims().gather_every(15).with_row_index("id").with_columns(thin=(pl.col("id") % 9 == 0).cast(int))
BY_AMOUNT = Costs.binary(fp=85, fn="0.6 * amount")
ASKED = {"actual": "outcome", "positive": "fraud", "score": "new_model", "split": "split", "force": "flag if thin == 1"}


def unscored(code):
    return CLAIMS.with_columns(new_model=pl.when(pl.col("thin") == 1).then(code).otherwise("new_model"))


def figures(result):
    return [(x.name, x.threshold, round(float(x.total_cost), 6), x.metrics.auc) for x in result.policies]


OPTIONS = [{}, {"capacity": 4, "per": "day"}, {"min_sensitivity": 0.8}, {"tune_by": "region", "by": "region"}]


@pytest.mark.parametrize("options", slow_except(OPTIONS, [{}]), ids=str)
def test_a_knocked_out_case_needs_no_score(options):
    scored = evaluate(CLAIMS, BY_AMOUNT, **ASKED, **options)
    for code in (None, -1):
        result = evaluate(unscored(code), BY_AMOUNT, **ASKED, **options)
        assert figures(result) == figures(scored)
        # What the knock-out saves would take the scores of its cases.
        assert (len(scored.knock_outs), len(result.knock_outs)) == (1, 0)
        assert "knock-out-unscored" in [caveat.code for caveat in result.caveats]


def test_nor_does_it_when_the_saved_rule_is_checked():
    saved = evaluate(unscored(-9), COSTS, **ASKED).policy_named("new_model expected-cost")
    assert saved.probabilities
    costs = [evaluate(cases, policy=saved).drift[0].cost_per_case for cases in (CLAIMS, unscored(None), unscored(-9))]
    assert costs == [costs[0]] * 3


def test_a_gap_can_be_its_own_knock_out(shell):
    shell.write("c.csv", POINTS + ",1,50\nNA,0,50\n")
    found = shell.json(f"""{LINE} --force "flag if points in ('', 'NA')" """)
    assert found["points tuned"]["total_cost"] == 235 + 50


def test_any_other_case_still_needs_one():
    with LoadedCases(unscored(None)) as loaded:
        loaded.evaluation(COSTS, EvaluateOptions.from_keywords(ASKED))
        with pytest.raises(StakesError, match="missing values"):
            loaded.evaluation(COSTS, EvaluateOptions.from_keywords({**ASKED, "force": "flag if thin == 0"}))
    with pytest.raises(StakesError, match="missing values"):
        evaluate(unscored(None), Costs.binary(fp=1, fn="new_model"), **ASKED)
