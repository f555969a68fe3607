"""Picks the points of a score's tables and curves that a report without costs may show together."""

from dataclasses import replace
from itertools import compress

import numpy as np

from stakes.analysis.evaluation.models import curves
from stakes.analysis.evaluation.models.disclosure import spaced_counts
from stakes.analysis.evaluation.models.score_tables import cases_above_borders
from stakes.analysis.fitting.calibration.calibration import Calibration
from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.inference.confusions import cases_flagged
from stakes.analysis.tallies.histogram import at_or_above
from stakes.analysis.tallies.table_cuts import TENTHS
from stakes.core.results import ScoreSummary
from stakes.core.results.scores import Reportable
from stakes.core.results.sizes import HIDDEN_AMONG

# With fewer cases, so few points would be left that a curve through them would mislead.
_CASES_FOR_CURVES = TENTHS * HIDDEN_AMONG
# The tables of the decision curve and the cost curve list every fifth point, so those are kept first.
_IN_TABLES = slice(None, None, 5)


def with_reportable(model: ScoreSummary, by_threshold: ThresholdCosts, calibration: Calibration) -> ScoreSummary:
    """Return the model's summary with the parts of it that a report may show.

    Any two points that are kept, of the same curve or of different ones, flag as many cases or at least 5 more or
    fewer. Only a stated threshold is kept whatever its neighbours.
    """
    histogram, judged = by_threshold.histogram, by_threshold.problem.splits.judged
    at_position = at_or_above(by_threshold.counts(judged).sum(axis=0))
    cuts = [np.inf if row.threshold is None else by_threshold.score.turned(row.threshold) for row in model.cutoffs]
    of_cutoffs = at_position[histogram.position(np.array(cuts))]
    of_decisions = cases_flagged(by_threshold, curves.decision_cuts(by_threshold, calibration))
    of_costs = cases_flagged(by_threshold, curves.cheapest_cuts(by_threshold))
    of_roc = at_position[curves.roc_cuts(by_threshold)]

    needed = [0, at_position[0], *compress(of_cutoffs, (row.stated for row in model.cutoffs))]
    # A hidden tenth could be worked out from the other nine, so they are shown all together or not at all.
    borders = cases_above_borders(by_threshold)
    has_tenths = not any(each.small for each in model.gains) and bool(spaced_counts(needed, borders)(borders).all())
    wanted = [*of_cutoffs, *of_decisions[_IN_TABLES], *of_costs[_IN_TABLES], *of_decisions, *of_costs, *of_roc]
    is_kept = spaced_counts([*needed, *(borders if has_tenths else ())], wanted)

    shown = Reportable(tuple(compress(model.cutoffs, is_kept(of_cutoffs))))
    if has_tenths:
        shown = replace(shown, gains=model.gains, reliability=model.reliability)
    if at_position[0] >= _CASES_FOR_CURVES:
        is_new = np.diff(at_position, prepend=np.inf) < 0  # A bin may hold only tuning rows.
        shown = replace(
            shown,
            roc=tuple(curves.roc(by_threshold, np.flatnonzero(is_new & is_kept(at_position)))),
            decision_curve=tuple(compress(model.decision_curve, is_kept(of_decisions))),
            cost_curve=tuple(compress(model.cost_curve, is_kept(of_costs))),
        )
    return replace(model, reportable=shown)
