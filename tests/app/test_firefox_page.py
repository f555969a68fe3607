"""The main path in Firefox, from a file and from a matrix that goes through the clipboard."""

import time

import pytest
from render import firefox

from app.measuring import CUT_OFF
from app.test_purposes import STEPS

SETTLED = "() => document.querySelector('#app') && !document.body.classList.contains('unsettled')"
ENTER = "\ue007"


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def window(program, downloads, tmp_path_factory):
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    saving["browser.download.alwaysOpenPanel"] = False
    with firefox.running(program("firefox-esr"), tmp_path_factory.mktemp("profile"), saving) as started:
        yield started


def then(window, act, *arguments):
    act(*arguments)
    window.wait_until(SETTLED)


def text(window, selector):
    return " ".join(window.evaluate(f"() => document.querySelector('{selector}').innerText").split())


def test_a_credit_cutoff_from_a_file_to_its_memo(window, app, tmp_path, downloads):
    rows = (line.rpartition(",") for line in STEPS.splitlines()[1:])
    (tmp_path / "loans.csv").write_text("y,s\n" + "".join(f"{case}\n" * int(times) for case, _, times in rows))
    then(window, window.goto, app.address)
    then(window, window.click, "[name=purpose][value=credit]")
    window.send("#cases", str(tmp_path / "loans.csv"))
    window.wait_until("() => document.querySelector('#actual')")
    then(window, window.choose, "y (bad, good)")
    then(window, window.click, "[name=positive][value=bad]")
    then(window, window.choose, "Higher means more likely bad")
    then(window, window.send, "[aria-label^='What do you lose']", "70" + ENTER)
    then(window, window.send, "[aria-label^='What profit']", "10 + 2 + 2 + 2 + 2 + 1 + 1")
    # Declining the two highest scores makes 1,250 false alarms at 20 and 250 misses at 70.
    assert "42,500 cost units on 4,000 cases" in text(window, "#answer")
    window.wait_until("() => document.querySelector('#plot-answer img')?.naturalWidth")
    assert window.evaluate(CUT_OFF) == []

    window.click("[data-download='memo.html']")
    memo, deadline = downloads / "memo.html", time.monotonic() + 60
    while not (memo.exists() and b"</html>" in memo.read_bytes()) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert "42,500 cost units on 4,000 cases" in memo.read_text(encoding="utf-8")


def test_a_table_is_copied_from_another_page_and_pasted(window, app, tmp_path):
    rows = [["actual \\ predicted", "bad", "good"], ["bad", 70, 30], ["good", 90, 810]]
    table = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    (tmp_path / "sheet.html").write_text(f"<!doctype html><table>{table}</table>")
    window.goto((tmp_path / "sheet.html").as_uri())
    window.click("td")
    window.shortcut("a")
    window.shortcut("c")

    then(window, window.goto, app.address)
    then(window, window.click, "#paste")
    then(window, window.shortcut, "v")
    assert text(window, "#as-read") == "the model Really bad Really good Says bad 70 90 Says good 30 810"
    then(window, window.click, "[name=positive][value=bad]")
    for cell, cost in {"flag if bad": "0", "flag if good": "30", "pass if bad": "120", "pass if good": "0"}.items():
        window.send(f"[aria-label='Cost of {cell}']", cost)
    window.wait_until(SETTLED)
    # 90 x 30 + 30 x 120.
    assert "6,300 cost units on 1,000 cases" in text(window, "#answer")
