"""What a rule for each segment costs on new cases, over the common rule.

    python benchmarks/segment_rules.py FOLDER [DRAWS]

FOLDER is as for regret.py, and each column whose name starts with `seg_` holds segments. Each draw takes some rows to
tune on, and the rules are costed on all the others. A setting's figure is over all its draws.
"""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from loading import evaluation_of
from regret import MISSES, MODELS, SIZES, cost

from stakes import Costs
from stakes.backends.numpy.evaluator import evaluate
from stakes.core.truth import Reading, label_number

_FLAG = 0


def costs(cases: pl.DataFrame, tuning: np.ndarray, miss: float, numbers: np.ndarray) -> list[float]:
    """Of the common rule, the segmented one, and whichever of the two would be recommended."""
    new = {"s": cases["s"].to_numpy()[~tuning], Reading("g", "segment").term.value: numbers[~tuning]}
    with evaluation_of(cases.filter(tuning), Costs.binary(fp=1, fn=miss), score="s", tune_by="g") as evaluation:
        scoring, is_taken = evaluation.scoring, evaluation.described_with_leads()[0].rule == "segmented"
        rules = [scoring.candidates[scoring.position(f"s {kind}")].final.term for kind in ("calibrated", "segmented")]
    common, own = (cost(cases["y"].to_numpy()[~tuning], evaluate(rule, new) == _FLAG, miss) for rule in rules)
    return [common, own, own if is_taken else common]


def settings(folder: Path, draws: int) -> Iterator[dict[str, object]]:
    for path in sorted(folder.glob("*.csv*")):
        data = pl.read_csv(path, infer_schema_length=None)
        for column in (name for name in data.columns if name.startswith("seg_")):
            segments = data[column].cast(pl.String).fill_null("unknown")
            numbers = np.array(list(map(label_number, segments)))
            for model, size, miss in product(MODELS, SIZES, MISSES):
                cases, random = data.select(y="outcome", s=model, g=segments), np.random.default_rng([size, miss])
                tunings = (random.permutation(len(cases)) < size for _ in range(draws))
                common, own, taken = np.sum([costs(cases, tuning, miss, numbers) for tuning in tunings], axis=0)
                name = f"{path.name.partition('.')[0]} by {column.removeprefix('seg_')}"
                yield {"data": name, "cases": size, "segmented": own / common - 1, "recommended": taken / common - 1}


def main(folder: str, draws: str = "10") -> None:
    rows = pl.DataFrame(settings(Path(folder), int(draws)))
    print("| Data | Cases | Segmented, mean | Worst | As recommended, mean | Worst |\n|---|---:|---:|---:|---:|---:|")
    for (name, size), own in rows.group_by("data", "cases", maintain_order=True):
        figures = (f(own[rule]) for rule in ("segmented", "recommended") for f in (pl.Series.mean, pl.Series.max))
        print(f"| {name} | {size:,} | " + " | ".join(f"{each:+.1%}" for each in figures) + " |")


if __name__ == "__main__":
    main(*sys.argv[1:])
