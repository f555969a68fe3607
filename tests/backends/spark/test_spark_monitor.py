"""`monitor` on Spark frames, with outcomes that have yet to come."""

import polars as pl
import pytest
from monitored_cases import USUAL, blank_where, look, weeks


@pytest.mark.parametrize("is_joined", [False, True])
def test_the_figures_are_those_of_a_local_frame(on_spark, is_joined):
    cases = weeks(USUAL, (400, 100, 200, 300), USUAL).with_row_index("id").cast({"y": pl.Float64})
    with_gaps, asked = blank_where(cases, pl.col("id") >= 8), {"as_of": "2026-01-19"}
    if is_joined:
        found = look(on_spark(cases.drop("y")), outcomes=on_spark(cases.head(8).select("id", "y")), on="id", **asked)
    else:
        found = look(on_spark(with_gaps), **asked)
    assert [each.cost_per_case for each in found.periods] == [0.35, 1.1, None]
    assert (found.verdict, found.since, found.retuning.saves) == ("missed", "2026-W03", pytest.approx(0.7))
    assert found.periods == look(with_gaps, **asked).periods
