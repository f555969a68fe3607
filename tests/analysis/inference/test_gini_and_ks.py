"""Gini and KS, against arithmetic and SciPy."""

import numpy as np
import pytest
from scipy.stats import ks_2samp

from stakes import Costs, evaluate
from stakes.analysis.tallies.placements import ks_distance


@pytest.mark.parametrize("costs", ["", "--fp 1 --fn 5"])
def test_three_grades_by_hand(shell, costs):
    shell.write("c.csv", "y,s,n\n1,3,6\n0,3,2\n1,2,3\n0,2,4\n1,1,1\n0,1,14\n")
    line = f"evaluate c.csv --actual y --score s --frequency n --show measures {costs}"
    [model] = shell.json(line)["models"]
    # From 2, it flags 9 of 10 positives and 6 of 20 negatives. Of 200 pairs, 150 are in order and 12 the wrong way.
    assert (model["ks"], model["ks_bound"], model["gini"]) == pytest.approx((0.9 - 0.3, 0, (150 - 12) / 200))
    assert "Gini 0.690 (95% interval" in shell.run(line).words
    assert "KS 0.600" in shell.run(line).words


@pytest.mark.parametrize("rows", [300, 60_000])
@pytest.mark.parametrize("shift", [1, -1])
def test_ks_is_exact_where_auc_is(rows, shift):
    random = np.random.default_rng(0)
    y = random.random(rows) < 0.3
    s = random.normal(shift * y)
    [model] = evaluate({"y": y, "s": s}, actual="y", score="s", show="measures").models
    assert (model.ks, model.ks_bound) == (pytest.approx(ks_2samp(s[y], s[~y]).statistic, abs=1e-12), 0)


def test_ks_from_buckets_keeps_within_its_bound(tally_mode):
    random = np.random.default_rng(1)
    y = random.random(3000) < 0.3
    s = random.normal(y)
    [model] = evaluate({"y": y, "s": s}, Costs.binary(fp=1, fn=3), actual="y", score="s").models
    assert model.ks - 1e-12 <= ks_2samp(s[y], s[~y]).statistic <= model.ks + model.ks_bound + 1e-12
    assert (model.ks_bound > 0) == (tally_mode == "by bucket")


def test_a_bucket_may_hide_a_perfect_cut():
    # The middle bucket has half of each outcome. If its negatives all come first, the gap is 1 and not 0.5.
    assert ks_distance(np.array([[1.0, 1, 0], [0, 1, 1]]), np.array([False, True, False])) == (0.5, 0.5)
