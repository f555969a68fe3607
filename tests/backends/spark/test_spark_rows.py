"""`where`, `outcomes`, `predicted` and `train` give on Spark what they give on local frames."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from stakes import Costs, StakesError, evaluate

COSTS = Costs.binary(fp=1, fn=4)
ASKED = {"actual": "y", "score": "s", "in_sample": True}


@pytest.fixture(scope="module")
def cases():
    random, rows = np.random.default_rng(0), np.arange(400)
    hundredths = random.integers(1, 99, len(rows))
    days = [date(2025, 1, 1) + timedelta(int(row) % 12) for row in rows]
    return pl.DataFrame(
        {
            "id": rows,
            "y": (random.random(len(rows)) * 100 < hundredths).astype(int),
            "s": hundredths / 100,
            "label": np.where(hundredths >= 50, "Yes", "No"),
            "confidence": np.maximum(hundredths, 100 - hundredths) / 100,
            "the.region": random.choice(["North", " north", "Stra\u00dfe", "NA", "east"], len(rows)),
            "amount": [None if row % 10 == 0 else float(row % 7) for row in rows],
            "day": days,
            "text day": [f"{day:%m/%d/%Y} 10:30" for day in days],
            "part": np.where(rows % 3, "dev", "oot"),
        }
    )


def figures(result):
    notes = [x.message.rpartition(" of the ")[0] for x in result.caveats if x.message.startswith("--where")]
    costs = [(x.name, x.threshold, x.cases, round(float(x.total_cost), 6)) for x in result.policies]
    return costs, notes, [(source.rows, source.dropped) for source in result.sources]


def test_where(on_spark, cases):
    where = "`the.region` in ('north', 'STRASSE', 'NA') and (amount / 2 >= 1 or day < '2025-01-03') and label != y"
    where += " or `text day` == '2025-01-05'"
    asked = {**ASKED, "where": where, "drop_missing": True, "date_order": "mdy"}
    local = evaluate(cases, COSTS, **asked)
    assert local.sources[0].dropped
    assert figures(evaluate(on_spark(cases), COSTS, **asked)) == figures(local)


def test_outcomes_with_a_condition_and_a_mark(on_spark, cases):
    scores, known = cases.select("id", "s", "day")[5:], cases.select(pl.col("id").cast(float), "y", "part")[:-3]
    asked = {"actual": "y", "score": "s", "split": "part", "train": "dev", "on": "id", "drop_missing": True}
    asked["where"] = "day != '2025-01-02' and (y == 1 or s < 0.9)"
    found = evaluate(on_spark(scores), COSTS, outcomes=on_spark(known.reverse()), **asked)
    assert figures(found) == figures(evaluate(scores, COSTS, outcomes=known, **asked))


def test_predicted(on_spark, cases):
    frame, asked = on_spark(cases), {**ASKED, "score": "confidence"}
    with pytest.raises(StakesError, match="`predicted='label'`"):
        evaluate(frame, COSTS, **asked)
    with pytest.raises(StakesError, match="Drop `predicted=`"):
        evaluate(frame, COSTS, predicted="label", **ASKED)
    with pytest.raises(StakesError, match="replace each label in 'label'"):
        evaluate(on_spark(cases.with_columns(pl.col("label") + "!")), COSTS, **asked)
    plain = evaluate(cases.with_columns(confidence="s"), COSTS, **asked)
    assert figures(evaluate(frame, COSTS, predicted="label", **asked)) == figures(plain)


def test_refusals(on_spark, cases):
    frame, scores, known = on_spark(cases), on_spark(cases.select("id", "s")), on_spark(cases.select("id", "y"))
    for source, more, words in [
        (frame, {"where": "amount > 1"}, "in 40 rows.*'amount' has a missing value"),
        (frame, {"where": "part > 1", "drop_missing": True}, "'part' is not a number"),
        (frame, {"where": "id < 0"}, "leaves none"),
        (frame, {"range": "A:B"}, "`range=` has no effect"),
        (frame, {"outcomes": known, "on": "id"}, "`outcomes=` has no effect"),
        (scores, {"outcomes": known, "on": "position"}, "no order"),
        (scores, {"outcomes": cases, "on": "id"}, "`outcomes=` must be one too"),
        (scores, {"outcomes": known.where("id != 17"), "on": "id"}, "not in the Spark frame of outcomes: '17'"),
        (scores, {"outcomes": known.union(known.where("id = 17")), "on": "id"}, "the key '17'"),
    ]:
        with pytest.raises(StakesError, match=words):
            evaluate(source, COSTS, **ASKED, **more)


def test_a_column_that_both_frames_have(on_spark, cases):
    scores, asked = on_spark(cases.select("id", "s", "label")), {**ASKED, "on": "id", "by": "label"}
    known = cases.select("id", "y", "s", label=pl.col("label") == "Yes")
    assert evaluate(scores, COSTS, outcomes=on_spark(known), **asked)["s tuned"].cases == 400
    known[17, "s"] = 2.5
    with pytest.raises(StakesError, match=f"column 's'.*key '17' it is '{cases[17, 's']}'.* but '2.5'"):
        evaluate(scores, COSTS, outcomes=on_spark(known), **asked)
    with pytest.raises(StakesError, match="lists only the outcome '1'"):
        evaluate(scores, COSTS, outcomes=on_spark(known.filter(y=1).select("id", "y")), **asked)
