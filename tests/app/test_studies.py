"""The page opens a study at the answer of its command, saves one that gives that answer, and opens no path unasked."""

import json
import os
import random
import tomllib
from contextlib import chdir
from pathlib import Path

import pytest

from app.desk import Desk
from stakes.app.inputs.study_file import saved_study
from stakes.cli.simulated import COSTS, claims

CLAIMS = "evaluate claims.csv --actual outcome --positive fraud"
BACKWARDS = 'parameters.x = { low = 100, high = 900 }\ncost.pay = { valid = 0, fraud = "x" }\ncost.check = { valid = 85, fraud = 1.125 }'  # noqa: E501
CHOICES = [
    ["--fp 85 --fn 500", "--fp 1.125 --fn '0.6 * amount' --tp 25 --unit USD", "--costs costs.toml"],
    ["--score new_model", "--score new_model --score old_model", "--lower-is-positive points --threshold 560"],
    ["", "--split split", "--in-sample", "--test-from day=2026-02-01", "--test later.csv", "--seed 3"],
    ["", "--capacity 3 --per day", "--capacity 7.125%", "--min-sensitivity 0.6", "--staff 2:40 --per day"],
    ["", "--where \"region != 'east' and amount > 1.125\"", "--by region", "--rename region=area --volume 1000"],
]
JOBS = [
    *(" ".join([CLAIMS, *map(random.Random(seed).choice, CHOICES)]) for seed in range(8)),
    f"{CLAIMS} --score new_model --min-sensitivity 80% --current 0.3",
    f"{CLAIMS} --score new_model --capacity 5%",
    f"{CLAIMS} --score new_model --fp 30 --vary fn",
    f"{CLAIMS} --score new_model --costs open.toml --vary x",
    f"{CLAIMS} --score new_model --costs costs.toml --force 'pay if amount < 100' --max-share investigate=9% "
    "--decision "
    "today --current today --by-eye 0.4 --choose 'new_model stated @ 0.4'",
    "evaluate bands.csv --frequency n --events bads --lower-is-positive band --fp 1 --fn 5",
    "evaluate later.csv --policy p.json",
    "compare a.csv --fp 30 --fn 120 --prevalence 2%",
    "compare a.csv b.csv --fp 30 --vary fn",
]
TYPED = "compare --counts 'A, new: tp=70 fn=30 fp=90 tn=810' --counts 'B: fn=40 fp=40 tp=60 n=1000' --fp 30 --fn 120"


@pytest.fixture
def files(shell):
    claims()[::8].write_csv("claims.csv")
    claims()[3::8].write_csv("later.csv")
    shell.write("costs.toml", COSTS)
    shell.write("open.toml", BACKWARDS)
    shell.write("bands.csv", "band,n,bads\n<600,1000,300\n600-649,2000,380\n650+,3000,240\n")
    shell.write("a.csv", "model,tp,fn,fp,tn\nA,70,30,90,810\n")
    shell.write("b.csv", "model,tp,fn,fp,tn\nB,60,40,40,860\n")
    os.mkdir("app")
    return Path.cwd()


def answer_of(desk):
    answered = desk.answer()
    assert answered, (desk.errors(), desk.session.inputs.remarks)
    return answered.result.to_dict()


def upload_all(desk, folder):
    while opening := desk.session.opening:
        box, name = next(iter(opening.names.items()))
        desk.bring(box, name, (folder / name).read_text())


@pytest.mark.parametrize("line", JOBS)
def test_the_command_its_study_and_the_page_after_a_restart_agree(shell, files, line):
    if "p.json" in line:
        shell.run(f"{CLAIMS} --score new_model --costs costs.toml --capacity 3 --per day --save p.json")
    expected = json.loads(shell.run(f"{line} --save-study s.toml --json").out)
    with chdir("app"):
        desk = Desk()
        desk.bring("study", "s.toml", (files / "s.toml").read_text())
        upload_all(desk, files)
        assert answer_of(desk) == expected and "Unsaved" not in desk.page
        (files / "again.toml").write_bytes(desk.save("study.toml"))
        for path in desk.session.job.made_here:
            (files / path).write_bytes(desk.save(path))
        desk.press("start-again")
        desk.session.start_with(str(files / "again.toml"))
        desk.edit({})
        assert json.loads(json.dumps(answer_of(desk)).replace(f"{files}{os.sep}", "")) == expected
    assert json.loads(shell.run("run again.toml --json").out) == expected


def test_an_uploaded_study_opens_no_path(empty, files):
    study = f"cases = '{files / 'claims.csv'}'\ncosts = 'costs.toml'\nactual = 'outcome'\nscore = 'new_model'"
    empty.bring("study", "s.toml", study)
    assert list(empty.session.opening.names.values()) == ["claims.csv", "costs.toml"]
    assert empty.session.job is None and "SIM0" not in empty.page
    empty.bring("needed.0", "later.csv", Path("later.csv").read_text())
    empty.bring("needed.1", "costs.toml", COSTS)
    assert "later.csv is not the file that s.toml" in empty.page and "Unsaved work" in empty.page


def test_unsaved_work_is_marked_and_is_not_replaced_unasked(desk):
    desk.answer()
    assert "Unsaved work" in desk.page
    study = desk.save("study.toml").decode()
    assert list(tomllib.loads(study)["sha256"]) == ["claims.csv"]
    desk.bring("study", "s.toml", study)
    assert "which is not saved" in desk.page and desk.session.current
    desk.press("drop-offered")
    desk.session.record_saving(desk.session.job)
    desk.edit({})
    assert "Unsaved work" not in desk.page
    desk.edit({"seed": "2"})
    assert "Unsaved work" in desk.page


def test_another_file_and_what_the_page_lacks_are_announced(desk, cases):
    desk.edit({"trust.0": "new_model"})
    desk.answer()
    study = 'show = "gains"\n' + desk.save("study.toml").decode()
    desk.press("start-again")
    desk.bring("cases", "s.toml", study)
    desk.bring("needed.0", "april.csv", cases.head(3000).write_csv())
    for words in ("april.csv is not the file that s.toml", "vouches for", "The page does not use show"):
        assert words in desk.page
    assert desk.answer().result.policies[0].cases == 3000
    assert tomllib.loads(desk.save("study.toml").decode())["show"] == "gains"


@pytest.mark.parametrize(
    ("text", "words"),
    [("capasity = 1", "s.toml: 'capasity' is no key"), ("command = 'sql'", "cannot show"), ("a = ", "not valid TOML")],
)
def test_a_bad_study_leaves_the_page_as_it_was(desk, text, words):
    desk.answer()
    desk.session.record_saving(desk.session.job)
    desk.bring("study", "s.toml", text)
    assert words in desk.errors()["study"] and desk.session.current


def test_a_saved_policy_opens_with_its_constraints(shell, files):
    shell.run(f"{CLAIMS} --score new_model --costs costs.toml --capacity 3 --per day --save p.json")
    expected = json.loads(shell.run("evaluate later.csv --policy p.json --json").out)
    with chdir("app"):
        desk = Desk()
        desk.bring("study", "p.json", (files / "p.json").read_text())
        desk.bring(*desk.session.opening.names, "later.csv", (files / "later.csv").read_text())
        assert answer_of(desk) == expected and "at most 3 cases a day" in desk.page


def test_saving_an_opened_study_again_keeps_its_gate_and_its_paths(shell, files):
    os.mkdir("kept")
    shell.attempt(
        f"{CLAIMS} --score new_model --costs costs.toml --decision today --current today --gate 2% --save-study "
        "kept/s.toml"
    )
    with chdir("app"):
        desk = Desk()
        desk.session.start_with(str(files / "kept" / "s.toml"))
        desk.edit({"seed": "4"})
        desk.answer()
        saved = tomllib.loads(desk.save("study.toml").decode())
    assert (saved["gate"], saved["cases"], saved["seed"]) == ("2%", "../claims.csv", 4)


def test_cases_in_place_of_a_study_get_a_message_that_goes(desk):
    desk.bring("study", "c.csv", "y,s\n1,0.5\n")
    assert "neither a study nor a saved policy" in desk.errors()["study"]
    desk.edit({"seed": "1"})
    assert desk.errors() == {}


def test_a_study_of_typed_counts_opens_as_a_pasted_table(shell, files):
    shell.run(f"{TYPED} --save-study s.toml")
    with chdir("app"):
        (desk := Desk()).session.start_with(str(files / "s.toml"))
        result = desk.answer().result
    assert (result["A, new"].total_cost, result["B"].total_cost) == (30 * 90 + 120 * 30, 30 * 40 + 120 * 40)


def test_a_study_of_monitor_opens_at_its_verdict_and_saves_again(shell, files):
    shell.run(f"{CLAIMS} --score new_model --costs costs.toml --save p.json")
    line = "monitor p.json later.csv --date day --every week --matures 7d --by region --where 'amount > 50' --json"
    expected = json.loads(shell.attempt(f"{line} --save-study s.toml").out)
    with chdir("app"):
        (desk := Desk()).session.start_with(str(files / "s.toml"))
        desk.answer()
        reviewed = desk.session.current_review
        assert reviewed.result.to_dict()["periods"] == expected["periods"] and not desk.session.opened_with
        again = tomllib.loads(saved_study(desk.session.review.study, desk.session.kept).decode())
    assert again == tomllib.loads((files / "s.toml").read_text())


def test_two_costs_replace_a_studys_table(shell, files):
    shell.run(f"{CLAIMS} --score new_model --costs costs.toml --save-study s.toml")
    plain = shell.json(f"{CLAIMS} --score new_model --fp 1 --fn 9")
    assert shell.json("run s.toml --fp 1 --fn 9")["policies"] == plain["policies"]
