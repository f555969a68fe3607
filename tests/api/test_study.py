"""A study holds a whole job: what it takes, what it refuses, and that it gives the answer of its command."""

import json
import random
import re
import shlex
import tomllib
from html import unescape
from pathlib import Path

import fastjsonschema
import pytest

import stakes
from stakes.api.options.commands import TAKES
from stakes.api.study.keys import keys_of, outputs_of
from stakes.cli.main import load_command
from stakes.cli.simulated import COSTS, claims

STORED = Path(__file__).with_name("study-format-1")
STEPS = (STORED / "cases.csv").read_text()
BASE = "cases = 'c.csv'\nactual = 'y'\nscore = 's'\nfrequency = 'n'\nin_sample = true\n"
PLAIN = f"{BASE}fp = 1\nfn = 10\n"
JOB = "evaluate c.csv --actual y --score s --frequency n --in-sample --fp 1 --fn 10"


@pytest.fixture(autouse=True)
def cases(shell):
    shell.write("c.csv", STEPS)


def cost(result):
    return result[result.recommended].total_cost


def test_the_stored_studies_give_what_they_did():
    # Both flag the top two steps: 125 false alarms, and 25 misses at 10.
    assert cost(stakes.run(STORED / "by-hand.toml")) == 375
    saved = stakes.run(STORED / "saved.toml")
    assert (cost(saved), saved.costs.unit, saved["s stated @ 0.5"].total_cost) == (375, "EUR", 550)
    assert "study-file-changed" not in [each.code for each in saved.caveats]


@pytest.mark.parametrize("name", TAKES)
def test_every_option_of_a_command_is_a_key_or_an_output(name):
    own = {each.name for each in load_command(name).params} - {"as_json"}
    assert own - outputs_of(name) == set(keys_of(name))


OPTIONS = [
    [
        "--fp 85 --fn 500",
        "--fp 85 --fn '0.6 * amount' --tp 25 --unit USD",
        "--costs costs.toml",
        "--fp 9 --vary fn",
        "",
    ],
    ["--score new_model", "--score new_model --score old_model", "--lower-is-positive points"],
    ["", "--split split", "--in-sample", "--test-from day=2026-02-01", "--test sub/later.csv", "--seed 3"],
    ["", "--capacity 3 --per day", "--capacity 7.5%", "--min-sensitivity 0.6", "--capacity 100 --realtime"],
    ["", "--where \"region != 'east'\"", "--drop-missing", "--cluster claim_id", "--rename region=area"],
]


@pytest.mark.parametrize("seed", range(12))
def test_a_random_job_its_study_and_its_memos_study_give_the_same(shell, seed):
    Path("sub").mkdir()
    claims()[::8].write_csv("claims.csv")
    claims()[3::8].write_csv("sub/later.csv")
    shell.write("costs.toml", COSTS)
    chosen = " ".join(map(random.Random(seed).choice, OPTIONS))
    line = f"evaluate claims.csv --actual outcome --positive fraud {chosen}"
    first = shell.json(f"{line} --save-study sub/s.toml --report m.md")
    Path("costs.toml").unlink()
    assert shell.json("run sub/s.toml") == first
    assert stakes.run("sub/s.toml").to_dict() == json.loads(shell.run("run sub/s.toml --json").out)
    carried = re.search(r"```toml\n(.*)```", Path("m.md").read_text(), re.DOTALL)[1]
    assert "sub" not in carried
    shell.write("carried.toml", carried.replace("later.csv", "sub/later.csv"))
    assert shell.json("run carried.toml") == first


@pytest.mark.parametrize(
    ("line", "outputs"),
    [
        ("compare --counts 'A: tp=70 fn=30 fp=90 tn=810' --fp 30 --vary fn", ""),
        ("compare counts.csv --fp 30 --fn 120 --prevalence 2%", ""),
        ("rule --fp 18 --fn 42 --probability 0.3", ""),
        ("sql p.json --dialect duckdb", ""),
        ("apply p.json c.csv --decision-column act", "-o out.csv"),
        ("monitor p.json dated.csv --date day --matures 0d --as-of 2026-04-01 --frequency n", ""),
    ],
)
def test_any_command_writes_its_study(shell, line, outputs):
    shell.write("counts.csv", "model,tp,fn,fp,tn\nA,70,30,90,810\n")
    shell.write("dated.csv", STEPS.replace("\n", ",2026-01-05\n").replace("2026-01-05", "day", 1))
    shell.run(f"{JOB} --save p.json")
    first = json.loads(shell.run(f"{line} {outputs} --save-study s.toml --json").out)
    assert "out.csv" not in Path("s.toml").read_text()
    assert json.loads(shell.run(f"run s.toml {outputs} --json").out) == first
    found = stakes.run("s.toml", **({"output": "out.csv"} if outputs else {}))
    assert found == first["sql"] if isinstance(found, str) else found.to_dict() == first


def test_options_replace_the_files(shell):
    shell.write("s.toml", f"{PLAIN}capacity = 100\n")
    shell.write("k.toml", "cost.flag = { 1 = 0, 0 = 1 }\ncost.pass = { 1 = 2, 0 = 0 }\n")
    totals = {"": 550, "--capacity 200": 375, "--without capacity": 255, "--fn 4": 250, "--costs k.toml": 150}
    for options, total in totals.items():
        assert shell.json(f"run s.toml {options}")["s tuned"]["total_cost"] == total
    assert cost(stakes.run("s.toml", capacity=None)) == 255
    assert cost(stakes.run("s.toml", costs=stakes.Costs.binary(fp=1, fn=4))) == 250
    shell.refuses("run s.toml --split n", "Add --without in_sample")
    shell.refuses("run s.toml --without capasity", "Did you mean 'capacity'")
    with pytest.raises(stakes.StakesError, match="no option 'capasity'"):
        stakes.run("s.toml", capasity=1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{PLAIN}min-sensitivity = 0.9", ["'min-sensitivity'", "Did you mean 'min_sensitivity'"]),
        (f"{PLAIN}report = 'm.html'", ["is an output"]),
        (f"{PLAIN}save_study = 'x.toml'", ["is an output"]),
        (f"{PLAIN}matures = '9d'", ["a key for 'monitor'"]),
        (f"{PLAIN}format = 2", ["Upgrade"]),
        (f"{PLAIN}command = 'app'", ["no command for a study"]),
        (f"{PLAIN}realtime = 'no'", ["true or false"]),
        (f"{PLAIN}seed = 1.5", ["a whole number"]),
        (f"{PLAIN}where = ['a', 'b']", ["not a list"]),
        (f"{PLAIN}test = {{ y = [1, 0] }}", ["the name of a file, not a table"]),
        (f"{BASE}[costs]\ncapacity = 5", ["'capacity' stands under [costs]"]),
        (f"{BASE}[costs.cost.flag]\n1 = 0\n0 = 1\n[costs.cost.pass]\n1 = 5\n0 = 0\ncapacity = 5", ["'capacity'"]),
        (f"{BASE}[costs]", ["[cost.ACTION]"]),
        (f"{PLAIN}[costs.cost.flag]\n1 = 0", ["not both"]),
        (COSTS, ["belongs in a costs file"]),
        ("actual = 'y'", ["names no cases"]),
        ("cases = ", ["not valid TOML"]),
    ],
)
def test_refusals(shell, text, words):
    shell.write("s.toml", text)
    shell.refuses("run s.toml", *words)


def test_no_output_replaces_a_study_or_an_input(shell):
    shell.write("s.toml", PLAIN)
    shell.write("k.toml", "cost.flag = { 1 = 0, 0 = 1 }\ncost.pass = { 1 = 2, 0 = 0 }\n")
    shell.refuses("run s.toml --save s.toml", "is an input")
    shell.refuses("run s.toml --costs k.toml --save-study k.toml", "is an input")
    shell.refuses(f"{JOB} --save x.toml --save-study x.toml", "same file name")
    shell.refuses(f"{JOB} --capacity x --save-study x.toml", "--capacity")
    with pytest.raises(stakes.StakesError, match="is an input"):
        stakes.run("s.toml").report(Path("s.html").symlink_to("s.toml") or "s.html")
    assert Path("s.toml").read_text() == PLAIN and not Path("x.toml").exists()


def test_trust_is_announced_on_other_cases_only(shell):
    shell.write("s.toml", f"{PLAIN}trust = 's'\n")
    shell.write("d.csv", STEPS)
    for options, is_announced in {"": False, "./c.csv": False, "d.csv": True, "d.csv --trust s": False}.items():
        assert ("Warning: The study vouches for 's'" in shell.run(f"run s.toml {options}").words) == is_announced
    assert stakes.run("s.toml", "d.csv").caveats[0].code == "trust-carried-over"
    shell.write("s.toml", f"{PLAIN}trust = 's'\nsha256 = {{ 'c.csv' = 'abc' }}\n")
    assert {"study-file-changed", "trust-carried-over"} <= {each.code for each in stakes.run("s.toml").caveats}


def test_a_python_call_has_a_study_without_its_rows(shell):
    cases = {"y": ["bad", "ok", "bad", "ok"], "s": [0.91, 0.12, 0.73, 0.34]}
    options = {"actual": "y", "positive": "bad", "score": "s", "in_sample": True}
    for costs in (stakes.Costs.binary(fp=1, fn=5), stakes.Costs.binary(fp=1, fn="x", parameters={"x": 5})):
        result = stakes.evaluate(cases, costs, **options, capacity={"flag": 1})
        shell.write("s.toml", result.study)
        assert "0.91" not in result.study and cost(stakes.run("s.toml", cases)) == 5
    assert stakes.evaluate(cases, stakes.Costs.binary(fp=1, fn=[1, 2, 3, 4]), **options).study is None


def test_the_page_carries_a_study_with_hostile_text_as_text(shell):
    where = "s > 0 or y == '</pre><b>'"
    shell.run(f"{JOB} --where {shlex.quote(where)} --report m.html")
    shown = re.search(r'<pre id="study">(.*?)</pre>', Path("m.html").read_text(), re.DOTALL)[1]
    assert tomllib.loads(unescape(shown))["where"] == where


def test_the_demo_writes_the_study_of_its_answer(shell):
    assert json.loads(shell.run("demo d --json").out) == json.loads(shell.run("run d/study.toml --json").out)


def test_the_schema_accepts_studies_and_refuses_slips(shell):
    validate = fastjsonschema.compile(json.loads(shell.run("run --schema").out))
    for study in (*(tomllib.loads(x.read_text()) for x in STORED.glob("*.toml")), {"command": "monitor", "on": "id"}):
        validate(study)
    for slip in ({"capasity": 1}, {"matures": "9d"}, {"in_sample": "yes"}, {"report": "m.md"}):
        with pytest.raises(fastjsonschema.JsonSchemaValueException):
            validate(slip)
