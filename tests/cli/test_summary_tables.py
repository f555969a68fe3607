"""A table of bands gives what its cases would, and `--map` and `--rename` spare editing a file."""

import numpy as np
import polars as pl
import pytest

import stakes

TABLE = "band,accounts,bads\n1,100,50\n2,100,25\n3,100,10\n4,100,5\n"
RUN = "evaluate c.csv --frequency accounts --lower-is-positive band --fp 1 --fn 5"
RANGES = "band,accounts,bads,rate,mean\n<600,1000,300,30%,0.31\n600-649,2000,380,19%,0.2\n650-699,3000,240,8%,0.09\n700+,4000,80,2%,0.02\n"  # noqa: E501


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("options", [{}, {"capacity": "20%"}, {"min_sensitivity": 0.9, "prevalence": 0.05}])
def test_a_table_gives_the_same_result_as_its_cases(seed, options):
    random = np.random.default_rng(seed)
    scores, sizes = np.sort(random.random(8)).round(3), random.integers(20, 90, 8)
    bads = random.binomial(sizes, scores)
    outcomes = np.concatenate([np.arange(size) < bad for size, bad in zip(sizes, bads, strict=True)])
    costs, table = (
        stakes.Costs.binary(fp=1, fn=2),
        {"s": scores, "n": sizes, "bads": bads, "rate": (bads / sizes).round(3)},
    )
    cases = stakes.evaluate({"s": scores.repeat(sizes), "y": outcomes * 1}, costs, actual="y", score="s", **options)
    for named in ({"events": "bads"}, {"event_rate": "rate"}):
        summary = stakes.evaluate(table, costs, score="s", frequency="n", **named, **options)
        assert (summary.recommended, summary.models[0].auc) == (cases.recommended, pytest.approx(cases.models[0].auc))
        for name in cases:
            figures = [(x.total_cost, x.low, x.high, x.threshold) for x in (summary[name], cases[name])]
            assert figures[0] == pytest.approx(figures[1]), name


def test_the_answer_names_the_bands(shell):
    shell.write("c.csv", TABLE)
    words = shell.run(f"{RUN} --events bads").words
    assert "Flag when band is 1 or 2; otherwise pass. That is a rule on the table's bands" in words
    assert "is 2 or less" in shell.run(f"{RUN} --events bads --trust band").words
    shell.write("c.csv", RANGES)
    words = shell.run(f"{RUN} --events bads").words
    assert (
        "Flag when band is <600 or 600-649; otherwise pass. On raw scores, that is to flag when the score is 649 "
        "or less" in words
    )
    # 700 + 1,620 false alarms, and 320 misses.
    assert shell.json(f"{RUN} --events bads --threshold 649")["band stated @ 649"]["total_cost"] == 3920
    shell.refuses(f"{RUN} --events bads --threshold 650", "inside the band '650-699'", "the highest score of a band")
    assert "600-649 * 70.0%" in shell.run(f"{RUN} --events bads --show cutoffs").words
    shell.refuses("evaluate c.csv --actual bads --lower-is-positive mean", "If each row is a band", "--events")
    shell.refuses(f"{RUN} --events bads --threshold 620", "inside the band '600-649'")


@pytest.mark.parametrize("last", ["Total,10000,1000,10%,0.1", "Grand total,10000,1000,10%,"])
def test_totals_with_weighted_means_are_left_out(shell, last):
    shell.write("c.csv", f"{RANGES}{last}\n")
    found = shell.json("evaluate c.csv --frequency accounts --event-rate rate --score mean --fp 1 --fn 5")
    assert found["mean tuned"]["cases"] == 10_000


def test_ranges_of_probabilities_are_not_taken_for_probabilities(shell):
    shell.write("c.csv", 'p,n,bads\n"[0, 0.2)",100,10\n"[0.2, 0.6)",100,40\n"[0.6, 1]",100,80\n')
    found = shell.json("evaluate c.csv --frequency n --events bads --score p --fp 1 --fn 5")
    assert not found["models"][0]["probabilities"] and found["p calibrated"]["threshold"] == 0.2


def test_a_table_under_named_costs(shell):
    shell.write("c.csv", TABLE)
    shell.write("k.toml", "[cost]\napprove = { good = 0, bad = 5 }\ndecline = { good = 1, bad = 0 }\n")
    line = "evaluate c.csv --frequency accounts --lower-is-positive band --events bads --costs k.toml --in-sample"
    shell.refuses(line, "which outcome the table counts")
    assert shell.json(f"{line} --positive bad")["band tuned"]["total_cost"] == 200


@pytest.mark.parametrize(
    ("table", "option", "message"),
    [
        (TABLE.replace("bads", "Cum. bads"), "--events 'cum. bads'", "'cum. bads' is cumulative"),
        (
            "band,accounts,bads\n" + "".join(f"{k},{100 * k},{40 + k}\n" for k in range(1, 6)),
            "--events bads",
            "even steps",
        ),
        (TABLE + "5,400,90\n", "--events bads", "row 6 has as many cases and positives"),
        (TABLE.replace("100,50", "100,150"), "--events bads", "row 2: 'bads' (--events) is no whole number"),
        (TABLE.replace("100,50", "100,0.5"), "--events bads", "use --event-rate"),
        (TABLE, "--event-rate bads", "--rename 'bads=bads %'"),
        ("band,accounts,bad %\n1,100,0.5\n2,100,0.2\n", "--event-rate 'bad %'", "shares or percentages"),
        (TABLE, "--events bads --actual bads", "Give only one of"),
        (RANGES + "No score,10,1,10%,0.1\n", "--events bads", "'No score' in row 6, which is not one of the bands"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(shell, table, option, message):
    shell.write("c.csv", table)
    shell.refuses(f"{RUN} {option}", message)


def test_rounded_rates_claim_no_more_than_they_hold():
    def run(size, **named):
        table = {"s": [1, 2], "n": [size] * 2, "bads": [round(size * x) for x in (0.1, 0.33)], "rate %": [10, 33]}
        return stakes.evaluate(
            table, stakes.Costs.binary(fp=1, fn=5), score="s", frequency="n", in_sample=True, **named
        )

    def codes(result):
        return {each.code: each.message for each in result.caveats}

    assert not codes(run(100, event_rate="rate %")).keys() & {"rounded-rates", "rates-fit-no-count"}
    assert "rates-fit-no-count" in codes(run(10, event_rate="rate %"))
    rounded, exact = run(100_000, event_rate="rate %"), run(100_000, events="bads")
    assert "43,000 positives could be off by up to 1,000" in codes(rounded)["rounded-rates"]
    # Each count is one of 1,001, for a variance of 83,500. Chance gives 9,000 and 22,110.
    widths = [each["s tuned"].high - each["s tuned"].low for each in (rounded, exact)]
    assert widths[0] / widths[1] == pytest.approx((1 + 167_000 / 31_110) ** 0.5, rel=0.01)


STATES = "state,s,done\nfraud,0.9,Y\nfraud,0.4,N\ndispute,0.5,Y\nopen,0.7,N\nfine,0.1,N\nfine,0.05,N\n"
ONE_CLASS = "evaluate c.csv --actual state --score s --fp 1 --fn 5 --in-sample"


def test_one_class_against_the_rest_with_a_filter_on_the_files_own_labels(shell):
    shell.write("c.csv", STATES)
    shell.refuses(f"{ONE_CLASS} --positive fraud", "--map 'state: fraud=1, *=0'", "--where")
    line = f"{ONE_CLASS} --map 'state: fraud=1, *=0'"
    assert shell.json(line)["s tuned"]["total_cost"] == 2
    assert shell.json(f"""{line} --where "state != 'open'" """)["s tuned"]["total_cost"] == 1
    assert shell.json(f"{line} --decision done --map 'done: Y=flag, N=pass'")["done given"]["total_cost"] == 6
    shell.refuses(f"{line} --where 'state == 1'", "the file's own labels")
    shell.refuses(f"{line} --map 'done: Y=1'", "--map has no effect on 'done'")
    shell.refuses(
        f"{ONE_CLASS} --map 'state: fraud=1, fine=0' --drop-missing", "'dispute' in row 4, which its map lacks"
    )


def test_grades_without_a_map_are_told_of_it(shell):
    shell.write("c.csv", "grade,y\nA,0\nB,1\nA,1\n")
    shell.refuses("evaluate c.csv --actual y --score grade --fp 1 --fn 5", "--map 'grade: A=NUMBER, B=NUMBER'")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "jsonl"])
def test_names_and_labels_in_every_format_and_across_a_join(shell, suffix):
    scores = pl.DataFrame({"case": list("abcd"), "bad": [1, 0, 1, 0], "p": [0.9, 0.3, 0.6, 0.1]})
    truth = pl.DataFrame({"key": list("dabc"), "bad": ["LABEL_0", "LABEL_1", "LABEL_1", "LABEL_0"]})
    writer = {"csv": "write_csv", "parquet": "write_parquet", "xlsx": "write_excel", "jsonl": "write_ndjson"}[suffix]
    getattr(scores, writer)(f"s.{suffix}"), getattr(truth, writer)(f"t.{suffix}")
    line = f"evaluate s.{suffix} --outcomes t.{suffix} --actual bad --fp 1 --fn 5 --in-sample"
    line += " --map 'bad: LABEL_0=0, LABEL_1=1'"
    found = shell.json(f"{line} --rename bad=predicted --rename p=risk --on case=key --score risk")
    assert (found["risk tuned"]["threshold"], found["risk tuned"]["total_cost"]) == (0.3, 1)
    shell.refuses(f"{line} --on case=key --score p", "another name with --rename")
    shell.refuses(f"{line} --rename bad=predicted --on case --score p", "--on A=B")


def test_an_open_edge_stays_open_beside_a_label_with_many_digits(shell):
    shell.write("c.csv", 'band,n,bads\n"(0.009000000000000001, 0.14]",900,20\n"(0.14, 0.96]",100,50\n')
    words = shell.run("evaluate c.csv --frequency n --events bads --score band --fp 1 --fn 5 --save p.json").words
    assert "when the score is over 0.14; otherwise" in words
    assert list(stakes.load_policy("p.json").decide({"band": [0.14, 0.141]})["decision"]) == ["pass", "flag"]


def test_a_raw_cutoff_is_not_priced_on_mean_scores(shell):
    shell.write("c.csv", RANGES)
    line = "evaluate c.csv --frequency accounts --events bads --score mean --fp 1 --fn 5"
    shell.refuses(f"{line} --current 0.22", "0.22 is none of the bands")
    words = shell.run(f"{line} --current 0.31 --show policies").words
    assert "A threshold here names a band" in words and "cut at 0.5" not in words.partition("Judged on")[0]
    assert "draw lots for the last" in shell.run(f"{line} --capacity 15%").words


def test_running_totals_under_plain_headings_are_refused_but_a_skewed_score_is_not(shell):
    shell.write("c.csv", "band,accounts,bads\n1,100,50\n2,400,130\n3,1000,190\n4,1400,200\n5,1500,201\n")
    shell.refuses(f"{RUN} --events bads", "By its rise in every row", "cumulative")
    shell.write("c.csv", "band,accounts,bads\n1,100,50\n2,300,60\n3,1000,70\n4,5000,80\n5,90000,100\n")
    assert shell.json(f"{RUN} --events bads")["always pass"]["total_cost"] == 5 * 360


def test_a_slip_in_a_map_does_not_hide_behind_its_star(shell):
    shell.write("c.csv", "state,s\nCharged Off,0.9\nPaid,0.2\nLate,0.4\nCharged Off,0.6\n")
    line = "evaluate c.csv --actual state --score s --fp 1 --fn 5 --in-sample --map"
    shell.refuses(f"{line} 'state: Chargedoff=1, *=0'", "never holds 'Chargedoff'", "does hold 'Charged Off'")
    assert "In 'state', * read 'Late', 'Paid' as 0." in shell.run(f"{line} 'state: Charged Off=1, Fraud=1, *=0'").words


@pytest.mark.parametrize("seed", range(3))
def test_a_capacity_that_runs_out_in_a_band_takes_its_average_cases(shell, seed):
    shell.write("c.csv", RANGES)
    line = f"evaluate c.csv --frequency accounts --events bads --lower-is-positive band --capacity 20% --seed {seed}"
    # The worst band, and half of the next: 700 + 810 false alarms, and 190 + 320 misses.
    assert shell.json(f"{line} --fp 1 --fn 5")["band calibrated"]["total_cost"] == pytest.approx(4060)
    # One more place goes to that next band, where 19% are bad: 0.19 x 5 - 0.81.
    assert shell.json(f"{line} --fp 1 --fn 5")["constraints"][0]["price"] == pytest.approx(0.14, abs=0.005)
    assert all("lots" in shell.run(f"{line} {costs}").words for costs in ("", "--fp 1 --fn 5"))
    assert shell.json(line)["implied"]["ratio"] == pytest.approx(81 / 19, rel=0.01)


def test_ranges_may_have_exponents(shell):
    shell.write("c.csv", 'band,n,bads\n"(-0.001, 1.43e-05]",900,20\n"(1.43e-05, 0.96]",100,50\n')
    shell.run("evaluate c.csv --frequency n --events bads --score band --fp 1 --fn 5 --save p.json")
    assert list(stakes.load_policy("p.json").decide({"band": [1.43e-5, 1.44e-5]})["decision"]) == ["pass", "flag"]


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_are_of_the_printed_rule_where_a_band_is_at_the_break_even(shell, seed):
    """The middle band is 19% bad, and the break-even is 19.05%, so the folds' own rules disagree on it."""
    shell.write("c.csv", RANGES)
    line = f"evaluate c.csv --frequency accounts --events bads --lower-is-positive band --seed {seed}"
    policy = shell.json(f"{line} --fp 1 --fn 4.25")["band calibrated"]
    assert policy["workload"]["flag"] in (1000, 3000) and policy["total_cost"] == policy["tuning"]["total_cost"]
    assert "drawing lots in the band 600-649" in shell.run(f"{line} --capacity 20%").words
