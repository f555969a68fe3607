"""Our group-by against Polars', on the kinds of query that `evaluate` asks.

Terms are worked out a block at a time, so Polars could take our place only block by block. It is also timed on whole
columns, which would not fit in the memory that we allow.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Literal

import numpy as np
import polars as pl
from measuring import Row, agree, faster, timed

from stakes.backends.numpy.evaluator import field
from stakes.backends.numpy.store import Store
from stakes.backends.table import Key, Query
from stakes.core import terms

ROWS, BLOCK = 10**7, 1 << 17
# How many values a key may have, and how many of them occur.
KEYS = {
    "a histogram of 65,536 buckets": (65_536, 65_536),
    "365 days by 8 segments": (2_920, 2_920),
    "5,000 combinations of actions": (6 * 10**9, 5_000),
    "60,000 combinations of actions": (6 * 10**9, 60_000),
}


def _by_polars(frame: pl.DataFrame, engine: Literal["streaming", "in-memory"]) -> pl.DataFrame:
    sums = pl.len(), pl.sum("x"), (pl.col("x") * pl.col("y")).sum().alias("xy")
    extremes = pl.min("y").alias("low"), pl.max("y").alias("high")
    return frame.lazy().group_by("key").agg(*sums, *extremes).collect(engine=engine)


def _by_blocks(frame: pl.DataFrame) -> pl.DataFrame:
    with ThreadPoolExecutor(2) as pool:
        parts = pl.concat(pool.map(partial(_by_polars, engine="in-memory"), frame.iter_slices(BLOCK)))
    return parts.group_by("key").agg(pl.sum("len", "x", "xy"), pl.min("low"), pl.max("high")).sort("key")


def run() -> Iterator[Row]:
    random, (key, x, y) = np.random.default_rng(0), map(terms.column, ("key", "x", "y"))
    for name, (possible, occurring) in KEYS.items():
        keys = random.choice(possible, occurring, replace=False)[(random.random(ROWS) ** 2 * occurring).astype(int)]
        columns = {"key": keys, "x": random.random(ROWS), "y": random.random(ROWS)}
        with Store(spill=False) as store:
            store.append({field(terms.column(name)): values for name, values in columns.items()}, ROWS)
            ours, [tally] = timed(partial(store.tally, Query([Key(key, possible)], [x, x * y], [y])), 5)
        theirs, frame = timed(partial(_by_blocks, pl.DataFrame(columns)), 5)
        whole, _ = timed(partial(_by_polars, pl.DataFrame(columns), "streaming"), 5)
        agree(name, np.abs(tally.sums[1] / frame["xy"].to_numpy() - 1).max(), 0, 1e-9)
        work, result, target, met = faster(f"Sums of 1e7 rows by {name}, against Polars", ours, theirs, 1)
        yield work, f"{result}; on whole columns Polars takes {whole:.3g} s", target, met
