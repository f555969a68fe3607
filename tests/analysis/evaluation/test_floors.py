"""What is claimed of floors, and of thresholds under cross-validation."""

import re

import numpy as np
import openpyxl
import pytest

import stakes
from stakes import Costs

COSTS = Costs.binary(fp=10, fn=1)


def split(caught, missed, costs=COSTS):
    """The tuning rows reach a sensitivity of 90% at 0.5. Of the judged positives, `caught` score that much."""
    rows = [("train", 1, 0.5, 90), ("train", 1, 0.1, 10), ("train", 0, 0.5, 20), ("train", 0, 0.1, 80)]
    rows += [("test", 1, 0.5, caught), ("test", 1, 0.1, missed), ("test", 0, 0.5, 20), ("test", 0, 0.1, 80)]
    cases = dict(zip(("part", "y", "s", "n"), zip(*rows, strict=True), strict=True))
    cases = {**cases, "s": [score * 10 for score in cases["s"]]}
    return stakes.evaluate(cases, costs, actual="y", score="s", frequency="n", split="part", min_sensitivity="90%")


def words(result):
    return " ".join(str(result).split())


def test_a_floor_that_is_kept_is_said_to_be():
    assert "positive cases caught, against the 90% required, with none to spare (sensitivity)" in words(split(90, 10))


def test_a_miss_within_chance_is_stated_and_the_rule_stays(tmp_path):
    # Wilson's upper limit for 85 of 100 is 90.7%.
    result = split(85, 15)
    assert (result.recommended, result["s constrained"].meets_floors) == ("s constrained", False)
    assert "85.0% of the positive cases caught, below the 90% required" in words(result)
    assert "The gap is too small to rule this choice out, but the chance" in words(result)
    result.report(tmp_path / "m.html")
    for text in (words(result), (tmp_path / "m.html").read_text()):
        assert "keeps the floors" not in text and "keep the floors" not in text


def test_the_workbook_marks_a_miss_within_chance(tmp_path):
    split(85, 15).report(tmp_path / "m.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "m.xlsx", data_only=True)["Answer"]
    # "Pass every case" is cheaper, at 100 against 215, so the winner is not called the cheapest.
    assert sheet["A1"].value == "Best choice: s (misses the minimum, perhaps by chance)"
    assert sheet["A5"].value == "s (misses the minimum, perhaps by chance)"


def test_a_miss_beyond_chance_is_not_excused_and_no_dearer_lottery_takes_its_place(tmp_path):
    # With the luck of both samples, 100 positives count as 50. Wilson's upper limit for 81% of those is 89.5%.
    result = split(81, 19)
    assert (result.recommended, result.floors.enforced) == ("s constrained", False)
    assert "met the minimum on the cases that set it, but not on those that judged it." in words(result)
    # It costs 10 x 20 + 19. To flag a random 90% costs 900 + 10, and to pass all, which misses too, costs 100.
    assert [result[name].total_cost for name in ("s constrained", "no score")] == pytest.approx([219, 910])
    assert result.reference == "always pass"
    assert 'the minimum, "pass a random 10%, flag the rest", costs as much as 4.55 cost units a case' in words(result)
    result.report(tmp_path / "m.md")
    assert (tmp_path / "m.md").read_text().startswith("# The rule misses the minimum on the judged cases")


def test_what_a_floor_costs_is_said_to_be_for_the_same_model_where_no_model_saves_more(tmp_path):
    """The rule costs 219 and passing all 100. Only by giving up the model is its fixed cost of 50 saved too."""
    (tmp_path / "c.toml").write_text("cost.pass = {1=1, 0=0}\ncost.flag = {1=0, 0=10}\nfixed_cost.s = 50\n")
    text = words(split(81, 19, Costs.load(tmp_path / "c.toml")))
    assert "it costs 169 cost units more" in text
    assert "With the same model, dropping the minimum would save a further 119 cost units" in text
    assert "Dropping the minimum would save a further 119 cost units" in words(split(81, 19))


def by_amount(**options):
    """Amounts of 10 and 40, in the same cases. The floor is met at a score of 5 in tuning, and later only 70% is."""
    rows = [("train", 1, 5, 90), ("train", 1, 1, 10), ("test", 1, 5, 70), ("test", 1, 1.1, 30)]
    rows += [(part, 0, score, n) for part in ("train", "test") for score, n in ((5, 20), (1, 980))]
    cases = [(*row, amount) for row in rows for amount in (10, 40)]
    cases = dict(zip(("part", "y", "s", "n", "amount"), zip(*cases, strict=True), strict=True))
    asked = {"actual": "y", "score": "s", "frequency": "n", "split": "part", "min_sensitivity": "90%"}
    return stakes.evaluate(cases, Costs.binary(fp="amount", fn=30), **asked, **options)


def test_nor_does_a_dearer_rule_on_the_amount_alone():
    result = by_amount()
    # Of each amount, 20 false alarms and 30 misses.
    assert result[result.recommended].total_cost == pytest.approx(20 * (10 + 40) + 2 * 30 * 30)
    assert (result[result.recommended].model, result.reference) == ("s", "always pass")


def test_the_rivals_of_a_rule_that_misses_are_set_for_the_floor_too():
    """To drop the floor would save 119 of 219, and no other cut keeps it for less."""
    assert "afresh" not in words(split(81, 19))
    cases = {"y": [1, 1, 0, 0], "s": [5, 1, 5, 1], "n": [60, 40, 20, 80]}
    later = stakes.evaluate(cases, policy=split(90, 10).policy, frequency="n")
    assert "misses the minimum" in words(later) and "afresh" not in words(later)


def test_a_baseline_that_a_floor_makes_dearer_is_said_to_meet_it():
    assert re.search(r'against "[^"]+", which meets the minimum', words(by_amount(threshold=1.1)))


def test_a_models_name_is_enough_to_choose_it_although_it_misses_the_floor():
    """Flagging from a score of 1.1 meets the floor, and so is recommended."""
    result = by_amount(threshold=1.1, choose="s")
    assert result.recommended == "s stated @ 1.1"
    assert result[result.chosen].total_cost == pytest.approx(20 * (10 + 40) + 2 * 30 * 30)


def test_no_fold_is_judged_by_a_rule_that_saw_it(tally_mode):
    # Only the top case gives a precision of 100%. Without it, the nearest is 50% from 0.6 up, which flags it and, in
    # its fold, whatever else scores 0.6 or more. The final rule would flag it alone.
    cases = {"y": [1] + [1, 0] * 10 + [0] * 29, "s": [0.9] + [0.6] * 20 + [0.1] * 29}
    kept = stakes.evaluate(cases, Costs.binary(fp=1, fn=10), actual="y", score="s", min_precision=1)["s constrained"]
    assert (kept.threshold, sorted(kept.fold_thresholds)) == (0.9, [0.6, 0.9, 0.9, 0.9, 0.9])
    assert kept.metrics.tp + kept.metrics.fp > 1


def test_each_sensitivity_stands_beside_its_own_threshold():
    random = np.random.default_rng(3)
    score = random.beta(2, 5, 400).round(3)
    y = random.random(400) < score
    result = stakes.evaluate({"y": y, "s": score * 100}, Costs.binary(fp=1, fn=3), actual="y", score="s")
    tuned = result["s tuned"]
    own = (score[y] * 100 >= tuned.threshold).mean()
    assert float(tuned.tuning_metrics.sensitivity) == pytest.approx(own) != float(tuned.metrics.sensitivity)
    row = re.search(
        r"s, best cut on past cases at \S+% \S+% (\S+%) \S+% \S+% - (\S+)", words(result.showing("measures"))
    )
    assert row.groups() == (f"{own:.1%}", f"{tuned.threshold:.6g}")
    assert "The figures beside it come from the 5 thresholds of cross-validation" in words(result.showing("all"))


@pytest.mark.parametrize("places", [0, 40, 3000])
def test_floors_hold_with_three_actions_and_a_capacity(tally_mode, places):
    random = np.random.default_rng(0)
    score = random.beta(1, 8, 3000).round(3)
    y = random.random(3000) < score
    costs = Costs.table({"approve": {1: 100, 0: 0}, "review": {1: 5, 0: 5}, "decline": {1: 0, 0: 60}})
    options = {"capacity": {"review": places}, "min_sensitivity": 0.6, "in_sample": True}
    result = stakes.evaluate({"y": y, "s": score}, costs, actual="y", score="s", **options)
    kept = result["s constrained"]
    assert (kept.meets_floors, kept.workload["review"] <= places, result[result.recommended].model) == (True, True, "s")
    without_reviews = min(
        100 * (y & (score < cut)).sum() + 60 * (~y & (score >= cut)).sum()
        for cut in np.unique(score)
        if (score[y] >= cut).mean() >= 0.6
    )
    # A price stops at the first score that keeps the floor, and the luckiest cutoff may be a little cheaper.
    assert (
        without_reviews <= kept.total_cost <= 1.01 * without_reviews
        if places == 0
        else kept.total_cost < without_reviews
    )


def held_out(caught_by_s, caught_by_t):
    """Each model catches 90 of the 100 positives that tune, s with 60 false alarms and t with 20."""
    rows = []
    for part, by_s, by_t in [("train", 90, 90), ("test", caught_by_s, caught_by_t)]:
        rows += [(part, 1, i < by_s, i < by_t) for i in range(100)]
        rows += [(part, 0, i < 60, i < 20) for i in range(900)]
    part, y, s, t = zip(*rows, strict=True)
    cases = {"part": part, "y": y, "s": np.array(s) + 2, "t": np.array(t) + 2}
    costs = Costs.binary(fp=1, fn=3)
    return stakes.evaluate(cases, costs, actual="y", score=["s", "t"], split="part", min_sensitivity=0.9)


@pytest.mark.parametrize(
    ("by_s", "by_t", "model"),
    [
        # With the luck of both samples, 100 positives count as 50. Wilson's interval then ends at 0.909 for 83%.
        (90, 83, "t"),
        # For 81% it ends at 0.895, but that is within a standard error, 0.04, of a miss that is excused.
        (90, 81, "s"),
        (83, 81, "t"),
        (83, 75, "s"),
    ],
)
def test_after_a_split_a_miss_is_excused_by_the_luck_of_both_samples(by_s, by_t, model):
    result = held_out(by_s, by_t)
    assert result[result.recommended].model == model
