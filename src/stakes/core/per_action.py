"""An option's values by action: `200`, `"5%"`, `"review=200"`, several of those, or `{"review": 200}`."""

from collections.abc import Iterable, Mapping, Sequence

from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import require_label

PerAction = float | str | Mapping[str, float | str] | Iterable[str]


def values_by_action(
    given: PerAction | None, option: str, actions: Sequence[str], default: int | None
) -> dict[int, object]:
    """`default` is the action of a value that names none."""
    pairs: list[tuple[str, object]] = []
    if isinstance(given, Mapping):
        pairs = [(str(name), value) for name, value in given.items()]
    elif given is not None:
        for item in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
            pairs.append(item.rpartition("=")[::2] if isinstance(item, str) else ("", item))
    by_action: dict[int, object] = {}
    for name, size in pairs:
        action = require_label(name, actions, option, "actions") if name else default
        if action is None:
            raise StakesError(
                f"{option} must name its action, as in ACTION={size}. The actions are {listing(actions)}."
            )
        if action in by_action:
            raise StakesError(f"{option} is given twice for {quoted(actions[action])}.")
        by_action[action] = size
    return by_action
