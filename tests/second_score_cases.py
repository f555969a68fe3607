"""Two scores whose figures are known by hand, at 10 for either error and 1 for the second score.

Where s is 0.02, t changes no decision, and 20 positives are missed. Where s is 0.5, the rule buys t for 1,000, and is
left with 50 errors of each kind. So it costs 2,200, where s alone costs 200 + 5,000.
"""

import polars as pl

import stakes

TABLE = pl.DataFrame(
    {
        "s": [0.02] * 4 + [0.5] * 4,
        "t": [0.1, 0.1, 0.9, 0.9] * 2,
        "y": [1, 0] * 4,
        "n": [5, 495, 15, 485, 50, 450, 450, 50],
    }
)
COSTS = stakes.Costs.binary(fp=10, fn=10)
ASKED = {"actual": "y", "score": ["s", "t"], "price": {"t": 1}, "combine": True, "frequency": "n", "in_sample": True}


def evaluated(cases=TABLE, costs=COSTS, **options):
    return stakes.evaluate(cases, costs, **ASKED | options)


def words(result):
    return " ".join(str(result).split())
