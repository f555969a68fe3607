"""The checks on the evidence say on Spark what they say of local frames."""

import polars as pl
import pytest

from stakes import Costs, StakesError, evaluate
from stakes.cli.simulated import claims

COSTS = Costs.binary(fp=1, fn=5)
ASKED = {"actual": "outcome", "positive": "fraud"}
CLAIMS = claims().gather_every(4)
IS_EAST = pl.col("region") == "east"
IS_RECENT = pl.col("split") == "test"


def refusal(cases, options):
    with pytest.raises(StakesError) as error:
        evaluate(cases, COSTS, **ASKED, **options)
    return str(error.value)


def figures(result):
    codes = [caveat.code for caveat in result.caveats]
    return [(x.name, x.threshold, round(float(x.total_cost), 6)) for x in result.policies], codes


@pytest.mark.parametrize(
    ("cases", "options", "words"),
    [
        (pl.concat([CLAIMS[:200], CLAIMS[:197]]), {"score": "new_model"}, "200 values of 'claim_id'"),
        (
            CLAIMS.with_columns(points=pl.when(IS_EAST).then(9999).otherwise("points")),
            {"lower_is_positive": "points"},
            f"is 9999 for {len(CLAIMS.filter(IS_EAST))} cases",
        ),
        (
            CLAIMS.with_columns(
                outcome=pl.when(IS_RECENT, pl.col("amount") < 1500).then(pl.lit("valid")).otherwise("outcome")
            ),
            {"score": "new_model", "test_from": "day=2026-01-31"},
            "still to arrive",
        ),
        (CLAIMS, {"score": "new_model", "prevalence": 0.02, "capacity": 5, "per": "day"}, "how many cases"),
    ],
    ids=["stacked", "a code", "late", "thinned"],
)
def test_the_same_refusals(on_spark, cases, options, words):
    assert words in refusal(cases, options)
    assert words in refusal(on_spark(cases), options)


def test_a_knocked_out_case_needs_no_score_and_whole_days_take_no_places(on_spark):
    cases = CLAIMS.with_columns(new_model=pl.when(~IS_EAST).then("new_model"))
    options = {"score": "new_model", "force": "pass if region == 'east'", "in_sample": True, **ASKED}
    options |= {"capacity": 5, "per": "day", "where": "split == 'test'"}
    costs, codes = figures(evaluate(on_spark(cases), COSTS, **options))
    assert (costs, codes) == figures(evaluate(cases, COSTS, **options))
    assert ("knock-out-unscored" in codes, "capacity-for-kept-rows" in codes) == (True, False)


def test_a_failing_column_that_nobody_asked_for(on_spark):
    frame = on_spark(CLAIMS[:300]).selectExpr("*", "CAST(raise_error(region) AS STRING) AS never")
    assert evaluate(frame, COSTS, score="new_model", in_sample=True, **ASKED)["new_model tuned"].cases == 300
