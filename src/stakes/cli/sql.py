"""`stakes sql`."""

import sys

import click

from stakes.cli.options import json_option, once, tie_break_option
from stakes.cli.output import print_json


@click.command(short_help="A saved policy as one SQL expression.")
@click.argument("policy")
@once("--dialect", metavar="NAME", help="postgres (the default), sqlite, duckdb, spark, bigquery or snowflake.")
@tie_break_option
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
