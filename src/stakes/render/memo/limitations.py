"""These notes say what cannot be changed in the page or the workbook, and where it can."""

import shlex

from stakes.core.results import CapacityUse, Findings
from stakes.core.words import series
from stakes.render.layout.document import Voice
from stakes.render.memo.repricing import Repricing


def limitations(findings: Findings, repricing: Repricing) -> list[str]:
    """Return notes for the reader on the limits of editing costs in the HTML memo or the workbook, such as that
    decisions are only priced again, and the rule is not tuned again.
    """
    notes, noun = [], Voice(findings.costs).noun
    if findings.command == "evaluate":
        notes.append(
            f"Changing a {noun} here keeps every decision as it was, and only prices it anew. To find the best rule "
            f"for the new {noun}s, and how sure that is, run stakes again with them."
        )
    if any(entry.kind == "multiplier" for entry in repricing.inputs):
        notes.append(
            f"Where a {noun} is shown as a number times a formula, 1.2 makes it 20% larger for every case. To change "
            "the formula itself, run stakes again: that takes the individual cases, which this file does not hold."
        )
    notes += [
        f"To change {repricing.name_of(name)}, run stakes again. Its effect differs from case to case, and this file "
        "holds only totals."
        for name in repricing.locked
    ]
    if any(policy.overtime_cost for policy in findings.policies):
        notes.append("The cost of overtime stays as reported.")
    return notes


def where_to_change_limits(findings: Findings) -> str | None:
    """Return a note on how to try another capacity, budget or team, or None if there is no limit.

    Another limit gives its places to other cases, so the totals that a report holds cannot price it.
    """
    uses = findings[findings.described].capacity if findings.described else ()
    if not uses:
        return None
    noun = Voice(findings.costs).noun
    if findings.staffing:
        subject, options = "team and its pay", ["--staff"]
    else:
        subject = series(dict.fromkeys("budget" if use.spend else "capacity" for use in uses))
        options = [_option(findings, use) for use in uses]
    return (
        f"The {subject} cannot be changed here, because other cases would then get the places. To change the {subject} "
        f'along with a {noun}, open the cases in "stakes app", or run stakes again with another figure in '
        f"{series(options, 'or')}."
    )


def _option(findings: Findings, use: CapacityUse) -> str:
    """Return a limit as it is typed in the command, such as "--capacity review=20"."""
    size = use.limit.replace(",", "")
    # A budget that several actions share is typed without an action.
    value = f"{use.action}={size}" if use.action in findings.costs.actions else size
    return f"{'--budget' if use.spend else '--capacity'} {shlex.quote(value)}"
