"""Whether the cases that judge a saved policy are too recent for their outcomes to be in."""

import math
from dataclasses import dataclass

import numpy as np

from stakes.analysis.ledger import Ledger
from stakes.analysis.study import Study
from stakes.core.labels import find_label
from stakes.core.policy import PolicySpec
from stakes.core.rules import Probabilities
from stakes.data.table import Array, Query

_FAR_FEWER = 2 / 3
_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Shortage:
    """The share of the cases that have the outcome, and the share that should."""

    outcome: str
    seen: float
    expected: float


def promised_shares(study: Study, saved: PolicySpec) -> list[float]:
    """In the order of the study's outcomes."""
    return [saved.promise.outcome_shares[find_label(y, saved.costs.outcomes) or 0] for y in study.costs.outcomes]


def shortage(ledger: Ledger, saved: PolicySpec) -> Shortage | None:
    """Of a ledger of that one policy. A safer population shows in the scores too; outcomes that are late do not."""
    study, promised = ledger.study, promised_shares(ledger.study, saved)
    seen = np.bincount(ledger.outcomes, ledger.first[:, 0], len(promised)) / ledger.weight
    effective_cases = ledger.weight**2 / float(ledger.second[:, 0, 0].sum())
    commonest = int(np.argmax(promised))
    for outcome, label in enumerate(study.costs.outcomes):
        expected = promised[outcome]
        if (outcome == commonest and outcome != study.positive) or seen[outcome] >= _FAR_FEWER * expected:
            continue
        expected *= min(1.0, _workload_ratio(ledger, saved, outcome))
        if (scored := _mean_probabilities(ledger, saved)) is not None:
            # Scores that fall far short even of what was seen are not probabilities, and predict nothing.
            expected = min(expected, scored[outcome]) if scored[outcome] >= _FAR_FEWER * seen[outcome] else expected
        error = math.sqrt(max(expected * (1 - expected), 0) * (1 / effective_cases + 1 / saved.promise.cases))
        if seen[outcome] < min(_FAR_FEWER * expected, expected - _STANDARD_ERRORS * error):
            return Shortage(label, float(seen[outcome]), float(expected))
    return None


def _workload_ratio(ledger: Ledger, saved: PolicySpec, outcome: int) -> float:
    """How often the rule now acts as if it feared the outcome, over how often it did."""
    action = ledger.study.natural[outcome]
    promised = saved.promise.action_shares[action]
    return float(ledger.workload(0, action).sum()) / ledger.weight / promised if promised else 1.0


def _mean_probabilities(ledger: Ledger, saved: PolicySpec) -> Array | None:
    study, pricing = ledger.study, saved.decider.pricing
    if pricing is None and not (saved.probabilities and saved.scores):
        return None
    chances = pricing.probabilities if pricing else Probabilities(saved.scores, saved.positive)
    outcomes = (pricing.costs if pricing else saved.costs).outcomes
    weight = study.population_weight(ledger.parts)
    sums = [weight * chances.by_outcome[find_label(label, outcomes) or 0] for label in study.costs.outcomes]
    [tally] = study.table.tally(Query((), [weight, *sums], (), study.among(ledger.parts)))
    return np.asarray(tally.sums[1:, 0] / tally.sums[0, 0])
