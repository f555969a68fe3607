"""This module orders what is printed and reported when no costs are stated."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.results import ScoreFindings, ScoreSummary
from stakes.render.answer.ratios import RatioAnswer
from stakes.render.details import ALL
from stakes.render.layout.document import Section
from stakes.render.outline import Hint, command_hint, python_hint
from stakes.render.sections.policies import auc_section

# The names that `show` takes without costs.
SECTIONS = ("measures", "gains", "cutoffs", "decision-curve", "cost-curve")
# How to state costs, for the reader who gets each kind of hint.
_ADD_COSTS: dict[Hint, str] = {
    command_hint: "--fp X --fn X, or --costs FILE",
    python_hint: "`costs=Costs.binary(fp=, fn=)`",
}


def check_sections(names: Iterable[str]) -> None:
    """Raise if a section that is asked for needs costs, or does not exist."""
    for name in (each for each in names if each not in (*SECTIONS, ALL)):
        needs_costs = f" State {Arg.FP} and {Arg.FN}, or {Arg.COSTS}, for the sections about rules."
        raise StakesError(
            f"Without costs, {Arg.SHOW} takes {listing([*SECTIONS, ALL])}, not {quoted(name)}."
            f"{suggestion(str(name), SECTIONS) or needs_costs}"
        )


def for_report(findings: ScoreFindings) -> ScoreFindings:
    """Return the findings with only those points of the tables and curves from which no single case can be read."""
    return replace(findings, models=tuple(replace(model, **vars(model.reportable)) for model in findings.models))


def outline(findings: ScoreFindings, show: Sequence[str], hint: Hint = python_hint) -> list[Section]:
    """Return the sections to print: the answer, those named in `show`, and a last line that says how to see more."""
    left = [] if ALL in show else [name for name in SECTIONS if name not in show]
    return [
        *RatioAnswer(findings).whole.sections(),
        *evidence(findings, SECTIONS if ALL in show else show),
        Section(
            "", [f"For the cheapest rule and what it saves, add {_ADD_COSTS[hint]}.", *([hint(left)] if left else [])]
        ),
    ]


def evidence(findings: ScoreFindings, names: Iterable[str] = SECTIONS) -> list[Section]:
    """Return the named sections of tables on the scores."""
    return [section for name in dict.fromkeys(names) for section in _sections(findings, name) if section]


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
