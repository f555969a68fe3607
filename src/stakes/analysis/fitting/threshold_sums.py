"""What is added up in each bin of a score, so that any threshold or bands can be priced from the histogram alone.

For one case: w is its weight, b its cost terms, of which the first is 1, and s the share of a place that it gets if
every case asks for one. e[k] is what it costs more under the k-th action, in the order of the scores, than under the
next. A limit, which the sums can allow for only where there are two actions, changes e[0]:

    without overtime    s e[0], since a case without a place gets the other action whatever the rule says
    with overtime       e[0] + (1 - s) x the price if the first action is limited, and minus that if the second is
"""

from itertools import pairwise

from stakes.analysis.capacity.queues import Queue, serve
from stakes.analysis.problem.problem import Problem
from stakes.core import terms
from stakes.core.capacity import Limit
from stakes.core.costs import Sides
from stakes.core.records import record
from stakes.core.rules import Score
from stakes.core.terms import Term
from stakes.io.cases.layout import PART


@record
class SumLayout:
    """Where each kind of sum is among the histogram's terms. A kind that the problem does not need is empty."""

    everyone: slice  # w b, for each cost term. So the histogram's first sum is the weight.
    placed: slice  # w b s, for each cost term, under a limit
    slack_without_limit: slice  # w min(e[0], 0) before the limit changes it, if the limit makes flags
    slack: slice  # w min(e[k], 0), for each cut, unless `is_by_weight`
    square: slice  # w^2 e[0]^2, or just w^2 if `is_by_weight`. A row's frequency is not squared.
    count: slice  # a row's frequency, if there are sampling weights
    spend: slice  # w times what the case spends, under a budget that is met on average

    @property
    def is_by_weight(self) -> bool:
        """Whether e is the same for all cases of one outcome."""
        return bool(self.slack.start == self.slack.stop)


def weight_among(sums: slice) -> slice:
    """The first of `everyone` or `placed`."""
    return slice(sums.start, sums.start + 1)


def turns_away(limit: Limit | None) -> bool:
    return limit is not None and limit.overtime is None


def makes_flags(limit: Limit | None, sides: Sides) -> bool:
    """Whether the limit is on the negative action, so that the cases it turns away are flagged."""
    return limit is not None and turns_away(limit) and limit.action == sides.order[0]


def threshold_sums(problem: Problem, sides: Sides, score: Score, limit: Limit | None) -> tuple[list[Term], SumLayout]:
    per_case, prices = problem.per_case, problem.coefficients
    extras = [per_case.realised(prices[lower] - prices[higher]) for lower, higher in pairwise(sides.order)]

    def slack_of(extra: Term) -> Term:
        return per_case.weight * terms.apply("min", extra, 0.0)

    everyone = [per_case.weight * term for term in per_case.cost_terms]
    placed: list[Term] = []
    slack_without_limit = [slack_of(extras[0])] if makes_flags(limit, sides) else []
    if limit:
        share = _share_within(problem, sides, score, limit)
        placed = [term * share for term in everyone]
        extras = [_extra_under_limit(extras[0], share, limit, sides)]

    # With constant costs and no limit, these follow from the weights. The histogram then holds for any such costs.
    is_by_weight = len(per_case.cost_terms) == 1 and limit is None
    sums: list[Term] = []

    def added(more: list[Term]) -> slice:
        start = len(sums)
        sums.extend(more)
        return slice(start, len(sums))

    square = per_case.powers[2] if is_by_weight else per_case.powers[2] * extras[0] * extras[0]
    layout = SumLayout(
        everyone=(of_everyone := added(everyone)),
        placed=added(placed),
        slack_without_limit=added(slack_without_limit),
        slack=added([slack_of(extra) for extra in extras if not is_by_weight]),
        square=of_everyone if square is everyone[0] else added([square]),
        count=added([] if problem.weight_column is None else [per_case.powers[0]]),
        spend=added(
            [per_case.weight * budget.usage] if (budget := problem.realtime and problem.realtime.budget) else []
        ),
    )
    return sums, layout


def _extra_under_limit(extra: Term, share: Term, limit: Limit, sides: Sides) -> Term:
    if limit.overtime is None:
        return extra * share
    sign = 1 if limit.action == sides.order[0] else -1
    return extra + (1.0 - share) * float(limit.overtime * sign)


def _share_within(problem: Problem, sides: Sides, score: Score, limit: Limit) -> Term:
    """How much of a place each case would get if the rule asked for one for every case.

    A threshold asks for the cases at one end of the ranking, so this does not depend on the threshold.
    """
    priority = score.term * (1 if limit.action == sides.order[-1] else -1.0)
    splits = problem.splits
    pools = {parts: problem.pool(parts) for parts in (splits.tuning, splits.judged)}
    queues = [Queue(pool, limit, priority, None, [pool.slots(limit)]) for pool in pools.values()]
    shares = {parts: queue.share(x) for parts, queue, [x] in zip(pools, queues, serve(queues), strict=True)}
    return terms.select(PART, [shares[splits.with_part(part)] for part in splits.parts])
