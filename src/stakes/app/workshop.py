"""The two threads that do the work, so that typing is taken in while an analysis runs.

One keeps the session. The other analyses, draws and writes, none of which may be done twice at once.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from stakes.api.result import reproduced_by
from stakes.app.analyst import Analyst
from stakes.app.inputs.job import Job
from stakes.app.outputs.answer import Answered
from stakes.app.session import Session
from stakes.backends.progress import reporting_to
from stakes.core.errors import OUT_OF_MEMORY, StakesError

Done = TypeVar("Done")


class Superseded(Exception):
    """The work is no longer wanted."""


class Workshop:
    """`progress` is the task at hand, and the share of it that is done."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.progress: tuple[str, float] | None = None
        self._clerk, self._worker = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._analyst = Analyst(self._on_analysis)
        self._running: Job | None = None
        self._is_closing = False

    async def with_session(self, work: Callable[[], Done]) -> Done:
        return await asyncio.wrap_future(self._clerk.submit(self._watched, work))

    async def at_length(self, work: Callable[[], Done]) -> Done:
        return await asyncio.wrap_future(self._worker.submit(self._watched, work))

    async def answer(self) -> None:
        """Returns once the next job has an answer, has failed, or has given way to another."""
        await self.at_length(self._answer)

    def stop(self) -> None:
        """Work at hand ends at its next report of progress."""
        self._is_closing = True

    def close(self) -> None:
        for thread in (self._worker, self._clerk):
            thread.shutdown(cancel_futures=True)
        self._analyst.close()

    def _answer(self) -> None:
        session = self.session
        self._running = job = self._clerk.submit(lambda: session.next_job).result()
        if job is None:
            return
        outcome: Answered | StakesError
        try:
            # A report shows a line break as an escape, so its command is all on one line.
            command = session.command.quoted([word for line in job.command_lines() for word in line])
            outcome = Answered(job, reproduced_by(self._analyst.run(job), command))
        except StakesError as error:
            outcome = StakesError(error.template)  # Without its traceback, which holds the rows.
        except MemoryError:
            outcome = StakesError(OUT_OF_MEMORY)
        except Superseded:
            return
        self._clerk.submit(session.record, job, outcome).result()

    def _watched(self, work: Callable[[], Done]) -> Done:
        try:
            with reporting_to(self._on_progress):
                return work()
        except MemoryError:
            raise StakesError(OUT_OF_MEMORY) from None
        finally:
            self.progress = None

    def _on_progress(self, task: str, share: float) -> None:
        if self._is_closing:
            raise Superseded
        self.progress = task, share

    def _on_analysis(self, task: str, share: float) -> None:
        """Rows that are being read will serve other costs too, so only other options or files stop a reading."""
        running, wanted = self._running, self.session.next_job
        if running and running != wanted:
            has_same_rows = wanted is None or (running.stamps, running.keywords) == (wanted.stamps, wanted.keywords)
            if task != "Reading" or not has_same_rows:
                raise Superseded
        self._on_progress(task, share)
