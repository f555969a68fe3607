"""What decisions take of a limit in whole batches. A part of one may pass its share by chance."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from stakes.analysis.capacity.pool import Pool
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.capacity import Limit
from stakes.core.records import record
from stakes.core.terms import Term


@record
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
    return BatchUse(pool.total(limit.usage, actions.equals(limit.action))[is_judged], pool.slots(limit)[is_judged])


def people_needed(problem: Problem, actions: Term) -> int:
    """For the busiest batch."""
    assert problem.staff and problem.limits
    pool, is_judged = _whole_batches(problem)
    [limit] = problem.limits.limits
    unseen = pool.unseen[1] if pool.unseen and pool.unseen[0] == limit.action else 0
    used = pool.total(limit.usage, actions.equals(limit.action)) + unseen * pool.share_of_batch
    one_person = replace(pool, unseen=None).slots(replace(limit, size=Fraction(problem.staff.cases)))
    return math.ceil(float((used[is_judged] / one_person[is_judged]).max()) * (1 - tolerances.PLACES_USED))


def fewest_people(problem: Problem) -> int:
    """Those that the knock-outs need, unless overtime can do their work."""
    assert problem.limits
    [limit] = problem.limits.limits
    is_needed = limit.overtime is None and (problem.knock_outs.takes(limit.action) or problem.unseen)
    return people_needed(problem, problem.knock_outs.action) if is_needed else 0
