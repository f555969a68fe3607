"""A pinned answer keeps all that it said of the rule, and a later one is sure to differ only where that is sound."""

import re

import numpy as np
import pytest

import stakes
from stakes.app.inputs.cases import score_box
from stakes.app.inputs.grid import cell_box
from stakes.app.outputs.answer import Answered
from stakes.app.outputs.pinning import Scenario


def test_a_rule_by_segment_and_amount_keeps_every_row():
    random = np.random.default_rng(0)
    shop, score = random.choice(["a", "b"], 4000), random.random(4000)
    bad = random.random(4000) < score * np.where(shop == "a", 0.15, 0.9)
    cases = {"y": bad * 1, "s": score, "shop": shop, "amount": random.choice([100, 400], 4000)}
    costs = stakes.Costs.table({"pay": {1: "amount", 0: 0}, "check": {1: 25, 0: 10}, "refuse": {1: 0, 0: 60}})
    result = stakes.evaluate(cases, costs, actual="y", score="s", tune_by="shop", choose="s segmented")
    answered = Answered(None, result)
    rows, said = answered.opening.cuts.rows, Scenario.of(answered, {}).said
    assert len({row[0] for row in rows}) < len(rows)
    assert [said[f"{shop}, {amount}"] for shop, amount, *_ in rows] == [" | ".join(row[2:]) for row in rows]


def cases_with(bad, good):
    """Between the cutoffs 0.3 and 0.6 lie these cases. Both cutoffs make 10 misses and 20 false alarms of the rest."""
    groups = [("bad", 0.8, 80), ("good", 0.8, 20), ("bad", 0.45, bad), ("good", 0.45, good)]
    groups += [("bad", 0.1, 10), ("good", 0.1, 890 - bad - good)]
    return "y,s,t\n" + "".join(f"{y},{score},{score}\n" * times for y, score, times in groups)


def pin_the_high_cutoff(desk, bad=50, good=50):
    desk.bring("cases", "c.csv", cases_with(bad, good))
    desk.edit({"actual": "y", "positive": "bad", "threshold.0": "0.3", "threshold.1": "0.6", "unit": "EUR"})
    desk.edit({score_box(desk.session.form, "s"): "score", "choose": "s stated @ 0.6"})
    desk.state("bad", "good", 0, 10, 50, 0)
    desk.answer()
    desk.press("pin")
    return desk


def verdict(desk, values):
    desk.edit(values)
    desk.answer()
    return desk.session.comparison.blocks[0]


def test_two_cutoffs_on_the_same_cases_are_paired(empty):
    # 60 x 50 + 20 x 10 = 3,200 falls to 10 x 50 + 70 x 10 = 1,200.
    said = verdict(pin_the_high_cutoff(empty), {"choose": "s stated @ 0.3"})
    assert said.startswith(
        "The rule now costs 2,000 EUR less on 1,000 cases than the pinned one: 1,200 EUR against 3,200 EUR. "
        "That is sure, with 95% confidence."
    )
    # The cases' differences have a standard error of the root of 50 x 2,500 + 50 x 100 - 4,000, which is 355.
    low, high = (int(x.replace(",", "")) for x in said.partition("likely ")[2].split()[:3:2])
    assert 2000 - 3 * 355 < low < 2000 - 1.5 * 355 and 2000 + 1.5 * 355 < high < 2000 + 3 * 355
    empty.press("pin")
    said = verdict(empty, {"choose": "s stated @ 0.6"})
    assert "2,000 EUR more on 1,000 cases" in said and "That is sure" in said


def test_a_small_paired_difference_could_be_luck(empty):
    # 11 x 50 against 50 x 10.
    said = verdict(pin_the_high_cutoff(empty, 11, 50), {"choose": "s stated @ 0.3"})
    assert "50 EUR less on 1,000 cases" in said and "could be luck" in said and "sure" not in said


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({cell_box(1, "bad"): "60"}, "600 EUR more on 1,000 cases .* cannot be said: the stakes differ"),
        ({"unit": "USD"}, "^No difference can be given, since the two are in different units"),
        ({"where": "s > 0.2"}, "EUR more a case .* cannot be said: the two did not read the same cases"),
        ({"choose": "s stated @ 0.3", "min_sensitivity": "50%"}, "cannot be said: the limits or the way of judging"),
        ({"choose": "s stated @ 0.4", "by_eye": "0.4"}, "cannot be said: a cutoff was set on the very cases"),
        ({cell_box(1, "bad"): "", "vary.0": "fn", "choose": ""}, "^No difference can be given, .* lacks a cost"),
    ],
)
def test_sureness_is_not_claimed_without_a_pairing(empty, change, words):
    said = verdict(pin_the_high_cutoff(empty), change)
    assert re.search(words, said) and "confidence" not in said


def test_a_rule_of_the_same_name_on_a_turned_score_is_not_paired(empty):
    desk = pin_the_high_cutoff(empty)
    said = verdict(desk, {score_box(desk.session.form, "s"): "lower_is_positive", "choose": "s stated @ 0.3"})
    assert "no run compared the two rules" in said


def test_the_comparison_goes_into_the_memo_on_request(empty):
    said = verdict(pin_the_high_cutoff(empty), {"choose": "s stated @ 0.3"})
    assert said in empty.page and said not in empty.save("memo.html").decode()
    empty.edit({"pin-in-memo": "yes"})
    assert said in empty.save("memo.html").decode()
    said = verdict(empty, {cell_box(1, "bad"): "", "vary.0": "fn", "choose": "", "unit": "<i>"})
    memo = empty.save("memo.html").decode()
    assert said in memo and "<i>" not in memo


def test_a_long_line_of_the_comparison_is_not_cut_short(empty):
    verdict(pin_the_high_cutoff(empty), {cell_box(1, "bad"): "1 + " * 80 + "987"})
    comparison = empty.page.partition('id="pinned"')[2].partition("</table>")[0]
    assert "987" in comparison and "…" not in comparison


def test_a_pin_does_not_outlive_the_demo(empty):
    desk = pin_the_high_cutoff(empty)
    desk.bring("cases", "d.csv", cases_with(1, 1))
    assert desk.session.pinned
    desk.session.form.source = "demo"
    desk.bring("cases", "e.csv", cases_with(1, 1))
    assert desk.session.pinned is None
