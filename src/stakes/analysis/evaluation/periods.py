"""Finds whether a capacity's groups, or the segments, are days, weeks or months, and how many cases one has."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from statistics import median

import numpy as np

from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Array, Query
from stakes.core import terms
from stakes.core.labels import ISO_DAY, column_and_period, name_key
from stakes.core.results import Period
from stakes.core.terms import Term
from stakes.io.cases.layout import GROUP, PART, segment_code

_DAYS_APART = {"day": (1, 1), "week": (7, 7), "month": (28, 31)}
_FEWEST_SEGMENTS = 3


def period_of(problem: Problem, by: Sequence[str]) -> Period | None:
    """Return the day, week or month that money can be stated for, with its mean number of cases, or None.

    It comes from the column that a capacity is per, or else from the first of the `by` columns that holds dates.
    """
    per = problem.constraints.per
    if per and not problem.may_be_thinned:
        column, unit = column_and_period(per)
        # A capacity for each value of `day` is one for a day, however the days are written.
        named = name_key(column) if name_key(column) in _DAYS_APART else None
        if unit := unit or _unit_of_dates(problem.cases.labels[GROUP.value]) or named:
            is_judged, sizes = _period_sizes(problem, GROUP)
            return Period(unit, column, int(is_judged.sum()), float(sizes[is_judged].mean()))
    # A file that is reweighted to a prevalence lacks some of each period's cases.
    periods = (_period_of_segments(problem, column, segment_code(i)) for i, column in enumerate(by))
    return None if problem.shares else next(filter(None, periods), None)


def _period_of_segments(problem: Problem, by: str, segment: Term) -> Period | None:
    """Return the period that the segments of the column `by` stand for; None if they are not dates, or are too few.

    `segment` gives each case's code in that column.
    """
    (column, grouped_by), labels = column_and_period(by), problem.cases.labels[segment.value]
    if not (unit := grouped_by or _unit_of_dates(labels)):
        return None
    is_judged, sizes = _period_sizes(problem, segment)
    in_time = [code for code in sorted(range(len(labels)), key=labels.__getitem__) if is_judged[code]]
    if len(in_time) < _FEWEST_SEGMENTS:
        return None
    # The cases may begin and end in the middle of a week or a month.
    whole = in_time[1:-1] if grouped_by in ("week", "month") else in_time
    return Period(unit, column, len(in_time), float(sizes[whole].mean()))


def _unit_of_dates(labels: Sequence[str]) -> str | None:
    """Return "day", "week" or "month" if the labels are ISO dates that typically lie that far apart, or else None."""
    if len(labels) < 2 or not all(map(ISO_DAY.fullmatch, labels)):
        return None
    try:
        days = sorted(map(date.fromisoformat, labels))
    except ValueError:
        return None
    apart = median((later - earlier).days for earlier, later in pairwise(days))
    return next((unit for unit, (least, most) in _DAYS_APART.items() if least <= apart <= most), None)


def _period_sizes(problem: Problem, code: Term) -> tuple[Array, Array]:
    """Return two arrays with an entry for each label (such as a day) of the column that `code` encodes.

    The first says whether the label has judged cases. The second is the total weight of its cases, which includes the
    tuning rows unless the judged rows are a separate file.
    """
    splits, key = problem.splits, problem.per_case.label_key(code)
    weight = terms.select(PART, [problem.population.weight(splits.side_holding(part)) for part in splits.parts])
    [tally] = problem.table.tally(Query([key, problem.per_case.part_key], [weight], (), problem.where))
    by_part = tally.dense(key.size or 1, len(splits.parts))[..., 0]  # (labels, parts)
    judged = by_part[:, splits.judged].sum(axis=1)
    return judged > 0, np.asarray(judged if splits.own_batch else by_part.sum(axis=1))
