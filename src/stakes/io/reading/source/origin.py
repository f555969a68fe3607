"""This module finds where a source's bytes are and which format they hold, and notices if they change."""

import gzip
import hashlib
import os
import re
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.source.folders import is_delta_table, parts_of
from stakes.io.reading.source.signatures import ARROW, JSON_LINES, PARQUET, STATISTICAL, TEXT, WORKBOOK, format_of

__all__ = ["DELTA", "FRAME", "JSON_LINES", "PARQUET", "TEXT", "TEXT_PARTS", "WORKBOOK", "Origin"]

DELTA, TEXT_PARTS, FRAME = "a Delta table", "a set of text files", "a frame"

# For each option, the formats that it applies to, and how a message names them.
_APPLIES_TO = {
    "sheet": ([WORKBOOK], WORKBOOK),
    "range": ([WORKBOOK], WORKBOOK),
    "encoding": ([TEXT, JSON_LINES, TEXT_PARTS, *STATISTICAL], "text and the files of SAS, SPSS and Stata"),
    "separator": ([TEXT, TEXT_PARTS], TEXT),
}
_GZIP = b"\x1f\x8b"


class Origin:
    """An origin is a file, a set of files, standard input or a frame. `paths` are the files that are read."""

    def __init__(self, source: object, options: ReadOptions, name: str | None = None) -> None:
        """Locate the source and tell its format, and raise if an option does not apply to that.

        `name` is for messages.
        """
        self.source = source
        self.range = options.range
        self.paths: list[Path] = []
        self.folder: Path | None = None
        self._states: list[tuple[int, ...]] = []
        if isinstance(source, str | os.PathLike):
            given = os.fsdecode(source)
            self.name = name or ("standard input" if given == "-" else given)
            with self._explaining_failure():
                self._find(given)
                self.format = self._identify()
        else:
            self.name, self.format = "the frame", FRAME
        for option, (formats, purpose) in _APPLIES_TO.items():
            if getattr(options, option) is not None and self.format not in formats:
                raise StakesError(f"{Arg[option.upper()]} has no effect on {self.name}: it is for {purpose}.")

    def include(self, paths: list[Path]) -> None:
        """Count these files as read too, so that they are fingerprinted and watched for changes."""
        with self._explaining_failure():
            self._states += map(_file_state, paths)
        self.paths += paths

    def require_unchanged(self) -> None:
        """Raise if any of the files has changed since it was included."""
        try:
            is_unchanged = list(map(_file_state, self.paths)) == self._states
        except OSError:
            is_unchanged = False
        if not is_unchanged:
            raise StakesError(f"{self.name} changed while it was being read. Run again once it is complete.")

    def fingerprint(self) -> str | None:
        """Return the SHA-256 of the files' bytes, or None for a frame. Raise if a file has changed meanwhile."""
        if self.format == FRAME:
            return None
        digest = hashlib.sha256()
        for path in self.paths:
            with self._explaining_failure(), path.open("rb") as file:
                while piece := file.read(1 << 20):
                    digest.update(piece)
        self.require_unchanged()
        return digest.hexdigest()

    def pieces(self, first: int, later: int, index: int = 0) -> Iterator[tuple[bytes, float]]:
        """Yield the unpacked bytes of the file at `index` in pieces, each with the share of the file read so far.

        The first piece has `first` bytes, and the others `later`.
        """
        with self._explaining_failure(), self.paths[index].open("rb") as file:
            length = os.fstat(file.fileno()).st_size
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
            size = first
            while piece := stream.read(size):
                yield piece, min(file.tell() / max(length, 1), 1.0)
                size = later

    def _find(self, given: str) -> None:
        """Set `paths` and `folder` from what the user typed: a file, a pipe, `-`, a folder or a pattern."""
        if re.match(r"\w{2,}://", given):
            raise StakesError(f"{given} is an address, and only local files are read. Download it first.")
        path = Path(os.path.expanduser(given)).absolute()
        if given == "-":
            self._copy_to_temporary_file(cast(BufferedIOBase, sys.stdin.buffer))
        elif path.is_file():
            self.include([path])
        elif path.is_fifo() or path.is_char_device():
            with path.open("rb") as pipe:
                self._copy_to_temporary_file(pipe)
        elif is_delta_table(path):
            self.folder = path  # Its log says which files count.
        else:
            self.folder, files = parts_of(given)
            self.include(files)

    def _copy_to_temporary_file(self, pipe: BufferedIOBase) -> None:
        """Copy a pipe, which cannot be read twice, to a temporary file that is then read in its place.

        On Linux the copy has no name, and so cannot outlive even a killed process.
        """
        descriptor, path = tempfile.mkstemp(prefix="stakes-")
        is_nameless = os.path.exists(open_file := f"/proc/self/fd/{descriptor}")
        if is_nameless:
            os.unlink(path)
            path = open_file
            weakref.finalize(self, os.close, descriptor)
        else:
            weakref.finalize(self, os.unlink, path)
        with open(descriptor, "wb", closefd=not is_nameless) as copy:
            # One system call at a time: `read` would wait for a full piece before Python handles a signal.
            while piece := pipe.read1(1 << 20):
                copy.write(piece)
        self.include([Path(path)])

    def _identify(self) -> str:
        """Return the format of the file, or the one that a folder's files share.

        Raise if they cannot be read together.
        """
        if self.folder is None:
            return self._format_at(0, self.name)
        if not self.paths:
            return DELTA
        examples = {self._format_at(index, str(path)): path for index, path in enumerate(self.paths)}
        if len(examples) > 1:
            kinds = " and ".join(f"{path.name} is {kind}" for kind, path in examples.items())
            raise StakesError(f"{self.name} mixes formats: {kinds}. Give a pattern that matches only the parts.")
        [kind] = examples
        if kind not in (PARQUET, ARROW, TEXT, JSON_LINES):
            raise StakesError(f"{self.name} holds {kind}, which is read only by its own name: {examples[kind]}.")
        return TEXT_PARTS if kind in (TEXT, JSON_LINES) else kind

    def _format_at(self, index: int, name: str) -> str:
        """Return the format of the file at `index` among `paths`, from its first bytes. Only text may be gzipped."""
        start, _ = next(self.pieces(4096, 4096, index), (b"", 1.0))
        kind = format_of(start, name)
        if kind not in (TEXT, JSON_LINES):
            with self.paths[index].open("rb") as file:
                if file.read(2) == _GZIP:
                    raise StakesError(f"{name} is {kind} compressed with gzip. Unpack it.")
        return kind

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        """Turn a failure to read or unpack inside the block into an error that names the source."""
        try:
            yield
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise StakesError(f"{self.name} is a damaged or incomplete gzip file.") from error
        except OSError as error:
            raise StakesError(f"Cannot read {self.name}: {error.strerror}.") from error


def _file_state(path: Path) -> tuple[int, ...]:
    """Return a file's inode, size and times, which show whether it has changed."""
    status = path.stat()
    return inode(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def inode(file: str | os.PathLike[str] | int) -> int:
    """Return the inode number of a path or descriptor, or 0 if the drive has none that can be relied on.

    Some network and cloud drives on Windows give 0, and others a new one at each call.
    """
    number = os.stat(file).st_ino
    return number if number == os.stat(file).st_ino else 0
