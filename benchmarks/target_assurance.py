"""How often a rule that is tuned with `assure` truly keeps its floors and targets.

    python benchmarks/target_assurance.py [RUNS]

Scores are Beta(1, 6) and calibrated, so 14% of the cases are positive. The truth is the rule's rates on 200,000 other
cases, each counted by its chance of being positive.
"""

import sys
import zlib
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from loading import evaluation_of

from stakes import Costs
from stakes.analysis.evaluation.judging.compliance import Compliance
from stakes.backends.numpy.evaluator import evaluate
from stakes.core.constraints import Target

# In each, the targets bind.
KINDS: dict[str, tuple[Costs, dict[str, Any]]] = {
    "sensitivity": (Costs.binary(fp=1, fn=2), {"min_sensitivity": 0.8}),
    "precision": (Costs.binary(fp=1, fn=10), {"min_precision": 0.25}),
    "approval and bad rate": (Costs.binary(fp=1, fn=2), {"min_share": "pass=50%", "max_positive_rate": "pass=10%"}),
    "share, with amounts": (Costs.binary(fp=1, fn="5 * amount"), {"max_share": "flag=10%"}),
}


@dataclass(frozen=True)
class Setting:
    kind: str
    cases: int
    assure: float | None


@dataclass(frozen=True)
class Held:
    """`share` is of the runs that gave a rule; `said` is the mean chance that those reported."""

    share: float
    said: float


def _draw(random: np.random.Generator, size: int) -> dict[str, np.ndarray]:
    scores = random.beta(1, 6, size)
    return {"y": (random.random(size) < scores) * 1, "s": scores, "amount": random.lognormal(0, 1, size)}


@cache
def _population() -> dict[str, np.ndarray]:
    return _draw(np.random.default_rng(0), 200_000)


def _rate(target: Target, counts: list[list[float]]) -> float | None:
    used, among = (
        sum(counts[each.action][y] for each in cells for y in (0, 1) if each.outcome in (None, y))
        for cells in (target.usage, target.among)
    )
    return used / among if among else None


def held(setting: Setting, runs: int) -> Held:
    random, (costs, options) = np.random.default_rng(zlib.crc32(repr(setting).encode())), KINDS[setting.kind]
    population, outcomes = _population(), []
    for _ in range(runs):
        with evaluation_of(
            _draw(random, setting.cases), costs, score="s", in_sample=True, assure=setting.assure, **options
        ) as evaluation:
            scoring = evaluation.scoring
            if (position := scoring.positions_by_method("s").get("constrained")) is None:
                continue
            actions = evaluate(scoring.candidates[position].final.rule.term, population)
            chances = [population["s"] if y == scoring.problem.positive else 1 - population["s"] for y in (0, 1)]
            counts = [[float(each @ (actions == action)) for each in chances] for action in (0, 1)]
            is_kept = all(target.is_kept_at(_rate(target, counts)) for target in scoring.problem.constraints)
            outcomes.append((is_kept, Compliance(scoring, scoring.problem.constraints).chances(position).prod()))
    return Held(*np.mean(outcomes, axis=0).tolist())


def main(runs: int) -> None:
    levels = (None, 0.8, 0.9, 0.95)
    print("| Target | Cases | No margin | 80% | 90% | 95% |\n|---|---:|---:|---:|---:|---:|")
    for kind, cases in product(KINDS, (500, 5_000)):
        cells = (held(Setting(kind, cases, assure), runs) for assure in levels)
        print(f"| {kind} | {cases:,} | {' | '.join(f'{x.share:.0%} ({x.said:.0%})' for x in cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
