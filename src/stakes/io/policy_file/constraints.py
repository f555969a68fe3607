"""This module builds the constraints of a policy file that fits the schema, and checks that they make sense."""

from collections import Counter
from fractions import Fraction

from stakes.core import expression
from stakes.core.constraints import (
    Budget,
    Capacity,
    Constraints,
    Labels,
    Limit,
    Quota,
    ShareCapacity,
    Target,
    Team,
    Usage,
)
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import require_label
from stakes.io.policy_file import schema
from stakes.io.policy_file.schema import require

_LIMITS = "capacity.limits"


def constraints_in(file: schema.PolicyFile, labels: Labels) -> Constraints:
    """Return the file's limits and targets, and raise if they contradict each other."""
    section = file.capacity
    limits = [_read_limit(each, labels) for each in section.limits] if section else []
    limits.sort(key=lambda limit: (limit.is_money, isinstance(limit, Team), limit.actions))
    targets = [_read_target(each, labels) for each in file.targets]
    require(
        file.format > 2 or len(limits) < 2 or not limits[-1].is_money, f"a budget must be the only one of {_LIMITS}."
    )
    require(len({limit.name for limit in limits}) == len(limits), f"{_LIMITS} names an action twice.")
    require(Counter(map(type, limits))[Team] < 2, f"{_LIMITS} has more than one team.")
    require(len({target.name for target in targets}) == len(targets), "targets has the same one twice.")
    require(
        file.assure is None or (targets and Fraction(1, 2) <= file.assure < 1), "assure must be a chance for targets."
    )
    require(not section or section.volume is None or section.volume > 0, "capacity.volume must be above zero.")
    per, on_arrival = (section.per, section.on_arrival) if section else (None, False)
    constraints = Constraints(tuple(limits), tuple(targets), per, on_arrival, file.assure)
    require(constraints.unlimited(len(labels.actions)), f"{_LIMITS} must leave one action without a limit.")
    return constraints


def quotas_in(file: schema.PolicyFile, labels: Labels) -> tuple[Quota, ...]:
    """Return the file's quotas, each the greatest share of a batch that gets an action, in the order of the actions."""
    shares = {_action_index(name, labels, "quotas"): share for name, share in file.quotas.items()}
    require(len(shares) == len(file.quotas), "quotas names an action twice.")
    require(all(0 <= share <= 1 for share in shares.values()), "each of quotas must be from 0 to 1.")
    return tuple(Quota(labels, shares[action], action) for action in sorted(shares))


def _action_index(name: str, labels: Labels, where: str) -> int:
    """Return the index of the named action, or raise an error that names `where`, its key in the policy file."""
    return require_label(name, labels.actions, where, "actions")


def _read_limit(limit: schema.Limit, labels: Labels) -> Limit:
    """Return one of the file's limits as a capacity, a share, a team or a budget. Raise if its keys do not fit."""
    if limit.budget is not None or limit.spend is not None:
        return _read_budget(limit, labels)
    size = limit.share if limit.cases is None else Fraction(limit.cases)
    if limit.action is None or size is None or None not in (limit.share, limit.cases):
        raise StakesError(f"each of {_LIMITS} needs an action, and either cases or share.")
    require(0 <= (limit.share or 0) <= 1, f"a share in {_LIMITS} must be from 0 to 1.")
    require((limit.overtime or 0) >= 0, f"overtime in {_LIMITS} cannot be negative.")
    action = _action_index(limit.action, labels, _LIMITS)
    if (staff := limit.staff) is None:
        return (ShareCapacity if limit.cases is None else Capacity)(labels, size, action, limit.overtime)
    is_whole = limit.cases is not None and limit.cases % staff.cases == 0
    require(is_whole and staff.pay >= 0, f"a team in {_LIMITS} needs a whole number of people, and no negative pay.")
    return Team(labels, size, action, limit.overtime, staff.cases, staff.pay)


def _read_budget(limit: schema.Limit, labels: Labels) -> Budget:
    """Return a limit of the file as a budget.

    Format 2 names its one action beside the spending. Format 3 has the spending by action.
    """
    spend = {limit.action: limit.spend} if isinstance(limit.spend, str) and limit.action else limit.spend
    has_more = (limit.cases, limit.share, limit.overtime, limit.staff) != (None,) * 4
    if limit.budget is None or not isinstance(spend, dict) or has_more or (limit.action and spend is limit.spend):
        raise StakesError(f"a budget in {_LIMITS} needs budget and spend, and nothing else.")
    require(limit.budget >= 0, f"a budget in {_LIMITS} cannot be negative.")
    amounts = {_action_index(name, labels, _LIMITS): expression.parse(text, "spend") for name, text in spend.items()}
    require(len(amounts) == len(spend), f"a budget in {_LIMITS} names an action twice.")
    return Budget(
        labels, limit.budget, tuple(Usage(x, None, expression.substitute(amounts[x], {})) for x in sorted(amounts))
    )


def _read_target(target: schema.Target, labels: Labels) -> Target:
    """Return one of the file's targets as a constraint. Raise if its kind is unknown or its keys do not fit."""
    if (kind := Target.kinds.get(target.kind)) is None:
        raise StakesError(f"the kind of a target must be one of {listing(Target.kinds)}, not {quoted(target.kind)}.")
    require(0 <= target.bound <= 1, "the bound of a target must be from 0 to 1.")
    require((target.action is not None) == kind.has_action, f"the {target.kind} has the wrong keys.")
    require(labels.positive is not None or kind.measure == "share", f"the {target.kind} is for two outcomes.")
    return kind(
        labels, target.bound, None if target.action is None else _action_index(target.action, labels, "targets")
    )
