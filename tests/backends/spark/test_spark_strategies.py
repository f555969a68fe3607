"""A split by date, several columns of segments and a target, on Spark as on one machine."""

import polars as pl
import pytest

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
