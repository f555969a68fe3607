"""Who bears a policy: each segment's share of cases that are not flagged, over the highest segment's."""

from collections.abc import Sequence

import numpy as np

from stakes.analysis.costing.moments import Moments
from stakes.analysis.inference.proportions import ratio_to_highest
from stakes.backends.table import Array, Query
from stakes.core.records import record
from stakes.core.terms import Term
from stakes.io.cases.layout import CLUSTER


@record
class Impact:
    ratio: float | None = None
    low: float | None = None
    high: float | None = None


def impacts(
    moments: Moments, policy: int, cells: Sequence[Array], cases: Array, unseen: Array, rivals: Array
) -> list[Impact]:
    """By segment. `cases` are effective counts, and `rivals` marks the segments that may be the highest.

    `unseen` is the weight of the cases without outcomes, by segment and action.
    """
    sides = moments.problem.sides
    if sides is None or not rivals.any():
        return [Impact()] * len(cells)
    passed = moments.decisions[policy].share_given(sides.order[0]) * moments.weights
    seen = np.array([moments.weights[each].sum() for each in cells])
    unseen_passed, unseen = unseen[:, sides.order[0]], unseen.sum(axis=1)
    shares = ((np.array([passed[each].sum() for each in cells]) + unseen_passed) / (seen + unseen)).clip(0, 1)
    cases = cases * (1 + unseen / seen)
    if not (highest := shares[rivals].max()):
        return [Impact()] * len(cells)
    ratios, (lows, highs) = shares / highest, ratio_to_highest(shares, cases, rivals)
    limits = zip(
        ratios.round(12).tolist(), np.minimum(lows, ratios).tolist(), np.maximum(highs, ratios).tolist(), strict=True
    )
    return [Impact(ratio, low, high if np.isfinite(high) else None) for ratio, low, high in limits]


def squared_weights(moments: Moments, segment: Term) -> Array:
    """By segment, for Kish's effective count. A cluster's rows may all be decided alike, so they count as one."""
    problem = moments.problem
    if CLUSTER.value not in problem.cases.labels:
        return np.bincount(moments.segments, moments.second[:, 0, 0])
    keys = [problem.per_case.label_key(code) for code in (segment, CLUSTER)]
    query = Query(keys, [problem.population.weight(moments.parts)], (), problem.among(moments.parts))
    [tally] = problem.table.tally(query)
    return np.bincount(tally.keys[0], tally.sums[0] ** 2)
