"""When `monitor` sets off an alarm, since when, and what it then advises. `evaluate` and `apply` share its tests."""

import monitor_alarms
import polars as pl
import pytest
from matplotlib.figure import Figure
from monitored_cases import MONDAY, USUAL, blank_where, kinds, look, policy, weeks, without_outcomes, words

import stakes
from stakes import Costs, StakesError
from stakes.render.monitoring.answer import MonitorAnswer
from stakes.render.monitoring.charts import charts

MORE_MISSES, STUCK, NONE_CAME = (400, 100, 200, 300), (0, 0, 450, 550), (0, 500, 0, 500)


def test_a_miss_says_since_when_and_what_tuning_again_saves():
    """The low scores are now 40% positive. To flag them costs 300, where passing them costs 1,000."""
    found = look(weeks(*[USUAL] * 5, *[MORE_MISSES] * 3))
    assert (found.verdict, found.since, found.is_alarm, kinds(found.alarms)) == (
        "missed",
        "2026-W07",
        True,
        ["outcomes", "ranking"],
    )
    assert (found.overall.first, found.overall.cases, found.alarms[0].value) == ("2026-W07", 3000, pytest.approx(1.1))
    assert (found.retuning.saves, found.retuning.established) == (pytest.approx(0.7), True)
    # The AUC has fallen from (1 + 400 / 450 - 100 / 550) / 2 to (1 + 400 / 600 - 100 / 400) / 2.
    assert found.advice == "check-model" and "their AUC was 0.71, down from 0.85" in words(found)


def test_scores_that_rank_as_well_but_mean_more_call_for_tuning():
    """Every odds of a positive is three times what it was, so the ranking is as good."""
    found = look(weeks(*[(1200, 100, 150, 450)] * 2))
    assert (found.verdict, found.advice) == ("missed", "tune-again")
    assert found.retuning.saves == pytest.approx((5 * 150 - 450) / 1900)
    assert "Tune it again: that would save 0.158 cost units a case" in words(found)


def test_late_outcomes_do_not_hide_a_miss():
    found = look(weeks(MORE_MISSES, *[(400, 100, 0, 500)] * 3), matures="21d", as_of="2026-02-01")
    assert (found.verdict, found.overall.cost_per_case) == ("missed", 1.1)


def test_a_gap_that_is_within_the_promises_own_error_is_no_alarm_however_long_it_lasts():
    """The promise's 50 misses could well have been 60."""
    found = look(weeks(*[(40_000, 10_000, 6_000, 44_000)] * 20))
    assert (found.verdict, found.overall.cost_per_case) == ("holding", 0.4)


def test_a_few_cases_that_happen_to_be_alike_set_off_no_alarm():
    assert look(weeks(USUAL, (0, 0, 0, 5), (1, 0, 0, 0), (0, 0, 1, 0))).verdict == "holding"


@pytest.mark.parametrize(
    ("scale", "high", "verdict"), [(1000, 560, "too-early"), (0.02, 800, "too-early"), (1, 700, "scores-changed")]
)
def test_a_shift_must_be_both_material_and_beyond_chance(scale, high, verdict):
    """The PSI is 0.014, 0.42 and 0.17."""
    assert without_outcomes(weeks((round(high * scale), 0, 0, round((1000 - high) * scale)))).verdict == verdict


def test_a_dead_model_shows_before_any_outcome():
    found = look(weeks(USUAL, USUAL, STUCK), matures="14d", as_of="2026-01-26")
    assert (found.verdict, found.advice, found.since) == ("scores-changed", "check-model", "2026-W04")
    assert not found.is_judged and "No week since then has all its outcomes yet" in words(found)


def test_an_alarm_ends_when_the_measure_recovers():
    found = without_outcomes(weeks(USUAL, STUCK, USUAL, USUAL))
    assert (found.verdict, found.alarms) == ("too-early", ())
    assert {(alarm.since, alarm.until) for alarm in found.past_alarms} == {("2026-W03", "2026-W03")}
    assert "Earlier alarms have ended, as the later weeks were not as far off. In 2026-W03 the scores" in words(found)


def test_the_outcomes_of_a_spell_that_was_mended_are_no_new_alarm():
    cases = weeks(USUAL, STUCK, STUCK, *[USUAL] * 6)
    early, later = (look(cases, matures=delay, as_of="2026-03-08") for delay in ("42d", "14d"))
    assert (early.verdict, later.verdict) == ("too-early", "holding")
    assert "outcomes" in kinds(early.past_alarms) and (later.overall.first, later.overall.cost_per_case) == (
        "2026-W05",
        0.35,
    )


def test_more_cases_than_a_capacity_was_set_for_are_not_blamed_on_the_model():
    """Half of the 1,000 high scores now miss a place, and 400 of those 500 are positive."""
    found = look(weeks(USUAL, [2 * n for n in USUAL]), policy(capacity=500, per="day"))
    assert (found.verdict, found.advice, found.overall.cost_per_case) == ("missed", "keep", (100 + 5 * 500) / 2000)
    assert "There are now 2,000 cases for each day, against 1,000" in words(found)


def test_a_period_that_lacks_many_outcomes_is_not_judged_by_those_that_came_first():
    """In the last week every positive is in, but only a tenth of the negatives."""
    waiting = blank_where(weeks(*[(0, 0, 0, 0)] * 30, (0, 90, 0, 405)), pl.lit(True))
    found = look(pl.concat([weeks(*[USUAL] * 30, (400, 10, 50, 45)), waiting]), drop_missing=True)
    assert (found.verdict, found.overall.cost_per_case, found.periods[-1].cost_per_case) == ("too-early", 0.35, None)


def test_losses_that_are_not_yet_booked_are_no_good_news():
    loss = 5.0 * pl.col("y")
    saved = policy(Costs.binary(fp=1, fn="loss"), weeks([10 * n for n in USUAL], loss=loss), known_after="loss")
    found = look(weeks(USUAL, USUAL, loss=loss * (pl.col("day").dt.day() < 12)), saved)
    assert found.verdict == "too-early" and "as if their losses were not yet booked" in words(found)


def test_a_target_that_the_promise_itself_missed_is_said_to_be_missed():
    cases = weeks((400, 100, 80, 420))
    renewed = stakes.evaluate(cases, policy=policy(min_sensitivity=0.88), frequency="n", choose="s").policy
    said = words(look(cases, renewed))
    assert "It misses a target" in said and "It already missed that when the rule was saved, at 83.3%" in said


def test_trouble_that_has_ended_hides_no_later_trouble():
    found = without_outcomes(weeks(STUCK, *[USUAL] * 8, (700, 0, 0, 300)))
    assert (found.verdict, found.since) == ("scores-changed", "2026-W11")


def by_amount(*amounts):
    """A policy whose miss costs the amount, which was 5, and many cases with these amounts by week."""
    saved = policy(Costs.binary(fp=1, fn="amount"), weeks([100 * n for n in USUAL], amount=5.0))
    return weeks(
        *[[100 * n for n in USUAL]] * len(amounts), amount=pl.Series([x for x in amounts for _ in USUAL])
    ), saved


def test_a_cost_that_creeps_up_is_a_season_but_one_that_jumps_is_not():
    """An amount of 6.4 raises the cost by a fifth, from 0.1 + 0.25 to 0.1 + 0.32."""
    assert look(*by_amount(*(5 + 1.4 * week / 30 for week in range(31)))).verdict == "holding"
    found = look(*by_amount(*[5.0] * 10, *[6.4] * 50))
    assert (found.verdict, found.since, kinds(found.alarms)) == ("missed", "2026-W12", ["cost", "expected-cost"])
    assert found.advice == "keep" and "Keep it, and expect the higher cost" in words(found)


def test_larger_amounts_show_before_outcomes_and_call_for_no_change_yet():
    found = without_outcomes(*by_amount(5.0, 8.0))
    assert (found.verdict, found.advice, found.alarms[0].value) == ("scores-changed", "wait", pytest.approx(0.5))


@pytest.mark.parametrize(
    ("seen", "cases", "verdict"),
    [
        ("flag", (250, 250, 50, 450), "missed"),
        ("flag", MORE_MISSES, "holding-where-seen"),
        ("pass", MORE_MISSES, "missed"),
        ("pass", (400, 100, 38, 462), "holding-where-seen"),
    ],
)
def test_seen_cases_are_judged_against_their_scores(seen, cases, verdict):
    assert look(weeks(*[cases] * 4), seen=seen).verdict == verdict


@pytest.mark.parametrize(("missed", "is_alarm"), [(58, False), (120, True)])
def test_a_target_is_missed_only_if_clearly_worse_than_the_promises_own_rate(missed, is_alarm):
    """The promise caught 400 of 450, which is 88.9%. With 58 missed it is 87.3%, and with 120 it is 76.9%."""
    found = look(weeks(*[(400, 100, missed, 500 - missed)] * 8), policy(min_sensitivity=0.88))
    assert found.overall.constraints["sensitivity"] == pytest.approx(400 / (400 + missed))
    assert ("target" in kinds(found.alarms)) == is_alarm


def test_a_limit_on_arrival_is_missed_when_the_cases_double():
    saved = policy(capacity=500, per="day", realtime=True)
    found = without_outcomes(weeks(USUAL, [2 * n for n in USUAL]), saved)
    assert (found.verdict, found.advice, found.alarms[0].value) == ("missed", "tune-again", 2)


def test_a_delay_that_is_too_short_withholds_the_verdict():
    cases = weeks(USUAL, USUAL, NONE_CAME)
    found = look(cases)
    assert (found.verdict, found.advice, found.overall.last) == ("too-early", "wait", "2026-W03")
    assert "From 2026-W04 on, 0 of the mature cases have the outcome '1', where the scores predict 450" in words(found)
    assert look(cases, trust="y").overall.last == "2026-W04"


def test_unknown_outcomes_that_were_filled_in_with_zeros_are_no_success():
    found = look(weeks(*[(400, 100, 0, 500)] * 3))
    assert found.verdict == "too-early" and "that got 'pass'" in words(found) and "--seen" in words(found)


def test_scores_that_have_crept_up_do_not_pass_for_late_outcomes():
    found = look(weeks(*[(440, 510, 10, 40)] * 3))
    assert found.verdict == "missed" and "outcomes-late" not in [caveat.code for caveat in found.caveats]


def test_evaluate_gives_the_same_verdict_and_advice_with_and_without_the_score():
    for counts in (USUAL, (400, 100, 70, 430), (1200, 100, 150, 450), MORE_MISSES):
        cases = weeks(counts, counts)
        [alone], [beside] = (
            stakes.evaluate(cases, policy=policy(), frequency="n", **x).drift for x in ({}, {"score": "s"})
        )
        monitored = look(cases)
        assert (alone.verdict, alone.advice) == (beside.verdict, beside.advice) == (monitored.verdict, monitored.advice)


def test_an_alarm_stands_while_most_of_the_rise_remains():
    """The cost is 0.45, and then 0.365: under the 5% that starts an alarm, but over two thirds of it."""
    saved, weekly = policy(cases=weeks([1000 * n for n in USUAL])), [[20 * n for n in (400, 100, 70, 430)]] * 8
    assert look(weeks(*weekly, *[[20 * n for n in (400, 100, 53, 447)]] * 2), saved).verdict == "missed"
    assert look(weeks(*weekly, *[[20 * n for n in USUAL]] * 2), saved).verdict == "holding"


def test_evaluate_advises_waiting_while_outcomes_seem_late_but_not_for_a_stated_prevalence():
    late = stakes.evaluate(weeks(NONE_CAME, (10, 490, 0, 500)), policy=policy(), frequency="n")
    assert "Wait for the outcomes before you change it. What follows holds only if" in words(late)
    assert stakes.evaluate(weeks(USUAL), policy=policy(), frequency="n", prevalence=0.05).drift[0].held is not None


def test_evaluate_keeps_a_rule_that_people_improve_on():
    """They flag all 450 positives and 100 negatives, which saves the 250 of the rule's misses."""
    done = pl.when((pl.col("s") > 0.5) | (pl.col("y") == 1)).then(pl.lit("flag")).otherwise(pl.lit("pass"))
    result = stakes.evaluate(weeks(USUAL, done=done), policy=policy(), frequency="n", decision="done", trust="done")
    assert result.drift[0].advice == "keep" and "go on overruling it: their decisions saved 250" in words(result)


def test_evaluate_reports_a_shift_in_the_shares_although_the_cost_held():
    """The PSI is 0.05 ln 2 + 0.05 ln (95 / 90), which is too small for an alarm of its own."""
    saved, cases = policy(cases=weeks((400, 100, 950, 8550))), weeks((800, 200, 900, 8100))
    result = stakes.evaluate(cases, policy=saved, frequency="n")
    assert result.drift[0].held and result.drift[0].verdict == look(cases, saved).verdict == "scores-changed"
    assert 'But on these cases the rule gave "flag" to 10.0% of the cases, against 5.0%' in words(result)


def test_evaluate_calls_a_miss_that_the_scores_did_not_predict_although_the_cost_is_within_chance():
    """The promise of 0.35 is vague. Now nine in ten score high, which predicts 0.23, and the cost is 0.385."""
    saved, cases = policy(), weeks((6150, 2850, 200, 800))
    result = stakes.evaluate(cases, policy=saved, frequency="n")
    [row] = result.drift
    assert (row.held, row.cost_per_case) == (True, pytest.approx(0.385))
    assert row.verdict == look(cases, saved).verdict == "missed"
    assert "missed its promise" in words(result) and "worse than the scores predicted" in words(result)


@pytest.mark.parametrize("is_overruled", [False, True])
def test_the_chart_of_the_cost_marks_a_miss_even_if_people_averted_it(is_overruled):
    done = pl.when(pl.col("s") > 0.5).then(pl.lit("flag")).otherwise(pl.lit("pass"))
    extra = weeks(*[(0, 0, 150, 0)] * 3, done=pl.lit("flag" if is_overruled else "pass"))
    found = look(pl.concat([weeks(*[(400, 100, 50, 300)] * 3, done=done), extra]), decision="done")
    ax = Figure().subplots()
    charts(MonitorAnswer(found))[0].draw(ax)
    assert "Periods in alarm" in [text.get_text() for text in ax.get_legend().get_texts()]


def test_evaluate_refuses_outcomes_that_are_missing_by_action_but_not_at_random():
    asked = {"policy": policy(), "frequency": "n", "drop_missing": True}
    with pytest.raises(StakesError, match="stakes monitor with --seen 'flag'"):
        stakes.evaluate(blank_where(weeks(USUAL), pl.col("s") < 0.5), **asked)
    result = stakes.evaluate(blank_where(weeks(*[USUAL] * 25), pl.col("day") == MONDAY), **asked)
    assert result.drift[0].verdict == "holding" and "assumes that all their outcomes have come" in words(result)


@pytest.mark.parametrize(
    ("making", "asked"), [({"capacity": 600, "per": "day"}, {}), ({}, {"where": "n >= 0 and day >= '2026-01-01'"})]
)
def test_evaluate_looks_for_late_outcomes_by_any_date_that_it_knows(making, asked):
    """The misses of the first weeks make up for the last, so all the cases together look sound."""
    cases = weeks(*[(400, 100, 70, 430)] * 5, NONE_CAME)
    [row] = (result := stakes.evaluate(cases, policy=policy(**making), frequency="n", **asked)).drift
    assert (row.held, row.verdict, row.advice) == (None, "too-early", "wait")
    assert "From 2026-02-09 on, 0 of the cases" in words(result)


def test_apply_warns_of_a_model_that_is_stuck(tmp_path):
    def codes(scores):
        return [caveat.code for caveat in policy().apply(pl.DataFrame({"s": scores}), tmp_path / "out.csv").caveats]

    assert "scores-changed" in codes([0.1] * 200)
    assert "scores-changed" not in codes([0.1] * 110 + [0.8] * 90) + codes([0.1] * 3)


@pytest.mark.slow
def test_the_benchmark_finds_a_fault_and_leaves_a_healthy_year_alone():
    setting = monitor_alarms.Setting()
    assert not monitor_alarms.alarmed_periods(0, setting, 52)
    assert monitor_alarms.caught(setting, "more false alarms", 1)[1] == 1


def overruled(*counts):
    """People pass half the cases that score 0.8. `counts` are the positives and negatives among those."""
    passed = weeks(*[(*own, 0, 0) for own in counts], done=pl.lit("pass"))
    done = pl.when(pl.col("s") > 0.5).then(pl.lit("flag")).otherwise(pl.lit("pass"))
    return pl.concat([weeks(*[(400 - bad, 100 - good, 50, 450) for bad, good in counts], done=done), passed])


@pytest.mark.parametrize("asked", [{"seen": "flag"}, {"matures": "90d", "as_of": "2026-02-01"}])
def test_overruling_is_an_alarm_before_its_cost_is_known(asked):
    """The 250 that are passed are predicted to cost 0.8 x 5 each, and not 0.2."""
    found = look(overruled(*[(0, 0)] * 2, *[(200, 50)] * 3), decision="done", **asked)
    [alarm] = found.alarms
    assert (alarm.kind, alarm.since, found.advice) == ("decisions", "2026-W04", "keep")
    assert (alarm.value, alarm.against) == pytest.approx((1.3, 0.35))
    assert "look at the decisions that went against it" in words(found)


def test_people_who_overrule_rightly_set_off_no_alarm():
    found = look(overruled(*[(0, 100)] * 4), decision="done", as_of="2026-01-19")
    assert (found.verdict, found.overall.cost_per_case) == ("holding", 0.25)


def test_smaller_amounts_do_not_hide_more_positives():
    """Half as many again are missed, at two thirds of the amount, so the cost is as promised."""
    saved = policy(Costs.binary(fp=1, fn="amount"), weeks([100 * n for n in (100, 100, 50, 750)], amount=9.0))
    found = look(weeks([100 * n for n in (100, 100, 75, 725)], amount=6.0), saved)
    [alarm] = (each for each in found.alarms if each.kind == "positives")
    assert (alarm.value, alarm.against, found.advice) == (17_500, pytest.approx(15_000), "check-model")


def test_after_an_alarm_has_ended_only_the_later_weeks_are_said_to_lack_outcomes():
    said = words(look(weeks(USUAL, USUAL, STUCK, *[USUAL] * 4), matures="28d", as_of="2026-02-23"))
    assert "No week since the last alarm ended has all its outcomes yet" in said and "No week ended" not in said


def test_overruling_that_the_outcomes_bear_out_is_still_the_cause():
    """Outcomes are seen for those that pass, and flagging costs 1 either way."""
    saved = policy(Costs.table({"flag": {1: 1, 0: 1}, "pass": {1: 5, 0: 0}}))
    found = look(overruled(*[(200, 50)] * 3), saved, decision="done", seen="pass")
    assert (kinds(found.alarms), found.overall.cost_per_case, found.advice) == (["cost", "decisions"], 1.5, "keep")
    assert "look at the decisions that went against it" in words(found)


def lent(counts, size=1.0, lost=0.5):
    """Loans of 100 and 300 times `size`, of which a bad one loses the share `lost`."""
    cases = pl.concat([weeks([50 * n for n in counts], amount=size * amount) for amount in (100, 300)])
    return cases.with_columns(loss=pl.when(pl.col("y") == 1).then(pl.col("amount") * lost))


@pytest.fixture(scope="module")
def lending():
    """The loans that were repaid have no loss at all."""
    costs = Costs.from_profit({"approve": {0: "0.1 * amount", 1: "-loss"}, "decline": {0: 0, 1: 0}})
    return policy(costs, lent(USUAL), known_after="loss")


def test_larger_losses_are_not_blamed_on_the_model(lending):
    found = look(lent(USUAL, lost=0.75), lending)
    assert (kinds(found.alarms), found.alarms[0].value, found.advice) == (["losses"], pytest.approx(-1.5), "keep")


def test_smaller_loans_do_not_pass_for_losses_that_are_not_yet_booked(lending):
    found = look(lent(USUAL, size=0.3), lending)
    assert found.is_judged and found.overall.cost_per_case == pytest.approx(-1.2)


def test_cases_of_one_outcome_that_lack_their_loss_are_never_left_out(lending):
    cases = lent(USUAL).with_columns(loss=pl.when((pl.col("s") > 0.5) | (pl.col("amount") > 100)).then("loss"))
    for run in (look, lambda *_, **asked: stakes.evaluate(cases, policy=lending, frequency="n", **asked)):
        with pytest.raises(StakesError, match="'loss' is missing for 2,500 cases with the outcome '1'"):
            run(cases, lending, drop_missing=True)


def test_evaluate_needs_no_loss_for_a_repaid_loan_but_sees_the_declined_that_lack_both(lending):
    [row] = stakes.evaluate(lent(USUAL), policy=lending, frequency="n").drift
    assert (row.cost_per_case, row.verdict) == (pytest.approx(-4), "holding")
    booked = lent(USUAL).filter(pl.col("s") < 0.5)
    declined = lent(USUAL).filter(pl.col("s") > 0.5).with_columns(y=None, loss=None)
    with pytest.raises(StakesError, match="no fair sample"):
        stakes.evaluate(
            pl.concat([booked, declined], how="vertical_relaxed"), policy=lending, frequency="n", drop_missing=True
        )


def test_even_one_default_without_its_loss_is_not_left_out(lending):
    unbooked = weeks((0, 0, 1, 0), amount=1e6, loss=pl.lit(None, pl.Float64))
    with pytest.raises(StakesError, match="'loss' is missing for 1 case with"):
        look(pl.concat([lent(USUAL), unbooked]), lending, drop_missing=True)


def test_a_few_cases_without_outcomes_are_not_left_out_if_they_are_the_riskier_of_their_action():
    """Those that pass score 0.02 or 0.1, which are their rates. Only the second kind lack outcomes."""
    safest = weeks((0, 0, 100, 4900), s=0.02)
    saved = policy(cases=pl.concat([weeks([10 * n for n in USUAL]), safest]))
    cases = pl.concat([weeks((4000, 1000, 200, 4500)), safest, blank_where(weeks((0, 0, 300, 0)), pl.lit(True))])
    for run in (look, lambda *_, **asked: stakes.evaluate(cases, policy=saved, frequency="n", **asked)):
        with pytest.raises(StakesError, match=r"'pass', .* 10(\.0)?% of those without outcomes .* against 5\.9%"):
            run(cases, saved, drop_missing=True)


def test_a_rule_that_people_make_up_for_has_still_missed():
    """It would pass 200 positives, for 1.1 a case. People flag 150 of them."""
    done = pl.when(pl.col("s") > 0.5).then(pl.lit("flag")).otherwise(pl.lit("pass"))
    cases = pl.concat([weeks(*[(400, 100, 50, 300)] * 3, done=done), weeks(*[(0, 0, 150, 0)] * 3, done=pl.lit("flag"))])
    found = look(cases, decision="done")
    assert (found.verdict, found.overall.cost_per_case, found.alarms[0].value) == ("missed", 0.35, pytest.approx(1.1))
    assert "had people not overruled it" in words(found) and "the real decisions cost 0.35" in words(found)


def test_evaluate_takes_an_audit_once_every_outcome_has_a_weight():
    def audited(others, weight=10):
        known = weeks((400, 100, 5, 45), w=pl.when(pl.col("s") < 0.5).then(weight).otherwise(others))
        cases = pl.concat([known, blank_where(weeks((0, 0, 0, 450), w=others), pl.lit(True))], how="vertical_relaxed")
        return stakes.evaluate(cases, policy=policy(), frequency="n", weight="w", drop_missing=True)

    assert audited(1).drift[0].cost_per_case == pytest.approx(0.35)
    with pytest.raises(StakesError, match="'w' is missing for 500 cases with an outcome"):
        audited(None)
    # The luck of the draw can give 400 for 500, but hardly 1,500.
    assert audited(1, weight=8).drift[0].cost_per_case == pytest.approx(0.35)
    assert "multiplied by 1.25" in words(audited(1, weight=8))
    with pytest.raises(StakesError, match="add up to 1,500"):
        audited(1, weight=30)


def test_blank_weights_are_refused_too_where_the_cases_that_were_not_audited_have_no_rows():
    cases = weeks((400, 100, 5, 45), w=pl.when(pl.col("s") < 0.5).then(10))
    with pytest.raises(StakesError, match="'w' is missing for 500 cases with an outcome"):
        stakes.evaluate(cases, policy=policy(), frequency="n", weight="w", drop_missing=True)


def test_evaluate_does_not_say_that_a_rule_kept_its_promise_when_the_verdict_is_a_miss():
    """The high scores are 95% positive, where 80% was predicted. They are flagged, so the cost falls to 0.275."""
    saved, cases = policy(cases=weeks([100 * n for n in USUAL])), weeks((47500, 2500, 5000, 45000))
    result = stakes.evaluate(cases, policy=saved, frequency="n")
    assert (result.drift[0].held, result.drift[0].verdict) == (True, look(cases, saved).verdict)
    assert ("kept its promise" in words(result)) == (result.drift[0].verdict != "missed")
    floored = stakes.evaluate(weeks(USUAL), policy=policy(), frequency="n", min_sensitivity=0.99)
    assert floored.drift[0].verdict == "missed" and "kept its promise" not in words(floored)
    assert "The saved rule is not holding, although it costs 0.35 cost units a case, against 0.35" in words(floored)


def test_monitor_and_evaluate_agree_on_outcomes_that_are_lost_at_random_once_the_user_vouches_for_them():
    cases = pl.concat([weeks(USUAL), weeks((40, 10, 5, 45), y=pl.lit(None, pl.Int64))])
    assert look(cases, drop_missing=True).verdict == "too-early"
    assert "--trust 'y'" in words(look(cases, drop_missing=True))
    assert stakes.evaluate(cases, policy=policy(), frequency="n", drop_missing=True).drift[0].verdict == "too-early"
    vouched = look(cases, drop_missing=True, trust="y")
    [row] = stakes.evaluate(cases, policy=policy(), frequency="n", drop_missing=True, trust="y").drift
    assert (vouched.verdict, row.verdict) == ("holding", "holding")
    assert vouched.overall.cost_per_case == row.cost_per_case == pytest.approx(0.35)


def test_an_alarm_does_not_end_on_a_fall_that_could_be_chance():
    """A precision of 80% falls to 72% and then recovers to 78.5%, which is too little for an alarm by itself."""
    saved = policy(cases=weeks([100 * n for n in USUAL]), min_precision=0.8)
    small = weeks(*[(144, 56, 20, 180)] * 3, *[(157, 43, 20, 180)] * 2)
    assert "target" in kinds(look(small, saved).alarms)
    assert "target" not in kinds(look(weeks(*[(136, 64, 20, 180)] * 3, *[(160, 40, 20, 180)] * 4), saved).alarms)


def test_evaluate_does_not_advise_waiting_for_outcomes_that_are_vouched_for():
    asked, fewer = {"policy": policy(), "frequency": "n"}, weeks((3400, 1600, 400, 4600))
    assert "wait for them" in words(stakes.evaluate(fewer, **asked))
    assert "wait for them" not in words(stakes.evaluate(fewer, **asked, trust="y"))
