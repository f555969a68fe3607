"""Finds the best model and cutoff if a miss were worth 1, 2, 5 or more false alarms, and whether its lead is sure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

import numpy as np

from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.histogram import at_or_above
from stakes.backends.table import Array, Key, Query
from stakes.core import terms
from stakes.core.results.ratios import AtRatio, RatioRange

_LISTED: Sequence[float] = (1, 2, 5, 10, 20)
# With rare positives, these are listed too, until half of the positives are caught.
_FURTHER: Sequence[float] = (50, 100, 200, 500, 1000)
# With common positives, so are these, until under half of the cases are flagged.
_LOWER = (0.5, 0.2, 0.1)
# Several models are also compared at these.
_BETWEEN = (3, 4, 7, 15, 30)
# A sure lead is this many standard errors. Those leave out the luck in setting each cutoff, so at 1.96 one of two
# equally good models would lead in a tenth of samples.
_SURE_LEAD = 2.5


@dataclass(frozen=True)
class _Tuned:
    """This is one model's best cutoff at one ratio.

    `final` is its position among the score's bins, `cuts` the turned score from which each judged part is flagged, and
    `flagged` the weight of the negatives and the positives that those flag.
    """

    by_threshold: ThresholdCosts
    final: int
    cuts: Mapping[int, float]
    flagged: Array

    def cost(self, ratio: float) -> float:
        """Return the cost in false alarms, less that of flagging nobody."""
        return float(self.flagged[0] - ratio * self.flagged[1])


def best_by_ratio(tallies: Mapping[str, ThresholdCosts]) -> tuple[list[AtRatio], list[RatioRange]]:
    """Return the best model and cutoff at each listed ratio, and the runs of ratios over which each model is the best.

    `tallies` has each model's histogram, by its name. There are no runs with a single model.
    """
    ratios = sorted([*_LISTED, *_FURTHER, *_LOWER, *(_BETWEEN if len(tallies) > 1 else ())])
    tuned = {name: dict(zip(ratios, _tuned_at(each, ratios), strict=True)) for name, each in tallies.items()}
    leaders = {ratio: min(tuned, key=lambda name: tuned[name][ratio].cost(ratio)) for ratio in ratios}
    are_sure = _are_leads_sure(tuned, leaders)
    rows = {ratio: _row(ratio, name, tuned[name][ratio], are_sure.get(ratio)) for ratio, name in leaders.items()}
    listed = [rows[ratio] for ratio in _LISTED]
    for ratio in _FURTHER:
        listed += [rows[ratio]] if listed[-1].sensitivity < 0.5 else []
    for ratio in _LOWER:
        listed[:0] = [rows[ratio]] if listed[0].flag_rate > 0.5 else []
    # No model is better than another at flagging everybody or nobody.
    telling = [x for x in rows.values() if x.flag_rate and not x.flags_all and len(tuned) > 1]
    return listed, list(_runs([x for x in telling if listed[0].ratio <= x.ratio <= listed[-1].ratio]))


def _at_ratio(problem: Problem, ratio: float) -> Problem:
    """Return the problem with the cost of a miss at this many false alarms."""
    assert problem.sides
    costs = problem.costs.with_cell_as_parameter(*problem.sides.cell("fn"), "ratio")
    return problem.with_costs(costs.with_values({"ratio": Fraction(str(ratio))}))


def _tuned_at(unsplit: ThresholdCosts, ratios: Sequence[float]) -> Iterator[_Tuned]:
    """Yield a model's best cutoff at each ratio, set on the tuning rows and judged on the others."""
    problem, splits = unsplit.problem, unsplit.problem.splits
    for settled in unsplit.settled_under([_at_ratio(problem, ratio) for ratio in ratios]):
        lows = np.append(settled.histogram.lows, np.inf)
        by_rows = {rows: settled.search(rows).cuts()[0] for rows in {splits.tuning, *splits.fits}}
        positions = {part: by_rows[splits.fits[splits.judge[part]]] for part in splits.judged}
        flagged = sum(settled.histogram.sums[0, part, :, at:].sum(axis=1) for part, at in positions.items())
        in_population = (flagged * problem.population.factors(splits.judged))[settled.sides.negative_first]
        settled.cache.clear()
        yield _Tuned(settled, by_rows[splits.tuning], {part: lows[at] for part, at in positions.items()}, in_population)


def _row(ratio: float, model: str, tuned: _Tuned, is_lead_sure: bool | None) -> AtRatio:
    """Return a model's best cutoff at one ratio, with its work on the judged cases, which a reader can count again."""
    by_threshold = tuned.by_threshold
    from_each = at_or_above(by_threshold.weights(by_threshold.problem.splits.judged))
    sizes, flagged = from_each[:, 0], from_each[:, tuned.final]
    return AtRatio(
        ratio=ratio,
        model=model,
        threshold=by_threshold.threshold(tuned.final),
        flag_rate=float(flagged.sum() / sizes.sum()),
        sensitivity=float(flagged[1] / sizes[1]),
        precision=float(flagged[1] / flagged.sum()) if flagged.any() else None,
        is_lead_sure=is_lead_sure,
        flags_all=tuned.final == 0,
    )


def _runs(rows: Sequence[AtRatio]) -> Iterator[RatioRange]:
    """Yield each run of rows that have the same model."""
    for model, run in groupby(rows, key=lambda row: row.model):
        own = list(run)
        sure_at = tuple(row.ratio for row in own if row.is_lead_sure)
        yield RatioRange(model, own[0].ratio, own[-1].ratio, sure_at, tuple(row.ratio for row in own))


def _are_leads_sure(tuned: Mapping[str, Mapping[float, _Tuned]], leaders: Mapping[float, str]) -> dict[float, bool]:
    """Return, by ratio, whether the leader beats every other model on the same cases. It is empty without others.

    One pass adds up the cases by where they lie among the cuts of each pair of models.
    """
    pairs = list(dict.fromkeys((leader, name) for leader in leaders.values() for name in tuned if name != leader))
    if not pairs:
        return {}
    first = {name: next(iter(own.values())).by_threshold for name, own in tuned.items()}
    problem = first[pairs[0][0]].problem
    per_case, judged = problem.per_case, problem.splits.judged
    cuts = {
        name: sorted({x for each in own.values() for x in each.cuts.values()} - {np.inf}) for name, own in tuned.items()
    }
    steps = {
        name: Key(terms.step(first[name].score.term, tuple(own), tuple(range(len(own) + 1))), len(own) + 1)
        for name, own in cuts.items()
    }
    keys, sums = [per_case.part_key, per_case.outcome_key], [per_case.weight, per_case.powers[2]]
    tallies = problem.table.tally(
        *(Query([*keys, steps[a], steps[b]], sums, (), problem.among(judged)) for a, b in pairs)
    )
    are_sure = dict.fromkeys(leaders, True)
    for pair, tally in zip(pairs, tallies, strict=True):
        parts, outcomes, *places = tally.keys
        factors = problem.population.factors(judged)[outcomes]
        weights, squares = tally.sums[0] * factors, tally.sums[1] * factors**2
        for ratio in (ratio for ratio, leader in leaders.items() if leader == pair[0]):
            leader_flags, other_flags = (
                place > np.searchsorted(cuts[name], [tuned[name][ratio].cuts[part] for part in parts.tolist()])
                for name, place in zip(pair, places, strict=True)
            )
            leads = (other_flags * 1.0 - leader_flags) * np.where(outcomes == problem.positive, -ratio, 1)
            variance = squares @ (leads - weights @ leads / weights.sum()) ** 2 * problem.clustering.mean_size(judged)
            are_sure[ratio] &= bool(weights @ leads > _SURE_LEAD * np.sqrt(variance))
    return are_sure
