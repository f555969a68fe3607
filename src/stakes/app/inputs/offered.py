"""A file may be a mistake where it lands. It then waits, apart from the form, until the user says what it is for."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stakes.api.costs import Costs
from stakes.app.inputs.folder import safe_name
from stakes.app.inputs.study_file import is_policy, is_study
from stakes.core import limits
from stakes.core.errors import StakesError

# The box of a file that was dropped on the page, and not on the picker of some other file.
DROPPED = "dropped"
_SHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
_MONEY = re.compile(r"cost|profit|loss|payoff|stakes", re.IGNORECASE)


@dataclass(frozen=True)
class Offered:
    """An upload that is waiting for the user's word.

    Attributes:
        path: Where it is. It starts with a dot, which that of no upload in use does.
        is_costs: Whether it seems to state costs.
        may_be_cases: Whether it could hold cases or counts all the same, as a sheet could.
        opens_as: What it is, if it can start the page afresh: a study or a saved policy.
    """

    name: str
    path: Path
    is_costs: bool
    may_be_cases: bool
    opens_as: str | None = None

    @classmethod
    def of(cls, name: str, draft: Path) -> "Offered":
        """Move the temporary file `draft` aside, under the ending of its `name`, and look at what it holds."""
        name = safe_name(name)
        path = draft.replace(f".offered{Path(name).suffix.lower()}")
        if is_study(path):
            return cls(name, path, is_costs=False, may_be_cases=False, opens_as="a study")
        if is_policy(path):
            return cls(name, path, is_costs=True, may_be_cases=False, opens_as="a saved policy")
        if path.suffix == ".toml":
            return cls(name, path, is_costs=True, may_be_cases=False)
        return cls(name, path, is_costs=path.suffix in _SHEETS and _is_sheet_of_costs(name, path), may_be_cases=True)


def _is_sheet_of_costs(name: str, path: Path) -> bool:
    """Return whether a file can be read as a sheet of costs, and is unlikely to be a confusion matrix.

    Both are small labelled matrices, so costs must speak of money, in their name or in their first line.
    """
    if path.stat().st_size > limits.COSTS_FILE_BYTES:
        return False
    if not _MONEY.search(name + path.read_bytes().partition(b"\n")[0].decode(errors="ignore")):
        return False
    for rows in (None, "decisions"):
        with suppress(StakesError):
            return bool(Costs.load(path, rows=rows))
    return False
