"""`decide_one`, against `LogisticRegression.predict_proba` on one row."""

from collections.abc import Callable, Iterator

import numpy as np
from measuring import FN, FP, Row, faster, scored, timed
from sklearn.linear_model import LogisticRegression

import stakes

CALLS = 10_000


def _repeated(call: Callable[[], object]) -> float:
    return timed(lambda: [call() for _ in range(CALLS)], 5)[0]


def run() -> Iterator[Row]:
    random = np.random.default_rng(0)
    y, s = scored(random, 20_000)
    cases = {"y": y, "s": s, "amount": random.lognormal(0, 1, len(y))}
    model, row = LogisticRegression().fit(np.column_stack([s, cases["amount"]]), y), np.array([[0.2, 1.5]])
    theirs = _repeated(lambda: model.predict_proba(row))
    rules = {
        "a threshold": stakes.Costs.binary(fp=FP, fn=FN),
        "calibrated, with an amount": stakes.Costs.binary(fp=FP, fn=f"{FN} * amount"),
    }
    for label, costs in rules.items():
        policy = stakes.evaluate(cases, costs, actual="y", score="s").policy_named("s calibrated")
        ours = _repeated(lambda policy=policy: policy.decide_one({"s": 0.2, "amount": 1.5}))
        yield faster(f"{CALLS:,} calls of `decide_one`, {label}, against `predict_proba` on one row", ours, theirs, 5)
