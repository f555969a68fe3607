"""Runs jobs, one at a time, on cases that stay loaded from one to the next."""

from contextlib import ExitStack
from pathlib import Path

from stakes.api.from_counts import compare
from stakes.api.loaded_cases import LoadedCases
from stakes.api.options.evaluation import EvaluateOptions
from stakes.api.result import Result
from stakes.app.inputs.choice import BY_EYE, CHOOSE
from stakes.app.inputs.job import Job
from stakes.backends.progress import Listener
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError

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
