"""The box "Try a case" decides as the saved rule does, and says why."""

import math
import re
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
import strategy_cases
from render import firefox
from render.problems import HOSTILE, claims_costs, evaluated, simulated
from strategy_cases import KNOCK_OUTS, MIXES, OFFERS, PER_LOAN, THREE_WAYS, loans, new_loans

from stakes import Costs, StakesError
from stakes.core.constraints import NO_CONSTRAINTS
from stakes.render.memo.page import csp_hash
from stakes.render.memo.try_a_case import case_script, case_style, try_a_case

# Types each case, and gives the paragraphs of its result. A menu is set to the label, or else to "(any other)".
TRY = """(cases) => cases.map((entries) => {
  const box = document.querySelector(".try-case");
  for (const label of box.querySelectorAll("label")) {
    const [control, text] = [label.children[1], entries[label.firstChild.textContent] ?? ""];
    const same = (option) => option.text.toLowerCase() === text.trim().toLowerCase();
    if (control.options) control.value = ([...control.options].find(same) ?? [...control.options].at(-1)).value;
    else control.value = text;
  }
  box.querySelector("input, select").dispatchEvent(new Event("input", { bubbles: true }));
  return [...box.querySelectorAll("[role=status] p")].map((each) => each.textContent);
})"""
MORE_CONDITIONS = [
    "decline if vip == 1 or prior != 'no'",
    "approve if age == hours or income < amount",
    "review if day == '2026-01-03'",
]
PROBLEMS = {
    **{mix: lambda mix=mix: strategy_cases.result_of(mix) for mix in MIXES},
    "cuts by segment": lambda: strategy_cases.evaluate(
        THREE_WAYS, loans(2000), tune_by="region", choose="score segmented"
    ),
    "odds by segment": lambda: strategy_cases.evaluate(OFFERS, loans(2000), tune_by="region", choose="score segmented"),
    "isotonic": lambda: strategy_cases.evaluate(OFFERS, calibrate="isotonic", choose="score calibrated"),
    "tuned": lambda: strategy_cases.evaluate(PER_LOAN, choose="score tuned"),
    "no score": lambda: strategy_cases.evaluate(OFFERS, choose="no score"),
    "more conditions": lambda: strategy_cases.evaluate(THREE_WAYS, loans().drop_nulls(), force=MORE_CONDITIONS),
    "overtime": lambda: strategy_cases.evaluate(OFFERS, capacity="review=5", per="day", overtime="review=60"),
}


@cache
def result_of(problem):
    return PROBLEMS[problem]()


@pytest.fixture
def box(browser):
    """Puts a result's box on a page that is already open, and allows no script or style but the box's own."""
    script, style, errors = case_script(), case_style(), []
    rules = f"default-src 'none'; script-src '{csp_hash(script)}'; style-src '{csp_hash(style)}'"
    page = browser.new_page(offline=True)
    for event in ("console", "pageerror"):
        page.on(event, lambda found: errors.append(found))
    head = f'<meta http-equiv="Content-Security-Policy" content="{rules}"><style>{style}</style>'
    page.set_content(f"{head}<main></main><script>{script}</script>")

    def with_rule(result):
        page.evaluate("(html) => { document.querySelector('main').innerHTML = html; }", try_a_case(result.exact))
        return page

    yield with_rule
    page.close()
    assert errors == []


def tried(page, *cases):
    """Type each case into the box, and return what it then says."""
    return page.evaluate(TRY, [{name: "" if x is None else str(x) for name, x in case.items()} for case in cases])


def actions_in(paragraphs):
    """What the case gets in an average batch, with room, and without."""
    usual = paragraphs[0].rpartition(": ")[2]
    if drawn := re.fullmatch(r"(\w+) if it gets a place, and otherwise (\w+)", usual):
        return drawn[1], drawn[1], drawn[2]
    ends = re.findall(r"If [\w ]+: (\w+)", " ".join(paragraphs))
    return (usual, *(ends or [usual, usual]))


def without_limits(policy):
    return replace(policy, constraints=NO_CONSTRAINTS)


def without_room(policy):
    limits = tuple(replace(limit, bound=Fraction(0)) for limit in policy.constraints.limits)
    return replace(policy, constraints=replace(policy.constraints, limits=limits))


def decided(policy, cases):
    return policy.decide(cases)["decision"].to_list()


@pytest.mark.filterwarnings("ignore:The knock-outs alone exceed")
@pytest.mark.parametrize("problem", PROBLEMS)
def test_it_decides_as_the_saved_rule_does(box, problem):
    result, cases = result_of(problem), new_loans()
    if problem == "more conditions":
        cases = cases.drop_nulls()
    shown = list(map(actions_in, tried(box(result), *cases.to_dicts())))
    assert len(set(shown)) > 1
    limits = result.policy.batch_limits
    if len(limits.limited) > 1:  # The box then gives just the average batch, from which any one batch strays a little.
        assert np.mean([x[0] == action for x, action in zip(shown, decided(result.policy, cases), strict=True)]) > 0.7
        return
    assert [with_room for _, with_room, _ in shown] == decided(without_limits(result.policy), cases)
    # A case that spends nothing needs no place, so a budget of nothing is no test of this.
    if limits and not any(limit.is_money for limit in limits.limits):
        assert [when_full for _, _, when_full in shown] == decided(without_room(result.policy), cases)
    assert all(action in options[1:] for action, options in zip(decided(result.policy, cases), shown, strict=True))


def around_cuts(decide, low, high):
    """The two neighbouring floats between which each decision changes, and the 32-bit number nearest to them."""
    grid = np.linspace(low, high, 40).tolist()
    for below, above in pairwise(grid):
        if decide(below) != decide(above):
            while (middle := below + (above - below) / 2) not in (below, above):
                below, above = (middle, above) if decide(middle) == decide(below) else (below, middle)
            yield from (below, above, float(np.float32(above)), round(above, 3))


@pytest.mark.parametrize(
    "problem", ["cuts by segment", "isotonic", "tuned", "a floor and amounts", "a team on arrival"]
)
def test_a_case_exactly_at_a_cut_is_decided_alike(box, problem):
    result = result_of(problem)
    policy, cases = result.policy, []
    for case in new_loans().head(12).to_dicts():
        scores = around_cuts(lambda score, case=case: policy.decide_one({**case, "score": score}), 0, 1)
        cases += [{**case, "score": score} for score in scores]
    assert len(cases) >= 40
    assert [actions_in(each)[0] for each in tried(box(result), *cases)] == list(map(policy.decide_one, cases))


@pytest.mark.parametrize("kind", ["cross-validated", "multi-class", "binary", "claims"])
def test_other_kinds_of_rule(box, results, kind):
    result, cases = results(kind), pl.DataFrame(simulated(200, seed=3))
    chances = np.random.default_rng(0).dirichlet([1] * 4, 200).T
    cases = cases.with_columns(
        pl.Series(f"p_{y}", p) for y, p in zip(["low", "mid", "high", "urgent"], chances, strict=True)
    )
    shown = [actions_in(each)[1].removeprefix("treat as ") for each in tried(box(result), *cases.to_dicts())]
    assert shown == decided(without_limits(result.policy), cases)


@pytest.mark.parametrize(
    "problem", ["a target beside a capacity", "overtime", "segments and a capacity", "odds by segment"]
)
def test_it_agrees_with_the_answers_table(box, problem):
    result = result_of(problem)
    page = box(result)
    for cuts in result.exact.instructions.cuts:
        for start, action in zip(cuts.starts, cuts.actions[1:], strict=True):
            [shown] = tried(page, {"score": start, "amount": cuts.amount, "region": cuts.segment or "Mars"})
            assert actions_in(shown)[0] == action
            assert re.search(rf"when score is at or above (about )?{re.escape(f'{start:f}'.rstrip('0'))}[ ,]", shown[1])


def test_the_reason_names_the_band_and_its_cuts(box):
    # Approving costs 750p - 150 and reviewing 240p - 110, so review wins from 40/510 = 0.0784 to 110/240 = 0.4583.
    page = box(strategy_cases.evaluate(THREE_WAYS, choose="score expected-cost"))
    assert tried(page, {"score": "20%"}) == [
        [
            "Decision: review",
            "The rule is to review when score is at or above about 0.0785 and below about 0.459, and this case has "
            "0.2. Below about 0.0785 it would approve, and at or above about 0.459 it would decline.",
        ]
    ]
    assert page.inner_text("small") == "Read as 0.2."
    # A rounded cut must not put the case on the wrong side of it.
    assert "decline when score is at or above about 0.4584," in tried(page, {"score": 0.4585})[0][1]


def test_a_stated_cut_on_a_downward_score_is_given_exactly(box):
    options = {"score": "points", "lower_is_positive": "points", "by_eye": 612.25, "choose": "points stated @ 612.25"}
    at, above = tried(box(evaluated(Costs.binary(fp=1, fn=5), **options)), {"points": 612.25}, {"points": 612.26})
    assert (at[0], above[0]) == ("Decision: flag", "Decision: pass")
    assert (
        at[1] == "The rule is to flag when points is at or below 612.25, and this case has 612.25. "
        "Above 612.25 it would pass."
    )
    assert "pass when points is above 612.25," in above[1]


def test_under_a_limit_it_says_what_room_would_change(box):
    # Approving costs 750p - 150 and declining nothing, so without a place a case is approved below 0.2.
    page = box(strategy_cases.evaluate(THREE_WAYS, capacity="review=3", per="day", choose="score expected-cost"))
    [(lead, _, remark)] = tried(page, {"score": 0.1})
    assert lead == "On an average day: approve"
    assert remark.endswith("If there is room for it: review. If it gets no place: approve.")
    assert tried(page, {"score": 0.9})[0][0] == "Decision: decline"


def test_it_names_the_knock_out_and_asks_for_what_one_lacks(box):
    page = box(strategy_cases.evaluate(PER_LOAN, force=KNOCK_OUTS))
    case = {"score": 0.01, "amount": 900, "age": 40, "prior": "no", "region": "North", "day": "2026-01-09"}
    changes = [{}, {"age": 17}, {"income": 9000}, {"region": "NA"}, {"age": None}, {"day": "2026-02-30"}]
    free, young, rich, remote, ageless, undated = tried(page, *({**case, **change} for change in changes))
    assert free[0] == "Decision: approve" and free[1].startswith("No knock-out applies. With amount at 900,")
    for shown, knock_out in zip((young, rich, remote), KNOCK_OUTS, strict=True):
        assert shown[0] == f"Decision: {knock_out.split()[0]}" and f'The knock-out "{knock_out}" applies' in shown[1]
    assert ageless[0] == "No decision yet" and ageless[1].startswith("Fill in age.")
    assert undated == ["No decision yet", "Correct day."]


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ({"forest": 0.5}, "Fill in amount."),
        ({"forest": 0.5, "amount": "12 kg"}, "Correct amount."),
        ({"forest": "NA", "amount": 5}, "Correct forest."),
        (
            {"forest": 35, "amount": 5},
            "The rule refuses this case: 'forest' is read as a probability, but is outside 0 to 1.",
        ),
    ],
)
def test_a_case_that_the_saved_rule_refuses_gets_no_decision(box, case, reason):
    result = evaluated(claims_costs(), score="forest", split="split")
    assert tried(box(result), case) == [["No decision yet", reason]]
    with pytest.raises(StakesError):
        result.policy.decide_one(case)


def test_it_adds_no_names_to_the_page_and_keeps_labels_as_text(box, results):
    page = box(results("hostile"))
    [(lead, reason)] = tried(page, {HOSTILE[0]: 0.99})
    assert lead == "Decision: =SUM(A1)" and HOSTILE[0] in reason
    assert page.locator("main :is([id], [name], img, script)").count() == 0
    assert page.evaluate("[typeof Exact, typeof readNumber, typeof decision]") == ["undefined"] * 3


def test_it_works_in_the_memo_in_both_browsers(panel, results, program, tmp_path):
    page, field = panel(results("profit")), '[aria-label="forest of the case"]'
    page.fill(field, "0,9")
    assert page.inner_text(".try-case b") == "Decision: decline"
    with firefox.running(program("firefox-esr"), tmp_path) as window:
        window.goto(page.url)
        window.type(field, "0,9")
        assert window.evaluate("() => document.querySelector('.try-case b').textContent") == "Decision: decline"


def test_there_is_no_box_without_a_rule_for_new_cases(results):
    cases = {**simulated(), "today": ["flag", "pass", "pass"] * 500}
    given = evaluated(Costs.binary(fp=1, fn=5), cases, decision="today", choose="today")
    assert try_a_case(given.exact) is None and try_a_case(results("counts").exact) is None


def test_the_box_holds_no_value_of_any_case():
    cases = loans()
    markup = try_a_case(strategy_cases.result_of("knock-outs and a target").exact)
    assert not [score for score in cases["score"] if repr(math.floor(score * 1e9) / 1e9)[:10] in markup]
