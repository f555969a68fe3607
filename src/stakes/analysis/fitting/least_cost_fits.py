"""A rule of least expected cost in its simplest form, with any price that it needs."""

import numpy as np

from stakes.analysis.fitting.method import Fit
from stakes.analysis.fitting.price_search import Prices, find_prices
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.splits import Parts
from stakes.backends.numpy.evaluator import evaluate
from stakes.core.capacity import Decider, least_cost_decider
from stakes.core.rules import Bands, LeastCost, Rule


def least_cost_fit(model: ScoredModel, least_cost: LeastCost, bands: Rule | None, rows: Parts) -> Fit:
    """`bands` is the same rule as thresholds, if it can be. It is priced only if it would overflow on average."""
    problem = model.problem
    if problem.realtime and (prices := find_prices(problem, least_cost, rows, for_targets=False)).rule.surcharges:
        return priced_fit(model, prices)
    return Fit(least_cost_decider(least_cost, bands, problem.capacity), bands if isinstance(bands, Bands) else None)


def priced_fit(model: ScoredModel, prices: Prices) -> Fit:
    """A rule that reads just the score cuts it into bands, which are what people can work."""
    rule, least_cost, score = prices.rule, prices.unpriced, model.score
    if rule.columns != (score.column,) or rule.readings or model.threshold_costs is None or model.grid is None:
        return Fit(Decider(rule, least_cost))
    histogram = model.threshold_costs.histogram
    lows = histogram.lows
    actions = evaluate(rule.term, {score.column: -lows if score.lower_is_positive else lows})
    starts = np.flatnonzero(np.diff(actions)) + 1
    bands = Bands(score, tuple(lows[starts].tolist()), tuple(actions[np.append(0, starts)].tolist()))
    bands = model.grid.shortened(bands, histogram)
    return Fit(Decider(bands, least_cost), bands)
