"""Where results may be written. Checked before the work starts, so that a slip costs neither time nor data."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from stakes.core.errors import StakesError, listing

REPORT_SUFFIXES = (".html", ".xlsx", ".md")


def check_outputs(
    reports: Sequence[str | PathLike[str]], policy: str | PathLike[str] | None, inputs: Iterable[object]
) -> None:
    for report in reports:
        if Path(report).suffix.lower() not in REPORT_SUFFIXES:
            raise StakesError(f"--report {report} must end in one of {listing(REPORT_SUFFIXES)}.")
    read = [Path(each).expanduser() for each in inputs if isinstance(each, str | PathLike)]
    written = [Path(each) for each in (*reports, policy) if each is not None]
    if len({path.resolve() for path in written}) < len(written):
        raise StakesError("Two outputs have the same file name.")
    for path in written:
        if path.is_dir() or not path.parent.is_dir():
            raise StakesError(
                f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}."
            )
        if path.exists() and any(other.exists() and path.samefile(other) for other in read):
            raise StakesError(f"{path} is an input of this run, so it will not be written over.")
