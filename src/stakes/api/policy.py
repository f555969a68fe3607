"""A policy that decides new cases, and is saved and loaded."""

from dataclasses import dataclass, field, fields
from pathlib import Path as FilePath
from typing import Any, Self

from stakes.api.arguments import Path
from stakes.api.costs import Costs
from stakes.core.applied import Applied
from stakes.core.describe import describe
from stakes.core.policy import DECISION, PolicySpec
from stakes.io.atomic import replacing
from stakes.io.outputs import Input, check_outputs
from stakes.io.reading.options import ReadOptions
from stakes.render.applied import applied_data, applied_outline, policy_outline
from stakes.render.terminal import as_text


@dataclass(frozen=True, repr=False)
class ApplyResult(Applied):
    """What `Policy.apply` returns."""

    def to_dict(self) -> dict[str, Any]:
        """The same document as `--json` prints."""
        return applied_data(self)

    def __repr__(self) -> str:
        return as_text(applied_outline(self))


@dataclass(frozen=True, repr=False)
class Policy(PolicySpec):
    """A rule with its costs, its capacity and what it promised. `Result.policy` and `load_policy` give one."""

    inputs: tuple[Input, ...] = field(default=(), compare=False)  # of the run that made it; never to be written over

    @classmethod
    def of(cls, spec: PolicySpec, inputs: tuple[Input, ...] = ()) -> Self:
        return cls(**{each.name: getattr(spec, each.name) for each in fields(PolicySpec)}, inputs=inputs)

    @property
    def description(self) -> str:
        return describe(self.decider, self.capacity, self.costs)

    @property
    def threshold(self) -> float | None:
        """On the scale of the score's column. None unless the rule is one threshold."""
        return self.decider.rule.threshold

    def save(self, path: Path) -> None:
        """Write the policy as JSON."""
        from stakes.io.policy_file.loading import parse_policy
        from stakes.io.policy_file.saving import policy_text

        check_outputs([], path, self.inputs or [self.promise.source])
        data = policy_text(self).encode()
        parse_policy(data, str(path), Costs)  # A file that would not load is better found now than in a year.
        with replacing(path) as draft:
            draft.write_bytes(data)

    def decide(
        self,
        frame: Any,
        *,
        tie_break: str | None = None,
        decision_column: str = DECISION,
        cost_column: str | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
    ) -> Any:
        """The frame with `decision` added and, where the rule reads probabilities, `expected_cost`.

        `frame` is from pandas, Polars, PyArrow or Spark, or is a dictionary of arrays; the same kind comes back.
        Under a capacity, the frame is one batch, and tied cases go by lowest `tie_break`.

        >>> from stakes import evaluate
        >>> cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
        >>> result = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", in_sample=True)
        >>> result.policy_named("s tuned").decide({"s": [0.69, 0.7]})["decision"].tolist()
        ['pass', 'flag']
        """
        from stakes.deploy.applying import added_columns, decide_frame

        names = added_columns(self, decision_column, cost_column)
        return decide_frame(self, frame, names, tie_break, ReadOptions(decimal=decimal, date_order=date_order))

    def apply(
        self,
        cases: Any,
        output: Path,
        *,
        tie_break: str | None = None,
        decision_column: str = DECISION,
        cost_column: str | None = None,
        sheet: str | None = None,
        range: str | None = None,
        encoding: str | None = None,
        separator: str | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
    ) -> ApplyResult:
        """Write the cases, from a file or a frame, to `output` with their decisions, and sum up the workload."""
        from stakes.deploy.applying import added_columns, apply_to_file

        names = added_columns(self, decision_column, cost_column)
        options = ReadOptions(sheet, encoding, separator, decimal, date_order, range=range)
        check_outputs([], output, self.inputs)
        return ApplyResult(**vars(apply_to_file(self, cases, FilePath(output), names, tie_break, options)))

    def sql(self, dialect: str = "postgres", *, tie_break: str | None = None, exact_names: bool = False) -> str:
        """The decision as one SQL expression. `stakes sql --help` lists the dialects.

        `exact_names` keeps the case of column names, for a table that was created with quoted names.
        """
        from stakes.deploy.sql import policy_sql

        return policy_sql(self, dialect, tie_break, exact_names)

    def __repr__(self) -> str:
        return as_text(policy_outline(self))


def load_policy(path: Path) -> Policy:
    """Read a file that `Policy.save` or `stakes evaluate --save` wrote. Nothing in it is run."""
    from stakes.io.policy_file.loading import read_policy

    return Policy.of(read_policy(path, Costs))
