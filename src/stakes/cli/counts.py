"""`stakes compare` and `stakes rule`."""

from typing import Any

import click

from stakes.cli.options import cost_options, file_options, json_option, once, repeated, report_option, require_costs
from stakes.cli.output import deliver, print_json, print_sections
from stakes.core.errors import StakesError


@click.command(short_help="From confusion counts: which policy is cheapest, and where that changes.")
@click.argument("file", metavar="[COUNTS]", required=False)
@repeated("--counts", metavar="TEXT", help="One policy, as 'A: tp=70 fn=30 fp=90 tn=810'.")
@cost_options
@once("--positive", metavar="LABEL", help="The positive outcome of a costs file.")
@repeated(
    "--vary", metavar="NAME", help="Break-even points of fp, fn, tp, tn, a parameter or prevalence; two for a map."
)
@once("--volume", metavar="N", help="Project each policy to N cases, with its fixed cost added once.")
@file_options
@report_option
@json_option
def compare(file: str | None, counts: tuple[str, ...], report: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Compare policies by cost, from their confusion counts.

    COUNTS has one row a policy: model, then any of threshold, tp, fn, fp, tn, n, auc and fixed_cost. For named
    actions or more classes it has one row a cell: model, action, actual and count.

    \b
    Examples:
      stakes compare counts.csv --fp 30 --fn 120
      stakes compare --counts 'M: fp=22 fn=4' --counts 'N: fp=6 fn=8' \\
          --fp 10 --vary fn
    """
    from stakes.api.from_counts import compare
    from stakes.api.outputs import check_outputs

    if (file is None) == (not counts):
        raise StakesError("Give either a COUNTS file or --counts, such as --counts 'A: tp=70 fn=30 fp=90 tn=810'.")
    check_outputs(report, None, [file, options["costs"]])
    costs = require_costs(options, options["vary"])
    deliver(compare(counts or file, costs, **options), as_json, report)


@click.command(short_help="From costs alone: the probability from which to act.")
@cost_options
@once("--positive", metavar="LABEL", help="The outcome of a costs file that the probability is of.")
@repeated("--probability", metavar="P", help="Price one case. With more outcomes, OUTCOME=P for each.")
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
    from stakes.render.outline import rule_outline

    named = {label: value for label, _, value in (text.rpartition("=") for text in probability)}
    if len(named) < len(probability):
        raise StakesError("--probability prices one case: give it once, or once for each outcome as OUTCOME=P.")
    found = rule(
        require_costs(options), positive=positive, probability=named[""] if set(named) == {""} else named or None
    )
    if as_json:
        print_json(found.to_dict())
    else:
        print_sections(rule_outline(found))
