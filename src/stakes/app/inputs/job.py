"""A `Job` is one run of `evaluate` or `compare`, which can also be written as the command that does the same."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from stakes.api.costs import Costs
from stakes.api.study.study import Study
from stakes.app.inputs.folder import Stamp
from stakes.app.inputs.form import tag
from stakes.core.arguments import Mention, as_option

_OPTIONS_WIDTH = 64


@dataclass(frozen=True)
class Job:
    """One run of `evaluate` or `compare`, with all that its answer depends on, so equal jobs have the same answer.

    Attributes:
        sources: The file of cases, or those of counts.
        stamps: The fingerprint of every file that it reads, by path.
        made_here: The files that exist only in the app, which the command needs too.
    """

    command: Literal["evaluate", "compare"]
    sources: tuple[str, ...]
    stamps: Mapping[str, Stamp]
    keywords: Mapping[str, Any]
    costs: Costs | None
    costs_toml: str
    made_here: tuple[str, ...] = field(compare=False)

    @property
    def costs_name(self) -> str:
        """The name under which the costs file is downloaded, which has a hash of the costs in it.

        With one name for all costs, a browser would number the new file, and the command would read the old one.
        """
        return f"costs-{tag(self.costs_toml)[:6]}.toml"

    @property
    def study(self) -> Study:
        """The job as a study, with the paths at which the app reads its files."""
        cases = self.sources if self.command == "compare" else self.sources[0]
        return Study.of(self.command, {**self.keywords, "cases": cases}, self.costs)

    def command_lines(self) -> list[list[str]]:
        """Return the `stakes` command that does this job, as short lines of unquoted words."""
        lines = [["stakes", self.command, *self.sources]]
        for words in (*self._cost_options(), *self._options()):
            if len(" ".join([*lines[-1], *words])) > _OPTIONS_WIDTH:
                lines.append([])
            lines[-1] += words
        return lines

    def _cost_options(self) -> list[list[str]]:
        """Return the words of each option that states the costs: --fp, --fn and the like, or --costs with its file."""
        costs = self.costs
        if costs is None:
            return []
        if not costs.shorthand:
            return [["--costs", self.costs_name]]
        cells = {costs.cell_name(a, y): costs.cells[a][y][0].text for a, y in costs.positions()}
        stated = {name: text for name, text in cells.items() if text != "0" or name in ("fp", "fn")}
        stated = {name: text for name, text in stated.items() if name not in costs.parameters}  # Those are left open.
        return [[f"--{name}", text] for name, text in {**stated, "unit": costs.unit}.items() if text]

    def _options(self) -> list[list[str]]:
        """Return the job's keywords as options of the command, each as its name and any value."""
        return [
            [as_option(Mention(keyword)), *([] if each is True else [str(each)])]
            for keyword, value in self.keywords.items()
            for each in (value if isinstance(value, list) else [value])
        ]
