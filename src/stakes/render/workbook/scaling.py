"""This module has the formula that puts a total on the headline's scale, and the note that explains it."""

from stakes.core.numbers import figure
from stakes.core.results import Findings
from stakes.render.answer.standing import judged_cases
from stakes.render.layout.document import Voice
from stakes.render.wording.scale import Scale


def on_scale(scale: Scale, voice: Voice, total: str, cases: str, fixed: str | None) -> str:
    """Return a spreadsheet formula that converts a total cost to the scale's number of cases, such as a day's.

    `total`, `cases` and `fixed` are formulas for the total, its number of cases, and any fixed cost in it, which is not
    scaled to a stated volume.
    """
    if scale.cases is None:
        return total
    stretch = f"/{cases}*{float(scale.cases)!r}"
    if fixed is None or not scale.is_projected:
        return f"({total}){stretch}"
    return f"({total}{voice.either('-', '+')}{fixed}){stretch}{voice.either('+', '-')}{fixed}"


def scale_note(scale: Scale, findings: Findings) -> str | None:
    """Return a note such as "Figures a day are scaled from the 750 judged cases", or None unless money is stated for a
    period or a volume.
    """
    if not (scale.is_period or scale.is_projected):
        return None
    note = f"Figures {scale.words} are scaled from {judged_cases(findings)}"
    if scale.is_period:
        return f"{note}, at an average of {figure(scale.cases, 6)} cases {scale.words}."
    if any(policy.fixed_cost for policy in findings.policies):
        return f"{note}. A fixed cost is paid once, and is not scaled."
    return f"{note}."
