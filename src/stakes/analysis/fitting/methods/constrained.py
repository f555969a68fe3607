"""The cheapest threshold, bands or priced rule among those that keep the floors and targets."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from stakes.analysis.fitting.least_cost_fits import priced_fit
from stakes.analysis.fitting.method import Fit, Traits
from stakes.analysis.fitting.methods.tuned import Tuned
from stakes.analysis.fitting.price_search import Prices, find_prices
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.fitting.search import ByCut
from stakes.analysis.fitting.shortfalls import MISSED, Shortfalls
from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core.capacity import Decider
from stakes.core.rules import UNREACHED, Bands

# How often the bands are found again at the shares served under the last ones.
_ROUNDS = 3


class Constrained(Tuned):
    name = "constrained"
    traits = Traits(follows_costs=True, keeps_floors=True)

    def is_offered(self, problem: Problem, model: ScoredModel) -> bool:
        return bool(problem.targets)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        """The cheaper of a cutoff and a priced rule, where both can be had.

        None if no rule keeps the targets on all the tuning rows. A fold takes the one that comes nearest.
        """
        by_threshold, prices = _cutoffs(model), _prices(model, rows)
        shortfall = by_threshold.allowance(rows, floors=True).shortfall if by_threshold else math.inf
        if rows == problem.splits.tuning and min(shortfall, prices.shortfall if prices else math.inf) >= MISSED:
            return None
        if prices and (
            not by_threshold or (prices.shortfall, prices.cost) < (shortfall, by_threshold.optimum(rows, True).cost)
        ):
            return priced_fit(model, prices)
        if by_threshold is None or (fallback := flagged_fallback(problem)) is None:
            return super().fit(problem, model, rows)
        rule = self.as_printed(_rationed_bands(by_threshold, rows, fallback), model)
        return Fit(Decider(rule, fallback=fallback), rule.reached)

    def as_printed(self, rule: Bands, model: ScoredModel) -> Bands:
        """Each cut is shortened within the gap below its score, so the floors and the cost stay as they were found."""
        assert model.grid and model.threshold_costs
        return model.grid.shortened(rule, model.threshold_costs.histogram)


def _cutoffs(model: ScoredModel) -> ThresholdCosts | None:
    return model.threshold_costs if model.problem.first_cut_decides_targets else None


def is_priced(problem: Problem) -> bool:
    """Floors alone give a threshold. So does a capacity, whose effect on the rates only the thresholds' sums know."""
    weighs_amounts = problem.costs.columns and not problem.has_only_floors
    return bool(problem.targets and not problem.capacity and (weighs_amounts or not problem.first_cut_decides_targets))


def _prices(model: ScoredModel, rows: Parts) -> Prices | None:
    if not is_priced(model.problem):
        return None
    return find_prices(model.problem, model.least_cost(model.calibration.of(rows), rows), rows)


def reach(model: ScoredModel) -> list[Shortfalls]:
    """Of each family of rules that is searched, on the tuning rows."""
    rows = model.problem.splits.tuning
    by_threshold, prices = _cutoffs(model), _prices(model, rows)
    return [*([by_threshold.shortfalls(rows)] if by_threshold else ()), *([prices.shortfalls] if prices else ())]


def flagged_fallback(problem: Problem) -> int | None:
    """The strongest action without a limit. None if that is the mildest, or if the mildest has a limit itself.

    Floors count the cases that get any action but the mildest. If those who get no place take another such action,
    the capacity cannot change who is flagged, and the first cut keeps the floors by itself.
    """
    if problem.capacity is None or problem.sides is None or len(problem.sides.order) < 3:
        return None
    free = problem.capacity.unlimited(len(problem.sides.order))
    mildest, *flags = problem.sides.order
    return next((action for action in reversed(flags) if action in free), None) if mildest in free else None


def _rationed_bands(by_threshold: ThresholdCosts, parts: Parts, fallback: int) -> Bands:
    """A limited action is priced as the mix of itself and the fallback that its band would really get:

    served = min(1, places / weight of the band)
    cost of a bin = served x its cost under the action + (1 - served) x its cost under the fallback
    """
    problem, order = by_threshold.problem, by_threshold.sides.order
    assert problem.capacity is not None
    weights = by_threshold.weights(parts).sum(axis=0)  # (bins,)
    pool = problem.pool(problem.splits.tuning)
    # A fold has as many places for each case as all the tuning rows have.
    places = {
        limit.action: pool.slots(limit).sum() / pool.sizes.sum() * weights.sum()
        for limit in problem.capacity.limits
        if limit.overtime is None
    }
    costs = {action: by_threshold.cost_of(action, parts) for action in order}  # (bins,) each
    search = by_threshold.search(parts, floors=True)
    served = dict.fromkeys(order, 1.0)
    for _ in range(_ROUNDS):
        edges = [0, *search.cuts(), len(weights)]
        for action, (start, stop) in zip(order, pairwise(edges), strict=True):
            if action in places and (demand := weights[start:stop].sum()):
                served[action] = min(1.0, places[action] / demand)
        mixed = np.array([served[action] * costs[action] + (1 - served[action]) * costs[fallback] for action in order])
        search = replace(search, extra=ByCut.as_it_is(mixed[:-1] - mixed[1:]))
    rule = by_threshold.bands(search.cuts())
    top_action = rule.actions[-1]
    if top_action in places and order.index(fallback) > order.index(top_action):
        # The places go to the lowest scores of the band, since the others get a stronger action.
        return Bands(rule.score, (*rule.cuts, UNREACHED), (*rule.actions, fallback))
    return rule
