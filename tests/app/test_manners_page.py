"""How the page behaves: bad input, reloads, slow replies, the keyboard and a narrow window."""

import re
from pathlib import Path

import polars as pl
import pytest
from suites import library

CLAIMS = "evaluate claims.csv --actual outcome --positive fraud --score new_model"


@pytest.fixture
def answered(user, cases):
    user.start_on_claims()
    user.state(**{"flag": {"fraud": 0, "valid": 85}, "pass": {"fraud": 500, "valid": 0}})
    return user


def expect(locator):
    return library("playwright.sync_api").expect(locator)


def hold(page, route):
    """Keeps back the next request to that route. The list gets it, to be let go."""
    held = []
    page.route(re.compile(f"/{route}\\?"), lambda request: held.append(request), times=1)
    return held


def wait_for(page, held):
    while not held:
        page.wait_for_timeout(20)
    return held[0]


def test_bad_input_is_named_beside_its_box_and_loses_nothing(answered):
    user, title = answered, answered.text("#answer h1")
    for label, text, cause in [
        ("Cost of pass if fraud", "0.6 * amont", "Did you mean 'amount'?"),
        ("Cost of flag if valid", "1.250", "could be 1250 or 1.25"),
        ("Capacity: flag", "lots", "'lots' is not a number"),
        ("Only rows where", "regoin == 'north'", "has no column 'regoin'"),
    ]:
        before = user.box(label).input_value()
        user.enter({label: text})
        assert cause in user.error_at(label)
        assert not user.looks_current and "out of date" in user.text("#blocked")
        user.page.reload()
        assert cause in user.error_at(label) and user.box(label).input_value() == text
        user.enter({label: before})
        assert user.looks_current and user.text(".error") == ""

    Path("scan.pdf").write_bytes(b"%PDF-1.7")
    user.enter({"File of cases": Path("scan.pdf")})
    assert user.error_at("File of cases").startswith("scan.pdf is a PDF.")
    assert user.text("#answer h1") == title and user.looks_current


def test_a_file_past_the_limit_is_refused_without_being_sent(user):
    with open("huge.csv", "wb") as file:
        file.truncate(500_000_001)
    with user.page.expect_request(re.compile("/upload")) as sent:
        user.enter({"File of cases": Path("huge.csv")})
    assert sent.value.all_headers()["content-length"] == "0"
    assert re.search("over 500 MB.*stakes app FILE", user.error_at("File of cases"))


def test_a_dropped_file_is_taken(user):
    user.wait()
    drop = "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.csv')); return data }"
    user.page.dispatch_event("#start", "drop", {"dataTransfer": user.page.evaluate_handle(drop, "y,s\n0,0.1\n1,0.9")})
    assert "a.csv 2 rows, 2 columns" in user.text("#at-cases")

    longer = user.page.evaluate_handle(drop, "y,s\n0,0.1\n1,0.9\n1,0.8")
    user.page.dispatch_event("#see", "drop", {"dataTransfer": longer})
    assert "Replace a.csv with a.csv?" in user.text("#offered") and "2 rows" in user.text("#at-cases")
    user.page.keyboard.press("Tab")
    user.page.keyboard.press("Enter")
    assert "a.csv 3 rows" in user.text("#at-cases")


def test_a_slow_reply_never_replaces_a_newer_one(answered):
    user, page = answered, answered.page
    held = hold(page, "answer")
    user.box("Cost of pass if fraud").fill("100")
    slow = wait_for(page, held)
    old_reply = slow.fetch()
    assert not user.looks_current
    expect(page.get_by_role("progressbar")).to_be_visible()

    user.enter({"Cost of pass if fraud": 2000})
    slow.fulfill(response=old_reply)
    expect(page.get_by_role("progressbar")).to_be_hidden()
    assert user.box("Cost of pass if fraud").input_value() == "2000"
    user.agrees_with(f"{CLAIMS} --fp 85 --fn 2000")


def test_a_download_waits_for_the_answer_to_what_was_typed(answered):
    user, old_title = answered, answered.text("#answer h1")
    held = hold(user.page, "edit")
    user.box("Cost of pass if fraud").fill("900")
    with user.page.expect_download() as saving:
        user.page.get_by_role("button", name="Memo").click()
        assert not user.looks_current
        wait_for(user.page, held).continue_()
    memo = Path(saving.value.path()).read_text()
    assert "--fn 900" in memo and old_title not in memo


def test_what_is_typed_while_the_server_is_away_is_sent_later(answered):
    user = answered
    user.page.route(re.compile("/edit"), lambda request: request.abort(), times=1)
    user.box("Cost of pass if fraud").fill("700")
    expect(user.page.locator("#failure")).to_contain_text("not answering")
    assert not user.looks_current
    user.enter({"Cost of flag if valid": 50})
    user.agrees_with(f"{CLAIMS} --fp 50 --fn 700")


def test_a_direction_is_asked_again_for_another_positive_outcome(answered):
    answered.enter({"valid": True})
    assert answered.box("new_model").input_value() == "" and not answered.looks_current
    assert answered.box("Cost of pass if fraud").input_value() == "500"


def test_the_keyboard_alone_in_a_narrow_window(user, cases):
    page = user.page
    page.set_viewport_size({"width": 360, "height": 700})

    def tab_to(label):
        for _ in range(80):
            if (
                page.evaluate("(at => at.ariaLabel ?? (at.labels?.[0] ?? at).innerText)(document.activeElement)")
                == label
            ):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {label}")

    # Playwright takes a moment to start catching the dialog, so the wait begins well before the key.
    with page.expect_file_chooser() as choosing:
        user.wait()
        tab_to("File of cases")
        page.keyboard.press("Space")
    choosing.value.set_files("claims.csv")
    for label, key in [("What really happened", "ArrowDown"), ("fraud", "Space"), ("new_model", "ArrowDown")]:
        user.wait()
        tab_to(label)
        page.keyboard.press(key)
    tab_to("Cost of flag if fraud")
    for keys in ("0", "85", None, "0.6 * amount", "0"):
        page.keyboard.type(keys or "", delay=15)
        page.keyboard.press("Tab")
    user.agrees_with(f"{CLAIMS} --fp 85 --fn '0.6 * amount'")
    assert user.text("#jump") == user.text("#answer h1")

    page.wait_for_selector("#plot-curve:not(.old) #slider")
    tab_to("Cutoff on the curve")
    page.keyboard.press("ArrowRight")
    assert "new_model, cut at" in user.text("#tried .marked")
    tab_to("Policy")
    with page.expect_download() as saving:
        page.keyboard.press("Enter")
    assert saving.value.suggested_filename == "policy.json"
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_names_and_labels_stay_text(user, cases):
    score, label, action = '<img src=x onerror="alert(1)"> risk', "</option><b>$(x)'", "=1+1 <i>"
    marked = pl.when(pl.col("outcome") == "fraud").then(pl.lit(label)).otherwise(pl.lit("{{ 7 * 7 }}"))
    cases.select(marked.alias("y"), pl.col("new_model").alias(score)).write_csv("a&b's $(x).csv")
    user.enter({"File of cases": Path("a&b's $(x).csv"), "What really happened": f"y ({label}, {{{{ 7 * 7 }}}})"})
    user.enter({label: True, score: f"Higher means more likely {label}", "Action 1": action, "Unit": "<u>"})
    user.state(**{action: {label: 0, "{{ 7 * 7 }}": 85}, "pass": {label: 500, "{{ 7 * 7 }}": 0}})
    user.press("Pin to compare")
    user.enter({"Cutoff": 0.3})

    assert score in user.text("#answer h1") and action in user.text("#answer .action")
    assert user.page.locator("#app :is(i, u, img[src=x])").count() == 0
    user.save("Costs file")
    user.agrees_with(user.command)
