"""Measures each model's AUC on the judged cases, and warns of a score that ranks them badly."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.inference.auc import Auc, aucs_and_tests
from stakes.analysis.problem.problem import Model
from stakes.analysis.tallies.histogram import build_histogram
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.numbers import figure, fixed
from stakes.core.results import AucTest, Caveat
from stakes.core.rules import Score
from stakes.core.words import series

# A fall from the promised AUC is reported only if it is over this many standard errors, and over this size.
_STANDARD_ERRORS, _LEAST_FALL = 3, 0.03
# An interval that holds both 0.5 and this AUC shows that cases are few, and not that the score is useless.
_USEFUL_AUC = 0.6


class Aucs(NamedTuple):
    """Holds each model's AUC by name, and a test of the difference between each two."""

    by_model: dict[str, Auc]
    tests: list[AucTest]

    def of_policy(self, candidate: Candidate) -> float | None:
        """Return the AUC of the score that a policy reads, or None if it reads none or two, or has no AUC."""
        auc = None if candidate.final.second else self.of_score(candidate)
        return auc.value if auc else None

    def of_score(self, candidate: Candidate) -> Auc | None:
        """Return the AUC of a policy's score, which for a rule on two is the first, or None."""
        return self.by_model.get(candidate.score_name or "") if candidate.scores else None


def measure_aucs(scoring: Scoring, models: Sequence[ScoredModel]) -> Aucs:
    """Return the AUC of each model and of each saved policy's score, and the tests between them.

    There are none unless one of two outcomes is positive, and both are among the judged cases.
    """
    problem = scoring.problem.rest
    if problem.positive is None or not problem.totals.sizes(problem.splits.judged).all():
        return Aucs({}, [])
    histograms = {model.name: (model.score, model.threshold_costs.coarse) for model in models if model.threshold_costs}
    for candidate in scoring.candidates:
        if (name := candidate.score_name) and candidate.scores and name not in histograms:
            [score], keys = candidate.scores, [problem.per_case.part_key, problem.per_case.outcome_key]
            alone = replace(scoring.problem, models=[Model(name, candidate.scores)])
            grid = alone.totals.are_probabilities(alone.models[0].scores)
            histograms[name] = (
                score,
                build_histogram(problem.table, score.term, grid, keys, [problem.per_case.weight], problem.where),
            )
    return Aucs(*aucs_and_tests(problem, problem.positive, histograms))


def backwards_caveats(name: str, score: Score, auc: Auc | None) -> Iterator[Caveat]:
    """Yield a caveat if the model called `name` ranks the cases backwards, with an AUC clearly below one half."""
    if auc and (auc.value + auc.bound if auc.high is None else auc.high) < 0.5:
        advice = "leave out" if score.lower_is_positive else "pass"
        how = "these few cases backwards" if auc.high is None and auc.value else "backwards"
        yield Caveat(
            "auc-below-half",
            f"{name} has an AUC of {figure(auc.value, 3)}: it ranks {how}, and has not been turned round. "
            f"Check --positive, or {advice} --lower-is-positive.",
            score.column,
        )


def no_signal_caveats(candidate: Candidate, auc: Auc | None) -> Iterator[Caveat]:
    """Yield a caveat if the rule's score is no better than chance, and the rule also reads columns such as an amount.

    Whatever it saves then comes from those columns. The AUC's interval must hold 0.5 and end below 0.6.
    """
    scores = {score.column for score in candidate.scores}
    amounts = [column for column in candidate.final.columns if column not in scores]
    if (
        amounts
        and not candidate.final.second
        and auc
        and auc.low is not None
        and auc.high is not None
        and auc.low <= 0.5 <= auc.high < _USEFUL_AUC
    ):
        yield Caveat(
            "no-signal",
            f"The scores of {candidate.model} tell the outcomes apart no better than chance (AUC "
            f"{fixed(auc.value, 2)}). What the rule saves, it saves by going on {series(amounts)}.",
        )


def fallen_auc_caveats(candidate: Candidate, auc: Auc | None, cases: float) -> Iterator[Caveat]:
    """Yield a caveat if a saved rule's `auc`, measured on this many `cases`, is clearly below its AUC when saved.

    The saved AUC has no standard error, so today's is scaled to the number of cases that it was measured on.
    """
    promise = candidate.saved.promise if candidate.saved else None
    if promise is None or promise.auc is None or auc is None or auc.low is None or auc.high is None:
        return
    error = (auc.high - auc.low) / (2 * NORMAL_QUANTILE) * math.sqrt(1 + cases / promise.cases)
    if promise.auc - auc.value > max(_LEAST_FALL, _STANDARD_ERRORS * error):
        yield Caveat(
            "ranking-fell",
            f"The scores of {candidate.score_name} tell the outcomes apart less well than when the rule was saved: "
            f"their AUC has fallen from {fixed(promise.auc, 2)} to {fixed(auc.value, 2)}, where 0.5 is chance. Have "
            "the model looked at.",
        )
