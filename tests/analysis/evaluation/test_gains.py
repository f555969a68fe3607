"""Gains by tenths, against sharing every score's cases out in exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stakes
from stakes.backends.numpy.store import Store
from stakes.render import reports

COSTS = stakes.Costs.binary(fp=1, fn=5)


def tenths(rows):
    """The weight of the positives in each, from rows of (score, outcome, weight)."""
    size, start, positives = sum(weight for *_, weight in rows) / Fraction(10), 0, [Fraction(0)] * 10
    for level in sorted({score for score, _, weight in rows if weight}, reverse=True):
        block = sum(weight for score, _, weight in rows if score == level)
        found = sum(weight * outcome for score, outcome, weight in rows if score == level)
        for index in range(10):
            overlap = min(start + block, (index + 1) * size) - max(start, index * size)
            positives[index] += max(overlap, 0) * Fraction(found) / block
        start += block
    return size, positives


def evaluated(rows, costs=COSTS, **options):
    cases = dict(zip("syw", zip(*rows, strict=True), strict=True))
    return stakes.evaluate(cases, costs, actual="y", **{"score": "s", "show": "gains", **options})


ROWS = st.lists(st.tuples(st.integers(-6, 30), st.integers(0, 1), st.integers(0, 4)), max_size=40).map(
    lambda rows: [*rows, (3, 0, 1), (7, 1, 2)]
)


@given(
    ROWS,
    st.sampled_from(["weight", "frequency"]),
    st.sampled_from([None, Fraction(1, 20)]),
    st.booleans(),
    st.booleans(),
)
def test_against_exact_sharing(tally_mode, rows, size_is, prevalence, runs_down, has_costs):
    options = {size_is: "w", "prevalence": prevalence, "lower_is_positive": "s" if runs_down else None}
    gains = evaluated(rows, COSTS if has_costs else None, **options).models[0].gains
    total, all_positives = sum(w for *_, w in rows), sum(w * y for _, y, w in rows)
    factors = [1, 1]
    if prevalence:
        factors = [(1 - prevalence) * total / (total - all_positives), prevalence * total / all_positives]
    size, positives = tenths([(-s if runs_down else s, y, w * factors[y]) for s, y, w in rows])
    assert [row.decile for row in gains] == list(range(1, 11))
    for index, row in enumerate(gains):
        rate, overall = positives[index] / size, sum(positives) / total
        expected = [size, positives[index], rate, rate / overall, sum(positives[: index + 1]) / sum(positives)]
        found = [row.cases, row.positives, row.positive_rate, row.lift, row.caught]
        assert found == pytest.approx(list(map(float, expected)), abs=1e-9)


def test_a_tied_block_is_shared_whatever_the_order():
    # The top three of twenty tie, and two of them are positive: the first tenth gets two thirds of each.
    rows = [(9, 1, 1), (9, 1, 1), (9, 0, 1), *((-score, 0, 1) for score in range(17))]
    for order in (rows, rows[::-1]):
        assert [row.positives for row in evaluated(order).models[0].gains[:3]] == pytest.approx([4 / 3, 2 / 3, 0])


def test_only_the_judged_rows_count():
    cases = {"s": [*range(10), 50, 60], "y": [0] * 9 + [1, 1, 0], "part": ["test"] * 10 + ["train"] * 2}
    frame = stakes.evaluate(cases, COSTS, actual="y", score="s", split="part").to_frame("gains")
    assert frame.columns == ["model", "decile", "cases", "positives", "positive_rate", "lift", "caught"]
    assert frame.rows()[:2] == [("s", 1, 1, 1, 1, 10, 1), ("s", 2, 1, 0, 0, 0, 1)]


def test_many_scores_to_a_bucket_are_exact_in_no_more_passes(monkeypatch):
    random = np.random.default_rng(0)
    scores = random.beta(2, 5, 300_000)
    outcomes = (random.random(len(scores)) < scores).astype(int)
    passes, tally = [], Store.tally
    monkeypatch.setattr(Store, "tally", lambda self, *queries: passes.append(1) or tally(self, *queries))
    [model] = stakes.evaluate({"s": scores, "y": outcomes}, COSTS, actual="y", score="s", in_sample=True).models
    assert [row.positives for row in model.gains] == outcomes[np.argsort(-scores)].reshape(10, -1).sum(axis=1).tolist()
    assert len(model.cutoffs) > 20
    for row in model.cutoffs[:-1]:
        flagged = scores >= row.threshold
        assert row.total_cost == (flagged & (outcomes == 0)).sum() + 5 * outcomes[~flagged].sum()

    with_tables = len(passes)
    monkeypatch.setattr("stakes.analysis.fitting.threshold_costs._EXACT_TENTHS_ROWS", 0)
    monkeypatch.setattr("stakes.analysis.fitting.threshold_costs.ThresholdCosts._cuts_of_tables", lambda *_: [])
    stakes.evaluate({"s": scores, "y": outcomes}, COSTS, actual="y", score="s", in_sample=True)
    assert with_tables == len(passes) - with_tables


def reported(result, monkeypatch, tmp_path):
    """The model as a report gets it."""
    seen = []
    monkeypatch.setattr(reports, "_content", lambda findings, *_: seen.append(findings) or b"")
    result.report(tmp_path / "memo.md")
    return seen[0].models[0]


@pytest.mark.parametrize(
    ("count", "heaviest", "options", "is_shown"),
    [(50, 1, {}, True), (49, 1, {}, False), (200, 100, {"weight": "w"}, False), (200, 100, {"frequency": "w"}, True)],
)
def test_a_report_has_no_tenth_of_under_five_cases(monkeypatch, tmp_path, count, heaviest, options, is_shown):
    result = evaluated([(i, i % 2, heaviest if i == 0 else 1) for i in range(count)], **options)
    assert len(result.models[0].gains) == 10
    assert len(reported(result, monkeypatch, tmp_path).gains) == 10 * is_shown


def test_no_small_group_lies_between_a_reported_cutoff_and_a_tenth(monkeypatch, tmp_path):
    result = evaluated([(i, int(i % 7 < i / 60), 1) for i in range(430)], in_sample=True)
    model, own = reported(result, monkeypatch, tmp_path), {policy.threshold for policy in result.policies}
    stops = [row.threshold for row in model.curve if row.threshold not in own]
    assert len(stops) > 20
    assert [stop for stop in stops if 0 < min(stop % 43, -stop % 43) < 5] == []


def test_the_published_first_tenth(shell, public_data):
    line = f"evaluate {public_data}/card_default_scores.csv --actual outcome --positive default --score logistic"
    assert "1 1,500 1,009 67.3% 3.04 30.4%" in shell.run(f"{line} --split split --fp 1 --fn 5 --show gains").words
