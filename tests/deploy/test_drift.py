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


@pytest.mark.parametrize("limit", [{}, {"capacity": "50%"}, {"capacity": 100, "per": "day"}])
def test_a_later_check_spreads_a_fixed_cost_as_the_promise_did(limit, tmp_path):
    """On 200 cases the rule costs 30 + 5 x 5, and 60 once. To flag them all costs 150."""

    def cases(sizes):
        return {"y": [1, 0, 1, 0], "s": [0.9, 0.9, 0.1, 0.1], "day": ["a"] * 4, "n": sizes}

    costs, path = stakes.Costs.binary(fp=1, fn=5, fixed_cost={"s": 60}), tmp_path / "p.json"
    options = {"actual": "y", "score": "s", "in_sample": True, "choose": "s tuned", **limit}
    stakes.evaluate(cases([45, 30, 5, 120]), costs, frequency="n", save=path, **options)
    # A fifth of the cases would not repay the whole 60.
    later = stakes.evaluate(cases([9, 6, 1, 24]), policy=path, frequency="n")
    assert (later.volume, later.policy.name) == (200, later.drift[0].policy)
    assert later[later.policy.name].projected_cost == pytest.approx(115)
