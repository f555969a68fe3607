"""How often the intervals of rates and of net benefit hold the truth. Run this file to print the table in the docs."""

import numpy as np
import pytest
from scipy.special import expit, logit, ndtr

from stakes import Costs, evaluate

# A marker is standard normal among the negatives, and higher by SHIFT among the positives.
PREVALENCE, SHIFT, THRESHOLD = 0.2, 1.5, 0.3
RATES, CURVE = ("sensitivity", "specificity", "precision", "npv"), (10, 30, 60)


def probability(marker):
    return expit(logit(PREVALENCE) + SHIFT * marker - SHIFT**2 / 2)


def true_cells(threshold):
    cut = (logit(threshold) - logit(PREVALENCE) + SHIFT**2 / 2) / SHIFT
    return np.array([ndtr(SHIFT - cut), ndtr(cut - SHIFT), ndtr(-cut), ndtr(cut)]) * np.repeat(
        [PREVALENCE, 1 - PREVALENCE], 2
    )


def rates_held(found, threshold):
    tp, fn, fp, tn = true_cells(threshold)
    truths = (tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn))
    ends = [(getattr(found, f"{rate}_low"), getattr(found, f"{rate}_high")) for rate in RATES]
    return [np.nan if low is None else low <= truth <= high for truth, (low, high) in zip(truths, ends, strict=True)]


def curve_held(point):
    (tp, fn, fp, tn), harm = true_cells(point.threshold), point.threshold / (1 - point.threshold)
    return (
        point.net_benefit_low <= tp - harm * fp <= point.net_benefit_high,
        point.interventions_avoided_low <= 100 * (tn - fn / harm) <= point.interventions_avoided_high,
    )


def plain(random, size=500, y=None):
    y = random.random(size) < PREVALENCE if y is None else y
    return {"y": y, "s": probability(random.normal(SHIFT * y))}, {}


def weighted(random):
    return {**plain(random)[0], "w": random.lognormal(0, 1, 500)}, {"weight": "w"}


def audited(random):
    cases, _ = plain(random, 2000)
    weights = np.where(cases["s"] >= THRESHOLD, 1.0, 10.0)
    is_kept = random.random(2000) < 1 / weights
    return {name: x[is_kept] for name, x in {**cases, "w": weights}.items()}, {"weight": "w"}


def case_control(random, each=100):
    return plain(random, y=np.arange(2 * each) < each)[0], {"prevalence": PREVALENCE, "scored_at": PREVALENCE}


def clustered(random, clusters=100, size=5, *, one_outcome=True):
    cluster = np.repeat(np.arange(clusters), size)
    chances = random.random(clusters) < PREVALENCE if one_outcome else random.beta(2, 8, clusters)
    y = random.random(len(cluster)) < chances[cluster]
    noise = (random.normal(size=clusters)[cluster] + random.normal(size=len(y))) / np.sqrt(2)
    return {"y": y, "s": probability(SHIFT * y + noise), "c": cluster}, {"cluster": "c"}


def clustered_at_prevalence(random):
    cases, options = clustered(random)
    return cases, {**options, "prevalence": PREVALENCE, "scored_at": PREVALENCE}


SETTINGS = {
    "100 cases": lambda random: plain(random, 100),
    "500 cases": plain,
    "Lognormal weights": weighted,
    "An audit of a tenth of the passed cases": audited,
    "100 of each outcome, at a stated prevalence": case_control,
    "15 of each outcome, at a stated prevalence": lambda random: case_control(random, 15),
    "100 clusters of 5 with one outcome": clustered,
    "The same, at a stated prevalence": clustered_at_prevalence,
    "20 clusters of 50": lambda random: clustered(random, 20, 50, one_outcome=False),
}


def coverage(setting, samples):
    """That of the four rates, and then of net benefit and of interventions avoided at their worst threshold."""
    random, rates, curves = np.random.default_rng(0), [], []
    for _ in range(samples):
        cases, options = SETTINGS[setting](random)
        [model] = evaluate(cases, actual="y", score="s", threshold=THRESHOLD, show="all", **options).models
        rates.append(rates_held(next(row for row in model.cutoffs if row.stated), THRESHOLD))
        curves.append([curve_held(model.decision_curve[step]) for step in CURVE])
    return [*np.nanmean(rates, axis=0), *np.mean(curves, axis=0).min(axis=0)]


def coverage_by_fold(samples):
    """That of the final rules' rates, and of the true risk's decision curve by that of a marker, on 500 cases."""
    random, rates, curves = np.random.default_rng(0), {"calibrated": [], "tuned": []}, []
    for _ in range(samples):
        cases, _ = plain(random)
        result = evaluate({**cases, "s": logit(cases["s"])}, Costs.binary(fp=3, fn=7), actual="y", score="s")
        for rule, held in rates.items():
            policy = result[f"s {rule}"]
            held.append(rates_held(policy.metrics, expit(policy.threshold)))
        curves.append([curve_held(result.models[0].decision_curve[step]) for step in CURVE])
    found = {rule: np.nanmean(held, axis=0) for rule, held in rates.items()}
    return {**found, "marker": np.mean(curves, axis=0).min(axis=0)}


@pytest.mark.parametrize("setting", ["An audit of a tenth of the passed cases", "The same, at a stated prevalence"])
def test_the_intervals_hold_the_truth(setting):
    # Three standard errors below 95%.
    assert min(coverage(setting, 100)) >= 0.88


if __name__ == "__main__":
    for name in SETTINGS:
        print(name, *(f"{share:.1%}" for share in coverage(name, 1000)), sep=" | ", flush=True)
    for name, shares in coverage_by_fold(1000).items():
        print(name, *(f"{share:.1%}" for share in shares), sep=" | ")
