"""These classes say how far the costs and other inputs can move before the recommendation changes."""

from collections.abc import Mapping
from dataclasses import dataclass

from stakes.core.numbers import Number

# A recommendation counts as holding at other costs if tuning the rule again would gain at most this share of the total.
TOLERATED_REGRET = 0.02


@dataclass(frozen=True)
class Range:
    """A range holds the values of a varied input over which the same policies are cheapest.

    Attributes:
        low: The value of the input at which the range starts. None if it has no lower end.
        high: The value of the input at which the range ends. None if it has no upper end.
        best: The names of the policies that tie for cheapest within the range.
    """

    low: Number | None
    high: Number | None
    best: tuple[str, ...]


@dataclass(frozen=True)
class BreakEven:
    """This says which policy is cheapest as one input moves, and where the cheapest changes.

    Attributes:
        parameter: The name of the input that is varied: a cost, a parameter or "prevalence".
        value: The value that was stated for the input. None if none was.
        multiplier: Whether the input is a cost that varies by case. If so, the values here are factors that multiply
            it, and 1 is the cost as stated.
        thresholds: "fixed" if each policy's decisions stay as they are, or "retuned" if the rules are tuned again at
            each value.
        exact: Whether the ends of the ranges were solved for exactly. Otherwise they were found by trying values.
        ranges: A `Range` for each stretch of values with the same cheapest policies, from the lowest values to the
            highest.
        values: Some values of the input, at which `costs` are given for drawing.
        costs: For each policy, its cost at each of `values`, in the measure that the result's `ranked_by` names.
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
class BestAtValue:
    """This gives the cheapest policy at one value of a cost that was left unstated.

    Attributes:
        value: The value of the cost.
        policy: The name of the policy. A model's rule is fitted for this value, and has the model's name.
        description: The rule in words.
        threshold: The rule's threshold, or None if it is not one threshold.
        cost_per_case: Its cost per case at this value.
        action_shares: By action, the share of the cases that get it.
        sensitivity: The share of positives that it flags. None unless there are two outcomes.
        current_cost_per_case: What today's policy would cost at this value. None unless one was named.
    """

    value: Number
    policy: str
    description: str
    threshold: float | None
    cost_per_case: Number | None
    action_shares: Mapping[str, Number | None]
    sensitivity: Number | None
    current_cost_per_case: Number | None


@dataclass(frozen=True)
class WinnerMap:
    """This says which policy is cheapest at each point of a grid of two inputs.

    Attributes:
        x: The name of the input on the horizontal axis.
        y: The name of the input on the vertical axis.
        thresholds: "fixed" if each policy's decisions stay as they are, or "retuned" if the rules are tuned again at
            each pair of values.
        x_values: The values of `x` that were tried.
        y_values: The values of `y` that were tried.
        best: `best[row][column]` lists the names of the cheapest policies at `y_values[row]` and `x_values[column]`. It
            has just "undefined" where the costs cannot be worked out.
    """

    x: str
    y: str
    thresholds: str
    x_values: tuple[float, ...]
    y_values: tuple[float, ...]
    best: tuple[tuple[tuple[str, ...], ...], ...]


@dataclass(frozen=True)
class Leeway:
    """This says how far one cost can move, with the others fixed, while the recommendation holds.

    The range ends where another policy becomes cheaper. If none does, it ends at the furthest value at which tuning
    the rule again was shown to gain at most 2%.

    Attributes:
        parameter: The name of the cost or parameter.
        value: The value that was stated for it.
        multiplier: Whether it is a cost that varies by case. If so, `value` is 1, and `low` and `high` are factors that
            multiply the cost.
        low: The lowest value at which the recommendation was shown to hold. None if it holds down to the end of the
            stated range or, without a range, at every lower value (down to zero, for a value that is not negative).
        high: The highest value at which the recommendation was shown to hold. None if it holds up to the end of the
            stated range or, without a range, at every higher value.
        below: The names of the policies that become cheapest below `low`. Empty if no policy takes over there.
        above: The names of the policies that become cheapest above `high`. Empty if no policy takes over there.
        retune_below: Whether tuning the rule again was seen to gain more than 2% at some value below `low`.
        retune_above: Whether tuning the rule again was seen to gain more than 2% at some value above `high`.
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
    """This says how much one parameter matters over its stated range, with the others at their stated values.

    Attributes:
        parameter: The name of the parameter.
        swing: The largest saving of the recommended policy over the range, minus the smallest. If there is no other
            policy to save against, it is the swing of the policy's own cost.
        worst_regret: The most that the recommended policy costs beyond the cheapest rival, anywhere in the range.
    """

    parameter: str
    swing: float
    worst_regret: float


@dataclass(frozen=True)
class Retuned:
    """This is the rule tuned for other values of the parameters, and the cost of keeping the recommended one there.

    Attributes:
        parameters: The values that the rule was tuned for, by the name of the parameter.
        policy: The name of the policy that was tuned again.
        threshold: The threshold of the new rule. None if it flags nobody, or is not a single threshold.
        description: The new rule in words.
        total_cost: The cost of the new rule at those values, in the measure that the result's `ranked_by` names.
        regret: How much more the recommended rule costs than the new one at those values. It is 0 if it costs no more.
        share: `regret` as a share of the two rules' total that is nearer to zero. None if there is regret and that
            total is zero.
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
        """The share of the total that tuning again gains: `share`, or infinity where that is None."""
        return float("inf") if self.share is None else self.share


@dataclass(frozen=True)
class Robustness:
    """This says how the policies do over every combination of values within the parameters' ranges.

    Attributes:
        worst_regret: For each policy, the most that it can cost beyond the cheapest rival, at any values within the
            ranges.
        safest: The name of the policy whose worst regret is least.
        loses_to: The names of the baselines that are cheaper than `safest` at some values within the ranges.
        influence: An `Influence` for each parameter with a range.
        exact: Whether the worst cases were solved for exactly. Otherwise they were found by trying values.
        retuned: A `Retuned` for each end and corner of the ranges at which the rule was tuned again. Empty in
            `compare`.
    """

    worst_regret: Mapping[str, float]
    safest: str
    loses_to: tuple[str, ...]
    influence: tuple[Influence, ...]
    exact: bool
    retuned: tuple[Retuned, ...] = ()
