"""As `rows.agreement`, for Spark frames."""

from collections.abc import Sequence

import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from stakes.backends.table import Array
from stakes.core.errors import StakesError, quoted
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.table import Chunk
from stakes.io.reading.values.conditions import Cells
from stakes.io.rows.agreement import SAME_NUMBER, differ, disagreement
from stakes.io.rows.keys import KEY

_MOST_SPELLINGS = 100_000


def require_agreement(pairs: DataFrame, column: str, sources: Sequence[str], options: ReadOptions) -> None:
    """`pairs` has the key, and each frame's cell as text in `ours` and `theirs`."""
    ours, theirs = (f"try_cast({name} AS DOUBLE)" for name in ("ours", "theirs"))
    is_same = f"ours <=> theirs OR coalesce(abs({ours} - {theirs}) <= {SAME_NUMBER}D * abs({theirs}), false)"
    spellings = pairs.where(f"NOT ({is_same})").groupBy("ours", "theirs").agg(sql.min(KEY).alias(KEY))
    rows = spellings.orderBy(KEY).take(_MOST_SPELLINGS + 1)
    if not rows:
        return
    cells = pl.DataFrame([row[:2] for row in rows], schema=dict.fromkeys("01", pl.String), orient="row")
    chunk = Chunk(cells, range(1, len(rows) + 1), 1.0)

    def values(position: int) -> Array:
        subject = f"{sources[position]}: column {quoted(column)}"
        return Cells(position, subject, options, (), lambda _: [chunk]).read(chunk, "anything")

    if (wrong := differ(values(0), values(1))).any():
        *texts, key = rows[int(wrong.argmax())]
        raise disagreement(column, f"the key {quoted(key)}", sources, texts)
    if len(rows) > _MOST_SPELLINGS:
        raise StakesError(
            f"Both frames have the column {quoted(column)}, and write more than {_MOST_SPELLINGS:,} of its values "
            "differently, which is too many to compare. Drop the one that should not be used."
        )
