"""The page's last step makes files of an answer: the memo, the policy, SQL, and decisions for new cases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stakes.api.options.common import Deciding, Reading
from stakes.api.options.others import Database, SettingAside
from stakes.app.inputs.boxes import Choice, file_box, one_of, plain_choices
from stakes.app.inputs.folder import stamp
from stakes.app.inputs.form import Form
from stakes.app.inputs.remarks import Remarks
from stakes.app.inputs.settings import Fold, Offer, Settings, values_of
from stakes.app.inputs.study_file import FILE_NAME, Kept, saved_study
from stakes.app.inputs.wording import label_of
from stakes.app.outputs.answer import Answered
from stakes.core.errors import StakesError
from stakes.core.words import counted
from stakes.deploy.sql import DIALECTS, policy_sql
from stakes.render.layout.document import Section
from stakes.render.reports import write_report
from stakes.render.sections.applied import applied_outline

NEW_CASES, PREFIX = "new-cases", "out-"
_FORMATS = [Choice(".csv", "CSV"), Choice(".xlsx", "Excel workbook"), Choice(".parquet", "Parquet")]
# The page names the file itself, so here the option is a tick box.
_SET_ASIDE = SettingAside.declared()["set_aside"]._replace(metavar=None)
# The dialect has a menu of its own.
_OF_SQL = {keyword: option for keyword, option in Database.declared().items() if keyword != "dialect"}
_OF_READING = {keyword: option for keyword, option in Reading.declared().items() if keyword != "drop_missing"}


@dataclass(frozen=True)
class Decided:
    """A file of decisions for new cases, ready to download.

    Attributes:
        request: All that the file depends on, to tell when it is out of date.
        name: The name to download it under.
        path: Where it is. It starts with a dot, which that of no upload does.
        set_aside: The file of the rows that could not be decided, if one was asked for.
    """

    request: object
    name: str
    path: Path
    summary: Sequence[Section]
    set_aside: Path | None = None


class Takeaway:
    """The downloads that can be made of an answer, and the boxes that say how to make them."""

    def __init__(
        self,
        answered: Answered,
        form: Form,
        columns: Sequence[str],
        renames: Sequence[str],
        in_memo: Sequence[Section],
        kept: Kept,
    ) -> None:
        """Read the download options from the form: the SQL dialect, the file of new cases, the output format and the
        like.

        `columns` are those of the cases, for the menus. `renames` are the new names that the page gave to columns,
        which new cases need too. `in_memo` are the sections to add to the memo, and `kept` goes into the study.
        """
        self.answered, self.result = answered, answered.result
        self.in_memo, self._kept = in_memo, kept
        settings = Settings(form, Remarks(), Offer(columns), PREFIX)
        self.settings = settings.of({**_OF_SQL, "set_aside": _SET_ASIDE, **Deciding.declared(), **_OF_READING})
        self.dialect = one_of(form, "dialect", label_of("dialect"), plain_choices(DIALECTS), "menu", DIALECTS[0])
        self.format = one_of(form, "format", "Format of the decisions", _FORMATS, "menu", ".csv")
        self.new_cases = file_box(form, NEW_CASES, "File of new cases")
        self._values: dict[str, Any] = values_of(self.settings)
        if renames:
            self._values["rename"] = [*self.settings["rename"].given, *renames]

    @property
    def fold(self) -> Fold:
        """The collapsible section with the options for SQL and for deciding new cases."""
        return Fold("Ties, names and reading", list(self.settings.values()))

    @property
    def why_no_policy(self) -> str | None:
        """The message that says why the answer has no rule for new cases, or None if it has one."""
        if self.answered.job.command == "compare":
            return "Counts hold no rule that could decide new cases. For one, bring a file of cases with scores."
        try:
            _ = self.result.policy
        except StakesError as error:
            return error.template
        return None

    @property
    def request(self) -> object:
        """A tuple of all that the file of decisions depends on: the answer, the new cases, the format and the options.

        A file that was made for a different tuple is out of date.
        """
        return self.answered.key, self.new_cases.value, stamp(self.new_cases.value), self.format.value, self._values

    @property
    def set_aside_name(self) -> str:
        """The name under which the rows that could not be decided are downloaded."""
        return f"{Path(self.new_cases.value).stem}-set-aside{self.format.value}"

    @property
    def _set_aside_path(self) -> Path:
        """Where the rows that could not be decided are written."""
        return Path(f".aside{self.format.value}")

    def files(self) -> dict[str, Callable[[], bytes]]:
        """Return, for the name of each file that can be downloaded, the function that makes its bytes."""
        job = self.answered.job
        return {
            "memo.html": partial(_bytes_written, self._write_memo, "memo.html"),
            "memo.xlsx": partial(_bytes_written, self.result.report, "memo.xlsx"),
            FILE_NAME: partial(saved_study, job.study, self._kept),
            "policy.json": lambda: _bytes_written(self.result.policy.save, "policy.json"),
            "policy.sql": self._sql,
            **{Path(path).name: Path(path).read_bytes for path in job.made_here},
            **({self.set_aside_name: self._set_aside_path.read_bytes} if self._set_aside_path.exists() else {}),
            **({job.costs_name: job.costs_toml.encode} if job.costs else {}),
        }

    def _write_memo(self, path: Path) -> None:
        """Write the memo's page, with any sections that the user has added."""
        write_report(self.result.exact, path, self.in_memo)

    def _sql(self) -> bytes:
        """Return the contents of policy.sql, for the database and options picked on the page."""
        options = {key: self._values[key] for key in ("tie_break", *_OF_SQL) if key in self._values}
        return (policy_sql(self.result.policy, self.dialect.value, **options) + "\n").encode()

    def decide(self) -> Decided:
        """Apply the policy to the uploaded new cases, and return the file of decisions with its summary."""
        options = {key: value for key, value in self._values.items() if key not in _OF_SQL}
        options["set_aside"] = self._set_aside_path if "set_aside" in options else None
        name, path = f"{Path(self.new_cases.value).stem}-decided{self.format.value}", Path(f".out{self.format.value}")
        applied = self.result.policy.apply(self.new_cases.value, path, **options)
        aside = applied.set_aside and replace(applied.set_aside, output=self.set_aside_name)
        summary = applied_outline(replace(applied, output=name, set_aside=aside))
        # The command's titles say which files it wrote, but here the user has yet to save them.
        summary[0] = replace(summary[0], title=f"Decisions for {counted(applied.cases, 'case')} are ready to save")
        if aside and aside.cases:
            summary[1] = replace(summary[1], title=f"{counted(aside.cases, 'row')} could not be decided")
        return Decided(self.request, name, path, summary, options["set_aside"])


def _bytes_written(write: Callable[[Path], None], name: str) -> bytes:
    """Call `write` on a temporary file of this name, and return what it wrote."""
    with TemporaryDirectory(prefix=".", dir=".") as folder:
        write(path := Path(folder, name))
        return path.read_bytes()
