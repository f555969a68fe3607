"""Whole commands, from start to exit, on files of up to a billion rows. Needs 20 GB of temporary disk."""

import compileall
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import FN, FP, Process, Row, agree, faster, process, within

import stakes

HERE, STAKES = Path(__file__).resolve().parent, Path(sys.executable).with_name("stakes")
COSTS = ["--fp", FP, "--fn", FN]
MEGABYTES = 600

READ_OURS = """
import sys
from stakes.io.reading.options import Column
from stakes.io.reading.reader import Reader
columns = {"y": Column("y", "label", ""), "s": Column("s", "number", "")}
print(Reader(sys.argv[1], columns).run(lambda batches: sum(batch.rows for batch in batches)))
"""
READ_POLARS = "import sys, polars; print(len([c.to_numpy() for c in polars.read_csv(sys.argv[1])][0]))"


def generated(path: Path, millions: int) -> Path:
    process([sys.executable, HERE / "generate.py", path, millions], 1)
    return path


def evaluate(path: Path, repeats: int, *options: object) -> Process:
    return process([STAKES, "evaluate", path, "--actual", "y", "--score", "s", *COSTS, "--json", *options], repeats)


def script(path: Path, repeats: int) -> Process:
    return process([sys.executable, HERE / "peer_script.py", path, FP, FN], repeats)


def race(work: str, ours: Process, theirs: Process, target: float) -> Row:
    found, other = json.loads(ours.output), json.loads(theirs.output)
    [model], tuned = found["models"], found["policies"][0]
    agree(f"the least cost ({work})", tuned["tuning"]["total_cost"], other["cost"], 1e-3)
    agree(f"the AUC ({work})", model["auc"], other["auc"], model["auc_bound"] + 1e-9)
    return faster(f"{work}, against a pandas + scikit-learn script", ours.seconds, theirs.seconds, target)


def memory(work: str, ours: Process, note: str = "") -> Row:
    return work, f"{ours.megabytes:.0f} MB{note}", f"under {MEGABYTES} MB", ours.megabytes < MEGABYTES


def start_up(folder: Path) -> Iterator[Row]:
    counts = folder / "counts.csv"
    counts.write_text("model,tp,fn,fp,tn\nA,70,30,90,810\nB,60,40,40,860\n")
    numpy = process([sys.executable, "-c", "import numpy"], 15).seconds
    for command in (["compare", counts], ["rule"]):
        seconds = process([STAKES, *command, *COSTS], 15).seconds
        yield within(f"`{command[0]}`, against `import numpy`", seconds, numpy, 3)


def ten_million(folder: Path) -> Iterator[Row]:
    for name, suffix, targets in (("Parquet", "parquet", (6, 3)), ("CSV", "csv", (3, 2))):
        path = generated(folder / f"cases.{suffix}", 10)
        theirs = script(path, 3)
        yield race(f"`evaluate --in-sample`, 1e7 {name} rows", evaluate(path, 5, "--in-sample"), theirs, targets[0])
        yield race(f"`evaluate`, 1e7 {name} rows", evaluate(path, 5), theirs, targets[1])
    ours, plain = (process([sys.executable, "-c", code, path], 7) for code in (READ_OURS, READ_POLARS))
    agree("the rows read", int(ours.output), int(plain.output))
    yield within("Reading a clean 1e7-row CSV, against `polars.read_csv`", ours.seconds, plain.seconds, 1.2)


def large(folder: Path) -> Iterator[Row]:
    path, policy = generated(folder / "cases.parquet", 100), folder / "policy.json"
    ours, theirs = evaluate(path, 3), script(path, 1)
    evaluate(path, 1, "--save", policy)
    yield race("`evaluate`, 1e8 Parquet rows", ours, theirs, 10)
    yield memory("The same, peak memory", ours, f" (the script: {theirs.megabytes:,.0f} MB)")
    applied = process([STAKES, "apply", policy, path, "-o", folder / "decided.parquet"], 1)
    yield memory("`apply`, 1e8 Parquet rows", applied, f" in {applied.seconds:.3g} s")
    (folder / "decided.parquet").unlink()
    billion = evaluate(generated(path, 1000), 3)
    agree("the cases", json.loads(billion.output)["policies"][0]["cases"], 10**9)
    yield within("`evaluate`, 1e9 Parquet rows, against 1e8", billion.seconds, ours.seconds, 12)
    yield memory("The same, peak memory", billion)


def run(*parts) -> Iterator[Row]:
    compileall.compile_dir(Path(stakes.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        for part in parts:
            yield from part(Path(folder))
