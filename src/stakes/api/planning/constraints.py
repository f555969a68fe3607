"""This module builds a run's constraints from those that the options state and those that saved policies remember."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from stakes.analysis.problem.problem import Problem
from stakes.api.options.evaluation import Constraints as Options
from stakes.api.options.per_action import values_by_action
from stakes.api.planning.plan import Plan
from stakes.core.arguments import Arg
from stakes.core.constraints import (
    Budget,
    Capacity,
    Constraints,
    GreatestShare,
    Labels,
    LeastShare,
    Limit,
    PositiveRate,
    ShareCapacity,
    Target,
    Team,
    Usage,
)
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Expression
from stakes.core.labels import require_label
from stakes.core.numbers import exact, proportion
from stakes.core.words import series

_EVERY_ACTION = -1  # stands for the action of a budget that names none
_BY_ACTION: dict[Arg, type[Target]] = {
    Arg.MIN_SHARE: LeastShare,
    Arg.MAX_SHARE: GreatestShare,
    Arg.MAX_POSITIVE_RATE: PositiveRate,
}


def constraints_of(plan: Plan, problem: Problem) -> Constraints:
    """Return the run's limits and targets, and raise if they cannot be met or read a column that is known too late.

    Stated limits replace all the saved ones, and a stated target replaces the saved one of its name.
    """
    options, labels = plan.options.constraints, problem.labels
    # A bare number limits the flag, where that is the only choice that makes sense.
    flag = problem.sides.order[-1] if problem.sides and len(labels.actions) == 2 else None
    limits = _limits(options, plan.spend, labels, flag) or [replace(x, labels=labels) for x in plan.saved_limits.limits]
    stated = [Target.kinds[rate](labels, floor) for rate, floor in plan.floors.items()]
    for argument, given in options.targets.items():
        for action, value in values_by_action(given, argument, labels.actions, None).items():
            stated.append(_BY_ACTION[argument](labels, proportion(value, argument, ends=True), action))
    saved = [replace(each, labels=labels) for each in plan.saved.targets({target.name for target in stated})]
    constraints = Constraints(
        tuple(limits),
        (*stated, *saved),
        per=plan.per,
        on_arrival=options.realtime or plan.saved_limits.on_arrival,
        assure=plan.assure or (plan.saved.assure if saved else None),
    )
    if not constraints.unlimited(len(labels.actions)):
        raise StakesError(
            f"{series(options.limits)} would limit every action, so some cases could get none. Leave one "
            "without a limit."
        )
    _require_possible_shares(constraints.targets, labels.actions)
    if later := [name for name in constraints.columns if name in problem.known_after]:
        raise StakesError(
            f"{Arg.SPEND} reads {listing(later)}, which gives the outcome away or is named by {Arg.KNOWN_AFTER}. A "
            f"budget needs what is known when the decision is made; if this is, say so with {Arg.TRUST}."
        )
    return constraints


def _limits(options: Options, spend: Mapping[str, Expression], labels: Labels, flag: int | None) -> list[Limit]:
    """Return the capacities, team and budget that the options state.

    `flag` is the position of the action that a bare number limits, or None if each must name its action.
    """
    sizes = values_by_action(options.capacity, Arg.CAPACITY, labels.actions, flag)
    team = None if options.staff is None else _team(options.staff, labels, flag)
    counted = {*sizes, *([team.action] if team else ())}
    prices = _overtime(options, labels, counted, next(iter(counted)) if len(counted) == 1 else flag)
    # Beside a team, it is the team that works overtime, and a capacity on the same action is never passed.
    teams = [replace(team, overtime=prices.pop(team.action, None))] if team else []
    capacities = [_capacity(labels, action, sizes[action], prices.get(action)) for action in sorted(sizes)]
    return [*capacities, *teams, *([] if options.budget is None else [_budget(options, spend, labels, flag)])]


def _overtime(options: Options, labels: Labels, counted: Container[int], default: int | None) -> dict[int, Fraction]:
    """Return the extra price of a case past capacity, by action.

    `counted` are the actions that have a capacity or a team, and `default` is the action of a price that names none.
    """
    prices = {}
    for action, given in values_by_action(options.overtime, Arg.OVERTIME, labels.actions, default).items():
        if action not in counted:
            raise StakesError(f"{Arg.OVERTIME} prices {quoted(labels.actions[action])}, which has no {Arg.CAPACITY}.")
        if (price := exact(given, Arg.OVERTIME)) < 0:
            raise StakesError(
                f"{Arg.OVERTIME} is an extra price for each case past capacity; it cannot be {quoted(given)}."
            )
        prices[action] = price
    return prices


def _capacity(labels: Labels, action: int, size: object, overtime: Fraction | None) -> Capacity:
    """Parse `size`, a whole number of cases or a share such as "5%", as the capacity of the action at this position."""
    is_share = isinstance(size, str) and size.strip().endswith("%")
    number = exact(size, Arg.CAPACITY)
    if number < 0 or (number > 1 if is_share else number.denominator != 1):
        raise StakesError(f"{Arg.CAPACITY} must be a whole number of cases or a share such as 5%, not {quoted(size)}.")
    return (ShareCapacity if is_share else Capacity)(labels, number, action, overtime)


def _team(given: object, labels: Labels, default: int | None) -> Team:
    """Parse `staff`, such as "40:300", as a team whose size is yet to be found.

    `default` is its action, if it names none.
    """
    form = f"{Arg.STAFF} takes the cases that one person handles and their pay, as in 40:300, not {quoted(given)}."
    if not isinstance(given, str):
        raise StakesError(form)
    [(action, text)] = values_by_action(given, Arg.STAFF, labels.actions, default).items()
    if len(parts := str(text).split(":")) != 2:
        raise StakesError(form)
    cases, pay = (exact(part, Arg.STAFF) for part in parts)
    if cases < 1 or cases.denominator != 1 or pay < 0:
        raise StakesError(f"{form} The cases are a whole number above zero, and the pay is not negative.")
    return Team(labels, Fraction(0), action, cases_each=int(cases), pay=pay)


def _budget(options: Options, spend: Mapping[str, Expression], labels: Labels, flag: int | None) -> Budget:
    """Return the budget, with what a case spends under each action.

    Either the budget names its one action, or each entry of `spend` names its own. `flag` is the default action.
    """
    usage = {require_label(x, labels.actions, Arg.SPEND, "actions"): amount for x, amount in spend.items() if x}
    if len(usage) < len(spend.keys() - {""}):
        raise StakesError(f"{Arg.SPEND} is given twice for one action.")
    sizes = values_by_action(options.budget, Arg.BUDGET, labels.actions, _EVERY_ACTION if usage else flag)
    if len(sizes) != 1 or (usage and sizes.keys() != {_EVERY_ACTION} and sizes.keys() != usage.keys()):
        raise StakesError(
            f"{Arg.BUDGET} is one sum of money. For several actions to share it, leave the action out of it, and name "
            f"each in a {Arg.SPEND} of its own, as in ACTION=EXPR."
        )
    [(action, size)] = sizes.items()
    if str(size).strip().endswith("%") or (money := exact(size, Arg.BUDGET)) < 0:
        raise StakesError(f"{Arg.BUDGET} must be an amount of zero or more, not {quoted(size)}.")
    usage = usage or {action: spend[""]}
    return Budget(labels, money, tuple(Usage(own, None, usage[own]) for own in sorted(usage)))


def _require_possible_shares(targets: Sequence[Target], actions: Sequence[str]) -> None:
    """Raise if no rule could keep all the minimum and maximum shares of the actions at once."""
    least, most = ({x.action: x.bound for x in targets if type(x) is kind} for kind in (LeastShare, GreatestShare))
    for action in least.keys() & most.keys():
        if least[action] > most[action]:
            raise StakesError(f"{Arg.MIN_SHARE} is above {Arg.MAX_SHARE} for {quoted(actions[action or 0])}.")
    if sum(least.values()) > 1:
        raise StakesError(f"The shares of {Arg.MIN_SHARE} add up to more than all the cases.")
    if len(most) == len(actions) and sum(most.values()) < 1:
        raise StakesError(f"{Arg.MAX_SHARE} limits every action, and leaves some cases with none.")


def require_known_rates(problem: Problem, hidden: int) -> None:
    """Raise if a target's rate needs the outcomes of cases that got the action at index `hidden`, which hides outcomes.

    The bad rate among declined loans is such a rate.
    """
    for target in problem.constraints.targets:
        cells = (*target.usage, *target.among)
        if any(each.outcome is not None for each in cells) and any(each.action == hidden for each in cells):
            raise StakesError(
                f"The {target.name} cannot be known with {Arg.UNOBSERVED}: it counts the outcomes of cases that got "
                f"{quoted(problem.costs.actions[hidden])}. Set a target on a share, or on the positive rate "
                "of another action."
            )
