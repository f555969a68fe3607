from datetime import date
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stakes import StakesError
from stakes.core.conditions import Comparison, Logic, columns, parse_condition
from stakes.core.expression import Call, Name
from stakes.core.truth import Truth

A, B = Name("a"), Name("b")
LOW, HIGH = Comparison(A, ">", Fraction(1)), Comparison(B, "<=", Fraction(-2))
IS_X = Comparison(A, "==", "x")


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("a > 1", LOW),
        ("3 / 3 < a", LOW),
        ("((a) > (1))", LOW),
        ("a > 1 or a == 'x' AND not b <= -2", Logic("or", (LOW, Logic("and", (IS_X, Logic("not", (HIGH,))))))),
        ('(a > 1 or a == "x") and b <= -2', Logic("and", (Logic("or", (LOW, IS_X)), HIGH))),
        ("(a + b) != 0", Comparison(Call("+", (A, B)), "!=", Fraction(0))),
        ("a not in ('x', 2)", Logic("not", (Logic("or", (IS_X, Comparison(A, "==", Fraction(2)))),))),
        ("1 < a < b", Logic("and", (LOW, Comparison(A, "<", B)))),
        ("`not` == 'it''s (or) 2025-01-31'", Comparison(Name("not"), "==", "it's (or) 2025-01-31")),
        ("'2025-01-31' <= a", Comparison(A, ">=", date(2025, 1, 31))),
        ("a == 12345678901234567891", Comparison(A, "==", "12345678901234567891")),
    ],
)
def test_trees(text, tree):
    assert parse_condition(text, "--where") == tree


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "ends too early"),
        ("a", "ends too early"),
        ("a = 1", "Write =="),
        ("a > 1 & b > 1", "the word and"),
        ("a == 'x", "closing quote"),
        ("a == \u2018x\u2019", "straight quotes"),
        ("a >= 2025-01-31", "no quotes"),
        ("a >= 31/01/2025", "no quotes"),
        ("a != '01/02/2025'", "not an ISO date"),
        ("a > '2025-02-30'", "not an ISO date"),
        ("a == '2025-01-31 10:00'", "no time"),
        ("a > 'x'", "no order"),
        ("a + 1 == 'x'", "in quotes"),
        ("'loan amount' > 5", "backticks"),
        ("a > 1,000", "no separators"),
        ("a in (1,000)", "thousands separators"),
        ("a in ()", "not expected"),
        ("a > 1 / 0", "divides by zero"),
        ("__import__('os') == 1", "not a function"),
        ("not " * 50 + "a > 1", "nested too deeply"),
        ("(" * 500 + "a > 1" + ")" * 500, "nested too deeply"),
        ("a > 1 or " * 300 + "a > 1", "too long"),
    ],
)
def test_refusals(text, words):
    with pytest.raises(StakesError, match=words):
        parse_condition(text, "--where")


PIECES = [*"()+-*/,<>='\"`ab1 .e0", "==", "!=", ">=", " and ", " or ", " not ", " in ", "min(", "'x'", "'2025-01-31'"]
PIECES += ["a > 1", "1e999", "\u0663", "'\u0662\u0660\u0662\u0665-01-01'"]


@settings(max_examples=2000)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20))
def test_any_text_gives_a_tree_or_our_error(text):
    try:
        tree = parse_condition(text, "--where")
    except StakesError as error:
        assert "--where" in str(error)
    else:
        assert {reading.column for reading in Truth(tree).readings} == set(columns(tree)) != set()
