"""Calibrated rules, where the true curve is known."""

import json

import numpy as np
import pytest
from regret import regrets
from scipy.optimize import isotonic_regression
from scipy.special import expit, logit

import stakes
from stakes import Costs
from stakes.analysis.fitting.calibration import smooth
from stakes.analysis.fitting.calibration.curves import block_means, rising_blocks
from stakes.analysis.fitting.calibration.gaussian_process import Covariance, posterior_mode
from stakes.analysis.fitting.calibration.smooth import fit_smooth

COSTS = Costs.binary(fp=1, fn=4)


def drawn(rows, seed=0):
    random = np.random.default_rng(seed)
    log_odds = random.normal(-1.5, 1.5, rows)
    return (random.random(rows) < expit(log_odds)).astype(int), log_odds


def calibrated(cases, costs=COSTS, **options):
    return stakes.evaluate(cases, costs, actual="y", score="s", in_sample=True, **options)["s calibrated"]


@pytest.mark.parametrize(
    "as_score",
    [expit, lambda x: expit(4 * x + 3), lambda x: 600 + 20 * x, np.exp, lambda x: 1e-9 * x, lambda x: x**3 + x],
    ids=["calibrated", "overconfident", "points", "odds", "tiny", "bent"],
)
def test_any_rising_score_is_cut_where_the_odds_break_even(as_score):
    y, log_odds = drawn(30_000)
    threshold = calibrated({"y": y, "s": as_score(log_odds)}).threshold
    assert as_score(logit(0.2) - 0.12) < threshold < as_score(logit(0.2) + 0.12)


def test_a_calibrated_score_needs_few_cases_under_another_prevalence():
    # Scored for 25% positives, but sampled half and half: the cut for the population is still 0.2.
    y, log_odds = drawn(4_000)
    rows = np.concatenate([np.flatnonzero(y == outcome)[:150] for outcome in (0, 1)])
    share = round(y.mean(), 3)
    policy = calibrated({"y": y[rows], "s": expit(log_odds[rows])}, prevalence=share, scored_at=share)
    assert policy.threshold == pytest.approx(0.2, abs=0.02)


def test_neither_the_scale_of_weights_nor_copies_in_a_cluster_change_the_curve():
    y, log_odds = drawn(200)
    cases = {"y": y, "s": expit(2 * log_odds), "w": np.full(200, 50.0), "id": np.arange(200)}
    copies = {name: np.repeat(values, 10) for name, values in cases.items()}
    once = calibrated(cases).threshold
    assert calibrated(cases, weight="w").threshold == once
    assert calibrated(copies, cluster="id").threshold == once
    assert calibrated(copies, trust="id").threshold != once


def test_the_sigmoid_is_not_flattened_by_scores_of_exactly_zero_and_one():
    y, log_odds = drawn(20_000)
    votes = np.random.default_rng(1).binomial(20, expit(log_odds)) / 20
    assert (votes == 0).mean() > 0.1
    rates = {vote: y[votes == vote].mean() for vote in np.unique(votes)}
    threshold = calibrated({"y": y, "s": votes}, Costs.binary(fp=1, fn=1), calibrate="sigmoid").threshold
    assert max(x for x in rates if rates[x] < 0.45) < threshold <= min(x for x in rates if rates[x] > 0.55)


@pytest.mark.parametrize("seed", range(40))
def test_the_curve_keeps_the_order_of_any_scores_in_few_points(seed):
    random = np.random.default_rng(seed)
    size, are_probabilities = random.choice([1, 2, 3, 10, 300]), seed % 2 == 0
    scores = random.standard_cauchy(size)
    scores = np.unique(expit(20 * scores).round(random.choice([1, 15])) if are_probabilities else scores)
    counts = (
        random.poisson(random.choice([0.3, 5, 1e6]), (2, len(scores)))
        + np.eye(2)[:, random.integers(0, 2, len(scores))]
    )
    curve = fit_smooth(scores, counts, 1.0, are_probabilities)
    assert len(curve.scores) < 400
    assert (np.diff(curve.scores) > 0).all() and (np.diff(curve.probabilities) > 0).all()
    assert 0 < curve.probabilities[0] <= curve.probabilities[-1] < 1


def test_the_threshold_that_is_printed_is_the_one_that_is_saved(tmp_path):
    y, log_odds = drawn(2_000)
    result = stakes.evaluate({"y": y, "s": expit(log_odds)}, COSTS, actual="y", score="s", save=tmp_path / "p.json")
    [step] = json.loads((tmp_path / "p.json").read_text())["rule"]["steps"]
    assert step["threshold"] == round(step["threshold"], 3)
    assert f"Flag when s is {step['threshold']} or more;" in " ".join(str(result).split())
    assert step["threshold"] in [cutoff.threshold for cutoff in result.models[0].cutoffs]


def test_pooling_violators_agrees_with_scipy():
    random = np.random.default_rng(0)
    values, weights = random.random(200) + np.linspace(0, 1, 200), random.random(200) + 0.1
    starts = rising_blocks(values, weights)
    pooled = np.repeat(block_means(values, weights, starts), np.diff(starts, append=200))
    assert pooled == pytest.approx(isotonic_regression(values, weights=weights).x)


def test_the_evidence_of_one_bin_is_near_its_integral():
    log_odds = np.linspace(-8, 8, 20_001)
    density = np.exp(-((log_odds - 0.5) ** 2) / 8) / np.sqrt(8 * np.pi) * expit(log_odds) ** 12 * expit(-log_odds) ** 28
    mode, evidence = posterior_mode(
        np.array([0.5]), Covariance(*np.full((2, 1, 1), 2.0), np.zeros(1)), np.array([12.0]), np.array([40.0])
    )
    assert mode[0] == pytest.approx(log_odds[density.argmax()], abs=0.002)
    assert evidence == pytest.approx(np.log(density.sum() * (log_odds[1] - log_odds[0])), abs=0.02)


def test_the_recommended_rule_has_far_less_regret_than_exact_tuning_or_the_peer():
    y, log_odds = drawn(20_000)
    random = np.random.default_rng(0)
    runs = [regrets(y, expit(k * log_odds), random.permutation(20_000) < 300, 5) for k in [1, 1.5] * 20]
    ours, exact, peer = np.mean([list(run.values()) for run in runs], axis=0)
    assert ours < 0.6 * min(exact, peer)


@pytest.mark.parametrize("size", [1, 2, 80, 81, 266])
@pytest.mark.parametrize("most_cases", [3, 1e8])
def test_the_covariance_by_blocks_equals_the_whole_matrix(size, most_cases):
    random = np.random.default_rng(size)
    z = np.sort(random.uniform(-7, 7, size).round(1))  # With ties, as the empty bins at the ends have.
    trend, right, is_pile = random.normal(size=size), random.normal(size=size), np.arange(size) == 0
    curvature = most_cases * random.random(size) ** 8 * (random.random(size) < 0.9)
    distances = 3**0.5 * np.abs(z[:, None] - z)
    whole = 16 * (4 + np.outer(trend, trend)) + 0.16 * (1 + distances) * np.exp(-distances) + np.diag(4.0 * is_pile)
    system = np.eye(size) + curvature[:, None] * whole

    bins = smooth._Bins(z, z, curvature, curvature, is_pile)
    covariance = smooth._covariance(smooth._Process(1, False, steepness=4, wiggle=0.4), trend, bins)
    x, pivots = covariance.solve(curvature, right)
    assert covariance.times(right) == pytest.approx(whole @ right, abs=1e-9)
    assert whole @ x == pytest.approx(whole @ np.linalg.solve(system, right), abs=1e-5)
    assert sum(np.linalg.slogdet(each)[1] for each in pivots) == pytest.approx(np.linalg.slogdet(system)[1], abs=1e-4)
