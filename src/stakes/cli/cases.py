"""`stakes evaluate`."""

from typing import Any

import click

from stakes.api.options.evaluation import Checks, EvaluateOptions
from stakes.api.options.outputs import Outputs
from stakes.cli.options import (
    Command,
    cost_options,
    declared,
    given,
    json_option,
    repeated,
    require_costs,
    take_costs,
    together,
)
from stakes.cli.output import deliver, tell
from stakes.core.errors import StakesError, listing

# The command's own options, each by the group that it stands before.
_OWN_OPTIONS = {
    Checks: cost_options,
    Outputs: repeated("--show", metavar="TABLE", help="Also print each model's cutoffs, decision-curve or cost-curve."),
}


def _all_options(command: Command) -> Command:
    options = []
    for group in EvaluateOptions.groups():
        options += [_OWN_OPTIONS[group], declared(group)] if group in _OWN_OPTIONS else [declared(group)]
    return together(*options)(command)


@click.command()
@click.argument("cases")
@_all_options
@json_option
def evaluate(cases: str, show: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find the cheapest rule for labelled cases with scores.

    CASES is CSV, TSV, Parquet, JSON Lines or xlsx, or - for standard input.

    \b
    Examples:
      stakes evaluate loans.csv --actual outcome --positive bad \\
          --score logistic --score forest --split split --fp 1 --fn 5
      stakes evaluate claims.csv --actual fraud --score risk \\
          --tp 25 --fp 25 --fn '0.6 * amount' --capacity 200 --per day \\
          --save policy.json --report memo.html
      stakes evaluate later.csv --policy policy.json --by month
    """
    from stakes.api.loaded_cases import LoadedCases
    from stakes.io.writing.outputs import check_outputs
    from stakes.render.operations import MODEL_TABLES

    save, report = options["save"], options["report"]
    if options["choose"] is not None and save is None:
        raise StakesError("--choose names the policy that --save writes, so it has no effect without --save.")
    if set(show) - set(MODEL_TABLES):
        raise StakesError(f"--show takes {listing(MODEL_TABLES)}.")
    check_outputs(report, save, [cases, options["test"], options["outcomes"], options["costs"], *options["policy"]])
    costs = take_costs(options) if options["policy"] else require_costs(options)
    with LoadedCases(cases, hashed=bool(report)) as loaded:
        result = loaded.evaluate(costs, EvaluateOptions.from_keywords(given(options)))
    findings = result.exact
    if empty := [name for name in show if not any(MODEL_TABLES[name](findings, model) for model in findings.models)]:
        raise StakesError(f"--show {empty[0]} needs a score for two outcomes; a decision curve needs a probability.")
    if save is not None:
        result.policy.save(save)
    deliver(result, as_json, report, show)
    if save is not None:
        tell(f"Saved {result.policy.name} to {save}.")
