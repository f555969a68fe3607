"""What would change the recommendation."""

from collections.abc import Mapping
from dataclasses import dataclass

from stakes.core.numbers import Number

# A recommendation holds for costs at which tuning again gains at most this share.
TOLERATED_REGRET = 0.02


@dataclass(frozen=True)
class Range:
    """The values of a varied input over which the same policies are cheapest.

    Attributes:
        low: Where the range starts. None is unbounded.
        high: Where it ends. None is unbounded.
        best: The names of the cheapest policies there.
    """

    low: Number | None
    high: Number | None
    best: tuple[str, ...]


@dataclass(frozen=True)
class BreakEven:
    """Which policy is cheapest as one input moves.

    Attributes:
        parameter: The cost, parameter or "prevalence" that is varied.
        value: Its stated value, if it has one.
        multiplier: Whether the values scale a per-case cost.
        thresholds: "fixed" if the decisions stay as they are, or "retuned".
        exact: Whether the ends of the ranges were solved for, and not searched for.
        ranges: Each `Range`, from the lowest values to the highest.
        values: Some values of the input, for drawing.
        costs: By policy, the cost that ranks it at each of `values`.
    """

    parameter: str
    value: Number | None
    multiplier: bool
    thresholds: str
    exact: bool
    ranges: tuple[Range, ...]
    values: tuple[float, ...]
    costs: Mapping[str, tuple[float, ...]]


@dataclass(frozen=True)
class WinnerMap:
    """Which policy is cheapest as two inputs move.

    Attributes:
        x: The name of the input across.
        y: The name of the other.
        thresholds: "fixed" if the decisions stay as they are, or "retuned".
        x_values: The values of `x`.
        y_values: The values of `y`.
        best: `best[row][column]` names the cheapest policies at `y_values[row]` and `x_values[column]`.
    """

    x: str
    y: str
    thresholds: str
    x_values: tuple[float, ...]
    y_values: tuple[float, ...]
    best: tuple[tuple[tuple[str, ...], ...], ...]


@dataclass(frozen=True)
class Leeway:
    """How far one cost can move while the recommendation holds.

    Where no policy takes over past an end, that end is as far as tuning again was shown to gain little.

    Attributes:
        parameter: The name of the cost or parameter.
        value: Its stated value.
        multiplier: Whether the values scale a per-case cost.
        low: The recommendation holds from here. None: from the end of the stated range or, without one, of all.
        high: It holds up to here. None is as for `low`.
        below: The policies that take over below `low`.
        above: Those that take over above `high`.
        retune_below: Whether tuning again was seen to gain more, further out than `low`.
        retune_above: The same for `high`.
    """

    parameter: str
    value: Number
    multiplier: bool
    low: Number | None
    high: Number | None
    below: tuple[str, ...]
    above: tuple[str, ...]
    retune_below: bool = False
    retune_above: bool = False


@dataclass(frozen=True)
class Influence:
    """How much one parameter matters, over its stated range.

    Attributes:
        parameter: Its name.
        swing: How far the recommended policy's saving swings.
        worst_regret: The most that the recommended policy falls behind another.
    """

    parameter: str
    swing: float
    worst_regret: float


@dataclass(frozen=True)
class Retuned:
    """The rule tuned for other values of the parameters, and what keeping the recommended one loses to it.

    Attributes:
        parameters: Those values, by name.
        policy: The name of the policy that was tuned again.
        threshold: Its threshold at those values, if it has one.
        description: Its rule at those values, in words.
        total_cost: Its cost at those values.
        regret: How much more the recommended rule costs there.
        share: That regret over the smaller of their two totals. None if that total is zero.
    """

    parameters: Mapping[str, Number]
    policy: str
    threshold: float | None
    description: str
    total_cost: float
    regret: float
    share: float | None

    @property
    def gain(self) -> float:
        """`share`, or infinity where that is None."""
        return float("inf") if self.share is None else self.share


@dataclass(frozen=True)
class Robustness:
    """The policies over every combination of the parameters' ranges.

    Attributes:
        worst_regret: By policy, the most that it can cost beyond the cheapest.
        safest: The name of the policy whose worst regret is least.
        loses_to: The baselines that can beat `safest`.
        influence: An `Influence` for each parameter with a range.
        exact: Whether the worst cases were solved for, and not searched for.
        retuned: A `Retuned` for each end and corner of the ranges.
    """

    worst_regret: Mapping[str, float]
    safest: str
    loses_to: tuple[str, ...]
    influence: tuple[Influence, ...]
    exact: bool
    retuned: tuple[Retuned, ...] = ()
