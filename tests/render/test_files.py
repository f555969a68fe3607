"""Markdown, the notebook view, and what holds for the files whatever opens them."""

import hashlib
import re
import subprocess
import sys
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from markdown_it import MarkdownIt
from render.problems import HOSTILE, evaluated, simulated

import stakes
from stakes import Costs, Counts, StakesError
from stakes.api.result import result_of
from stakes.core.results import Caveat, Cell
from stakes.render.reports import write_report

LAYOUT = ("p", "ul", "li", "table", "thead", "tbody", "tr", "th", "td")


def written(result, path):
    result.report(path)
    return path.read_text(encoding="utf-8")


def tags(html):
    return set(re.findall(r"<(\w+)", html))


def test_markdown_keeps_labels_as_text(results, tmp_path):
    html = MarkdownIt().enable(["table", "strikethrough"]).render(written(results("hostile"), tmp_path / "memo.md"))
    assert tags(html) <= {*LAYOUT, "h1", "h2", "h3", "strong", "pre", "code"}
    cells = [unescape(cell) for cell in re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", html)]
    assert {HOSTILE[0], HOSTILE[1], "_$x$"} <= set(cells)


@pytest.mark.parametrize("name", ["1. first", "- dash", "> quote", "# hash", "+ plus"])
def test_a_name_that_opens_a_line_makes_no_markup(name, tmp_path):
    result = stakes.compare({name: Counts(tp=9, fn=1, fp=1, tn=9)}, Costs.binary(fp=1, fn=1))
    html = MarkdownIt().render(written(result, tmp_path / "memo.md"))
    assert f"<p>Use {name}.</p>" in unescape(html)
    caveats = (Caveat("few", f"{name} has few cases."),)
    html = MarkdownIt().render(written(result_of(replace(result.exact, caveats=caveats)), tmp_path / "memo.md"))
    assert f"<li>{name} has few cases.</li>" in unescape(html)


def test_the_notebook_view_is_escaped(results):
    html = results("hostile")._repr_html_()
    assert tags(html) <= {*LAYOUT, "div", "style", "span", "h4", "dl", "dt", "dd"}
    assert HOSTILE[0] in unescape(html) and "\x1b" not in html


def test_the_command_records_its_input_and_leaves_pyplot_alone(tmp_path):
    counts = tmp_path / "counts.csv"
    counts.write_text("model,tp,fn,fp,tn\nA,70,30,90,810\n")
    arguments = "compare counts.csv --fp 30 --fn 120 --report memo.html --report memo.md"
    script = (
        "import atexit, sys; from stakes.cli.main import main; "
        "atexit.register(lambda: print('pyplot', 'matplotlib.pyplot' in sys.modules)); main()"
    )
    run = subprocess.run([sys.executable, "-c", script, *arguments.split()], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0 and run.stdout.split()[-2:] == [b"pyplot", b"False"]
    for name in ("memo.html", "memo.md"):
        text = (tmp_path / name).read_text(encoding="utf-8")
        for fact in (hashlib.sha256(counts.read_bytes()).hexdigest(), f"stakes {arguments}", "30 x 120 = 3,600"):
            assert fact in text


def test_the_same_result_gives_the_same_page(results, tmp_path):
    assert written(results("counts"), tmp_path / "a.html") == written(results("counts"), tmp_path / "b.HTML")


def test_a_failure_leaves_no_file(results, tmp_path):
    for name, message in (("memo.pdf", "must end in"), ("absent/memo.md", "Cannot write")):
        with pytest.raises(StakesError, match=message):
            write_report(results("counts"), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_the_page_is_small_with_the_most_models_and_segments(tmp_path):
    cases = {**simulated(), "weight": np.random.default_rng(0).uniform(1, 2, 1500)}
    costs = Costs.binary(fp="5 + 0.01 * amount", fn="0.5 * amount")
    one = evaluated(costs, cases, score="forest", by="region", weight="weight", in_sample=True).exact
    # Copies are as large as fitted models, and far quicker to make.
    names = [f"model {i}" for i in range(19)]
    copies = [(x, replace(x, name=f"{name} {x.rule}", model=name)) for x in one.policies if x.model for name in names]
    findings = replace(
        one,
        policies=(*one.policies, *(copy for _, copy in copies)),
        sums={**one.sums, **{copy.name: one.sums[policy.name] for policy, copy in copies}},
        models=(*one.models, *(replace(one.models[0], name=name) for name in names)),
        segments=tuple(replace(one.segments[0], segment=f"branch {i}") for i in range(1000)),
    )
    page = written(result_of(findings), tmp_path / "memo.html")
    assert len(page.encode()) < 2_000_000
    assert 'id="slider"' in page and "branch 999" in page


@pytest.mark.slow
@pytest.mark.parametrize(("count", "editable"), [(12.0, True), (1234.56789012, False)])
def test_the_page_is_small_with_the_most_classes(results, tmp_path, count, editable):
    small, labels = results("counts").exact, [f"class {i}" for i in range(50)]
    costs = Costs.table({a: {y: abs(i - j) for j, y in enumerate(labels)} for i, a in enumerate(labels)})
    cells = tuple(Cell(a, y, count, 49, 49 * count) for a in labels for y in labels)
    policies = tuple(replace(small["B"], name=f"model {i}", cells=cells, savings=()) for i in range(100))
    findings = replace(
        small,
        costs=costs,
        policies=policies,
        sums={policy.name: [[[count]] * 50] * 50 for policy in policies},
        best=("model 0",),
        recommended="model 0",
        reference=None,
        flag=None,
        break_even=None,
        leeway=(),
    )
    page = written(result_of(findings), tmp_path / "memo.html")
    assert len(page.encode()) < 2_000_000
    assert ('id="input-2499"' in page) is editable


def test_a_page_that_would_be_too_large_says_what_it_leaves_out(results, tmp_path, monkeypatch):
    monkeypatch.setattr("stakes.render.memo.payload._MOST_BYTES", 100)
    monkeypatch.setattr("stakes.render.memo.page._MOST_BYTES", 100)
    page = written(results("counts"), tmp_path / "memo.html")
    assert "too many policies and cells" in page and "The first 3 of 4 rows" in page
    assert "<script" not in page
