"""This module checks the columns of per-case costs, which scikit-learn carries beside X as keyword arguments."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from stakes.api.costs import require_costs
from stakes.backends.table import Array
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, quoted
from stakes.io.arrays import numbers


def checked_copy(costs: object) -> CostTable:
    """Return a copy of the costs, and raise if they hold arrays, which cannot follow the rows into each fold.

    A table caches what it works out, and fitting must leave an estimator's parameter as it was.
    """
    table = replace(require_costs(costs))
    if table.arrays:
        name = next(iter(table.arrays))
        raise StakesError(
            f"The cost {name} is an array, which cannot follow the rows into each fold. "
            f"State {name}='amount', and pass amount=... to fit, predict and the scorer."
        )
    return table


def cost_columns(names: Iterable[str], given: Mapping[str, Any], rows: int) -> dict[str, Array]:
    """Return the named keywords of `given` as numeric arrays.

    Raise if one is missing, or does not have `rows` values.
    """
    columns = {}
    for name in names:
        if given.get(name) is None:
            raise StakesError(
                f"The costs read {quoted(name)}: pass it as a keyword, with a value for each case. In a pipeline or "
                "a search, first call sklearn.set_config(enable_metadata_routing=True), and give it to fit, or to "
                "cross_val_score in params."
            )
        columns[name] = per_case(given[name], name, rows)
    return columns


def per_case(given: Any, name: str, rows: int) -> Array:
    """Return `given` as a numeric array, and raise unless it has `rows` values. `name` is for the message."""
    values = numbers(given, name)
    if len(values) != rows:
        raise StakesError(f"{name} has {len(values):,} values for {rows:,} cases.")
    return values


def refuse_unused_keywords(costs: CostTable, given: Mapping[str, Any]) -> None:
    """Raise if `given` has a keyword that is not a column of the costs."""
    if unknown := [name for name in given if name not in costs.columns]:
        raise StakesError(f"{quoted(unknown[0])} has no effect: no cost reads it.")
