"""Makes the profile that a saved policy keeps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stakes.analysis.capacity.places import Allocation
from stakes.analysis.costing.moments import Moments, tally_moments
from stakes.analysis.fitting.foreseeable_costs import ForeseeableCosts
from stakes.analysis.monitoring.reference import TENTHS, foreseeable, nearest_positions, rates_of
from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.histogram import Bins
from stakes.backends.table import Array, Key
from stakes.core.knock_outs import KnockOuts
from stakes.core.numbers import denoised
from stakes.core.profile import ByActionAndOutcome, Profile, ScoreBands
from stakes.core.results.sizes import HIDDEN_AMONG

# A rare outcome crowds into one end of the scores, where its rate changes too fast for a band of a tenth.
_QUANTILES = np.array([0.005, 0.02, 0.05, *TENTHS, 0.95, 0.98, 0.995])
_FEWEST_IN_A_BAND = 20
# A cost's factor is not trusted beyond this many times. That takes gains and losses that nearly cancel.
_LARGEST_FACTOR = 20
_DIGITS = 7


def bands_of(column: str, bins: Bins, weights: Array, cases: float, *, is_turned: bool) -> ScoreBands:
    """Return bands of a score that hold about a tenth of the cases each, and less at the ends.

    `weights` has the weight of each of the `bins`, which hold so many `cases`. `is_turned` says that the bins are of
    the score with its sign changed.
    """
    [used] = weights.nonzero()
    below = np.cumsum(weights[used])[:-1] / weights.sum()  # the share of the cases under each gap between bins
    least, last, cuts = _FEWEST_IN_A_BAND / cases, 0.0, []
    for gap in nearest_positions(below, _QUANTILES):
        if min(below[gap] - last, 1 - below[gap]) >= least:
            cuts.append(_round_number_between(bins.highs[used[gap]], bins.lows[used[gap + 1]]))
            last = below[gap]
    return ScoreBands(column, tuple(sorted(0.0 - cut for cut in cuts) if is_turned else cuts))


def _round_number_between(low: float, high: float) -> float:
    """Return a number with few digits that lies between two scores, so that no case's own score is recorded."""
    roundings = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    return next((each for each in roundings if low < each < high), float(high))


def tally_profiles(
    problem: Problem, bands: ScoreBands, knock_outs: KnockOuts, allocations: Sequence[Allocation]
) -> list[Profile]:
    """Return the profile of each allocation of the judged cases. They share one pass, and the same knock-outs."""
    key = Key(bands.term(knock_outs), bands.size)
    moments = tally_moments(problem, problem.splits.judged, allocations, key, for_intervals=False)
    return [_profile(moments, policy, bands) for policy in range(len(allocations))]


def without_bands(moments: Moments, policy: int) -> Profile:
    """Return the profile of a policy that reads no score, from sums that were already tallied."""
    return _profile(replace(moments, segments=np.zeros_like(moments.segments)), policy, ScoreBands())


def _profile(moments: Moments, policy: int, bands: ScoreBands) -> Profile:
    """Return the profile of the policy at this position, from moments whose segments are the `bands`."""
    problem = moments.problem
    sums = np.stack([moments.sums(policy, cells=moments.segments == band) for band in range(bands.size)], axis=2)
    real = sums.sum(axis=2)  # (actions, outcomes, terms)
    # A mean of a few cases would give their amounts away, and be mostly luck.
    counts = moments.sums(policy, moments.cases[:, None])
    typical = np.where(counts.sum(axis=0) >= HIDDEN_AMONG, real.sum(axis=0), real.sum(axis=(0, 1)))
    typical = np.where(counts >= HIDDEN_AMONG, real, typical)
    mean_costs = (problem.coefficients * typical).sum(axis=2) / typical[..., 0]

    is_common = dict(zip(problem.costs.outcomes, counts.sum(axis=0)[:, 0] >= HIDDEN_AMONG, strict=True))
    stand_ins = {
        column: {
            y: replace(x, value=denoised(_rounded([float(x.value)])[0]))
            for (y, x), is_read in zip(own.items(), problem.costs.outcomes_reading(column), strict=True)
            if is_read and is_common[y]
        }
        for column, own in ForeseeableCosts(problem).stand_ins(moments.parts).items()
    }

    prices = foreseeable(problem.costs, stand_ins, mean_costs)
    expected = np.einsum("ayb,abj,ayj->ay", rates_of(sums[..., 0]), sums.sum(axis=1), prices)
    factors = (problem.coefficients * real).sum(axis=2) / np.where(expected == 0, np.inf, expected)
    is_sound = (counts[..., 0] >= HIDDEN_AMONG) & (factors * _LARGEST_FACTOR > 1) & (factors < _LARGEST_FACTOR)
    factors = np.where(is_sound, factors, 1.0)
    expected = expected * factors
    batches = problem.pool(moments.parts).batches if problem.constraints.limits and problem.constraints.per else None
    [expected_cost] = _rounded([(expected.sum() + moments.charged(policy).sum()) / moments.weight])
    return Profile(
        bands,
        mildest=problem.labels.mildest,
        cases_per_batch=_rounded([moments.weight / batches])[0] if batches else None,
        cases=tuple(map(_rounded_table, sums[..., 0])),
        weight_of_one=_rounded(np.where((each := problem.effective_weights(moments.parts)) > 0, each, each.max())),
        mean_costs=_rounded_table(mean_costs),
        cost_factors=_rounded_table(factors),
        stand_ins=stand_ins,
        expected_cost=expected_cost,
    )


def _rounded(values: Sequence[float] | Array) -> tuple[float, ...]:
    """Return the values without the last digits, which would differ with the order in which they were added up."""
    return tuple(float(f"{value:.{_DIGITS}g}") + 0.0 for value in values)


def _rounded_table(table: Array) -> ByActionAndOutcome:
    """Return a table of two axes as tuples of rounded values."""
    return tuple(map(_rounded, table))
