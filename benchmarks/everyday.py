"""The jobs that users run beside the plain one, as whole commands: the demo's, constraints, the memo and more."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from commands import HERE, STAKES, evaluate, generated, memory
from features import FILES
from measuring import Process, Row, agree, faster, process, within

from stakes.cli.simulated import COSTS

DEMO = "--actual outcome --positive fraud --score old_model --score new_model --split split --per day --by region"
ROWS_FOR_A_PLACE = 5000  # So a day has places for about 7% of its claims.
ACTIONS = 50
# Each with the most that it may take, as a multiple of the same job without constraints.
CONSTRAINED = {
    "Shares of two actions": ("--min-share pay=90% --max-share ask=3%", 2),
    "An assured bad rate": ("--max-positive-rate pay=4% --assure 90%", 2),
    "A daily capacity, on arrival": ("--capacity investigate=1000 --per day --realtime", 3),
    "A daily capacity": ("--capacity investigate=1000 --per day", 3),
    "Two daily capacities": ("--capacity investigate=1000 --capacity ask=1000 --per day", 5),
}


def claims(folder: Path, rows: int, form: str = "Parquet") -> Path:
    path = folder / f"claims.{form.lower()}"
    process([sys.executable, HERE / "generate_claims.py", path, rows], 1)
    (folder / "costs.toml").write_text(COSTS)
    return path


def _demo_job(path: Path, rows: int, repeats: int) -> Process:
    options = ["--costs", path.with_name("costs.toml"), "--capacity", rows // ROWS_FOR_A_PLACE, "--json"]
    return process([STAKES, "evaluate", path, *DEMO.split(), *options], repeats)


def demo(folder: Path) -> Iterator[Row]:
    for size, form, target in (("1e6", "Parquet", 3), ("1e7", "Parquet", 5), ("1e7", "CSV", 2)):
        rows = int(float(size))
        path = claims(folder, rows, form)
        ours = _demo_job(path, rows, 3)
        theirs = process([sys.executable, HERE / "peer_claims_script.py", path, rows // ROWS_FOR_A_PLACE], 3)
        found, other = json.loads(ours.output), json.loads(theirs.output)
        costs = {policy["name"]: policy["total_cost"] for policy in found["policies"]}
        for model in found["models"]:
            name = model["name"]
            agree(f"the AUC of {name}", model["auc"], other[name]["auc"], model["auc_bound"] + 1e-9)
            # The two calibrations differ a little.
            agree(f"the cost of {name}", costs[f"{name} calibrated"] / other[name]["cost"], 1, 0.005)
        work = f"The demo's job, {size} {form} rows, against a pandas + scikit-learn script"
        yield faster(work, ours.seconds, theirs.seconds, target)
        yield memory("The same, peak memory", ours, f" (the script: {theirs.megabytes:,.0f} MB)")


def constraints(folder: Path) -> Iterator[Row]:
    (costs := folder / "three.toml").write_text(FILES["three.toml"])
    line = [STAKES, "evaluate", claims(folder, 10**7), "--actual", "outcome", "--positive", "fraud"]
    line += ["--score", "new_model", "--costs", costs]
    plain = process(line, 5)
    for name, (options, target) in CONSTRAINED.items():
        ours = process([*line, *options.split()], 3)
        yield within(f"{name}, against no constraints", ours.seconds, plain.seconds, target)
        yield memory("The same, peak memory", ours)


def large_demo(folder: Path) -> Iterator[Row]:
    smaller, larger = (_demo_job(claims(folder, rows), rows, repeats) for rows, repeats in ((10**7, 3), (10**8, 1)))
    yield within("The demo's job, 1e8 rows, against 1e7", larger.seconds, smaller.seconds, 11)
    yield memory("The same, peak memory", larger)


def sizes(folder: Path) -> Iterator[Row]:
    seconds = {
        millions: evaluate(generated(folder / "cases.parquet", millions), 5).seconds for millions in (1, 2, 3, 5, 10)
    }
    yield within("`evaluate`, 2e6 Parquet rows, against 1e7", seconds[2], seconds[10], 0.7)
    times = list(seconds.values())
    listed = ", ".join(f"{each:.3g}" for each in times)
    yield "`evaluate`, 1, 2, 3, 5 and 10 million rows", f"{listed} s", "rising", times == sorted(times)


def extras(folder: Path) -> Iterator[Row]:
    path = generated(folder / "cases.parquet", 2)
    retuned, plain = evaluate(path, 3, "--vary", "fn", "--retune"), evaluate(path, 3)
    yield within("`--vary fn --retune`, 2e6 rows, against the same without it", retuned.seconds, plain.seconds, 1.5)

    # Each action is the best for one narrow band of probabilities.
    steps = [action / ACTIONS for action in range(ACTIONS)]
    cells = [f"cost.a{n} = {{ 0 = {100 * x**2:.2f}, 1 = {500 * (1 - x) ** 2:.2f} }}" for n, x in enumerate(steps)]
    (costs := folder / "actions.toml").write_text("\n".join(cells))
    many = process([STAKES, "evaluate", generated(path, 1), "--actual", "y", "--score", "s", "--costs", costs], 1)
    yield memory(f"{ACTIONS} actions, 1e6 rows", many, f" in {many.seconds:.3g} s")

    line = [STAKES, "evaluate", claims(folder, 1000), "--actual", "outcome", "--positive", "fraud"]
    line += ["--score", "new_model", "--fp", 1, "--fn", 5]
    memo, plain = process([*line, "--report", folder / "memo.html"], 7), process(line, 7)
    yield within("`--report memo.html`, 1,000 cases, against the same without it", memo.seconds, plain.seconds, 2)
