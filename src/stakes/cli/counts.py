"""This module defines `stakes compare` and `stakes rule`."""

from pathlib import Path
from typing import Any

import click

from stakes.cli.options import missing_costs, options_of, require_costs
from stakes.cli.output import print_json, print_sections, write_and_print
from stakes.cli.study import StudyCommand, with_provenance
from stakes.core.errors import StakesError


@click.command(cls=StudyCommand, essentials=("counts", "fp", "fn", "costs", "positive", "vary", "report"))
@click.argument("cases", metavar="[COUNTS]...", nargs=-1)
@options_of("compare")
def compare(
    cases: tuple[str, ...], counts: tuple[str, ...], report: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Compare policies by cost, from their confusion counts.

    COUNTS is a confusion matrix, in a sheet, in JSON or as R or Python prints it, or scikit-learn's classification
    report; - is standard input. Or it has one row a policy: model or threshold, then tp, fn, fp and tn, or sensitivity
    and specificity, or precision and recall. Or it has one row a cell: model, action, actual and count.

    \b
    Examples:
      stakes compare counts.csv --fp 30 --fn 120
      stakes compare forest.txt linear.txt --positive bad --fp 30 --fn 120
      stakes compare --counts 'M: fp=22 fn=4' --counts 'N: fp=6 fn=8' \\
          --fp 10 --vary fn
    """
    from stakes.api.from_counts import compare
    from stakes.io.writing.outputs import check_outputs

    if bool(cases) == bool(counts):
        costs_too = missing_costs(options, options["vary"])
        raise StakesError(
            "Give either a COUNTS file or --counts, such as --counts 'A: tp=70 fn=30 fp=90 tn=810'."
            + (f" Also state {' and '.join(costs_too)}, or give --costs FILE." if costs_too else "")
        )
    check_outputs(report, None, [*cases, options["costs"]])
    costs = require_costs(options)
    result = compare(counts or (cases[0] if len(cases) == 1 else list(map(Path, cases))), costs, **options)
    write_and_print(with_provenance(result, costs), as_json, report)


@click.command(cls=StudyCommand, essentials=("fp", "fn", "costs", "positive", "probability"))
@options_of("rule")
def rule(positive: str | None, probability: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find the probability from which each action is cheapest.

    \b
    Examples:
      stakes rule --fp 30 --fn 120
      stakes rule --fp 18 --fn 42 --probability 0.3
      stakes rule --costs costs.toml --positive fraud
    """
    from stakes.api.from_counts import probability_from_texts, rule
    from stakes.render.sections.rule import rule_outline

    result = rule(require_costs(options), positive=positive, probability=probability_from_texts(probability))
    if as_json:
        print_json(result.to_dict())
    else:
        print_sections(rule_outline(result.exact))
