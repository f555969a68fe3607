"""This module defines `stakes sql`."""

import sys

import click

from stakes.cli.options import options_of
from stakes.cli.output import print_json, print_message
from stakes.cli.study import StudyCommand


@click.command(cls=StudyCommand, essentials=("dialect", "exact_names", "type", "tie_break"))
@click.argument("policy")
@options_of("sql")
def sql(
    policy: str, dialect: str | None, exact_names: bool, type: tuple[str, ...], tie_break: str | None, as_json: bool
) -> None:
    """Print an expression whose value is the decision.

    Use it as SELECT *, EXPRESSION AS decision FROM cases. A case with a missing or impossible input gets null.

    \b
    Examples:
      stakes sql policy.json --dialect duckdb
      stakes sql policy.json --dialect snowflake --tie-break CLAIM_ID
      stakes sql policy.json --type vip=boolean
    """
    from stakes.api.policy import load_policy
    from stakes.deploy.sql import DIALECTS, dialect_named, policy_sql
    from stakes.deploy.sql.kinds import kinds_for
    from stakes.render.plain_data import FORMAT

    loaded, dialect = load_policy(policy), dialect_named(DIALECTS[0] if dialect is None else dialect)
    expression = policy_sql(loaded, dialect, tie_break, exact_names, type)
    if as_json:
        about = {"policy": loaded.name, "dialect": dialect, "reads": list(loaded.columns), "tie_break": tie_break}
        print_json({"format": FORMAT, **about, "column_kinds": kinds_for(loaded, type), "sql": expression})
    elif sys.stdout.isatty():
        _print_to_terminal(expression)
    else:
        # As bytes, since the system's encoding and line endings would change a label or a name.
        click.echo(expression.encode())


def _print_to_terminal(expression: str) -> None:
    """Print SQL with unprintable characters escaped, and warn against copying it if any were."""
    from stakes.render.layout.terminal import printable

    encoding = sys.stdout.encoding
    shown = "\n".join(map(printable, expression.split("\n"))).encode(encoding, "backslashreplace").decode(encoding)
    click.echo(shown)
    if shown != expression:
        print_message(
            "This terminal shows some characters as escapes, so do not copy the SQL from it. Add > policy.sql."
        )
