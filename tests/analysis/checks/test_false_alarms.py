"""A few runs of `benchmarks/false_alarms.py`, whose rates the manual gives; and the public data, which is honest."""

import polars as pl
import pytest
from false_alarms import KINDS, rate

from stakes import Costs, evaluate

ALERT_QUEUES = [kind for kind in KINDS if kind.check == "predicted class" and kind.is_honest]


def test_a_short_queue_of_alerts_is_no_score_of_the_predicted_class():
    assert rate(ALERT_QUEUES[0], rows=60, runs=12) == 0


@pytest.mark.slow
@pytest.mark.parametrize("kind", ALERT_QUEUES, ids=lambda kind: kind.words)
def test_short_queues_of_alerts_are_rarely_refused(kind):
    assert rate(kind, rows=60, runs=200) <= 0.02


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: f"{kind.check}: {kind.words}")
def test_a_large_file_tells(kind):
    found = rate(kind, kind.sizes[-1], runs=5)
    assert found == 0 if kind.is_honest else found > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["adult", "bank", "htru2", "magic", "shoppers"])
def test_real_scores_are_not_refused_on_any_scale(public_data, name):
    cases = pl.read_csv(public_data / "scores" / f"{name}.csv.gz")
    for model in ("logistic", "forest", "boosting", "naive_bayes", "weighted"):
        chance = pl.col(model).clip(1e-6, 1 - 1e-6)
        odds = (chance / (1 - chance)).log()
        scales = {"percent": (100 * chance).round(), "odds": odds, "points": (odds * 2).round() * 10 + 600}
        result = evaluate(cases.with_columns(**scales), actual="outcome", score=[*scales, "svm_margin"], show="gains")
        assert result.cases == len(cases)
    assert evaluate(cases, Costs.binary(fp=1, fn=5), actual="outcome", score="forest", test=cases[::7]).recommended
