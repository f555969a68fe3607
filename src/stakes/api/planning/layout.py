"""This module works out which columns a plan needs to load, and what must hold of every row."""

from collections.abc import Mapping, Sequence
from datetime import date

from stakes.api.arguments import as_list
from stakes.api.planning.plan import Plan
from stakes.core import expression, limits
from stakes.core.arguments import Arg
from stakes.core.conditions import Logic, parse_condition
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, quoted
from stakes.core.truth import Reading
from stakes.io.cases import checks
from stakes.io.cases.layout import Check, Layout
from stakes.io.cases.predicted import Predicted
from stakes.io.reading.options import Column


def layout_of(plan: Plan, costs: CostTable, predicted: Predicted | None) -> Layout:
    """Return the columns to load for the plan, with their roles and the checks on each row.

    `costs` are the plan's own, with the outcomes named if the columns of `probabilities` depend on that.
    """
    options, class_columns = plan.options, plan.class_columns(costs).values()
    sampling = options.sampling
    asked_by: dict[str, Sequence[str]] = {
        Arg.SCORE: [predicted.name] if predicted else options.contenders.single_scores,
        Arg.PROBABILITIES: [name for names in class_columns for name in names],
        Arg.POLICY: plan.saved.columns,
        "the costs": costs.columns,
        Arg.SPEND: [name for amount in plan.amounts for name in expression.names(amount)],
        Arg.WEIGHT: as_list(sampling.weight),
        Arg.FREQUENCY: as_list(sampling.frequency),
    }
    if events := plan.events:
        events.require_separate_rows()
        asked_by[events.option] = [events.column]
    is_cross_validated = plan.splits.basis == "cross-validated"
    others = [asker for asker, names in asked_by.items() if asker != Arg.FREQUENCY and sampling.frequency in names]
    if others and is_cross_validated:
        raise StakesError(
            f"{quoted(sampling.frequency)} is read by both {Arg.FREQUENCY} and {others[0]}, but a row's count is "
            "shared out among the folds. If each of its cases has that value too, copy it to a column of its own."
        )
    numbers: dict[str, str] = {}
    for asker, names in asked_by.items():
        numbers |= {name: asker for name in names if name not in numbers}
    excused = [] if predicted else _excused_scores(plan, asked_by)
    required: list[Check] = [
        *checks.weight_checks(sampling.weight, sampling.frequency),
        *checks.cost_checks(costs),
        *([checks.predicted_class_check(predicted)] if predicted else ()),
        *(
            x
            for names in class_columns
            for x in checks.unless_knocked_out(checks.probability_checks(names), plan.knock_outs)
        ),
        *(check for spec in plan.saved.specs for check in checks.bought_checks(spec)),
        *(check for spec in plan.saved.specs for check in checks.policy_checks(spec)),
        *checks.knock_out_checks(plan.knock_outs),
        *map(checks.spend_check, plan.amounts),
    ]
    tune_by = options.fitting.tune_by
    readings = [
        *plan.knock_outs.readings,
        *([] if tune_by is None else [Reading(tune_by, "segment")]),
        *(reading for spec in plan.saved.specs for reading in spec.decider.readings),
    ]
    return Layout(
        actual=None if events else plan.actual,
        events=events,
        numbers=numbers,
        arrays=costs.arrays,
        decisions=options.contenders.decision,
        split=plan.split,
        weight=sampling.weight,
        frequency=sampling.frequency,
        cluster=sampling.cluster,
        per=plan.per,
        by=options.analysis.by,
        tune_by=tune_by,
        readings=list(dict.fromkeys(readings)),
        checks=required,
        cross_validate=is_cross_validated,
        seed=options.analysis.seed,
        knock_outs=plan.knock_outs,
        date=_date_of_every_case(options.rows.where) if plan.saved.specs else None,
        excused=excused,
        pending=[
            *(x for x in plan.known_after if numbers.get(x) == "the costs" and not all(costs.outcomes_reading(x))),
            *plan.awaited,
        ],
        # A saved policy's spelling of labels is not applied to `tune_by`, whose new segments take the file's own.
        recorded={name: x for spec in plan.saved.specs for name, x in spec.recorded.items() if name != tune_by},
    )


def _date_of_every_case(where: str | None) -> Column | None:
    """Return a column that the filter compares with a date in every row that it keeps, or None if there is none.

    Its days show whether the latest outcomes are still to come.
    """
    tests = [] if where is None else [parse_condition(where, Arg.WHERE)]
    while tests:
        test = tests.pop()
        if isinstance(test, Logic):
            tests += test.operands if test.operator == "and" else ()
        elif isinstance(test.right, date) and test.operator != "!=":
            return Column(test.columns[0], "group", Arg.WHERE, limits.DAYS, "day")
    return None


def _excused_scores(plan: Plan, asked_by: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the score columns that may be empty for a case that a knock-out decides, since nothing else reads them.

    `asked_by` lists the numeric columns that each argument needs.
    """
    if not plan.knock_outs:
        return []
    scores = [*asked_by[Arg.SCORE], *asked_by[Arg.PROBABILITIES]]
    needed = [x for asker in asked_by.keys() - {Arg.SCORE, Arg.PROBABILITIES, Arg.POLICY} for x in asked_by[asker]]
    for spec in plan.saved.specs:
        own = [*(score.column for score in spec.scores), *spec.knock_out_scores]
        (scores if spec.decider.knock_outs == plan.knock_outs else needed).extend(own)
    return [name for name in dict.fromkeys(scores) if name not in needed]
