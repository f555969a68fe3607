"""Each case's outcome, weight and costs, as terms that queries are built from."""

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
    """`outcome` is a position in the costs. `powers[k]` is a row's frequency times its sampling weight to the k."""

    def __init__(
        self, cases: Cases, costs: CostTable, splits: Splits, weight_column: str | None, frequency_column: str | None
    ) -> None:
        self._labels = cases.labels
        self.outcome = terms.lookup(ACTUAL, [find_label(label, costs.outcomes) for label in cases.labels["actual"]])
        self.outcome_key = Key(self.outcome, len(costs.outcomes))
        self.part_key = Key(PART, len(splits.parts))
        self.cost_terms = as_terms(costs.cost_terms)

        sampling_weight = terms.number(1) if weight_column is None else terms.column(weight_column)
        self.powers = [terms.number(1) if frequency_column is None else terms.column(frequency_column)]
        for _ in range(3):
            self.powers.append(self.powers[-1] * sampling_weight)
        self.weight = self.powers[1]

    def label_key(self, code: Term) -> Key:
        """The key of an optional column of labels, such as the segment."""
        labels = self._labels.get(code.value)
        return Key(code, len(labels)) if labels else Key(terms.number(0), 1)

    def realised(self, coefficients: Array) -> Term:
        """Each case's cost under its own outcome. `coefficients` has shape (outcomes, cost terms)."""
        by_outcome = [
            terms.fold("+", [term * float(value) for term, value in zip(self.cost_terms, row, strict=True)])
            for row in coefficients
        ]
        return terms.select(self.outcome, by_outcome)


def as_terms(monomials: Sequence[Monomial]) -> list[Term]:
    return [terms.from_expression(Call("*", factors)) if factors else terms.number(1) for factors in monomials]
