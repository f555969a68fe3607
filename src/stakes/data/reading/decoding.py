"""A text file as blocks of whole rows in UTF-8."""

import codecs
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from stakes.core.errors import StakesError
from stakes.data.reading.origin import Origin

FIRST_BLOCK_BYTES = 1 << 18
BLOCK_BYTES = 1 << 23
LONGEST_ROW_BYTES = 1 << 24
_CODE_PAGES = [f"cp{number}" for number in (932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257)]
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", *_CODE_PAGES]


class Block(NamedTuple):
    data: bytes
    progress: float
    last: bool


class TextFile:
    def __init__(self, origin: Origin, encoding: str | None) -> None:
        self.name = origin.name
        self.notes: list[str] = []
        self._origin = origin
        self._encoding = codecs.lookup(encoding).name if encoding else None

    def blocks(self) -> Iterator[Block]:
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
        try:
            return data.decode()
        except UnicodeError as error:
            raise self._wrong_encoding() from error

    def _utf8_pieces(self) -> Iterator[tuple[bytes, float]]:
        decoder = None
        try:
            for number, (piece, progress) in enumerate(self._origin.pieces(FIRST_BLOCK_BYTES, BLOCK_BYTES)):
                # ASCII says nothing about the encoding, so the question waits for the first piece that does.
                if self._encoding is None and (not piece.isascii() or (number == 0 and b"\0" in piece[:100])):
                    self._encoding = self._detect(piece)
                if self._encoding not in (None, "utf-8"):
                    decoder = decoder or codecs.getincrementaldecoder(str(self._encoding))()
                yield decoder.decode(piece).encode() if decoder else piece, progress
            if decoder:
                decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise self._wrong_encoding() from error

    def _detect(self, piece: bytes) -> str:
        import chardet

        found = chardet.detect(_telling_sample(piece), include_encodings=_ENCODINGS)["encoding"]
        if found is None:
            raise self._wrong_encoding()
        encoding = codecs.lookup(found).name
        if not encoding.startswith("utf"):
            self.notes.append(f"{self.name} was read as {encoding}. If its letters look wrong, give --encoding.")
        return encoding.removesuffix("-sig")

    def _wrong_encoding(self) -> StakesError:
        return StakesError(
            f"{self.name} is not {self._encoding or 'readable'} text throughout. "
            "Give its encoding with --encoding, or save it as UTF-8."
        )


def _telling_sample(piece: bytes) -> bytes:
    """Whole lines with something other than ASCII in them; UTF-16 has no lines until it is decoded."""
    if b"\0" in piece[:100]:
        return piece[:4096]
    lines = piece.splitlines()
    if len(piece) >= FIRST_BLOCK_BYTES:
        lines.pop()  # It may stop in the middle of a letter.
    return b"\n".join(islice((line for line in lines if not line.isascii()), 200))


def _end_of_last_row(piece: bytes, quote_is_open: bool) -> int:
    """The last line end outside quotes. A stray quote can leave none, and then the last line end serves."""
    newline = b"\n" if b"\n" in piece else b"\r"
    last = end = piece.rfind(newline, 0, len(piece) - 1) + 1
    quotes = quote_is_open + (piece.count(b'"', 0, end) if b'"' in piece else 0)
    for _ in range(1000):
        if quotes % 2 == 0:
            return end
        quote = piece.rfind(b'"', 0, end)
        if quote < 0:
            break
        earlier = piece.rfind(newline, 0, quote) + 1
        quotes -= piece.count(b'"', earlier, end)
        end = earlier
    return last
