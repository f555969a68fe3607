"""Small random problems that combine the features, against exhaustive search."""

from fractions import Fraction

import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import binary_costs, cases, frame

import stakes

pytestmark = pytest.mark.usefixtures("without_what_if")

WEIGHTS = (0, 1, 1, 2, "1/2")
PREVALENCES = st.sampled_from([None, Fraction(1, 10), Fraction(3, 5)])


def close(value):
    return pytest.approx(float(value), rel=1e-9, abs=1e-9)


def in_sample(found, costs, **options):
    return stakes.evaluate(frame(found), costs, actual="y", score="s", in_sample=True, **options)


def as_float(threshold):
    return None if threshold is None else float(threshold)


@given(cases(weights=WEIGHTS), binary_costs(), st.booleans())
def test_sweep(found, priced, weighted):
    costs, cost = priced
    found = found if weighted else [oracle.Case(c.outcome, c.score, c.amount) for c in found]
    data = frame(found)
    curve = stakes.sweep(
        data["y"],
        data["s"],
        costs,
        sample_weight=data["w"] if weighted else None,
        columns=data if costs.columns else None,
    )
    least, thresholds = oracle.best_thresholds(found, cost)
    assert (curve.best.threshold, curve.best.total_cost) == (as_float(thresholds[0]), close(least))
    assert set(curve.best.ties) <= set(map(as_float, thresholds[1:]))
    assert (curve.best.tp, curve.best.fp) == oracle.threshold_account(found, cost, thresholds[0])[1:]
    assert curve.auc == close(oracle.auc(found))
    levels = [*sorted({c.score for c in found if c.weight}), None]
    assert curve.to_frame().select("threshold", "total_cost").rows() == [
        (as_float(level), close(oracle.threshold_account(found, cost, level)[0])) for level in levels
    ]


@given(cases(), binary_costs())
def test_tuned_threshold_its_ties_and_auc(found, priced):
    costs, cost = priced
    tuned = in_sample(found, costs).exact["s tuned"]
    least, thresholds = oracle.best_thresholds(found, cost)
    assert [tuned.threshold, *tuned.tied_thresholds] == list(map(as_float, thresholds))
    assert (tuned.total_cost, tuned.tuning.total_cost, tuned.metrics.auc) == (least, least, close(oracle.auc(found)))


@given(
    cases(weights=WEIGHTS),
    binary_costs(),
    PREVALENCES,
    st.sampled_from([None, 0, 1, 2, 3]),
    st.sampled_from([None, None, Fraction(3, 2)]),
)
def test_thresholds_with_weights_prevalence_capacity_and_overtime(
    tally_mode, found, priced, prevalence, slots, overtime
):
    costs, cost = priced
    capacity = {} if slots is None else {"slots": slots, "overtime": overtime}
    options = {} if slots is None else {"capacity": slots, "per": "day", "overtime": overtime}
    result = in_sample(found, costs, weight="w", prevalence=prevalence, threshold=0.3, **options)
    counted = [c for c in found if c.weight]
    counted = oracle.reweighted(counted, prevalence) if prevalence else counted
    least, thresholds = oracle.best_thresholds(counted, cost, **capacity)
    assert (result["s tuned"].threshold, result["s tuned"].total_cost) == (as_float(thresholds[0]), close(least))
    assert result["s tuned"].tuning.total_cost == close(least)
    stated = oracle.threshold_account(counted, cost, Fraction(3, 10), **capacity)
    policy = result["s stated @ 0.3"]
    assert (policy.total_cost, policy.metrics.tp, policy.metrics.fp) == tuple(map(close, stated))
    exact = {float(c.score): c.score for c in found} | {0.3: Fraction(3, 10), 0.5: Fraction(1, 2), None: None}
    for row in result.models[0].cutoffs:
        level = exact.get(row.threshold, row.threshold)
        assert row.total_cost == close(oracle.threshold_account(counted, cost, level, **capacity)[0])
    assert result["perfect"].total_cost <= min(policy.total_cost for policy in result.policies) + Fraction(1, 10**9)


@given(
    cases(),
    binary_costs(),
    st.sampled_from(["sensitivity", "specificity", "precision"]),
    st.integers(1, 10),
    st.sampled_from([None, 2]),
)
def test_floors(tally_mode, found, priced, measure, tenths, slots):
    costs, cost = priced
    floor, positives = Fraction(tenths, 10), sum(c.outcome for c in found)
    negatives = len(found) - positives

    def allowed(tp, fp):
        top, bottom = {
            "sensitivity": (tp, positives),
            "specificity": (negatives - fp, negatives),
            "precision": (tp, tp + fp),
        }[measure]
        return bottom > 0 and top >= floor * bottom

    options = {} if slots is None else {"capacity": slots, "per": "day"}
    result = in_sample(found, costs, **{f"min_{measure}": floor}, **options)
    least, thresholds = oracle.best_thresholds(found, cost, allowed, slots=slots)
    if least is None:
        is_kept = any(x.is_set_to_keep for x in result.policies if x.model)
        assert is_kept != ("floor-out-of-reach" in [caveat.code for caveat in result.caveats])
        assert costs.columns or not is_kept
    elif costs.columns:  # The rule may read the amount too, but there is one wherever a cutoff would do.
        assert result["s constrained"].meets_floors
    else:
        kept = result["s constrained"]
        shortened = None if kept.threshold is None else Fraction(str(kept.threshold))
        assert oracle.flag_shares(found, shortened) == oracle.flag_shares(found, thresholds[0])
        assert kept.total_cost == close(least)
        free = in_sample(found, costs, **options)
        [usual] = (x for x in free.policies if x.model and x.shortlisted)
        stays = allowed(*(Fraction(x).limit_denominator(1000) for x in (usual.metrics.tp, usual.metrics.fp)))
        assert result.floors.cost["s"] == close(0 if stays else least - usual.total_cost)


@given(cases(most=8), st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=3, max_size=4))
def test_bands(tally_mode, found, rows):
    costs = stakes.Costs.table({f"act{a}": {0: row[0], 1: row[1]} for a, row in enumerate(rows)})
    order = sorted(range(len(rows)), key=lambda a: rows[a][0] - rows[a][1])
    result = in_sample(found, costs)
    assert result.exact["s tuned"].total_cost == oracle.best_bands(found, lambda a, y, _: rows[a][y], order)
    expected = [[(1 - c.score) * row[0] + c.score * row[1] for row in rows] for c in found]
    possible = [
        [rows[a][c.outcome] for a, x in enumerate(each) if x == min(each)]
        for c, each in zip(found, expected, strict=True)
    ]
    assert sum(map(min, possible)) <= result.exact["s expected-cost"].total_cost <= sum(map(max, possible))


@given(cases(weights=WEIGHTS), binary_costs(per_case=True), PREVALENCES, st.sampled_from([None, 1, 2]))
def test_least_expected_cost_with_amounts_prevalence_and_capacity(tally_mode, found, priced, prevalence, slots):
    costs, cost = priced
    options = {} if slots is None else {"capacity": slots, "per": "day"}
    policy = in_sample(found, costs, weight="w", prevalence=prevalence, **options)["s expected-cost"]
    found = [c for c in found if c.weight]
    own = sum(c.weight for c in found if c.outcome) / sum(c.weight for c in found)
    odds = prevalence / (1 - prevalence) * (1 - own) / own if prevalence else 1
    found = oracle.reweighted(found, prevalence) if prevalence else found
    chances = [c.score * odds / (c.score * odds + 1 - c.score) for c in found]
    gains = [
        p * (cost(0, 1, c) - cost(1, 1, c)) + (1 - p) * (cost(0, 0, c) - cost(1, 0, c))
        for p, c in zip(chances, found, strict=True)
    ]
    asking = [i for i, gain in enumerate(gains) if gain >= 0]
    shares = oracle.places(found, asking, gains, 10**6 if slots is None else slots)
    total = sum(
        c.weight * (shares.get(i, 0) * cost(1, c.outcome, c) + (1 - shares.get(i, 0)) * cost(0, c.outcome, c))
        for i, c in enumerate(found)
    )
    assert policy.total_cost == close(total)


@given(
    st.lists(st.tuples(st.integers(0, 10), st.integers(0, 9), st.integers(0, 1)), min_size=2, max_size=6),
    st.dictionaries(st.sampled_from([1, 2]), st.integers(0, 2), min_size=1),
    st.sampled_from([None, 3]),
)
def test_limits_on_several_actions_reach_the_least_expected_cost(rows, limits, overtime):
    """Each case is weighted into a fraud and a valid row by its probability, so its cost is its expected cost."""
    names = ["approve", "review", "decline"]
    costs = stakes.Costs.table(
        {"approve": {1: "10 * amount", 0: 0}, "review": {1: "4 + amount", 0: 4}, "decline": {1: 0, 0: "12 + amount"}}
    )
    rows = [*rows[:-1], (5, *rows[-1][1:])]
    found = [
        oracle.Case(y, Fraction(tenths, 10), amount, Fraction(tenths if y else 10 - tenths, 10), day)
        for tenths, amount, day in rows
        for y in (0, 1)
    ]
    prices = {} if overtime is None else {min(limits): overtime}
    result = in_sample(
        found,
        costs,
        weight="w",
        capacity={names[a]: slots for a, slots in limits.items()},
        overtime={names[a]: price for a, price in prices.items()},
        per="day",
    )
    expected = [[t * x, 4 + Fraction(t * x, 10), Fraction((10 - t) * (12 + x), 10)] for t, x, _ in rows]
    days = [day for *_, day in rows]
    policy = result["s expected-cost"]
    assert policy.total_cost == close(oracle.least_expected_cost(expected, days, limits, prices))
    for each in result.policies:
        assert all(use.used <= use.slots + 1e-9 for use in each.capacity if names.index(use.action) not in prices)
    for use in policy.capacity:
        action = names.index(use.action)
        more = oracle.least_expected_cost(expected, days, {**limits, action: limits[action] + 1}, prices)
        assert use.slot_value * use.groups == close(policy.total_cost - more)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=8), st.data())
def test_more_classes_are_aligned_by_label(rows, data):
    rows = [*rows, (0, 5, 0), (1, 0, 5)]
    matrix = data.draw(st.lists(st.lists(st.integers(0, 9), min_size=3, max_size=3), min_size=2, max_size=4))
    order = data.draw(st.permutations(range(3)))
    costs = stakes.Costs.table({f"act{a}": {"xyz"[y]: row[y] for y in order} for a, row in enumerate(matrix)})
    chances = [[Fraction(a, 10), Fraction(b, 10), Fraction(10 - a - b, 10)] for _, a, b in rows]
    table = {
        "is": ["xyz"[y] for y, *_ in rows],
        **{f"p_{c}": [float(p[y]) for p in chances] for y, c in enumerate("xyz")},
    }
    result = stakes.evaluate(table, costs, actual="is", probabilities="p_{}", in_sample=True)
    picks = [min(matrix, key=lambda row, p=p: sum(map(Fraction.__mul__, p, row))) for p in chances]
    assert result.exact["p expected-cost"].total_cost == sum(pick[y] for pick, (y, *_) in zip(picks, rows, strict=True))
    assert result.exact["perfect"].total_cost == sum(min(row[y] for row in matrix) for y, *_ in rows)


@given(cases(most=14), st.data())
def test_delong(found, data):
    found = [*found, oracle.Case(0, Fraction(1, 5)), oracle.Case(1, Fraction(4, 5))]
    table, outcomes = frame(found), [c.outcome for c in found]
    table["t"] = data.draw(st.lists(st.integers(-3, 3), min_size=len(found), max_size=len(found)))
    result = stakes.evaluate(table, stakes.Costs.binary(fp=1, fn=1), actual="y", score=["s", "t"], in_sample=True)
    [test], variance = result.auc_tests, oracle.delong_variance(outcomes, table["s"], table["t"])
    other = oracle.auc([oracle.Case(y, t) for y, t in zip(outcomes, table["t"], strict=True)])
    assert test.z == (close(abs(oracle.auc(found) - other) / variance**0.5) if variance else None)
    alone = in_sample(found, stakes.Costs.binary(fp=1, fn=1)).models[0]
    if margin := 1.959963984540054 * oracle.delong_variance(outcomes, table["s"]) ** 0.5:
        assert alone.auc_low == close(max(0, oracle.auc(found) - margin)) == result.models[0].auc_low
