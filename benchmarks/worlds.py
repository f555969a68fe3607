"""Simulated cases, from worlds in which every rule's true cost can be worked out.

Three close models score each case. `a` and `b` are equally good and calibrated, so their rules are truly equal;
`c` is a little weaker and overconfident.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, ndtri, softmax

from stakes import Costs
from stakes.analysis.fitting.candidates import Candidate
from stakes.backends.numpy.evaluator import evaluate
from stakes.core.results import NO_SCORE

# For each model: how far apart the classes are, and by how much its log odds are stretched.
MODELS = {"a": (1.5, 1.0), "b": (1.5, 1.0), "c": (1.4, 1.5)}
CORRELATION = 0.8
AMOUNT_SIGMA = 1.25
CLUSTER_ROWS = 5
# Today's policy flags from this value of c's signal.
TODAY = 0.9

_EDGES = ndtri(np.linspace(0, 1, 401))
_AMOUNTS = np.diff(ndtr(_EDGES - AMOUNT_SIGMA)) * 400  # the mean of each 400th of the amounts, which average 1
_SIGNALS = np.linspace(-6, 8, 4001)


def _noise(random: np.random.Generator, common: np.ndarray) -> np.ndarray:
    return CORRELATION**0.5 * common + (1 - CORRELATION) ** 0.5 * random.normal(size=common.shape)


@dataclass(frozen=True)
class TwoClasses:
    """With `useless` scores every policy costs the same, which is the hardest test of a verdict."""

    prevalence: float
    amounts: bool = False
    useless: bool = False
    clusters: bool = False
    weights: bool = False
    capacity: bool = False
    today: bool = False

    @property
    def miss(self) -> float:
        """A false alarm costs 1, and a miss enough that neither baseline is far from the other."""
        return round((1 if self.useless else 1.5) * (1 - self.prevalence) / self.prevalence, 1)

    @property
    def costs(self) -> Costs:
        return Costs.binary(fp=1, fn=f"{self.miss} * amount" if self.amounts else self.miss)

    @property
    def places(self) -> float:
        """As a share of the cases. It is well under what the models would flag."""
        return 0.15 if self.capacity else 1.0

    @property
    def options(self) -> dict[str, Any]:
        return {
            "score": list(MODELS),
            **({"cluster": "cluster"} if self.clusters else {}),
            **({"weight": "amount"} if self.weights else {}),
            **({"capacity": f"{self.places:.0%}"} if self.capacity else {}),
            **({"decision": "today", "current": "today"} if self.today else {}),
        }

    def score(self, model: str, signal: np.ndarray) -> np.ndarray:
        gap, stretch = MODELS[model]
        return expit(logit(self.prevalence) + stretch * gap * (signal - gap / 2))

    def draw(self, random: np.random.Generator, rows: int) -> dict[str, np.ndarray]:
        # The rows of a cluster share their outcome and most of their scores' noise.
        cluster = np.arange(rows) // (CLUSTER_ROWS if self.clusters else 1)
        positive, common = (random.random(rows) < self.prevalence)[cluster], random.normal(size=rows)[cluster]
        signals = {model: self._gap(model) * positive + _noise(random, common) for model in MODELS}
        return {
            "y": positive.astype(int),
            "amount": random.lognormal(-(AMOUNT_SIGMA**2) / 2, AMOUNT_SIGMA, rows),
            "today": (signals["c"] >= TODAY).astype(int),
            "cluster": cluster,
            **{model: self.score(model, signal) for model, signal in signals.items()},
        }

    def _gap(self, model: str | None) -> float:
        return 0 if self.useless or model is None else MODELS["c" if model == "today" else model][0]

    def true_cost(self, policy: Candidate) -> float:
        """Per case, from the signal at which the rule starts to flag each size of amount."""
        amounts = _AMOUNTS if self.amounts else np.ones(1)
        # A rule that reads no score fills its places at random, as a useless score would.
        gap = self._gap(policy.model) if policy.final.columns else 0
        if policy.kind == NO_SCORE:
            return self._cost_without_score(policy, amounts)
        starts = self._starts(policy, amounts)

        def excess(price: float) -> float:
            start = starts(price)
            return np.mean(self.prevalence * ndtr(gap - start) + (1 - self.prevalence) * ndtr(-start)) - self.places

        start = starts(brentq(excess, 0, 1e6) if excess(0) > 1e-9 else 0)
        missed, alarms = np.mean(self.miss * amounts * ndtr(start - gap)), np.mean(ndtr(-start))
        return float(self.prevalence * missed + (1 - self.prevalence) * alarms)

    def _cost_without_score(self, policy: Candidate, amounts: np.ndarray) -> float:
        """It flags the amounts for which it asks, from the largest down, until its places or its quota are full."""
        decider = policy.final
        asks = evaluate(decider.rule.term, {"amount": amounts}) == 0
        room = min([self.places, *(float(x.bound) for x in decider.quotas)])
        flagged = np.clip(room * len(amounts) - np.arange(len(amounts))[::-1], 0, 1) * asks
        return float(np.mean(self.prevalence * self.miss * amounts * (1 - flagged) + (1 - self.prevalence) * flagged))

    def _starts(self, policy: Candidate, amounts: np.ndarray) -> Any:
        """Those signals, as a function of a price that rises until the flags fit the capacity."""
        rule, model = policy.final.rule, policy.model
        if rule.weighs_costs:
            chances = evaluate(policy.final.pricing.probabilities.by_outcome[0], {model: self.score(model, _SIGNALS)})
            return lambda price: np.interp((1 + price) / (1 + self.miss * amounts), chances, _SIGNALS, -9, 99)
        if rule.is_already_made:
            start = TODAY
        elif rule.threshold is None:
            start = -9 if rule.takes(0) and not rule.takes(1) else 99
        else:
            gap, stretch = MODELS[model]
            start = (
                logit(np.clip(rule.threshold, 1e-15, 1 - 1e-15)) - logit(self.prevalence)
            ) / stretch / gap + gap / 2
        return lambda price: np.array([start + price])


_CORNERS = np.array([[0, 1], [-(3**0.5) / 2, -0.5], [3**0.5 / 2, -0.5]]) / 3**0.5  # 1 apart
_PLANE = np.stack(np.meshgrid(*[np.linspace(-5, 5, 151)] * 2), axis=-1).reshape(-1, 2)


@dataclass(frozen=True)
class ThreeClasses:
    """`prevalence` is the share of the rarest class. A model's signal is a point in the plane."""

    prevalence: float
    amounts = useless = weights = clusters = False

    @property
    def shares(self) -> np.ndarray:
        return np.array([0.6, 0.4, 0]) * (1 - self.prevalence) + [0, 0, self.prevalence]

    @property
    def matrix(self) -> np.ndarray:
        """By action and outcome. Errors on each class add up to about the same."""
        return (1 - np.eye(3)) * np.round(np.array([1, 1.2, 1.4]) / self.shares, 1)

    @property
    def costs(self) -> Costs:
        return Costs.table({f"say {a}": dict(enumerate(row.tolist())) for a, row in enumerate(self.matrix)})

    @property
    def options(self) -> dict[str, Any]:
        return {"probabilities": [f"{model}{{}}" for model in MODELS]}

    def _columns(self, model: str, signals: np.ndarray) -> dict[str, np.ndarray]:
        gap, stretch = MODELS[model]
        chances = softmax(np.log(self.shares) + stretch * gap * signals @ _CORNERS.T, axis=1)
        return {f"{model}{outcome}": column for outcome, column in enumerate(chances.T)}

    def draw(self, random: np.random.Generator, rows: int) -> dict[str, np.ndarray]:
        outcomes, common = random.choice(3, rows, p=self.shares), random.normal(size=(rows, 2))
        cases = {"y": outcomes, "cluster": np.arange(rows)}
        for model, (gap, _) in MODELS.items():
            cases |= self._columns(model, gap * _CORNERS[outcomes] + _noise(random, common))
        return cases

    def true_cost(self, policy: Candidate) -> float:
        model = policy.model or "a"
        actions = evaluate(policy.final.rule.term, self._columns(model, _PLANE))
        densities = softmax(-((_PLANE[:, None] - MODELS[model][0] * _CORNERS) ** 2).sum(axis=2) / 2, axis=0)
        return float((self.matrix[actions] * densities).sum(axis=0) @ self.shares)
