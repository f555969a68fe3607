"""What the page can ask for. It names boxes, buttons and answers, and never a path."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from stakes.app import page
from stakes.app.inputs.cases import CASES
from stakes.app.inputs.folder import UPLOAD_BYTES, safe_name
from stakes.app.inputs.wording import label_of
from stakes.app.outputs.answer import CURVE, Answered
from stakes.app.outputs.takeaway import NEW_CASES, Decided, Takeaway
from stakes.app.serving.guards import TooLarge, change_in, draft, pieces
from stakes.app.worker import Superseded, Workshop
from stakes.core.errors import StakesError
from stakes.render.charts.gallery import as_svg

_OUT_OF_DATE = "The inputs have changed since that answer. Try again once the new one is here."
_COMMANDS = {CASES: "Start with stakes app FILE, which reads a file of any size where it lies."}
_COMMANDS[NEW_CASES] = "Take the policy, and use stakes apply, which has no such limit."


def application(workshop: Workshop) -> Starlette:
    routes = _Routes(workshop)
    reading = {"/": routes.page, "/progress": routes.progress, "/chart": routes.chart}
    saving = {"/file": routes.file, "/decided": routes.decided}
    changing = {"/edit": routes.edit, "/upload": routes.upload, "/answer": routes.answer, "/decide": routes.decide}
    return Starlette(
        routes=[
            *(Route(path, handler) for path, handler in (reading | saving).items()),
            *(Route(path, handler, methods=["POST"]) for path, handler in changing.items()),
        ],
        exception_handlers={Superseded: _broken_off, ClientDisconnect: _broken_off},
    )


def _broken_off(request: Request, error: Exception) -> Response:
    return PlainTextResponse("stakes app has stopped.", 503)


class _Routes:
    def __init__(self, workshop: Workshop) -> None:
        self._workshop, self._session = workshop, workshop.session

    async def page(self, request: Request) -> Response:
        """As it last stood, so that it comes at once. Its script then asks whether any file has changed."""
        return HTMLResponse(await self._workshop.with_session(partial(page.whole_page, self._session)))

    async def progress(self, request: Request) -> Response:
        return JSONResponse(self._workshop.progress)

    async def edit(self, request: Request) -> Response:
        change, session = await change_in(request), self._session

        def apply() -> str | None:
            focus = session.edit(change.values)
            if change.button is None:
                return focus
            session.refresh()
            return session.press(change.button, change.on)

        return await self._after(apply)

    async def upload(self, request: Request) -> Response:
        box, name = (request.query_params.get(key, "") for key in ("box", "name"))
        if not await self._workshop.with_session(partial(self._session.takes_a_file, box)):
            raise HTTPException(404, "No box of that name takes a file.")
        with draft() as path:
            try:
                with path.open("wb") as file:
                    async for piece in pieces(request, UPLOAD_BYTES):
                        file.write(piece)
            except TooLarge:
                way = _COMMANDS.get(box, "Use stakes evaluate, which has no such limit.")
                notice, status = f"{safe_name(name)} is over {UPLOAD_BYTES // 10**6} MB, the most to upload. {way}", 413
            except OSError as error:
                notice, status = f"Cannot keep {safe_name(name)} in the temporary folder: {error.strerror}.", 507
            else:
                return await self._after(partial(self._session.bring, box, name, path))
        return await self._after(partial(self._session.notices.update, {box: notice}), status)

    async def answer(self, request: Request) -> Response:
        await self._workshop.answer()
        return await self._after(None)

    async def decide(self, request: Request) -> Response:
        takeaway = await self._takeaway(request)
        if not takeaway.new_cases.value:
            raise HTTPException(404, "There is no file of new cases.")
        outcome: Decided | StakesError
        try:
            outcome = await self._workshop.at_length(takeaway.decide)
        except StakesError as error:
            outcome = error
        return await self._after(partial(self._session.record_decisions, outcome))

    async def chart(self, request: Request) -> Response:
        """Nothing, if a newer answer has made it needless."""

        def draw() -> dict[str, object] | None:
            answered, place = self._current(request), request.query_params.get("place", "")
            if answered is None or place not in answered.charts:
                return None
            if place != CURVE or answered.curve is None:
                return {"svg": as_svg(answered.charts[place])}
            svg, slider = answered.curve.drawn()
            return {"svg": svg, "slider": slider and asdict(slider)}

        return JSONResponse(await self._workshop.at_length(draw))

    async def file(self, request: Request) -> Response:
        make = (await self._takeaway(request)).files().get(request.query_params.get("name", ""))
        if make is None:
            raise HTTPException(404, "This answer has no such file.")
        try:
            content = await self._workshop.at_length(make)
        except StakesError as error:
            raise HTTPException(422, error.worded(lambda option: f"“{label_of(option.name)}”")) from None
        return Response(content, media_type="application/octet-stream")

    async def decided(self, request: Request) -> Response:
        takeaway, decided = await self._takeaway(request), self._session.decided
        if decided is None or decided.request != takeaway.request:
            raise HTTPException(409, _OUT_OF_DATE)
        return FileResponse(decided.path, media_type="application/octet-stream", filename=decided.name)

    def _current(self, request: Request) -> Answered | None:
        answered = self._session.current
        return answered if answered and answered.key == request.query_params.get("answer") else None

    async def _takeaway(self, request: Request) -> Takeaway:
        takeaway = await self._workshop.with_session(lambda: self._session.takeaway if self._current(request) else None)
        if takeaway is None:
            raise HTTPException(409, _OUT_OF_DATE)
        return takeaway

    async def _after(self, change: Callable[[], str | None] | None, status: int = 200) -> Response:
        """The page after the change, with the box to go to, and whether there is an answer to ask for."""

        def render() -> dict[str, object]:
            session, focus = self._session, None
            if change:
                focus = change()
                session.refresh()
            state = {"pending": session.next_job is not None, "blocked": bool(session.notices) or not session.current}
            return {"html": page.main(session), "focus": focus, **state}

        return JSONResponse(await self._workshop.with_session(render), status)
