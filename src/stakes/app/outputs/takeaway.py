"""The files that can be made of an answer, and the boxes that say how."""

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
from stakes.app.inputs.wording import label_of
from stakes.app.outputs.answer import Answered
from stakes.core.errors import StakesError
from stakes.deploy.sql import DIALECTS, policy_sql
from stakes.render.layout.document import Section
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
    """`request` is all that the file depends on. Its `path` starts with a dot, which that of no upload does."""

    request: object
    name: str
    path: Path
    summary: Sequence[Section]
    set_aside: Path | None = None


class Takeaway:
    def __init__(self, answered: Answered, form: Form, columns: Sequence[str]) -> None:
        self.answered, self.result = answered, answered.result
        settings = Settings(form, Remarks(), Offer(columns), PREFIX)
        self.settings = settings.of({**_OF_SQL, "set_aside": _SET_ASIDE, **Deciding.declared(), **_OF_READING})
        self.dialect = one_of(form, "dialect", label_of("dialect"), plain_choices(DIALECTS), "menu", DIALECTS[0])
        self.format = one_of(form, "format", "Format of the decisions", _FORMATS, "menu", ".csv")
        self.new_cases = file_box(form, NEW_CASES, "File of new cases")
        self._values: dict[str, Any] = values_of(self.settings)

    @property
    def fold(self) -> Fold:
        return Fold("Ties, names and reading", list(self.settings.values()))

    @property
    def why_no_policy(self) -> str | None:
        """The template of the reason."""
        if self.result.command == "compare":
            return "Counts hold no rule that could decide new cases. For one, bring a file of cases with scores."
        try:
            _ = self.result.policy
        except StakesError as error:
            return error.template
        return None

    @property
    def request(self) -> object:
        return self.answered.key, self.new_cases.value, stamp(self.new_cases.value), self.format.value, self._values

    @property
    def set_aside_name(self) -> str:
        return f"{Path(self.new_cases.value).stem}-set-aside{self.format.value}"

    @property
    def _aside(self) -> Path:
        return Path(f".aside{self.format.value}")

    def files(self) -> dict[str, Callable[[], bytes]]:
        """By the name to save it under, what makes each."""
        job = self.answered.job
        return {
            **{name: partial(_written, self.result.report, name) for name in ("memo.html", "memo.xlsx")},
            "policy.json": lambda: _written(self.result.policy.save, "policy.json"),
            "policy.sql": self._sql,
            **{Path(path).name: Path(path).read_bytes for path in job.made_here},
            **({self.set_aside_name: self._aside.read_bytes} if self._aside.exists() else {}),
            job.costs_name: job.costs_toml.encode,
        }

    def _sql(self) -> bytes:
        options = {key: self._values[key] for key in ("tie_break", *_OF_SQL) if key in self._values}
        return (policy_sql(self.result.policy, self.dialect.value, **options) + "\n").encode()

    def decide(self) -> Decided:
        options = {key: value for key, value in self._values.items() if key not in _OF_SQL}
        options["set_aside"] = self._aside if "set_aside" in options else None
        name, path = f"{Path(self.new_cases.value).stem}-decided{self.format.value}", Path(f".out{self.format.value}")
        applied = self.result.policy.apply(self.new_cases.value, path, **options)
        aside = applied.set_aside and replace(applied.set_aside, output=self.set_aside_name)
        summary = applied_outline(replace(applied, output=name, set_aside=aside))
        return Decided(self.request, name, path, summary, options["set_aside"])


def _written(write: Callable[[Path], None], name: str) -> bytes:
    with TemporaryDirectory(prefix=".", dir=".") as folder:
        write(path := Path(folder, name))
        return path.read_bytes()
