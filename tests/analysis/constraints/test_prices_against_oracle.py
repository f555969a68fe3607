"""Under constraints, the rule costs what a linear programme over the cases says is the least."""

import random
import re

import numpy as np
import pytest
from constraint_problems import (
    JOBS,
    THREE_ACTIONS,
    TWO_ACTIONS,
    Claims,
    as_options,
    calibrated_chances,
    least_expected_cost,
)
from numpy.lib.stride_tricks import sliding_window_view
from suites import slow_except

import stakes

pytestmark = pytest.mark.usefixtures("without_what_if")


def rule_for(claims, **options):
    return stakes.evaluate(claims.columns, claims.costs, actual="y", score="s", in_sample=True, **options)


@pytest.mark.parametrize("job", slow_except(JOBS, ["a sensitivity", "a bad rate", "two shares"]))
def test_targets_are_kept_at_the_least_expected_cost(job, tally_mode, tmp_path):
    cells, targets = JOBS[job]
    claims = Claims.drawn(len(job), 1500, cells)
    policy = rule_for(claims, **as_options(targets)).policy_named("s constrained")
    given, chances = claims.given(policy), calibrated_chances(policy, claims.columns["s"], tmp_path)
    costs = claims.expected_costs(chances)

    # As counted, every target is kept, and the nearest to its bound has only a few cases to spare.
    counted = [(claims.usage(*target, claims.columns["y"]) * given).sum() for target in targets]
    assert -4 < max(counted) <= 1e-9
    # No way to decide the cases is expected to cost less, unless it is also expected to do worse on a target.
    usages = [claims.usage(*target, chances) for target in targets]
    bounds = [
        (usage * given).sum() - (spare if spare < -4 else 0) for usage, spare in zip(usages, counted, strict=True)
    ]
    assert (costs * given).sum() == pytest.approx(least_expected_cost(costs, usages, bounds), rel=1e-6)


def limits_at_random(claims, pick):
    """The options, and for each limit and day, its usage by case and action and its bound."""
    names, options, limits = np.array(claims.actions), {"per": "day"}, []
    days = [(claims.columns["day"] == day)[:, None] for day in range(4)]
    if limited := pick.sample(claims.actions[1:], pick.randint(0, len(names) - 1)):
        options["capacity"] = {action: pick.randint(3, 25) for action in limited}
        limits += [((names == action) * 1.0, places) for action, places in options["capacity"].items()]
    if len(limited) < 2 or pick.random() < 0.5:
        spends = {action: pick.choice(["fee", 10]) for action in claims.actions[pick.choice([1, -1]) :]}
        options |= {"budget": pick.randint(100, 500), "spend": spends}
        each = {"fee": claims.columns["fee"][:, None], 10: 10}
        limits.append((sum((names == action) * each[spend] for action, spend in spends.items()), options["budget"]))
    return options, [(usage * day, bound) for usage, bound in limits for day in days]


@pytest.mark.parametrize("seed", slow_except(range(10), range(2)))
def test_limits_are_filled_at_the_least_expected_cost(seed, tally_mode, tmp_path):
    pick = random.Random(seed)
    claims = Claims.drawn(seed, 800, THREE_ACTIONS if seed % 4 else TWO_ACTIONS)
    options, limits = limits_at_random(claims, pick)
    result = rule_for(claims, **options)
    policy = result.policy_named("s calibrated")
    given = claims.given(policy)
    costs = claims.expected_costs(calibrated_chances(policy, claims.columns["s"], tmp_path))

    assert all((usage * given).sum() <= bound for usage, bound in limits)
    assert given.sum(axis=0).tolist() == pytest.approx(list(result["s calibrated"].workload.values()))
    usages, bounds = zip(*limits, strict=True)
    # Rounding to whole cases can leave one case's worth of each limit unused, and only if there is a budget.
    unused = [usage.max() if "budget" in options else 0 for usage in usages]
    with_less_room = least_expected_cost(costs, usages, np.subtract(bounds, unused))
    assert least_expected_cost(costs, usages, bounds) - 1e-4 <= (costs * given).sum() <= with_less_room + 1e-4


@pytest.mark.parametrize(
    "job", slow_except(["a sensitivity", "a bad rate", "two shares", "a floor and a share"], ["two shares"])
)
def test_on_new_cases_the_rule_is_within_a_percent_of_the_best_that_complies(job):
    cells, targets = JOBS[job]
    policy = rule_for(Claims.drawn(1, 30_000, cells), **as_options(targets)).policy
    new = Claims.typical(cells)
    given, costs = new.given(policy), new.expected_costs(new.columns["s"])
    usages = [new.usage(*target, new.columns["s"]) for target in targets]
    # A rule that sits on its bound misses it by chance half the time. Its rival is then allowed the same miss.
    misses = [max((usage * given).sum(), 0) for usage in usages]
    assert max(misses) < 0.005 * len(given)
    assert (costs * given).sum() <= 1.01 * least_expected_cost(costs, usages, misses)


@pytest.mark.parametrize("seed", slow_except(range(12), range(2)))
def test_a_floor_that_is_within_reach_is_kept_beside_limits_in_a_batch(seed):
    claims = Claims.drawn(seed, 1200, THREE_ACTIONS)
    limits = {
        "capacity": "investigate=12",
        "per": "day",
        **({"budget": "investigate=200", "spend": "fee"} if seed % 2 else {}),
    }
    given = claims.given(rule_for(claims, min_sensitivity=0.9, **limits).policy_named("s constrained"))
    spare = -(claims.usage("min_sensitivity", None, 0.9, claims.columns["y"]) * given).sum()
    assert -1e-9 <= spare < 1
    assert np.bincount(claims.columns["day"], given[:, -1]).max() <= 12


def test_a_floor_under_a_daily_capacity_reaches_as_far_as_it_is_said_to():
    claims = Claims.drawn(1, 1500, TWO_ACTIONS)
    claims.columns["day"] = np.random.default_rng(1).integers(0, 30, 1500)
    daily = {"capacity": 12, "per": "day"}

    def nearest(floor):
        said = " ".join(caveat.message for caveat in rule_for(claims, min_sensitivity=floor, **daily).caveats)
        return float(re.search(r"nearest that was found is sensitivity of ([\d.]+)%", said)[1]) / 100

    def caught_by(policy):
        is_flagged = claims.given(policy)[:, 1] > 0
        return is_flagged[claims.columns["y"] == 1].mean()

    furthest = nearest(0.99)
    assert nearest(0.8) == furthest
    assert nearest(furthest + 0.01) == furthest >= round(caught_by(rule_for(claims, **daily).policy), 3)
    within = rule_for(claims, min_sensitivity=round(furthest - 0.001, 3), **daily)
    assert caught_by(within.policy_named("s constrained")) >= furthest - 0.001


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_folds_that_share_a_days_places_cost_what_the_saved_rule_does(seed):
    """Near the furthest that a floor reaches, the folds' own prices differ manifold, and one would take every place."""
    random = np.random.default_rng(seed)
    chance, amount = random.beta(1, 4, 3000), random.lognormal(8.4, 0.7, 3000).round()
    cases = {"y": random.random(3000) < chance, "s": chance, "amount": amount, "day": np.arange(3000) // 50}
    costs, daily = stakes.Costs.binary(tp=150, fp=150, fn="0.5 * amount"), {"capacity": 8, "per": "day"}
    by_score = np.argsort(-chance.reshape(-1, 50), axis=1)[:, :8]
    furthest = np.take_along_axis(cases["y"].reshape(-1, 50), by_score, axis=1).sum() / cases["y"].sum()
    result = stakes.evaluate(cases, costs, actual="y", score="s", min_sensitivity=round(furthest - 0.01, 3), **daily)
    is_flagged = np.array(result.policy_named("s constrained").decide(cases)["decision"]) == "flag"
    by_hand = np.where(is_flagged, 150, 0.5 * amount * cases["y"]).sum()
    assert result["s constrained"].total_cost == pytest.approx(by_hand, rel=0.03)
    assert result["s constrained"].tuning.shares_prices


@pytest.mark.parametrize("seed", slow_except(range(10), [5, 9]))
def test_no_price_on_a_floor_under_a_daily_capacity_keeps_it_for_much_less(seed):
    """The floor is near the furthest that can be reached, so all days taken as one can seem not to reach it."""
    random = np.random.default_rng(seed)
    score, amount = random.beta(1, 4, 3000), random.lognormal(8.4, 0.7, 3000).round()
    is_bad = random.random(3000) < score

    def cost_and_sensitivity(gains):
        is_served = np.argsort(np.argsort(-gains.reshape(-1, 50), axis=1), axis=1).ravel() < 8
        return np.where(is_served, 150, 0.5 * amount * is_bad).sum(), is_bad[is_served].sum() / is_bad.sum()

    floor = round(cost_and_sensitivity(score)[1] - 0.005, 3)
    cases = {"y": is_bad, "s": score, "amount": amount, "day": np.arange(3000) // 50}
    costs = stakes.Costs.binary(tp=150, fp=150, fn="0.5 * amount")
    asked = {"min_sensitivity": floor, "capacity": 8, "per": "day", "in_sample": True}
    result = stakes.evaluate(cases, costs, actual="y", score="s", **asked)
    by_hand = np.array(
        [cost_and_sensitivity(score * (0.5 * amount + price)) for price in 100 * 2 ** (np.arange(170) / 10)]
    )
    # A case or two can lift the rate over the floor in a narrow span of prices. The search is not meant to find such
    # luck, so a price counts only if the floor is kept from there to 1.4 times as much.
    is_steady = sliding_window_view(by_hand[:, 1] >= floor, 6).all(axis=1)
    assert result["s constrained"].total_cost <= 1.04 * by_hand[:-5, 0][is_steady].min()


@pytest.mark.parametrize("bound", slow_except([0.01, 0.04], [0.01]))
def test_the_nearest_bad_rate_under_a_capacity_keeps_the_other_target(bound):
    random = np.random.default_rng(3)
    score, amount = random.beta(1, 6, 2000), random.lognormal(8.4, 0.7, 2000).round()
    cases = {"y": np.where(random.random(2000) < score, "bad", "good"), "s": score, "amount": amount}
    table = {
        "approve": {"bad": "0.6 * amount", "good": 0},
        "review": {"bad": "40 + 0.1 * amount", "good": 40},
        "decline": {"bad": 0, "good": "40 + 0.1 * amount"},
    }
    asked = {"actual": "y", "positive": "bad", "score": "s", "capacity": {"review": 8}, "per": "day"}
    targets = {"min_share": {"approve": 0.7}, "max_positive_rate": {"approve": bound}}
    result = stakes.evaluate(cases | {"day": np.arange(2000) // 100}, stakes.Costs.table(table), **asked, **targets)
    said = " ".join(caveat.message for caveat in result.caveats)
    of_the_safest = (cases["y"][np.argsort(score)[:1400]] == "bad").mean()
    assert float(re.search(r"or else a positive rate of ([\d.]+)%", said)[1]) / 100 == pytest.approx(
        of_the_safest, abs=0.002
    )
