"""These are the requests that the page can make. They name boxes, buttons and answers, and never a path."""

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
from stakes.app.inputs.offered import DROPPED
from stakes.app.inputs.study_file import FILE_NAME, saved_study
from stakes.app.inputs.wording import label_of
from stakes.app.outputs.answer import CURVE, Answered
from stakes.app.outputs.takeaway import NEW_CASES, Decided, Takeaway
from stakes.app.serving.guards import TooLarge, change_in, draft, pieces
from stakes.app.worker import Superseded, Worker
from stakes.core.errors import StakesError
from stakes.render.charts.gallery import as_svg

_OUT_OF_DATE = "The inputs have changed since that answer. Try again once the new one is here."
# By box, the advice for a file that is too large to upload.
_COMMANDS = {CASES: "Start with stakes app FILE, which reads a file of any size where it lies."}
_COMMANDS[NEW_CASES] = "Take the policy, and use stakes apply, which has no such limit."


def application(worker: Worker) -> Starlette:
    """Return the web application, whose routes act on this worker's session."""
    routes = _Routes(worker)
    reading = {"/": routes.page, "/progress": routes.progress, "/chart": routes.chart}
    saving = {"/file": routes.file, "/decided": routes.decided, "/reviewed": routes.reviewed}
    changing = {"/edit": routes.edit, "/upload": routes.upload, "/answer": routes.answer, "/decide": routes.decide}
    changing["/review"] = routes.review
    return Starlette(
        routes=[
            *(Route(path, handler) for path, handler in (reading | saving).items()),
            *(Route(path, handler, methods=["POST"]) for path, handler in changing.items()),
        ],
        exception_handlers={Superseded: _stopped_response, ClientDisconnect: _stopped_response},
    )


def _stopped_response(request: Request, error: Exception) -> Response:
    """Answer 503 to a request that was cut short, because the app is closing or the browser left."""
    return PlainTextResponse("stakes app has stopped.", 503)


class _Routes:
    """The handlers of the app's requests, one method for each path."""

    def __init__(self, worker: Worker) -> None:
        self._worker, self._session = worker, worker.session

    async def page(self, request: Request) -> Response:
        """Send the whole HTML page for the session's present state, without reading any file again.

        The page's script then asks whether any file has changed.
        """
        return HTMLResponse(await self._worker.on_session_thread(partial(page.whole_page, self._session)))

    async def progress(self, request: Request) -> Response:
        """Send the running task's name and the share of it that is done as JSON, or null if nothing is running."""
        return JSONResponse(self._worker.progress)

    async def edit(self, request: Request) -> Response:
        """Apply typed values and any pressed button to the session, and send the updated page."""
        change, session = await change_in(request), self._session

        def apply() -> str | None:
            """Store the values, press the button if there is one, and return the element to focus."""
            focus = session.edit(change.values)
            if change.button is None:
                return focus
            session.refresh()
            return session.press(change.button, change.on)

        return await self._page_after(apply)

    async def upload(self, request: Request) -> Response:
        """Save the request's body as a box's file, and send the updated page, with a notice if it could not be kept."""
        box, name = (request.query_params.get(key, "") for key in ("box", "name"))
        if not await self._worker.on_session_thread(partial(self._session.takes_a_file, box)):
            raise HTTPException(404, "No box of that name takes a file.")
        place = CASES if box == DROPPED else box
        with draft() as path:
            try:
                with path.open("wb") as file:
                    async for piece in pieces(request, UPLOAD_BYTES):
                        file.write(piece)
            except TooLarge:
                way = _COMMANDS.get(place, "The command line has no such limit.")
                notice, status = f"{safe_name(name)} is over {UPLOAD_BYTES // 10**6} MB, the most to upload. {way}", 413
            except OSError as error:
                notice, status = f"Cannot keep {safe_name(name)} in the temporary folder: {error.strerror}.", 507
            else:
                return await self._page_after(partial(self._session.bring, box, name, path))
        return await self._page_after(partial(self._session.notices.update, {place: notice}), status)

    async def answer(self, request: Request) -> Response:
        """Run the session's next job, and send the updated page when it ends."""
        await self._worker.answer()
        return await self._page_after(None)

    async def decide(self, request: Request) -> Response:
        """Apply the present answer's policy to the uploaded new cases, and send the updated page."""
        takeaway = await self._takeaway(request)
        if not takeaway.new_cases.value:
            raise HTTPException(404, "There is no file of new cases.")
        outcome: Decided | StakesError
        try:
            outcome = await self._worker.on_analysis_thread(takeaway.decide)
        except StakesError as error:
            outcome = error
        return await self._page_after(partial(self._session.record_decisions, outcome))

    async def review(self, request: Request) -> Response:
        """Monitor the saved policy on the cases, and send the updated page."""
        return await self._page_after(partial(self._session.record_review, await self._worker.review()))

    async def reviewed(self, request: Request) -> Response:
        """Send the last review's page or, if the query asks, the review's study. Send 409 if it is out of date."""
        session, worker = self._session, self._worker
        review, reviewed = await worker.on_session_thread(lambda: (session.review, session.current_review))
        if review and request.query_params.get("name") == FILE_NAME:
            content = await worker.on_analysis_thread(partial(saved_study, review.study, session.kept))
            await worker.on_session_thread(partial(session.record_saving, review.request))
        elif reviewed:
            content = await worker.on_analysis_thread(reviewed.page)
        else:
            raise HTTPException(409, _OUT_OF_DATE)
        return Response(content, media_type="application/octet-stream")

    async def chart(self, request: Request) -> Response:
        """Send the chart that the query's `place` names, as SVG inside JSON, or null if it is unknown or its answer is
        out of date.
        """

        def draw() -> dict[str, object] | None:
            """Return the requested chart as {"svg": ...}, with a "slider" too for the cost curve.

            Return None if the chart is unknown or its answer is out of date.
            """
            answered, place = self._current(request), request.query_params.get("place", "")
            if answered is None or place not in answered.charts:
                return None
            if place != CURVE or answered.curve is None:
                return {"svg": as_svg(answered.charts[place])}
            svg, slider = answered.curve.drawn()
            return {"svg": svg, "slider": slider and asdict(slider)}

        return JSONResponse(await self._worker.on_analysis_thread(draw))

    async def file(self, request: Request) -> Response:
        """Make and send the named download of the present answer, such as the memo or the policy."""
        takeaway, name = await self._takeaway(request), request.query_params.get("name", "")
        make = takeaway.files().get(name)
        if make is None:
            raise HTTPException(404, "This answer has no such file.")
        try:
            content = await self._worker.on_analysis_thread(make)
        except StakesError as error:
            raise HTTPException(422, error.worded(lambda option: f"“{label_of(option.name)}”")) from None
        if name == FILE_NAME:
            await self._worker.on_session_thread(partial(self._session.record_saving, takeaway.answered.job))
        return Response(content, media_type="application/octet-stream")

    async def decided(self, request: Request) -> Response:
        """Send the file of decisions for new cases, or 409 if it is out of date."""
        takeaway, decided = await self._takeaway(request), self._session.decided
        if decided is None or decided.request != takeaway.request:
            raise HTTPException(409, _OUT_OF_DATE)
        return FileResponse(decided.path, media_type="application/octet-stream", filename=decided.name)

    def _current(self, request: Request) -> Answered | None:
        """Return the present answer if it is the one whose key the request gives, and otherwise None."""
        answered = self._session.current
        return answered if answered and answered.key == request.query_params.get("answer") else None

    async def _takeaway(self, request: Request) -> Takeaway:
        """Return the downloads of the answer that the request names, or raise 409 if that is out of date."""
        takeaway = await self._worker.on_session_thread(
            lambda: self._session.takeaway if self._current(request) else None
        )
        if takeaway is None:
            raise HTTPException(409, _OUT_OF_DATE)
        return takeaway

    async def _page_after(self, change: Callable[[], str | None] | None, status: int = 200) -> Response:
        """Apply a change to the session, and send the new HTML as JSON. `change` returns the element to focus."""

        def render() -> dict[str, object]:
            """Apply any change to the session, and return the JSON reply: "html", "focus", "pending" and "blocked".

            "pending" says that a job is waiting to run, and "blocked" that there is an error notice or no up-to-date
            answer.
            """
            session, focus = self._session, None
            if change:
                focus = change()
                session.refresh()
            is_pending = session.next_job is not None or session.is_review_due
            state = {"pending": is_pending, "blocked": bool(session.notices) or not session.current}
            return {"html": page.main(session), "focus": focus, **state}

        return JSONResponse(await self._worker.on_session_thread(render), status)
