"""`stakes apply`."""

from typing import Any

import click

from stakes.cli.options import file_options, json_option, once, range_option, tie_break_option
from stakes.cli.output import print_json, print_sections


@click.command(short_help="Decide new cases with a saved policy.")
@click.argument("policy")
@click.argument("cases")
@once("-o", "--output", metavar="FILE", required=True, help="Where to write: .csv, .tsv, .csv.gz, .parquet or .xlsx.")
@tie_break_option
@once("--decision-column", metavar="NAME", help="The name of the added column of actions (default decision).")
@once("--cost-column", metavar="NAME", help="The name of the added column of costs (default expected_cost).")
@file_options
@range_option
@once("--date-order", metavar="ORDER", help="How to read 01/02/2026: dmy or mdy.")
@json_option
def apply(policy: str, cases: str, output: str, as_json: bool, **options: Any) -> None:
    """Write every row and column of CASES, with the decision for each.

    POLICY is a file from `stakes evaluate --save`. CASES is CSV, TSV, Parquet, JSON Lines or xlsx, or - for standard
    input. A capacity spans all of CASES.

    \b
    Examples:
      stakes apply policy.json new.csv -o decided.csv
      stakes apply policy.json new.parquet -o queue.xlsx --tie-break claim_id
    """
    from stakes.api.policy import load_policy
    from stakes.io.outputs import check_outputs
    from stakes.render.applied import applied_outline

    check_outputs([], output, [policy, cases])
    given = {name: value for name, value in options.items() if value is not None}
    result = load_policy(policy).apply(cases, output, **given)
    if as_json:
        print_json(result.to_dict())
    else:
        print_sections(applied_outline(result))
