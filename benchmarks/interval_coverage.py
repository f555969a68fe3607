"""How often the 95% intervals hold, how wide they are, and how often a real saving is established.

    python benchmarks/interval_coverage.py [RUNS] [KIND ...]

It prints a row for each setting, and then the summary of docs/how-it-works/uncertainty.md.
"""

import sys
import zlib
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from multiprocessing import get_context
from typing import Any

import numpy as np
from loading import evaluation_of
from worlds import ThreeClasses, TwoClasses

from stakes import StakesError
from stakes.core.intervals import NORMAL_QUANTILE

KINDS: dict[str, dict[str, bool] | None] = {
    "constant costs": {},
    "skewed amounts": {"amounts": True},
    "useless scores": {"useless": True},
    "weights": {"weights": True},
    "clusters": {"clusters": True},
    "capacity": {"capacity": True},
    "capacity, skewed amounts": {"capacity": True, "amounts": True},
    "today's policy": {"today": True},
    "today's policy, skewed amounts": {"today": True, "amounts": True},
    "three classes": None,
}
BANDS = {"under 10": 0, "10 to 49": 10, "50 to 499": 50, "500 or more": 500}


@dataclass(frozen=True)
class Setting:
    kind: str
    cases: int
    prevalence: float
    split: bool

    @property
    def world(self) -> TwoClasses | ThreeClasses:
        features = KINDS[self.kind]
        return ThreeClasses(self.prevalence) if features is None else TwoClasses(self.prevalence, **features)

    @property
    def band(self) -> str:
        positives = self.cases * self.prevalence / (2 if self.split else 1)
        return [name for name, least in BANDS.items() if positives >= least][-1]


@dataclass(frozen=True)
class Rates:
    """Of the recommended policy. `saving` is the worst covered of its savings.

    `width` and `power` are of the saving against today's policy, or else against the truly cheapest baseline.
    """

    cost: float
    saving: float
    false_verdicts: float
    width: float
    power: float


def one_run(setting: Setting, random: np.random.Generator) -> dict[str, Any]:
    world = setting.world
    cases = world.draw(random, setting.cases)
    cases["split"] = np.where(cases["cluster"] % 2, "test", "train")
    with evaluation_of(cases, world.costs, split="split" if setting.split else None, **world.options) as evaluation:
        best, differences = evaluation.described_with_leads()
        candidates = (evaluation.scoring.candidates[position] for position in evaluation.scoring.choices)
        truth = {each.name: world.true_cost(each) * float(best.cases) for each in candidates}
    lead = {name: cost - truth[best.name] for name, cost in truth.items()}
    slack = 1e-6 * abs(truth[best.name])  # The truth is a numerical integral.
    references = [each.name for each in evaluation.scoring.policies if each.is_baseline or each.rule == "given"]
    reference = "today given" if "today given" in references else min(references, key=truth.__getitem__)
    return {
        "cost": best.low - slack <= truth[best.name] <= best.high + slack,
        "false": any(each.established and lead[each.against] <= slack for each in differences),
        "power": any(each.established and each.against == reference for each in differences),
        "reference": reference,
        "savings": {
            x.against: (x.low - slack <= lead[x.against] <= x.high + slack, x.high - x.low, x.total - lead[x.against])
            for x in best.savings
        },
    }


def rates(setting: Setting, runs: int) -> Rates:
    random, results = np.random.default_rng(zlib.crc32(repr(setting).encode())), []
    while len(results) < runs:
        try:
            results.append(one_run(setting, random))
        except StakesError:  # A sample without a positive is refused, and drawn again.
            continue
    covered, widths = [], {}
    for name in {name for run in results for name in run["savings"]}:
        holds, width, error = np.array([run["savings"][name] for run in results if name in run["savings"]], float).T
        covered.append(1 - (1 - holds).sum() / runs)
        widths[name] = np.median(width) / (2 * NORMAL_QUANTILE * error.std())
    cost, false, power = (float(np.mean([run[key] for run in results])) for key in ("cost", "false", "power"))
    return Rates(cost, min(covered), false, widths[results[0]["reference"]], power)


def settings(kinds: list[str]) -> list[Setting]:
    few = [(200, 0.1), (2_000, 0.1), (4_000, 0.25)]
    sizes = {
        "constant costs": [*product((200, 2_000), (0.01, 0.1, 0.5)), (20_000, 0.01), (20_000, 0.1)],
        "useless scores": [(200, 0.1), (200, 0.5), (2_000, 0.5)],
    }
    sizes["skewed amounts"] = sizes["constant costs"]
    return [Setting(kind, *size, split) for kind in kinds for size in sizes.get(kind, few) for split in (True, False)]


def _row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def _span(values: list[float], style: str) -> str:
    return " to ".join(dict.fromkeys(format(end, style) for end in (min(values), max(values))))


def main(runs: int, kinds: list[str]) -> None:
    measures, grid = ("Cost", "Saving", "False verdicts", "Width", "Power"), settings(kinds)
    _row("Setting", "Cases", "Positive", "Judged by", *measures)
    groups: dict[tuple[str, str], list[Rates]] = defaultdict(list)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for setting, x in zip(grid, pool.map(rates, grid, [runs] * len(grid)), strict=True):
            groups[setting.kind, setting.band].append(x)
            about = (
                setting.kind,
                f"{setting.cases:,}",
                f"{setting.prevalence:.0%}",
                "split" if setting.split else "folds",
            )
            _row(
                *about, *(f"{v:.1%}" for v in (x.cost, x.saving, x.false_verdicts)), f"{x.width:.2f}", f"{x.power:.0%}"
            )
    print()
    _row("Setting", "Judged positives", *measures)
    for kind, band in product(kinds, BANDS):
        if group := groups.get((kind, band)):
            worst = min(x.cost for x in group), min(x.saving for x in group), max(x.false_verdicts for x in group)
            spans = _span([x.width for x in group], ".2f"), _span([x.power for x in group], ".0%")
            _row(kind, band, *(f"{rate:.1%}" for rate in worst), *spans)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000, sys.argv[2:] or list(KINDS))
