"""Measures how much of a limit some decisions use in whole batches, since part of one may pass its share by chance."""

import math
from dataclasses import dataclass, replace

import numpy as np

from stakes.analysis.capacity.places import exceeds_places
from stakes.analysis.capacity.pool import Pool
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.constraints import Limit
from stakes.core.terms import Term


@dataclass(frozen=True)
class BatchUse:
    """Holds the places of a limit that are `used`, and the `slots` there are, in each batch with judged cases."""

    used: Array
    slots: Array

    @property
    def is_over(self) -> Array:
        """A mask of the batches (such as days) that use more of the capacity or budget than they have."""
        return exceeds_places(self.used, self.slots)

    @property
    def excess(self) -> Array:
        """The amount used beyond the capacity or budget, for just the batches (such as days) that are over it."""
        return np.asarray((self.used - self.slots)[self.is_over])


def _whole_batches(problem: Problem) -> tuple[Pool, Array]:
    """Return the pool of all the rows that share a capacity with the judged ones, and a mask of the judged batches.

    A batch, such as a day, has a capacity of its own. The pool includes the tuning rows, unless the judged rows are a
    separate file. The mask is true for each batch that has judged cases.
    """
    splits = problem.splits
    return problem.pool(splits.judged if splits.own_batch else splits.parts), problem.pool(splits.judged).sizes > 0


def batch_use(problem: Problem, actions: Term, limit: Limit) -> BatchUse:
    """Return how much of the limit each batch (such as a day) uses and has, if no case is turned away.

    The term `actions` gives each case's action. Only batches with judged cases are listed, but all their rows count.
    """
    pool, is_judged = _whole_batches(problem)
    return BatchUse(pool.used(limit, actions)[is_judged], pool.slots(limit)[is_judged])


def people_needed(problem: Problem, actions: Term) -> int:
    """Return the size of team that the busiest batch needs, if every case gets the action that `actions` gives it."""
    team = problem.constraints.team
    assert team
    pool, is_judged = _whole_batches(problem)
    used = pool.used(team, actions) + pool.taken_by_unseen(team) * pool.share_of_batch
    one_person = replace(pool, unseen=None).slots(team.with_people(1))
    return math.ceil(float((used[is_judged] / one_person[is_judged]).max()) * (1 - tolerances.PLACES_USED))


def fewest_people(problem: Problem) -> int:
    """Return the smallest team that can do the work which the knock-outs force. It is 0 if overtime can do that."""
    team = problem.constraints.team
    assert team
    is_needed = team.overtime is None and (problem.knock_outs.takes(team.action) or problem.unseen)
    return people_needed(problem, problem.knock_outs.action) if is_needed else 0
