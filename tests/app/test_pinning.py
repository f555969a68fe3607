"""A pinned answer keeps all that it said of the rule."""

import numpy as np

import stakes
from stakes.app.outputs.alternatives import Scenario
from stakes.app.outputs.answer import Answered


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
