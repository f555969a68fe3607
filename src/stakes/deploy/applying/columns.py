"""The names of the columns that decisions are added under."""

from collections.abc import Sequence

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import name_key
from stakes.core.policy import EXPECTED_COST, PolicySpec
from stakes.io.reading.reader import Reader


def added_columns(policy: PolicySpec, decision: str, cost: str | None) -> list[str]:
    """Return the names of the columns to add: `decision` and, if the rule has expected costs, `cost` or its default.

    Raise if `cost` is given for a rule without expected costs, or if the names are blank or the same.
    """
    if cost is not None and policy.decider.pricing is None:
        raise StakesError(
            f"{Arg.COST_COLUMN} has no effect: this rule reads no probabilities, so it has no expected cost."
        )
    names = [decision, EXPECTED_COST if cost is None else cost] if policy.decider.pricing else [decision]
    if len({name_key(name) for name in names} - {""}) < len(names):
        raise StakesError(f"{Arg.DECISION_COLUMN} and {Arg.COST_COLUMN} need names of their own.")
    return names


def require_free(names: Sequence[str], reader: Reader) -> None:
    """Raise if the cases already have a column with one of these names."""
    for name, option in zip(names, (Arg.DECISION_COLUMN, Arg.COST_COLUMN), strict=False):
        if name_key(name) in map(name_key, reader.headers):
            raise StakesError(f"{reader.name} already has a column {quoted(name)}. Name the new one with {option}.")
