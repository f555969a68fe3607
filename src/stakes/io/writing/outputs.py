"""Where results may be written. Checked before the work starts, so that a slip costs neither time nor data."""

import glob
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from os import PathLike
from pathlib import Path

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing
from stakes.io.reading.source.folders import split_pattern
from stakes.io.reading.source.origin import inode

REPORT_SUFFIXES = (".html", ".xlsx", ".md")
_ANY_DEPTH = "**"


@dataclass(frozen=True)
class Input:
    """Where something was read from, in a form that still holds after a change of directory.

    A folder or a pattern is the files under `root` that fit `pattern`. Standard input has no name, only the
    identity of its file.
    """

    name: str
    root: str | None = None
    pattern: tuple[str, ...] = ()
    identity: tuple[int, ...] | None = None

    def includes(self, existing: Path) -> bool:
        """Under any name: a link to a file is that file."""
        if self.root is None:
            return self.identity == _identity(existing)
        files = glob.iglob(os.path.join(glob.escape(self.root), *self.pattern), recursive=True)
        identity = _identity(existing)
        return any(_identity(file) == identity and _is_no_copy(file, existing) for file in files)

    def would_gain(self, path: Path) -> bool:
        """Whether a file written there would be read with the others next time."""
        if self.root is None or not self.pattern:
            return False
        places = (path.resolve(), path.parent.resolve() / path.name)
        return any(_fits(x.relative_to(self.root).parts, self.pattern) for x in places if x.is_relative_to(self.root))


def inputs_of(sources: Iterable[object]) -> tuple[Input, ...]:
    """Those of the sources that are files, folders, patterns or `-`. Frames and the like are passed over."""
    named = (_input(os.fsdecode(each)) if isinstance(each, str | PathLike) else each for each in sources)
    return tuple(each for each in named if isinstance(each, Input))


def check_outputs(
    reports: Sequence[str | PathLike[str]], output: str | PathLike[str] | None, inputs: Iterable[object]
) -> None:
    """`output` is a policy or a file of decisions. `inputs` are as for `inputs_of`, or are what it returned."""
    for report in reports:
        if Path(report).suffix.lower() not in REPORT_SUFFIXES:
            raise StakesError(f"{Arg.REPORT.given(report)} must end in one of {listing(REPORT_SUFFIXES)}.")
    written = [Path(each) for each in (*reports, output) if each is not None]
    if len({os.path.realpath(path) for path in written}) < len(written):
        raise StakesError("Two outputs have the same file name.")
    read = inputs_of(inputs)
    for path in written:
        if os.path.isdir(path) or not os.path.isdir(path.parent):
            raise StakesError(
                f"Cannot write {path}: {'it is a folder' if os.path.isdir(path) else 'its folder does not exist'}."
            )
        for each in read:
            if os.path.exists(path) and each.includes(path):
                raise StakesError(f"{path} is an input of this run, so it will not be written over.")
            if each.would_gain(path):
                raise StakesError(f"{path} would be inside {each.name}, which is the input. Write it somewhere else.")


def _input(name: str) -> Input:
    if name == "-":
        with suppress(OSError, ValueError, AttributeError):  # It may be closed, or a stand-in with no file behind it.
            return Input(name, identity=_identity(sys.stdin.fileno()))
        return Input(name)
    path = os.path.expanduser(name)
    if os.path.exists(path):
        return Input(name, os.path.realpath(path), (_ANY_DEPTH,) if os.path.isdir(path) else ())
    root, pattern = split_pattern(path)
    return Input(name, os.path.realpath(root), pattern)


def _identity(file: str | Path | int) -> tuple[int, ...] | None:
    """The same under any name. On a drive without inodes it is the size and time, which a copy may share."""
    try:
        status, number = os.stat(file), inode(file)
    except OSError:
        return None
    return (status.st_dev, number) if number else (status.st_dev, status.st_size, status.st_mtime_ns)


def _is_no_copy(file: str, other: Path) -> bool:
    """For two names that have one identity."""
    return bool(inode(other)) or Path(file).resolve() == other.resolve()


def _fits(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    if not parts or not pattern:
        return not parts and not pattern
    if pattern[0] == _ANY_DEPTH:
        return len(pattern) == 1 or any(_fits(parts[skipped:], pattern[1:]) for skipped in range(len(parts)))
    return fnmatch(parts[0], pattern[0]) and _fits(parts[1:], pattern[1:])
