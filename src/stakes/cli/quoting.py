"""A command as the user's own shell would take it."""

import re
import shlex
import sys
from collections.abc import Sequence


def command_text(*lines: Sequence[str]) -> str:
    """On Windows it is one line in double quotes, since cmd and PowerShell agree on no other form."""
    if sys.platform == "win32":
        return " ".join(_for_windows(word) for line in lines for word in line)
    return " \\\n    ".join(map(shlex.join, lines))


def _for_windows(word: str) -> str:
    if re.fullmatch(r"[\w.:=/\\-]+", word):
        return word
    # Backslashes are special only before a quote.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
