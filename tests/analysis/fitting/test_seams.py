"""What docs/contributing/architecture.md says that a new method, rule or constraint takes."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import duckdb
import numpy as np
import polars as pl
import pytest

import stakes
from stakes import Costs
from stakes.analysis.fitting.method import Fit, Method, with_fallback
from stakes.analysis.fitting.methods import METHODS
from stakes.core import terms
from stakes.core.constraints import Constraints, Labels, Target, Usage, Wording
from stakes.core.expression import Name
from stakes.core.rules import Rule

CASES = {"y": [0, 0, 0, 1, 0, 1, 0, 1, 1, 1], "s": [0.1, 0.2, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]}


class LowestPositive(Method):
    name, saved_as = "catch-all", "tuned"

    def fit(self, problem, model, rows):
        rule = model.cut_at(float(problem.totals.lows[model.score.column][rows, problem.positive].min()))
        return Fit(with_fallback(problem, rule), rule)


@pytest.fixture
def registered():
    METHODS.append(LowestPositive())
    yield
    METHODS.pop()


def test_a_registered_method_is_cross_validated_reported_and_saved(registered, tmp_path):
    result = stakes.evaluate(CASES, Costs.binary(fp=1, fn=5), actual="y", score="s", report=tmp_path / "memo.html")
    policy = result["s catch-all"]
    # The fold that holds the lowest positive is tuned without it, and misses it.
    assert (policy.threshold, sorted(policy.fold_thresholds)) == (0.35, [0.35, 0.35, 0.35, 0.35, 0.5])
    assert (policy.metrics.fn, policy.tuning.total_cost) == (1, 2)
    assert "s catch-all" in str(result.showing("policies"))
    result.policy_named("s catch-all").save(tmp_path / "p.json")
    assert list(stakes.load_policy(tmp_path / "p.json").decide({"s": [0.34, 0.35]})["decision"]) == ["pass", "flag"]


@dataclass(frozen=True)
class PassMinors(Rule):
    inner: Rule

    @cached_property
    def term(self):
        return terms.where(terms.column("age") < 18.0, 1, self.inner.term)

    @property
    def columns(self):
        return ("age", *self.inner.columns)

    def takes(self, action):
        return action == 1 or self.inner.takes(action)

    def words(self, actions):
        return f"{actions[1]} when age < 18, else {self.inner.words(actions)}"

    def saved(self, actions):
        raise NotImplementedError

    def priority(self, action):
        return self.inner.priority(action)


def test_a_rule_that_wraps_another_is_described_limited_and_written_as_sql():
    options = {"actual": "y", "score": "s", "threshold": 0.5, "capacity": 2, "in_sample": True}
    inner = stakes.evaluate(CASES, Costs.binary(fp=1, fn=5), **options).policy_named("s stated @ 0.5")
    policy = replace(inner, decider=replace(inner.decider, rule=PassMinors(inner.decider.rule)))
    assert policy.description.startswith("pass when age < 18, else flag when s >= 0.5, otherwise pass; flag at most 2")
    new = pl.DataFrame({"s": [0.9, 0.8, 0.7, 0.6, 0.1], "age": [17, 30, 30, 30, 30]})
    wanted = ["pass", "flag", "flag", "pass", "pass"]
    assert policy.decide(new)["decision"].to_list() == wanted
    assert [
        row[0] for row in duckdb.sql(f"SELECT {policy.sql('duckdb')} FROM new ORDER BY s DESC").fetchall()
    ] == wanted


def test_a_limit_used_in_different_amounts_is_met_in_a_batch_and_by_its_price():
    # Gains are 10 s - 1: 8, 6, 4 and 2. For each hour: 1, 3, 4 and 0.5. Three hours take the middle two.
    cases = {"y": [1, 0, 1, 0], "s": [0.9, 0.7, 0.5, 0.3], "hours": [8, 2, 1, 4]}
    options = {"actual": "y", "score": "s", "budget": 3, "spend": "hours", "in_sample": True}
    in_batch, on_arrival = (
        stakes.evaluate(cases, Costs.binary(fp=1, tp=1, fn=10), **options, realtime=each) for each in (False, True)
    )
    assert in_batch["s expected-cost"].capacity[0].cutoff == pytest.approx(1)
    for result in (in_batch, on_arrival):
        decided = result.policy_named("s expected-cost").decide(cases)
        assert list(decided["decision"]) == ["pass", "flag", "flag", "pass"]


@pytest.fixture
def value_caught():
    class ValueCaught(Target):
        """At least this share of the money at risk is in cases that are flagged."""

        kind, is_upper_bound = "value caught", False
        wording = Wording(
            "target",
            price="each 1 at risk in a miss as costing {price} more",
            reached="{rate} of the money at risk caught",
            rate="{rate} of the money at risk caught",
            heading="value caught",
        )

        @property
        def usage(self):
            return tuple(Usage(action, self.labels.positive, Name("value")) for action in self.labels.flags)

        @property
        def among(self):
            return tuple(Usage(x, self.labels.positive, Name("value")) for x in range(len(self.labels.actions)))

    yield ValueCaught
    del Target.kinds[ValueCaught.kind]


def test_a_new_kind_of_constraint_is_solved_reported_and_saved(value_caught, tmp_path):
    # Four groups of 1,000. A flag costs 20 and a miss 100, so only the first pays. They hold 3,000, 10,000, 1,500 and
    # 500 of the 15,000 at risk. Flagging the second too catches 13,000 for 10,000 more; the third gives just 4,500.
    cases = {
        "y": [1, 0] * 4,
        "s": np.repeat([0.3, 0.1, 0.15, 0.05], 2),
        "value": np.repeat([10, 100, 10, 10], 2),
        "n": [300, 700, 100, 900, 150, 850, 50, 950],
    }
    options = {"actual": "y", "score": "s", "frequency": "n", "in_sample": True}
    free = stakes.evaluate(cases, Costs.binary(fp=20, tp=20, fn=100), **options).policy
    stated = replace(
        free,
        constraints=Constraints(
            targets=(value_caught(Labels(free.costs.actions, free.costs.outcomes, 0, 1), Fraction(8, 10)),)
        ),
    )
    result = stakes.evaluate(cases, policy=stated, **options)

    assert (result.recommended, result["s constrained"].total_cost) == ("s constrained", 2 * 20_000 + 15_000 + 5_000)
    [kept] = result.constraints
    assert (kept.name, kept.used, kept.binds, kept.cost) == ("value caught", pytest.approx(13 / 15), True, 10_000)
    assert "86.7% of the money at risk caught, against the 80% required" in " ".join(str(result).split())
    result.policy.save(tmp_path / "p.json")
    saved = stakes.load_policy(tmp_path / "p.json")
    assert [(type(each), each.bound) for each in saved.constraints] == [(value_caught, Fraction(8, 10))]
    assert list(saved.decide(cases)["decision"][::2]) == ["flag", "flag", "pass", "pass"]
