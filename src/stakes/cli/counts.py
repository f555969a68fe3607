"""This module defines `stakes compare` and `stakes rule`."""

from pathlib import Path
from typing import Any

import click

from stakes.api.options.common import Outputs
from stakes.api.options.costs import CostOptions
from stakes.api.options.others import MatrixLayout
from stakes.cli.help import HelpfulCommand
from stakes.cli.options import (
    declared,
    file_options,
    json_option,
    missing_costs,
    once,
    repeated,
    require_costs,
)
from stakes.cli.output import print_json, print_sections, write_and_print
from stakes.core.errors import StakesError

_OUTCOME, _ANALYSIS = "The outcome", "Further analysis"


@click.command(cls=HelpfulCommand, essentials=("counts", "fp", "fn", "costs", "positive", "vary", "report"))
@click.argument("files", metavar="[COUNTS]...", nargs=-1)
@repeated(
    "--counts",
    title=MatrixLayout.title,
    metavar="TEXT",
    help="One policy, as 'A: tp=70 fn=30 fp=90 tn=810', 'A: sensitivity=0.7 specificity=0.9' or "
    "'A: precision=0.4 recall=0.7'.",
)
@declared(MatrixLayout)
@declared(CostOptions)
@once(
    "--positive",
    metavar="LABEL",
    help="The positive outcome of a costs file, or class of a matrix.",
    title=_OUTCOME,
)
@once(
    "--prevalence",
    metavar="P",
    help="Price rates at this share of positives, and reweight counts to it.",
    title=_OUTCOME,
)
@repeated(
    "--vary",
    metavar="NAME",
    help="Break-even points of fp, fn, tp, tn, a parameter or prevalence; two for a map.",
    title=_ANALYSIS,
)
@once(
    "--volume",
    metavar="N",
    help="Project each policy to N cases, with its fixed cost added once.",
    title=_ANALYSIS,
)
@file_options
@declared(Outputs, "show", "report")
@json_option
def compare(
    files: tuple[str, ...], counts: tuple[str, ...], report: tuple[str, ...], as_json: bool, **options: Any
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

    if bool(files) == bool(counts):
        costs_too = missing_costs(options, options["vary"])
        raise StakesError(
            "Give either a COUNTS file or --counts, such as --counts 'A: tp=70 fn=30 fp=90 tn=810'."
            + (f" Also state {' and '.join(costs_too)}, or give --costs FILE." if costs_too else "")
        )
    check_outputs(report, None, [*files, options["costs"]])
    costs = require_costs(options, options["vary"])
    write_and_print(
        compare(counts or (files[0] if len(files) == 1 else list(map(Path, files))), costs, **options), as_json, report
    )


@click.command(cls=HelpfulCommand, essentials=("fp", "fn", "costs", "positive", "probability"))
@declared(CostOptions)
@once("--positive", metavar="LABEL", help="The outcome of a costs file that the probability is of.", title=_OUTCOME)
@repeated("--probability", metavar="P", help="Price one case. With more outcomes, OUTCOME=P for each.", title=_OUTCOME)
@json_option
def rule(positive: str | None, probability: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find the probability from which each action is cheapest.

    \b
    Examples:
      stakes rule --fp 30 --fn 120
      stakes rule --fp 18 --fn 42 --probability 0.3
      stakes rule --costs costs.toml --positive fraud
    """
    from stakes.api.from_counts import rule
    from stakes.render.sections.rule import rule_outline

    named = {label: value for label, _, value in (text.rpartition("=") for text in probability)}
    if len(named) < len(probability):
        raise StakesError("--probability prices one case: give it once, or once for each outcome as OUTCOME=P.")
    result = rule(
        require_costs(options), positive=positive, probability=named[""] if set(named) == {""} else named or None
    )
    if as_json:
        print_json(result.to_dict())
    else:
        print_sections(rule_outline(result.exact))
