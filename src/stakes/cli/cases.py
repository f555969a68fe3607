"""`stakes evaluate`."""

from typing import Any

import click

from stakes.api.options.evaluation import Checks, EvaluateOptions
from stakes.cli.options import (
    Command,
    cost_options,
    declared,
    given,
    json_option,
    require_costs,
    take_costs,
    together,
)
from stakes.cli.output import deliver, tell
from stakes.core.errors import StakesError


def _all_options(command: Command) -> Command:
    options = []
    for group in EvaluateOptions.groups():
        options += [cost_options, declared(group)] if group is Checks else [declared(group)]
    return together(*options)(command)


@click.command()
@click.argument("cases")
@_all_options
@json_option
def evaluate(cases: str, as_json: bool, **options: Any) -> None:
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

    save, report = options["save"], options["report"]
    if options["choose"] is not None and save is None:
        raise StakesError("--choose names the policy that --save writes, so it has no effect without --save.")
    check_outputs(report, save, [cases, options["test"], options["outcomes"], options["costs"], *options["policy"]])
    costs = take_costs(options) if options["policy"] else require_costs(options)
    with LoadedCases(cases, hashed=bool(report)) as loaded:
        result = loaded.evaluate(costs, EvaluateOptions.from_keywords(given(options)))
    if save is not None:
        result.policy.save(save)
    deliver(result, as_json, report)
    if save is not None:
        tell(f"Saved {result.policy.name} to {save}.")
