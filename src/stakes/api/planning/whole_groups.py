"""This module tells whether each group of `per` was kept or left out whole.

A group that was left out whole takes no places from another, so the limits are still judged fairly.
"""

from stakes.api.planning.plan import Plan
from stakes.backends.table import Key, Query
from stakes.core import conditions, terms
from stakes.core.conditions import Condition
from stakes.core.labels import column_and_period, column_key, name_key
from stakes.io.cases.layout import GROUP, Cases, Layout

# Counting each group's cases means reading the file again. Above this many kept rows, we just give the warning.
ROWS_WORTH_COUNTING = 250_000
_NEGLIGIBLE_SHARE = 0.01


def picks_whole_groups(where: Condition, per: str) -> bool:
    """Return whether the filter `where` reads only the column of `per`, and so keeps or drops each of its groups whole.

    It is False if the groups are weeks or months, which a filter on dates may cut in two.
    """
    reads_only_groups = all(name_key(name) == column_key(per) for name in conditions.columns(where))
    return reads_only_groups and column_and_period(per)[1] in (None, "day")


def layout_of_groups(plan: Plan) -> Layout:
    """Return just the columns needed to count each group's cases."""
    sampling = plan.options.sampling
    return Layout(
        actual=None, numbers=sampling.size_columns, weight=sampling.weight, frequency=sampling.frequency, per=plan.per
    )


def groups_are_whole(kept: Cases, everyone: Cases, plan: Plan, judged_share: float) -> bool:
    """Return whether the groups of `per`, such as days, have nearly as many cases in `kept` as in `everyone`.

    Groups that `kept` lacks entirely do not matter. A row that was dropped from the unfiltered `everyone` counts as
    left out, since it could be of any group. Those left out are set against the `judged_share` of the kept cases.
    """
    sizes, whole = _group_sizes(kept, plan), _group_sizes(everyone, plan)
    cases = sum(sizes.values())
    unplaced = sum(source.dropped for source in everyone.sources)
    if unplaced and plan.options.sampling.frequency:  # Such a row may stand for any number of cases.
        return False
    return is_negligible(sum(whole.get(group, 0) for group in sizes) - cases + unplaced, cases * judged_share)


def is_negligible(left_out: float, kept: float) -> bool:
    """Return whether so few cases were left out, beside those kept, that their places are not worth a warning."""
    return left_out <= _NEGLIGIBLE_SHARE * (left_out + kept)


def _group_sizes(cases: Cases, plan: Plan) -> dict[str, float]:
    """Return the number of cases in each group that has any, by the group's normalised label."""
    labels, frequency = cases.labels[GROUP.value], plan.options.sampling.frequency
    size = terms.number(1) if frequency is None else terms.column(frequency)
    [tally] = cases.table.tally(Query([Key(GROUP, len(labels))], [size]))
    return {name_key(labels[code]): float(count) for code, count in zip(tally.keys[0], tally.sums[0], strict=True)}
