"""The demo's insurance claims and their costs are simulated here. No real person or claim is behind any row."""

from datetime import date, timedelta

import numpy as np
import polars

DAYS, CLAIMS_A_DAY = 60, 200

COSTS = """\
# Costs for the simulated claims in claims.csv. Every figure here is made up.
unit = "USD"
scope = "per simulated claim"
omitted = ["intake handling, the same under every policy"]

# Estimates that the cells below can name. With low and high, the result also
# says which policy is safest over those ranges.
[parameters]
review = { value = 60, low = 40, high = 90, label = "cost of a review", source = "simulated" }
recovered = { value = 0.6, low = 0.4, high = 0.8, label = "share recovered", source = "simulated" }

# One table for each action, and in it one key for each actual outcome.
[cost.investigate]
fraud = "review"
valid = { staff = "review", goodwill = 25 }   # named components add up

# A name that is not a parameter is a column, so this cost differs by claim.
[cost.pay]
fraud = "recovered * amount"
valid = 0
"""


def claims(seed: int = 0) -> polars.DataFrame:
    """Return 60 days of simulated claims, with their outcomes, three scores and today's decisions.

    `new_model` is calibrated. `old_model` knows less and is overconfident, and `points` is that model as a scorecard.
    """
    random, count = np.random.default_rng(seed), DAYS * CLAIMS_A_DAY
    day = np.arange(count) // CLAIMS_A_DAY
    amount = random.lognormal(6.3, 0.9, count).round(2)
    known_to_both, known_to_new = random.normal(0, 1.3, count), random.normal(0, 1.0, count)
    log_odds = -3.3 + known_to_both + known_to_new + 0.3 * (np.log(amount) - 6.3)
    chance, old_log_odds = 1 / (1 + np.exp(-log_odds)), -2.6 + 1.5 * known_to_both
    old_model = (1 / (1 + np.exp(-old_log_odds))).round(4)
    return polars.DataFrame(
        {
            "claim_id": [f"SIM{number:05d}" for number in range(1, count + 1)],
            "day": [date(2026, 1, 1) + timedelta(int(offset)) for offset in day],
            "region": random.choice(["north", "south", "east", "west"], count),
            "split": np.where(day < DAYS // 2, "train", "test"),
            "amount": amount,
            "outcome": np.where(random.random(count) < chance, "fraud", "valid"),
            "old_model": old_model,
            "new_model": chance.round(4),
            "points": (500 - 30 * old_log_odds).round().astype(int),
            "today": np.where(old_model >= 0.7, "investigate", "pay"),
        }
    )
