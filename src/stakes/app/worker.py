"""Runs jobs, one at a time, on cases that stay loaded from one to the next.

The two threads that do the work, so that typing is taken in while an analysis runs.

One keeps the session. The other analyses, draws and writes, none of which may be done twice at once.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from stakes.api.from_counts import compare
from stakes.api.loaded_cases import LoadedCases
from stakes.api.options.evaluation import EvaluateOptions
from stakes.api.result import Result, reproduced_by
from stakes.app.inputs.choice import BY_EYE, CHOOSE
from stakes.app.inputs.job import Job
from stakes.app.outputs.answer import Answered
from stakes.app.session import Session
from stakes.backends.progress import Listener, reporting_to
from stakes.core.arguments import Arg
from stakes.core.errors import OUT_OF_MEMORY, StakesError

_GONE = f"The rule that you chose under {Arg.CHOOSE} is no longer among the choices. Go back to the recommended rule."


class Analyst:
    def __init__(self, on_progress: Listener) -> None:
        self._on_progress = on_progress
        self._held = ExitStack()
        self._loaded: tuple[object, LoadedCases] | None = None

    def run(self, job: Job) -> Result:
        if job.command == "compare":
            return compare(list(map(Path, job.sources)), job.costs, **job.keywords)
        try:
            result = self._cases_of(job).evaluate(job.costs, EvaluateOptions.from_keywords(job.keywords))
        except StakesError as error:
            if CHOOSE in job.keywords and {CHOOSE, BY_EYE} & {*error.arguments}:
                raise StakesError(_GONE) from None
            raise
        # The command takes other names for a rule too, so that of one that has gone might find another.
        if result.chosen != job.keywords.get(CHOOSE):
            raise StakesError(_GONE)
        return result

    def close(self) -> None:
        self._held.close()
        self._loaded = None

    def _cases_of(self, job: Job) -> LoadedCases:
        """`LoadedCases` knows a file by its name alone, so one that has changed needs a new start."""
        files = job.sources, job.stamps
        if self._loaded is None or self._loaded[0] != files:
            self.close()
            self._loaded = files, self._held.enter_context(LoadedCases(job.sources[0], on_progress=self._on_progress))
        return self._loaded[1]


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
