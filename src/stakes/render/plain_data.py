"""This module turns findings into the dictionaries and lists that become JSON."""

import math
from collections.abc import Mapping
from dataclasses import fields
from fractions import Fraction
from functools import cache
from typing import Any

from stakes.core.cost_document import to_document
from stakes.core.costs import CostTable
from stakes.core.results import Findings, RuleFindings, ScoreFindings
from stakes.core.results.monitoring import MonitorFindings

# The version of the JSON's layout.
FORMAT = 1


def to_plain_data(findings: Findings | RuleFindings | ScoreFindings | MonitorFindings) -> dict[str, Any]:
    """Return the findings as a dictionary that JSON can hold, with the format's version and the unit of money."""
    data: dict[str, Any] = {"format": FORMAT}
    if isinstance(findings, MonitorFindings):
        data |= {"unit": findings.policy.costs.unit, "policy": findings.policy.name}
    elif not isinstance(findings, ScoreFindings):
        data["unit"] = findings.costs.unit
    data |= _plain(findings)
    if not isinstance(findings, RuleFindings):
        data["dropped_rows"] = sum(source.dropped for source in findings.sources)
    return data


def _plain(value: Any) -> Any:
    """Return a value as JSON's types, recursively. A dataclass becomes a dictionary, and NaN or infinity None."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) + 0.0 if math.isfinite(value) else None
    if type(value) is Fraction:
        return value.numerator if value.denominator == 1 else float(value)
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, CostTable):
        return to_document(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return {name.rstrip("_"): _plain(getattr(value, name)) for name in _json_fields(value.__class__)}


@cache
def _json_fields(kind: Any) -> list[str]:
    """Return the names of the fields of a dataclass that go into the JSON."""
    return [field.name for field in fields(kind) if field.metadata.get("json", True)]
