"""The columns that a plan needs, and what must hold of every row."""

from stakes.api.arguments import several
from stakes.api.planning.plan import Plan
from stakes.core import expression
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, quoted
from stakes.core.truth import Reading
from stakes.io.cases import checks
from stakes.io.cases.layout import Check, Layout
from stakes.io.cases.predicted import Predicted


def layout_of(plan: Plan, costs: CostTable, predicted: Predicted | None) -> Layout:
    """`costs` are the plan's own, with the outcomes named if the columns of `probabilities` depend on that."""
    options, class_columns = plan.options, plan.class_columns(costs).values()
    sampling = options.sampling
    asked_by = {
        Arg.SCORE: [predicted.name] if predicted else options.contenders.single_scores,
        Arg.PROBABILITIES: [name for names in class_columns for name in names],
        Arg.POLICY: plan.saved.columns,
        "the costs": costs.columns,
        Arg.SPEND: [name for amount in plan.amounts for name in expression.names(amount)],
        Arg.WEIGHT: several(sampling.weight),
        Arg.FREQUENCY: several(sampling.frequency),
    }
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
    required: list[Check] = [
        *checks.of_sizes(sampling.weight, sampling.frequency),
        *checks.of_costs(costs),
        *([checks.of_predicted(predicted)] if predicted else ()),
        *(check for names in class_columns for check in checks.of_probabilities(names)),
        *(check for spec in plan.saved.specs for check in checks.of_policy(spec)),
        *checks.of_knock_outs(plan.knock_outs),
        *map(checks.of_spend, plan.amounts),
    ]
    tune_by = options.fitting.tune_by
    readings = [
        *plan.knock_outs.readings,
        *([] if tune_by is None else [Reading(tune_by, "segment")]),
        *(reading for spec in plan.saved.specs for reading in spec.decider.readings),
    ]
    return Layout(
        actual=plan.actual,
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
    )
