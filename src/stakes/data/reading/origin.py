"""Where the bytes are, and which format they hold."""

import glob
import gzip
import hashlib
import os
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from stakes.core.errors import StakesError
from stakes.data.reading.options import ReadOptions

TEXT, JSON_LINES, PARQUET, WORKBOOK, FRAME = "delimited text", "JSON Lines", "Parquet", "a workbook", "a frame"

_APPLIES_TO = {"sheet": [WORKBOOK], "range": [WORKBOOK], "encoding": [TEXT, JSON_LINES], "separator": [TEXT]}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook. Save it as .xlsx without a password",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
    b"ARROW1": "an Arrow file. Save it as Parquet",
    b"%PDF-": "a PDF. Export the table as CSV or .xlsx",
}


class Origin:
    """A file, a set of Parquet files, standard input or a frame."""

    def __init__(self, source: object, options: ReadOptions) -> None:
        self.source = source
        self.range = options.range
        self.paths: list[Path] = []
        self.is_dataset = False
        if isinstance(source, str | os.PathLike):
            given = os.fsdecode(source)
            self.name = "standard input" if given == "-" else given
            with self._explaining_failure():
                self.paths = self._find(given)
                self.format = self._identify()
        else:
            self.name, self.format = "the frame", FRAME
        for option, formats in _APPLIES_TO.items():
            if getattr(options, option) is not None and self.format not in formats:
                raise StakesError(f"--{option} has no effect on {self.name}: it is for {' and '.join(formats)}.")

    def fingerprint(self) -> str | None:
        digest = hashlib.sha256()
        for path in self.paths:
            with self._explaining_failure(), path.open("rb") as file:
                while piece := file.read(1 << 20):
                    digest.update(piece)
        return digest.hexdigest() if self.paths else None

    def pieces(self, first: int, later: int) -> Iterator[tuple[bytes, float]]:
        """The file's unpacked bytes in pieces of these sizes, each with the share of the file read so far."""
        with self._explaining_failure(), self.paths[0].open("rb") as file:
            length = os.fstat(file.fileno()).st_size
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            size = first
            while piece := stream.read(size):
                yield piece, min(file.tell() / max(length, 1), 1.0)
                size = later

    def _find(self, given: str) -> list[Path]:
        if given == "-":
            return [self._spool(sys.stdin.buffer)]
        if re.match(r"\w{2,}://", given):
            raise StakesError(f"{given} is an address, and only local files are read. Download it first.")
        path = Path(os.path.expanduser(given)).absolute()
        if path.is_file():
            return [path]
        if path.is_fifo() or path.is_char_device():
            with path.open("rb") as pipe:
                return [self._spool(pipe)]
        self.is_dataset = True
        if path.is_dir():
            # Spark and Hive keep their own bookkeeping under names that start with a dot or an underscore.
            parts = [part for part in path.rglob("*") if not any(n[0] in "._" for n in part.relative_to(path).parts)]
        else:
            parts = [Path(match).absolute() for match in glob.glob(os.path.expanduser(given), recursive=True)]
        files = sorted(part for part in parts if part.is_file() and not part.name.startswith("_"))
        if not files:
            raise StakesError(f"{given} holds no files." if path.is_dir() else f"There is no file {given}.")
        return files

    def _spool(self, stream: BinaryIO) -> Path:
        descriptor, path = tempfile.mkstemp(prefix="stakes-")
        weakref.finalize(self, os.unlink, path)
        with open(descriptor, "wb") as copy:
            shutil.copyfileobj(stream, copy)
        return Path(path)

    def _identify(self) -> str:
        if self.is_dataset:
            for path in self.paths:
                with path.open("rb") as file:
                    if file.read(4) != b"PAR1":
                        raise StakesError(f"{self.name}: a folder or pattern is read as Parquet, but {path} is not.")
            return PARQUET
        start, _ = next(self.pieces(4096, 4096), (b"", 1.0))
        if not start:
            raise StakesError(f"{self.name} is empty.")
        for signature, what in _UNREADABLE.items():
            if start.startswith(signature):
                raise StakesError(f"{self.name} is {what}.")
        if re.match(rb"PAR1[\x00-\x08\x15]", start):
            return PARQUET
        if start.startswith(b"PK\x03\x04"):
            return WORKBOOK
        visible = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        if re.match(rb"\[\s*\{", visible):
            raise StakesError(f"{self.name} is a JSON array. Save it as JSON Lines, with one object on each line.")
        return JSON_LINES if re.match(rb'\{\s*"', visible) else TEXT

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise StakesError(f"{self.name} is a damaged or incomplete gzip file.") from error
        except OSError as error:
            raise StakesError(f"Cannot read {self.name}: {error.strerror}.") from error
