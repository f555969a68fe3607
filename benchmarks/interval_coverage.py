"""How often the 95% intervals hold, in a world where every rule's true cost can be worked out.

    python benchmarks/interval_coverage.py [RUNS]

Three close models score each case. `a` and `b` are equally good and calibrated, so their rules are truly equal;
`c` is a little weaker and overconfident. Where scores are `useless`, every policy costs the same, which is the
hardest test of a verdict on the winner. Each run calls `stakes.evaluate` as a user would.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from multiprocessing import get_context

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

import stakes
from stakes.backends.numpy.evaluator import evaluate
from stakes.core.rules import Always, Bands

# For each model: how far apart the classes are, and by how much its log odds are stretched.
MODELS = {"a": (1.5, 1.0), "b": (1.5, 1.0), "c": (1.4, 1.5)}
CORRELATION = 0.8
AMOUNT_SIGMA = 1.25
KINDS = CONSTANT, SKEWED, USELESS, CLUSTERS, WEIGHTS = (
    "constant costs",
    "skewed amounts",
    "useless scores",
    "clusters",
    "weights",
)

_EDGES = ndtri(np.linspace(0, 1, 401))
_AMOUNTS = np.diff(ndtr(_EDGES - AMOUNT_SIGMA)) * 400  # the mean of each 400th of the amounts, which average 1
_SIGNALS = np.linspace(-6, 8, 4001)


@dataclass(frozen=True)
class Setting:
    cases: int
    prevalence: float
    kind: str
    split: bool

    @property
    def amounts(self) -> bool:
        return self.kind == SKEWED

    @property
    def useless(self) -> bool:
        return self.kind == USELESS

    @property
    def miss(self) -> float:
        """A false alarm costs 1, and a miss enough that neither baseline is far from the other."""
        return round((1 if self.useless else 1.5) * (1 - self.prevalence) / self.prevalence, 1)

    def score(self, model: str, signal: np.ndarray) -> np.ndarray:
        gap, stretch = MODELS[model]
        return expit(logit(self.prevalence) + stretch * gap * (signal - gap / 2))

    def draw(self, random: np.random.Generator) -> dict[str, np.ndarray]:
        # Five rows of a cluster share their outcome and most of their scores' noise.
        cluster = np.arange(self.cases) // (5 if self.kind == CLUSTERS else 1)
        positive, common = (
            (random.random(self.cases) < self.prevalence)[cluster],
            random.normal(size=self.cases)[cluster],
        )
        cases = {"y": positive, "amount": random.lognormal(-(AMOUNT_SIGMA**2) / 2, AMOUNT_SIGMA, self.cases)}
        for model, (gap, _) in MODELS.items():
            noise = CORRELATION**0.5 * common + (1 - CORRELATION) ** 0.5 * random.normal(size=self.cases)
            cases[model] = self.score(model, gap * positive * (not self.useless) + noise)
        return {**cases, "cluster": cluster, "split": np.where(cluster % 2, "test", "train")}

    def true_cost(self, policy) -> float:
        """Per case, from the signal at which the rule starts to flag each size of amount."""
        rule, amounts = policy.decider.rule, _AMOUNTS if self.amounts else np.ones(1)
        gap = MODELS[policy.model][0] if policy.model else 0
        if isinstance(rule, Always) or (isinstance(rule, Bands) and not rule.cuts):
            start = -np.inf if rule.takes(policy.flag) else np.inf
        elif isinstance(rule, Bands):
            start = (logit(rule.cuts[0]) - logit(self.prevalence)) / MODELS[policy.model][1] / gap + gap / 2
        else:
            scores = {policy.model: self.score(policy.model, _SIGNALS)}
            chances = evaluate(rule.probabilities.by_outcome[policy.positive], scores)
            start = np.append(_SIGNALS, np.inf)[np.searchsorted(chances, 1 / (1 + self.miss * amounts))]
        missed, alarms = np.mean(self.miss * amounts * ndtr(start - gap * (not self.useless))), np.mean(ndtr(-start))
        return float(self.prevalence * missed + (1 - self.prevalence) * alarms)


def one_run(setting: Setting, random: np.random.Generator) -> tuple[bool, ...]:
    """Whether the best's cost, its saving and all its leads were covered; a false verdict; and an in-sample result."""
    while True:
        cases = setting.draw(random)
        halves = [cases["y"][cases["split"] == part] for part in ("train", "test")] if setting.split else (cases["y"],)
        if all(half.any() for half in halves):  # otherwise `evaluate` refuses
            break
    costs = stakes.Costs.binary(fp=1, fn=f"{setting.miss} * amount" if setting.amounts else setting.miss)
    options = {CLUSTERS: {"cluster": "cluster"}, WEIGHTS: {"weight": "amount"}}.get(setting.kind, {})
    result = stakes.evaluate(
        cases, costs, actual="y", score=list(MODELS), split="split" if setting.split else None, **options
    )
    best = result[result.recommended]
    truth = {name: setting.true_cost(policy) * float(best.cases) for name, policy in result.specs.items()}
    lead = {name: cost - truth[best.name] for name, cost in truth.items()}
    return (
        best.low <= truth[best.name] <= best.high,
        all(saving.low <= lead[saving.against] <= saving.high for saving in best.savings),
        all(each.low <= lead[each.against] <= each.high for each in result.differences),
        any(each.established and lead[each.against] <= 1e-9 for each in result.differences),
        result.basis == "in-sample",
    )


def rates(setting: Setting, runs: int) -> np.ndarray:
    random = np.random.default_rng(
        [setting.cases, round(100 * setting.prevalence), KINDS.index(setting.kind), setting.split]
    )
    return np.mean([one_run(setting, random) for _ in range(runs)], axis=0)


def main(runs: int) -> None:
    sizes, designs = (200, 2_000, 20_000), (True, False)
    grid = [
        *product(sizes, (0.01, 0.1, 0.5), (CONSTANT, SKEWED), designs),
        *product(sizes, [0.5], [USELESS], designs),
        *product(sizes[:2], [0.1], (CLUSTERS, WEIGHTS), designs),
    ]
    settings = [Setting(*each) for each in grid]
    print("| Cases | Positive | Setting | Judged by | Cost | Savings | All leads | False verdict |")
    print("|---:|---:|---|---|---:|---:|---:|---:|")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for setting, (*found, in_sample) in zip(
            settings, pool.map(rates, settings, [runs] * len(settings)), strict=True
        ):
            design = "split" if setting.split else "folds" + f" ({in_sample:.0%} in-sample)" * bool(in_sample)
            cells = [
                f"{setting.cases:,}",
                f"{setting.prevalence:.0%}",
                setting.kind,
                design,
            ]
            print("| " + " | ".join([*cells, *(f"{rate:.1%}" for rate in found)]) + " |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
