"""`CostDecisionClassifier` beside scikit-learn's `TunedThresholdClassifierCV`, both with their defaults."""

import time
from collections.abc import Iterator

import numpy as np
from measuring import Row, timed
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV

from stakes import Costs
from stakes.sklearn import CostDecisionClassifier

# The share of positives, the cost of a miss where a false alarm costs 1, and the cases to fit on.
SETTINGS = [(0.2, 5, 20_000), (0.02, 50, 50_000), (0.001, 1000, 200_000)]
HELD_OUT = 1_000_000
FEATURES = 10
SEEDS = range(5)


def simulate(random: np.random.Generator, rows: int, prevalence: float) -> tuple[np.ndarray, np.ndarray]:
    """Two normal clouds, two standard deviations apart."""
    y = (random.random(rows) < prevalence).astype(int)
    return random.normal(size=(rows, FEATURES)) + y[:, None] * 2 / FEATURES**0.5, y


def cost_per_case(y: np.ndarray, flagged: np.ndarray, miss: float) -> float:
    return float(np.where(flagged, 1 - y, miss * y).mean())


def measure(prevalence: float, miss: float, rows: int, seed: int) -> np.ndarray:
    """Held-out cost and seconds to fit: ours, then the peer's. Last, the seconds that reading our `result_` adds."""
    random = np.random.default_rng(seed)
    (X, y), (new_X, new_y) = (simulate(random, size, prevalence) for size in (rows, HELD_OUT))
    ours = CostDecisionClassifier(LogisticRegression(), Costs.binary(fp=1, fn=miss))
    scorer = make_scorer(cost_per_case, greater_is_better=False, miss=miss)
    figures = []
    for model in (ours, TunedThresholdClassifierCV(LogisticRegression(), scoring=scorer)):
        start = time.perf_counter()
        model.fit(X, y)
        seconds = time.perf_counter() - start
        figures.append((cost_per_case(new_y, model.predict(new_X), miss), seconds))
    figures.append((0, timed(lambda: ours.result_, 1)[0]))
    return np.array(figures)


def run() -> Iterator[Row]:
    measure(0.2, 5, 1000, 0)  # Late imports are not part of a fit.
    for prevalence, miss, rows in SETTINGS:
        ours, peer, (_, reading) = sum(measure(prevalence, miss, rows, seed) for seed in SEEDS)
        cost, seconds = ours / peer
        work = f"The estimator, {rows:,} cases, {prevalence * 100:g}% positive, against `TunedThresholdClassifierCV`"
        yield (
            work,
            f"{cost:.3f} x the held-out cost; {seconds:.2f} x the time to fit"
            f" ({(ours[1] + reading) / peer[1]:.2f} x with `result_` read)",
            "at most 1 x the time",
            seconds <= 1,
        )
