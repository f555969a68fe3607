"""Makes the profile of each policy that may be saved, in one pass over the judged cases for each model."""

from collections import defaultdict
from collections.abc import Sequence

from stakes.analysis.capacity.allocation import allocate
from stakes.analysis.capacity.places import Allocation
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.monitoring.profiles import bands_of, tally_profiles, without_bands
from stakes.analysis.tallies.histogram import build_histogram
from stakes.core import terms
from stakes.core.knock_outs import KnockOuts
from stakes.core.profile import Profile, ScoreBands
from stakes.core.rules import Score


def profiles_of(evaluation: JudgedEvaluation, positions: Sequence[int]) -> dict[int, Profile]:
    """Return the profile of the final rule of the policy at each of these positions."""
    scoring, profiles = evaluation.scoring, {}
    together: dict[tuple[Score | None, KnockOuts], list[int]] = defaultdict(list)
    for position in positions:
        candidate, tallied = scoring.candidates[position], _tallied_final_rule(scoring, position)
        if (score := _watched_score(scoring, candidate)) is None and tallied is not None:
            profiles[position] = without_bands(scoring.moments, tallied)
        else:
            together[score, candidate.final.knock_outs].append(position)
    for (score, knock_outs), own in together.items():
        bands = ScoreBands() if score is None else _bands(evaluation, score, knock_outs)
        allocations = [_final_allocation(scoring, position) for position in own]
        profiles |= zip(own, tally_profiles(scoring.problem, bands, knock_outs, allocations), strict=True)
    return profiles


def _watched_score(scoring: Scoring, candidate: Candidate) -> Score | None:
    """Return the score whose distribution a profile records, or None if the rule reads none.

    Of a model's scores for several outcomes, it is that of the commonest, which moves when any other does.
    """
    scores = [score for score in candidate.scores if score.column in candidate.final.columns]
    if len(scores) > 1:
        return scores[int(scoring.problem.totals.sizes(scoring.problem.splits.judged).argmax())]
    return next(iter(scores), None)


def _tallied_final_rule(scoring: Scoring, position: int) -> int | None:
    """Return where the scoring's moments have a policy's final rule, or None if they have only its folds' rules."""
    return scoring.final_rules.get(position) if scoring.candidates[position].by_fold else position


def _final_allocation(scoring: Scoring, position: int) -> Allocation:
    """Return which action a policy's final rule gives each judged case."""
    if (tallied := _tallied_final_rule(scoring, position)) is not None:
        return scoring.moments.decisions[tallied].allocation
    problem, final = scoring.problem, scoring.candidates[position].final
    return allocate([final], len(problem.costs.actions), problem.constraints, problem.pool(problem.splits.judged))


def _bands(evaluation: JudgedEvaluation, score: Score, knock_outs: KnockOuts) -> ScoreBands:
    """Return the bands of a score among the judged cases that the knock-outs leave.

    It takes a pass unless the score's histogram is already there.
    """
    problem, judged = evaluation.problem, evaluation.problem.splits.judged
    models = (x for x in evaluation.models if x.scores == (score,) and knock_outs == problem.knock_outs)
    if model := next((x for x in models if x.threshold_costs), None):
        assert model.threshold_costs
        bins = model.threshold_costs.coarse
    else:
        keys, left = [problem.per_case.part_key, problem.per_case.outcome_key], knock_outs.leaves_case
        where = terms.all_of(problem.where, left)
        if left is not None and not problem.pool(judged).after(knock_outs).sizes.any():
            return ScoreBands(score.column)
        bins = build_histogram(problem.table, score.term, False, keys, [problem.per_case.weight], where)
    weights = bins.sums[0, list(judged)].sum(axis=0)  # (outcomes, bins)
    cases = problem.totals.counts(judged).sum() * weights.sum() / problem.totals.sizes(judged).sum()
    if not cases:
        return ScoreBands(score.column)
    in_population = problem.population.factors(judged) @ weights
    return bands_of(score.column, bins, in_population, float(cases), is_turned=score.lower_is_positive)
