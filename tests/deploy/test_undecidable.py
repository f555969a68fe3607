"""Scores on another scale, knocked-out cases without a score, and rows that are set aside."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from sql_kinds import knocking_out
from sql_policies import expected_cost, threshold, with_capacity

import stakes
from stakes import StakesError
from stakes.core.knock_outs import Code, KnockOut, KnockOuts

POINTS = "points,y,n\n500,1,60\n500,0,40\n600,1,30\n600,0,70\n700,1,20\n700,0,380\n800,1,5\n800,0,395\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def made_on(low, high):
    return replace(threshold(high), score_ranges={"s": (low, high)}, probabilities=False)


def priced_after(*conditions, action=1):
    """Flagging costs 1 - s, and passing 4 s."""
    policy = expected_cost(fp=1, fn=4)
    return replace(
        policy, decider=policy.decider.with_knock_outs(KnockOuts.of(KnockOut(action, x) for x in conditions))
    )


# The scale of the scores


def test_a_rule_on_points_refuses_probabilities(shell):
    Path("c.csv").write_text(POINTS)
    Path("new.csv").write_text("points\n0.02\n0.4\n0.11\n")
    shell.run(
        "evaluate c.csv --actual y --lower-is-positive points --frequency n --fp 1 --fn 5 --in-sample --save p.json"
    )
    assert json.loads(Path("p.json").read_text())["scores"][0]["range"] == [500, 800]
    shell.refuses("apply p.json new.csv -o out.csv", "row 2", "'points'", "500 to 800")
    shell.refuses("apply p.json new.csv -o out.csv --set-aside rest.csv", "No row", "500 to 800")
    assert not Path("out.csv").exists() and not Path("rest.csv").exists()


def test_every_way_of_deciding_refuses_them(database):
    policy, scores = made_on(400, 850), [0.0, 0.4, 1.0, 63.0, -2.5, 9999.0, -999.0]
    for score in scores:
        with pytest.raises(StakesError, match="ran from 400 to 850"):
            policy.decide({"s": [score]})
        with pytest.raises(StakesError, match="ran from 400 to 850"):
            policy.decide_one({"s": score})
    assert database.decide(policy, {"s": [*scores, 101, 250, 9000]}) == [None] * 7 + ["pass", "pass", "flag"]


@pytest.mark.parametrize(
    ("low", "high", "is_refused"),
    [
        (200, 999, True),
        (439, 9997, True),
        (-900, -300, True),
        (2, 99, False),
        (15, 60, False),
        (-8, -3, False),
        (3, 9, False),
        (50, 9e4, False),
    ],
)
def test_a_new_extreme_is_not_refused(low, high, is_refused):
    policy = made_on(low, high)
    with pytest.warns(UserWarning, match="far outside"):
        assert list(policy.decide({"s": [-1e6, 1e6]})["decision"]) == ["pass", "flag"]
    if is_refused:
        with pytest.raises(StakesError, match="a probability"):
            policy.decide({"s": [0.5]})
    else:
        assert policy.decide_one({"s": 0.5}) == ("flag" if high < 0.5 else "pass")


@pytest.mark.parametrize(
    ("low", "high", "refused", "decided"),
    [
        (404, 831, [100, -1, 9999], [101, 999, 9998]),
        (200, 999, [1, -1, 9999], [2, 100, 1500]),
        (400, 9e4, [0.5, 999999], [80, 9999, 99999]),
        (0, 100, [9999, -999, -1], [-2, 0.5, 999]),
        (0, 30, [-999], [-1]),
        (275, 960, [0.5], [40, 100]),
        (-8, 3, [9999], [99, -99]),
    ],
)
def test_only_another_scale_or_a_usual_code_is_refused_in_one_case(low, high, refused, decided):
    policy = made_on(low, high)
    for score in refused:
        with pytest.raises(StakesError, match="made the rule ran from"):
            policy.decide_one({"s": score})
    assert [policy.decide_one({"s": x}) for x in decided] == ["flag" if x >= high else "pass" for x in decided]


SCORES = np.arange(1000) / 10


def made_on_scores(scores, **options):
    """The highest 40% of the scores are the positives, but for every ninth case, which is the opposite."""
    cases = {"s": scores, "y": (np.arange(1000) >= 600) ^ (np.arange(1000) % 9 == 0)}
    result = stakes.evaluate(cases, stakes.Costs.binary(fp=1, fn=1), actual="y", score="s", in_sample=True, **options)
    return result.policy


@pytest.mark.parametrize(
    ("made", "wrong", "sign"),
    [
        (SCORES, SCORES / 100, "never above 1"),
        (SCORES, [*SCORES / 100, -0.5], "never above 1"),
        (SCORES, 400 + 4 * SCORES, "far outside the rule's range for 1,000 cases"),
        (SCORES, SCORES / 20 - 4.001, "negative, as log odds would be, for 801 cases"),
        (SCORES, [*SCORES, *[9001] * 11], "far apart from the other scores for 11 cases"),
        (SCORES, [*SCORES, *[-9] * 11], "negative whole number for 11 cases"),
        (300 + 6 * SCORES, 2 + SCORES * 0.9, "from -100 to 100 for 1,000 cases"),
    ],
)
def test_a_batch_shows_a_scale_or_a_code_that_no_one_score_does(made, wrong, sign):
    policy = made_on_scores(made)
    with pytest.raises(StakesError, match=sign):
        policy.decide({"s": wrong})
    with pytest.raises(StakesError, match=sign):
        policy.apply(pl.DataFrame({"s": np.array(wrong, float)}), "out.csv")
    assert not Path("out.csv").exists()


@pytest.mark.filterwarnings("ignore:For .* far outside")
@pytest.mark.parametrize(
    ("scores", "flagged"),
    [
        (SCORES[:200], 0),
        (SCORES[800:], 200),
        (SCORES[800:] + 100, 200),
        ([*SCORES[:200], 400, 3000, 9001, 1e6], 4),
        ([*SCORES[:200], *range(100, 400, 10), *[400] * 10], 40),
    ],
    ids=["the best", "the worst", "beyond the worst", "a long tail", "a tail with a cap"],
)
def test_an_unusual_batch_on_the_same_scale_is_decided(scores, flagged):
    assert list(made_on_scores(SCORES).decide({"s": scores})["decision"]).count("flag") == flagged


def test_decide_warns_of_far_scores_as_apply_does():
    with pytest.warns(UserWarning, match="is 150, far outside the 0 to 99.9"):
        made_on_scores(SCORES).decide({"s": [*SCORES, *[150] * 5]})


def test_a_knock_out_that_is_a_cutoff_on_the_score_needs_a_real_score(database):
    policy = made_on(400, 850)
    rules = KnockOuts.of(
        [
            KnockOut(0, "s > 20000", True, (Code("s", 99999, 99999),)),
            KnockOut(1, "s < 500", True),
            KnockOut(0, "s > 780", True),
        ]
    )
    policy = replace(policy, decider=policy.decider.with_knock_outs(rules))
    scores, expected = [99999.0, 450, 800, 600, 0.3, 9999], ["pass", "flag", "pass", "pass", None, None]
    assert database.decide(policy, {"s": scores}) == expected
    assert [policy.decide_one({"s": score}) for score in scores[:4]] == expected[:4]
    for score in scores[4:]:
        with pytest.raises(StakesError, match="ran from 400 to 850"):
            policy.decide_one({"s": score})


@pytest.mark.parametrize(
    ("condition", "codes", "expected"),
    [
        ("s < 500 or late == 1", (), ["flag", None, "flag", None, None, None]),
        ("not (s >= 500 and late == 0)", (), ["flag", None, "flag", None, None, None]),
        ("s == -1 or s < 500", (), ["flag", None, None, "flag", None, None]),
        ("s > 780 or late == 1", (), ["pass", None, "flag", None, None, None]),
        ("s < 500", ((-1, -1),), ["flag", None, None, "flag", None, None]),
        ("s < 500", ((-9, 99),), ["flag", None, None, "flag", None, "flag"]),
        ("s < 500 or late == 1", ((-1, -1),), ["flag", None, "flag", "flag", None, None]),
    ],
)
def test_no_knock_out_decides_a_case_by_the_rank_of_a_false_score(database, condition, codes, expected):
    """It still decides its own codes, and a part that does not rank by the score needs none."""
    policy, rules = (
        made_on(400, 850),
        KnockOuts.of([KnockOut(1, condition, True, tuple(Code("s", *ends) for ends in codes))]),
    )
    policy = replace(policy, decider=policy.decider.with_knock_outs(rules))
    cases = {"s": [450.0, 0.3, 0.3, -1, 9999, 35], "late": [0, 0, 1, 0, 0, 0]}
    assert database.decide(policy, cases) == expected
    for score, late, action in zip(*cases.values(), expected, strict=True):
        if action:
            assert policy.decide_one({"s": score, "late": late}) == action
        else:
            with pytest.raises(StakesError, match="ran from 400 to 850"):
                policy.decide({"s": [score], "late": [late]})


def test_a_blank_score_that_a_knock_out_tests_is_called_missing(shell):
    priced_after("s == -1").save("p.json")
    Path("new.csv").write_text("id,s\n1,\n2,0.4\n")
    shell.refuses("apply p.json new.csv -o out.csv", "missing", "row 2")


@pytest.mark.parametrize(
    ("force", "codes"),
    [
        ("flag if s > 780", []),
        ("flag if s >= 799.6", []),
        ("flag if s != '' and s - 1 > 780", []),
        (["pass if s == 9999", "flag if s > 780"], [9999]),
        ("flag if s > 780 or s == 9999", [9999]),
        ("flag if s > 850", []),
        ("flag if s > 780", [9999]),
        ("flag if s > 800", [9999]),
        ("flag if s > 900", [999]),
        ("flag if s < 450", [-1]),
    ],
)
def test_the_cases_tell_the_real_scores_that_a_knock_out_takes_from_its_codes(force, codes):
    scores = np.append(400 + 4 * SCORES[: 999 - 20 * len(codes)], [799.6, *codes * 20])
    made_on_scores(scores, force=force).save("p.json")
    policy = stakes.load_policy("p.json")
    assert policy.score_ranges == {"s": (400, 799.6)}
    assert len(policy.decide({"s": scores})["decision"]) == 1000
    for other in (99999, 0.3, 35):
        with pytest.raises(StakesError, match=r"ran from 400 to 799\.6"):
            policy.decide_one({"s": other})


def test_codes_at_both_ends_leave_the_scores_between_them_real():
    """999 is no usual code, but its outcomes go against its rank."""
    scores = np.append(700 + SCORES, [-1, 999] * 100)
    outcomes = np.append((np.arange(1000) >= 600) ^ (np.arange(1000) % 9 == 0), [True, False] * 100)
    asked = {"actual": "y", "score": "s", "force": "flag if s < 710 or s > 780", "in_sample": True}
    result = stakes.evaluate({"s": scores, "y": outcomes}, stakes.Costs.binary(fp=1, fn=2), **asked)
    result.policy_named("s calibrated").save("p.json")
    policy = stakes.load_policy("p.json")
    assert policy.score_ranges == {"s": (700, 799.9)}
    costs = policy.decide({"s": [-1.0, 705.0, 790.0, 999.0]})["expected_cost"]
    assert np.isnan(np.array(costs, float)).tolist() == [True, False, False, True]


def test_low_scores_on_a_scale_from_1_are_real():
    policy = made_on_scores(1 + 10 * SCORES, force="pass if s < 400")
    assert policy.score_ranges == {"s": (1, 1000)}
    assert [rule.codes for rule in policy.decider.knock_outs] == [()]


def test_a_real_score_keeps_its_expected_cost_beside_a_named_code():
    scores, outcomes = (
        np.append(400 + 4 * SCORES[:980], [-1] * 20),
        (np.arange(1000) >= 600) ^ (np.arange(1000) % 9 == 0),
    )
    asked = {"actual": "y", "score": "s", "force": "pass if s == -1 or s < 450", "in_sample": True}
    result = stakes.evaluate({"s": scores, "y": outcomes}, stakes.Costs.binary(fp=1, fn=2), **asked)
    costs = result.policy_named("s calibrated").decide({"s": [420.0, -1.0]})["expected_cost"]
    assert np.isnan(np.array(costs, float)).tolist() == [False, True]


def beside_another_score(force, name):
    """The points run from 400 to 799.6, but for 20 that are coded -1. The chances are the other model's."""
    points = np.append(400 + 4 * SCORES[20:], [-1] * 20)
    points[0] = 400
    cases = {"s": points, "p": SCORES / 100, "y": (np.arange(1000) >= 600) ^ (np.arange(1000) % 9 == 0)}
    asked = {"actual": "y", "score": ["s", "p"], "force": force, "in_sample": True}
    stakes.evaluate(cases, stakes.Costs.binary(fp=1, fn=1), **asked).policy_named(name).save("p.json")
    return stakes.load_policy("p.json"), cases


@pytest.mark.parametrize("name", ["always flag", "p tuned"])
def test_a_score_that_only_a_knock_out_ranks_by_is_checked_too(database, name):
    policy, _ = beside_another_score("pass if s < 560", name)
    assert policy.score_ranges["s"] == (400, 799.6)
    for wrong in (0.3, 63.0, 9999.0):
        with pytest.raises(StakesError, match=r"ran from 400 to 799\.6"):
            policy.decide({"s": [wrong], "p": [0.9]})
        with pytest.raises(StakesError, match=r"ran from 400 to 799\.6"):
            policy.decide_one({"s": wrong, "p": 0.9})
    sound, actions = [-1.0, 500.0, 700.0], ["pass", "pass", "flag"]
    assert list(policy.decide({"s": sound, "p": [0.9] * 3})["decision"]) == actions
    assert [policy.decide_one({"s": score, "p": 0.9}) for score in sound] == actions
    assert database.decide(policy, {"s": [0.3, 63.0, 9999.0, *sound], "p": [0.9] * 6}) == [None] * 3 + actions


def test_each_score_of_a_knock_out_is_excused_by_the_other(database):
    policy, _ = beside_another_score("pass if s < 560 or p < 0.05", "p tuned")
    cases = {"s": [500.0, 9999.0, 9999.0, 700.0], "p": [None, 0.01, 0.9, 63.0]}
    assert database.decide(policy, cases) == ["pass", "pass", None, None]
    assert list(policy.decide({name: values[:2] for name, values in cases.items()})["decision"]) == ["pass", "pass"]


def test_a_rule_that_is_tuned_again_keeps_the_range_that_its_knock_out_needs():
    policy, cases = beside_another_score("pass if s < 560", "p tuned")
    again = stakes.evaluate(cases, policy=policy, score="p", in_sample=True)
    for each in again.specs.values():
        assert each.score_ranges["s"] == (400, 799.6)
        assert [rule.codes for rule in each.decider.knock_outs] == [(("s", -1, -1),)]


def test_a_saved_policy_is_not_judged_on_a_batch_that_apply_refuses():
    policy, outcomes = made_on_scores(SCORES), (np.arange(1000) >= 600) ^ (np.arange(1000) % 9 == 0)
    for scores, sign in [(SCORES / 100, "never above 1"), (np.append([9001] * 20, SCORES[20:]), "for 20 cases")]:
        with pytest.raises(StakesError, match=sign):
            stakes.evaluate({"s": scores, "y": outcomes}, policy=policy)
    trusted = stakes.evaluate({"s": SCORES / 100, "y": outcomes}, policy=policy, trust="s")
    [saved] = [each for each in trusted.policies if each.rule == "stated"]
    assert saved.total_cost == outcomes.sum()  # No score reaches the cut, so every positive is missed.


def test_a_policy_that_is_judged_again_keeps_its_range():
    cases = {"y": [0, 1, 0, 1], "s": [400.0, 900.0, 500.0, 860.0]}
    result = stakes.evaluate(cases, actual="y", policy=made_on(300, 850))
    [again] = [x for x in result.specs.values() if x.scores]
    assert again.score_ranges == {"s": (300, 850)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file["scores"][0].update(range=[850, 300]), "must rise"),
        (lambda file: file.update(column_kinds={"other": "text"}), "does not read"),
        (lambda file: file.update(column_kinds={"s": "bit"}), "column_kinds.s"),
        (lambda file: file.update(format=2), "format 2 has no range"),
    ],
)
def test_a_damaged_range_or_kind_is_refused(change, message):
    made_on(300, 850).save("p.json")
    change(file := json.loads(Path("p.json").read_text()))
    Path("p.json").write_text(json.dumps(file))
    with pytest.raises(StakesError, match=message):
        stakes.load_policy("p.json")


# Knocked-out cases


def test_a_knocked_out_case_needs_no_score(database):
    policy, cases = priced_after("new == 1"), pl.DataFrame({"new": [1, 1, 1, 0], "s": [None, 9999.0, 0.25, 0.125]})
    decided = policy.decide(cases)
    assert decided["decision"].to_list() == database.decide(policy, cases) == ["flag", "flag", "flag", "pass"]
    assert decided["expected_cost"].to_list() == [None, None, 0.75, 0.5]
    assert [policy.decide_one(case) for case in [*cases.to_dicts(), {"new": 1}]] == [*decided["decision"], "flag"]


def test_any_other_case_needs_one():
    policy = priced_after("new == 1")
    for score, message in [(None, "1 missing value, in row 2"), (9999, "row 2: 's' is read as a probability")]:
        with pytest.raises(StakesError, match=message):
            policy.decide({"new": [1, 0], "s": [score, score]})
    with pytest.raises(StakesError, match="missing value"):
        policy.decide_one({"new": 0})


def test_a_knock_out_may_be_for_the_missing_score_itself(database):
    policy, cases = with_capacity(priced_after("s == ''"), 2), pl.DataFrame({"s": [0.8, None, 0.9, 0.1]})
    assert database.check(policy, cases) == ["pass", "flag", "flag", "pass"]


def test_the_summary_says_whose_expected_cost_is_unknown():
    Path("new.csv").write_text("new,s\n1,\n1,NA\n0,0.125\n0,0.75\n")
    summary = priced_after("new == 1").apply("new.csv", "out.csv")
    assert Path("out.csv").read_text().splitlines()[1:] == [
        "1,,flag,",
        "1,NA,flag,",
        "0,0.125,pass,0.5",
        "0,0.75,flag,0.25",
    ]
    data = summary.to_dict()
    assert (data["expected_cost"], data["expected_cost_per_case"], data["unscored_cases"]) == (0.75, 0.375, 2)
    assert "No expected cost is known for 2 knocked-out cases without a score." in " ".join(str(summary).split())


def test_a_code_among_points_has_no_expected_cost():
    cases = pl.read_csv((POINTS + "9999,1,50\n9999,0,50\n").encode())
    options = {"lower_is_positive": "points", "frequency": "n", "force": "flag if points == 9999", "in_sample": True}
    result = stakes.evaluate(cases, stakes.Costs.binary(fp=1, fn=5), actual="y", **options)
    policy = result.policy_named("points calibrated")
    assert policy.score_ranges == {"points": (500, 800)}
    decided = policy.decide(pl.DataFrame({"points": [9999, 800]}))
    assert decided["decision"].to_list() == ["flag", "pass"]
    assert decided["expected_cost"].is_null().to_list() == [True, False]


# Setting rows aside

MESSY = """id,s,x,day
1,0.9,0,2026-01-05
2,,0,2026-01-05
3,high,0,2026-01-05

4,0.95,,2026-01-05
5,0.8,0,2026-01-05
6,0.99,0,soon
,0.99,0,2026-01-05
8,,1,2026-01-06
9,inf,0,2026-01-06
"""


def test_rows_are_set_aside_with_their_reasons(shell):
    with_capacity(knocking_out("x == 1"), 1, "day").save("p.json")
    Path("new.csv").write_text(MESSY)
    shell.refuses("apply p.json new.csv -o out.csv", "missing value", "--set-aside")
    command = "apply p.json new.csv -o out.csv --set-aside rest.csv --tie-break id"
    assert "Set aside 6 rows into rest.csv" in shell.run(command).out
    # No row that was set aside took the place of the first.
    assert pl.read_csv("out.csv").select("id", "decision").rows() == [(1, "flag"), (5, "pass"), (8, "flag")]
    rest = pl.read_csv("rest.csv", infer_schema=False)
    assert rest["s"].to_list() == [None, "high", "0.95", "0.99", "0.99", "inf"]
    starts = [
        "'s' has a missing",
        "'s' is not a number",
        "the knock-out",
        "'day' is not a date",
        "'id' has a missing",
        "'s' is not a",
    ]
    assert all(map(str.startswith, rest["reason"], starts))
    data = shell.json(command)
    assert (data["cases"], data["set_aside"]["cases"], data["set_aside"]["reasons"][0]["cases"]) == (3, 6, 2)


@pytest.mark.parametrize("name", ["rest.csv", "rest.parquet", "rest.xlsx"])
def test_with_nothing_to_set_aside_an_older_file_is_emptied(name):
    Path(name).write_text("stale")
    summary = threshold().apply({"s": [0.1, 0.9], "reason": ["a", "b"]}, "out.csv", set_aside=name)
    read = {"csv": pl.read_csv, "parquet": pl.read_parquet, "xlsx": lambda x: pl.read_excel(x, raise_if_empty=False)}
    rest = read[name.partition(".")[2]](name)
    assert (rest.columns, rest.height, summary.set_aside.cases) == (["s", "reason", "reason_2"], 0, 0)


def test_each_row_keeps_its_index():
    cases = pd.DataFrame({"s": [np.nan, 0.9, 7.0, 0.1]}, list("abcd"))
    expected_cost(1, 4).apply(cases, "out.csv", set_aside="rest.csv")
    assert pl.read_csv("out.csv").select("index", "decision").rows() == [("b", "flag"), ("d", "pass")]
    assert pl.read_csv("rest.csv")["index"].to_list() == ["a", "c"]


def test_a_sheets_mixed_cells_stay_with_their_rows():
    with xlsxwriter.Workbook("new.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["note", "s"], [1, "none"], ["two", 0.9], [3, 0.1], ["four", "high"]]):
            sheet.write_row(number, 0, row)
    threshold().apply("new.xlsx", "out.xlsx", set_aside="rest.xlsx")
    assert pl.read_excel("out.xlsx").rows() == [("two", 0.9, "flag"), ("3", 0.1, "pass")]
    assert pl.read_excel("rest.xlsx").select("note", "s").rows() == [("1", "none"), ("four", "high")]


@pytest.mark.slow
def test_whole_batches_may_be_set_aside():
    rows = 1_500_000
    scores = np.where((np.arange(rows) < 1_200_000) | (np.arange(rows) % 7 == 0), np.nan, 0.9)
    cases = pd.DataFrame({"s": scores, "place": np.arange(rows)}, np.arange(rows) + 5)
    with_capacity(threshold(), 10).apply(cases, "out.parquet", set_aside="rest.parquet", tie_break="place")
    out, rest = pl.read_parquet("out.parquet"), pl.read_parquet("rest.parquet")
    assert np.array_equal(rest["place"], np.flatnonzero(np.isnan(scores))) and len(out) + len(rest) == rows
    assert all((each["index"] == each["place"] + 5).all() for each in (out, rest))
    assert (out["decision"] == "flag").arg_true().to_list() == list(range(10))


def test_a_fault_of_the_whole_file_is_still_an_error(shell):
    threshold().save("p.json")
    Path("new.csv").write_text('s,id\n0.5,1\n"0,25",2\n,3\n')
    shell.refuses("apply p.json new.csv -o out.csv --set-aside rest.csv", "0,25")
    for name, message in [
        ("out.csv", "of its own"),
        ("new.csv", "an input"),
        ("p.json", "an input"),
        ("x.txt", "--set-aside"),
    ]:
        shell.refuses(f"apply p.json new.csv -o out.csv --set-aside {name}", message)
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "p.json"]
