from fractions import Fraction

import numpy as np
import pytest

from stakes.core.intervals import Spread
from stakes.core.numbers import amount, exact, figure, percent, readable, rounded_inward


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


@pytest.mark.parametrize(
    ("limit", "inside", "text"),
    [(Fraction(2, 3), 1, "0.667"), (Fraction(5, 3), 1, "1.66"), (1234.98765, 500, "1,234"), (0.99951, 1, "0.9996")],
)
def test_a_limit_is_rounded_towards_the_value_inside_it(limit, inside, text):
    assert rounded_inward(limit, inside) == text


def test_only_a_number_of_ten_digits_or_more_is_abbreviated():
    text = "s >= 0.1452991452991453, t >= 0.000123456789, u <= -1234.567891 and m_1.12345678901"
    assert readable(text) == "s >= about 0.145299, t >= 0.000123456789, u <= about -1234.57 and m_1.12345678901"
    assert readable("s >= 3e-05, t >= 1.23456789123e-05") == "s >= 0.00003, t >= about 0.0000123457"
