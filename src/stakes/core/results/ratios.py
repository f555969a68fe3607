"""These classes say what cutoffs do, and what they imply, where no costs are stated.

A *ratio* is the number of false alarms that one miss is worth.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stakes.core.constraints import Constraints
from stakes.core.numbers import Number
from stakes.core.results.strategy import Overflow


@dataclass(frozen=True)
class Implied:
    """This is the ratio of the cost of a miss to that of a false alarm at which a cutoff is the best one.

    It is the odds against a positive among the cases at the cutoff.

    Attributes:
        ratio: The number of false alarms that the cutoff treats one miss as worth.
        low: The lower end of its 95% interval.
        high: The upper end of its 95% interval. Where scores come in steps, the interval holds every ratio that makes
            the same step the best.
    """

    ratio: float
    low: float
    high: float


@dataclass(frozen=True)
class Cut:
    """A cut is a cutoff on one model's score, with what it does on the judged cases. Rates are from 0 to 1.

    Attributes:
        model: The name of the model.
        threshold: The score at which flagging starts, on the scale of its column. None stands for flagging nobody. For
            a rule that only fills a capacity, it is the cutoff that would flag about as many.
        flag_rate: The share of cases that are flagged.
        sensitivity: The share of positives that are flagged.
        specificity: The share of negatives that are passed.
        precision: The share of flagged cases that are positive. None if no case is flagged.
        npv: The share of passed cases that are negative. None if no case is passed.
        implied: The ratio at which it is the best cutoff, as `Implied`. None if it flags every case or none.
        sensitivity_low: The lower end of the 95% interval of `sensitivity`.
        sensitivity_high: Its upper end.
        specificity_low: The lower end of the 95% interval of `specificity`.
        specificity_high: Its upper end.
        precision_low: The lower end of the 95% interval of `precision`.
        precision_high: Its upper end.
        npv_low: The lower end of the 95% interval of `npv`.
        npv_high: Its upper end.
        fills_places: Whether the rule has no cutoff of its own, and flags the highest scores while there is room.
        draws_lots: Whether the places run out among many cases with the same score.
        last_score: That score, if all the cases share one capacity. Otherwise None.
    """

    model: str
    threshold: float | None
    flag_rate: float
    sensitivity: float
    specificity: float
    precision: float | None
    npv: float | None
    implied: Implied | None
    sensitivity_low: float | None
    sensitivity_high: float | None
    specificity_low: float | None
    specificity_high: float | None
    precision_low: float | None
    precision_high: float | None
    npv_low: float | None
    npv_high: float | None
    fills_places: bool = False
    draws_lots: bool = False
    last_score: float | None = None


@dataclass(frozen=True)
class AtRatio:
    """This is the best model and cutoff if a miss were worth so many false alarms.

    The rates are those of this threshold on the judged cases. Under cross-validation it is set on those same cases, and
    the models are compared by one threshold for each fold.

    Attributes:
        ratio: The number of false alarms that a miss is taken to be worth.
        model: The name of the model whose best cutoff costs least.
        threshold: The score at which flagging starts, on the scale of its column. None stands for flagging nobody.
        flag_rate: The share of cases that are flagged.
        sensitivity: The share of positives that are flagged.
        precision: The share of flagged cases that are positive. None if no case is flagged.
        is_lead_sure: Whether it beats every other model, with 95% confidence. None if there is no other.
        flags_all: Whether the threshold flags every case.
    """

    ratio: float
    model: str
    threshold: float | None
    flag_rate: float
    sensitivity: float
    precision: float | None
    is_lead_sure: bool | None
    flags_all: bool = field(metadata={"json": False})


@dataclass(frozen=True)
class RatioRange:
    """This is a run of the ratios that were tried, at each of which the same model is the best.

    Attributes:
        model: The name of the model.
        low: The least of those ratios.
        high: The greatest of them.
        sure_at: Those of them at which it beats every other model, with 95% confidence.
        tried: All of them.
    """

    model: str
    low: float
    high: float
    sure_at: tuple[float, ...]
    tried: tuple[float, ...] = field(metadata={"json": False})


@dataclass(frozen=True)
class Bounded:
    """This says which cutoffs keep the floors, targets and capacity, where there are no costs to choose among them.

    Bounds that all call for flagging more, or all for flagging less, settle the rule. Bounds of both kinds leave a
    range.

    Attributes:
        strictest: The `Cut` that keeps them with the fewest false alarms. None if none calls for flagging more, or if
            no cutoff keeps them all.
        loosest: The `Cut` that keeps them with the fewest misses. None if none calls for flagging less, or if no
            cutoff keeps them all.
        rule: The one of those that is the rule. None if there is neither, or if they differ.
        description: The rule in words. None without one.
        rates: By the name of each target, the rule's rate in a fair test: on held-out cases, or by fold. For a range,
            it is that of the end which the target sets. If no cutoff
            keeps them all, the best rate that each can reach beside the others.
        overflows: For a rule that decides on arrival, an `Overflow` for each limit, which it keeps only on average.
        has_margin: False if no cutoff keeps the targets with the chance that `assure` asked for.
        constraints: The constraints that were stated.
        volume: The number of cases that a capacity was stated for, if any.
    """

    strictest: Cut | None
    loosest: Cut | None
    rule: Cut | None
    description: str | None
    rates: Mapping[str, float | None]
    constraints: Constraints = field(metadata={"json": False})
    overflows: tuple[Overflow, ...] = ()
    has_margin: bool = True
    volume: Number | None = field(default=None, metadata={"json": False})
