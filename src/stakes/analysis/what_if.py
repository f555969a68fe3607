"""Adds to findings what would change their conclusion."""

from collections.abc import Sequence
from dataclasses import replace

from stakes.analysis.book import Book
from stakes.analysis.regret import robustness
from stakes.analysis.sensitivity import Dials, Pricer, break_even, leeway, winner_map
from stakes.core.results import Findings


def with_what_if(findings: Findings, book: Book, vary: Sequence[str], retune: Pricer | None = None) -> Findings:
    if findings.recommended is not None:
        ranges = robustness(book, findings.recommended, findings.reference)
        findings = replace(findings, leeway=tuple(leeway(book, findings.recommended)), robustness=ranges)
        if ranges and len(ranges.influence) > 1 and len(vary) < 2:
            weightiest = [found.parameter for found in ranges.influence[:2]]
            findings = replace(findings, winner_map=winner_map(Dials(book, weightiest)))
    if not vary:
        return findings
    dials = Dials(book, vary, retune)
    if len(vary) == 1:
        return replace(findings, break_even=break_even(dials))
    return replace(findings, winner_map=winner_map(dials))
