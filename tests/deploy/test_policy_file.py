import json
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stakes
from stakes import Costs, StakesError, load_policy
from stakes.api.policy import policy_of
from stakes.io.policy_file.loading import parse_policy

FORMAT_1 = Path(__file__).parent / "format-1"
CASES = {
    "s": [0.1, 0.3, 0.5, 0.9],
    "points": [700, 600, 500, 400],
    "amount": [500, 20, 100, 10],
    "day": ["2026-01-05", "2026-01-06", "2026-01-07", "2026-01-12"],
    "p_a": [0.8, 0.1, 0.4, 0.0],
    "p_b": [0.1, 0.7, 0.4, 0.1],
    "p_c": [0.1, 0.2, 0.2, 0.9],
}
# Worked out by hand from each file. Never edit the files: users hold others like them.
DECISIONS = {
    "always": "pass pass pass pass",
    "nobody": "pass pass pass pass",
    "threshold": "pass pass flag flag",
    "bands": "lend review review refuse",
    "expected-cost": "flag pass flag flag",
    "isotonic": "flag pass flag pass",
    "sigmoid": "pass pass flag flag",
    "known-after": "pass flag flag flag",
    "likeliest": "a b a c",
    "classes": "a b ask c",
    "capacity": "pass pass flag flag",
    "overtime": "flag pass flag pass",
}
DOCUMENTS = [json.loads((FORMAT_1 / f"{name}.json").read_text()) for name in DECISIONS]


@pytest.mark.parametrize("name", DECISIONS)
def test_files_of_format_1_still_decide_alike(name, tmp_path):
    policy = load_policy(FORMAT_1 / f"{name}.json")
    assert " ".join(policy.decide(CASES)["decision"]) == DECISIONS[name]
    assert isinstance(policy.costs, Costs)
    policy.save(tmp_path / "again.json")
    assert load_policy(tmp_path / "again.json") == policy


@pytest.mark.parametrize("document", DOCUMENTS, ids=DECISIONS)
def test_the_order_of_keys_means_nothing(document):
    as_written, reordered = (json.dumps(document, sort_keys=sort).encode() for sort in (False, True))
    assert parse_policy(reordered, "p", Costs) == parse_policy(as_written, "p", Costs)


def test_the_costs_survive_whole(make_policy, tmp_path):
    costs = Costs.binary(
        fp={"staff": "rate * 3", "goodwill": 0.1},
        fn=Fraction(10, 3),
        parameters={"rate": {"value": Fraction(1, 3), "low": 0.1, "high": 2, "source": "a guess"}},
        fixed_cost={"s": 2000},
        unit="€",
        scope="a year",
        omitted=["rent"],
    )
    policy = make_policy(costs=costs)
    policy.save(tmp_path / "p.json")
    loaded = load_policy(tmp_path / "p.json").costs
    assert loaded.matrix() == [[0, Fraction(11, 10)], [Fraction(10, 3), 0]]
    for detail in ("parameters", "fixed_costs", "unit", "scope", "omitted", "shorthand", "outcomes"):
        assert getattr(loaded, detail) == getattr(policy.costs, detail)


def test_a_policy_judged_under_other_costs_keeps_its_rule(tmp_path):
    cases = {**CASES, "y": ["c", "b", "a", "a"]}
    other = Costs.table({action: {"c": 1, "b": 2, "a": len(action)} for action in ("ask", "c", "b", "a")})
    result = stakes.evaluate(cases, other, policy=FORMAT_1 / "classes.json", in_sample=True)
    result.policy_named("p stated").save(tmp_path / "p.json")
    assert " ".join(load_policy(tmp_path / "p.json").decide(CASES)["decision"]) == DECISIONS["classes"]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("threshold", '"format": 1', '"format": 4', "newer"),
        ("threshold", '"format": 1', '"format": true', "not a policy file"),
        ("threshold", '"otherwise"', '"else"', "else' is not a known key"),
        ("threshold", '"threshold": 0.5', '"threshold": NaN', "finite"),
        ("threshold", '"threshold": 0.5', '"threshold": "0.5"', "threshold"),
        ("threshold", '"threshold": 0.5', '"threshold": 0.5, "threshold": 0.6', "twice"),
        ("threshold", '">="', '"<="', "disagree"),
        ("threshold", '">="', '">"', "comparison"),
        ("threshold", '"otherwise": "pass"', '"otherwise": "wait"', "'wait'"),
        ("threshold", '"fp and fn"', '"fp and fn", "unit": 5', "unit"),
        ("bands", '"threshold": 400', '"threshold": 900', "out of order"),
        ("expected-cost", '"1": "amount"', '"1": "balance"', "rule reads"),
        ("expected-cost", '"1": "amount"', '"1": "__import__(1)"', "not a function"),
        ("sigmoid", '"slope": -0.01', '"slope": 0.01', "direction"),
        ("capacity", '"share": 0.5', '"share": 5', "from 0 to 1"),
        ("capacity", '"when_full": "pass"', '"when_full": "flag"', "without a limit"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(name, old, new, message):
    text = (FORMAT_1 / f"{name}.json").read_text()
    assert old in text
    with pytest.raises(StakesError, match=f"p.json.*{message}"):
        parse_policy(text.replace(old, new).encode(), "p.json", Costs)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not valid JSON"),
        (b"\x80\x04\x95pickle", "not valid JSON"),
        (b'{"format": 1, "policies": []}', "not a policy file"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"format": ' + b"9" * 100_000 + b"}", "not valid JSON"),
        (b" " * (5 << 20), "too large"),
    ],
    ids=["empty", "pickle", "a result", "deep", "long number", "large"],
)
def test_other_files_are_refused(data, message, tmp_path):
    (tmp_path / "p.json").write_bytes(data)
    with pytest.raises(StakesError, match=message):
        load_policy(tmp_path / "p.json")


def slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


ODD = st.one_of(
    st.sampled_from([None, True, [], {}, "", " ", "1/0", "1/3", "1e999", "\ud800", "\0", 10**400, 5e-324, -1, 0]),
    st.sampled_from([owner[key] for document in DOCUMENTS for owner, key in slots(document)]),
    st.floats(),
    st.text(max_size=5),
)


@settings(max_examples=150)
@given(st.sampled_from(DOCUMENTS), st.lists(st.tuples(st.integers(0, 999), st.booleans(), ODD), min_size=1, max_size=2))
def test_any_change_gives_a_working_policy_or_our_error(original, changes):
    document = json.loads(json.dumps(original))
    for place, remove, value in changes:
        places = list(slots(document))
        owner, key = places[place % len(places)]
        owner[key] = json.loads(json.dumps(value))
        if remove:
            del owner[key]
    try:
        policy = policy_of(parse_policy(json.dumps(document).encode(), "p.json", Costs))
        assert repr(policy) and str(policy)
        assert set(policy.decide(CASES)["decision"]) <= set(policy.costs.actions)
        assert policy.sql("sqlite")
    except StakesError as error:
        assert str(error)
