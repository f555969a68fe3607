"""Every feature through the command, beside the plain run on the same claims. It finds the slowest, and has no target.

python benchmarks/features.py [ROWS ...]
"""

import shlex
import sys
import tempfile
from pathlib import Path

from commands import HERE, STAKES
from measuring import process

from stakes.cli.simulated import COSTS

THREE_WAYS = """cost.pay = { valid = 0, fraud = "0.6 * amount" }
cost.ask = { valid = 15, fraud = "15 + 0.3 * amount" }
cost.investigate = { valid = 85, fraud = 60 }
"""
# The costs are per case unless a feature states others. {places} is 7.5% of a day's claims.
FEATURES = {
    "Constant costs": "--fp 1 --fn 5",
    "Per-case costs": "",
    "Three actions": "--costs three.toml",
    "Weights": "--weight old_model",
    "A prevalence": "--prevalence 2%",
    "Out of time": "--test-from day=2026-09-01",
    "Some rows": "--where 'amount > 300'",
    "Two columns of segments": "--by region --by day:month",
    "Clusters": "--cluster day",
    "A daily capacity": "--capacity {places} --per day",
    "A floor": "--min-sensitivity 70%",
    "Two targets, assured": "--min-share pay=90% --max-positive-rate pay=7% --assure 90%",
    "Knock-outs": """--force 'pay if amount < 100' --force "investigate if region == 'region 1' and amount > 2000" """,
    "A rule by segment": "--tune-by region",
    "A daily budget": "--budget {places}00 --spend '60 + 0.05 * amount' --per day",
    "A team": "--staff {each}:{each}00 --per day",
    "On arrival": "--capacity {places} --per day --realtime",
    "Unseen outcomes": "--decision today --current today --unobserved investigate",
    "Tuning again": "--vary review --retune",
    "Three reports": "--report memo.html --report memo.xlsx --report memo.md",
}
COMMON = "--actual outcome --positive fraud --score new_model"


def main(sizes: list[str], folder: Path) -> None:
    (folder / "costs.toml").write_text(COSTS)
    (folder / "three.toml").write_text(THREE_WAYS)
    for size in sizes:
        process([sys.executable, HERE / "generate_claims.py", folder / f"{size}.parquet", size, 1], 1)
    print("| Feature | " + " | ".join(f"{size} rows" for size in sizes) + " |\n|---|" + "---:|" * len(sizes))
    for name, options in FEATURES.items():
        cells = []
        for size in sizes:
            places = max(round(0.075 * float(size) / 365), 1)
            own = options.format(places=places, each=max(places // 10, 1))
            costs = "" if "--fp" in own or "--costs" in own else "--costs costs.toml"
            words = [
                folder / x if x.endswith((".toml", ".html", ".xlsx", ".md")) else x
                for x in shlex.split(f"{COMMON} {costs} {own}")
            ]
            run = process([STAKES, "evaluate", folder / f"{size}.parquet", *words], 1 if float(size) > 1e6 else 2)
            cells.append(f"{run.seconds:.1f} s, {run.megabytes:.0f} MB")
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:] or ["1e3", "1e5", "1e7"], Path(scratch))
