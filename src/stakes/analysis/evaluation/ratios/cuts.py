"""Works out what one cutoff does on the judged cases, and the ratio of costs that it implies."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from stakes.analysis.fitting.methods.thresholds import Stated
from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.inference.confusions import at_cuts
from stakes.analysis.inference.local_odds import log_odds_beside
from stakes.analysis.inference.rates import Confusion, rate_intervals
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.labels import name_key
from stakes.core.numbers import as_threshold, plain
from stakes.core.results.names import with_cut
from stakes.core.results.ratios import Cut, Implied

_BOTH = slice(None)


def stated_cuts(model: str, by_threshold: ThresholdCosts, thresholds: Sequence[float]) -> list[Cut]:
    """Return what each threshold does. The score's histogram must already have been split exactly there."""
    if not (rising := sorted(set(thresholds), key=by_threshold.score.turned)):
        return []
    positions = by_threshold.histogram.position(np.array([by_threshold.score.turned(each) for each in rising]))
    tables = at_cuts(by_threshold, {by_threshold.problem.splits.judged: positions})
    return [cut_of(model, by_threshold, *each) for each in zip(rising, tables, positions.tolist(), strict=True)]


def todays_cut(stated: Sequence[Cut], wanted: str) -> Cut:
    """Return the one stated cutoff that the user's text names, by its threshold, its model or both."""
    names = {with_cut(f"{each.model} {Stated.name}", plain(each.threshold or 0)): each for each in stated}
    matches = [
        name
        for name, cut in names.items()
        if name_key(wanted) in map(name_key, (name, cut.model)) or as_threshold(wanted) == cut.threshold
    ]
    if len(matches) != 1:
        choices = f"Name one of {listing(matches or names)}." if names else "Give today's threshold, as a number."
        raise StakesError(f"{Arg.CURRENT.given(quoted(wanted))} does not name one cutoff. {choices}")
    return names[matches[0]]


def cut_of(model: str, by_threshold: ThresholdCosts, threshold: float | None, table: Confusion, position: int) -> Cut:
    """Return a cutoff that has this confusion table, and flags from the bin at `position` on."""
    caught, missed, false_alarms, cleared = table.weights
    flagged, passed = caught + false_alarms, missed + cleared
    return Cut(
        model=model,
        threshold=threshold,
        flag_rate=flagged / (flagged + passed),
        sensitivity=caught / (caught + missed),
        specificity=cleared / (cleared + false_alarms),
        precision=caught / flagged if flagged else None,
        npv=cleared / passed if passed else None,
        implied=_implied(by_threshold, position),
        **rate_intervals(table),
    )


def implied_within(by_threshold: ThresholdCosts, position: int) -> Implied | None:
    """Return the ratio at which it is best to flag just some of the bin at `position`: the odds in that bin."""
    return _implied(by_threshold, position, slice(1, None)) or _implied(by_threshold, position + 1, slice(1))


def _implied(by_threshold: ThresholdCosts, position: int, sides: slice = _BOTH) -> Implied | None:
    """Return the ratio at which the cut before the bin at `position` is the best, or None if it parts no cases.

    A case is worth flagging if the odds against its being positive are under the ratio. So the ratio lies between
    those odds at the last score that is flagged and at the first that is passed. `sides` may pick just one of them.
    """
    problem = by_threshold.problem
    each_weighs = problem.effective_weights(problem.splits.judged)[by_threshold.sides.negative_first]
    beside = log_odds_beside(by_threshold.weights(problem.splits.judged) / each_weighs[:, None], position)
    if beside is None:
        return None
    used = list(beside)[sides]
    ends = [x.value + sign * NORMAL_QUANTILE * x.error for x in used for sign in (-1, 1)]
    middle, scale = fmean(x.value for x in used), float(each_weighs[0] / each_weighs[1])
    return Implied(*(scale * math.exp(-log_odds) for log_odds in (middle, max(ends), min(ends))))
