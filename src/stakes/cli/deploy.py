"""This module defines `stakes apply`."""

from typing import Any

import click

from stakes.api.options.common import Deciding, Outputs, Reading
from stakes.api.options.others import SettingAside
from stakes.cli.help import HelpfulCommand
from stakes.cli.options import declared, file_options, given, json_option, once
from stakes.cli.output import print_json, print_sections


@click.command(cls=HelpfulCommand, essentials=("output", "set_aside", "tie_break", "decision_column"))
@click.argument("policy")
@click.argument("cases")
@once(
    "-o",
    "--output",
    metavar="FILE",
    required=True,
    help="Where to write: .csv, .tsv, .csv.gz, .parquet or .xlsx.",
    title=Outputs.title,
)
@declared(SettingAside)
@declared(Deciding)
@file_options
@declared(Reading, "date_order", "map")
@json_option
def apply(policy: str, cases: str, output: str, as_json: bool, **options: Any) -> None:
    """Write every row and column of CASES, with the decision for each.

    POLICY is a file from `stakes evaluate --save`. CASES is CSV, TSV, Parquet, JSON Lines or xlsx, or - for standard
    input. A capacity spans all of CASES.

    \b
    Examples:
      stakes apply policy.json new.csv -o decided.csv
      stakes apply policy.json new.parquet -o queue.xlsx --tie-break claim_id
      stakes apply policy.json new.csv -o decided.csv --set-aside undecided.csv
    """
    from stakes.api.policy import load_policy
    from stakes.io.writing.outputs import check_outputs
    from stakes.render.sections.applied import applied_outline

    for path in (output, options["set_aside"]):
        check_outputs([], path, [policy, cases])
    result = load_policy(policy).apply(cases, output, **given(options))
    if as_json:
        print_json(result.to_dict())
    else:
        print_sections(applied_outline(result))
