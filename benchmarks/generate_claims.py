"""Writes a year of simulated claims, like the demo's: python generate_claims.py FILE ROWS [SEED]"""

import sys

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

DAYS, REGIONS, AT_ONCE = 365, 8, 10**6


def claims(random: np.random.Generator, start: int, stop: int, rows: int) -> pa.Table:
    count, day = stop - start, np.arange(start, stop) * DAYS // rows
    amount = random.lognormal(6.3, 0.9, count).round(2)
    known_to_both, known_to_new = random.normal(0, 1.3, count), random.normal(0, 1.0, count)
    chance = 1 / (1 + np.exp(3.3 - known_to_both - known_to_new - 0.3 * (np.log(amount) - 6.3)))
    old_model = 1 / (1 + np.exp(2.6 - 1.5 * known_to_both))

    def labels(names: list[str], codes: np.ndarray) -> pa.Array:
        return pa.array(names).take(codes.astype(np.int8))

    return pa.table(
        {
            "day": np.datetime64("2026-01-01") + day * np.timedelta64(1, "D"),
            "region": labels([f"region {number}" for number in range(REGIONS)], random.integers(0, REGIONS, count)),
            "split": labels(["train", "test"], day >= DAYS // 2),
            "amount": amount,
            "outcome": labels(["valid", "fraud"], random.random(count) < chance),
            "old_model": old_model,
            "new_model": chance,
            "today": labels(["pay", "investigate"], old_model >= 0.7),
        }
    )


def main(path: str, size: str, seed: str = "0") -> None:
    rows, random = int(float(size)), np.random.default_rng(int(seed))
    with (csv.CSVWriter if path.endswith(".csv") else parquet.ParquetWriter)(
        path, claims(random, 0, 1, 1).schema
    ) as writer:
        for start in range(0, rows, AT_ONCE):
            writer.write_table(claims(random, start, min(start + AT_ONCE, rows), rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
