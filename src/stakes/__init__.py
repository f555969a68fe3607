"""Turn a classifier's scores and the cost of each outcome into the cheapest decision rule.

State the `Costs`. Then `evaluate` takes labelled cases, `compare` takes confusion counts, and `rule` needs nothing
more. A `Result` gives a `Policy`, which decides new cases, and `monitor` says whether it still works. `run` runs a
study file, and `sweep` is the fast way to one threshold. Charts are in `stakes.plot`, and an estimator and a scorer in
`stakes.sklearn`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stakes.core.errors import StakesError
from stakes.core.version import __version__

if TYPE_CHECKING:
    from stakes.api.costs import Costs
    from stakes.api.curve import Curve, sweep
    from stakes.api.from_cases import evaluate
    from stakes.api.from_counts import compare, rule
    from stakes.api.monitoring import MonitorResult, monitor
    from stakes.api.policy import Policy, load_policy
    from stakes.api.result import Result
    from stakes.api.running import run
    from stakes.api.score_result import ScoreResult
    from stakes.core.counts import Counts

__all__ = [
    "Costs",
    "Counts",
    "Curve",
    "MonitorResult",
    "Policy",
    "Result",
    "ScoreResult",
    "StakesError",
    "__version__",
    "compare",
    "evaluate",
    "load_policy",
    "monitor",
    "rule",
    "run",
    "sweep",
]

# The module of each public name. It is imported on first use, so that the command starts without any numeric library.
_MODULES = {
    "Costs": "api.costs",
    "Counts": "core.counts",
    "Curve": "api.curve",
    "MonitorResult": "api.monitoring",
    "Policy": "api.policy",
    "Result": "api.result",
    "ScoreResult": "api.score_result",
    "compare": "api.from_counts",
    "evaluate": "api.from_cases",
    "load_policy": "api.policy",
    "monitor": "api.monitoring",
    "rule": "api.from_counts",
    "run": "api.running",
    "sweep": "api.curve",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import a public name, or the module `plot` or `sklearn`, when it is first asked for."""
        if name in ("plot", "sklearn"):
            return import_module(f"stakes.{name}")
        if name not in _MODULES:
            raise AttributeError(f"module 'stakes' has no attribute {name!r}")
        return getattr(import_module(f"stakes.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        """List the public names, including those not yet imported, for tab completion and `help()`."""
        from importlib.util import find_spec

        # `help()` gets every name that is listed, so an extra that is not installed must not be.
        return [*__all__, "plot", *(["sklearn"] if find_spec("sklearn") else [])]
