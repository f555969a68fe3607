"""The examples in the README, the manual and the docstrings run, and print what they show."""

import doctest
import re
import shlex
from importlib import import_module
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The Spark tests run the example of the Spark page, in their one session.
EXECUTED = [page for page in PAGES if page != ROOT / "docs" / "how-to" / "spark.md"]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def check_commands(shell, text):
    assert text.startswith("$ ")
    for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, _, shown = example.replace("\\\n", " ").partition("\n")
        program, *arguments = shlex.split(command)
        assert program == "stakes"
        done = shell.run(shlex.join(arguments))
        if shown:
            check_output(done.words, shown, command)


def check_output(rest, shown, command):
    """Only a line of `...` stands for output that is left out. Line breaks and padding may differ."""
    first, *pieces = (" ".join(piece.split()) for piece in re.split(r"^\.\.\.$", shown, flags=re.MULTILINE))
    assert (rest[: len(first)] if pieces else rest) == first, command
    rest = rest[len(first) :]
    for wanted in pieces:
        assert wanted in rest, command
        rest = rest[rest.index(wanted) + len(wanted) :]
    assert not (pieces and pieces[-1] and rest), command


@pytest.mark.parametrize("page", EXECUTED, ids=name_of)
def test_examples(shell, page):
    from stakes.cli.simulated import COSTS, claims

    matplotlib.use("agg")
    claims().write_csv("claims.csv")
    shell.write("costs.toml", COSTS)
    names = {}
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    # The script that makes a page's sample files stands at its end, out of the reader's way.
    for language, text in sorted(blocks, key=lambda block: not block[1].startswith("# simulate.py\n")):
        if language == "console":
            check_commands(shell, text)
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
            shell.capsys.readouterr()
        elif named := re.match(r"# ([\w.]+\.(?:toml|csv))\n", text):
            shell.write(named[1], text[named.end() :])


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
            assert anchor in anchors, f"{target}#{anchor}"


@pytest.mark.parametrize(
    "path", [p for p in sorted((ROOT / "src").rglob("*.py")) if ">>> " in p.read_text("utf-8")], ids=lambda p: p.stem
)
def test_docstrings(path, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    module = import_module(".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"))
    assert doctest.testmod(module).failed == 0
