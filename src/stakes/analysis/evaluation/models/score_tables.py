"""Builds the tables of one score: gains and lift by tenths, and the cost and rates at a choice of thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise

import numpy as np

from stakes.analysis.constraints.room import Room
from stakes.analysis.evaluation.models.disclosure import clear_of_borders, is_too_few, well_spaced
from stakes.analysis.fitting.calibration.reliability import with_odds_times
from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.inference import confusions
from stakes.analysis.inference.rates import Confusion, rate_intervals
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import at_or_above, below, thinned
from stakes.analysis.tallies.table_cuts import TENTHS, above_borders
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.constraints import ONE
from stakes.core.numbers import denoised
from stakes.core.results import Cutoff, CutoffRates, Decile, Reliability
from stakes.core.results.models import CutoffMeasures
from stakes.core.results.policies import Charge, total_of

_LONG_TABLE_CUTS = 150


def gains(by_threshold: ThresholdCosts) -> list[Decile]:
    """Return the gains table: the positives and lift in each tenth of the judged rows, most likely positive first.

    The rows are weighted to the population's mix of outcomes.
    """
    weights = by_threshold.weights(by_threshold.problem.splits.judged)
    _, positive_weights = weights
    # As fractions, so that the difference of two large sums has no noise of its own.
    found = list(map(denoised, above_borders(weights, positive_weights).tolist()))
    cases, all_positives = denoised(float(weights.sum())) / TENTHS, found[-1]
    in_each = [min(after - before, cases) for before, after in pairwise(found)]
    counts = np.diff(cases_above_borders(by_threshold))
    return [
        Decile(
            decile=index + 1,
            cases=float(cases),
            positives=float(positives),
            positive_rate=float(positives / cases),
            lift=float(positives * TENTHS / all_positives),
            caught=float(found[index + 1] / all_positives),
            small=is_too_few(counts[index]),
        )
        for index, positives in enumerate(in_each)
    ]


def reliability_by_tenths(by_threshold: ThresholdCosts) -> list[Reliability]:
    """Return the predicted and the observed share of positives in each tenth of the gains table, lowest scores first.

    The scores must be probabilities. A bin's score is taken to be the middle of its range.
    """
    problem, histogram = by_threshold.problem, by_threshold.histogram
    weights = by_threshold.weights(problem.splits.judged)
    probabilities = with_odds_times((histogram.lows + histogram.highs) / 2, float(problem.score_odds))
    cases = float(weights.sum()) / TENTHS
    sums = (weights.sum(axis=0) * probabilities, weights[1])
    predicted, observed = ((np.diff(above_borders(weights, each))[::-1] / cases).tolist() for each in sums)
    return [Reliability(cases, *shares) for shares in zip(predicted, observed, strict=True)]


def cases_above_borders(by_threshold: ThresholdCosts) -> Array:
    """Return the unweighted number of judged cases above each of the 11 borders of the score's weighted deciles."""
    judged = by_threshold.problem.splits.judged
    return above_borders(by_threshold.weights(judged), by_threshold.counts(judged).sum(axis=0))


@dataclass(frozen=True)
class _AtCuts:
    """Holds the sums and costs of some rows, as each of several thresholds decides them."""

    sums: Array  # (cuts, actions, outcomes, cost terms), of which the first term is the weight
    overtime: Array  # (cuts,)
    total_costs: Array  # (cuts,): the sum of prices x sums, plus the fixed cost and the overtime

    @property
    def weight(self) -> float:
        """The total weight of the rows, which is the same at every threshold."""
        return float(self.sums[0, :, :, 0].sum())


def cutoff_tables(
    by_threshold: ThresholdCosts, marked: Sequence[float], fixed_cost: float, charges: Sequence[Charge]
) -> tuple[list[Cutoff], list[Cutoff]]:
    """Return two tables of cost and rates by threshold: a short one at round steps, and a long one for reports.

    Both include the thresholds in `marked`. `fixed_cost` and the `charges` for the judged rows are added to every
    cost. The score's histogram must already have been split exactly at these thresholds.
    """
    short_cuts, long_cuts = _choose_cuts(by_threshold, marked)
    cuts = np.unique([*short_cuts, *long_cuts])
    rows = _cutoff_rows(by_threshold, cuts, fixed_cost, charges)
    return list(compress(rows, np.isin(cuts, short_cuts))), list(compress(rows, np.isin(cuts, long_cuts)))


def cutoff_measures(by_threshold: ThresholdCosts, stated: Sequence[float]) -> list[CutoffMeasures]:
    """Return the rates and their intervals, without costs, at round thresholds, the `stated` cuts and both ends."""
    judged = by_threshold.problem.splits.judged
    cuts = np.unique([*_extreme_cuts(by_threshold), *stated, *by_threshold.round_cuts()])
    positions = by_threshold.histogram.position(cuts)
    all_rates = _rates(by_threshold, cuts, _at_cuts(by_threshold, judged, positions, 0))
    tables = confusions.at_cuts(by_threshold, {judged: positions})

    def row(cut: float, rates: CutoffRates, table: Confusion) -> CutoffMeasures:
        """Return one threshold's row. Flagging nobody gives the same in any sample, and so has no intervals."""
        _, fn, fp, tn = table.weights
        measures = CutoffMeasures(
            **vars(rates), stated=cut in stated, specificity=_share(tn, tn + fp), npv=_share(tn, tn + fn)
        )
        return measures if rates.threshold is None else replace(measures, **rate_intervals(table))

    return [row(*each) for each in zip(cuts.tolist(), all_rates, tables, strict=True)]


def _extreme_cuts(by_threshold: ThresholdCosts) -> list[float]:
    """Return the threshold that flags every judged case, and infinity, which flags none."""
    occupied = by_threshold.weights(by_threshold.problem.splits.judged).sum(axis=0) > 0
    return [float(by_threshold.histogram.lows[occupied.argmax()]), np.inf]


def _choose_cuts(by_threshold: ThresholdCosts, marked: Sequence[float]) -> tuple[list[float], list[float]]:
    """Return the thresholds of the short cutoff table and of the long one. Both include `marked` and the two ends.

    The short one adds round steps. The long one adds many more, spaced so that subtracting rows reveals no single case,
    so only it may go into a report.
    """
    problem, histogram = by_threshold.problem, by_threshold.histogram
    judged = problem.splits.judged
    in_both, steps = [*_extreme_cuts(by_threshold), *marked], by_threshold.round_cuts()
    cut_at = dict(zip(histogram.position(np.array(steps)).tolist(), steps, strict=True))
    # Under a capacity, thresholds among cases that would get no place all give the same.
    deciding = by_threshold.deciding_weights(judged)
    wanted = [*cut_at, *thinned(deciding, _LONG_TABLE_CUTS).tolist()]

    counts = by_threshold.counts(judged)  # (2, bins)
    borders = cases_above_borders(by_threshold)
    if not is_too_few(np.diff(borders).min()):  # A report may then hold the gains too, and the two can be subtracted.
        wanted = clear_of_borders(borders, wanted, counts)
    deciding_counts = counts * deciding / np.maximum(by_threshold.weights(judged), tolerances.TINY)
    needed = histogram.position(np.array(in_both)).tolist()
    spaced = well_spaced(needed, wanted, deciding_counts, per_outcome=bool(problem.costs.columns))
    return [*in_both, *steps], [*in_both, *(cut_at.get(position, histogram.lows[position]) for position in spaced)]


def _rates(by_threshold: ThresholdCosts, cuts: Array, judged: _AtCuts) -> list[CutoffRates]:
    """Return the flag rate, sensitivity, precision and the like at each threshold.

    `judged` has the judged rows' sums by action and outcome at each of the thresholds `cuts`.
    """
    negatives, positives = judged.sums[0, :, :, 0].sum(axis=0)[by_threshold.sides.negative_first]
    problem = by_threshold.problem
    _, flag = problem.roles.threshold_actions

    def row(index: int, cut: float) -> CutoffRates:
        """Return the flag rate, sensitivity, precision and so on at the threshold `cut`, at this index in `cuts`."""
        shares = problem.action_shares(judged.sums[index, :, :, 0].sum(axis=1), problem.splits.judged)
        counts = judged.sums[index, :, :, 0][:, by_threshold.sides.negative_first]  # (actions, 2)
        fp, tp = counts[flag]
        tn, fn = np.delete(counts, flag, axis=0).sum(axis=0)
        return CutoffRates(
            threshold=None if cut == np.inf else by_threshold.score.turned(cut),
            flag_rate=float(shares[flag] if problem.unseen else (tp + fp) / (tp + fp + tn + fn)),
            sensitivity=_share(tp, positives),
            false_positive_rate=_share(fp, negatives),
            precision=_share(tp, tp + fp),
            positive_rate_passed=_share(fn, fn + tn),
        )

    return [row(index, cut) for index, cut in enumerate(cuts.tolist())]


def _cutoff_rows(
    by_threshold: ThresholdCosts, cuts: Array, fixed_cost: float, charges: Sequence[Charge]
) -> list[Cutoff]:
    """Return a row of the cutoff table for each threshold in `cuts`: its rates, costs and missed targets.

    Costs are given for the judged and for the tuning rows. They include overtime, `fixed_cost` and the other `charges`,
    which are for the judged rows.
    """
    splits, positions = by_threshold.problem.splits, by_threshold.histogram.position(cuts)
    charged = float(sum(charge.cost for charge in charges))
    judged = _at_cuts(by_threshold, splits.judged, positions, fixed_cost + charged)
    tuning = _at_cuts(by_threshold, splits.tuning, positions, fixed_cost)
    cases, missed = judged.weight, _missed_targets(by_threshold.problem, judged)
    return [
        Cutoff(
            **vars(rates),
            total_cost=float(judged.total_costs[index]),
            cost_per_case=float(judged.total_costs[index] / cases),
            tuning_cost_per_case=float(tuning.total_costs[index] / tuning.weight + charged / cases),
            overtime_cost=overtime,
            staff_cost=float(total_of(charges, "pay")),
            charges=(*([Charge("overtime", overtime)] if overtime else ()), *charges),
            missed_targets=missed[index],
            sums=tuple(tuple(map(tuple, of_action)) for of_action in judged.sums[index].tolist()),
        )
        for index, (rates, overtime) in enumerate(
            zip(_rates(by_threshold, cuts, judged), judged.overtime.tolist(), strict=True)
        )
    ]


def _missed_targets(problem: Problem, judged: _AtCuts) -> list[tuple[str, ...]]:
    """Return, for each threshold in `judged`, the names of the targets (such as a least sensitivity) that it misses.

    Only targets that count cases, and not money, are checked.
    """
    targets = problem.constraints.only(x for x in problem.constraints.targets if x.amounts == (ONE,))
    room = Room.of(problem.everyone, problem.splits.judged, targets)
    are_kept = room.are_kept(room.totals({ONE: np.moveaxis(judged.sums[..., 0], 0, -1)}))
    return [tuple(x.name for x, is_kept in zip(targets, own, strict=True) if not is_kept) for own in are_kept.T]


def _at_cuts(by_threshold: ThresholdCosts, parts: Parts, positions: Array, fixed_cost: float) -> _AtCuts:
    """Return the sums by action and outcome, the overtime and the total cost at each of several thresholds.

    A threshold is one of the `positions` among the bins of the score's histogram, and flags that bin and those above.
    `parts` picks the folds or sides of the split. Knock-outs and capacity are allowed for, and totals include
    `fixed_cost`.
    """
    prices = by_threshold.problem.coefficients  # (actions, outcomes, cost terms)
    no_flag, flag = by_threshold.problem.roles.threshold_actions
    sums = np.repeat(by_threshold.problem.knocked_out(parts)[None], len(positions), axis=0)
    overtime = np.full(len(positions), by_threshold.knocked_out_overtime(parts))
    # Few positions are wanted, so the bins between them are added up first.
    starts = np.union1d(0, positions[positions < len(by_threshold.histogram.lows)])
    places = np.searchsorted(starts, positions)
    for asked, on_its_side in ((no_flag, below), (flag, at_or_above)):
        served = by_threshold.served(asked, parts)
        for got, by_bin in served.sums.items():
            sums[:, got] += on_its_side(np.add.reduceat(by_bin, starts, axis=-1))[..., places].T
        if served.overtime is not None:
            overtime += on_its_side(np.add.reduceat(served.overtime, starts))[places]
    return _AtCuts(sums, overtime, total_costs=np.einsum("cayj,ayj->c", sums, prices) + fixed_cost + overtime)


def _share(part: float, whole: float) -> float | None:
    """Return `part` divided by `whole`, or None unless `whole` is above zero."""
    return float(part / whole) if whole > 0 else None
