"""Options of `evaluate` that contradict each other, or can have no effect, are refused here before any row is read."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain

from stakes.analysis.costing.repricing import PREVALENCE
from stakes.analysis.evaluation.preparation import NO_RULE_BY_DATE
from stakes.analysis.fitting.calibration.calibration import METHODS
from stakes.api.arguments import as_list
from stakes.api.planning import second_score
from stakes.api.planning.plan import Plan, floor_argument
from stakes.api.planning.selection import selection_conflicts
from stakes.core import expression, limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import column_and_period, name_key

# Pairs of a value that is true if something is wrong, and the error's message for that case.
Conflicts = Iterator[tuple[object, str]]


def refuse_conflicts(plan: Plan) -> None:
    """Raise for the first option that contradicts another or has no effect, or for too many models, policies or segment
    columns.
    """
    row_conflicts = selection_conflicts(plan.options, plan.actual, plan.costs)
    for is_wrong, message in chain(
        _task_conflicts(plan),
        _summary_conflicts(plan),
        _score_conflicts(plan),
        _column_conflicts(plan),
        _limit_conflicts(plan),
        _strategy_conflicts(plan),
        _setting_conflicts(plan),
        second_score.conflicts(plan.options, plan.costs, [x.column for x in plan.knock_outs.readings]),
        row_conflicts,
    ):
        if is_wrong:
            raise StakesError(message)
    contenders = plan.options.contenders
    models = {*contenders.single_scores, *contenders.probabilities, *contenders.decision}
    limits.check_limit(len(plan.options.analysis.by), limits.SEGMENT_COLUMNS, f"columns for {Arg.BY}")
    limits.check_limit(len(models), limits.MODELS, "models")
    limits.check_limit(len(plan.thresholds) + len(contenders.policy), limits.POLICIES, "policies")


def _task_conflicts(plan: Plan) -> Conflicts:
    """Yield (is wrong, message) pairs for having nothing to evaluate, or more than one way to pick the judging rows."""
    contenders, judging = plan.options.contenders, plan.options.judging
    yield (
        not (contenders.has_scores or contenders.decision or contenders.policy),
        f"There is nothing to evaluate. Name a {Arg.SCORE}, {Arg.PROBABILITIES}, {Arg.DECISION} or {Arg.POLICY}.",
    )
    yield (
        (judging.split is not None) + (judging.test_from is not None) + judging.has_test + bool(judging.in_sample) > 1,
        f"Give only one of {Arg.SPLIT}, {Arg.TEST_FROM}, {Arg.TEST} (or {Arg.TEST_SHEET}, {Arg.TEST_RANGE}) and "
        f"{Arg.IN_SAMPLE}: each says which rows judge the rules.",
    )


def _summary_conflicts(plan: Plan) -> Conflicts:
    """Yield (is wrong, message) pairs for a summary table without its cases, or with options that need single cases."""
    if not plan.has_events:
        return
    options, events = plan.options, Arg.EVENT_RATE if plan.options.outcome.events is None else Arg.EVENTS
    frequency = options.sampling.frequency
    yield frequency is None, f"With {events}, name the column of each row's cases with {Arg.FREQUENCY}."
    yield name_key(frequency) == name_key(plan.actual), f"{events} and {Arg.FREQUENCY} name the same column."
    yield (
        name_key(plan.actual) in map(name_key, plan.costs.columns),
        f"The costs read {quoted(plan.actual)}, which is not known when a case is decided.",
    )
    for argument, is_used in {
        Arg.PROBABILITIES: options.contenders.probabilities,
        Arg.PREDICTED: options.rows.predicted,
        Arg.UNOBSERVED: plan.unobserved,
    }.items():
        yield is_used, f"{argument} needs a row for each outcome, with {Arg.ACTUAL}, so it cannot go with {events}."


def _score_conflicts(plan: Plan) -> Conflicts:
    """Yield (is wrong, message) pairs for options that need a score or two outcomes, and for bad column templates."""
    contenders, outcomes = plan.options.contenders, plan.costs.outcomes
    stated: dict[Arg, object] = {Arg.THRESHOLD: contenders.threshold, Arg.BY_EYE: contenders.by_eye}
    threshold_options = {**stated, **{floor_argument(rate): True for rate in plan.floors}}
    targets = plan.options.constraints.targets
    need_scores: dict[Arg, object] = {
        **stated,
        Arg.CALIBRATE: plan.options.fitting.calibrate,
        Arg.SCORED_AT: plan.scored_at,
        Arg.TUNE_BY: plan.options.fitting.tune_by,
    }
    for argument, used in need_scores.items():
        yield used and not contenders.has_scores, f"{argument} has no effect without a {Arg.SCORE}."
    need_two_outcomes = {
        **threshold_options,
        Arg.SCORE: contenders.single_scores,
        Arg.MAX_POSITIVE_RATE: Arg.MAX_POSITIVE_RATE in targets,
        Arg.PREVALENCE: plan.prevalence,
        Arg.TUNE_BY: plan.options.fitting.tune_by,
        Arg.SCORED_AT: plan.scored_at,
    }
    for argument, used in need_two_outcomes.items():
        yield (
            used and len(outcomes) > 2,
            f"{argument} is about the positive one of two outcomes, but the costs have {listing(outcomes)}. "
            f"With more, give a column for each with {Arg.PROBABILITIES}.",
        )
    for template in contenders.probabilities:
        yield (
            str(template).count("{}") != 1,
            f"{Arg.PROBABILITIES.given(quoted(template))} needs one {{}} for the outcome.",
        )


def _column_conflicts(plan: Plan) -> Conflicts:
    """Yield (is wrong, message) pairs for columns that are named twice, in clashing roles, or to no effect."""
    contenders, checks = plan.options.contenders, plan.options.checks
    for name in checks.known_after:
        yield (
            name not in plan.costs.columns,
            f"{Arg.KNOWN_AFTER.given(quoted(name))} has no effect: no cost reads that column.",
        )
    for name in checks.trust:
        yield name in checks.known_after, f"{quoted(name)} cannot be both {Arg.KNOWN_AFTER} and {Arg.TRUST}."
    for name in contenders.single_scores:
        yield name_key(name) == name_key(plan.actual), f"{quoted(name)} cannot be both the outcome and a score."
    yield len(set(contenders.score)) < len(contenders.score), f"{Arg.SCORE} names the same column twice."


def _limit_conflicts(plan: Plan) -> Conflicts:
    """Yield (is wrong, message) pairs for options of capacity, budget and staff that lack their partner, or clash."""
    constraints, contenders = plan.options.constraints, plan.options.contenders
    stated, any_limit = constraints.limits, f"{Arg.CAPACITY}, {Arg.BUDGET} or {Arg.STAFF}"
    yield constraints.per is not None and not stated, f"{Arg.PER} has no meaning without {any_limit}."
    yield (
        constraints.overtime is not None and stated in ([], [Arg.BUDGET]),
        f"{Arg.OVERTIME} has no meaning without {Arg.CAPACITY} or {Arg.STAFF}.",
    )
    yield (
        constraints.realtime and not (stated or plan.saved_limits),
        f"{Arg.REALTIME} has no effect without {any_limit}.",
    )
    yield (
        constraints.realtime and any(spec.constraints.in_batch for spec in plan.saved.specs),
        f"With {Arg.REALTIME} no rule sees a batch, but the saved policy needs one. Evaluate them apart.",
    )
    yield Arg.BUDGET in stated and not plan.spend, f"Say with {Arg.SPEND} what one case takes of {Arg.BUDGET}."
    yield Arg.BUDGET not in stated and plan.spend, f"{Arg.SPEND} has no effect without {Arg.BUDGET}."
    yield (
        Arg.STAFF in stated and not (contenders.has_scores or contenders.policy),
        f"{Arg.STAFF} needs a {Arg.SCORE}, to say which cases a team would take.",
    )


def _strategy_conflicts(plan: Plan) -> Conflicts:
    """Yield (is wrong, message) pairs for options that ask for an unusable rule, and for misuse of `unobserved`.

    A knock-out, `tune_by` or `spend` may not read a column that is known only after the decision, and `tune_by` may not
    be a period.
    """
    tune_by, later = plan.options.fitting.tune_by, map(name_key, [plan.actual, *plan.options.checks.known_after])
    unknown_when_deciding = set(later)
    read = {Arg.FORCE: [x.column for x in plan.knock_outs.readings], Arg.TUNE_BY: as_list(tune_by)}
    read[Arg.SPEND] = [name for amount in plan.spend.values() for name in expression.names(amount)]
    for argument, names in read.items():
        for name in names:
            yield (
                name_key(name) in unknown_when_deciding,
                f"{argument} reads {quoted(name)}, which is not known when a case is decided.",
            )
    yield tune_by and column_and_period(tune_by)[1], NO_RULE_BY_DATE
    if plan.unobserved is not None:
        yield (
            plan.options.analysis.current is None,
            f"{Arg.UNOBSERVED} needs {Arg.CURRENT}, to say who got that action.",
        )
        yield (
            plan.prevalence or PREVALENCE in plan.options.analysis.vary,
            f"A prevalence cannot go with {Arg.UNOBSERVED}: the cases with outcomes are those that today's policy "
            "chose, and no sample of the population.",
        )
        yield plan.costs.arrays, f"With {Arg.UNOBSERVED}, per-case costs must be columns, not arrays."


def _setting_conflicts(plan: Plan) -> Conflicts:
    """Yield (is wrong, message) pairs for misuse of `calibrate`, `by`, `assure`, `retune`, `gate`, `seed`, and
    arrays of costs.
    """
    constraints, analysis = plan.options.constraints, plan.options.analysis
    yield plan.options.fitting.calibrate not in (None, *METHODS), f"{Arg.CALIBRATE} takes one of {listing(METHODS)}."
    yield len(set(map(name_key, analysis.by))) < len(analysis.by), f"{Arg.BY} names the same column twice."
    yield (
        plan.assure
        and not (plan.floors or constraints.targets or any(x.constraints.targets for x in plan.saved.specs)),
        f"{Arg.ASSURE} has no effect without a floor or a target.",
    )
    yield (
        plan.assure and plan.assure < Fraction(1, 2),
        f"{Arg.ASSURE} is the chance that targets hold, so it must be at least 50%.",
    )
    yield (
        plan.gate is not None and analysis.current is None,
        f"{Arg.GATE} needs {Arg.CURRENT}, to say which policy is today's.",
    )
    yield analysis.retune and not analysis.vary, f"{Arg.RETUNE} has no effect without {Arg.VARY}."
    yield (
        plan.costs.arrays and plan.options.judging.has_test,
        f"With {Arg.TEST}, per-case costs must be columns, not arrays.",
    )
    yield type(analysis.seed) is not int or analysis.seed < 0, f"{Arg.SEED} must be a whole number, 0 or more."
