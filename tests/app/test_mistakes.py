"""A mistake is explained in the page's own words, and a file never replaces the work unasked."""

import re
from pathlib import Path

import pytest

from stakes.app import phrases
from stakes.app.inputs.cases import score_box

TOML = "cost.check = { fraud = 1, valid = 2 }\ncost.pay = { fraud = 30, valid = 0 }"
LOADED = {"check": {"fraud": "1", "valid": "2"}, "pay": {"fraud": "30", "valid": "0"}}


@pytest.mark.parametrize("box", ["cases", "dropped"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mine.toml", TOML),
        ("costs.csv", "decision \\ actual,fraud,valid\ncheck,1,2\npay,30,0\n"),
        ("mine.csv", "decision,outcome,cost\ncheck,fraud,1\ncheck,valid,2\npay,fraud,30\npay,valid,0\n"),
    ],
)
def test_a_costs_file_is_not_taken_as_cases(desk, box, name, text):
    job = desk.session.job
    desk.bring(box, name, text)
    assert desk.session.job == job and f"{name} looks like a costs file" in desk.page
    desk.press("take-offered", "costs-file")
    assert desk.table() == LOADED and desk.session.job.sources == ("claims.csv",)
    assert not list(Path().glob(".offered*"))


def test_costs_may_come_before_the_cases(empty, cases):
    empty.bring("dropped", "mine.toml", TOML)
    empty.press("take-offered", "costs-file")
    assert "The costs are loaded" in empty.page
    empty.bring("dropped", "costs of claims.csv", cases.write_csv())
    empty.edit({"actual": "outcome", "positive": "fraud"})
    assert empty.table() == LOADED


def test_a_dropped_file_waits_for_a_yes(desk):
    job, text = desk.session.job, "outcome,new_model\nfraud,0.9\nvalid,0.1\n"
    desk.bring("dropped", "claims.csv", text)
    assert desk.session.job == job and "Replace claims.csv with claims.csv?" in desk.page
    desk.press("drop-offered")
    assert desk.session.job == job and not list(Path().glob(".offered*"))
    desk.bring("dropped", "claims.csv", text)
    desk.press("take-offered", "cases")
    assert desk.session.inputs.cases.rows == 2 and desk.table()["pass"]["fraud"] == "500"


def test_a_matrix_can_be_pasted_under_the_same_stakes(desk):
    assert 'data-button="paste"' in desk.page
    desk.press("paste")
    desk.edit({"matrix.0": "actual \\ predicted,fraud,valid\nfraud,70,30\nvalid,90,810\n"})
    assert desk.answer().result["the model"].total_cost == 90 * 85 + 30 * 500


@pytest.mark.parametrize("cells", [(0, 85, 500, 0), ("", "", "", "")])
@pytest.mark.parametrize(("column", "wrong"), [("points", "score"), ("old_model", "lower_is_positive")])
def test_a_backwards_score_is_turned_round_by_a_button(desk, column, wrong, cells):
    desk.state("fraud", "valid", *cells)
    desk.edit({(box := score_box(desk.session.form, column)): wrong})
    desk.answer()
    assert set(re.findall(r'data-button="turn-round" data-on="([^"]*)"', desk.page)) == {box}
    assert "or turn the score round" in desk.page
    desk.press("turn-round", box)
    desk.answer()
    assert column not in desk.session.job.keywords.get(wrong, []) and "backwards" not in desk.page


def test_a_cutoff_that_has_gone_is_not_called_by_its_name_in_programs(desk):
    desk.edit({"threshold.0": "0.4", "current": "new_model stated @ 0.3"})
    desk.answer()
    assert list(desk.errors()) == ["current"] and "no longer among the choices" in desk.errors()["current"]
    assert "stated @" not in re.sub("<.*?>", "", desk.page)


@pytest.mark.parametrize("text", ["id,y,s\nx,bad,high\nz,good,low\n", "band,accounts,bads\n1,100,50\n2,100,25\n"])
def test_a_paste_of_something_else_is_not_sent_to_the_command(empty, text):
    empty.press("paste")
    empty.edit({"matrix.0": text})
    assert "bring it as a file" in empty.errors()["matrix.0"] and "evaluate" not in empty.errors()["matrix.0"]


def test_each_phrase_that_the_page_rewords_is_still_written_somewhere():
    package = Path(phrases.__file__).parent.parent
    texts = (path.read_text() for path in package.rglob("*.py") if "app" not in path.relative_to(package).parts)
    source = re.sub(r'"\n\s*f?"', "", "".join(texts))
    # These are put together from parts, and the tests above see them on the page.
    built = {"or pass --lower-is-positive", "or leave out --lower-is-positive", " stated @ "}
    assert [phrase for phrase in phrases._PHRASES.keys() - built if phrase not in source] == []


def test_decisions_are_not_said_to_be_in_a_file_before_it_is_saved(desk):
    desk.answer()
    desk.bring("new-cases", "new.csv", "new_model\n0.9\n0.01\nnone at all\n")
    desk.edit({"out-set_aside": "yes"})
    titles = [section.title for section in desk.session.takeaway.decide().summary]
    assert titles[:2] == ["Decisions for 2 cases are ready to save", "1 row could not be decided"]
