"""`sweep` against a plain sort and four peers, each finding the cheapest threshold of 1e7 scores."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
import polars_ds
import rapidstats
from empulse.metrics import max_profit_score
from measuring import FN, FP, Row, agree, extra_memory, faster, scored, timed, within
from sklearn.metrics import auc, roc_curve

import stakes

ROWS = 10**7
COSTS = stakes.Costs.binary(fp=FP, fn=FN)


def ours(y, s):
    curve = stakes.sweep(y, s, COSTS)
    return curve.best.threshold, curve.auc


def scikit_learn(y, s):
    fpr, tpr, thresholds = roc_curve(y, s)
    positives = y.sum()
    return thresholds[np.argmin(FP * (len(y) - positives) * fpr - FN * positives * tpr)], auc(fpr, tpr)


def empulse(y, s):
    """It has no AUC, so it is timed on the threshold alone."""
    return max_profit_score.optimal_threshold(y, s, fp_cost=FP, fn_cost=FN), None


def rapid(y, s):
    """The AUC comes from the same table, which is faster than its own second sort."""
    table = rapidstats.metrics.confusion_matrix_at_thresholds(y, s, metrics=["fp", "fn"], strategy="cum_sum")
    fp, fn = (table.filter(pl.col("metric") == name) for name in ("fp", "fn"))
    thresholds, fp, fn = fp["threshold"].to_numpy(), fp["value"].to_numpy(), fn["value"].to_numpy()
    area = np.trapezoid(np.append(0, 1 - fn / y.sum()), np.append(0, fp / fp[-1]))
    return thresholds[np.argmin(FP * fp + FN * fn)], area


def polars_extension(y, s):
    table = pl.DataFrame({"y": y, "s": s}).select(polars_ds.query_tpr_fpr("y", "s").alias("roc")).unnest("roc")
    thresholds, tpr, fpr = (table[name].to_numpy()[::-1] for name in ("threshold", "tpr", "fpr"))
    positives = y.sum()
    best = np.argmin(FP * (len(y) - positives) * fpr - FN * positives * tpr)
    return thresholds[best], np.trapezoid(np.append(0, tpr), np.append(0, fpr))


PEERS = {"scikit-learn": scikit_learn, "empulse": empulse, "rapidstats": rapid, "polars-ds": polars_extension}


def against_peers(y, s) -> tuple[float, dict[str, float]]:
    def cost(threshold):
        return np.where(s >= threshold, FP * (1 - y), FN * y).sum()

    seconds, (threshold, area) = timed(partial(ours, y, s), 7)
    theirs = {}
    for name, peer in PEERS.items():
        theirs[name], (other, other_area) = timed(partial(peer, y, s), 2)
        agree(f"{name}'s least cost", cost(threshold), cost(other))
        agree(f"{name}'s AUC", area, other_area or area, 1e-9)
    return seconds, theirs


def weighted(label: str, y, s, weights, target: float, per_case: bool = False) -> Row:
    """To scikit-learn, a per-case cost of a miss is a weight on the positives."""

    def mine():
        if per_case:
            return stakes.sweep(y, s, stakes.Costs.binary(fp=FP, fn=f"{FN} * size"), columns={"size": weights}).best
        return stakes.sweep(y, s, COSTS, sample_weight=weights).best

    sizes = np.where(y, weights, 1) if per_case else weights
    seconds, best = timed(mine, 5)
    theirs, (fpr, tpr, _) = timed(partial(roc_curve, y, s, sample_weight=sizes), 2)
    least = np.min(FP * (sizes @ (1 - y)) * fpr + FN * (sizes @ y) * (1 - tpr))
    agree(label, best.total_cost, least, 1e-9 * least)
    return faster(f"`sweep`, {label}, against weighted `roc_curve`", seconds, theirs, target)


def run() -> Iterator[Row]:
    random = np.random.default_rng(0)
    y, s = scored(random, ROWS)
    seconds, peers = against_peers(y, s)
    yield within("`sweep`, 5% positive, against one `np.sort`", seconds, timed(partial(np.sort, s), 7)[0], 2)
    yield faster("The same, against `roc_curve` + `auc`", seconds, peers["scikit-learn"], 10)
    memory = [extra_memory(partial(work, y, s)) / 1e6 for work in (ours, scikit_learn)]
    yield within("The same, extra memory", *memory, 0.25, "MB")
    yield faster("The same, against the fastest peer", seconds, min(peers.values()), 8, min(peers, key=peers.get))
    for label, data in {"balanced classes": scored(random, ROWS, 0.5), "three decimals": (y, s.round(3))}.items():
        seconds, peers = against_peers(*data)
        yield faster(
            f"`sweep`, {label}, against the fastest peer", seconds, min(peers.values()), 1, min(peers, key=peers.get)
        )
    weights = random.lognormal(0, 1, ROWS)
    yield weighted("weights", y, s, weights, 20)
    yield weighted("per-case costs", y, s, weights, 20, per_case=True)
    yield weighted("weights and outliers", y, np.concatenate([[1e30, -1e30], s[2:]]), weights, 1)
    yield weighted("weights and heavy ties", y, s.round(1), weights, 1)
    yield weighted("weights, piled near 0 and 1", y, 1 / (1 + (0.2 * (1 - s) / s) ** 25), weights, 1)
