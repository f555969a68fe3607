"""What must hold of every case that a policy decides."""

from stakes.core.policy import PolicySpec
from stakes.core.rules import Isotonic
from stakes.data import checks
from stakes.data.cases import Check


def of_policy(spec: PolicySpec) -> list[Check]:
    found = list(checks.of_rule(spec.decider))
    if spec.decider.columns and _scores_were_probabilities(spec):
        found += checks.of_probabilities([score.column for score in spec.scores])
    return list({check.message: check for check in found}.values())


def _scores_were_probabilities(spec: PolicySpec) -> bool:
    """Beyond the rules that read them as such. An isotonic curve spans the scores that it was fitted to."""
    curves = spec.decider.pricing.probabilities.calibrators if spec.decider.pricing else ()
    fitted_to_shares = any(isinstance(x, Isotonic) and 0 <= x.scores[0] <= x.scores[-1] <= 1 for x in curves)
    return spec.kind == "most-likely" or (fitted_to_shares and not spec.scores[0].lower_is_positive)
