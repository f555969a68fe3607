"""Simulated claims, random constraints on them, and the linear programme that says what a rule could cost at best."""

import json
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from scipy.stats import norm, qmc

from stakes import Costs

# By action and outcome, what a case costs: a constant, and a multiple of its amount. The mildest action is first.
TWO_ACTIONS = {"pay": [(0, 0), (0, 0.6)], "investigate": [(85, 0), (60, 0)]}
THREE_ACTIONS = {"pay": [(0, 0), (0, 0.6)], "ask": [(15, 0), (15, 0.3)], "investigate": [(85, 0), (60, 0)]}

# Each binds, and all of a job's targets can be kept together.
JOBS = {
    "a sensitivity": (TWO_ACTIONS, [("min_sensitivity", None, 0.7)]),
    "a specificity": (TWO_ACTIONS, [("min_specificity", None, 0.95)]),
    "a precision": (TWO_ACTIONS, [("min_precision", None, 0.45)]),
    "a bad rate": (TWO_ACTIONS, [("max_positive_rate", "pay", 0.035)]),
    "a share": (TWO_ACTIONS, [("max_share", "investigate", 0.05)]),
    "a share and a bad rate": (TWO_ACTIONS, [("min_share", "pay", 0.78), ("max_positive_rate", "pay", 0.052)]),
    "two shares": (THREE_ACTIONS, [("max_share", "investigate", 0.04), ("max_share", "ask", 0.08)]),
    "a floor and a share": (THREE_ACTIONS, [("min_sensitivity", None, 0.85), ("max_share", "ask", 0.1)]),
    "three targets": (
        THREE_ACTIONS,
        [("min_sensitivity", None, 0.85), ("max_share", "ask", 0.3), ("min_share", "investigate", 0.16)],
    ),
}


@dataclass
class Claims:
    """`s` is the true chance of `y`. Without `has_amounts`, the costs take every amount as 800."""

    cells: dict
    has_amounts: bool
    columns: dict

    @classmethod
    def drawn(cls, seed, rows, cells, has_amounts=True):
        random = np.random.default_rng(seed)
        chance = 1 / (1 + np.exp(3.0 - random.normal(0, 1.6, rows)))
        columns = {
            "y": (random.random(rows) < chance).astype(int),
            "s": chance,
            "amount": random.lognormal(6.3, 0.9, rows),
            "fee": random.integers(5, 40, rows).astype(float),
            "day": random.integers(0, 4, rows),
            "part": np.where(random.random(rows) < 0.5, "train", "test"),
        }
        return cls(cells, has_amounts, columns)

    @classmethod
    def typical(cls, cells, power=13):
        """2^power cases that are spread so evenly that they stand for all new ones. They have no outcomes."""
        risk, size = norm.ppf(qmc.Sobol(2, seed=0).random_base2(power)).T
        return cls(cells, True, {"s": 1 / (1 + np.exp(3.0 - 1.6 * risk)), "amount": np.exp(6.3 + 0.9 * size)})

    @property
    def actions(self):
        return list(self.cells)

    @property
    def costs(self):
        amount = "amount" if self.has_amounts else "800"
        return Costs.table(
            {
                action: {y: f"{fixed} + {share} * {amount}" if share else fixed for y, (fixed, share) in enumerate(row)}
                for action, row in self.cells.items()
            }
        )

    def expected_costs(self, chance):
        """By case and action."""
        amount = self.columns["amount"] if self.has_amounts else 800
        return np.transpose(
            [(1 - chance) * (a + b * amount) + chance * (c + d * amount) for (a, b), (c, d) in self.cells.values()]
        )

    def given(self, policy):
        """By case and action, 1 where the policy gives it."""
        decisions = np.array(policy.decide(self.columns)["decision"])
        return (decisions[:, None] == np.array(self.actions)).astype(float)

    def usage(self, keyword, action, bound, chance):
        """By case and action. The constraint is kept if its sum is zero or less."""
        chance, names = np.asarray(chance, float)[:, None], np.array(self.actions)
        own, flagged = (names == action) * np.ones_like(chance), (names != names[0]) * np.ones_like(chance)
        return {
            "min_sensitivity": chance * (bound - flagged),
            "min_specificity": (1 - chance) * (bound - 1 + flagged),
            "min_precision": flagged * (bound - chance),
            "min_share": bound - own,
            "max_share": own - bound,
            "max_positive_rate": own * (chance - bound),
        }[keyword]


def as_options(targets):
    """From (keyword, action, bound) to the keywords of `evaluate`."""
    options = {}
    for keyword, action, bound in targets:
        options[keyword] = bound if action is None else {**options.get(keyword, {}), action: bound}
    return options


def calibrated_chances(policy, scores, folder):
    """As docs/reference/policy-file.md says to read them from the file."""
    policy.save(folder / "policy.json")
    [curve] = json.loads((folder / "policy.json").read_text())["expected_cost"]["calibrators"].values()
    return np.interp(scores, curve["scores"], curve["probabilities"])


def least_expected_cost(costs, usages, bounds):
    """Over all ways to share each case among the actions, such that each usage adds up to its bound at most."""
    cases, actions = costs.shape
    solution = linprog(
        costs.ravel(),
        A_ub=sparse.csr_array([usage.ravel() for usage in usages]),
        b_ub=bounds,
        A_eq=sparse.kron(sparse.eye(cases), np.ones((1, actions))),
        b_eq=np.ones(cases),
        method="highs-ipm",
    )
    assert solution.success
    return solution.fun
