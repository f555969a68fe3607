"""These classes hold what `compare`, `rule` and `evaluate` found. Every output only renders them.

All money here is a cost, so a profit is negative. None means undefined or unknown. Field names are the JSON keys.
A `Number` is exact here, and becomes a float in the results that `stakes.api` returns.
"""

from stakes.core.results.comparisons import (
    AucTest,
    CapacityCurve,
    CapacityRow,
    ConstraintResult,
    Difference,
    Floors,
    TargetResult,
)
from stakes.core.results.findings import VOIDING_CAVEATS, Basis, Caveat, Findings, RuleFindings, Source
from stakes.core.results.gate import GateResult, GateVerdict, Margin
from stakes.core.results.instructions import Cuts, Instructions, Period, Queue
from stakes.core.results.models import (
    Calibration,
    CostCurvePoint,
    Cutoff,
    CutoffMeasures,
    CutoffRates,
    Decile,
    ModelResult,
    NetBenefit,
    Reliability,
)
from stakes.core.results.policies import (
    NO_SCORE,
    Band,
    CapacityUse,
    Cell,
    Metrics,
    PolicyResult,
    Saving,
    Stability,
    Swap,
    Tuning,
)
from stakes.core.results.ratios import AtRatio, Bounded, Cut, Implied, RatioRange
from stakes.core.results.scores import Reportable, ScoreFindings, ScoreSummary
from stakes.core.results.segments import Drift, Retuning, Segment, SegmentPolicy
from stakes.core.results.sensitivity import (
    TOLERATED_REGRET,
    BestAtValue,
    BreakEven,
    Influence,
    Leeway,
    Range,
    Retuned,
    Robustness,
    WinnerMap,
)
from stakes.core.results.strategy import KnockOutResult, Overflow, Realtime, Staffing, UnobservedResult

__all__ = [
    "NO_SCORE",
    "TOLERATED_REGRET",
    "VOIDING_CAVEATS",
    "AtRatio",
    "AucTest",
    "Band",
    "Basis",
    "BestAtValue",
    "Bounded",
    "BreakEven",
    "Calibration",
    "CapacityCurve",
    "CapacityRow",
    "CapacityUse",
    "Caveat",
    "Cell",
    "ConstraintResult",
    "CostCurvePoint",
    "Cut",
    "Cutoff",
    "CutoffMeasures",
    "CutoffRates",
    "Cuts",
    "Decile",
    "Difference",
    "Drift",
    "Findings",
    "Floors",
    "GateResult",
    "GateVerdict",
    "Implied",
    "Influence",
    "Instructions",
    "KnockOutResult",
    "Leeway",
    "Margin",
    "Metrics",
    "ModelResult",
    "NetBenefit",
    "Overflow",
    "Period",
    "PolicyResult",
    "Queue",
    "Range",
    "RatioRange",
    "Realtime",
    "Reliability",
    "Reportable",
    "Retuned",
    "Retuning",
    "Robustness",
    "RuleFindings",
    "Saving",
    "ScoreFindings",
    "ScoreSummary",
    "Segment",
    "SegmentPolicy",
    "Source",
    "Stability",
    "Staffing",
    "Swap",
    "TargetResult",
    "Tuning",
    "UnobservedResult",
    "WinnerMap",
]
