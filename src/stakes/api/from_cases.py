"""`evaluate`: from labelled cases to the rule to use."""

from collections.abc import Iterable, Mapping
from typing import Any

from stakes.analysis.evaluation.pipeline import Evaluation
from stakes.api.arguments import Path, call_text, several
from stakes.api.plan import Plan
from stakes.api.result import Result
from stakes.backends.numpy.store import Store
from stakes.core.arguments import Arg
from stakes.core.capacity import PerAction
from stakes.core.costs import CostTable
from stakes.core.policy import PolicySpec
from stakes.io.outputs import check_outputs, inputs_of

Names = str | Iterable[str] | None
Share = float | str | None


def evaluate(
    cases: Any,
    costs: CostTable | None = None,
    *,
    actual: str | None = None,
    positive: object = None,
    score: Names = None,
    lower_is_positive: Names = None,
    probabilities: Names = None,
    decision: Names = None,
    policy: Path | PolicySpec | Iterable[Path | PolicySpec] | None = None,
    threshold: float | str | Iterable[float | str] | None = None,
    predicted: str | None = None,
    outcomes: Any = None,
    on: str | None = None,
    where: str | None = None,
    split: str | None = None,
    train: object = None,
    test: Any = None,
    test_sheet: str | None = None,
    test_range: str | None = None,
    in_sample: bool = False,
    weight: str | None = None,
    frequency: str | None = None,
    cluster: str | None = None,
    prevalence: Share = None,
    scored_at: Share = None,
    capacity: PerAction | None = None,
    per: str | None = None,
    overtime: PerAction | None = None,
    min_sensitivity: Share = None,
    min_specificity: Share = None,
    min_precision: Share = None,
    calibrate: str | None = None,
    known_after: Names = None,
    trust: Names = None,
    current: str | None = None,
    by: str | None = None,
    vary: Names = None,
    retune: bool = False,
    volume: float | str | None = None,
    seed: int = 0,
    choose: str | None = None,
    save: Path | None = None,
    report: Path | Iterable[Path] | None = None,
    drop_missing: bool = False,
    sheet: str | None = None,
    range: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Result:
    """Which rule to use on cases like these, what it saves, and how sure that is.

    `cases` is a path; a pandas, Polars, PyArrow or Spark frame; or a dictionary of arrays. Each keyword mirrors an
    option of `stakes evaluate`, and those that can be repeated there take a list here. With a saved `policy`,
    `costs`, `actual` and `positive` default to the policy's own.

    >>> from stakes import Costs
    >>> cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
    >>> evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score="s", in_sample=True)["s tuned"].threshold
    0.7
    """
    arguments = {name: value for name, value in locals().items() if name not in ("cases", "costs")}
    result = evaluated(cases, costs, arguments, hashed=True)
    if save is not None:
        result.policy.save(save)
    reports: list[Path] = several(report)
    for path in reports:
        result.report(path)
    return result


def evaluated(cases: Any, costs: CostTable | None, given: Mapping[str, Any], *, hashed: bool) -> Result:
    """`evaluate`, short of writing the outputs. Only a report shows the hashes of the inputs."""
    arguments = {**(evaluate.__kwdefaults__ or {}), **given}
    plan, choose = Plan(costs, arguments, hashed=hashed), arguments["choose"]
    inputs = inputs_of([cases, plan.given.test, plan.given.outcomes, *plan.given.policy, *getattr(costs, "inputs", ())])
    check_outputs(several(arguments["report"]), arguments["save"], inputs)
    with Store() as store:
        problem = plan.problem(store, cases)
        evaluation = Evaluation(problem, plan.request(problem))
        chosen = None if choose is None else evaluation.name_of(choose, Arg.CHOOSE)
        findings = evaluation.findings()
        result = Result.of(
            findings,
            inputs,
            specs=evaluation.specs(plan.actual),
            chosen=chosen,
            reproduce=call_text("evaluate", cases, {**arguments, "seed": arguments["seed"] or None}),
        )
    return result.of_predicted(plan.selection.predicted) if plan.selection.predicted else result
