"""Results of `compare` from sensitivity and specificity."""

import stakes

COSTS = stakes.Costs.binary(fp=10, fn=500)
A, B = "A: sensitivity=0.9 specificity=0.8", "B: sensitivity=0.7 specificity=0.95"
PROFITS = stakes.Costs.from_profit({"mail": {"yes": 90, "no": -2}, "skip": {"yes": 0, "no": 0}}, fixed_cost={"A": 50})
RATES = {
    "rates": lambda: stakes.compare([A, B], COSTS, prevalence=0.02),
    "rates at a volume": lambda: stakes.compare([f"{A} fixed_cost=400", B], COSTS, prevalence=0.02, volume=10_000),
    "rates of profits": lambda: stakes.compare([A, B], PROFITS, prevalence=0.02, volume=1000),
    "rates and counts": lambda: stakes.compare([A, "C: tp=70 fn=30 fp=90 tn=810"], COSTS, prevalence=0.02),
}
