"""On real databases, the SQL decides each row as `decide` does."""

import math
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sql_policies import LONG, PROBLEMS, STORED, expected_cost, fitted, long_policy, simulated, threshold, with_capacity
from strategy_cases import MIXES, WITHOUT_SQL, fitted_policies, new_loans, result_of
from suites import library, slow_except

import stakes
from stakes.backends.sql import formulas
from stakes.backends.sql.vendors import BY_NAME
from stakes.core import terms
from stakes.core.decider import Decider
from stakes.core.rules import Always

# Rules


@pytest.mark.parametrize("problem", PROBLEMS)
def test_every_kind_of_policy(server, problem):
    cases, policies = fitted(problem)
    assert policies
    for policy in policies:
        server.check(policy, cases)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_stored_policies(database, path):
    policy, cases = stakes.load_policy(path), simulated(4, 90, 10)
    database.check(policy, cases)
    # Each of these is a cut on one score, so the width of the column must not matter.
    if path.stem in ("threshold", "bands", "capacity"):
        narrow = cases.cast({"s": pl.Float32, "points": pl.Float32})
        assert database.check(policy, narrow) == database.check(policy, cases)


@pytest.mark.parametrize(
    "name", slow_except(LONG, ["calibrated classes", "many actions", "nested extremes", "just inline"])
)
def test_long_and_deep_formulas(database, name):
    cases, policy = long_policy(name)
    assert len(set(database.check(policy, cases))) > 1


def test_what_apply_would_refuse_gets_null(database):
    policy = expected_cost(fp="100 / amount", fn="min(amount, 50)")
    cases = {"s": [0.1, 0.1, 70.0, 0.5, 0.5, math.nan], "amount": [30, 29, 30, None, 0, 30]}
    # 0.1 x 30 = 0.9 x 100 / 30, which whole-number division would miss.
    assert database.decide(policy, cases) == ["flag", "pass", None, None, None, None]


def test_text_that_is_no_number_is_not_taken_for_zero(mariadb, sqlite):
    cases = {"s": ["0.75", "1e-3", "", "NA", "0,75"]}
    for database in (mariadb, sqlite):
        assert database.decide(threshold(), cases) == ["flag", "pass", None, None, None]


def test_or_keeps_its_brackets_inside_and(database):
    a, b, c = (terms.column(name) > 0.5 for name in "abc")
    rows, dialect = [(n & 1, n >> 1 & 1, n >> 2) for n in range(8)], BY_NAME[database.dialect]()
    for test, expected in [
        ((a | b) & c, [(x | y) & z for x, y, z in rows]),
        (a & (b | c), [x & (y | z) for x, y, z in rows]),
        (a | (b & c), [x | (y & z) for x, y, z in rows]),
    ]:
        expression = dialect.write(formulas.value(terms.where(test, 1, 0), dialect))
        assert database.values(expression, pl.DataFrame(rows, list("abc"), orient="row")) == expected


# Numbers


def test_every_double_is_read_exactly(database):
    random, dialect = np.random.default_rng(0), BY_NAME[database.dialect]()
    large_and_small = random.normal(size=100) * 10.0 ** random.integers(-300, 49, 100)
    values = [*random.random(150), *random.random(150).round(7), *large_and_small, 5e-324, 1e23, 0.0, -3.0]
    tests = " ".join(f"WHEN {i} THEN x = {dialect.write(dialect.double(x))}" for i, x in enumerate(values))
    assert database.values(f"CASE i {tests} END", {"i": range(len(values)), "x": values}) == [1] * len(values)


@pytest.mark.parametrize("lower_is_positive", [False, True])
@pytest.mark.parametrize("cut", [0.7, 0.4, 0.35, float(np.float32(0.7)), float(np.float32(0.4)), 612.3])
def test_both_widths_at_the_threshold(database, cut, lower_is_positive):
    """In 32 bits, 0.7 is stored below its decimal and 0.4 above."""
    policy, meant = threshold(cut, lower_is_positive=lower_is_positive), round(cut, 4)
    scores = [meant - 0.001, meant, meant + 0.001][:: -1 if lower_is_positive else 1]
    narrow = np.array(scores, np.float32)
    for column in (scores, narrow, narrow.astype(float)):
        assert database.check(policy, {"s": column}) == ["pass", "flag", "flag"]
    assert database.check(policy, {"s": scores}, types={"s": "DECIMAL(9, 4)"}) == ["pass", "flag", "flag"]


@pytest.mark.parametrize(("fp", "fn"), [(7, 3), (4, 6)])
def test_both_widths_where_expected_costs_are_equal(database, fp, fn):
    policy = expected_cost(fp, fn)
    scores = [fp / 10 - 0.001, fp / 10, fp / 10 + 0.001]
    for column in (scores, np.array(scores, np.float32)):
        assert database.check(policy, {"s": column}) == ["pass", "flag", "flag"]


# Groups

# Around a new year, a Monday and the end of a month, with days that could pass for months.
MOMENTS = [datetime(2026, 12, 26) + timedelta(hours=13 * step) for step in range(80)]
DAY_COLUMNS = {
    "date": [moment.date() for moment in MOMENTS],
    "timestamp": MOMENTS,
    "text": [f"{moment:%Y-%m-%d}" for moment in MOMENTS],
    "text with a time": [moment.isoformat() for moment in MOMENTS],
    "text with slashes": [f"{moment:%Y/%m/%d %H:%M}" for moment in MOMENTS],
    "integer": [int(f"{moment:%Y%m%d}") for moment in MOMENTS],
}
PERIODS = {"day": 43, "day:day": 43, "day:week": 7, "day:month": 3}  # How many of each the moments span.
DAILY_SCORES = np.random.default_rng(0).uniform(0.5, 1, len(MOMENTS))


def check_periods(database, days, **options):
    for per, groups in PERIODS.items():
        decisions = database.check(with_capacity(threshold(), 1, per), {"s": DAILY_SCORES, "day": days}, **options)
        assert decisions.count("flag") == groups, per


@pytest.mark.parametrize("kind", DAY_COLUMNS)
def test_periods(database, kind):
    check_periods(database, DAY_COLUMNS[kind])


@pytest.mark.parametrize("style", ["SQL, DMY", "SQL, MDY", "German", "Postgres, DMY", "Postgres, MDY", "ISO, DMY"])
def test_periods_ignore_the_date_style(postgres, style):
    settings = [f"SET DateStyle = '{style}'", "SET TIME ZONE 'Asia/Tokyo'"]
    for kind in ("date", "timestamp", "text", "integer"):
        check_periods(postgres, DAY_COLUMNS[kind], settings=settings)
    zoned = pl.Series(MOMENTS).dt.replace_time_zone("Asia/Tokyo")
    check_periods(postgres, zoned, settings=settings, types={"day": "TIMESTAMPTZ"})


def test_a_timestamp_with_a_zone_takes_the_sessions_day(postgres):
    cases = {"s": [0.9, 0.8], "day": [datetime(2026, 1, 5, hour, tzinfo=UTC) for hour in (14, 16)]}
    policy = with_capacity(threshold(), 1, "day")
    for zone, second in [("UTC", "pass"), ("Asia/Tokyo", "flag")]:
        options = {"settings": [f"SET TIME ZONE '{zone}'"], "types": {"day": "TIMESTAMPTZ"}}
        assert postgres.decide(policy, cases, **options) == ["flag", second]


def test_periods_ignore_mariadbs_settings(mariadb):
    settings = ["SET default_week_format = 0, lc_time_names = 'de_DE', sql_mode = 'ANSI,HIGH_NOT_PRECEDENCE'"]
    check_periods(mariadb, MOMENTS, settings=settings)


@pytest.mark.parametrize(
    ("per", "days", "expected"),
    [
        ("day", ["North", " north ", "South", "NORTH"], "flag pass flag pass"),
        ("day", ["côte", "cote", "😀", "😁"], "flag flag flag flag"),
        ("day", ["09:00 - 10:00", "09:00 - 11:00", "us-east-1:prod", "us-east-1:test"], "flag flag flag flag"),
        ("day", ["31/01/2026 09:00", "31/01/2026 10:00", "01/02/2026 09:00", "01/02/2026"], "flag pass flag pass"),
        ("day:month", [202601, 202601, 202602, 202701], "flag pass flag flag"),
        ("day:month", ["2026-01", "2026-01-31 10:00", "2027-01", "2026-02"], "flag pass flag flag"),
    ],
)
def test_groups(database, per, days, expected):
    policy = with_capacity(threshold(), 1, per)
    assert database.check(policy, {"s": [0.9, 0.8, 0.7, 0.6], "day": days}) == expected.split()


@pytest.mark.parametrize(
    ("per", "days"),
    [
        ("day", ["1/5/2026 9:00", "Jan 5 2026 10:00", "", None]),
        ("day:week", ["05/01/2026", "1/5/2026", "not known", None]),
        ("day:month", ["05012026", "1767225600", "abcd-ef", " "]),
    ],
)
def test_a_group_that_cannot_be_read_gets_null(database, per, days):
    assert database.decide(with_capacity(threshold(), 1, per), {"s": [0.9] * 4, "day": days}) == [None] * 4


# Shares


def batch(*sizes):
    days = [date(2026, 1, day + 1) for day, size in enumerate(sizes) for _ in range(size)]
    return {"s": np.linspace(0.99, 0.4, len(days)), "day": days}


@pytest.mark.parametrize(("per", "sizes"), [(None, [3]), ("day", [3]), ("day", [3, 3, 3]), ("day:day", [1, 3, 2, 3])])
def test_a_batch_without_a_place_gets_null(database, per, sizes):
    assert database.decide(with_capacity(threshold(), "30%", per), batch(*sizes)) == [None] * sum(sizes)


@pytest.mark.parametrize(("per", "sizes"), [(None, [4]), ("day", [3, 4]), ("day", [2, 12, 1, 9, 3])])
@pytest.mark.filterwarnings("ignore:No case could get")
def test_one_group_with_a_place_is_enough(database, per, sizes):
    assert "flag" in database.check(with_capacity(threshold(), "30%", per), batch(*sizes))


def test_small_groups_get_null_where_the_window_cannot_tell(database):
    decisions = database.decide(with_capacity(threshold(), "30%", "day"), batch(4, 1, 1))
    assert decisions == ["flag", "pass", "pass", "pass", None, None]


def test_no_place_is_no_fault_with_a_share_of_zero_or_overtime(database):
    assert database.check(with_capacity(threshold(), "0%"), batch(3)) == ["pass"] * 3
    policy = with_capacity(threshold(), "30%")
    paid = replace(policy.capacity, limits=(replace(policy.capacity.limits[0], overtime=1),))
    assert database.check(replace(policy, constraints=paid), batch(3)) == ["flag", "flag", "pass"]


def test_two_limits_that_both_bind(database):
    policy = with_capacity(stakes.load_policy(STORED[0].with_name("bands.json")), ["review=1", "refuse=25%"])
    decisions = database.check(policy, {"points": [700, 610, 600, 590, 410, 400], "s": [0.1, 0.3, 0.4, 0.5, 0.8, 0.9]})
    assert sorted(decisions) == ["lend"] * 4 + ["refuse", "review"]


def test_a_null_takes_no_place_and_makes_none(database):
    cases = {"s": [None, 0.9, 0.8, 0.75, math.nan, 0.99], "id": [1, 2, 3, 4, 5, None]}
    assert database.decide(with_capacity(threshold(), "50%"), cases, "id") == [None, "flag", "pass", "pass", None, None]
    assert database.decide(with_capacity(threshold(), "25%"), cases, "id") == [None] * 6


# Names and labels

ODD_LABELS = ["it's'); DROP TABLE cases;\n \\ --\\", "odrzuć 😀 a\\b \t%s ${x} $(y) &z"]


@pytest.mark.parametrize("name", ['a "b" `c` \\ --', "Risk Score", "order", "user", "current_date", "größe", "a\nb"])
def test_names_and_labels_stay_text(database, name):
    policy = with_capacity(threshold(column=name, labels=ODD_LABELS), 1)
    assert database.decide(policy, {name: [0.9, 0.8, 0.1]}) == [ODD_LABELS[1], ODD_LABELS[0], ODD_LABELS[0]]


def test_labels_do_not_depend_on_how_backslashes_are_read(postgres, mariadb):
    for database, setting in [
        (postgres, "SET standard_conforming_strings = off"),
        (mariadb, "SET sql_mode = 'NO_BACKSLASH_ESCAPES'"),
        (mariadb, "SET NAMES utf8mb4 COLLATE utf8mb4_unicode_ci"),
    ]:
        assert database.decide(threshold(labels=ODD_LABELS), {"s": [0.1, 0.9]}, settings=[setting]) == ODD_LABELS


@pytest.mark.parametrize("labels", [("cote", "côte"), ("😀", "😁")])
def test_labels_that_a_collation_confuses_stay_apart(mariadb, labels):
    policy = with_capacity(threshold(labels=labels), f"{labels[0]}=1")
    assert mariadb.check(policy, {"s": [0.1, 0.2, 0.3, 0.9]}) == [labels[0], *[labels[1]] * 3]


def test_plain_names_work_on_a_table_that_folds_them(database):
    policy = with_capacity(threshold(column="RiskScore"), 1, "Région")
    cases = {"RiskScore": [0.9, 0.9, 0.8], "Région": ["a", "a", "b"], "ID": [2, 1, 3]}
    assert database.decide(policy, cases, "ID", quoted=False) == ["pass", "flag", "flag"]


def test_exact_names_work_on_a_table_made_with_quotes(postgres):
    policy, cases = threshold(column="RiskScore"), {"RiskScore": [0.9, 0.1]}
    assert postgres.values(policy.sql(exact_names=True), cases) == ["flag", "pass"]
    with pytest.raises(library("psycopg").errors.UndefinedColumn):
        postgres.decide(policy, cases)


def test_columns_that_differ_only_in_case_stay_apart(postgres):
    policy = with_capacity(threshold(column="x"), 1, "X")
    assert postgres.decide(policy, {"x": [0.9, 0.8], "X": ["a", "a"]}) == ["flag", "pass"]


def test_a_missing_column_is_an_error(database):
    with pytest.raises(database.error, match="risk"):
        database.decide(threshold(column="risk"), {"other": [1]})


def test_the_default_dialect_is_right_or_an_error_elsewhere(mariadb, sqlite):
    cases, always = simulated(4, 30, 10), replace(threshold(labels=ODD_LABELS), decider=Decider(Always(1)))
    policies = [*map(stakes.load_policy, STORED), always, with_capacity(always, 3), threshold(column="missing")]
    for database in (mariadb, sqlite):
        for policy in policies:
            tie_break = "id" if policy.capacity else None
            try:
                found = database.values(policy.sql(tie_break=tie_break), cases)
            except database.error:
                assert policy.columns or tie_break or policy is always
            else:
                assert not policy.columns
                assert found == policy.decide(cases, tie_break=tie_break)["decision"].to_list()


@pytest.mark.parametrize(
    "mix",
    slow_except(
        [mix for mix in MIXES if mix not in WITHOUT_SQL],
        ["knock-outs and a target", "segments", "several limits on arrival"],
    ),
)
def test_strategies(database, mix):
    for policy in fitted_policies(mix):
        if mix == "several limits on arrival" and policy.name in ("always review", "always decline"):
            # Such a rule has no prices, so it fills the shared budget batch by batch.
            with pytest.raises(stakes.StakesError, match=r"Use `stakes apply`\.$"):
                database.check(policy, new_loans())
        else:
            database.check(policy, new_loans())


@pytest.mark.parametrize("mix", WITHOUT_SQL)
def test_limits_that_interact_are_refused_with_the_way_out(mix):
    with pytest.raises(stakes.StakesError, match="realtime"):
        result_of(mix).policy_named("score calibrated").sql("duckdb")


def test_a_knock_out_without_an_answer_gives_null(database):
    policy = result_of("knock-outs and a target").policy
    cases = (
        new_loans()
        .head(4)
        .with_columns(
            age=pl.Series([17, 30, 30, None]),
            region=pl.Series([None, None, "n/a", "North"]),
            prior=pl.lit("no"),
            income=100.0,
            day=date(2026, 1, 8),
        )
    )
    assert database.decide(policy, cases) == ["decline", None, None, None]


def test_knock_outs_that_alone_pass_a_budget_give_null(database):
    [policy, *_] = fitted_policies("knock-outs and a budget")
    rich = new_loans().with_columns(income=9100.0, amount=5000.0)
    assert set(database.decide(policy, rich, "id")) == {None}
