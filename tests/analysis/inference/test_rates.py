"""The intervals of sensitivity, specificity and the predictive values, against published figures and arithmetic."""

import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from stakes import Costs, evaluate
from stakes.analysis.costing.confusion import CountTable
from stakes.analysis.inference.rates import Confusion, rate_intervals, with_intervals_of_counts
from stakes.core.costs import Sides
from stakes.core.results import Metrics

RATES = ("sensitivity", "specificity", "precision", "npv")
Z = stats.norm.ppf(0.975)


def ends(found, rate):
    found = found if isinstance(found, dict) else vars(found)
    return found[f"{rate}_low"], found[f"{rate}_high"]


def wilson(share, cases, z=Z):
    """The two shares from which the observed one is z standard errors away."""
    k = z * z / cases
    return pytest.approx(sorted(np.roots([1 + k, -2 * share - k, share**2]).real), abs=1e-9)


def at_half(cases, **options):
    """The measures of a cut at 0.5: as a policy under two kinds of cost, and as a row of the table without costs."""
    options |= {"actual": "y", "score": "s", "threshold": 0.5}
    cases = {**cases, "amount": 1.0 + np.arange(len(cases["y"])) % 7}
    policies = (evaluate(cases, Costs.binary(fp=1, fn=fn), **options).policies for fn in (3, "amount"))
    [row] = (x for x in evaluate(cases, show="cutoffs", **options).models[0].cutoffs if x.stated)
    return [*(next(x.metrics for x in own if x.rule == "stated") for own in policies), row]


def counted(tp, fn, fp, tn):
    return {"y": [1, 1, 0, 0], "s": [0.8, 0.2, 0.8, 0.2], "n": [tp, fn, fp, tn]}


# The examples of Newcombe (1998), Statistics in Medicine 17:857, for the score method, as other test suites quote them.
@pytest.mark.parametrize(
    ("right", "cases", "published"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611)), (1, 29, (0.0061, 0.1718))],
)
def test_plain_counts_agree_with_newcombe(right, cases, published):
    counts = [right, cases - right, cases - right, right]
    found = rate_intervals(Confusion(counts, counts))
    assert [ends(found, rate) for rate in RATES] == [pytest.approx(published, abs=5e-5)] * 4


def test_a_frequency_counts_as_that_many_cases():
    for found in at_half(counted(81, 182, 15, 133), frequency="n"):
        assert found.npv == pytest.approx(133 / 315)
        for rate, (right, cases) in zip(RATES, [(81, 263), (133, 148), (81, 96), (133, 315)], strict=True):
            assert ends(found, rate) == wilson(right / cases, cases)


@pytest.mark.parametrize("prevalence", [0.03, 0.5])
def test_a_stated_prevalence_gives_the_logit_interval_of_mercaldo(prevalence):
    # The counts are Table VIII of Mercaldo, Lau and Zhou (2007), as the manual of R's bdpv gives it.
    se, sp, odds = 240 / 418, 288 / 375, prevalence / (1 - prevalence)
    logits = {
        "precision": (math.log(odds * se / (1 - sp)), (1 - se) / se / 418 + sp / (1 - sp) / 375),
        "npv": (math.log(sp / (1 - se) / odds), se / (1 - se) / 418 + (1 - sp) / sp / 375),
    }
    for found in at_half(counted(240, 178, 87, 288), frequency="n", prevalence=prevalence):
        assert (ends(found, "sensitivity"), ends(found, "specificity")) == (wilson(se, 418), wilson(sp, 375))
        for rate, (logit, variance) in logits.items():
            assert ends(found, rate) == pytest.approx(
                stats.logistic.cdf(stats.norm.interval(0.95, logit, variance**0.5))
            )


def test_an_empty_cell_at_a_stated_prevalence_still_has_an_interval():
    # Newcombe's limits for the shares passed are 0.1611 for 0 of 20 positives, and 0.2553 for 81 of 263 negatives.
    for found in at_half(counted(20, 0, 182, 81), frequency="n", prevalence=0.1):
        assert ends(found, "sensitivity") == pytest.approx((1 - 0.1611, 1), abs=5e-5)
        assert ends(found, "npv") == pytest.approx((0.9 * 0.2553 / (0.9 * 0.2553 + 0.1 * 0.1611), 1), abs=5e-5)


def test_weights_that_follow_the_decision_count_where_they_fall():
    # An audit: each passed case stands for 10. So 4 misses make the sensitivity 60 / 100, and far from sure.
    cases = {**counted(60, 4, 40, 96), "w": [1, 10, 1, 10]}
    variance = (60 * 0.4**2 + 4 * (10 * 0.6) ** 2) / 100**2
    for found in at_half(cases, frequency="n", weight="w"):
        assert ends(found, "sensitivity") == wilson(0.6, 0.6 * 0.4 / variance)
        assert (ends(found, "precision"), ends(found, "npv")) == (wilson(0.6, 100), wilson(0.96, 100))


def test_a_miss_that_an_audit_did_not_meet_would_weigh_as_much_as_its_other_passed_cases():
    found = rate_intervals(Confusion([60, 0, 40, 1000], [60, 0, 40, 10_000]))
    assert ends(found, "sensitivity") == pytest.approx((60 / (60 + 10 * Z * Z), 1))


@pytest.mark.parametrize("most_entries", [50, 10**6])
def test_clusters_agree_with_the_ratio_estimator(monkeypatch, most_entries, tally_mode):
    monkeypatch.setattr("stakes.analysis.inference.confusions._MOST_ENTRIES", most_entries)
    random = np.random.default_rng(0)
    cluster = random.integers(40, size=600)
    y = random.random(600) < random.beta(1, 1, 40)[cluster]
    s = stats.norm.cdf(y - 0.5 + random.normal(size=40)[cluster] + random.normal(size=600) / 3)
    w, flagged = random.uniform(1, 3, 600), s >= 0.5
    for found in at_half({"y": y, "s": s, "c": cluster, "w": w}, cluster="c", weight="w"):
        for rate, among in zip(RATES, (y, ~y, flagged, ~flagged), strict=True):
            right, size = np.bincount(cluster, w * (among & (y == flagged))), np.bincount(cluster, w * among)
            share, clusters = right.sum() / size.sum(), size.sum() ** 2 / (size @ size)
            variance = clusters / (clusters - 1) * ((right - share * size) ** 2).sum() / size.sum() ** 2
            assert ends(found, rate) == wilson(share, share * (1 - share) / variance, stats.t.ppf(0.975, clusters - 1))


def test_the_text_gives_each_rate_with_its_interval(shell):
    shell.write("c.csv", "y,s,n\n1,0.8,81\n1,0.2,182\n0,0.8,15\n0,0.2,133\n")
    line = "evaluate c.csv --actual y --score s --frequency n --threshold 0.5"
    assert "0.50 30.8% (25.5% to 36.6%) 89.9% (84.0% to 93.8%)" in shell.run(f"{line} --show cutoffs").words
    words = shell.run(f"{line} --fp 1 --fn 1 --show measures").words
    assert "Specificity 89.9% 84.0% to 93.8%" in words and "NPV 42.2%" in words
    assert shell.json(f"{line} --fp 1 --fn 1")["always flag"]["metrics"]["sensitivity_low"] is None


def test_a_table_of_counts_has_intervals_only_where_its_cases_were_observed():
    def found(metrics, **table):
        return with_intervals_of_counts(metrics, CountTable("A", "A", [], None, **table), Sides(1, (0, 1)))

    no_tn = found(Metrics(tp=81, fn=182, fp=15, sensitivity=81 / 263, precision=81 / 96))
    assert (ends(no_tn, "sensitivity"), ends(no_tn, "specificity")) == (wilson(81 / 263, 263), (None, None))
    halved = Metrics(tp=Fraction(81, 2), fn=91, fp=30, tn=70, sensitivity=81 / 263)
    assert ends(found(halved), "sensitivity") == (None, None)
    assert ends(found(halved, weights=[2, Fraction(1, 2)]), "sensitivity") == wilson(81 / 263, 263)


def test_no_numeric_library_is_imported():
    code = "import sys, stakes.analysis.inference.rates; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_compare_gives_intervals_where_the_counts_allow(shell):
    def found(counts, options=""):
        return shell.json(f"compare --counts 'A: {counts}' --fp 1 --fn 3 {options}")["A"]["metrics"]

    assert ends(found("tp=81 fn=182 fp=15 tn=133"), "npv") == wilson(133 / 315, 315)
    assert ends(found("sensitivity=0.9 specificity=0.8 prevalence=0.1 n=500"), "sensitivity") == wilson(0.9, 50)
    assert ends(found("sensitivity=0.9 specificity=0.8 prevalence=0.1"), "sensitivity") == (None, None)
    logit, error = math.log(3 / 97 * (240 / 418) / (87 / 375)), math.sqrt(1 / 240 - 1 / 418 + 1 / 87 - 1 / 375)
    expected = stats.logistic.cdf(stats.norm.interval(0.95, logit, error))
    assert ends(found("tp=240 fn=178 fp=87 tn=288", "--prevalence 3%"), "precision") == pytest.approx(expected)
