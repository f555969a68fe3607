"""A plan and its loaded cases, as the problem and the request that the analysis takes."""

from dataclasses import replace

from stakes.analysis.checks.predicted_class import require_positive_scores
from stakes.analysis.evaluation.preparation import align, given_rule, settle, with_absent_outcome
from stakes.analysis.evaluation.request import Request
from stakes.analysis.problem.problem import Model, Problem
from stakes.api.planning.constraints import constraints_of
from stakes.api.planning.plan import Plan
from stakes.api.planning.unobserved import Unobserved
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable, two_shares
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import column_key, find_label, name_key
from stakes.core.rules import Score
from stakes.io.cases.layout import Cases, Layout
from stakes.io.cases.predicted import Predicted


def problem_of(
    plan: Plan,
    costs: CostTable,
    cases: Cases,
    layout: Layout,
    predicted: Predicted | None,
    unobserved: Unobserved | None,
) -> Problem:
    """`costs` are those that made the layout."""
    options, labels = plan.options, cases.labels["actual"]
    if not options.contenders.has_scores:
        labels = with_absent_outcome(labels, costs, plan.positive)
    costs, positive = align(costs, labels, plan.positive, plan.actual)
    cases = _described(cases, layout, costs, predicted)
    trusted = frozenset(map(column_key, options.checks.trust))
    problem = Problem(
        replace(cases, lookalikes=None),  # That would keep the readers, and all that they hold, for the whole run.
        # The values are among the cases now. Results and policies keep the costs, and must hold no row.
        replace(costs, arrays=dict.fromkeys(costs.arrays, ())),
        positive,
        plan.splits,
        [Model(predicted.score, (Score(predicted.name),))] if predicted else _models(plan, costs, positive),
        weight_column=options.sampling.weight,
        frequency_column=options.sampling.frequency,
        shares=None if plan.prevalence is None else two_shares(plan.prevalence, positive),
        scored_at=plan.scored_at,
        calibrate=options.fitting.calibrate,
        known_after=options.checks.known_after,
        trusted=trusted,
        outcomes_complete=column_key(plan.actual) in trusted,
        volume=plan.volume,
        seed=options.analysis.seed,
        knock_outs=plan.knock_outs,
        tune_by=options.fitting.tune_by,
    )
    if predicted is None and cases.lookalikes:
        asked = [column.name for column in layout.coded().values()]
        require_positive_scores(problem, cases.lookalikes, _rising_scores(plan, problem), asked)
    problem = settle(problem)
    if plan.scored_at and not any(problem.totals.are_probabilities(model.scores) for model in problem.models):
        raise StakesError(f"{Arg.SCORED_AT} has no effect: no score is a probability.")
    problem = problem.with_constraints(constraints_of(plan, problem))
    return unobserved.added_to(problem) if unobserved else problem


def request_of(plan: Plan, problem: Problem) -> Request:
    options, analysis = plan.options, plan.options.analysis
    return Request(
        thresholds=plan.thresholds,
        given=[given_rule(problem, column) for column in options.contenders.decision],
        saved=plan.saved.labelled,
        current=analysis.current,
        choose=options.outputs.choose,
        by_eye=plan.by_eye,
        vary=analysis.vary,
        retune=analysis.retune,
        by=analysis.by,
        in_sample=options.judging.in_sample,
        rows_chosen=options.rows.where is not None,
    )


def _described(cases: Cases, layout: Layout, costs: CostTable, predicted: Predicted | None) -> Cases:
    """With what parted the rows, and what the score of `predicted` stands for."""
    cases = replace(cases, split=layout.split)
    if predicted is None:
        return cases
    if strays := [label for label in cases.labels["predicted"] if find_label(label, costs.outcomes) is None]:
        raise StakesError(
            f"{Arg.PREDICTED.given(quoted(predicted.column))} holds {listing(strays)}, but the outcomes are "
            f"{listing(costs.outcomes)}. Replace each label there by the outcome that it stands for."
        )
    return replace(cases, notes=[*cases.notes, predicted.note])


def _models(plan: Plan, costs: CostTable, positive: int | None) -> list[Model]:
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
    named = plan.options.contenders.score
    scores = (model.scores[0] for model in problem.models if model.name in named)
    return [score.column for score in scores if score.column in named and not score.lower_is_positive]
