"""Text, tables and charts call each policy by the plain words given here. Programs use the policies' own names."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from stakes.core.costs import CostTable
from stakes.core.numbers import figure
from stakes.core.results.policies import PolicyResult

# These words follow the model's name, for each of its rules that is not the shortlisted one.
_RULE_WORDS = {
    "tuned": "best cut on past cases",
    "constrained": "set to meet what was asked",
    "expected-cost": "scores as they are",
    "calibrated": "scores corrected",
}


class PlainName(NamedTuple):
    """The `text` that a policy is called by, and whether it says where the rule cuts, as "forest, cut at 0.3" does."""

    text: str
    has_cut: bool = False


def verb(costs: CostTable, action: str, of: str = "") -> str:
    """Return the action as a verb phrase whose object is `of`, such as "decline every case".

    An action that is named after an outcome is no verb, and becomes "treat every case as fraud".
    """
    words = ("treat", of, "as", action) if action in costs.outcomes else (action, of)
    return " ".join(filter(None, words))


def with_cut(name: str, cut: str | None) -> str:
    """Return "<name> @ <cut>", a policy's name with its threshold, or just the name if `cut` is None."""
    return name if cut is None else f"{name} @ {cut}"


def common_rule(policies: Sequence[PolicyResult]) -> str:
    """Return the kind of rule, the same for all segments, that a rule tuned by segment is compared with.

    It is "calibrated", unless there are targets that no calibrated rule keeps. Then it is "constrained".
    """
    is_enough = any(policy.rule == "calibrated" and policy.is_set_to_keep for policy in policies)
    return "constrained" if policies[0].rates and not is_enough else "calibrated"


def names_in_text(
    policies: Sequence[PolicyResult], costs: CostTable, reference: str | None, tuned_by: str | None, *, of_counts: bool
) -> dict[str, PlainName]:
    """Return, by each policy's name, the plain words that reports use for it, such as "forest, cut at
    0.3".

    A model's shortlisted rule is called by the model alone. Policies that would get the same words keep their names.

    `reference` is the name of the policy that savings are stated against, `tuned_by` is the column of `tune_by`, and
    `of_counts` says that the policies come from `compare`.
    """
    by_segment = {x.model for x in policies if x.rule == "segmented" and x.shortlisted}
    common = common_rule(policies)

    def in_text(policy: PolicyResult) -> PlainName:
        """Return the plain words that reports use for one policy, such as "today's policy" or "forest, cut at 0.3".

        They may be the same as another policy's, which the caller resolves.
        """
        if policy.is_baseline:
            return PlainName(policy.label or verb(costs, policy.action or policy.name, "every case"))
        if policy.is_hindsight:
            return PlainName("with hindsight")
        model = str(policy.model)
        if of_counts or policy.rule == "stated":
            saved = " as saved" if policy.is_saved else ""
            cut = "" if policy.cut_in_name is None else f", cut at {policy.cut_in_name}"
            file = "" if policy.file_in_name is None else f" ({policy.file_in_name})"
            return PlainName(model + saved + cut + file, has_cut=bool(cut))
        if policy.rule == "given":
            return PlainName("today's policy" if policy.name == reference else model)
        if policy.rule == "most-likely":
            if policy.threshold is None:
                return PlainName(f"{model}, likeliest outcome")
            return PlainName(f"{model}, cut at {figure(policy.threshold)}", has_cut=True)
        if policy.rule == "segmented":
            return PlainName(f"{model} by {tuned_by}")
        if policy.rule == common and model in by_segment:
            return PlainName(f"{model}, one rule for all")
        return PlainName(model if policy.shortlisted else f"{model}, {_RULE_WORDS.get(policy.rule, policy.rule)}")

    names = {policy.name: in_text(policy) for policy in policies}
    uses = Counter(plain.text for plain in names.values())
    # A stated threshold of 0.5 would get the same words as the "most-likely" rule, which then gives way.
    for policy in policies:
        if policy.rule == "most-likely" and uses[names[policy.name].text] > 1:
            names[policy.name] = PlainName(f"{policy.model}, likeliest outcome")
    uses = Counter(plain.text for plain in names.values())
    return {name: plain if uses[plain.text] == 1 else PlainName(name) for name, plain in names.items()}
