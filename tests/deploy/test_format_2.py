"""A stored file of each kind of rule that format 1 cannot hold. Never edit the files: users hold others like them."""

import json
from pathlib import Path

import pytest

import stakes

PRICED = Path(__file__).with_name("format-2") / "priced.json"


def test_a_price_decides_but_is_not_costed(tmp_path):
    # Flagging costs 25 (1 - s) + 30 and passing s x amount: 52.5 against 50, 47.5 against 6, and 42.5 against 50.
    policy, cases = stakes.load_policy(PRICED), {"s": [0.1, 0.3, 0.5], "amount": [500, 20, 100]}
    decided = policy.decide(cases)
    assert list(decided["decision"]) == ["pass", "pass", "flag"]
    assert list(decided["expected_cost"]) == pytest.approx([50, 6, 12.5])
    policy.save(tmp_path / "again.json")
    again = json.loads((tmp_path / "again.json").read_text())
    assert again["expected_cost"]["surcharges"] == [{"action": "flag", "price": 30}]
    assert stakes.load_policy(tmp_path / "again.json") == policy


@pytest.mark.parametrize(
    ("name", "cases", "expected"),
    [
        # Flag the young, then pass shop b, then cut at 0.2.
        (
            "knock-outs",
            {"s": [0.1, 0.9, 0.2, 0.1], "age": [17, 30, 30, 30], "shop": list("bbaa")},
            "flag pass flag pass",
        ),
        # From 0.2 in shop a, 0.7 in b, and 0.3 in any other.
        ("thresholds-by-segment", {"s": [0.2, 0.6, 0.3, 0.2], "shop": list("abcc")}, "flag pass flag pass"),
        # A score of 0.3 has odds of 0.212, times 1.95 in a and 0.257 in b. Flagging pays from odds of fee / 5.
        ("segment-odds", {"s": [0.3] * 4, "shop": list("abcc"), "fee": [2, 1, 1, 2]}, "flag pass flag pass"),
        # The gains are 6 s - 1, and for each unit of fee 1.1, 1, 0.8 and 0.4. The budget is 5.
        ("budget", {"s": [0.9, 0.5, 0.3, 0.3], "fee": [4, 2, 1, 2]}, "flag pass pass pass"),
        # A gain of 0.8 or 2, against 0.5 for each unit of fee.
        ("priced-by-spend", {"s": [0.3, 0.3, 0.5], "fee": [1, 2, 3]}, "flag pass flag"),
        ("unobserved", {"s": [0.1, 0.1, 0.2], "today": ["flag", "pass", "pass"]}, "flag pass flag"),
    ],
)
def test_each_stored_kind_decides_as_it_did(name, cases, expected, tmp_path):
    stored = PRICED.with_name(f"{name}.json")
    policy = stakes.load_policy(stored)
    assert list(policy.decide(cases)["decision"]) == expected.split()
    policy.save(tmp_path / "again.json")
    assert stakes.load_policy(tmp_path / "again.json") == policy
    again, first = (json.loads(path.read_text()) for path in (tmp_path / "again.json", stored))
    # Format 3 has prices and a budget's spending in other places. Everything else is written as it was.
    moved = {"budget": {"capacity"}, "priced-by-spend": {"rule", "expected_cost"}}.get(name, set())
    assert {key for key in {*again, *first} if again.get(key) != first.get(key)} == {"format", "written_by", *moved}


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("knock-outs", '"format": 2', '"format": 1', "format 1 has no knock_outs"),
        ("knock-outs", "age < 18", "age <", "Cannot read"),
        ("knock-outs", "age < 18", "height < 18", "reads lists"),
        ("budget", '"budget": 5', '"budget": -5', "cannot be negative"),
        ("budget", '"budget": 5', '"cases": 5', "needs budget and spend"),
        ("thresholds-by-segment", '"b": [', '"A": [', "names a segment twice"),
        ("thresholds-by-segment", '"otherwise": [', '"otherwise": [0.1, ', "a threshold for each action"),
    ],
)
def test_a_damaged_file_of_a_new_kind_is_refused(tmp_path, name, old, new, message):
    (tmp_path / "p.json").write_text(PRICED.with_name(f"{name}.json").read_text().replace(old, new))
    with pytest.raises(stakes.StakesError, match=message):
        stakes.load_policy(tmp_path / "p.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 1}, "format 1 has no priced rule"),
        ({"rule": {"type": "priced", "prices": {"hold": 1}}}, "rule.prices names 'hold'"),
        ({"capacity": {"limits": [{"action": "flag", "cases": 3}]}}, "cannot have a capacity"),
        ({"expected_cost": None}, "needs expected_cost"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, message):
    (tmp_path / "p.json").write_text(json.dumps(json.loads(PRICED.read_text()) | change))
    with pytest.raises(stakes.StakesError, match=message):
        stakes.load_policy(tmp_path / "p.json")
