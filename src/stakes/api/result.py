"""The public result classes give findings in floats, with the methods that show, write and deploy them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import stakes
from stakes.api.floats import float_fields
from stakes.api.showing import Shown
from stakes.api.types import LazyModule, Path
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.docstrings import with_inherited_attributes
from stakes.core.errors import StakesError, listing, quoted, renaming_arguments, suggestion
from stakes.core.numbers import figure
from stakes.core.results import Findings, PolicyResult, RuleFindings
from stakes.core.results.findings import PolicySums
from stakes.core.words import series
from stakes.io.writing.outputs import Input, check_outputs, inputs_of
from stakes.render.details import check_available, check_names
from stakes.render.layout.document import Section, Voice
from stakes.render.plain_data import to_plain_data
from stakes.render.sections.rule import rule_outline

if TYPE_CHECKING:
    import polars
else:
    polars = LazyModule("polars")

TableName = Literal["policies", "differences", "segments", "cutoffs", "decision_curve", "cost_curve", "drift", "gains"]


@with_inherited_attributes
class JudgedPolicy(Shown, PolicyResult):
    """One policy of a `Result`, as `result[name]` gives it. Print it for a summary and its counts times their costs.

    `threshold`, `tuning` and `tuning_metrics` are of the final rule. Under cross-validation the other figures come
    from one rule for each fold. Money is a cost, so a profit is negative. None means undefined or unknown.

    >>> from stakes import Costs, Counts, compare
    >>> policy = compare({"A": Counts(tp=70, fn=30, fp=90, tn=810)}, Costs.binary(fp=30, fn=120))["A"]
    >>> policy.cost_per_case, policy.metrics.sensitivity
    (6.3, 0.7)

    Attributes:
    """

    # Not a field, so that `dataclasses.asdict` gives only the figures. A copy made by `replace` has none.
    _origin: tuple[CostTable, PolicyResult, PolicySums | None] | None = None

    @classmethod
    def of(cls, exact: PolicyResult, costs: CostTable, sums: PolicySums | None = None) -> "JudgedPolicy":
        """Make the policy that a `Result` holds, with its figures as floats. Users get one from `result[name]`.

        Args:
            exact: The policy with its exact figures.
            costs: The costs that priced it.
            sums: Its sums by action and outcome, from `Findings.sums`.
        """
        policy = cls(**float_fields(exact))
        vars(policy)["_origin"] = costs, exact, sums
        return policy

    def _summary(self) -> str:
        """Return the line for `repr`: the policy's name, total cost and cost per case."""
        return f"{self.name!r}: total_cost {figure(self.total_cost)}, cost_per_case {figure(self.cost_per_case)}"

    def _sections(self) -> list[Section]:
        """Return the sections that `print` shows: a summary, and the policy's counts times their costs.

        A copy that has lost its costs shows only the one-line summary.
        """
        from stakes.render.sections.audit import judged_policy_sections

        return judged_policy_sections(*self._origin) if self._origin else [Section("", [self._summary()])]


@with_inherited_attributes
@dataclass(frozen=True, repr=False)
class Result(Shown, Findings):
    """The findings of `compare` or `evaluate`. Print it for the answer, and see `showing` for more.

    `result[name]` is one policy, a `JudgedPolicy`. `in`, `len` and iteration are over the policies' names. Figures are
    floats. Money is a cost, so a profit is negative. None means undefined or unknown.

    >>> from stakes import Costs, Counts, compare
    >>> result = compare({"A": Counts(tp=70, fn=30, fp=90, tn=810)}, Costs.binary(fp=30, fn=120))
    >>> result
    <Result: 3 policies; 'A' is recommended, at a cost of 6.3 a case>
    >>> {name: result[name].total_cost for name in result}
    {'A': 6300.0, 'always flag': 27000.0, 'always pass': 12000.0}

    Attributes:
        exact: The same findings with `Fraction`s where a figure is exact. They decide ties, and make every output.
        specs: By name, each `Policy` that can decide new cases.
        inputs: The files that were read, which no output may replace.
        refusals: By name, why a policy is withheld from `specs`.
        shown: The sections that `show` asked for, which are printed after the answer.
    """

    _: KW_ONLY
    policies: tuple[JudgedPolicy, ...]
    exact: Findings
    specs: Mapping[str, "stakes.Policy"] = field(default_factory=dict)
    inputs: tuple[Input, ...] = field(default=(), compare=False)
    refusals: Mapping[str, str] = field(default_factory=dict)
    shown: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> JudgedPolicy:
        """Return the policy with this name, or with this label in the printed answer."""
        return self.policies[self.position_of(name)]

    def __contains__(self, name: object) -> bool:
        """Return whether a policy has this name, or this label in the printed answer."""
        return any(policy.is_called(name) for policy in self.policies)

    def __iter__(self) -> Iterator[str]:
        """Iterate over the policies' names."""
        return (policy.name for policy in self.policies)

    def __reversed__(self) -> Iterator[str]:
        """Iterate over the policies' names, from the last."""
        return (policy.name for policy in reversed(self.policies))

    def __len__(self) -> int:
        """Return the number of policies."""
        return len(self.policies)

    def _ipython_key_completions_(self) -> list[str]:
        """Return the policies' names, for IPython to offer after `result[`."""
        return list(self)

    def showing(self, *names: str) -> "Result":
        """Return a copy of the result that prints these sections after the answer.

        Args:
            names: The sections, as for `show` in `evaluate`: such as "policies", "gains", "cutoffs" or "all".
        """
        check_names(names)
        check_available(self.exact, names)
        return replace(self, shown=names)

    def to_dict(self) -> dict[str, Any]:
        """Return all the findings as plain data: the same document that `--json` prints."""
        return to_plain_data(self.exact)

    def metrics(self) -> dict[str, float]:
        """Return the headline figures of the policy that the answer describes, and of any gate, as floats by name.

        The names are stable, and suit MLflow. A figure that is unknown is left out.

        >>> from stakes import Costs, Counts, compare
        >>> figures = compare({"A": Counts(tp=70, fn=30, fp=90, tn=810)}, Costs.binary(fp=30, fn=120)).metrics()
        >>> figures["cost_per_case"], figures["saving_total"]
        (6.3, 5700.0)
        """
        from stakes.render.metrics import metrics_of

        return metrics_of(self.exact)

    def to_frame(self, table: TableName = "policies") -> "polars.DataFrame":
        """Return one table of the result as a Polars frame.

        Args:
            table: The table's name. "cutoffs", "decision_curve" and "cost_curve" have rows for each model.
        """
        from stakes.render.frames import to_frame

        return to_frame(self.to_dict(), table)

    @property
    def policy(self) -> "stakes.Policy":
        """The recommended policy, or the one that `choose` named or that passed `gate`, ready to decide new cases.

        There is none after a failed gate.
        """
        if has_failed_gate(self):
            raise StakesError("The gate failed, so no rule is given. To take one all the same, use `policy_named`.")
        if self.has_open_cost:
            raise StakesError("A cost has no value, so no rule is recommended. State it to get one.")
        with renaming_arguments({Arg.NAME: Arg.CHOOSE}):
            return self.policy_named(self.described or "")

    def policy_named(self, name: str) -> "stakes.Policy":
        """Return any policy of an evaluation, not just the recommended one, ready to decide new cases.

        Args:
            name: Its name, such as "forest tuned".
        """
        if self.command == "compare":
            raise StakesError("Counts do not hold a rule that could decide new cases. `evaluate` gives one.")
        name = self[name].name if name in self else name
        if name in self.refusals:
            raise StakesError(f"{quoted(name)} {self.refusals[name]}")
        if name not in self.specs:
            why = "cannot decide new cases." if name in self else f"is not a policy.{suggestion(name, self.specs)}"
            raise StakesError(f"{quoted(name)} {why} Name one of {listing(self.specs)} with {Arg.NAME}.")
        return self.specs[name]

    def report(self, path: Path) -> None:
        """Write the decision memo, which gives the answer and the evidence behind it.

        Args:
            path: The file to write. Its ending picks a page (`.html`), a workbook (`.xlsx`) or Markdown (`.md`).
        """
        from stakes.render.reports import write_report

        with renaming_arguments({Arg.REPORT: Arg.PATH}):
            check_outputs([path], None, self.inputs)
        write_report(self.exact, path)

    def _summary(self) -> str:
        """Return the line for `repr`: the number of policies, and the chosen or recommended one's cost per case."""
        if self.recommended is None:
            return f"{len(self):,} policies; none is recommended"
        voice, cost = Voice(self.costs), self.exact[self.described or ""].cost_per_case
        price = "" if cost is None else f", at a {voice.noun} of {voice.money(voice.signed(cost))} a case"
        return f"{len(self):,} policies; {self.described!r} is {'chosen' if self.chosen else 'recommended'}{price}"

    def _sections(self) -> list[Section]:
        """Return the sections that `print` shows: the answer, and then those that `show` asked for."""
        from stakes.render.outline import python_hint

        return self._outline(python_hint)

    def _outline(self, hint: Callable[[Sequence[str]], str]) -> list[Section]:
        """Return those sections, with `hint` to word the last line, which says how to see more."""
        from stakes.render.outline import outline

        return outline(self.exact, self.shown, hint)


def result_of(findings: Findings, inputs: Iterable[object] = (), show: Sequence[str] = ()) -> Result:
    """Wrap exact findings as the public `Result`, whose figures are floats and which prints the sections in `show`.

    The result refuses to overwrite the files in `inputs`, or those of the cases and the costs. Raise if a section is
    not available.
    """
    check_available(findings, show)
    files = [source.name for source in findings.sources if source.sha256]
    values = float_fields(replace(findings, policies=()))
    values["policies"] = tuple(JudgedPolicy.of(x, findings.costs, findings.sums.get(x.name)) for x in findings.policies)
    read = inputs_of([*inputs, *files, *getattr(findings.costs, "inputs", ())])
    return Result(**values, exact=findings, inputs=read, shown=tuple(show))


def has_failed_gate(result: "Result | stakes.ScoreResult") -> bool:
    """Return whether a gate was asked for and failed, so that no rule may be saved."""
    return isinstance(result, Result) and result.gate is not None and not result.gate.passed


@with_inherited_attributes
@dataclass(frozen=True, repr=False)
class RuleResult(Shown, RuleFindings):
    """The probabilities from which to act, as `rule` returns them. Print it for the whole answer.

    Figures are floats, and a profit is a negative cost.

    >>> from stakes import Costs, rule
    >>> rule(Costs.binary(fp=30, fn=120), probability=0.1).expected_cost
    {'flag': 27.0, 'pass': 12.0}

    Attributes:
        exact: The same findings in `Fraction`s. They decide ties, and make every output.
    """

    _: KW_ONLY
    exact: RuleFindings

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as plain data: the same document that `stakes rule --json` prints."""
        return to_plain_data(self.exact)

    def _summary(self) -> str:
        """Return the line for `repr`: from which probability each action is cheapest, and the best for a given case."""
        bands = [
            repr(band.action) + (f" from {figure(band.low, 6)}" if position else "")
            for position, band in enumerate(self.exact.bands)
        ]
        best = [f"{series(map(repr, self.best))} for this case"] if self.best else []
        return "; ".join(filter(None, [", then ".join(bands), *best])) or "no bands"

    def _sections(self) -> list[Section]:
        """Return the sections that `print` shows, which explain from which probability each action is cheapest."""
        return rule_outline(self.exact)
