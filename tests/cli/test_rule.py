"""`stakes rule`, and the costs files that every command reads."""

import pytest

from stakes.core import limits

THREE_WAY = """
cost.approve = { fraud = 100, valid = 0 }
cost.review = { fraud = 5, valid = 5 }
cost.decline = { fraud = 0, valid = 20 }
"""
PLAIN = "cost.a = { x = 0, y = 1 }\ncost.b = { x = 1, y = 0 }\n"


def bands(found):
    return [tuple(band.values()) for band in found["bands"]]


def test_the_threshold_formula(shell):
    found = shell.json("rule --fp 30 --fn 120")
    assert (found["threshold"], bands(found)) == (0.2, [("pass", 0, 0.2), ("flag", 0.2, 1)])
    assert "30 / (30 + 120) = 0.2" in shell.run("rule --fp 30 --fn 120").words
    assert shell.json("rule --tp 25 --fp 25 --fn 500 --tn -5")["threshold"] == 30 / 505


def test_one_case_can_tie_exactly(shell):
    found = shell.json("rule --fp 18 --fn 42 --probability 0.3")
    assert (found["expected_cost"], found["best"]) == ({"flag": 12.6, "pass": 12.6}, ["flag", "pass"])


def test_a_dominated_and_a_reversed_matrix(shell):
    dominated = shell.json("rule --tp 50 --fp 50 --fn 40")
    assert (dominated["threshold"], bands(dominated)) == (None, [("pass", 0, 1)])
    backward = shell.json("rule --fp -3 --fn -1")
    assert bands(backward) == [("flag", 0, 0.75), ("pass", 0.75, 1)]
    assert [found["caveats"][0]["code"] for found in (dominated, backward)] == ["dominated", "reversed"]


def test_profits(shell):
    shell.write("c.toml", "profit.mail = { responds = 10, ignores = -5 }\nprofit.skip = { responds = 0, ignores = 0 }")
    assert bands(shell.json("rule --costs c.toml --positive responds")) == [("skip", 0, 1 / 3), ("mail", 1 / 3, 1)]


def test_bands_and_an_action_never_worth_taking(shell):
    shell.write("c.toml", THREE_WAY + "cost.phone = { fraud = 50, valid = 9 }")
    found = shell.json("rule --costs c.toml --positive fraud")
    assert bands(found) == [("approve", 0, 0.05), ("review", 0.05, 0.75), ("decline", 0.75, 1)]
    assert (found["threshold"], found["never"]) == (None, ["phone"])


def test_one_case_with_three_outcomes(shell):
    shell.write("c.toml", "cost.a = { x = 0, y = 10, z = 20 }\ncost.b = { z = 0, y = 5, x = 5 }")
    found = shell.json("rule --costs c.toml --probability z=0.2 --probability x=0.5 --probability y=30%")
    assert (found["expected_cost"], found["best"]) == ({"a": 7, "b": 4}, ["b"])
    shell.refuses("rule --costs c.toml", "--probability")
    shell.refuses("rule --costs c.toml --probability z=0.2 --probability x=0.5 --probability y=0.1", "0.8")


def test_a_full_costs_file_is_shown_back(shell):
    shell.write(
        "c.toml",
        '\ufeffunit = "USD"\nscope = "first year"\nomitted = ["intake"]\n'
        '[parameters]\nreview = 25\nloss = { value = 500, low = 100, high = 600, source = "audit" }\n'
        '[cost.investigate]\nfraud = "review"\nvalid = { staff = "review", goodwill = 16 }\n'
        '[cost.pay]\nfraud = "loss"\nvalid = 0\n',
    )
    assert shell.json("rule --costs c.toml --positive Fraud")["threshold"] == 41 / 516
    words = shell.run("rule --costs c.toml --positive fraud").words
    assert all(part in words for part in ("USD", "first year", "intake", "source: audit", "16 (goodwill)"))


def test_a_sheet_of_costs(shell):
    shell.write("c.csv", ",flag,pass\nbad,0,120\ngood,30,0\n")
    shell.refuses("rule --costs c.csv --positive bad", "--costs-rows")
    assert shell.json("rule --costs c.csv --costs-rows outcomes --positive bad")["threshold"] == 0.2
    shell.write("c.csv", "decision \\ actual;1;0\nflag;0;1.000\npass;4.000;0\n")
    shell.refuses("rule --costs c.csv", "--costs-decimal")
    assert shell.json("rule --costs c.csv --costs-decimal , --probability 1")["expected_cost"]["pass"] == 4000


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("cost.refuse = { good = 1 }\ncost.accept = { good = 0, bad = 5 }", ["refuse", "bad"]),
        (PLAIN + 'units = "USD"', ["'units'", "'unit'"]),
        (PLAIN + "parameters.p = { value = 1, hihg = 2 }", ["'hihg'", "'high'"]),
        (PLAIN + "parameters.p = { value = 9, low = 1, high = 2 }", ["low <= value"]),
        (PLAIN + "profit.a = { x = 0, y = 1 }", ["not both"]),
        (PLAIN + "cost.A = { x = 0, y = 1 }", ["same label"]),
        (PLAIN + "cost.c = { x = nan, y = 1 }", ["cost.c.x", "finite"]),
        (PLAIN + "cost.c = { x = true, y = 1 }", ["cost.c.x"]),
        (PLAIN + 'cost.c = { x = "1 / (2 - 2)", y = 1 }', ["c.x", "divides by zero"]),
        (PLAIN + "cost.c = { x = { value = 5, low = 1, high = 9 }, y = 1 }", ["[parameters]"]),
        ("cost.a = { x = 0, y = 1 }", ["two actions"]),
        ("cost = [", ["c.toml", "TOML"]),
        ("a = " + "[" * 5000, ["c.toml"]),
        ("#" * (limits.COSTS_FILE_BYTES + 1), ["too large"]),
        ("".join(f"cost.a{i} = {{ x = 0, y = 1 }}\n" for i in range(limits.ACTIONS + 1)), ["actions", "limit"]),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, list) else "",
)
def test_faulty_costs_files(shell, text, words):
    shell.write("c.toml", text)
    shell.refuses("rule --costs c.toml --positive x", *words)


def test_faulty_options(shell):
    shell.write("c.toml", THREE_WAY)
    shell.refuses("rule --costs c.toml", "--positive", "fraud", "valid")
    shell.refuses("rule --costs c.toml --fp 1", "not both")
    shell.refuses("rule --costs none.toml", "none.toml")
    shell.refuses("rule --fp 1 --fn 5 --probability 30", "--probability")
    shell.refuses("rule --fp 1,5 --fn 5", "decimal point")
    shell.refuses("rule --fp inf --fn 5", "finite")
