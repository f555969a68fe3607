"""Bands of three or more actions that keep the floors although some of the actions are limited.

Floors count the cases that get any action but the mildest. If those who get no place take another such action, the
capacity cannot change who is flagged, and the first cut keeps the floors by itself.
"""

from dataclasses import replace

import numpy as np

from stakes.analysis.fitting.threshold_costs import Survey
from stakes.analysis.problem.problem import Parts, Study
from stakes.core.rules import UNREACHED, Bands

_ROUNDS = 3


def flagged_fallback(study: Study) -> int | None:
    """The strongest action without a limit. None if that is the mildest, or if the mildest has a limit itself."""
    if study.capacity is None or study.sides is None or len(study.sides.order) < 3:
        return None
    free = study.capacity.unlimited(len(study.sides.order))
    mildest, *flags = study.sides.order
    return next((action for action in reversed(flags) if action in free), None) if mildest in free else None


def rationed_bands(found: Survey, parts: Parts, fallback: int) -> Bands:
    """A limited action is priced as the mix of itself and the fallback that its band would really get."""
    study, order = found.study, found.sides.order
    assert study.capacity is not None
    pool, sizes = study.pool(study.design.fits[-1]), found.weights(parts).sum(axis=0)
    places = {x.action: pool.slots(x).sum() / pool.sizes.sum() * sizes.sum() for x in study.capacity.limits}
    rationed = [limit.action for limit in study.capacity.limits if limit.overtime is None]
    costs = {action: found.cost_of(action, parts) for action in order}
    choices, served = found.choices(parts, floors=True)[0], dict.fromkeys(order, 1.0)
    for _ in range(_ROUNDS):
        edges = [0, *choices.cuts(), len(sizes)]
        for action in rationed:
            if demand := sizes[edges[order.index(action)] : edges[order.index(action) + 1]].sum():
                served[action] = min(1.0, places[action] / demand)
        mixed = np.array([served[x] * costs[x] + (1 - served[x]) * costs[fallback] for x in order])
        choices = replace(choices, extra=mixed[:-1] - mixed[1:])
    rule = found.bands(choices.cuts())
    if rule.actions[-1] in rationed and order.index(fallback) > order.index(rule.actions[-1]):
        # The places go to the lowest scores of the band, since the others get a stronger action.
        return Bands(rule.score, (*rule.cuts, UNREACHED), (*rule.actions, fallback))
    return rule
