"""The report, `decide`, `decide_one`, `apply` and a saved file agree on every row. The SQL has its own file."""

import pickle

import polars as pl
import pytest
from strategy_cases import MIXES, fitted_policies, loans, new_loans, result_of

import stakes


@pytest.mark.parametrize("mix", MIXES)
def test_the_report_counts_what_decide_does(mix):
    result = result_of(mix)
    for policy in fitted_policies(mix):
        judged = result[policy.name]
        if any(use.shared_slots for use in judged.capacity) or policy.decider.quotas:
            continue  # The report has a fair draw's average.
        decided = policy.decide(loans()).group_by("decision", "outcome").len()
        counts = {(action, outcome): cases for action, outcome, cases in decided.rows()}
        assert {(x.action, x.actual): x.count for x in judged.cells if x.count} == counts, policy.name


@pytest.mark.parametrize("mix", MIXES)
def test_every_way_of_deciding_agrees(mix, tmp_path):
    cases = new_loans()
    cases.write_csv(tmp_path / "new.csv")
    for policy in fitted_policies(mix):
        order = {"tie_break": "id"} if policy.capacity else {}
        expected = policy.decide(cases, **order)["decision"].to_list()
        policy.save(tmp_path / "p.json")
        loaded = stakes.load_policy(tmp_path / "p.json")
        assert loaded.description == policy.description
        loaded.apply(tmp_path / "new.csv", tmp_path / "out.csv", **order)
        assert pl.read_csv(tmp_path / "out.csv")["decision"].to_list() == expected, policy.name
        if not policy.capacity:
            assert [loaded.decide_one(case) for case in cases.to_dicts()] == expected, policy.name
            assert pickle.loads(pickle.dumps(loaded)).decide(cases)["decision"].to_list() == expected


@pytest.mark.parametrize(
    ("mix", "spend", "budget"),
    [("knock-outs and a budget", "amount", 30_000), ("a budget with free cases", "hours", 40.5)],
)
def test_a_budget_is_never_exceeded(mix, spend, budget):
    for policy in fitted_policies(mix):
        [limit] = policy.capacity.limits
        served = policy.decide(new_loans()).filter(pl.col("decision") == limit.subject)
        spent = served.group_by(policy.capacity.per or pl.lit(0)).agg(pl.col(spend).sum())[spend]
        assert (spent <= budget).all(), policy.name


def test_tied_cases_take_a_budget_in_turn_until_one_does_not_fit():
    cases = {"y": [1, 0, 1, 1], "s": [0.9, 0.1, 0.8, 0.7], "fee": [1, 1, 1, 1]}
    options = {"actual": "y", "score": "s", "threshold": 0.5, "budget": 10, "spend": "fee"}
    policy = stakes.evaluate(cases, stakes.Costs.binary(fp=1, fn=5), **options).policy_named("s stated @ 0.5")
    # The first takes 3. Of the tied ones, 4 fits, 5 does not, and so the 1 behind it gets nothing.
    new = {"id": [0, 3, 2, 1], "s": [0.9, 0.6, 0.6, 0.6], "fee": [3, 1, 5, 4]}
    assert list(policy.decide(new, tie_break="id")["decision"]) == ["flag", "pass", "pass", "flag"]
    with pytest.raises(stakes.StakesError, match="'fee' is negative"):
        policy.decide({"s": [0.9], "fee": [-1]})


def test_knock_outs_that_alone_pass_a_budget_are_refused():
    [policy, *_] = fitted_policies("knock-outs and a budget")
    rich = new_loans().with_columns(income=9100.0, amount=5000.0)
    with pytest.raises(stakes.StakesError, match="knock-outs alone exceed the budget to approve"):
        policy.decide(rich)


def test_knock_outs_that_alone_pass_a_capacity_are_obeyed_with_a_warning():
    [policy, *_] = fitted_policies("knock-outs and a capacity")
    with pytest.warns(UserWarning, match="knock-outs alone exceed the capacity to review"):
        assert set(policy.decide(new_loans().with_columns(vip=1))["decision"]) == {"review"}


def test_a_knock_out_needs_an_answer_only_if_no_earlier_one_decides():
    policy = result_of("knock-outs and a target").policy
    case = {**new_loans().row(0, named=True), "income": 100.0, "prior": "no", "region": None, "day": "2026-01-08"}
    assert policy.decide_one({**case, "age": 17}) == "decline"
    with pytest.raises(stakes.StakesError, match="cannot be decided, because 'region' or 'day' is missing"):
        policy.decide_one({**case, "age": 30})
