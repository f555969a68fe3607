from fractions import Fraction
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from stakes.core.envelope import Line, lower_envelope

SMALL = st.integers(-4, 4).map(Fraction)


@settings(max_examples=200)
@given(st.lists(st.builds(Line, SMALL, SMALL), min_size=1, max_size=7), st.sampled_from([None, Fraction(0)]))
def test_each_stretch_names_exactly_the_lowest_lines(lines, low):
    stretches = lower_envelope(lines, low, None)
    assert (stretches[0].low, stretches[-1].high) == (low, None)
    assert all(left.high == right.low and left.lowest != right.lowest for left, right in pairwise(stretches))
    for stretch in stretches:
        start, stop = -100 if stretch.low is None else stretch.low, 100 if stretch.high is None else stretch.high
        for x in (start + Fraction(1, 1000), stop - Fraction(1, 1000)):
            heights = [line.intercept + line.slope * x for line in lines]
            assert stretch.lowest == tuple(i for i, height in enumerate(heights) if height == min(heights))
