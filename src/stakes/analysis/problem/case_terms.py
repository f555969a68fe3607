"""This module gives each case's outcome, weight and costs as terms, from which queries are built."""

from collections.abc import Sequence

from stakes.analysis.problem.splits import Splits
from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.costs import CostTable
from stakes.core.expression import Call, Monomial
from stakes.core.labels import find_label
from stakes.core.terms import Term
from stakes.io.cases.layout import ACTUAL, PART, Cases


class CaseTerms:
    """This holds the terms for a case's outcome, part, weight and cost terms.

    `outcome` is a position in the costs. `powers[k]` is a row's frequency times its sampling weight to the k.
    """

    def __init__(
        self, cases: Cases, costs: CostTable, splits: Splits, sampling_weight: Term | None, frequency_column: str | None
    ) -> None:
        """Build the per-case expressions for the outcome, the fold, the weight and its powers, and the cost terms.

        An argument is None where the cases have no sampling weights, or no frequencies.
        """
        self._labels = cases.labels
        self.outcome = terms.lookup(ACTUAL, [find_label(label, costs.outcomes) for label in cases.labels["actual"]])
        self.outcome_key = Key(self.outcome, len(costs.outcomes))
        self.part_key = Key(PART, len(splits.parts))
        self.cost_terms = as_terms(costs.cost_terms)

        self.powers = [terms.number(1) if frequency_column is None else terms.column(frequency_column)]
        for _ in range(3):
            self.powers.append(self.powers[-1] * (terms.number(1) if sampling_weight is None else sampling_weight))
        self.weight = self.powers[1]

    def label_key(self, code: Term) -> Key:
        """Return the group-by key for an optional column of labels, such as the segment, given the term for its `code`.

        If the cases have no such column, the key puts them all in one group.
        """
        labels = self._labels.get(code.value)
        return Key(code, len(labels)) if labels else Key(terms.number(0), 1)

    def realised(self, coefficients: Array) -> Term:
        """Return the term for each case's cost under its real outcome.

        `coefficients` has shape (outcomes, cost terms).
        """
        by_outcome = [
            terms.fold("+", [term * float(value) for term, value in zip(self.cost_terms, row, strict=True)])
            for row in coefficients
        ]
        return terms.select(self.outcome, by_outcome)


def as_terms(monomials: Sequence[Monomial]) -> list[Term]:
    """Return each product of columns in the costs, such as `amount * rate`, as a term. The empty product is 1."""
    return [terms.from_expression(Call("*", factors)) if factors else terms.number(1) for factors in monomials]
