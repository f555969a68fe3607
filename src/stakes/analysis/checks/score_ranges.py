"""Finds what a saved policy records of its scores, so that it can later refuse those on another scale."""

from collections.abc import Iterable
from typing import NamedTuple

from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Key, Query
from stakes.core import terms
from stakes.core.knock_outs import KnockOut
from stakes.core.rules import Score
from stakes.io.cases.score_scale import ScoreScale

# Real scores run on from the range of the others, within this share of its width. A code lies apart from it.
_NEAR_IN_WIDTHS = 0.1


class SeenScores(NamedTuple):
    """The least and greatest real score of each column, and the knock-outs that are cutoffs on such scores."""

    ranges: dict[str, tuple[float, float]]
    cutoffs: set[KnockOut]


def seen_scores(problem: Problem, scores: Iterable[Score]) -> SeenScores:
    """Return the least and greatest real value of each score, and the knock-outs that are cutoffs on those scores.

    The ranges cover the cases that no knock-out decides, and those that such a cutoff takes. Other knocked-out cases
    may hold a code for no score, such as 9999, and so do not count. A score with no values is left out.
    """
    seen = SeenScores({}, set())
    for score in scores:
        column, totals = score.column, problem.totals
        low, high = float(totals.lows[column].min()), totals.largest(column)
        if low <= high:
            taken = _taken_by_cutoffs(problem, ScoreScale(column, low, high, totals.are_probabilities([score])))
            ends = [low, high, *(end for each in taken.values() for end in each)]
            seen.ranges[column] = min(ends), max(ends)
            seen.cutoffs.update(taken)
    return seen


def _taken_by_cutoffs(problem: Problem, scale: ScoreScale) -> dict[KnockOut, tuple[float, ...]]:
    """Return the knock-outs that cut off real scores, each with the least and the greatest score that it took, if any.

    `points > 780` and `points > 900` look alike, so the cases tell them apart. A knock-out is there to catch a code if
    it took a score that the policy would refuse, or only scores far from those left to the rule. Any other that ranks
    by the score is a cutoff. A case counts only if it was taken for its rank.
    """
    knock_outs, score, columns = problem.knock_outs, terms.column(scale.column), [scale.column]
    cutoffs: dict[KnockOut, tuple[float, ...]] = {rule: () for rule in knock_outs if rule.ranks_by(columns)}
    if not cutoffs:
        return {}
    refused = [terms.where(check.holds, 0.0, 1.0) for check in scale.checks()]
    if scale.are_probabilities:
        refused.append(terms.where((score < 0.0) | (score > 1.0), 1.0, 0.0))
    sums = [terms.where(scale.passes_range(_NEAR_IN_WIDTHS), 0.0, 1.0), *refused]
    regardless = knock_outs.with_cutoffs(cutoffs).excuse(columns)
    among = terms.all_of(problem.everyone.where, None if regardless is None else terms.where(regardless, 0, 1) > 0)
    [tally] = problem.table.tally(Query([Key(knock_outs.first, len(knock_outs) + 1)], sums, [score], among))
    for entry, position in enumerate(tally.keys[0].tolist()):
        if position < len(knock_outs) and (rule := knock_outs.rules[position]) in cutoffs:
            if tally.sums[0, entry] and not tally.sums[1:, entry].any():
                cutoffs[rule] = float(tally.lows[0, entry]), float(tally.highs[0, entry])
            else:
                del cutoffs[rule]
    return cutoffs
