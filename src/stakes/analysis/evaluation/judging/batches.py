"""What decisions take of a limit in whole batches. A part of one may pass its share by chance."""

import math
from dataclasses import dataclass, replace

import numpy as np

from stakes.analysis.capacity.pool import Pool
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.constraints import Limit
from stakes.core.terms import Term


@dataclass(frozen=True)
class BatchUse:
    """Each array has an entry for each group that has judged cases."""

    used: Array
    slots: Array

    @property
    def is_over(self) -> Array:
        return np.asarray(self.used > self.slots * (1 + tolerances.PLACES_USED))

    @property
    def excess(self) -> Array:
        """Of just the groups that are over."""
        return np.asarray((self.used - self.slots)[self.is_over])


def _whole_batches(problem: Problem) -> tuple[Pool, Array]:
    """Also which groups have judged cases."""
    splits = problem.splits
    return problem.pool(splits.judged if splits.own_batch else splits.parts), problem.pool(splits.judged).sizes > 0


def batch_use(problem: Problem, actions: Term, limit: Limit) -> BatchUse:
    """If every case gets the action of this term."""
    pool, is_judged = _whole_batches(problem)
    return BatchUse(pool.used(limit, actions)[is_judged], pool.slots(limit)[is_judged])


def people_needed(problem: Problem, actions: Term) -> int:
    """For the busiest batch."""
    team = problem.constraints.team
    assert team
    pool, is_judged = _whole_batches(problem)
    used = pool.used(team, actions) + pool.taken_by_unseen(team) * pool.share_of_batch
    one_person = replace(pool, unseen=None).slots(team.of(1))
    return math.ceil(float((used[is_judged] / one_person[is_judged]).max()) * (1 - tolerances.PLACES_USED))


def fewest_people(problem: Problem) -> int:
    """Those that the knock-outs need, unless overtime can do their work."""
    team = problem.constraints.team
    assert team
    is_needed = team.overtime is None and (problem.knock_outs.takes(team.action) or problem.unseen)
    return people_needed(problem, problem.knock_outs.action) if is_needed else 0
