"""The ways of fitting a rule to a model. To add one, write its file and list it here."""

from stakes.analysis.fitting.method import Method
from stakes.analysis.fitting.methods import calibrated, constrained, expected_cost, most_likely, segmented, tuned

# In the order of the results.
METHODS: list[Method] = [
    tuned.Tuned(),
    constrained.Constrained(),
    expected_cost.ExpectedCost(),
    calibrated.Calibrated(),
    segmented.Segmented(),
    most_likely.MostLikely(),
]
