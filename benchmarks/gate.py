"""How often the gate passes a model that is dearer by exactly the margin, and one that is as good as today's.

    python benchmarks/gate.py [RUNS]

It prints the table of docs/how-it-works/uncertainty.md.
"""

import sys
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context

import numpy as np
from loading import evaluation_of
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr

from stakes import Costs

PREVALENCE, MISS = 0.2, 5
# How far apart today's model puts the two outcomes, and how much of its noise the new models share.
TODAYS_GAP, CORRELATION = 1.5, 0.95
SIGMA, CLUSTER_ROWS = 1.25, 5
SIZES = (2_000, 20_000)


def best_cut(gap: float) -> float:
    """Return the signal from which flagging is cheaper, for a model that puts the outcomes this far apart."""
    return float(gap / 2 - logit(PREVALENCE) / gap - np.log(MISS) / gap)


def true_cost(gap: float) -> float:
    """Return what that model's best cut costs for a case. A false alarm costs 1."""
    return float(PREVALENCE * MISS * ndtr(best_cut(gap) - gap) + (1 - PREVALENCE) * ndtr(-best_cut(gap)))


@dataclass(frozen=True)
class Setting:
    """New models come as decisions, whose true cost is exact, or else as scores, whose fitted rule costs a bit more."""

    name: str
    margin: float = 0.02
    models: int = 1
    is_fitted: bool = False
    in_money: bool = False
    amounts: bool = False
    weights: bool = False
    clusters: bool = False

    def passes(self, random: np.random.Generator, rows: int, gap: float) -> bool:
        """Draw one sample, and return whether it passes the gate."""
        cluster = np.arange(rows) // (CLUSTER_ROWS if self.clusters else 1)
        positive, common = (random.random(rows) < PREVALENCE)[cluster], random.normal(size=rows)[cluster]

        def signal(gap: float) -> np.ndarray:
            return gap * positive + CORRELATION**0.5 * common + (1 - CORRELATION) ** 0.5 * random.normal(size=rows)

        def output(signals: np.ndarray) -> np.ndarray:
            if self.is_fitted:
                return expit(logit(PREVALENCE) + gap * (signals - gap / 2))
            return (signals >= best_cut(gap)).astype(int)

        new = {f"new{number}": output(signal(gap)) for number in range(self.models)}
        cases = {
            "y": positive.astype(int),
            "amount": random.lognormal(-(SIGMA**2) / 2, SIGMA, rows),
            "cluster": cluster,
            "today": (signal(TODAYS_GAP) >= best_cut(TODAYS_GAP)).astype(int),
            **new,
        }
        with evaluation_of(
            cases,
            Costs.binary(fp=1, fn=f"{MISS} * amount" if self.amounts else MISS),
            score=list(new) if self.is_fitted else [],
            decision=["today"] if self.is_fitted else ["today", *new],
            current="today",
            weight="amount" if self.weights else None,
            cluster="cluster" if self.clusters else None,
            gate=self.margin * true_cost(TODAYS_GAP) if self.in_money else f"{self.margin:.0%}",
        ) as evaluation:
            return evaluation.gate.result().passed

    def pass_rate(self, rows: int, runs: int, *, is_equal: bool) -> float:
        """Return the share of samples that pass, if the new models equal today's or else are dearer by the margin."""
        wanted = (1 + self.margin) * true_cost(TODAYS_GAP)
        gap = TODAYS_GAP if is_equal else brentq(lambda gap: true_cost(gap) - wanted, 0.1, TODAYS_GAP)
        random = np.random.default_rng([zlib.crc32(self.name.encode()), rows, is_equal])
        return float(np.mean([self.passes(random, rows, gap) for _ in range(runs)]))


SETTINGS = (
    Setting("One model"),
    Setting("The margin in money", in_money=True),
    Setting("The best of five models", models=5),
    Setting("A rule fitted by folds", is_fitted=True),
    Setting("Skewed amounts", amounts=True),
    Setting("Weights", weights=True),
    Setting("Clusters", clusters=True),
    Setting("A margin of 5%", margin=0.05),
    Setting("A margin of 20%", margin=0.2),
)


def row(setting: Setting, runs: int) -> str:
    """Return the setting's row of the table."""
    rates = (setting.pass_rate(rows, runs, is_equal=is_equal) for is_equal in (False, True) for rows in SIZES)
    return f"| {setting.name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |"


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 500
    headings = (f"{truth}, {rows:,} cases" for truth in ("At the margin", "Equal") for rows in SIZES)
    print(f"| Setting | {' | '.join(headings)} |\n|---|{'---:|' * 2 * len(SIZES)}")
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for line in pool.map(row, SETTINGS, [runs] * len(SETTINGS)):
            print(line, flush=True)
