"""These classes hold the margin of a gate, and whether a new model kept within it."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple, Self

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import Number, exact

GateVerdict = Literal["passed", "dearer", "too-few-cases", "breaks-constraints", "flattered", "figures-in-doubt"]


class Margin(NamedTuple):
    """How much more than today's policy a new model may cost: a share of today's cost, or else money for a case."""

    size: Fraction
    is_share: bool

    @classmethod
    def parse(cls, given: object) -> Self:
        """Read a margin such as "2%" or 0.05, and raise unless it is a number of zero or more."""
        size = exact(given, Arg.GATE)
        if size < 0:
            raise StakesError(
                f"{Arg.GATE} is how much more a new model may cost, so it must be zero or more, not {quoted(given)}."
            )
        return cls(size, isinstance(given, str) and given.strip().endswith("%"))


@dataclass(frozen=True)
class GateResult:
    """This says whether a new model surely costs at most a margin more than today's policy.

    Totals are for the judged cases. With a volume, those bear only their share of a fixed cost.

    Attributes:
        passed: Whether `verdict` is "passed".
        verdict: The first of these that holds: "figures-in-doubt" (a caveat suggests that every figure is wrong),
            "breaks-constraints" (the policy breaks a limit, a knock-out, a floor or a target), "flattered" (the judged
            cases helped to set it), "passed" (`high` is at most `allowed`), "dearer" (it is surely over the margin) or
            "too-few-cases" (it may be on either side of the margin).
        policy: The name of the policy that was tested: the one that `choose` named, or else the best of the other
            models' policies.
        against: The name of today's policy.
        margin: The margin as it was stated: a share such as 0.02, or money for a case.
        is_share: Whether `margin` is a share of today's cost.
        allowed: The margin as a total. A share is of the size of today's cost or profit, at the end of its 95% interval
            that is nearer to zero. It gives 0 if that interval holds zero.
        excess: The cost of `policy` minus that of `against`, as a total. It is negative if `policy` is cheaper.
        low: The lower end of the 95% interval of `excess`.
        high: The upper end of the 95% interval of `excess`, which allows for the best model having been picked.
        allowed_per_case: `allowed` divided by the number of judged cases.
        excess_per_case: `excess` divided by the number of judged cases.
        low_per_case: `low` divided by the number of judged cases.
        high_per_case: `high` divided by the number of judged cases.
        same_scores: Whether the two policies read the same scores, so that a rule was tested and not a model.
        withholds_save: Whether `save` was given and, as the gate failed, writes nothing.
    """

    passed: bool
    verdict: GateVerdict
    policy: str
    against: str
    margin: Number
    is_share: bool
    allowed: float
    excess: float
    low: float
    high: float
    allowed_per_case: float
    excess_per_case: float
    low_per_case: float
    high_per_case: float
    same_scores: bool
    withholds_save: bool = field(default=False, metadata={"json": False})
