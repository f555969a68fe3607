"""Scores that are the probability of the predicted class."""

import io
import sys
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from stakes import Costs, StakesError, evaluate
from stakes.io.rows.reader import RowReader

COSTS = Costs.binary(fp=1, fn=4)
ASKED = "--actual y --positive bad --score score --fp 1 --fn 4"
KEYWORDS = {"actual": "y", "positive": "bad", "score": "score"}


def pycaret(size=600, seed=0):
    """`chance` is what the model believed; the other columns are what it wrote."""
    random = np.random.default_rng(seed)
    hundredths = np.minimum(random.beta(0.8, 1.6, size) * 100, 99).astype(int)
    return pl.DataFrame(
        {
            "y": np.where(random.random(size) * 100 < hundredths, "bad", "good"),
            "label": np.where(hundredths >= 50, "bad", "good"),
            "score": np.maximum(hundredths, 100 - hundredths) / 100,
            "chance": hundredths / 100,
        }
    )


@pytest.mark.parametrize("width", [pl.Float64, pl.Float32, pl.String])
def test_it_gives_what_the_probability_of_the_positive_gives(width):
    frame = pycaret()
    turned = evaluate(frame.cast({"score": width}), COSTS, predicted="label", **KEYWORDS)
    plain = evaluate(frame.with_columns(score="chance"), COSTS, **KEYWORDS)
    figures = [[(x.name, x.threshold, x.total_cost, x.low) for x in result.policies] for result in (turned, plain)]
    assert figures[0] == figures[1]
    assert turned["score tuned"].metrics.auc == pytest.approx(roc_auc_score(frame["y"] == "bad", frame["chance"]))


def test_one_minus_a_score_ties_with_the_same_decimal(shell):
    shell.write("c.csv", "y,label,s\n1,0,0.95\n0,1,0.05\n0,0,0.99\n1,1,0.9\n")
    found = shell.json("evaluate c.csv --actual y --score s --predicted label --fp 1 --fn 4 --in-sample")["s tuned"]
    assert (found["threshold"], found["total_cost"], found["reads"]) == (0.05, 1, ["s", "label"])
    assert "when P(positive) >= 0.05" in found["description"]


def test_its_rules_decide_no_new_cases(shell):
    pycaret().write_csv("c.csv")
    shell.refuses(f"evaluate c.csv {ASKED} --predicted label --save p.json", "cannot be saved", "P(bad)")
    assert (
        "P(bad) is 'score' where 'label'"
        in shell.run(f"evaluate c.csv {ASKED} --predicted label --report m.html").words
    )
    result = evaluate("c.csv", COSTS, predicted="label", **KEYWORDS)
    assert sorted(result.specs) == ["always flag", "always pass"]
    with pytest.raises(StakesError, match="`predicted="):
        result.policy_named("score expected-cost")


@pytest.mark.parametrize(
    ("rows", "more", "word"),
    [
        ("bad,bad,95\ngood,good,60", "", "outside 0 to 1"),
        ("bad,bad,0.9\ngood,good,-0.5", "", "outside 0 to 1"),
        ("bad,1,0.9\ngood,0,0.6", "", "but the outcomes are"),
        ("bad,,0.9\ngood,good,0.6", "", "(--predicted) has 1 missing"),
        ("bad,bad,0.9\ngood,good,0.6", "--score other", "one --score"),
        ("bad,bad,0.9\ngood,good,0.6", "--lower-is-positive score", "one --score"),
    ],
)
def test_refusals(shell, rows, more, word):
    shell.write("c.csv", f"y,label,score\n{rows}\n")
    shell.refuses(f"evaluate c.csv {ASKED} --predicted label {more}", word)


@pytest.mark.parametrize("more", ["", "--decision label", "--where 'chance > 0.02'", "--test c.csv"])
def test_it_is_noticed_and_can_be_trusted(shell, more):
    pycaret().sort("y", "label").write_csv("c.csv")
    shell.refuses(f"evaluate c.csv {ASKED} {more}", "--predicted 'label'", "--trust 'score'")
    shell.run(f"evaluate c.csv {ASKED} {more} --trust score")


def test_the_message_gives_both_aucs():
    frame = pycaret()
    before, after = (roc_auc_score(frame["y"] == "bad", frame[name]) for name in ("score", "chance"))
    with pytest.raises(StakesError, match=f"its AUC is {after:.2f}, not {before:.2f}"):
        evaluate(frame, COSTS, **KEYWORDS)


def test_it_is_noticed_in_any_source(shell, monkeypatch):
    monkeypatch.setattr("stakes.io.reading.formats.frames.CHUNK_ROWS", 50)
    frame = pycaret().sort("label").with_row_index("id")
    with_lists = pd.DataFrame({**frame.to_dict(), "tokens": [[1, 2]] * len(frame)})
    for source in (frame.lazy(), with_lists):
        with pytest.raises(StakesError, match="`predicted='label'`"):
            evaluate(source, COSTS, **KEYWORDS)
    for first, second in permutations([("id", "y"), ("id", "label", "score")]):
        with pytest.raises(StakesError, match="`predicted='label'`"):
            evaluate(frame.select(first), COSTS, outcomes=frame.select(second), on="id", **KEYWORDS)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(frame.write_csv().encode())))
    shell.refuses(f"evaluate - {ASKED}", "--predicted 'label'")


@pytest.mark.parametrize("labels", [(False, True), ("good", "bad")])
@pytest.mark.parametrize("seed", range(5))
def test_a_queue_of_alerts_is_ordinary(seed, labels):
    random = np.random.default_rng(seed)
    score = random.uniform(0.5, 1, 1500)
    y = random.random(1500) < score**2
    others = {
        "copy": np.where(y, "yes", "no"),
        "opposite": ~y,
        "flagged": np.ones(1500, int),
        "high": score > 0.8,
        "telling": y ^ (random.random(1500) < 0.15),
        **{f"feature {number}": random.integers(0, 2, 1500) for number in range(20)},
    }
    result = evaluate({"y": np.take(labels, y), "score": score, **others}, COSTS, **KEYWORDS | {"positive": labels[1]})
    assert result["score tuned"].metrics.auc == pytest.approx(roc_auc_score(y, score))


def test_a_handful_of_cases_proves_nothing():
    cases = {"y": [0, 0, 1], "s": [0.6, 0.6, 0.5], "other": [0, 0, 0]}
    assert evaluate(cases, COSTS, actual="y", score="s")["s tuned"].metrics.auc == 0


def test_a_column_with_other_values_is_no_prediction(monkeypatch):
    monkeypatch.setattr("stakes.io.reading.formats.frames.CHUNK_ROWS", 50)
    frame = pycaret()
    frame[599, "label"] = "maybe"
    assert evaluate(frame, COSTS, **KEYWORDS)["score tuned"].cases == 600


def test_other_scores_cost_no_second_look(monkeypatch):
    monkeypatch.delattr(RowReader, "add_lookalikes")
    assert evaluate(pycaret().with_columns(score="chance"), COSTS, **KEYWORDS)["score tuned"].cases == 600


def at_threshold(frame, threshold):
    is_bad = pl.col("chance") >= threshold
    return frame.with_columns(
        label=pl.when(is_bad).then(pl.lit("bad")).otherwise(pl.lit("good")),
        score=pl.when(is_bad).then("chance").otherwise(1 - pl.col("chance")).round(2),
    )


@pytest.mark.parametrize("threshold", [0.02, 0.2, 0.5, 0.8, 1])
def test_a_plain_score_is_not_that_of_the_predicted_class(threshold):
    frame = at_threshold(pycaret(), threshold)
    found = evaluate(frame, COSTS, predicted="label", **KEYWORDS)
    assert found["score tuned"].metrics.auc == pytest.approx(roc_auc_score(frame["y"] == "bad", frame["chance"]))
    plain = frame.with_columns(score="chance")
    with pytest.raises(StakesError, match="Drop `predicted="):
        evaluate(plain, COSTS, predicted="label", **KEYWORDS)
    assert evaluate(plain, COSTS, predicted="label", trust="score", **KEYWORDS)["score tuned"].cases == 600


@pytest.mark.parametrize("codes", [{"bad": 1, "good": 0}, {"bad": 0, "good": 1}, {"bad": "B", "good": "A"}])
def test_it_is_noticed_under_other_labels(codes):
    frame = pycaret().with_columns(pl.col("label").replace_strict(codes))
    with pytest.raises(StakesError, match=r"replace each label in 'label' by the outcome .*`predicted='label'`"):
        evaluate(frame[:300], COSTS, test=frame[300:].sort("label"), **KEYWORDS)


def test_it_is_noticed_as_a_percentage():
    with pytest.raises(StakesError, match=r"from 50 to 100.*divide 'score' by 100"):
        evaluate(pycaret().with_columns(pl.col("score") * 100), COSTS, **KEYWORDS)


@pytest.mark.parametrize("threshold", [0.2, 0.5])
def test_pycarets_names_are_noticed_in_a_small_file(threshold):
    frame = at_threshold(pycaret(20), threshold).rename({"score": "prediction_score", "label": "prediction_label"})
    asked = {**KEYWORDS, "score": "prediction_score", "in_sample": True}
    with pytest.raises(StakesError, match="`predicted='prediction_label'`"):
        evaluate(frame, COSTS, **asked)
    assert evaluate(frame.with_columns(prediction_score="chance"), COSTS, **asked)["prediction_score tuned"].cases == 20
