"""The manual's reference agrees with the code."""

import importlib.util
import json
import re
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import get_args, get_origin

import pytest

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs" / "reference"


@pytest.fixture(scope="module")
def generator():
    spec = importlib.util.spec_from_file_location("reference", ROOT / "tools" / "reference.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def read(name):
    return (REFERENCE / name).read_text(encoding="utf-8")


def test_the_generated_pages_are_up_to_date(generator):
    stale = [name for name, text in generator.pages().items() if read(name) != text]
    assert stale == [], "Run `make reference`, and commit the pages."


def test_the_reference_lists_every_option_and_caveat():
    from stakes.cli.main import COMMANDS, load_command

    # The options that `--help` hides are for a sheet of costs.
    documented = set(re.findall(r"--[a-z-]+", read("commands.md") + read("costs.md")))
    options = {name for command in map(load_command, COMMANDS) for option in command.params for name in option.opts}
    assert {name for name in options if name.startswith("--")} - documented == set()
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    assert set(re.findall(r'Caveat\(\s*"([\w-]+)"', source)) - caveat_places().keys() == set()


def test_the_reference_explains_every_section_and_where_each_caveat_goes():
    from stakes.render.answer import caveats
    from stakes.render.details import DETAILS

    assert [name for name in DETAILS if f"| `{name}` |" not in read("output.md")] == []
    places = {
        **dict.fromkeys(caveat_places(), "Note"),
        **dict.fromkeys(caveats._ON_REQUEST, "On request"),
        **dict.fromkeys(caveats._COULD_CHANGE_THE_DECISION, "Warning"),
        **dict.fromkeys(caveats.VOIDING_CAVEATS, "Grave warning"),
    }
    assert caveat_places() == places


def caveat_places():
    return dict(re.findall(r"^\| `([\w-]+)` \| (Grave warning|Warning|Note|On request) \|", read("output.md"), re.M))


def check_json(generator, value, kind, path, seen):
    """That a value has the documented type and keys. The names of the objects in it are added to `seen`."""
    kinds = generator.alternatives(kind)
    if not isinstance(value, dict | list):
        fits = {int: {int, float, Fraction}, float: {float, Fraction}}.get(type(value), {type(value)})
        assert fits & set(kinds), f"{path} is {value!r}"
        return
    (kind,) = (each for each in kinds if each is not type(None))
    if shape := generator.shape_of(kind):
        assert value.keys() == shape.keys.keys(), path
        seen.add(shape.name)
        for name, key in shape.keys.items():
            check_json(generator, value[name], key.kind, f"{path}.{name}", seen)
    elif container := get_origin(kind):
        assert isinstance(value, dict) == (container is Mapping), path
        for item in value.values() if container is Mapping else value:
            check_json(generator, item, get_args(kind)[container is Mapping], f"{path}[]", seen)
    else:
        assert path.endswith(".costs")


CASES = "claims.csv --actual outcome --positive fraud --score new_model"
RUNS = {
    "evaluate and compare": [
        f"evaluate {CASES} --score old_model --costs costs.toml --split split --capacity 15 --per day --by region"
        " --force 'pay if amount < 100' --vary review --save policy.json",
        f"evaluate {CASES} --fp 85 --fn 500 --min-sensitivity 60% --decision today_flag --current today_flag",
        f"evaluate {CASES} --costs costs.toml --in-sample --staff 8:400 --per day --realtime",
        f"evaluate {CASES} --costs costs.toml --in-sample --decision today --current today --unobserved pay --gate 2%",
        "evaluate claims.csv --policy policy.json",
        f"evaluate {CASES} --fp 85 --vary fn",
        f"evaluate {CASES} --score old_model --costs costs.toml --in-sample --price new_model=4 --combine",
        "compare --counts 'A: tp=70 fn=30 fp=90 tn=810' --counts 'B: fn=45 fp=20' --fp 30 --fn 120",
        "compare --counts 'A: sensitivity=0.9 specificity=0.8' --prevalence 2% --fp 10 --fn 500 --vary fn --vary fp",
    ],
    "evaluate without costs": [f"evaluate {CASES} --score old_model --threshold 0.3 --min-sensitivity 80%"],
    "rule": ["rule --fp 30 --fn 120", "rule --fp 18 --fn 42 --probability 0.3"],
    "apply": ["apply policy.json claims.csv -o out.csv", "apply policy.json gaps.csv -o out.csv --set-aside aside.csv"],
    "monitor": ["monitor policy.json twice.csv --date day --every week --matures 7d --by region"],
    "sql": ["sql policy.json"],
}


def test_real_output_has_the_documented_keys_and_types(generator, shell):
    import polars as pl

    from stakes.cli.simulated import COSTS, claims

    cases = (
        claims()
        .gather_every(5)
        .with_columns(today_flag=pl.col("today").replace({"pay": "pass", "investigate": "flag"}))
    )
    cases.write_csv("claims.csv")
    cases.with_columns(amount=pl.col("amount").shift()).write_csv("gaps.csv")
    cases.with_columns(pl.col("amount") * 2).write_csv("twice.csv")
    shell.write("costs.toml", COSTS)
    seen = set()
    for document in generator.documents():
        for line in RUNS[document.name]:
            check_json(generator, json.loads(shell.attempt(f"{line} --json").out), document, document.name, seen)
    assert set(re.findall(r"^### (.*)", read("json.md"), re.M)) <= seen, "Add a run that prints these objects."


def test_the_links_of_the_changelog_lead_somewhere(generator):
    for target, anchor in re.findall(r"\]\((docs/[^)#]*)(#[^)]*)?\)", (ROOT / "CHANGELOG.md").read_text("utf-8")):
        headings = re.findall(r"^#+ (.*)", (ROOT / target).read_text("utf-8"), re.M)
        assert not anchor or anchor in map(generator.anchor, headings), target + anchor
