"""A scoring that tallies only costs gives no intervals."""

from dataclasses import replace

import pytest

from stakes import Costs
from stakes.analysis.evaluation.judging.verdicts import uncertainty_of
from stakes.api.loaded_cases import LoadedCases
from stakes.api.options.evaluation import EvaluateOptions
from stakes.io.cases.layout import SEGMENT


def test_a_scoring_of_costs_alone_refuses_to_give_an_interval():
    cases = {"y": [0, 0, 1, 0, 1, 1] * 9, "s": [0.1, 0.2, 0.3, 0.4, 0.7, 0.9] * 9}
    options = EvaluateOptions.from_keywords({"actual": "y", "score": "s"})
    with LoadedCases(cases) as loaded:
        reported = loaded.evaluation(Costs.binary(fp=1, fn=4), options).scoring
        costs_alone = replace(reported, is_reported=False)
        assert costs_alone.policies[0].total_cost == reported.policies[0].total_cost
        with pytest.raises(RuntimeError, match="for_intervals=True"):
            uncertainty_of(costs_alone)
        with pytest.raises(RuntimeError, match="for_intervals=True"):
            costs_alone.moments_by(SEGMENT)
        assert min(uncertainty_of(replace(costs_alone, for_intervals=True)).spread(0).margins()) > 0
