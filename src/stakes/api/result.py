"""Findings, with the methods that users call on them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.results import Findings, RuleFindings
from stakes.io.outputs import Input, check_outputs, inputs_of
from stakes.render.outline import outline, rule_outline
from stakes.render.plain_data import to_plain_data
from stakes.render.terminal import as_text

if TYPE_CHECKING:
    import polars

    from stakes.api.policy import Policy
    from stakes.core.policy import PolicySpec
    from stakes.io.predicted import Predicted

_HIDDEN = {"json": False}


@dataclass(frozen=True, repr=False)
class Result(Findings):
    """What `compare` and `evaluate` return. Print it, or index it by a policy's name."""

    specs: Mapping[str, "PolicySpec"] = field(default_factory=dict, metadata=_HIDDEN)
    chosen: str | None = field(default=None, metadata=_HIDDEN)
    inputs: tuple[Input, ...] = field(default=(), compare=False, metadata=_HIDDEN)  # never to be written over
    refusals: Mapping[str, str] = field(default_factory=dict, metadata=_HIDDEN)  # why a policy is not in `specs`

    @classmethod
    def of(cls, findings: Findings, inputs: Iterable[object] = (), **more: Any) -> Self:
        """The files of the sources and of the costs count as `inputs` too."""
        given = {**{each.name: getattr(findings, each.name) for each in fields(findings)}, **more}
        files = [source.name for source in given["sources"] if source.sha256]
        return cls(**{**given, "inputs": inputs_of([*inputs, *files, *getattr(findings.costs, "inputs", ())])})

    def of_predicted(self, predicted: "Predicted") -> Self:
        """A policy cannot yet turn a score. Rules on the turned one are withheld, or they might meet the raw one."""
        why = (
            f"reads {predicted.name}, which {Arg.PREDICTED} worked out from {quoted(predicted.score)} and "
            f"{quoted(predicted.column)}, so it cannot be saved or decide new cases. Have the model write the "
            "probability of the positive class, and evaluate that column."
        )
        refusals = {name: why for name, spec in self.specs.items() if spec.model == predicted.score}
        sources = {predicted.name: (predicted.score, predicted.column)}
        policies = (
            replace(each, reads=tuple(dict.fromkeys(x for name in each.reads for x in sources.get(name, (name,)))))
            for each in self.policies
        )
        specs = {name: spec for name, spec in self.specs.items() if name not in refusals}
        return replace(self, policies=tuple(policies), specs=specs, refusals=refusals)

    def to_dict(self) -> dict[str, Any]:
        """The same document as `--json` prints."""
        return to_plain_data(self)

    def to_frame(self, table: str = "policies") -> "polars.DataFrame":
        """One of `policies`, `differences`, `segments`, `cutoffs`, `decision_curve`, `cost_curve` and `drift`."""
        from stakes.render.frames import to_frame

        return to_frame(self.to_dict(), table)

    @property
    def policy(self) -> "Policy":
        """The recommended policy, or the one that `choose` named, ready to decide new cases."""
        return self.policy_named(self.chosen or self.recommended or "")

    def policy_named(self, name: str) -> "Policy":
        from stakes.api.policy import Policy

        if self.command == "compare":
            raise StakesError("Counts do not hold a rule that could decide new cases. `evaluate` gives one.")
        name = next((policy.name for policy in self.policies if policy.label == name), name)
        if name in self.refusals:
            raise StakesError(f"{quoted(name)} {self.refusals[name]}")
        if name not in self.specs:
            known = any(policy.name == name for policy in self.policies)
            why = "cannot decide new cases." if known else f"is not a policy.{suggestion(name, self.specs)}"
            raise StakesError(f"{quoted(name)} {why} Name one of {listing(self.specs)} with {Arg.CHOOSE}.")
        return Policy.of(self.specs[name], self.inputs)

    def report(self, path: str | PathLike[str]) -> None:
        """Write the decision memo: a page (`.html`), a workbook (`.xlsx`) or Markdown (`.md`)."""
        from stakes.render.reports import write_report

        check_outputs([path], None, self.inputs)
        write_report(self, path)

    def __repr__(self) -> str:
        return as_text(outline(self))

    def _repr_html_(self) -> str:
        from stakes.render.notebook import as_html

        return as_html(outline(self))


@dataclass(frozen=True, repr=False)
class RuleResult(RuleFindings):
    """What `rule` returns."""

    def to_dict(self) -> dict[str, Any]:
        """The same document as `--json` prints."""
        return to_plain_data(self)

    def __repr__(self) -> str:
        return as_text(rule_outline(self))

    def _repr_html_(self) -> str:
        from stakes.render.notebook import as_html

        return as_html(rule_outline(self))
