"""Finds what a saved policy records of its scores, so that it can later refuse those on another scale."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Key, Query
from stakes.core import terms
from stakes.core.knock_outs import Codes, KnockOut
from stakes.core.rules import Score
from stakes.io.cases.score_scale import ScoreScale

# Real scores run on from the range of the others, within this share of its width. A code lies apart from it.
_NEAR_IN_WIDTHS = 0.1


class SeenScores(NamedTuple):
    """The least and greatest real score of each column, and the knock-outs that rank by such scores.

    Each of those has the least and the greatest code for no score that it took, or None if it took none.
    """

    ranges: dict[str, tuple[float, float]]
    cutoffs: dict[KnockOut, Codes | None]


class _Taken(NamedTuple):
    """The extremes of the scores that one knock-out took for their rank: those that a policy would accept and refuse.

    `is_near` says that some score was near those left to the rule.
    """

    accepted: list[float]
    refused: list[float]
    is_near: bool


def seen_scores(problem: Problem, scores: Iterable[Score]) -> SeenScores:
    """Return the least and greatest real value of each score, and the knock-outs that rank by those scores.

    The ranges cover the cases that no knock-out decides, and the real scores that a knock-out took for their rank.
    `points > 780` and `points > 900` look alike, so the cases tell a real score from a code such as 9999. A score with
    no values is left out.
    """
    seen = SeenScores({}, {})
    for score in scores:
        column, totals = score.column, problem.totals
        scale = ScoreScale(
            column, float(totals.lows[column].min()), totals.largest(column), totals.are_probabilities([score])
        )
        if not scale.low <= scale.high:
            continue
        taken = _taken_for_rank(problem, scale)
        # A knock-out that took only scores far from the others is there to catch codes.
        near = [rule for rule, own in taken.items() if own.is_near]
        scale = _widened(scale, [taken[rule] for rule in near])
        if any(taken[rule].refused for rule in near):
            # On a scale that runs on down to 1, say, what looked like a percentage is a real score.
            taken = _taken_for_rank(problem, scale)
            scale = _widened(scale, [taken[rule] for rule in near])
        seen.ranges[column] = scale.low, scale.high
        for rule, own in taken.items():
            codes = own.refused if rule in near else [*own.refused, *own.accepted]
            seen.cutoffs[rule] = (min(codes), max(codes)) if codes else None
    return seen


def _widened(scale: ScoreScale, taken: Iterable[_Taken]) -> ScoreScale:
    """Return the scale with its range widened to hold the accepted scores that these knock-outs took."""
    ends = [scale.low, scale.high, *(end for own in taken for end in own.accepted)]
    return replace(scale, low=min(ends), high=max(ends))


def _taken_for_rank(problem: Problem, scale: ScoreScale) -> dict[KnockOut, _Taken]:
    """Return each knock-out that ranks by this score, with the scores that it took for their rank, on this scale."""
    knock_outs, score, columns = problem.knock_outs, terms.column(scale.column), [scale.column]
    taken = {rule: _Taken([], [], is_near=False) for rule in knock_outs if rule.ranks_by(columns)}
    if not taken:
        return {}
    tests = [check.holds for check in scale.checks()]
    if scale.are_probabilities:
        tests.append((score >= 0.0) & (score <= 1.0))
    is_refused = terms.where(terms.fold("and", tests), 0, 1) if tests else terms.number(0)
    regardless = knock_outs.with_cutoffs(dict.fromkeys(taken)).excuse(columns)
    among = terms.all_of(problem.everyone.where, None if regardless is None else terms.where(regardless, 0, 1) > 0)
    keys = [Key(knock_outs.first, len(knock_outs) + 1), Key(is_refused, 2)]
    near = terms.where(scale.passes_range(_NEAR_IN_WIDTHS), 0.0, 1.0)
    [tally] = problem.table.tally(Query(keys, [near], [score], among))
    for entry, (position, were_refused) in enumerate(zip(*(key.tolist() for key in tally.keys), strict=True)):
        if position < len(knock_outs) and (rule := knock_outs.rules[position]) in taken:
            ends = [float(tally.lows[0, entry]), float(tally.highs[0, entry])]
            if were_refused:
                taken[rule] = taken[rule]._replace(refused=ends)
            else:
                taken[rule] = taken[rule]._replace(accepted=ends, is_near=bool(tally.sums[0, entry]))
    return taken
