"""This module defines `stakes evaluate`."""

from typing import Any

import click

from stakes.api.options.evaluation import EvaluateOptions
from stakes.api.stated_costs import take_costs
from stakes.cli.first_attempt import require_essentials
from stakes.cli.options import given, options_of
from stakes.cli.output import write_and_print
from stakes.cli.study import StudyCommand, with_provenance


@click.command(
    cls=StudyCommand,
    essentials=("actual", "positive", "score", "lower_is_positive", "fp", "fn", "costs", "split", "show", "report"),
)
@click.argument("cases")
@options_of("evaluate")
def evaluate(cases: str, as_json: bool, **options: Any) -> None:
    """Find the cheapest rule for labelled cases with scores.

    CASES is CSV, TSV, Parquet, JSON Lines or xlsx, or - for standard input.

    Without costs, it says what a cutoff implies, or finds the one that keeps a floor or a capacity.

    \b
    Examples:
      stakes evaluate loans.csv --actual outcome --positive bad \\
          --score logistic --score forest --split split --fp 1 --fn 5
      stakes evaluate claims.csv --actual fraud --score risk \\
          --tp 25 --fp 25 --fn '0.6 * amount' --capacity 200 --per day \\
          --save policy.json --report memo.html
      stakes evaluate later.csv --policy policy.json --by month
      stakes evaluate claims.csv --actual fraud --score risk --current 0.3
    """
    require_essentials(cases, options)
    costs_file, costs = options["costs"], take_costs(options)
    declared_options = EvaluateOptions.from_keywords(given(options))

    from stakes.api.loaded_cases import LoadedCases
    from stakes.io.writing.outputs import check_outputs

    save, report = options["save"], options["report"]
    check_outputs(report, save, [cases, options["test"], options["outcomes"], costs_file, *options["policy"]])
    with LoadedCases(cases, hashed=bool(report), may_save=save is not None) as loaded:
        result = loaded.answer(costs, declared_options)
    write_and_print(with_provenance(result, costs), as_json, report, save)
