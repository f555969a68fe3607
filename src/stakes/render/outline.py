"""This module orders what a result prints: the answer, then what the user asked for, then how to get more."""

from collections.abc import Callable, Sequence

from stakes.core.results import Findings
from stakes.core.words import series
from stakes.render.answer.bands import is_abridged
from stakes.render.answer.knock_outs import knock_outs_section
from stakes.render.answer.whole import answer
from stakes.render.details import ALL, available, details
from stakes.render.layout.document import Section
from stakes.render.wording.naming import in_plain_words

# A function from the names of the details that were not shown to a sentence on how to see them.
Hint = Callable[[Sequence[str]], str]
# These are for specialists, so the hint does not name them.
_NOT_IN_HINT = ("decision-curve", "cost-curve")


def command_hint(names: Sequence[str]) -> str:
    """Return the last line of the command's output, such as "More: --show gains, costs or all; --report memo.html", for
    the optional sections in `names`.
    """
    return f"More: --show {series([*names, ALL], 'or')}; --report memo.html"


def python_hint(names: Sequence[str]) -> str:
    """Return the last line of a result printed in Python, which says how to see the optional sections in `names` with
    `result.showing`.
    """
    return f"More: print(result.showing(NAME)), with {series(map(repr, [*names, ALL]), 'or')}"


def outline(findings: Findings, show: Sequence[str], hint: Hint) -> list[Section]:
    """Return every section to print for a result: the answer, those that its options bring, and those named in `show`.

    If others are available, a last line that `hint` makes from their names says how to see them.
    """
    plain = in_plain_words(findings)
    sections = answer(plain).sections()
    is_compare = findings.command == "compare"
    sections += filter(None, [diagnosis_section(plain) if is_compare else None, *sections_for_options(plain)])
    if is_compare and not {ALL, "costs"} & set(show):
        from stakes.render.sections.audit import account_sections

        sections += account_sections(plain)
    if is_abridged(plain.instructions):
        show = ["rule", *show]
    sections += details(plain, show)
    if ALL not in show and (left := [name for name in available(plain) if name not in (*show, *_NOT_IN_HINT)]):
        sections.append(Section("", [hint(left)]))
    return sections


def diagnosis_section(findings: Findings) -> Section | None:
    """Return the section that explains why the policies' costs differ, or None if there is no diagnosis."""
    return Section("What makes the difference", [" ".join(findings.diagnosis)]) if findings.diagnosis else None


def sections_for_options(findings: Findings) -> list[Section]:
    """Return the sections that are printed because an option was used, with no need for `show`.

    They are what the knock-outs are worth, other team sizes for `staff`, break-evens for `vary`, and segments for `by`.
    """
    sections = [knock_outs_section(findings)]
    if findings.staffing:
        from stakes.render.sections.workload import capacity_section

        sections.append(capacity_section(findings))
    if findings.break_even or len(findings.varied) > 1:
        from stakes.render.sections import what_if

        sections += [what_if.by_value_section(findings), what_if.break_even_section(findings)]
        sections.append(what_if.winner_map_section(findings) if len(findings.varied) > 1 else None)
    if findings.segments or findings.by:
        from stakes.render.sections import operations

        sections += [*operations.segments_sections(findings), *operations.promise_by_segment_sections(findings)]
    return [section for section in sections if section]
