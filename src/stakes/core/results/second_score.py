"""These results say what a second score is worth, and for whom to buy it."""

from collections.abc import Mapping
from dataclasses import dataclass

from stakes.core.numbers import Number
from stakes.core.results.instructions import Cuts
from stakes.core.results.policies import Saving


@dataclass(frozen=True)
class GridCell:
    """This is the judged cases in one band of the first score and one of the second.

    Attributes:
        first: The position of its band among those of the first score, from the lowest scores.
        second: That among the bands of the second score. None for the cases that lack the second score.
        cases: The number of its cases, or the sum of their weights.
        positive_rate: The share of them that are positive.
        bought: The share of them for which the final rule gets the second score.
        action_shares: The share of them that the final rule gives each action, before any limit on a batch.
    """

    first: int
    second: int | None
    cases: float
    positive_rate: float
    bought: float
    action_shares: Mapping[str, float]


@dataclass(frozen=True)
class SecondScoreResult:
    """This describes the rule on two scores, whether or not it is the recommended one. Money is for the judged cases.

    Attributes:
        policy: The name of that rule's policy.
        first: The column of the score that every case starts with.
        first_is_turned: Whether a lower first score means that the positive outcome is more likely.
        second: The column of the other score.
        price: What the second score costs for one case. None if it has no price.
        share_bought: The share of the judged cases that get the second score.
        against_never: Its `Saving` against the rule on the first score alone.
        against_always: Its `Saving` against the rule that buys the second score for every case. None without a price,
            or if that rule cannot be judged or cannot keep the targets.
        break_even_price: The price at which buying it for the same cases would save nothing against never buying it.
            None if it is bought for no case.
        amount: The column, such as a loan's size, for several values of which `cuts` are given. None without one.
        held: The typical value of each other column that the rule reads, at which `cuts` were worked out.
        cuts: `Cuts` of the first score, in which "get COL" marks the band for which to buy the second. Empty without a
            price.
        first_borders: The scores at which each band of the first score but the lowest starts, rising.
        second_borders: The same for the second score.
        grid: A `GridCell` for each pair of bands. One with fewer than five cases is left out.
    """

    policy: str
    first: str
    first_is_turned: bool
    second: str
    price: Number | None
    share_bought: float
    against_never: Saving
    against_always: Saving | None
    break_even_price: float | None
    amount: str | None
    held: Mapping[str, float]
    cuts: tuple[Cuts, ...]
    first_borders: tuple[float, ...]
    second_borders: tuple[float, ...]
    grid: tuple[GridCell, ...]
