"""This module joins a plan and its loaded cases into the `Problem` and the `Request` that the analysis takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from stakes.analysis.checks.late_outcomes import require_outcomes_arrived
from stakes.analysis.checks.missing_amounts import require_amounts
from stakes.analysis.checks.predicted_class import refuse_predicted_class_scores
from stakes.analysis.checks.saved_scale import refuse_other_scales
from stakes.analysis.checks.score_codes import refuse_score_codes
from stakes.analysis.checks.stacked import refuse_stacked_cases
from stakes.analysis.evaluation.preparation import (
    checked_problem,
    given_rule,
    match_outcomes,
    require_whole_batches,
    with_absent_outcome,
)
from stakes.analysis.evaluation.request import Request
from stakes.analysis.problem.problem import Model, Problem
from stakes.api.arguments import as_list
from stakes.api.planning.bands import score_bands
from stakes.api.planning.constraints import constraints_of
from stakes.api.planning.plan import Plan
from stakes.api.planning.second_score import (
    are_few_unbought,
    overruling,
    with_note_on_decisions,
    with_second_score,
)
from stakes.api.planning.unobserved import Unobserved
from stakes.api.planning.without_costs import STAND_IN_COSTS
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable, two_shares
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import column_key, find_label, name_key
from stakes.core.numbers import figure
from stakes.core.rules import Score
from stakes.core.terms import Term
from stakes.io.cases.layout import Cases, Layout
from stakes.io.cases.predicted import Predicted
from stakes.io.cases.repeats import Repeats


class FewUnbought(Exception):
    """This says that a few cases lack the priced scores in `columns`, and must be read again to leave those out."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = columns


class MissingOutcomes(NamedTuple):
    """This says what follows from the cases that lack an outcome.

    Attributes:
        share: Their share of the cases, apart from those that an audit stands for.
        audit_scale: The factor that makes an audit's weights add up to the cases that they stand for, as in `monitor`.
    """

    share: float = 0.0
    audit_scale: float = 1.0


def problem_of(
    plan: Plan,
    costs: CostTable,
    cases: Cases,
    layout: Layout,
    predicted: Predicted | None,
    unobserved: Unobserved | None,
    missing: MissingOutcomes,
) -> Problem:
    """Combine the parsed options, the costs and the loaded cases into the `Problem` to solve, with its constraints.

    Raise if the cases show signs that they mislead, such as scores on another scale or outcomes still to arrive.
    `costs` are those that `layout` was made from.
    """
    options, labels, audit_scale = plan.options, cases.labels["actual"], missing.audit_scale
    if not options.contenders.has_scores:
        labels = with_absent_outcome(labels, costs, plan.positive)
    costs, positive = match_outcomes(costs, labels, plan.positive, plan.actual)
    cases = _with_split_and_notes(cases, layout, costs, predicted)
    if audit_scale != 1:
        note = (
            f"The audit's weights were multiplied by {figure(audit_scale, 4)}, so that they add up to the cases that "
            "they stand for."
        )
        cases = replace(cases, notes=[*cases.notes, note])
    _refuse_idle_trust(plan, cases, layout)
    trusted = frozenset(map(column_key, options.checks.trust))
    problem = Problem(
        replace(cases, lookalikes=None),  # That would keep the readers, and all that they hold, for the whole run.
        # The values are among the cases now. Results and policies keep the costs, and must hold no row.
        replace(costs, arrays=dict.fromkeys(costs.arrays, ())),
        positive,
        plan.splits,
        [Model(predicted.score, (Score(predicted.name),))] if predicted else _models(plan, costs, positive),
        sampling_weight=_sampling_weight(options.sampling.weight, audit_scale),
        frequency_column=options.sampling.frequency,
        shares=None if plan.prevalence is None else two_shares(plan.prevalence, positive),
        scored_at=plan.scored_at,
        calibrate=options.fitting.calibrate,
        known_after=plan.known_after,
        trusted=trusted,
        outcomes_lacking=missing.share,
        outcomes_complete=column_key(plan.actual) in trusted,
        volume=plan.volume,
        seed=options.analysis.seed,
        knock_outs=plan.knock_outs,
        tune_by=options.fitting.tune_by,
        bands=tuple(score_bands(plan, cases)),
    )
    require_amounts(problem, [name for name in layout.pending if name in costs.columns])
    if plan.options.reading.drop_missing and (few := are_few_unbought(problem, plan.awaited)):
        raise FewUnbought(few)
    problem = with_note_on_decisions(with_second_score(problem, options, plan.costs), options, plan.saved.specs)
    if predicted is None and cases.lookalikes:
        asked = [column.name for column in layout.coded().values()]
        refuse_predicted_class_scores(problem, cases.lookalikes, _rising_scores(plan, problem), asked)
    problem = checked_problem(problem)
    refuse_other_scales(problem, plan.saved.specs)
    refuse_stacked_cases(problem, _repeats_in_unused_columns(cases, layout))
    refuse_score_codes(problem, has_rules=plan.costs is not STAND_IN_COSTS)
    if (both := problem.combined) and both.second and all(x.scores != (both.second,) for x in problem.models):
        having = problem.having(Model(both.second.column, (both.second,)))
        refuse_score_codes(replace(having, combined=both), has_rules=True)
    require_outcomes_arrived(problem, plan.actual)
    if plan.scored_at and not any(problem.totals.are_probabilities(model.scores) for model in problem.models):
        raise StakesError(f"{Arg.SCORED_AT} has no effect: no score is a probability.")
    problem = problem.with_constraints(constraints_of(plan, problem))
    require_whole_batches(problem)
    return unobserved.added_to(problem) if unobserved else problem


def _sampling_weight(column: str | None, audit_scale: float) -> Term | None:
    """Return the term for each case's sampling weight, or None without a column of weights."""
    if column is None:
        return None
    weight = terms.column(column)
    return weight if audit_scale == 1 else terms.where(weight > 1.0, weight * audit_scale, weight)


def request_of(plan: Plan, problem: Problem, *, splits_batches: bool = False) -> Request:
    """Return what the analysis is asked to report.

    `splits_batches` warns that some cases that share a limit were left out.
    """
    options, analysis = plan.options, plan.options.analysis
    return Request(
        thresholds=plan.thresholds,
        given=[given_rule(problem, column) for column in options.contenders.decision],
        overruled=overruling(problem, options, plan.saved.specs),
        saved=plan.saved.labelled,
        current=analysis.current,
        choose=options.outputs.choose,
        gate=plan.gate,
        by_eye=plan.by_eye,
        vary=analysis.vary,
        retune=analysis.retune,
        by=analysis.by,
        in_sample=options.judging.in_sample,
        splits_batches=splits_batches,
    )


def _used_columns(layout: Layout) -> set[str]:
    """Return the normalised names of all the columns that the layout loads, such as the outcome, scores and weights."""
    return {column_key(column.name) for column in (*layout.coded().values(), *layout.uncoded().values())}


def _repeats_in_unused_columns(cases: Cases, layout: Layout) -> list[Repeats]:
    """Return a record for each unused column whose values each repeat in about the same number of rows.

    Such a column may be an ID, which would show that each case is in the file several times.
    """
    roles = _used_columns(layout)
    return [each for each in cases.repeats or () if column_key(each.column) not in roles]


def _refuse_idle_trust(plan: Plan, cases: Cases, layout: Layout) -> None:
    """Raise if the option `trust` names a column that no check of the input could question, so that it has no effect.

    A column that the run does not use may be trusted only if its values repeat, or if the file was too large to tell.
    """
    contenders, is_held_out = plan.options.contenders, plan.splits.basis == "held-out"
    doubtable = [*contenders.single_scores, *plan.saved.columns, *contenders.decision, *plan.costs.columns]
    doubtable += [*as_list(plan.per), *([plan.actual] if plan.saved.specs or is_held_out else [])]
    doubtable += [plan.actual, str(plan.options.sampling.frequency)] if plan.has_events else []
    doubtable += [each.column for each in _repeats_in_unused_columns(cases, layout)]
    if (
        cases.repeats is None
    ):  # A large file is not searched for repeats, and a command must not fail as its file grows.
        roles = _used_columns(layout)
        doubtable += [name for name in cases.headers if column_key(name) not in roles]
    for name in plan.options.checks.trust:
        if column_key(name) not in map(column_key, doubtable):
            raise StakesError(
                f"{Arg.TRUST.given(quoted(name))} has no effect: it takes a score, a decision column, a column of the "
                f"costs, that of {Arg.PER}, one whose values repeat or, with {Arg.POLICY} or a split, the outcome."
            )


def _with_split_and_notes(cases: Cases, layout: Layout, costs: CostTable, predicted: Predicted | None) -> Cases:
    """Return the cases with the layout's train/test split recorded and, with `predicted`, a note on the score.

    The note says that it was converted from the probability of the predicted class to that of the positive one. Raise
    if the column of predicted classes holds a label that is no outcome.
    """
    cases = replace(cases, split=layout.split)
    if predicted is None:
        return cases
    if strays := [label for label in cases.labels["predicted"] if find_label(label, costs.outcomes) is None]:
        raise StakesError(
            f"{Arg.PREDICTED.given(quoted(predicted.column))} holds {listing(strays)}, but the outcomes are "
            f"{listing(costs.outcomes)}. Read each as the outcome that it stands for with {Arg.MAP}."
        )
    return replace(cases, notes=[*cases.notes, predicted.note])


def _models(plan: Plan, costs: CostTable, positive: int | None) -> list[Model]:
    """Return a model for each distinct score column and each template of probabilities.

    `positive` is the position of the positive outcome, or None if there are more than two.
    """
    contenders = plan.options.contenders
    downward = [name_key(name) for name in contenders.lower_is_positive]
    first_spellings: dict[str, str] = {}
    for name in contenders.single_scores:
        first_spellings.setdefault(name_key(name), name)
    models = [Model(name, (Score(name, key in downward),)) for key, name in first_spellings.items()]
    for template, names in plan.class_columns(costs).items():
        name = template.replace("{}", "").strip(" _.-[]()") or "model"
        models.append(Model(name, tuple(map(Score, names if positive is None else [names[positive]]))))
    return models


def _rising_scores(plan: Plan, problem: Problem) -> list[str]:
    """Return the columns named by `score` in which a higher value means positive."""
    named = plan.options.contenders.score
    scores = (model.scores[0] for model in problem.models if model.name in named)
    return [score.column for score in scores if score.column in named and not score.lower_is_positive]
