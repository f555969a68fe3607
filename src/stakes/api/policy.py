"""`Policy` is a decision rule that users can save, load, and apply to new cases."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path as FilePath
from typing import TYPE_CHECKING, Any, TypeVar, overload

from stakes.api.costs import Costs
from stakes.api.options.common import Deciding, Reading
from stakes.api.options.declaration import documenting_options
from stakes.api.options.others import Database, SettingAside
from stakes.api.showing import Shown
from stakes.api.types import Columns, DateOrder, DecimalMark, Frame, Maps, Path, Renames, Rows, SqlDialect
from stakes.core.applied import Applied
from stakes.core.column_kinds import ColumnKind
from stakes.core.docstrings import with_inherited_attributes
from stakes.core.policy import DECISION, PolicySpec
from stakes.core.words import counted
from stakes.io.reading.options import ReadOptions
from stakes.io.writing.atomic import replacing
from stakes.io.writing.outputs import Input, check_outputs
from stakes.render.layout.document import Section
from stakes.render.sections.applied import applied_data, applied_outline, policy_outline, policy_table

if TYPE_CHECKING:
    from stakes.deploy.one_case import OneCase

SameFrame = TypeVar("SameFrame", bound=Frame)


@with_inherited_attributes
@dataclass(frozen=True, repr=False)
class ApplyResult(Shown, Applied):
    """The summary of a run of `Policy.apply`. Print it for the workload and the expected cost.

    >>> from stakes import evaluate
    >>> cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
    >>> policy = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", choose="s tuned").policy
    >>> policy.apply({"s": [0.2, 0.4, 0.6, 0.8]}, "decided.csv").flag_rate
    0.25

    Attributes:
    """

    def to_dict(self) -> dict[str, Any]:
        """Return the summary as plain data: the same document that `stakes apply --json` prints."""
        return applied_data(self)

    def _summary(self) -> str:
        """Return the line for `repr`: how many cases were decided, and into which file."""
        return f"{counted(self.cases, 'case')} decided into {self.output}"

    def _sections(self) -> list[Section]:
        """Return the sections that `print` shows, with the workload and the expected cost of the decided cases."""
        return applied_outline(self)


@with_inherited_attributes
@dataclass(frozen=True, repr=False)
class Policy(Shown, PolicySpec):
    """A decision rule that is ready for new cases, with its costs, its constraints and how it did when it was judged.

    `Result.policy` and `load_policy` give one.

    >>> from stakes import evaluate
    >>> cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
    >>> policy = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", choose="s tuned").policy
    >>> policy
    <Policy: 's tuned', to flag when s >= 0.7, otherwise pass>

    Attributes:
        inputs: The files of the run that made it, which no output may replace.
    """

    inputs: tuple[Input, ...] = field(default=(), compare=False)

    @property
    def description(self) -> str:
        """The rule in words."""
        return self.in_words

    @property
    def threshold(self) -> float | None:
        """The rule's threshold, on the scale of the score's column.

        It is None unless the rule, after any knock-outs, is one threshold.
        """
        return self.decider.rule.threshold

    def save(self, path: Path) -> None:
        """Write the policy as JSON, for `load_policy`, `stakes apply` and `stakes sql`.

        Args:
            path: The file to write.

        >>> from stakes import evaluate
        >>> cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
        >>> policy = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", choose="s tuned").policy
        >>> policy.save("policy.json")
        """
        from stakes.io.policy_file.loading import parse_policy
        from stakes.io.policy_file.saving import policy_text

        check_outputs([], path, self.inputs or [self.promise.source])
        data = policy_text(self).encode()
        parse_policy(data, str(path), Costs)  # A file that would not load is better found now than in a year.
        with replacing(path) as draft:
            draft.write_bytes(data)

    @overload
    def decide(
        self,
        frame: SameFrame,
        *,
        tie_break: str | None = None,
        decision_column: str = DECISION,
        cost_column: str | None = None,
        decimal: DecimalMark | None = None,
        date_order: DateOrder | None = None,
    ) -> SameFrame: ...

    @overload
    def decide(
        self,
        frame: Columns,
        *,
        tie_break: str | None = None,
        decision_column: str = DECISION,
        cost_column: str | None = None,
        decimal: DecimalMark | None = None,
        date_order: DateOrder | None = None,
    ) -> dict[str, Any]: ...

    @documenting_options(Deciding, Reading)
    def decide(
        self,
        frame: SameFrame | Columns,
        *,
        tie_break: str | None = None,
        decision_column: str = DECISION,
        cost_column: str | None = None,
        decimal: DecimalMark | None = None,
        date_order: DateOrder | None = None,
    ) -> SameFrame | dict[str, Any]:
        """Decide the cases of a frame, and return them with their decisions.

        Under a capacity, the frame is one batch.

        Args:
            frame: A pandas, Polars, PyArrow or Spark frame, or a dictionary of arrays.

        Returns:
            A new frame of the same kind, with `decision` and, where the rule reads probabilities, `expected_cost`.

        >>> from stakes import evaluate
        >>> cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
        >>> policy = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", choose="s tuned").policy
        >>> policy.decide({"s": [0.69, 0.7]})["decision"].tolist()
        ['pass', 'flag']
        """
        from stakes.deploy.applying import added_columns, decide_frame

        names = added_columns(self, decision_column, cost_column)
        reading = ReadOptions(decimal=decimal, date_order=date_order)
        decided: SameFrame | dict[str, Any] = decide_frame(self, frame, names, tie_break, reading)
        return decided

    def decide_one(self, case: Mapping[str, Any]) -> str:
        """Decide one case, as `decide` would, in a few microseconds.

        Args:
            case: By column, the value. Columns that the rule does not read are ignored.

        Returns:
            The name of the action.

        Raises:
            StakesError: For a missing or impossible value, or a policy whose capacity needs a batch.

        >>> from stakes import evaluate
        >>> cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
        >>> policy = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", choose="s tuned").policy
        >>> policy.decide_one({"s": 0.7})
        'flag'
        """
        return self._one_case.decide(case)

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle, without the cache of `decide_one`, whose functions cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_one_case"}

    @cached_property
    def _one_case(self) -> "OneCase":
        """The rule compiled for deciding one case at a time, prepared on first use."""
        from stakes.deploy.one_case import OneCase

        return OneCase(self)

    @documenting_options(SettingAside, Deciding, Reading)
    def apply(
        self,
        cases: Rows,
        output: Path,
        *,
        set_aside: Path | None = None,
        tie_break: str | None = None,
        decision_column: str = DECISION,
        cost_column: str | None = None,
        sheet: str | None = None,
        range: str | None = None,
        encoding: str | None = None,
        separator: str | None = None,
        decimal: DecimalMark | None = None,
        date_order: DateOrder | None = None,
        rename: Renames | None = None,
        map: Maps | None = None,
    ) -> ApplyResult:
        """Write every row and column of the cases to a file, with their decisions. A capacity spans them all.

        Args:
            cases: A path; a pandas, Polars or PyArrow frame; or a dictionary of arrays.
            output: The file to write: `.csv`, `.tsv`, `.csv.gz`, `.parquet` or `.xlsx`.

        Returns:
            An `ApplyResult`, with the workload and the expected cost.

        >>> from stakes import evaluate
        >>> cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
        >>> policy = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", choose="s tuned").policy
        >>> policy.apply({"s": [0.69, 0.7]}, "decided.csv")
        <ApplyResult: 2 cases decided into decided.csv>
        """
        from stakes.deploy.applying import added_columns, apply_to_file

        names = added_columns(self, decision_column, cost_column)
        options = ReadOptions.stated(
            sheet=sheet,
            encoding=encoding,
            separator=separator,
            decimal=decimal,
            date_order=date_order,
            range=range,
            rename=rename,
            map=map,
        )
        for path in (output, set_aside):
            check_outputs([], path, self.inputs)
        aside = None if set_aside is None else FilePath(set_aside)
        return ApplyResult(**vars(apply_to_file(self, cases, FilePath(output), names, tie_break, options, aside)))

    @documenting_options(Database, Deciding)
    def sql(
        self,
        dialect: SqlDialect = "postgres",
        *,
        tie_break: str | None = None,
        exact_names: bool = False,
        type: str | Iterable[str] | Mapping[str, ColumnKind] | None = None,
    ) -> str:
        """Return the decision as one SQL expression, to use as `SELECT *, <expression> AS decision FROM cases`.

        Args:

        Returns:
            An expression whose value is the name of the action, or null for a missing or impossible input.

        >>> from stakes import evaluate
        >>> cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
        >>> policy = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", choose="s tuned").policy
        >>> query = f"SELECT *, {policy.sql('sqlite')} AS decision FROM cases"
        """
        from stakes.deploy.sql import policy_sql

        return policy_sql(self, dialect, tie_break, exact_names, type)

    def _summary(self) -> str:
        """Return the line for `repr`: the policy's name and its rule in words."""
        return f"{self.name!r}, to {self.description}"

    def _sections(self) -> list[Section]:
        """Return the sections of text that `print` shows to describe the policy."""
        return policy_outline(self)

    def _notebook_sections(self) -> list[Section]:
        """Return the sections that a notebook shows, which describe the policy as a table."""
        return policy_table(self)


def policy_of(spec: PolicySpec, inputs: tuple[Input, ...] = ()) -> Policy:
    """Wrap a policy's data as the public `Policy`. `inputs` are the files that its outputs must not replace."""
    return Policy(**{each.name: getattr(spec, each.name) for each in fields(PolicySpec)}, inputs=inputs)


def load_policy(path: Path) -> Policy:
    """Read a saved policy, ready to decide new cases. Nothing in the file is run.

    Args:
        path: A file that `Policy.save` or `stakes evaluate --save` wrote.

    >>> from stakes import evaluate
    >>> cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
    >>> policy = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", choose="s tuned").policy
    >>> policy.save("policy.json")
    >>> load_policy("policy.json").threshold
    0.7
    """
    from stakes.io.policy_file.loading import read_policy

    return policy_of(read_policy(path, Costs))
