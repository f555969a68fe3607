"""The count x cost table, worked through as its reader would."""

import re
from fractions import Fraction

import numpy as np
import pytest

import stakes
from stakes import Costs
from stakes.render.layout.document import Bullets, TextTable
from stakes.render.layout.terminal import as_text
from stakes.render.sections.audit import account_sections

# Passing is recommended, as flagging is ruinous. The five positives have amounts of 1,500 and terms of 20 in all.
CASES = {
    "y": [1] * 5 + [0] * 5,
    "today": ["pass"] * 10,
    "amount": [100, 200, 300, 400, 500] * 2,
    "term": [2, 4, 5, 4, 5] * 2,
}


def section(costs, cases=CASES, **options):
    [found] = account_sections(stakes.evaluate(cases, costs, actual="y", decision="today", **options).exact)
    return found


def workings(found):
    """Return the section's lines of arithmetic for the cells whose cost varies by case."""
    return [line for block in found.blocks if isinstance(block, Bullets) for line in block.items]


@pytest.mark.parametrize(
    ("cost", "line"),
    [
        ("0.6 * amount", "0.6 x 1,500 (amount over 5 cases) = 900"),
        ("amount / 3 + 25", "5 x 25 + 1/3 x 1,500 (amount over 5 cases) = 625"),
        ("2 * (amount - 10 * term)", "2 x 1,500 (amount over 5 cases) - 20 x 20 (term) = 2,600"),
        ("amount * term", "1 x 6,600 (amount * term over 5 cases) = 6,600"),
        ("amount / term", "1 x 360 (amount / term over 5 cases) = 360"),
        ("min(amount, 250)", "1 x 1,050 (min(amount, 250) over 5 cases) = 1,050"),
        ("max(amount - 100 * term, 0)", "1 x 0 (max(amount - 100 * term, 0) over 5 cases) = 0"),
        ("abs(300 - (amount + term))", "1 x 608 (abs(300 - (amount + term)) over 5 cases) = 608"),
        ("amount / (2 * term)", "1 x 180 (amount / (2 * term) over 5 cases) = 180"),
    ],
)
def test_a_per_case_cell_shows_its_working(cost, line):
    assert workings(section(Costs.binary(tp=1e6, fp=1e6, fn=cost))) == [f"pass, 1: {line}"]


def test_a_policy_printed_by_itself_shows_it_too():
    result = stakes.evaluate(CASES, Costs.binary(fp=1, fn="0.6 * amount"), actual="y", decision="today")
    assert "pass, 1: 0.6 x 1,500 (amount over 5 cases) = 900" in str(result["today given"])


def test_profits_keep_their_own_signs():
    costs = Costs.from_profit({"flag": {1: -1e6, 0: -1e6}, "pass": {1: "-amount", 0: "0.1 * amount - 2"}})
    assert sorted(workings(section(costs))) == [
        "pass, 0: 5 x -2 + 0.1 x 1,500 (amount over 5 cases) = 140",
        "pass, 1: -1 x 1,500 (amount over 5 cases) = -1,500",
    ]


def test_a_lone_case_is_not_taken_apart():
    cases = {"y": [1, 0], "today": ["pass"] * 2, "amount": [4321, 1], "term": [17, 1]}
    text = as_text([section(Costs.binary(tp=1e6, fp=1e6, fn="0.5 * amount + 3 * term"), cases)])
    assert "1 case: 2,211.50" in text
    assert not re.search(r"4,?321|\b17\b", text)


@pytest.mark.parametrize("seed", range(8))
def test_the_arithmetic_shown_gives_the_total_shown(seed):
    random = np.random.default_rng(seed)
    cases = {
        "y": [0, 1] * 100,
        "today": ["pass"] * 200,
        "amount": random.lognormal(2 * seed, 1, 200),
        "rate": random.random(200) / 100,
        "w": random.uniform(0.5, 20, 200),
    }
    costs = Costs.binary(tp=1e12, fp=1e12, tn="12345.67 / 7", fn="987.65 + amount / 7 - 40000 * rate + amount * rate")
    found = section(costs, cases, weight="w")
    [table] = (block for block in found.blocks if isinstance(block, TextTable))
    sums = [cell for row in table.rows for cell in row if "=" in cell] + [x.split(": ")[1] for x in workings(found)]
    assert len(sums) == 4
    for text in sums:
        left, total = re.sub(r" \([^)]*\)|,", "", text).split(" = ")
        products = (part.split(" x ") for part in left.replace(" - ", " + -").split(" + "))
        by_hand = sum(Fraction(a) * Fraction(b) for a, b in products)
        assert abs(by_hand - Fraction(total)) <= Fraction(1, 200), text
    assert max(map(len, as_text([found]).splitlines())) <= 80
