"""What the rule on two scores costs on new cases, beside simpler rules, and how long it takes to make.

    python benchmarks/second_score.py [--runs N] [--rival FILE] [--scores FOLDER]

`--rival` names a Python file with another method's `fit_stages(first, second, outcome, price)`. `--scores` names a
folder of files with an `outcome` and several models' scores, on which every pair is combined at no price.
"""

import argparse
import runpy
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from commands import HERE, STAKES, memory
from measuring import Row, faster, process
from peer_grid_search import LOSS, MARGIN, cost_of_declining, search
from scipy.special import expit, logit

import stakes

WORLDS, SIZES, PRICES = ("normal", "bent", "graded"), (2_000, 20_000), (1.5, 15, 40)
FRESH = 200_000
COSTS = stakes.Costs.binary(fp=f"{MARGIN} * amount", fn=f"{LOSS} * amount")


def applicants(world: str, rows: int, seed: list[int]) -> pl.DataFrame:
    """Return loans with two scores and the true chance that each goes bad.

    In the normal world the log odds are linear in two normal scores. In the bent one the second score is skewed and
    tells most about the safer cases, and the first is too sure. In the graded one the second score has seven values.
    """
    random = np.random.default_rng(seed)
    shared, own, hidden = random.normal(size=(3, rows))
    weight = 1.1 - 0.4 * np.tanh(shared) if world == "bent" else 1.1
    chance = expit(-2.2 + shared + weight * own + 0.3 * hidden)
    second = 0.5 * shared + own + 0.2 * random.normal(size=rows)
    return pl.DataFrame(
        {
            "first": expit((2 if world == "bent" else 1) * (-1.8 + 0.8 * (shared + 0.2 * random.normal(size=rows)))),
            "second": {"normal": second, "bent": np.exp(second), "graded": np.clip(np.round(second), -3, 3)}[world],
            "amount": np.exp(random.normal(8, 0.8, rows)).round(),
            "bad": random.random(rows) < chance,
            "chance": chance,
        }
    )


def true_cost(cases: pl.DataFrame, price: float, buys: np.ndarray | bool, declines: np.ndarray) -> float:
    """Return the mean cost of these purchases and decisions, by the cases' true chances."""
    chance, amounts = cases["chance"].to_numpy(), cases["amount"].to_numpy()
    return float(np.mean(np.where(declines, MARGIN * (1 - chance), LOSS * chance) * amounts + price * buys))


def one_run(past: pl.DataFrame, new: pl.DataFrame, price: float, rival: Callable | None) -> dict[str, float]:
    """Return the cost on new cases of each rule that is tuned on the past ones."""

    def of_policy(name: str, price: float) -> tuple[np.ndarray, np.ndarray]:
        options = {"actual": "bad", "score": ["first", "second"], "in_sample": True, "combine": True}
        policy = stakes.evaluate(past, COSTS, price={"second": price} if price else None, choose=name, **options).policy
        buys = policy.decide(new.drop("second") if price else new)["decision"] == "get second"
        return buys.to_numpy(), (policy.decide(new)["decision"] == "flag").to_numpy()

    first, second, amounts, is_bad = (past[name].to_numpy() for name in ("first", "second", "amount", "bad"))
    grid = search(first, second, cost_of_declining(is_bad, amounts), price)
    rules = {
        "combined": of_policy("first + second combined", price),
        "first alone": of_policy("first calibrated", price),
        "always both": (True, of_policy("first + second combined", 0)[1]),
        "grid search": grid.decide(new["first"].to_numpy(), new["second"].to_numpy()),
    }
    if rival:
        costs = new["amount"].to_numpy()[:, None, None] * np.array([[0, LOSS], [MARGIN, 0]])
        decide = rival(logit(first), second, is_bad, price)
        rules["rival"] = decide(logit(new["first"].to_numpy()), new["second"].to_numpy(), costs)
    return {name: true_cost(new, price, *rule) for name, rule in rules.items()}


def simulated(runs: int, rival: Callable | None) -> None:
    """Print each rule's mean cost in each world, at each size and price."""
    for number, world in enumerate(WORLDS):
        new = applicants(world, FRESH, [number])
        for size in SIZES:
            for price in PRICES:
                found = [one_run(applicants(world, size, [number, size, x]), new, price, rival) for x in range(runs)]
                means = "  ".join(f"{name} {np.mean([x[name] for x in found]):.1f}" for name in found[0])
                print(f"{world:7}{size:7,} at {price:<4} {means}", flush=True)


def alike_models(folder: Path) -> None:
    """Print how much more the combined rule costs than the better of its two scores, which is picked with hindsight."""
    every = []
    for path in sorted(folder.iterdir()):
        cases, excesses = pl.read_csv(path, infer_schema_length=None), []
        models = [name for name in cases.columns if name != "outcome" and not name.startswith("seg_")]
        for pair in combinations(models, 2):
            for miss in (2, 10):
                costs = stakes.Costs.binary(fp=1, fn=miss)
                result = stakes.evaluate(cases, costs, actual="outcome", score=list(pair), combine=True)
                better = min(result[f"{name} calibrated"].total_cost for name in pair)
                excesses.append(result[result.second_score.policy].total_cost / better - 1)
        print(f"{path.name}: {np.mean(excesses):+.2%} on average, and {max(excesses):+.2%} at most", flush=True)
        every += excesses
    print(f"All {len(every)}: {np.mean(every):+.2%} on average, and {max(every):+.2%} at most")


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for size in ("2e4", "1e6"):
            applicants("normal", int(float(size)), [0]).write_parquet(path := Path(folder, "cases.parquet"))
            costs = ["--fp", f"{MARGIN} * amount", "--fn", f"{LOSS} * amount"]
            options = ["--actual", "bad", "--score", "first", "--score", "second", "--price", "second=15", "--combine"]
            ours = process([STAKES, "evaluate", path, *costs, *options], 3)
            theirs = process([sys.executable, HERE / "peer_grid_search.py", path, 15], 3)
            yield faster(f"`--combine`, {size} Parquet rows, against a grid search", ours.seconds, theirs.seconds, 2)
            yield memory("The same, peak memory", ours, f" (the grid search: {theirs.megabytes:,.0f} MB)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--rival")
    parser.add_argument("--scores", type=Path)
    given = parser.parse_args()
    if given.scores:
        alike_models(given.scores)
    else:
        simulated(given.runs, runpy.run_path(given.rival)["fit_stages"] if given.rival else None)
