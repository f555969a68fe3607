"""A score with a price, and the rule on two scores that buys the dearer only where it pays."""

from fractions import Fraction

import numpy as np
import openpyxl
import polars as pl
import pytest
from scipy.special import expit, logit
from second_score_cases import ASKED, COSTS, TABLE, evaluated, words
from strategy_cases import BUREAU, OFFERS, PER_LOAN, evaluate, loans

import stakes
from stakes import Costs, StakesError
from stakes.backends.numpy.evaluator import evaluate as values_of
from stakes.core import terms
from stakes.core.rules import Purchase


def test_each_policy_pays_for_the_scores_that_it_uses():
    result = evaluated()
    totals = {name: result[name].total_cost for name in ("s + t combined", "s tuned", "t tuned", "always pass")}
    # By t alone, 535 false alarms and 55 misses would be dearer than the 520 positives. So it flags nobody.
    assert totals == {"s + t combined": 2200, "s tuned": 5200, "t tuned": 5200, "always pass": 5200}
    [charge] = result["s + t combined"].charges
    assert (charge.kind, charge.score, charge.cases, charge.cost) == ("price", "t", 1000, 1000)
    assert result["t most-likely"].total_cost == 10 * (535 + 55) + 2000
    assert result.recommended == "s + t combined"


def test_the_answer_says_whom_to_buy_for_and_what_that_saves():
    result = evaluated()
    found = result.second_score
    # To buy for all costs 1,000 more. Each of the 1,000 purchases saves 4 in errors.
    assert (found.share_bought, found.against_never.total, found.against_always.total) == (0.5, 3000, 1000)
    assert found.break_even_price == 4 and found.cuts[0].actions[:2] == ("pass", "get t")
    assert "t for 50.0% of the cases, at 1 cost unit" in words(result) and "stops paying at a price of 4" in words(
        result
    )
    cells = {(x.first, x.second): (x.cases, x.positive_rate, x.bought, x.action_shares["flag"]) for x in found.grid}
    assert cells == {
        (0, 0): (500, 0.01, 0, 0),
        (0, 1): (500, 0.03, 0, 0),
        (1, 0): (500, 0.1, 1, 0),
        (1, 1): (500, 0.9, 1, 1),
    }
    assert "s against t" in words(result.showing("second-score"))


def test_the_cheaper_score_comes_first_whichever_is_named_first():
    assert evaluated(score=["t", "s"]).recommended == "s + t combined"
    both = evaluated(price={"s": 0.25, "t": 1})
    assert both["s + t combined"].total_cost == 2200 + 0.25 * 2000


def test_a_score_that_is_too_dear_is_never_bought():
    result = evaluated(price="t=9")
    assert result.second_score.share_bought == 0 and result.second_score.break_even_price is None
    assert result["s + t combined"].charges == () and "t is not worth buying for any" in words(result)


def test_a_knocked_out_case_pays_for_no_score():
    result = evaluated(combine=False, threshold=0.5, force="pass if s < 0.1")
    assert result["t stated @ 0.5"].total_cost == 200 + 1000 + 1000


def test_past_decisions_can_have_a_price():
    cases = TABLE.with_columns(today=pl.lit("pass"))
    assert evaluated(cases, decision="today", price=["t=1", "today=0.5"])["today given"].total_cost == 5200 + 1000


def test_a_price_may_be_a_parameter_with_a_range():
    table = {"flag": {"1": 0, "0": 10}, "pass": {"1": 10, "0": 0}}
    costs = Costs.table(table, parameters={"pull": {"value": 1, "low": 0.5, "high": 6}})
    result = evaluated(costs=costs, price="t=pull", positive=1, vary="pull")
    # With its decisions fixed, the rule costs 1,200 + 1,000 pull, against 5,200.
    assert result.break_even.ranges[0].high == 4
    assert evaluated(vary="price.t").break_even.ranges[0].high == 4


def test_a_price_is_in_the_ledger_and_can_be_edited(tmp_path):
    result = evaluated(report=tmp_path / "m.xlsx")
    assert "Spent on t: 1,000 x 1 = 1,000" in words(result.showing("costs"))
    book = openpyxl.load_workbook(tmp_path / "m.xlsx")
    [row] = (x for x in book["Ledger"].values if x[0] == "s + t" and x[3] == "spent on t")
    assert row[4] == 1000 and book["Costs"][row[5].removeprefix("=Costs!").replace("$", "")].value == 1


def test_segments_and_weights_carry_their_own_purchases():
    cases = TABLE.with_columns(band=pl.when(pl.col("s") > 0.1).then(pl.lit("high")).otherwise(pl.lit("low")), w=2)
    by_band = {x.segment: x for x in evaluated(cases, by="band", weight="w").segments}
    costs = {
        label: next(x.total_cost for x in own.policies if x.name == "s + t combined") for label, own in by_band.items()
    }
    assert costs == {"high": 2 * 2000, "low": 2 * 200}


@pytest.mark.parametrize(
    "cells",
    [[(0, 10), (4, 0)], [(0, 9), (1, 3), (5, 0)], [(0, 9), (4, 8), (5, 0)], [(0, 8), (2, 4), (4, 0)], [(0, 5), (1, 6)]],
)
def test_the_expected_saving_against_an_integral(cells):
    """The tables have two actions; a third that is used, is never used, or ties at one point; and nothing to choose."""
    costs = Costs.table({f"a{at}": {"no": low, "yes": high} for at, (low, high) in enumerate(cells)})
    chances, z = np.array([0.01, 0.1, 0.3, 0.6, 0.95]), np.linspace(-9, 9, 4001)
    density, table = np.exp(-(z**2) / 2) / np.exp(-(z**2) / 2).sum(), np.array(cells)

    def least(p):
        return np.min([low * (1 - p) + high * p for low, high in table], axis=0)

    for d in (0.3, 1.0, 2.5):
        after = [least(expit(logit(chances)[:, None] + d * z + side * d * d / 2)) @ density for side in (-1, 1)]
        term = (
            Purchase(Fraction(1), costs).expected_saving(terms.column("p"), terms.number(d), 1)
            + terms.column("p") * 1e-30
        )
        expected = least(chances) - (1 - chances) * after[0] - chances * after[1]
        assert values_of(term, {"p": chances}) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    ("costs", "options", "holds"),
    [
        (PER_LOAN, {"min_share": "approve=85%"}, lambda x: (x["decision"] == "approve").mean() >= 0.85),
        (
            PER_LOAN,
            {"min_sensitivity": 0.9},
            lambda x: (x.filter(outcome="bad")["decision"] == "decline").mean() >= 0.9,
        ),
        (OFFERS, {"capacity": "review=5%", "realtime": True}, lambda x: (x["decision"] == "review").mean() <= 0.05),
    ],
)
def test_the_rule_keeps_a_constraint_on_the_rows_that_set_it(costs, options, holds, tally_mode):
    cases = loans(3000)
    result = evaluate(costs, cases, **BUREAU, **options, choose="score + bureau")
    assert holds(result.policy.decide(cases)) and result.constraints[0].binds
    assert result["score + bureau combined"].total_cost < result[result.second_score.against_never.against].total_cost


def test_a_large_table_gives_the_same_figures(tally_mode):
    assert evaluated()["s + t combined"].total_cost == 2200


def only_where(condition):
    return TABLE.with_columns(t=pl.when(condition).then("t"))


def test_a_rule_that_keeps_to_the_cases_that_have_the_score_is_judged():
    result = evaluated(only_where(pl.col("s") > 0.1))
    assert result["s + t combined"].total_cost == 2200 and result.second_score.against_always is None
    assert {x.model for x in result.policies} == {"s", "s + t", None} and "missing for 1,000 of 2,000" in words(result)


@pytest.mark.parametrize("drop_missing", [False, True])
def test_a_score_that_was_bought_only_for_some_is_refused(drop_missing):
    cases = loans(3000).with_columns(bureau=pl.when(pl.col("score") > 0.3).then("bureau"))
    with pytest.raises(StakesError, match=r"bought only for some.*would buy it for.*'approve if score < 0\.3"):
        evaluate(PER_LOAN, cases, **BUREAU, drop_missing=drop_missing)
    with pytest.raises(StakesError, match="no fair sample"):
        evaluate(PER_LOAN, cases, **BUREAU | {"combine": False}, drop_missing=drop_missing)
    assert evaluate(PER_LOAN, cases, **BUREAU, force="approve if score <= 0.3").second_score.share_bought > 0


def test_no_knock_out_is_advised_where_none_would_do():
    cases = loans(3000).with_columns(bureau=pl.when(pl.col("id") % 3 > 0).then("bureau"))
    with pytest.raises(StakesError, match="To make a new rule, buy it for a random sample") as error:
        evaluate(PER_LOAN, cases, **BUREAU)
    assert "knock-out" not in str(error.value)


def test_no_knock_out_is_advised_for_a_code_in_the_second_score():
    code = pl.when(pl.col("id") % 10 == 0).then(9999).otherwise("bureau")
    with pytest.raises(StakesError, match=r"code for no score.*where.*decided by hand") as error:
        evaluate(PER_LOAN, loans(6000).with_columns(bureau=code), **BUREAU)
    assert "force" not in str(error.value)
    in_band = loans(6000).with_columns(bureau=pl.when(pl.col("score") > 0.1).then(code))
    with pytest.raises(StakesError, match="bureau == '' or bureau != 9999"):
        evaluate(PER_LOAN, in_band, **BUREAU, force="approve if score <= 0.1")
    with pytest.raises(StakesError, match="decide them by hand"):
        evaluate(PER_LOAN, loans(3000), **BUREAU).policy.decide(loans(300).with_columns(bureau=9999))


def test_advice_on_a_code_can_be_followed_where_the_score_was_bought_only_for_some():
    code = pl.when(pl.col("id") % 10 == 0).then(9999).otherwise("bureau")
    cases = loans(6000).with_columns(bureau=pl.when(pl.col("score") > 0.1).then(code))
    with pytest.raises(StakesError, match=r"bureau == '' or bureau != 9999.*decided by hand"):
        evaluate(PER_LOAN, cases, **BUREAU)


def test_the_band_ends_where_a_knock_out_on_the_first_score_starts():
    [cuts] = evaluated(force="flag if s > 0.55").second_score.cuts
    assert cuts.actions == ("pass", "get t", "flag") and cuts.starts[1] == 0.551


def test_the_step_after_a_purchase_names_what_a_constraint_adds():
    assert "by both scores. stakes apply" in words(evaluated())
    result = evaluate(PER_LOAN, loans(3000), **BUREAU, min_share="approve=92%")
    assert "by both scores, after an adjustment for the least share" in words(result)


def test_a_few_gaps_may_be_dropped():
    cases = loans(3000).with_columns(bureau=pl.when(pl.col("id") >= 30).then("bureau"))
    with pytest.raises(StakesError, match=r"missing for 30 of 3,000 cases.*drop_missing"):
        evaluate(PER_LOAN, cases, **BUREAU)
    assert evaluate(PER_LOAN, cases, **BUREAU, drop_missing=True).policies[0].cases == 2970


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"price": "u=1"}, "'u', which is no score"),
        ({"price": 1}, "must name its score"),
        ({"price": ["t=1", "T=2"]}, "twice"),
        ({"price": "t=-1"}, "below zero"),
        ({"price": "t=n"}, "no parameter"),
        ({"score": "t"}, "just two scores"),
        ({"capacity": "10%"}, "realtime"),
        ({"capacity": "10%", "combine": False}, "realtime"),
        ({"force": "flag if t > 0.5"}, "would have to be bought"),
        ({"costs": None}, "need costs"),
    ],
)
def test_what_cannot_be_meant_is_refused(options, message):
    with pytest.raises(StakesError, match=message):
        evaluated(**options)


def test_a_study_holds_the_price(shell):
    TABLE.write_csv("c.csv")
    line = (
        "evaluate c.csv --actual y --score s --score t --price t=1 --combine --frequency n --fp 10 --fn 10 --in-sample"
    )
    assert shell.json(f"{line} --save-study s.toml")["policies"] == shell.json("run s.toml")["policies"]
    assert stakes.run("s.toml", price={"t": 2}).second_score.against_never.total == 2000
    assert "t=1" in stakes.evaluate("c.csv", COSTS, **ASKED).study
