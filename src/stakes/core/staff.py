"""A capacity that comes in people, who are paid."""

from collections.abc import Sequence
from fractions import Fraction

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import exact
from stakes.core.per_action import values_by_action
from stakes.core.records import record


@record
class Staff:
    """One person gives the action to `cases` for `pay`, in the time that a capacity is for."""

    action: int
    cases: int
    pay: Fraction


def parse_staff(given: object, actions: Sequence[str], default: int | None) -> Staff:
    """`default` is the action of a value that names none."""
    form = f"{Arg.STAFF} takes the cases that one person handles and their pay, as in 40:300, not {quoted(given)}."
    if not isinstance(given, str):
        raise StakesError(form)
    [(action, text)] = values_by_action(given, Arg.STAFF, actions, default).items()
    if len(parts := str(text).split(":")) != 2:
        raise StakesError(form)
    cases, pay = (exact(part, Arg.STAFF) for part in parts)
    if cases < 1 or cases.denominator != 1 or pay < 0:
        raise StakesError(f"{form} The cases are a whole number above zero, and the pay is not negative.")
    return Staff(action, int(cases), pay)
