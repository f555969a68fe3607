"""The "Holds" lines speak only of changes in a cost that were tried."""

from dataclasses import replace

import pytest

import stakes
from stakes.core.results import Leeway
from stakes.render.answer.holding import holds_lines
from stakes.render.answer.words import Words


@pytest.mark.parametrize(
    ("low", "high", "ending"),
    [(2, 40, "falls to 2 or rises to 40"), (10, 40, "now 10, rises to 40"), (2, 10, "now 10, falls to 2")],
)
def test_a_cost_is_not_said_to_move_to_where_it_stands(low, high, ending):
    cases = {"y": [0, 1] * 100, "s": [0.2, 0.7] * 100}
    result = stakes.evaluate(cases, stakes.Costs.binary(fp=1, fn=10), actual="y", score="s")
    leeway = Leeway("fn", value=10, multiplier=False, low=low, high=high, below=(), above=())
    [line] = holds_lines(Words(replace(result.exact, leeway=(leeway,))))
    assert line.startswith("even if") and line.endswith(ending)
