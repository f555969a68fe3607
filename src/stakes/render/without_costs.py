"""The sections that can be shown when no costs are stated."""

from collections.abc import Callable, Iterable, Sequence

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError
from stakes.core.numbers import figure, percent
from stakes.core.results import ScoreFindings
from stakes.render.details import ALL
from stakes.render.layout.document import Section
from stakes.render.sections.policies import auc_section, caveats_section
from stakes.render.sections.score_tables import (
    cost_curve_section,
    cutoff_rates_section,
    decision_curve_section,
    gains_section,
)

SECTIONS: dict[str, Callable[[ScoreFindings], Iterable[Section | None]]] = {
    "measures": lambda findings: [auc_section(findings)],
    "gains": lambda findings: (gains_section(findings, model) for model in findings.models),
    "cutoffs": lambda findings: map(cutoff_rates_section, findings.models),
    "decision-curve": lambda findings: (decision_curve_section(findings, model) for model in findings.models),
    "cost-curve": lambda findings: (cost_curve_section(findings, model) for model in findings.models),
}
# Python has one argument for all the ways to state costs.
_ADD_COSTS_IN_PYTHON = "`costs=Costs.binary(fp=, fn=)`"


def check_available(findings: ScoreFindings, show: Sequence[str]) -> None:
    if "decision-curve" in show and not any(model.probabilities for model in findings.models):
        raise StakesError(f"{Arg.SHOW.given('decision-curve')} needs a probability: a rising score from 0 to 1.")


def outline(findings: ScoreFindings, show: Sequence[str], add_costs: str = _ADD_COSTS_IN_PYTHON) -> list[Section]:
    """`add_costs` is how the reader would state them."""
    names = SECTIONS if ALL in show else dict.fromkeys(show)
    sections = [
        Section("", [_judged(findings)]),
        caveats_section(findings),
        *(section for name in names for section in SECTIONS[name](findings)),
        Section("", [f"To get a rule, add {add_costs}."]),
    ]
    return [section for section in sections if section]


def _judged(findings: ScoreFindings) -> str:
    cases = figure(findings.cases)
    which = f"{cases} held-out cases" if findings.basis == "held-out" else f"all {cases} cases"
    reweighted = "" if findings.prevalence is None else "reweighted to make "
    share = percent(findings.positives / findings.cases)
    return f"Judged on {which}, {reweighted}{share} of them positive ({findings.positive})."
