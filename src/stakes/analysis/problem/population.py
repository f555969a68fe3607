"""This module reweights the file's mix of outcomes to the population's, under a stated prevalence."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from stakes.analysis.problem.case_terms import CaseTerms
from stakes.analysis.problem.splits import Parts
from stakes.analysis.problem.totals import Totals
from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.terms import Term


@dataclass(frozen=True)
class Population:
    """This reweights cases to the population's mix of outcomes.

    `shares` has each outcome's share of the population, and is None if that is the file's own.
    """

    shares: Sequence[Fraction] | None
    positive: int | None
    per_case: CaseTerms
    totals: Totals

    def factors(self, parts: Parts) -> Array:
        """Return, by outcome, the factor on the weights that gives these rows the population's mix of outcomes.

        It is the outcome's share of the population over its share of the rows, or 1 if no prevalence was stated.
        """
        sizes = self.totals.sizes(parts)
        if self.shares is None:
            return np.ones(len(sizes))
        return np.asarray(np.array(self.shares, float) * sizes.sum() / np.where(sizes > 0, sizes, np.inf))

    def weight(self, parts: Parts) -> Term:
        """Return the term for each case's weight, once the outcomes of these rows have the population's mix."""
        if self.shares is None:
            return self.per_case.weight
        return self.per_case.weight * terms.lookup(self.per_case.outcome, self.factors(parts))

    def odds(self, believed: Fraction | None, parts: Parts) -> Fraction:
        """Return the factor that takes odds at a positive share Q to odds at the population's share P.

        It is P (1 - Q) / ((1 - P) Q), where Q is `believed` or, if that is None, the share in these rows.
        """
        if self.positive is None or (self.shares is None and believed is None):
            return Fraction(1)
        sizes = [Fraction(size) for size in self.totals.sizes(parts)]
        in_file = sizes[self.positive] / sum(sizes)
        source = believed or in_file
        target = self.shares[self.positive] if self.shares else in_file
        return target / (1 - target) * (1 - source) / source if 0 < source < 1 else Fraction(1)
