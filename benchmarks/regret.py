"""What the recommended rule costs on new cases, beside exact tuning and scikit-learn's tuner.

    python benchmarks/regret.py FOLDER [DRAWS]

FOLDER holds CSV files with a 0/1 `outcome` and a column of scores for any of MODELS. Each draw takes some rows to
tune on. Regret is the rule's cost on all the other rows, over that of the best threshold in hindsight there, minus one.
"""

import sys
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from loading import evaluation_of
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV

from stakes import Costs
from stakes.backends.numpy.evaluator import evaluate

MODELS = ("logistic", "forest", "boosting", "naive_bayes", "svm_margin", "weighted")
SIZES = (200, 1_000, 5_000)
MISSES = (1, 5, 20)  # in false alarms
RULES = ("stakes", "exact", "peer")
_FLAG = 0


class Scored(ClassifierMixin, BaseEstimator):
    """A model that is already trained: its one feature is its score."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Scored":
        self.classes_ = np.array([0, 1])
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return X[:, 0]


def cost(y: np.ndarray, flagged: np.ndarray, miss: float) -> float:
    return float(np.where(flagged, 1 - y, miss * y).sum())


def best_threshold(y: np.ndarray, scores: np.ndarray, miss: float) -> float:
    """By trying every one. Of equals, the highest."""
    levels, level_of = np.unique(scores, return_inverse=True)
    cost_of_passing = np.append(0, np.cumsum(np.bincount(level_of, np.where(y, miss, -1))))
    return float(np.append(levels, np.inf)[len(levels) - cost_of_passing[::-1].argmin()])


def regrets(y: np.ndarray, scores: np.ndarray, tuning: np.ndarray, miss: float) -> dict[str, float]:
    """By RULES. `tuning` says which rows they may see."""
    known_y, known, new_y, new = y[tuning], scores[tuning], y[~tuning], scores[~tuning]
    with evaluation_of({"y": known_y, "s": known}, Costs.binary(fp=1, fn=miss), score="s") as evaluation:
        name = evaluation.described_with_leads()[0].name
        rule = evaluation.scoring.candidates[evaluation.scoring.position(name)].final.rule
    peer = TunedThresholdClassifierCV(Scored(), scoring=make_scorer(cost, greater_is_better=False, miss=miss))
    flags = (
        evaluate(rule.term, {"s": new}) == _FLAG,
        new >= best_threshold(known_y, known, miss),
        peer.fit(known[:, None], known_y).predict(new[:, None]),
    )
    least = cost(new_y, new >= best_threshold(new_y, new, miss), miss)
    return {name: cost(new_y, flagged, miss) / least - 1 for name, flagged in zip(RULES, flags, strict=True)}


def measure(task: tuple[Path, str], draws: int) -> list[dict[str, object]]:
    (path, model), rows = task, []
    data, name = pl.read_csv(path, infer_schema_length=None), path.name.partition(".")[0]
    y, scores = data["outcome"].to_numpy(), data[model].to_numpy()
    random = np.random.default_rng(zlib.crc32(f"{name} {model}".encode()))
    for size, miss, _ in product(SIZES, MISSES, range(draws)):
        while y[tuning := random.permutation(len(y)) < size].sum() < 5:  # The peer needs a positive in each fold.
            pass
        rows.append({"data": name, "model": model, "cases": size, "miss": miss, **regrets(y, scores, tuning, miss)})
    return rows


def _line(label: str, runs: pl.DataFrame) -> None:
    ours, exact, peer = runs.select(RULES).mean().row(0)
    print(f"| {label} | {ours:.1%} | {exact:.1%} | {peer:.1%} | {ours / exact:.2f} | {ours / peer:.2f} |")


def main(folder: Path, draws: int) -> None:
    files = sorted(folder.glob("*.csv*"))
    tasks = [
        (path, model) for path in files for model in MODELS if model in pl.read_csv(path, infer_schema=False).columns
    ]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        runs = pl.DataFrame([row for rows in pool.map(partial(measure, draws=draws), tasks) for row in rows])
    print("| Settings | stakes | Exact tuning | scikit-learn | Over exact | Over scikit-learn |")
    _line("All", runs)
    for key in ("cases", "miss", "model", "data"):
        for (value,), group in runs.group_by(key, maintain_order=True):
            _line(f"{key} {value}", group)
    setting = ["data", "model", "cases", "miss"]
    means = runs.group_by(setting).mean().sort(pl.col("exact") - pl.col("stakes"))
    losses = [(means["stakes"] > means[rival] + 0.01).sum() for rival in RULES[1:]]
    print(
        f"\nOf {len(means)} settings, {losses[0]} lose over a point to exact tuning, and {losses[1]} to scikit-learn."
    )
    for worst in means.head(5).iter_slices(1):
        _line(", ".join(map(str, worst.select(setting).row(0))), worst)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 50)
