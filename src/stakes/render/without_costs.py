"""This module orders what is printed when no costs are stated, so that only the scores can be judged."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from stakes.core.numbers import figure, percent
from stakes.core.results import ScoreFindings, ScoreSummary
from stakes.render.details import ALL
from stakes.render.layout.document import Section
from stakes.render.sections.policies import auc_section, caveats_section

# The names that `show` takes without costs.
SECTIONS = ("measures", "gains", "cutoffs", "decision-curve", "cost-curve")
# Python has one argument for all the ways to state costs.
_ADD_COSTS_IN_PYTHON = "`costs=Costs.binary(fp=, fn=)`"


def for_report(findings: ScoreFindings) -> ScoreFindings:
    """Return the findings with only those points of the tables and curves from which no single case can be read."""
    return replace(findings, models=tuple(replace(model, **vars(model.reportable)) for model in findings.models))


def outline(findings: ScoreFindings, show: Sequence[str], add_costs: str = _ADD_COSTS_IN_PYTHON) -> list[Section]:
    """Return the sections to print for a run without costs. `add_costs` tells the reader how to state some."""
    names = SECTIONS if ALL in show else dict.fromkeys(show)
    sections = [
        Section("", [_judged_on(findings)]),
        caveats_section(findings),
        *(section for name in names for section in _sections(findings, name)),
        Section("", [f"To get a rule, add {add_costs}."]),
    ]
    return [section for section in sections if section]


def _sections(findings: ScoreFindings, name: str) -> list[Section | None]:
    """Return the sections that `show` gives for `name`, such as "gains", in a run without costs.

    "measures" gives one on AUC, and any other name gives one for each model, which is None if it does not apply.
    """
    from stakes.render.sections import score_tables

    if name == "measures":
        return [auc_section(findings)]
    section_of: dict[str, Callable[[ScoreFindings, ScoreSummary], Section | None]] = {
        "cutoffs": score_tables.cutoff_rates_section,
        "gains": score_tables.gains_section,
        "decision-curve": score_tables.decision_curve_section,
        "cost-curve": score_tables.cost_curve_section,
    }
    return [section_of[name](findings, model) for model in findings.models]


def _judged_on(findings: ScoreFindings) -> str:
    """Return the opening sentence: how many cases were judged, and the share of them that is positive."""
    cases = figure(findings.cases)
    which = f"{cases} held-out cases" if findings.basis == "held-out" else f"all {cases} cases"
    reweighted = "" if findings.prevalence is None else "reweighted to make "
    share = percent(findings.positives / findings.cases)
    return f"Judged on {which}, {reweighted}{share} of them positive ({findings.positive})."
