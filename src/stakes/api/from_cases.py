"""`evaluate` goes from labelled cases to the rule to use."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from stakes.api.arguments import python_call_text
from stakes.api.loaded_cases import LoadedCases
from stakes.api.options.declaration import documenting_options
from stakes.api.options.evaluation import EvaluateOptions
from stakes.api.options.per_action import PerAction
from stakes.api.result import Result, has_failed_gate
from stakes.api.score_result import ScoreResult
from stakes.api.study.provenance import recorded, study_of_call
from stakes.api.types import Calibrator, DateOrder, DecimalMark, Label, Maps, Names, Path, Quantity, Renames, Rows
from stakes.core.costs import CostTable
from stakes.core.policy import PolicySpec

if TYPE_CHECKING:
    # With the plain union, every caller that states costs would have to rule out a `ScoreResult`.
    Answer = Result | Any
else:
    Answer = Result | ScoreResult


@documenting_options(*EvaluateOptions.groups())
def evaluate(
    cases: Rows,
    costs: CostTable | None = None,
    *,
    actual: str | None = None,
    positive: Label | None = None,
    events: str | None = None,
    event_rate: str | None = None,
    score: Names | None = None,
    lower_is_positive: Names | None = None,
    probabilities: Names | None = None,
    decision: Names | None = None,
    policy: Path | PolicySpec | Iterable[Path | PolicySpec] | None = None,
    threshold: Quantity | Iterable[Quantity] | None = None,
    by_eye: Quantity | Iterable[Quantity] | None = None,
    predicted: str | None = None,
    outcomes: Rows | None = None,
    on: str | None = None,
    where: str | None = None,
    split: str | None = None,
    train: Label | None = None,
    test_from: str | None = None,
    test: Rows | None = None,
    test_sheet: str | None = None,
    test_range: str | None = None,
    in_sample: bool = False,
    weight: str | None = None,
    frequency: str | None = None,
    cluster: str | None = None,
    prevalence: Quantity | None = None,
    scored_at: Quantity | None = None,
    capacity: PerAction | None = None,
    budget: PerAction | None = None,
    spend: Quantity | PerAction | None = None,
    staff: str | None = None,
    per: str | None = None,
    realtime: bool = False,
    overtime: PerAction | None = None,
    min_sensitivity: Quantity | None = None,
    min_specificity: Quantity | None = None,
    min_precision: Quantity | None = None,
    min_share: PerAction | None = None,
    max_share: PerAction | None = None,
    max_positive_rate: PerAction | None = None,
    assure: Quantity | None = None,
    calibrate: Calibrator | None = None,
    force: Names | None = None,
    tune_by: str | None = None,
    price: PerAction | None = None,
    combine: bool = False,
    known_after: Names | None = None,
    trust: Names | None = None,
    current: str | None = None,
    unobserved: Label | None = None,
    by: Names | None = None,
    vary: Names | None = None,
    retune: bool = False,
    volume: Quantity | None = None,
    seed: int = 0,
    show: Names | None = None,
    choose: str | None = None,
    save: Path | None = None,
    report: Path | Iterable[Path] | None = None,
    gate: Quantity | None = None,
    drop_missing: bool = False,
    sheet: str | None = None,
    range: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
    rename: Renames | None = None,
    map: Maps | None = None,
) -> Answer:
    """Find the cheapest decision rule for labelled cases, what it saves, and how sure that saving is.

    Each keyword mirrors an option of `stakes evaluate`. COL is the name of a column.

    Args:
        cases (CASES): A path; a pandas, Polars, PyArrow or Spark frame; or a dictionary of arrays.
        costs: A `Costs`. With a saved `policy`, the costs, `actual`, `positive`, the constraints and the
            knock-outs default to its own. Without either, the answer is in false alarms for each miss.

    Returns:
        A `Result`. Print it, index it by a policy's name, or take its `policy` to decide new cases. Without costs, a
        `ScoreResult`, which has a rule only if floors, targets or a capacity settle one.

    Raises:
        StakesError: For bad input, or an option that can have no effect.

    >>> from stakes import Costs
    >>> cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
    >>> evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", in_sample=True)["s tuned"].threshold
    0.7
    """
    # A test keeps these keywords, their types and their defaults in step with the declared options.
    keywords = {name: value for name, value in locals().items() if name not in ("cases", "costs")}
    options = EvaluateOptions.from_keywords(keywords)
    with LoadedCases(cases) as loaded:
        result = loaded.answer(costs, options)
    if costs and costs.has_placeholder_outcomes and isinstance(result, Result):
        costs = replace(costs, outcomes=result.costs.outcomes)  # A study's table of costs names the real outcomes.
    call = python_call_text("evaluate", {"cases": cases, "costs": costs}, {**keywords, "seed": seed or None})
    result = recorded(
        result, call, study_of_call("evaluate", {**keywords, "cases": cases, "seed": seed or None}, costs)
    )
    if save is not None and not has_failed_gate(result):
        result.policy.save(save)
    for path in options.outputs.report:
        result.report(path)
    return result
