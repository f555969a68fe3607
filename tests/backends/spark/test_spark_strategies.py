"""Targets, knock-outs, budgets and segments, on Spark as on one machine."""

import polars as pl
import pytest
from second_score_cases import TABLE, evaluated
from strategy_cases import MIXES, PER_LOAN, evaluate, loans, new_loans, result_of

import stakes
from stakes.cli.simulated import claims


@pytest.mark.parametrize("as_text", [False, True])
def test_a_split_by_date_and_two_columns_of_segments(on_spark, as_text):
    cases = claims()[::10].select("outcome", "new_model", "region", day=pl.col("day").cast(pl.String).str.to_date())
    cases = cases.with_columns(pl.col("day").dt.strftime("%d/%m/%Y")) if as_text else cases
    options = {"actual": "outcome", "positive": "fraud", "score": "new_model", "test_from": "day=2026-02-03"}
    here, there = (
        stakes.evaluate(each, stakes.Costs.binary(fp=1, fn=5), by=["region", "day:week"], **options)
        for each in (cases, on_spark(cases))
    )
    assert there["always pass"].cases == 27 * 20
    expected = here.to_frame("segments").to_dicts()
    assert there.to_frame("segments").to_dicts() == [pytest.approx(row) for row in expected]


def test_a_priced_rule_is_found_and_decides_alike(on_spark):
    cases = claims()[::10].select("claim_id", "outcome", "new_model", "amount")
    options = {
        "actual": "outcome",
        "positive": "fraud",
        "score": "new_model",
        "max_share": "flag=5%",
        "in_sample": True,
    }
    here, there = (
        stakes.evaluate(x, stakes.Costs.binary(fp=85, fn="amount"), **options) for x in (cases, on_spark(cases))
    )
    assert there["new_model constrained"].workload["flag"] == 60
    assert there["new_model constrained"].total_cost == pytest.approx(here["new_model constrained"].total_cost)
    decided = there.policy.decide(on_spark(cases)).orderBy("claim_id").select("decision").collect()
    assert [row.decision for row in decided] == here.policy.decide(cases.sort("claim_id"))["decision"].to_list()


@pytest.mark.parametrize("mix", ["knock-outs and a budget", "segments"])
def test_a_strategy_is_found_and_decides_alike(on_spark, mix):
    costs, options = MIXES[mix]
    here, there = result_of(mix), evaluate(costs, on_spark(loans()), **options)
    assert {x.name: x.total_cost for x in there.policies} == pytest.approx(
        {x.name: x.total_cost for x in here.policies}
    )
    assert [x.saving for x in there.knock_outs] == pytest.approx([x.saving for x in here.knock_outs])
    cases = new_loans().sort("id")
    for policy in (here.policy, here.policy_named("score tuned")):
        order = {"tie_break": "id"} if policy.capacity else {}
        decided = policy.decide(on_spark(cases), **order).orderBy("id").select("decision").collect()
        assert [row.decision for row in decided] == policy.decide(cases, **order)["decision"].to_list()


def test_cases_without_outcomes(on_spark):
    is_declined = pl.col("score") > 0.4
    cases = loans().with_columns(
        today=pl.when(is_declined).then(pl.lit("decline")).otherwise(pl.lit("approve")),
        outcome=pl.when(~is_declined).then("outcome"),
    )
    options = {"decision": "today", "current": "today", "unobserved": "decline", "min_share": "approve=60%"}
    here, there = (evaluate(PER_LOAN, each, **options) for each in (cases, on_spark(cases)))
    assert there.unobserved.cases == cases["outcome"].null_count()
    assert there["score constrained"].total_cost == pytest.approx(here["score constrained"].total_cost)


def test_a_few_cases_that_could_not_get_a_second_score_may_be_dropped(on_spark):
    policy, rows = evaluated().policy, TABLE.select(pl.exclude("n").repeat_by("n").explode())
    failed = rows.tail(1).with_columns(t=None)
    few, many = (on_spark(pl.concat([rows, *[failed] * count], how="vertical_relaxed")) for count in (20, 200))
    result = stakes.evaluate(few, policy=policy, drop_missing=True)
    assert (result.policies[0].total_cost, result.policies[0].cases) == (2200, 2000)
    with pytest.raises(stakes.StakesError, match=r"for 9\.1% of the cases"):
        stakes.evaluate(many, policy=policy, drop_missing=True)
