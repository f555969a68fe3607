"""How policies are ranked, which of them may win, and the labels that the page, workbook and charts share."""

from stakes.core.numbers import figure
from stakes.core.results import Cutoff, Findings, ModelResult, PolicyResult
from stakes.render.answer.words import capital
from stakes.render.layout.document import Voice
from stakes.render.sections import policies
from stakes.render.sections.policies import ranked
from stakes.render.wording.scale import scale_of


def ranking_label(findings: Findings) -> str:
    """The figure that picks the winner, on the headline's scale."""
    return f"{Voice(findings.costs).noun.capitalize()} {scale_of(findings).words}"


def as_label(name: str) -> str:
    """From "the cost of a miss" to "Cost of a miss". A name that the user typed stays as it is."""
    return capital(name.removeprefix("the ")) if name.startswith("the ") else name


def models_by_cost(findings: Findings) -> list[ModelResult]:
    """The described policy's model first, then by each one's cheapest policy."""
    order = [each.model for each in sorted(ranked(findings), key=lambda each: each.name != findings.described)]
    return sorted(findings.models, key=lambda model: order.index(model.name))


def same_cases(findings: Findings) -> bool:
    """Whether one policy's total can be set against another's."""
    return all(caveat.code != "different-cases" for caveat in findings.caveats)


def winner_label(findings: Findings) -> str:
    """What the cheapest of the shortlist is called, under any costs."""
    shortlist = [policy for policy in findings.policies if policy.shortlisted]
    left_out = [policy for policy in findings.policies if not (policy.shortlisted or policy.is_hindsight)]
    is_set_aside = bool(findings.floors and not findings.floors.enforced)
    is_within = not is_set_aside and all(policy.meets_floors for policy in shortlist)
    # One that was left out may be cheaper, so the label must say why it does not count, or claim less.
    is_cheapest = all(is_within and policy.meets_floors is False for policy in left_out)
    label = Voice(findings.costs).either("Cheapest", "Most profitable") if is_cheapest else "Best choice"
    demands = "targets" if policies.has_targets(findings) else "floors"
    if is_set_aside:
        return f"{label}, with the {demands} set aside"
    return f"{label} within the {demands}" if is_within else label


def barred(findings: Findings, policy: PolicyResult) -> str | None:
    """Why the policy cannot win at any costs, if it cannot."""
    if policy.is_hindsight:
        return "hindsight"
    if reason := policies.barred(policy):
        return reason
    if policy.is_by_eye:
        return "picked by eye"
    return None if policy.shortlisted else "passed over"


def role(findings: Findings, policy: PolicyResult) -> str | None:
    """Tells the rule that the user chose from the recommended one, where they differ."""
    if findings.described == findings.recommended:
        return None
    return {findings.described: "chosen", findings.recommended: "recommended"}.get(policy.name)


def choice_note(findings: Findings) -> str | None:
    """The same in a sentence."""
    if findings.described == findings.recommended:
        return None
    chosen, recommended = findings.described, findings.recommended
    return f'The rule "{chosen}" was chosen in place of the recommended one, "{recommended}".'


def judged_cases(findings: Findings) -> str:
    """The cases that counts and sums are of, whatever the headline's scale."""
    sizes = {policy.cases for policy in findings.policies}
    size = sizes.pop() if len(sizes) == 1 else None
    return "the judged cases" if size is None else f"the {figure(size)} judged cases"


def stop_barred(model: ModelResult, stop: Cutoff) -> str | None:
    """The same for a threshold picked by hand."""
    if not model.cutoffs_obey_capacity:
        return "capacity not applied"
    return policies.missed(stop.missed_targets) if stop.missed_targets else None
