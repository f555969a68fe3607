"""This module reads and writes TOML, the format of costs files and of studies."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stakes.core import limits
from stakes.core.errors import StakesError
from stakes.io.reading.source.signatures import is_weka_costs


def read_toml(path: Path, what: str, encoding: str | None = None) -> dict[str, Any]:
    """Parse a TOML file, and raise if it is unreadable, too large or invalid. `what` it is goes into the message."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.COSTS_FILE_BYTES + 1)
    except OSError as error:
        raise StakesError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > limits.COSTS_FILE_BYTES:
        raise StakesError(f"{path} is too large for {what}: the limit is {limits.COSTS_FILE_BYTES:,} bytes.")
    if is_weka_costs(data, path.name):
        raise StakesError(
            f"{path} is a cost file of Weka's, which does not name its classes. Write its matrix as CSV, with the "
            "classes across the top and down the left in Weka's order, and 'actual \\ predicted' in the corner."
        )
    try:
        return tomllib.loads(data.decode(encoding or "utf-8-sig"))
    except (UnicodeError, LookupError):
        raise StakesError(f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8, as TOML requires.") from None
    except RecursionError:
        raise StakesError(f"{path} is nested too deeply for {what}.") from None
    except ValueError as error:
        raise StakesError(f"{path} is not valid TOML: {error}.") from None


def toml_text(document: Mapping[str, Any]) -> str:
    """Return a document as TOML. A name that the system could not decode gets a question mark for each such byte."""
    import tomli_w

    return tomli_w.dumps(document).encode(errors="replace").decode()
