"""This module says which options an evaluation takes if some or all of the costs are left unstated."""

from collections.abc import Iterable, Sequence
from dataclasses import fields

from stakes.analysis.evaluation.preparation import ways_to_two_outcomes
from stakes.api.costs import Costs
from stakes.api.options.common import Reading
from stakes.api.options.evaluation import EvaluateOptions, Judging, Outcome, RowChoice, Sampling
from stakes.api.planning.plan import Plan
from stakes.core.arguments import Arg, mention
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.words import series
from stakes.render.details import ALL
from stakes.render.without_costs import check_sections

# Loading and tallying need a table of costs for its outcomes and actions. No figure priced by this one is reported.
STAND_IN_COSTS = Costs.binary(fp=1, fn=1)

# Listed by what is allowed, so that a new option is refused here until it is given an effect.
_ALLOWED = {
    *(name for group in (Outcome, RowChoice, Judging, Sampling, Reading) for name in group.declared()),
    *("score", "lower_is_positive", "probabilities", "threshold", "current", "trust", "seed", "show", "report"),
    *("capacity", "per", "realtime", "volume", "assure", "save"),
    *("min_sensitivity", "min_specificity", "min_precision", "min_share", "max_share", "max_positive_rate"),
}
_OF_ONE_RULE = ("save", "choose", "by", "by_eye", "staff", "tune_by", "gate")
_STATE_COSTS = f"State {Arg.FP} and {Arg.FN}, or {Arg.COSTS}"


def options_that_need_costs(keywords: Iterable[str]) -> list[str]:
    """Return those of these options that a run without costs cannot take."""
    return [name for name in keywords if name not in _ALLOWED]


def refuse_what_needs_costs(options: EvaluateOptions) -> None:
    """Raise if a run without costs asks for an option or a section that needs them, or names no score.

    Also raise for an option that can then have no effect.
    """
    show = options.outputs.show
    check_sections(show)
    if refused := list(map(mention, options_that_need_costs(_given(options)))):
        verb, them = ("needs", "it") if len(refused) == 1 else ("need", "them")
        raise StakesError(
            f"{series(refused)} {verb} costs: without those, nothing is priced. {_STATE_COSTS}, or leave {them} out."
        )
    if not options.contenders.has_scores:
        raise StakesError(f"There is nothing to evaluate. Name a {Arg.SCORE} or a {Arg.LOWER_IS_POSITIVE}.")
    if options.sampling.scored_at is not None and not ({"decision-curve", ALL} & set(show) or options.outputs.report):
        raise StakesError(f"Without costs, {Arg.SCORED_AT} has no effect without {Arg.SHOW.given('decision-curve')}.")
    if options.analysis.volume is not None and options.constraints.capacity is None:
        raise StakesError(f"Without costs, {Arg.VOLUME} has no effect without {Arg.CAPACITY}.")


def refuse_what_needs_values(unstated: Sequence[str], plan: Plan) -> None:
    """Raise if some costs are `unstated`, and an option is about the one rule that only stated costs could give."""
    if not unstated:
        return
    options = plan.options
    refused = [mention(name) for name in _given(options) if name in _OF_ONE_RULE]
    refused += [Arg.SHOW.given(name) for name in options.outputs.show if name not in ("costs", "measures", ALL)]
    refused += [Arg.VOLUME] if plan.volume and not (options.constraints.limits or plan.costs.fixed_costs) else []
    refused += [Arg.CURRENT] if options.analysis.current and len(options.analysis.vary) > 1 else []
    for name in refused:
        raise StakesError(
            f"{name} needs a value for {listing(unstated)}: without one, no rule is recommended. State it, or "
            "leave that out."
        )


def require_two_outcomes(plan: Plan, labels: Sequence[str]) -> None:
    """Raise if a run without costs has more than two outcomes. The usual error would speak of costs never stated."""
    if plan.costs is STAND_IN_COSTS and len(labels) > 2:
        raise StakesError(
            f"{quoted(plan.actual)} has {len(labels)} labels ({listing(labels)}), but without costs there must be "
            f"two outcomes. {ways_to_two_outcomes(plan.actual, labels, plan.positive)}"
        )


def _given(options: EvaluateOptions) -> list[str]:
    """Return the names of the options whose values are not the default.

    Types are compared first, since `!=` fails on a frame.
    """
    return [
        each.name
        for group in vars(options).values()
        for each in fields(group)
        if type(value := getattr(group, each.name)) is not type(each.default) or value != each.default
    ]
