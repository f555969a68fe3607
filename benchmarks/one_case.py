"""`decide_one`, against `LogisticRegression.predict_proba` on one row."""

from collections.abc import Callable, Iterator
from functools import partial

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
    cases["region"] = random.choice(["north", "south"], len(y))
    by_amount = stakes.Costs.binary(fp=FP, fn=f"{FN} * amount")
    strategy = {"force": ["flag if region == 'north' and amount > 9", "pass if amount < 0.1"], "tune_by": "region"}
    rules = {
        "a threshold": (stakes.Costs.binary(fp=FP, fn=FN), {}, "s calibrated"),
        "calibrated, with an amount": (by_amount, {}, "s calibrated"),
        "by segment, after two knock-outs": (by_amount, strategy, "s segmented"),
    }
    for label, (costs, options, name) in rules.items():
        policy = stakes.evaluate(cases, costs, actual="y", score="s", **options).policy_named(name)
        ours = _repeated(partial(policy.decide_one, {"s": 0.2, "amount": 1.5, "region": "south"}))
        yield faster(f"{CALLS:,} calls of `decide_one`, {label}, against `predict_proba` on one row", ours, theirs, 5)
