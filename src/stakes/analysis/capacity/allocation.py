"""This module turns the actions that a rule asks for into those that the cases get under the limits.

Cases that tie for the last places share them equally. That is what a fair draw gives on average, and it is the
only answer that does not depend on the order of the rows.

Where limits do not interact, each ranks the cases that ask for it, and a case is served if all its action's limits have
room. In a case's code (see `places.py`), contest k is then the tie for the k-th limited action, counting from 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import methodcaller

import numpy as np

from stakes.analysis.capacity.cutoffs import BEYOND, Cutoffs
from stakes.analysis.capacity.places import Allocation, Draw, LimitUse, decode, term_by_part
from stakes.analysis.capacity.pool import Pool
from stakes.analysis.capacity.queues import Queue, serve, strictest, with_overtime
from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.constraints import Constraints
from stakes.core.decider import Decider
from stakes.core.terms import Term


@dataclass(frozen=True)
class Contender:
    """This is a policy whose cases are to be given places.

    `deciders` has one for each part of the rows, or just one.
    """

    deciders: Sequence[Decider]
    constraints: Constraints

    @cached_property
    def limits(self) -> Constraints:
        """The capacity limits that this policy must keep by ranking the cases of each batch and serving the best."""
        return self.deciders[0].limits(self.constraints)

    @cached_property
    def proposed(self) -> Term:
        """The term for the action that the rule asks for, before any limit."""
        return term_by_part(self.deciders, lambda decider: decider.rule.term)

    def uses(self, column: str) -> Term:
        """Return the term that is 1 for a case whose decision takes this column, and otherwise 0."""
        constants = {decider.uses(column).constant for decider in self.deciders}
        if len(constants) == 1 and None not in constants:
            return self.deciders[0].uses(column)
        return term_by_part(self.deciders, lambda decider: decider.uses(column))

    @cached_property
    def asks(self) -> dict[int, Term]:
        """The term, for each limited action, for whether the rule asks for it for a case."""
        return {action: term_by_part(self.deciders, partial(_asks, action=action)) for action in self.limits.limited}

    @cached_property
    def priorities(self) -> dict[int, Term]:
        """The term, for each limited action, that ranks the cases that ask for it. The highest is served first."""
        # Each fold's calibration is highest where its own held-out cases happen to be mildest. So in a batch of all the
        # folds, those cases would win every tie on the score. If only the score counts, one fold ranks for all.
        ranking = self.deciders[:1] if self.is_ranked_by_one_fold else self.deciders
        return {x: term_by_part(ranking, methodcaller("priority", x, self.limits)) for x in self.limits.limited}

    @property
    def is_ranked_by_one_fold(self) -> bool:
        """Whether there are several folds, and the first one's priorities serve for all."""
        return len(self.deciders) > 1 and all(map(self._ranks_by_score_alone, self.deciders))

    def _ranks_by_score_alone(self, decider: Decider) -> bool:
        """Return whether a decider's expected gains put the cases in the order of their one score."""
        pricing, limits = decider.pricing, self.limits.limits
        is_plain = not any(limit.is_money or limit.price_cap is not None for limit in limits)
        return bool(
            pricing and is_plain and len(pricing.preference) == 2 and len(pricing.columns) == 1 and not pricing.readings
        )

    @property
    def needs_programme(self) -> bool:
        """Whether the limits interact, so that a linear programme must fill them together."""
        return self.deciders[0].needs_programme(self.limits)

    def queues(self, pool: Pool) -> list[Queue]:
        """Return a queue for each limit that can turn this policy's cases away, or none if the limits interact.

        A queue has the cases that ask for the limit's actions, their priority, and the capacity that knock-outs leave.
        """
        if self.needs_programme:
            return []
        rest, queues = pool.after(self.deciders[0].knock_outs), []
        for limit in self.limits.limits:
            if any(decider.is_bound_by(limit) for decider in self.deciders):
                first, *others = limit.actions
                priority = self.priorities[first]
                for action in others:
                    priority = terms.where(self.asks[action], self.priorities[action], priority)
                asks = terms.fold("or", [self.asks[action] for action in limit.actions])
                queues.append(Queue(rest, limit, priority, asks, [rest.slots(limit)], self.proposed))
        return queues


def _asks(decider: Decider, action: int) -> Term:
    """Return the term for whether the decider's rule asks for this action."""
    return decider.rule.term.equals(action)


def allocate(deciders: Sequence[Decider], actions: int, constraints: Constraints, pool: Pool) -> Allocation:
    """Return which action each of the pool's cases gets under one policy, once its capacity limits are applied.

    `deciders` has the policy's rule for each fold, or just one. `actions` is the number of actions.
    """
    [allocation] = allocate_all([Contender(deciders, constraints)], actions, pool)
    return allocation


def allocate_all(
    contenders: Sequence[Contender], actions: int, pool: Pool, *, with_cutoffs: bool = False
) -> list[Allocation]:
    """Return who gets which action under each policy and its limits, found in the same passes.

    `actions` is the number of actions. `with_cutoffs` also finds each fixed cutoff that would fill a limit on average.
    """
    queues = [each.queues(pool) for each in contenders]
    found = iter(serve([queue for own in queues for queue in own], pooled=with_cutoffs))
    allocations = []
    for contender, own in zip(contenders, queues, strict=True):
        knock_outs = contender.deciders[0].knock_outs
        rest = _allocate_after_knock_outs(
            contender, actions, pool.after(knock_outs), [(queue, next(found)) for queue in own]
        )
        # A limit that turns nobody away, as on arrival, is still held against what each group takes.
        known = {use.limit: use for use in rest.limit_uses}
        limit_uses = [
            replace(known[limit], slots=pool.slots(limit)) if limit in known else LimitUse(limit, pool.slots(limit))
            for limit in (*contender.constraints.limits, *contender.deciders[0].quotas)
        ]
        key = Key(knock_outs.action_or(rest.key.term), rest.key.size)
        allocations.append(replace(rest, key=key, limit_uses=limit_uses, uses=contender.uses))
    return allocations


def _allocate_after_knock_outs(
    contender: Contender, actions: int, pool: Pool, served: Sequence[tuple[Queue, list[Cutoffs]]]
) -> Allocation:
    """Return which action one policy gives each case that no knock-out decides, once its limits are applied.

    `served` has each limit's queue, with the priority at which its capacity runs out. A case above that gets the action
    that it asks for, one below falls back on an unlimited action, and ties share what is left. Limits that interact go
    to the linear programme instead.
    """
    deciders, limits = contender.deciders, contender.limits
    if contender.needs_programme:
        from stakes.analysis.capacity.joint_limits import allocate_jointly

        return allocate_jointly(deciders, actions, limits, pool)
    if not served:
        return Allocation(Key(contender.proposed, actions), lambda codes, _: np.eye(actions)[codes])
    unlimited = limits.unlimited(actions)
    overflow = term_by_part(deciders, lambda decider: decider.overflow(unlimited))
    cutoffs = {queue.limit: with_overtime(own[0], queue.limit) for queue, own in served}
    contests = len(limits.limited) + 1
    tied_shares = np.zeros((contests, pool.groups))
    # By contest and group, the share of the tied cases that the limits on cases, and those on money, have room for.
    of_cases, of_money = np.ones((2, contests, pool.groups))
    code, spend = contender.proposed, terms.number(0)
    turns_away = {x: np.zeros(pool.groups, bool) for x in cutoffs}
    for contest, action in enumerate(limits.limited, 1):
        if not (own := {limit: each for limit, each in cutoffs.items() if action in limit.actions}):
            continue
        together, priority = strictest(list(own.values())), contender.priorities[action]
        level = terms.lookup(pool.group.term, together.levels)
        if_not_served = terms.where(priority < level, overflow, overflow + contest * actions)
        code = terms.where(contender.asks[action], terms.where(priority > level, action, if_not_served), code)
        tied_shares[contest] = together.shares
        for limit, each in own.items():
            is_at_level = (each.levels == together.levels) & (each.levels > -BEYOND)
            turns_away[limit] |= is_at_level
            room = (of_money if limit.is_money else of_cases)[contest]
            np.minimum(room, np.where(is_at_level, each.room, 1), out=room)
            spend = limit.taken_when_asked(contender.proposed) if limit.is_money else spend

    action_at_stake, one_hot = np.array([0, *limits.limited]), np.eye(actions)

    def shares(by_contest: Array, codes: Array, groups: Array) -> Array:
        """Return the share of the cases with each code and group that gets each action, with shape (n, actions).

        A code names a case's action and any tie for the last of a capacity. `by_contest` has the share of the tied
        cases that are served, by tie and group.
        """
        contest, action_otherwise = decode(codes, actions)
        placed = (by_contest[contest, groups] * (contest > 0))[:, None]
        return np.asarray(one_hot[action_at_stake[contest]] * placed + one_hot[action_otherwise] * (1 - placed))

    draw = Draw(partial(shares, of_cases), lambda codes, groups: of_money[codes // actions, groups], spend)
    limit_uses = [
        _limit_use(contender, queue, cutoffs[queue.limit], turns_away[queue.limit], own[1:]) for queue, own in served
    ]
    return Allocation(Key(code, actions * contests), partial(shares, tied_shares), limit_uses, draw)


def _limit_use(
    contender: Contender, queue: Queue, cutoffs: Cutoffs, turns_away: Array, pooled: Sequence[Cutoffs]
) -> LimitUse:
    """Return how one limit bore on a policy: its capacity, what ranked the cases, and what one more unit is worth.

    `turns_away` marks the groups in which it ran out. `pooled` has the cutoff of all groups together, if that was
    found.
    """
    decider, limit, [slots] = contender.deciders[-1], queue.limit, queue.choices
    use = LimitUse(limit, slots, turns_away, shared=float(cutoffs.shares @ cutoffs.tied))
    if queue.priority.constant is not None:
        return use
    if not contender.limits.are_separate and len(contender.limits) > 1:
        return replace(use, ranked_by="gain" if decider.pricing else "score")
    score = None if decider.pricing else decider.score_ranked_by(limit)
    level = float(pooled[0].levels[0]) if pooled else -BEYOND
    cutoff = None if level == -BEYOND else score.turned(level) if score else level
    return replace(
        use,
        ranked_by="gain" if decider.pricing else "score",
        # One more place would go to the best case left out, whose gain is the level.
        slot_values=np.maximum(cutoffs.levels, 0) if decider.pricing else None,
        cutoff=lambda: cutoff,
    )
