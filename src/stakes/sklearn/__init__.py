"""This package gives scikit-learn a cost-aware classifier and scorer. It needs the extra `sklearn`."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError('stakes.sklearn needs scikit-learn: pip install "stakes[sklearn]"')

from stakes.sklearn.classifier import CostDecisionClassifier
from stakes.sklearn.scorer import cost_scorer

__all__ = ["CostDecisionClassifier", "cost_scorer"]
