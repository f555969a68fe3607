"""The capacity, budget or team that a plan states, and its floors and targets."""

from dataclasses import replace

from stakes.analysis.problem.problem import Problem
from stakes.api.planning.plan import Plan
from stakes.core.arguments import Arg
from stakes.core.capacity import Capacity, parse_budget, parse_capacity
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.staff import parse_staff
from stakes.core.targets import SHARE, Target, action_targets, floor_targets


def with_limits(plan: Plan, problem: Problem) -> Problem:
    constraints, actions = plan.options.constraints, problem.costs.actions
    flag = problem.sides.order[-1] if problem.sides and len(actions) == 2 else None
    staff = None if constraints.staff is None else parse_staff(constraints.staff, actions, flag)
    capacity: Capacity | None
    if constraints.budget is not None and plan.spend is not None:
        capacity = Capacity((parse_budget(constraints.budget, plan.spend, actions, flag),), constraints.per)
    else:
        sizes = {actions[staff.action]: 0} if staff else constraints.capacity
        capacity = (
            parse_capacity(sizes, constraints.per, constraints.overtime, actions, flag) or plan.inherited_capacity
        )
    if capacity is None:
        return problem
    if later := [name for name in capacity.columns if name in problem.known_after]:
        raise StakesError(
            f"{Arg.SPEND} reads {listing(later)}, which gives the outcome away or is named by {Arg.KNOWN_AFTER}. A "
            f"budget needs what is known when the decision is made; if this is, say so with {Arg.TRUST}."
        )
    if capacity.budget and problem.unseen and problem.unseen.action == capacity.budget.action:
        raise StakesError(
            f"{Arg.BUDGET} cannot be for the action of {Arg.UNOBSERVED}: what those cases spend is not among the costs."
        )
    problem = replace(problem, staff=staff) if staff else problem
    return problem.with_limits(realtime=capacity) if constraints.realtime else problem.with_limits(capacity=capacity)


def with_targets(plan: Plan, problem: Problem) -> Problem:
    floors = floor_targets(plan.floors, problem.sides) if problem.sides else ()
    stated = action_targets(plan.options.constraints.targets, problem.costs, problem.positive)
    if not (targets := tuple(_of_all_cases(target, problem) for target in (*floors, *stated))):
        return problem
    problem = replace(problem, targets=targets)
    if problem.capacity and not problem.first_cut_decides_targets:
        raise StakesError(
            "With three or more actions or outcomes, a limit that is met in a batch can go only with targets on the "
            f"mildest action. Meet it on average with {Arg.REALTIME}, or state it as a share with {Arg.MAX_SHARE}."
        )
    return problem


def _of_all_cases(target: Target, problem: Problem) -> Target:
    """A share counts the cases without outcomes too. No rate can be had of them."""
    if problem.unseen is None:
        return target
    if target.measure == SHARE:
        ratio = problem.unseen_per_seen
        return replace(target, unseen=ratio, unseen_counted=ratio * (target.action == problem.unseen.action))
    if any(action == problem.unseen.action for action, _ in target.among):
        raise StakesError(
            f"The {target.name} cannot be known with {Arg.UNOBSERVED}: it counts the outcomes of cases that got "
            f"{quoted(problem.costs.actions[problem.unseen.action])}. Set a target on a share, or on the positive rate "
            "of another action."
        )
    return target
