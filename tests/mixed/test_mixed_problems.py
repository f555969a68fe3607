"""What must hold of any problem, checked on random mixes of options. `--problems 500` draws more of them."""

import html
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from mixed.lookup import read_rule
from mixed.problems import A_DAY, DAYS, ROWS, VOLUME, drawn, loans
from mixed.typed_in import typed_in
from suites import slow_except

import stakes
from stakes.render.charts.gallery import Gallery

FIGURE = re.compile(r"(?<![\w.])-?\d[\d,]*(?:\.\d+)?")
FRESH_FILES = VOLUME // ROWS
QUICK = [0, 3]
# A fixed cost once swayed the size of a team by the volume, and the simplex method stalled.
ONCE_FAILED = [70, 471]


def pytest_generate_tests(metafunc):
    seeds = sorted({*range(metafunc.config.getoption("--problems")), *QUICK, *ONCE_FAILED})
    metafunc.parametrize("seed", slow_except(seeds, QUICK))


@pytest.fixture(autouse=True)
def without_charts(monkeypatch):
    """They take most of a memo's time."""
    monkeypatch.setattr("stakes.render.memo.page.gallery", lambda findings: Gallery(None, [], []))


def number(text):
    return float(text.replace(",", ""))


def rounding(text):
    """How far the printed figure can be from the true one. Trailing zeros of a whole number may be rounding."""
    whole, _, decimals = text.replace(",", "").partition(".")
    return 0.5001 * 10.0 ** (-len(decimals) if decimals else len(whole) - len(whole.rstrip("0") or whole))


def text_of(page):
    return html.unescape(re.sub(r"<(script|style).*?</\1>|<[^>]+>", "", page, flags=re.DOTALL))


def squeezed(text):
    return re.sub(r"[\s*\\]", "", text)


def test_ten_times_the_volume_scales_each_figure_by_ten_or_by_one(shell, seed):
    problem, memos = replace(drawn(seed), volume=VOLUME), []
    for times in (1, 10):
        shell.run(f"{problem.write(times)} --report memo.md")
        memos.append(Path("memo.md").read_text(encoding="utf-8").partition("\n```")[0])
    # The files' digests differ, and one place more is no tenth of anything.
    lines = ([x for x in memo.splitlines() if not re.search(r"SHA-256|costs.toml|01 cases \|", x)] for memo in memos)
    for small, large in zip(*lines, strict=True):
        assert FIGURE.sub("N", small) == FIGURE.sub("N", large)
        for one, ten in zip(FIGURE.finditer(small), FIGURE.findall(large), strict=True):
            is_scaled = abs(10 * number(one[0]) - number(ten)) <= 10 * rounding(one[0]) + rounding(ten)
            says_so = re.match(r" (EUR|\w+ units?)( more| less)? per 36,000 cases", small[one.end() :])
            assert is_scaled or (one[0] == ten and not says_so), (small, large)


@pytest.mark.filterwarnings("ignore:The knock-outs alone exceed")
def test_every_output_gives_the_same_figures_and_a_rule_that_keeps_its_promise(shell, seed):
    """One test, so that each problem is solved as few times as can be."""
    problem = drawn(seed)
    line = problem.write()
    printed = shell.run(f"{line} --save rule.json --report memo.md --report memo.html --report memo.xlsx")
    memo, policy = Path("memo.md").read_text(encoding="utf-8"), stakes.load_policy("rule.json")
    page = text_of(Path("memo.html").read_text(encoding="utf-8"))
    document = rerun_as_printed(shell, memo, page)
    described = document[document["chosen"] or document["recommended"]]
    assert policy.name == described["name"]
    assert not re.search(r"\.\d*[1-9]\d{9}|\de-\d\d", printed.words + memo.partition("\n```")[0] + page)

    for sentence in sentences_of(memo):
        assert squeezed(sentence) in squeezed(page)
        assert squeezed(before_the_costs(sentence)) in squeezed(printed.out)
    check_the_rivals(memo)
    check_the_app(shell, problem, line, memo, described)

    batches = [loans(10**6 + seed * FRESH_FILES + x) for x in range(FRESH_FILES)]
    is_for_the_volume = problem.volume and "--per" not in problem.options
    fresh = pl.concat(map(policy.decide, [pl.concat(batches)] if is_for_the_volume else batches))
    first_step = (
        policy.decide(fresh.drop("decision", "expected_cost", problem.score, strict=False)) if policy.awaited else fresh
    )
    if described["rule"] != "combined" or problem.price:  # Otherwise the table is by the second score.
        check_the_table(problem, memo, first_step if described["rule"] == "combined" else fresh, described)
    purchases = (first_step["decision"] == f"get {problem.score}").sum()
    check_the_promise(problem, fresh, purchases, document, described)
    check_the_headline(problem, printed.words, document, described)


def answer_of(memo):
    return memo.partition("## The answer")[2].partition("## The evidence")[0]


def sentences_of(memo):
    return re.findall(r"^(?:- \*\*.*?\*\*|  - |- )?([^|#\n].*)", answer_of(memo), re.MULTILINE)


def before_the_costs(sentence):
    """Only a memo repeats the costs, for a reader who did not type them."""
    return re.split(r" \w+s assumed", sentence)[0]


def rerun_as_printed(shell, memo, page):
    """Runs the memo's command, which must save the same rule, and returns its JSON."""
    [command] = re.findall(r"^stakes (.*)", memo, re.MULTILINE)
    assert command in page
    saved = json.loads(Path("rule.json").read_text())
    document = shell.json(re.sub(r" --report \S+", "", command))
    assert json.loads(Path("rule.json").read_text()) == saved
    return document


def check_the_rivals(memo):
    """Each choice that "Sure?" puts in quotes has a row in the table."""
    answer = answer_of(memo).lower()
    for line in re.findall(r"^- \*\*sure\?.*", answer, re.MULTILINE):
        assert [
            name for name in re.findall(r'"(.*?)"', line) if not re.search(rf"\| \W*{re.escape(name)}", answer)
        ] == []


def check_the_app(shell, problem, line, memo, described):
    desk = typed_in(problem, shlex.split(line.partition("costs.toml")[2]))
    result = desk.answer().result
    assert desk.errors() == {} and result.described == described["name"]
    shown = squeezed(text_of(desk.page))
    # The app calls an option by its box.
    pieces = (piece for sentence in sentences_of(memo) for piece in re.split(r"--\w+", before_the_costs(sentence)))
    assert [piece for piece in pieces if squeezed(piece) not in shown] == []
    ours, theirs = json.loads(desk.save("policy.json")), json.loads(Path("rule.json").read_text())
    assert ours["rule"] == theirs["rule"] and ours["promise"] == theirs["promise"]
    costs_file = desk.session.current.job.costs_name
    Path(costs_file).write_bytes(desk.save(costs_file))
    assert shell.json(result.reproduce.removeprefix("stakes "))[described["name"]] == described


def check_the_headline(problem, words, document, described):
    """The terminal and the workbook against the JSON's totals, which are put on the headline's scale by hand."""

    def scaled(policy):
        if problem.volume:
            return (policy["total_cost"] - policy["fixed_cost"]) * problem.volume / policy["cases"] + policy[
                "fixed_cost"
            ]
        return policy["total_cost"] * (A_DAY / policy["cases"] if scale == "a day" else 1)

    total, scale = re.search(r"(?:Costs|Earns) \S+ .*?; (\S+) .*?(a day|(?:on|per) \S+ cases)", words).groups()
    cost = -scaled(described) if problem.is_profit else scaled(described)
    assert number(total) == pytest.approx(cost, abs=rounding(total))
    figures = [cost]
    if saving := re.search(r"(?:Saves|Gains) (\S+) (?:EUR|\w+ units?) (.*?) \(likely", words):
        figures.append(scaled(document[document["reference"]]) - scaled(described))
        assert (number(saving[1]), saving[2]) == (pytest.approx(figures[1], abs=rounding(saving[1])), scale)
    rows = list(openpyxl.load_workbook("memo.xlsx", data_only=True)["Answer"].values)
    assert any(all(pytest.approx(figure) in row for figure in figures) for row in rows)


def check_the_table(problem, memo, fresh, described):
    if (table := read_rule(memo)) is None:
        assert described["model"] is None or described["rule"] == "given"
        return
    if "knock-out" in problem.drawn:
        assert "First decline if age" in memo
        assert set(fresh.filter(pl.col("age") < 18)["decision"]) == {"decline"}
        fresh = fresh.filter(pl.col("age") >= 18)
    read, decided = table.decide(fresh), fresh["decision"].to_numpy()
    is_clear = read != ""
    assert is_clear.mean() > 0.5
    if not re.search(r"at most \d|Past \d", answer_of(memo).partition("\n- **")[0]):
        is_clear &= ~table.is_on_an_edge(fresh)
        may_stray = "need not lie between their cuts" in memo
        assert (read == decided)[is_clear].mean() >= (0.99 if may_stray else 1)
        return
    # The table is for an average batch, so on any one day some cases near a cut go the other way.
    assert (read == decided)[is_clear].mean() > 0.9
    for action in set(read[is_clear]):
        assert (decided[read == action] == action).mean() > 0.5, action


def check_the_promise(problem, fresh, purchases, document, described):
    cost = problem.cost_of(fresh).sum() + FRESH_FILES * DAYS * problem.pay * (document["staffing"] or {}).get(
        "staff", 0
    )
    cost += problem.price * purchases
    if problem.overtime:
        taken = (fresh["decision"] == problem.limited).to_numpy().reshape(-1, A_DAY).sum(axis=1)
        cost += problem.overtime * np.maximum(taken - 8, 0).sum()
    on_judged_cases = cost * described["cases"] / (FRESH_FILES * ROWS) + described["fixed_cost"]
    # Twice a 95% interval is about four standard errors, which hundreds of problems should all stay within.
    promised = described["total_cost"]
    assert 2 * (described["low"] - promised) < on_judged_cases - promised < 2 * (described["high"] - promised)
