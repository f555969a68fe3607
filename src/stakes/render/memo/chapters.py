"""This module gathers the memo's sections into chapters: the answer, the evidence, and an appendix of full tables."""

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
from stakes.render.memo.title import title
from stakes.render.outline import diagnosis_section, sections_for_options
from stakes.render.sections import audit, workload
from stakes.render.wording.naming import in_plain_words

ANSWER, EVIDENCE, WHAT_IF, APPENDIX, SOURCES = "answer", "evidence", "what-if", "appendix", "sources"
RULE = "the-rule"
HOW_TO_RUN_STUDY = "Or save this as study.toml beside the inputs, and give the command stakes run study.toml."
# What the rules were judged on, by `Findings.basis`.
_BASES = {
    "held-out": "cases that were kept apart, and took no part in setting the rules",
    "in-sample": "the same cases that set the rules",
    "given": "the input as given, with no rule set on it",
}


@dataclass(frozen=True)
class Chapter:
    """One chapter of the memo. Its `key` identifies it, and is its anchor on the page."""

    key: str
    title: str
    sections: Sequence[Section]


@dataclass(frozen=True)
class MemoText:
    """This is a whole memo without its charts, for Markdown or a worksheet to lay out."""

    title: str
    chapters: Sequence[Chapter]
    reproduce: str | None
    study: str | None


def memo_text(findings: Findings) -> MemoText:
    """Return the memo's title, its chapters and the way to run it again."""
    return MemoText(title(findings), chapters(findings), findings.reproduce, findings.study)


def chapters(findings: Findings) -> list[Chapter]:
    """Return all the chapters of the memo, in order. "What if" is empty, as only the page has anything to put there."""
    plain = in_plain_words(findings)
    answer = Chapter(ANSWER, "The answer", answer_to_send(plain).sections())
    return [answer, *chapters_after_answer(plain)]


def chapters_after_answer(findings: Findings) -> list[Chapter]:
    """Return the chapters of the memo that follow the answer, with the rule at the start of the evidence."""
    plain = in_plain_words(findings)
    return _later_chapters(plain, rule_section(plain), is_rule_apart=False)


def added_chapters(sections: Sequence[Section]) -> list[Chapter]:
    """Return a chapter for each section that a front end adds to the HTML memo."""
    return [Chapter(f"added-{at}", each.title, [replace(each, title="")]) for at, each in enumerate(sections, 1)]


def page_chapters(findings: Findings) -> list[Chapter]:
    """Return the chapters that follow the answer in the HTML memo.

    The first is "The rule", which is apart from the evidence here so that it can hold the rule's map and "Try a case".
    """
    plain = in_plain_words(findings)
    rule = rule_section(plain)
    own_chapter = Chapter(RULE, "The rule", [replace(rule, title="")] if rule else [])
    return [own_chapter, *_later_chapters(plain, rule, is_rule_apart=True)]


def _later_chapters(findings: Findings, rule: Section | None, *, is_rule_apart: bool) -> list[Chapter]:
    """Return four chapters of the memo: the evidence, an empty "What if", the appendix and the sources.

    The section `rule` opens the evidence unless `is_rule_apart`. The appendix has every optional section that is not
    shown before it. The findings must be `in_plain_words`.
    """
    evidence = [
        None if is_rule_apart else rule,
        leads_section(findings),
        diagnosis_section(findings) if findings.command == "compare" else None,
        *sections_for_options(findings),
        None if findings.staffing else workload.capacity_section(findings),
        audit.costs_section(findings.costs),
        *audit.account_sections(findings),
    ]
    shown = {section.title for section in (rule, *evidence) if section}
    tables = [section for section in details(findings, [ALL]) if section.title not in shown]
    return [
        Chapter(EVIDENCE, "The evidence", list(filter(None, evidence))),
        Chapter(WHAT_IF, "What if", []),
        Chapter(APPENDIX, "Appendix", tables),
        Chapter(SOURCES, "Where the figures come from", [_provenance(findings)]),
    ]


def _provenance(findings: Findings) -> Section:
    """Return the table of where the figures come from: each input and its digest, the basis, the seed and
    the version.
    """
    rows = []
    for source in findings.sources:
        size = "" if source.rows is None else f", {source.rows:,} rows"
        rows.append(["Input", source.name + size + (f", {source.dropped:,} dropped" if source.dropped else "")])
        rows.append(["SHA-256", source.sha256 or "none: the input is not a file that can be read again"])
    facts = {
        "Input": None if findings.sources else "counts stated directly, as shown above",
        "Positive outcome": None if findings.costs.has_placeholder_outcomes else findings.positive,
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
