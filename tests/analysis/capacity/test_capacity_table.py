"""Each row of `capacity_table` against giving out the places one by one."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import binary_costs, cases, frame

import stakes
from stakes import Costs
from stakes.analysis.capacity.cutoffs import Ranking, find_cutoffs
from stakes.analysis.capacity.pool import Pool
from stakes.backends.numpy.evaluator import field
from stakes.backends.numpy.store import Store
from stakes.backends.table import Key
from stakes.core import terms

pytestmark = pytest.mark.usefixtures("without_what_if")

ACTIONS = ("pass", "flag")
OVERTIME = st.sampled_from([None, None, Fraction(3, 2)])
WEIGHTS = (1, 1, 2, "1/2")


def close(value):
    return pytest.approx(float(value), rel=1e-9, abs=1e-8)


def drawn(rows, seed=0):
    random = np.random.default_rng(seed)
    scores = random.beta(1, 4, rows).round(2)
    return {
        "y": (random.random(rows) < scores).astype(int),
        "s": scores,
        "amount": random.integers(1, 30, rows) * 10,
        "day": random.integers(0, 4, rows),
        "w": random.choice([0.5, 1, 2], rows),
        "part": random.choice(["train", "test"], rows),
    }


def as_cases(table, weighted):
    columns = (table[name].tolist() for name in ("y", "s", "amount", "w", "day"))
    return [
        oracle.Case(y, Fraction(str(s)), amount, Fraction(w if weighted else 1), day)
        for y, s, amount, w, day in zip(*columns, strict=True)
    ]


def table_of(cases, costs, policy, **options):
    """The rows for one policy: a saved rule is the only model of its evaluation."""
    spec = stakes.evaluate(cases, costs, actual="y", score="s", **options).policy_named(policy)
    return stakes.evaluate(cases, policy=spec, **options)


@settings(max_examples=settings().max_examples // 4)
@given(cases(weights=WEIGHTS), binary_costs(), st.integers(0, 1), st.integers(0, 4), OVERTIME)
def test_a_threshold_under_a_limit_on_either_action(tally_mode, found, priced, limited, slots, overtime):
    costs, cost = priced
    options = {"capacity": {ACTIONS[limited]: slots}, "per": "day", "overtime": overtime, "weight": "w"}
    table = frame(found)
    stated = stakes.evaluate(table, costs, actual="y", score="s", threshold=0.3, in_sample=True, **options)
    result = stakes.evaluate(table, policy=stated.policy_named("s stated @ 0.3"), **options)
    assert {slots, slots + 1} < {row.capacity for row in result.capacity_table}
    for row in result.capacity_table:
        capacity = {"slots": Fraction(row.capacity), "overtime": overtime, "limited": limited}
        assert row.total_cost == close(oracle.threshold_account(found, cost, Fraction(3, 10), **capacity)[0])


def cost_by_gain(judged, slots, overtime):
    """Flagging costs 20, and passing a positive costs its amount. The scores are taken as probabilities."""
    gains = [case.score * case.amount - 20 for case in judged]
    shares = oracle.places(judged, [i for i, gain in enumerate(gains) if gain >= 0], gains, slots)
    total = Fraction(0)
    for i, case in enumerate(judged):
        placed = shares.get(i, 0)
        late = 1 - placed if overtime is not None and gains[i] > overtime else 0
        flagged = placed + late
        total += case.weight * (flagged * 20 + (1 - flagged) * case.outcome * case.amount + late * (overtime or 0))
    return total


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"capacity": 6, "per": "day"}, marks=pytest.mark.slow),
        pytest.param({"capacity": 6, "per": "day", "split": "part"}, marks=pytest.mark.slow),
        {"capacity": 6, "per": "day", "split": "part", "weight": "w", "overtime": 15.5},
        pytest.param({"capacity": 25, "split": "part"}, marks=pytest.mark.slow),
        {"capacity": 500, "volume": 4000},
        pytest.param({"capacity": "8%"}, marks=pytest.mark.slow),
        pytest.param({"capacity": "8%", "per": "day"}, marks=pytest.mark.slow),
        {"capacity": "8%", "per": "day", "weight": "w"},
        {"capacity": 6, "per": "day", "prevalence": 0.1, "scored_at": 0.1, "trust": "day"},
    ],
    ids=str,
)
def test_a_rule_that_ranks_by_gain(tally_mode, options):
    table = drawn(240)
    # Powers of two keep equal gains equal in floating point.
    table["s"] = (table["s"] * 16).round() / 16
    saved = stakes.evaluate(
        table, Costs.binary(tp=20, fp=20, fn="amount"), actual="y", score="s", **options
    ).policy_named("s expected-cost")
    result = stakes.evaluate(table, policy=saved, **{k: v for k, v in options.items() if k != "scored_at"})

    everyone = [replace(c, day=c.day * ("per" in options)) for c in as_cases(table, "weight" in options)]
    if "prevalence" in options:
        everyone = oracle.reweighted(everyone, Fraction(1, 10))
    judged = [c for c, part in zip(everyone, table["part"], strict=True) if part == "test" or "split" not in options]
    sizes = {day: sum(c.weight for c in judged if c.day == day) for day in {c.day for c in judged}}
    parts = {0: sizes[0] / 4000} if "volume" in options else oracle.slots_of_part(judged, everyone, 1)

    def cost_at(row):
        size = Fraction(str(row.capacity))
        if not row.limit.endswith("%"):
            slots = {day: size * part for day, part in parts.items()}
        else:
            slots = {day: size * cases if "weight" in options else size * cases // 1 for day, cases in sizes.items()}
        return cost_by_gain(judged, slots, Fraction(31, 2) if "overtime" in options else None)

    [stated] = [row for row in result.capacity_table if row.is_stated]
    assert stated.total_cost == result[stated.policy].total_cost
    assert len({row.total_cost for row in result.capacity_table}) > 4
    for row in result.capacity_table:
        assert row.total_cost == close(cost_at(row))
        assert row.saving_per_batch == close((cost_at(stated) - cost_at(row)) / sum(parts.values()))


def test_under_cross_validation_each_fold_keeps_its_own_rule(tally_mode):
    """With constant costs the folds' curves, and so their order for the places, do not depend on the capacity."""
    table, costs = drawn(600), Costs.binary(tp=20, fp=20, fn=100, fixed_cost={"s": 70})

    def evaluated(capacity):
        return stakes.evaluate(table, costs, actual="y", score="s", capacity=capacity, per="day")

    result = evaluated(15)
    assert (result.basis, result.recommended) == ("cross-validated", "s calibrated")
    assert [row.capacity for row in result.capacity_table] == [0, 5, 10, 15, 16, 20, 25, 30]
    for row in result.capacity_table:
        again = evaluated(int(row.capacity))["s calibrated"]
        assert (row.total_cost, row.used) == (close(again.total_cost), close(again.workload["flag"]))


def test_those_left_over_get_their_next_best_action():
    # Reviewing gains 38 over declining at 0.5, 18 over approving at 0.2, and 8 over approving at 0.1.
    table = {"y": [1, 0, 1, 0, 0], "s": [0.5, 0.5, 0.2, 0.1, 0.01]}
    costs = Costs.table({"approve": {1: 100, 0: 0}, "review": {1: 2, 0: 2}, "decline": {1: 0, 0: 80}})
    result = table_of(table, costs, "s expected-cost", capacity="review=2", in_sample=True)
    costs_at = {row.capacity: row.total_cost for row in result.capacity_table}
    assert costs_at == {0: 80 + 100, 1: 2 + 40 + 100, 2: 4 + 100, 3: 6, 4: 8, 5: 8}


@pytest.mark.parametrize(
    ("capacity", "limits"),
    [
        (0, "0 1 2 3"),
        (1, "0 1 2 3 4"),
        (37, "10 20 30 37 38 40 50 60"),
        (300, "0 100 200 300 301 400 500 600"),
        ("0%", "0% 1% 2% 3%"),
        ("0.25%", "0% 0.1% 0.2% 0.25% 0.3% 0.4% 0.5%"),
        ("8%", "2% 4% 6% 8% 10% 12% 14%"),
        ("95%", "40% 60% 80% 95% 100%"),
    ],
)
def test_the_capacities_are_round_and_in_the_unit_typed(capacity, limits):
    result = stakes.evaluate(drawn(200), Costs.binary(fp=1, fn=5), actual="y", score="s", capacity=capacity)
    rows = result.to_dict()["capacity_table"]
    assert [row["limit"] for row in rows] == limits.split()
    typed = [float(Fraction(text.rstrip("%")) / (100 if "%" in text else 1)) for text in limits.split()]
    assert [row["capacity"] for row in rows] == typed


def test_where_a_baseline_is_recommended_the_table_is_of_the_best_model():
    costs = Costs.binary(fp=1, fn=5, fixed_cost={"s": 10_000})
    result = stakes.evaluate(drawn(400), costs, actual="y", score="s", capacity=40)
    assert result[result.recommended].is_baseline
    assert {row.policy for row in result.capacity_table} == {"s calibrated"}


def test_there_is_no_table_without_just_one_limit_on_a_rule():
    table = {**drawn(200), "today": ["flag", "pass"] * 100}
    three = Costs.table({"approve": {1: 100, 0: 0}, "review": {1: 5, 0: 5}, "decline": {1: 0, 0: 30}})
    two = Costs.binary(fp=1, fn=5)
    for costs, options in [
        (two, {"score": "s"}),
        (two, {"decision": "today", "capacity": 150}),
        (three, {"score": "s", "capacity": {"review": 20, "decline": 10}}),
    ]:
        assert stakes.evaluate(table, costs, actual="y", **options).to_dict()["capacity_table"] == []


def test_many_capacities_and_rankings_take_no_more_passes_than_one(monkeypatch):
    scores, passes, tally = np.random.default_rng(0).permutation(5000) / 1.0, [], Store.tally
    monkeypatch.setattr(Store, "tally", lambda *arguments: passes.append(1) or tally(*arguments))
    with Store() as store:
        store.append({field(terms.column("s")): scores}, len(scores))
        store.exact_rows = 100
        pool = Pool(store, Key(terms.number(0), 1), terms.number(1), None, whole=True)
        find_cutoffs([Ranking(pool, terms.column("s"), None, [np.array([1000.0])])])
        alone = len(passes)
        choices = [np.array([slots]) for slots in (10.0, 1000.0, 2500.5)]
        found, [lowest_first] = find_cutoffs(
            [Ranking(pool, terms.column("s"), None, choices), Ranking(pool, terms.column("s") * -1, None, choices[:1])]
        )
    assert [(each.levels[0], each.shares[0]) for each in found] == [(4989, 0), (3999, 0), (2499, 0.5)]
    assert lowest_first.levels[0] == -10
    assert len(passes) == 2 * alone
