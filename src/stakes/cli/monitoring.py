"""This module defines `stakes monitor`."""

import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

import click

from stakes.api.options.common import Reading
from stakes.api.options.evaluation import RowChoice, Sampling
from stakes.api.options.monitoring import Decisions, MonitorOptions, Outcomes, Periods, Review
from stakes.cli.help import HelpfulCommand
from stakes.cli.options import declared, given, json_option
from stakes.cli.output import command_line, print_json, print_message, print_sections
from stakes.cli.process import PipeClosed


@click.command(cls=HelpfulCommand, essentials=("date", "every", "matures", "seen", "outcomes", "on", "report"))
@click.argument("policy")
@click.argument("cases")
@declared(Periods)
@declared(Outcomes)
@declared(Decisions)
@declared(RowChoice, "outcomes", "on", "where")
@declared(Sampling, "weight", "frequency")
@declared(Review)
@json_option
@declared(Reading)
def monitor(policy: str, cases: str, as_json: bool, **options: Any) -> None:
    """Say whether a saved policy still works, and exit 1 if it does not.

    POLICY is a file from `stakes evaluate --save`. CASES has all the cases since it was put to work: a file, a folder
    of files, or - for standard input. Those too recent to have outcomes may leave them blank.

    \b
    Examples:
      stakes monitor policy.json cases.csv --date day --every week --matures 90d
      stakes monitor policy.json daily/ --date day --matures 30d \\
          --outcomes reviews.csv --on id --seen investigate --report review.html
    """
    from stakes.api.monitoring import monitor_with
    from stakes.render.monitoring.tables import outline

    result = replace(
        monitor_with(policy, cases, MonitorOptions.from_keywords(given(options))), reproduce=command_line()
    )
    if options["report"] is not None:
        result.report(options["report"])
    # A reader that stops early, as `head` does, must not hide an alarm from the scheduler.
    with suppress(*([PipeClosed] if result.is_alarm else [])):
        if as_json:
            print_json(result.to_dict())
        else:
            print_sections(outline(result))
    if options["report"] is not None:
        print_message(f"Wrote {options['report']}.")
    if result.is_alarm:
        sys.exit(1)
