"""`monitor` says whether a saved policy still works, from the cases that it has decided since."""

import datetime
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal

from stakes.api.arguments import python_call_text
from stakes.api.options.common import Reading
from stakes.api.options.declaration import documenting_options
from stakes.api.options.evaluation import RowChoice, Sampling
from stakes.api.options.monitoring import Decisions, MonitorOptions, Outcomes, Periods, Review
from stakes.api.planning.monitoring import MonitorPlan
from stakes.api.policy import load_policy
from stakes.api.showing import Shown
from stakes.api.study.provenance import recorded, study_of_call
from stakes.api.types import DateOrder, DecimalMark, Label, LazyModule, Maps, Names, Path, Renames, Rows
from stakes.backends.numpy.store import Store
from stakes.core.arguments import Arg
from stakes.core.docstrings import with_inherited_attributes
from stakes.core.errors import StakesError, renaming_arguments
from stakes.core.policy import PolicySpec
from stakes.core.results.monitoring import Every, MonitorFindings
from stakes.core.words import counted
from stakes.io.writing.atomic import replacing
from stakes.io.writing.outputs import Input, check_outputs, inputs_of
from stakes.render.layout.document import Section
from stakes.render.monitoring.tables import outline
from stakes.render.plain_data import to_plain_data

if TYPE_CHECKING:
    import polars
else:
    polars = LazyModule("polars")


@with_inherited_attributes
@dataclass(frozen=True, repr=False)
class MonitorResult(Shown, MonitorFindings):
    """The findings of `monitor`. Print it for the verdict, the advice and the latest periods.

    Money is a cost, so a profit is negative. None means undefined or unknown.

    >>> from stakes import Costs, evaluate, monitor
    >>> cases = {"day": ["2026-01-15"] * 4, "y": [1, 0, 1, 0], "s": [0.8, 0.8, 0.1, 0.1], "n": [400, 100, 50, 450]}
    >>> policy = evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", frequency="n").policy
    >>> result = monitor(policy, cases, date="day", matures="30d", as_of="2026-04-01", frequency="n")
    >>> result.verdict, result.advice, result.periods[0].cost_per_case
    ('holding', 'keep', 0.35)

    Attributes:
        inputs: The files that were read, which no output may replace.
    """

    _: KW_ONLY
    inputs: tuple[Input, ...] = field(default=(), compare=False, metadata={"json": False})

    def to_dict(self) -> dict[str, Any]:
        """Return all the findings as plain data: the same document that `--json` prints."""
        return to_plain_data(self)

    def to_frame(self, table: Literal["periods", "segments"] = "periods") -> "polars.DataFrame":
        """Return the figures by period, or by segment, as a Polars frame.

        Args:
            table: The table's name.
        """
        from stakes.render.frames import MONITOR_TABLES, to_frame

        return to_frame(self.to_dict(), table, MONITOR_TABLES)

    def report(self, path: Path) -> None:
        """Write one page for a review, with the verdict and each measure over time.

        Args:
            path: The file to write, which must end in `.html`.
        """
        from stakes.render.monitoring.page import as_page

        with renaming_arguments({Arg.REPORT: Arg.PATH}):
            _check_report(path, self.inputs)
        page = as_page(self)
        with replacing(path) as draft:
            draft.write_bytes(page.encode())

    def _summary(self) -> str:
        """Return the line for `repr`: the verdict and the advice."""
        since = f" since {self.since}" if self.since else ""
        return f"{counted(len(self.periods), self.every)}; {self.verdict}{since}; the advice is {self.advice}"

    def _sections(self) -> list[Section]:
        """Return the sections that `print` shows."""
        return outline(self)


@documenting_options(Periods, Outcomes, Decisions, RowChoice, Sampling, Review, Reading)
def monitor(
    policy: Path | PolicySpec,
    cases: Rows,
    *,
    date: str,
    every: Every = "month",
    by: Names | None = None,
    matures: str | datetime.timedelta | None = None,
    as_of: str | datetime.date | None = None,
    seen: Label | Iterable[Label] | None = None,
    actual: str | None = None,
    trust: str | None = None,
    decision: str | None = None,
    per: str | None = None,
    outcomes: Rows | None = None,
    on: str | None = None,
    where: str | None = None,
    weight: str | None = None,
    frequency: str | None = None,
    report: Path | None = None,
    drop_missing: bool = False,
    sheet: str | None = None,
    range: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
    rename: Renames | None = None,
    map: Maps | None = None,
) -> MonitorResult:
    """Say whether a saved policy still works, period by period, and what to do if it does not.

    Each keyword mirrors an option of `stakes monitor`. COL is the name of a column.

    Args:
        policy: A `Policy`, or the path of a saved one.
        cases (CASES): All the cases since it was put to work: a path; a pandas, Polars, PyArrow or Spark frame; or a
            dictionary of arrays.

    Returns:
        A `MonitorResult`. Print it, or test its `verdict` or `is_alarm`.

    Raises:
        StakesError: For bad input, or an option that can have no effect.

    >>> from stakes import Costs, evaluate
    >>> then = {"y": [1, 0, 1, 0], "s": [0.8, 0.8, 0.1, 0.1], "n": [400, 100, 50, 450]}
    >>> policy = evaluate(then, Costs.binary(fp=1, fn=5), actual="y", score="s", frequency="n").policy
    >>> now = {"day": ["2026-01-15"], "s": [0.1], "n": [1000]}
    >>> monitor(policy, now, date="day", frequency="n")
    <MonitorResult: 1 month; scores-changed since 2026-01; the advice is check-model>
    """
    keywords = {name: value for name, value in locals().items() if name not in ("policy", "cases")}
    result = monitor_with(policy, cases, MonitorOptions.from_keywords(keywords))
    call = python_call_text("monitor", {"policy": policy, "cases": cases}, keywords)
    result = recorded(result, call, study_of_call("monitor", {**keywords, "policy": policy, "cases": cases}))
    if report is not None:
        result.report(report)
    return result


def monitor_with(policy: Path | PolicySpec, cases: Rows, options: MonitorOptions) -> MonitorResult:
    """Run `monitor` with these options. The caller writes the report, and records how to reproduce the run."""
    spec = policy if isinstance(policy, PolicySpec) else load_policy(policy)
    inputs = inputs_of([policy, cases, options.rows.outcomes])
    plan = MonitorPlan(spec, options)
    if options.review.report is not None:
        _check_report(options.review.report, inputs)
    with Store() as store:
        return MonitorResult(**vars(plan.monitoring(cases, store).findings()), inputs=inputs)


def _check_report(path: Path, inputs: Iterable[Input]) -> None:
    """Raise unless the path is that of a page which can be written, and which would replace no input."""
    if PurePath(path).suffix.lower() != ".html":
        raise StakesError(f"{Arg.REPORT.given(path)} must end in .html.")
    check_outputs([path], None, inputs)
