"""Each refusal of the evidence can be got past with the page's own boxes."""

import polars as pl
import pytest

LATE = {
    "outcome": pl.when(pl.col("split") == "test", pl.col("amount") < 1500).then(pl.lit("valid")).otherwise("outcome")
}
CODED = {"new_model": pl.when(pl.col("region") == "east").then(-1).otherwise("new_model")}
OUT_OF_TIME = {"test_from.column": "day", "test_from.date": "2026-01-31"}
KNOCK_OUT = {"force.0.action": "row 0", "force.0.condition": "new_model == -1"}


@pytest.mark.parametrize(
    ("change", "typed", "words", "remedy"),
    [
        (
            lambda x: x[:600],
            {"prevalence": "2%", "capacity.0": "9", "per": "day"},
            "how many cases",
            {"trust.0": "day"},
        ),
        (lambda x: x.with_columns(**LATE), OUT_OF_TIME, "still to arrive", {"trust.0": "outcome"}),
        (lambda x: x.with_columns(**CODED), {"in_sample": "yes"}, "a code for no score", KNOCK_OUT),
        (lambda x: pl.concat([x[:200]] * 2), {"in_sample": "yes"}, "counted 2 times", {"trust.0": "claim_id"}),
    ],
    ids=["thinned", "late", "a code", "stacked"],
)
@pytest.mark.slow
def test_a_refusal_names_boxes_that_settle_it(desk, cases, change, typed, words, remedy):
    desk.bring("cases", "claims.csv", change(cases).write_csv())
    desk.edit(typed)
    desk.answer()
    [error] = desk.errors().values()
    assert (words in error, "--" in error, "=`" in error) == (True, False, False)
    desk.edit(remedy)
    assert (desk.answer().result.recommended is not None, desk.errors()) == (True, {})
