"""Nothing is cut off at any width from a phone's to a large screen's, and a job can be done from the keyboard."""

from pathlib import Path

from app.measuring import CUT_OFF

# The page has one pane up to 896 pixels, and two above that.
WIDTHS = (390, 600, 896, 900, 1024, 1280, 1920)
FORMULA = "recovered * amount + 25 + 0.001 * amount + min(amount, 1500) / 100"


def cut_off(user):
    found = {}
    for width in WIDTHS:
        user.page.set_viewport_size({"width": width, "height": 800})
        found[width] = user.page.evaluate(CUT_OFF)
    return {width: faults for width, faults in found.items() if faults}


def test_the_demo_with_a_long_formula_and_a_pin(user):
    assert cut_off(user) == {}
    user.press("Take the demo")
    user.press("Pin to compare")
    user.enter({"Cost of pay if fraud": FORMULA, "Estimate 1: value": "60.1234567", "Give ranges": True})
    assert "The rule now costs" in user.text("#pinned")
    assert cut_off(user) == {}


def test_a_table_of_four_by_four(user):
    labels = ["current", "thirty days late", "restructured", "written off"]
    rows = [",".join([y, *("0.7" if x == y else "0.1" for x in labels)]) for y in labels] * 20
    Path("four.csv").write_text("\n".join(["state," + ",".join(f"p {x}" for x in labels), *rows]))
    cells = ((action, ", ".join(f'"{y}" = {12500 * (y != action)}' for y in labels)) for action in labels)
    Path("four.toml").write_text("\n".join(f'cost."{action}" = {{ {row} }}' for action, row in cells))
    user.enter({"File of cases": Path("four.csv"), "What really happened": "state"})
    user.press("Use p current, p restructured, p thirty days late, p written off")
    user.enter({"Load a costs file": Path("four.toml")})
    assert user.looks_current and cut_off(user) == {}
    user.page.set_viewport_size({"width": 1280, "height": 800})
    tops = user.page.locator("#grid tbody .one-line").evaluate_all("all => all.map(x => x.getBoundingClientRect().top)")
    assert (len(tops), len(set(tops))) == (20, 4), "on a laptop it is still a table"


def test_a_job_from_the_keyboard(user, cases):
    keys, focused = user.page.keyboard, lambda: user.page.evaluate("document.activeElement.ariaLabel")
    user.wait()
    keys.press("Tab")
    assert focused() == "Study or saved policy to open"
    keys.press("Tab")
    keys.press("ArrowDown")  # It goes round from the last job to the first.
    user.wait()
    user.start_on_claims()
    assert user.looks_current and cut_off(user) == {}
    user.box("What do you lose when you approve a loan that goes bad?").focus()
    keys.type("500\n")
    user.page.locator("#blocked a").press("Enter")
    assert focused().startswith("What profit do you give up")
    user.page.get_by_role("button", name="Find its break-even").press("Enter")
    assert user.text("#answer h1") == "The best choice depends on the cost of a false alarm"
    assert user.box("Cost of approve if fraud").input_value() == "500" and cut_off(user) == {}

    # As in a text field, Tab selects what a box holds, so that typing replaces it.
    user.box("Action 1").focus()
    for text in ("7", "85"):
        keys.press("Tab")
        keys.type(text)
    user.wait()
    assert [user.box(f"Cost of decline if {y}").input_value() for y in ("fraud", "valid")] == ["7", "85"]
