"""The workload section says how the cases are divided, and what more or less capacity is worth."""

import pytest
from matplotlib.figure import Figure

import stakes
from stakes import Costs, plot
from stakes.render.details import details
from stakes.render.layout.document import TextTable
from stakes.render.layout.terminal import as_text
from stakes.render.wording.naming import in_plain_words

# Each of 6 days has 10 cases. The three highest scores are positive, so each of the first three places saves 90, and
# each later one wastes 10.
ONE_DAY = {"y": [1] * 3 + [0] * 7, "s": [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.03, 0.02, 0.01, 0.0]}
CASES = {name: values * 6 for name, values in ONE_DAY.items()} | {"day": [i // 10 for i in range(60)]}
CASES |= {"region": CASES["day"], "part": ["train"] * 30 + ["test"] * 30}
COSTS = Costs.binary(tp=10, fp=10, fn=100, unit="USD")


def judged(costs=COSTS, **options):
    """Return the result of judging a saved cut at 0.4 on the same cases."""
    first = stakes.evaluate(CASES, costs, actual="y", score="s", threshold=0.4, **options)
    return stakes.evaluate(CASES, policy=first.policy_named("s stated @ 0.4"), **options)


def sections(result):
    return details(in_plain_words(result.exact), ["workload"])


def words(result):
    return " ".join(as_text(sections(result)).split())


def last_table(result):
    return [block for block in sections(result)[-1].blocks if isinstance(block, TextTable)][-1]


def test_the_table_is_by_the_day():
    result = judged(capacity=2, per="day")
    table = last_table(result)
    assert table.headers == ["Capacity", "Cases taken", "Cost a day", "Saving a day"]
    assert table.rows == [
        ["0 a day", "0", "300", "-180"],
        ["1 a day", "6", "210", "-90"],
        ["2 a day (stated)", "12", "120", "-"],
        ["3 a day", "18", "30", "90"],
        ["4 a day", "24", "40", "80"],
        ["5 a day", "30", "50", "70"],
    ]
    assert "has room to flag 12 cases and takes 12. It is full on 6 of 6 days." in words(result)
    assert "Room for 4 a day would save a further 80 USD a day" in " ".join(str(result).split())
    assert not any(jargon in words(result) for jargon in ("values of", "Cases that get", "in expectation"))


def test_other_groups_are_named_once():
    table = last_table(judged(capacity="20%", per="region"))
    assert (table.headers[0], table.headers[-1]) == ("Capacity for each region", "Saving on 60 cases")
    assert ["30%", "18", "180", "540"] in table.rows


def test_a_saving_is_on_the_scale_of_the_headline():
    # Half of the file is judged, so 30 places are 15 there: 9 that save 90, and 6 that waste 10.
    result = judged(capacity=20, split="part")
    assert last_table(result).headers[-1] == "Saving on 30 cases"
    assert ["30 cases", "15", "150", "-50"] in last_table(result).rows
    assert last_table(judged(capacity=2000, volume=6000)).headers[-1] == "Saving per 6,000 cases"


def test_profits_are_spoken_of_as_profits():
    profits = Costs.from_profit({"flag": {1: 90, 0: -10}, "pass": {1: 0, 0: 0}})
    table = last_table(judged(profits, capacity=2, per="day"))
    assert table.headers[2:] == ["Profit a day", "Gain a day"]
    assert ["3 a day", "18", "270", "90"] in table.rows


def test_a_row_that_would_give_one_case_away_is_only_in_the_data():
    result = judged(capacity=15)
    assert 16 in [row.capacity for row in result.capacity_table]
    assert [row[0].split()[0] for row in last_table(result).rows] == ["0", "5", "10", "15", "20", "25", "30"]


@pytest.mark.parametrize(
    ("capacity", "sizes", "title"),
    [
        (2, [0, 1, 2, 3, 4, 5], "A capacity of 4 a day in place of 2 would save 80 USD a day"),
        ("30%", [0, 10, 20, 30, 40, 50, 60], "A capacity of 40% a day in place of 30% would cost 10 USD a day"),
    ],
)
def test_the_chart_is_in_the_same_unit(capacity, sizes, title):
    ax = plot.capacity(judged(capacity=capacity, per="day"), ax=Figure().add_subplot())
    line = max(ax.lines, key=lambda line: len(line.get_xdata()))
    assert list(line.get_xdata()) == sizes
    assert [later - line.get_ydata()[0] for later in line.get_ydata()[:6]] == [0, 90, 180, 270, 260, 250]
    assert (" ".join(ax.get_title("left").split()), ax.get_ylabel()) == (title, "Saving a day (USD)")
