"""Every feature through the command, Python and the estimator. It finds the slowest, and has no target.

python benchmarks/features.py [ROWS ...]
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

from commands import HERE, STAKES
from measuring import process, timed

import stakes
from stakes.cli.simulated import COSTS

Options = dict[str, Any]

FILES = {
    "constant.toml": "cost.pay = { valid = 0, fraud = 5 }\ncost.investigate = { valid = 1, fraud = 0 }\n",
    "amounts.toml": COSTS,
    "three.toml": 'cost.pay = { valid = 0, fraud = "0.6 * amount" }\n'
    'cost.ask = { valid = 15, fraud = "15 + 0.3 * amount" }\ncost.investigate = { valid = 85, fraud = 60 }\n',
}
COMMON = {"actual": "outcome", "positive": "fraud", "score": "new_model", "costs": "amounts.toml"}
OF_THE_ESTIMATOR = ("Constant costs", "Per-case costs", "Three actions", "Weights")


def features(rows: float) -> dict[str, Options]:
    places = max(round(0.075 * rows / 365), 1)
    each, daily = max(places // 10, 1), {"per": "day"}
    knock_outs = ["pay if amount < 100", "investigate if region == 'region 1' and amount > 2000"]
    return {
        "Constant costs": {"costs": "constant.toml"},
        "Per-case costs": {},
        "Three actions": {"costs": "three.toml"},
        "Weights": {"weight": "old_model"},
        "A prevalence": {"prevalence": "2%"},
        "Out of time": {"test_from": "day=2026-09-01"},
        "Some rows": {"where": "amount > 300"},
        "Two columns of segments": {"by": ["region", "day:month"]},
        "Clusters": {"cluster": "day"},
        "Limits on two actions": {"costs": "three.toml", "capacity": ["investigate=3%", "ask=3%"]},
        "A daily capacity": {"capacity": places, **daily},
        "A floor": {"min_sensitivity": "70%"},
        "Two targets, assured": {"min_share": "pay=90%", "max_positive_rate": "pay=7%", "assure": "90%"},
        "Targets on two actions": {"costs": "three.toml", "min_share": "pay=90%", "max_share": "ask=3%"},
        "Knock-outs": {"force": knock_outs},
        "A rule by segment": {"tune_by": "region"},
        "A daily budget": {"budget": 100 * places, "spend": "60 + 0.05 * amount", **daily},
        "A team": {"staff": f"{each}:{100 * each}", **daily},
        "On arrival": {"capacity": places, "realtime": True, **daily},
        "Unseen outcomes": {"decision": "today", "current": "today", "unobserved": "investigate"},
        "`--vary` with `--retune`": {"vary": "review", "retune": True},
        "Three reports": {"report": ["memo.html", "memo.xlsx", "memo.md"]},
    }


def by_command(path: str, options: Options, repeats: int) -> str:
    words = []
    for keyword, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            words += [f"--{keyword.replace('_', '-')}", *([] if value is True else [value])]
    run = process([STAKES, "evaluate", path, *words], repeats)
    return f"{run.seconds:.1f} s, {run.megabytes:.0f} MB"


def in_python(path: str, options: Options, repeats: int) -> str:
    import polars as pl

    frame, keywords = pl.read_parquet(path), dict(options)
    costs, reports = stakes.Costs.load(keywords.pop("costs")), keywords.pop("report", [])

    def work() -> None:
        result = stakes.evaluate(frame, costs, **keywords)
        for report in reports:
            result.report(report)

    return f"{timed(work, repeats)[0]:.2f} s"


def by_estimator(path: str, options: Options, repeats: int) -> str:
    """Around a model that is fitted already, so that the time is all ours."""
    import polars as pl
    from sklearn.linear_model import LogisticRegression

    from stakes.sklearn import CostDecisionClassifier

    frame, costs = pl.read_parquet(path), stakes.Costs.load(options["costs"])
    X, y = frame.select("new_model").to_numpy(), frame["outcome"].to_numpy().astype(str)
    model = LogisticRegression().fit(X[:1000], y[:1000])
    given = {name: frame[name].to_numpy() for name in costs.columns}
    given |= {"sample_weight": frame[options["weight"]].to_numpy()} if "weight" in options else {}
    fit = partial(CostDecisionClassifier(model, costs, pos_label="fraud", cv="prefit").fit, X, y, **given)
    return f"{timed(fit, repeats)[0]:.2f} s"


def table(title: str, measure: Callable[[str, Options, int], str], sizes: list[str]) -> None:
    print(f"\n| {title} | " + " | ".join(f"{size} rows" for size in sizes) + " |\n|---|" + "---:|" * len(sizes))
    for name in OF_THE_ESTIMATOR if measure is by_estimator else features(1):
        cells = [
            measure(f"{size}.parquet", COMMON | features(float(size))[name], 1 if float(size) > 1e6 else 2)
            for size in sizes
        ]
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)


def main(sizes: list[str]) -> None:
    for name, text in FILES.items():
        Path(name).write_text(text)
    for size in sizes:
        process([sys.executable, HERE / "generate_claims.py", f"{size}.parquet", size, 1], 1)
    # The command is first, and the others import late, since a child's peak memory starts from its parent's.
    for title, measure in {"The command": by_command, "Python": in_python, "The estimator": by_estimator}.items():
        table(title, measure, sizes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main(sys.argv[1:] or ["1e3", "1e5", "1e7"])
