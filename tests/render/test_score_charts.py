"""The charts and tables for a report without costs reveal no single case."""

import numpy as np
import pytest

from stakes import evaluate
from stakes.render.charts.gallery import as_svg, score_charts
from stakes.render.without_costs import for_report, outline


def evaluated(rows, score="s", **options):
    random = np.random.default_rng(0)
    s = random.beta(1, 2, rows)
    cases = {"y": random.random(rows) < s, "s": s, "points": 1000 * s, "w": random.uniform(1, 9, rows)}
    return cases, evaluate(cases, actual="y", score=score, show="all", **options)


@pytest.mark.parametrize("rows", [60, 203, 1000])
def test_any_two_points_are_at_least_five_cases_apart(rows):
    cases, result = evaluated(rows)
    [model], positives = for_report(result).models, cases["y"].sum()
    flagged = [
        *(sensitivity * positives + alarms * (rows - positives) for alarms, sensitivity in model.roc),
        *((cases["s"] >= x.threshold).sum() for x in model.decision_curve),
        *(x.flag_rate * rows for x in model.cutoffs),
        *(x.decile * rows / 10 for x in model.gains),
    ]
    assert np.diff(np.unique(np.round(flagged, 6))).min() >= 4.5  # The border of a tenth may halve a case.
    assert len(model.roc) > min(rows / 10, 100) and len(model.gains) == 10


def test_cases_are_counted_whatever_they_weigh():
    cases, result = evaluated(200, weight="w")
    flagged = [(cases["s"] >= x.threshold).sum() for x in for_report(result).models[0].decision_curve]
    assert np.diff(np.unique(flagged)).min() >= 5


@pytest.mark.parametrize(("rows", "score", "charts"), [(49, "s", 0), (60, "s", 8), (300, "points", 7)])
def test_the_charts_that_the_cases_allow_are_drawn(rows, score, charts):
    _, result = evaluated(rows, score)
    assert [as_svg(chart).count("<svg") for chart in score_charts(result)] == [1] * charts
    assert outline(for_report(result), ["all"])
