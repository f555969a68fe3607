"""Cross-validation, calibration and intervals, where the truth is known."""

from itertools import pairwise

import numpy as np
import pytest
from interval_coverage import Setting, rates
from scipy.special import expit, logit

import stakes
from stakes import Costs
from stakes.io.cases.folds import deal


def calibrated_cases(rows, seed=0):
    random = np.random.default_rng(seed)
    chance = expit(random.normal(-1.5, 1.5, rows))
    return {"y": (random.random(rows) < chance).astype(int), "s": chance, "amount": random.lognormal(2, 1, rows)}


def run(cases, costs=None, **options):
    return stakes.evaluate(cases, costs or Costs.binary(fp=1, fn=5), **{"actual": "y", "score": "s", **options})


def codes(result):
    return [caveat.code for caveat in result.caveats]


def test_each_fold_is_judged_by_a_threshold_tuned_without_it():
    cases = calibrated_cases(150)
    y, s, folds = cases["y"], cases["s"], np.zeros(150, int)
    for outcome in (0, 1):
        rows = np.flatnonzero(y == outcome)
        folds[rows[np.argsort(s[rows])]] = deal(len(rows), 0)

    def cost(rows, threshold):
        return np.where(s[rows] >= threshold, 1 - y[rows], 5 * y[rows]).sum()

    def tuned(rows):
        return min([np.inf, *np.sort(s[rows])[::-1]], key=lambda threshold: cost(rows, threshold))

    policy = run(cases)["s tuned"]
    assert policy.total_cost == sum(cost(folds == fold, tuned(folds != fold)) for fold in range(5))
    assert (policy.threshold, policy.tuning.total_cost) == (tuned(folds >= 0), cost(folds >= 0, policy.threshold))


def test_judged_outcomes_never_shape_a_rule():
    cases = calibrated_cases(600) | {"part": ["train", "test"] * 300}
    flipped = cases | {"y": np.where(np.arange(600) % 2, 1 - cases["y"], cases["y"])}
    first, second = (run(each, Costs.binary(fp=3, fn="amount"), split="part") for each in (cases, flipped))
    assert [p.workload for p in first.policies[:-1]] == [p.workload for p in second.policies[:-1]]


@pytest.mark.parametrize("method", ["smooth", "isotonic", "sigmoid"])
@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_calibration_finds_the_true_threshold_on_scorecard_points(method, prevalence):
    cases = calibrated_cases(40_000)
    share = cases["y"].mean()
    shift = logit(prevalence) - logit(share) if prevalence else 0
    points = cases | {"s": 600 - 20 * logit(cases["s"])}
    result = run(points, lower_is_positive="s", calibrate=method, prevalence=prevalence)
    assert result["s calibrated"].threshold == pytest.approx(600 - 20 * (logit(1 / 6) - shift), abs=3)
    assert [policy.rule for policy in result.policies if policy.model] == ["tuned", "calibrated"]


def test_miscalibration_is_reported_and_priced_only_when_it_is_there():
    cases, costs = calibrated_cases(20_000), Costs.binary(fp=3, fn="amount")
    honest, inflated = run(cases, costs), run(cases | {"s": expit(logit(cases["s"]) + 2)}, costs)
    assert ("miscalibrated" in codes(honest), "miscalibrated" in codes(inflated)) == (False, True)
    truth = float(inflated["s expected-cost"].total_cost - honest["s expected-cost"].total_cost)
    assert float(inflated.models[0].calibration.cost) == pytest.approx(truth, rel=0.1)


def test_calibration_of_three_classes_undoes_a_distortion():
    random = np.random.default_rng(0)
    chances = random.dirichlet([1, 1, 1], 9000)
    outcomes = (random.random((9000, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    costs = Costs.table({0: {0: 0, 1: 2, 2: 9}, 1: {0: 1, 1: 0, 2: 4}, 2: {0: 3, 1: 2, 2: 0}})
    sharp = chances**4 / (chances**4).sum(axis=1, keepdims=True)
    cases = {"y": outcomes} | {
        f"{name}{y}": x[:, y] for name, x in (("true", chances), ("sharp", sharp)) for y in range(3)
    }
    result = stakes.evaluate(cases, costs, actual="y", probabilities=["true{}", "sharp{}"])
    best, mended, raw = (
        result[name].total_cost for name in ("true expected-cost", "sharp calibrated", "sharp expected-cost")
    )
    assert mended - best < (raw - best) / 3


def test_a_loss_that_gives_the_outcome_away_cannot_steer_the_rule():
    cases = calibrated_cases(2000)
    cases["loss"] = cases["amount"] * cases["y"]
    result, mean_loss = (
        run(cases, Costs.binary(fp=3, fn="loss"), in_sample=True),
        cases["loss"].sum() / cases["y"].sum(),
    )
    policy = result["s expected-cost"]
    assert (policy.reads, "known-after-outcome" in codes(result)) == (("s",), True)
    assert policy.workload["flag"] == (cases["s"] >= 3 / (3 + mean_loss)).sum()
    assert run(cases, Costs.binary(fp=3, fn="amount"), known_after="amount")["s expected-cost"].reads == ("s",)


@pytest.mark.parametrize("follows_the_loan", [True, False])
def test_a_loss_that_is_known_too_late_is_a_share_of_the_loan_if_that_fits(follows_the_loan):
    cases = calibrated_cases(2000)
    cases["loss"] = cases["y"] * (0.6 * cases["amount"] if follows_the_loan else 40)
    result = run(cases, Costs.binary(fp="0.2 * amount", fn="loss"), known_after="loss", in_sample=True)
    # Against a margin of 0.2, a loss of 0.6 breaks even at a chance of 0.2 / 0.8, whatever the size of the loan.
    cut = 0.25 if follows_the_loan else 0.2 * cases["amount"] / (0.2 * cases["amount"] + 40)
    assert result["s expected-cost"].workload["flag"] == (cases["s"] >= cut).sum()


def width(policy):
    return policy.high - policy.low


def test_with_many_cases_the_interval_is_the_normal_one_widened_for_the_choice():
    cases = calibrated_cases(50_000)
    each = np.where(cases["s"] >= 1 / 6, 1 - cases["y"], 5 * cases["y"])
    multiple = width(run(cases)["s expected-cost"]) / 2 / (each.std() * 50_000**0.5)
    assert 1.96 < multiple < 2.6  # between one interval alone and Bonferroni's bound for five


def test_copies_of_a_case_in_one_cluster_add_no_certainty():
    cases = calibrated_cases(2000) | {"id": np.arange(2000)}
    copies = {name: np.repeat(values, 4) for name, values in cases.items()}
    once, clustered, naive = run(cases), run(copies, cluster="id"), run(copies, trust="id")
    assert width(clustered["s most-likely"]) == pytest.approx(4 * width(once["s most-likely"]), rel=0.03)
    assert width(naive["s most-likely"]) == pytest.approx(2 * width(once["s most-likely"]), rel=0.03)
    spans = [result.models[0].auc_high - result.models[0].auc_low for result in (once, clustered)]
    assert spans[0] == pytest.approx(spans[1], rel=0.01)


def test_one_large_amount_is_pointed_out():
    cases, costs = calibrated_cases(3000), Costs.binary(tp=5, fp=5, fn="amount")
    assert "few-large-amounts" not in codes(run(cases, costs, current="always pass"))
    cases["amount"][np.argmax(cases["s"] * cases["y"])] = 1e5
    assert "few-large-amounts" in codes(run(cases, costs, current="always pass"))


def test_the_spread_of_the_threshold_is_near_a_plain_bootstrap():
    cases, random = calibrated_cases(3000), np.random.default_rng(1)
    order = np.argsort(cases["s"])
    s, passing = cases["s"][order], np.where(cases["y"][order], 5, -1)
    picks = [s[np.argmin(np.append(0, np.cumsum(passing * random.poisson(1, 3000)))[:-1])] for _ in range(1000)]
    found = run(cases)["s tuned"].stability
    assert [found.resampled_low, found.resampled_high] == pytest.approx(np.quantile(picks, [0.025, 0.975]), abs=0.015)
    costs = np.append(0, np.cumsum(passing))[:-1] + (1 - cases["y"]).sum()
    near = s[costs <= 1.01 * costs.min()]
    assert (found.near_best_low, found.near_best_high) == (near.min(), near.max())


def test_no_single_amount_can_be_read_off_the_curve_that_reports_carry():
    result = run(calibrated_cases(600), Costs.binary(fp=3, fn="amount"))
    curve, own = result.models[0].curve, {0.5, result["s tuned"].threshold}
    steps = [(a, b) for a, b in pairwise(curve) if not {a.threshold, b.threshold} <= own]
    assert len(steps) > 20
    for lower, higher in steps:
        positives, negatives = (lower.sums[0][y][0] - higher.sums[0][y][0] for y in (0, 1))
        assert positives + negatives >= 5
        assert positives not in (1, 2)


def test_the_cost_curve_at_one_ratio_is_the_tuned_cost():
    cases = calibrated_cases(500)
    result = run(cases, Costs.binary(fp=0.25, fn=0.75))
    point = result.models[0].cost_curve[25]
    assert (point.fp_share, point.tuned) == (0.25, pytest.approx(float(result["s tuned"].cost_per_case)))
    assert point.always_pass == pytest.approx(0.75 * cases["y"].mean())


@pytest.mark.parametrize(
    "setting",
    [
        pytest.param(Setting("constant costs", 400, 0.25, False), marks=pytest.mark.slow),
        Setting("skewed amounts", 2000, 0.25, True),
        pytest.param(Setting("capacity", 800, 0.25, True), marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_intervals_cover_the_truth_and_prove_a_real_saving(setting):
    measured = rates(setting, 80)
    assert min(measured.cost, measured.saving) >= 0.9
    assert measured.false_verdicts <= 0.06
    assert measured.width <= 1.5
    assert measured.power >= 0.95
