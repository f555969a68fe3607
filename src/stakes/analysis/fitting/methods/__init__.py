"""This package has the ways of fitting a rule to a model. To add one, write its class and list it here."""

from stakes.analysis.fitting.method import Method
from stakes.analysis.fitting.methods import constrained, least_cost, thresholds

# In the order of the results.
METHODS: list[Method] = [
    thresholds.Tuned(),
    constrained.Constrained(),
    least_cost.ExpectedCost(),
    least_cost.Calibrated(),
    least_cost.Segmented(),
    thresholds.MostLikely(),
]
