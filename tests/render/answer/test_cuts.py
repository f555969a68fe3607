"""The cuts in the answer are those that decide the cases, also where a limit turns some away."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import stakes
from stakes.core.errors import StakesError

THREE = """profit.decline = { 1 = 0, 0 = 0 }
profit.refer = { 1 = "-40 - 0.2 * amount", 0 = "0.07 * amount - 40" }
profit.approve = { 1 = "-%s - 0.6 * amount", 0 = "0.08 * amount" }
"""


@pytest.fixture
def loans(shell):
    random = np.random.default_rng(0)
    pd, amount = random.beta(1, 6, 6000).round(4), random.lognormal(9, 0.6, 6000).round()
    frame = pl.DataFrame({"bad": (random.random(6000) < pd).astype(int), "pd": pd, "amount": amount})
    return frame


def answer(loans, text, **options):
    Path("costs.toml").write_text(text)
    result = stakes.evaluate(loans, stakes.Costs.load("costs.toml"), actual="bad", score="pd", **options)
    return result, " ".join(str(result).split())


def first_declined(result, amount):
    """The least score of three digits that is declined when no case gets a place."""
    scores = np.arange(1000) / 1000
    batch = pl.DataFrame({"pd": [*scores, *[0.15] * 100], "amount": [*[amount] * 1000, *[1e7] * 100]})
    return scores[(result.policy.decide(batch)["decision"][:1000] == "decline").arg_max()]


def test_it_gives_the_cut_for_those_that_get_no_place(loans):
    result, words = answer(loans, THREE % 0, capacity={"refer": 100})
    cut = first_declined(result, 5000.0)
    assert abs(cut - 0.08 / 0.68) < 0.01
    assert f"Of those that get no place, decline from a score of about {cut:g}, and approve the rest." in words
    assert "Room to refer usually from" in words


def test_that_cut_has_a_row_where_it_differs_by_amount(loans):
    result, words = answer(loans, THREE % 2000, capacity={"refer": 100})
    amounts = words.partition("If amount is ")[2].partition(" Decline")[0].replace(",", "").split()
    cuts = words.partition("With no place, decline from ")[2].split()[: len(amounts)]
    wanted = [first_declined(result, float(amount)) for amount in amounts]
    assert list(map(float, cuts)) == pytest.approx(wanted, abs=0.001) and len(set(cuts)) > 1


def test_a_cut_that_no_amount_moves_needs_no_table(loans):
    result, words = answer(
        loans, 'cost.flag = { 1 = 0, 0 = "0.08 * amount" }\ncost.pass = { 1 = "0.6 * amount", 0 = 0 }'
    )
    scores = np.arange(1000) / 1000
    flagged = result.policy.decide(pl.DataFrame({"pd": scores, "amount": np.full(1000, 77.0)}))["decision"] == "flag"
    assert f"whatever the amount: flag from a score of about {scores[flagged.arg_max()]:g}, and pass" in words
    assert "If amount is" not in words


def test_a_random_draw_leaves_the_rest_to_what_suits_them_after_the_knock_outs(loans):
    def approving_earns(cases):
        return (cases["amount"] * (0.08 - 0.68 * cases["bad"])).sum()

    assert approving_earns(loans) < 0 < approving_earns(loans.filter(pl.col("pd") <= 0.2))
    plain, _ = answer(loans, THREE % 0, capacity={"refer": 100})
    knocked_out, _ = answer(loans, THREE % 0, capacity={"refer": 100}, force="decline if pd > 0.2")
    assert plain["always refer"].label == "refer a random 100 cases, decline the rest"
    assert knocked_out["always refer"].label == "refer a random 100 cases, approve the rest, knock-outs first"


@pytest.mark.parametrize(("text", "hint"), [("0.1 * Loan amount", "as in `Loan amount`"), ("8% * amount", "0.08")])
def test_a_formula_as_it_is_spoken_gets_a_hint(text, hint):
    with pytest.raises(StakesError, match=hint):
        stakes.Costs.binary(fp=text, fn=1)


def test_the_scores_that_get_a_place_have_an_upper_end(loans):
    result, words = answer(loans, THREE % 0, capacity={"refer": 600})
    amounts = words.partition("If amount is ")[2].partition(" Decline")[0].replace(",", "").split()
    lows, highs = (words.partition(row)[2].split()[: len(amounts)] for row in ("usually from ", "no higher than "))
    assert lows[0] == "rarely" and highs[0] == "-"
    # One more case among the 6,000 hardly moves the last place.
    low, high = float(lows[-1]), float(highs[-1])
    for score, wanted in [
        (0.9 * low, "approve"),
        (1.1 * low, "refer"),
        (0.97 * high, "refer"),
        (1.03 * high, "decline"),
    ]:
        batch = pl.concat([pl.DataFrame({"pd": [score], "amount": [float(amounts[-1])]}), loans.drop("bad")])
        assert result.policy.decide(batch)["decision"][0] == wanted


def test_a_stated_range_comes_before_limits_that_are_just_where_the_search_stopped(shell):
    random = np.random.default_rng(0)
    s, amount = random.beta(1, 6, 200_000), random.lognormal(4, 0.6, 200_000)
    Path("costs.toml").write_text(
        "parameters.loss = { value = 0.9, low = 0.85, high = 1 }\ncost.pass = { 1 = 'loss * amount', 0 = 0.01 }\n"
        "cost.flag = { 1 = 0.02, 0 = '5 + 0.1 * amount' }"
    )
    cases = {"y": (random.random(len(s)) < s).astype(int), "s": s, "amount": amount}
    result = stakes.evaluate(cases, stakes.Costs.load("costs.toml"), actual="y", score="s", capacity="5%")
    holds = " ".join(str(result).split()).partition("Holds")[2]
    assert 0 < holds.index("loss is 0.85 to 1 (now 0.9)") < holds.index(", as far as was tried")


def test_under_two_limits_the_table_has_the_cuts_that_then_decide(loans):
    result, words = answer(loans, THREE % 0, capacity={"refer": 300, "decline": 300}, in_sample=True)
    amounts = words.partition("If amount is ")[2].partition(" Decline")[0].replace(",", "").split()
    free, usual = (
        float(words.partition(row)[2].split()[len(amounts) - 2])
        for row in ("Decline from a score of ", "When full, decline usually from ")
    )
    assert usual > 1.2 * free
    for score, is_declined in [(0.97 * usual, False), (1.03 * usual, True)]:
        batch = pl.concat([pl.DataFrame({"pd": [score], "amount": [float(amounts[-2])]}), loans.drop("bad")])
        assert (result.policy.decide(batch)["decision"][0] == "decline") == is_declined
    assert "room to refer one more case" in " ".join(str(result.showing("workload")).split())


def test_the_answer_says_what_overtime_costs():
    cases = {"y": [1] * 5 + [0] * 15, "s": [0.9] * 5 + [0.1] * 15}
    costs = stakes.Costs.binary(fp=10, fn=50)
    result = stakes.evaluate(cases, costs, actual="y", score="s", capacity=2, overtime=4, in_sample=True)
    assert "The figures include 12 on 20 cases for overtime" in " ".join(str(result).split())  # 3 past the limit
