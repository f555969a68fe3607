"""An evaluation without costs only shows tables of the scores. This module says which options it takes."""

from collections.abc import Sequence
from dataclasses import fields

from stakes.analysis.evaluation.preparation import ways_to_two_outcomes
from stakes.api.costs import Costs
from stakes.api.options.common import Reading
from stakes.api.options.evaluation import EvaluateOptions, Judging, Outcome, RowChoice, Sampling
from stakes.api.planning.plan import Plan
from stakes.core.arguments import Arg, mention
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.words import series
from stakes.render.details import ALL
from stakes.render.without_costs import SECTIONS

# Loading and tallying need a table of costs for its outcomes and actions. No figure priced by this one is reported.
STAND_IN_COSTS = Costs.binary(fp=1, fn=1)

# Listed by what is allowed, so that a new option is refused here until it is given an effect.
_ALLOWED = {
    *(name for group in (Outcome, RowChoice, Judging, Sampling, Reading) for name in group.declared()),
    *("score", "lower_is_positive", "probabilities", "threshold", "trust", "seed", "show"),
}
_STATE_COSTS = f"State {Arg.FP} and {Arg.FN}, or {Arg.COSTS}"


def refuse_what_needs_costs(options: EvaluateOptions) -> None:
    """Raise if a run without costs asks for an option or a section that needs them, or names no score.

    Also raise if `threshold` or `scored_at` is given without the section that would show its effect.
    """
    show = options.outputs.show
    for name in show:
        if name != ALL and name not in SECTIONS:
            raise StakesError(
                f"Without costs, {Arg.SHOW} takes {listing([*SECTIONS, ALL])}, not {quoted(name)}."
                f"{suggestion(str(name), SECTIONS) or f' {_STATE_COSTS}, for the sections about rules.'}"
            )
    if refused := [mention(name) for name in _given(options) if name not in _ALLOWED]:
        verb, them = ("needs", "it") if len(refused) == 1 else ("need", "them")
        raise StakesError(
            f"{series(refused)} {verb} costs: without those, no rule is fitted or judged. {_STATE_COSTS}, or leave "
            f"{them} out."
        )
    if not options.contenders.has_scores:
        raise StakesError(f"There is nothing to show. Name a {Arg.SCORE} or a {Arg.LOWER_IS_POSITIVE}.")
    for argument, is_given, section in (
        (Arg.THRESHOLD, bool(options.contenders.threshold), "cutoffs"),
        (Arg.SCORED_AT, options.sampling.scored_at is not None, "decision-curve"),
    ):
        if is_given and not {section, ALL} & set(show):
            raise StakesError(f"Without costs, {argument} has no effect without {Arg.SHOW.given(section)}.")


def require_two_outcomes(plan: Plan, labels: Sequence[str]) -> None:
    """Raise if a run without costs has more than two outcomes. The usual error would speak of costs never stated."""
    if plan.costs is STAND_IN_COSTS and len(labels) > 2:
        raise StakesError(
            f"{quoted(plan.actual)} has {len(labels)} labels ({listing(labels)}), but the tables of a score are for "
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
