"""This method decides by two scores together, and buys a priced second one only where that is expected to pay."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from stakes.analysis.constraints.prices import with_prices
from stakes.analysis.fitting.method import Fit, Traits
from stakes.analysis.fitting.methods.least_cost import LeastCostMethod
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core.constraints import Constraint, Constraints
from stakes.core.decider import Decider
from stakes.core.rules import Probabilities, Purchase, Rule, Surcharge

# Whom to buy for depends on the constraints' prices, and those on whom it is bought for. They are set in turn.
_MOST_ROUNDS = 4
# The rounds end once no price differs by more than this share from the one that the purchases went by.
_SETTLED = 0.1


@dataclass(frozen=True)
class Combined(LeastCostMethod):
    """This method takes the action of least expected cost by two scores, calibrated together. It keeps any targets.

    Attributes:
        buys_for_all: Whether every case gets the second score, whatever its price.
        keeps_to_known_scores: Whether there is no rule if it would buy for a past case that lacks the score.
        surcharges: What the purchases allow for the constraints. None if that has yet to be found.
    """

    name = "combined"
    traits = Traits(follows_costs=True, weighs_each_case=True, keeps_targets=True)

    buys_for_all: bool = False
    keeps_to_known_scores: bool = True
    surcharges: tuple[Surcharge, ...] | None = None

    def probabilities(self, model: ScoredModel, rows: Parts) -> Probabilities:
        """Return the probabilities by the first score and, where it is bought, the second."""
        both = model.joint.of(rows)
        if model.second is None or not self._chooses_purchases(model):
            return both
        price, known_costs = model.problem.costs.price_of(model.second.column), model.least_cost(both, rows).costs
        return both.buying(Purchase(price, known_costs, self.surcharges or ()))

    def _chooses_purchases(self, model: ScoredModel) -> bool:
        """Return whether only some cases get the second score."""
        return model.second is not None and model.second.column in model.problem.costs.prices and not self.buys_for_all

    def as_bands(self, model: ScoredModel, probabilities: Probabilities) -> Rule | None:
        """Return None, since a rule on two scores is no set of thresholds on one."""
        return None

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        """Fit the rule to these rows. Return None if it cannot keep the targets, or cannot be judged."""
        return self._if_it_can_be_judged(model, super().fit(problem, model, rows))

    def fit_fold(self, problem: Problem, model: ScoredModel, rows: Parts, final: Fit) -> Fit | None:
        """Fit a fold's rule, whose purchases allow for the constraints as the final rule's do."""
        purchase = final.decider.second.purchase if final.decider.second else None
        own = replace(self, surcharges=purchase.surcharges if purchase else ())
        return self._if_it_can_be_judged(model, LeastCostMethod.fit_fold(own, problem, model, rows, final))

    def _if_it_can_be_judged(self, model: ScoredModel, fit: Fit | None) -> Fit | None:
        """Return the fit, or None if it needs a score that some case lacks."""
        return None if fit and self.keeps_to_known_scores and cases_wanting(model, fit.decider) else fit

    def fit_within(self, constraints: Constraints, model: ScoredModel, rows: Parts) -> Fit:
        """Fit the cheapest rule found that keeps these constraints or, if none does, the one that comes nearest."""
        fits = [super().fit_within(constraints, model, rows)]
        if self.surcharges is not None or not self._chooses_purchases(model):
            return fits[0]
        allowed_for: Mapping[Constraint, Fraction] = {}
        while len(fits) < _MOST_ROUNDS and (found := fits[-1].prices) and not _are_near(allowed_for, found.values):
            # Going only part of the way stops the purchases and the prices from chasing each other.
            allowed_for = _between(allowed_for, found.values) if allowed_for else found.values
            surcharges = with_prices(found.rule.unpriced, allowed_for).surcharges
            fits.append(replace(self, surcharges=surcharges).fit_within(constraints, model, rows))
        return fits[0] if len(fits) == 1 else min(fits, key=lambda fit: _shortfall_and_cost(model, fit, rows))


def cases_wanting(model: ScoredModel, decider: Decider) -> float:
    """Return the number of the model's cases that lack the second score, although the rule would buy it for them."""
    if model.second is None or model.joint.has_both is None:
        return 0
    return model.problem.cases_lacking(model.second.column, decider.uses(model.second.column) > 0)


def _are_near(one: Mapping[Constraint, Fraction], other: Mapping[Constraint, Fraction]) -> bool:
    """Return whether two sets of prices on constraints are nearly the same."""
    return all(abs(float(one.get(x, 0) - other.get(x, 0))) <= float(_SETTLED * other.get(x, 0)) for x in (*one, *other))


def _between(one: Mapping[Constraint, Fraction], other: Mapping[Constraint, Fraction]) -> dict[Constraint, Fraction]:
    """Return the prices halfway between two sets, to three digits."""
    return {x: Fraction(f"{float(one.get(x, 0) + other.get(x, 0)) / 2:.3g}") for x in (*one, *other)}


def _shortfall_and_cost(model: ScoredModel, fit: Fit, rows: Parts) -> tuple[float, float]:
    """Return how far a priced rule is from keeping the constraints, and its expected cost with its purchases."""
    assert fit.prices
    assert model.second
    bundles, column = model.bundles(fit.prices.rule), model.second.column
    [is_bought] = bundles.values([fit.decider.uses(column)])
    spent = float(model.problem.costs.price_of(column)) * float(is_bought @ bundles.weights(rows).sum(axis=0))
    return fit.prices.shortfall, fit.prices.expected_cost + spent
