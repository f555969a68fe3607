"""This module defines `stakes apply`."""

from typing import Any

import click

from stakes.api.options.common import Outputs
from stakes.cli.options import given, once, options_of
from stakes.cli.output import print_json, print_sections
from stakes.cli.study import StudyCommand


@click.command(cls=StudyCommand, essentials=("output", "set_aside", "tie_break", "decision_column"))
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
@options_of("apply")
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
