"""The examples in the README, the manual and the docstrings run, and print what they show."""

import doctest
import re
import shlex
from importlib import import_module
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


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


# The Spark tests run that page's example, in their one session.
@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "spark.md"], ids=lambda page: page.name)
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]


def test_the_reference_lists_every_option_and_caveat():
    from stakes.cli.main import COMMANDS, load_command

    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    options = {name for command in map(load_command, COMMANDS) for option in command.params for name in option.opts}
    assert [name for name in options if name.startswith("--") and name not in manual] == []
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    assert [code for code in re.findall(r'Caveat\(\s*"([\w-]+)"', source) if f"`{code}`" not in manual] == []


def test_the_manual_explains_every_section_and_where_each_caveat_goes():
    from stakes.render.answer import caveats
    from stakes.render.details import DETAILS

    answer, reference = ((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("answer.md", "reference.md"))
    assert [name for name in DETAILS if f"| `{name}` |" not in answer or f"`{name}`" not in reference] == []
    placed = caveats._COULD_CHANGE_THE_DECISION | caveats._ON_REQUEST
    assert [code for code in placed if f"`{code}`" not in answer] == []


@pytest.mark.parametrize(
    "path", [p for p in sorted((ROOT / "src").rglob("*.py")) if ">>> " in p.read_text("utf-8")], ids=lambda p: p.stem
)
def test_docstrings(path, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    module = import_module(".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"))
    assert doctest.testmod(module).failed == 0
