"""Spark frames are renamed, mapped and read as summary tables, as files are."""

import polars as pl
import pytest
from mapped_policies import COSTS, GRADES, TABLE, TRIALS

import stakes
from stakes import StakesError


def frame_of(spark, columns):
    frame = pl.DataFrame(columns, strict=False).with_row_index("place").cast({"place": pl.Int64})
    return spark.createDataFrame(frame.rows(), frame.columns)


@pytest.mark.parametrize("name", TRIALS)
def test_spark_decides_as_apply_does(spark, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make, columns, expected = TRIALS[name]
    policy, frame = make(), frame_of(spark, columns)
    sound = frame.where(frame.place.isin([place for place, action in enumerate(expected) if action]))
    assert [row["decision"] for row in sorted(policy.decide(sound).collect())] == list(filter(None, expected))
    with pytest.raises(Exception, match=r"lacks|missing|bands"):
        policy.decide(frame).collect()


def test_evaluating_with_other_names_and_labels(spark):
    cases = frame_of(spark, {"case": range(6), "Grade note": GRADES["grade"], "n": GRADES["n"]})
    outcomes = frame_of(spark, {"key": range(6), "y": ["fraud", "fine", "fraud", "other", "fraud", "fine"]}).drop(
        "place"
    )
    options = {"actual": "y", "score": "grade", "frequency": "n", "in_sample": True, "rename": "grade note=grade"}
    options |= {"outcomes": outcomes, "on": "case=key"}
    result = stakes.evaluate(cases, COSTS, map=["grade: low=1, medium=2, high=3", "y: fraud=1, *=0"], **options)
    assert result["grade tuned"].total_cost == 120 + 5 * 40
    assert any("In 'y', * read" in caveat.message for caveat in result.caveats)
    for slip in (["grade: low=1, mediun=2, *=3", "y: fraud=1, *=0"], ["grade: low=1, *=2", "y: fraudd=1, fine=1, *=0"]):
        with pytest.raises(StakesError, match=r"never holds '(mediun|fraudd)'"):
            stakes.evaluate(cases, COSTS, map=slip, **options)
    with pytest.raises(StakesError, match="'other', which its map lacks"):
        stakes.evaluate(cases, COSTS, map=["grade: low=1, *=2", "y: fraud=1, fine=0"], **options)


def test_a_summary_table(spark):
    result = stakes.evaluate(frame_of(spark, TABLE), COSTS, events="bads", lower_is_positive="band", frequency="n")
    assert (result["band tuned"].threshold, result["band tuned"].total_cost) == (649, 3920)
