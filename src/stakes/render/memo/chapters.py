"""The memo's sections, gathered into chapters."""

from collections.abc import Sequence
from dataclasses import dataclass

from stakes.core.numbers import figure, percent
from stakes.core.results import Findings
from stakes.core.version import __version__
from stakes.render import audit, operations, policies, what_if
from stakes.render.document import Section, Table
from stakes.render.headline import headline
from stakes.render.outline import outline

_BASES = {
    "held-out": "held-out cases, which took no part in tuning",
    "in-sample": "the same cases that tuned the rules",
    "given": "decisions that were given, with nothing tuned",
}


@dataclass(frozen=True)
class Chapter:
    key: str
    title: str
    sections: Sequence[Section]


def chapters(findings: Findings) -> list[Chapter]:
    """Those that have something to say."""
    opening = [
        Section("", [" ".join(headline(findings))]),
        what_if.leeway_section(findings),
        policies.caveats_section(findings),
    ]
    compared = [
        *operations.drift_sections(findings),
        policies.policies_section(findings) if findings.recommended else None,
        policies.verdicts_section(findings),
        policies.measures_section(findings),
        policies.auc_section(findings),
        policies.tuning_section(findings),
    ]
    varied = [
        what_if.break_even_section(findings),
        what_if.robustness_section(findings),
        what_if.winner_map_section(findings),
    ]
    trail = [audit.costs_section(findings.costs), *audit.account_sections(findings), _provenance(findings)]
    placed = {section.title for section in (*opening, *compared, *varied, *trail) if section}
    running = [
        *(operations.cutoffs_section(findings, model) for model in findings.models),
        *(section for section in outline(findings) if section.title not in placed),
    ]
    found: list[tuple[str, str, Sequence[Section | None]]] = [
        ("recommendation", "Recommendation", opening),
        ("policies", "The policies side by side", compared),
        ("what-if", "What if", varied),
        ("running", "Running the rule", running),
        ("audit", "Audit trail", trail),
    ]
    return [Chapter(key, title, list(filter(None, sections))) for key, title, sections in found if any(sections)]


def _provenance(findings: Findings) -> Section:
    rows = []
    for source in findings.sources:
        size = "" if source.rows is None else f", {source.rows:,} rows"
        rows.append(["Input", source.name + size + (f", {source.dropped:,} dropped" if source.dropped else "")])
        rows.append(["SHA-256", source.sha256 or "none: the input is not a file that can be read again"])
    facts = {
        "Input": None if findings.sources else "counts stated directly, as shown above",
        "Positive outcome": None if findings.costs.generic else findings.positive,
        "Judged on": _BASES.get(findings.basis, f"{findings.folds} folds, each by a rule tuned on the others"),
        "Reweighted to": None if findings.prevalence is None else f"{percent(findings.prevalence)} positive",
        "Projected to": None if findings.volume is None else f"{figure(findings.volume)} cases",
        "Seed": None if findings.seed is None else str(findings.seed),
        "Written by": f"stakes {__version__}",
    }
    rows += [[name, fact] for name, fact in facts.items() if fact]
    return Section("Where the figures come from", [Table(["Item", "Record"], rows, 2)])
