"""This module checks where results may be written, before the work starts, so that a slip costs no time or data."""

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
    """An input records where something was read from, in a form that still holds after a change of directory.

    A folder or a pattern is the files under `root` that fit `pattern`. Standard input has no name, only the
    identity of its file.
    """

    name: str
    root: str | None = None
    pattern: tuple[str, ...] = ()
    identity: tuple[int, ...] | None = None

    def includes(self, existing: Path) -> bool:
        """Return whether an existing file is one of this input's, under any name: a link to a file is that file."""
        if self.root is None:
            return self.identity == _identity(existing)
        files = glob.iglob(os.path.join(glob.escape(self.root), *self.pattern), recursive=True)
        identity = _identity(existing)
        return any(_identity(file) == identity and _is_no_copy(file, existing) for file in files)

    def would_gain(self, path: Path) -> bool:
        """Return whether a file written at `path` would be read as part of this folder or pattern next time."""
        if self.root is None or not self.pattern:
            return False
        places = (path.resolve(), path.parent.resolve() / path.name)
        return any(
            _matches_glob(x.relative_to(self.root).parts, self.pattern) for x in places if x.is_relative_to(self.root)
        )


def inputs_of(sources: Iterable[object]) -> tuple[Input, ...]:
    """Return an `Input` for each source that is a file, a folder, a pattern or `-`. Frames and the like are skipped."""
    named = (_input_named(os.fsdecode(each)) if isinstance(each, str | PathLike) else each for each in sources)
    return tuple(each for each in named if isinstance(each, Input))


def check_outputs(
    reports: Sequence[str | PathLike[str]], output: str | PathLike[str] | None, inputs: Iterable[object]
) -> None:
    """Raise if a report or the output cannot be written, or would replace or become part of an input.

    `output` is a policy or a file of decisions. `inputs` are as for `inputs_of`, or are what it returned.
    """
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


def _input_named(name: str) -> Input:
    """Return the `Input` for a path, a pattern, or `-` for standard input."""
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
    """Return numbers that are the same for one file under any name, or None if it cannot be examined.

    On a drive without inodes they are the size and time, which a copy may share.
    """
    try:
        status, number = os.stat(file), inode(file)
    except OSError:
        return None
    return (status.st_dev, number) if number else (status.st_dev, status.st_size, status.st_mtime_ns)


def _is_no_copy(file: str, other: Path) -> bool:
    """Return whether two paths with the same `_identity` are really one file, and not a file and its copy.

    With inodes they always are. On a drive without them, the paths must resolve to the same one.
    """
    return bool(inode(other)) or Path(file).resolve() == other.resolve()


def _matches_glob(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """Return whether the names in a relative path match those of a glob pattern, where `**` is any depth."""
    if not parts or not pattern:
        return not parts and not pattern
    if pattern[0] == _ANY_DEPTH:
        return len(pattern) == 1 or any(_matches_glob(parts[skipped:], pattern[1:]) for skipped in range(len(parts)))
    return fnmatch(parts[0], pattern[0]) and _matches_glob(parts[1:], pattern[1:])
