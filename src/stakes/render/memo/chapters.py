"""The memo's sections, gathered into chapters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from stakes.core.numbers import figure, percent
from stakes.core.results import Findings, ModelResult
from stakes.core.version import __version__
from stakes.render import audit, operations, policies, score_tables, what_if
from stakes.render.details import details
from stakes.render.document import Section, TextTable
from stakes.render.headline import headline
from stakes.render.standing import models_by_cost

_BASES = {
    "held-out": "held-out cases, which took no part in tuning",
    "in-sample": "the same cases that tuned the rules",
    "given": "the input as given, with nothing tuned on it",
}


@dataclass(frozen=True)
class Chapter:
    """`folded` has the titles of sections that a page shows only on request."""

    key: str
    title: str
    sections: Sequence[Section]
    folded: Sequence[str] = ()


def chapters(findings: Findings) -> list[Chapter]:
    """Those that have something to say."""
    opening = [
        Section("", _paragraphs(headline(findings))),
        what_if.leeway_section(findings),
        policies.caveats_section(findings),
    ]
    compared = [
        *operations.drift_sections(findings),
        policies.policies_section(findings) if findings.recommended else None,
        policies.verdicts_section(findings),
        policies.measures_section(replace(findings, diagnosis=())),
        Section("What makes the difference", [" ".join(findings.diagnosis)]) if findings.diagnosis else None,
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
    cutoffs = [section for model in models_by_cost(findings) if (section := _cutoffs(findings, model))]
    others = [section for section in details(findings, ["swaps", "workload"]) if section.title not in placed]
    running = [*cutoffs[:1], *others, *cutoffs[1:]]
    folded = [section.title for section in cutoffs[1:]]
    contents: list[tuple[str, str, Sequence[Section | None]]] = [
        ("recommendation", "Recommendation", opening),
        ("policies", "The policies side by side", compared),
        ("what-if", "What if", varied),
        ("running", "Running the rule", running),
        ("audit", "Audit trail", trail),
    ]
    return [Chapter(key, title, list(filter(None, parts)), folded) for key, title, parts in contents if any(parts)]


def _paragraphs(sentences: Sequence[str]) -> list[str]:
    """What to do and what it is worth; then how sure that is, and under what it holds."""
    split = 1 + next((i for i, text in enumerate(sentences) if text.startswith(("It costs", "It earns"))), 0)
    return [" ".join(part) for part in (sentences[:split], sentences[split:]) if part]


def _cutoffs(findings: Findings, model: ModelResult) -> Section | None:
    """With the recommended threshold marked."""
    section = score_tables.cutoffs_section(findings, model)
    best = findings[findings.recommended or ""]
    if section is None or best.model != model.name or best.threshold is None:
        return section
    marked = [i for i, each in enumerate(model.cutoffs) if each.threshold == float(best.threshold)]
    return replace(
        section, blocks=[replace(x, marked=marked) if isinstance(x, TextTable) else x for x in section.blocks]
    )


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
    return Section("Where the figures come from", [TextTable(["Item", "Record"], rows, 2)])
