"""The options of deciding new cases."""

from stakes.api.options.declaration import Group, option
from stakes.core.records import record


@record
class Deciding(Group):
    title = "Deciding"

    tie_break: str | None = option("COL", "Under a capacity, cases that tie for the last places go by lowest COL.")
    decision_column: str = option(
        "NAME", "The name of the added column of actions (default decision).", default="decision"
    )
    cost_column: str | None = option("NAME", "The name of the added column of costs (default expected_cost).")
