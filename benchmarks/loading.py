"""An evaluation as `stakes.evaluate` sets it up, for simulations that need only some of its findings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stakes import Costs
from stakes.analysis.evaluation.pipeline import Evaluation
from stakes.api.loaded_cases import LoadedCases
from stakes.api.options.evaluation import EvaluateOptions


@contextmanager
def evaluation_of(cases: dict[str, Any], costs: Costs, **keywords: Any) -> Iterator[Evaluation]:
    """The outcome is the column `y`."""
    with LoadedCases(cases, hashed=False) as loaded:
        yield loaded.evaluation(costs, EvaluateOptions.from_keywords({"actual": "y", **keywords}))
