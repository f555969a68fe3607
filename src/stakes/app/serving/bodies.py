"""The bodies of requests, within their limits."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request

EDIT_BYTES = 2_000_000


class TooLarge(Exception):
    """A body is past its limit."""


class Change(BaseModel):
    """The boxes that were typed in, and then perhaps a button, with the row or box that it is `on`."""

    model_config = ConfigDict(extra="forbid")

    values: dict[str, str] = {}
    button: str | None = None
    on: str = ""


async def pieces(request: Request, limit: int) -> AsyncIterator[bytes]:
    """The page states the `size` of a file that is too large, and does not send it."""
    stated = (request.headers.get("content-length", ""), request.query_params.get("size", ""))
    if any(size.isascii() and size.isdigit() and float(size) > limit for size in stated):
        raise TooLarge
    async for piece in request.stream():
        if (limit := limit - len(piece)) < 0:
            raise TooLarge
        yield piece


async def change_in(request: Request) -> Change:
    try:
        return Change.model_validate_json(b"".join([piece async for piece in pieces(request, EDIT_BYTES)]))
    except TooLarge:
        limit = f"{EDIT_BYTES // 10**6} MB"
        raise HTTPException(413, f"A box takes at most {limit} of text. Clear it, and bring that as a file.") from None
    except ValidationError:
        raise HTTPException(400, "That text cannot be read. Clear the box, and type it again.") from None


@contextmanager
def draft() -> Iterator[Path]:
    """For an upload, until it is whole and has been accepted."""
    path = Path(f".{token_hex(8)}.part")
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)
