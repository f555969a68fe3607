"""Estimates the odds of a positive at one cutoff of a score, from just the cases near it.

A straight line is fitted to the log odds, against the normal score of each case's rank, so the score's scale does not
matter. Where a single score on each side has enough cases, the line goes through their own rates.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from stakes.backends.table import Array

# Each side takes cases until their information, n p (1 - p), is this factor times that of all the cases to this power.
# That is the rate at which the bias of a straight line stays in step with its standard error.
_FACTOR, _POWER, _LEAST_INFORMATION = 0.5, 0.8, 10.0
_MOST_POINTS = 200
_STEPS = 30


class LogOdds(NamedTuple):
    """These are the log odds of a positive, with their standard error."""

    value: float
    error: float


def log_odds_beside(cases: Array, position: int) -> tuple[LogOdds, LogOdds] | None:
    """Return the log odds at the last score before a cut and at the first after it. None if a side has no cases.

    `cases` has the independent negatives and positives in bins of rising score, and the cut is before `position`.
    """
    is_used = cases.sum(axis=0) > 0
    cases, position = cases[:, is_used], int(is_used[:position].sum())
    if not 0 < position < cases.shape[1]:
        return None
    sizes = cases.sum(axis=0)
    ranks = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    wanted = max(_FACTOR * float(_information(cases.sum(axis=1))) ** _POWER, _LEAST_INFORMATION)
    start = position - _bins_needed(cases[:, position - 1 :: -1], wanted)
    stop = position + _bins_needed(cases[:, position:], wanted)
    # Neighbouring bins are merged for speed, but never across the cut.
    edges = np.unique([*np.linspace(start, stop - 1, _MOST_POINTS).astype(int), position - 1, position]) - start
    counts = np.add.reduceat(cases[:, start:stop], edges, axis=1)
    mean_ranks = np.add.reduceat((ranks * sizes)[start:stop], edges) / counts.sum(axis=0)
    xs = np.array([NormalDist().inv_cdf(rank) for rank in mean_ranks.tolist()])
    # Half a case of each outcome on each side keeps the line finite where the cut parts the outcomes perfectly.
    beside = np.searchsorted(edges, position - start) + np.array([-1, 0])
    counts[:, beside] += 0.5
    design = np.stack([np.ones(len(xs)), xs - xs[beside].mean()], axis=1)
    line, covariance = _logistic_line(design, counts)
    below, above = (LogOdds(float(x @ line), float(np.sqrt(x @ covariance @ x))) for x in design[beside])
    return below, above


def _information(counts: Array) -> Array:
    """Return n p (1 - p), from the numbers of negatives and positives along the first axis."""
    return np.asarray(counts.prod(axis=0) / counts.sum(axis=0))


def _bins_needed(outwards: Array, wanted: float) -> int:
    """Return how many bins, going away from the cut, it takes to have the wanted information. It may be all of them."""
    is_enough = _information(np.cumsum(outwards, axis=1)) >= wanted
    return int(is_enough.argmax()) + 1 if is_enough.any() else outwards.shape[1]


def _logistic_line(design: Array, counts: Array) -> tuple[Array, Array]:
    """Return the coefficients of a logistic regression on counts of negatives and positives, and their covariance."""
    sizes, line = counts.sum(axis=0), np.array([np.log(counts[1].sum() / counts[0].sum()), 0.0])
    for _ in range(_STEPS):
        chances = 1 / (1 + np.exp(-np.clip(design @ line, -30, 30)))
        covariance = np.linalg.pinv(design.T @ (design * (sizes * chances * (1 - chances))[:, None]))
        step = covariance @ design.T @ (counts[1] - sizes * chances)
        # Newton's step is cut short where it would overshoot.
        line = line + step / max(1.0, float(np.abs(design @ step).max()) / 2)
    return line, covariance
