"""A rule maps a case to an action. Actions and outcomes are positions in a cost table."""

from stakes.core.rules.bands import UNREACHED, Bands
from stakes.core.rules.least_cost import LeastCost
from stakes.core.rules.probabilities import EDGE, Calibrator, Isotonic, Probabilities, Sigmoid
from stakes.core.rules.rule import Rule, Score
from stakes.core.rules.second_score import Purchase, SecondScore
from stakes.core.rules.segment_bands import SegmentBands
from stakes.core.rules.simple import Always, Given, Likeliest
from stakes.core.rules.surcharge import Surcharge

__all__ = [
    "EDGE",
    "UNREACHED",
    "Always",
    "Bands",
    "Calibrator",
    "Given",
    "Isotonic",
    "LeastCost",
    "Likeliest",
    "Probabilities",
    "Purchase",
    "Rule",
    "Score",
    "SecondScore",
    "SegmentBands",
    "Sigmoid",
    "Surcharge",
]
