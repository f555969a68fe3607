"""`stakes.run` runs a study from Python."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path as FilePath
from typing import TYPE_CHECKING, Any

import stakes
from stakes.api.arguments import as_list, python_call_text
from stakes.api.options.commands import CASES, POLICY, TAKES
from stakes.api.policy import ApplyResult
from stakes.api.result import Result, RuleResult, has_failed_gate
from stakes.api.stated_costs import take_costs
from stakes.api.study.keys import keys_of
from stakes.api.study.provenance import carried_over, recorded, study_of_call
from stakes.api.study.study import Study
from stakes.api.types import Path, Rows
from stakes.core.errors import StakesError, quoted, suggestion
from stakes.io.writing.outputs import check_outputs, inputs_of

if TYPE_CHECKING:
    # With the plain union, every caller would have to rule out what its study's command does not return.
    Returned = Result | Any
else:
    Returned = Result | stakes.ScoreResult | RuleResult | stakes.MonitorResult | ApplyResult | str


def run(study: Path, cases: Rows | None = None, **options: object) -> Returned:
    """Run a study file, on its own cases or on others.

    Args:
        study: The path of the study.
        cases: Cases in place of the study's: a path or a frame.
        options: Keywords of the study's command, which replace the file's. None takes one away. Outputs, such as
            `report` and `save`, are named only here.

    Returns:
        What the study's command returns in Python, such as a `Result` for `evaluate`.

    Raises:
        StakesError: For a bad study or bad input.

    >>> with open("study.toml", "w") as file:
    ...     print("actual = 'y'", "score = 's'", "in_sample = true", "fp = 1", "fn = 5", sep="\\n", file=file)
    >>> run("study.toml", {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]})["s tuned"].threshold
    0.7
    """
    loaded, given = Study.load(study).read_from(study), options if cases is None else {**options, CASES: cases}
    command = loaded.command
    known = [*keys_of(command), *(each.keyword for each in TAKES[command].options)]
    for name in given.keys() - {*known, *(["output"] if command == "apply" else [])}:
        raise StakesError(f"{command} has no option {quoted(name)}.{suggestion(name, known)}")
    keywords = loaded.replacing(given)
    require_inputs(command, keywords)
    if command in ("apply", "sql"):
        return _deployed(command, keywords, study)
    reports, save = as_list(keywords.pop("report", None)), keywords.pop("save", None)
    check_outputs(reports, save, [study, *loaded.files])
    costs = take_costs(keywords) if "costs" in known else None
    result = _ANSWERS[command](dict(keywords), costs)
    if command == "rule":
        return result
    call = python_call_text("run", {"study": study, **({} if cases is None else {CASES: cases})}, options)
    result = recorded(result, call, study_of_call(command, keywords, costs), list(carried_over(loaded, given)))
    result = replace(result, inputs=(*result.inputs, *inputs_of([study])))
    if save is not None and not has_failed_gate(result):
        result.policy.save(save)
    for path in reports:
        result.report(path)
    return result


def require_inputs(command: str, keywords: Mapping[str, Any]) -> None:
    """Raise if neither the study nor its caller names the cases or the policy. Counts may stand for the cases."""
    for name in (each for each in TAKES[command].inputs if each not in keywords and "counts" not in keywords):
        other_way = ", or give them when you run it" if name == CASES else ""
        raise StakesError(f"The study names no {name}. Add {name} = 'FILE' to it{other_way}.")


def _evaluated(keywords: dict[str, Any], costs: Any) -> Any:
    """Run `evaluate` on the study's cases."""
    return stakes.evaluate(costs=costs, **keywords)


def _compared(keywords: dict[str, Any], costs: Any) -> Any:
    """Run `compare` on the study's files, or on the counts that it holds."""
    if CASES in keywords and "counts" in keywords:
        raise StakesError("Give either cases or counts, and not both.")
    counts = keywords.pop(CASES, None)
    if isinstance(counts, tuple):
        counts = list(map(FilePath, counts))
    return stakes.compare(keywords.pop("counts") if counts is None else counts, costs, **keywords)


def _ruled(keywords: dict[str, Any], costs: Any) -> Any:
    """Run `rule`, with the study's probabilities as the command would take them."""
    from stakes.api.from_counts import probability_from_texts

    if isinstance(texts := keywords.get("probability"), tuple):
        keywords["probability"] = probability_from_texts(texts)
    return stakes.rule(costs, **keywords)


def _deployed(command: str, keywords: dict[str, Any], study: Path) -> Any:
    """Run `apply` or `sql` with the study's policy."""
    policy = keywords.pop(POLICY)
    policy = policy if isinstance(policy, stakes.Policy) else stakes.load_policy(policy)
    if command == "sql":
        return policy.sql(**keywords)
    if "output" not in keywords:
        raise StakesError("A study names no output. Say with output= where to write the decisions.")
    for path in (keywords["output"], keywords.get("set_aside")):
        check_outputs([], path, [os.fspath(study)])
    return policy.apply(**keywords)


_ANSWERS: dict[str, Callable[[dict[str, Any], Any], Any]] = {
    "evaluate": _evaluated,
    "compare": _compared,
    "rule": _ruled,
    "monitor": lambda keywords, _: stakes.monitor(date=keywords.pop("date", None), **keywords),
}
