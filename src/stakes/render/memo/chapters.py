"""The memo's sections, gathered into chapters: the answer, the evidence for it, and an appendix of full tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from stakes.core.numbers import figure, percent
from stakes.core.results import Findings
from stakes.core.version import __version__
from stakes.render.answer.bands import rule_section
from stakes.render.answer.sureness import leads_section
from stakes.render.answer.whole import answer_to_send
from stakes.render.details import ALL, details
from stakes.render.layout.document import Section, TextTable
from stakes.render.outline import asked_for, diagnosis_section
from stakes.render.sections import audit, workload
from stakes.render.wording.naming import in_plain_words

ANSWER, EVIDENCE, WHAT_IF, APPENDIX, SOURCES = "answer", "evidence", "what-if", "appendix", "sources"
RULE = "the-rule"
_BASES = {
    "held-out": "cases that were kept apart, and took no part in setting the rules",
    "in-sample": "the same cases that set the rules",
    "given": "the input as given, with no rule set on it",
}


@dataclass(frozen=True)
class Chapter:
    key: str
    title: str
    sections: Sequence[Section]


def chapters(findings: Findings) -> list[Chapter]:
    """Only a page has anything to put under What if."""
    plain = in_plain_words(findings)
    evidence = [
        rule_section(plain),
        leads_section(plain),
        diagnosis_section(plain) if findings.command == "compare" else None,
        *asked_for(plain),
        None if plain.staffing else workload.capacity_section(plain),
        audit.costs_section(plain.costs),
        *audit.account_sections(plain),
    ]
    in_evidence = {section.title for section in evidence if section}
    tables = [section for section in details(plain, [ALL]) if section.title not in in_evidence]
    return [
        Chapter(ANSWER, "The answer", answer_to_send(plain).sections()),
        Chapter(EVIDENCE, "The evidence", list(filter(None, evidence))),
        Chapter(WHAT_IF, "What if", []),
        Chapter(APPENDIX, "Appendix", tables),
        Chapter(SOURCES, "Where the figures come from", [_provenance(findings)]),
    ]


def page_chapters(findings: Findings) -> list[Chapter]:
    """Those that follow the answer on the page, where the rule has a chapter of its own for its map and its box."""
    _, evidence, *rest = chapters(findings)
    rule = rule_section(in_plain_words(findings))
    return [
        Chapter(RULE, "The rule", [replace(rule, title="")] if rule else []),
        replace(evidence, sections=[section for section in evidence.sections if section != rule]),
        *rest,
    ]


def _provenance(findings: Findings) -> Section:
    rows = []
    for source in findings.sources:
        size = "" if source.rows is None else f", {source.rows:,} rows"
        rows.append(["Input", source.name + size + (f", {source.dropped:,} dropped" if source.dropped else "")])
        rows.append(["SHA-256", source.sha256 or "none: the input is not a file that can be read again"])
    facts = {
        "Input": None if findings.sources else "counts stated directly, as shown above",
        "Positive outcome": None if findings.costs.generic else findings.positive,
        "Judged on": _BASES.get(
            findings.basis, f"all the cases, in {findings.folds} parts, each decided by a rule set on the others"
        ),
        "Reweighted to": None if findings.prevalence is None else f"{percent(findings.prevalence)} positive",
        "Projected to": None if findings.volume is None else f"{figure(findings.volume)} cases",
        "Seed": None if findings.seed is None else str(findings.seed),
        "Written by": f"stakes {__version__}",
    }
    rows += [[name, fact] for name, fact in facts.items() if fact]
    return Section("", [TextTable(["Item", "Record"], rows, 2)])
