"""This module prices policies again under other costs or another prevalence, with their decisions unchanged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from stakes.analysis.costing.pricing import Sums, cell_cost
from stakes.core.costs import CostTable, Sides, two_shares
from stakes.core.expression import Monomial
from stakes.core.numbers import Number
from stakes.core.results.policies import Charge

PREVALENCE = "prevalence"


@dataclass(frozen=True)
class FixedPolicy:
    """This holds the sums of a policy whose decisions are fixed.

    The cost that it is ranked by is `scale` times the cost of its cells and its `charges`, plus `extra`.
    """

    sums: Sums
    scale: Fraction
    extra: Fraction
    baseline: bool
    charges: Sequence[Charge] = ()

    @classmethod
    def ranked_by(
        cls,
        measure: str,
        sums: Sums,
        *,
        cases: Number | None,
        volume: Number | None,
        fixed_cost: Number,
        charges: Sequence[Charge] = (),
        baseline: bool,
    ) -> "FixedPolicy":
        """Build a policy with fixed decisions, scaled so that repricing its `sums` gives the named `measure`.

        That is the total cost, the cost per case, or the cost projected to `volume` cases. The `charges`
        grow with the cases, and `fixed_cost` does not.
        """
        scale = Fraction(1) if measure == "total_cost" else Fraction(volume or 1) / Fraction(cases or 1)
        fixed = Fraction(fixed_cost) * (scale if measure == "cost_per_case" else 1)
        return cls(sums, scale, fixed, baseline, charges)


@dataclass(frozen=True)
class Repricer:
    """This prices a set of policies under any costs, from their sums alone.

    `retally` gives every entry's sums for costs made of per-case terms outside `cost_terms`. `reference` prices the
    policy that savings are against, where that is not among the entries.
    """

    costs: CostTable
    sides: Sides | None
    cost_terms: Sequence[Monomial]
    entries: Mapping[str, FixedPolicy]
    retally: Callable[[CostTable], Mapping[str, Sums]] | None = None
    reference: "Repricer | None" = None

    def totals(self, costs: CostTable, prevalence: Fraction | None = None) -> dict[str, Fraction]:
        """Return each policy's cost, by name, under these costs and any other prevalence, with its decisions unchanged.

        It is the cost that policies are ranked by: total, per case or projected. A policy whose cost is unknown is left
        out.
        """
        fresh = self.retally(costs) if self.retally and not set(costs.cost_terms) <= set(self.cost_terms) else None
        totals = {}
        for name, entry in self.entries.items():
            sums, cost_terms = (fresh[name], costs.cost_terms) if fresh else (entry.sums, self.cost_terms)
            factors = self._outcome_factors(sums, prevalence)
            cost = None if factors is None else _cost_of_cells(costs, sums, cost_terms, factors)
            if cost is not None and factors is not None:
                cost += sum(_cost_of_charge(costs, charge, factors) for charge in entry.charges)
                totals[name] = cost * entry.scale + entry.extra
        return totals

    def outcome_sizes(self, sums: Sums) -> list[Fraction] | None:
        """Return the number of cases of each outcome in a policy's sums, or None if any count is unknown."""
        counts = [[row[y][0] for row in sums] for y in range(len(self.costs.outcomes))]
        if any(None in column for column in counts):
            return None
        return [Fraction(sum(count or 0 for count in column)) for column in counts]

    def _outcome_factors(self, sums: Sums, prevalence: Fraction | None) -> list[Fraction] | None:
        """Return the factor on each outcome's cases that reweights a policy's sums to this prevalence.

        The factors are all 1 without a prevalence. It is None if an outcome's share of the cases is unknown or 0.
        """
        if prevalence is None or self.sides is None:
            return [Fraction(1)] * len(self.costs.outcomes)
        sizes = self.outcome_sizes(sums)
        if not sizes or not all(sizes):
            return None
        shares = two_shares(prevalence, self.sides.positive)
        return [share * sum(sizes) / size for share, size in zip(shares, sizes, strict=True)]


def _cost_of_charge(costs: CostTable, charge: Charge, factors: Sequence[Fraction]) -> Fraction:
    """Return what a charge comes to under these costs, where `factors` reweight the outcomes. Only a price changes."""
    if charge.score is None:
        return Fraction(charge.cost)
    cases = sum(Fraction(size) * factor for size, factor in zip(charge.by_outcome, factors, strict=True))
    return costs.price_of(charge.score) * cases


def _cost_of_cells(
    costs: CostTable, sums: Sums, cost_terms: Sequence[Monomial], factors: Sequence[Fraction]
) -> Fraction | None:
    """Return what a policy's cases cost by the cost table alone, with each outcome's cost multiplied by its factor.

    `sums[action][outcome]` has the sum of each of `cost_terms` over those cases, such as their count and their amount.
    `factors` reweight the outcomes to another prevalence. It is None if a sum that is needed is unknown.
    """
    total = Fraction(0)
    for action, outcome in costs.positions():
        cost = cell_cost(costs.expanded[action][outcome], sums[action][outcome], cost_terms)
        if cost is None:
            return None
        total += cost * factors[outcome]
    return total
