"""This module reads a text file in any encoding as blocks of whole rows in UTF-8."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError
from stakes.io.reading.options import Encoding
from stakes.io.reading.source.origin import Origin

FIRST_BLOCK_BYTES = 1 << 18
BLOCK_BYTES = 1 << 23
DETECTED_BYTES = 1 << 23
LONGEST_ROW_BYTES = 1 << 24
_LONGEST_MULTILINE_CELL = 1 << 21
_CODE_PAGES = [f"cp{number}" for number in (932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257)]
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", *_CODE_PAGES]


class Block(NamedTuple):
    """A block holds whole rows in UTF-8, with the share of the file read so far and whether it is the last."""

    data: bytes
    progress: float
    last: bool


class TextFile:
    """A text file is read in blocks, in the stated encoding or else a detected one."""

    def __init__(self, origin: Origin, encoding: str | None) -> None:
        """Settle the file's encoding, which is detected if `encoding` is None, and note if it was only guessed."""
        self.name = origin.name
        self._origin = origin
        self.encoding = _find_encoding(origin, encoding)
        self._codec = self.encoding.name if self.encoding else "utf-8"
        guess = self.encoding and self.encoding.guess
        self.notes = [f"{self.name} was read as {guess}. If its letters look wrong, give --encoding."] if guess else []

    def blocks(self) -> Iterator[Block]:
        """Yield the file's text as UTF-8, in blocks that end where a row does."""
        pieces = self._utf8_pieces()
        piece, progress = next(pieces)
        piece, carried = piece.removeprefix(codecs.BOM_UTF8), b""
        for following, reached in pieces:
            if len(following) < FIRST_BLOCK_BYTES // 4:  # A short end joins its block, so a footer is seen whole.
                piece += following
                continue
            end = _end_of_last_row(piece, quote_is_open=carried.count(b'"') % 2 == 1)
            if end:
                yield Block(b"".join((carried, memoryview(piece)[:end])), progress, last=False)
            carried = piece[end:] if end else carried + piece
            if len(carried) > LONGEST_ROW_BYTES:
                raise StakesError(f"{self.name} has a row longer than the limit of {LONGEST_ROW_BYTES:,} bytes.")
            piece, progress = following, reached
        rest = (carried + piece).rstrip(b"\x1a")
        # The last block is searched for totals and remarks, so it is kept short.
        end = _end_of_last_row(rest[:-FIRST_BLOCK_BYTES], False) if len(rest) > 2 * FIRST_BLOCK_BYTES else 0
        if end:
            yield Block(rest[:end], progress, last=False)
        yield Block(rest[end:], 1.0, last=True)

    def decode(self, data: bytes) -> str:
        """Return a block's bytes as a string, or raise an error about the encoding if they are not UTF-8."""
        try:
            return data.decode()
        except UnicodeError as error:
            raise self._wrong_encoding() from error

    def _utf8_pieces(self) -> Iterator[tuple[bytes, float]]:
        """Yield the file's bytes converted to UTF-8, in pieces, each with the share of the file read so far."""
        pieces = self._origin.pieces(FIRST_BLOCK_BYTES, BLOCK_BYTES)
        if self._codec == "utf-8":
            yield from pieces
            return
        decoder = codecs.getincrementaldecoder(self._codec)()
        try:
            for piece, progress in pieces:
                yield decoder.decode(piece).encode(), progress
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise self._wrong_encoding() from error

    def _wrong_encoding(self) -> StakesError:
        """Return the error for a file that is not in its stated or detected encoding throughout."""
        return StakesError(
            f"{self.name} is not {self._codec} text throughout. "
            f"Give its encoding with {Arg.ENCODING}, such as cp1252 for Windows in western Europe, or save it as UTF-8."
        )


def _find_encoding(origin: Origin, stated: str | None) -> Encoding | None:
    """Return the file's encoding, as stated or else as detected from its start. None means plain ASCII."""
    start, _ = next(origin.pieces(DETECTED_BYTES, 0))
    # The detector takes half as long to load as `compare` takes to run. UTF-16 can be ASCII bytes too, with NULs.
    if stated is None and start.isascii() and b"\0" not in start:
        return None
    name = codecs.lookup(stated or _detect_encoding(start)).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        name += "-be" if start.startswith("\ufeff".encode(f"{name}-be")) else "-le"
    mark = "\ufeff".encode(name, "ignore")
    return Encoding(name, bool(mark) and start.startswith(mark), None if stated or name.startswith("utf") else name)


def _detect_encoding(start: bytes) -> str:
    """Return the name of the likeliest encoding of a file that begins with these bytes."""
    import chardet

    return chardet.detect(start, max_bytes=len(start), include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _end_of_last_row(piece: bytes, quote_is_open: bool) -> int:
    """Return the offset just after the last line end outside quotes, or 0 if no row ends in the piece.

    `quote_is_open` says that the piece starts inside quotes. A stray quote can leave no such line end, and then the
    last one of all serves.
    """
    newline = b"\n" if b"\n" in piece else b"\r"
    last = end = piece.rfind(newline, 0, len(piece) - 1) + 1
    quotes = quote_is_open + (piece.count(b'"', 0, end) if b'"' in piece else 0)
    while last - end < _LONGEST_MULTILINE_CELL:
        if quotes % 2 == 0:
            return end
        quote = piece.rfind(b'"', 0, end)
        if quote < 0:
            break
        earlier = piece.rfind(newline, 0, quote) + 1
        quotes -= piece.count(b'"', earlier, end)
        end = earlier
    return last
