"""Adds to findings what would change their conclusion."""

from collections.abc import Sequence
from dataclasses import replace

from stakes.analysis.costing.repricing import Repricer
from stakes.analysis.sensitivity.break_even import Pricer, WhatIf, break_even, winner_map
from stakes.analysis.sensitivity.leeway import leeway
from stakes.analysis.sensitivity.regret import Retuner, robustness
from stakes.core.results import Findings


def with_what_if(
    findings: Findings,
    repricer: Repricer,
    vary: Sequence[str],
    retune: Pricer | None = None,
    retuner: Retuner | None = None,
) -> Findings:
    """Return the findings with their sensitivity analysis: how far each cost can move, and the regret over its range.

    One name in `vary` adds break-even points, and two a map of the winners. With fewer, a map is made of the two
    parameters whose ranges matter most, if two have ranges. `repricer` prices the policies with their decisions fixed.
    `retune` prices them all tuned again, for `vary`. `retuner` tunes just the recommended method again, for the rest.
    """
    # A rule that was passed over does not take over by being a little cheaper at other costs either.
    passed_over = {x.name for x in findings.policies if findings.recommended and x.eligible and not x.shortlisted}
    if findings.recommended is not None:
        entries = {name: entry for name, entry in repricer.entries.items() if name not in passed_over}
        shortlist = replace(repricer, entries=entries)
        ranges = robustness(repricer, entries, findings.recommended, findings.reference, retuner)
        room = leeway(shortlist, findings.recommended, retuner, ranges.retuned if ranges else ())
        findings = replace(findings, leeway=tuple(room), leeway_retuned=retuner is not None, robustness=ranges)
        if ranges and len(ranges.influence) > 1 and len(vary) < 2:
            most_influential = [influence.parameter for influence in ranges.influence[:2]]
            findings = replace(findings, winner_map=winner_map(WhatIf(shortlist, most_influential)))
    if not vary:
        return findings
    findings = replace(findings, varied=tuple(vary))
    what_if = WhatIf(repricer, vary, retune, passed_over)
    if len(vary) == 1:
        return replace(findings, break_even=break_even(what_if))
    return replace(findings, winner_map=winner_map(what_if))
