"""This module defines what a method of fitting a rule is, and what it gives. `methods/` has the methods."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import ClassVar

import numpy as np

from stakes.analysis.constraints.prices import Prices
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.fitting.threshold_costs import Optimum
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core.constraints import Constraint
from stakes.core.decider import Decider
from stakes.core.knock_outs import KnockOuts
from stakes.core.results.names import with_cut
from stakes.core.rules import Bands, Rule


@dataclass(frozen=True)
class Traits:
    """These flags are all that the rest of an evaluation knows of where a rule came from."""

    follows_costs: bool = False  # other costs give another rule, so it is fitted again to find the regret
    weighs_each_case: bool = False  # it takes each case's action of least expected cost
    keeps_targets: bool = False  # it is fitted to keep them, and may miss one by chance
    is_baseline: bool = False
    is_hindsight: bool = False  # it knows the outcome, so it is a bound and not a choice


@dataclass(frozen=True)
class Fit:
    """This is a rule that was fitted to one set of rows, with what the fitting found out.

    `bands` shows the rule as scores, where it can be. `ties` are other thresholds that are as cheap. A method that has
    the rule's cost on its rows in hand gives it as `optimum`, which saves a pass. `binding` has the constraints that
    changed the rule itself, each with its price if it has one. `prices` is the solution.
    """

    decider: Decider
    bands: Bands | None = None
    optimum: Optimum | None = None
    ties: tuple[float | None, ...] = ()
    binding: Mapping[Constraint, Fraction | None] = field(default_factory=dict)
    prices: Prices | None = None

    def after(self, knock_outs: KnockOuts) -> "Fit":
        """Return the same fit, with these knock-outs deciding their cases before the rule does."""
        return replace(self, decider=self.decider.with_knock_outs(knock_outs))


class Method(ABC):
    """This is the base of every way to fit a rule to a model.

    `name` is the policy's `rule` in results. `saved_as` is the `made_as` of its file, if that must differ.
    """

    name: ClassVar[str]
    saved_as: ClassVar[str | None] = None
    traits: ClassVar[Traits] = Traits()

    @abstractmethod
    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        """Fit the rule to these rows. If any set of rows gives None, the method has no policy."""

    def fit_fold(self, problem: Problem, model: ScoredModel, rows: Parts, final: Fit) -> Fit | None:
        """Fit one fold's rule for cross-validation, on the `rows` of the other folds. By default this is just `fit`.

        `final` is the rule fitted to all the tuning rows, which the fold's rule stands in for.
        """
        return self.fit(problem, model, rows)

    def is_offered(self, problem: Problem, model: ScoredModel) -> bool:
        """Return whether this method's rule is among the policies of this evaluation."""
        return True

    def learns(self, problem: Problem) -> bool:
        """Return whether other rows could give another rule. If not, the rule is fitted once, and not for each fold."""
        return True

    @property
    def cut_in_name(self) -> str | None:
        """The threshold as it is written in the policy's name, or None if the name has none."""
        return None

    def policy_name(self, model: str) -> str:
        """Return the name that results give to this method's policy for the named model, such as "score tuned"."""
        return with_cut(f"{model} {self.name}", self.cut_in_name)


def with_fallback(problem: Problem, rule: Rule) -> Decider:
    """Wrap a rule that has no expected costs as a decider, with a fallback action for cases that a limit turns away.

    The fallback is an unlimited action that the rule itself takes or, if it has none, any unlimited one: whichever
    costs least when given to all cases. Without limits there is no fallback.
    """
    if not (limits := Decider(rule).limits(problem.constraints)):
        return Decider(rule)
    unlimited, rows = limits.unlimited(len(problem.costs.actions)), problem.splits.tuning
    sums = problem.totals.sums[rows, :].sum(axis=0)  # (outcomes, cost terms)
    cost_for_all = np.einsum("ayj,yj,y->a", problem.coefficients, sums, problem.population.factors(rows))
    own = [action for action in unlimited if rule.takes(action)]
    return Decider(rule, fallback=min(own or unlimited, key=cost_for_all.__getitem__))
