"""A split by date, and several columns of segments, on Spark as on one machine."""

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
