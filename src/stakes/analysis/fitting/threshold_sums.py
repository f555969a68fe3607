"""This module says what is added up in each bin of a score, so that the histogram alone can price any threshold.

For one case: w is its weight, b its cost terms, of which the first is 1, and s the share of a place that it gets if
every case asks for one. e[k] is what it costs more under the k-th action, in the order of the scores, than under the
next. The sums can allow for the limits of a batch only where there are two actions, of which one is then limited. A
case without a place gets the other action whatever the rule says, and one past a limit with overtime pays o for it:

    e[0] becomes s e[0] + o if the first action is limited, and s e[0] - o if the second is
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from stakes.analysis.capacity.queues import Queue, serve
from stakes.analysis.problem.problem import Problem
from stakes.core import terms
from stakes.core.constraints import Limit
from stakes.core.costs import Sides
from stakes.core.expression import Expression
from stakes.core.rules import Score
from stakes.core.terms import Term
from stakes.io.cases.layout import PART


@dataclass(frozen=True)
class SumLayout:
    """This says where each kind of sum is among the histogram's terms. A kind that is not needed is an empty slice."""

    everyone: slice  # w b, for each cost term. So the histogram's first sum is the weight.
    placed: slice  # w b s, for each cost term, if a limit turns cases away
    overtime: slice  # w o, if a limit has overtime
    slack_without_limit: slice  # w min(e[0], 0) before the limit changes it, if the limit makes flags
    slack: slice  # w min(e[k], 0), for each cut, unless `is_by_weight`
    square: slice  # w^2 e[0]^2, or just w^2 if `is_by_weight`. A row's frequency is not squared.
    count: slice  # a row's frequency, if there are sampling weights
    amounts: Mapping[Expression, slice]  # w and w s times each amount that a constraint counts

    @property
    def is_by_weight(self) -> bool:
        """Whether all cases of one outcome cost the same under each action, so that their weights alone price a cut."""
        return bool(self.slack.start == self.slack.stop)

    @property
    def turns_away(self) -> bool:
        """Whether a limit without overtime turns cases away, so that those that it serves have sums of their own."""
        return bool(self.placed.start < self.placed.stop)

    @property
    def flags_overflow(self) -> bool:
        """Whether the limit is on the negative action, so that the cases it turns away are flagged."""
        return bool(self.slack_without_limit.start < self.slack_without_limit.stop)


def weight_slice(sums: slice) -> slice:
    """Return the slice of just the first of these sums of a histogram, which is the sum of the cases' weights."""
    return slice(sums.start, sums.start + 1)


def threshold_sums(
    problem: Problem, sides: Sides, score: Score, limits: Sequence[Limit]
) -> tuple[list[Term], SumLayout]:
    """Return the per-case terms that the score's histogram must add up, so that it can price any threshold.

    They come with the layout that says which slice of them holds what, such as weights, overtime or squares.
    """
    per_case, prices = problem.per_case, problem.coefficients
    extras = [per_case.realised(prices[lower] - prices[higher]) for lower, higher in pairwise(sides.order)]

    def slack_of(extra: Term) -> Term:
        """Return the term weight x min(`extra`, 0), where `extra` is what a case costs more below a cut than above it.

        Its sum over a bin bounds what a cut inside that bin could save.
        """
        return per_case.weight * terms.apply("min", extra, 0.0)

    is_first_limited = any(sides.order[0] in limit.actions for limit in limits)
    within = _shares_within(problem, score.term * (-1.0 if is_first_limited else 1), limits)
    hard = [share for limit, share in within.items() if limit.price_cap is None]
    share = terms.fold("min", hard or [1])
    overtime = [
        terms.apply("max", share - own, 0.0) * limit.price_cap for limit, own in within.items() if limit.price_cap
    ]
    slack_without_limit = [slack_of(extras[0])] if hard and is_first_limited else []
    extras[0] = extras[0] * share + terms.fold("+", overtime or [0]) * (1 if is_first_limited else -1)

    # With constant costs and no limit, these follow from the weights. The histogram then holds for any such costs.
    is_by_weight = len(per_case.cost_terms) == 1 and not limits
    sums: list[Term] = []

    def added(more: list[Term]) -> slice:
        """Append these terms to the sums, and return the slice that they take."""
        start = len(sums)
        sums.extend(more)
        return slice(start, len(sums))

    everyone = [per_case.weight * term for term in per_case.cost_terms]
    square = per_case.powers[2] if is_by_weight else per_case.powers[2] * extras[0] * extras[0]
    amounts = {x: per_case.weight * terms.from_expression(x) for x in problem.constraints.on_average.amounts[1:]}
    layout = SumLayout(
        everyone=(of_everyone := added(everyone)),
        placed=added([term * share for term in everyone if hard]),
        overtime=added([per_case.weight * terms.fold("+", overtime)] if overtime else []),
        slack_without_limit=added(slack_without_limit),
        slack=added([slack_of(extra) for extra in extras if not is_by_weight]),
        square=of_everyone if square is everyone[0] else added([square]),
        count=added([] if problem.sampling_weight is None else [per_case.powers[0]]),
        amounts={amount: added([term, term * share] if hard else [term]) for amount, term in amounts.items()},
    )
    return sums, layout


def _shares_within(problem: Problem, priority: Term, limits: Sequence[Limit]) -> dict[Limit, Term]:
    """Return, for each limit, the term for the chance that a case is served if all cases ask for the limited action.

    They are served by `priority`, so it is 0 or 1 except at a tie. A threshold asks for the cases at one end of the
    ranking, so this does not depend on the threshold.
    """
    splits = problem.splits
    pools = {parts: problem.pool(parts) for parts in (splits.tuning, splits.judged)}
    queues = {
        (x, parts): Queue(pool, x, priority, None, [pool.slots(x)]) for x in limits for parts, pool in pools.items()
    }
    shares = {key: queues[key].share(found) for key, [found] in zip(queues, serve(list(queues.values())), strict=True)}
    return {x: terms.select(PART, [shares[x, splits.side_holding(part)] for part in splits.parts]) for x in limits}
