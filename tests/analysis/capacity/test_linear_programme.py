"""The solution from the cases near a tie, against one plain programme of all the cases."""

import numpy as np
import pytest
from scipy.optimize import linprog

from stakes.analysis.capacity.batch_prices import Choices, solve_at_lowest_prices
from stakes.core.constraints import Capacity, Constraints, Labels


def greatest_gain(gains, weights, slots, overtime):
    limits, kinds = gains.shape
    by_action = np.hstack([np.kron(np.eye(limits), np.ones(kinds)), -np.eye(limits)])
    by_kind = np.hstack([np.tile(np.eye(kinds), limits), np.zeros((kinds, limits))])
    objective = np.append(-gains.ravel(), np.minimum(overtime, 1e6))
    return -linprog(objective, np.vstack([by_action, by_kind]), np.append(slots, weights)).fun


@pytest.mark.parametrize("seed", range(24))
def test_the_gain_is_the_greatest_and_each_price_is_that_of_a_little_more_room(tally_mode, seed):
    random, limits, kinds = np.random.default_rng(seed), 2 + seed % 3, 240
    chances, amounts = random.random(kinds), random.lognormal(4, 1, kinds)
    # With equal slopes, every case is torn between the actions. With whole gains, many are tied.
    slopes = np.ones(limits) if seed % 4 == 0 else random.uniform(0.3, 1, limits)
    gains = (np.outer(slopes, chances * amounts) - random.uniform(0, 20, (limits, 1))).round(0 if seed % 5 == 0 else 9)
    gains = gains[:, gains.max(axis=0) > 0]
    groups = np.sort(random.choice([0, 1, 3], gains.shape[1]))
    weights = random.integers(1, 5, len(groups)) / (4 if seed % 2 else 1)
    slots = random.choice([0, 3, 8, 20, 500], (limits, 4)).astype(float)
    overtime = np.where(random.random(limits) < 0.3, 25, np.inf)

    labels = Labels(tuple("abcde"), ("0", "1"))
    stated = tuple(
        Capacity(labels, 0, action, None if np.isinf(price) else price) for action, price in enumerate(overtime)
    )
    choices = Choices(Constraints(stated), overflow=None, gains=[None] * limits)
    programme = choices.programme(groups, weights, gains, slots)
    solution = solve_at_lowest_prices(choices, programme)
    used, overtime_paid = programme.used(solution.taken), np.where(np.isinf(overtime), 0, overtime)
    assert solution.taken.min() >= -1e-9 and solution.taken.sum(axis=0) == pytest.approx(weights)
    assert (used <= slots + 1e-9)[np.isinf(overtime)].all()
    gained = programme.by_group(solution.taken[1:] * gains).sum(axis=0) - overtime_paid @ np.maximum(used - slots, 0)
    for group in (0, 1, 3):
        own = gains[:, groups == group], weights[groups == group]
        best = greatest_gain(*own, slots[:, group], overtime)
        assert gained[group] == pytest.approx(best)
        more = [greatest_gain(*own, slots[:, group] + step, overtime) - best for step in np.eye(limits) / 8]
        assert solution.prices[:, group] == pytest.approx(8 * np.array(more), abs=1e-6)
