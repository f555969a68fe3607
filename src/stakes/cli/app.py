"""This module defines `stakes app`, which serves the page in the browser."""

import sys
import threading
import time
import webbrowser
from contextlib import suppress

import click

from stakes.cli.help import HelpfulCommand
from stakes.cli.options import flag, once
from stakes.cli.output import command_text, print_message


@click.command(cls=HelpfulCommand, essentials=("port", "no_browser"))
@click.argument("file", required=False)
@once("--port", metavar="N", type=click.IntRange(0, 65535), help="The port to listen on. The default is a free one.")
@flag("--no-browser", help="Only print the address.")
def app(file: str | None, port: int | None, no_browser: bool) -> None:
    """Do the whole job on a page in your browser.

    The page is served to this machine only, until you press Ctrl+C. FILE is a file of cases or counts, a study or a
    saved policy to start with. Cases are read where they lie, so they may be of any size.

    \b
    Examples:
      stakes app
      stakes app claims.csv --port 8000 --no-browser
    """
    from stakes.app.serving.server import serving
    from stakes.app.session import Command

    with suppress(KeyboardInterrupt), serving(Command(command_text, _demo_files), file, port or 0) as address:
        click.echo(f"stakes app is at {address}")
        sys.stdout.flush()
        print_message("Only this machine can reach it. Press Ctrl+C to stop, which also removes any uploads.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        while True:
            time.sleep(60)


def _demo_files() -> tuple[bytes, str]:
    """Return the demo's simulated claims as CSV, and the text of its costs file."""
    from stakes.cli.simulated import COSTS, claims

    return claims().write_csv().encode(), COSTS
