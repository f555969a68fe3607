"""Measures how well the scores tell the outcomes apart in each period or segment, and watches for a fall."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stakes.analysis.monitoring.cells import Monitored
from stakes.analysis.monitoring.reference import Reference
from stakes.analysis.monitoring.signals import Signal
from stakes.analysis.monitoring.watches import Rise, Run
from stakes.analysis.tallies.binning import coarser, distinct_keys, open_grid, probability_grid
from stakes.analysis.tallies.placements import ks_distance, placements
from stakes.backends.table import Array, Key, Query
from stakes.core import terms

# A fall in AUC matters from this size.
LEAST_FALL = 0.03


@dataclass(frozen=True)
class Ranking:
    """This holds the weight of the negative and the positive cases, in bins of rising score."""

    weights: Array  # (slices, 2, bins)
    squares: Array  # (slices, 2): the sum of the squared weights

    @classmethod
    def of(cls, monitored: Monitored, slices: Key) -> "Ranking | None":
        """Take a pass to add up the cases whose outcome counts, and that no knock-out decides.

        Return None unless the rule reads one score, for the positive one of two outcomes.
        """
        problem, spec = monitored.problem, monitored.reference.spec
        if problem.positive is None or len(spec.rule_scores) != 1:
            return None
        score, per_case = spec.scores[0].term, problem.per_case
        if spec.probabilities:
            grid = coarser(probability_grid(terms.clip(score, 0.0, 1.0)))
        else:
            grid = coarser(open_grid(score, problem.table.sample(score)))
        keys = [slices, Key(terms.where(per_case.outcome.equals(problem.positive), 1, 0), 2), grid]
        where = terms.all_of(monitored.is_evidence, spec.decider.knock_outs.leaves_case)
        sums = list(dict.fromkeys([per_case.weight, per_case.powers[2]]))
        [tally] = problem.table.tally(Query(keys, sums, (), where))
        if not len(tally.rows):
            return None
        slice_, is_positive, buckets = tally.keys
        used, bins = distinct_keys(buckets)
        weights, squares = np.zeros((slices.size or 1, 2, len(used))), np.zeros((slices.size or 1, 2))
        weights[slice_, is_positive, bins] = tally.sums[0]
        np.add.at(squares, (slice_, is_positive), tally.sums[-1])
        return cls(weights, squares)

    def merged(self, is_chosen: Array) -> "Ranking":
        """Return the ranking with just one slice, made of the chosen ones."""
        return Ranking(self.weights[is_chosen].sum(axis=0)[None], self.squares[is_chosen].sum(axis=0)[None])

    def auc_and_ks(self, position: int) -> tuple[float, float] | None:
        """Return a slice's AUC and Kolmogorov-Smirnov distance, or None unless it has cases of both outcomes."""
        weights = self.weights[position]
        if not weights.sum(axis=1).all():
            return None
        distance, _ = ks_distance(weights)
        return placements(weights).auc, distance

    def signals(self, reference: Reference, is_judged: Array) -> Iterator[Signal]:
        """Yield the signal of a fall from the promised AUC in the judged periods, if one was promised."""
        if (promised := reference.spec.promise.auc) is None or reference.spec.positive is None:
            return
        sizes, excess, variances = np.zeros((3, len(is_judged)))
        for position in np.flatnonzero(is_judged).tolist():
            if measured := self.auc_and_ks(position):
                cases = self.weights[position].sum(axis=1) ** 2 / self.squares[position]
                sizes[position] = size = cases.min()
                excess[position] = (promised - measured[0]) * size
                variances[position] = _variance((promised + measured[0]) / 2, *cases) * size**2
        then = np.maximum(reference.spec.promise.cases * reference.outcome_shares / reference.weight_of_one, 1)
        positive = reference.spec.positive
        error = _variance(promised, then[1 - positive], then[positive]) ** 0.5

        def figures(run: Run) -> tuple[float, float]:
            """Return the AUC of a run's judged periods together, and the promised one."""
            positions = np.arange(len(is_judged))
            measured = self.merged(is_judged & (positions >= run.start) & (positions < run.stop)).auc_and_ks(0)
            return measured[0] if measured else promised, promised

        yield Signal("ranking", None, Rise(sizes, excess, variances, error, LEAST_FALL), figures)


def _variance(auc: float, negatives: float, positives: float) -> float:
    """Return the variance of an AUC on so many cases, by Hanley and McNeil (1982)."""
    of_positives, of_negatives = auc / (2 - auc) - auc**2, 2 * auc**2 / (1 + auc) - auc**2
    total = auc * (1 - auc) + (positives - 1) * of_positives + (negatives - 1) * of_negatives
    return float(max(total, 0) / (positives * negatives))
