from fractions import Fraction

import numpy as np
import pytest

from stakes.core.intervals import Spread
from stakes.core.numbers import amount, exact, figure, percent


@pytest.mark.parametrize("typed", [0.1, "0.1", "10%", np.float32(0.1), np.float64(0.1), Fraction(1, 10)])
def test_a_tenth_is_a_tenth(typed):
    assert exact(typed, "x") == Fraction(1, 10)


def test_rounding_is_half_up_and_never_hides_a_small_figure():
    assert [amount(x) for x in (12.345, -12.345, 912.5, 12344.5, 0.00012345)] == [
        *("12.35", "-12.35", "912.50", "12,345", "0.0001235")
    ]
    assert [percent(x) for x in (0.0625, 0.00004, 0.99996, 1)] == ["6.3%", "0.004%", "99.996%", "100.0%"]
    assert [figure(x) for x in (None, -0.0, 1234567)] == ["-", "0", "1,234,567"]


def test_the_upper_limit_of_a_count_is_the_poisson_score_limit():
    # For 10 events, (limit - 10)^2 = 1.96^2 limit gives 18.41; for none, 3.84.
    assert 10 + Spread(10, 10, 0, 1).margins()[1] == pytest.approx(18.41, abs=0.005)
    assert Spread(0, 0, 0, 1).margins() == (0, pytest.approx(3.84, abs=0.005))
