"""The advice on a saved rule does not turn on whether its score is named, and allows for outcomes still to come."""

from pathlib import Path

import pytest

CHECK = "evaluate later.csv --policy p.json --frequency n"


def cases(*positives, size=100_000):
    """The scores are 0.6, 0.2 and 0.05. At these costs, a step is worth flagging from a rate of one in six."""
    steps = zip((0.6, 0.2, 0.05), positives, strict=True)
    return "y,s,n\n" + "".join(f"1,{s},{round(p * size)}\n0,{s},{round((1 - p) * size)}\n" for s, p in steps)


@pytest.fixture(autouse=True)
def saved(shell):
    shell.write("c.csv", cases(0.6, 0.2, 0.05))
    shell.run("evaluate c.csv --actual y --score s --frequency n --fp 1 --fn 5 --save p.json")


def test_a_sure_gain_of_under_two_percent_is_no_reason_to_change(shell):
    # Flagging the last step would cost 0.829 in place of 0.855, which is 1.3% of the 2.055 in all.
    shell.write("later.csv", cases(0.6, 0.2, 0.171))
    alone, with_score = shell.json(CHECK), shell.json(f"{CHECK} --score s")
    assert alone["drift"][0]["advice"] == with_score["drift"][0]["advice"]
    assert "Replace it" not in shell.run(f"{CHECK} --score s --report m.md").words
    assert Path("m.md").read_text().startswith("# The saved rule missed its promise")


def test_fewer_positives_than_promised_may_be_outcomes_yet_to_come(shell):
    shell.write("later.csv", cases(0.48, 0.14, 0.035))
    for extra in ("", "--score s", "--capacity 5%"):
        assert "have yet to come, wait for them" in shell.run(f"{CHECK} {extra}").words


def test_dearer_decisions_are_pointed_out(shell):
    rows = cases(0.6, 0.2, 0.05).splitlines()
    shell.write("later.csv", "\n".join([f"{rows[0]},done", *(f"{row},flag" for row in rows[1:])]))
    # The last step costs 95,000 when flagged, and 25,000 when passed.
    assert "look at where people overrule it: that cost 70,000" in shell.run(f"{CHECK} --decision done").words


def test_a_miss_under_a_new_capacity_is_not_blamed_on_the_cases(shell):
    words = shell.run("evaluate c.csv --policy p.json --frequency n --capacity 1000").words
    assert "missed its promise" in words and "limits that it was not made for" in words
    assert "Have the model looked at" not in words
