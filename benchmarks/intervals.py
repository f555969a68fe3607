"""A paired interval on 1e6 rows, against `scipy.stats.bootstrap` with 1,000 resamples."""

from collections.abc import Iterator

import numpy as np
from measuring import FN, FP, Row, agree, faster, scored, timed
from scipy.stats import bootstrap

import stakes
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.fitting.method import Fit
from stakes.analysis.inference.variance import Uncertainty
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Splits
from stakes.backends.numpy.store import Store
from stakes.core.decider import Decider
from stakes.core.rules import Bands, Score
from stakes.io.cases.layout import Layout
from stakes.io.loading import load_cases
from stakes.io.reading.options import ReadOptions

ROWS = 10**6
THRESHOLDS = (0.17, 0.5)


def paired(label: str, cases: dict[str, np.ndarray], per_case: bool, target: float) -> Row:
    """Our clock covers deciding, tallying and the interval. SciPy's starts from the ready differences."""
    y, s = cases["y"], cases["s"]
    costs = stakes.Costs.table({"flag": {1: 0, 0: FP}, "pass": {1: f"{FN} * amount" if per_case else FN, 0: 0}})
    miss = FN * cases["amount"] if per_case else FN
    first, second = (np.where(s >= threshold, FP * (1 - y), miss * y).astype(float) for threshold in THRESHOLDS)
    theirs, result = timed(
        lambda: bootstrap([second - first], np.sum, n_resamples=1000, batch=20, method="percentile", rng=0), 1
    )

    rules = [Candidate(str(t), "s", "stated", Fit(Decider(Bands(Score("s"), (t,), (1, 0))))) for t in THRESHOLDS]
    with Store() as store:
        loaded = load_cases(store, cases, None, Layout("y", {"s": "", "amount": ""}), ReadOptions())

        def interval() -> tuple[float, float]:
            scoring = Scoring(Problem(loaded, costs, 0, Splits.in_sample(1), []), rules, for_intervals=True)
            down, up = Uncertainty(scoring.moments, {}, {}).spread(0, 1).margins()
            total = float(scoring.policies[1].total_cost - scoring.policies[0].total_cost)
            return total - down, total + up

        ours, ends = timed(interval, 7)
    for mine, other in zip(ends, result.confidence_interval, strict=True):
        agree(label, mine, other, 0.3 * result.standard_error)
    return faster(f"A paired interval, {label}, against `scipy.stats.bootstrap`", ours, theirs, target)


def run() -> Iterator[Row]:
    random = np.random.default_rng(0)
    y, s = scored(random, ROWS)
    cases = {"y": y, "s": s, "amount": random.lognormal(0, 1, ROWS)}
    yield paired("constant costs", cases, False, 500)
    yield paired("per-case costs", cases, True, 10)
