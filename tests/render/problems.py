"""One result of each kind of problem, on simulated cases."""

import numpy as np

import stakes
from stakes import Costs

HOSTILE = ("</script><img src=x onerror=alert(1)>", "=1+1 | $\\frac{a}{$ **b** _c_", "<r>_漢\x1b[31m&amp;</r>")


def simulated(size=1500, seed=0, noise=1.0):
    random = np.random.default_rng(seed)
    signal = random.normal(-1.6, 1.5, size)
    fraud = random.random(size) < 1 / (1 + np.exp(-signal * noise))
    return {
        "outcome": np.where(fraud, "fraud", "valid").tolist(),
        "forest": np.round(1 / (1 + np.exp(-signal - random.normal(0, 0.4, size))), 4),
        "linear": np.round(1 / (1 + np.exp(-2 * signal - random.normal(0, 2, size))), 4),
        "points": np.round(600 - 40 * signal),
        "amount": np.round(random.lognormal(6, 0.9, size), 2),
        "split": ["train", "test"] * (size // 2),
        "day": [f"day {i * 10 // size}" for i in range(size)],
        "region": random.choice(["North", "South", "East", "West"], size).tolist(),
    }


def claims_costs(review=25, recovery=0.6, goodwill=16, cap=2000, times=1, licence=500):
    return Costs.table(
        {
            "pay": {"fraud": f"{times} * min(amount, cap)", "valid": 0},
            "review": {"fraud": "review + (1 - recovery) * amount", "valid": {"staff": "review", "goodwill": goodwill}},
            "deny": {"fraud": 5, "valid": "0.3 * amount + 120"},
        },
        parameters={
            "review": {"value": review, "low": 10, "high": 90, "source": "payroll"},
            "recovery": {"value": recovery, "low": 0.4, "high": 0.95},
            "cap": cap,
        },
        fixed_cost={"forest": licence},
        unit="USD",
        scope="per claim, first 12 months",
        omitted=["intake handling"],
    )


def evaluated(costs, cases=None, **options):
    return stakes.evaluate(cases or simulated(), costs, actual="outcome", positive="fraud", **options)


def _multi_class():
    random, labels = np.random.default_rng(1), ["low", "mid", "high", "urgent"]
    chances = random.dirichlet([2, 1, 0.6, 0.3], 800)
    cases = {"actual": [random.choice(labels, p=row).item() for row in chances]}
    cases |= {f"p_{label}": chances[:, i] for i, label in enumerate(labels)}
    table = {a: {y: max(3 * (j - i), i - j) for j, y in enumerate(labels)} for i, a in enumerate(labels)}
    return stakes.evaluate(cases, Costs.table(table), actual="actual", probabilities="p_{}")


def _hostile():
    model, positive, negative = HOSTILE
    cases = simulated(400)
    cases |= {model: cases["forest"], "outcome": [positive if x == "fraud" else negative for x in cases["outcome"]]}
    cases["region"] = list(HOSTILE[:2]) * 200
    costs = Costs.table(
        {"=SUM(A1)": {positive: 1, negative: 1}, "_$x$": {positive: "loss", negative: 0}},
        parameters={"loss": {"value": 5, "low": 2, "high": 9, "source": "[a](https://example.org) www.example.org"}},
        unit="$",
        scope=model,
        omitted=list(HOSTILE),
    )
    return stakes.evaluate(cases, costs, actual="outcome", positive=positive, score=model, by="region", vary="loss")


def _drift():
    saved = evaluated(Costs.binary(fp=30, fn=120, unit="EUR"), score="forest", split="split").policy
    return stakes.evaluate(simulated(seed=5, noise=0.4), policy=saved, by="day")


LOSS = {"value": 120, "low": 60, "high": 400, "label": "loss on a fraud"}
PROFITS = {"decline": {"fraud": 0, "valid": 0}, "accept": {"fraud": -400, "valid": 90.5}}
COUNTS = ["A: tp=70 fn=30 fp=90 tn=810 fixed_cost=200", "B: tp=55 fn=45 fp=20 tn=880"]
KINDS = {
    "binary": lambda: evaluated(
        Costs.binary(fp=30, fn=120, unit="EUR"), score=["forest", "linear"], split="split", by="region"
    ),
    "cross-validated": lambda: evaluated(Costs.binary(fp=1, fn=5), score="points", lower_is_positive="points"),
    "profit": lambda: evaluated(
        Costs.from_profit(PROFITS, unit="GBP", fixed_cost={"forest": 300}), score="forest", split="split", volume=50000
    ),
    "claims": lambda: evaluated(claims_costs(), score="forest", split="split", capacity={"review": 8}, per="day"),
    "overtime": lambda: evaluated(
        Costs.binary(tp=25, fp=25, fn="0.5 * amount"), score="forest", split="split", capacity=100, overtime=12.5
    ),
    "floors": lambda: evaluated(Costs.binary(fp=30, fn=40), score="forest", split="split", min_sensitivity=0.9),
    "multi-class": _multi_class,
    "drift": _drift,
    "hostile": _hostile,
    "counts": lambda: stakes.compare(COUNTS, Costs.binary(fp=30, fn=120), vary="fn", volume=5000),
    "different cases": lambda: stakes.compare([COUNTS[0], "C: tp=9 fn=1 fp=8 tn=82"], Costs.binary(fp=30, fn=120)),
    "unstated": lambda: stakes.compare(["M: fp=22 fn=4", "N: fp=6 fn=8"], Costs.binary(fp=10, fn="miss"), vary="miss"),
}
BY_EYE = {"score": "forest", "split": "split", "by_eye": 0.3, "choose": "forest stated @ 0.3"}
# Each describes the cut at 0.3, so that its figures can be worked out from the cases. Only some tests need them.
SCALES = {
    "volume": lambda: evaluated(
        Costs.binary(fp=30, fn=120, unit="EUR", fixed_cost={"forest": 20_000}), volume=100_000, **BY_EYE
    ),
    "daily": lambda: evaluated(
        Costs.binary(fp=30, fn="loss", unit="EUR", parameters={"loss": LOSS}),
        capacity=1000,
        per="day",
        vary="loss",
        **BY_EYE,
    ),
    "judged cases": lambda: evaluated(Costs.binary(fp=30, fn=120, unit="EUR"), **BY_EYE),
}
