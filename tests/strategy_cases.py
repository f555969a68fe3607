"""A small loan book, and strategies that mix the ways of stating one."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl

import stakes

PER_LOAN = {"approve": {"bad": "0.6 * amount + 40", "good": "-0.15 * amount"}, "decline": {"bad": 0, "good": 0}}
THREE_WAYS = {
    "approve": {"bad": 600, "good": -150},
    "review": {"bad": 130, "good": -110},
    "decline": {"bad": 0, "good": 0},
}
OFFERS = {**PER_LOAN, "review": {"bad": "0.1 * amount + 30", "good": "30 - 0.15 * amount"}}
SHARED_BUDGET = {"budget": 25, "spend": {"review": "hours + 1", "decline": 0.5}}
KNOCK_OUTS = [
    "decline if age < 18 or (prior == 'yes' and amount / age > 30)",
    "approve if income != '' and income >= 9000",
    "decline if region in ('Île', 'NA') and not day < '2026-01-06'",
]
TO_REVIEW = ["review if vip == 1", "decline if age < 18"]
BUREAU = {"lower_is_positive": "bureau", "price": {"bureau": 6}, "combine": True}

MIXES = {
    "knock-outs and a target": (PER_LOAN, {"force": KNOCK_OUTS, "min_share": "approve=70%"}),
    "knock-outs and a capacity": (THREE_WAYS, {"force": TO_REVIEW, "capacity": "review=9", "per": "day"}),
    "knock-outs and a budget": (
        PER_LOAN,
        {"force": KNOCK_OUTS, "budget": "approve=30000", "spend": "amount", "per": "day"},
    ),
    "a budget with free cases": (THREE_WAYS, {"budget": "review=40.5", "spend": "hours"}),
    "segments": (THREE_WAYS, {"tune_by": "region", "force": TO_REVIEW}),
    "segments and amounts": (PER_LOAN, {"tune_by": "region", "max_positive_rate": "approve=8%"}),
    "segments and a capacity": (THREE_WAYS, {"tune_by": "region", "capacity": "review=10%"}),
    "a budget on arrival": (THREE_WAYS, {"budget": "review=6", "spend": "hours + 0.5", "per": "day", "realtime": True}),
    "a team on arrival": (THREE_WAYS, {"staff": "review=4:70", "per": "day", "realtime": True, "force": TO_REVIEW}),
    "a target beside a capacity": (OFFERS, {"max_share": "decline=4%", "capacity": "review=9", "per": "day"}),
    "a floor and amounts": (PER_LOAN, {"min_sensitivity": 0.85}),
    "several limits on arrival": (
        OFFERS,
        {"capacity": "review=7", **SHARED_BUDGET, "max_positive_rate": "approve=16%", "per": "day", "realtime": True},
    ),
    "a second score": (THREE_WAYS, {**BUREAU, "force": TO_REVIEW}),
    "a second score and constraints": (
        OFFERS,
        {**BUREAU, "capacity": "review=7", "min_share": "approve=70%", "per": "day", "realtime": True},
    ),
    "a capacity and a budget": (OFFERS, {"capacity": "review=7", "budget": "review=6", "spend": "hours", "per": "day"}),
    "a budget for two actions": (OFFERS, {**SHARED_BUDGET, "per": "day", "force": TO_REVIEW}),
}
# Their limits interact, so a batch is one optimisation, which has no SQL.
WITHOUT_SQL = ("a capacity and a budget", "a budget for two actions")


@cache
def loans(rows=400, seed=0):
    random = np.random.default_rng(seed)
    region = random.choice(["North", "south", "Île", "NA"], rows, p=[0.4, 0.35, 0.15, 0.1])
    risk = random.normal(-1.6, 1.3, rows)
    is_bad = random.random(rows) < 1 / (1 + np.exp(-risk - 1.2 * (region == "south") + (region == "North")))
    return pl.DataFrame(
        {
            "id": random.permutation(rows),
            "day": [date(2026, 1, 1) + timedelta(int(days)) for days in random.integers(0, 8, rows)],
            "region": region,
            "age": random.integers(16, 70, rows),
            "prior": random.choice(["Yes", "no"], rows, p=[0.1, 0.9]),
            "vip": random.choice([1, 0], rows, p=[0.04, 0.96]),
            "income": [None if x < 2000 else float(x) for x in random.integers(0, 9500, rows)],
            "amount": random.lognormal(7, 0.6, rows).round(),
            "hours": random.choice([0, 0.5, 1, 2.5], rows, p=[0.05, 0.35, 0.3, 0.3]),
            "score": 1 / (1 + np.exp(-risk)),
            "outcome": np.where(is_bad, "bad", "good"),
            "bureau": (660 - 10 * risk - 45 * is_bad + random.normal(0, 35, rows)).round(),
        }
    )


def evaluate(costs, cases=None, **options):
    options = {"actual": "outcome", "positive": "bad", "score": "score", "in_sample": True, **options}
    return stakes.evaluate(loans() if cases is None else cases, stakes.Costs.table(costs), **options)


@cache
def result_of(mix):
    costs, options = MIXES[mix]
    return evaluate(costs, **options)


def fitted_policies(mix):
    return [policy for policy in result_of(mix).specs.values() if policy.kind != "most-likely"]


def new_loans():
    """With tied scores, other spellings, a region that no rule has met, and bureau scores that have yet to come."""
    cases = loans(240, seed=1).with_columns(pl.col("score").round(1).clip(0.05, 0.95))
    cases = cases.with_columns(bureau=pl.when(pl.col("id") % 3 > 0).then("bureau"))
    respelt = pl.when(pl.col("id") % 7 == 0).then(pl.col("region").str.to_uppercase() + " ").otherwise("region")
    return cases.with_columns(region=pl.when(pl.col("id") % 11 == 0).then(pl.lit("Mars")).otherwise(respelt))
