import contextlib
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stakes import Costs, StakesError
from stakes.backends.numpy.evaluator import evaluate
from stakes.core import limits, terms
from stakes.core.expression import Call, expand, parse, substitute, written

VALUES = {"a": Fraction(3), "loan size": Fraction(-5, 2)}


def combined(parts):
    def join(sign, left, right):
        if sign == "/" and not right[1]:
            return left
        value = {"+": Fraction.__add__, "-": Fraction.__sub__, "*": Fraction.__mul__, "/": Fraction.__truediv__}
        if sign in value:
            return f"({left[0]} {sign} {right[0]})", value[sign](left[1], right[1])
        return f"{sign}({left[0]}, {right[0]})", {"min": min, "max": max}[sign](left[1], right[1])

    unary = parts.map(lambda part: (f"-abs({part[0]})", -abs(part[1])))
    return unary | st.builds(join, st.sampled_from(["+", "-", "*", "/", "min", "max"]), parts, parts)


LEAVES = [("a", VALUES["a"]), ("`loan size`", VALUES["loan size"]), (".1", Fraction(1, 10)), ("2e1", Fraction(20))]


@given(st.recursive(st.sampled_from(LEAVES), combined, max_leaves=6))
def test_every_form_of_an_expression_has_its_value(pair):
    text, value = pair
    tree = parse(text, "x")
    assert substitute(tree, VALUES) == substitute(parse(written(tree), "x"), VALUES) == value
    monomials = expand(substitute(tree, {})).items()
    assert sum(substitute(Call("*", (size, *term)), VALUES) for term, size in monomials) == value
    columns = {name: np.array([float(x)]) for name, x in VALUES.items()}
    assert evaluate(terms.from_expression(tree), columns)[0] == pytest.approx(float(value), abs=1e-9)


@pytest.mark.parametrize(("text", "value"), [("2 + 3 * 4", 14), ("8 / 2 / 2", 2), ("8 - 2 - 2", 4), ("-2 * -3", 6)])
def test_precedence(text, value):
    assert substitute(parse(text, "x"), {}) == value


@pytest.mark.parametrize(
    "text",
    [
        *("", "2 ** 3", "a.b", "a[0]", "open(a)", "__import__('os')", "1 2", "(1", "min(1)", "abs(1, 2)", "$5", "5%"),
        *("1,000", "min(a, 1,000)", "1e999", "1e-999 * 1e-999 * 1e-999", "1e40 * 1e40", "`a"),
        "(" * (limits.EXPRESSION_DEPTH + 1) + "1" + ")" * (limits.EXPRESSION_DEPTH + 1),
        "1+" * limits.EXPRESSION_CHARACTERS + "1",
        "*".join(f"(a{i} + b{i})" for i in range(40)),
    ],
    ids=lambda text: text[:20],
)
def test_anything_but_bounded_arithmetic_is_refused(text):
    with pytest.raises(StakesError):
        Costs.binary(fp=1, fn=text)


def test_a_column_with_brackets_in_its_name_is_pointed_to_backticks():
    with pytest.raises(StakesError, match="in backticks"):
        Costs.binary(fp=1, fn="Amount (EUR)")
    assert substitute(parse("`Amount (EUR)` + 15", "x"), {"Amount (EUR)": Fraction(5)}) == 20


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"+-*/(),` .e09a", "min(", "abs(", "1e9", "²", "٣"]) | st.characters()).map("".join))
def test_any_text_gives_costs_or_our_own_error(text):
    with contextlib.suppress(StakesError):
        costs = Costs.binary(fp=1, fn=text)
        assert costs.cost_terms[0] == ()
