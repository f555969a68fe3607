"""This module flattens the headline figures into floats by name, for a tracker of experiments.

The names are public, and docs/reference/output.md lists them. None holds a name of the user's, so that runs line up.
"""

import math
from collections.abc import Iterable, Iterator

from stakes.core.numbers import Number
from stakes.core.results import Findings, PolicyResult, ScoreFindings
from stakes.render.wording.scale import scale_of

Figures = Iterator[tuple[str, Number | None]]

_RATES = ("sensitivity", "specificity", "precision", "npv", "flag_rate")
_OF_GATE = ("passed", "excess", "high", "allowed", "excess_per_case", "high_per_case", "allowed_per_case")


def metrics_of(findings: Findings | ScoreFindings) -> dict[str, float]:
    """Return the headline figures by name, without those that are unknown."""
    figures = _of_scores(findings) if isinstance(findings, ScoreFindings) else _of_policy(findings)
    return {name: float(value) + 0.0 for name, value in figures if value is not None and math.isfinite(value)}


def _of_policy(findings: Findings) -> Figures:
    """Yield the figures of the policy that the answer describes, if there is one, and of the gate."""
    if findings.described is None:
        return
    policy = findings[findings.described]
    yield from _fields(policy, ("cases", "total_cost", "cost_per_case", "projected_cost", "threshold"))
    yield from _fields(policy, ("low", "high"), "total_cost_")
    yield from _fields(policy.metrics, (*_RATES, "accuracy", "auc"))
    yield from _of_money(findings, policy)
    if findings.gate:
        yield from _fields(findings.gate, _OF_GATE, "gate_")


def _of_money(findings: Findings, policy: PolicyResult) -> Figures:
    """Yield the policy's saving against the reference, and its money on the scale that the answer prints."""
    scale = scale_of(findings)
    if scale.is_projected and policy.projected_cost is not None:
        yield "projected_cost_per_case", scale.per_case(policy)
    if scale.is_period:
        yield "cost_per_period", scale.cost(policy)
    for saving in (each for each in policy.savings if each.against == findings.reference):
        yield from _fields(saving, ("total", "low", "high", "per_case", "share", "projected"), "saving_")
        if scale.is_period:
            yield "saving_per_period", scale.saving(saving)


def _of_scores(findings: ScoreFindings) -> Figures:
    """Yield the figures of the one cutoff that the answer is about, and of its model or else that of highest AUC."""
    only_stated = findings.stated[0] if len(findings.stated) == 1 else None
    cut = (findings.bounded.rule if findings.bounded else None) or findings.current or only_stated
    models = [model for model in findings.models if cut is None or model.name == cut.model]
    yield from _fields(findings, ("cases", "positives"))
    yield from _fields(max(models, key=lambda model: model.auc), ("auc", "auc_low", "auc_high", "gini", "ks"))
    if cut:
        yield from _fields(cut, ("threshold", *_RATES))
    if cut and cut.implied:
        yield from _fields(cut.implied, ("ratio", "low", "high"), "implied_")


def _fields(record: object, names: Iterable[str], prefix: str = "") -> Figures:
    """Yield these fields of a record, each under its name with the prefix."""
    return ((prefix + name, getattr(record, name)) for name in names)
