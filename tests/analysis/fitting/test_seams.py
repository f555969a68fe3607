"""What docs/architecture.md says that a new method, rule or limit takes."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import duckdb
import numpy as np
import polars as pl
import pytest

import stakes
from stakes import Costs
from stakes.analysis.capacity.allocation import Contender, allocate_all
from stakes.analysis.capacity.pool import Pool
from stakes.analysis.fitting.fallback import with_fallback
from stakes.analysis.fitting.method import Fit, Method
from stakes.analysis.fitting.methods import METHODS
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.numpy.store import Store
from stakes.backends.table import Key
from stakes.core import terms
from stakes.core.capacity import Capacity, Decider, Limit
from stakes.core.expression import Name
from stakes.core.rules import LeastCost, Priced, Probabilities, Rule, Score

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
    columns = {"s": np.array([0.9, 0.7, 0.5, 0.3]), "hours": np.array([8.0, 2.0, 1.0, 4.0])}
    rule = LeastCost(Probabilities((Score("s"),), 0), Costs.binary(fp=1, tp=1, fn=10), (0, 1))
    limit = Limit(0, Fraction(3), is_share=False, spend=Name("hours"))
    with Store() as store:
        store.append({f"column {name}": values for name, values in columns.items()}, 4)
        pool = Pool(store, Key(terms.number(0), 1), terms.number(1), None, whole=True)
        [allocation] = allocate_all([Contender([Decider(rule, rule)], Capacity((limit,)))], 2, pool, with_cutoffs=True)
        price = allocation.limit_uses[0].cutoff()
    assert allocation.shares(evaluate(allocation.key.term, columns), np.zeros(4, int))[:, 0].tolist() == [0, 1, 1, 0]
    assert price == pytest.approx(1)
    assert evaluate(Priced(rule, ((0, Fraction(101, 100)),), ((0, limit.spend),)).term, columns).tolist() == [
        1,
        0,
        0,
        1,
    ]
