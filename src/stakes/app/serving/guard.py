"""Lets in only requests that have the token and come from the page itself."""

import re
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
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
