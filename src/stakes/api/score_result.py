"""`ScoreResult` is what `evaluate` returns when it is given no costs."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import stakes
from stakes.api.floats import float_fields
from stakes.api.policy import policy_of
from stakes.api.showing import Shown
from stakes.api.types import LazyModule, Path
from stakes.core.arguments import Arg
from stakes.core.docstrings import with_inherited_attributes
from stakes.core.errors import StakesError, renaming_arguments
from stakes.core.numbers import figure
from stakes.core.policy import PolicySpec
from stakes.core.results import ScoreFindings
from stakes.core.words import counted
from stakes.io.writing.outputs import Input, check_outputs, inputs_of
from stakes.render.answer.ratios import why_no_rule
from stakes.render.layout.document import Section
from stakes.render.outline import Hint, python_hint
from stakes.render.plain_data import to_plain_data
from stakes.render.without_costs import check_sections, outline

if TYPE_CHECKING:
    import polars
else:
    polars = LazyModule("polars")

ScoreTableName = Literal["gains", "cutoffs", "decision_curve", "cost_curve", "by_ratio"]


@with_inherited_attributes
@dataclass(frozen=True, repr=False)
class ScoreResult(Shown, ScoreFindings):
    """What `evaluate` finds without costs, in false alarms for each miss. Print it for the answer.

    It has a `policy` only if floors, targets or a capacity settle a rule.

    >>> from stakes import evaluate
    >>> result = evaluate({"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}, actual="y", score="s", in_sample=True)
    >>> result.by_ratio[0].threshold
    0.7
    >>> result.models[0].gains[0].lift
    2.0

    Attributes:
        exact: The same findings, which make every output.
        spec: The `Policy` that keeps the constraints, or None if they settle no rule.
        refusal: Why that policy is withheld, if it is.
        inputs: The files that were read, which no output may replace.
        shown: The sections that `show` asked for, which are printed after the answer.
    """

    _: KW_ONLY
    exact: ScoreFindings
    spec: "stakes.Policy | None" = None
    refusal: str | None = None
    inputs: tuple[Input, ...] = field(default=(), compare=False)
    shown: tuple[str, ...] = ()

    def showing(self, *names: str) -> "ScoreResult":
        """Return a copy of the result that prints these sections after the answer.

        Args:
            names: The sections, as for `show` in `evaluate`: such as "measures", "gains", "cutoffs" or "all".
        """
        check_sections(names)
        return replace(self, shown=names)

    @property
    def policy(self) -> "stakes.Policy":
        """The rule that keeps the floors, targets or capacity, ready to decide new cases."""
        if self.spec is None:
            raise StakesError(f"The rule {self.refusal}" if self.refusal else why_no_rule(self.exact))
        return self.spec

    def report(self, path: Path) -> None:
        """Write the memo, which gives the answer and the evidence behind it.

        Args:
            path: The file to write. Its ending picks a page (`.html`), a workbook (`.xlsx`) or Markdown (`.md`).
        """
        from stakes.render.reports import write_report

        with renaming_arguments({Arg.REPORT: Arg.PATH}):
            check_outputs([path], None, self.inputs)
        write_report(self.exact, path)

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as plain data: the same document that `--json` prints."""
        return to_plain_data(self.exact)

    def metrics(self) -> dict[str, float]:
        """Return the headline figures of one model, and of its cutoff if there is one, as floats by name.

        The names are stable, and suit MLflow. A figure that is unknown is left out.
        """
        from stakes.render.metrics import metrics_of

        return metrics_of(self.exact)

    def to_frame(self, table: ScoreTableName = "gains") -> "polars.DataFrame":
        """Return one table as a Polars frame.

        Args:
            table: The table's name. All but "by_ratio" have rows for each model.
        """
        from stakes.render.frames import SCORE_TABLES, to_frame

        return to_frame(self.to_dict(), table, SCORE_TABLES)

    def _summary(self) -> str:
        """Return the line for `repr`: the numbers of models and cases, and whether there is a rule."""
        rule = "a rule that keeps the constraints" if self.spec else "so no rule"
        return f"{counted(len(self.models), 'model')} on {figure(self.cases)} cases; no costs, and {rule}"

    def _sections(self) -> list[Section]:
        """Return the sections that `print` shows: the answer, and then those that `show` asked for."""
        return self._outline(python_hint)

    def _outline(self, hint: Hint) -> list[Section]:
        """Return those sections, with `hint` to word the last line, which says how to see more."""
        return outline(self.exact, self.shown, hint)


def score_result_of(
    findings: ScoreFindings, spec: PolicySpec | None, refusal: str | None, inputs: Sequence[Input], show: Sequence[str]
) -> ScoreResult:
    """Wrap findings about scores as the public `ScoreResult`. With a `refusal`, the policy `spec` is withheld."""
    read = inputs_of([*inputs, *(source.name for source in findings.sources if source.sha256)])
    policy = policy_of(spec, read) if spec and not refusal else None
    return ScoreResult(
        **float_fields(findings), exact=findings, spec=policy, refusal=refusal, inputs=read, shown=tuple(show)
    )
