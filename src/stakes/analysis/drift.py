"""Did a saved policy keep its promise, and if not, what moved?"""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from stakes.analysis.candidates import ModelRules
from stakes.analysis.segments import segment_cells
from stakes.analysis.study import Model, Study
from stakes.analysis.trial import Trial
from stakes.analysis.uncertainty import Uncertainty
from stakes.core.capacity import Decider
from stakes.core.costs import CostTable
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.labels import find_label
from stakes.core.policy import PolicySpec
from stakes.core.results import Drift
from stakes.core.rules import Bands
from stakes.data.cases import FOLDS, SEGMENT
from stakes.data.table import Array


def refitted_kind(decider: Decider) -> str:
    """The fitted rule that stands in for this one when asking what the scores can still do."""
    return "tuned" if isinstance(decider.rule, Bands) else "calibrated"


def same_costs(saved: CostTable, costs: CostTable) -> bool:
    places = [find_label(outcome, saved.outcomes) for outcome in costs.outcomes]
    return len(saved.outcomes) == len(places) and all(
        (place := places[y]) is not None and saved.expanded[a][place] == costs.expanded[a][y]
        for a, y in costs.positions()
    )


def drift(trial: Trial, policy: int, saved: PolicySpec) -> Iterator[Drift]:
    """At the promised mix of outcomes, a refitted rule shows what the ranking has lost; the rest is calibration."""
    study, promise = trial.study, saved.promise
    shares = [promise.outcome_shares[find_label(y, saved.costs.outcomes) or 0] for y in study.costs.outcomes]
    overtime = trial.ledger.overtime(policy)
    everything = [(None, None, np.arange(len(overtime)))]
    for code, label, cells in [*everything, *segment_cells(trial)]:
        here = study if code is None else _within(study, code, trial.ledger.weight)
        ledger = trial.ledger.of_policy(policy, cells, here)
        by_outcome = (ledger.sums(0) * study.coefficients).sum(axis=(0, 2))
        by_outcome += np.bincount(ledger.outcomes, overtime[cells], len(shares))
        sizes = np.bincount(ledger.outcomes, ledger.first[:, 0], len(shares))
        cost, doubt = float(by_outcome.sum() / ledger.weight), Uncertainty(ledger, [0], [False])
        down, up = (margin / ledger.weight for margin in doubt.spread(0).margins(doubt.widened(NORMAL_QUANTILE)))
        gap, standard = cost - promise.cost_per_case, _at_shares(by_outcome, sizes, shares)
        now = _refitted(here, saved)
        then = _refitted(replace(here, shares=[Fraction(share) for share in shares]), saved)
        yardstick = promise.refitted_cost_per_case
        ranking = None if then is None or yardstick is None or standard is None else then - yardstick
        yield Drift(
            policy=trial.candidates[policy].name,
            segment=label,
            cases=round(ledger.weight, 6),
            promised=promise.cost_per_case,
            cost_per_case=cost,
            low=cost - down,
            high=cost + up,
            gap=gap,
            held=gap <= math.hypot(down, 0 if promise.high is None else promise.high - promise.cost_per_case),
            prevalence=None if standard is None else cost - standard,
            calibration=None if ranking is None or standard is None else standard - promise.cost_per_case - ranking,
            ranking=ranking,
            retuning_saves=None if now is None else cost - now,
        )


def _at_shares(costs: Array, sizes: Array, shares: list[float]) -> float | None:
    wanted = np.array(shares) > 0
    return float((costs[wanted] / sizes[wanted]) @ np.array(shares)[wanted]) if sizes[wanted].all() else None


def _within(study: Study, segment: int, cases: float) -> Study:
    """One segment alone. It has its proportion of a capacity that spans all cases."""
    capacity = study.capacity
    if capacity and capacity.per is None:
        limits = (
            x if x.is_share else replace(x, size=x.size / Fraction(cases), is_share=True) for x in capacity.limits
        )
        capacity = replace(capacity, limits=tuple(limits))
    return replace(study, where=SEGMENT.equals(segment), capacity=capacity)


def _refitted(study: Study, saved: PolicySpec) -> float | None:
    """The cost per case of a rule fitted afresh to the same scores; None with too few cases to fit and judge one."""
    if not saved.scores:
        return None
    model = Model(saved.model or saved.name, saved.scores)
    study = replace(study, models=[model], floors={})
    tuning, judged = (
        study.census.cases[parts, :].sum(axis=0) for parts in (study.design.fits[-1], study.design.judged)
    )
    if np.sort(tuning)[-2] < FOLDS or np.count_nonzero(judged) < 2:
        return None
    rules = ModelRules(study, model)
    candidate = rules.tuned() if refitted_kind(saved.decider) == "tuned" else rules.calibrated()
    return Trial(study, [candidate]).running_cost(0) if candidate else None
