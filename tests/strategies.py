"""Small random problems, and the frames and costs that state them."""

from fractions import Fraction

from hypothesis import strategies as st
from oracle import Case

import stakes

SCORES = st.one_of(
    st.integers(0, 10).map(lambda k: Fraction(k, 10)),
    # Close enough to share a bucket of the grid, so that it has to be split.
    st.integers(0, 6).map(lambda k: Fraction(1, 2) + Fraction(k, 10**7)),
)


@st.composite
def cases(draw, most=10, weights=(1,), scores=SCORES):
    case = st.builds(
        Case, st.integers(0, 1), scores, st.integers(0, 9), st.sampled_from(weights).map(Fraction), st.integers(0, 1)
    )
    found = draw(st.lists(case, max_size=most - 2))
    return draw(st.permutations([*found, *(Case(y, draw(scores), draw(st.integers(0, 9))) for y in (0, 1))]))


def frame(found):
    return {
        "y": [c.outcome for c in found],
        "s": [float(c.score) for c in found],
        "amount": [c.amount for c in found],
        "w": [float(c.weight) for c in found],
        "day": [c.day for c in found],
    }


@st.composite
def binary_costs(draw, per_case=None):
    """Costs for the product, and the same as a function for the oracle. Tenths make inexact floats."""
    tp, fp, fn, tn = (Fraction(draw(st.integers(-10, 60)), 10) for _ in range(4))
    rate = draw(st.integers(1, 3)) if (draw(st.booleans()) if per_case is None else per_case) else 0
    costs = stakes.Costs.binary(tp=tp, fp=fp, tn=tn, fn=f"{float(fn)} + {rate} * amount" if rate else fn)
    return costs, lambda action, outcome, case: [[tn, fn + rate * case.amount], [fp, tp]][action][outcome]
