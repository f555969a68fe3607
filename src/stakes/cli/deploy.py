"""`stakes apply` and `stakes sql`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from stakes.cli.options import file_options, json_option, once
from stakes.cli.output import print_json, print_sections

_TIE_BREAK = "Under a capacity, cases that tie for the last places go by lowest COL."


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """A scheduler stops a job with SIGTERM, which would otherwise leave the draft of the output behind."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@click.command(short_help="Decide new cases with a saved policy.")
@click.argument("policy")
@click.argument("cases")
@once("-o", "--output", metavar="FILE", required=True, help="Where to write: .csv, .tsv, .csv.gz, .parquet or .xlsx.")
@once("--tie-break", metavar="COL", help=_TIE_BREAK)
@once("--decision-column", metavar="NAME", help="The name of the added column of actions (default decision).")
@once("--cost-column", metavar="NAME", help="The name of the added column of costs (default expected_cost).")
@file_options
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
    from stakes.api.outputs import check_outputs
    from stakes.api.policy import load_policy
    from stakes.render.applied import applied_outline

    check_outputs([], output, [policy])
    given = {name: value for name, value in options.items() if value is not None}
    with _unwinding_on_termination():
        result = load_policy(policy).apply(cases, output, **given)
    if as_json:
        print_json(result.to_dict())
    else:
        print_sections(applied_outline(result))


@click.command(short_help="A saved policy as one SQL expression.")
@click.argument("policy")
@once("--dialect", metavar="NAME", help="postgres (the default), sqlite, duckdb, spark, bigquery or snowflake.")
@once("--tie-break", metavar="COL", help=_TIE_BREAK)
@json_option
def sql(policy: str, dialect: str | None, tie_break: str | None, as_json: bool) -> None:
    """Print an expression whose value is the decision.

    Use it as SELECT *, EXPRESSION AS decision FROM cases. A case with a missing or impossible input gets null.

    \b
    Examples:
      stakes sql policy.json --dialect duckdb
      stakes sql policy.json --dialect snowflake --tie-break CLAIM_ID
    """
    from stakes.api.policy import load_policy
    from stakes.render.plain_data import FORMAT
    from stakes.render.sql import DIALECTS, dialect_named
    from stakes.render.terminal import printable

    loaded, dialect = load_policy(policy), dialect_named(DIALECTS[0] if dialect is None else dialect)
    expression = loaded.sql(dialect, tie_break=tie_break)
    if as_json:
        about = {"policy": loaded.name, "dialect": dialect, "reads": list(loaded.columns), "tie_break": tie_break}
        print_json({"format": FORMAT, **about, "sql": expression})
    else:
        shown = "\n".join(map(printable, expression.split("\n"))) if sys.stdout.isatty() else expression
        click.echo(shown, color=True)  # Click would otherwise strip escapes from a label, and so change it.
