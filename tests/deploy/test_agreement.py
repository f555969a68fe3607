"""For every kind of rule, the reported counts, `decide`, `decide_one`, `apply` and the SQL agree."""

import os
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from suites import is_quick, slow_except

import stakes
from stakes import Costs, StakesError

THREE_ACTIONS = {"pay": {0: 0, 1: 100}, "review": {0: 10, 1: 12}, "deny": {0: 30, 1: 0}}
PER_CASE = {"pay": {0: 0, 1: "amount"}, "review": {0: 9, 1: "min(amount, 40) / 3"}, "deny": {0: "400 / amount", 1: 2}}
FOUR_ACTIONS = {
    "a": {"a": 0, "b": 4, "c": "amount / 5"},
    "b": {"a": 2, "b": 0, "c": 6},
    "c": {"a": 5, "b": 3, "c": 0},
    "ask": {"a": 1.7, "b": 1.7, "c": 1.7},
}
BINARY, BY_AMOUNT = Costs.binary(fp=18, fn=42), Costs.binary(fp=25, tp=25, fn="0.6 * amount + 30")
ONE, LOW, CLASSES = {"score": "s"}, {"lower_is_positive": "points"}, {"probabilities": "p_{}", "actual": "class"}
PROBLEMS = {
    "threshold": (BINARY, {**ONE, "threshold": 0.3, "calibrate": "sigmoid", "min_sensitivity": 0.9}),
    "nobody": (Costs.binary(fp=900, tp=9, fn=1), ONE),
    "scorecard": (BINARY, {**LOW, "calibrate": "isotonic"}),
    "bands": (Costs.table(THREE_ACTIONS), {**ONE, "calibrate": "isotonic"}),
    "per case": (BY_AMOUNT, {**ONE, "scored_at": 0.3}),
    "per case scorecard": (Costs.table(PER_CASE), LOW),
    "profit": (Costs.from_profit({"lend": {0: "amount / 7", 1: "-amount"}, "no": {0: 0, 1: 0}}), ONE),
    "known after": (Costs.table(PER_CASE), {**ONE, "known_after": "amount"}),
    "classes": (Costs.table(FOUR_ACTIONS), {**CLASSES, "calibrate": "isotonic"}),
    "priced": (BY_AMOUNT, {**ONE, "max_share": "flag=20%"}),
    "priced bands": (Costs.table(THREE_ACTIONS), {**LOW, "max_share": ["review=20%", "deny=30%"]}),
    "priced profit": (
        Costs.from_profit({"lend": {0: "amount / 7", 1: "-amount"}, "no": {0: 0, 1: 0}}),
        {**ONE, "min_share": "lend=50%"},
    ),
    "priced classes": (Costs.table(FOUR_ACTIONS), {**CLASSES, "min_share": "ask=70%"}),
    "capacity": (BINARY, {**ONE, "capacity": 7}),
    "scorecard capacity": (BINARY, {**LOW, "capacity": "15%", "per": "day:week"}),
    "capacity per day": (BY_AMOUNT, {**ONE, "capacity": "30%", "per": "day", "calibrate": "isotonic"}),
    "overtime": (BY_AMOUNT, {**ONE, "capacity": 3, "per": "day:month", "overtime": 11}),
    "middle capacity": (Costs.table(PER_CASE), {**ONE, "capacity": "review=4"}),
    "two capacities": (Costs.table(THREE_ACTIONS), {**ONE, "capacity": ["review=6", "deny=10%"], "per": "day:month"}),
    "class capacity": (Costs.table(FOUR_ACTIONS), {**CLASSES, "capacity": "ask=5"}),
    "class capacities": (Costs.table(FOUR_ACTIONS), {**CLASSES, "capacity": ["ask=5", "c=9"], "overtime": "c=1"}),
}


def simulated(seed, rows, steps):
    """Few `steps` make many ties, and put cases exactly on each threshold."""
    random = np.random.default_rng(seed)
    s = random.integers(0, steps + 1, rows) / steps
    chances = random.multinomial(steps, [1 / 3] * 3, rows) / steps
    return pl.DataFrame(
        {
            "id": random.permutation(rows),
            "day": np.datetime64("2026-01-28") + random.integers(0, 8, rows) * np.timedelta64(1, "D"),
            "s": s,
            "points": 800 - 500 * s,
            "amount": random.choice([10, 45, 200], rows),
            "y": np.r_[0, 1, random.random(rows - 2) < s[2:]].astype(int),
            "class": ["a", "b", "c", *(random.choice(["a", "b", "c"], p=row) for row in chances[3:])],
            **{f"p_{label}": chances[:, i] for i, label in enumerate("abc")},
        }
    )


# Each of the others is a variation on one of these.
BASIC = ["threshold", "nobody", "scorecard", "bands", "profit", "known after", "classes", "priced", "priced bands"]
BASIC += ["capacity per day", "overtime", "middle capacity", "two capacities"]


@pytest.mark.filterwarnings("ignore:No case could get")
@pytest.mark.parametrize("problem", slow_except(PROBLEMS, BASIC))
@settings(
    max_examples=int(os.environ.get("AGREEMENT_EXAMPLES", 1)),
    phases=[Phase.explicit] if is_quick() else [Phase.explicit, Phase.generate],
)
@example(seed=7, rows=80, steps=2**40 - 1)
@given(seed=st.integers(0, 10**6), rows=st.integers(40, 90), steps=st.sampled_from([10, 3, 2**40 - 1]))
def test_every_route_gives_the_reported_decisions(problem, databases, tmp_path_factory, seed, rows, steps):
    folder, cases, (costs, options) = tmp_path_factory.mktemp("agree"), simulated(seed, rows, steps), PROBLEMS[problem]
    options = {"actual": "y", **options}
    cases.write_csv(folder / "cases.csv")
    result = stakes.evaluate(cases, costs, in_sample=True, **options)
    for name, spec in result.specs.items():
        order = {"tie_break": "id"} if spec.capacity else {}
        result.policy_named(name).save(folder / "policy.json")
        policy = stakes.load_policy(folder / "policy.json")
        decided = policy.decide(cases, **order)
        decisions = decided["decision"].to_list()
        if "known_after" not in options:
            assert policy == spec
        if not policy.capacity:
            assert list(map(policy.decide_one, cases.to_dicts())) == decisions, name

        workload = {action: decisions.count(action) for action in costs.actions}
        assert workload == pytest.approx(dict(result[name].workload), abs=len(spec.decider.quotas) + 1e-9), name
        applied = policy.apply(folder / "cases.csv", folder / "out.csv", **order)
        assert pl.read_csv(folder / "out.csv")["decision"].to_list() == decisions, name
        # A quota is judged by a fair draw's average, and is then rounded down to whole cases.
        if not (applied.tied_cases or spec.decider.quotas):
            cells = Counter(zip(decisions, map(str, cases[options["actual"]]), strict=True))
            reported = {(cell.action, cell.actual): float(cell.count) for cell in result[name].cells}
            assert reported == pytest.approx({key: cells[key] for key in reported}), name

        for dialect, run in databases.items():
            if policy.capacity and (
                policy.decider.needs_programme(policy.capacity) or not policy.capacity.are_separate
            ):
                with pytest.raises(StakesError, match="no SQL form"):
                    policy.sql(dialect)
            else:
                assert run(policy.sql(dialect, **order), cases) == decisions, (name, dialect)


@pytest.mark.parametrize("problem", [name for name, (_, options) in PROBLEMS.items() if "capacity" in options])
def test_ties_do_not_depend_on_row_order_column_order_format_or_batches(problem, tmp_path, monkeypatch):
    cases, (costs, options) = simulated(5, 150, 4), PROBLEMS[problem]
    result = stakes.evaluate(cases, costs, in_sample=True, **{"actual": "y", **options})
    policies = [result.policy_named(name) for name in result.specs]
    expected = [policy.decide(cases).sort("id")["decision"].to_list() for policy in policies]
    shuffled = cases.sample(fraction=1, shuffle=True, seed=1).select(cases.columns[::-1]).cast(pl.String)
    monkeypatch.setattr("stakes.io.reading.formats.frames.CHUNK_ROWS", 40)
    monkeypatch.setattr("stakes.deploy.ties._FEWEST_TO_SORT", 1)
    monkeypatch.setattr("stakes.backends.numpy.store.MEMORY_BYTES", 0)
    for policy, decisions in zip(policies, expected, strict=True):
        assert policy.decide(shuffled).sort(pl.col("id").cast(int))["decision"].to_list() == decisions
