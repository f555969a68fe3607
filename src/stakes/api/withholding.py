"""What `predicted` does to a result. A policy cannot turn a score, so rules on the turned one are withheld."""

from collections.abc import Mapping
from dataclasses import replace

from stakes.core.arguments import Arg
from stakes.core.errors import quoted
from stakes.core.policy import PolicySpec
from stakes.core.results import Findings
from stakes.io.cases.predicted import Predicted


def withheld(specs: Mapping[str, PolicySpec], predicted: Predicted) -> dict[str, str]:
    """By name, the reason for each policy that might otherwise meet the raw score."""
    why = (
        f"reads {predicted.name}, which {Arg.PREDICTED} worked out from {quoted(predicted.score)} and "
        f"{quoted(predicted.column)}, so it cannot be saved or decide new cases. Have the model write the "
        "probability of the positive class, and evaluate that column."
    )
    return {name: why for name, spec in specs.items() if spec.model == predicted.score}


def with_stored_columns(findings: Findings, predicted: Predicted) -> Findings:
    """With each policy reading the two columns of the cases, in place of the turned score."""
    sources = {predicted.name: (predicted.score, predicted.column)}
    policies = (
        replace(each, reads=tuple(dict.fromkeys(x for name in each.reads for x in sources.get(name, (name,)))))
        for each in findings.policies
    )
    return replace(findings, policies=tuple(policies))
