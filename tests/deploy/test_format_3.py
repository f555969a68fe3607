"""A stored file of each kind of policy that format 2 cannot hold."""

import json
from pathlib import Path

import pytest

import stakes

STORED = Path(__file__).with_name("format-3")


@pytest.mark.parametrize(
    ("name", "cases", "expected", "constraints"),
    [
        # Flagging costs 20 - 30 s, and passing s x amount: 17 against 100, 11 against 3, and 12.5 against 17.5.
        ("floor", {"s": [0.1, 0.3, 0.25], "amount": [1000, 10, 70]}, "flag pass flag", ["sensitivity"]),
        # The team's 200 places are kept on average, so none is turned away.
        ("team-on-arrival", {"s": [0.25] * 201 + [0.2]}, "flag " * 201 + "pass", ["team to flag"]),
        # A tenth of the amount, against 20.
        ("no-score", {"amount": [199, 201]}, "pass flag", []),
        # Ranges up to 649 are flagged, by label or by raw score.
        ("ranges", {"band": ["<600", "650-699", "649", "650", "600-649"]}, "flag pass flag pass flag", []),
        # The second score is worth its price only where the first leaves the outcome in doubt.
        ("second-score", {"s": [0.02, 0.5, 0.5], "t": [0.9, 0.9, 0.1]}, "pass flag pass", []),
        # The small offer gains 38, 8 and 4 for 2, and the big one 90, 15 and 5 for 10. There is 14, and one small.
        (
            "shared-budget",
            {"s": [0.5] * 3, "value": [400, 100, 60]},
            "big small none",
            ["capacity of small", "budget"],
        ),
    ],
)
def test_each_stored_kind_decides_as_it_did(name, cases, expected, constraints, tmp_path):
    policy = stakes.load_policy(STORED / f"{name}.json")
    assert list(policy.decide(cases)["decision"]) == expected.split()
    assert [each.name for each in policy.constraints] == constraints
    policy.save(tmp_path / "again.json")
    again, first = (json.loads(path.read_text()) for path in (tmp_path / "again.json", STORED / f"{name}.json"))
    assert again | {"written_by": None} == first | {"written_by": None}


def test_a_quota_is_drawn_by_lot():
    decided = stakes.load_policy(STORED / "lots.json").decide({"id": list(range(10))}, tie_break="id")
    assert list(decided["decision"]) == ["pass"] * 4 + ["flag"] * 6


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("floor", '"format": 3', '"format": 2', "format 2 has no targets"),
        ("floor", '"kind": "sensitivity"', '"kind": "recall"', "the kind of a target must be one of"),
        ("floor", '"kind": "sensitivity"', '"kind": "least share"', "the least share has the wrong keys"),
        ("floor", '"bound": 0.5', '"bound": 5', "from 0 to 1"),
        ("floor", '"assure": 0.6', '"assure": 0.1', "assure must be a chance"),
        ("lots", '"pass": 0.4', '"hold": 0.4', "quotas names 'hold'"),
        ("team-on-arrival", '"cases": 100', '"cases": 70', "a whole number of people"),
        ("shared-budget", '"big": "10"', '"none": "1", "big": "10"', "must leave one action without a limit"),
        ("shared-budget", '"big": "10"', '"big": "fee"', "reads lists"),
        ("no-score", '"0": 0.9', '"0": 0.5', "outcome_shares"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, name, old, new, message):
    text = (STORED / f"{name}.json").read_text()
    assert old in text
    (tmp_path / "p.json").write_text(text.replace(old, new))
    with pytest.raises(stakes.StakesError, match=message):
        stakes.load_policy(tmp_path / "p.json")
