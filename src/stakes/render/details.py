"""The sections that `show` adds to the answer, by name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted, suggestion
from stakes.core.results import Findings
from stakes.core.words import series
from stakes.render.answer.bands import rule_section
from stakes.render.layout.document import Section
from stakes.render.sections import audit, operations, policies, what_if, workload
from stakes.render.sections.score_tables import MODEL_TABLES

ALL = "all"
Sections = Iterator[Section | None]


def _policies(findings: Findings) -> Sections:
    yield policies.policies_section(findings) if findings.recommended else None
    yield policies.verdicts_section(findings)
    yield policies.tuning_section(findings)
    yield operations.reads_section(findings)


def _measures(findings: Findings) -> Sections:
    yield policies.measures_section(findings)
    yield policies.auc_section(findings)


def _for_each_model(name: str, findings: Findings) -> Sections:
    for model in findings.models:
        section = MODEL_TABLES[name](findings, model)
        if section and findings.knock_outs and name != "cutoffs":
            section = replace(section, blocks=[*section.blocks, "This is of just the cases that no knock-out decides."])
        yield section


def _costs(findings: Findings) -> Sections:
    yield audit.costs_section(findings.costs)
    yield from audit.account_sections(findings)


def _ranges(findings: Findings) -> Sections:
    yield what_if.leeway_section(findings)
    yield what_if.robustness_section(findings)
    yield None if len(findings.varied) > 1 else what_if.winner_map_section(findings)


# Each makes its sections one at a time, so that asking whether it has any is cheap.
DETAILS: dict[str, Callable[[Findings], Iterable[Section | None]]] = {
    "rule": lambda findings: [rule_section(findings)],
    "policies": _policies,
    "measures": _measures,
    **{name: partial(_for_each_model, name) for name in MODEL_TABLES},
    "swaps": lambda findings: [policies.swaps_section(findings)],
    "workload": lambda findings: [workload.workload_section(findings), workload.capacity_section(findings)],
    "promise": operations.drift_sections,
    "costs": _costs,
    "ranges": _ranges,
    "caveats": lambda findings: [policies.caveats_section(findings)],
}


def available(findings: Findings) -> list[str]:
    return [name for name, sections in DETAILS.items() if any(sections(findings))]


def check_names(show: Sequence[str]) -> None:
    for name in show:
        if name != ALL and name not in DETAILS:
            raise StakesError(
                f"{Arg.SHOW} takes {series([*DETAILS, ALL], 'or')}, not {quoted(name)}.{suggestion(str(name), DETAILS)}"
            )


def check_available(findings: Findings, show: Sequence[str]) -> None:
    for name in show:
        # That there is no caveat is an answer too.
        if name not in (ALL, "caveats") and not any(DETAILS[name](findings)):
            needs = " It needs a score for two outcomes; a decision curve needs a probability." * (name in MODEL_TABLES)
            raise StakesError(
                f"{Arg.SHOW.given(name)} has nothing to show for this run.{needs} There are "
                f"{series(available(findings))}."
            )


def details(findings: Findings, show: Sequence[str]) -> list[Section]:
    names = DETAILS if ALL in show else dict.fromkeys(show)
    sections = [section for name in names for section in DETAILS[name](findings) if section]
    return sections + [Section("Caveats", ["None."])] * ("caveats" in show and not findings.caveats)
