"""Signs that a score does little for a rule whose cost still looks fine, as it can where amounts do the work."""

import math
from collections.abc import Iterator

from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.inference.auc import Auc
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.numbers import fixed
from stakes.core.results import Caveat
from stakes.core.words import series

_STANDARD_ERRORS = 3
_LEAST_FALL = 0.03
# An interval that also reaches this far is only one of few cases.
_USEFUL_AUC = 0.6


def no_signal(candidate: Candidate, auc: Auc | None) -> Iterator[Caveat]:
    """Of the recommended rule."""
    scores = {score.column for score in candidate.scores}
    amounts = [column for column in candidate.final.columns if column not in scores]
    if amounts and auc and auc.low is not None and auc.high is not None and auc.low <= 0.5 <= auc.high < _USEFUL_AUC:
        yield Caveat(
            "no-signal",
            f"The scores of {candidate.model} tell the outcomes apart no better than chance (AUC "
            f"{fixed(auc.value, 2)}). What the rule saves, it saves by going on {series(amounts)}.",
        )


def ranking_fell(candidate: Candidate, auc: Auc | None, cases: float) -> Iterator[Caveat]:
    """Of a saved rule. The promise has no error for its AUC, so today's is scaled to the promise's cases."""
    promise = candidate.saved.promise if candidate.saved else None
    if promise is None or promise.auc is None or auc is None or auc.low is None or auc.high is None:
        return
    error = (auc.high - auc.low) / (2 * NORMAL_QUANTILE) * math.sqrt(1 + cases / promise.cases)
    if promise.auc - auc.value > max(_LEAST_FALL, _STANDARD_ERRORS * error):
        yield Caveat(
            "ranking-fell",
            f"The scores of {candidate.model} tell the outcomes apart less well than when the rule was saved: their "
            f"AUC has fallen from {fixed(promise.auc, 2)} to {fixed(auc.value, 2)}, where 0.5 is chance. Have the "
            "model looked at.",
        )
