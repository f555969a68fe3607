"""The cuts in the answer are those that decide the cases, also where a limit turns some away."""

import re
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
    """Evaluate the loans under the costs file `text`. Return the result, and its printed answer on one line."""
    Path("costs.toml").write_text(text)
    result = stakes.evaluate(loans, stakes.Costs.load("costs.toml"), actual="bad", score="pd", **options)
    return result, " ".join(str(result).split())


def first_declined(result, amount):
    """The least score of three digits that is declined when no case gets a place."""
    scores = np.arange(1000) / 1000
    batch = pl.DataFrame({"pd": [*scores, *[0.15] * 100], "amount": [*[amount] * 1000, *[1e7] * 100]})
    return scores[(result.policy.decide(batch)["decision"][:1000] == "decline").arg_max()]


def bands_by_amount(words, after=""):
    """Return, by amount, where "refer" starts, if ever, and "decline" does, in the first table past `after`."""
    table = words[words.index(after) :].partition("amount Approve Refer Decline ")[2]
    rows = re.match(r"(?:[\d,]+ under [\d.]+ (?:never|[\d.]+ to under [\d.]+) [\d.]+ or more ?)+", table)[0]
    found = re.findall(r"([\d,]+) under [\d.]+ (?:never|([\d.]+) to under [\d.]+) ([\d.]+) or more", rows)
    return {float(amount.replace(",", "")): (float(low) if low else None, float(high)) for amount, low, high in found}


def decided_among(result, loans, score, amount):
    """Return the decision for one more case among the 6,000 loans, which hardly moves the last place."""
    batch = pl.concat([pl.DataFrame({"pd": [score], "amount": [amount]}), loans.drop("bad")])
    return result.policy.decide(batch)["decision"][0]


def test_it_gives_the_cut_for_those_that_get_no_place(loans):
    result, words = answer(loans, THREE % 0, capacity={"refer": 100}, show="rule")
    cut = first_declined(result, 5000.0)
    assert abs(cut - 0.08 / 0.68) < 0.01
    assert f"For a case that gets no place, decline when pd is {cut:g} or more; otherwise approve." in words


def test_that_cut_has_a_column_where_it_differs_by_amount(loans):
    result, words = answer(loans, THREE % 2000, capacity={"refer": 100}, show="rule")
    table = words.partition("For a case that gets no place")[2].partition("If amount is ")[2]
    amounts = table.partition(" Decline")[0].replace(",", "").split()
    cuts = table.partition("Decline from a score of ")[2].split()[: len(amounts)]
    wanted = [first_declined(result, float(amount)) for amount in amounts]
    assert list(map(float, cuts)) == pytest.approx(wanted, abs=0.001) and len(set(cuts)) > 1


def test_a_cut_that_no_amount_moves_needs_no_table(loans):
    result, words = answer(
        loans, 'cost.flag = { 1 = 0, 0 = "0.08 * amount" }\ncost.pass = { 1 = "0.6 * amount", 0 = 0 }'
    )
    scores = np.arange(1000) / 1000
    flagged = result.policy.decide(pl.DataFrame({"pd": scores, "amount": np.full(1000, 77.0)}))["decision"] == "flag"
    assert words.startswith(
        f"Flag when pd is {scores[flagged.arg_max()]:g} or more; otherwise pass. The amount makes no"
    )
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


def test_the_table_has_the_bands_as_they_work_out_under_the_capacity(loans):
    result, words = answer(loans, THREE % 0, capacity={"refer": 600}, show="rule")
    usual, with_room = bands_by_amount(words), bands_by_amount(words, "If there is room")
    # Small loans would be referred if there were room, but none of them gets a place.
    assert usual[min(usual)][0] is None and with_room[min(usual)][0] is not None
    low, high = usual[max(usual)]
    decided = [decided_among(result, loans, x, max(usual)) for x in (0.9 * low, 1.1 * low, 0.97 * high, 1.03 * high)]
    assert decided == ["approve", "refer", "refer", "decline"]


def test_overtime_widens_the_band_to_what_is_worth_its_price(loans):
    # Referring 20,000 at a chance p earns 1,360 - 5,400 p, less 100 in overtime. Approving earns 1,600 - 13,600 p.
    _, words = answer(loans, THREE % 0, capacity={"refer": 10}, overtime=100, choose="pd expected-cost")
    assert bands_by_amount(words)[20_000] == pytest.approx((340 / 8200, 1260 / 5400), abs=0.001)


def test_where_the_search_stopped_is_not_given_as_a_limit(shell):
    random = np.random.default_rng(0)
    s, amount = random.beta(1, 6, 200_000), random.lognormal(4, 0.6, 200_000)
    Path("costs.toml").write_text(
        "parameters.loss = { value = 0.9, low = 0.85, high = 1 }\ncost.pass = { 1 = 'loss * amount', 0 = 0.01 }\n"
        "cost.flag = { 1 = 0.02, 0 = '5 + 0.1 * amount' }"
    )
    cases = {"y": (random.random(len(s)) < s).astype(int), "s": s, "amount": amount}
    result = stakes.evaluate(cases, stakes.Costs.load("costs.toml"), actual="y", score="s", capacity="5%")
    holds = " ".join(str(result).split()).partition("Holds")[2]
    assert holds.startswith(' while the estimate "loss", now 0.9, stays between 0.85 and 1')
    assert "as far as was tried" not in holds


def test_under_two_limits_the_table_has_the_cuts_that_then_decide(loans):
    result, words = answer(loans, THREE % 0, capacity={"refer": 300, "decline": 300}, in_sample=True, show="rule")
    amount = sorted(bands_by_amount(words, "If there is room"))[-2]
    free = bands_by_amount(words, "If there is room")[amount][1]
    usual = float(re.search(rf" {amount:,.0f} under .*? ([\d.]+) or more", words)[1])
    assert usual > 1.2 * free
    assert [decided_among(result, loans, x * usual, amount) == "decline" for x in (0.97, 1.03)] == [False, True]
    assert "room to refer one more case" in " ".join(str(result.showing("workload")).split())


def test_the_answer_says_what_overtime_costs():
    cases = {"y": [1] * 5 + [0] * 15, "s": [0.9] * 5 + [0.1] * 15}
    costs = stakes.Costs.binary(fp=10, fn=50)
    result = stakes.evaluate(cases, costs, actual="y", score="s", capacity=2, overtime=4, in_sample=True)
    assert "The figures include 12 cost units on 20 cases for overtime" in " ".join(
        str(result).split()
    )  # 3 past the limit


def test_a_limit_that_only_the_overflow_of_another_fills_is_stated():
    # Referring beats declining at any chance, so only those that get no referral are declined.
    costs = {"approve": {1: 100, 0: 0}, "refer": {1: 5, 0: 5}, "decline": {1: 10, 0: 30}}
    cases = {"y": [1, 0, 1, 0], "s": [0.5, 0.5, 0.01, 0.01], "n": [50, 50, 1, 99]}
    options = {"frequency": "n", "capacity": {"refer": 20, "decline": 30}, "in_sample": True}
    result = stakes.evaluate(cases, stakes.Costs.table(costs), actual="y", score="s", **options)
    assert result[result.recommended].workload["decline"] == 30
    assert "Decline at most 30 cases" in " ".join(str(result).split())
    assert "decline at most 30 cases" in result.policy.description


@pytest.mark.filterwarnings("ignore:.*far outside the")  # The rule is asked about scores beyond those it was made on.
@pytest.mark.parametrize("options", [{"force": "flag if points == 9999"}, {"trust": "points"}], ids=str)
def test_a_far_score_does_not_coarsen_the_cut(options):
    random = np.random.default_rng(1)
    points = random.normal(650, 40, 3000).round()
    bad = random.random(3000) < 1 / (1 + np.exp((points - 573) / 25))
    points[:30] = 9999
    cases = {"bad": bad * 1, "points": points, "amount": random.integers(1000, 9000, 3000)}
    costs = stakes.Costs.binary(fp="0.08 * amount", fn="0.6 * amount")
    result = stakes.evaluate(cases, costs, actual="bad", lower_is_positive="points", in_sample=True, **options)
    every = pl.DataFrame({"points": range(400, 900), "amount": 5000})
    highest = result.policy.decide(every).filter(decision="flag")["points"].max()
    assert highest % 10 and f"when points is {highest} or less" in " ".join(str(result).split())


def test_the_table_says_that_full_days_differ_although_an_average_day_has_room(loans):
    """One day has 2,000 cases and eight have 500 each, so only the first needs more than 600 places."""
    loans = loans.with_columns(day=(pl.int_range(6000) // 500).clip(3))
    result, words = answer(loans, THREE % 0, capacity={"refer": 600}, per="day", in_sample=True)
    assert result[result.recommended].capacity[0].full_groups == 1
    assert "This is while there is room. In a full batch the cuts move" in words


@pytest.mark.parametrize("action", ["check", "random check"])
def test_a_baseline_is_not_taken_for_a_draw_because_of_its_actions_name(shell, action):
    """A check always pays, and there is room for all, so no lots are drawn."""
    cases = {"y": [0, 1] * 100, "s": [0.2, 0.2, 0.7, 0.7] * 50, "vip": [1] * 20 + [0] * 180}
    Path("costs.toml").write_text(f'cost.pass = {{ 1 = 100, 0 = 5 }}\ncost."{action}" = {{ 1 = 1, 0 = 1 }}\n')
    options = {"capacity": {action: 500}, "force": "pass if vip == 1", "in_sample": True}
    result = stakes.evaluate(cases, stakes.Costs.load("costs.toml"), actual="y", score="s", **options)
    assert f"First pass if vip == 1. {action.capitalize()} every other case." in " ".join(str(result).split())
