"""What a result prints: the answer, then what the user asked for, and how to get more."""

from collections.abc import Callable, Sequence

from stakes.core.results import Findings
from stakes.core.words import series
from stakes.render.answer.bands import is_abridged
from stakes.render.answer.knock_outs import knock_outs_section
from stakes.render.answer.whole import answer
from stakes.render.details import ALL, available, details
from stakes.render.layout.document import Section
from stakes.render.sections import audit, operations, what_if, workload
from stakes.render.wording.naming import in_plain_words

# From the names of the sections that are left, a sentence on how to see them.
Hint = Callable[[Sequence[str]], str]
_SPECIALIST = ("decision-curve", "cost-curve")


def command_hint(names: Sequence[str]) -> str:
    return f"More: --show {series([*names, ALL], 'or')}; --report memo.html"


def python_hint(names: Sequence[str]) -> str:
    return f"More: print(result.showing(NAME)), with {series(map(repr, [*names, ALL]), 'or')}"


def outline(findings: Findings, show: Sequence[str], hint: Hint) -> list[Section]:
    plain = in_plain_words(findings)
    sections = answer(plain).sections()
    is_compare = findings.command == "compare"
    sections += filter(None, [diagnosis_section(plain) if is_compare else None, *asked_for(plain)])
    if is_compare and not {ALL, "costs"} & set(show):
        sections += audit.account_sections(plain)
    show = [*(["rule"] if is_abridged(plain.instructions) else []), *show]
    sections += details(plain, show)
    if left := [] if ALL in show else [name for name in available(plain) if name not in (*show, *_SPECIALIST)]:
        sections.append(Section("", [hint(left)]))
    return sections


def diagnosis_section(findings: Findings) -> Section | None:
    return Section("What makes the difference", [" ".join(findings.diagnosis)]) if findings.diagnosis else None


def asked_for(findings: Findings) -> list[Section]:
    """What an option is there to show."""
    sections = [
        knock_outs_section(findings),
        workload.capacity_section(findings) if findings.staffing else None,
        what_if.break_even_section(findings),
        what_if.winner_map_section(findings) if len(findings.varied) > 1 else None,
        *operations.segments_sections(findings),
        *operations.promise_by_segment_sections(findings),
    ]
    return [section for section in sections if section]
