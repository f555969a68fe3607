"""Made-up cases on a grid show what a rule does along its score and its amount."""

from collections.abc import Mapping

import numpy as np

from stakes.backends.table import Array
from stakes.core.rules import Rule
from stakes.core.truth import NUMERIC, Reading, label_number


def case_grid(
    rule: Rule, segment: str | None, held: Mapping[str, float], axes: Mapping[str, Array]
) -> dict[str, Array]:
    """Return the columns, by name, of made-up cases for the rule: one for each combination of the values in `axes`.

    The last axis changes fastest. `held` gives a constant for each other column. All the cases are in `segment`, where
    None is a segment that the rule does not name. The numbers are also there as conditions read them.
    """
    points = {name: x.ravel() for name, x in zip(axes, np.meshgrid(*axes.values(), indexing="ij"), strict=True)}
    size, label = len(next(iter(points.values()))), 0.0 if segment is None else label_number(segment)
    fixed = {**held, **{reading.term.value: label for reading in rule.readings}}
    columns = {name: np.full(size, value) for name, value in fixed.items()} | points
    return columns | {Reading(name, kind).term.value: columns[name] for name in (*held, *axes) for kind in NUMERIC}
