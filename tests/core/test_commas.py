"""A comma between digits, inside min or max."""

from pathlib import Path

import pytest

import stakes
from stakes import StakesError
from stakes.core import expression
from stakes.core.conditions import parse_condition


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("min(amount, 1,200)", "1,200"),
        ("max(amount - 1,200.50, 0)", "1,200.50"),
        ("min(1,200,amount)", "1,200"),
        ("min(amount, 0,5 * limit)", "0,5"),
        ("min(amount, 1.200,50)", "1.200,50"),
        ("min(amount, 1,20,500)", "1,20"),
    ],
)
def test_what_could_be_one_number_is_refused(text, number):
    for read, whole in ((expression.parse, text), (parse_condition, f"loss > {text}")):
        with pytest.raises(StakesError, match=f"'{number}' could be one number or two"):
            read(whole, "the text")


@pytest.mark.parametrize(
    "text",
    ["min(amount,1200)", "max(0,2*amount)", "min(amount*2,500)", "max(0,0.5*a,b)", "min(x1,200,a)", "min(a, 1, 200)"],
)
def test_what_can_only_be_two_is_read(text):
    assert expression.parse(text, "the text") == expression.parse(text.replace(",", " , "), "the text")


def test_a_list_of_codes_is_read():
    assert parse_condition("code in (100,200,300)", "x") == parse_condition("code in (100, 200, 300)", "x")


def test_the_command_refuses_it_and_a_policy_that_has_one_decides_as_it_did(shell):
    shell.write("c.csv", "y,s,amount\n1,0.9,500\n0,0.2,700\n1,0.4,3000\n0,0.6,90\n")
    line = "evaluate c.csv --actual y --score s --fp 100 --in-sample --choose 's expected-cost'"
    shell.refuses(f"{line} --fn 'min(amount, 1,200)'", "1,200")
    shell.run(f"{line} --fn 'min(amount, 900, 200)' --force 'pass if amount > max(s, 1, 999)' --save p.json")
    shell.write("old.json", Path("p.json").read_text().replace("900, 200", "900,200").replace("1, 999", "1,999"))
    # A miss costs at most 200, so a score of 1/3 is enough for a flag. The knock-out passes amounts over 999.
    cases = {"s": [0.3, 0.4, 0.9], "amount": [700, 700, 1500]}
    assert list(stakes.load_policy("old.json").decide(cases)["decision"]) == ["pass", "flag", "pass"]
