"""Policies that read their columns through maps or bands, with new cases and their actions."""

import stakes
from stakes import Costs

COSTS = Costs.binary(fp=1, fn=5)
GRADES = {
    "grade": ["low", "low", "medium", "medium", "high", "high"],
    "y": [1, 0] * 3,
    "n": [10, 490, 30, 270, 80, 120],
}
TABLE = {"band": ["<600", "600-649", "650-699", "700+"], "n": [1000, 2000, 3000, 4000], "bads": [300, 380, 240, 80]}


def saved(result, name=None):
    (result.policy if name is None else result.policy_named(name)).save("p.json")
    return stakes.load_policy("p.json")


def by_grade(labels="grade: low=1, medium=2, high=3", **options):
    return saved(stakes.evaluate(GRADES, COSTS, actual="y", score="grade", frequency="n", map=labels, **options))


def by_range():
    return saved(stakes.evaluate(TABLE, COSTS, events="bads", lower_is_positive="band", frequency="n"))


def by_rank():
    table = TABLE | {"band": [1, 2, 3, 4]}
    return saved(stakes.evaluate(table, COSTS, events="bads", lower_is_positive="band", frequency="n"))


def by_merged_segment():
    """Scores of 0.5 are 50% positive in the north, and 5% in the south."""
    cases = {"r": ["N1", "N1", "N2", "N2", "S", "S"] * 2, "y": [1, 0] * 6, "s": [0.5] * 6 + [0.1] * 6}
    cases["n"] = [500, 500, 500, 500, 100, 1900, 50, 950, 50, 950, 10, 1990]
    labels = "r: N1=north, N2=north, S=south"
    return saved(
        stakes.evaluate(cases, COSTS, actual="y", score="s", frequency="n", tune_by="r", map=labels), "s segmented"
    )


# How to make the policy, new cases, and their actions. None is a case that cannot be decided.
TRIALS = {
    "grades": (by_grade, {"grade": [" High", "medium", "odd", None]}, ["flag", "pass", None, None]),
    "every other": (lambda: by_grade("grade: high=3, *=1"), {"grade": ["HIGH", "odd", "NA"]}, ["flag", "pass", None]),
    "a blank": (
        lambda: by_grade("grade: low=1, medium=2, high=3, ''=3"),
        {"grade": ["", None, "low", "NA"]},
        ["flag", "flag", "pass", None],
    ),
    "knocked out": (
        lambda: by_grade(force="flag if grade == 'odd'"),
        {"grade": ["odd", "low", "other"]},
        ["flag", "pass", None],
    ),
    "ranges": (by_range, {"band": ["600-649", "650-699", "649", "650", "x"]}, ["flag", "pass", "flag", "pass", None]),
    "raw scores": (
        by_range,
        {"band": [400.0, 649.0, 650.0, 850.0, 0.4, 9999]},
        ["flag"] * 2 + ["pass"] * 2 + [None] * 2,
    ),
    "ranks": (by_rank, {"band": [2.0, 3.0, 1.5, 640.0]}, ["flag", "pass", None, None]),
    "segments": (by_merged_segment, {"r": ["n1", "N2", "S", "W"], "s": [0.5] * 4}, ["flag", "flag", "pass", None]),
}
