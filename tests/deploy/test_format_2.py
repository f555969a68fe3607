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
    assert json.loads((tmp_path / "again.json").read_text())["rule"] == json.loads(PRICED.read_text())["rule"]


def test_a_rule_that_format_1_can_hold_is_written_in_it(make_policy, tmp_path):
    make_policy("s constrained", min_share="pass=60%").save(tmp_path / "p.json")
    assert json.loads((tmp_path / "p.json").read_text())["format"] == 1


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
