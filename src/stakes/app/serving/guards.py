"""Lets in only requests that have the token and come from the page itself.

The bodies of requests, within their limits.
"""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import compare_digest, token_hex

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stakes.app.page import security_policy

# With any port, since SSH or an editor may forward this server to a port of another number.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]{1,5})?")


class Guard:
    """The `Host` stops a site that points its own name at this machine, and the `Origin` one that posts here."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._headers = {
            "content-security-policy": security_policy(),
            "cache-control": "no-store",
            "referrer-policy": "same-origin",
            "x-content-type-options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        refusal = self._refusal(Request(scope))
        await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> str | None:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host) or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "stakes app answers only its own page, at 127.0.0.1 or localhost."
        if not compare_digest(request.query_params.get("token", "").encode(errors="replace"), self._token):
            return "Open the whole address that stakes app printed, with its token. Each start has a new one."
        return None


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
