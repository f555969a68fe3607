"""Policies and cases that every database must decide as `decide` does."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from deploy.test_agreement import PROBLEMS, simulated

import stakes
from stakes import Costs
from stakes.api.options.per_action import values_by_action
from stakes.core.constraints import Capacity, Constraints, Labels, ShareCapacity
from stakes.core.decider import Decider
from stakes.core.numbers import exact
from stakes.core.rules import Bands, LeastCost, Probabilities, Score, Sigmoid

STORED = sorted((Path(__file__).parent / "deploy" / "format-1").glob("*.json"))


def with_capacity(policy, capacity, per=None):
    """A bare size limits the second action."""
    labels = Labels(policy.costs.actions, policy.costs.outcomes)
    limits = (
        (ShareCapacity if str(size).endswith("%") else Capacity)(labels, exact(size, "size"), action)
        for action, size in values_by_action(capacity, "capacity", labels.actions, 1).items()
    )
    return replace(policy, constraints=Constraints(tuple(limits), per=per))


def threshold(cut=0.5, column="s", labels=("pass", "flag"), lower_is_positive=False):
    """Gives the second label from the cut on."""
    score = Score(column, lower_is_positive)
    return replace(
        stakes.load_policy(STORED[0].with_name("threshold.json")),
        costs=Costs.table({labels[0]: {0: 0, 1: 4}, labels[1]: {0: 1, 1: 0}}),
        scores=(score,),
        decider=Decider(Bands(score, (score.turned(cut),), (0, 1))),
        probabilities=False,
    )


def least_cost(costs, probabilities):
    rule = LeastCost(probabilities, costs, tuple(reversed(range(len(costs.actions)))))
    promise = replace(threshold().promise, action_shares=(1 / len(costs.actions),) * len(costs.actions))
    parts = {"costs": costs, "scores": probabilities.scores, "decider": Decider(rule, rule), "promise": promise}
    return replace(threshold(), **parts, probabilities=True)


def expected_cost(fp, fn):
    """Flags a case whose two expected costs are equal."""
    return least_cost(Costs.table({"pass": {0: 0, 1: fn}, "flag": {0: fp, 1: 0}}), Probabilities((Score("s"),), 1))


@cache
def fitted(problem):
    """Cases, and every policy with a SQL form that `evaluate` makes from them."""
    cases, (costs, options) = simulated(3, 80, 10), PROBLEMS[problem]
    result = stakes.evaluate(cases, costs, in_sample=True, **{"actual": "y", **options})
    policies = [result.policy_named(name) for name in result.specs]
    return cases, [x for x in policies if not (x.capacity and x.decider.needs_programme(x.capacity))]


def _classes(outcomes, actions, cell):
    random = np.random.default_rng(1)
    labels = [f"c{i}" for i in range(outcomes)]
    table = {f"a{a}": {y: cell(random.integers(1, 60).item()) for y in labels} for a in range(actions)}
    curves = tuple(Sigmoid(random.normal(0, 0.4), 1 + random.random(), True) for _ in labels)
    policy = least_cost(Costs.table(table), Probabilities(tuple(Score(f"p_{y}") for y in labels), None, curves))
    chances = random.dirichlet(np.full(outcomes, 0.3), 60)
    return policy, {f"p_{y}": chances[:, i] for i, y in enumerate(labels)}


def _nested(template, times):
    formula = "amount"
    for level in range(times):
        formula = template.format(formula, level + 2)
    scored = Probabilities((Score("s"),), 1, (Sigmoid(0.1, 1.2, True),))
    policy = least_cost(Costs.table({"a0": {0: 0, 1: formula}, "a1": {0: 9, 1: 0}}), scored)
    return policy, {"s": np.random.default_rng(1).random(60)}


LONG = {
    "calibrated classes": lambda: _classes(3, 4, int),
    "many actions": lambda: _classes(2, 50, int),
    "many checks": lambda: _classes(22, 25, lambda cost: f"{cost} * amount + {cost % 7}"),
    "nested extremes": lambda: _nested("max(amount / {1}, 1 + {0})", 12),
    "nested quotients": lambda: _nested("90 / ({1} + abs({0}))", 9),
    "just inline": lambda: _nested("max(amount / {1}, 1 + {0})", 2),
}


@cache
def long_policy(name):
    """A formula that is long or deep, at the deepest place in a decision: inside a window, under a share."""
    policy, columns = LONG[name]()
    random = np.random.default_rng(2)
    others = {"amount": random.uniform(1, 99, 60), "id": range(60), "day": ["x", "y", "z"] * 20}
    cases = pl.DataFrame(columns | others)
    commonest = policy.decide(cases)["decision"].mode().min()
    return cases, with_capacity(policy, f"{commonest}=5%", "day")
