"""This module reads an option's values by action: `200`, `"5%"`, `"review=200"`, several such, or `{"review": 200}`."""

from collections.abc import Iterable, Mapping, Sequence

from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import require_label

PerAction = float | str | Mapping[str, float | str] | Iterable[str]


def named_values(given: object) -> list[tuple[str, object]]:
    """Return an option's values as pairs of action name and value. The name is empty where none is given."""
    if isinstance(given, Mapping):
        return [(str(name), value) for name, value in given.items()]
    items = [] if given is None else given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [_name_and_value(item) if isinstance(item, str) else ("", item) for item in items]


def _name_and_value(text: str) -> tuple[str, str]:
    """Split "ACTION=VALUE" in two, with an empty name if there is none.

    An equals sign in backticks is part of a column's name.
    """
    name, _, _ = text.partition("`")[0].rpartition("=")
    return name, text.removeprefix(f"{name}=")


def values_by_action(
    given: PerAction | None, option: str, actions: Sequence[str], default: int | None
) -> dict[int, object]:
    """Return an option's values by the position of their action in `actions`.

    `default` is the action of a value that names none; None makes such a value an error. `option` is for messages.
    """
    by_action: dict[int, object] = {}
    for name, size in named_values(given):
        action = require_label(name, actions, option, "actions") if name else default
        if action is None:
            raise StakesError(
                f"{option} must name its action, as in ACTION={size}. The actions are {listing(actions)}."
            )
        if action in by_action:
            raise StakesError(f"{option} is given twice for {quoted(actions[action])}.")
        by_action[action] = size
    return by_action
