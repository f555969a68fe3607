"""The table of cutoffs: its round steps, its words and its mark."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stakes
from stakes.render.layout.terminal import as_text
from stakes.render.sections.score_tables import cutoffs_section

LOANS = stakes.Costs.table({"approve": {"bad": 5, "good": 0}, "decline": {"bad": 0, "good": 1}})
# One applicant for each score from 401 to 800. Those up to 513 are bad, and so is every tenth above.
POINTS = {"points": list(range(401, 801)), "y": ["bad" if x <= 513 or x % 10 == 0 else "good" for x in range(401, 801)]}


def loans(costs=LOANS, **options):
    return stakes.evaluate(POINTS, costs, actual="y", positive="bad", lower_is_positive="points", **options)


def section(result):
    return cutoffs_section(result.exact, result.exact.models[0])


def steps(scores, outcomes=None):
    cases = {"s": scores, "y": [i % 2 for i in range(len(scores))] if outcomes is None else outcomes}
    return stakes.evaluate(cases, actual="y", score="s", show="cutoffs").models[0].cutoffs


def test_points_get_round_steps_with_approval_and_bad_rates():
    table = section(loans(in_sample=True)).blocks[0]
    assert table.headers[:6] == ["Threshold", "Get approve", "of them bad", "Get decline", "of them bad", "bad caught"]
    rows = {row[0]: row[1:] for row in table.rows}
    assert {str(x) for x in range(420, 800, 20)} <= set(rows)
    # Above 600 there are 200, 20 of them bad. Of the other 200, 113 + 9 are bad. The cost is 5 x 20 + 78.
    assert rows["600"] == ["50.0%", "10.0%", "50.0%", "61.0%", "85.9%", "178", "0.445"]
    assert "decline at or below the threshold, otherwise approve" in section(loans()).blocks[-1]


def test_the_recommended_threshold_is_marked():
    result = loans(in_sample=True, threshold=513)
    table, meaning, _ = section(result).blocks
    assert [row[0] for row in table.rows if "*" in row[0]] == [f"{result[result.recommended].threshold:g} *"]
    assert meaning == "* The recommended threshold."
    assert "cases that tuned it" in section(loans()).blocks[1]


def test_nothing_is_marked_if_the_recommended_rule_is_no_threshold():
    costs = stakes.Costs.table({"approve": {"bad": -1, "good": -2}, "decline": {"bad": 0, "good": 0}})
    assert "*" not in as_text([section(loans(costs))])


def test_error_costs_keep_flag_and_pass():
    headers = section(loans(stakes.Costs.binary(fp=1, fn=5))).blocks[0].headers
    assert headers[1:4] == ["Passed", "Positive if passed", "Flagged"]


def test_long_words_and_large_costs_stay_one_table_of_80_columns():
    costs = stakes.Costs.table({"auto_approve": {"bad": 5e6, "good": 0}, "manual_review": {"bad": 0, "good": 1e6}})
    text = as_text([section(loans(costs))])
    assert max(map(len, text.splitlines())) <= 80
    assert text.count("Threshold") == 1


def test_even_probabilities_step_by_five_hundredths():
    assert [row.threshold for row in steps(np.arange(1, 1000) / 1000)][1:-1] == [x / 100 for x in range(5, 100, 5)]


def test_a_crowd_gets_finer_steps_and_an_outlier_takes_none():
    crowded = [*np.linspace(0, 0.01, 900), *np.linspace(0.01, 1, 100)]
    assert max(-np.diff([row.flag_rate for row in steps(crowded)])) < 0.1
    assert {500, 520, 540} <= {row.threshold for row in steps([*range(400, 800), 99999])}


def test_grades_are_their_own_steps():
    assert [row.threshold for row in steps([1, 2, 3, 4, 5, 6, 7] * 10)] == [1, 2, 3, 4, 5, 6, 7, None]


def test_close_thresholds_are_told_apart():
    cases = {"s": [1 - x * 1e-13 for x in range(1, 9)], "y": [1, 1, 1, 0, 1, 0, 0, 0]}
    table = section(stakes.evaluate(cases, stakes.Costs.binary(fp=1, fn=1), actual="y", score="s")).blocks[0]
    labels = [row[0].removesuffix(" *") for row in table.rows]
    assert len(set(labels)) == len(labels) > 8


@given(st.lists(st.floats(-1e9, 1e9, allow_subnormal=False) | st.floats(0, 1), min_size=2, max_size=60))
def test_every_row_is_exact_for_any_scores(tally_mode, scores):
    # A score that could be a widened 32-bit number is decided as its decimal, which the plain count does not know.
    scores = np.array([float(f"{score:.6g}") for score in scores])
    positives = np.arange(len(scores)) % 2 == 1
    rows = steps(scores)
    assert (rows[0].flag_rate, rows[-1].threshold, rows[-1].flag_rate) == (1, None, 0)
    for row in rows[:-1]:
        flagged = scores >= row.threshold
        assert (row.flag_rate, row.precision) == pytest.approx((flagged.mean(), positives[flagged].mean()))
