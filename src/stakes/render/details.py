"""This module lists the details, which are the sections that `show` adds to the answer by name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted, suggestion
from stakes.core.results import Findings
from stakes.core.words import series
from stakes.render.answer.bands import rule_section
from stakes.render.layout.document import Section
from stakes.render.sections import policies

ALL = "all"
_MODEL_TABLES = ("gains", "cutoffs", "decision-curve", "cost-curve")
Sections = Iterator[Section | None]


def _policies(findings: Findings) -> Sections:
    """Yield the sections for `--show policies`: the table of all policies, how sure each lead is, notes on tuning, and
    the columns that the rule reads. One that does not apply is None.
    """
    yield policies.policies_section(findings) if findings.recommended else None
    yield policies.verdicts_section(findings)
    yield policies.tuning_section(findings)
    # Imported last, since asking whether there is any section stops at the first.
    from stakes.render.sections.operations import reads_section

    yield reads_section(findings)


def _measures(findings: Findings) -> Sections:
    """Yield the sections on measures other than cost: accuracy and the like, their intervals, and then AUC."""
    yield policies.measures_section(findings)
    yield policies.rate_intervals_section(findings)
    yield policies.auc_section(findings)


def _for_each_model(name: str, findings: Findings) -> Sections:
    """Yield the score table called `name`, such as "gains", for each model. A model without one gives None."""
    from stakes.render.sections.score_tables import MODEL_TABLES

    for model in findings.models:
        section = MODEL_TABLES[name](findings, model)
        if section and findings.knock_outs and name != "cutoffs":
            section = replace(section, blocks=[*section.blocks, "This is of just the cases that no knock-out decides."])
        yield section


def _workload(findings: Findings) -> Sections:
    """Yield the sections for `--show workload`: how many cases each policy gives each action, and what more or less
    capacity is worth. One that does not apply is None.
    """
    from stakes.render.sections import workload

    yield workload.workload_section(findings)
    yield workload.capacity_section(findings)


def _second_score(findings: Findings) -> Sections:
    """Yield the sections for `--show second-score`: whom to buy it for, and the grid of one score against the other."""
    from stakes.render.answer.score_grid import second_score_sections

    yield from second_score_sections(findings)


def _promise(findings: Findings) -> Sections:
    """Yield the sections for `--show promise`, which compare each saved policy's cost now with its cost when saved."""
    from stakes.render.sections.operations import drift_sections

    yield from drift_sections(findings)


def _costs(findings: Findings) -> Sections:
    """Yield the sections for `--show costs`: the table of costs, and the arithmetic from the counts to the total."""
    from stakes.render.sections import audit

    yield audit.costs_section(findings.costs)
    yield from audit.account_sections(findings)


def _ranges(findings: Findings) -> Sections:
    """Yield the sections for `--show ranges`: how far each cost can move alone, the worst regret over the stated
    ranges, and the map of winners over two costs. One that does not apply is None.
    """
    from stakes.render.sections import what_if

    yield what_if.leeway_section(findings)
    yield what_if.robustness_section(findings)
    yield None if len(findings.varied) > 1 else what_if.winner_map_section(findings)


# By name, the sections to show. Each is made, and its module imported, only when it is asked for.
DETAILS: dict[str, Callable[[Findings], Iterable[Section | None]]] = {
    "rule": lambda findings: [rule_section(findings)],
    "policies": _policies,
    "measures": _measures,
    **{name: partial(_for_each_model, name) for name in _MODEL_TABLES},
    "second-score": _second_score,
    "swaps": lambda findings: [policies.swaps_section(findings)],
    "workload": _workload,
    "promise": _promise,
    "costs": _costs,
    "ranges": _ranges,
    "caveats": lambda findings: [policies.caveats_section(findings)],
}


# Every answer ends by naming the details that it has. These tests tell without importing the sections' modules.
_HAS_SECTIONS: dict[str, Callable[[Findings], object]] = {
    "gains": lambda findings: any(model.gains for model in findings.models),
    "cutoffs": lambda findings: any(model.cutoffs for model in findings.models),
    "decision-curve": lambda findings: any(model.decision_curve for model in findings.models),
    "cost-curve": lambda findings: any(model.cost_curve for model in findings.models),
    "workload": policies.has_workload,
    "promise": lambda findings: findings.drift,
    "second-score": lambda findings: findings.second_score,
    "costs": lambda findings: True,
    "ranges": lambda findings: (
        findings.leeway or findings.robustness or (findings.winner_map and len(findings.varied) < 2)
    ),
}


def _is_available(findings: Findings, name: str) -> bool:
    """Return whether showing `name` would give at least one section."""
    return bool(_HAS_SECTIONS[name](findings)) if name in _HAS_SECTIONS else any(DETAILS[name](findings))


def available(findings: Findings) -> list[str]:
    """Return the names that `show` accepts, such as "gains", for which these findings have something to show."""
    return [name for name in DETAILS if _is_available(findings, name)]


def check_names(show: Sequence[str]) -> None:
    """Raise if `show` has a name that is neither "all" nor that of an optional section, such as "gains"."""
    for name in show:
        if name != ALL and name not in DETAILS:
            raise StakesError(
                f"{Arg.SHOW} takes {series([*DETAILS, ALL], 'or')}, not {quoted(name)}.{suggestion(str(name), DETAILS)}"
            )


def check_available(findings: Findings, show: Sequence[str]) -> None:
    """Raise if `show` names an optional section, such as "gains", for which these findings have nothing to show."""
    for name in show:
        # "caveats" is always allowed, since it is worth knowing that there are none.
        if name in (ALL, "caveats") or _is_available(findings, name):
            continue
        sentences = [f"{Arg.SHOW.given(name)} has nothing to show for this run."]
        if name in _MODEL_TABLES:
            sentences.append("It needs a score for two outcomes.")
        raise StakesError(" ".join([*sentences, f"There are {series(available(findings))}."]))


def details(findings: Findings, show: Sequence[str]) -> list[Section]:
    """Return the optional sections that `show` names, such as "gains", in that order. "all" gives every one."""
    names = DETAILS if ALL in show else dict.fromkeys(show)
    sections = [section for name in names for section in DETAILS[name](findings) if section]
    if "caveats" in show and not findings.caveats:
        sections.append(Section("Caveats", ["None."]))
    return sections
