"""Floors and targets: bounds on a rate, which is the cases in some cells of a confusion table over those in others."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

from stakes.core import tolerances
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable, Sides
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import Number, figure, proportion
from stakes.core.per_action import PerAction, values_by_action
from stakes.core.records import record

SHARE, POSITIVE_RATE = "share", "positive rate"
FLOORS = ("sensitivity", "specificity", "precision")
Cells = tuple[tuple[int, int], ...]  # of actions and outcomes


@record
class Target:
    """The cases in `counted`, over those in `among`, are to be at least `bound` or, if `is_most`, at most that.

    `measure` is `SHARE`, `POSITIVE_RATE` or the name of a floor. `action` is the one whose cases decide the rate: for a
    floor, the mildest. A share is of all cases: for each one in the table there are `unseen` more, whose outcome is not
    known, and `unseen_counted` of those get the action.
    """

    name: str
    measure: str
    action: int
    bound: Fraction
    is_most: bool
    counted: Cells
    among: Cells
    unseen: float = 0
    unseen_counted: float = 0

    @property
    def is_floor(self) -> bool:
        return self.measure in FLOORS

    @property
    def holds_of_nobody(self) -> bool:
        """If nobody gets an action, no positive does. But to flag nobody is not to be precise."""
        return self.measure == POSITIVE_RATE

    def fraction(self, counts: Any) -> tuple[Any, Any]:
        """The numerator and the denominator, from `counts[action][outcome]`, which may be numbers or arrays."""
        counted, among = (sum(counts[a][y] for a, y in cells) for cells in (self.counted, self.among))
        return (counted + among * self.unseen_counted, among * (1 + self.unseen)) if self.unseen else (counted, among)

    def rate(self, counts: Sequence[Sequence[Any]]) -> Number | None:
        numerator, denominator = self.fraction(counts)
        return numerator / denominator if denominator else None

    def slack(self, rate: Any) -> Any:
        """How far the rate is on the right side of the bound."""
        return float(self.bound) - rate if self.is_most else rate - float(self.bound)

    def is_kept_at(self, rate: Number | None) -> bool:
        return self.holds_of_nobody if rate is None else bool(self.slack(float(rate)) >= -tolerances.RATES)

    @property
    def wanted(self) -> str:
        """Such as "at least 70%"."""
        return f"at {'most' if self.is_most else 'least'} {figure(self.bound * 100, 6)}%"


def floor_targets(floors: Mapping[str, Fraction], sides: Sides) -> Iterator[Target]:
    """A case is flagged if it gets any action but the mildest."""
    mildest, *flags = sides.order
    positive, negative = [sides.positive], [sides.negative]
    cells = {
        "sensitivity": (product(flags, positive), product(sides.order, positive)),
        "specificity": (product([mildest], negative), product(sides.order, negative)),
        "precision": (product(flags, positive), product(flags, (0, 1))),
    }
    for name, floor in floors.items():
        counted, among = map(tuple, cells[name])
        yield Target(name, name, mildest, floor, False, counted, among)


def action_targets(stated: Mapping[Arg, PerAction], costs: CostTable, positive: int | None) -> list[Target]:
    """`stated` is by `MIN_SHARE`, `MAX_SHARE` or `MAX_POSITIVE_RATE`."""
    targets = []
    for argument, given in stated.items():
        for action, value in values_by_action(given, argument, costs.actions, None).items():
            own, bound = tuple(product([action], range(len(costs.outcomes)))), proportion(value, argument, ends=True)
            is_most = argument != Arg.MIN_SHARE
            if argument == Arg.MAX_POSITIVE_RATE:
                assert positive is not None
                name, cells = f"positive rate of {costs.actions[action]}", (((action, positive),), own)
                targets.append(Target(name, POSITIVE_RATE, action, bound, is_most, *cells))
            else:
                name = f"{'greatest' if is_most else 'least'} share of {costs.actions[action]}"
                targets.append(Target(name, SHARE, action, bound, is_most, own, tuple(costs.positions())))
    _require_possible_shares([target for target in targets if target.measure == SHARE], costs.actions)
    return targets


def _require_possible_shares(shares: Sequence[Target], actions: Sequence[str]) -> None:
    least, most = ({x.action: x.bound for x in shares if x.is_most == side} for side in (False, True))
    for action in least.keys() & most.keys():
        if least[action] > most[action]:
            raise StakesError(f"{Arg.MIN_SHARE} is above {Arg.MAX_SHARE} for {quoted(actions[action])}.")
    if sum(least.values()) > 1:
        raise StakesError(f"The shares of {Arg.MIN_SHARE} add up to more than all the cases.")
    if len(most) == len(actions) and sum(most.values()) < 1:
        raise StakesError(f"{Arg.MAX_SHARE} limits every action, and leaves some cases with none.")
