"""Small problems that mix knock-outs, limits, targets, amounts, weights and a prevalence, against exhaustive search."""

import math
import random
from dataclasses import dataclass

import pytest
from suites import slow_except

import stakes

pytestmark = pytest.mark.usefixtures("without_what_if")

FP = 3


@dataclass
class Case:
    y: int
    s: float
    amount: int
    fee: int
    age: int
    day: str
    w: float

    @property
    def forced(self):
        return True if self.age == 0 else False if self.age == 1 else None

    def cost(self, share_flagged):
        return self.w * (self.amount * (1 - share_flagged) if self.y else FP * share_flagged)


def problem(seed):
    """The cases, with the weights that the options come to, and a function that evaluates them."""
    draw = random.Random(seed)
    has_knock_outs, has_amounts, has_weights, has_prevalence = (draw.random() < p for p in (0.7, 0.5, 0.3, 0.3))
    scores = draw.sample(range(1, 100), draw.randint(10, 22))
    cases = [
        Case(
            y=position % 2 if position < 2 else int(draw.random() < score / 100),
            s=score / 100,
            amount=draw.randint(1, 12) if has_amounts else 7,
            fee=draw.randint(1, 4),
            age=draw.randint(0, 7) if has_knock_outs and position > 1 else 9,
            day=draw.choice("ab"),
            w=draw.choice([0.5, 1, 2]) if has_weights else 1,
        )
        for position, score in enumerate(scores)
    ]
    columns = {name: [getattr(case, name) for case in cases] for name in vars(cases[0])}
    costs = stakes.Costs.binary(fp=FP, fn="amount" if has_amounts else 7)
    common = {"actual": "y", "score": "s", "in_sample": True}
    common |= {"force": ["flag if age == 0", "pass if age < 2"]} if has_knock_outs else {}
    common |= {"weight": "w"} if has_weights else {}
    if has_prevalence:
        common["prevalence"] = 0.25
        sizes = [sum(case.w for case in cases if case.y == y) for y in (0, 1)]
        for case in cases:
            case.w *= (0.25 if case.y else 0.75) * sum(sizes) / sizes[case.y]
    is_whole = not (has_weights or has_prevalence)

    def run(**options):
        trusted = ["amount"] if has_amounts else []
        if has_prevalence and "per" in options:  # The days are whole.
            trusted.append("day")
        return stakes.evaluate(columns, costs, trust=trusted, **common, **options)

    return draw, cases, is_whole, run


def thresholds(cases):
    return [math.inf, *(case.s for case in cases)]


def flags(cases, threshold):
    return [float(case.s >= threshold if case.forced is None else case.forced) for case in cases]


def total(cases, shares):
    return sum(case.cost(share) for case, share in zip(cases, shares, strict=True))


def use(cases, shares, usage):
    return sum(case.w * usage(case) * share for case, share in zip(cases, shares, strict=True))


def in_batches(cases, shares, room, usage, in_whole_cases, priority=lambda case: case.s):
    """Each day's room goes to the knock-outs, and then down the ranking until a case does not fit."""
    left = {day: room - sum(x.w * usage(x) for x in cases if x.day == day and x.forced) for day in "ab"}
    shares = list(shares)
    for position in sorted(range(len(cases)), key=lambda i: -priority(cases[i])):
        case = cases[position]
        if shares[position] and case.forced is None:
            share = min(max(left[case.day], 0) / (case.w * usage(case)), 1)
            shares[position] = math.floor(share) if in_whole_cases else share
            left[case.day] -= case.w * usage(case)
    return shares


SEEDS = pytest.mark.parametrize("seed", slow_except(range(14), range(5)))


@SEEDS
def test_a_threshold_after_knock_outs_within_a_target(tally_mode, seed):
    draw, cases, _, evaluate = problem(seed)
    bound = draw.choice([0.35, 0.55, 0.7])
    result = evaluate(min_share={"pass": bound})
    everyone = sum(case.w for case in cases)
    rules = [flags(cases, threshold) for threshold in thresholds(cases)]
    assert result["s tuned"].total_cost == pytest.approx(min(total(cases, rule) for rule in rules))
    assert result["always pass"].total_cost == pytest.approx(total(cases, rules[0]))
    allowed = [total(cases, rule) for rule in rules if use(cases, rule, lambda _: 1) <= (1 - bound + 1e-9) * everyone]
    assert ("s constrained" in result) == bool(allowed)
    if allowed and (kept := result["s constrained"]).bands:
        assert kept.total_cost == pytest.approx(min(allowed))
    for row in result.models[0].cutoffs:
        assert row.total_cost == pytest.approx(total(cases, flags(cases, row.threshold or math.inf)))


@SEEDS
def test_a_daily_budget(tally_mode, seed):
    draw, cases, is_whole, evaluate = problem(100 + seed)
    budget = draw.randint(4, 14)
    result = evaluate(budget=budget, spend="fee", per="day")

    def cost(shares, room=budget, **order):
        return total(cases, in_batches(cases, shares, room, lambda case: case.fee, is_whole, **order))

    assert result["s tuned"].total_cost == pytest.approx(min(cost(flags(cases, x)) for x in thresholds(cases)))
    if result.prevalence is None:

        def gain_for_money(case):
            return (case.s * case.amount - (1 - case.s) * FP) / case.fee

        worth_it = [float(gain_for_money(x) >= -1e-12 if x.forced is None else x.forced) for x in cases]
        assert result["s expected-cost"].total_cost == pytest.approx(cost(worth_it, priority=gain_for_money))


@SEEDS
def test_a_limit_met_on_average(tally_mode, seed):
    draw, cases, _, evaluate = problem(200 + seed)
    room, is_budget = draw.randint(3, 9), seed % 2
    limit = {"budget": room, "spend": "fee"} if is_budget else {"capacity": room}
    result = evaluate(**limit, per="day", realtime=True)

    def usage(case):
        return case.fee if is_budget else 1

    rules = [flags(cases, threshold) for threshold in thresholds(cases)]
    allowed = [rule for rule in rules if use(cases, rule, usage) <= 2 * room + 1e-9]
    if allowed:
        assert result["s tuned"].total_cost == pytest.approx(min(total(cases, rule) for rule in allowed))
        for name in ("s tuned", "s calibrated", "s expected-cost"):
            assert result[name].capacity[0].used <= 2 * room + 1e-6
            assert result.policy_named(name).capacity is None


@SEEDS
def test_the_team_is_the_cheapest_of_all_sizes(seed):
    draw, cases, _, evaluate = problem(300 + seed)
    each, pay = draw.randint(1, 3), draw.choice([0.5, 2, 5])
    fewest = math.ceil(max(sum(x.w for x in cases if x.day == day and x.forced) for day in "ab") / each - 1e-9)
    by_team = {
        people: evaluate(capacity=people * each, per="day")["s calibrated"].total_cost + 2 * pay * people
        for people in range(fewest, fewest + 12 // each + 1)
    }
    result = evaluate(staff=f"{each}:{pay}", per="day")
    [limit] = result.policy_named("s calibrated").capacity.limits
    assert by_team[limit.bound / each] == pytest.approx(min(by_team.values()))
    if result["s calibrated"].staff_cost:
        assert result["s calibrated"].total_cost == pytest.approx(min(by_team.values()))
