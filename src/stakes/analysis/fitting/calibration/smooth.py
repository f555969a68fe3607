"""This module calibrates by an average of smooth curves, each weighted by how well it explains the outcomes.

docs/how-it-works/formulas.md states the method, and its letters are used here.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from stakes.analysis.fitting.calibration.curves import (
    Scale,
    as_points,
    block_means,
    expit,
    logit,
    rising_blocks,
    scale_of,
)
from stakes.analysis.fitting.calibration.gaussian_process import Covariance, log_likelihood, posterior_mode
from stakes.backends.table import Array
from stakes.core.rules import Isotonic

_FEWEST_BINS, _MOST_BINS = 32, 256
# Empty bins, this far in x beyond the data, carry the curve on to scores that are yet to be seen.
_BEYOND = np.array([0.5, 1, 2, 4, 8])
_EMPTY_WEIGHT = 1e-6
_FARTHEST_LOG_ODDS = 30.0


@dataclass(frozen=True)
class _Process:
    """This is one Gaussian-process prior, with log odds of base + 1.5 t + steepness (2 u + v t) + wiggle m.

    t is the trend, u and v are standard normal, and m is a Matérn 3/2 process.
    """

    prior: float
    trend_in_ranks: bool
    steepness: float
    wiggle: float


_PROCESSES = (_Process(1.0, False, 1, 0.4), _Process(0.3, True, 1, 1.0), _Process(0.3, False, 4, 0.4))
# The prior weights of two curves that are not fitted: the scores as they are, and as if trained on balanced outcomes.
_PRIOR_AS_SCORED, _PRIOR_BALANCED = 1.0, 0.3
_USUAL_SLOPE = 1.5
# The further variance in the log odds of a bin whose scores are exactly 0 or 1.
_PILE_VARIANCE = 4.0


@dataclass(frozen=True)
class _Bins:
    """This holds the cases in bins by score. Each array has shape (bins,), in rising order.

    `x` is a bin's mean score on the calibration's scale, and `z` the normal quantile of its middle rank.
    """

    x: Array
    z: Array
    cases: Array
    positives: Array
    is_pile: Array  # it holds scores of exactly 0 or 1, which may truly lie any distance out


def fit_smooth(scores: Array, counts: Array, odds: float, are_probabilities: bool, to_file: float = 1.0) -> Isotonic:
    """Fit the default calibrator: a rising curve that is the Bayesian average of several smooth ones.

    `scores` rise, and `counts` has shape (2, scores), negatives first. `odds` multiplies the fitted odds. `to_file`
    takes the odds of a probability, as it was scored, to the mix of outcomes in `counts`.
    """
    scale = scale_of(scores, counts.sum(axis=0), are_probabilities)
    bins = _binned(scale, scores, counts)
    curves, log_weights = _candidate_curves(bins, math.log(to_file) if are_probabilities else None)
    weights = np.exp(log_weights - log_weights.max())
    x, log_odds = _made_rising(bins, weights @ expit(curves) / weights.sum())
    return as_points(scale, x, log_odds + math.log(odds), scale.to_x(scores[[0, -1]]))


def _binned(scale: Scale, scores: Array, counts: Array) -> _Bins:
    """Merge the scores into bins for the smooth calibrator, and add empty bins beyond the data to extend the curve.

    `counts` has the negatives and positives at each score. The bins are even quantiles with both outcomes counting
    equally, so that the rarer one has as many.
    """
    cases, total = counts.sum(axis=0), counts.sum()
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), total * 1e-12)).sum(axis=0)
    wanted = min(_MOST_BINS, _FEWEST_BINS + int(math.sqrt(total)))
    bin_of_score = (wanted * (np.cumsum(shares) - shares / 2) / shares.sum()).astype(np.intp)
    starts = np.flatnonzero(np.diff(bin_of_score, prepend=-1))

    x = block_means(scale.to_x(scores), cases, starts)
    sizes, positives = np.add.reduceat(cases, starts), np.add.reduceat(counts[1], starts)
    mid_ranks = np.clip((np.cumsum(sizes) - sizes / 2) / total, 1e-12, 1 - 1e-12)
    z = np.array(list(map(NormalDist().inv_cdf, mid_ranks.tolist())))

    below, above = _BEYOND[: 0 if scale.has_zero else None], _BEYOND[: 0 if scale.has_one else None]
    is_pile = np.zeros(len(below) + len(x) + len(above), bool)
    is_pile[0] |= scale.has_zero
    is_pile[-1] |= scale.has_one

    def extended(values: Array, low: float = 0.0, high: float = 0.0) -> Array:
        """Pad values by bin with `low` and `high`, for the empty bins below and above the data."""
        return np.concatenate([np.full(len(below), low), values, np.full(len(above), high)])

    x = np.concatenate([x[0] - below[::-1], x, x[-1] + above])
    return _Bins(x, extended(z, z[0], z[-1]), extended(sizes), extended(positives), is_pile)


def _candidate_curves(bins: _Bins, log_to_file: float | None) -> tuple[Array, Array]:
    """Return the curves to average, as log odds of shape (curves, bins), and the log weight of each.

    A weight is the curve's prior times its evidence. `log_to_file` shifts the scored log odds to the file's mix of
    outcomes, and is None if the scores are not probabilities.
    """
    total = bins.cases.sum()
    base = float(logit((bins.positives.sum() + 0.5) / (total + 1)))
    fits = []
    if log_to_file is not None:
        # The second is for a model that was trained as if the outcomes were equally common.
        for prior, log_odds in ((_PRIOR_AS_SCORED, bins.x + log_to_file), (_PRIOR_BALANCED, bins.x + base)):
            fits.append((log_odds, math.log(prior) + log_likelihood(log_odds, bins.positives, bins.cases)))

    damped = np.arcsinh(bins.x / 5)  # An overconfident model's far scores then cannot set the slope.
    centred = damped - bins.cases @ damped / total
    standardised = centred / (math.sqrt(bins.cases @ centred**2 / total) or 1.0)
    for process in _PROCESSES:
        trend = bins.z if process.trend_in_ranks else standardised
        covariance = _covariance(process, trend, bins)
        log_odds, evidence = posterior_mode(base + _USUAL_SLOPE * trend, covariance, bins.positives, bins.cases)
        fits.append((log_odds, math.log(process.prior) + evidence))
    return np.array([log_odds for log_odds, _ in fits]), np.array([weight for _, weight in fits])


def _covariance(process: _Process, trend: Array, bins: _Bins) -> Covariance:
    """Return the prior covariance of the bins' log odds under this Gaussian process, in a low-rank form.

    It is that of a random line in `trend`, plus a Matérn 3/2 process in the bins' normal scores z, plus extra variance
    for scores of exactly 0 or 1. With s = sqrt(3) z, the Matérn part is (1 + s_i - s_j) exp(s_j - s_i) for i >= j.
    """
    s = math.sqrt(3) * bins.z
    line = [np.full(len(s), 2.0 * process.steepness), process.steepness * trend]
    falling, rising = process.wiggle * np.exp(-s), process.wiggle * np.exp(s)
    return Covariance(
        later=np.column_stack([*line, (1 + s) * falling, -falling]),
        earlier=np.column_stack([*line, rising, s * rising]),
        extra=_PILE_VARIANCE * bins.is_pile,
    )


def _made_rising(bins: _Bins, probabilities: Array) -> tuple[Array, Array]:
    """Make the bins' probabilities monotone, and return the points of that curve: the scaled scores and the log odds.

    Each stretch that would fall is pooled into one point at its centre, so that the scores keep their order.
    """
    weights = bins.cases + _EMPTY_WEIGHT
    starts = rising_blocks(probabilities, weights)
    x, sizes = block_means(bins.x, weights, starts), np.add.reduceat(weights, starts)
    nearest_end = float(expit(np.array(-_FARTHEST_LOG_ODDS)))
    log_odds = logit(np.clip(block_means(probabilities, weights, starts), nearest_end, 1 - nearest_end))
    # An end that was pooled slopes by about one case's worth, so that a capacity can still rank the cases there.
    if len(bins.x) > 1 and (len(starts) == 1 or starts[1] > 1):
        x, log_odds = np.append(bins.x[0], x), np.append(log_odds[0] - 1 / (sizes[0] + 2), log_odds)
    if starts[-1] < len(bins.x) - 1:
        x, log_odds = np.append(x, bins.x[-1]), np.append(log_odds, log_odds[-1] + 1 / (sizes[-1] + 2))
    return x, log_odds
