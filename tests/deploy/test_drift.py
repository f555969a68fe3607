"""A saved policy on later cases, of which just one thing has changed."""

import numpy as np
import pytest

import stakes


def simulated(seed, prevalence=0.2, separation=2.0, shift=0.0, rows=30_000):
    random = np.random.default_rng(seed)
    y = random.random(rows) < prevalence
    return {"y": y * 1, "s": random.normal(size=rows) + separation * y + shift}


@pytest.mark.parametrize(
    ("change", "cause"),
    [({}, None), ({"prevalence": 0.4}, "prevalence"), ({"shift": -1}, "calibration"), ({"separation": 1}, "ranking")],
)
def test_the_gap_is_put_down_to_what_changed(change, cause, tmp_path):
    costs, path = stakes.Costs.binary(fp=1, fn=8), tmp_path / "p.json"
    stakes.evaluate(simulated(0), costs, actual="y", score="s", choose="s tuned", save=path)
    [row] = stakes.evaluate(simulated(1, **change), policy=path).drift
    parts = {name: getattr(row, name) for name in ("prevalence", "calibration", "ranking")}
    assert row.held == (cause is None)
    assert sum(parts.values()) == pytest.approx(row.gap)
    assert cause is None or parts[cause] > 0.6 * row.gap
