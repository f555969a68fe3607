"""The app's work runs on two threads, so that typing is taken in while an analysis runs.

One thread owns the session. The other analyses, draws and writes, none of which may be done twice at once.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TypeVar

from stakes.api.from_counts import compare
from stakes.api.loaded_cases import LoadedCases
from stakes.api.options.evaluation import EvaluateOptions
from stakes.api.result import Result
from stakes.api.score_result import ScoreResult
from stakes.api.study.provenance import recorded
from stakes.app.inputs.choice import BY_EYE, CHOOSE
from stakes.app.inputs.job import Job
from stakes.app.outputs.answer import Answered, answered
from stakes.app.outputs.review import Review, Reviewed
from stakes.app.session import Session
from stakes.backends.progress import READING, Listener, reporting_to
from stakes.core.arguments import Arg
from stakes.core.errors import OUT_OF_MEMORY, StakesError

_GONE = f"The rule that you chose under {Arg.CHOOSE} is no longer among the choices. Go back to the recommended rule."
_NOTHING_TO_WATCH = "There is no saved policy to watch."

Returned = TypeVar("Returned")


class JobRunner:
    """Runs jobs one at a time, on cases that stay loaded from one job to the next."""

    def __init__(self, on_progress: Listener) -> None:
        """Start with no cases loaded. `on_progress` is told of each job's progress, and may raise to stop it."""
        self._on_progress = on_progress
        self._held = ExitStack()
        self._loaded: tuple[object, LoadedCases] | None = None

    def run(self, job: Job) -> Result | ScoreResult:
        """Run the job's `compare` or `evaluate`, and return the result.

        Raise if the rule that the user chose is no longer among the policies.
        """
        if job.command == "compare":
            assert job.costs is not None
            return compare(list(map(Path, job.sources)), job.costs, **job.keywords)
        try:
            result = self._cases_of(job).answer(job.costs, EvaluateOptions.from_keywords(job.keywords))
        except StakesError as error:
            if CHOOSE in job.keywords and {CHOOSE, BY_EYE} & {*error.arguments}:
                raise StakesError(_GONE) from None
            raise
        # `choose` accepts loose names, so the name of a rule that has gone might have matched another rule.
        if isinstance(result, Result) and result.chosen != job.keywords.get(CHOOSE):
            raise StakesError(_GONE)
        return result

    def close(self) -> None:
        """Free the cases that are loaded."""
        self._held.close()
        self._loaded = None

    def _cases_of(self, job: Job) -> LoadedCases:
        """Return the loaded cases for the job, starting afresh if its files are other ones or have changed on disk."""
        files = job.sources, job.stamps
        if self._loaded is None or self._loaded[0] != files:
            self.close()
            self._loaded = files, self._held.enter_context(LoadedCases(job.sources[0], on_progress=self._on_progress))
        return self._loaded[1]


class Superseded(Exception):
    """Raised inside running work to stop it, because the inputs have changed or the app is closing."""


class Worker:
    """Runs the app's work on its two threads: one for the session, and one for analyses, charts and files.

    `progress` is the task at hand with the share of it that is done, or None.
    """

    def __init__(self, session: Session) -> None:
        """Set up one thread for the session and one for analyses, with no job running."""
        self.session = session
        self.progress: tuple[str, float] | None = None
        self._session_thread, self._analysis_thread = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._runner = JobRunner(self._on_job_progress)
        self._running: Job | None = None
        self._is_closing = False

    async def on_session_thread(self, work: Callable[[], Returned]) -> Returned:
        """Run `work` on the thread that owns the session, and return its result."""
        return await asyncio.wrap_future(self._session_thread.submit(self._run_with_progress, work))

    async def on_analysis_thread(self, work: Callable[[], Returned]) -> Returned:
        """Run slow `work`, such as drawing or writing, on the analysis thread, and return its result."""
        return await asyncio.wrap_future(self._analysis_thread.submit(self._run_with_progress, work))

    async def answer(self) -> None:
        """Run the session's next job, and return once it has an answer, has failed, or has given way to another.

        A review that is due is run first.
        """
        if self.session.is_review_due:
            outcome = await self.review()
            await self.on_session_thread(partial(self.session.record_review, outcome))
        await self.on_analysis_thread(self._run_next_job)

    async def review(self) -> Reviewed | StakesError:
        """Monitor the saved policy on the cases, and return the result or the error that prevented it."""
        review = await self.on_session_thread(lambda: Review.of(self.session.inputs))
        try:
            return await self.on_analysis_thread(review.run) if review else StakesError(_NOTHING_TO_WATCH)
        except StakesError as error:
            return error

    def stop(self) -> None:
        """Ask any running work to stop, which it does at its next report of progress."""
        self._is_closing = True

    def close(self) -> None:
        """Cancel waiting work, wait for both threads to finish, and free the loaded cases."""
        for thread in (self._analysis_thread, self._session_thread):
            thread.shutdown(cancel_futures=True)
        self._runner.close()

    def _run_next_job(self) -> None:
        """Run the session's next job, if it has one, and record the answer or the error in the session."""
        session = self.session
        self._running = job = self._session_thread.submit(lambda: session.next_job).result()
        if job is None:
            return
        outcome: Answered | StakesError
        try:
            # A report shows a line break as an escape, so its command is all on one line.
            command = session.command.quoted([word for line in job.command_lines() for word in line])
            outcome = answered(job, recorded(self._runner.run(job), command, job.study))
        except StakesError as error:
            outcome = StakesError(error.template)  # Without its traceback, which holds the rows.
        except MemoryError:
            outcome = StakesError(OUT_OF_MEMORY)
        except Superseded:
            return
        self._session_thread.submit(session.record, job, outcome).result()

    def _run_with_progress(self, work: Callable[[], Returned]) -> Returned:
        """Run `work` with its progress recorded, and turn a lack of memory into a `StakesError`."""
        try:
            with reporting_to(self._on_progress):
                return work()
        except MemoryError:
            raise StakesError(OUT_OF_MEMORY) from None
        finally:
            self.progress = None

    def _on_progress(self, task: str, share: float) -> None:
        """Record how far a task is, or raise `Superseded` if the app is closing."""
        if self._is_closing:
            raise Superseded
        self.progress = task, share

    def _on_job_progress(self, task: str, share: float) -> None:
        """Record the `share` of a job's task that is done, or raise `Superseded` if the job is no longer wanted.

        Reading the file goes on unless the files or options have changed, as the same rows will serve other costs.
        """
        running, wanted = self._running, self.session.next_job
        if running and running != wanted:
            has_same_rows = wanted is None or (running.stamps, running.keywords) == (wanted.stamps, wanted.keywords)
            if task != READING or not has_same_rows:
                raise Superseded
        self._on_progress(task, share)
