"""This module checks that each map has an effect, and that no condition mistakes what it sees of a mapped column."""

from collections.abc import Sequence
from datetime import date
from fractions import Fraction

from stakes.core import conditions
from stakes.core.arguments import Arg
from stakes.core.conditions import Comparison, Condition
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Name
from stakes.core.label_maps import LabelMap, map_of
from stakes.core.labels import find_label
from stakes.core.numbers import plain
from stakes.io.cases.layout import Layout
from stakes.io.reading.options import Column, require_maps_used


def require_sound_maps(
    maps: Sequence[LabelMap], layout: Layout, where: Condition | None, others: Sequence[Column] = ()
) -> None:
    """Raise if a stated map is of no column that the run reads, or a condition tests what a map makes of a label.

    `others` are the columns that are read besides those of the layout.
    """
    require_maps_used(maps, [*layout.coded().values(), *layout.uncoded().values(), *others])
    for condition in filter(None, [where, *(rule.truth.condition for rule in layout.knock_outs)]):
        for comparison in conditions.comparisons(condition):
            for labels in filter(None, (map_of(name, maps) for name in comparison.columns)):
                if not _is_of_own_labels(comparison, labels):
                    raise StakesError(
                        f"A condition goes by the file's own labels of {quoted(labels.column)}, and not by what "
                        f"{Arg.MAP} reads them as. Compare it with those: {listing([x for x, _ in labels.pairs])}."
                    )


def _is_of_own_labels(comparison: Comparison, labels: LabelMap) -> bool:
    """Return whether a comparison sets the mapped column against a value that is not just one of the map's results."""
    value = comparison.right
    if not (isinstance(comparison.left, Name) and isinstance(value, str | Fraction | date)):
        return False
    text = plain(value) if isinstance(value, Fraction) else str(value)
    return labels.names(text) or find_label(text, labels.values) is None
