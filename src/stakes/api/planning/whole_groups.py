"""Whether each group of `per` was kept or left out as a whole. Such a group takes no places from another."""

from stakes.api.arguments import several
from stakes.api.planning.plan import Plan
from stakes.backends.table import Key, Query
from stakes.core import conditions, terms
from stakes.core.arguments import Arg
from stakes.core.conditions import Condition
from stakes.core.labels import column_and_period, column_key, name_key
from stakes.io.cases.layout import GROUP, Cases, Layout

# Counting the groups takes another reading, which a warning is not worth with more kept rows than this.
ROWS_WORTH_COUNTING = 250_000


def picks_whole_groups(where: Condition, per: str) -> bool:
    """As far as the condition itself shows. One on dates may cut a week or a month in two."""
    reads_only_groups = all(name_key(name) == column_key(per) for name in conditions.columns(where))
    return reads_only_groups and column_and_period(per)[1] in (None, "day")


def layout_of_groups(plan: Plan) -> Layout:
    """Just what it takes to count each group's cases."""
    weight, frequency = plan.options.sampling.weight, plan.options.sampling.frequency
    numbers: dict[str, str] = dict.fromkeys(several(weight), Arg.WEIGHT)
    numbers |= dict.fromkeys(several(frequency), Arg.FREQUENCY)
    return Layout(actual=None, numbers=numbers, weight=weight, frequency=frequency, per=plan.per)


def are_whole(kept: Cases, everyone: Cases, plan: Plan) -> bool:
    """Whether each group that was kept has all its cases. A row that lacks its group could be of any."""
    if any(source.dropped for source in everyone.sources):
        return False
    return _group_sizes(kept, plan).items() <= _group_sizes(everyone, plan).items()


def _group_sizes(cases: Cases, plan: Plan) -> dict[str, float]:
    """The number of cases in each group that has any."""
    labels, frequency = cases.labels[GROUP.value], plan.options.sampling.frequency
    size = terms.number(1) if frequency is None else terms.column(frequency)
    [tally] = cases.table.tally(Query([Key(GROUP, len(labels))], [size]))
    return {name_key(labels[code]): float(count) for code, count in zip(tally.keys[0], tally.sums[0], strict=True)}
