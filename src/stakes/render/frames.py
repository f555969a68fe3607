"""This module gives the tables of a result as Polars frames."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars

from stakes.core.errors import StakesError, listing, quoted

TABLES = ("policies", "differences", "segments", "cutoffs", "decision_curve", "cost_curve", "drift", "gains")
SCORE_TABLES = ("gains", "cutoffs", "decision_curve", "cost_curve", "by_ratio")
MONITOR_TABLES = ("periods", "segments")


def to_frame(data: Mapping[str, Any], table: str, tables: Sequence[str] = TABLES) -> polars.DataFrame:
    """Return the table named `table` from a result's plain `data`. Raise unless it is one of `tables`."""
    if table not in tables:
        raise StakesError(f"There is no table {quoted(table)}. The tables are {listing(tables)}.")
    return polars.DataFrame([_flattened(row) for row in _rows(data, table)], infer_schema_length=None)


def _rows(data: Mapping[str, Any], table: str) -> Iterator[Mapping[str, Any]]:
    """Yield the rows of a named table from a result's plain data. A table kept per model gets a "model" column."""
    if table == "policies":
        for policy in data[table]:
            saving = next((each["total"] for each in policy["savings"] if each["against"] == data["reference"]), None)
            tuning = policy["tuning"] and policy["tuning"]["cost_per_case"]
            yield {**policy, "saving": saving, "tuning_cost_per_case": tuning, "best": policy["name"] in data["best"]}
    elif "periods" in data:
        for row in data[table]:
            shares = {f"share {action}": share for action, share in row["action_shares"].items()}
            yield {
                **{x: row[x] for x in ("period", "by", "segment") if x in row},
                **row,
                **shares,
                **row["constraints"],
            }
    elif table == "segments":
        yield from ({**segment, **policy} for segment in data[table] for policy in segment["policies"])
    elif table in data:
        yield from data[table]
    else:
        yield from ({"model": model["name"], **row} for model in data["models"] for row in model[table])


def _flattened(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return a row with only scalar cells: its metrics and workload become columns, and other nested values go."""
    nested = ("tuning", "stability")
    cells = {key: value for key, value in row.items() if key not in nested and not isinstance(value, list | dict)}
    workload = {f"workload {action}": count for action, count in row.get("workload", {}).items()}
    flat = {**cells, **row.get("metrics", {}), **workload}
    # JSON writes a whole figure as an integer, which would make a column's type depend on its values.
    return {key: float(value) if type(value) is int and key != "decile" else value for key, value in flat.items()}
