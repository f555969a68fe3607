"""Findings as the dictionaries and lists that become JSON."""

import math
from collections.abc import Mapping
from dataclasses import fields
from fractions import Fraction
from functools import cache
from typing import Any

from stakes.core.cost_document import to_document
from stakes.core.costs import CostTable
from stakes.core.results import Findings, RuleFindings, ScoreFindings

FORMAT = 1


def to_plain_data(findings: Findings | RuleFindings | ScoreFindings) -> dict[str, Any]:
    unit = {} if isinstance(findings, ScoreFindings) else {"unit": findings.costs.unit}
    data = {"format": FORMAT, **unit, **_plain(findings)}
    if isinstance(findings, Findings | ScoreFindings):
        data["dropped_rows"] = sum(source.dropped for source in findings.sources)
    return data


def _plain(value: Any) -> Any:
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
    return {name.rstrip("_"): _plain(getattr(value, name)) for name in _shown(value.__class__)}


@cache
def _shown(kind: Any) -> list[str]:
    return [field.name for field in fields(kind) if field.metadata.get("json", True)]
