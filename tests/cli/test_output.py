"""What the command looks like, and what it loads."""

import shlex
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

HEAVY = {"numpy", "polars", "scipy", "pandas", "matplotlib", "pydantic", "sqlglot"}


@pytest.mark.parametrize("line", ["--help", "evaluate --help", "rule --fp 1 --fn 5", "compare k.csv --fp 1 --fn 5"])
def test_light_commands_import_no_numeric_library(tmp_path, line):
    (tmp_path / "k.csv").write_text("model,fp,fn\nA,1,2\n")
    command = [sys.executable, "-X", "importtime", "-m", "stakes", *line.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert HEAVY & {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()} == set()


@pytest.mark.parametrize("command", ["", "demo", "compare", "rule", "evaluate", "apply", "sql"])
def test_help_has_examples(shell, command):
    assert "Example" in shell.run(f"{command} --help").out


def test_the_demo_shows_a_command_that_gives_its_result(shell):
    shown = shell.run("demo").out
    opening, command, result = shown.split("\n\n", 2)
    assert "simulated" in opening
    assert shell.run(shlex.join(command.replace("\\\n", "").split()[2:])).out == result
    assert max(map(len, shown.splitlines())) <= 80
    assert "\x1b" not in shown
    assert "simulated" in Path("stakes-demo/memo.html").read_text(encoding="utf-8")


def test_the_demo_does_not_write_over_other_files(shell):
    shell.write("costs.toml", "mine")
    shell.refuses("demo .", "costs.toml")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("costs.toml", "mine")]


def test_labels_stay_text(shell):
    name = "\x1b[31m[bold]\u202e" + "very long " * 12
    out = shell.run(f"compare --counts '{name}: tp=1 fn=1 fp=1 tn=9' --fp 1 --fn 5").out
    assert "\\x1b[31m[bold]\\u202e" in out
    assert not {"\x1b", "\u202e"} & set(out)
    assert max(map(len, out.splitlines())) <= 80


def test_wide_tables_lose_no_figure(shell):
    line = "compare --counts 'A: tp=111111111 fn=2222222 fp=3333333 tn=999999999' --fp 123456 --fn 7654321"
    out = shell.run(f"{line} --volume 1e10 --show all").out
    total, cases = 3333333 * 123456 + 2222222 * 7654321, 111111111 + 2222222 + 3333333 + 999999999
    assert f"{total:,}" in out.split("Count x cost")[1]
    assert f"{round(Fraction(total * 10**10, cases)):,}" in out.split("Policies")[1].split("Other measures")[0]
    assert max(map(len, out.splitlines())) <= 80
