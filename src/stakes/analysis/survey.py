"""One score of a two-outcome problem, laid out so that any threshold or bands can be priced."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from stakes.analysis.allocation import place_share
from stakes.analysis.ladder import Ladder, climb
from stakes.analysis.study import Model, Parts, Study
from stakes.analysis.tuning import Choices, within_floors
from stakes.core import terms
from stakes.core.capacity import Limit
from stakes.core.costs import Sides
from stakes.core.rules import Bands, Score
from stakes.core.terms import Term
from stakes.data.cases import PART
from stakes.data.table import Array

_MOST_TIES = 20


@dataclass(frozen=True)
class Tuned:
    """`cost` is on the tuning rows. `ties` are the other equally cheap thresholds; None flags nobody."""

    rule: Bands
    cost: float
    ties: tuple[float | None, ...]


@dataclass(frozen=True)
class Survey:
    """`limit` is the capacity that the sums allow for, which they can only where there are two actions.

    The ladder's terms are: the basis; under a limit, the basis for just the cases within it; each cut's slack; and
    the square of the first cut's extra cost. `coarse` is the ladder before any rung was split.
    """

    study: Study
    sides: Sides
    score: Score
    limit: Limit | None
    coarse: Ladder
    ladder: Ladder

    def sums(self, parts: Parts, rows: slice, power: int = 1) -> Array:
        """Some of the ladder's terms, by term, outcome and rung, in the population's mix."""
        sums = self.ladder.sums[rows]
        total: Array = sums[:, parts[0]].copy()
        for part in parts[1:]:
            total += sums[:, part]
        return total if self.study.shares is None else total * self.study.factors(parts)[:, None] ** power

    def weights(self, parts: Parts) -> Array:
        """By outcome, negative first, and rung."""
        return self.sums(parts, slice(0, 1))[0, self.sides.negative_first]

    def deciding_weights(self, parts: Parts) -> Array:
        """As `weights`, but of just the cases whose action a threshold can change."""
        row = len(self.study.basis) if self.limit and self.limit.overtime is None else 0
        return self.sums(parts, slice(row, row + 1))[0, self.sides.negative_first]

    def outcome_of(self, action: int, parts: Parts) -> tuple[dict[int, Array], Array | float]:
        """If a rung is to get `action`: the sums that each action then really gets, and the overtime it costs."""
        size, limit = len(self.study.basis), self.limit
        everyone = self.sums(parts, slice(0, size))
        if limit is None or limit.action != action:
            return {action: everyone}, 0.0
        placed = self.sums(parts, slice(size, 2 * size))
        if limit.overtime is None:
            return {action: placed, 1 - action: everyone - placed}, 0.0
        return {action: everyone}, float(limit.overtime) * (everyone - placed)[0].sum(axis=0)

    def cost_of(self, action: int, parts: Parts) -> Array:
        taken, overtime = self.outcome_of(action, parts)
        prices = self.study.coefficients
        return np.asarray(sum(np.einsum("yj,jyr->r", prices[a], sums) for a, sums in taken.items()) + overtime)

    def choices(self, parts: Parts, floors: bool) -> tuple[Choices, float]:
        """Also the cost of giving every case the last action, to which the choices add."""
        order = self.sides.order
        costs = np.array([self.cost_of(action, parts) for action in order])
        extra = costs[:-1] - costs[1:]
        if self.limit and self.limit.overtime is None:
            # Taken directly, so that rungs outside the capacity come to exactly nothing.
            size, prices = len(self.study.basis), self.study.coefficients
            placed = self.sums(parts, slice(size, 2 * size))
            extra = np.einsum("yj,jyr->r", prices[order[0]] - prices[order[1]], placed)[None]
        choices = Choices(extra, self.sums(parts, slice(-len(order), -1)).sum(axis=1))
        if floors:
            turn = self.sides.negative_first
            weights = self.weights(parts)
            low, high = (
                weights - taken[order[0]][0, turn] if order[0] in taken else weights
                for taken, _ in (self.outcome_of(order[0], parts), self.outcome_of(order[-1], parts))
            )
            allowed, hopeful = within_floors(self.study.floors, high - low, low.sum(axis=1), weights.sum(axis=1))
            choices = replace(choices, allowed=allowed, hopeful=hopeful)
        return choices, float(costs[-1].sum())

    def tune(self, parts: Parts, floors: bool = False) -> Tuned | None:
        """None if no threshold keeps the floors."""
        choices, base = self.choices(parts, floors)
        cuts = choices.cuts()
        if cuts is None:
            return None
        lows, order = self.ladder.lows, self.sides.order
        starts = [(-np.inf, order[0])]
        for cut, stop, action in zip(cuts, [*cuts[1:], len(lows)], order[1:], strict=True):
            if cut < stop:
                starts.append((float(lows[cut]), action))
        rule = Bands(self.score, tuple(start for start, _ in starts[1:]), tuple(action for _, action in starts))
        ties: list[float | None] = []
        if len(cuts) == 1:
            counted = np.append(self.deciding_weights(parts).sum(axis=0) > 0, True)
            exact = np.append(lows == self.ladder.highs, True)
            others = [i for i in choices.ties()[::-1] if i != cuts[0] and counted[i] and exact[i]][:_MOST_TIES]
            ties = [self.threshold(i) for i in others]
        return Tuned(rule, base + choices.least, tuple(ties))

    def threshold(self, position: int) -> float | None:
        lows = self.ladder.lows
        return self.score.turned(float(lows[position])) if position < len(lows) else None


def survey(study: Study, sides: Sides, model: Model, fixed_cuts: Sequence[float]) -> Survey:
    """Exact wherever a tuned rule could cut, and at `fixed_cuts`."""
    [score] = model.scores
    limit = study.capacity.limits[0] if study.capacity and len(sides.order) == 2 else None
    prices = study.coefficients
    extras = [study.realised(prices[low] - prices[high]) for low, high in pairwise(sides.order)]
    sums = [study.weight * term for term in study.basis]
    if limit:
        share = _share_within(study, sides, score, limit)
        sums += [term * share for term in sums]
        if limit.overtime is None:
            extras = [extras[0] * share]
        else:
            extras = [extras[0] + (1.0 - share) * float(limit.overtime * (1 if limit.action == sides.order[0] else -1))]
    sums += [study.weight * terms.apply("min", extra, 0.0) for extra in extras]
    sums.append(study.powers[2] * extras[0] * extras[0])
    keys = [study.part_key, study.outcome_key]
    coarse = climb(study.table, score.term, study.are_probabilities(model), keys, sums, study.where)
    found = Survey(study, sides, score, limit, coarse, coarse)

    def doubtful(ladder: Ladder) -> Array:
        rungs = ladder.straddling(fixed_cuts)
        for parts in study.design.fits:
            for floors in {False, bool(study.floors)}:
                rungs |= replace(found, ladder=ladder).choices(parts, floors)[0].doubtful(ladder.lows < ladder.highs)
        return rungs

    return replace(found, ladder=coarse.settled(doubtful))


def _share_within(study: Study, sides: Sides, score: Score, limit: Limit) -> Term:
    """How much of a place each case would get if the rule asked for one for every case.

    A threshold asks for the cases at one end of the ranking, so this does not depend on the threshold.
    """
    priority = score.term * (1 if limit.action == sides.order[-1] else -1.0)
    design = study.design
    shares = {parts: place_share(study.pool(parts), limit, priority) for parts in {design.fits[-1], design.judged}}
    return terms.select(
        PART, [shares[design.judged if part in design.judged else design.fits[-1]] for part in design.parts]
    )
