"""Finds what a saved policy records of its scores, so that it can later refuse those on another scale."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from stakes.analysis.checks.score_codes import has_any_code
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Key, Query
from stakes.core import terms
from stakes.core.knock_outs import Code, Codes, KnockOut
from stakes.core.policy import PolicySpec
from stakes.core.rules import Score
from stakes.core.terms import Term
from stakes.io.cases.score_scale import ScoreScale

# Real scores run on from the range of the others, within this share of its width. A code lies apart from it.
_NEAR_IN_WIDTHS = 0.1


class SeenScores(NamedTuple):
    """The least and greatest real score of each column, and the knock-outs that rank by such scores.

    Each of those has the ranges of the codes for no score that it took.
    """

    ranges: dict[str, tuple[float, float]]
    cutoffs: dict[KnockOut, Codes]

    @classmethod
    def recorded_in(cls, saved: PolicySpec) -> "SeenScores":
        """Return what a saved policy recorded of its scores."""
        return cls(dict(saved.score_ranges), {x: x.codes for x in saved.decider.knock_outs if x.needs_score})

    def with_those_of(self, saved: PolicySpec) -> "SeenScores":
        """Return these scores, and what a saved policy recorded of any others that its knock-outs rank by."""
        ranges, cutoffs = dict(self.ranges), dict(self.cutoffs)
        for column in (name for name in saved.score_ranges if name not in self.ranges):
            for rule in (x for x in saved.decider.knock_outs if x.needs_real([column])):
                ranges[column] = saved.score_ranges[column]
                cutoffs[rule] = (*cutoffs.get(rule, ()), *(code for code in rule.codes if code.column == column))
        return SeenScores(ranges, cutoffs)


class _Taken(NamedTuple):
    """This is one group of the scores that a knock-out took by a test such as `<`, with the least and the greatest.

    A knock-out's scores are grouped by whether they lie above those of the cases that no knock-out decides
    (`is_above`), and by whether they look like codes or another scale (`refused`). `is_near` says that the group is not
    refused, and has a score close to those of the other cases.
    """

    rule: KnockOut
    low: float
    high: float
    is_above: bool
    refused: bool
    is_near: bool


def seen_scores(problem: Problem, scores: Iterable[Score]) -> SeenScores:
    """Return the least and greatest real value of each score, and the knock-outs that rank by those scores.

    Those are the policy's own `scores`, and any other model's that a knock-out ranks by. The ranges cover the cases
    that no knock-out decides, and the real scores that a knock-out took for their rank. `points > 780` and
    `points > 900` look alike, so the cases tell a real score from a code such as 9999. A score with no values is left
    out.
    """
    seen = SeenScores({}, {})
    others = (x for model in problem.models for x in model.scores)
    ranked = (x for x in others if any(rule.ranks_by([x.column]) for rule in problem.knock_outs))
    for score in {x.column: x for x in (*scores, *ranked)}.values():
        column, totals = score.column, problem.totals
        scale = ScoreScale(
            column, float(totals.lows[column].min()), totals.largest(column), totals.are_probabilities([score])
        )
        if not scale.low <= scale.high:
            continue
        ranking = [rule for rule in problem.knock_outs if rule.ranks_by([column])]
        codes = has_any_code(problem, [score]) if ranking and not scale.are_probabilities else []
        taken = _taken_for_rank(problem, scale, ranking, codes)
        # A knock-out that took only scores far from the others is there to catch codes.
        cutoffs = {each.rule for each in taken if each.is_near}
        scale = _widened(scale, taken, cutoffs)
        if any(each.refused and each.rule in cutoffs for each in taken):
            # On a scale that runs on down to 1, say, what looked like a percentage is a real score.
            taken = _taken_for_rank(problem, scale, ranking, codes)
            scale = _widened(scale, taken, cutoffs)
        seen.ranges[column] = scale.low, scale.high
        for rule in ranking:
            own = [each for each in taken if each.rule == rule and (each.refused or rule not in cutoffs)]
            sides = ([each for each in own if each.is_above == is_above] for is_above in (False, True))
            spans = (Code(column, min(x.low for x in side), max(x.high for x in side)) for side in sides if side)
            seen.cutoffs[rule] = (*seen.cutoffs.get(rule, ()), *spans)
    return seen


def _widened(scale: ScoreScale, taken: Iterable[_Taken], cutoffs: Container[KnockOut]) -> ScoreScale:
    """Return the scale with its range widened to hold the real scores that the `cutoffs` took."""
    real = [each for each in taken if each.rule in cutoffs and not each.refused]
    return replace(scale, low=min([scale.low, *(x.low for x in real)]), high=max([scale.high, *(x.high for x in real)]))


def _taken_for_rank(
    problem: Problem, scale: ScoreScale, ranking: Sequence[KnockOut], codes: Sequence[Term]
) -> list[_Taken]:
    """Return the scores that the `ranking` knock-outs took for their rank.

    A score is refused if a policy on this scale would refuse it, or if one of the tests for `codes` holds.
    """
    if not ranking:
        return []
    knock_outs, score = problem.knock_outs, terms.column(scale.column)
    signs = [*codes, *(terms.where(check.holds, 0, 1) > 0 for check in scale.checks())]
    if scale.are_probabilities:
        signs.append((score < 0.0) | (score > 1.0))
    is_refused = terms.where(terms.fold("or", signs), 1, 0) if signs else terms.number(0)
    side = terms.where(score > scale.high, 1, 0)
    keys = [Key(knock_outs.first, len(knock_outs) + 1), Key(side, 2), Key(is_refused, 2)]
    regardless = knock_outs.with_cutoffs(dict.fromkeys(ranking, ())).excuse([scale.column])
    among = terms.all_of(problem.everyone.where, None if regardless is None else terms.where(regardless, 0, 1) > 0)
    near = terms.where(scale.passes_range(_NEAR_IN_WIDTHS), 0.0, 1.0)
    [tally] = problem.table.tally(Query(keys, [near], [score], among))
    entries = zip(*(each.tolist() for each in (*tally.keys, tally.lows[0], tally.highs[0], tally.sums[0])), strict=True)
    return [
        _Taken(knock_outs.rules[position], low, high, bool(is_above), bool(refused), bool(near_cases and not refused))
        for position, is_above, refused, low, high, near_cases in entries
        if position < len(knock_outs) and knock_outs.rules[position] in ranking
    ]
