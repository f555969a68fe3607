"""How often `monitor` sets off an alarm in a healthy year, and how soon it catches a rule that has stopped working.

    python benchmarks/monitor_alarms.py [RUNS [healthy | faults]]

Each run makes a policy on 13 weeks of 3,500 claims, 3.8% of them fraud, with skewed amounts. It then looks at every
period of the next year, using only the periods so far. Every alarm counts, and so does a warning of late outcomes. The
season moves the log odds of fraud by 0.1 and the amounts by 5% each way, from a random point in the year.
"""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator

from stakes import Costs, Policy, evaluate
from stakes.analysis.monitoring.outcomes import shortage_watches
from stakes.analysis.monitoring.signals import constraint_signals, outcome_signals, shift_signals
from stakes.analysis.monitoring.watches import LOOKS, Watch
from stakes.api.options.monitoring import MonitorOptions
from stakes.api.planning.monitoring import MonitorPlan
from stakes.backends.numpy.store import Store

WEEKS_OF_PROMISE, WEEKS_BEFORE_FAULT, RISE = 13, 20, 1.25
COSTS = Costs.binary(tp=25, fp=25, fn="amount")
FIRST_DAY = np.datetime64("2026-01-05")
FAULTS = ("fraud that the scores miss", "more false alarms", "larger amounts", "larger frauds only", "riskier cases")


@dataclass(frozen=True)
class Setting:
    """How the claims arise, how the policy is made, and how it is monitored."""

    season: float = 1.0
    bursts: float = 0.0  # the deviation, from week to week, of log odds that the scores do not see
    weeks_of_promise: int = WEEKS_OF_PROMISE
    a_week: int = 3_500
    audit: int | None = None  # one in so many of the cases that pass is audited
    making: dict[str, Any] = field(default_factory=dict)
    looking: dict[str, Any] = field(default_factory=dict)


ALERTS_ONLY = Setting(looking={"seen": "flag"})
AUDITED = Setting(audit=10, looking={"seen": "flag", "weight": "weight"})
HEALTHY = {
    "All outcomes": Setting(),
    "All outcomes, no season": Setting(season=0),
    "Outcomes of the flagged only": ALERTS_ONLY,
    "With an audit of a tenth of the rest": AUDITED,
    "A daily capacity and a minimum sensitivity": Setting(
        making={"capacity": 60, "per": "day", "min_sensitivity": 0.45}
    ),
    "A promise from two weeks": Setting(weeks_of_promise=2),
    "Only 700 cases a week": Setting(a_week=700),
    "Looked at every day": Setting(looking={"every": "day"}),
    "Looked at every month": Setting(looking={"every": "month"}),
    "Fraud in weekly bursts of 10%": Setting(bursts=0.1),
    "A season twice as strong": Setting(season=2),
}


def claims(
    random: Generator, weeks: range, setting: Setting, phase: float, fault: str = "", size: float = 0.0
) -> dict[str, np.ndarray]:
    """Claims for these weeks. The fault, of this size, starts after `WEEKS_BEFORE_FAULT`."""
    day = np.repeat(np.arange(7 * weeks.start, 7 * weeks.stop), setting.a_week // 7)
    season = setting.season * np.sin(2 * math.pi * (day / 365 + phase))
    by = {name: size * (day >= 7 * WEEKS_BEFORE_FAULT) * (name == fault) for name in FAULTS}
    log_odds = random.normal(-4.35 + 0.1 * season + by["riskier cases"], 1.7)
    burst = random.normal(0, setting.bursts, len(weeks))[day // 7 - weeks.start]
    chance = 1 / (1 + np.exp(-log_odds - burst)) + 0.03 * by["fraud that the scores miss"]
    is_fraud = random.random(len(day)) < chance
    amount = random.lognormal(5.5, 1, len(day)) * (1 + 0.05 * season + by["larger amounts"])
    return {
        "day": FIRST_DAY + day,
        "score": 1 / (1 + np.exp(-log_odds - by["more false alarms"] * ~is_fraud)),
        "amount": amount * (1 + by["larger frauds only"] * is_fraud),
        "fraud": is_fraud.astype(float),
    }


def policy_on(cases: dict[str, np.ndarray], setting: Setting) -> Policy:
    return evaluate(cases, COSTS, actual="fraud", score="score", **setting.making).policy


@cache
def size_of(fault: str) -> float:
    """The size of a fault that raises a well-made rule's cost by a quarter, found on a million claims."""
    still, after = Setting(season=0), range(WEEKS_BEFORE_FAULT, WEEKS_BEFORE_FAULT + 286)

    def cost(size: float) -> float:
        cases = claims(np.random.default_rng(0), after, still, 0, fault, size)
        usual = claims(np.random.default_rng(0), after, still, 0)["amount"]
        # A rule reads the amount that it is given, however that came about.
        is_flagged = cases["score"] * (cases["amount"] if "larger" in fault else usual) >= 25
        return float(np.where(is_flagged, 25, cases["fraud"] * cases["amount"]).mean())

    low, high, wanted = 0.0, 4.0, RISE * cost(0)
    for _ in range(10):
        low, high = (middle, high) if cost(middle := (low + high) / 2) < wanted else (low, middle)
    return high


def watches(random: Generator, policy: Policy, cases: dict[str, np.ndarray], setting: Setting) -> Iterator[Watch]:
    """All that `monitor` watches in these cases."""
    if "seen" in setting.looking:
        is_passed = np.asarray(policy.decide(cases)["decision"]) == "pass"
        is_audited = is_passed & (random.random(len(is_passed)) < 1 / (setting.audit or math.inf))
        cases = cases | {"fraud": np.where(is_passed & ~is_audited, np.nan, cases["fraud"])}
        cases |= {"weight": np.where(is_audited, setting.audit, 1)} if setting.audit else {}
    keywords = {"date": "day", "every": "week", "matures": "0d", "as_of": "2030-01-01", **setting.looking}
    with Store() as store:
        look = MonitorPlan(policy, MonitorOptions.from_keywords(keywords)).monitoring(cases, store)
        cells, looks, every = look.cells, look.calendar.looks, look.calendar.between(0, look.calendar.mature)
        signals = [
            *outcome_signals(cells, every, looks),
            *constraint_signals(cells, every),
            *shift_signals(cells, looks),
        ]
        if ranking := look.alarms.ranking:
            signals += ranking.signals(look.monitored.reference, cells.is_known.all(axis=1))
        yield from (signal.watch for signal in signals)
        yield from (watch for _, watch in shortage_watches(cells, every))


def so_far(watch: Any, periods: int) -> Any:
    """The watch as it was after so many periods."""
    by_period = {x.name: getattr(watch, x.name) for x in fields(watch) if x.name != "shares"}
    cut = {name: each[:periods] for name, each in by_period.items() if isinstance(each, np.ndarray)}
    return replace(watch, **cut, **({"provided": so_far(watch.provided, periods)} if by_period.get("provided") else {}))


def alarmed_periods(seed: int, setting: Setting, weeks: int, fault: str = "") -> set[int]:
    """After how many periods an alarm stood, in one run."""
    random, looks = np.random.default_rng(seed), LOOKS[setting.looking.get("every", "week")]
    phase = random.random()
    policy = policy_on(claims(random, range(-setting.weeks_of_promise, 0), setting, phase), setting)
    cases = claims(random, range(weeks), setting, phase, fault, size_of(fault) if fault else 0)
    alarmed = set[int]()
    for watch in watches(random, policy, cases, setting):
        for periods in range(1, len(watch.sizes) + 1):
            then = so_far(watch, periods)
            # An alarm starts only when a run that ends at the latest period fires.
            if then.fires(np.array([periods]), looks).any():
                alarmed |= {periods} if (run := then.alarm(looks)) and run.stands else set()
    return alarmed


def false_alarms(setting: Setting, runs: int) -> float:
    """The share of healthy years with any alarm."""
    return sum(bool(alarmed_periods(seed, setting, 52)) for seed in range(runs)) / runs


def caught(setting: Setting, fault: str, runs: int) -> tuple[float, float]:
    """The share of runs in which an alarm stands within four, and within eight, mature weeks of the fault's start."""
    found = [alarmed_periods(1000 + seed, setting, WEEKS_BEFORE_FAULT + 8, fault) for seed in range(runs)]
    four, eight = (
        sum(any(0 < x - WEEKS_BEFORE_FAULT <= weeks for x in each) for each in found) / runs for weeks in (4, 8)
    )
    return four, eight


def main(runs: int, tables: list[str]) -> None:
    if "healthy" in tables:
        print("| Healthy year | Any alarm |\n|---|---:|")
        for name, setting in HEALTHY.items():
            print(f"| {name} | {false_alarms(setting, runs):.1%} |", flush=True)
    if "faults" in tables:
        print(
            "\n| Cost rises by a quarter, through | All outcomes | Audit of a tenth | Flagged only "
            "|\n|---|---:|---:|---:|"
        )
        for fault in FAULTS:
            cells = (
                "{1:.0%} ({0:.0%})".format(*caught(each, fault, runs)) for each in (Setting(), AUDITED, ALERTS_ONLY)
            )
            print(f"| {fault.capitalize()} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:] or ["healthy", "faults"])
