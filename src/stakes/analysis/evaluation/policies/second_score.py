"""Reports on the rule on two scores: whom it buys the second for, what that saves, and what it does in each cell."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stakes.analysis.costing import pricing
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.policies.cuts import FirstStep
from stakes.analysis.fitting.candidates import Candidate, fit_candidate
from stakes.analysis.fitting.methods.combined import Combined
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.inference.variance import Uncertainty
from stakes.backends.table import Array, Key, Query
from stakes.core import terms
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.results import Caveat, Findings, Saving
from stakes.core.results.second_score import GridCell, SecondScoreResult
from stakes.core.results.sizes import HIDDEN_AMONG
from stakes.core.rules import Score
from stakes.core.words import series
from stakes.io.cases.layout import NO_SCORE, lacks_score

# The grid's bands start at these quantiles of a turned score. They narrow towards the positives, where rules cut.
_QUANTILES = (0.3, 0.55, 0.75, 0.9, 0.97)
# A sum of shares may miss a round number by this much.
_NOISE = 1e-9


def add_second_score(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add what the combined rule buys and saves, or a caveat if there is no such rule."""
    scoring, model, costs = evaluation.scoring, evaluation.combined, evaluation.problem.costs
    assert model
    assert model.second
    first, second = model.score, model.second
    position = scoring.positions_by_method(model.name).get(Combined.name)
    [alone] = (x.name for x in evaluation.models if x.scores == model.scores)
    never = next((at for at in evaluation.shortlist.of_models if scoring.candidates[at].model == alone), None)
    if position is None or never is None:
        kept = series(dict.fromkeys(each.name for each in evaluation.problem.constraints))
        message = f"No rule on {first.column} and {second.column} together was found that keeps the {kept}."
        return replace(findings, caveats=(Caveat("no-combined-rule", message),) if position is None else ())
    candidate, policy = scoring.candidates[position], scoring.policies[position]
    is_priced, step = second.column in costs.prices, FirstStep.of(evaluation.problem, candidate.final)
    bought = sum(float(x.cases or 0) for x in policy.charges if x.score == second.column)
    against_never = _saving(scoring, evaluation.uncertainty, position, never)
    # At a stated volume, a fixed cost weighs less on each purchase than it does among the judged cases.
    saves = float(against_never.total or 0)
    if scoring.volume:
        saves = float((against_never.projected or 0) * scoring.cases / scoring.volume)
    borders = [_borders(model, score) for score in (first, second)]
    result = SecondScoreResult(
        policy=policy.name,
        first=first.column,
        first_is_turned=first.lower_is_positive,
        second=second.column,
        price=costs.price_of(second.column) if is_priced else None,
        share_bought=bought / float(scoring.cases) if is_priced else 1.0,
        against_never=against_never,
        against_always=_against_always(scoring, model, candidate) if is_priced else None,
        break_even_price=float(costs.price_of(second.column)) + saves / bought if bought else None,
        amount=next(iter(step.finder.amounts), None) if step else None,
        held=step.finder.held if step else {},
        cuts=step.finder.cuts(step.term) if step else (),
        first_borders=tuple(borders[0].tolist()),
        second_borders=tuple(borders[1].tolist()),
        grid=tuple(_grid(model, candidate, borders)),
    )
    return replace(findings, second_score=result)


def _saving(scoring: Scoring, uncertainty: Uncertainty, position: int, other: int) -> Saving:
    """Return what the policy at `position` saves against the `other`, with its 95% interval."""
    margins = uncertainty.spread(position, other).margins(uncertainty.widened(NORMAL_QUANTILE))
    return pricing.saving(scoring.policies[position], scoring.policies[other], margins)


def _against_always(scoring: Scoring, model: ScoredModel, combined: Candidate) -> Saving | None:
    """Return what the combined rule saves against buying the second score for every case. It takes a pass."""
    if (always := fit_candidate(Combined(buys_for_all=True), model)) is None:
        return None
    assert model.second
    candidates = [combined, replace(always, name=f"always get {model.second.column}")]
    both = replace(scoring, candidates=candidates, is_reported=False, for_intervals=True)
    refitted: dict[int, int | None] = dict.fromkeys([0, 1]) if combined.by_fold else {}
    return _saving(both, Uncertainty(both.moments_for_intervals, refitted, {}), 0, 1)


def _borders(model: ScoredModel, score: Score) -> Array:
    """Return a few round scores, rising, at which to part the cases that the knock-outs leave into bands."""
    problem, values = model.problem, terms.column(score.column)
    sample = problem.table.sample(values if problem.where is None else terms.where(problem.where, values, NO_SCORE))
    sample = sample[sample != NO_SCORE]
    if len(distinct := np.unique(sample)) <= len(_QUANTILES) + 1:
        return np.asarray(distinct[1:])
    exact = np.unique(
        np.quantile(sample, [1 - x if score.lower_is_positive else x for x in _QUANTILES], method="higher")
    )
    if problem.bands_of([score]):  # A border must be a band's own value, which names it.
        return np.asarray(exact[exact > sample.min()])
    rounded = (np.unique([float(f"{x:.{digits}g}") for x in exact]) for digits in range(2, 18))
    return np.asarray(next(each[each > sample.min()] for each in rounded if len(each) == len(exact)))


def _grid(model: ScoredModel, candidate: Candidate, borders: list[Array]) -> Iterator[GridCell]:
    """Yield the cells of one score against the other, for the judged cases that the knock-outs leave, in one pass."""
    assert model.second
    problem, decider, column = model.problem, candidate.final, model.second.column
    actions, judged, lacking = problem.costs.actions, problem.splits.judged, len(borders[1]) + 1
    first, second = (
        terms.step(terms.column(name), own, np.arange(len(own) + 1))
        for name, own in zip((model.score.column, column), borders, strict=True)
    )
    keys = [
        Key(first, len(borders[0]) + 1),
        Key(terms.where(lacks_score(column), lacking, second), lacking + 1),
        Key(decider.rule.term, len(actions)),
    ]
    weight, is_positive = problem.population.weight(judged), problem.per_case.outcome.equals(problem.positive or 0)
    sums = [problem.per_case.powers[0], weight, terms.where(is_positive, weight, 0.0), weight * decider.uses(column)]
    [tally] = problem.table.tally(Query(keys, sums, (), problem.among(judged)))
    by_action = tally.dense(*(key.size or 1 for key in keys))
    for row, band in np.argwhere(by_action[..., 0].sum(axis=2) >= HIDDEN_AMONG - _NOISE).tolist():
        _, cases, positives, bought = by_action[row, band].sum(axis=0).tolist()
        shares = dict(zip(actions, (by_action[row, band, :, 1] / cases).tolist(), strict=True))
        yield GridCell(row, None if band == lacking else band, cases, positives / cases, bought / cases, shares)
