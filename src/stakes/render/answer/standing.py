"""This module says which policies may win, and has the labels that the page, the workbook and the charts share."""

from stakes.core.numbers import figure
from stakes.core.results import Cutoff, Findings, ModelResult, PolicyResult
from stakes.render.layout.document import Voice
from stakes.render.sections import policies
from stakes.render.sections.policies import ranked
from stakes.render.wording.scale import scale_of


def ranking_label(findings: Findings) -> str:
    """Return the heading of the figure that picks the winner, such as "Cost a day"."""
    return f"{Voice(findings.costs).noun.capitalize()} {scale_of(findings).words}"


def models_by_cost(findings: Findings) -> list[ModelResult]:
    """Return the models in order: the described policy's first, and then by each one's cheapest policy."""
    order = [each.model for each in sorted(ranked(findings), key=lambda each: each.name != findings.described)]
    return sorted(findings.models, key=lambda model: order.index(model.name))


def saw_same_cases(findings: Findings) -> bool:
    """Return whether all policies were judged on the same cases, so that their totals can be compared."""
    return all(caveat.code != "different-cases" for caveat in findings.caveats)


def winner_label(findings: Findings) -> str:
    """Return the label for the policy that wins among those that may be recommended, such as "Cheapest within the
    floors".

    It says "Best choice" in place of "Cheapest" if a policy that may not win could be cheaper.
    """
    shortlist = [policy for policy in findings.policies if policy.shortlisted]
    left_out = [policy for policy in findings.policies if not (policy.shortlisted or policy.is_hindsight)]
    is_set_aside = bool(findings.floors and not findings.floors.enforced)
    is_within = not is_set_aside and all(policy.meets_floors for policy in shortlist)
    # A policy outside the shortlist may be cheaper, so the label must say why that does not count, or claim less.
    is_cheapest = all(is_within and policy.meets_floors is False for policy in left_out)
    label = Voice(findings.costs).either("Cheapest", "Most profitable") if is_cheapest else "Best choice"
    demands = "targets" if policies.has_targets(findings) else "floors"
    if is_set_aside:
        return f"{label}, with the {demands} set aside"
    return f"{label} within the {demands}" if is_within else label


def why_cannot_win(findings: Findings, policy: PolicyResult) -> str | None:
    """Return a few words on why the policy cannot win whatever the costs, such as "over capacity". None if it can."""
    if policy.is_hindsight:
        return "hindsight"
    if reason := policies.ineligible_label(policy):
        return reason
    if policy.is_by_eye:
        return "picked by eye"
    return "passed over" if is_passed_over(policy) else None


def is_passed_over(policy: PolicyResult) -> bool:
    """Return whether a policy keeps the constraints, but is off the shortlist because another rule represents its
    model.

    That is not so for a cutoff picked by eye, or for the bound that hindsight gives.
    """
    return policy.eligible and not (policy.shortlisted or policy.is_by_eye or policy.is_hindsight)


def role(findings: Findings, policy: PolicyResult) -> str | None:
    """Return "chosen" if the user chose this policy over the recommended one, and "recommended" if it is the one
    overruled.

    It is None for any other policy, and for all if the user overruled nothing.
    """
    if findings.described == findings.recommended:
        return None
    return {findings.described: "chosen", findings.recommended: "recommended"}.get(policy.name)


def choice_note(findings: Findings) -> str | None:
    """Return a sentence saying that the user chose another rule than the recommended one, or None if not."""
    if findings.described == findings.recommended:
        return None
    chosen, recommended = findings.described, findings.recommended
    return f'The rule "{chosen}" was chosen in place of the recommended one, "{recommended}".'


def judged_cases(findings: Findings) -> str:
    """Return a phrase such as "the 750 judged cases", without the number if it differs between the policies."""
    sizes = {policy.cases for policy in findings.policies}
    size = sizes.pop() if len(sizes) == 1 else None
    return "the judged cases" if size is None else f"the {figure(size)} judged cases"


def why_stop_cannot_win(model: ModelResult, stop: Cutoff) -> str | None:
    """Return why the threshold `stop` on the model's cost curve could not be recommended, or None if it could.

    The reason is "capacity not applied", or a label such as "misses a target".
    """
    if not model.cutoffs_obey_capacity:
        return "capacity not applied"
    return policies.missed_label(stop.missed_targets) if stop.missed_targets else None
