"""These guards let in only requests that have the token and come from the page itself, and limit their size."""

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

EDIT_BYTES = 2_000_000


class Guard:
    """ASGI middleware that refuses requests without the token or from another site, and adds security headers."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        """Wrap `app`, so that it gets only requests whose query has this `token`."""
        self._app, self._token = app, token.encode()
        self._headers = {
            "content-security-policy": security_policy(),
            "cache-control": "no-store",
            "referrer-policy": "same-origin",
            "x-content-type-options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on to the app, or answer 403 if it is refused."""

        async def with_headers(message: Message) -> None:
            """Send one ASGI message, with the security headers added if it starts the response."""
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        refusal = self._refusal(Request(scope))
        await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> str | None:
        """Return why the request is refused, or None if its host, origin and token are right.

        The `Host` stops a site that points its own name at this machine, and the `Origin` one that posts here.
        """
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host) or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "stakes app answers only its own page, at 127.0.0.1 or localhost."
        if not compare_digest(request.query_params.get("token", "").encode(errors="replace"), self._token):
            return "Open the whole address that stakes app printed, with its token. Each start has a new one."
        return None


class TooLarge(Exception):
    """Raised when a request's body is past its limit."""


class Change(BaseModel):
    """The body of an edit: typed `values` by box name, and perhaps a `button` with the row or box that it is `on`."""

    model_config = ConfigDict(extra="forbid")

    values: dict[str, str] = {}
    button: str | None = None
    on: str = ""


async def pieces(request: Request, limit: int) -> AsyncIterator[bytes]:
    """Yield a request's body in chunks, and raise `TooLarge` if it has, or states, more than `limit` bytes.

    The size may be stated in Content-Length, or in the query's `size`, which the page sends in place of a file that is
    too large.
    """
    stated = (request.headers.get("content-length", ""), request.query_params.get("size", ""))
    if any(size.isascii() and size.isdigit() and float(size) > limit for size in stated):
        raise TooLarge
    async for piece in request.stream():
        if (limit := limit - len(piece)) < 0:
            raise TooLarge
        yield piece


async def change_in(request: Request) -> Change:
    """Parse a request's body as a `Change`, and raise an HTTP error if it is too large or malformed."""
    try:
        return Change.model_validate_json(b"".join([piece async for piece in pieces(request, EDIT_BYTES)]))
    except TooLarge:
        limit = f"{EDIT_BYTES // 10**6} MB"
        raise HTTPException(413, f"A box takes at most {limit} of text. Clear it, and bring that as a file.") from None
    except ValidationError:
        raise HTTPException(400, "That text cannot be read. Clear the box, and type it again.") from None


@contextmanager
def draft() -> Iterator[Path]:
    """Yield a temporary path for an upload, and delete the file afterwards unless it was accepted and moved."""
    path = Path(f".{token_hex(8)}.part")
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)
