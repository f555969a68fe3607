"""This module defines `stakes monitor`."""

import sys
from contextlib import suppress
from typing import Any

import click

from stakes.api.options.monitoring import MonitorOptions
from stakes.cli.options import given, options_of
from stakes.cli.output import print_json, print_message, print_sections
from stakes.cli.process import PipeClosed
from stakes.cli.study import StudyCommand, with_provenance


@click.command(cls=StudyCommand, essentials=("date", "every", "matures", "seen", "outcomes", "on", "report"))
@click.argument("policy")
@click.argument("cases")
@options_of("monitor")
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

    result = with_provenance(monitor_with(policy, cases, MonitorOptions.from_keywords(given(options))))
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
